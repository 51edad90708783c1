//! An instruction, with everything about it that can be worked out before it runs.

use wavec_target::{
    Cost, Feature, Flags, Hazard, HazardRule, Inst, M0Fields, Opcode, Operand, Reg, Target, Unit,
};

use super::control::Control;
use super::formatted::Formatted;
use super::operand::Location;
use super::salu::Salu;
use super::transfer::Transfer;
use super::valu::Valu;
use super::{lanes, smem};
use crate::check::{History, Usage};
use crate::wave::Wave;

pub enum Action {
    Salu(Salu),
    /// One instruction, or a dual-issue pair.
    Valu(Vec<Valu>),
    Lanes,
    ScalarLoad,
    Transfer(Transfer),
    Formatted(Formatted),
    /// Its data goes nowhere, but is read late.
    Export,
    Control(Control),
    /// Stands for a plain move, once M0 is known.
    Relative,
}

pub struct Step {
    pub inst: Inst,
    pub size: u64,
    pub action: Action,
    /// Implicit registers too, but for the EXEC that every vector instruction obeys.
    pub reads: Vec<Reg>,
    pub writes: Vec<Reg>,
    pub writes_exec: bool,
    pub usage: Usage,
    /// The hazards that it can be the second end of.
    pub hazards: Vec<(Hazard, HazardRule)>,
    pub spoiled: Option<Reg>,
    pub wait_states: u16,
    pub cost: Cost,
}

/// The registers of an operand.
#[inline]
pub fn registers(operand: Operand) -> impl Iterator<Item = Reg> {
    let (first, count) = match operand {
        Operand::Reg { reg: Reg::NULL, .. } => (0, 0),
        Operand::Reg { reg, .. } if reg.special().is_some_and(|it| it.read_only) => (reg.0, 1),
        Operand::Reg { reg, dwords } => (reg.0, dwords.into()),
        _ => (0, 0),
    };
    (first..first + count).map(Reg)
}

/// Refuses a form that has an encoding but does not work.
fn check_works(target: &Target, inst: &Inst) -> Result<(), String> {
    let (opcode, info) = (inst.opcode, inst.opcode.info());
    if matches!(opcode, Opcode::buffer_load_dwordx3 | Opcode::buffer_store_dwordx3)
        && !target.has(Feature::ThreeDwordAccess)
    {
        return Err("this processor cannot move three plain dwords at once".into());
    }
    if info.always_returns() && inst.defs[0].is_none() {
        return Err("this atomic works only with `glc`".into());
    }
    Ok(())
}

