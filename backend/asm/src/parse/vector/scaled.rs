//! `v_mfma_scale_..`: one line for the load of two scales and the matrix instruction that uses them.

use wavec_target::{Form, Inst, MatrixControls, Opcode, Operand, OperandType};

use crate::parse::mnemonic::Suffix;
use crate::parse::{Parser, Result, fault};

impl Parser<'_, '_> {
    /// Reads the operands of `matrix`, and gives the load that goes before it.
    pub(in crate::parse) fn scaled(&mut self, matrix: &mut Inst) -> Result<Inst> {
        let operands = self.vector_operands(matrix, Suffix::None)?;
        *matrix = self.draft(matrix, &operands)?.inst;
        matrix.mods = matrix.mods.with_matrix(MatrixControls::SCALED);
        let scales = [self.scale()?, self.scale()?];
        let mut load =
            Inst { form: Form::Vop3p, ..Inst::new(Opcode::v_mfma_ld_scale_b32, &[], &scales) };
        self.modifiers(|parser, name| {
            match name {
                "op_sel" => load.mods.op_sel = parser.bits(name)? & 3,
                "op_sel_hi" => load.mods.op_sel_hi = parser.bits(name)? & 3,
                _ => return parser.matrix_control(matrix, name),
            }
            Ok(true)
        })?;
        self.judge(matrix, &operands, &[]).map(|()| load)
    }

    fn scale(&mut self) -> Result<Operand> {
        self.next_operand()?;
        let (at, scale) = (self.cursor.at(), self.register_operand(OperandType::B32)?);
        if scale.is_vgpr() { Ok(scale) } else { fault(at, "a scale must be a VGPR") }
    }
}
