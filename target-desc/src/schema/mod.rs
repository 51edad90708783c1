//! The JSON Schemas in `schemas/`, made from the serde types and their doc comments.
//!
//! One schema serves our file and an overlay's. An overlay states only what differs, so no key is required.

mod shapes;
mod tests;

use std::collections::BTreeMap;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

use crate::files::{FORMAT_VERSION, VERSION_KEY};
use crate::overlay::{APPEND_KEY, CHANGE_KEY, INSTRUCTIONS, PREPEND_KEY, REPLACE_KEY};
use crate::processors::Tree;

/// The schema of each file or folder of `data/`, with the first line of its description.
fn topics() -> Vec<(&'static str, Value)> {
    use crate::*;
    vec![
        ("abi", of::<abi::Os>("The ABI of one operating system.")),
        ("buffers", of::<buffers::BuffersFile>("Buffer descriptors and the formats of elements.")),
        ("controls", of::<controls::ControlsFile>("What the immediates of instructions mean.")),
        ("conventions", of::<abi::Convention>("One calling convention.")),
        ("costs", of::<Table<costs::Row>>("A class of instructions in the cycle model.")),
        ("dispatch", of::<abi::Dispatch>("How the hardware starts a wave.")),
        ("elf", of::<abi::SharedElf>("What an ELF file holds under every OS.")),
        ("essentials", of::<essentials::EssentialsFile>("What every processor must have.")),
        ("features", of::<Table<processors::FeatureRow>>("What a processor may have or lack.")),
        ("formats", of::<Table<formats::FormatRow>>("An instruction format.")),
        ("generations", of::<processors::GenerationFile>("A generation, named by its file.")),
        ("hazards", of::<hazards::HazardsFile>("Dependences that the hardware does not track.")),
        ("inputs", of::<abi::InputsFile>("What a function may find in registers on entry.")),
        (INSTRUCTIONS, of::<instructions::InstructionsFile>("Instructions, one to a row.")),
        (
            "intrinsics",
            of::<Table<Name>>(
                "The instruction that an intrinsic is. Its sources are the arguments, in order, unless a list follows.",
            ),
        ),
        ("keywords", of::<keywords::KeywordsFile>("The words of assembly for numbers and flags.")),
        ("limits", of::<Table<String>>("The meaning of a number that every processor has.")),
        (
            "memory_model",
            of::<memory_model::MemoryModelFile>("What coherent accesses need of the caches."),
        ),
        (
            "processors",
            of::<Table<processors::ProcessorRow>>("A processor, by its name in `-mcpu`."),
        ),
        ("program", of::<abi::Program>("The registers that a driver sets to run a program.")),
        (
            "properties",
            of::<Table<String>>("The meaning of a property that an instruction may have."),
        ),
        ("registers", of::<registers::RegistersFile>("Special registers and other source codes.")),
        ("sequences", of::<Table<sequences::Group>>("Intrinsics that share a piece of assembly.")),
    ]
}

/// The name and text of each schema's file.
fn generate(tree: &Tree) -> BTreeMap<String, String> {
    let file = |(topic, mut schema): (&str, Value)| {
        schema["title"] = format!("wavec: {topic}").into();
        schema["properties"][VERSION_KEY] = json!({
            "description": "The version of the file format. Every file states it before its first table.",
            "const": FORMAT_VERSION,
        });
        match topic {
            "generations" => offer_names(&mut schema, tree),
            "processors" => offer_names(&mut schema["definitions"]["ProcessorRow"], tree),
            INSTRUCTIONS => {
                schema["properties"][CHANGE_KEY] = json!({
                    "description": "In an overlay: edits to instructions, by name, in whichever file they are.",
                    "type": "object",
                    "additionalProperties": {
                        "description": "The keys to merge with that instruction's row.",
                        "allOf": [{ "$ref": "#/definitions/Row" }],
                    },
                })
            }
            _ => {}
        }
        (format!("{topic}.json"), format!("{schema:#}\n"))
    };
    topics().into_iter().map(file).collect()
}

