//! Writes out the blocks as a stream of real instructions, each in its shortest form.

use super::branches::{Last, Layout};
use super::shrink::shrink;
use super::stream::{Item, Label, Reference, Role, Stream};
use super::{Code, RelocationKind, address_lists, inline};
use crate::mir::{self, Condition, Function, Memory, Op};
use wavec_ir::{Error, SymbolId};
use wavec_target::{Feature, Inst, Opcode, Operand, Reg, Target, Unit};

/// Also fills in what `code` says of registers and calls.
pub fn run(
    function: &Function,
    layout: &Layout,
    target: &Target,
    code: &mut Code,
) -> Result<Stream, Error> {
    let size: usize = function.blocks.iter().map(|block| block.insts.len() + 2).sum();
    let stream = Stream {
        items: Vec::with_capacity(size + size / 2),
        label_count: function.blocks.len(),
        ..Stream::default()
    };
    let mut expander = Expander { function, target, code, stream };
    for &(block, ending) in &layout.blocks {
        if layout.is_branched_to[block] {
            expander.stream.items.push(Item::marker(Role::Label(Label(block.0))));
        }
        expander.block(block)?;
        if let Some((condition, to)) = ending.branch {
            let branch = Item::control(branch_opcode(condition), 0, Role::Branch(Label(to.0)));
            expander.stream.items.push(branch);
        }
        match ending.last {
            Last::Nothing => {}
            Last::Jump(to) => expander.stream.items.push(Item::jump(Label(to.0))),
            Last::CopyOf(end) => expander.block(end)?,
        }
    }
    expander.code.callees.sort_unstable();
    expander.code.callees.dedup();
    Ok(expander.stream)
}

/// Sends a shader that has results to the end of its code, where the driver's goes on. Until now
/// that was a return, so that it waits as one does.
pub fn run_off_end(stream: &mut Stream) {
    let runs_on = |item: &Item| item.role == Role::Return && item.inst.opcode == Opcode::s_branch;
    stream.items.pop_if(|item| runs_on(item));
    if stream.items.iter().any(runs_on) {
        let end = stream.new_label();
        stream.items.iter_mut().filter(|item| runs_on(item)).for_each(|it| *it = Item::jump(end));
        stream.items.push(Item::marker(Role::Label(end)));
    }
}

fn branch_opcode(condition: Condition) -> Opcode {
    match condition {
        Condition::SccSet => Opcode::s_cbranch_scc1,
        Condition::SccClear => Opcode::s_cbranch_scc0,
        Condition::AnyLane => Opcode::s_cbranch_execnz,
        Condition::NoLane => Opcode::s_cbranch_execz,
    }
}

struct Expander<'a> {
    function: &'a Function,
    target: &'a Target,
    code: &'a mut Code,
    stream: Stream,
}

