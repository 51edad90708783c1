//! Turns the target description into static Rust tables.
//!
//! There is one macro for each topic, and each takes no arguments. The code that it makes uses the hand-written
//! types of the module in `wavec-target` that calls it. Large tables hold integers only, so loading relocates nothing.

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

use proc_macro::TokenStream;

macro_rules! macros {
    ($($(#[$doc:meta])* $name:ident = $generate:path;)*) => {$(
        $(#[$doc])*
        #[proc_macro]
        pub fn $name(input: TokenStream) -> TokenStream {
            syn::parse_macro_input!(input as syn::parse::Nothing);
            let report = |message| syn::Error::new(proc_macro2::Span::call_site(), message);
            let code = expand::expand($generate).map_err(report);
            code.unwrap_or_else(syn::Error::into_compile_error).into()
        }
    )*};
}

include!("macros.rs");
