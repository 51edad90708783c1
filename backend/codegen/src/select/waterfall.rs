//! Operands that must be in SGPRs although they may differ by lane.
//!
//! A uniform one is read from the first lane. Otherwise a *waterfall* loop takes the first active
//! lane's value, runs the instruction for all lanes that share it, and goes round again for the
//! rest. Nothing is in SCC across it, since comparisons are made again where they are needed.

use super::Selector;
use super::values::Parts;
use crate::classify::Class;
use crate::mir::{Block, Condition, Exit, Operand, RegFile, ThreadSuccessors};
use smallvec::SmallVec;
use wavec_ir::Value;
use wavec_target::Opcode::v_cmp_eq_u32;

impl Selector<'_> {
    /// Calls `emit` with each of `values` in SGPRs, or as a constant dword.
    pub(super) fn with_scalars(
        &mut self,
        values: &[Value],
        emit: impl FnOnce(&mut Self, &[Operand]),
    ) {
        let parts: SmallVec<[Parts; 2]> =
            values.iter().map(|&value| self.all_parts(value)).collect();
        let scalar = |(&value, parts): (&Value, &Parts)| match parts[..] {
            _ if self.class(value) == Class::Divergent
                && parts.iter().any(|part| part.is_vector()) =>
            {
                Operand::None
            }
            [constant] if constant.file().is_none() => self.b.without_literal(constant),
            _ => self.in_registers(value, RegFile::Scalar),
        };
        let mut scalars: Parts = values.iter().zip(&parts).map(scalar).collect();
        if !scalars.contains(&Operand::None) {
            return emit(self, &scalars);
        }

        let (ops, exec) = (self.b.masks, self.b.exec());
        let depth = self.layout.0[self.block].loop_depth;
        let all_lanes = self.b.salu(ops.mov, &[exec]);
        let [pick, run, after] = [1, 2, 3].map(|ahead| Block(self.b.current_block().0 + ahead));
        self.b.end_block(Exit::Jump(pick), depth).thread_successors =
            ThreadSuccessors([pick, Block::NONE]);

        let mut same = None;
        for (scalar, parts) in
            scalars.iter_mut().zip(&parts).filter(|pair| *pair.0 == Operand::None)
        {
            *scalar = self.b.join(parts, RegFile::Scalar);
            same = self.and_equal(same, *scalar, parts);
        }
        let left = self.b.salu(ops.and_save_exec, &[same.expect("a part differs by lane")]);
        self.b.end_block(Exit::Jump(run), depth + 1).thread_successors =
            ThreadSuccessors([run, pick]);

        emit(self, &scalars);
        self.b.salu_into(ops.and_not, exec, &[left, exec]);
        let again = Exit::Branch { condition: Condition::AnyLane, taken: pick, otherwise: after };
        self.b.end_block(again, depth + 1).thread_successors =
            ThreadSuccessors([after, Block::NONE]);
        self.b.salu_into(ops.mov, exec, &[all_lanes]);
    }

    /// Narrows `lanes` to those whose `parts` equal `scalar`.
    fn and_equal(
        &mut self,
        mut lanes: Option<Operand>,
        scalar: Operand,
        parts: &Parts,
    ) -> Option<Operand> {
        for (at, &part) in (0..).zip(parts).filter(|pair| pair.1.is_vector()) {
            let equal = self.b.valu(v_cmp_eq_u32, [scalar.slice(at, 1), part]);
            lanes =
                Some(lanes.map_or(equal, |lanes| self.b.salu(self.b.masks.and, &[lanes, equal])));
        }
        lanes
    }
}