impl Expander<'_> {
    fn block(&mut self, block: mir::Block) -> Result<(), Error> {
        let (data, first) = (&self.function.blocks[block], self.stream.items.len());
        for (index, inst) in data.insts.iter().enumerate() {
            let is_scc_read = || is_scc_read(&data.insts[index + 1..], data.exit);
            self.inst(inst, is_scc_read).ok_or_else(|| {
                if let Op::Machine(opcode) = inst.op
                    && !self.target.supports(opcode)
                {
                    return mir::lacks(self.target, opcode, self.function.line);
                }
                let cause =
                    format!("internal error: `{inst}` has no encoding on {}", self.target.name());
                Error::at(self.function.line, cause)
            })?;
        }
        let moves = self.stream.items[first..].iter_mut().filter(|it| it.role == Role::AddressMove);
        moves.for_each(|item| item.role = Role::Plain);
        Ok(())
    }

    fn inst(&mut self, inst: &mir::Inst, is_scc_read: impl Fn() -> bool) -> Option<()> {
        if let Some(scales) = inst.scales() {
            self.inst(&inst.without_scales(), is_scc_read)?;
            let scales = self.operand(scales)?;
            let matrix = &mut self.stream.items.last_mut()?.inst;
            (matrix.srcs[3], matrix.mods.op_sel) = (scales, inst.mods.op_sel);
            return Some(());
        }
        let mut defs = [Operand::None; 2];
        let mut srcs = [Operand::None; 4];
        for (to, &from) in defs.iter_mut().zip(&inst.defs) {
            *to = self.operand(from)?;
        }
        for (to, from) in srcs.iter_mut().zip(inst.named_srcs()) {
            *to = self.operand(from)?;
        }
        match inst.op {
            Op::Machine(opcode) => {
                let mut long = Inst { defs, srcs, mods: inst.mods, ..Inst::new(opcode, &[], &[]) };
                if opcode.info().unit == Unit::Image {
                    long = address_lists::choose(long, &mut self.stream.items, self.target)?;
                }
                let role = match opcode {
                    Opcode::s_endpgm => Role::End,
                    _ if inst.memory == Memory::Private => Role::Private,
                    _ if inst.is_global => Role::Global,
                    Opcode::v_mov_b32 if inst.feeds_address => Role::AddressMove,
                    _ => Role::Plain,
                };
                self.code.usage.flat_scratch |=
                    opcode.info().unit == Unit::Flat && self.function.frame.flat_access;
                self.stream.items.push(Item {
                    inst: shrink(&long, self.target, is_scc_read)?,
                    role,
                    line: inst.line.0,
                });
                if opcode == Opcode::s_getpc_b64 {
                    self.extend_program_counter(defs[0])?;
                }
            }
            Op::Copy => return None,
            Op::Start(boundary) => self.cross(boundary),
            Op::Assembly(boundary) => {
                self.cross(boundary);
                let boundary = &self.function.boundaries[boundary as usize];
                let assembly = boundary.assembly.as_ref()?;
                inline::await_registers(&mut self.stream, boundary.reads | boundary.writes);
                let first = self.stream.items.len();
                inline::append(&mut self.stream, &assembly.code, self.target);
                for index in first..self.stream.items.len() {
                    let Inst { srcs, opcode, .. } = self.stream.items[index].inst;
                    self.code.usage.flat_scratch |= opcode.info().unit == Unit::Flat;
                    for src in srcs {
                        if let Operand::Reg { reg, dwords } = src {
                            self.count(reg, dwords);
                        }
                    }
                }
            }
            Op::Call(boundary) => {
                self.cross(boundary);
                self.note_callee(boundary);
                self.push(Inst::new(Opcode::s_swappc_b64, &defs[..1], &srcs[..1]), Role::Call)?;
                self.stream.items.last_mut()?.line = inst.line.0;
            }
            Op::Return(boundary) => {
                self.cross(boundary);
                if self.function.boundaries[boundary as usize].is_tail_call {
                    self.note_callee(boundary);
                }
                let leave = match srcs[0] {
                    Operand::None => Inst::immediate(Opcode::s_branch, 0),
                    _ => Inst::new(Opcode::s_setpc_b64, &[], &srcs[..1]),
                };
                self.push(leave, Role::Return)?;
            }
            Op::Absolute(symbol) => {
                let kinds = match inst.defs[0].dword_count() {
                    1 => &[RelocationKind::Absolute][..],
                    _ => &[RelocationKind::AbsoluteLow, RelocationKind::AbsoluteHigh],
                };
                for (half, &kind) in (0..).zip(kinds) {
                    let half = Operand::reg(defs[0].register()?.offset(half), 1);
                    let role = Role::Reference(self.stream.references.len() as u32);
                    self.stream.references.push(Reference { symbol, kind, offset: 0 });
                    self.push(Inst::new(Opcode::s_mov_b32, &[half], &[Operand::Literal(0)]), role)?;
                }
            }
            Op::Address(symbol) => {
                let kinds = [RelocationKind::RelativeLow, RelocationKind::RelativeHigh];
                self.address(defs[0], symbol, inst.mods.offset, kinds)?;
            }
            Op::TableEntry(symbol) => {
                let kinds = [RelocationKind::TableLow, RelocationKind::TableHigh];
                self.address(defs[0], symbol, inst.mods.offset, kinds)?;
            }
            Op::Wait(counters) => self.stream.items.push(Item::marker(Role::SoftWait(counters))),
        }
        Some(())
    }

    fn note_callee(&mut self, boundary: u32) {
        match self.function.boundaries[boundary as usize].callee {
            Some(callee) => self.code.callees.push(callee),
            None => self.code.has_indirect_calls = true,
        }
    }

    fn push(&mut self, inst: Inst, role: Role) -> Option<()> {
        self.stream.items.push(Item::new(self.target.shortest_form(&inst)?, role));
        Some(())
    }

    /// Makes an address of what `s_getpc_b64` has just put in `pair`.
    fn extend_program_counter(&mut self, pair: Operand) -> Option<()> {
        if self.target.has(Feature::GetpcZeroExtends) {
            let high = [Operand::reg(pair.register()?.offset(1), 1)];
            self.push(Inst::new(Opcode::s_sext_i32_i16, &high, &high), Role::Plain)?;
        }
        Some(())
    }

    fn address(
        &mut self,
        pair: Operand,
        symbol: SymbolId,
        offset: i32,
        kinds: [RelocationKind; 2],
    ) -> Option<()> {
        self.push(Inst::new(Opcode::s_getpc_b64, &[pair], &[]), Role::Plain)?;
        self.extend_program_counter(pair)?;
        for (half, (opcode, kind)) in
            (0..).zip([Opcode::s_add_u32, Opcode::s_addc_u32].into_iter().zip(kinds))
        {
            let half = Operand::reg(pair.register()?.offset(half), 1);
            let role = Role::Reference(self.stream.references.len() as u32);
            self.stream.references.push(Reference { symbol, kind, offset });
            self.push(Inst::new(opcode, &[half], &[half, Operand::Literal(0)]), role)?;
        }
        Some(())
    }

    #[inline]
    fn operand(&mut self, operand: mir::Operand) -> Option<Operand> {
        Some(match operand {
            mir::Operand::None => Operand::None,
            mir::Operand::Virtual(_) => return None,
            mir::Operand::Physical { reg, len } => {
                self.count(reg, len);
                Operand::reg(reg, len)
            }
            mir::Operand::Inline(code) => Operand::Inline(code),
            mir::Operand::Literal(bits) => Operand::Literal(bits),
        })
    }

    fn cross(&mut self, boundary: u32) {
        let boundary = &self.function.boundaries[boundary as usize];
        boundary.reads.iter().chain(boundary.writes.iter()).for_each(|reg| self.count(reg, 1));
    }

    #[inline]
    fn count(&mut self, reg: Reg, len: u8) {
        let usage = &mut self.code.usage;
        let end = u32::from(reg.index()) + u32::from(len);
        if reg.is_agpr() {
            usage.agprs = usage.agprs.max(end);
        } else if reg.is_vgpr() {
            usage.vgprs = usage.vgprs.max(end);
        } else if reg.is_sgpr() {
            usage.sgprs = usage.sgprs.max(end);
        } else {
            usage.vcc |= reg == Reg::VCC || reg == Reg::VCC.offset(1);
            usage.flat_scratch |= reg == Reg::FLAT_SCRATCH || reg == Reg::FLAT_SCRATCH.offset(1);
        }
    }
}

/// Whether SCC may be read before it is written again. It looks only a short way.
fn is_scc_read(rest: &[mir::Inst], exit: mir::Exit) -> bool {
    const SIGHT: usize = 32;
    for info in rest.iter().take(SIGHT).filter_map(|inst| inst.opcode()).map(Opcode::info) {
        if info.reads_scc() || info.writes_scc() {
            return info.reads_scc();
        }
    }
    rest.len() > SIGHT || exit.reads_scc()
}
