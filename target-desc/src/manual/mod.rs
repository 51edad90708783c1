//! The reference pages and the C header, which handlebars makes from `templates/`.
//!
//! The processors and the features have pages of their own. Any other file is shown by its shape and explained by its
//! schema, so a new file or key reaches the manual with no edit here.

mod header;
mod meanings;
mod overview;
mod sections;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;

use handlebars::{Context, Handlebars, Helper, Output, RenderContext};
use serde_json::{Value, json};

use crate::facts::Description;
use crate::overlay::INSTRUCTIONS;
use crate::processors::Tree;
use crate::{Files, Result};
use meanings::Meaning;
use sections::Sections;

pub const HEADER: &str = "wavec_abi.h";

macro_rules! templates {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../templates/", $name, ".hbs")))),*]
    };
}

const TEMPLATES: [(&str, &str); 7] = templates![
    "README.md",
    "features.md",
    "processors.md",
    "topic.md",
    "paragraphs.md",
    "notice.md",
    "wavec_abi.h"
];

/// The pages that show these topics.
const OVERVIEWED: [&str; 4] = ["processors", "generations", "limits", "features"];

/// A helper that makes its one argument safe in some place.
type Escape = fn(&str) -> String;

/// A plain `{{value}}` is Markdown prose.
fn registry() -> Handlebars<'static> {
    let mut registry = Handlebars::new();
    registry.set_strict_mode(true);
    registry.register_escape_fn(text::prose);
    let escapes: [(_, Escape); 4] = [
        ("code", text::code),
        ("link", text::link),
        ("c_string", text::c_string),
        ("c_comment", text::c_comment),
    ];
    for (name, escape) in escapes {
        let helper = move |helper: &Helper,
                           _: &Handlebars,
                           _: &Context,
                           _: &mut RenderContext,
                           out: &mut dyn Output| {
            let text = helper.param(0).map(|it| handlebars::JsonRender::render(it.value()));
            Ok(out.write(&escape(&text.unwrap_or_default()))?)
        };
        registry.register_helper(name, Box::new(helper));
    }
    for (name, source) in TEMPLATES {
        let registered = registry.register_template_string(name, source.replace("\r\n", "\n"));
        registered.expect("the templates are well formed");
    }
    registry
}

/// The path and text of each file of the manual. `files` must be sound, and `schemas` is the text of each file of
/// `schemas/` by its name.
pub fn render(
    files: &Files,
    schemas: &BTreeMap<String, String>,
) -> Result<BTreeMap<String, String>> {
    let (tree, registry) = (Tree::load(files)?, registry());
    let description = Description::new(files, &tree)?;
    let mut pages = BTreeMap::new();
    let mut write = |path: &str, template: &str, context: &Value| {
        let text =
            registry.render(template, context).expect("a template asks for what it is given");
        pages.insert(path.to_owned(), text);
    };

    let mut index = json!({ "hardware": [], "abi": [], "conventions": [], INSTRUCTIONS: [] });
    for (path, file) in &description.files {
        let topic = path.split('/').next().unwrap_or_default();
        if OVERVIEWED.contains(&topic) {
            continue;
        }
        let schema = schemas.get(&format!("{topic}.json"));
        let schema = schema.and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
        let (mut sections, meaning) = (Sections::new(&description), Meaning::of_file(&schema));
        match topic {
            INSTRUCTIONS => sections.instructions(file, meaning),
            _ => sections.file(file, meaning),
        }
        let (name, page) = (path.rsplit('/').next(), format!("{path}.md"));
        let context = json!({
            "path": path,
            "up": "../".repeat(path.matches('/').count()),
            "introduction": text::paragraphs(&file.heading),
            "sections": sections.finish(),
        });
        write(&page, "topic.md", &context);
        let list = if index.get(topic).is_some() { topic } else { "hardware" };
        let entry = json!({ "name": name, "page": page, "summary": text::summary(&file.heading) });
        index[list].as_array_mut().expect("a list of pages").push(entry);
    }
    write("README.md", "README.md", &index);
    write("processors.md", "processors.md", &overview::processors(&description));
    write("features.md", "features.md", &overview::features(&description));
    write(HEADER, HEADER, &header::constants(&description)?);
    Ok(pages)
}
