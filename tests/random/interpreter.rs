//! Runs the text of a random program, one work-item after another. It shares no code with wavec or its emulator, and
//! reads only what the generator writes: one instruction on each line.
//!
//! A pointer is the number of a memory above 64 bits of offset. A function's is its own number.

use crate::numbers::{self, Cast, Operation, mask};
use std::collections::HashMap;

type Value = [u128; 8];

const OUTPUT: u128 = 0;
const INPUT: u128 = 1 << 64;
const LDS: u128 = 2 << 64;
const PRIVATE: u128 = 3 << 64;

#[derive(Clone, Copy, Default)]
struct Shape {
    bits: u32,
    len: usize,
}

enum Kind {
    Elementwise(Operation),
    Cast(Cast),
    Compare(bool, String),
    /// One of the rest, by its keyword.
    Named(&'static str),
    Atomic(Operation),
}

struct Instruction {
    kind: Kind,
    result: usize,
    /// Of the result, and of the first operand.
    shapes: [Shape; 2],
    /// A label's slot holds the place of its first instruction.
    operands: Vec<usize>,
}

#[derive(Default)]
struct Function {
    parameters: Vec<usize>,
    instructions: Vec<Instruction>,
    /// The values of a fresh frame, in which constants and labels are set.
    slots: Vec<Value>,
    names: HashMap<String, usize>,
}

const KEYWORDS: [&str; 17] = [
    "select",
    "phi",
    "br",
    "switch",
    "ret",
    "load",
    "store",
    "getelementptr",
    "bitcast",
    "addrspacecast",
    "alloca",
    "extractelement",
    "insertelement",
    "shufflevector",
    "call",
    "memcpy",
    "workitem",
];

fn shape(word: &str) -> Option<Shape> {
    let bits = match word {
        "half" => 16,
        "float" => 32,
        "double" => 64,
        "ptr" | "label" | "void" => 128,
        _ => word.strip_prefix('i')?.parse().ok()?,
    };
    Some(Shape { bits, len: 1 })
}

impl Function {
    fn slot(&mut self, value: Value) -> usize {
        self.slots.push(value);
        self.slots.len() - 1
    }

    fn named(&mut self, name: &str) -> usize {
        let next = self.slots.len();
        let slot = *self.names.entry(name.into()).or_insert(next);
        self.slots.resize(self.slots.len().max(slot + 1), [0; 8]);
        slot
    }

    /// The types that a line names, and its operands, each with the type that came before it.
    fn scan(&mut self, words: &[&str]) -> (Vec<Shape>, Vec<(usize, Shape)>) {
        let (mut types, mut operands, mut words) =
            (Vec::new(), Vec::new(), words.iter().copied().peekable());
        let mut ty = Shape::default();
        while let Some(word) = words.next() {
            let number = |word: &str| match word {
                "true" | "false" => Some(u128::from(word == "true")),
                _ if word.contains('.') => {
                    word.parse().ok().map(|real| numbers::from_real(real, ty.bits))
                }
                _ => word.parse().ok(),
            };
            let slot = match word {
                "addrspace" | "align" => (words.next(), None).1,
                "splat" => words.nth(1).and_then(number).map(|it| self.slot([it; 8])),
                "@lds" => Some(self.slot([LDS; 8])),
                _ if word.starts_with('%') => Some(self.named(&word[1..])),
                _ => word
                    .strip_prefix("@f")
                    .map_or_else(|| number(word), |it| it.parse().ok())
                    .map(|it| self.slot([it; 8])),
            };
            operands.extend(slot.map(|it| (it, ty)));
            let len = word.strip_prefix('<').and_then(|it| it.parse().ok());
            let element =
                if len.is_some() { words.nth(1) } else { Some(word.trim_start_matches('<')) };
            if let Some(element) = element.and_then(shape) {
                ty = Shape { len: len.unwrap_or(1), ..element };
                types.push(ty);
            }
        }
        (types, operands)
    }

