//! Checks the invariants of the machine IR. A failure is a bug in the pass that ran last.
//!
//! Whether an instruction's operands are legal is the encoder's to say: each virtual register
//! stands in for a physical one of its own, which is the worst that allocation can do.

use super::{BlockData, Exit, Function, Inst, Op, Operand, RegFile, Virtual};
use wavec_ir::Error;
use wavec_target::{Accepts, Opcode, OperandType, Reg, Target};

/// How far the function has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Registers {
    Virtual,
    /// Only physical registers are left, and no copies.
    Physical,
}

type Check = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Check {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub fn run(function: &Function, target: &Target, registers: Registers) -> Result<(), Error> {
    let verifier = Verifier { function, target, registers };
    let fault = |place: String, cause| {
        Error::at(function.line, format!("invalid machine IR: {cause}, in {place}"))
    };
    let first = function.blocks.first().and_then(|block| block.insts.first());
    require(first.is_some_and(|inst| matches!(inst.op, Op::Start(_))), "no start")
        .map_err(|cause| fault("b0".into(), cause))?;
    for (index, block) in function.blocks.iter().enumerate() {
        let mut progress = Progress::default();
        for (position, inst) in block.insts.iter().enumerate() {
            let is_last = position + 1 == block.insts.len() && block.exit == Exit::None;
            let placed = match inst.op {
                Op::Start(_) => require(index == 0 && position == 0, "a second start"),
                Op::Return(_) => require(is_last, "code after a return"),
                _ => Ok(()),
            };
            (placed.and_then(|()| verifier.instruction(inst)))
                .and_then(|()| progress.step(inst, registers))
                .map_err(|cause| fault(format!("b{index}: {inst}"), cause))?;
        }
        verifier.exit(block, &progress).map_err(|cause| fault(format!("b{index}"), cause))?;
    }
    Ok(())
}

struct Verifier<'a> {
    function: &'a Function,
    target: &'a Target,
    registers: Registers,
}

impl Verifier<'_> {
    fn exit(&self, block: &BlockData, progress: &Progress) -> Check {
        let mut successors =
            block.successors(RegFile::Scalar).chain(block.successors(RegFile::Vector));
        let exists = successors.all(|to| to.index() < self.function.blocks.len());
        require(exists, "an edge to no block")?;
        let goes_on = block.successors(RegFile::Vector).next().is_some();
        require(block.exit != Exit::None || !goes_on, "threads go on where the wave ends")?;
        require(progress.has_scc || !block.exit.reads_scc(), "a branch on an unset SCC")
    }

    fn instruction(&self, inst: &Inst) -> Check {
        inst.virtual_defs().chain(inst.virtual_srcs()).try_for_each(|it| self.register(it))?;
        let is_constant = |def: &Operand| matches!(def, Operand::Inline(_) | Operand::Literal(_));
        require(!inst.defs.iter().any(is_constant), "a constant as a result")?;
        let has_boundary = |index| (index as usize) < self.function.boundaries.len();
        let is_address = |operand: Operand| {
            operand.file() == Some(RegFile::Scalar) && operand.dword_count() == 2
        };
        match inst.op {
            Op::Machine(opcode) => self.machine(opcode, inst),
            Op::Copy => self.copy(inst.defs[0], inst.srcs[0]),
            Op::Start(boundary) | Op::Assembly(boundary) => {
                require(has_boundary(boundary), "no such boundary")
            }
            Op::Call(boundary) | Op::Return(boundary) => {
                require(has_boundary(boundary), "no such boundary")?;
                let runs_on = matches!((inst.op, inst.srcs[0]), (Op::Return(_), Operand::None));
                require(
                    runs_on || is_address(inst.srcs[0]),
                    "a destination that is not an SGPR pair",
                )?;
                let is_known = self.function.frame.has_calls || matches!(inst.op, Op::Return(_));
                require(is_known, "a call that the frame does not know of")
            }
            Op::Address(_) | Op::TableEntry(_) => {
                require(is_address(inst.defs[0]), "an address that is not an SGPR pair")
            }
            Op::Absolute(_) => {
                require(inst.defs[0].file() == Some(RegFile::Scalar), "a symbol in no SGPR")
            }
            Op::Wait(_) => Ok(()),
        }
    }

    fn register(&self, register: Virtual) -> Check {
        require(self.registers == Registers::Virtual, "a virtual register after allocation")?;
        let info = self.function.dwords.get(register.first.index()).ok_or("no such register")?;
        require(info.file == register.file, "a register named with the wrong file")?;
        let fits = register.len > 0 && info.offset + register.len <= info.len;
        require(fits, "an operand that is not a part of one register")
    }

    fn copy(&self, to: Operand, from: Operand) -> Check {
        require(self.registers == Registers::Virtual, "a copy after allocation")?;
        require(to.file().is_some(), "a copy to nowhere")?;
        require(to.is_vector() || !from.is_vector(), "a copy from a VGPR to an SGPR")?;
        match from {
            Operand::None | Operand::Inline(_) => Ok(()),
            Operand::Literal(_) => require(to.dword_count() == 1, "a wide copy of a literal"),
            _ => require(to.dword_count() == from.dword_count(), "a copy between two lengths"),
        }
    }

    fn machine(&self, opcode: Opcode, inst: &Inst) -> Check {
        require(self.target.supports(opcode), "an instruction that the processor lacks")?;
        if inst.scales().is_some() {
            return self.machine(opcode, &inst.without_scales());
        }
        let info = opcode.info();
        let srcs = inst.named_srcs();
        let defs = inst.defs.iter().zip(info.defs).zip(info.def_accepts);
        for ((&operand, ty), accepts) in
            defs.chain(srcs.iter().zip(info.srcs).zip(info.src_accepts))
        {
            self.operand(operand, ty, accepts)?;
        }
        let mut encoded = wavec_target::Inst::new(opcode, &[], &[]).with_mods(inst.mods);
        let mut names = StandIns::new(self.target);
        encoded.defs = inst.defs.map(|operand| names.of(operand));
        encoded.srcs = srcs.map(|operand| names.of(operand));
        let tied = inst.tied_source().filter(|&tied| srcs[tied] == inst.srcs[tied]);
        if let Some(tied) = tied.filter(|_| self.registers == Registers::Virtual) {
            let len = inst.srcs[tied].dword_count().max(inst.defs[0].dword_count());
            let first = encoded.defs[0].register().ok_or("a tied result that is no register")?;
            encoded.srcs[tied] = wavec_target::Operand::reg(first, len);
        }
        // Until spilling, an accumulator is in VGPRs even where it must end up in AGPRs.
        if info.mfma() && inst.defs[0].as_virtual().is_some() {
            let accumulator = inst.accumulator().expect("a matrix instruction has one");
            let len = inst.defs[0].dword_count();
            encoded.defs[0] = wavec_target::Operand::agpr(0, len);
            if inst.srcs[accumulator].file() == inst.defs[0].file() {
                encoded.srcs[accumulator] = encoded.defs[0];
            }
        }
        if info.unit == wavec_target::Unit::Image {
            encoded =
                self.target.with_whole_address(encoded).ok_or("an address of another size")?;
        }
        if self.target.shortest_form(&encoded).is_some() {
            return Ok(());
        }
        Err(self.target.check(&encoded).map_or_else(|it| it.cause, |()| "no form encodes it"))
    }

    fn operand(&self, operand: Operand, ty: OperandType, accepts: Accepts) -> Check {
        let Some(file) = operand.file() else { return Ok(()) };
        require(ty != OperandType::None, "an operand too many")?;
        let is_accepted = match accepts {
            Accepts::Any => true,
            Accepts::Scalar | Accepts::Sgpr => file == RegFile::Scalar,
            Accepts::Vgpr | Accepts::Agpr | Accepts::Vector | Accepts::Accumulator => {
                file != RegFile::Scalar
            }
            Accepts::Nothing | Accepts::Literal => false,
        };
        require(is_accepted, "an operand in the wrong file")?;
        match operand {
            Operand::Virtual(register) if file == RegFile::Scalar => {
                let offset = u16::from(self.function.dwords[register.first].offset);
                require(
                    offset % self.target.sgpr_alignment(register.len) == 0,
                    "a misaligned tuple",
                )
            }
            _ => Ok(()),
        }
    }
}

