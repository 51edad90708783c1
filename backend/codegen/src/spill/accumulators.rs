//! Decides where the accumulators of matrix instructions live.
//!
//! An accumulator that its instruction is the last to read is tied to the result, so a chain or a
//! loop of them coalesces into one tuple. Any other lies wholly apart from the result.
//!
//! A *web* is the results and accumulators of a chain of `mfma` instructions, with the phis that
//! carry them. Where AGPRs are a file apart, every web is in them. Elsewhere a web moves there only
//! when the VGPRs are full, and the one that other instructions touch least goes first.

use super::values::Values;
use crate::allocate::Registers;
use crate::context::Context;
use crate::mir::liveness::Liveness;
use crate::mir::{Block, Dword, Function, Inst, Op, Operand, RegFile, Virtual};
use std::cmp::Reverse;
use wavec_ir::IdMap;
use wavec_target::{Accepts, Feature, Target, Unit};

/// The VGPRs that are left for gaps between tuples, and for values on their way to and from AGPRs.
const SLACK: u32 = 12;

pub fn tie(function: &mut Function, liveness: &Liveness) {
    let mut live_in = IdMap::filled(function.dwords.len(), Block::NONE);
    for block in function.blocks.ids() {
        liveness.live_out(block).iter().for_each(|dword| live_in[dword] = block);
        for inst in function.blocks[block].insts.iter_mut().rev() {
            inst.virtual_defs().flat_map(Virtual::dwords).for_each(|it| live_in[it] = Block::NONE);
            if let Some(sum) = inst.accumulator().and_then(|index| inst.srcs[index].as_virtual()) {
                inst.is_tied |= sum.dwords().all(|dword| live_in[dword] != block);
            }
            inst.virtual_srcs().flat_map(Virtual::dwords).for_each(|it| live_in[it] = block);
        }
    }
}

/// Moves webs to AGPRs, and says whether it moved any.
pub fn place(function: &mut Function, cx: &Context, liveness: &Liveness) -> bool {
    let registers = Registers::new(cx, function);
    let [vgprs, agprs] = [RegFile::Vector, RegFile::Accumulator].map(|it| registers.count(it));
    let is_optional = cx.target.has(Feature::UnifiedVgprs);
    let room = vgprs.saturating_sub(SLACK);
    let is_crowded = |block| liveness.pressure(block).vector > room;
    if agprs == 0 || is_optional && !function.blocks.ids().any(is_crowded) {
        return false;
    }
    let mut webs = Webs::find(function, &cx.target);
    if is_optional {
        webs.choose(function, liveness, room, agprs);
    } else {
        webs.data.iter_mut().for_each(|web| web.is_moved = true);
    }
    webs.move_chosen(function, &cx.target);
    raise_copies(function);
    webs.data.iter().any(|web| web.is_moved)
}

/// Copies a value to its AGPR as soon as it is made, so that its VGPR is free again.
fn raise_copies(function: &mut Function) {
    // The block and the index of each dword's latest write, or for an AGPR its latest read too.
    let mut latest = IdMap::filled(function.dwords.len(), (Block::NONE, 0));
    for block in function.blocks.ids() {
        let insts = &mut function.blocks[block].insts;
        let mut placed = Vec::with_capacity(insts.len());
        for (mut index, inst) in insts.iter().enumerate() {
            if let (Op::Copy, Some(to), Some(from)) =
                (inst.op, inst.defs[0].as_virtual(), inst.srcs[0].as_virtual())
                && (to.file, from.file) == (RegFile::Accumulator, RegFile::Vector)
                && from.dwords().any(|dword| latest[dword].0 == block)
            {
                let seen = from.dwords().chain(to.dwords()).map(|dword| latest[dword]);
                index = seen.filter(|it| it.0 == block).map(|it| it.1).max().unwrap_or(index);
            }
            let read = inst.virtual_srcs().filter(|src| src.file == RegFile::Accumulator);
            let named = inst.virtual_defs().chain(read).flat_map(Virtual::dwords);
            named.for_each(|dword| latest[dword] = (block, index));
            placed.push((index, *inst));
        }
        placed.sort_by_key(|it| it.0);
        *insts = placed.into_iter().map(|it| it.1).collect();
    }
}

wavec_ir::id!(
    /// Virtual registers that go to AGPRs together or not at all.
    Web
);

#[derive(Clone, Copy, Default)]
struct WebData {
    /// The dwords of its widest register.
    width: u32,
    /// The moves that it would need in AGPRs, weighted by how often they run.
    moves: f32,
    is_moved: bool,
}

struct Webs {
    /// [`Web::NONE`] for a dword outside any.
    of: IdMap<Dword, Web>,
    data: IdMap<Web, WebData>,
}

