//! Random functions over a few variables: how they are made, what they compute, and their IR.
//!
//! Variables are allocas, so that the compiler finds their phis itself. The first few start out
//! uniform and are only computed from one another, so that they stay so until control diverges.

use fastrand::Rng;
use std::fmt::Write;

const UNIFORM: usize = 3;
const FLAGS: usize = 4;
const ARITHMETIC: [&str; 6] = ["add", "sub", "mul", "xor", "or", "and"];
const LOGIC: [&str; 3] = ["and", "or", "xor"];

enum Statement {
    /// `to = (a op b) + constant`
    Compute {
        to: usize,
        op: usize,
        a: usize,
        b: usize,
        constant: u32,
    },
    /// `flag = a & mask != 0`
    Test {
        flag: usize,
        a: usize,
        mask: u32,
    },
    Logic {
        flag: usize,
        op: usize,
        a: usize,
        b: usize,
    },
    Choose {
        to: usize,
        flag: usize,
        a: usize,
        b: usize,
    },
    Call {
        to: usize,
        a: usize,
    },
}

enum Exit {
    Jump(usize),
    Branch(usize, [usize; 2]),
    /// Goes back while the flag is as wanted, but never four times in a row; else to the next block.
    Repeat {
        flag: Option<usize>,
        to: usize,
    },
    Switch(usize, [usize; 4]),
    Return,
}

/// A function of one uniform and one per-lane dword.
pub struct Program {
    variables: usize,
    blocks: Vec<(Vec<Statement>, Exit)>,
    callee: Option<Box<Program>>,
}

impl Program {
    pub fn new(rng: &mut Rng, may_call: bool) -> Self {
        let callee = (may_call && rng.u8(..4) == 0).then(|| Box::new(Self::new(rng, false)));
        let variables = if rng.u8(..6) == 0 { 40 } else { 6 };
        let count = rng.usize(2..18);
        let reach = rng.usize(2..8);
        let block = |index: usize| {
            let statements = (0..rng.usize(..variables / 2 + 1))
                .map(|_| statement(rng, variables, callee.is_some()));
            let statements = statements.collect();
            let later = [(); 4].map(|()| (index + rng.usize(1..=reach)).min(count - 1));
            let flag = rng.usize(..FLAGS);
            let exit = match rng.u8(..16) {
                _ if index == count - 1 => Exit::Return,
                0 if index > 2 => Exit::Return,
                1 | 2 => Exit::Jump(later[0]),
                3 => Exit::Switch(rng.usize(..6), later),
                4..9 => Exit::Repeat {
                    flag: rng.bool().then_some(flag),
                    to: index.saturating_sub(rng.usize(..reach)),
                },
                _ if rng.bool() => Exit::Branch(flag, [index + 1, later[0]]),
                _ => Exit::Branch(flag, [later[0], index + 1]),
            };
            (statements, exit)
        };
        Self { variables, blocks: (0..count).map(block).collect(), callee }
    }