/// Lets an editor complete and explain the names of features and limits. An overlay may declare more.
fn offer_names(owner: &mut Value, tree: &Tree) {
    let features = tree.features.iter().map(|it| ("features", &it.name, &it.doc));
    for (key, name, doc) in
        features.chain(tree.limits.iter().map(|it| ("limits", &it.name, &it.doc)))
    {
        let table = &mut owner["properties"][key];
        table["properties"][name] = table["additionalProperties"].clone();
        table["properties"][name]["description"] = doc.as_str().into();
    }
}

/// Editors' TOML plug-ins read draft 7.
fn of<T: JsonSchema>(description: &str) -> Value {
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<T>();
    schema.insert("description".into(), description.into());
    let passes: [fn(&mut Map<String, Value>); 2] = [for_toml, explain_inner_keys];
    for pass in passes {
        let pass = |schema: &mut Schema| schema.as_object_mut().map_or((), pass);
        schemars::transform::Transform::transform(&mut RecursiveTransform(pass), &mut schema);
    }
    let mut schema = schema.to_value();
    allow_overlays(&mut schema);
    schema["definitions"]["Replace"] = json!({
        "description": "In an overlay: this table replaces ours, and is not merged with it.",
        "const": true,
    });
    schema
}

/// TOML has no null, and its integers have one width.
fn for_toml(schema: &mut Map<String, Value>) {
    schema.remove("format");
    schema.remove("required");
    schema.retain(|key, value| key != "default" || !value.is_null());
    if let Some(choices) = schema.remove("oneOf") {
        schema.insert("anyOf".into(), choices);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
    if let Some(types) = schema.get_mut("type").filter(|it| it[1] == "null") {
        *types = types[0].take();
    }
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    }
}

/// What is said of a table of names holds for each name, and what is said of a variant holds for its one key.
fn explain_inner_keys(schema: &mut Map<String, Value>) {
    let description = schema.get("description").cloned();
    if let Some(inner) = schema.get_mut("additionalProperties") {
        explain(inner, description.as_ref());
    }
    let choices = schema.get_mut("anyOf").and_then(Value::as_array_mut).into_iter().flatten();
    for choice in choices.filter(|choice| choice["type"] == "object") {
        let description = choice.get("description").cloned();
        let keys = choice.get_mut("properties").and_then(Value::as_object_mut);
        for key in keys.filter(|keys| keys.len() == 1).into_iter().flat_map(Map::values_mut) {
            explain(key, description.as_ref());
        }
    }
}

fn explain(schema: &mut Value, description: Option<&Value>) {
    let Some((schema, description)) = schema.as_object_mut().zip(description) else { return };
    if let Some(reference) = schema.remove("$ref") {
        // Draft 7 ignores whatever stands beside a reference.
        schema.insert("allOf".into(), json!([{ "$ref": reference }]));
    }
    schema.entry("description").or_insert_with(|| description.clone());
}

/// Lets each table have `replace`, and each key that holds an array hold `append` and `prepend` in its place.
fn allow_overlays(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    for (keyword, inner) in keywords.iter_mut() {
        let inner: Vec<&mut Value> = match (keyword.as_str(), inner) {
            ("properties" | "definitions", Value::Object(all)) => all.values_mut().collect(),
            ("anyOf" | "allOf", Value::Array(all)) => all.iter_mut().collect(),
            ("additionalProperties" | "items", one) => vec![one],
            _ => continue,
        };
        for inner in inner {
            allow_overlays(inner);
            let is_value_of_key = matches!(keyword.as_str(), "properties" | "additionalProperties");
            if is_value_of_key && inner["type"] == "array" && inner.get("maxItems").is_none() {
                let adds = |description| json!({ "description": description, "type": "array", "items": inner["items"] });
                inner["properties"] = json!({
                    APPEND_KEY: adds("In an overlay: items to put after ours."),
                    PREPEND_KEY: adds("In an overlay: items to put before ours."),
                });
                (inner["type"], inner["additionalProperties"]) =
                    (json!(["array", "object"]), false.into());
            }
        }
    }
    if schema["type"] == "object" {
        schema["properties"][REPLACE_KEY] = json!({ "$ref": "#/definitions/Replace" });
    }
}
