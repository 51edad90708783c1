//! A function's blocks and values.
//!
//! Its values are numbered after the module's: the parameters, its own constants, and each
//! instruction that has a result. An operand is the distance back from the next number, and is
//! followed by its type only where it refers ahead and nothing else implies that type.

use super::codes::{block, instruction as code};
use super::stream::{self, Entry, Operands, Place, Records};
use super::{Reader, Result, bytes, constant, malformed, metadata};
use crate::read::Role;
use crate::{Block, FunctionId, Type, Value};
use rustc_hash::FxHashMap;

/// In the block of a function's names: that of a value, not of a block.
const VALUE_NAME: u32 = 1;
/// About what an instruction's record takes.
const BITS_PER_INSTRUCTION: u64 = 48;

#[derive(Clone, Copy)]
enum Local {
    Value(Value),
    /// By its place among the function's.
    Constant(u32),
}

/// A value number, and the type that the value must have.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub number: u32,
    pub ty: Type,
}

/// The buffers are kept from one function to the next.
#[derive(Default)]
pub(super) struct FunctionState {
    locals: Vec<Local>,
    constants: Records<constant::Head>,
    pub constants_made: FxHashMap<u64, Value>,
    pub metadata: metadata::Nodes,
    /// The stand-ins of values that are not defined yet.
    awaited: FxHashMap<u32, Value>,
    /// The block that each number has had since it was first mentioned.
    blocks: Vec<Block>,
    blocks_begun: usize,
    /// For each instruction, the first that was made of it, if any was.
    pub subjects: Vec<Value>,
    /// Whether the next call has operand bundles.
    pub has_bundles: bool,
    /// How many values there were before the last instruction.
    pub first_value: usize,
}

