//! The walk over a module's top level. It steps over each function's block by its length.

use super::codes::{block, module};
use super::stream::{Block, Entry, Operands, Place, Records, Shared};
use super::symbols::{Declared, Form};
use super::{
    MAGIC, Result, WRAPPER_MAGIC, attributes, bytes, constant, fault, malformed, metadata,
};
use super::{shown, string, types};
use crate::Space;
use crate::read::check_size;
use crate::read::lower::{Lower, symbols::unmarked};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::ops::Range;

/// Values are numbered from the current one, and names are in a table at the end: LLVM 5 and later.
const MODULE_VERSION: u64 = 2;
/// In the block that names the writer: a number that changes when old readers must give up.
const EPOCH: u32 = 2;

/// A module's tables. Its values are numbered through the symbols and then the constants.
#[derive(Default)]
pub(crate) struct Index {
    /// A module that has the triple and the types, and nothing else yet.
    pub(super) start: Lower,
    pub(super) abbreviations: Shared,
    pub(super) types: types::Table,
    pub(super) attributes: attributes::Tables,
    pub(super) symbols: Vec<Declared>,
    pub(super) constants: Records<constant::Head>,
    pub(super) metadata: metadata::Nodes,
    pub(super) kinds: metadata::Kinds,
    pub(super) sections: Vec<String>,
    pub(super) scopes: Vec<Vec<u8>>,
    /// The data layout's space for an `alloca` that states none.
    pub(super) stack_space: Option<Space>,
    /// The hash of each name and its symbol, in the order of hashes and then names.
    by_name: Vec<(u64, u32)>,
}

impl Index {
    pub(crate) fn new(source: &[u8]) -> Result<Self> {
        check_size(source)?;
        let mut top = Block::new(source, Place::top(unwrapped(source)?));
        let (mut module, mut strings) = (None, None);
        // Some writers pad the file.
        while top.bits_left() >= 64 {
            let Entry::Block(place) = top.next()? else { break };
            let mut block = Block::new(source, place);
            match place.kind {
                block::MODULE if module.replace(place).is_some() => {
                    return Err(fault("the bitcode holds several modules, which is not supported"));
                }
                block::IDENTIFICATION => {
                    while let Some(code) = block.next_record()? {
                        if code == EPOCH && block.operands != [0] {
                            return Err(fault("the bitcode is of a later epoch than LLVM 22's"));
                        }
                    }
                }
                block::STRINGS if strings.is_none() => {
                    block.next_record()?;
                    strings = Some(block.blob);
                }
                _ => {}
            }
        }
        let module = module.ok_or_else(|| malformed("it is cut short, or holds no module"))?;
        let mut index = Self { start: Lower::new(), ..Self::default() };
        index.read_module(source, module)?;
        let strings = strings.ok_or_else(|| malformed("it is cut short before its names"))?;
        index.sort_names(source, strings)?;
        Ok(index)
    }

    fn read_module(&mut self, source: &[u8], place: Place) -> Result<()> {
        let (mut block, mut bodies, mut version) = (Block::new(source, place), Vec::new(), 0);
        loop {
            match block.next()? {
                Entry::End => break,
                Entry::Block(place) if place.kind == block::FUNCTION => bodies.push(place),
                Entry::Record(module::VERSION) => version = Operands(&block.operands).next()?,
                _ if version != MODULE_VERSION => {
                    return Err(fault("the bitcode is not in the format of LLVM 14 to 22"));
                }
                Entry::Block(place) => self.read_table(source, place)?,
                Entry::Record(code) => self.read_record(code, &block.operands)?,
            }
        }
        let mut bodies = bodies.into_iter();
        for symbol in self.symbols.iter_mut().filter(|symbol| symbol.is_defined) {
            if let Form::Function { body, .. } = &mut symbol.form {
                *body = Some(bodies.next().ok_or_else(|| malformed("a function has no body"))?);
            }
        }
        bodies.next().map_or(Ok(()), |_| Err(malformed("a body has no function")))
    }

