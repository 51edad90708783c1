//! One operation, tried on many values and with its operands in every kind of place.
//!
//! Each choice of places is a kernel. Every element travels in a slot of 16 bytes, above whose low
//! bits an operand has junk. Results are compared as bits, so the sign of a zero counts.

use crate::{Arg, Launch, Program, Ty};
use fastrand::Rng;
use std::fmt::Write;

const SLOT: u32 = 16;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Divergent,
    Uniform,
    Constant,
}

/// Instructions that define `%r` from `$a`, `$b` and `$c`, element by element.
pub struct Operation {
    instructions: String,
    operands: Vec<Ty>,
    result: Ty,
    ulp: u32,
    last_constants: Vec<u128>,
}

/// The operands of one element, and its result.
type Case = (Vec<u128>, u128);

impl Operation {
    pub fn new(instructions: &str, operands: &[Ty], result: Ty) -> Self {
        let (instructions, operands) = (instructions.into(), operands.into());
        Self { instructions, operands, result, ulp: 0, last_constants: Vec::new() }
    }

    /// `word ty $a, $b`
    pub fn binary(word: &str, ty: Ty, result: Ty) -> Self {
        Self::new(&format!("%r = {word} {ty} $a, $b"), &[ty, ty], result)
    }

    /// `word from $a to to`
    pub fn conversion(word: &str, from: Ty, to: Ty) -> Self {
        Self::new(&format!("%r = {word} {from} $a to {to}"), &[from], to)
    }

    /// A call of `llvm.name` with `count` operands of its result's type.
    pub fn intrinsic(name: &str, ty: Ty, count: usize) -> Self {
        let args: Vec<_> =
            ["$a", "$b", "$c"][..count].iter().map(|arg| format!("{ty} {arg}")).collect();
        let call = format!("%r = call {ty} @llvm.{name}.{}({})", ty.mangled(), args.join(", "));
        Self::new(&call, &vec![ty; count], ty)
    }

    /// Lets a float result be this many representable steps off.
    #[must_use]
    pub fn within(self, ulp: u32) -> Self {
        Self { ulp, ..self }
    }

    /// Also tries each of these as a constant last operand.
    #[must_use]
    pub fn with_constants(self, constants: impl IntoIterator<Item = u128>) -> Self {
        Self { last_constants: constants.into_iter().collect(), ..self }
    }

    /// Compares the operation with `meaning`, which gives `None` where the IR promises nothing.
    pub fn run(&self, meaning: impl Fn(&[u128]) -> Option<u128>) -> Result<(), String> {
        let seed = self
            .instructions
            .bytes()
            .fold(0u64, |seed, byte| seed.rotate_left(7) ^ u64::from(byte));
        let mut rng = Rng::with_seed(seed);
        let (mut source, mut launches) = (String::new(), Vec::new());
        for (index, (places, last)) in self.choices().into_iter().enumerate() {
            let Some(cases) = self.cases(&places, last, &meaning, &mut rng) else {
                assert!(
                    places.contains(&Place::Constant),
                    "no valid operands: {}",
                    self.instructions
                );
                continue;
            };
            let letters = places.iter().map(|&place| ['v', 's', 'k'][place as usize]);
            let name = format!("{}_{index}", letters.collect::<String>());
            source += &self.kernel(&name, &places, &cases);
            launches.push(self.launch(&name, &places, &cases, &mut rng));
        }
        let program = launches.into_iter().fold(Program::new(&source), Program::launch);
        program.run(true).map_err(|failure| format!("{}\n  {failure}", self.instructions))
    }

    /// The places of the operands in each kernel, and the constant that it must use, if any.
    fn choices(&self) -> Vec<(Vec<Place>, Option<u128>)> {
        use Place::*;
        let with_last = |others, last| [vec![others; self.operands.len() - 1], vec![last]].concat();
        let mut pairs = vec![(Divergent, Divergent), (Uniform, Uniform), (Constant, Constant)];
        if self.operands.len() > 1 {
            pairs.extend([(Divergent, Uniform), (Divergent, Constant), (Uniform, Constant)]);
        }
        if self.operands.len() > 1 && !self.result.is_vector() {
            pairs.extend([(Uniform, Divergent), (Constant, Divergent), (Divergent, Constant)]);
        }
        let asked = self.last_constants.iter().flat_map(|&constant| {
            [Divergent, Uniform].map(|others| (with_last(others, Constant), Some(constant)))
        });
        pairs
            .into_iter()
            .map(|(others, last)| (with_last(others, last), None))
            .chain(asked)
            .collect()
    }

