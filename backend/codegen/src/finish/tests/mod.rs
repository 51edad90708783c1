//! Each step of `finish`, on small functions of allocated machine IR.

mod branches;
mod hazards;
mod matrix;
mod selection;
mod waits;

use super::{Code, Traits, assemble, encode};
use crate::mir::{Block, BlockData, Boundary, Condition, Exit, Function, Inst, Op, Operand};
use wavec_ir::FunctionId;
use wavec_target::{Opcode, Reg, Target};

fn gfx900() -> Target {
    Target::new("gfx900").unwrap()
}

fn on(processor: &str) -> Target {
    Target::new(processor).unwrap()
}

fn gfx1100() -> Target {
    Target::new("gfx1100").unwrap()
}

fn v(index: u16) -> Operand {
    vs(index, 1)
}

fn vs(index: u16, len: u8) -> Operand {
    Operand::Physical { reg: Reg::vgpr(index), len }
}

fn s(index: u16) -> Operand {
    ss(index, 1)
}

fn ss(index: u16, len: u8) -> Operand {
    Operand::Physical { reg: Reg::sgpr(index), len }
}

fn special(reg: Reg, len: u8) -> Operand {
    Operand::Physical { reg, len }
}

fn op(opcode: Opcode, defs: &[Operand], srcs: &[Operand]) -> Inst {
    Inst::machine(opcode, defs, srcs)
}

fn load(to: u16) -> Inst {
    op(Opcode::global_load_dword, &[v(to)], &[vs(40, 2)])
}

fn store(from: u16) -> Inst {
    op(Opcode::global_store_dword, &[], &[vs(40, 2), Operand::None, v(from)])
}

/// Reads one VGPR and writes another, in an instruction that never issues as half of a pair.
fn read(from: u16) -> Inst {
    op(Opcode::v_not_b32, &[v(50)], &[v(from)])
}

fn filler(count: usize) -> Vec<Inst> {
    vec![read(51); count]
}

fn end() -> Inst {
    op(Opcode::s_endpgm, &[], &[])
}

fn call() -> Inst {
    Inst::new(Op::Call(0), &[ss(30, 2)], &[ss(4, 2)])
}

fn ret() -> Inst {
    Inst::new(Op::Return(0), &[], &[ss(30, 2)])
}

fn jump(to: u32) -> Exit {
    Exit::Jump(Block(to))
}

fn branch(taken: u32, otherwise: u32) -> Exit {
    Exit::Branch { condition: Condition::SccSet, taken: Block(taken), otherwise: Block(otherwise) }
}

fn function(blocks: &[(&[Inst], Exit)]) -> Function {
    let block = |&(insts, exit): &(&[Inst], Exit)| BlockData {
        insts: insts.to_vec(),
        exit,
        ..BlockData::default()
    };
    let boundaries = vec![Boundary::default()];
    Function { blocks: blocks.iter().map(block).collect(), boundaries, ..Function::default() }
}

/// A function is a kernel unless it returns.
fn finish(target: Target, blocks: &[(&[Inst], Exit)]) -> Code {
    let is_entry = !blocks.iter().any(|block| block.0.contains(&ret()));
    let (mut code, stream) = assemble(
        &function(blocks),
        &target,
        Traits { is_entry, may_export: false, optimize: true },
    )
    .unwrap();
    let name = |_, text: &mut String| text.push_str("symbol");
    code.listing =
        encode::listing(&stream, &code, super::Listing::Assembly, &target, FunctionId(0), name);
    code
}

/// The listing on one line. Only labels, branches, waits and hints keep their operands.
fn outline(target: Target, blocks: &[(&[Inst], Exit)]) -> String {
    let listing = finish(target, blocks).listing.replace(".LBB0_", "b");
    let lines = listing.lines().map(str::trim).map(|line| {
        let is_control =
            ["s_wait", "s_nop", "branch", "s_clause", "s_delay"].iter().any(|it| line.contains(it));
        if is_control { line } else { line.split(' ').next().unwrap().trim_end_matches("_e32") }
    });
    lines.collect::<Vec<_>>().join("; ")
}

fn straight(target: Target, insts: &[Inst]) -> String {
    outline(target, &[(insts, Exit::None)])
}