/// The register that an operand is a part of, if it is in VGPRs.
fn whole(function: &Function, operand: Operand) -> Option<Virtual> {
    let part = operand.as_virtual().filter(|it| it.file == RegFile::Vector)?;
    let info = function.dwords[part.first];
    Some(Virtual::new(Dword(part.first.0 - u32::from(info.offset)), info.len, info.file))
}

fn is_mfma(inst: &Inst) -> bool {
    inst.opcode().is_some_and(|opcode| opcode.info().mfma())
}

/// Whether source `index` may be in AGPRs, wherever the other operands are.
fn takes_agprs(target: &Target, inst: &Inst, index: usize) -> bool {
    let Some(info) = inst.opcode().map(|opcode| opcode.info()) else { return inst.op == Op::Copy };
    let is_data = match info.unit {
        Unit::Lds => index == 1 && inst.srcs[2] == Operand::None,
        Unit::Buffer | Unit::Flat | Unit::Global | Unit::Scratch => index == 2,
        _ => return info.src_accepts[index] == Accepts::Vector,
    };
    is_data && info.store() && !info.load() && !info.atomic() && target.has(Feature::UnifiedVgprs)
}

fn root(parents: &mut IdMap<Dword, Dword>, mut dword: Dword) -> Dword {
    while parents[dword] != dword {
        parents[dword] = parents[parents[dword]];
        dword = parents[dword];
    }
    dword
}

impl Webs {
    fn find(function: &Function, target: &Target) -> Self {
        /// Each pass follows the copies round one more loop.
        const PASSES: u32 = 4;
        let insts = || function.blocks.iter().flat_map(|block| &block.insts);
        let whole = |operand| whole(function, operand);
        // Both are by the first dword of a register. A parent of `NONE` is outside any web.
        let mut may_join: IdMap<Dword, _> = IdMap::filled(function.dwords.len(), true);
        let mut parents: IdMap<Dword, _> = IdMap::filled(function.dwords.len(), Dword::NONE);
        let (mut copies, mut sums) = (Vec::new(), Vec::new());
        for inst in insts() {
            let sum = inst.accumulator().filter(|_| is_mfma(inst));
            match (inst.op, whole(inst.defs[0]), sum) {
                (Op::Copy, Some(to), _) => copies.extend(whole(inst.srcs[0]).map(|it| (to, it))),
                (_, Some(result), Some(sum)) => {
                    parents[result.first] = result.first;
                    sums.extend(whole(inst.srcs[sum]).map(|sum| (sum, result)));
                }
                _ => inst
                    .defs
                    .into_iter()
                    .filter_map(whole)
                    .for_each(|it| may_join[it.first] = false),
            }
            for (index, src) in inst.srcs.into_iter().enumerate() {
                // A tuple that is put together for an instruction is so where that can read it.
                if let Some(tuple) = whole(src).filter(|it| it.len > 1) {
                    may_join[tuple.first] &= sum == Some(index) || takes_agprs(target, inst, index);
                }
            }
        }
        for _ in 0..PASSES {
            for (to, from) in sums.iter().chain(&copies).map(|(to, from)| (to.first, from.first)) {
                if parents[from] != Dword::NONE && (may_join[to] || parents[to] != Dword::NONE) {
                    let to = if parents[to] == Dword::NONE { to } else { root(&mut parents, to) };
                    parents[to] = root(&mut parents, from);
                }
            }
        }

        let mut webs = Self { of: IdMap::filled(parents.len(), Web::NONE), data: IdMap::default() };
        for first in function.dwords.ids() {
            if parents[first] != Dword::NONE {
                let (head, len) = (root(&mut parents, first), function.dwords[first].len);
                if webs.of[head] == Web::NONE {
                    webs.of[head] = webs.data.add(WebData::default());
                }
                let web = webs.of[head];
                Virtual::new(first, len, RegFile::Vector).dwords().for_each(|it| webs.of[it] = web);
                webs.data[web].width = webs.data[web].width.max(len.into());
            }
        }
        webs.count_moves(function, target);
        webs
    }

    fn web(&self, operand: Operand) -> Option<Web> {
        operand.as_virtual().map(|it| self.of[it.first]).filter(|&web| web != Web::NONE)
    }

    fn count_moves(&mut self, function: &Function, target: &Target) {
        for block in function.blocks.iter() {
            let frequency = Values::frequency(block);
            for inst in &block.insts {
                let result = self.web(inst.defs[0]);
                for (index, src) in inst.srcs.into_iter().enumerate() {
                    let is_passed_on = inst.op == Op::Copy || inst.accumulator() == Some(index);
                    let crossed = match self.web(src) {
                        web if is_passed_on && web != result => web.or(result),
                        web => web.filter(|_| !is_passed_on && !takes_agprs(target, inst, index)),
                    };
                    if let Some(web) = crossed {
                        self.data[web].moves += frequency * f32::from(src.dword_count());
                    }
                }
            }
        }
    }

