//! Operations on the wave as a whole: barriers, traps, hardware registers, and moves between lanes.

use super::{Result, Selector};
use crate::mir::Operand::{self, Literal};
use crate::mir::{Counters, Inst, Memory, Op, RegFile};
use wavec_ir::{Space, Value, WaveOp};
use wavec_target::Opcode::{self, *};
use wavec_target::{Aperture, HwRegister, HwregBits, Message, OperandType, Segment};

impl Selector<'_> {
    pub(super) fn keep_memory_order(&mut self) {
        self.b.push(Inst::new(Op::Wait(Counters::default()), &[], &[]));
    }

    pub(super) fn barrier(&mut self) {
        if self.cx.plan.max_workgroup_size <= self.cx.target.wave_size() {
            self.keep_memory_order();
        } else if self.cx.target.supports(s_barrier_signal) {
            let barrier = Literal(self.cx.target.limits().workgroup_barrier);
            let barrier = self.b.encodable(barrier, OperandType::B32);
            self.b.push(Inst::machine(s_barrier_signal, &[], &[barrier]));
            self.b.immediate(
                s_barrier_wait,
                (self.cx.target.limits().workgroup_barrier as u16).into(),
            );
        } else {
            self.b.immediate(s_barrier, 0);
        }
    }

    /// Appends a scalar instruction whose result changes by itself, and gives that.
    fn read_state(&mut self, opcode: Opcode, immediate: u16) -> Operand {
        let result = self.b.salu(opcode, &[]);
        (self.b.last().mods.offset, self.b.last().memory) = (immediate.into(), Memory::Ordered);
        result
    }

    pub(super) fn clock(&mut self, value: Value, is_steady: bool) {
        let target = self.cx.target;
        let cycles = [HwRegister::ShaderCycles, HwRegister::ShaderCyclesHi];
        let [low, high] = cycles.map(|it| target.hw_register(it).map(HwregBits::pack));
        let whole = match (target.message(Message::RtnGetRealtime), low, high) {
            (Some(message), ..) if is_steady => self.read_state(s_sendmsg_rtn_b64, message),
            _ if is_steady => self.read_state(s_memrealtime, 0),
            (_, Some(low), Some(high)) => {
                // If the low half wraps between the reads, the time at which it did will do.
                let [before, low, after] =
                    [high, low, high].map(|it| self.read_state(s_getreg_b32, it));
                self.b.push(Inst::machine(s_cmp_eq_u32, &[], &[before, after]));
                let low = self.b.salu(s_cselect_b32, &[low, Literal(0)]);
                return self.define_parts(value, &[low, after]);
            }
            (_, Some(low), None) if !target.supports(s_memtime) => {
                let low = self.read_state(s_getreg_b32, low);
                return self.define_parts(value, &[low, Literal(0)]);
            }
            _ => self.read_state(s_memtime, 0),
        };
        self.define(value, whole);
    }

    pub(super) fn trap(&mut self, value: Value) -> Result {
        let abi = &self.cx.plans.abi;
        if abi.os.trap_handler.is_none() {
            self.b.immediate(s_endpgm, 0);
            return Ok(());
        }
        if let Some(reg) = abi.trap_queue_ptr() {
            self.copy_into(Operand::Physical { reg, len: 2 }, self.body.arg(value, 0));
        }
        self.b.immediate(s_trap, self.cx.target.limits().abort_trap as i32);
        abi.abort_without_handler()
            .map_or(Ok(()), |text| self.last_words(text, self.body[value].line))
    }

    /// The high half of a flat pointer into `space`.
    pub(super) fn aperture(&mut self, value: Value, space: Space) {
        let segment = if space == Space::LOCAL { Segment::Shared } else { Segment::Private };
        let high = match self.cx.target.aperture(segment).expect("a register holds the aperture") {
            Aperture::Hwreg { field, shift } => {
                let field = self.cx.target.hw_field(field).expect("the aperture's register exists");
                let bits = self.b.salu(s_getreg_b32, &[]);
                self.b.last().mods.offset = field.pack().into();
                self.b.salu(s_lshl_b32, &[bits, Literal(shift.into())])
            }
            // Only a 64-bit read is valid: the 32-bit one gives the low half.
            Aperture::Source(reg) => {
                self.b.salu(s_mov_b64, &[Operand::Physical { reg, len: 2 }]).slice(1, 1)
            }
        };
        self.define(value, high);
    }

    pub(super) fn wave(&mut self, value: Value, op: WaveOp) {
        let result = match op {
            WaveOp::Barrier => return self.keep_memory_order(),
            WaveOp::ScheduleBarrier => {
                self.keep_memory_order();
                return self.b.last().memory = Memory::Ordered;
            }
            WaveOp::ReadFirstLane | WaveOp::ReadLane => match self.dword(self.body.arg(value, 0)) {
                source if !source.is_vector() => source,
                source if op == WaveOp::ReadFirstLane => {
                    self.b.in_register(source, RegFile::Scalar)
                }
                source => {
                    let lane = match self.dword(self.body.arg(value, 1)) {
                        Literal(lane) => {
                            self.b.without_literal(Literal(lane % self.cx.target.wave_size()))
                        }
                        lane => self.b.in_register(lane, RegFile::Scalar),
                    };
                    let result = self.new_register(value);
                    self.b.push(Inst::machine(v_readlane_b32, &[result], &[source, lane]));
                    result
                }
            },
            WaveOp::Ballot => {
                let mask = self.active_mask(self.body.arg(value, 0));
                let part =
                    |at| if at < mask.dword_count() { mask.slice(at, 1) } else { Literal(0) };
                return self.define_parts(value, &[part(0), part(1)]);
            }
            WaveOp::InverseBallot => self.in_registers(self.body.arg(value, 0), RegFile::Scalar),
        };
        self.define(value, result);
    }
}
