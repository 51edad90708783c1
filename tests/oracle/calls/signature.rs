//! A random signature, with a caller and a callee that pass every value through it.

use super::types::Type;
use super::values::{Body, Buffer, LANES, Value};
use fastrand::Rng;
use serde_json::json;

const CELLS: &str = "ptr addrspace(1) %cells";

/// Allows more registers than any callee has, since those must fit the largest work-group.
const SMALL_GROUP: &str = r#""amdgpu-flat-work-group-size"="1,64""#;

#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Plain,
    InReg,
    SignExt,
    ZeroExt,
    ByVal,
    ByRef,
    Sret,
}

struct Param {
    value: Value,
    passing: Passing,
}

impl Param {
    fn random(rng: &mut Rng, buffer: &mut Buffer, choices: &[Passing]) -> Self {
        let ty = Type::random(rng, 2);
        let is_narrow = matches!(ty, Type::Scalar(it) if it.is_integer() && it.bits < 32);
        let passing = match *rng.choice(choices).unwrap() {
            Passing::Plain if is_narrow => {
                rng.choice([Passing::Plain, Passing::SignExt, Passing::ZeroExt]).unwrap()
            }
            other => other,
        };
        let value = buffer.add(rng, ty, passing == Passing::InReg, passing == Passing::SignExt);
        Self { value, passing }
    }

    fn is_in_memory(&self) -> bool {
        matches!(self.passing, Passing::ByVal | Passing::ByRef | Passing::Sret)
    }

    fn attribute(&self) -> String {
        let ty = &self.value.ty;
        match self.passing {
            Passing::Plain => String::new(),
            Passing::InReg => "inreg".into(),
            Passing::SignExt => "signext".into(),
            Passing::ZeroExt => "zeroext".into(),
            Passing::ByVal => format!("byval({ty})"),
            Passing::ByRef => format!("byref({ty})"),
            Passing::Sret => format!("sret({ty})"),
        }
    }

    fn with_name(&self, name: &str) -> String {
        match self.is_in_memory() {
            true => format!("ptr addrspace(5) {} {name}", self.attribute()),
            false => format!("{} {} {name}", self.value.ty, self.attribute()),
        }
    }
}

/// Numbers to hold in registers, a third of them uniform.
fn numbers(rng: &mut Rng, buffer: &mut Buffer, count: usize) -> Vec<Value> {
    (0..count).map(|index| buffer.add(rng, Type::I32, index % 3 == 0, false)).collect()
}

/// A function that uses more registers than a callee may. A kernel sets as many aside for a callee
/// from another module.
pub fn ballast() -> String {
    let (rng, buffer) = (&mut Rng::with_seed(0), &mut Buffer::default());
    let values: Vec<_> = (0..380).map(|at| buffer.add(rng, Type::I32, at < 110, false)).collect();
    let mut body = Body::default();
    let names = body.hold(&values);
    body.release(&values, &names);
    format!("define void @ballast({CELLS}) {SMALL_GROUP} {{\n{}  ret void\n}}\n", body.text)
}

/// The same for llc, which is slow on the other.
pub const LLC_BALLAST: &str = r#"
define void @ballast() {
  call void asm sideeffect "", "~{v255},~{s99},~{vcc}"()
  ret void
}
"#;

pub struct Signature {
    pub seed: u64,
    convention: &'static str,
    visibility: &'static str,
    params: Vec<Param>,
    /// Where `%cells` stands among the parameters.
    cells_position: usize,
    result: Option<Param>,
    /// What each side holds in registers, the caller across the call.
    held: [Vec<Value>; 2],
    /// The convention of a function between the kernel and the callee.
    middle: Option<&'static str>,
    buffer: Buffer,
}

