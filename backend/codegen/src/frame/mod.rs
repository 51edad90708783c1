//! Prologues and epilogues, once the registers in use and the size of the frame are known.
//!
//! The stack grows upwards. A callee's frame starts at its caller's stack pointer, with the
//! arguments that the caller put there; an entry's starts at address 0.

mod callable;
mod entry;
mod slots;

pub(crate) use slots::{DESCRIPTOR_DWORDS, DWORD_BYTES, Lane, Stack};

use crate::context::Context;
use crate::mir::{Block, Function, RegSet};
use wavec_ir::Error;

/// Completes an allocated function, and leaves the final size in its [`Frame`](crate::mir::Frame).
pub fn run(function: &mut Function, cx: &Context) -> Result<(), Error> {
    check_assembly(function, cx)?;
    let prologue = match cx.plan.is_entry {
        true => entry::prologue(function, cx)?,
        false => callable::enclose(function, cx)?,
    };
    // The first instruction is the start, at which every input is still in its register.
    function.blocks[Block(0)].insts.splice(1..1, prologue);
    Ok(())
}

/// Refuses inline assembly that changes a register by which the function reaches its stack.
fn check_assembly(function: &Function, cx: &Context) -> Result<(), Error> {
    let (frame, plan) = (&function.frame, cx.plan);
    let has_stack = frame.has_calls || !plan.is_entry;
    let mut needed = RegSet::default();
    if let Some(descriptor) = plan.scratch.descriptor.filter(|_| has_stack || frame.size > 0) {
        needed.insert(descriptor, DESCRIPTOR_DWORDS);
    }
    let pointers = frame.base.into_iter().chain(has_stack.then_some(plan.convention.stack_pointer));
    pointers.for_each(|reg| needed.insert(reg, 1));
    for assembly in function.boundaries.iter().filter_map(|it| it.assembly.as_ref()) {
        if let Some(reg) = (assembly.changes & needed).iter().next() {
            let cause = format!(
                "inline assembly: it changes {reg:?}, by which the function reaches its stack"
            );
            return Err(Error::at(assembly.line, cause));
        }
    }
    Ok(())
}

/// Rounds the frame up so that a callee's is aligned, and refuses one that no wave can have.
fn finish_layout(function: &mut Function, cx: &Context) -> Result<(), Error> {
    let frame = &mut function.frame;
    let most = cx.target.limits().scratch_bytes_per_wave / cx.target.wave_size();
    if frame.size > most {
        let cause = format!("the function needs {} bytes of stack, of at most {most}", frame.size);
        return Err(Error::at(function.line, cause));
    }
    let alignment = if frame.has_calls { cx.plan.convention.stack_alignment } else { DWORD_BYTES };
    frame.size = frame.size.next_multiple_of(alignment);
    Ok(())
}
