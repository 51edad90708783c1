//! Attributes. A function or call has a list of groups, each for one parameter or for the whole.

use super::stream::{Block, Operands, Records};
use super::{Reader, Result, fault, malformed, string};

use crate::read::lower::attributes;
use crate::{Attributes, Extension, Param};
use rustc_hash::FxHashMap;

/// The places of a group that is not for a parameter. Those count from 1.
const RESULT: u32 = 0;
const FUNCTION: u32 = u32::MAX;

const ALIGN: u64 = 1;
const BYVAL: u64 = 3;
const INREG: u64 = 5;
const NOALIAS: u64 = 9;
const READNONE: u64 = 20;
const READONLY: u64 = 21;
const SIGNEXT: u64 = 24;
const SRET: u64 = 29;
const ZEROEXT: u64 = 34;
const WRITEONLY: u64 = 52;
const BYREF: u64 = 69;
const MEMORY: u64 = 86;

#[rustfmt::skip]
const REFUSED: [(u64, &str); 5] = [
    (38, "inalloca"), (46, "swiftself"), (47, "swifterror"), (65, "preallocated"),
    (75, "swiftasync"),
];

/// The keywords that say something of a function on this target. The others are dropped.
#[rustfmt::skip]
const KEYWORDS: [(u64, &str); 28] = [
    (2, "alwaysinline"), (4, "inlinehint"), (6, "minsize"), (7, "naked"), (10, "nobuiltin"),
    (12, "noduplicate"), (14, "noinline"), (17, "noreturn"), (18, "nounwind"), (19, "optsize"),
    (READNONE, "readnone"), (READONLY, "readonly"), (36, "cold"), (37, "optnone"),
    (43, "convergent"), (45, "argmemonly"), (48, "norecurse"), (49, "inaccessiblememonly"),
    (50, "inaccessiblemem_or_argmemonly"), (WRITEONLY, "writeonly"), (53, "speculatable"),
    (54, "strictfp"), (61, "willreturn"), (62, "nofree"), (63, "nosync"),
    (67, "null_pointer_is_valid"), (70, "mustprogress"), (71, "nocallback"),
];

#[derive(Default)]
pub(super) struct Tables {
    /// Each with its place.
    groups: Records<u32>,
    by_number: FxHashMap<u64, usize>,
    lists: Records<()>,
}

enum Attribute<'r> {
    /// By its code, with its number or type if it has one.
    Keyword(u64, u64),
    String(&'r [u64], &'r [u64]),
}

impl<'r> Attribute<'r> {
    fn next(operands: &mut Operands<'r>) -> Result<Self> {
        let text = |operands: &mut Operands<'r>| {
            let len = operands.0.iter().take_while(|&&byte| byte != 0).count();
            operands.slice(len as u64 + 1).map(|text| &text[..len])
        };
        Ok(match operands.next()? {
            0 | 5 => Self::Keyword(operands.next()?, u64::MAX),
            1 | 6 => Self::Keyword(operands.next()?, operands.next()?),
            3 => Self::String(text(operands)?, &[]),
            4 => Self::String(text(operands)?, text(operands)?),
            encoding @ (7 | 8) => {
                let code = operands.next()?;
                let (ranges, bits) =
                    (if encoding == 8 { operands.next()? } else { 1 }, operands.next()?);
                (0..ranges).try_for_each(|_| operands.skip_range(bits))?;
                Self::Keyword(code, u64::MAX)
            }
            _ => return Err(malformed("an attribute has an unknown encoding")),
        })
    }
}

impl Tables {
    pub fn read_groups(&mut self, mut block: Block) -> Result<()> {
        while block.next_record()?.is_some() {
            let mut operands = Operands(&block.operands);
            let [number, place] = operands.take()?;
            self.by_number.insert(number, self.groups.len());
            self.groups.push(place as u32, operands.0);
        }
        Ok(())
    }

    pub fn read_lists(&mut self, mut block: Block) -> Result<()> {
        while block.next_record()?.is_some() {
            self.lists.push((), &block.operands);
        }
        Ok(())
    }
}

