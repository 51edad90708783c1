//! A kernel in which each work-item computes one number.

use crate::{Arg, Launch, Processor, Program, processors};

/// Instructions that define `i32 %r`, and what else their module holds. They can use:
///
/// | name | what it is |
/// | --- | --- |
/// | `%id`, `%local`, `%group` | The item's number in the grid and in its group, and the group's. |
/// | `%x` | A random number of the item's own: element `%id` of `%in`. |
/// | `%n` | [`Items::N`], which the compiler knows only to be uniform. |
/// | `%in` | A global buffer of [`Items::input`]. |
/// | `%memory` | A global buffer of 64 KiB of zeros. |
/// | `%entry` | The block in which the instructions start. |
/// | `@barrier()` | A work-group barrier with its fences. |
pub struct Items {
    program: Program,
}

impl Items {
    /// Not a multiple of every wave size, so that some waves are partly filled.
    pub const GROUP: u32 = 96;
    pub const COUNT: u32 = 2 * Self::GROUP;
    pub const N: u32 = 7;

    pub fn new(instructions: &str) -> Self {
        Self::with("", instructions)
    }

    pub fn with(definitions: &str, instructions: &str) -> Self {
        let group = Self::GROUP;
        let program = Program::new(&format!(
            r#"{definitions}
define internal void @barrier() alwaysinline convergent {{
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}}

define amdgpu_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %memory, i32 %n) {{
entry:
  %local = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %group.start = mul i32 %group, {group}
  %id = add i32 %group.start, %local
  %x.at = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %x.at
{instructions}
  %r.at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at
  ret void
}}
"#
        ));
        Self { program }
    }

    /// Runs only on those of the test's processors that `keep` accepts.
    #[must_use]
    pub fn only(self, keep: impl FnMut(&Processor) -> bool) -> Self {
        Self { program: self.program.on(processors().into_iter().filter(keep).collect()) }
    }

    /// The `%x` of the item `id`.
    pub fn input(id: u32) -> u32 {
        fastrand::Rng::with_seed(id.into()).u32(..)
    }

    /// The program in which `%r` must be `wanted(id, x)`.
    pub fn program(self, wanted: impl Fn(u32, u32) -> u32) -> Program {
        let inputs: Vec<_> = (0..Self::COUNT).map(Self::input).collect();
        let results: Vec<_> = (0..).zip(&inputs).map(|(id, &x)| wanted(id, x)).collect();
        let args = [
            Arg::output(&results),
            Arg::input(&inputs),
            Arg::zeros(1 << 16),
            Arg::value(&[Self::N]),
        ];
        let launch = Launch::new("test", Self::GROUP, args);
        self.program.launch(Launch { grid: [Self::COUNT, 1, 1], ..launch })
    }

    /// Panics unless `%r` is `wanted(id, x)` for every item.
    #[track_caller]
    pub fn gives(self, wanted: impl Fn(u32, u32) -> u32) {
        self.program(wanted).check();
    }
}
