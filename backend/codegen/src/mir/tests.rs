//! Liveness and the verifier, on functions small enough to read.

use super::RegFile::{Scalar, Vector};
use super::liveness::{Liveness, Pressure};
use super::verify::{self, Registers};
use super::*;
use wavec_target::{Opcode, Target};

/// Adds a block, with the wave's exit and the thread's successors.
fn block(function: &mut Function, insts: &[Inst], exit: Exit, threads: &[u32]) {
    let successor = |index| threads.get(index).map_or(Block::NONE, |&to| Block(to));
    let thread_successors = ThreadSuccessors([successor(0), successor(1)]);
    function.blocks.add(BlockData {
        insts: insts.to_vec(),
        exit,
        thread_successors,
        loop_depth: 0,
    });
}

fn skip(over: u32, into: u32) -> Exit {
    Exit::Skip { over: Block(over), into: Block(into) }
}

fn write(register: Virtual) -> Inst {
    Inst::copy(register.into(), Operand::integer(1))
}

fn read(register: Virtual) -> Inst {
    Inst::copy(Operand::physical(Reg::vgpr(0), register.len), register.into())
}

fn live_into(function: &Function, register: Virtual) -> Vec<u32> {
    let liveness = Liveness::compute(function);
    let blocks = function.blocks.ids().filter(|&it| liveness.live_in(it).contains(register.first));
    blocks.map(|block| block.0).collect()
}

#[test]
fn only_an_sgpr_is_live_through_the_other_side_of_a_divergent_branch() {
    let mut f = Function::default();
    let [s, v] = [Scalar, Vector].map(|file| f.new_virtual(file, 1));
    block(&mut f, &[write(s), write(v)], skip(2, 1), &[1, 2]);
    block(&mut f, &[], Exit::Jump(Block(2)), &[3]);
    block(&mut f, &[read(s), read(v)], Exit::Jump(Block(3)), &[3]);
    block(&mut f, &[], Exit::None, &[]);
    assert_eq!(live_into(&f, s), [1, 2]);
    assert_eq!(live_into(&f, v), [2]);
}

#[test]
fn a_skipped_definition_goes_round_a_loop_only_if_it_is_read_after_it() {
    let mut f = Function::default();
    let [inside, after] = [(); 2].map(|()| f.new_virtual(Scalar, 1));
    block(&mut f, &[], Exit::Jump(Block(1)), &[]);
    block(&mut f, &[], skip(3, 2), &[]);
    block(&mut f, &[write(inside), write(after)], Exit::Jump(Block(3)), &[]);
    block(&mut f, &[read(inside)], skip(4, 1), &[]);
    block(&mut f, &[read(after)], Exit::None, &[]);
    assert_eq!(live_into(&f, inside), [3]);
    assert_eq!(live_into(&f, after), [1, 3, 4]);
}

#[test]
fn pressure_counts_unread_results_but_not_undefined_dwords() {
    let mut f = Function::default();
    let [half_written, unread] = [2, 4].map(|len| f.new_virtual(Vector, len));
    let insts = [write(half_written.slice(0, 1)), write(unread), read(half_written)];
    block(&mut f, &insts, Exit::None, &[]);
    assert_eq!(
        Liveness::compute(&f).max_pressure(),
        Pressure { scalar: 0, vector: 5, accumulator: 0 }
    );
}

#[test]
fn the_verifier_names_what_is_wrong() {
    use Opcode::*;
    let mut f = Function { boundaries: vec![Boundary::default()], ..Function::default() };
    let [s, v] = [Scalar, Vector].map(|file| f.new_virtual(file, 4));
    let [s0, s1, v0] = [s.slice(0, 1), s.slice(1, 1), v.slice(0, 1)].map(Operand::from);
    let (exec, pair) = (Operand::physical(Reg::EXEC, 2), Operand::from(s.slice(0, 2)));
    let add = Inst::machine(v_add_f32, &[v0], &[s0, v0]);
    let verdict = |insts: &[Inst]| {
        let mut f = f.clone();
        block(&mut f, &[&[Inst::new(Op::Start(0), &[], &[])], insts].concat(), Exit::None, &[]);
        verify::run(&f, &Target::new("gfx900").unwrap(), Registers::Virtual).map_err(|it| it.cause)
    };
    assert_eq!(verdict(&[add, Inst::copy(exec, pair)]), Ok(()));
    for (insts, cause) in [
        (&[Inst::machine(v_add_f32, &[v0], &[s0, s1])][..], "constant bus"),
        (&[Inst::machine(s_add_i32, &[s0], &[s0, v0])], "wrong file"),
        (&[Inst::machine(s_not_b64, &[pair], &[s.slice(1, 2).into()])], "misaligned"),
        (&[Inst::machine(s_cselect_b32, &[s0], &[s0, s1])], "unset SCC"),
        (&[Inst::copy(s0, v0)], "from a VGPR to an SGPR"),
        (&[add, Inst::copy(exec, pair), add], "both sides of a change of EXEC"),
    ] {
        let error = verdict(insts).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