    /// The elements of one kernel's runs, or `None` if its constants admit no valid operands.
    fn cases(
        &self,
        places: &[Place],
        last: Option<u128>,
        meaning: impl Fn(&[u128]) -> Option<u128>,
        rng: &mut Rng,
    ) -> Option<Vec<Case>> {
        let runs = match places {
            _ if places.contains(&Place::Uniform) => 24,
            _ if places.contains(&Place::Divergent) => 96,
            _ => 1,
        };
        let lanes = self.result.lanes() as usize;
        let mut cases: Vec<Case> = Vec::new();
        for index in 0..runs * lanes {
            let first_run = cases.get(index % lanes).map(|case| &case.0);
            let mut attempt = || {
                let mut operands: Vec<_> = self.operands.iter().map(|ty| ty.sample(rng)).collect();
                if self.operands.get(1) == self.operands.first() && rng.u32(..8) == 0 {
                    operands[1] = operands[0];
                }
                for (index, operand) in operands.iter_mut().enumerate() {
                    match (first_run, last) {
                        (Some(first), _) if places[index] == Place::Constant => {
                            *operand = first[index]
                        }
                        (_, Some(last)) if index + 1 == places.len() => {
                            *operand = last & self.operands[index].mask();
                        }
                        _ => {}
                    }
                }
                meaning(&operands).map(|result| (operands, result & self.result.mask()))
            };
            let case = (0..500).find_map(|_| attempt())?;
            cases.push(case);
        }
        Some(cases)
    }