/// Physical registers for the virtual ones of an instruction, apart from each other and from the
/// low registers that conventions fix.
struct StandIns {
    named: [Option<Virtual>; 6],
    first: u16,
    spacing: u16,
}

impl StandIns {
    fn new(target: &Target) -> Self {
        const ROOMY: u32 = 96;
        let limits = target.limits();
        let (first, spacing) =
            if limits.sgprs.min(limits.vgprs) >= ROOMY { (40, 8) } else { (8, 4) };
        Self { named: [None; 6], first, spacing }
    }

    fn of(&mut self, operand: Operand) -> wavec_target::Operand {
        match operand {
            Operand::None => wavec_target::Operand::None,
            Operand::Inline(code) => wavec_target::Operand::Inline(code),
            Operand::Literal(bits) => wavec_target::Operand::Literal(bits),
            Operand::Physical { reg, len } => wavec_target::Operand::reg(reg, len),
            Operand::Virtual(register) => {
                let is_its_place = |named: &Option<_>| named.is_none_or(|it| it == register);
                let index = self.named.iter().position(is_its_place).unwrap_or_default();
                self.named[index] = Some(register);
                let number = self.first + self.spacing * index as u16;
                let reg = match register.file {
                    RegFile::Scalar => Reg::sgpr(number),
                    RegFile::Vector => Reg::vgpr(number),
                    RegFile::Accumulator => Reg::agpr(number),
                };
                wavec_target::Operand::reg(reg, register.len)
            }
        }
    }
}

/// What a block has done so far.
#[derive(Default)]
struct Progress {
    has_scc: bool,
    has_vector_code: bool,
    has_left_its_lanes: bool,
}

impl Progress {
    fn step(&mut self, inst: &Inst, registers: Registers) -> Check {
        let info = inst.opcode().map(Opcode::info);
        require(self.has_scc || !info.is_some_and(|it| it.reads_scc()), "a read of an unset SCC")?;
        match inst.op {
            Op::Machine(opcode) => self.has_scc |= opcode.info().writes_scc(),
            Op::Call(_) | Op::Assembly(_) | Op::Address(_) | Op::TableEntry(_) => {
                self.has_scc = false
            }
            _ => {}
        }

        if inst.is_strict {
            return Ok(());
        }
        let obeys_exec = match info {
            Some(info) => info.unit.is_vector() && !info.ignores_exec(),
            None => inst.defs[0].is_vector() && inst.srcs[0] != Operand::None,
        };
        // A prologue or an epilogue switches all lanes on for a moment.
        if obeys_exec && registers == Registers::Virtual {
            require(!self.has_left_its_lanes, "vector code on both sides of a change of EXEC")?;
            self.has_vector_code = true;
        }
        let is_exec = |def: &Operand| matches!(def, Operand::Physical { reg: Reg::EXEC, .. });
        if info.is_some_and(|it| it.writes_exec()) || inst.defs.iter().any(is_exec) {
            self.has_left_its_lanes = self.has_vector_code;
        }
        Ok(())
    }
}
