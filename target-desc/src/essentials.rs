//! What the compiler needs of every processor.

use serde::Deserialize;

use crate::facts::{Description, View};
use crate::instructions::InstructionSet;
use crate::node::Node;
use crate::processors::{Processor, Tree};
use crate::{File, Files, Name, Result, Table};

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct EssentialsFile {
    /// The instructions, registers and formats that lowering cannot do without, by what they are for.
    purposes: Table<Purpose>,
    /// What the value of a limit must be.
    limits: Table<Bounds>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Purpose {
    /// What they are needed for: the end of "the compiler needs it to".
    to: String,
    /// The row holds only for a processor that has this feature.
    with: Option<Name>,
    /// The instructions that a processor must have.
    #[serde(default)]
    instructions: Vec<Name>,
    /// The special registers that it must have.
    #[serde(default)]
    registers: Vec<Name>,
    /// The formats that its generation must have.
    #[serde(default)]
    formats: Vec<Name>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Bounds {
    /// The least and the greatest value.
    within: [u32; 2],
    /// Another limit, which it may not be below.
    at_least: Option<Name>,
    /// Another limit, which must divide it.
    multiple_of: Option<Name>,
}

struct Checker<'a> {
    files: &'a Files,
    file: &'a File,
    tree: &'a Tree,
    processor: &'a Processor,
    view: View<'a>,
    instructions: &'a [(&'a str, &'a Node)],
    registers: &'a [(&'a str, &'a Node)],
}

pub fn check(files: &Files, tree: &Tree, set: &InstructionSet) -> Result<()> {
    let file = files.get("essentials.toml")?;
    let essentials: EssentialsFile = file.parse()?;
    let description = Description::new(files, tree)?;
    let instructions = &description.instructions().map(|row| (row.1, row.2)).collect::<Vec<_>>();
    let registers =
        description.file("registers").get("registers").into_iter().flat_map(Node::entries);
    let registers = &registers.map(|(name, row)| (name.as_str(), row)).collect::<Vec<_>>();
    for processor in &tree.processors {
        let view = description.view(processor);
        let checker = Checker { files, file, tree, processor, view, instructions, registers };
        essentials.purposes.iter().try_for_each(|it| checker.purpose(&it.1, set))?;
        essentials.limits.iter().try_for_each(|(name, bounds)| checker.limit(name, bounds))?;
    }
    Ok(())
}

impl Checker<'_> {
    /// Of the lines that disagree, an overlay's is the likelier mistake. Its path is none of ours.
    fn refuse<'n>(&self, lines: impl IntoIterator<Item = &'n Node>, cause: String) -> Result<()> {
        let line = lines.into_iter().min_by_key(|node| self.files.get(&node.place.file).is_ok());
        Err(line.expect("a line that disagrees").place.error(cause))
    }

    fn purpose(&self, purpose: &Purpose, set: &InstructionSet) -> Result<()> {
        let Checker { file, processor, view, .. } = self;
        let (mut subject, mut switch) = (processor.name.clone(), None);
        if let Some(feature) = &purpose.with {
            if !processor.has(self.tree.feature(file, feature)?) {
                return Ok(());
            }
            subject += &format!(" has the feature `{feature}`, so it");
            switch = view.stated("features", feature.get_ref());
        }
        let cause = |what: &str, name| {
            format!("{subject} must have {what}`{name}`: the compiler needs it to {}", purpose.to)
        };
        for (kind, names, rows) in [
            ("instruction", &purpose.instructions, self.instructions),
            ("register", &purpose.registers, self.registers),
        ] {
            for name in names {
                let (_, row) = rows[file.lookup(kind, name, rows.iter().map(|row| row.0))?];
                if let Some(obstacle) = view.obstacle(row) {
                    return self.refuse([obstacle].into_iter().chain(switch), cause("", name));
                }
            }
        }
        for name in &purpose.formats {
            let format = &set.formats[file.lookup("format", name, &set.formats)?];
            if format.layouts[processor.generation].is_none() {
                return self.refuse(switch.or(Some(view.row())), cause("the format ", name));
            }
        }
        Ok(())
    }

    fn limit(&self, name: &Name, bounds: &Bounds) -> Result<()> {
        let stated = |name: &Name| -> Result<_> {
            let index = self.file.lookup("limit", name, &self.tree.limits)?;
            let node =
                self.view.stated("limits", name.get_ref()).expect("a root gives every limit");
            Ok((self.processor.capabilities.limits[index], node))
        };
        let ((values, node), [least, most]) = (stated(name)?, bounds.within);
        let cause = |value, rule: String| {
            format!("`{name}` is {value} on {}, and must be {rule}", self.processor.name)
        };
        if let Some(&value) = values.iter().find(|value| !(least..=most).contains(value)) {
            return self.refuse([node], cause(value, format!("from {least} to {most}")));
        }
        type Holds = fn(u32, u32) -> bool;
        let rules: [(_, _, Holds); 2] = [
            (&bounds.at_least, "at least", |value, other| value >= other),
            (&bounds.multiple_of, "a multiple of", u32::is_multiple_of),
        ];
        for (other, words, holds) in rules {
            let Some(other) = other else { continue };
            let (others, other_node) = stated(other)?;
            if let Some((value, bound)) =
                values.into_iter().zip(others).find(|it| !holds(it.0, it.1))
            {
                let rule = format!("{words} `{other}`, which is {bound}");
                return self.refuse([node, other_node], cause(value, rule));
            }
        }
        Ok(())
    }
}
