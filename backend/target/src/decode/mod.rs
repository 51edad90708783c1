//! From bytes to instructions. Only what the encoder accepts comes back, so an illegal instruction does not decode.

mod image;
mod interpolation;
mod matrix;
mod memory;
mod vector;

use crate::encode::SOURCE_FIELDS;
use crate::layout::{Field, Format, Layout};
use crate::register::code;
use crate::{Accepts, Form, Immediate, Inst, Operand, OperandType, Target, Unit};

/// The fields of one format, as read.
#[derive(Clone, Copy)]
struct Word {
    layout: &'static Layout,
    bits: u128,
}

impl Word {
    fn get(&self, field: Field) -> u32 {
        let bits = self.layout.bits(field);
        (self.bits >> bits.low) as u32 & bits.max()
    }

    fn byte(&self, field: Field) -> u8 {
        self.get(field) as u8
    }

    fn is_set(&self, field: Field) -> bool {
        self.get(field) != 0
    }
}

struct Decoder<'a> {
    target: &'a Target,
    bytes: &'a [u8],
    word: Word,
    /// Whether the dword after the format's own has been read.
    extended: bool,
    /// The dwords after the format's own that hold a list of image addresses.
    list_dwords: u8,
}

impl Target {
    /// The instruction at the start of `bytes`, and its length. For a dual-issue pair this is the first half, in
    /// [`Form::Vopd`], with the length of the pair.
    pub fn decode(&self, bytes: &[u8]) -> Option<(Inst, usize)> {
        let (mut decoder, format) = Decoder::new(self, bytes)?;
        if format == Format::Vopd {
            return self.decode_dual(bytes).map(|([first, _], length)| (first, length));
        }
        let word = decoder.word;
        let high = word.get(Field::OpHigh) << word.layout.bits(Field::Op).width;
        let opcode = self.opcode_at(format, high | word.get(Field::Op))?;
        let mut inst = Inst { form: Form::of(format)?, ..Inst::new(opcode, &[], &[]) };
        match opcode.info().unit {
            Unit::Salu => decoder.scalar(&mut inst, format)?,
            Unit::Valu => decoder.vector(&mut inst)?,
            Unit::Smem => decoder.scalar_memory(&mut inst)?,
            Unit::Lds => decoder.lds(&mut inst),
            Unit::Buffer => decoder.buffer(&mut inst)?,
            Unit::Flat | Unit::Global | Unit::Scratch => decoder.flat(&mut inst)?,
            Unit::Image => decoder.image(&mut inst)?,
            Unit::LdsDirect => decoder.lds_direct(&mut inst),
            Unit::Export => decoder.export(&mut inst),
        }
        tie(&mut inst);
        self.check(&inst).ok().map(|()| (inst, decoder.length()))
    }

    /// Both halves of the dual-issue pair at the start of `bytes`, and its length.
    pub fn decode_dual(&self, bytes: &[u8]) -> Option<([Inst; 2], usize)> {
        let (mut decoder, _) =
            Decoder::new(self, bytes).filter(|(_, format)| *format == Format::Vopd)?;
        let [x, y] = decoder.pair()?;
        self.can_pair(&x, &y).then(|| ([x, y], decoder.length()))
    }
}

fn dword(bytes: &[u8], index: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(4 * index..)?.first_chunk()?))
}

/// Fills in the operands that share another's field.
fn tie(inst: &mut Inst) {
    let info = inst.opcode.info();
    if let Some(tied) = info.tied {
        inst.srcs[usize::from(tied)] = inst.defs[0];
    }
    if !matches!(info.defs[1], OperandType::None | OperandType::Mask) {
        inst.defs[1] = inst.srcs[0];
    }
}

impl<'a> Decoder<'a> {
    fn new(target: &'a Target, bytes: &'a [u8]) -> Option<(Decoder<'a>, Format)> {
        let first = dword(bytes, 0)?;
        let format = target.format_of(first)?;
        let layout = target.layout(format);
        let mut word = Word { layout, bits: 0 };
        for index in 0..layout.dwords.into() {
            word.bits |= u128::from(dword(bytes, index)?) << (32 * index);
        }
        Some((Decoder { target, bytes, word, extended: false, list_dwords: 0 }, format))
    }

    fn length(&self) -> usize {
        4 * (usize::from(self.word.layout.dwords + self.list_dwords) + usize::from(self.extended))
    }

    /// The literal, or the SDWA or DPP dword.
    fn last_dword(&mut self) -> Option<u32> {
        self.extended = true;
        dword(self.bytes, self.word.layout.dwords.into())
    }

    /// The register or constant that a source code stands for.
    fn operand(&mut self, code: u32, ty: OperandType) -> Option<Operand> {
        match self.target.register_from_code(code as u16) {
            Some(reg) => Some(Operand::reg(reg, self.dwords(ty))),
            None if code == code::LITERAL.into() => self.last_dword().map(Operand::Literal),
            None => Some(Operand::Inline(code as u8)),
        }
    }

    /// The VGPR in `field`, or nothing if the instruction has no such operand.
    fn vgpr(&self, field: Field, ty: OperandType) -> Operand {
        match ty {
            OperandType::None => Operand::None,
            _ => Operand::vgpr(self.word.get(field) as u16, self.dwords(ty)),
        }
    }

    fn dwords(&self, ty: OperandType) -> u8 {
        ty.dwords(self.target.wave_size())
    }

    fn scalar(&mut self, inst: &mut Inst, format: Format) -> Option<()> {
        let (info, word) = (inst.opcode.info(), self.word);
        if info.def_count() > 0 {
            inst.defs[0] = self.operand(word.get(Field::Sdst), info.defs[0])?;
        }
        for (index, field) in SOURCE_FIELDS.into_iter().enumerate() {
            let code = match info.src_accepts[index] {
                Accepts::Nothing => continue,
                _ if info.tied == Some(index as u8) => continue,
                Accepts::Literal => code::LITERAL.into(),
                _ => word.get(if format == Format::Sopk { Field::Sdst } else { field }),
            };
            inst.srcs[index] = self.operand(code, info.srcs[index])?;
        }
        let immediate = word.get(format.immediate_field());
        inst.mods.offset = match info.immediate {
            Immediate::None => 0,
            Immediate::Branch | Immediate::SignedHex => (immediate as i16).into(),
            _ => immediate as i32,
        };
        Some(())
    }
}
