//! Everything that the description says of one processor, with the line that says it.
//!
//! This walks the files with no schema, by the rules that they all share: a table keyed by generation stands for its
//! nearest ancestor's value, and a row whose `needs` or `when` fails is not there.

use std::collections::{HashMap, HashSet};

use crate::node::{Node, Value};
use crate::overlay::{GROUP_KEY, INSTRUCTIONS};
use crate::processors::{Processor, Tree};
use crate::{Files, Result};

/// A row is not there if one of these keys has no value for the generation.
const DEFINING_KEYS: [&str; 7] = ["opcode", "code", "codes", "id", "remedy", "bits", "layout"];
/// These only declare names, or hold for every processor alike.
const DECLARATIONS: [&str; 3] = ["limits", "properties", "essentials"];

#[derive(Clone, Debug)]
pub struct Fact {
    /// The table that holds it, such as `instructions.v_add_f32`. Its first word is the topic.
    pub row: String,
    pub key: String,
    pub node: Node,
}

impl Fact {
    pub fn name(&self) -> String {
        format!("{}.{}", self.row, self.key)
    }

    pub fn topic(&self) -> &str {
        self.row.split('.').next().unwrap_or_default()
    }
}

/// The facts that are not the same in both, with `None` on the side that lacks one. Of an instruction that only one
/// side has, this gives the opcode alone.
pub fn differences<'a>(ours: &'a [Fact], theirs: &'a [Fact]) -> Vec<[Option<&'a Fact>; 2]> {
    let sides = [ours, theirs];
    let by_name = sides.map(|all| all.iter().map(|it| (it.name(), it)).collect::<HashMap<_, _>>());
    let rows = sides.map(|all| all.iter().map(|it| it.row.as_str()).collect::<HashSet<_>>());
    let is_detail = |fact: &Fact| {
        let is_shared = rows.iter().all(|rows| rows.contains(fact.row.as_str()));
        fact.topic() == INSTRUCTIONS && !is_shared && fact.key != "opcode"
    };
    let only_theirs = theirs.iter().filter(|fact| !by_name[0].contains_key(&fact.name()));
    let mut all: Vec<_> = ours.iter().chain(only_theirs).filter(|it| !is_detail(it)).collect();
    let mut topics = HashMap::new();
    for fact in &all {
        let next = topics.len();
        topics.entry(fact.topic()).or_insert(next);
    }
    all.sort_by_key(|fact| topics[fact.topic()]);
    let pairs =
        all.into_iter().map(|it| by_name.each_ref().map(|side| side.get(&it.name()).copied()));
    pairs.filter(|[a, b]| a.map(|it| &it.node) != b.map(|it| &it.node)).collect()
}

/// A sound description as trees, ready to be asked about any processor.
pub struct Description<'a> {
    pub tree: &'a Tree,
    /// By path, without `.toml`.
    pub files: Vec<(String, Node)>,
}

impl<'a> Description<'a> {
    pub fn new(files: &Files, tree: &'a Tree) -> Result<Self> {
        let trees = files
            .iter()
            .map(|file| Ok((file.path.trim_end_matches(".toml").to_owned(), file.tree()?)));
        Ok(Description { tree, files: trees.collect::<Result<_>>()? })
    }

    /// The file at `path`, which loading has shown to exist.
    pub fn file(&self, path: &str) -> &Node {
        &self.files.iter().find(|file| file.0 == path).expect("a file that was loaded").1
    }

    /// The name and tree of each file in `folder`.
    pub fn under(&self, folder: &str) -> impl Iterator<Item = (&str, &Node)> {
        self.files.iter().filter_map(move |(path, node)| {
            Some((path.strip_prefix(folder)?.strip_prefix('/')?, node))
        })
    }

    pub fn generation(&self, name: &str) -> &Node {
        let mut files = self.under("generations");
        files.find(|file| file.0.rsplit('/').next() == Some(name)).expect("a generation's file").1
    }

    /// Each instruction's group, name and row.
    pub fn instructions(&self) -> impl Iterator<Item = (&Node, &str, &Node)> {
        let groups = self.under(INSTRUCTIONS).flat_map(|file| file.1.get(GROUP_KEY));
        groups.flat_map(Node::items).flat_map(|group| {
            let rows = group.get(INSTRUCTIONS).map_or(&[][..], Node::entries);
            rows.iter().map(move |(name, row)| (group, name.as_str(), row))
        })
    }

