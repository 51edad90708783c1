//! Random nests of loops, written as a producer with no optimizer writes them, for tests.

use fastrand::Rng;
use std::fmt::Write;

/// The width of the second argument, which stands for a work-item's id.
pub const LANE_BITS: u32 = 6;

const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

struct Writer<'a> {
    rng: &'a mut Rng,
    text: String,
    /// The integers that dominate this point.
    values: Vec<String>,
    /// The sum of all that was loaded.
    total: String,
    block: String,
    names: u32,
    /// Whether numbers are so large that nothing can promise not to wrap.
    may_wrap: bool,
}

/// A function `@f(pointer, id, x, y)`, for [`arguments`].
pub fn random_nest(rng: &mut Rng, may_wrap: bool) -> String {
    let text = "define i32 @f(ptr addrspace(1) %p, i16 %id, i32 %x, i32 %y) {
                entry: %lane = zext i16 %id to i32\n";
    let values = ["%x", "%y", "%lane", "%lane"].map(String::from).into();
    let (text, total, block) = (text.into(), "0".into(), "entry".into());
    let mut writer = Writer { rng, text, values, total, block, names: 0, may_wrap };
    writer.statements(2);
    format!("{}ret i32 {}\n}}", writer.text, writer.total)
}

pub fn arguments(rng: &mut Rng, may_wrap: bool) -> [u128; 4] {
    let mut number = || {
        let edge = if may_wrap && rng.bool() { i32::MIN } else { 0 };
        u128::from(edge.wrapping_add(rng.i32(-9..9)) as u32)
    };
    [0x2000_0000, number() % (1 << LANE_BITS), number(), number()]
}

impl Writer<'_> {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn define(&mut self, what: String) -> String {
        let name = self.name("%v");
        writeln!(self.text, "{name} = {what}").unwrap();
        name
    }

    fn enter(&mut self, branch: String, block: &str) -> String {
        writeln!(self.text, "br {branch}\n{block}:").unwrap();
        std::mem::replace(&mut self.block, block.into())
    }

    fn value(&mut self) -> String {
        let recent = self.values.len().saturating_sub(if self.rng.bool() { 2 } else { 99 });
        self.values[self.rng.usize(recent..self.values.len())].clone()
    }

    fn flag(&mut self) -> &'static str {
        if !self.may_wrap && self.rng.u8(..5) > 0 { "nsw" } else { "" }
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.value();
        }
        let (a, flag, number) = (self.expression(depth - 1), self.flag(), self.rng.i32(-6..7));
        let what = match self.rng.u8(..12) {
            0..4 => format!("add {flag} i32 {a}, {}", self.expression(depth - 1)),
            4 => format!("sub {flag} i32 {a}, {}", self.value()),
            5 | 6 => format!("add {flag} i32 {a}, {number}"),
            7 => format!("mul {flag} i32 {a}, {number}"),
            8 => format!("mul {flag} i32 {a}, %y"),
            9 if self.may_wrap => format!("shl i32 {a}, {}", self.rng.u8(..32)),
            9 => format!("shl {flag} i32 {a}, 2"),
            _ => {
                let op = ["and", "or", "xor", "lshr", "ashr", "sdiv", "srem", "urem", "udiv"];
                format!("{} i32 {a}, {}", op[self.rng.usize(..op.len())], number + 7)
            }
        };
        self.define(what)
    }

    fn access(&mut self) {
        let depth = self.rng.u32(..4);
        let index = self.expression(depth);
        for _ in 0..self.rng.u8(1..4) {
            let (flag, step) = (self.flag(), self.rng.i32(-3..4));
            let index = self.define(format!("add {flag} i32 {index}, {step}"));
            let extend = if self.rng.u8(..4) == 0 { "zext" } else { "sext" };
            let wide = self.define(format!("{extend} i32 {index} to i64"));
            let at = self.define(format!("getelementptr i32, ptr addrspace(1) %p, i64 {wide}"));
            let loaded = self.define(format!("load i32, ptr addrspace(1) {at}"));
            self.total = self.define(format!("add i32 {}, {loaded}", self.total));
            if self.rng.u8(..3) == 0 {
                writeln!(self.text, "store i32 {}, ptr addrspace(1) {at}", self.total).unwrap();
            }
        }
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u8(1..4) {
            match self.rng.u8(..5) {
                0..3 if depth > 0 => self.repeat(depth - 1),
                3 => self.gate(),
                _ => self.access(),
            }
        }
    }

    fn gate(&mut self) {
        let (tested, predicate) = (self.expression(1), PREDICATES[self.rng.usize(..10)]);
        let bound = self.rng.i32(-2..12);
        let test = self.define(format!("icmp {predicate} i32 {tested}, {bound}"));
        let [open, join] = [(); 2].map(|()| self.name("b"));
        let from = self.enter(format!("i1 {test}, label %{open}, label %{join}"), &open);
        let total = self.total.clone();
        self.access();
        self.enter(format!("label %{join}"), &join);
        self.total = self.define(format!("phi i32 [{total}, %{from}], [{}, %{open}]", self.total));
    }

    fn repeat(&mut self, depth: u32) {
        let [header, inside, latch, exit] = [(); 4].map(|()| self.name("b"));
        let [counter, next, total, new_total] = [(); 4].map(|()| self.name("%v"));
        let (first, turns) =
            (self.rng.i32(-3..4), self.rng.i32(1..if depth == 0 { 38 } else { 6 }));
        let step = [1, 1, 2, -1, -3][self.rng.usize(..5)];
        let mut bound = (first + turns * step).to_string();
        let predicate = match (self.rng.u8(..4), step > 0) {
            (0, _) => "ne",
            (1, true) if first >= 0 => "ult",
            (2, true) => "sle",
            (2, false) => "sge",
            (_, true) => "slt",
            (_, false) => "sgt",
        };
        if predicate != "ne" && self.rng.u8(..3) == 0 {
            bound = self.define("and i32 %x, 7".into());
        }
        let (before, flag) = (self.enter(format!("label %{header}"), &header), self.flag());
        writeln!(
            self.text,
            "{counter} = phi i32 [{first}, %{before}], [{next}, %{latch}]
             {total} = phi i32 [{}, %{before}], [{new_total}, %{latch}]
             {next} = add {flag} i32 {counter}, {step}",
            self.total
        )
        .unwrap();
        let tests_first = self.rng.bool();
        let tested = if tests_first { &counter } else { &next };
        let test = self.define(format!("icmp {predicate} i32 {tested}, {bound}"));
        let way = |to: &str| format!("i1 {test}, label %{to}, label %{exit}");
        self.enter(if tests_first { way(&inside) } else { format!("label %{inside}") }, &inside);
        self.values.push(counter);
        let known = self.values.len();
        self.total.clone_from(&total);
        self.statements(depth);
        self.values.truncate(known - usize::from(self.rng.bool()));
        self.enter(format!("label %{latch}"), &latch);
        writeln!(self.text, "{new_total} = add i32 {}, 1", self.total).unwrap();
        self.enter(if tests_first { format!("label %{header}") } else { way(&header) }, &exit);
        self.total = if tests_first { total } else { new_total };
    }
}