    /// The result, or `None` if it takes more than `steps` blocks.
    pub fn evaluate(&self, uniform: u32, lane: u32, steps: &mut u32) -> Option<u32> {
        let start =
            |index| (if index < UNIFORM { uniform } else { lane }).wrapping_mul(factor(index));
        let mut v: Vec<u32> = (0..self.variables).map(start).collect();
        let mut flags: [bool; FLAGS] = std::array::from_fn(|flag| v[flag + 1] & 4 != 0);
        let mut rounds = vec![0u32; self.blocks.len()];
        let mut block = 0;
        loop {
            *steps = steps.checked_sub(1)?;
            for statement in &self.blocks[block].0 {
                match *statement {
                    Statement::Compute { to, op, a, b, constant } => {
                        let (a, b) = (v[a], v[b]);
                        let results = [
                            a.wrapping_add(b),
                            a.wrapping_sub(b),
                            a.wrapping_mul(b),
                            a ^ b,
                            a | b,
                            a & b,
                        ];
                        v[to] = results[op].wrapping_add(constant);
                    }
                    Statement::Test { flag, a, mask } => flags[flag] = v[a] & mask != 0,
                    Statement::Logic { flag, op, a, b } => {
                        let (a, b) = (flags[a], flags[b]);
                        flags[flag] = [a & b, a | b, a ^ b][op];
                    }
                    Statement::Choose { to, flag, a, b } => {
                        v[to] = v[if flags[flag] { a } else { b }]
                    }
                    Statement::Call { to, a } => {
                        v[to] = self.callee.as_ref().unwrap().evaluate(v[0], v[a], steps)?;
                    }
                }
            }
            block = match self.blocks[block].1 {
                Exit::Jump(to) => to,
                Exit::Branch(flag, [yes, no]) => {
                    if flags[flag] {
                        yes
                    } else {
                        no
                    }
                }
                Exit::Repeat { flag, to } => {
                    rounds[block] += 1;
                    let again =
                        !rounds[block].is_multiple_of(4) && flag.is_none_or(|flag| flags[flag]);
                    if again { to } else { block + 1 }
                }
                Exit::Switch(on, targets) => targets[v[on] as usize % 4],
                Exit::Return => {
                    let all = v.into_iter().chain(flags.map(u32::from));
                    return Some(
                        all.fold(0, |sum: u32, value| sum.wrapping_mul(31).wrapping_add(value)),
                    );
                }
            };
        }
    }

    /// The definition of `i32 @name(i32 %uniform, i32 %lane)`, and of what it calls.
    pub fn ir(&self, name: &str, attribute: &str) -> String {
        let mut text = Text::default();
        let mut out =
            self.callee.as_ref().map_or(String::new(), |callee| callee.ir("callee", "noinline"));
        text.line(format!("define internal i32 @{name}(i32 %uniform, i32 %lane) {attribute} {{"));
        for index in 0..self.variables {
            let from = if index < UNIFORM { "%uniform" } else { "%lane" };
            let start = text.value(format!("mul i32 {from}, {}", factor(index) as i32));
            text.declare("i32", &format!("v{index}"), &start);
        }
        for flag in 0..FLAGS {
            let start = text.test(flag + 1, 4);
            text.declare("i1", &format!("f{flag}"), &start);
        }
        (0..self.blocks.len()).for_each(|block| text.declare("i32", &format!("r{block}"), "0"));
        text.line("br label %b0".into());
        for (index, (statements, exit)) in self.blocks.iter().enumerate() {
            text.line(format!("b{index}:"));
            statements.iter().for_each(|statement| text.statement(statement));
            text.exit(index, exit);
        }
        text.line("end:".into());
        let mut sum = "0".to_owned();
        for index in 0..self.variables + FLAGS {
            let value = match index.checked_sub(self.variables) {
                None => text.variable(index),
                Some(flag) => {
                    let flag = text.flag(flag);
                    text.value(format!("zext i1 {flag} to i32"))
                }
            };
            let scaled = text.value(format!("mul i32 {sum}, 31"));
            sum = text.value(format!("add i32 {scaled}, {value}"));
        }
        writeln!(out, "{}ret i32 {sum}\n}}", text.lines).unwrap();
        out
    }
}

fn factor(index: usize) -> u32 {
    (2 * index as u32 + 1).wrapping_mul(0x9e37_79b1)
}

fn statement(rng: &mut Rng, variables: usize, may_call: bool) -> Statement {
    let (variables, flags) = if rng.bool() { (UNIFORM, 2) } else { (variables, FLAGS) };
    let [to, a, b] = [(); 3].map(|()| rng.usize(..variables));
    let to = if variables > UNIFORM { to.max(UNIFORM) } else { to };
    let flag = rng.usize(flags - 2..flags);
    match rng.u8(..10) {
        0..3 => Statement::Test { flag, a, mask: rng.u32(1..8) << rng.u32(..20) },
        3 => Statement::Logic {
            flag,
            op: rng.usize(..3),
            a: rng.usize(..flags),
            b: rng.usize(..flags),
        },
        4 => Statement::Choose { to, flag, a, b },
        5 if may_call => Statement::Call { to, a },
        _ => Statement::Compute {
            to,
            op: rng.usize(..6),
            a,
            b,
            constant: rng.u32(..) >> rng.u32(1..32),
        },
    }
}

