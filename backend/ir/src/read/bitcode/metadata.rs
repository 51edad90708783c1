//! Metadata. Strings, constants and tuples are kept; of a debug node, only what leads to a file is.

use super::codes::metadata as code;
use super::constant::Constant;
use super::stream::{Block, Operands, Records};
use super::{Reader, Result, bytes, entry, malformed};
use crate::read::lower::Lower;
use crate::read::lower::metadata::{Item, Metadata, NAMED, Tuple};
use crate::{FunctionId, Location, Value};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

#[derive(Clone, Copy)]
enum Node {
    /// Its start and end in the source.
    String,
    /// A type and a value number.
    Value,
    /// Its members, each one too high or 0 for `null`.
    Tuple,
    /// Its file, one too high.
    Scope,
    /// Its name and its directory, each one too high.
    File,
    Other,
}

/// The nodes of a module, or the further ones of a function.
#[derive(Default)]
pub(super) struct Nodes {
    nodes: Records<Node>,
    named: Vec<(&'static [u8], Vec<u64>)>,
}

/// The names under which nodes are attached.
#[derive(Default)]
pub(super) struct Kinds(FxHashMap<u64, Vec<u8>>);

impl Kinds {
    pub fn read(&mut self, mut block: Block) -> Result<()> {
        while block.next_record()?.is_some() {
            let mut operands = Operands(&block.operands);
            self.0.insert(operands.next()?, bytes(operands.0));
        }
        Ok(())
    }
}

impl Nodes {
    pub fn read(&mut self, source: &[u8], mut block: Block) -> Result<()> {
        let mut name = None;
        while let Some(code) = block.next_record()? {
            let operands = &block.operands;
            match code {
                code::STRINGS => {
                    // The blob holds the lengths, and then the strings.
                    let [count, offset] = Operands(operands).take()?;
                    let blob = std::mem::take(&mut block.blob);
                    let outside = || malformed("a string is outside its table");
                    let lengths =
                        source[blob.clone()].get(..offset as usize).ok_or_else(outside)?;
                    let mut start = (blob.start + lengths.len()) as u64;
                    for len in Block::numbers(lengths, count)? {
                        let end = start.checked_add(len).filter(|&end| end <= blob.end as u64);
                        let end = end.ok_or_else(outside)?;
                        self.nodes.push(Node::String, &[start, end]);
                        start = end;
                    }
                }
                code::VALUE => self.nodes.push(Node::Value, operands),
                code::TUPLE | code::DISTINCT_TUPLE => self.nodes.push(Node::Tuple, operands),
                code::SUBPROGRAM => {
                    self.nodes.push(Node::Scope, operands.get(4..5).unwrap_or_default())
                }
                code::LEXICAL_BLOCK | code::LEXICAL_BLOCK_FILE => {
                    self.nodes.push(Node::Scope, operands.get(2..3).unwrap_or_default())
                }
                code::FILE => self.nodes.push(Node::File, operands.get(1..3).unwrap_or_default()),
                code::NAME => name = Some(bytes(operands)),
                code::NAMED => {
                    let name = name.take().unwrap_or_default();
                    let wanted = NAMED.into_iter().find(|&wanted| wanted == name);
                    self.named.extend(wanted.map(|name| (name, operands.clone())));
                }
                code::KIND | code::DECLARATION_ATTACHMENT | code::INDEX_OFFSET | code::INDEX => {}
                _ => self.nodes.push(Node::Other, &[]),
            }
        }
        Ok(())
    }

    pub fn clear(&mut self) {
        self.nodes.clear();
        self.named.clear();
    }
}

impl<'a> Reader<'a> {
    fn node(&self, number: usize) -> Result<(Node, &[u64])> {
        let shared = &self.index.metadata.nodes;
        let own = || self.function.metadata.nodes.get(number - shared.len());
        shared.get(number).or_else(own).ok_or_else(|| malformed("a metadata node is missing"))
    }

    pub(super) fn item(&mut self, number: usize) -> Result<Item<'a>> {
        Ok(match self.node(number)? {
            (Node::String, &[start, end]) => {
                self.spend::<u8>((end - start) as usize)?;
                Item::String(&self.source[start as usize..end as usize])
            }
            (Node::Value, &[_, value]) => match self.decode(value) {
                Ok((ty, Constant::Zero)) if ty.bits() != 0 && !ty.is_vector() => {
                    Item::number(ty, 0)
                }
                Ok((ty, Constant::Bits(limbs))) if !ty.is_vector() => Item::number(ty, limbs[0]),
                _ => Item::Other,
            },
            _ => Item::Node(number),
        })
    }

