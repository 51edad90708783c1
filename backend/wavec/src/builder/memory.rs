//! Addresses, and the instructions that access and order memory.

use super::{AtomicOperation, Builder, Ordering, Scope, Type, Value, Variable, fault};
use wavec_ir::lower::{Lower, attributes};
use wavec_ir::{self as ir, Access, Aggregate, Flags, Op, SymbolId};

fn natural(lower: &Lower, ty: ir::Type) -> Access {
    Access::aligned(lower.module.types.align(ty))
}

fn atomic(access: Access, ordering: Ordering, scope: Scope) -> Access {
    Access { ordering: ordering.lower(), scope: scope.lower(), ..access }
}

impl Builder<'_> {
    /// A pointer to a variable's first element.
    #[track_caller]
    pub fn address(&mut self, variable: Variable) -> Value {
        self.floating(|module, _| match variable.module == module.serial {
            true => Ok(module.lower.address_of(SymbolId::Global(variable.id))),
            false => Err(fault("this variable belongs to another module")),
        })
    }

    /// A pointer to `count` elements of private memory, which are there for the whole function.
    #[track_caller]
    pub fn alloca(&mut self, element: Type, count: u32) -> Value {
        self.floating(|module, state| {
            let (lower, element) = (&mut module.lower, element.lower()?);
            let ty = match count {
                1 => element,
                _ => lower.intern(Aggregate::Array { element, len: count.into() })?,
            };
            let pointer =
                lower.alloca(ty, None, natural(lower, ty).align_log2, ir::Space::PRIVATE)?;
            state.allocas.extend(lower.insts.pop());
            Ok(pointer)
        })
    }

    /// The pointer `index` elements further on. The index is signed.
    #[track_caller]
    pub fn element(&mut self, element: Type, pointer: Value, index: Value) -> Value {
        self.instruction([pointer, index], |lower, [pointer, index]| {
            let mut address = lower.begin_address(element.lower()?, pointer, Flags::NONE)?;
            lower.add_index(&mut address, index)?;
            lower.finish_address(address)
        })
    }

    /// Reads memory that is aligned as `ty` is: to its size, rounded up to a power of two.
    #[track_caller]
    pub fn load(&mut self, ty: Type, pointer: Value) -> Value {
        self.load_aligned(ty, pointer, ty.lower().map_or(1, |ty| ir::Types::default().align(ty)))
    }

    /// Reads memory at a multiple of `align` bytes.
    #[track_caller]
    pub fn load_aligned(&mut self, ty: Type, pointer: Value, align: u32) -> Value {
        self.instruction([pointer], |lower, args| {
            attributes::alignment_in_bytes(align.into())?;
            lower.emit(Op::Load(Access::aligned(align)), ty.lower()?, &args, Flags::NONE)
        })
    }

    /// Writes memory that is aligned as the value's type is.
    #[track_caller]
    pub fn store(&mut self, pointer: Value, value: Value) {
        let align = value.ty().lower().map_or(1, |ty| ir::Types::default().align(ty));
        self.store_aligned(pointer, value, align);
    }

    /// Writes memory at a multiple of `align` bytes.
    #[track_caller]
    pub fn store_aligned(&mut self, pointer: Value, value: Value, align: u32) {
        self.instruction([pointer, value], |lower, args| {
            attributes::alignment_in_bytes(align.into())?;
            lower.emit(Op::Store(Access::aligned(align)), ir::Type::VOID, &args, Flags::NONE)
        });
    }

    /// Combines memory with `value` in one step, and gives what was there before.
    #[track_caller]
    pub fn atomic(
        &mut self,
        operation: AtomicOperation,
        pointer: Value,
        value: Value,
        ordering: Ordering,
        scope: Scope,
    ) -> Value {
        self.instruction([pointer, value], |lower, [pointer, value]| {
            let access = atomic(natural(lower, lower.body[value].ty), ordering, scope);
            lower.read_modify_write(operation.lower(), access, pointer, value)
        })
    }

    /// Writes `new` if memory holds `expected`, in one step, and gives what was there before.
    #[track_caller]
    pub fn compare_exchange(
        &mut self,
        pointer: Value,
        expected: Value,
        new: Value,
        ordering: Ordering,
        scope: Scope,
    ) -> Value {
        self.instruction([pointer, expected, new], |lower, args| {
            let ty = lower.body[args[1]].ty;
            let op = Op::CmpXchg(atomic(natural(lower, ty), ordering, scope));
            lower.emit(op, ty, &args, Flags::NONE)
        })
    }

    /// Orders the accesses around it.
    #[track_caller]
    pub fn fence(&mut self, ordering: Ordering, scope: Scope) {
        let op = Op::Fence(atomic(Access::default(), ordering, scope));
        self.instruction([], |lower, []| lower.emit(op, ir::Type::VOID, &[], Flags::NONE));
    }

    /// Waits for the whole work-group, which then sees what each of its work-items wrote.
    #[track_caller]
    pub fn barrier(&mut self) {
        self.fence(Ordering::Release, Scope::Workgroup);
        self.intrinsic("llvm.amdgcn.s.barrier", None, &[]);
        self.fence(Ordering::Acquire, Scope::Workgroup);
    }
}