impl Signature {
    pub fn random(seed: u64, conventions: &[&'static str]) -> Self {
        use Passing::*;
        let (rng, mut buffer) = (&mut Rng::with_seed(seed), Buffer::default());
        let (result, sret) = match rng.u32(..8) {
            0 => (None, None),
            1 => (None, Some(Param::random(rng, &mut buffer, &[Sret]))),
            _ => (Some(Param::random(rng, &mut buffer, &[Plain])), None),
        };
        let choices: &[_] = match rng.u32(..4) {
            0 => &[Plain, Plain, Plain, InReg],
            1 => &[Plain, Plain, ByVal, ByRef],
            _ => &[Plain],
        };
        let (mut params, count) = (Vec::from_iter(sret), rng.usize(..12));
        let cells_position = params.len() + rng.usize(..=count);
        params.extend((0..count).map(|_| Param::random(rng, &mut buffer, choices)));
        let held = [(); 2].map(|()| {
            let count = rng.choice([0, 0, 6, 60]).unwrap();
            numbers(rng, &mut buffer, count)
        });
        Self {
            seed,
            convention: rng.choice(conventions).copied().unwrap(),
            visibility: rng.choice(["hidden", ""]).unwrap(),
            middle: rng.choice(conventions).copied().filter(|_| rng.bool()),
            params,
            cells_position,
            result,
            held,
            buffer,
        }
    }

    /// What follows `define` or `call`, with these names for the arguments.
    fn head(&self, names: &[String]) -> String {
        let params = self.params.iter().zip(names);
        let mut list: Vec<_> = params.map(|(param, name)| param.with_name(name)).collect();
        list.insert(self.cells_position, CELLS.into());
        let result = self.result.as_ref().map(|it| format!("{} {}", it.attribute(), it.value.ty));
        let result = result.unwrap_or("void".into());
        format!("{} {result} @callee{}({})", self.convention, self.seed, list.join(", "))
    }

    fn parameter_names(&self) -> Vec<String> {
        (0..self.params.len()).map(|index| format!("%p{index}")).collect()
    }

    pub fn declaration(&self) -> String {
        format!("{} {}", self.visibility, self.head(&self.parameter_names()))
    }

    pub fn callee(&self) -> String {
        let mut body = Body::default();
        let held = body.hold(&self.held[1]);
        body.release(&self.held[1], &held);
        for (param, mut name) in self.params.iter().zip(self.parameter_names()) {
            let ty = &param.value.ty;
            if param.passing == Passing::Sret {
                let value = body.read(&param.value);
                body.act(format!("store {ty} {value}, ptr addrspace(5) {name}"));
                continue;
            } else if param.is_in_memory() {
                name = body.define(format!("load {ty}, ptr addrspace(5) {name}"));
            }
            body.write(&param.value, &name);
        }
        let result =
            self.result.as_ref().map(|it| format!("{} {}", it.value.ty, body.read(&it.value)));
        body.act(format!("ret {}", result.unwrap_or("void".into())));
        format!("define {} {{\n{}}}\n", self.declaration(), body.text)
    }

    fn call(&self) -> String {
        let mut body = Body::default();
        let held = body.hold(&self.held[0]);
        let pass = |param: &Param| {
            let ty = &param.value.ty;
            if !param.is_in_memory() {
                return body.read(&param.value);
            }
            let room = body.define(format!("alloca {ty}, addrspace(5)"));
            if param.passing != Passing::Sret {
                let value = body.read(&param.value);
                body.act(format!("store {ty} {value}, ptr addrspace(5) {room}"));
            }
            room
        };
        let names: Vec<_> = self.params.iter().map(pass).collect();
        let call = format!("call {}", self.head(&names));
        match &self.result {
            Some(result) => {
                let name = body.define(call);
                body.write(&result.value, &name);
            }
            None => body.act(call),
        }
        if let Some(Param { value, passing: Passing::Sret }) = self.params.first() {
            let name = body.define(format!("load {}, ptr addrspace(5) {}", value.ty, names[0]));
            body.write(value, &name);
        }
        body.release(&self.held[0], &held);
        body.text
    }

    pub fn caller(&self) -> String {
        let (seed, stride, mut call) = (self.seed, self.buffer.lane_bytes(), self.call());
        let mut text = format!("declare {}\n", self.declaration());
        if let Some(convention) = self.middle {
            let head = format!("{convention} void @middle{seed}({CELLS})");
            text += &format!("define internal {head} noinline {{\n{call}  ret void\n}}\n");
            call = format!("  call {head}\n");
        }
        text + &format!(
            "define amdgpu_kernel void @kernel{seed}(ptr addrspace(1) %buffer) {SMALL_GROUP} {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %cells = getelementptr [{stride} x i8], ptr addrspace(1) %buffer, i32 %lane
{call}  ret void
}}
"
        )
    }

    pub fn launches(&self) -> String {
        let [before, after] = self.buffer.before_and_after();
        let expect = json!({ "type": "u32", "data": after });
        let buffer = json!({ "buffer": before.len() / 2, "init": before, "expect": expect });
        let (kernel, size) = (format!("kernel{}", self.seed), [LANES, 1, 1]);
        let launch = json!({ "name": kernel, "kernel": kernel, "grid": size, "block": size, "args": [buffer] });
        json!({ "launches": [launch] }).to_string()
    }
}
