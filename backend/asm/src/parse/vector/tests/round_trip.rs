//! Every vector instruction in every form, and in random variations: its text must give its bytes.

use std::collections::HashSet;
use std::io::Write;
use std::process::{Command, Stdio};

use wavec_target::{
    Dpp, Dpp8, Extension, Feature, Form, Inst, LanePattern, Opcode, OperandType, Sdwa, Target, Unit,
};

use super::super::Position;
use super::super::blame::harmless;
use super::parse;
use crate::parse::mnemonic::Mnemonics;
use crate::parse::{Instruction, tie};
use crate::spelling::writes_result;

/// Each wave size and each way to name halves, on one processor for each set of instructions.
fn targets() -> Vec<Target> {
    let mut seen = HashSet::new();
    let processors =
        Target::all().filter(|&target| seen.insert(opcodes(target).collect::<Vec<_>>()));
    let other = |target: Target| {
        let halves = target.has(Feature::HalfRegisters) && !target.has(Feature::True16);
        target
            .with_wave_size(64)
            .map(|it| it.with_feature(Feature::True16, halves))
            .filter(|it| *it != target)
    };
    processors.flat_map(|target| [Some(target), other(target)]).flatten().collect()
}

fn opcodes(target: Target) -> impl Iterator<Item = Opcode> {
    Opcode::all().filter(move |&it| it.info().unit == Unit::Valu && target.supports(it))
}

/// The bytes of `opcode` with plain operands, in each form that it has.
fn forms(target: &Target, opcode: Opcode) -> Vec<Vec<u8>> {
    let (info, mut inst) = (opcode.info(), Inst::new(opcode, &[], &[]));
    let defs = (0..info.def_count()).filter(|_| writes_result(target, opcode)).map(Position::Def);
    for position in defs.chain((0..info.src_count()).map(Position::Src)) {
        if position.ty(&inst) != OperandType::None {
            *position.operand(&mut inst) = harmless(target, &inst, position);
        }
    }
    tie(&mut inst);
    let native = target.native_form(opcode).unwrap();
    inst.mods.op_sel_hi = if native == Form::Vop3p { info.op_sel_hi_mask() } else { 0 };
    let control = target.dpp_control(LanePattern::RowShare, 1).unwrap_or(0);
    let extensions = [
        Extension::None,
        Extension::Sdwa(Sdwa::default()),
        Extension::Dpp(Dpp {
            control,
            row_mask: 3,
            bank_mask: 5,
            bound_ctrl: true,
            fetch_inactive: false,
        }),
        Extension::Dpp8(Dpp8 { lanes: 0o76543210, fetch_inactive: false }),
    ];
    let mut all = Vec::new();
    for form in [Some(native), (native != Form::Vop3).then_some(Form::Vop3)].into_iter().flatten() {
        for extension in extensions {
            let (inst, mut bytes) =
                (Inst { form, mods: inst.mods.with_extension(extension), ..inst }, Vec::new());
            all.extend(target.encode(&inst, &mut bytes).is_ok().then_some(bytes));
        }
    }
    assert!(!all.is_empty(), "{opcode:?} has no form on {target:?}");
    all
}

/// Lines and their bytes: each form as it is, and `variations` times with random bits and sources changed.
fn samples(target: &Target, variations: usize) -> Vec<(String, Vec<u8>)> {
    let (mut random, mut samples) = (fastrand::Rng::with_seed(7), Vec::new());
    for opcode in opcodes(*target) {
        for plain in forms(target, opcode) {
            let decoded =
                Instruction::decode(target, &plain).map(|(it, length)| (it.first.opcode, length));
            assert_eq!(decoded, Some((opcode, plain.len())), "{plain:02x?} on {target:?}");
            samples.extend(sample(target, &plain));
            // The compares differ only in their opcodes, and are half of all instructions.
            let count = if opcode.info().is_compare() { variations / 4 } else { variations };
            for _ in 0..count {
                samples.extend(sample(target, &varied(&plain, &mut random)));
            }
        }
    }
    samples
}

fn varied(plain: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = plain.to_vec();
    for _ in 0..random.usize(1..4) {
        let bit = random.usize(..8 * plain.len());
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
    if random.u8(..4) == 0 {
        // The first source becomes a constant, a special register or the literal.
        let at = plain.len().min(8) - 4;
        (bytes[at], bytes[at + 1]) =
            (random.u8(0xe8..).max(random.u8(..2) * 0xff), bytes[at + 1] & !1);
    }
    let literals = [3, 0x3c00, 0xffff, 0x3c00_3c00, 0x4000_0000, random.u32(..) >> 2];
    bytes.extend(random.choice(literals).unwrap().to_le_bytes());
    bytes
}

/// `None` also for what assembly cannot say: a scaled matrix instruction without its scales.
fn sample(target: &Target, bytes: &[u8]) -> Option<(String, Vec<u8>)> {
    let (instruction, _) = Instruction::decode(target, bytes)?;
    let (mut line, mut bytes) = (String::new(), Vec::new());
    instruction.print(target, None, &mut line);
    instruction.encode(target, &mut bytes).unwrap();
    (instruction.first.opcode.info().unit == Unit::Valu && !instruction.first.is_scaled())
        .then_some((line, bytes))
}

#[test]
fn every_line_that_is_printed_is_assembled_to_its_bytes() {
    let mut wrong = Vec::new();
    for target in targets() {
        let mnemonics = Mnemonics::new(target);
        for (line, bytes) in samples(&target, 4) {
            let assembled = parse(target, &mnemonics, &line).map(|(_, bytes)| bytes);
            if assembled.as_ref() != Ok(&bytes) {
                wrong.push(format!("{target:?}: {line}: {assembled:02x?}, not {bytes:02x?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn llvm_assembles_every_form_to_the_same_bytes() {
    for target in targets() {
        let samples = samples(&target, 0);
        let halves = if target.has(Feature::True16) { '+' } else { '-' };
        let mut llvm = Command::new("llvm-mc-22")
            .args(["-triple=amdgcn", "-show-encoding", &format!("-mcpu={}", target.name())])
            .arg(format!("-mattr=+wavefrontsize{},{halves}real-true16", target.wave_size()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("llvm-mc-22");
        // It reads all of its input before it writes.
        let source: String = samples.iter().flat_map(|(line, _)| [line, "\n"]).collect();
        llvm.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
        let output = llvm.wait_with_output().unwrap();
        assert!(output.status.success(), "llvm-mc refuses a line for {target:?}");
        let listing = String::from_utf8(output.stdout).unwrap();
        let mut encodings =
            listing.lines().filter_map(|line| line.split_once("; encoding: ")).map(|it| it.1);
        for (line, bytes) in samples {
            let bytes: Vec<String> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
            assert_eq!(
                encodings.next(),
                Some(&*format!("[{}]", bytes.join(","))),
                "{line} on {target:?}"
            );
        }
    }
}
