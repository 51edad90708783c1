//! From instructions to bytes.
//!
//! The encoder is also the judge of what is legal: it refuses any operand or modifier that the chosen form cannot
//! hold or that the hardware would not obey. The decoder and the choice of form both ask it.

mod constant_bus;
mod dual;
mod export;
mod extensions;
mod forms;
mod image;
mod interpolation;
mod matrix;
mod memory;
mod scalar;
mod sources;
mod vector;

use std::fmt;

use crate::layout::{FLAG_FIELDS, Field, Format, Layout};
use crate::{Accepts, Flags, Form, Inst, Modifiers, Opcode, Operand, OperandType, Target, Unit};
pub(crate) use export::export_sources;
pub(crate) use scalar::SOURCE_FIELDS;
use sources::Sources;
pub(crate) use vector::{HIGH_HALF, TRUTH_TABLE};

/// Why an instruction has no encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EncodeError {
    pub opcode: Opcode,
    pub cause: &'static str,
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "cannot encode {}: {}", self.opcode.name(), self.cause)
    }
}

impl std::error::Error for EncodeError {}

const NO_SUCH_FLAG: &str = "it does not take one of its flags";

type Checked<T> = Result<T, &'static str>;

#[inline]
fn require(condition: bool, cause: &'static str) -> Checked<()> {
    if condition { Ok(()) } else { Err(cause) }
}

/// The fields of one format, being filled in.
struct Word {
    layout: &'static Layout,
    bits: u64,
    third_dword: u32,
    /// Whether some value was too large for its field, or was not zero and had no field.
    overflow: bool,
}

impl Word {
    #[inline]
    fn new(target: &Target, format: Format) -> Word {
        let layout = target.layout(format);
        Word { layout, bits: layout.fixed, third_dword: 0, overflow: false }
    }

    #[inline]
    fn put(&mut self, field: Field, value: impl Into<u32>) {
        let (bits, value) = (self.layout.bits(field), value.into());
        self.overflow |= value > bits.max();
        match bits.low.checked_sub(64) {
            None => self.bits |= u64::from(value) << bits.low,
            Some(low) => self.third_dword |= value << low,
        }
    }

    /// Sets the field of each flag that is on. One that the format has no place for is an error.
    #[inline]
    fn put_flags(&mut self, mut flags: Flags) -> Checked<()> {
        let mut fields = FLAG_FIELDS.iter();
        while flags != Flags::NONE {
            let (flag, field) = *fields.next().ok_or(NO_SUCH_FLAG)?;
            require(flags.value_of(flag) <= self.layout.bits(field).max(), NO_SUCH_FLAG)?;
            self.put(field, flags.value_of(flag));
            flags = flags.without(flag);
        }
        Ok(())
    }

    #[inline]
    fn bits(&self) -> Checked<u64> {
        require(!self.overflow, "an operand or modifier does not fit this form")?;
        Ok(self.bits)
    }

    #[inline]
    fn finish(&self, last_dword: Option<u32>) -> Checked<Encoded> {
        let (bits, count) = (self.bits()?, usize::from(self.layout.dwords));
        let mut dwords = [bits as u32, (bits >> 32) as u32, self.third_dword, 0, 0];
        dwords[count] = last_dword.unwrap_or(0);
        Ok(Encoded { dwords, count: count + usize::from(last_dword.is_some()) })
    }
}

pub(crate) struct Encoded {
    dwords: [u32; 5],
    count: usize,
}

impl Encoded {
    #[inline]
    fn append_to(&self, out: &mut Vec<u8>) {
        for dword in &self.dwords[..self.count] {
            out.extend_from_slice(&dword.to_le_bytes());
        }
    }
}

impl Target {
    /// Appends the instruction's bytes. A literal is always the last four.
    pub fn encode(&self, inst: &Inst, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        self.assemble(inst).map(|encoded| encoded.append_to(out))
    }

    /// Whether [`Target::encode`] would succeed, and if not, why.
    pub fn check(&self, inst: &Inst) -> Result<(), EncodeError> {
        self.assemble(inst).map(|_| ())
    }

