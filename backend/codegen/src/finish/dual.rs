//! Pairs vector instructions for dual issue.
//!
//! Each candidate looks a short way ahead for an independent partner. Either the partner moves up
//! or the candidate moves down, whichever the instructions between allow. Waits are in place by
//! now, so nothing moves up across one.

use super::stream::{Item, Role, Stream, mentions, span};
use wavec_target::{Inst, Reg, Target, Unit};

const WINDOW: usize = 10;

pub fn run(stream: &mut Stream, target: &Target) {
    let items = &mut stream.items[..];
    let mut index = 0;
    while index < items.len() {
        let end = items.len().min(index + WINDOW);
        // When the candidate has moved down, another instruction has taken its place.
        if !(is_candidate(&items[index]) && pair_first(&mut items[index..end], target)) {
            index += 1;
        }
    }
}

fn is_candidate(item: &Item) -> bool {
    item.role == Role::Plain && item.inst.form.is_short() && item.inst.opcode.info().is_dual()
}

/// Tries to pair `window[0]` with one of the rest.
fn pair_first(window: &mut [Item], target: &Target) -> bool {
    let first = window[0].inst;
    let (mut can_sink, mut can_rise) = (true, true);
    for at in 1..window.len() {
        let item = &window[at];
        if !may_be_passed(item, target) {
            return false;
        }
        let is_independent = are_independent(&first, &item.inst);
        if is_independent && is_candidate(item) {
            let rises = || {
                can_rise
                    && window[1..at].iter().all(|other| are_independent(&other.inst, &item.inst))
            };
            if let Some([x, y]) = target.pair(&first, &item.inst) {
                let place = if rises() {
                    window[1..=at].rotate_right(1);
                    Some(0)
                } else if can_sink {
                    window[..at].rotate_left(1);
                    Some(at - 1)
                } else {
                    None
                };
                if let Some(place) = place {
                    window[place] = Item { inst: x, role: Role::DualFirst, ..window[place] };
                    window[place + 1] =
                        Item { inst: y, role: Role::DualSecond, ..window[place + 1] };
                    return true;
                }
            }
        }
        can_sink &= is_independent;
        can_rise &= target.waits_of(&window[at].inst).is_none();
        if !can_sink && !can_rise {
            return false;
        }
    }
    false
}

fn may_be_passed(item: &Item, target: &Target) -> bool {
    let info = item.inst.opcode.info();
    let writes_exec =
        || info.writes_exec() || mentions(&item.inst.defs, &(Reg::EXEC.0..Reg::EXEC.0 + 2));
    matches!(
        item.role,
        Role::Plain | Role::Private | Role::Global | Role::DualFirst | Role::DualSecond
    ) && (!info.side_effect() || target.waits_of(&item.inst).is_some())
        && (info.unit != Unit::Salu && info.unit != Unit::Valu || !writes_exec())
}

#[inline]
fn are_independent(a: &Inst, b: &Inst) -> bool {
    let touches = |writer: &Inst, other: &Inst| {
        let mut written = writer.defs.iter().map(|&def| span(def));
        written.any(|def| {
            !def.is_empty() && (mentions(&other.srcs, &def) || mentions(&other.defs, &def))
        })
    };
    !touches(a, b) && !touches(b, a)
}