    /// With a uniform operand, one work-item loops over the runs. Otherwise each takes one run.
    fn kernel(&self, name: &str, places: &[Place], cases: &[Case]) -> String {
        let (lanes, result) = (self.result.lanes(), self.result);
        let turns = if places.contains(&Place::Uniform) { cases.len() as u32 / lanes } else { 1 };
        let mut text = format!(
            "define amdgpu_kernel void @{name}(ptr addrspace(1) %out, ptr addrspace(4) %in) {{
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %turn.next, %loop ]
  %run = add i32 %turn, %item\n"
        );
        let mut instructions = self.instructions.clone();
        for (index, (&place, &ty)) in places.iter().zip(&self.operands).enumerate() {
            let value = match place {
                Place::Constant => constant(ty, cases.iter().map(|case| case.0[index])),
                Place::Uniform => self.load(&mut text, index, "%turn"),
                Place::Divergent => self.load(&mut text, index, "%run"),
            };
            instructions = instructions.replace(["$a", "$b", "$c"][index], &value);
        }
        writeln!(text, "  {instructions}").unwrap();
        let (element, int, slot) =
            (result.element(), format!("i{}", result.bits), self.result_slot());
        for lane in 0..lanes {
            let mut value = "%r".to_string();
            let mut step = |what: &str, instruction: &dyn Fn(&str) -> String| {
                writeln!(text, "  %r.{lane}.{what} = {}", instruction(&value)).unwrap();
                value = format!("%r.{lane}.{what}");
            };
            if result.is_vector() {
                step("element", &|r| format!("extractelement {result} {r}, i32 {lane}"));
            }
            if result.is_float() {
                let float =
                    if result.is_vector() { format!("%r.{lane}.element") } else { "%r".into() };
                step("nan", &|r| format!("fcmp uno {element} {r}, {r}"));
                step("bits", &|_| format!("bitcast {element} {float} to {int}"));
                step("tidy", &|r| format!("select i1 %r.{lane}.nan, {int} -1, {int} {r}"));
            }
            if result.bits < slot {
                step("wide", &|r| format!("zext {int} {r} to i{slot}"));
            }
            let at = format!(
                "getelementptr [{lanes} x i{slot}], ptr addrspace(1) %out, i32 %run, i32 {lane}"
            );
            writeln!(
                text,
                "  %r.{lane}.at = {at}\n  store i{slot} {value}, ptr addrspace(1) %r.{lane}.at"
            )
            .unwrap();
        }
        text + &format!(
            "  %turn.next = add i32 %turn, 1
  %turn.more = icmp ult i32 %turn.next, {turns}
  br i1 %turn.more, label %loop, label %exit
exit:
  ret void
}}\n\n"
        )
    }

    /// Appends the instructions that fetch an operand of the run `run`, and gives its name.
    fn load(&self, text: &mut String, operand: usize, run: &str) -> String {
        let (ty, count) = (self.operands[operand], self.operands.len());
        let (lanes, loaded) = (ty.lanes(), ty.bits.next_power_of_two().max(32));
        let mut whole = "poison".to_string();
        for lane in 0..lanes {
            let mut value = String::new();
            let mut step = |what: &str, instruction: &dyn Fn(&str) -> String| {
                writeln!(text, "  %in.{operand}.{lane}.{what} = {}", instruction(&value)).unwrap();
                value = format!("%in.{operand}.{lane}.{what}");
            };
            let row = format!("[{lanes} x [{count} x [{SLOT} x i8]]]");
            step("at", &|_| {
                format!(
                    "getelementptr {row}, ptr addrspace(4) %in, i32 {run}, i32 {lane}, i32 {operand}"
                )
            });
            step("slot", &|at| format!("load i{loaded}, ptr addrspace(4) {at}"));
            if ty.bits < loaded {
                step("bits", &|slot| format!("trunc i{loaded} {slot} to i{}", ty.bits));
            }
            if ty.is_float() {
                step("float", &|bits| format!("bitcast i{} {bits} to {}", ty.bits, ty.element()));
            }
            if ty.is_vector() {
                step("vector", &|new| {
                    format!("insertelement {ty} {whole}, {} {new}, i32 {lane}", ty.element())
                });
            }
            whole = value;
        }
        whole
    }

    /// The bits in which one element of the result is stored.
    fn result_slot(&self) -> u32 {
        let least = if self.ulp == 0 { 32 } else { 0 };
        self.result.bits.next_power_of_two().max(least)
    }

    fn launch(&self, name: &str, places: &[Place], cases: &[Case], rng: &mut Rng) -> Launch {
        let (result, slot) = (self.result, self.result_slot());
        let operands = cases.iter().flat_map(|case| case.0.iter().zip(&self.operands));
        let inputs: Vec<u8> = operands
            .flat_map(|(bits, ty)| (bits | rng.u128(..) & !ty.mask()).to_le_bytes())
            .collect();
        let tidy = |bits| {
            if result.is_float() && result.float(bits).is_nan() { result.mask() } else { bits }
        };
        let wanted: Vec<u8> = cases
            .iter()
            .flat_map(|case| tidy(case.1).to_le_bytes().into_iter().take(slot as usize / 8))
            .collect();
        let ty = if self.ulp == 0 { format!("u{}", slot.min(64)) } else { format!("f{slot}") };
        let items =
            if places.contains(&Place::Uniform) { 1 } else { cases.len() as u32 / result.lanes() };
        Launch::new(name, items, [Arg::output_bytes(&ty, &wanted, self.ulp), Arg::input(&inputs)])
    }

    /// Panics with every failure among `results`, so that one does not hide the others.
    #[track_caller]
    pub fn check_all(results: impl IntoIterator<Item = Result<(), String>>) {
        let failures: Vec<_> = results.into_iter().filter_map(Result::err).collect();
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    }
}

fn constant(ty: Ty, elements: impl Iterator<Item = u128>) -> String {
    let mut literals = elements.take(ty.lanes() as usize).map(|bits| ty.literal(bits));
    if !ty.is_vector() {
        return literals.next().unwrap();
    }
    let elements: Vec<_> = literals.map(|literal| format!("{} {literal}", ty.element())).collect();
    format!("<{}>", elements.join(", "))
}