    fn add(&mut self, words: &[&str]) {
        let (result, words) = if words[1] == "=" {
            (self.named(&words[0][1..]), &words[2..])
        } else {
            (self.named(""), words)
        };
        let intrinsic = words.iter().find_map(|it| it.strip_prefix("@llvm.")).map(|name| {
            let parts = name.trim_start_matches("amdgcn.").split('.');
            parts
                .take_while(|it| !it.ends_with(|c: char| c.is_ascii_digit()))
                .collect::<Vec<_>>()
                .join(".")
        });
        let name = intrinsic.as_deref().unwrap_or(words[0]);
        let (types, operands) = self.scan(words);
        let is_cast = words.contains(&"to");
        let kind = match name {
            "icmp" | "fcmp" => Kind::Compare(name == "fcmp", words[1].into()),
            "atomicrmw" => Kind::Atomic(numbers::operation(words[1]).unwrap()),
            "make.buffer.rsrc" => Kind::Named("addrspacecast"),
            _ if let Some(keyword) =
                KEYWORDS.iter().find(|&&it| name.split('.').next() == Some(it)) =>
            {
                Kind::Named(keyword)
            }
            _ if let Some(operation) = numbers::operation(name).filter(|_| !is_cast) => {
                Kind::Elementwise(operation)
            }
            _ => Kind::Cast(numbers::cast(name).unwrap_or_else(|| panic!("`{name}` is not known"))),
        };
        let made = if is_cast || name == "atomicrmw" { types.last() } else { types.first() };
        let shapes =
            [made.copied(), operands.first().map(|it| it.1)].map(Option::unwrap_or_default);
        self.instructions.push(Instruction {
            kind,
            result,
            shapes,
            operands: operands.iter().map(|it| it.0).collect(),
        });
    }
}

fn parse(text: &str) -> Vec<Function> {
    let mut functions: Vec<Function> = Vec::new();
    for line in text.lines().filter(|line| !line.starts_with([';', '@', '}'])) {
        let words: Vec<_> =
            line.split([' ', ',', '(', ')', '[', ']', '>']).filter(|it| !it.is_empty()).collect();
        functions.extend((words.first() == Some(&"define")).then(Function::default));
        let Some(function) = functions.last_mut() else { continue };
        match words[..] {
            [] => {}
            ["define", ..] => {
                function.parameters = words
                    .iter()
                    .filter_map(|it| Some(function.named(it.strip_prefix('%')?)))
                    .collect()
            }
            [label] => {
                let slot = function.named(label.trim_end_matches(':'));
                function.slots[slot][0] = function.instructions.len() as u128;
            }
            _ => function.add(&words),
        }
    }
    functions
}

struct Machine<'a> {
    functions: &'a [Function],
    memories: [Vec<u8>; 4],
    item: u128,
}

