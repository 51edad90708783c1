//! One machine instruction, with physical registers.

use crate::layout::Format;
use crate::{Modifiers, MoreAddresses, Opcode, Operand, Unit};

/// The encoding that an instruction takes. SDWA and DPP add a dword to it: see [`crate::Extension`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Form {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    /// With or without a second result.
    #[default]
    Vop3,
    Vop3p,
    /// Half of a dual-issue pair.
    Vopd,
    Vintrp,
    Vinterp,
    Ds,
    Mubuf,
    Mtbuf,
    Exp,
    Flat,
    Global,
    Scratch,
    Mimg,
    Vimage,
    Vsample,
    Ldsdir,
}

impl Form {
    /// Whether this is a 32-bit vector form.
    #[inline]
    pub const fn is_short(self) -> bool {
        matches!(self, Form::Vop1 | Form::Vop2 | Form::Vopc)
    }

    /// `None` for a dword that only extends an instruction.
    #[inline]
    pub(crate) const fn of(format: Format) -> Option<Form> {
        Some(match format {
            Format::Sop1 => Form::Sop1,
            Format::Sop2 => Form::Sop2,
            Format::Sopk => Form::Sopk,
            Format::Sopc => Form::Sopc,
            Format::Sopp => Form::Sopp,
            Format::Smem => Form::Smem,
            Format::Vop1 => Form::Vop1,
            Format::Vop2 => Form::Vop2,
            Format::Vopc => Form::Vopc,
            Format::Vop3 => Form::Vop3,
            Format::Vop3p => Form::Vop3p,
            Format::Vopd => Form::Vopd,
            Format::Vintrp => Form::Vintrp,
            Format::Vinterp => Form::Vinterp,
            Format::Ds => Form::Ds,
            Format::Mubuf => Form::Mubuf,
            Format::Mtbuf => Form::Mtbuf,
            Format::Exp => Form::Exp,
            Format::Flat => Form::Flat,
            Format::Global => Form::Global,
            Format::Scratch => Form::Scratch,
            Format::Mimg => Form::Mimg,
            Format::Vimage => Form::Vimage,
            Format::Vsample => Form::Vsample,
            Format::Ldsdir => Form::Ldsdir,
            Format::Sdwa | Format::Dpp | Format::Dpp8 | Format::Mfma | Format::Vop3Attribute => {
                return None;
            }
        })
    }
}

/// The order of the operands depends only on the unit, whatever the form or processor:
///
/// | unit | `defs` | `srcs` |
/// | --- | --- | --- |
/// | SALU, VALU | assembly order | assembly order, then a tied source |
/// | SMEM | result | base, offset register or none, data |
/// | flat, global, scratch | result | vector address or none, scalar base or none, data |
/// | buffer | result | vector address or none, descriptor, data, scalar offset |
/// | image | result | address or its first piece, descriptor, data, sampler |
/// | LDS | result | address, first data, second data |
/// | export | none | four components, each of which may be absent |
///
/// Lane masks are explicit even where a short form implies VCC. SCC, EXEC and M0 are implicit, so a `v_cmpx` that
/// writes only EXEC has no result. An atomic returns the old value if it has a result; see
/// [`crate::Target::returns_flag`]. A scalar load whose offset is too great for [`Modifiers::offset`] has a literal in
/// place of its offset register, in the units of its encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub opcode: Opcode,
    /// Only vector ALU instructions have a choice of forms, so only theirs is looked at.
    pub form: Form,
    pub defs: [Operand; 2],
    pub srcs: [Operand; 4],
    pub mods: Modifiers,
    /// Only for an image instruction: see [`crate::Target::image_addresses`].
    pub more_addresses: MoreAddresses,
}

impl Inst {
    /// An instruction with no modifiers, whose form is still to be chosen by [`crate::Target::shortest_form`].
    ///
    /// # Panics
    /// With more operands than any instruction has.
    #[inline]
    pub fn new(opcode: Opcode, defs: &[Operand], srcs: &[Operand]) -> Inst {
        let mut inst = Inst {
            opcode,
            form: Form::default(),
            defs: [Operand::None; 2],
            srcs: [Operand::None; 4],
            mods: Modifiers::NONE,
            more_addresses: MoreAddresses::NONE,
        };
        inst.defs[..defs.len()].copy_from_slice(defs);
        inst.srcs[..srcs.len()].copy_from_slice(srcs);
        inst
    }

    /// An instruction whose only operand is its immediate.
    #[inline]
    pub fn immediate(opcode: Opcode, value: i32) -> Inst {
        Inst { form: Form::Sopp, mods: Modifiers::offset(value), ..Inst::new(opcode, &[], &[]) }
    }

    #[inline]
    pub fn with_mods(self, mods: Modifiers) -> Inst {
        Inst { mods, ..self }
    }

    /// The same operation with its first two sources exchanged, if there is one. A processor may lack its opcode.
    pub fn commuted(&self) -> Option<Inst> {
        let info = self.opcode.info();
        let opcode = info.commuted?;
        let mods = if info.unit == Unit::Valu { self.mods.commuted()? } else { self.mods };
        let [a, b, c, d] = self.srcs;
        Some(Inst { opcode, srcs: [b, a, c, d], mods, ..*self })
    }
}