    fn read_table(&mut self, source: &[u8], place: Place) -> Result<()> {
        if place.kind == block::SHARED_ABBREVIATIONS {
            return self.abbreviations.read(source, place);
        }
        let mut block = self.abbreviations.open(source, place);
        match place.kind {
            block::TYPES => self.types.read(block, &mut self.start),
            block::ATTRIBUTE_GROUPS => self.attributes.read_groups(block),
            block::ATTRIBUTE_LISTS => self.attributes.read_lists(block),
            block::CONSTANTS => constant::read(block, &mut self.constants),
            block::METADATA => self.metadata.read(source, block),
            block::METADATA_KINDS => self.kinds.read(block),
            block::SCOPES => {
                while block.next_record()?.is_some() {
                    self.scopes.push(bytes(&block.operands));
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn read_record(&mut self, code: u32, operands: &[u64]) -> Result<()> {
        match code {
            module::TRIPLE => {
                self.start.module.triple = Some(string(operands)?).filter(|it| !it.is_empty());
            }
            module::DATA_LAYOUT => {
                let layout = string(operands)?;
                let mut stated = layout.split('-').filter_map(|part| part.strip_prefix('A'));
                self.stack_space = stated.next_back().and_then(|it| it.parse().ok()).map(Space);
            }
            module::ASSEMBLY if !bytes(operands).trim_ascii().is_empty() => {
                return Err(fault("`module asm` is not supported"));
            }
            module::SECTION => self.sections.push(string(operands)?),
            module::VARIABLE | module::FUNCTION | module::ALIAS | module::IFUNC => {
                if self.constants.len() != 0 {
                    return Err(malformed("a symbol follows the constants"));
                }
                self.symbols.push(Declared::new(code, operands)?);
            }
            _ => {}
        }
        Ok(())
    }

    /// Finds each name in the source, and numbers the symbols that have none as the text does.
    fn sort_names(&mut self, source: &[u8], strings: Range<usize>) -> Result<()> {
        let mut total = 0;
        for (id, symbol) in self.symbols.iter_mut().enumerate() {
            total += symbol.name.len().max(1);
            if symbol.name.end > strings.len() || total > source.len() {
                return Err(malformed("a name is not in the table of names"));
            }
            symbol.name = strings.start + symbol.name.start..strings.start + symbol.name.end;
            if !symbol.name.is_empty() {
                let hash = FxBuildHasher.hash_one(unmarked(&source[symbol.name.clone()]));
                self.by_name.push((hash, id as u32));
            }
        }
        let mut unnamed: Vec<_> = self.symbols.iter_mut().filter(|it| it.name.is_empty()).collect();
        unnamed.sort_by_key(|symbol| matches!(symbol.form, Form::Function { .. }));
        unnamed.into_iter().zip(0..).for_each(|(symbol, number)| symbol.number = number);

        let mut by_name = std::mem::take(&mut self.by_name);
        let name = |id| self.name(source, id);
        by_name.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| name(a.1).cmp(name(b.1))));
        let is_repeat =
            |pair: &&[(u64, u32)]| pair[0].0 == pair[1].0 && name(pair[0].1) == name(pair[1].1);
        if let Some(pair) = by_name.windows(2).find(is_repeat) {
            return Err(fault(format!("`@{}` is defined twice", shown(name(pair[0].1)))));
        }
        self.by_name = by_name;
        Ok(())
    }

    pub(super) fn name<'s>(&self, source: &'s [u8], symbol: u32) -> &'s [u8] {
        unmarked(&source[self.symbols[symbol as usize].name.clone()])
    }

    pub(super) fn find(&self, source: &[u8], name: &[u8]) -> Option<u32> {
        let wanted = (FxBuildHasher.hash_one(name), name);
        let found =
            self.by_name.binary_search_by(|it| (it.0, self.name(source, it.1)).cmp(&wanted));
        found.ok().map(|at| self.by_name[at].1)
    }
}

/// The bytes of the bitcode itself. A wrapper has a version, and then their offset and size.
fn unwrapped(source: &[u8]) -> Result<Range<usize>> {
    let word = |index: usize| Some(u32::from_le_bytes(*source.get(4 * index..)?.first_chunk()?));
    let mut range = Some(0..source.len());
    if source.starts_with(&WRAPPER_MAGIC) {
        let (start, len) = (word(2).filter(|start| start % 4 == 0), word(3));
        range =
            start.zip(len).map(|(start, len)| start as usize..start.saturating_add(len) as usize);
    }
    let holds =
        |range: &Range<usize>| source.get(range.clone()).is_some_and(|it| it.starts_with(&MAGIC));
    range.filter(holds).ok_or_else(|| malformed("its wrapper points at no bitcode"))
}