    pub fn view(&'a self, processor: &'a Processor) -> View<'a> {
        let generations = &self.tree.generations;
        let lineage = generations[processor.generation].lineage.iter();
        let lineage = lineage.map(|&index| generations[index].name.as_str()).collect();
        View { description: self, processor, lineage }
    }

    /// Whether `node` is a table whose keys are generations.
    pub fn is_by_generation(&self, node: &Node) -> bool {
        let is_generation = |name: &str| self.tree.generations.iter().any(|it| it.name == name);
        node.entries().first().is_some_and(|(key, _)| is_generation(key))
    }
}

/// The description as one processor sees it.
pub struct View<'a> {
    description: &'a Description<'a>,
    processor: &'a Processor,
    /// Its generation, then each ancestor.
    lineage: Vec<&'a str>,
}

impl<'a> View<'a> {
    /// The processor's own facts, its features and its limits, then the hardware's and last the ABIs'.
    pub fn facts(&self) -> Vec<Fact> {
        let mut facts = Vec::new();
        self.identity(&mut facts);
        let in_folder = |file: &&(String, Node)| file.0.contains('/');
        let (nested, single): (Vec<_>, Vec<_>) = self.description.files.iter().partition(in_folder);
        self.instructions(&mut facts);
        for (path, node) in single.into_iter().chain(nested) {
            match path.split('/').next().unwrap_or_default() {
                "processors" | "generations" | "features" | INSTRUCTIONS => {}
                "formats" => self.formats(node, &mut facts),
                "intrinsics" => self.intrinsics(node, &mut facts),
                topic if DECLARATIONS.contains(&topic) => {}
                _ => self.table(&path.replace('/', "."), node, &mut facts),
            }
        }
        facts.retain(|fact| fact.name() != "hazards.covers");
        facts
    }

