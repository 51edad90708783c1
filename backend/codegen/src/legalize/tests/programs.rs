//! Random programs over integers and vectors of every width, whose results legalizing must keep.
//!
//! Each is grown beside the values that it computes from one input, so that it has no undefined
//! operation and can carry whichever flags happen to hold.

use super::machine::{holds, run};
use super::{awkward, cut, legalize, signed};
use std::collections::BTreeSet;
use std::fmt::Write;
use wavec_ir::IntPredicate::*;

const WIDTHS: [u32; 18] = [1, 5, 8, 8, 16, 16, 24, 32, 32, 32, 32, 40, 64, 64, 64, 64, 96, 128];

const INSTRUCTIONS: [&str; 13] = [
    "add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem",
];
const INTRINSICS: [&str; 20] = [
    "smin",
    "smax",
    "umin",
    "umax",
    "uadd.sat",
    "sadd.sat",
    "usub.sat",
    "ssub.sat",
    "ushl.sat",
    "sshl.sat",
    "abs",
    "ctlz",
    "cttz",
    "ctpop",
    "bswap",
    "bitreverse",
    "fshl",
    "fshr",
    "scmp",
    "ucmp",
];

#[derive(Clone, Copy, PartialEq)]
struct Shape {
    bits: u32,
    lanes: u32,
}

impl Shape {
    fn scalar(bits: u32) -> Self {
        Self { bits, lanes: 1 }
    }

    fn total(self) -> u32 {
        self.bits * self.lanes
    }

    fn name(self) -> String {
        let Self { bits, lanes } = self;
        if lanes == 1 { format!("i{bits}") } else { format!("<{lanes} x i{bits}>") }
    }
}

#[derive(Clone)]
struct Known {
    shape: Shape,
    name: String,
    lanes: Vec<u128>,
}

impl Known {
    fn typed(&self) -> String {
        format!("{} {}", self.shape.name(), self.name)
    }

    fn joined(&self) -> u128 {
        self.lanes
            .iter()
            .rev()
            .fold(0, |all, lane| all.checked_shl(self.shape.bits).unwrap_or(0) | lane)
    }
}

fn lanes_of(joined: u128, shape: Shape) -> Vec<u128> {
    (0..shape.lanes).map(|lane| cut(joined >> (lane * shape.bits), shape.bits)).collect()
}

/// The result of an operation, and whether it is `nuw` and `nsw`; `None` where it is undefined.
fn evaluate(op: &str, bits: u32, [a, b, c]: [u128; 3]) -> Option<(u128, bool, bool)> {
    let (sa, sb, spare) = (signed(a, bits), signed(b, bits), 128 - bits);
    let (most, greatest) = (cut(u128::MAX, bits), i128::MAX >> spare);
    let amount = (b < bits.into()).then_some(b as u32);
    let divisor = (b != 0 && bits <= 64 && !(sa == !greatest && sb == -1)).then_some(b);
    let wrapping = |result: u128, unsigned: Option<u128>, exact: Option<i128>| {
        Some((
            cut(result, bits),
            unsigned == Some(cut(result, bits)),
            exact == Some(signed(result, bits)),
        ))
    };
    let by = (c % u128::from(bits)) as u32;
    let result = match op {
        "add" => return wrapping(a.wrapping_add(b), a.checked_add(b), sa.checked_add(sb)),
        "sub" => return wrapping(a.wrapping_sub(b), a.checked_sub(b), sa.checked_sub(sb)),
        "mul" => return wrapping(a.wrapping_mul(b), a.checked_mul(b), sa.checked_mul(sb)),
        "shl" => {
            let result = cut(a << amount?, bits);
            return Some((result, result >> b == a, signed(result, bits) >> b == sa));
        }
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "lshr" => a >> amount?,
        "ashr" => (sa >> amount?) as u128,
        "udiv" => a / divisor?,
        "urem" => a % divisor?,
        "sdiv" => divisor.map(|_| sa / sb)? as u128,
        "srem" => divisor.map(|_| sa % sb)? as u128,
        "smin" => sa.min(sb) as u128,
        "smax" => sa.max(sb) as u128,
        "umin" => a.min(b),
        "umax" => a.max(b),
        "uadd.sat" => a.saturating_add(b).min(most),
        "usub.sat" => a.saturating_sub(b),
        "sadd.sat" => sa.saturating_add(sb).clamp(!greatest, greatest) as u128,
        "ssub.sat" => sa.saturating_sub(sb).clamp(!greatest, greatest) as u128,
        "ushl.sat" | "sshl.sat" => match (evaluate("shl", bits, [a, b, c])?, op) {
            ((result, true, _), "ushl.sat") | ((result, _, true), "sshl.sat") => result,
            (_, "ushl.sat") => most,
            _ => (greatest ^ sa >> 127) as u128,
        },
        "abs" => sa.unsigned_abs(),
        "ctlz" => (a.leading_zeros() - spare).into(),
        "cttz" => a.trailing_zeros().min(bits).into(),
        "ctpop" => a.count_ones().into(),
        "bswap" => bits.is_multiple_of(16).then(|| a.swap_bytes() >> spare)?,
        "bitreverse" => a.reverse_bits() >> spare,
        "fshl" => a << by | b.checked_shr(bits - by).unwrap_or(0),
        "fshr" => b >> by | a.checked_shl(bits - by).unwrap_or(0),
        "scmp" => (bits > 1).then_some(sa.cmp(&sb) as i128)? as u128,
        _ => (bits > 1).then_some(a.cmp(&b) as i128)? as u128,
    };
    Some((cut(result, bits), false, false))
}

