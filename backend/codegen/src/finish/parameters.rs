//! The waits that parameter loads and their interpolations have in fields of their own.

use super::stream::{Insertions, Item, Role, Stream, mentions, reads, span};
use wavec_target::{
    Counter, DirectWaits, Form, Hazard, Inst, Opcode, Remedy, Target, Unit, Waitcnt,
};

pub fn run(stream: &mut Stream, target: &Target) {
    let Some(Remedy::Depctr(sources)) =
        target.hazard(Hazard::VmemThenParameterLoad).map(|it| it.remedy)
    else {
        return;
    };
    let (mut insertions, mut folded) = (Insertions::new(), Vec::new());
    for index in 0..stream.items.len() {
        let (before, [Item { inst, role, .. }, ..]) = stream.items.split_at_mut(index) else {
            continue;
        };
        if *role != Role::Plain {
            continue;
        } else if inst.form == Form::Vinterp {
            let wait = before
                .last()
                .filter(|it| it.role == Role::Plain)
                .and_then(|it| target.waits_of(&it.inst));
            let count = wait
                .filter(|it| it.with(Counter::Exp, u8::MAX) == Waitcnt::NONE)
                .map(|it| it[Counter::Exp]);
            let none = target.counter_max(Counter::Exp).unwrap_or(0) as u8;
            inst.mods.offset1 = count.unwrap_or(none).min(none);
            folded.extend(count.map(|_| index - 1));
        } else if inst.opcode.info().unit == Unit::LdsDirect {
            let (most, needed) = (target.longest_direct_waits(), needed(inst, before, target));
            let skips_vmem = needed.skips_vmem && most.skips_vmem;
            inst.mods = inst
                .mods
                .with_direct_waits(DirectWaits { valu: needed.valu.min(most.valu), skips_vmem });
            if !needed.skips_vmem && !most.skips_vmem {
                insertions.push((
                    index,
                    Item::control(
                        Opcode::s_waitcnt_depctr,
                        sources.wait_for_zero().into(),
                        Role::Plain,
                    ),
                ));
            }
        }
    }
    // A wait that is folded away leaves an item of no size, so that the insertions keep their places.
    folded.iter().for_each(|&index| stream.items[index].role = Role::SoftWait(Default::default()));
    stream.insert(&insertions);
    if !folded.is_empty() {
        stream.items.retain(|item| !matches!(item.role, Role::SoftWait(_)));
    }
}

/// Looks back from `load` for uses of its result's register. Code that it cannot see counts as one.
fn needed(load: &Inst, before: &[Item], target: &Target) -> DirectWaits {
    let (result, most) = (span(load.defs[0]), target.longest_direct_waits().valu);
    let (mut waits, mut is_in_order) = (DirectWaits { valu: 0, skips_vmem: true }, true);
    for Item { inst, role, .. } in before.iter().rev() {
        let info = inst.opcode.info();
        let is_unseen = matches!(role, Role::Label(_) | Role::Call | Role::Opaque { .. });
        let uses = mentions(&inst.defs, &result) || reads(inst, &result, target);
        if waits.valu == 0 && (is_unseen || uses && (info.unit.is_vmem() || info.unit == Unit::Lds))
        {
            waits.skips_vmem = false;
        }
        is_in_order &= !info.transcendental();
        if is_unseen || uses && info.unit == Unit::Valu {
            // A transcendental that is not seen may finish out of turn as well.
            return DirectWaits {
                valu: if is_in_order && !is_unseen { waits.valu } else { 0 },
                ..waits
            };
        }
        waits.valu += u8::from(info.unit == Unit::Valu && *role != Role::DualSecond);
        if waits.valu >= most {
            break;
        }
    }
    DirectWaits { valu: most, ..waits }
}
