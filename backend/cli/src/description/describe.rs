//! `wavec describe`: the facts of a processor, or those in which two differ, each with its line.

use super::{Flag, JSON_FLAG, OVERLAY_FLAG, Request, columns, load};
use crate::{Failure, files};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use wavec_target_desc::facts::{Description, Fact, differences};
use wavec_target_desc::files::suggestion;
use wavec_target_desc::processors::{Processor, Tree};

/// A longer fact pushes its own place to the right, and no other's.
const WIDEST: usize = 80;

pub fn command(arguments: &[OsString]) -> Result<(), Failure> {
    let request = Request::parse(arguments, &[OVERLAY_FLAG, JSON_FLAG, ("only", Flag::Only)])?;
    if !(1..=2).contains(&request.operands.len()) {
        return Err(Failure::new("`wavec describe` takes one processor, or two to compare"));
    }
    let sources = load(request.overlay)?;
    let tree = Tree::load(&sources)?;
    let description = Description::new(&sources, &tree)?;
    let named = request.operands.iter().map(|name| processor(&tree, name));
    let processors: Vec<_> = named.collect::<Result<_, _>>()?;
    let mut facts: Vec<_> = processors.iter().map(|it| description.view(it).facts()).collect();
    keep_only(&request.only, &mut facts)?;

    let text = match (&facts[..], request.as_json) {
        ([ours, theirs], true) => {
            let pairs = differences(ours, theirs).into_iter();
            format!(
                "{:#}\n",
                pairs.map(|it| json!(it.map(|it| it.map(to_json)))).collect::<Value>()
            )
        }
        ([ours, theirs], false) => {
            let pairs = differences(ours, theirs).into_iter();
            let sides = pairs.flat_map(|pair| ["- ", "+ "].into_iter().zip(pair));
            let rows: Vec<_> = sides.filter_map(|(sign, it)| Some(to_row(sign, it?))).collect();
            let (first, second) = (&processors[0].name, &processors[1].name);
            format!("--- {first}\n+++ {second}\n{}", columns(&rows, WIDEST))
        }
        (_, true) => format!("{:#}\n", facts[0].iter().map(to_json).collect::<Value>()),
        (_, false) => {
            let topics = facts[0].chunk_by(|a, b| a.topic() == b.topic()).map(|topic| {
                columns(&topic.iter().map(|fact| to_row("", fact)).collect::<Vec<_>>(), WIDEST)
            });
            topics.collect::<Vec<_>>().join("\n")
        }
    };
    files::print(text.as_bytes())
}

fn processor<'a>(tree: &'a Tree, name: &Path) -> Result<&'a Processor, Failure> {
    let name = name.to_string_lossy();
    let names = |it: &'a Processor| it.aliases.iter().chain([&it.name]);
    tree.processors.iter().find(|it| names(it).any(|it| *it == name)).ok_or_else(|| {
        if name.contains(':') {
            return Failure::new(format!(
                "`wavec describe` takes a processor with no settings, not `{name}`"
            ));
        }
        let hint = suggestion(&name, tree.processors.iter().flat_map(names));
        let hint = if hint.is_empty() { "; see `wavec targets`" } else { &hint };
        Failure::new(format!("unknown processor `{name}`{hint}"))
    })
}

/// Keeps the facts whose names start with the words of one of `starts`, if there are any.
/// An instruction also goes by its spelling in assembly.
fn keep_only(starts: &[&str], facts: &mut [Vec<Fact>]) -> Result<(), Failure> {
    let mut spellings = HashMap::<_, Vec<_>>::new();
    for fact in
        facts.iter().flatten().filter(|it| it.topic() == "instructions" && it.key == "spelling")
    {
        let spelled = fact.node.text().map(|text| format!("{}.{text}", fact.topic()));
        spellings.entry(fact.row.clone()).or_default().extend(spelled);
    }
    let is_within = |fact: &Fact, start: &str| {
        let mut rows = spellings.get(&fact.row).into_iter().flatten().chain([&fact.row]);
        rows.any(|row| {
            let name = format!("{row}.{}", fact.key);
            name.strip_prefix(start).is_some_and(|it| it.is_empty() || it.starts_with(['.', '[']))
        })
    };
    let all = || facts.iter().flatten();
    if let Some(start) = starts.iter().find(|start| !all().any(|fact| is_within(fact, start))) {
        let words = start.split('.').count();
        let cut = |fact: &Fact| fact.name().split('.').take(words).collect::<Vec<_>>().join(".");
        let hint = suggestion(start, all().map(cut));
        return Err(Failure::new(format!("no fact's name starts with `{start}`{hint}")));
    }
    for facts in facts.iter_mut().filter(|_| !starts.is_empty()) {
        facts.retain(|fact| starts.iter().any(|start| is_within(fact, start)));
    }
    Ok(())
}

fn to_row(sign: &str, fact: &Fact) -> Vec<String> {
    vec![format!("{sign}{} = {}", fact.name(), fact.node), fact.node.place.to_string()]
}

fn to_json(fact: &Fact) -> Value {
    let place = &fact.node.place;
    json!({ "name": fact.name(), "value": fact.node, "file": *place.file, "line": place.line })
}