struct Program {
    random: fastrand::Rng,
    text: String,
    declarations: BTreeSet<String>,
    params: Vec<Known>,
    values: Vec<Known>,
}

impl Program {
    fn shape(&mut self, vectors: bool) -> Shape {
        let bits = WIDTHS[self.random.usize(..WIDTHS.len())];
        Shape { bits, lanes: if vectors { self.random.u32(1..=(128 / bits).min(16)) } else { 1 } }
    }

    fn define(&mut self, shape: Shape, expression: String, lanes: Vec<u128>) -> Known {
        let known = Known { shape, name: format!("%v{}", self.values.len()), lanes };
        writeln!(self.text, "  {} = {expression}", known.name).unwrap();
        self.declarations.insert(super::declaration(&expression.replace(", i1 false", ", i1 0")));
        self.values.push(known.clone());
        known
    }

    /// A constant or a new parameter.
    fn fresh(&mut self, shape: Shape, is_constant: bool, below: Option<u32>) -> Known {
        let lane = |_| match below {
            Some(bound) => self.random.u128(..u128::from(bound)),
            None => awkward(&mut self.random, shape.bits),
        };
        let lanes: Vec<_> = (0..shape.lanes).map(lane).collect();
        let elements: Vec<_> = lanes.iter().map(|lane| format!("i{} {lane}", shape.bits)).collect();
        let name = match shape.lanes {
            _ if !is_constant => format!("%p{}", self.params.len()),
            1 => lanes[0].to_string(),
            _ => format!("<{}>", elements.join(", ")),
        };
        let known = Known { shape, name, lanes };
        self.params.extend((!is_constant).then(|| known.clone()));
        known
    }

    fn operand(&mut self, shape: Shape, may_be_constant: bool) -> Known {
        let earlier = self
            .values
            .iter()
            .rev()
            .filter(|known| known.shape == shape)
            .nth(self.random.usize(..3))
            .cloned();
        match (earlier, self.random.u8(..4)) {
            (_, 0 | 1) if may_be_constant => self.fresh(shape, true, None),
            (Some(known), _) => known,
            _ => self.fresh(shape, false, None),
        }
    }

    fn index(&mut self, shape: Shape, bound: u32) -> Known {
        let is_constant = self.random.u8(..4) != 0;
        self.fresh(shape, is_constant, Some(bound))
    }

