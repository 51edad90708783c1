//! Forward dataflow over the stream, for the steps that insert instructions.
//!
//! The walk is linear. A branch joins its state into its label's, and a back edge that adds
//! something there sends the walk back to that label, forgetting what it inserted since. States at
//! labels only grow, so the walk ends, and what it inserted last is right for every path.
//!
//! For a loop around another, the walk first finishes the nest, so that a deep one takes few rounds.

use super::stream::{Insertions, Label, Role, Stream};
use wavec_ir::IdMap;

pub trait State: Clone {
    /// Makes `self` stand for both, and says whether it changed.
    fn join(&mut self, other: &Self) -> bool;
}

/// Calls `step` with each item's index, the state before it, and the insertions so far, which it
/// gives at the end. A label's step is only for the path that falls into it.
pub fn walk<S: State>(
    stream: &Stream,
    entry: S,
    mut step: impl FnMut(usize, &mut S, &mut Insertions),
) -> Insertions {
    let mut states: IdMap<Label, Option<Box<S>>> = IdMap::filled(stream.label_count, None);
    let mut places: IdMap<Label, usize> = IdMap::filled(stream.label_count, usize::MAX);
    let mut insertions = Insertions::new();
    let (mut state, mut falls_in, mut index) = (entry, true, 0);
    let (mut nests, mut latest_back_edge, mut restart) = (None, usize::MAX, usize::MAX);
    while let Some(item) = stream.items.get(index) {
        if let Role::Label(label) = item.role {
            places[label] = index;
            if falls_in {
                step(index, &mut state, &mut insertions);
                join_into(&mut states[label], &state);
            }
            // Code that only a later branch enters is walked again once that branch is seen.
            if let Some(known) = &states[label] {
                state.clone_from(known);
            }
            (falls_in, index) = (true, index + 1);
            continue;
        }
        step(index, &mut state, &mut insertions);
        falls_in = item.falls_through();
        index += 1;
        let Some(label) = item.branch_target() else { continue };
        let (has_grown, header) = (join_into(&mut states[label], &state), places[label]);
        if header >= index {
            continue;
        }
        let is_innermost =
            !(header + 1..index).contains(&std::mem::replace(&mut latest_back_edge, index));
        let mut ends_nest = || {
            let nests = nests.get_or_insert_with(|| stream.outermost_loops());
            nests.binary_search_by_key(&(index - 1), |nest| nest.end).is_ok()
        };
        if has_grown && is_innermost {
            index = header;
        } else {
            restart = if has_grown { restart.min(header) } else { restart };
            if restart == usize::MAX || !ends_nest() {
                continue;
            }
            index = std::mem::replace(&mut restart, usize::MAX);
        }
        (falls_in, latest_back_edge) = (false, usize::MAX);
        insertions.truncate(insertions.partition_point(|insertion| insertion.0 <= index));
    }
    insertions
}

fn join_into<S: State>(known: &mut Option<Box<S>>, state: &S) -> bool {
    match known {
        Some(known) => known.join(state),
        None => {
            *known = Some(Box::new(state.clone()));
            true
        }
    }
}
