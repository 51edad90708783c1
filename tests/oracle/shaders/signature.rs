//! Random kernels and shaders. Each stores every dword of the arguments that it uses to LDS, in
//! order, and returns values that it loads from there.

use fastrand::Rng;
use std::fmt::{self, Write};

/// A type's name and bits.
type Scalar = (&'static str, u32);

#[rustfmt::skip]
const ELEMENTS: &[Scalar] = &[
    ("i32", 32), ("i32", 32), ("float", 32), ("float", 32), ("i16", 16), ("half", 16), ("i8", 8),
    ("i64", 64), ("double", 64), ("ptr addrspace(1)", 64), ("ptr addrspace(3)", 32),
];
#[rustfmt::skip]
const OTHER_SCALARS: &[Scalar] = &[
    ("i1", 1), ("i48", 48), ("i96", 96), ("i128", 128), ("ptr addrspace(4)", 64),
    ("ptr addrspace(6)", 32), ("bfloat", 16),
];

/// What a kernel may read, as the end of its intrinsic, its type and the end of its attribute.
const KERNEL_INPUTS: &[(&str, Scalar, &str)] = &[
    ("dispatch.ptr", ("ptr addrspace(4)", 64), "dispatch-ptr"),
    ("dispatch.id", ("i64", 64), "dispatch-id"),
    ("workgroup.id.x", ("i32", 32), "workgroup-id-x"),
    ("workgroup.id.y", ("i32", 32), "workgroup-id-y"),
    ("workgroup.id.z", ("i32", 32), "workgroup-id-z"),
    ("workitem.id.x", ("i32", 32), "workitem-id-x"),
    ("workitem.id.y", ("i32", 32), "workitem-id-y"),
    ("workitem.id.z", ("i32", 32), "workitem-id-z"),
];

/// Within the argument and result registers of every shader, with room for the OS's own.
const MOST_SCALAR_DWORDS: u32 = 30;
const MOST_VECTOR_DWORDS: u32 = 60;

enum Type {
    Scalar(Scalar),
    Vector(u32, Scalar),
    Array(u32, Box<Type>),
    Struct(Vec<Type>),
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Scalar((name, _)) => f.write_str(name),
            Self::Vector(count, (name, _)) => write!(f, "<{count} x {name}>"),
            Self::Array(count, member) => write!(f, "[{count} x {member}]"),
            Self::Struct(members) => {
                let members: Vec<_> = members.iter().map(Type::to_string).collect();
                write!(f, "{{ {} }}", members.join(", "))
            }
        }
    }
}

impl Type {
    fn random(random: &mut Rng, depth: u32) -> Self {
        let element = *random.choice(ELEMENTS).unwrap();
        match random.u32(..if depth == 0 { 8 } else { 11 }) {
            0..4 => Self::Scalar(element),
            4 => Self::Scalar(*random.choice(OTHER_SCALARS).unwrap()),
            5..8 => Self::Vector(random.u32(2..=4), element),
            8 => Self::Array(random.u32(1..=3), Box::new(Self::random(random, depth - 1))),
            _ => Self::Struct(
                (0..random.u32(1..=3)).map(|_| Self::random(random, depth - 1)).collect(),
            ),
        }
    }

    /// A type of at most `room` dwords, which are then taken.
    fn fitting(random: &mut Rng, room: &mut u32) -> Option<Self> {
        let ty = Self::random(random, 2);
        *room = room.checked_sub(ty.dwords())?;
        Some(ty)
    }

