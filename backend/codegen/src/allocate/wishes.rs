//! The choices of registers that would make the code shorter or faster, though any is right.

use crate::mir::{Function, Inst, Op, Operand, Virtual};
use wavec_target::{Hazard, Opcode, OperandType, Reg, Target, Unit};

/// How one register would like to stand to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// The same, so that an instruction goes or gets shorter.
    Same,
    /// Not overlapping, so that a run of loads needs no break.
    Apart,
}

#[derive(Clone, Copy, Debug)]
pub struct CopyWish {
    pub to: Virtual,
    pub from: Virtual,
    pub loop_depth: u32,
}

#[derive(Default)]
pub struct Wishes {
    /// Within one file, and then what counts as a copy for the sake of a short form.
    pub copies: Vec<CopyWish>,
    /// Results and addends, which give a short form if they share a register.
    accumulations: Vec<CopyWish>,
    /// Virtual registers that are copied to or from physical ones.
    pub fixed_copies: Vec<(Virtual, Reg)>,
    pub relations: Vec<(Virtual, Relation, Virtual)>,
    /// Lane masks, once for each instruction that is shorter with that mask in VCC.
    pub masks: Vec<Virtual>,
}

impl Wishes {
    pub fn collect(target: &Target, function: &Function) -> Self {
        let mut wishes = Self::default();
        let replays = target.hazard(Hazard::ReplayedClause).is_some();
        let mut run = Vec::new();
        for block in function.blocks.iter() {
            run.clear();
            for inst in &block.insts {
                let Op::Machine(opcode) = inst.op else {
                    if inst.op == Op::Copy {
                        wishes.copy(inst, block.loop_depth);
                    }
                    continue;
                };
                wishes.short_form(target, opcode, inst);
                if replays {
                    wishes.extend_run(&mut run, opcode, inst);
                }
            }
        }
        wishes.copies.append(&mut wishes.accumulations);
        wishes
    }

    fn copy(&mut self, inst: &Inst, loop_depth: u32) {
        match (inst.defs[0], inst.srcs[0]) {
            (to, from) if to.file() != from.file() => {}
            (Operand::Virtual(to), Operand::Virtual(from)) => {
                self.copies.push(CopyWish { to, from, loop_depth });
            }
            (Operand::Virtual(register), Operand::Physical { reg, .. })
            | (Operand::Physical { reg, .. }, Operand::Virtual(register)) => {
                self.fixed_copies.push((register, reg));
            }
            _ => {}
        }
    }

    fn short_form(&mut self, target: &Target, opcode: Opcode, inst: &Inst) {
        use Opcode::*;
        let is_plain = inst.mods.neg | inst.mods.abs | inst.mods.omod == 0 && !inst.mods.clamp;
        let may_shrink = is_plain && (inst.srcs[0].is_vector() || inst.srcs[1].is_vector());
        let mut accumulate = |twin| {
            if may_shrink
                && target.supports(twin)
                && let (Operand::Virtual(to), Operand::Virtual(from)) = (inst.defs[0], inst.srcs[2])
                && to.file == from.file
            {
                self.accumulations.push(CopyWish { to, from, loop_depth: 0 });
            }
        };
        match (opcode, inst.srcs) {
            (v_fma_f32, _) => accumulate(v_fmac_f32),
            (v_fma_f16, _) => accumulate(v_fmac_f16),
            (v_mad_f32, _) => accumulate(v_mac_f32),
            (v_mad_f16, _) => accumulate(v_mac_f16),
            (
                s_add_i32 | s_mul_i32,
                [src, Operand::Literal(bits), ..] | [Operand::Literal(bits), src, ..],
            ) if i16::try_from(bits as i32).is_ok() => {
                self.relate(inst.defs[0], Relation::Same, src)
            }
            _ if may_shrink => {
                let info = opcode.info();
                let defs = inst.defs.iter().zip(info.defs);
                for (operand, ty) in defs.chain([(&inst.srcs[2], info.srcs[2])]) {
                    if ty == OperandType::Mask
                        && target.native_form(opcode).is_some_and(|it| it.is_short())
                    {
                        self.masks.extend(operand.as_virtual());
                    }
                }
            }
            _ => {}
        }
    }

    /// Adds to a run of loads that may be replayed, which must not write what it reads.
    fn extend_run<'a>(&mut self, run: &mut Vec<&'a Inst>, opcode: Opcode, inst: &'a Inst) {
        const REACH: usize = 4;
        let info = opcode.info();
        if !(info.load() && (info.unit.is_vmem() || info.unit == Unit::Smem)) {
            return run.clear();
        }
        if let [first] = run[..] {
            self.relate(first.defs[0], Relation::Apart, first.srcs[0]);
        }
        if !run.is_empty() {
            self.relate(inst.defs[0], Relation::Apart, inst.srcs[0]);
        }
        for earlier in run.iter().rev().take(REACH).filter(|it| it.srcs[0] != inst.srcs[0]) {
            self.relate(inst.defs[0], Relation::Apart, earlier.srcs[0]);
        }
        run.push(inst);
    }

    fn relate(&mut self, a: Operand, relation: Relation, b: Operand) {
        if let (Operand::Virtual(a), Operand::Virtual(b)) = (a, b)
            && a.file == b.file
        {
            self.relations.push((a, relation, b));
        }
    }
}