impl Step {
    pub fn new(
        target: &Target,
        inst: Inst,
        partner: Option<Inst>,
        size: usize,
    ) -> Result<Step, String> {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        let insts = || std::iter::once(&inst).chain(&partner);
        for inst in insts() {
            let info = inst.opcode.info();
            let (scc, m0) = (Operand::reg(Reg::SCC, 1), Operand::reg(Reg::M0, 1));
            let implicit =
                |uses: [(bool, Operand); 3]| uses.into_iter().filter(|it| it.0).map(|it| it.1);
            let sources = implicit([
                (info.reads_scc(), scc),
                (
                    info.reads_m0()
                        || info.unit.is_vmem() && inst.mods.has(Flags::LDS)
                        || info.unit == Unit::Export && inst.mods.has(Flags::ROW)
                        || info.unit == Unit::Lds
                            && info.bytes != 0
                            && target.has(Feature::LdsNeedsM0),
                    m0,
                ),
                (info.reads_vcc(), target.vcc()),
            ]);
            let results = implicit([
                (info.writes_scc(), scc),
                (info.writes_m0(), m0),
                (info.writes_exec(), target.exec()),
            ]);
            reads.extend(inst.srcs.into_iter().chain(sources).flat_map(registers));
            writes.extend(inst.defs.into_iter().chain(results).flat_map(registers));
        }
        if let Some(reg) = reads.iter().chain(&writes).find(|reg| !is_modelled(target, **reg)) {
            return Err(format!("{reg:?} is not a register that a kernel can use"));
        }

        check_works(target, &inst)?;

        let action = match inst.opcode.info().unit {
            _ if inst.opcode.name().contains("_movrel") => Some(Action::Relative),
            _ if lanes::handles(inst.opcode) => Some(Action::Lanes),
            _ if smem::handles(inst.opcode) => Some(Action::ScalarLoad),
            unit => Control::new(target, &inst).map(Action::Control).or_else(|| match unit {
                Unit::Salu => Salu::new(&inst).map(Action::Salu),
                Unit::Valu => insts()
                    .map(|inst| Valu::new(target, inst))
                    .collect::<Option<_>>()
                    .map(Action::Valu),
                Unit::Smem => None,
                Unit::Export => Some(Action::Export),
                _ => Formatted::new(target, &inst)
                    .map(Action::Formatted)
                    .or_else(|| Transfer::new(target, &inst).map(Action::Transfer)),
            }),
        };
        let wait_states = match inst.opcode {
            Opcode::s_nop => inst.mods.offset as u16 % target.limits().nop_wait_states as u16 + 1,
            _ => 1,
        };
        let mut cost = target.cost(inst.opcode);
        // The stalls that `s_delay_alu` announces are modelled from the dependences themselves.
        cost.issue *= if inst.opcode == Opcode::s_delay_alu { 0 } else { wait_states };
        Ok(Step {
            inst,
            size: size as u64,
            action: action.ok_or("the emulator has no meaning for this instruction")?,
            writes_exec: registers(target.exec()).any(|reg| writes.contains(&reg)),
            usage: Usage::of(reads.iter().chain(&writes)),
            hazards: target
                .hazards()
                .filter(|(hazard, _)| History::can_breach(*hazard, &inst))
                .collect(),
            spoiled: History::spoiled(target, &inst),
            reads,
            writes,
            wait_states,
            cost,
        })
    }