    fn members(&self) -> Vec<&Type> {
        match self {
            Self::Array(count, member) => vec![member; *count as usize],
            Self::Struct(members) => members.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// At most.
    fn dwords(&self) -> u32 {
        match self {
            Self::Scalar((_, bits)) => bits.div_ceil(32),
            Self::Vector(count, (_, bits)) => count * bits.div_ceil(32),
            _ => self.members().into_iter().map(Type::dwords).sum(),
        }
    }
}

struct Body {
    text: String,
    lds: String,
}

impl Body {
    fn add(&mut self, instruction: String) -> String {
        let name = format!("%t{}", self.text.len());
        _ = writeln!(self.text, "  {name} = {instruction}");
        name
    }

    fn cast(&mut self, op: &str, from: &str, value: String, to: &str) -> String {
        if from == to { value } else { self.add(format!("{op} {from} {value} to {to}")) }
    }

    fn store(&mut self, ty: &Type, value: String) {
        match *ty {
            Type::Scalar((name, bits)) => {
                let dwords = bits.div_ceil(32);
                let (exact, padded) = (format!("i{bits}"), format!("i{}", 32 * dwords));
                let op = if name.starts_with("ptr") { "ptrtoint" } else { "bitcast" };
                let value = self.cast(op, name, value, &exact);
                let value = self.cast("zext", &exact, value, &padded);
                if dwords > 1 {
                    let parts = Type::Vector(dwords, ("i32", 32));
                    let value = self.cast("bitcast", &padded, value, &parts.to_string());
                    return self.store(&parts, value);
                }
                _ = writeln!(self.text, "  store volatile i32 {value}, {}", self.lds);
            }
            Type::Vector(count, element) => (0..count).for_each(|lane| {
                let part = self.add(format!("extractelement {ty} {value}, i32 {lane}"));
                self.store(&Type::Scalar(element), part);
            }),
            _ => ty.members().into_iter().enumerate().for_each(|(index, member)| {
                let part = self.add(format!("extractvalue {ty} {value}, {index}"));
                self.store(member, part);
            }),
        }
    }

    fn load(&mut self, ty: &Type) -> String {
        match *ty {
            Type::Scalar((name, bits)) => {
                let dwords = bits.div_ceil(32);
                let (exact, padded) = (format!("i{bits}"), format!("i{}", 32 * dwords));
                let value = if dwords > 1 {
                    let parts = Type::Vector(dwords, ("i32", 32));
                    let value = self.load(&parts);
                    self.cast("bitcast", &parts.to_string(), value, &padded)
                } else {
                    self.add(format!("load volatile i32, {}", self.lds))
                };
                let value = self.cast("trunc", &padded, value, &exact);
                let op = if name.starts_with("ptr") { "inttoptr" } else { "bitcast" };
                self.cast(op, &exact, value, name)
            }
            Type::Vector(count, element) => (0..count).fold("poison".into(), |whole, lane| {
                let part = self.load(&Type::Scalar(element));
                self.add(format!("insertelement {ty} {whole}, {} {part}, i32 {lane}", element.0))
            }),
            _ => (0..).zip(ty.members()).fold("poison".into(), |whole, (index, member)| {
                let part = self.load(member);
                self.add(format!("insertvalue {ty} {whole}, {member} {part}, {index}"))
            }),
        }
    }

    /// Reads some inputs, and gives attributes that rule out some of the others.
    fn read_kernel_inputs(&mut self, random: &mut Rng) -> Vec<String> {
        let mut unused = vec!["queue-ptr", "flat-scratch-init"];
        for &(name, ty, attribute) in KERNEL_INPUTS {
            if random.bool() {
                let value = self.add(format!("call {} @llvm.amdgcn.{name}()", ty.0));
                self.store(&Type::Scalar(ty), value);
            } else {
                unused.push(attribute);
            }
        }
        if random.bool() {
            let hidden = self.add("call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()".into());
            let value = self.add(format!("load i32, ptr addrspace(4) {hidden}"));
            self.store(&Type::Scalar(ELEMENTS[0]), value);
        } else {
            unused.push("implicitarg-ptr");
        }
        unused.retain(|_| random.bool());
        // llc keeps a work-group's id unless its cluster's is ruled out too.
        let names = unused.iter().flat_map(|&it| [it.into(), it.replace("workgroup", "cluster")]);
        names.map(|name| format!("\"amdgpu-no-{name}\"")).collect()
    }
}

/// What every module needs.
pub fn declarations() -> String {
    let inputs = KERNEL_INPUTS.iter().map(|input| (input.0, input.1.0));
    let all = inputs.chain([("implicitarg.ptr", "ptr addrspace(4)")]);
    all.map(|(name, ty)| format!("declare {ty} @llvm.amdgcn.{name}()\n")).collect()
}

/// The function `@{stage}`, of the convention `amdgpu_{stage}`.
pub fn function(random: &mut Rng, stage: &str) -> String {
    let mut body = Body { text: String::new(), lds: format!("ptr addrspace(3) @{stage}.lds") };
    let (mut params, mut attributes) = (Vec::new(), Vec::new());
    if random.u8(..3) == 0 {
        let slot = body.add("alloca i32, addrspace(5)".into());
        _ = writeln!(body.text, "  store volatile i32 1, ptr addrspace(5) {slot}");
    }
    let (mut scalar_room, mut vector_room) = (MOST_SCALAR_DWORDS, MOST_VECTOR_DWORDS);
    let used_in_four = random.u8(1..=4);
    for index in 0..random.u32(..24) {
        let inreg = stage != "kernel" && random.u8(..3) == 0;
        let room = if inreg { &mut scalar_room } else { &mut vector_room };
        let Some(ty) = Type::fitting(random, room) else { continue };
        params.push(format!("{ty}{} %a{index}", if inreg { " inreg" } else { "" }));
        if random.u8(..4) < used_in_four {
            body.store(&ty, format!("%a{index}"));
        }
    }

    let mut room = MOST_SCALAR_DWORDS;
    let count = if stage == "kernel" { 0 } else { random.u32(..4) };
    let mut results: Vec<_> = (0..count).filter_map(|_| Type::fitting(random, &mut room)).collect();
    let result = if results.len() > 1 { Some(Type::Struct(results)) } else { results.pop() };
    let returned = result.as_ref().map_or("void".into(), |ty| format!("{ty} {}", body.load(ty)));
    let result = result.map_or("void".into(), |ty| ty.to_string());

    if stage == "kernel" {
        attributes = body.read_kernel_inputs(random);
    }
    let named = random.u16(..) & random.u16(..) & random.u16(..);
    let optional = [
        format!("\"InitialPSInputAddr\"=\"{named}\""),
        "\"amdgpu-git-ptr-high\"=\"0x1234\"".into(),
        "\"denormal-fp-math-f32\"=\"preserve-sign,preserve-sign\"".into(),
        "\"amdgpu-dx10-clamp\"=\"false\"".into(),
        format!("\"amdgpu-ieee\"=\"{}\"", random.bool()),
    ];
    attributes.extend(optional.into_iter().filter(|_| random.u8(..3) == 0));
    format!(
        "@{stage}.lds = internal addrspace(3) global [{} x i32] poison\n\
         define amdgpu_{stage} {result} @{stage}({}) {} {{\n{}  ret {returned}\n}}\n",
        random.u32(1..2000),
        params.join(", "),
        attributes.join(" "),
        body.text
    )
}