#[derive(Default)]
struct Text {
    lines: String,
    values: u32,
}

impl Text {
    fn line(&mut self, line: String) {
        writeln!(self.lines, "{line}").unwrap();
    }

    fn value(&mut self, definition: String) -> String {
        self.values += 1;
        let name = format!("%t{}", self.values);
        self.line(format!("{name} = {definition}"));
        name
    }

    fn declare(&mut self, ty: &str, name: &str, start: &str) {
        self.line(format!("%{name} = alloca {ty}, addrspace(5)"));
        self.line(format!("store {ty} {start}, ptr addrspace(5) %{name}"));
    }

    fn variable(&mut self, index: usize) -> String {
        self.value(format!("load i32, ptr addrspace(5) %v{index}"))
    }

    fn flag(&mut self, index: usize) -> String {
        self.value(format!("load i1, ptr addrspace(5) %f{index}"))
    }

    fn masked(&mut self, index: usize, mask: u32) -> String {
        let value = self.variable(index);
        self.value(format!("and i32 {value}, {mask}"))
    }

    fn test(&mut self, index: usize, mask: u32) -> String {
        let bits = self.masked(index, mask);
        self.value(format!("icmp ne i32 {bits}, 0"))
    }

    fn statement(&mut self, statement: &Statement) {
        let (ty, place, value) = match *statement {
            Statement::Compute { to, op, a, b, constant } => {
                let (a, b) = (self.variable(a), self.variable(b));
                let both = self.value(format!("{} i32 {a}, {b}", ARITHMETIC[op]));
                ("i32", format!("v{to}"), self.value(format!("add i32 {both}, {constant}")))
            }
            Statement::Test { flag, a, mask } => ("i1", format!("f{flag}"), self.test(a, mask)),
            Statement::Logic { flag, op, a, b } => {
                let (a, b) = (self.flag(a), self.flag(b));
                ("i1", format!("f{flag}"), self.value(format!("{} i1 {a}, {b}", LOGIC[op])))
            }
            Statement::Choose { to, flag, a, b } => {
                let (flag, a, b) = (self.flag(flag), self.variable(a), self.variable(b));
                ("i32", format!("v{to}"), self.value(format!("select i1 {flag}, i32 {a}, i32 {b}")))
            }
            Statement::Call { to, a } => {
                let (uniform, lane) = (self.variable(0), self.variable(a));
                (
                    "i32",
                    format!("v{to}"),
                    self.value(format!("call i32 @callee(i32 {uniform}, i32 {lane})")),
                )
            }
        };
        self.line(format!("store {ty} {value}, ptr addrspace(5) %{place}"));
    }

    fn exit(&mut self, block: usize, exit: &Exit) {
        let line = match *exit {
            Exit::Jump(to) => format!("br label %b{to}"),
            Exit::Branch(flag, [yes, no]) => {
                format!("br i1 {}, label %b{yes}, label %b{no}", self.flag(flag))
            }
            Exit::Repeat { flag, to } => {
                let before = self.value(format!("load i32, ptr addrspace(5) %r{block}"));
                let rounds = self.value(format!("add i32 {before}, 1"));
                self.line(format!("store i32 {rounds}, ptr addrspace(5) %r{block}"));
                let phase = self.value(format!("and i32 {rounds}, 3"));
                let mut again = self.value(format!("icmp ne i32 {phase}, 0"));
                if let Some(flag) = flag {
                    let flag = self.flag(flag);
                    again = self.value(format!("and i1 {again}, {flag}"));
                }
                format!("br i1 {again}, label %b{to}, label %b{}", block + 1)
            }
            Exit::Switch(on, [a, b, c, d]) => format!(
                "switch i32 {}, label %b{d} [ i32 0, label %b{a} i32 1, label %b{b} i32 2, label %b{c} ]",
                self.masked(on, 3)
            ),
            Exit::Return => "br label %end".into(),
        };
        self.line(line);
    }
}
