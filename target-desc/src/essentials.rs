//! What the compiler needs of every processor.

use serde::Deserialize;

use crate::facts::{Description, View};
use crate::node::Node;
use crate::processors::{Processor, Tree};
use crate::{File, Files, Name, Result, Table};

/// What the compiler needs of every processor.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct EssentialsFile {
    /// The instructions that lowering cannot do without, by what they are for.
    instructions: Table<Purpose>,
    /// The least and the greatest value of each limit that has bounds.
    limits: Table<[u32; 2]>,
}

/// Instructions that serve one purpose.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Purpose {
    /// What they are needed for: the end of "the compiler needs it to".
    to: String,
    /// A processor must have each of these.
    #[serde(default)]
    all: Vec<Name>,
    /// A processor must have one of these.
    #[serde(default)]
    any: Vec<Name>,
}

pub fn check(files: &Files, tree: &Tree) -> Result<()> {
    let file = files.get("essentials.toml")?;
    let essentials: EssentialsFile = file.parse()?;
    let description = Description::new(files, tree)?;
    let rows: Vec<_> = description.instructions().collect();
    let views: Vec<_> = tree.processors.iter().map(|it| (it, description.view(it))).collect();
    for (_, purpose) in essentials.instructions.iter() {
        let each = purpose.all.iter().map(std::slice::from_ref);
        for choices in each.chain([&purpose.any[..]]).filter(|choices| !choices.is_empty()) {
            let find = |name| file.lookup("instruction", name, rows.iter().map(|row| row.1));
            let found = choices.iter().map(|name| Ok(rows[find(name)?].2));
            let found: Vec<&Node> = found.collect::<Result<_>>()?;
            for (processor, view) in &views {
                let obstacles: Option<Vec<_>> =
                    found.iter().map(|row| view.obstacle(row)).collect();
                // An overlay's line is the likelier cause, and it has a path that is none of ours.
                let is_overlaid = |node: &&Node| files.get(&node.place.file).is_err();
                if let Some(obstacle) = obstacles.into_iter().flatten().max_by_key(is_overlaid) {
                    let names: Vec<_> = choices.iter().map(|name| format!("`{name}`")).collect();
                    let (name, names, to) = (&processor.name, names.join(" or "), &purpose.to);
                    let cause = format!("{name} must have {names}: the compiler needs it to {to}");
                    return Err(obstacle.place.error(cause));
                }
            }
        }
    }
    views.iter().try_for_each(|(it, view)| check_limits(file, &essentials, tree, it, view))
}

fn check_limits(
    file: &File,
    essentials: &EssentialsFile,
    tree: &Tree,
    processor: &Processor,
    view: &View,
) -> Result<()> {
    for (name, [least, most]) in essentials.limits.iter() {
        let values = processor.capabilities.limits[file.lookup("limit", name, &tree.limits)?];
        if let Some(value) = values.iter().find(|value| !(least..=most).contains(value)) {
            let stated = view.stated("limits", name.get_ref()).expect("a root gives every limit");
            let cause = format!(
                "`{name}` is {value} on {}, and the compiler needs it to be from {least} to {most}",
                processor.name
            );
            return Err(stated.place.error(cause));
        }
    }
    Ok(())
}
