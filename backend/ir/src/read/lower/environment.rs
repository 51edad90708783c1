//! The intrinsics that depend on the machine's state: constrained floats and named registers.
//! Both become inline assembly with no text, which stays in order with whatever changes that state.

use super::call::Site;
use super::{Lower, Result, fault, shown};
use crate::{Flags, Op, Param, Type, Value, spelling};

impl Lower {
    fn empty_assembly(
        &mut self,
        constraints: String,
        ty: Type,
        args: &[Value],
    ) -> Result<Option<Value>> {
        self.args = args.into();
        self.arg_params = args.iter().map(|&arg| Param::new(self.body[arg].ty)).collect();
        let site = Site { convention: 0, result: Param::new(ty), fixed: None, flags: Flags::NONE };
        self.call_assembly(String::new(), constraints, site)
    }

    fn pinned(&mut self, value: Value) -> Result<Value> {
        match self.body[value].ty {
            ty if ty.element() == Type::I1 => Ok(value),
            ty => Ok(self.empty_assembly("=v,0".into(), ty, &[value])?.unwrap_or(value)),
        }
    }

    /// The operation, between pins. The rounding mode that the call names is only what it expects.
    pub(super) fn constrained(
        &mut self,
        op: Op,
        ty: Type,
        args: &[Value],
        flags: Flags,
    ) -> Result<Value> {
        let op = match (op, spelling::float_predicate::parse(&self.word)) {
            (Op::FCmp(_), Some(predicate)) => Op::FCmp(predicate),
            (Op::FCmp(_), None) => return Err(fault("this comparison has no predicate")),
            _ => op,
        };
        let args = args.iter().map(|&arg| self.pinned(arg)).collect::<Result<Vec<_>>>()?;
        let result = self.emit(op, ty, &args, flags & spelling::written_flags(op))?;
        self.pinned(result)
    }

    /// `llvm.read_register`, or with an argument `llvm.write_register`.
    pub(super) fn named_register(&mut self, ty: Type, args: &[Value]) -> Result<Option<Value>> {
        if !args.is_empty() && self.word.starts_with(b"exec") {
            return Err(fault("a write of EXEC by name is not supported"));
        }
        let direction = if args.is_empty() { "=" } else { "" };
        self.empty_assembly(format!("{direction}{{{}}}", shown(&self.word)), ty, args)
    }
}
