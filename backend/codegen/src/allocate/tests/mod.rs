//! Spilling, allocation and the frame together must leave what a function does unchanged.

pub mod generate;
mod interpret;

use crate::abi::{self, Abi};
use crate::context::Context;
use crate::mir::liveness::Liveness;
use crate::mir::verify::{self, Registers};
use crate::mir::{Frame, Function, Op, Operand};
use crate::{allocate, frame, prove, spill};
use generate::Shape;
use interpret::Wave;
use wavec_ir::{FunctionId, IdMap};
use wavec_target::{Feature, Opcode, Target};

pub const KERNEL: Shape =
    Shape { is_entry: true, has_calls: false, values: 12, statements: 120, frame_size: 0 };

/// Each way of reaching private memory, in each wave size.
pub fn targets() -> [Target; 4] {
    let [buffer, scratch] = ["gfx900", "gfx1100"].map(|name| Target::new(name).unwrap());
    let wide = scratch.with_wave_size(64).unwrap();
    [buffer, scratch, buffer.with_feature(Feature::EnableFlatScratch, true), wide]
}

pub fn with_context<T>(
    target: Target,
    is_entry: bool,
    [max_sgprs, max_vgprs]: [u32; 2],
    work: impl FnOnce(&Context) -> T,
) -> T {
    let role = if is_entry { "amdgpu_kernel" } else { "" };
    let module =
        wavec_ir::read(format!("define {role} void @f() {{ ret void }}").as_bytes()).unwrap();
    let plans = abi::plan_module(&module, Abi::default_for(target), &IdMap::filled(1, 0)).unwrap();
    let plan = abi::Plan { max_sgprs, max_vgprs, ..plans[FunctionId(0)].clone() };
    work(&Context { plan: &plan, ..Context::new(&module, &plans, FunctionId(0), true) })
}

/// Compiles a random function within the budget, checks it against the original, and gives it.
fn compile(seed: u64, shape: Shape, budget: [u32; 2]) -> Function {
    let target = targets()[seed as usize % 4];
    with_context(target, shape.is_entry, budget, |cx| compile_in(cx, seed, shape))
}

fn compile_in(cx: &Context, seed: u64, shape: Shape) -> Function {
    let (target, plan) = (cx.target, cx.plan);
    let original = generate::function(seed, target, plan.convention, shape);
    verify::run(&original, &target, Registers::Virtual).unwrap();
    let mut function = original.clone();
    let liveness = Liveness::compute(&function);
    let liveness = spill::run(&mut function, cx, liveness).unwrap();
    verify::run(&function, &target, Registers::Virtual).unwrap();
    allocate::run(&mut function, cx, liveness).unwrap();
    prove::run(&original, &function, cx).unwrap();
    for def in function.blocks.iter().flat_map(|block| &block.insts).flat_map(|inst| inst.defs) {
        if let Operand::Physical { reg, len } = def {
            let budget = if reg.is_vgpr() { plan.max_vgprs } else { plan.max_sgprs };
            let is_numbered = reg.is_vgpr() || reg.is_sgpr();
            assert!(
                !is_numbered || u32::from(reg.index() + u16::from(len)) <= budget,
                "seed {seed}"
            );
        }
    }
    frame::run(&mut function, cx).unwrap();
    verify::run(&function, &target, Registers::Physical).unwrap();

    let [mut before, mut after] =
        [&original, &function].map(|it| Wave::new(it, target, plan.convention));
    let callers_state = after.callers_state();
    before.run();
    after.run();
    assert_eq!(before.shown.len(), after.shown.len(), "seed {seed}");
    let agree = |(before, after): (&Option<u32>, _)| before.is_none() || before == after;
    assert!(
        before.shown.iter().zip(&after.shown).all(agree),
        "seed {seed}:\n{original}\n{function}"
    );
    assert!(shape.is_entry || after.callers_state() == callers_state, "seed {seed}:\n{function}");
    function
}

fn frames(shape: Shape, budget: [u32; 2]) -> Vec<Frame> {
    (0..24).map(|seed| compile(seed, shape, budget).frame).collect()
}

#[test]
fn a_function_that_fits_keeps_its_meaning_and_spills_nothing() {
    let frames = frames(KERNEL, [100, 256]);
    assert!(frames.iter().all(|frame| frame.size == 0 && frame.vgpr_spills == 0));
}

#[test]
fn a_crowded_function_keeps_its_meaning_by_spilling_both_files() {
    let frames = frames(Shape { values: 50, statements: 200, ..KERNEL }, [32, 24]);
    assert!(frames.iter().all(|frame| frame.sgpr_spills > 0 && frame.vgpr_spills > 0));
}

#[test]
fn spill_slots_may_lie_beyond_the_range_of_an_offset() {
    for is_entry in [true, false] {
        let shape = Shape { is_entry, values: 60, frame_size: 4080, ..KERNEL };
        assert!(frames(shape, [48, 24]).iter().any(|frame| frame.size > 4096));
    }
}

#[test]
fn values_survive_calls() {
    let frames = frames(Shape { has_calls: true, values: 40, ..KERNEL }, [72, 64]);
    assert!(frames.iter().any(|frame| frame.sgpr_spills > 0 && frame.vgpr_spills > 0));
}

#[test]
fn a_callable_function_leaves_its_callers_registers_alone() {
    for (has_calls, frame_size) in [(false, 0), (true, 0), (true, 8000)] {
        let shape = Shape { is_entry: false, has_calls, values: 50, frame_size, ..KERNEL };
        assert!(frames(shape, [100, 64]).iter().any(|frame| frame.size > frame_size));
    }
}

#[test]
fn most_copies_between_vgprs_leave_no_move() {
    let (mut copies, mut moves) = (0, 0);
    for seed in 0..8 {
        let count = |function: &Function, op| {
            let insts = function.blocks.iter().flat_map(|block| &block.insts);
            let between_vgprs = insts.filter(|inst| inst.op == op && inst.srcs[0].is_vector());
            between_vgprs.map(|inst| u32::from(inst.defs[0].dword_count())).sum::<u32>()
        };
        let target = targets()[seed as usize % 4];
        let convention = wavec_target::abi::Role::named("ccc").unwrap().convention;
        copies += count(&generate::function(seed, target, convention, KERNEL), Op::Copy);
        moves += count(&compile(seed, KERNEL, [100, 256]), Op::Machine(Opcode::v_mov_b32));
    }
    assert!(3 * moves < copies, "{moves} moves for {copies} copies");
}