    /// Walks the crowded blocks, and wherever more than `room` VGPRs are live, picks live webs.
    fn choose(&mut self, function: &Function, liveness: &Liveness, room: u32, agprs: u32) {
        let mut by_cost: Vec<Web> = self.data.ids().collect();
        let cost = |web: &Web| self.data[*web].moves / self.data[*web].width as f32;
        by_cost.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
        let is_crowded = |&block: &Block| liveness.pressure(block).vector > room;
        let mut crowded: Vec<Block> = function.blocks.ids().filter(is_crowded).collect();
        crowded.sort_by_key(|&block| Reverse(function.blocks[block].loop_depth));
        let mut live_in = IdMap::filled(function.dwords.len(), Block::NONE);
        for block in crowded {
            let mut live = Live { by_web: IdMap::filled(self.data.len(), 0), vgprs: 0, agprs: 0 };
            let mut set = |webs: &Self, live: &mut Live, dword: Dword, to: Block| {
                if function.dwords[dword].file == RegFile::Vector {
                    let was = std::mem::replace(&mut live_in[dword], to);
                    live.add(webs, dword, i32::from(to == block) - i32::from(was == block));
                }
            };
            liveness.live_out(block).iter().for_each(|it| set(self, &mut live, it, block));
            liveness.twins(block).iter().for_each(|&it| set(self, &mut live, it, Block::NONE));
            let mut borne = room as i32;
            for inst in function.blocks[block].insts.iter().rev() {
                if live.vgprs > borne {
                    self.relieve(&mut live, &by_cost, room as i32, agprs as i32);
                    borne = borne.max(live.vgprs);
                }
                for dword in inst.virtual_defs().flat_map(Virtual::dwords) {
                    set(self, &mut live, dword, Block::NONE);
                }
                for dword in inst.virtual_srcs().flat_map(Virtual::dwords) {
                    set(self, &mut live, dword, block);
                }
            }
        }
    }

    fn relieve(&mut self, live: &mut Live, by_cost: &[Web], room: i32, agprs: i32) {
        for &web in by_cost {
            let (data, count) = (&mut self.data[web], live.by_web[web]);
            let fits = live.agprs + count.max(data.width as i32) <= agprs;
            if live.vgprs > room && count > 0 && !data.is_moved && fits {
                data.is_moved = true;
                (live.vgprs, live.agprs) = (live.vgprs - count, live.agprs + count);
            }
        }
    }

    /// Changes the file of the chosen webs, and copies each source that is then in the wrong one.
    fn move_chosen(&self, function: &mut Function, target: &Target) {
        for (info, &web) in function.dwords.iter_mut().zip(self.of.iter()) {
            if web != Web::NONE && self.data[web].is_moved {
                info.file = RegFile::Accumulator;
            }
        }
        for block in function.blocks.ids() {
            let insts = std::mem::take(&mut function.blocks[block].insts);
            let mut code = Vec::with_capacity(insts.len());
            for mut inst in insts {
                for operand in inst.defs.iter_mut().chain(&mut inst.srcs) {
                    if let Operand::Virtual(register) = operand {
                        register.file = function.dwords[register.first].file;
                    }
                }
                for index in 0..inst.srcs.len() {
                    let Some(src) = inst.srcs[index].as_virtual() else { continue };
                    let is_sum = inst.accumulator() == Some(index);
                    let wanted = match inst.defs[0].file() {
                        Some(file) if is_sum => file,
                        _ if src.file != RegFile::Accumulator => continue,
                        _ if takes_agprs(target, &inst, index) => continue,
                        _ => RegFile::Vector,
                    };
                    if wanted != src.file {
                        inst.srcs[index] = function.new_virtual(wanted, src.len).into();
                        inst.is_tied |= is_sum;
                        code.push(Inst::copy(inst.srcs[index], src.into()));
                    }
                }
                code.push(inst);
            }
            function.blocks[block].insts = code;
        }
    }
}

/// How many dwords are live at one point.
struct Live {
    by_web: IdMap<Web, i32>,
    vgprs: i32,
    agprs: i32,
}

impl Live {
    fn add(&mut self, webs: &Webs, dword: Dword, change: i32) {
        let web = webs.of[dword];
        if web != Web::NONE {
            self.by_web[web] += change;
        }
        match web != Web::NONE && webs.data[web].is_moved {
            true => self.agprs += change,
            false => self.vgprs += change,
        }
    }
}