    /// The step that this one stands for now, if M0 is added to its register numbers.
    #[inline]
    pub fn indexed(&self, target: &Target, wave: &Wave) -> Result<Option<Box<Step>>, String> {
        match self.action {
            Action::Relative => self.relative_move(target, wave).map(Some),
            Action::Valu(_) | Action::Lanes if wave.indexing => {
                self.under_indexing(target, wave).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn relative_move(&self, target: &Target, wave: &Wave) -> Result<Box<Step>, String> {
        let m0 =
            Location::Scalar { reg: Reg::M0, dwords: 1 }.written(wave, 0, "a register index")?;
        let (source, destination) =
            match self.inst.opcode.name().split('_').collect::<Vec<_>>()[1..] {
                ["movrels", _] => (m0, 0),
                ["movreld", _] => (0, m0),
                ["movrelsd", _] => (m0, m0),
                _ => (
                    M0Fields::SOURCE_INDEX.extract(m0).into(),
                    M0Fields::RESULT_INDEX.extract(m0).into(),
                ),
            };
        let mut inst = self.inst;
        inst.opcode = match inst.defs[0] {
            result if result.is_vgpr() => Opcode::v_mov_b32,
            Operand::Reg { dwords: 2, .. } => Opcode::s_mov_b64,
            _ => Opcode::s_mov_b32,
        };
        (inst.srcs[0], inst.defs[0]) =
            (advance(inst.srcs[0], source)?, advance(inst.defs[0], destination)?);
        self.replaced_by(target, inst)
    }

    fn under_indexing(&self, target: &Target, wave: &Wave) -> Result<Box<Step>, String> {
        let m0 = wave.scalar(Reg::M0, 1);
        let fields =
            |bits| [M0Fields::INDEX, M0Fields::INDEXED_OPERANDS].map(|it| it.extract(bits));
        let [index, operands] = fields(m0.bits);
        if fields(m0.unwritten) != [0, 0] {
            return Err("a never-written value reaches a register index".into());
        }
        let mut inst = self.inst;
        for (at, operand) in inst.srcs[..3].iter_mut().chain(&mut inst.defs[..1]).enumerate() {
            if operand.is_vgpr() && operands >> at & 1 != 0 {
                *operand = advance(*operand, index.into())?;
            }
        }
        self.replaced_by(target, inst)
    }

    fn replaced_by(&self, target: &Target, inst: Inst) -> Result<Box<Step>, String> {
        let mut step = Step::new(target, inst, None, self.size as usize)?;
        step.reads.push(Reg::M0);
        step.hazards.clone_from(&self.hazards);
        Ok(Box::new(step))
    }
}

fn is_modelled(target: &Target, reg: Reg) -> bool {
    let elsewhere = [Reg::LDS_DIRECT, Reg::POPS_EXITING_WAVE_ID].contains(&reg);
    let trap_handlers = reg
        .special()
        .is_some_and(|special| [Reg::TTMP, Reg::TBA, Reg::TMA].contains(&special.first));
    reg == Reg::SCC || (target.has_register(reg) && !elsewhere && !trap_handlers)
}

fn advance(operand: Operand, index: u64) -> Result<Operand, String> {
    let Operand::Reg { reg, dwords } = operand else { return Ok(operand) };
    let last = reg.offset(index.min(Reg::FIRST_VGPR.into()) as u16 + u16::from(dwords) - 1);
    let in_file = if reg.is_vgpr() { last.index() < Reg::FIRST_VGPR } else { last.is_sgpr() };
    match in_file || index == 0 {
        true => Ok(Operand::reg(reg.offset(index as u16), dwords)),
        false => {
            Err(format!("a register is beyond the declared count: {reg:?} is indexed by {index}"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::meaning::{Compute, scalar};

    /// Parts of the keys of the instructions that compiled compute kernels do without.
    const UNMODELLED: &str = "_src2_ _addtid _gws_ _gs_reg _ordered_ _bvh_ _wmma_ _bf16 qsad \
        _cdbg _fork _join _rfe_ _saved _setkill _setvskip _subvector_ _wait_event _sendmsg_rtn \
        s_store_ s_scratch_ s_buffer_store_ s_atomic_ s_buffer_atomic_ s_atc_ _discard \
        ds_append ds_consume condxchg wrxchg2 _partition_ pkaccum swaprel mullit \
        store_lds _waveid_";

    #[test]
    fn every_instruction_has_a_meaning_or_is_known_to_lack_one() {
        let mut lacking = Vec::new();
        for target in Target::all() {
            for opcode in Opcode::all().filter(|&opcode| target.supports(opcode)) {
                let mut inst = Inst::new(opcode, &[], &[Operand::reg(Reg::NULL, 1)]);
                if opcode.info().immediate == wavec_target::Immediate::Hwreg {
                    let mode = target.hw_register(wavec_target::HwRegister::Mode).unwrap();
                    inst.mods.offset = mode.pack().into();
                }
                if opcode.info().always_returns() {
                    inst.defs[0] = Operand::vgpr(0, 1);
                }
                if check_works(&target, &inst).is_err() {
                    continue;
                }
                let known = UNMODELLED.split_whitespace().any(|part| opcode.name().contains(part));
                if Step::new(&target, inst, None, 4).is_err() != known && !lacking.contains(&opcode)
                {
                    lacking.push(opcode);
                }
            }
        }
        assert_eq!(lacking, []);
    }

    #[test]
    fn scalar_meanings_use_scc_as_the_description_says() {
        for opcode in Opcode::all() {
            if let Some(meaning) = scalar::meaning(opcode.name()) {
                let writes = matches!(meaning.operation.compute, Compute::Flagged(_));
                let described = (opcode.info().reads_scc(), opcode.info().writes_scc());
                assert_eq!((meaning.reads_scc, writes), described, "{opcode:?}");
            }
        }
    }
}
