//! Lowers a switch to comparisons. Lanes may take different cases, so there are no jump tables.
//!
//! Neighbouring cases with one destination form a cluster. A balanced tree finds the cluster, and
//! knows at each node which values can still arrive, so that it repeats no test.

use crate::edit::Builder;
use crate::simplify::is_dead_end;
use wavec_ir::IntPredicate::{Eq, Uge, Ule, Ult};
use wavec_ir::{Block, Body, Op, Value};

/// Up to this many clusters are tested one after another.
const MAX_CHAIN: usize = 3;
/// The comparisons and selects that may replace a switch that only picks values.
const SELECT_BUDGET: usize = 48;
/// Bounds the search for a case's value in the phis of the join.
const MAX_JOIN_EDGES: usize = 64;

/// The unsigned values `low..=high`, and where they go.
#[derive(Clone, Copy)]
struct Cluster {
    low: u64,
    high: u64,
    to: Block,
}

/// `origin` is the block by which the phis of `successors` know the switch.
pub fn expand(builder: &mut Builder, switch: Value, successors: &[Block], origin: Block) {
    let tested = builder.body.arg(switch, 0);
    let bits = builder.ty(tested).bits();
    if bits > 64 {
        return test_each_case(builder, switch, successors);
    }
    let (clusters, default) = clusters(builder.body, switch, successors);
    if !pick_values(builder, tested, &clusters, default, origin) {
        search(builder, tested, &clusters, default, (0, u64::MAX >> (64 - bits)));
    }
}

fn test_each_case(builder: &mut Builder, switch: Value, successors: &[Block]) {
    for (index, &to) in successors.iter().enumerate().skip(1) {
        let (tested, case) = (builder.body.arg(switch, 0), builder.body.arg(switch, index));
        let (matches, next) = (builder.compare(Eq, tested, case), builder.body.add_block());
        builder.branch(matches, to, next);
        builder.block = next;
    }
    builder.jump(successors[0]);
}

/// The clusters in ascending order, and the default unless it cannot be taken. There is a cluster
/// or a default.
fn clusters(body: &Body, switch: Value, successors: &[Block]) -> (Vec<Cluster>, Option<Block>) {
    let cases = body.args(switch)[1..].iter().zip(&successors[1..]);
    let mut clusters: Vec<Cluster> = cases
        .filter(|&(_, &to)| to != successors[0])
        .map(|(&case, &to)| {
            let value = body.as_constant(case).expect("a case is a constant");
            Cluster { low: value, high: value, to }
        })
        .collect();
    clusters.sort_by_key(|cluster| cluster.low);
    clusters.dedup_by_key(|cluster| cluster.low);
    let default = Some(successors[0]).filter(|&to| clusters.is_empty() || !is_dead_end(body, to));
    clusters.dedup_by(|next, last| {
        let joins = next.to == last.to && (default.is_none() || next.low == last.high + 1);
        if joins {
            last.high = next.high;
        }
        joins
    });
    (clusters, default)
}

/// Whether `tested`, known to lie within `bounds`, is in the cluster.
fn is_in(builder: &mut Builder, tested: Value, cluster: Cluster, bounds: (u64, u64)) -> Value {
    let Cluster { low, high, .. } = cluster;
    if low == high {
        builder.compare_with(Eq, tested, low)
    } else if low == bounds.0 {
        builder.compare_with(Ule, tested, high)
    } else if high == bounds.1 {
        builder.compare_with(Uge, tested, low)
    } else {
        let distance = builder.with_constant(Op::Sub, tested, low);
        builder.compare_with(Ule, distance, high - low)
    }
}

/// Recurses as deep as the logarithm of the number of clusters.
fn search(
    builder: &mut Builder,
    tested: Value,
    clusters: &[Cluster],
    default: Option<Block>,
    mut bounds: (u64, u64),
) {
    if clusters.len() > MAX_CHAIN {
        let (below, above) = clusters.split_at(clusters.len() / 2);
        let pivot = above[0].low;
        let is_below = builder.compare_with(Ult, tested, pivot);
        let blocks = [builder.body.add_block(), builder.body.add_block()];
        builder.branch(is_below, blocks[0], blocks[1]);
        builder.block = blocks[0];
        search(builder, tested, below, default, (bounds.0, pivot - 1));
        builder.block = blocks[1];
        return search(builder, tested, above, default, (pivot, bounds.1));
    }
    for (index, &cluster) in clusters.iter().enumerate() {
        let is_last = index + 1 == clusters.len();
        if (cluster.low, cluster.high) == bounds || is_last && default.is_none() {
            return builder.jump(cluster.to);
        }
        let (matches, next) = (is_in(builder, tested, cluster, bounds), builder.body.add_block());
        builder.branch(matches, cluster.to, next);
        builder.block = next;
        if cluster.low == bounds.0 {
            bounds.0 = cluster.high + 1;
        }
    }
    builder.jump(default.expect("the last cluster takes what has no default"));
}

/// Emits selects, if every case goes straight to one block and they are few.
fn pick_values(
    builder: &mut Builder,
    tested: Value,
    clusters: &[Cluster],
    default: Option<Block>,
    origin: Block,
) -> bool {
    let body = &*builder.body;
    // The block by which the join's phis know a destination, and the join.
    let through = |to: Block| match (&body.blocks[to].insts[..], &body.blocks[to].successors[..]) {
        (&[jump], &[join]) if body[jump].op == Op::Jump => (to, join),
        _ => (origin, to),
    };
    let (fallback, clusters) = match (default, clusters) {
        (Some(default), _) => (default, clusters),
        (None, [rest @ .., last]) => (last.to, rest),
        (None, []) => unreachable!("a switch has a cluster or a default"),
    };
    let join = through(fallback).1;
    // The phis of the switch's own block are being moved.
    if join == origin || clusters.iter().any(|cluster| through(cluster.to).1 != join) {
        return false;
    }
    let phis = body.phis(join).to_vec();
    let width: u32 = phis.iter().map(|&phi| body[phi].ty.bits().div_ceil(32)).sum();
    let is_plain =
        |&phi: &Value| body[phi].ty.aggregate().is_none() && body.args(phi).len() <= MAX_JOIN_EDGES;
    if clusters.len() * (1 + width as usize) > SELECT_BUDGET || !phis.iter().all(is_plain) {
        return false;
    }
    let sources: Vec<Block> = clusters.iter().map(|cluster| through(cluster.to).0).collect();
    let fallback = through(fallback).0;
    let tests: Vec<Value> =
        clusters.iter().map(|&cluster| is_in(builder, tested, cluster, (0, u64::MAX))).collect();
    for phi in phis {
        let mut incoming: Vec<_> = builder.body.incoming(phi).collect();
        let value_from = |from: Block| {
            let found = incoming.iter().find(|pair| pair.0 == from);
            found.expect("a phi has a value for each predecessor").1
        };
        let mut picked = value_from(fallback);
        for (&test, &from) in tests.iter().zip(&sources) {
            picked = builder.select(test, value_from(from), picked);
        }
        incoming.retain(|pair| pair.0 != builder.block);
        incoming.push((builder.block, picked));
        builder.body.set_incoming(phi, &incoming);
    }
    builder.jump(join);
    true
}
