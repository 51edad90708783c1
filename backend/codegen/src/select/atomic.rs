//! Atomic operations.

use super::{Result, Selector};
use crate::mir::{Inst, Operand, RegFile};
use wavec_ir::{Access, AtomicOp, Op, Value};
use wavec_target::Opcode::{self, *};
use wavec_target::Unit;

/// Global, flat, buffer, LDS without a result and LDS with one; for 32 bits, then for 64.
fn opcodes(op: AtomicOp) -> [[Opcode; 5]; 2] {
    match op {
        AtomicOp::Xchg => [
            [
                global_atomic_swap,
                flat_atomic_swap,
                buffer_atomic_swap,
                ds_write_b32,
                ds_wrxchg_rtn_b32,
            ],
            [
                global_atomic_swap_x2,
                flat_atomic_swap_x2,
                buffer_atomic_swap_x2,
                ds_write_b64,
                ds_wrxchg_rtn_b64,
            ],
        ],
        AtomicOp::Add => [
            [global_atomic_add, flat_atomic_add, buffer_atomic_add, ds_add_u32, ds_add_rtn_u32],
            [
                global_atomic_add_x2,
                flat_atomic_add_x2,
                buffer_atomic_add_x2,
                ds_add_u64,
                ds_add_rtn_u64,
            ],
        ],
        AtomicOp::Sub => [
            [global_atomic_sub, flat_atomic_sub, buffer_atomic_sub, ds_sub_u32, ds_sub_rtn_u32],
            [
                global_atomic_sub_x2,
                flat_atomic_sub_x2,
                buffer_atomic_sub_x2,
                ds_sub_u64,
                ds_sub_rtn_u64,
            ],
        ],
        AtomicOp::And => [
            [global_atomic_and, flat_atomic_and, buffer_atomic_and, ds_and_b32, ds_and_rtn_b32],
            [
                global_atomic_and_x2,
                flat_atomic_and_x2,
                buffer_atomic_and_x2,
                ds_and_b64,
                ds_and_rtn_b64,
            ],
        ],
        AtomicOp::Or => [
            [global_atomic_or, flat_atomic_or, buffer_atomic_or, ds_or_b32, ds_or_rtn_b32],
            [global_atomic_or_x2, flat_atomic_or_x2, buffer_atomic_or_x2, ds_or_b64, ds_or_rtn_b64],
        ],
        AtomicOp::Xor => [
            [global_atomic_xor, flat_atomic_xor, buffer_atomic_xor, ds_xor_b32, ds_xor_rtn_b32],
            [
                global_atomic_xor_x2,
                flat_atomic_xor_x2,
                buffer_atomic_xor_x2,
                ds_xor_b64,
                ds_xor_rtn_b64,
            ],
        ],
        AtomicOp::Max => [
            [global_atomic_smax, flat_atomic_smax, buffer_atomic_smax, ds_max_i32, ds_max_rtn_i32],
            [
                global_atomic_smax_x2,
                flat_atomic_smax_x2,
                buffer_atomic_smax_x2,
                ds_max_i64,
                ds_max_rtn_i64,
            ],
        ],
        AtomicOp::Min => [
            [global_atomic_smin, flat_atomic_smin, buffer_atomic_smin, ds_min_i32, ds_min_rtn_i32],
            [
                global_atomic_smin_x2,
                flat_atomic_smin_x2,
                buffer_atomic_smin_x2,
                ds_min_i64,
                ds_min_rtn_i64,
            ],
        ],
        AtomicOp::UMax => [
            [global_atomic_umax, flat_atomic_umax, buffer_atomic_umax, ds_max_u32, ds_max_rtn_u32],
            [
                global_atomic_umax_x2,
                flat_atomic_umax_x2,
                buffer_atomic_umax_x2,
                ds_max_u64,
                ds_max_rtn_u64,
            ],
        ],
        AtomicOp::UMin => [
            [global_atomic_umin, flat_atomic_umin, buffer_atomic_umin, ds_min_u32, ds_min_rtn_u32],
            [
                global_atomic_umin_x2,
                flat_atomic_umin_x2,
                buffer_atomic_umin_x2,
                ds_min_u64,
                ds_min_rtn_u64,
            ],
        ],
        AtomicOp::UIncWrap => [
            [global_atomic_inc, flat_atomic_inc, buffer_atomic_inc, ds_inc_u32, ds_inc_rtn_u32],
            [
                global_atomic_inc_x2,
                flat_atomic_inc_x2,
                buffer_atomic_inc_x2,
                ds_inc_u64,
                ds_inc_rtn_u64,
            ],
        ],
        AtomicOp::UDecWrap => [
            [global_atomic_dec, flat_atomic_dec, buffer_atomic_dec, ds_dec_u32, ds_dec_rtn_u32],
            [
                global_atomic_dec_x2,
                flat_atomic_dec_x2,
                buffer_atomic_dec_x2,
                ds_dec_u64,
                ds_dec_rtn_u64,
            ],
        ],
        AtomicOp::FMin => [
            [global_atomic_fmin, flat_atomic_fmin, buffer_atomic_fmin, ds_min_f32, ds_min_rtn_f32],
            [
                global_atomic_fmin_x2,
                flat_atomic_fmin_x2,
                buffer_atomic_fmin_x2,
                ds_min_f64,
                ds_min_rtn_f64,
            ],
        ],
        AtomicOp::FMax => [
            [global_atomic_fmax, flat_atomic_fmax, buffer_atomic_fmax, ds_max_f32, ds_max_rtn_f32],
            [
                global_atomic_fmax_x2,
                flat_atomic_fmax_x2,
                buffer_atomic_fmax_x2,
                ds_max_f64,
                ds_max_rtn_f64,
            ],
        ],
        AtomicOp::FAdd => [
            [
                global_atomic_add_f32,
                flat_atomic_add_f32,
                buffer_atomic_add_f32,
                ds_add_f32,
                ds_add_rtn_f32,
            ],
            [
                global_atomic_add_f64,
                flat_atomic_add_f64,
                buffer_atomic_add_f64,
                ds_add_f64,
                ds_add_rtn_f64,
            ],
        ],
        AtomicOp::FAddHalves => {
            [[
                global_atomic_pk_add_f16,
                flat_atomic_pk_add_f16,
                buffer_atomic_pk_add_f16,
                ds_pk_add_f16,
                ds_pk_add_rtn_f16,
            ]; 2]
        }
        AtomicOp::FAddBfloats => {
            [[
                global_atomic_pk_add_bf16,
                flat_atomic_pk_add_bf16,
                buffer_atomic_pk_add_bf16,
                ds_pk_add_bf16,
                ds_pk_add_rtn_bf16,
            ]; 2]
        }
        _ => unreachable!("legalization expands atomic {op:?}"),
    }
}

