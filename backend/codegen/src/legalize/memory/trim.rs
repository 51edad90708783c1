//! Narrows the loads from images and buffers to the dwords that are used, and drops the unused ones.

use super::access::dwords_type;
use crate::edit::remove_dead;
use crate::legalize::split::resized_load;
use wavec_ir::{Body, IdMap, ImageAccess, Op, TargetOp, Value};
use wavec_target::{Feature, Opcode, Target, Unit};

/// The arguments of a buffer load that has no data.
const PLACE: usize = 4;

pub fn run(body: &mut Body, target: &Target) {
    // A bit for each dword of each value that is read.
    let mut used: IdMap<Value, u32> = IdMap::filled(body.values.len(), 0);
    for &value in body.blocks.iter().flat_map(|block| &block.insts) {
        match body[value].op {
            Op::Target(TargetOp::Unpack(first @ ..32)) => {
                used[body.arg(value, 0)] |= ones(body[value].ty.bits().div_ceil(32)) << first
            }
            _ => body.args(value).iter().for_each(|&arg| used[arg] = u32::MAX),
        }
    }
    let (mut closes_gaps, mut has_dropped) = (IdMap::filled(body.values.len(), false), false);
    for block in body.blocks.ids() {
        let mut insts = std::mem::take(&mut body.blocks[block].insts);
        insts.retain(|&value| {
            let (dwords, used) = (body[value].ty.bits() / 32, used[value]);
            let kept = match &mut body.values[value].op {
                _ if dwords == 0 || used == u32::MAX => None,
                Op::Target(TargetOp::Image(access)) => {
                    let kept = trim_image(access, used);
                    closes_gaps[value] = kept.is_some();
                    kept
                }
                &mut Op::Target(TargetOp::Buffer(mut access)) if !access.volatile => {
                    let opcode = Opcode::ALL[usize::from(access.opcode)];
                    let mut needed = u32::BITS - used.leading_zeros();
                    if opcode.info().unit == Unit::Smem && needed > 0
                        || needed == 3 && !target.has(Feature::ThreeDwordAccess)
                    {
                        needed = needed.next_power_of_two();
                    }
                    match body.args(value).len() {
                        PLACE if needed == 0 => Some(0),
                        PLACE if needed < dwords => resized_load(opcode, needed).map(|shorter| {
                            access.opcode = shorter as u16;
                            body[value].op = Op::Target(TargetOp::Buffer(access));
                            needed
                        }),
                        _ => None,
                    }
                }
                _ => None,
            };
            if let Some(kept @ 1..) = kept.filter(|&kept| kept != dwords) {
                body[value].ty = dwords_type(kept);
            }
            has_dropped |= kept == Some(0);
            kept != Some(0)
        });
        body.blocks[block].insts = insts;
    }
    for value in body.values.ids() {
        if let Op::Target(TargetOp::Unpack(first)) = body[value].op
            && closes_gaps[body.arg(value, 0)]
        {
            let before = (used[body.arg(value, 0)] & ones(first.into())).count_ones();
            body[value].op = Op::Target(TargetOp::Unpack(before as u16));
        }
    }
    if has_dropped {
        remove_dead(body);
    }
}

fn ones(count: u32) -> u32 {
    !u32::MAX.unbounded_shl(count)
}

/// Gives how many dwords are left, if it takes out all those that are not `used`.
fn trim_image(access: &mut ImageAccess, used: u32) -> Option<u32> {
    let info = Opcode::ALL[usize::from(access.opcode)].info();
    let is_fixed = info.gather()
        || info.ray_query()
        || access.has(ImageAccess::HALF_DATA | ImageAccess::STATUS);
    if info.store() || access.has(ImageAccess::VOLATILE) || is_fixed && used != 0 {
        return None;
    }
    let channels = (0..u8::BITS).filter(|channel| access.channels >> channel & 1 != 0);
    let kept = channels.enumerate().filter(|(dword, _)| used >> dword & 1 != 0);
    access.channels = kept.map(|(_, channel)| 1 << channel).sum();
    Some(access.channels.count_ones())
}
