//! Prints the Rust that the macros make, formatted: all of it, or that of the macros that are named.
//!
//! A proc-macro crate exports nothing but macros, so this program is built from the same modules. It reads the
//! description as it runs, and so also shows code that rustc refuses.

mod abi;
mod buffers;
mod controls;
mod costs;
mod expand;
mod formats;
mod hazards;
mod instructions;
mod intrinsics;
mod keywords;
mod memory_model;
mod processors;
mod registers;
mod sequences;
mod waits;

use std::io::{self, Write};
use std::process::ExitCode;

macro_rules! macros {
    ($($(#[$doc:meta])* $name:ident = $generate:path;)*) => {
        const MACROS: &[(&str, expand::Generate)] = &[$((stringify!($name), $generate)),*];
    };
}

include!("macros.rs");

fn formatted(name: &str) -> Result<String, String> {
    let (_, generate) = MACROS.iter().find(|it| it.0 == name).ok_or_else(|| {
        let names: Vec<_> = MACROS.iter().map(|it| it.0).collect();
        format!("no macro is named `{name}`; choose from {}", names.join(", "))
    })?;
    let file = syn::parse2(expand::expand(*generate)?).map_err(|it| format!("{name}!: {it}"))?;
    Ok(format!("// {name}!()\n\n{}\n", prettyplease::unparse(&file)))
}

fn main() -> ExitCode {
    let mut names: Vec<String> = std::env::args().skip(1).collect();
    if names.is_empty() {
        names.extend(MACROS.iter().map(|it| it.0.to_owned()));
    }
    let printed =
        names.iter().map(|name| formatted(name)).collect::<Result<String, _>>().and_then(|text| {
            match io::stdout().write_all(text.as_bytes()) {
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.to_string()),
                _ => Ok(()),
            }
        });
    printed.map_or_else(
        |message| {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_macro_prints_as_lines_of_rust() {
        for (name, _) in MACROS {
            let text = formatted(name).unwrap();
            assert!(!syn::parse_file(&text).unwrap().items.is_empty(), "{name}");
        }
        assert!(formatted("costs").unwrap().contains("pub enum CostClass {\n    ///"));
    }

    #[test]
    fn an_unknown_macro_is_refused_with_the_names() {
        assert!(formatted("cost").unwrap_err().contains("choose from processors, "));
    }
}
