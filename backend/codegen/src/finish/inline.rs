//! Puts inline assembly into the stream, where it gets its waits and hazards as other code does.

use super::stream::{Item, Label, Role, Stream};
use crate::abi::assembly::{Fragment, Piece};
use crate::mir::Counters;
use std::collections::BTreeMap;
use wavec_target::{Form, Hazard, Inst, Opcode, Target, Unit, Waitcnt};

pub fn append(stream: &mut Stream, fragment: &Fragment, target: &Target) {
    let mut labels: BTreeMap<usize, Label> = BTreeMap::new();
    for piece in &fragment.pieces {
        if let Piece::Branch(_, to) = *piece {
            labels.entry(to).or_insert_with(|| stream.new_label());
        }
    }
    let label_at = |index| labels.get(&index).map(|&label| Item::marker(Role::Label(label)));

    comment(stream, ";;#ASMSTART");
    fragment.comments.iter().for_each(|text| comment(stream, text));
    for (index, piece) in fragment.pieces.iter().enumerate() {
        let items = &mut stream.items;
        items.extend(label_at(index));
        match *piece {
            Piece::Single(inst) if is_tracked(&inst) => {
                items.push(Item { inst, role: Role::Assembly })
            }
            Piece::Single(inst) => isolate(Item { inst, role: Role::Assembly }, items, target),
            Piece::Pair([x, y]) => items.extend([
                Item { inst: x, role: Role::DualFirst },
                Item { inst: y, role: Role::DualSecond },
            ]),
            Piece::Branch(inst, to) => {
                if inst.opcode.info().reads_vcc() {
                    refresh_vccz(items, target);
                }
                items.push(Item { inst, role: Role::Branch(labels[&to]) });
            }
            Piece::Opaque(ref words) => {
                let role =
                    Role::Opaque { first: stream.words.len() as u32, count: words.len() as u32 };
                stream.words.extend(words);
                isolate(Item::marker(role), items, target);
            }
        }
    }
    stream.items.extend(label_at(fragment.pieces.len()));
    comment(stream, ";;#ASMEND");
}

/// Whether all of its waits and hazards are followed.
fn is_tracked(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    let is_interpolation = matches!(inst.form, Form::Vintrp | Form::Vinterp) || info.attribute();
    let is_scalar_store = info.unit == Unit::Smem && info.store();
    !(matches!(info.unit, Unit::Image | Unit::LdsDirect) || is_interpolation || is_scalar_store)
}

/// Appends `item` so that nothing else is in flight while it is.
fn isolate(item: Item, items: &mut Vec<Item>, target: &Target) {
    let longest =
        target.hazards().map(|(_, rule)| rule.remedy.most_wait_states()).max().unwrap_or(0);
    let step = target.limits().nop_wait_states as u8;
    let nops =
        (0..longest.max(1)).step_by(step.into()).map(|done| (longest.max(1) - done).min(step));
    let mut quiet: Vec<Inst> = target.wait_instructions(Waitcnt::ALL).collect();
    quiet.extend(
        target
            .supports(Opcode::s_waitcnt_depctr)
            .then(|| Inst::immediate(Opcode::s_waitcnt_depctr, 0)),
    );
    quiet.extend(nops.map(|count| Inst::immediate(Opcode::s_nop, i32::from(count) - 1)));
    let quiet = quiet.into_iter().map(|inst| Item { inst, role: Role::Assembly });
    items.extend(quiet.clone().chain([item]).chain(quiet));
}

fn comment(stream: &mut Stream, text: &str) {
    stream.items.push(Item::marker(Role::Comment(stream.comments.len() as u32)));
    stream.comments.push(text.into());
}

/// The compiler's own code never branches on VCC, so these two hazards are ended here, unasked.
fn refresh_vccz(items: &mut Vec<Item>, target: &Target) {
    let [after_load, after_half] = [Hazard::SmemThenVccBranch, Hazard::PartialVccThenBranch]
        .map(|it| target.hazard(it).is_some());
    if after_load {
        items.push(Item::marker(Role::SoftWait(Counters { local: true, ..Counters::default() })));
    }
    if after_load || after_half {
        let copy = Inst::new(Opcode::s_mov_b64, &[target.vcc()], &[target.vcc()]);
        items.push(Item::plain(Inst { form: Form::Sop1, ..copy }));
    }
}
