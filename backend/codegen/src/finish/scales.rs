//! Gives each scaled matrix instruction the load of its scales.
//!
//! Until now the scales were its last source, so waits and hazards have seen them, and nothing can
//! come between the two.

use super::stream::{Item, Role, Stream};
use wavec_target::{Form, Inst, Opcode, Operand};

pub fn run(stream: &mut Stream) {
    let mut loads = Vec::new();
    for (index, item) in stream.items.iter_mut().enumerate() {
        let Some(pair) = item.inst.srcs[3].register().filter(|_| item.inst.is_scaled()) else {
            continue;
        };
        let scales = [0, 1].map(|half| Operand::reg(pair.offset(half), 1));
        let mut load =
            Inst { form: Form::Vop3p, ..Inst::new(Opcode::v_mfma_ld_scale_b32, &[], &scales) };
        let bytes = std::mem::take(&mut item.inst.mods.op_sel);
        load.mods.op_sel = bytes & 1 | bytes >> 1 & 2;
        load.mods.op_sel_hi = bytes >> 1 & 1 | bytes >> 2 & 2;
        (item.inst.srcs[3], item.role) = (Operand::None, Role::DualSecond);
        loads.push((index, Item::new(load, Role::DualFirst)));
    }
    stream.insert(&loads);
}
