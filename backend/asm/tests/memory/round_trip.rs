//! Every instruction in the tables, and whatever its bytes become when bits are flipped, prints as text that gives
//! back the bytes.

use wavec_target::{Accepts, Dimension, Flags, Inst, Opcode, Operand, Reg, Target, Unit};

const VARIANTS: usize = 3;

/// One processor of each generation of instructions.
fn targets() -> Vec<Target> {
    let mut targets: Vec<Target> = Target::all().collect();
    let opcodes = |target: &Target| Opcode::all().map(|it| target.supports(it)).collect::<Vec<_>>();
    targets.sort_by_cached_key(opcodes);
    targets.dedup_by_key(|target| opcodes(target));
    targets
}

/// A legal instruction with that opcode.
fn example(target: &Target, opcode: Opcode) -> Inst {
    let info = opcode.info();
    let mut inst = Inst::new(opcode, &[], &[]);
    let operands = inst.defs.iter_mut().chain(&mut inst.srcs);
    let slots =
        info.defs.iter().zip(info.def_accepts).chain(info.srcs.iter().zip(info.src_accepts));
    for (operand, (ty, accepts)) in operands.zip(slots) {
        *operand = match (accepts, ty.dwords(target.wave_size())) {
            (Accepts::Nothing, _) => Operand::None,
            (Accepts::Literal, _) => Operand::Literal(1000),
            _ if info.names_barrier() => Operand::reg(Reg::M0, 1),
            _ if target.waits_of(&Inst::new(opcode, &[], &[])).is_some() => {
                Operand::reg(Reg::NULL, 1)
            }
            (Accepts::Scalar | Accepts::Sgpr, dwords) => Operand::sgpr(16, dwords),
            (_, dwords) => Operand::vgpr(32, dwords),
        };
    }
    inst.mods.flags.set(Flags::GDS, info.gds_only());
    inst.mods.flags.set(Flags::LDS, info.always_lds());
    if info.atomic() && info.unit != Unit::Lds {
        inst.defs[0] = Operand::None;
    }
    match info.unit {
        Unit::Global | Unit::Scratch => inst.srcs[1] = Operand::None,
        Unit::Buffer => inst.srcs[0] = Operand::None,
        Unit::Image => return image(target, inst),
        _ => {}
    }
    inst
}

/// With a list of addresses wherever there are lists.
fn image(target: &Target, mut inst: Inst) -> Inst {
    let (opcode, info) = (inst.opcode, inst.opcode.info());
    let dimension = match () {
        _ if info.ray_query() => Dimension::Line,
        _ if info.multisampled() => Dimension::Multisampled,
        _ => Dimension::Volume,
    };
    let channels = info.srcs[2].dwords(target.wave_size()).max((!info.ray_query()).into());
    inst.mods = target.image_modifiers(opcode, (1 << channels) - 1, dimension);
    let pieces = target.address_pieces(&inst).zip(2..);
    let mut pieces: Vec<_> = pieces.map(|(dwords, nth)| Operand::vgpr(16 * nth, dwords)).collect();
    if target.most_address_pieces(opcode) == 1 {
        let dwords = (1..=u8::MAX).find(|&dwords| target.takes_address_tuple(&inst, dwords));
        pieces = vec![Operand::vgpr(32, dwords.unwrap())];
    }
    target.with_image_addresses(inst, &pieces).unwrap()
}

fn encode(target: &Target, inst: &Inst) -> Vec<u8> {
    let mut bytes = Vec::new();
    target.encode(inst, &mut bytes).unwrap_or_else(|error| panic!("{error} on {target:?}"));
    bytes
}

#[test]
fn printed_text_assembles_to_the_same_bytes() {
    let mut random = fastrand::Rng::with_seed(1);
    for target in targets() {
        let is_ours = |opcode: Opcode| target.supports(opcode) && opcode.info().unit != Unit::Valu;
        let mut insts = Vec::new();
        for opcode in Opcode::all().filter(|&opcode| is_ours(opcode)) {
            let bytes = encode(&target, &example(&target, opcode));
            let (decoded, length) = target.decode(&bytes).expect("it decodes");
            assert_eq!((decoded.opcode, length), (opcode, bytes.len()), "on {target:?}");
            assert_eq!(encode(&target, &decoded), bytes, "{opcode:?} on {target:?}");
            insts.push(decoded);
            for _ in 0..VARIANTS {
                let mut changed = [&bytes[..], &random.u32(..).to_le_bytes()].concat();
                for _ in 0..3 {
                    changed[random.usize(..bytes.len())] ^= 1 << random.u8(..8);
                }
                insts
                    .extend(target.decode(&changed).map(|it| it.0).filter(|it| is_ours(it.opcode)));
            }
        }
        // Assembly cannot export half of a compressed source.
        insts.retain(|inst| inst.opcode != Opcode::exp || inst.mods.offset1 == 0);
        // Assembly names the replay mask only where there is replay.
        let is_mask =
            |it: &Operand| it.register().and_then(Reg::special) == Reg::XNACK_MASK.special();
        insts.retain(|inst| !inst.defs.iter().chain(&inst.srcs).any(is_mask));

        let text = |inst| {
            let mut text = String::new();
            wavec_asm::print(&target, inst, &mut text);
            text
        };
        let lines: Vec<String> = insts.iter().map(text).collect();
        let all = wavec_asm::assemble_fragment(&target, &lines.join("\n"));
        if all != Ok(insts.iter().flat_map(|inst| encode(&target, inst)).collect()) {
            for (inst, line) in insts.iter().zip(&lines) {
                let bytes = wavec_asm::assemble_fragment(&target, line);
                assert_eq!(bytes, Ok(encode(&target, inst)), "`{line}` on {target:?}");
            }
            panic!("the lines assemble one by one but not together on {target:?}");
        }
    }
}