impl Machine<'_> {
    fn bytes(&mut self, pointer: u128, size: usize) -> &mut [u8] {
        &mut self.memories[(pointer >> 64) as usize][pointer as u64 as usize..][..size]
    }

    fn load(&mut self, pointer: u128, Shape { bits, len }: Shape) -> Value {
        let (mut value, size) = ([0; 8], bits as usize / 8);
        for (element, bytes) in value.iter_mut().zip(self.bytes(pointer, size * len).chunks(size)) {
            *element = bytes.iter().rev().fold(0, |all, &byte| all << 8 | u128::from(byte));
        }
        value
    }

    fn store(&mut self, pointer: u128, Shape { bits, len }: Shape, value: &Value) {
        let size = bits as usize / 8;
        let elements = self.bytes(pointer, size * len).chunks_mut(size).zip(value);
        elements.for_each(|(bytes, element)| bytes.copy_from_slice(&element.to_le_bytes()[..size]));
    }

    fn call(&mut self, function: usize, arguments: &[Value]) -> Value {
        let Function { parameters, instructions, slots, .. } = &self.functions[function];
        let mut slots = slots.clone();
        parameters.iter().zip(arguments).for_each(|(&slot, &value)| slots[slot] = value);
        let (mut at, mut block) = (0, 0);
        loop {
            let Instruction { kind, result, shapes: [to, from], operands } = &instructions[at];
            let get = |nth: usize| operands.get(nth).map_or(&[0; 8], |&it| &slots[it]);
            let each = |function: &dyn Fn(usize) -> u128| {
                std::array::from_fn(
                    |it| if it < from.len { function(it) & mask(to.bits) } else { 0 },
                )
            };
            let mut next = None;
            slots[*result] = match *kind {
                Kind::Elementwise(operation) => {
                    each(&|it| operation(&[0, 1, 2].map(|nth| get(nth)[it]), from.bits))
                }
                Kind::Cast(cast) => each(&|it| cast(get(0)[it], from.bits, to.bits)),
                Kind::Compare(is_float, ref how) => each(&|it| {
                    numbers::compare(is_float, how, [get(0)[it], get(1)[it]], from.bits).into()
                }),
                Kind::Atomic(operation) => {
                    let old = self.load(get(0)[0], *to);
                    self.store(get(0)[0], *to, &[operation(&[old[0], get(1)[0], 0], to.bits); 8]);
                    old
                }
                Kind::Named(keyword) => match keyword {
                    "select" => {
                        std::array::from_fn(|it| get(2 - get(0)[it.min(from.len - 1)] as usize)[it])
                    }
                    "bitcast" => {
                        let bit = |at: usize| {
                            get(0)[at / from.bits as usize] >> (at % from.bits as usize) & 1
                        };
                        let element = |it: usize| {
                            (0..to.bits as usize)
                                .map(|at| bit(it * to.bits as usize + at) << at)
                                .sum()
                        };
                        std::array::from_fn(|it| if it < to.len { element(it) } else { 0 })
                    }
                    "extractelement" => [get(0)[get(1)[0] as usize]; 8],
                    "insertelement" => std::array::from_fn(|it| {
                        if it as u128 == get(2)[0] { get(1)[0] } else { get(0)[it] }
                    }),
                    "shufflevector" => std::array::from_fn(|it| {
                        get(get(2 + it)[0] as usize / from.len)[get(2 + it)[0] as usize % from.len]
                    }),
                    "addrspacecast" => *get(0),
                    "getelementptr" => [get(0)[0] + get(1)[0]; 8],
                    "alloca" => [PRIVATE; 8],
                    "workitem" => [self.item; 8],
                    "load" => self.load(get(0)[0], *to),
                    "store" => (self.store(get(1)[0], *from, get(0)), [0; 8]).1,
                    "memcpy" => {
                        let bytes = self.bytes(get(1)[0], get(2)[0] as usize).to_vec();
                        (self.bytes(get(0)[0], bytes.len()).copy_from_slice(&bytes), [0; 8]).1
                    }
                    "call" => self.call(
                        get(0)[0] as usize,
                        &(1..operands.len()).map(|it| *get(it)).collect::<Vec<_>>(),
                    ),
                    "ret" => return *get(0),
                    "br" => {
                        (
                            next =
                                Some(if operands.len() == 1 { 0 } else { 2 - get(0)[0] as usize }),
                            [0; 8],
                        )
                            .1
                    }
                    _ => {
                        (
                            next = Some(
                                (2..operands.len())
                                    .step_by(2)
                                    .find(|&it| get(it)[0] == get(0)[0])
                                    .map_or(1, |it| it + 1),
                            ),
                            [0; 8],
                        )
                            .1
                    }
                },
            };
            at += 1;
            if let Some(label) = next {
                at = slots[operands[label]][0] as usize;
                let phis = instructions[at..]
                    .iter()
                    .take_while(|it| matches!(it.kind, Kind::Named("phi")));
                let incoming = |phi: &Instruction| {
                    slots[phi.operands.chunks(2).find(|it| slots[it[1]][0] == block).unwrap()[0]]
                };
                let values: Vec<_> = phis.map(|phi| (phi.result, incoming(phi))).collect();
                (block, at) = (at as u128, at + values.len());
                values.into_iter().for_each(|(slot, value)| slots[slot] = value);
            }
        }
    }
}

/// What `items` work-items of `@f0` leave in `output`.
pub fn run(text: &str, items: usize, output: &[u8], input: &[u8]) -> Vec<u8> {
    let (functions, spare) = (parse(text), || vec![0; 1 << 15]);
    let mut machine = Machine {
        functions: &functions,
        memories: [output.into(), input.into(), spare(), spare()],
        item: 0,
    };
    for item in 0..items {
        machine.item = item as u128;
        machine.call(0, &[[OUTPUT; 8], [INPUT; 8]]);
    }
    std::mem::take(&mut machine.memories[0])
}
