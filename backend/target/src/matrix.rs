//! What the hazards and the operands of an `mfma` instruction depend on.

use crate::{Inst, Modifiers, Opcode, OpcodeInfo, Operand, OperandType, Target};

/// The most dwords that a result may have and still overlap a part of a source.
pub const WRITTEN_AT_ONCE: u8 = 4;

/// The part of the matrix unit that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixClass {
    /// The dot-product array, for sources narrower than single precision.
    Xdl,
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MatrixControls {
    /// Each run of 2^`cbsz` blocks shares one block of A.
    pub cbsz: u8,
    /// Which block that is. With `typed_by_controls`, 1 says that scales were loaded just before.
    pub abid: u8,
    /// How the lanes of B are rearranged. See also [`Target::negates_matrices`].
    pub blgp: u8,
}

impl MatrixControls {
    /// With `typed_by_controls`: the instruction uses the scales that were loaded just before it.
    pub const SCALED: MatrixControls = MatrixControls { cbsz: 0, abid: 1, blgp: 0 };
}

/// A source of 32 elements, by the code of their type: fp8, bf8, fp6, bf6 and fp4.
const TYPED_SOURCES: [OperandType; 5] =
    [OperandType::B256, OperandType::B256, OperandType::B192, OperandType::B192, OperandType::B128];

impl Modifiers {
    /// For an instruction with the property `mfma`.
    #[inline]
    pub const fn matrix(&self) -> MatrixControls {
        let [cbsz, abid, blgp, _] = self.offset.to_le_bytes();
        MatrixControls { cbsz, abid, blgp }
    }

    #[inline]
    pub const fn with_matrix(self, controls: MatrixControls) -> Modifiers {
        let MatrixControls { cbsz, abid, blgp } = controls;
        Modifiers { offset: i32::from_le_bytes([cbsz, abid, blgp, 0]), ..self }
    }
}

impl OpcodeInfo {
    /// `None` for any but an `mfma` instruction.
    #[inline]
    pub fn matrix_class(&self) -> Option<MatrixClass> {
        self.mfma().then(|| match self.srcs[0] {
            OperandType::F64 => MatrixClass::Double,
            _ if self.xdl() => MatrixClass::Xdl,
            _ => MatrixClass::Single,
        })
    }
}

impl Inst {
    /// Whether this is a matrix instruction that uses the scales that were loaded just before it.
    pub fn is_scaled(&self) -> bool {
        self.opcode.info().typed_by_controls()
            && self.mods.matrix().abid == MatrixControls::SCALED.abid
    }

    /// The sources of a matrix instruction that are multiplied: A, B, and the index of a sparse A.
    #[inline]
    pub fn factors(&self) -> &[Operand] {
        &self.srcs[..2 + usize::from(self.opcode.info().sparse())]
    }

    /// The source that a matrix instruction adds its product to.
    #[inline]
    pub fn accumulator(&self) -> Operand {
        self.srcs[self.factors().len()]
    }

    /// The type of source `index`: its opcode's, unless the instruction is `typed_by_controls`. That has
    /// [`OperandType::None`] for a code that names no type.
    #[inline]
    pub fn source_type(&self, index: usize) -> OperandType {
        let (info, controls) = (self.opcode.info(), self.mods.matrix());
        match [controls.cbsz, controls.blgp].get(index).filter(|_| info.typed_by_controls()) {
            Some(&code) => *TYPED_SOURCES.get(usize::from(code)).unwrap_or(&OperandType::None),
            None => info.srcs[index],
        }
    }
}

impl Target {
    /// How many times four cycles `inst` holds the matrix unit. Zero for any but an `mfma` instruction.
    #[inline]
    pub fn matrix_passes(&self, inst: &Inst) -> u8 {
        let (info, passes) = (inst.opcode.info(), inst.opcode.passes(self.generation()));
        let narrow = |index| inst.source_type(index) != info.srcs[index];
        if narrow(0) && narrow(1) { passes / 2 } else { passes }
    }

    /// How many sets of indices a wave matrix instruction with a sparse A finds in one VGPR. `op_sel` picks one.
    pub fn index_keys(&self, opcode: Opcode) -> u8 {
        const BITS_PER_INDEX: u8 = 2;
        let info = opcode.info();
        let per_dword = match info.srcs[0] {
            _ if info.sparse_nibbles() => 8,
            OperandType::Tile16 => 2,
            _ => 4,
        };
        32 / (BITS_PER_INDEX * per_dword * info.srcs[0].dwords(self.wave_size()))
    }

    /// Whether bit i of the instruction's `blgp` negates source i.
    pub fn negates_matrices(&self, opcode: Opcode) -> bool {
        self.has(crate::Feature::MatrixNegation)
            && opcode.info().matrix_class() == Some(MatrixClass::Double)
    }
}
