//! Lets an image instruction read its address where the pieces already are, in place of the moves
//! that would bring them together.

use super::stream::{Item, Role, mentions, span};
use wavec_target::{Feature, Inst, Operand, Reg, Target};

/// How many instructions back a move is looked for.
const SIGHT: usize = 48;
/// Longer lists have hazards on some processors.
const MOST_PIECES: usize = 5;

/// `inst` has its address as one tuple, and is about to follow `items`.
pub fn choose(inst: Inst, items: &mut Vec<Item>, target: &Target) -> Option<Inst> {
    let whole = target.with_whole_address(inst)?;
    let first = inst.srcs[0].register()?;
    let widths: Vec<u8> = target.address_pieces(&inst).collect();
    if target.has(Feature::AddressListBugs) || !(2..=MOST_PIECES).contains(&widths.len()) {
        return Some(whole);
    }
    let (mut pieces, mut moves, mut next) = (Vec::new(), Vec::new(), first);
    for width in widths {
        let found = (width == 1).then(|| last_move(items, next)).flatten();
        pieces.push(found.map_or(Operand::reg(next, width), |index| items[index].inst.srcs[0]));
        moves.extend(found);
        next = next.offset(width.into());
    }
    let Some(listed) = target.with_image_addresses(inst, &pieces).filter(|_| !moves.is_empty())
    else {
        return Some(whole);
    };
    moves.sort_unstable();
    moves.into_iter().rev().for_each(|index| _ = items.remove(index));
    Some(listed)
}

/// The move of a VGPR to `reg`, if that VGPR has not changed since and nothing has read `reg`.
fn last_move(items: &[Item], reg: Reg) -> Option<usize> {
    let registers = reg.0..reg.0 + 1;
    let names = |Item { inst, .. }: &Item| {
        mentions(&inst.defs, &registers) || mentions(&inst.srcs, &registers)
    };
    let is_opaque = |item: &Item| {
        !matches!(item.role, Role::Plain | Role::Private | Role::Global | Role::AddressMove)
            || !item.inst.more_addresses.is_empty()
                && item.inst.more_addresses.vgprs().contains(&(reg.index() as u8))
    };
    let back = items.iter().rev().take(SIGHT).position(|item| names(item) || is_opaque(item))?;
    let (found, later) = items[items.len() - 1 - back..].split_first()?;
    let source = found.inst.srcs[0];
    let is_move = found.role == Role::AddressMove
        && mentions(&found.inst.defs, &registers)
        && source.is_vgpr();
    let is_intact = !later.iter().any(|item| mentions(&item.inst.defs, &span(source)));
    (is_move && is_intact).then_some(items.len() - 1 - back)
}
