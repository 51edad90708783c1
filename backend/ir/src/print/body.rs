//! Blocks and instructions.

use super::constant::{float, widen};
use super::{Printer, join, name};
use crate::{Access, Block, Body, Flags, IdMap, Kind, Op, Ordering, Orders, Param, Signature};
use crate::{Space, SymbolId, Type, Value, spelling};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Naming {
    /// LLVM's numbers, so that equal bodies print alike.
    InOrder,
    ById,
}

pub(super) struct Names<'a> {
    body: &'a Body,
    /// `None` once the parameters are no longer those of the signature.
    declared: Option<&'a [Param]>,
    naming: Naming,
    values: IdMap<Value, u32>,
    blocks: IdMap<Block, u32>,
}

impl<'a> Names<'a> {
    pub fn new(body: &'a Body, signature: &'a Signature, naming: Naming) -> Self {
        let types = body.params.iter().map(|&param| body[param].ty);
        let is_declared = types.eq(signature.params.iter().map(|param| param.ty));
        let declared = is_declared.then_some(&signature.params[..]);
        let values = IdMap::filled(body.values.len(), u32::MAX);
        let mut names = Self { body, declared, naming, values, blocks: IdMap::default() };
        let mut numbers = 0..;
        let mut next = || numbers.next().unwrap_or_default();
        for &param in &body.params {
            if names.given(param).is_none() {
                names.values[param] = next();
            }
        }
        for block in body.blocks.iter() {
            names.blocks.push(next());
            for &inst in block.insts.iter().filter(|&&inst| body[inst].ty != Type::VOID) {
                names.values[inst] = next();
            }
        }
        names
    }

    fn declaration(&self, value: Value) -> Option<&Param> {
        let Op::Param(index) = self.body[value].op else { return None };
        self.declared?.get(index as usize)
    }

    fn given(&self, value: Value) -> Option<&str> {
        self.declaration(value)?.name.as_deref().filter(|_| self.naming == Naming::InOrder)
    }

    pub fn params(&self) -> impl Iterator<Item = (Param, String)> {
        self.body.params.iter().map(|&value| {
            let param = self.declaration(value).cloned();
            (param.unwrap_or(Param::new(self.body[value].ty)), self.value(value))
        })
    }

    fn value(&self, value: Value) -> String {
        match (self.given(value), self.naming) {
            (Some(given), _) => format!("%{}", name(given)),
            (None, Naming::InOrder) => format!("%{}", self.values[value]),
            (None, Naming::ById) => format!("%v{}", value.0),
        }
    }

    fn block(&self, block: Block) -> String {
        match self.naming {
            Naming::InOrder => self.blocks[block].to_string(),
            Naming::ById => format!("b{}", block.0),
        }
    }
}

