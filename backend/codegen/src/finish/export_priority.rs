//! The erratum by which exports need a raised priority, and a moment without it after each run.

use super::stream::{Insertions, Item, Role, Stream};
use wavec_target::{Counter, Opcode, Target, Unit, Waitcnt};

/// `starts_graphics` is for a function that the hardware starts as a stage of the graphics pipeline.
pub fn run(stream: &mut Stream, target: &Target, starts_graphics: bool) {
    let priority = |level: u32| Item::control(Opcode::s_setprio, level as i32, Role::Plain);
    let raise = priority(target.limits().export_priority);
    let pause = [Item::control(Opcode::s_nop, 0, Role::Plain); 2];
    let is_export = |item: &Item| item.inst.opcode.info().unit == Unit::Export;

    let mut insertions = Insertions::new();
    if starts_graphics && stream.items.iter().any(|it| is_export(it) || it.role == Role::Call) {
        insertions.push((0, raise));
    }
    for (after, pair) in (1..).zip(stream.items.windows(2)) {
        if is_export(&pair[0]) && !is_export(&pair[1]) {
            let goes_on = pair[1].role != Role::End;
            let wait = target.wait_instructions(Waitcnt::NONE.with(Counter::Exp, 0));
            let items = [priority(0)].into_iter().chain(wait.filter(|_| goes_on).map(Item::plain));
            let items = items.chain(pause).chain(goes_on.then_some(raise));
            insertions.extend(items.map(|item| (after, item)));
        }
    }
    stream.insert(&insertions);
}
