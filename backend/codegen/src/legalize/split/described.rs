//! The intrinsics that are a row of the description.
//!
//! A row's instruction tells the sizes of the arguments, and whether calls may be merged or moved.
//! Selection turns the constant arguments into modifiers.

use super::{Parts, Result, Splitter};
use crate::legalize::builder::{Builder, Facts, Sign};
use wavec_ir::{Flags, Kind, Nature, Op, Space, TargetOp, Type, Value};
use wavec_target::{Accepts, Intrinsic, Opcode, OperandType, Role, Unit};

pub(super) fn nature(row: Intrinsic) -> Nature {
    let info = row.opcode().info();
    let has = |role| row.roles().contains(&role);
    match info.unit {
        Unit::Valu if info.attribute() => Nature::Pure,
        Unit::LdsDirect if info.attribute() => Nature::Convergent,
        _ if info.side_effect() || info.load() || info.store() || has(Role::M0) => Nature::Effect,
        Unit::Valu if !(info.cross_lane() || has(Role::DppControl) || has(Role::Dpp8Lanes)) => {
            Nature::Pure
        }
        // The scalar unit takes the first active lane's arguments.
        Unit::Salu if info.def_count() > 0 && info.src_count() > 0 => Nature::Convergent,
        Unit::Valu | Unit::Lds => Nature::Convergent,
        _ => Nature::Effect,
    }
}

/// Whether a row moves a value of any type between lanes, a dword at a time.
fn moves_any_type(row: Intrinsic) -> bool {
    nature(row) == Nature::Convergent && row.name().ends_with('*')
}

/// Whether an argument of such a row has the type that it moves.
fn is_moved(role: Role) -> bool {
    matches!(role, Role::Old | Role::Source(0))
}

/// Whether the arguments are just the sources, and each may be wherever it is cheapest.
fn is_plain(row: Intrinsic) -> bool {
    let info = row.opcode().info();
    let is_free = |(index, &role): (u8, &Role)| {
        let (ty, accepts) = (info.srcs[usize::from(index)], info.src_accepts[usize::from(index)]);
        role == Role::Source(index) && accepts == Accepts::Any && ty.dwords(32) <= 2
    };
    row.roles().len() == info.src_count() && (0..).zip(row.roles()).all(is_free)
}

impl Builder<'_> {
    /// A row's instruction, on arguments that are registers.
    pub fn described(&mut self, row: Intrinsic, ty: Type, args: &[Value]) -> Value {
        let nature = nature(row);
        let op = Op::Target(TargetOp::Described(row.0, nature));
        match nature {
            Nature::Pure if is_plain(row) => self
                .plainer(row.opcode(), args)
                .filter(|&it| self.ty(it) == ty)
                .unwrap_or_else(|| self.instruction(row.opcode(), ty, args)),
            Nature::Pure => self.emit(op, ty, args, Flags::NONE),
            _ => self.append(op, ty, args, Flags::NONE),
        }
    }

    /// The result of an instruction by operations that fold with others, where its constants allow that.
    fn plainer(&mut self, opcode: Opcode, args: &[Value]) -> Option<Value> {
        match (opcode, args) {
            (Opcode::v_med3_f32, &[a, b, c]) => self
                .between_zero_and_one([a, b, c])
                .or_else(|| self.between_zero_and_one([b, c, a])),
            (Opcode::v_bfe_u32 | Opcode::v_bfe_i32, &[source, offset, width])
                if self.ty(source) == Type::I32 =>
            {
                let (offset, width) = (self.as_constant(offset)?, self.as_constant(width)?);
                let fits = width > 0 && offset.saturating_add(width) < 32;
                fits.then(|| {
                    let shifted = self.lshr(source, offset);
                    self.extend(shifted, width as u32, Sign::of(opcode == Opcode::v_bfe_i32))
                })
            }
            _ => None,
        }
    }
}

impl Splitter<'_> {
    /// Whether a call with these types has operands of the sizes that the row's instruction takes.
    pub(super) fn fits_row(&self, row: Intrinsic, types: &[Type], result: Type) -> bool {
        let (info, lanes) = (row.opcode().info(), self.cx.target.wave_size());
        let holds = |operand: OperandType, ty: Type| match operand {
            OperandType::Mask => ty == Type::I1,
            _ => ty != Type::I1 && ty.bits().div_ceil(32) == operand.dwords(lanes).into(),
        };
        let fits = |(&role, &ty): (&Role, &Type)| match role {
            _ if is_moved(role) && moves_any_type(row) => ty == result,
            Role::Source(index) => holds(info.srcs[usize::from(index)], ty),
            Role::Old => holds(info.defs[0], ty),
            Role::Address if info.unit == Unit::Lds => ty == Type::pointer(Space::LOCAL),
            Role::Address => ty == Type::pointer(Space::GLOBAL),
            Role::M0 => ty == Type::I32 || ty == Type::pointer(Space::LOCAL),
            _ => ty.kind() == Kind::Int && !ty.is_vector() && ty.bits() <= 32,
        };
        let gives = match info.defs {
            _ if moves_any_type(row) => result.bits() > 0,
            [OperandType::None, _] if info.writes_scc() => result == Type::I1,
            [OperandType::None, _] => result == Type::VOID,
            [_, OperandType::B32] => {
                self.part_types(result).is_ok_and(|parts| parts[..] == [Type::I32; 2])
            }
            [first, _] => holds(first, result),
        };
        gives && types.len() == row.roles().len() && row.roles().iter().zip(types).all(fits)
    }

    pub(super) fn described(&mut self, value: Value, row: Intrinsic) -> Result {
        let (ty, args) = (self.old[value].ty, self.old.args(value));
        if moves_any_type(row) {
            return self.move_between_lanes(value, row);
        }
        let args = self.registers(args)?;
        if ty == Type::VOID {
            self.builder.described(row, ty, &args);
            return Ok(());
        }
        if ty.kind() == Kind::Aggregate {
            let both = self.builder.described(row, Type::I64, &args);
            let both = self.builder.dwords(both);
            return self.define(value, &both);
        }
        let register = self.builder.described(row, self.register_type(ty)?, &args);
        self.define_from_register(value, register)
    }

    fn move_between_lanes(&mut self, value: Value, row: Intrinsic) -> Result {
        let (ty, args) = (self.old[value].ty, self.old.args(value));
        let moved = || (0..args.len()).filter(|&index| is_moved(row.roles()[index]));
        let mut operands: Parts = args.iter().map(|&arg| self.part(arg)).collect();
        if matches!(ty, Type::F16 | Type::F32) {
            // A lane gets zero, or what some lane had, so a float needs no quieting anew.
            let is_quiet = |it| self.builder.is_undef(it) || self.builder.facts(it).canonical;
            let canonical = moved().all(|index| is_quiet(operands[index]));
            let result = self.builder.described(row, ty, &operands);
            if canonical {
                self.builder.learn(result, Facts::canonical);
            }
            return self.define(value, &[result]);
        }
        let dwords: smallvec::SmallVec<[Parts; 2]> =
            moved().map(|index| self.dwords(args[index])).collect();
        let move_dword = |dword: usize| {
            moved().zip(&dwords).for_each(|(index, dwords)| operands[index] = dwords[dword]);
            self.builder.described(row, Type::I32, &operands)
        };
        let results: Parts = (0..dwords[0].len()).map(move_dword).collect();
        self.define_from_dwords(value, &results)
    }
}