impl Printer<'_> {
    pub(super) fn body(&mut self, names: &Names) {
        self.out += " {\n";
        for block in names.body.blocks.ids() {
            put!(self, "{}:\n", names.block(block));
            for &inst in &names.body.blocks[block].insts {
                let text = self.instruction(names, block, inst);
                match names.body[inst].ty {
                    Type::VOID => put!(self, "  {text}\n"),
                    _ => put!(self, "  {} = {text}\n", names.value(inst)),
                }
            }
        }
        self.out += "}";
    }

    fn operand(&self, names: &Names, value: Value) -> String {
        let (body, ty) = (names.body, names.body[value].ty);
        let members = body.args(value).iter();
        match body[value].op {
            Op::Const(bits) => self.scalar(ty, &[bits]),
            Op::ConstWide => {
                let limbs: Vec<_> = members.filter_map(|&limb| body.as_constant(limb)).collect();
                self.scalar(ty, &limbs)
            }
            Op::ConstList => self.compound(ty, members.map(|&member| self.typed(names, member))),
            // `poison` would promise more than some of these did.
            Op::Undef => "undef".into(),
            Op::Global(global) => self.symbol(SymbolId::Global(global)),
            Op::Function(function) => self.symbol(SymbolId::Function(function)),
            _ => names.value(value),
        }
    }

    fn typed(&self, names: &Names, value: Value) -> String {
        format!("{} {}", self.ty(names.body[value].ty), self.operand(names, value))
    }

    /// The text after `=`. An operation that LLVM lacks first appends the steps that lead to it.
    fn instruction(&mut self, names: &Names, block: Block, value: Value) -> String {
        let op = names.body[value].op;
        if !matches!(op, Op::CmpXchg(_) | Op::UMulHigh | Op::SMulHigh) {
            return self.operation(names, block, value) + &attachments(names.body, value);
        }
        let (ty, args) = (names.body[value].ty, names.body.args(value));
        let step = |step: &str| format!("%\"{} {step}\"", &names.value(value)[1..]);
        if let Op::CmpXchg(_) = op {
            let exchange = self.operation(names, block, value) + &attachments(names.body, value);
            put!(self, "  {} = {exchange}\n", step("pair"));
            return format!("extractvalue {{ {}, i1 }} {}, 0", self.ty(ty), step("pair"));
        }
        let element = Type::int(2 * ty.element_bits());
        let (wide, extend) =
            (self.ty(ty.with_element(element)), if op == Op::UMulHigh { "z" } else { "s" });
        for (&arg, part) in args.iter().zip(["a", "b"]) {
            put!(self, "  {} = {extend}ext {} to {wide}\n", step(part), self.typed(names, arg));
        }
        put!(self, "  {} = mul {wide} {}, {}\n", step("product"), step("a"), step("b"));
        let by = match ty.is_vector() {
            true => format!("splat ({} {})", self.ty(element), ty.element_bits()),
            false => ty.bits().to_string(),
        };
        put!(self, "  {} = lshr {wide} {}, {by}\n", step("high"), step("product"));
        format!("trunc {wide} {} to {}", step("high"), self.ty(ty))
    }

    fn operation(&self, names: &Names, block: Block, value: Value) -> String {
        let body = names.body;
        let (op, args, ty) = (body[value].op, body.args(value), self.ty(body[value].ty));
        let (word, flags) = (op.name(), flags(body, value));
        let typed = |index: usize| self.typed(names, args[index]);
        let all = || join((0..args.len()).map(typed));
        let pair = || format!("{}, {}", typed(0), self.operand(names, args[1]));
        let label =
            |index: usize| format!("label %{}", names.block(body.blocks[block].successors[index]));
        let mangled = |index: usize| mangle(body[args[index]].ty);
        let aligned = |index: usize, access: Access| {
            let (ty, pointer) = (self.ty(body[args[index]].ty), self.operand(names, args[index]));
            format!("{ty} align {} {pointer}", access.align())
        };
        match op {
            Op::ICmp(predicate) => {
                format!(
                    "icmp {} {}",
                    spelling::int_predicate::spell(predicate).unwrap_or("?"),
                    pair()
                )
            }
            Op::FCmp(predicate) => {
                let predicate = spelling::float_predicate::spell(predicate).unwrap_or("?");
                format!("fcmp{flags} {predicate} {}", pair())
            }
            Op::Phi(_) => {
                let entry = |(from, value)| {
                    format!("[ {}, %{} ]", self.operand(names, value), names.block(from))
                };
                // LLVM wants an entry for each edge, where a body has one for each predecessor.
                let edges = |from: Block| {
                    body.blocks[from].successors.iter().filter(|&&to| to == block).count()
                };
                let entries = body
                    .incoming(value)
                    .flat_map(|pair| std::iter::repeat_n(pair, edges(pair.0).max(1)));
                format!("phi{flags} {ty} {}", join(entries.map(entry)))
            }
            Op::ExtractValue(index) | Op::InsertValue(index) => {
                format!("{word} {}, {index}", all())
            }
            Op::PtrAdd => format!("getelementptr{flags} i8, {}", all()),
            Op::Alloca { ty, align_log2, .. } => {
                let (ty, align, space) = (self.ty(ty), 1u64 << align_log2, Space::PRIVATE.0);
                format!("alloca {ty}, {}, align {align}, addrspace({space})", all())
            }
            Op::Load(access) => {
                format!("load{} {ty}, {}{}", qualifiers(access), all(), tail(access))
            }
            Op::Store(access) => {
                format!("store{} {}, {}{}", qualifiers(access), typed(1), typed(0), tail(access))
            }
            Op::Atomic(operation, access) => {
                let operation = spelling::atomic::spell(operation).unwrap_or("?");
                format!("atomicrmw{} {operation} {}{}", volatile(access), all(), tail(access))
            }
            Op::CmpXchg(access) => {
                let failure = match access.ordering {
                    Ordering::SeqCst => "seq_cst",
                    ordering if ordering.acquires() => "acquire",
                    _ => "monotonic",
                };
                let (success, align) = (synchronization(access), access.align());
                format!("cmpxchg{} {}{success} {failure}, align {align}", volatile(access), all())
            }
            Op::Fence(access) => format!("fence{}", synchronization(access)),
            Op::MemCopy { to, from, .. } => {
                let types = [0, 1, 2].map(mangled).concat();
                let (pointers, volatile) =
                    ([aligned(0, to), aligned(1, from)], to.volatile || from.volatile);
                format!(
                    "call void @llvm.{word}{types}({}, {}, i1 {volatile})",
                    pointers.join(", "),
                    typed(2)
                )
            }
            Op::MemSet(access) => {
                let (types, pointer) = ([0, 2].map(mangled).concat(), aligned(0, access));
                format!(
                    "call void @llvm.memset{types}({pointer}, {}, {}, i1 {})",
                    typed(1),
                    typed(2),
                    access.volatile
                )
            }
            Op::Call(callee) => {
                let signature = &self.module.functions[callee].signature;
                self.call(names, value, signature, self.symbol(SymbolId::Function(callee)), args)
            }
            Op::CallIndirect(index) => {
                let signature = &body.signatures[index as usize];
                self.call(names, value, signature, self.operand(names, args[0]), &args[1..])
            }
            Op::Target(crate::TargetOp::Assembly(index)) => {
                let assembly = &self.module.assemblies[index as usize];
                let [text, constraints] =
                    [&assembly.text, &assembly.constraints].map(|it| super::quoted(it));
                format!("call {ty} asm sideeffect {text}, {constraints}({})", all())
            }
            Op::Target(op) => format!("target{flags} {ty} {op:?}({})", all()),
            Op::Jump => format!("br {}", label(0)),
            Op::Branch => format!("br {}, {}, {}", typed(0), label(0), label(1)),
            Op::Switch => {
                let cases =
                    (1..args.len()).map(|case| format!("\n    {}, {}", typed(case), label(case)));
                format!("switch {}, {} [{}\n  ]", typed(0), label(0), cases.collect::<String>())
            }
            Op::Return if args.is_empty() => "ret void".into(),
            Op::Return => format!("ret {}", all()),
            Op::Unreachable => word.into(),
            _ if spelling::cast::spell(op).is_some() => format!("{word}{flags} {} to {ty}", all()),
            _ if spelling::listed::spell(op).is_some() => format!("{word}{flags} {}", all()),
            Op::FDiv { .. } => format!("fdiv{flags} {}", pair()),
            _ if spelling::binary::spell(op).is_some() => format!("{word}{flags} {}", pair()),
            _ => {
                let types = mangle(body[value].ty)
                    + &if op == Op::Ldexp { mangled(1) } else { String::new() };
                let is_poison = body[value].flags.has(Flags::ZERO_IS_POISON);
                let extra = match op {
                    Op::Abs => ", i1 false".into(),
                    Op::Ctlz | Op::Cttz => format!(", i1 {is_poison}"),
                    _ => String::new(),
                };
                format!("call{flags} {ty} @llvm.{word}{types}({}{extra})", all())
            }
        }
    }

    fn call(
        &self,
        names: &Names,
        call: Value,
        signature: &Signature,
        callee: String,
        args: &[Value],
    ) -> String {
        let body = names.body;
        let arg = |(index, &arg): (usize, &Value)| {
            let param = signature.params.get(index).filter(|param| param.ty == body[arg].ty);
            let attributes = param.map(|param| self.param_attributes(param)).unwrap_or_default();
            format!("{} {attributes}{}", self.ty(body[arg].ty), self.operand(names, arg))
        };
        let mut result = self.result(signature);
        if signature.variadic {
            let fixed = signature.params.iter().map(|param| self.ty(param.ty));
            result += &format!(" ({})", join(fixed.chain(["...".into()])));
        }
        let tail = match body[call].flags {
            flags if flags.has(Flags::MUST_TAIL) => "musttail ",
            flags if flags.has(Flags::TAIL) => "tail ",
            _ => "",
        };
        let args = join(args.iter().enumerate().map(arg));
        format!("{tail}call{} {result} {callee}({args})", flags(body, call))
    }
}