impl Reader<'_> {
    pub(super) fn body(&mut self, id: FunctionId, place: Place) -> Result<()> {
        self.lower.begin_body(id, (place.bits() / BITS_PER_INSTRUCTION) as usize);
        self.function.locals.extend(self.lower.body.params.iter().copied().map(Local::Value));
        let (source, abbreviations) = (self.source, &self.index.abbreviations);
        let mut block = abbreviations.open(source, place);
        loop {
            match block.next()? {
                Entry::End => break,
                Entry::Block(inner) => {
                    self.inner_block(id, inner.kind, abbreviations.open(source, inner))?
                }
                Entry::Record(code::BLOCK_COUNT) => {
                    let count = Operands(&block.operands).next()?;
                    // Each has a terminator, which takes two bits or more.
                    if count > block.bits_left() / 2 || !self.function.blocks.is_empty() {
                        return Err(malformed("the count of blocks is wrong"));
                    }
                    self.function.blocks.resize(count as usize, Block::NONE);
                }
                Entry::Record(code::BUNDLE) => self.function.has_bundles = true,
                Entry::Record(code::LOCATION | code::SAME_LOCATION) if self.role == Role::Input => {
                    self.locate(id, &block.operands)?
                }
                Entry::Record(
                    code::LOCATION
                    | code::SAME_LOCATION
                    | code::BLOCK_ADDRESS_USERS
                    | code::FIRST_DEBUG_RECORD..=code::LAST_DEBUG_RECORD,
                ) => {}
                Entry::Record(code) => self.statement(code, Operands(&block.operands))?,
            }
        }
        let state = &mut self.function;
        if state.blocks_begun != state.blocks.len().max(1) || self.lower.block.is_some() {
            return Err(malformed("a block has no terminator"));
        }
        if !state.awaited.is_empty() {
            return Err(malformed("a value is used but never defined"));
        }
        state.locals.clear();
        state.constants.clear();
        state.constants_made.clear();
        state.metadata.clear();
        state.blocks.clear();
        state.subjects.clear();
        (state.blocks_begun, state.has_bundles) = (0, false);
        self.lower.finish_body(id);
        Ok(())
    }

    fn inner_block(&mut self, id: FunctionId, kind: u64, block: stream::Block) -> Result<()> {
        let state = &mut self.function;
        match kind {
            block::CONSTANTS => {
                let first = state.constants.len() as u32;
                constant::read(block, &mut state.constants)?;
                state.locals.extend((first..state.constants.len() as u32).map(Local::Constant));
                Ok(())
            }
            block::METADATA => state.metadata.read(self.source, block),
            block::ATTACHMENTS => self.attachments(id, block),
            block::VALUE_NAMES => self.parameter_names(id, block),
            _ => Ok(()),
        }
    }

    /// Only a kernel's parameters need their names.
    fn parameter_names(&mut self, id: FunctionId, mut block: stream::Block) -> Result<()> {
        let first = self.first_local() as u64;
        let signature = &mut self.lower.module.functions[id].signature;
        while signature.convention.ends_with("kernel")
            && let Some(code) = block.next_record()?
        {
            if let (VALUE_NAME, [number, name @ ..]) = (code, &block.operands[..])
                && let Some(param) = signature.params.get_mut(number.wrapping_sub(first) as usize)
            {
                param.name = Some(String::from_utf8_lossy(&bytes(name)).into());
            }
        }
        Ok(())
    }

    fn statement(&mut self, code: u32, operands: Operands) -> Result<()> {
        if self.lower.block.is_none() {
            let block = self.label(self.function.blocks_begun as u64)?;
            self.function.blocks_begun += 1;
            self.lower.begin_block(block);
        }
        let first_made = self.lower.insts.len();
        self.function.first_value = self.lower.body.values.len();
        let result = self.instruction(code, operands)?;
        self.function
            .subjects
            .push(self.lower.insts.get(first_made).copied().unwrap_or(Value::NONE));
        let Some(value) = result else { return Ok(()) };
        let number = self.next_number();
        self.function.locals.push(Local::Value(value));
        if !self.function.awaited.is_empty()
            && let Some(stand_in) = self.function.awaited.remove(&number)
        {
            self.check_type(value, self.lower.body[stand_in].ty)?;
            self.lower.replace(stand_in, value);
        }
        Ok(())
    }

    pub(super) fn label(&mut self, number: u64) -> Result<Block> {
        let block = self.function.blocks.get_mut(number as usize);
        let block = block.ok_or_else(|| malformed(&format!("there is no block {number}")))?;
        if *block == Block::NONE {
            *block = self.lower.body.add_block();
        }
        Ok(*block)
    }

    #[inline]
    fn first_local(&self) -> usize {
        self.index.symbols.len() + self.index.constants.len()
    }

    #[inline]
    fn next_number(&self) -> u32 {
        (self.first_local() + self.function.locals.len()) as u32
    }

    #[inline]
    fn local(&self, number: u64) -> Option<Local> {
        self.function.locals.get((number as usize).checked_sub(self.first_local())?).copied()
    }

    pub(super) fn constant_record(&self, number: u64) -> Option<(constant::Head, &[u64])> {
        match self.local(number) {
            Some(Local::Constant(index)) => self.function.constants.get(index as usize),
            _ => self.index.constants.get((number as usize).checked_sub(self.index.symbols.len())?),
        }
    }

    /// The operand that is `distance` before the next value.
    #[inline]
    pub(super) fn relative(&self, distance: u64, ty: Type) -> Operand {
        Operand { number: self.next_number().wrapping_sub(distance as u32), ty }
    }

    /// Takes an operand whose type nothing implies.
    #[inline]
    pub(super) fn operand(&self, operands: &mut Operands) -> Result<Operand> {
        let number = self.relative(operands.next()?, Type::VOID).number;
        let ty = match self.local(number.into()) {
            Some(Local::Value(value)) => self.lower.body[value].ty,
            _ => {
                match (self.index.symbols.get(number as usize), self.constant_record(number.into()))
                {
                    (Some(symbol), _) => Type::pointer(symbol.space),
                    (_, Some(((_, ty), _))) => self.value_type(ty)?,
                    _ => self.value_type(operands.next()?)?,
                }
            }
        };
        Ok(Operand { number, ty })
    }

    /// Values are made as they are first used, which must be in the order of the text.
    #[inline]
    pub(super) fn value(&mut self, Operand { number, ty }: Operand) -> Result<Value> {
        let value = match self.local(number.into()) {
            Some(Local::Value(value)) => value,
            _ if number < self.next_number() => self.constant(number.into())?,
            _ => *self.function.awaited.entry(number).or_insert_with(|| self.lower.stand_in(ty)),
        };
        self.check_type(value, ty).map(|()| value)
    }

    #[inline]
    pub(super) fn values<const N: usize>(&mut self, operands: [Operand; N]) -> Result<[Value; N]> {
        let mut values = [Value::NONE; N];
        for (value, operand) in values.iter_mut().zip(operands) {
            *value = self.value(operand)?;
        }
        Ok(values)
    }

    #[inline]
    pub(super) fn next_value(&mut self, operands: &mut Operands) -> Result<Value> {
        self.value(self.operand(operands)?)
    }

    #[inline]
    fn check_type(&self, value: Value, wanted: Type) -> Result<()> {
        match self.lower.body[value].ty {
            found if found == wanted => Ok(()),
            found => Err(self.lower.mismatch("an operand", found, wanted)),
        }
    }
}
