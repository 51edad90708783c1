//! The declaration of an intrinsic is the module's own, so its types are checked before anything relies on them.

use super::names::{Arguments, Intrinsic};
use crate::legalize::split::Splitter;
use smallvec::SmallVec;
use wavec_ir::{Kind, LaneOp, Space, TargetOp, Type, Value, WaveOp};

impl Splitter<'_> {
    pub(super) fn has_kinds(&self, value: Value, kinds: Arguments) -> bool {
        let args = self.old.args(value);
        args.len() == kinds.len()
            && args.iter().zip(kinds.chars()).all(|(&arg, kind)| match self.old[arg].ty.kind() {
                Kind::Int => matches!(kind, 'i' | '*'),
                Kind::Float | Kind::BFloat => matches!(kind, 'f' | '*'),
                Kind::Pointer => matches!(kind, 'p' | '*'),
                _ => kind == '*',
            })
    }

    /// Whether the types of a call agree with each other as far as expanding it relies on them.
    pub(super) fn has_types_of(&self, value: Value, intrinsic: Intrinsic) -> bool {
        use Intrinsic::*;
        let result = self.old[value].ty;
        let types: SmallVec<[Type; 4]> =
            self.old.args(value).iter().map(|&arg| self.old[arg].ty).collect();
        let gives_integer = result.kind() == Kind::Int;
        let are_alike = types.iter().all(|&ty| ty == types[0]);
        match intrinsic {
            Identity => types.first() == Some(&result),
            Kept(TargetOp::SaveStack) => result == Type::pointer(Space::PRIVATE),
            Kept(TargetOp::Clock { .. }) => result == Type::I64,
            Kept(_) => result == Type::VOID && types.iter().all(|ty| ty.bits() == 32),
            Wave(WaveOp::Ballot) => types[0] == Type::I1 && gives_integer,
            Wave(WaveOp::ReadFirstLane) => types[0] == result,
            Wave(WaveOp::ReadLane) => types[..] == [result, Type::I32],
            ReduceWave(_) => matches!(result, Type::I32 | Type::I64) && types[0] == result,
            InverseBallot => {
                result == Type::I1 && types[0] == Type::int(self.cx.target.wave_size())
            }
            Lanes(LaneOp::StartWith) => result == Type::VOID && types[0] == Type::I64,
            Lanes(LaneOp::StartWithCount(_)) => result == Type::VOID && types[0] == Type::I32,
            Lanes(LaneOp::Kill | LaneOp::Demote) => result == Type::VOID && types[0] == Type::I1,
            Lanes(LaneOp::QuadVote | LaneOp::IsLive) if result != Type::I1 => false,
            Lanes(_) => types.iter().all(|&ty| ty == result),
            Shuffle => types[..] == [result, Type::I32] && result.bits() == 32,
            Described(row) => self.fits_row(row, &types, result),
            SignedDot(_) => {
                types[..] == [result, result, Type::I32, Type::I1] && result == Type::I32
            }
            WaveCompare => types[0] == types[1] && gives_integer,
            Float(_) | WithOverflow(..) | ShlSaturating(_) => are_alike,
            ThreeWayCompare(_) | RoundToInt(_) | ToIntSaturating(_) => are_alike && gives_integer,
            Powi => !types[1].is_vector() && types[1].bits() <= 32,
            DivisionScale | ScaledFma => {
                let (floats, last) = types.split_at(types.len() - 1);
                matches!(types[0], Type::F32 | Type::F64)
                    && floats.iter().all(|&it| it == types[0])
                    && last == [Type::I1]
            }
            IsFpClass => types[1] == Type::I32,
            PtrMask => {
                types[0].space().map(Space::index_type).map(|index| types[0].with_element(index))
                    == Some(types[1])
            }
            Accumulate(_) => types[0] == types[1].element(),
            _ => true,
        }
    }
}