/// A type as it appears in an intrinsic's name.
fn mangle(ty: Type) -> String {
    let lanes = if ty.is_vector() { format!("v{}", ty.lanes()) } else { String::new() };
    match (ty.kind(), ty.space()) {
        (_, Some(Space(number))) => format!(".{lanes}p{number}"),
        (Kind::Float, _) => format!(".{lanes}f{}", ty.element_bits()),
        (Kind::BFloat, _) => format!(".{lanes}bf16"),
        _ => format!(".{lanes}i{}", ty.element_bits()),
    }
}

/// The flags that LLVM lets the instruction have, each after a space.
fn flags(body: &Body, value: Value) -> String {
    let (op, ty) = (body[value].op, body[value].ty);
    let takes_any_type = matches!(op, Op::Select | Op::Phi(_) | Op::Call(_) | Op::CallIndirect(_));
    let mut left = match op {
        Op::Target(_) => body[value].flags,
        _ if takes_any_type && !matches!(ty.kind(), Kind::Float | Kind::BFloat) => Flags::NONE,
        _ => body[value].flags & spelling::written_flags(op),
    };
    let mut text = String::new();
    for &word in spelling::flag::WORDS {
        let flag = spelling::flag::parse(word).unwrap_or_default();
        let wrong_spelling = op == Op::PtrAdd && word == b"nsw";
        if flag != Flags::NONE && left.has(flag) && !wrong_spelling {
            text += &format!(" {}", word.escape_ascii());
            left.0 &= !if flag == Flags::INBOUNDS { flag | Flags::NSW } else { flag }.0;
        }
    }
    text
}

