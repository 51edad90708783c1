//! The pages that look across all processors.

use serde_json::{Value, json};

use super::text::summary;
use crate::facts::Description;
use crate::node::Node;
use crate::processors::{Generation, Processor, Tree};

/// The processors that `holds` for, as runs in the order of their list.
fn runs(tree: &Tree, holds: impl Fn(&Processor) -> bool) -> Value {
    let runs = tree.processors.chunk_by(|a, b| holds(a) == holds(b)).filter(|run| holds(&run[0]));
    let run = |run: &[Processor]| json!({ "first": run[0].name, "last": run[1..].last().map(|it| &it.name) });
    runs.map(run).collect()
}

/// Each generation after its parent, and otherwise in the order of the first processor of each.
fn in_order(tree: &Tree) -> Vec<&Generation> {
    let first_processor = |generation: usize| {
        let descends =
            |it: &Processor| tree.generations[it.generation].lineage.contains(&generation);
        tree.processors.iter().position(descends).unwrap_or(usize::MAX)
    };
    let mut generations: Vec<_> = tree.generations.iter().collect();
    generations.sort_by_cached_key(|it| (first_processor(it.lineage[0]), it.lineage.len()));
    generations
}

/// The features that a generation or a processor switches on, and those that it switches off.
fn switches(row: &Node) -> Value {
    let stated = row.get("features").map_or(&[][..], Node::entries);
    let names = |off| stated.iter().filter(move |it| it.1.is_false() == off).map(|it| &it.0);
    json!({ "on": names(false).collect::<Vec<_>>(), "off": names(true).collect::<Vec<_>>() })
}

pub fn processors(description: &Description) -> Value {
    let tree = description.tree;
    let rows = description.file("processors").entries();
    let processors = tree.processors.iter().zip(rows).map(|(processor, (_, row))| {
        json!({
            "name": processor.name,
            "aliases": processor.aliases,
            "generation": tree.generations[processor.generation].name,
            "version": processor.version.map(|part| part.to_string()).join("."),
            "elf_machine": format!("{:#x}", processor.elf_machine),
            "features": switches(row),
        })
    });
    let ordered = in_order(tree);
    let generations = ordered.iter().map(|generation| {
        let file = description.generation(&generation.name);
        json!({
            "name": generation.name,
            "summary": summary(&file.heading),
            "parent": generation.lineage.get(1).map(|&parent| &tree.generations[parent].name),
            "features": switches(file),
        })
    });
    let limits = tree.limits.iter().map(|limit| {
        let files = ordered.iter().map(|it| (&it.name, description.generation(&it.name)));
        let owners = files.chain(rows.iter().map(|(name, row)| (name, row)));
        let values = owners.filter_map(|(owner, row)| {
            Some(json!({ "owner": owner, "value": row.get("limits")?.get(&limit.name)?.to_string() }))
        });
        json!({ "name": limit.name, "doc": limit.doc, "values": values.collect::<Value>() })
    });
    json!({
        "processors": processors.collect::<Value>(),
        "generations": generations.collect::<Value>(),
        "limits": limits.collect::<Value>(),
    })
}

pub fn features(description: &Description) -> Value {
    let tree = description.tree;
    let rows: Vec<_> = description.file("features").entries().iter().enumerate().collect();
    let feature = |&(bit, _): &(usize, _)| {
        let feature = &tree.features[bit];
        json!({
            "name": feature.name,
            "doc": feature.doc,
            "llc": feature.llc,
            "needs": feature.needs.map(|needs| &tree.features[needs].name),
            "processors": runs(tree, |processor| processor.has(bit)),
        })
    };
    let groups = rows.chunk_by(|_, (_, next)| next.1.heading.is_empty()).map(|group| {
        json!({ "title": group[0].1.1.heading, "features": group.iter().map(feature).collect::<Value>() })
    });
    json!({ "groups": groups.collect::<Value>() })
}