    fn arithmetic(&mut self, a: Known) -> Option<Known> {
        let (shape, is_call) = (a.shape, self.random.u8(..4) == 0);
        let op = *self.random.choice(if is_call { &INTRINSICS[..] } else { &INSTRUCTIONS[..] })?;
        let b = if op.contains("sh") && !op.starts_with('f') {
            self.index(shape, shape.bits)
        } else {
            self.operand(shape, !is_call || shape.lanes == 1)
        };
        let c = self.operand(shape, shape.lanes == 1);
        let (a, b) = if self.random.u8(..6) == 0 { (b, a) } else { (a, b) };
        let lane =
            |lane: usize| evaluate(op, shape.bits, [a.lanes[lane], b.lanes[lane], c.lanes[lane]]);
        let results: Vec<_> = (0..a.lanes.len()).map(lane).collect::<Option<_>>()?;
        let expression = if is_call {
            let args = match op {
                "abs" | "ctlz" | "cttz" => format!("{}, i1 false", a.typed()),
                "ctpop" | "bswap" | "bitreverse" => a.typed(),
                "fshl" | "fshr" => format!("{}, {}, {}", a.typed(), b.typed(), c.typed()),
                _ => format!("{}, {}", a.typed(), b.typed()),
            };
            if args.contains("<i") {
                return None;
            }
            format!("call {} @llvm.{op}.v{}i{}({args})", shape.name(), shape.lanes, shape.bits)
        } else {
            let pairs = || a.lanes.iter().zip(&b.lanes);
            let flags = [
                ("nuw ", results.iter().all(|result| result.1)),
                ("nsw ", results.iter().all(|result| result.2)),
                ("disjoint ", op == "or" && pairs().all(|(a, b)| a & b == 0)),
                ("exact ", op == "udiv" && pairs().all(|(a, b)| a % b == 0)),
                (
                    "exact ",
                    op == "sdiv"
                        && pairs()
                            .all(|(&a, &b)| signed(a, shape.bits) % signed(b, shape.bits) == 0),
                ),
            ];
            let flags: String = flags
                .iter()
                .filter(|flag| flag.1 && self.random.u8(..4) != 0)
                .map(|flag| flag.0)
                .collect();
            format!("{op} {flags}{}, {}", a.typed(), b.name)
        };
        Some(self.define(shape, expression, results.iter().map(|result| result.0).collect()))
    }

    fn resize(&mut self, a: Known, bits: u32) -> Option<Known> {
        let shape = Shape { bits, ..a.shape };
        if bits == a.shape.bits || shape.total() > 128 {
            return (bits == a.shape.bits).then_some(a);
        }
        let op =
            if bits < a.shape.bits { "trunc" } else { self.random.choice(["zext", "sext"])? };
        let lane =
            |&lane| cut(if op == "sext" { signed(lane, a.shape.bits) as u128 } else { lane }, bits);
        let lanes = a.lanes.iter().map(lane).collect();
        Some(self.define(shape, format!("{op} {} to {}", a.typed(), shape.name()), lanes))
    }

    fn compare_and_select(&mut self, a: Known) -> Option<Known> {
        let (b, predicate) = (
            self.operand(a.shape, true),
            self.random.choice([Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge])?,
        );
        let lanes = a
            .lanes
            .iter()
            .zip(&b.lanes)
            .map(|(&x, &y)| holds(predicate, x, y, a.shape.bits).into())
            .collect();
        let text =
            format!("icmp {} {}, {}", format!("{predicate:?}").to_lowercase(), a.typed(), b.name);
        let mut condition = self.define(Shape { bits: 1, ..a.shape }, text, lanes);
        match self.random.u8(..4) {
            0 => return Some(condition),
            1 => condition = self.operand(Shape::scalar(1), false),
            _ => {}
        }
        let (a, b) = if self.random.bool() {
            (a, b)
        } else {
            (self.operand(a.shape, true), self.operand(a.shape, true))
        };
        let lane =
            |lane| [&b, &a][condition.lanes[lane % condition.lanes.len()] as usize].lanes[lane];
        let lanes = (0..a.lanes.len()).map(lane).collect();
        Some(self.define(
            a.shape,
            format!("select {}, {}, {}", condition.typed(), a.typed(), b.typed()),
            lanes,
        ))
    }