fn volatile(access: Access) -> &'static str {
    if access.volatile { " volatile" } else { "" }
}

/// What comes between `load` or `store` and the operands.
fn qualifiers(access: Access) -> String {
    let atomic = if access.ordering == Ordering::NotAtomic { "" } else { " atomic" };
    format!("{atomic}{}", volatile(access))
}

/// What follows the operands of an access.
fn tail(access: Access) -> String {
    format!("{}, align {}", synchronization(access), access.align())
}

fn synchronization(access: Access) -> String {
    let Some(ordering) = spelling::ordering::spell(access.ordering) else { return String::new() };
    match (spelling::scope::spell(access.scope).unwrap_or("?"), access.orders) {
        ("", Orders::OwnSpace) => format!(" syncscope(\"one-as\") {ordering}"),
        (scope, Orders::OwnSpace) => format!(" syncscope(\"{scope}-one-as\") {ordering}"),
        ("", _) => format!(" {ordering}"),
        (scope, _) => format!(" syncscope(\"{scope}\") {ordering}"),
    }
}

fn attachments(body: &Body, value: Value) -> String {
    match body[value].op {
        Op::FDiv { ulp_tenths: tenths @ 1.. } | Op::Sqrt { ulp_tenths: tenths @ 1.. } => {
            format!(", !fpmath !{{float {}}}", float(widen((f32::from(tenths) / 10.0).to_bits())))
        }
        Op::Fence(Access { orders: orders @ (Orders::Local | Orders::Global), .. }) => {
            let memory = if orders == Orders::Local { "local" } else { "global" };
            format!(", !mmra !{{!\"amdgpu-synchronize-as\", !\"{memory}\"}}")
        }
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::CmpXchg(_) => {
            let hint = |flag: Flags| {
                let node = if flag == Flags::NONTEMPORAL { "!{i32 1}" } else { "!{}" };
                Some(format!(", !{} {node}", spelling::access_hint::spell(flag)?))
            };
            let flags = (0..u32::BITS).map(|bit| body[value].flags & Flags(1 << bit));
            let mut text: String = flags.filter_map(hint).collect();
            if body[value].flags.has(Flags::NOT_PRIVATE) {
                let Space(private) = Space::PRIVATE;
                text += &format!(", !noalias.addrspace !{{i32 {private}, i32 {}}}", private + 1);
            }
            text
        }
        _ => String::new(),
    }
}