    /// The bytes that a legal instruction takes. For half of a dual-issue pair, see [`Target::dual_size`].
    #[inline]
    pub fn size(&self, inst: &Inst) -> u32 {
        let dwords = match inst.opcode.info().unit {
            Unit::Image => self.encoding(inst.opcode).map_or(0, |(format, _)| {
                self.layout(format).dwords + self.address_list_dwords(inst)
            }),
            Unit::Valu if inst.form == Form::Vop3 => self.layout(Format::Vop3).dwords,
            _ => self.encoding(inst.opcode).map_or(0, |(format, _)| self.layout(format).dwords),
        };
        let literal_offset = inst.opcode.info().unit == Unit::Smem
            && self.layout(Format::Smem).literal_offset(inst.mods.offset).is_some();
        let extended = inst.has_literal() || inst.mods.has_extension() || literal_offset;
        4 * (u32::from(dwords) + u32::from(extended))
    }

    fn assemble(&self, inst: &Inst) -> Result<Encoded, EncodeError> {
        self.assemble_by_unit(inst).map_err(|cause| EncodeError { opcode: inst.opcode, cause })
    }

    fn assemble_by_unit(&self, inst: &Inst) -> Checked<Encoded> {
        let (format, code) = self.encoding(inst.opcode).ok_or("this processor does not have it")?;
        let info = inst.opcode.info();
        check_shape(inst)?;
        if info.unit == Unit::Valu {
            return vector::encode(self, inst, format, code);
        }
        let Modifiers { offset, flags, offset1, .. } = inst.mods;
        require(
            inst.mods == Modifiers { offset, flags, offset1, ..Modifiers::NONE },
            "only vector ALU instructions take its modifiers",
        )?;
        let mut word = Word::new(self, format);
        let low = word.layout.bits(Field::Op);
        word.put(Field::Op, u32::from(code) & low.max());
        word.put(Field::OpHigh, code >> low.width);
        let mut sources = Sources::new(self);
        match info.unit {
            Unit::Smem => memory::scalar(&mut sources, inst, &mut word)?,
            Unit::Lds => memory::lds(&mut sources, inst, &mut word)?,
            Unit::Buffer => memory::buffer(&mut sources, inst, &mut word)?,
            Unit::Flat | Unit::Global | Unit::Scratch => {
                memory::flat(&mut sources, inst, &mut word)?
            }
            Unit::Image => return image::encode(&sources, inst, &mut word),
            Unit::LdsDirect => memory::lds_direct(&sources, inst, &mut word)?,
            Unit::Export => export::encode(&sources, inst, &mut word)?,
            Unit::Salu | Unit::Valu => scalar::encode(&mut sources, inst, format, &mut word)?,
        }
        require(
            !info.unit.is_vector() || sources.literal.is_none(),
            "a memory instruction cannot have a literal",
        )?;
        word.finish(sources.literal)
    }
}

impl Inst {
    /// Whether a literal follows the instruction.
    #[inline]
    pub fn has_literal(&self) -> bool {
        self.srcs.iter().any(|src| matches!(src, Operand::Literal(_)))
            || self.opcode.info().src_accepts.contains(&Accepts::Literal)
    }
}

/// No operand stands where the instruction has none, and a tied source is the result.
#[inline]
fn check_shape(inst: &Inst) -> Checked<()> {
    let info = inst.opcode.info();
    let fits =
        |(operand, ty): (&Operand, &OperandType)| operand.is_none() || *ty != OperandType::None;
    require(
        inst.defs.iter().zip(&info.defs).all(fits) && inst.srcs.iter().zip(&info.srcs).all(fits),
        "too many operands",
    )?;
    require(inst.more_addresses.is_empty() || info.unit == Unit::Image, "too many operands")?;
    require(
        info.tied.is_none_or(|tied| inst.srcs[usize::from(tied)] == inst.defs[0]),
        "the tied source is not the result",
    )
}