    fn file_of(&mut self, scope: u64) -> Result<Option<u32>> {
        let Ok((Node::Scope, &[file @ (1..)])) = self.node(scope.wrapping_sub(1) as usize) else {
            return Ok(None);
        };
        let node = file as usize - 1;
        if let Some(&file) = self.lower.source_files.get(&node) {
            return Ok(Some(file));
        }
        let Ok((Node::File, &[name @ (1..), directory])) = self.node(node) else { return Ok(None) };
        let directory =
            directory.checked_sub(1).map_or(Ok(Item::String(b"")), |it| self.item(it as usize))?;
        let (Item::String(directory), Item::String(name)) =
            (directory, self.item(name as usize - 1)?)
        else {
            return Ok(None);
        };
        let file = self.lower.module.locations.add_file(directory, name);
        // A function's own nodes are numbered anew in the next.
        self.lower
            .source_files
            .extend((node < self.index.metadata.nodes.len()).then_some((node, file)));
        Ok(Some(file))
    }

    /// Gives the last instruction a line of its own, after those that count symbols. With no operands, its location is the
    /// one before.
    pub(super) fn locate(&mut self, function: FunctionId, operands: &[u64]) -> Result<()> {
        let first = self.index.symbols.len() as u32 + 1;
        if let [line, column, scope, ..] = *operands {
            let Some(file) = self.file_of(scope)? else { return Ok(()) };
            let lines = &mut self.lower.module.locations.lines;
            // Lines must stay within the input's own span.
            if first as usize + lines.len() < self.source.len() {
                lines.push((
                    first + lines.len() as u32,
                    Location { file, line: line as u32, column: column as u32 },
                    function,
                ));
            }
        }
        if let Some(&(line, ..)) = self.lower.module.locations.lines.last() {
            let made = self.lower.body.values.ids().skip(self.function.first_value);
            made.for_each(|value| self.lower.body[value].line = line);
        }
        Ok(())
    }

    pub(super) fn module_metadata(&mut self) -> Result<()> {
        for (name, members) in &self.index.metadata.named {
            let members: Tuple = members.iter().map(|&node| Item::Node(node as usize)).collect();
            self.apply_named(name, &members)?;
        }
        Ok(())
    }

    /// Each record has pairs of a kind and a node. An instruction's number may come before them.
    pub(super) fn attachments(&mut self, id: FunctionId, mut block: Block) -> Result<()> {
        while let Some(code) = block.next_record()? {
            if code != code::ATTACHMENT {
                continue;
            }
            let (inst, pairs) = block.operands.split_at(block.operands.len() % 2);
            let subjects = &self.function.subjects;
            let subject = inst.first().map(|&it| entry(subjects, it, "instruction").copied());
            let subject = subject.transpose()?;
            for pair in pairs.chunks_exact(2) {
                let name = self.index.kinds.0.get(&pair[0]);
                let name = name.ok_or_else(|| malformed("a kind of metadata has no name"))?;
                match subject {
                    None => {
                        let params = self.lower.body.params.len();
                        self.spend::<String>(params)?;
                        self.attach_to_function(id, name, pair[1] as usize)?;
                    }
                    Some(Value::NONE) => {}
                    Some(subject) => self.attach(subject, name, pair[1] as usize)?,
                }
            }
        }
        Ok(())
    }
}

/// A node is known by its number.
impl<'a> Metadata<'a> for Reader<'a> {
    fn lower(&mut self) -> &mut Lower {
        &mut self.lower
    }

    fn bytes(written: &[u8]) -> Cow<'_, [u8]> {
        Cow::Borrowed(written)
    }

    fn tuple(&mut self, node: usize) -> Result<Tuple<'a>> {
        let (Node::Tuple, members) = self.node(node)? else { return Ok(Tuple::new()) };
        let members = super::constant::Numbers::from_slice(members);
        self.spend::<Item>(members.len())?;
        let item = |member: u64| {
            member.checked_sub(1).map_or(Ok(Item::Other), |it| self.item(it as usize))
        };
        members.into_iter().map(item).collect()
    }
}
