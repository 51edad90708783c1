//! `wavec abi`: prints where each function's inputs and results are, and why.

use crate::compile::{Request, failure_of, read_all};
use crate::{Failure, files};
use serde_json::{Value, json};
use std::ffi::OsString;
use std::fmt::Write;
use wavec::{FunctionAbi, Location, ModuleAbi, Placement};

pub fn command(arguments: &[OsString]) -> Result<(), Failure> {
    let request = Request::parse(arguments, true)?;
    let abi = request.compiler()?.abi(read_all(&request.inputs)?);
    let abi = abi.map_err(failure_of(&request.inputs))?;
    let text = if request.as_json { format!("{:#}\n", to_json(&abi)) } else { to_text(&abi) };
    files::write(request.output.as_deref().unwrap_or(files::STANDARD.as_ref()), text.as_bytes())
}

fn sections(function: &FunctionAbi) -> [(&'static str, &[Placement]); 4] {
    let FunctionAbi { entry, kernargs, results, setup, .. } = function;
    [("entry", entry), ("kernargs", kernargs), ("results", results), ("setup", setup)]
}

fn to_text(abi: &ModuleAbi) -> String {
    let mut text = format!("{}, {}, wave{}\n", abi.triple, abi.processor, abi.wave_size);
    print_sections(&[("apertures", &abi.apertures)], &mut text);
    for function in &abi.functions {
        _ = writeln!(text, "\n{} @{}", function.convention, function.name);
        print_sections(&sections(function), &mut text);
    }
    text
}

fn print_sections(sections: &[(&str, &[Placement])], text: &mut String) {
    let name = |it: &Placement| match it.argument {
        Some(index) => format!("{} {index}", it.name),
        None => it.name.clone(),
    };
    let all = || sections.iter().flat_map(|section| section.1);
    let names = all().map(|it| name(it).len()).max().unwrap_or(0);
    let places = all().map(|it| it.location.to_string().len()).max().unwrap_or(0);
    for (title, rows) in sections.iter().filter(|section| !section.1.is_empty()) {
        _ = writeln!(text, "  {title}");
        for row in *rows {
            let (name, place) = (name(row), row.location.to_string());
            _ = writeln!(text, "    {name:names$}  {place:places$}  {}:{}", row.file, row.line);
        }
    }
}

fn to_json(abi: &ModuleAbi) -> Value {
    let rows = |rows: &[Placement]| rows.iter().map(row_to_json).collect::<Value>();
    let functions = abi.functions.iter().map(|function| {
        let mut object = json!({ "name": function.name, "convention": function.convention });
        sections(function).into_iter().for_each(|(key, section)| object[key] = rows(section));
        object
    });
    json!({
        "triple": abi.triple,
        "processor": abi.processor,
        "wave_size": abi.wave_size,
        "apertures": rows(&abi.apertures),
        "functions": functions.collect::<Value>(),
    })
}

fn row_to_json(row: &Placement) -> Value {
    let mut location = match row.location {
        Location::Sgprs { first, count } => {
            json!({ "kind": "sgprs", "first": first, "count": count })
        }
        Location::Vgprs { first, count } => {
            json!({ "kind": "vgprs", "first": first, "count": count })
        }
        Location::Bits { vgpr, first, count } => {
            json!({ "kind": "bits", "vgpr": vgpr, "first": first, "count": count })
        }
        Location::Stack { offset, size } => {
            json!({ "kind": "stack", "offset": offset, "size": size })
        }
        Location::Kernarg { offset, size } => {
            json!({ "kind": "kernarg", "offset": offset, "size": size })
        }
        Location::Nowhere => json!({ "kind": "nowhere" }),
        _ => json!({ "kind": "other" }),
    };
    location["text"] = row.location.to_string().into();
    let Placement { name, argument, file, line, .. } = row;
    json!({ "name": name, "argument": argument, "location": location, "file": file, "line": line })
}
