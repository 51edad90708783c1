//! Puts inline assembly into the stream, where it gets its waits and hazards as other code does.

use super::stream::{Item, Label, Role, Stream};
use crate::abi::assembly::{Fragment, Piece};
use crate::mir::{Counters, RegSet};
use std::collections::BTreeMap;
use wavec_target::{CostClass, Form, Hazard, Inst, Opcode, Operand, Target, Unit, Waitcnt};

/// Lets loads into `registers` finish: the text may reach them by an index, or want only the wait.
pub fn await_registers(stream: &mut Stream, registers: RegSet) {
    stream.items.extend(registers.iter().map(|reg| {
        Item::new(
            Inst::new(Opcode::s_nop, &[], &[Operand::reg(reg, 1)]),
            Role::SoftWait(Counters::default()),
        )
    }));
}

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
            Piece::Single(inst) if is_tracked(&inst) => items.push(Item::new(inst, Role::Assembly)),
            Piece::Single(inst) => isolate(Item::new(inst, Role::Assembly), items, target),
            Piece::Pair([x, y]) => {
                items.extend([Item::new(x, Role::DualFirst), Item::new(y, Role::DualSecond)])
            }
            Piece::Branch(inst, to) => {
                if inst.opcode.info().reads_vcc() {
                    refresh_vccz(items, target);
                }
                items.push(Item::new(inst, Role::Branch(labels[&to])));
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
    let asks_barrier =
        info.cost == CostClass::Barrier && (info.writes_scc() || info.def_count() > 0);
    let has_two_late_results = info.unit != Unit::Valu && info.def_count() > 1;
    !(matches!(info.unit, Unit::Image | Unit::LdsDirect)
        || is_interpolation
        || is_scalar_store
        || asks_barrier
        || has_two_late_results)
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
    let quiet = quiet.into_iter().map(|inst| Item::new(inst, Role::Assembly));
    items.extend(quiet.clone().chain([item]).chain(quiet));
}

fn comment(stream: &mut Stream, text: &str) {
    stream.items.push(Item::marker(Role::Comment(stream.comments.len() as u32)));
    stream.comments.push(text.into());
}

/// The compiler's own code never branches on VCC, so its load and these two hazards are ended here, unasked.
fn refresh_vccz(items: &mut Vec<Item>, target: &Target) {
    let [after_load, after_half] = [Hazard::SmemThenVccBranch, Hazard::PartialVccThenBranch]
        .map(|it| target.hazard(it).is_some());
    let role = Role::SoftWait(Counters { local: after_load, ..Counters::default() });
    items.push(Item::new(Inst::new(Opcode::s_nop, &[], &[target.vcc()]), role));
    if after_load || after_half {
        let copy = Inst::new(Opcode::s_mov_b64, &[target.vcc()], &[target.vcc()]);
        items.push(Item::plain(Inst { form: Form::Sop1, ..copy }));
    }
}