impl Selector<'_> {
    pub(super) fn atomic(&mut self, value: Value, access: Access) -> Result {
        let (unit, wide) = (self.unit(value)?, usize::from(self.dwords(value) == 2));
        let used = self.slots[value].uses > 0;
        let column = match self.serving(unit) {
            Unit::Global => 0,
            Unit::Flat => 1,
            Unit::Buffer => 2,
            _ => 3 + usize::from(used),
        };
        let address = self.address(unit, self.body.arg(value, 0));
        let (opcode, data) = match (self.body[value].op, self.body.args(value)) {
            (Op::Atomic(op, _), &[_, operand]) => (
                opcodes(op)[wide][column],
                [self.in_registers(operand, RegFile::Vector), Operand::None],
            ),
            (_, &[_, expected, new]) if unit == Unit::Lds => {
                let [expected, new] =
                    [expected, new].map(|it| self.in_registers(it, RegFile::Vector));
                let new_first = [
                    [ds_cmpstore_b32, ds_cmpstore_rtn_b32],
                    [ds_cmpstore_b64, ds_cmpstore_rtn_b64],
                ];
                let new_last = [[ds_cmpst_b32, ds_cmpst_rtn_b32], [ds_cmpst_b64, ds_cmpst_rtn_b64]];
                match self.cx.target.supports(ds_cmpstore_b32) {
                    true => (new_first[wide][usize::from(used)], [new, expected]),
                    false => (new_last[wide][usize::from(used)], [expected, new]),
                }
            }
            (_, args) => {
                let mut parts = self.all_parts(args[2]);
                parts.extend(self.all_parts(args[1]));
                let opcodes = [
                    [global_atomic_cmpswap, flat_atomic_cmpswap, buffer_atomic_cmpswap],
                    [global_atomic_cmpswap_x2, flat_atomic_cmpswap_x2, buffer_atomic_cmpswap_x2],
                ];
                (opcodes[wide][column], [self.b.join(&parts, RegFile::Vector), Operand::None])
            }
        };
        let result = if used { self.new_register(value) } else { Operand::None };
        self.define(value, result);
        self.before_access(value, access, unit);
        if used && opcode.info().unit == Unit::Buffer {
            // The old value arrives in the first registers of the data.
            let both = self.b.new_register(RegFile::Vector, data[0].dword_count());
            let old = both.slice(0, result.dword_count());
            self.b.push(Inst::copy(both, data[0]));
            self.access(value, opcode, old, address, [both, Operand::None]);
            self.set_cache_bits(access, unit, |rule| rule.atomic);
            self.b.push(Inst::copy(result, old));
        } else {
            self.access(value, opcode, result, address, data);
            self.set_cache_bits(access, unit, |rule| rule.atomic);
        }
        self.after_access(value, access, unit);
        Ok(())
    }
}