impl<'a> Reader<'a> {
    /// Shows `take` the attributes of a list's function, or else all the others, with their places.
    /// Lists count from 1.
    fn each_attribute(
        &mut self,
        list: u64,
        of_function: bool,
        mut take: impl FnMut(&mut Self, u32, Attribute<'a>) -> Result<()>,
    ) -> Result<()> {
        let (tables, missing) = (&self.index.attributes, || malformed("attributes are missing"));
        let Some(list) = list.checked_sub(1) else { return Ok(()) };
        let ((), numbers) = tables.lists.get(list as usize).ok_or_else(missing)?;
        self.spend::<u64>(numbers.len())?;
        for number in numbers {
            let group = tables.by_number.get(number).and_then(|&at| tables.groups.get(at));
            let (place, operands) = group.ok_or_else(missing)?;
            if (place == FUNCTION) == of_function {
                self.spend::<u8>(operands.len())?;
                let mut operands = Operands(operands);
                while !operands.is_empty() {
                    take(self, place, Attribute::next(&mut operands)?)?;
                }
            }
        }
        Ok(())
    }

    /// The index in the module of a list's function attributes.
    pub(super) fn attribute_set(&mut self, list: u64) -> Result<u32> {
        if let Some(&index) = self.attribute_sets.get(&list) {
            return Ok(index);
        }
        let mut set = Attributes::default();
        self.each_attribute(list, true, |reader, _, attribute| {
            let (key, value) = match attribute {
                Attribute::String(key, value) => (string(key)?, string(value)?),
                Attribute::Keyword(MEMORY, effects) => ("memory".into(), memory_effects(effects)),
                Attribute::Keyword(code, _) => match KEYWORDS.iter().find(|it| it.0 == code) {
                    Some(&(_, keyword)) => (keyword.into(), String::new()),
                    None => return Ok(()),
                },
            };
            reader.spend::<u8>(size_of::<[String; 2]>() + set.iter().len())?;
            set.set(&key, &value);
            Ok(())
        })?;
        let sets = &mut self.lower.module.attributes;
        let index = if set.iter().len() == 0 { 0 } else { sets.len() as u32 };
        sets.extend((index != 0).then_some(set));
        self.attribute_sets.insert(list, index);
        Ok(index)
    }

    pub(super) fn parameter_attributes(
        &mut self,
        list: u64,
        result: &mut Param,
        params: &mut [Param],
    ) -> Result<()> {
        self.each_attribute(list, false, |reader, place, attribute| {
            let param = match place {
                RESULT => Some(&mut *result),
                _ => params.get_mut(place as usize - 1),
            };
            param.map_or(Ok(()), |param| reader.parameter_attribute(param, attribute))
        })
    }

    fn parameter_attribute(&self, param: &mut Param, attribute: Attribute) -> Result<()> {
        let (code, argument) = match attribute {
            Attribute::Keyword(code, argument) => (code, argument),
            Attribute::String(key, _) => {
                param.is_hidden |= super::bytes(key) == b"amdgpu-hidden-argument";
                return Ok(());
            }
        };
        match code {
            ZEROEXT => param.extension = Extension::Zero,
            SIGNEXT => param.extension = Extension::Sign,
            INREG => param.inreg = true,
            NOALIAS => param.noalias = true,
            READONLY | READNONE => param.readonly = true,
            WRITEONLY => param.writeonly = true,
            BYVAL => param.byval = Some(self.sized_type(argument)?),
            BYREF => param.byref = Some(self.sized_type(argument)?),
            SRET => param.sret = Some(self.sized_type(argument)?),
            ALIGN => param.align = Some(1 << attributes::alignment_in_bytes(argument)?),
            _ => {
                if let Some((_, word)) = REFUSED.iter().find(|refused| refused.0 == code) {
                    return Err(fault(format!("the attribute `{word}` is not supported")));
                }
            }
        }
        Ok(())
    }
}

/// The text of `memory(...)`. Each kind of memory has two bits, and the top byte tells which kinds
/// there are.
fn memory_effects(encoded: u64) -> String {
    const OTHER: &str = "";
    let kinds: &[&str] = match encoded >> 56 {
        0 => &["argmem", "inaccessiblemem", OTHER],
        _ => &["argmem", "inaccessiblemem", "errnomem", OTHER],
    };
    let effect =
        |at: usize| ["none", "read", "write", "readwrite"][(encoded >> (2 * at) & 3) as usize];
    let usual = effect(kinds.len() - 1);
    let unusual = kinds.iter().enumerate().filter(|&(at, _)| effect(at) != usual);
    let mut parts: Vec<_> = unusual.map(|(at, kind)| format!("{kind}: {}", effect(at))).collect();
    if usual != "none" || parts.is_empty() {
        parts.insert(0, usual.into());
    }
    parts.join(", ")
}
