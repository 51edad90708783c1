//! The prologue of a function that the hardware starts: it points each way into private memory at
//! this wave's part of it.

use super::Stack;
use crate::context::Context;
use crate::mir::{Function, Inst, Operand};
use wavec_ir::Error;
use wavec_target::{Feature, HwRegister, Modifiers, Opcode, Reg};

pub fn prologue(function: &mut Function, cx: &Context) -> Result<Vec<Inst>, Error> {
    super::finish_layout(function, cx)?;
    let (frame, scratch) = (function.frame, cx.plan.scratch);
    let mut code = Vec::new();
    let uses_stack = frame.size > 0 || frame.has_calls;
    if let Some(wave_offset) = scratch.wave_offset.filter(|_| uses_stack) {
        if let Some(init) = scratch.flat_init {
            set_flat_scratch(&mut code, cx, init, wave_offset)?;
        }
        if let Some(descriptor) = scratch.descriptor {
            code.extend(add_to_address(descriptor, descriptor, wave_offset));
        }
    }
    if frame.has_calls {
        let stack_pointer = Operand::physical(cx.plan.convention.stack_pointer, 1);
        let top = Stack::new(cx, None).distance(frame.size);
        code.push(Inst::machine(Opcode::s_mov_b32, &[stack_pointer], &[top]));
    }
    Ok(code)
}

fn set_flat_scratch(
    code: &mut Vec<Inst>,
    cx: &Context,
    init: Reg,
    offset: Reg,
) -> Result<(), Error> {
    let target = &cx.target;
    let halves = [HwRegister::FlatScrLo, HwRegister::FlatScrHi].map(|it| target.hw_register(it));
    let is_pointer = target.has(Feature::FlatScratchIsPointer);
    match halves {
        _ if is_pointer && target.has(Feature::FlatScratchRegister) => {
            code.extend(add_to_address(Reg::FLAT_SCRATCH, init, offset));
        }
        [Some(low), Some(high)] if is_pointer => {
            code.extend(add_to_address(init, init, offset));
            code.extend([(low, init), (high, init.offset(1))].map(|(half, from)| Inst {
                mods: Modifiers::offset(half.pack().into()),
                ..Inst::machine(Opcode::s_setreg_b32, &[], &[Operand::physical(from, 1)])
            }));
        }
        _ => {
            let cause =
                format!("flat access to private memory is not supported on {}", target.name());
            return Err(Error::at(cx.line(), cause));
        }
    }
    Ok(())
}

/// `sum = address + offset`, for the pairs that start at `sum` and `address`.
fn add_to_address(sum: Reg, address: Reg, offset: Reg) -> [Inst; 2] {
    let dword = |first: Reg, index| Operand::physical(first.offset(index), 1);
    [
        Inst::machine(Opcode::s_add_u32, &[dword(sum, 0)], &[dword(address, 0), dword(offset, 0)]),
        Inst::machine(
            Opcode::s_addc_u32,
            &[dword(sum, 1)],
            &[dword(address, 1), Operand::integer(0)],
        ),
    ]
}