    fn rearrange(&mut self, a: Known) -> Option<Known> {
        let (element, count) = (Shape::scalar(a.shape.bits), a.shape.lanes);
        let choice = if count == 1 { 0 } else { self.random.u8(..4) };
        let index = self.index(Shape::scalar(32), count);
        let at = index.lanes[0] as usize;
        Some(match choice {
            0 => {
                let bits = self.shape(false).bits;
                let shape = Shape { bits, lanes: a.shape.total() / bits };
                (shape.total() == a.shape.total()).then_some(())?;
                self.define(
                    shape,
                    format!("bitcast {} to {}", a.typed(), shape.name()),
                    lanes_of(a.joined(), shape),
                )
            }
            1 => self.define(
                element,
                format!("extractelement {}, {}", a.typed(), index.typed()),
                vec![a.lanes[at]],
            ),
            2 => {
                let (new, mut lanes) = (self.operand(element, true), a.lanes.clone());
                lanes[at] = new.lanes[0];
                self.define(
                    a.shape,
                    format!("insertelement {}, {}, {}", a.typed(), new.typed(), index.typed()),
                    lanes,
                )
            }
            _ => {
                let shape =
                    Shape { lanes: self.random.u32(2..=(128 / element.bits).min(16)), ..element };
                let (b, order) = (
                    self.operand(a.shape, true),
                    self.fresh(Shape { bits: 32, ..shape }, true, Some(2 * count)),
                );
                let both = [&a.lanes[..], &b.lanes[..]].concat();
                let lanes = order.lanes.iter().map(|&index| both[index as usize]).collect();
                self.define(
                    shape,
                    format!("shufflevector {}, {}, {}", a.typed(), b.typed(), order.typed()),
                    lanes,
                )
            }
        })
    }

    /// Uses `a` as an index into global memory or LDS, and gives the address.
    fn address(&mut self, a: Known) -> Option<Known> {
        (a.shape.lanes == 1).then_some(())?;
        let ((space, bits), size) =
            (self.random.choice([(1, 64), (3, 32)])?, self.random.choice([1, 4, 12])?);
        let (a, base) = (self.resize(a, bits)?, self.operand(Shape::scalar(bits), true));
        let (name, pointer) =
            (format!("%a{}", self.values.len()), format!("ptr addrspace({space})"));
        let exact = a.lanes[0] * size + base.lanes[0];
        let flag = if cut(exact, bits) == exact { "nuw" } else { "" };
        writeln!(self.text, "  {name} = inttoptr {} to {pointer}", base.typed()).unwrap();
        writeln!(
            self.text,
            "  {name}.end = getelementptr {flag} [{size} x i8], {pointer} {name}, {}",
            a.typed()
        )
        .unwrap();
        Some(self.define(
            base.shape,
            format!("ptrtoint {pointer} {name}.end to i{bits}"),
            vec![cut(exact, bits)],
        ))
    }
}

fn check_program(seed: u64, vectors: bool) {
    let random = fastrand::Rng::with_seed(seed);
    let mut program = Program {
        random,
        text: String::new(),
        declarations: BTreeSet::new(),
        params: Vec::new(),
        values: Vec::new(),
    };
    let shape = program.shape(vectors);
    let mut last = program.fresh(shape, false, None);
    for _ in 0..program.random.u8(1..12) {
        let (a, bits) = (last.clone(), program.shape(false).bits);
        let next = match program.random.u8(..if vectors { 16 } else { 11 }) {
            0..=5 => program.arithmetic(a),
            6..=8 => program.resize(a, bits),
            9 => program.compare_and_select(a),
            10 => program.address(a),
            _ => program.rearrange(a),
        };
        last = next.unwrap_or(last);
    }
    let Program { random, text, declarations, params, .. } = &mut program;
    let names: Vec<_> = params.iter().map(Known::typed).collect();
    let declarations: String = declarations.iter().map(String::as_str).collect();
    let text = format!(
        "define {} @f({}) {{\n{text}  ret {}\n}}\n{declarations}",
        last.shape.name(),
        names.join(", "),
        last.typed()
    );
    let with_noise = |param: &Known| {
        param.joined() | random.u128(..).checked_shl(param.shape.total()).unwrap_or(0)
    };
    let args: Vec<_> = params.iter().map(with_noise).collect();
    let result = std::panic::catch_unwind(|| cut(run(&legalize(&text), &args), last.shape.total()));
    assert_eq!(result.ok(), Some(last.joined()), "seed {seed}, arguments {args:x?}\n{text}");
}

const PROGRAMS: u64 = 3000;

#[test]
fn integer_programs_keep_their_results() {
    (0..PROGRAMS).for_each(|seed| check_program(seed, false));
}

#[test]
fn vector_programs_keep_their_results() {
    (0..PROGRAMS / 2).for_each(|seed| check_program(seed, true));
}
