//! Branches, waits, barriers and the wave's own settings.

use wavec_target::{
    Bits, Feature, HwField, HwRegister, HwregBits, Inst, M0Fields, Message, Opcode, Reg, Target,
    Waitcnt,
};

use super::buffer::ADDRESS_BITS;
use super::operand::Location;
use crate::driver::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::meaning::low_bits;
use crate::unwritten::Tracked;
use crate::wave::{State, Wave};

pub enum Control {
    /// Hints, and other cache controls: memory is coherent here.
    Nothing,
    /// A cache control that is counted until it is done.
    Cache {
        writes_back: bool,
    },
    End,
    Wait(Waitcnt),
    /// Taken if the location's being nonzero is as given.
    Branch(Location, bool),
    /// Saves the next instruction's address, if it has a result, and goes to its source, if any.
    /// Only the bits of `counter` are the program counter's.
    Jump {
        counter: u64,
    },
    Call,
    Message,
    Trap,
    GetHwreg(HwRegister),
    SetHwreg(HwRegister),
    SetRounding,
    SetDenormals,
    Indexing,
    ReadClock,
}

impl Control {
    pub fn new(target: &Target, inst: &Inst) -> Option<Control> {
        use Opcode::*;
        let immediate = inst.mods.offset as u16;
        let scc = Location::Scalar { reg: Reg::SCC, dwords: 1 };
        let hwreg = || target.hw_register_with_id(HwregBits::unpack(immediate).id);
        if let Some(counts) = target.waits_of(inst) {
            let adds_register = inst.srcs[0].register().is_some_and(|reg| reg != Reg::NULL);
            return (!adds_register).then_some(Control::Wait(counts));
        }
        let message = || target.message_with_id(immediate);
        Some(match inst.opcode {
            s_nop | v_nop | ds_nop | s_clause | s_delay_alu | s_waitcnt_depctr | s_sleep
            | s_wakeup | s_setprio | s_inst_prefetch | s_version | s_incperflevel
            | s_decperflevel | s_ttracedata | s_ttracedata_imm | s_icache_inv | s_dcache_inv
            | s_dcache_inv_vol | s_dcache_wb | s_dcache_wb_vol | s_gl1_inv | buffer_wbinvl1
            | buffer_wbinvl1_vol | buffer_wbinvl1_sc | buffer_gl0_inv | buffer_gl1_inv
            | s_sleep_var | v_pipeflush | v_clrexcp => Control::Nothing,
            s_endpgm => Control::End,
            _ if inst.opcode.info().prefetch() => Control::Nothing,
            buffer_inv | buffer_invl2 | global_inv => Control::Cache { writes_back: false },
            buffer_wbl2 | global_wb | global_wbinv => Control::Cache { writes_back: true },
            s_branch => Control::Branch(Location::Constant(1), true),
            s_cbranch_scc0 | s_cbranch_scc1 => Control::Branch(scc, inst.opcode == s_cbranch_scc1),
            s_cbranch_vccz | s_cbranch_vccnz => {
                Control::Branch(Location::bits(target.vcc()), inst.opcode == s_cbranch_vccnz)
            }
            s_cbranch_execz | s_cbranch_execnz => {
                Control::Branch(Location::bits(target.exec()), inst.opcode == s_cbranch_execnz)
            }
            s_getpc_b64 | s_setpc_b64 | s_swappc_b64 => {
                let is_narrow = target.has(Feature::GetpcZeroExtends);
                Control::Jump { counter: low_bits(if is_narrow { ADDRESS_BITS } else { 64 }) }
            }
            s_call_b64 => Control::Call,
            s_sendmsg => Control::Message,
            s_trap | s_sethalt | s_sendmsghalt | s_code_end | v_illegal => Control::Trap,
            s_getreg_b32 => Control::GetHwreg(hwreg()?),
            s_setreg_b32 | s_setreg_imm32_b32 => Control::SetHwreg(hwreg()?),
            s_round_mode => Control::SetRounding,
            s_denorm_mode => Control::SetDenormals,
            s_set_gpr_idx_on | s_set_gpr_idx_off | s_set_gpr_idx_idx | s_set_gpr_idx_mode => {
                Control::Indexing
            }
            s_memtime | s_memrealtime => Control::ReadClock,
            s_sendmsg_rtn_b32 | s_sendmsg_rtn_b64 if message()? == Message::RtnGetRealtime => {
                Control::ReadClock
            }
            _ => return None,
        })
    }

