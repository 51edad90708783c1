//! Properties, over seeded random inputs.

use crate::{SAMPLE, checked, module, reprinted};
use fastrand::Rng;
use wavec_ir::{Body, Cfg, Dominators, FunctionId, GlobalId, Op};

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// A random type and a constant of it.
fn constant(rng: &mut Rng, depth: u32) -> (String, String) {
    let scalar = |kind: u32, rng: &mut Rng| match kind {
        0 => ("half".to_string(), format!("0xH{:04X}", rng.u16(..))),
        1 => ("double".into(), format!("0x{:016X}", rng.u64(..))),
        2 => (
            "float".into(),
            format!("0x{:016X}", (rng.u64(..) | 0x7f << 55) >> 29 << 29 | 0xf << 52),
        ),
        3 => {
            ("ptr".into(), pick(rng, &["null", "@g", "getelementptr (i8, ptr @g, i32 -3)"]).into())
        }
        bits => (format!("i{}", bits - 3), (rng.i128(..) >> (131 - bits)).to_string()),
    };
    let kind = if rng.bool() { rng.u32(..4) } else { rng.u32(4..=131) };
    let typed = |members: &[(String, String)]| {
        members.iter().map(|(ty, value)| format!("{ty} {value}")).collect::<Vec<_>>().join(", ")
    };
    let len = rng.usize(1..5);
    match rng.u32(..if depth == 0 { 2 } else { 5 }) {
        0 => scalar(kind, rng),
        1 => {
            let lanes: Vec<_> = (0..len).map(|_| scalar(kind, rng)).collect();
            (format!("<{len} x {}>", lanes[0].0), format!("<{}>", typed(&lanes)))
        }
        2 => {
            let elements = vec![constant(rng, depth - 1); len];
            (format!("[{len} x {}]", elements[0].0), format!("[{}]", typed(&elements)))
        }
        shape => {
            let fields: Vec<_> = (0..len).map(|_| constant(rng, depth - 1)).collect();
            let types = fields.iter().map(|field| &*field.0).collect::<Vec<_>>().join(", ");
            let (open, close) = if shape == 3 { ("{", "}") } else { ("<{", "}>") };
            (format!("{open}{types}{close}"), format!("{open}{}{close}", typed(&fields)))
        }
    }
}

#[test]
fn printing_what_was_printed_changes_nothing() {
    let printed = reprinted(SAMPLE);
    assert_eq!(reprinted(&printed), printed);
}

#[test]
fn constants_survive_printing() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..500 {
        let (ty, value) = constant(&mut rng, 3);
        let source = format!("@g = global {ty} {value}\ndefine {ty} @f() {{ ret {ty} {value} }}");
        let (first, printed) = (module(&source), reprinted(&source));
        let second = module(&printed);
        assert_eq!(first.globals[GlobalId(0)].initializer, second.globals[GlobalId(0)].initializer);
        assert_eq!(wavec_ir::print(&second), printed);
    }
}

#[test]
fn every_allowed_error_of_a_division_survives_printing() {
    let mut divider = module("define float @f(float %x) { %q = fdiv float %x, %x ret float %q }");
    for ulp_tenths in 0..=u8::MAX {
        let body = divider.functions[FunctionId(0)].body.as_mut().unwrap();
        let division = body.blocks[Body::ENTRY].insts[0];
        body[division].op = Op::FDiv { ulp_tenths };
        let reread = module(&wavec_ir::print(&divider));
        assert_eq!(
            reread.functions[FunctionId(0)].body.as_ref().unwrap()[division].op,
            Op::FDiv { ulp_tenths }
        );
    }
}

#[test]
fn a_damaged_module_is_an_error_with_a_place_or_a_module_that_prints() {
    let mut rng = Rng::with_seed(2);
    let tokens: Vec<_> =
        SAMPLE.as_bytes().split_inclusive(|byte| b" \n(,".contains(byte)).collect();
    let mut accepted = 0;
    for _ in 0..10_000 {
        let mut damaged = tokens.clone();
        let at = rng.usize(..damaged.len());
        match rng.u32(..5) {
            0 => drop(damaged.remove(at)),
            1 => damaged.insert(at, pick(&mut rng, &tokens)),
            2 => damaged[at] = pick(&mut rng, &tokens),
            3 => damaged.truncate(at),
            _ => {}
        }
        let mut source = damaged.concat();
        if damaged == tokens {
            let at = rng.usize(..source.len());
            source[at] = if rng.bool() { rng.u8(..) } else { rng.u8(b'0'..=b'9') };
        }
        match checked(&source) {
            Ok(module) => {
                let printed = wavec_ir::print(&module);
                checked(printed.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{printed}"));
                accepted += 1;
            }
            Err(error) => {
                let lines = source.split(|&byte| byte == b'\n').count() as u32;
                assert!((1..=lines).contains(&error.line), "{error}");
            }
        }
    }
    assert!((100..5000).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn a_use_is_accepted_exactly_when_no_path_to_it_avoids_its_definition() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..1000 {
        let count = rng.usize(2..10);
        let edges: Vec<_> =
            (0..count).map(|_| [rng.usize(1..count), rng.usize(1..count)]).collect();
        let (definition, user) = (rng.usize(..count), rng.usize(..count));
        let function = |operand: &str| {
            let blocks = edges.iter().enumerate().map(|(block, [a, b])| {
                let defines = if block == definition { "%v = xor i1 %c, true\n" } else { "" };
                let condition = if block == user { operand } else { "%c" };
                format!("b{block}:\n{defines}br i1 {condition}, label %b{a}, label %b{b}\n")
            });
            format!("define void @f(i1 %c) {{\n{}}}", blocks.collect::<String>())
        };
        let (mut seen, mut work) = (vec![false; count], vec![0]);
        while let Some(block) = work.pop() {
            if block != definition && !std::mem::replace(&mut seen[block], true) {
                work.extend(edges[block]);
            }
        }
        assert_eq!(checked(function("%v").as_bytes()).is_ok(), !seen[user], "{}", function("%v"));

        let module = module(&function("%c"));
        let cfg = Cfg::new(module.functions[FunctionId(0)].body.as_ref().unwrap());
        if cfg.is_reachable(user.into()) && cfg.is_reachable(definition.into()) {
            assert_eq!(
                Dominators::new(&cfg).dominates(definition.into(), user.into()),
                !seen[user]
            );
        }
    }
}
