//! An instruction, with everything about it that can be worked out before it runs.

use wavec_target::{Cost, Feature, Flags, Inst, M0Fields, Opcode, Operand, Reg, Target, Unit};

use super::barrier::Synchronize;
use super::control::Control;
use super::convert::Convert;
use super::formatted::Formatted;
use super::image::Image;
use super::interpolate::Interpolate;
use super::matrix::Matrix;
use super::operand::Location;
use super::salu::Salu;
use super::transfer::Transfer;
use super::transpose::Transpose;
use super::valu::Valu;
use super::{block, lanes, smem};
use crate::check::{Usage, Watch, spoiled};
use crate::wave::Wave;

pub enum Action {
    Salu(Salu),
    /// One instruction, or a dual-issue pair.
    Valu(Vec<Valu>),
    Convert(Convert),
    Matrix(Matrix),
    LoadScales,
    Lanes,
    ScalarLoad,
    Transfer(Transfer),
    Formatted(Formatted),
    Transpose(Transpose),
    CountLanes,
    Image(Image),
    Interpolate(Interpolate),
    /// Its data goes nowhere, but is read late.
    Export,
    Control(Control),
    Barrier(Synchronize),
    /// Stands for a plain move, once M0 is known.
    Relative,
    /// Stands for several of this access, once M0 is known.
    Block(Opcode),
    Transfers(Vec<(Transfer, Inst)>),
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
    pub hazards: Vec<Watch>,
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

impl Action {
    fn new(target: &Target, inst: &Inst, partner: Option<&Inst>) -> Option<Action> {
        let (opcode, info) = (inst.opcode, inst.opcode.info());
        let special = match opcode {
            _ if opcode.name().contains("_movrel") => Some(Action::Relative),
            _ if lanes::handles(opcode) => Some(Action::Lanes),
            _ if smem::handles(opcode) => Some(Action::ScalarLoad),
            Opcode::v_mfma_ld_scale_b32 => Some(Action::LoadScales),
            Opcode::ds_append | Opcode::ds_consume if !inst.mods.has(Flags::GDS) => {
                Some(Action::CountLanes)
            }
            _ => Control::new(target, inst)
                .map(Action::Control)
                .or_else(|| Interpolate::new(opcode).map(Action::Interpolate)),
        };
        special.or_else(|| match info.unit {
            Unit::Salu => Synchronize::new(target, inst)
                .map(Action::Barrier)
                .or_else(|| Salu::new(inst).map(Action::Salu)),
            Unit::Valu => Matrix::new(target, inst)
                .map(Action::Matrix)
                .or_else(|| Convert::new(target, inst).map(Action::Convert))
                .or_else(|| Valu::parts(target, inst, partner).map(Action::Valu)),
            Unit::Image => Image::new(inst).map(Action::Image),
            Unit::Smem | Unit::LdsDirect => None,
            Unit::Export => Some(Action::Export),
            Unit::Lds | Unit::Buffer | Unit::Flat | Unit::Global | Unit::Scratch => {
                block::single(opcode)
                    .map(Action::Block)
                    .or_else(|| Formatted::new(target, inst).map(Action::Formatted))
                    .or_else(|| Transpose::new(inst).map(Action::Transpose))
                    .or_else(|| Transfer::new(target, inst).map(Action::Transfer))
            }
        })
    }
}

/// Refuses a form that has an encoding but does not work.
fn check_works(target: &Target, inst: &Inst) -> Result<(), String> {
    let (opcode, info) = (inst.opcode, inst.opcode.info());
    if matches!(opcode, Opcode::buffer_load_dwordx3 | Opcode::buffer_store_dwordx3)
        && !target.has(Feature::ThreeDwordAccess)
    {
        return Err("this processor cannot move three plain dwords at once".into());
    }
    let returns = !inst.defs[0].is_none();
    if info.always_returns() && !returns && !target.has(Feature::CsubWithoutResult) {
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
            if info.unit == Unit::Image {
                reads.extend(target.image_addresses(inst).skip(1).flat_map(registers));
            }
            writes.extend(inst.defs.into_iter().chain(results).flat_map(registers));
        }
        reads.iter().try_for_each(|&reg| check_usable(target, reg, false))?;
        writes.iter().try_for_each(|&reg| check_usable(target, reg, true))?;
        check_works(target, &inst)?;

        let action = Action::new(target, &inst, partner.as_ref());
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
            action: action.ok_or_else(|| {
                format!("the emulator has no meaning for this `{}`", target.mnemonic(inst.opcode))
            })?,
            writes_exec: registers(target.exec()).any(|reg| writes.contains(&reg)),
            usage: Usage::of(reads.iter().chain(&writes)),
            hazards: Watch::all(target, &inst),
            spoiled: spoiled(target, &inst),
            reads,
            writes,
            wait_states,
            cost,
        })
    }

    /// The step that this one stands for now, if M0 decides which registers it names.
    #[inline]
    pub fn indexed(&self, target: &Target, wave: &Wave) -> Result<Option<Box<Step>>, String> {
        match self.action {
            Action::Block(single) => self.block(target, wave, single).map(Some),
            Action::Relative => self.relative_move(target, wave).map(Some),
            Action::Valu(_) | Action::Convert(_) | Action::Lanes if wave.indexing => {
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

    fn block(&self, target: &Target, wave: &Wave, single: Opcode) -> Result<Box<Step>, String> {
        let m0 = Location::Scalar { reg: Reg::M0, dwords: 1 };
        let parts = block::split(&self.inst, single, m0.written(wave, 0, "a register index")?)?;
        let mut address = Inst { opcode: single, ..self.inst };
        (address.defs[0], address.srcs[2]) = (Operand::None, Operand::None);
        let mut step = self.replaced_by(target, address)?;
        step.reads.extend(parts.iter().flat_map(|part| registers(part.srcs[2])));
        step.writes.extend(parts.iter().flat_map(|part| registers(part.defs[0])));
        step.usage = Usage::of(step.reads.iter().chain(&step.writes));
        let transfers = parts.into_iter().filter_map(|it| Some((Transfer::new(target, &it)?, it)));
        step.action = Action::Transfers(transfers.collect());
        Ok(step)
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

fn check_usable(target: &Target, reg: Reg, is_written: bool) -> Result<(), String> {
    let elsewhere = [Reg::LDS_DIRECT, Reg::POPS_EXITING_WAVE_ID].contains(&reg);
    let is_privileged = match reg.special().map(|special| special.first) {
        Some(Reg::TTMP) => is_written || !target.has(Feature::ArchitectedSgprs),
        Some(Reg::FLAT_SCRATCH) => is_written && target.has(Feature::ArchitectedFlatScratch),
        first => matches!(first, Some(Reg::TBA | Reg::TMA)),
    };
    match reg == Reg::SCC || (target.has_register(reg) && !elsewhere && !is_privileged) {
        true => Ok(()),
        false => Err(format!("{reg:?} is not a register that a kernel can use")),
    }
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
    use wavec_target::{HwRegister, Immediate, Message};

    use super::*;
    use crate::meaning::{Compute, scalar};

    /// Parts of the keys of the instructions that compiled compute kernels do without. `$` is the end.
    const UNMODELLED: &str = "_src2_ _addtid _gws_ _gs_reg _ordered_ ds_bvh_ _cdbg _fork \
        _join _rfe_ _saved _setkill _setvskip _subvector_ _wait_event s_store_ s_scratch_ \
        s_buffer_store_ s_atomic_ s_buffer_atomic_ s_atc_ _discard condxchg wrxchg2 _partition_ \
        pkaccum swaprel mullit store_lds _waveid_ _tr_b4 _tr_b6$ s_alloc_vgpr \
        _barrier_state _barrier_init _barrier_leave lds_direct_load";

    /// The instruction with just the operands that decide whether it has a meaning.
    fn plainest(target: &Target, opcode: Opcode) -> Inst {
        let (info, workgroup) = (opcode.info(), target.limits().workgroup_barrier as i32);
        let mut inst = Inst::new(opcode, &[], &[Operand::reg(Reg::NULL, 1)]);
        inst.mods.offset = match info.immediate {
            Immediate::Hwreg => target.hw_register(HwRegister::Mode).unwrap().pack().into(),
            Immediate::Message => target.message(Message::RtnGetRealtime).unwrap_or(0).into(),
            _ if opcode == Opcode::s_barrier_wait => workgroup,
            _ => 0,
        };
        if info.names_barrier() {
            inst.srcs[0] = Operand::inline_integer(workgroup.into()).unwrap();
        } else if info.always_returns() || opcode == Opcode::v_mqsad_u32_u8 {
            (inst.defs[0], inst.srcs[2]) = (Operand::vgpr(0, 1), Operand::vgpr(0, 1));
        }
        inst
    }

    #[test]
    fn every_instruction_has_a_meaning_or_is_known_to_lack_one() {
        let mut lacking = Vec::new();
        for target in Target::all() {
            for opcode in Opcode::all().filter(|&opcode| target.supports(opcode)) {
                let inst = plainest(&target, opcode);
                if check_works(&target, &inst).is_err() {
                    continue;
                }
                let key = format!("{opcode:?}$");
                let known = UNMODELLED.split_whitespace().any(|part| key.contains(part));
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