    /// `next` is the address after the instruction. Returns where it jumps to, if it does.
    pub fn execute(&self, inst: &Inst, wave: &mut Wave, next: u64) -> Result<Option<u64>, String> {
        let immediate = inst.mods.offset as u16;
        let relative = next.wrapping_add_signed(4 * i64::from(immediate as i16));
        let source = || Location::new(inst.srcs[0], inst.opcode.info().srcs[0], false);
        match *self {
            Control::Nothing | Control::Cache { .. } => {}
            Control::Message => {
                let (m0, exec) = (wave.scalar(Reg::M0, 1), wave.exec());
                wave.observer.iter_mut().for_each(|it| it.messages.push((immediate, m0, exec)));
            }
            Control::End => wave.state = State::Ended,
            Control::Wait(counts) => wave.clock.stall_until(wave.waits.wait(counts)),
            Control::Branch(condition, when) => {
                let truth = condition.read(wave, 0).is_nonzero();
                let truth = truth.ok_or("a never-written value reaches a branch")?;
                return Ok((truth == when).then_some(relative));
            }
            // Whether an address is right without its sign depends on where the code is loaded.
            Control::Jump { counter } if inst.srcs[0].is_none() => {
                let address = Tracked::NEVER_WRITTEN.merge(Tracked::known(next), counter);
                wave.set_result(inst.defs[0], address);
            }
            Control::Jump { counter } => {
                let destination = source().read(wave, 0).map(|bits| bits & counter);
                let destination = source().known(destination, 0, "a branch")?;
                if destination % 4 != 0 {
                    return Err(format!("the destination {destination:#x} is not aligned"));
                }
                wave.set_result(inst.defs[0], Tracked::known(next));
                return Ok(Some(destination));
            }
            Control::Call => {
                wave.set_result(inst.defs[0], Tracked::known(next));
                return Ok(Some(relative));
            }
            Control::Trap => return Err("the wave trapped".into()),
            Control::GetHwreg(register) => {
                let bits = HwregBits::unpack(immediate).bits;
                let whole = read_hwreg(wave, register)?;
                wave.set_result(inst.defs[0], whole.map(|word| bits.extract(word).into()));
            }
            Control::SetHwreg(register) => {
                let bits = HwregBits::unpack(immediate).bits;
                let value = source().read(wave, 0).map(|value| value << bits.low);
                let field = low_bits(bits.width.into()) << bits.low;
                write_hwreg(wave, register, read_hwreg(wave, register)?.merge(value, field))?;
            }
            Control::SetRounding => wave.mode = wave.mode.with_rounding(immediate.into()),
            Control::SetDenormals => wave.mode = wave.mode.with_denormals(immediate.into()),
            Control::Indexing => set_indexing(inst, source().read(wave, 0), wave),
            Control::ReadClock => wave.set_result(inst.defs[0], Tracked::known(wave.clock.now())),
        }
        Ok(None)
    }
}

fn read_hwreg(wave: &Wave, register: HwRegister) -> Result<Tracked, String> {
    Ok(match register {
        HwRegister::Mode => Tracked::known(wave.mode.bits.into()),
        HwRegister::ShMemBases => {
            let top = |field: HwField, word, aperture: u32| {
                field.bits().insert(word, aperture >> (32 - field.bits().width))
            };
            Tracked::known(top(
                HwField::SharedBase,
                top(HwField::PrivateBase, 0, PRIVATE_APERTURE),
                SHARED_APERTURE,
            ))
        }
        HwRegister::FlatScrLo => wave.scalar(Reg::FLAT_SCRATCH, 1),
        HwRegister::FlatScrHi => wave.scalar(Reg::FLAT_SCRATCH.offset(1), 1),
        HwRegister::ShaderCycles => Tracked::known(wave.clock.now()),
        HwRegister::ShaderCyclesHi => Tracked::known(wave.clock.now() >> 32),
        // Every wave is said to run in the first place of the first compute unit.
        HwRegister::HwId | HwRegister::HwId1 | HwRegister::HwId2 | HwRegister::XccId => {
            Tracked::known(0)
        }
        _ => {
            return Err(format!(
                "the emulator has no meaning for the hardware register {register:?}"
            ));
        }
    })
}

fn write_hwreg(wave: &mut Wave, register: HwRegister, value: Tracked) -> Result<(), String> {
    match register {
        HwRegister::Mode if value.unwritten != 0 => {
            return Err("a never-written value reaches the mode register".into());
        }
        HwRegister::Mode => {
            let unmodelled = [HwField::ModeGprIndex, HwField::ModeVskip];
            if let Some(field) =
                unmodelled.iter().find(|field| field.bits().extract(value.bits) != 0)
            {
                return Err(format!("the emulator has no meaning for setting {field:?}"));
            }
            wave.mode.bits = value.bits as u32;
        }
        HwRegister::FlatScrLo => wave.set_scalar(Reg::FLAT_SCRATCH, 1, value),
        HwRegister::FlatScrHi => wave.set_scalar(Reg::FLAT_SCRATCH.offset(1), 1, value),
        _ => return Err(format!("the hardware register {register:?} is read-only")),
    }
    Ok(())
}

fn set_indexing(inst: &Inst, index: Tracked, wave: &mut Wave) {
    use Opcode::*;
    let mut m0 = wave.scalar(Reg::M0, 1);
    let mut set = |field: Bits, value: Tracked| {
        m0 = m0.merge(value.map(|bits| bits << field.low), u64::from(field.max()) << field.low);
    };
    if matches!(inst.opcode, s_set_gpr_idx_on | s_set_gpr_idx_idx) {
        set(M0Fields::INDEX, index);
    }
    if matches!(inst.opcode, s_set_gpr_idx_on | s_set_gpr_idx_mode) {
        set(M0Fields::INDEXED_OPERANDS, Tracked::known(inst.mods.offset as u64));
    }
    if matches!(inst.opcode, s_set_gpr_idx_on | s_set_gpr_idx_off) {
        wave.indexing = inst.opcode == s_set_gpr_idx_on;
    }
    wave.set_scalar(Reg::M0, 1, m0);
}