    /// What the processor, or else its nearest generation, says of `name` in its `features` or `limits`.
    pub fn stated(&self, table: &str, name: &str) -> Option<&'a Node> {
        let generations = self.lineage.iter().map(|name| self.generation(name));
        std::iter::once(self.row()).chain(generations).find_map(|it| it.get(table)?.get(name))
    }

    /// The key of `row` that keeps it from this processor, if one does.
    pub fn obstacle<'n>(&self, row: &'n Node) -> Option<&'n Node> {
        row.entries().iter().find_map(|(key, node)| match key.as_str() {
            "needs" => self.resolved(node).filter(|needs| !self.may_have(needs)),
            "when" => (!self.may_hold(node)).then_some(node),
            key if DEFINING_KEYS.contains(&key) && self.description.is_by_generation(node) => {
                self.resolved(node).map_or(Some(node), |it| it.is_false().then_some(it))
            }
            _ => None,
        })
    }

    /// The processor's own row.
    pub fn row(&self) -> &'a Node {
        self.description.file("processors").get(&self.processor.name).expect("the processor's row")
    }

    fn generation(&self, name: &str) -> &'a Node {
        self.description.generation(name)
    }

    /// `node` or, if that is keyed by generation, its value for this processor.
    fn resolved<'n>(&self, node: &'n Node) -> Option<&'n Node> {
        match self.description.is_by_generation(node) {
            true => self.lineage.iter().find_map(|generation| node.get(generation)),
            false => Some(node),
        }
    }

    /// Whether the processor has each feature of a list, or lacks it after `!`, or can be switched so.
    fn may_have(&self, features: &Node) -> bool {
        let known = &self.description.tree.features;
        let has = |bit: usize| self.processor.has(bit);
        features.items().iter().filter_map(Node::text).all(|text| {
            let name = text.trim_start_matches('!');
            known.iter().position(|feature| feature.name == name).is_none_or(|bit| {
                has(bit) == (name == text)
                    || known[bit].llc.is_some() && known[bit].needs.is_none_or(has)
            })
        })
    }

    fn may_hold(&self, when: &Node) -> bool {
        let is_ancestor = |name: &str| self.lineage.contains(&name);
        when.get("features").is_none_or(|features| self.may_have(features))
            && when.get("from").and_then(Node::text).is_none_or(is_ancestor)
    }

    fn identity(&self, facts: &mut Vec<Fact>) {
        let is_own = |key: &str| !matches!(key, "features" | "limits");
        for (key, node) in self.row().entries().iter().filter(|entry| is_own(&entry.0)) {
            push(facts, "processor", key, node);
        }
        for name in &self.lineage {
            for (key, node) in self.generation(name).entries().iter().filter(|it| is_own(&it.0)) {
                push(facts, &format!("generations.{name}"), key, node);
            }
        }
        for table in ["features", "limits"] {
            for (name, declared) in self.description.file(table).entries() {
                let off = declared.with(Value::Flag(false));
                push(facts, table, name, self.stated(table, name).unwrap_or(&off));
            }
        }
    }

    fn instructions(&self, facts: &mut Vec<Fact>) {
        for (group, name, row) in self.description.instructions() {
            if self.obstacle(row).or(self.obstacle(group)).is_some() {
                continue;
            }
            let (start, path) = (facts.len(), format!("{INSTRUCTIONS}.{name}"));
            self.table(&path, row, facts);
            let opcode = facts[start..].iter_mut().find(|fact| fact.key == "opcode");
            let format = group.get("format").and_then(Node::text);
            if let Some((Fact { node, .. }, format)) = opcode.zip(format)
                && let Some(code) = node.number()
            {
                node.value = Value::Text(format!("{format} {code:#x}"));
            }
            for (key, node) in group.entries() {
                if let Some(node) =
                    self.resolved(node).filter(|_| key != INSTRUCTIONS && key != "format")
                {
                    push(facts, &path, &format!("{GROUP_KEY}.{key}"), node);
                }
            }
        }
    }

    /// Unlike other values, a layout adds to its ancestors', and to those of the format that it takes its fields from.
    fn formats(&self, file: &Node, facts: &mut Vec<Fact>) {
        for (name, format) in file.entries().iter().filter(|it| self.obstacle(&it.1).is_none()) {
            let mut stated: Vec<(String, &Node)> = Vec::new();
            let mut state = |key: String, node| match stated.iter_mut().find(|it| it.0 == key) {
                Some(earlier) => earlier.1 = node,
                None => stated.push((key, node)),
            };
            for (key, node) in
                format.entries().iter().filter(|it| it.0 != "layout" && it.0 != "doc")
            {
                state(key.clone(), node);
            }
            let lender = format.get("fields_of").and_then(|other| file.get(other.text()?));
            for generation in self.lineage.iter().rev() {
                let [lent, own] = [lender, Some(format)]
                    .map(|it| it.and_then(|it| it.get("layout")?.get(generation)))
                    .map(|layout| layout.map_or(&[][..], Node::entries));
                for (key, node) in lent.iter().filter(|entry| entry.0 == "fields").chain(own) {
                    if !node.is_table() {
                        state(key.clone(), node);
                    }
                    node.entries()
                        .iter()
                        .for_each(|(field, it)| state(format!("{key}.{field}"), it));
                }
            }
            for (key, node) in stated.into_iter().filter(|entry| !entry.1.is_false()) {
                push(facts, &format!("formats.{name}"), &key, node);
            }
        }
    }

    fn intrinsics(&self, file: &Node, facts: &mut Vec<Fact>) {
        for (name, node) in file.entries() {
            let (instruction, _) = crate::intrinsics::split_row(node.text().unwrap_or_default());
            let row = format!("{INSTRUCTIONS}.{instruction}");
            if facts.iter().any(|fact| fact.row == row) {
                push(facts, "intrinsics", name, node);
            }
        }
    }

    /// The values of a table, then the tables within it.
    fn table(&self, path: &str, table: &Node, facts: &mut Vec<Fact>) {
        if self.obstacle(table).is_some() {
            return;
        }
        let mut inner = Vec::new();
        for (key, node) in table.entries().iter().filter(|entry| entry.0 != "doc") {
            if key == "when" || self.description.is_by_generation(node) {
                self.resolved(node).into_iter().for_each(|node| push(facts, path, key, node));
            } else if node.is_table() {
                // A file's main table has the file's name, which need not stand twice.
                inner.push((if path == key { key.clone() } else { format!("{path}.{key}") }, node));
            } else if node.items().iter().any(Node::is_table) {
                let rows = node.items().iter().enumerate();
                inner.extend(rows.map(|(index, row)| (format!("{path}.{key}[{index}]"), row)));
            } else {
                push(facts, path, key, node);
            }
        }
        inner.iter().for_each(|(path, node)| self.table(path, node, facts));
    }
}

fn push(facts: &mut Vec<Fact>, row: &str, key: &str, node: &Node) {
    facts.push(Fact { row: row.to_owned(), key: key.to_owned(), node: node.clone() });
}
