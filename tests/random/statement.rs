//! Writes random instructions whose results the IR defines: no poison, and no bit of a NaN, is ever seen.

use crate::program::{ITEMS, Program, SLICE, STRIDE, Variable};
use crate::types::Ty;
use fastrand::Rng;
use std::fmt::Write;

const I32: Ty = Ty::int(32);

pub struct Writer<'a> {
    program: &'a Program,
    function: usize,
    random: Rng,
    is_uniform: bool,
    count: usize,
    pub text: String,
    /// What each variable holds, and then the fuel.
    pub values: Vec<String>,
}

impl<'a> Writer<'a> {
    pub const POINTERS: &'static str = "ptr addrspace(1) %global, ptr addrspace(3) %local, ptr addrspace(5) %private, ptr addrspace(4) %in";

    pub fn new(program: &'a Program, function: usize) -> Self {
        Writer {
            program,
            function,
            random: Rng::with_seed(0),
            is_uniform: false,
            count: 0,
            text: String::new(),
            values: Vec::new(),
        }
    }

    pub fn start(&mut self, seed: u64, is_uniform: bool) {
        (self.random, self.is_uniform) = (Rng::with_seed(seed), is_uniform);
    }

    pub fn emit(&mut self, instruction: String) -> String {
        self.count += 1;
        _ = writeln!(self.text, "  %{} = {instruction}", format_args!("v{}", self.count));
        format!("%v{}", self.count)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn literal(ty: Ty, number: u128) -> String {
        let scalar = match ty.is_float {
            true => format!("{:.4}", (number % 129) as f64 / 16.0 - 4.0),
            false => (number & u128::MAX >> (128 - ty.bits)).to_string(),
        };
        if ty.len > 1 { format!("splat ({} {scalar})", ty.element()) } else { scalar }
    }

    fn constant(&mut self, ty: Ty) -> String {
        let (power, any) = (1 << self.random.u32(..ty.bits), self.random.u128(..));
        Self::literal(
            ty,
            self.pick(&[
                0,
                1,
                u128::MAX,
                power,
                power - 1,
                !(power - 1),
                any % 70,
                any,
                any & (power - 1),
            ]),
        )
    }

    fn binary(&mut self, operation: &str, ty: Ty, a: &str, b: &str) -> String {
        self.emit(format!("{operation} {ty} {a}, {b}"))
    }

    fn with(&mut self, operation: &str, ty: Ty, a: &str, number: u128) -> String {
        self.binary(operation, ty, a, &Self::literal(ty, number))
    }

    fn cast(&mut self, cast: &str, value: &str, from: Ty, to: Ty) -> String {
        if from == to { value.into() } else { self.emit(format!("{cast} {from} {value} to {to}")) }
    }

    fn intrinsic(&mut self, name: &str, ty: Ty, arguments: &[String], rest: &str) -> String {
        let arguments: Vec<_> = arguments.iter().map(|it| format!("{ty} {it}")).collect();
        self.emit(format!("call {ty} @llvm.{name}.{}({}{rest})", ty.suffix(), arguments.join(", ")))
    }

    /// Its bits, with a NaN as zero.
    fn bits(&mut self, value: String, ty: Ty) -> String {
        if !ty.is_float {
            return value;
        }
        let (is_nan, bits) = (self.binary("fcmp uno", ty, &value, &value), ty.with_bits(ty.bits));
        let value = self.cast("bitcast", &value, ty, bits);
        self.emit(format!(
            "select {} {is_nan}, {bits} {}, {bits} {value}",
            ty.with_bits(1),
            Self::literal(bits, 0)
        ))
    }

    fn index(&mut self, len: u32) -> String {
        if self.values.is_empty() || !self.one_in(4) {
            return self.random.u32(..len).to_string();
        }
        let number = self.operand(I32);
        self.with("urem", I32, &number, len.into())
    }

    pub fn convert(&mut self, value: String, from: Ty, to: Ty) -> String {
        let whole = |ty: Ty| Ty::int(ty.bits * ty.len);
        let can_reshape = [from, to].iter().all(|it| whole(*it).bits <= 128);
        if from == to {
            value
        } else if from.len == to.len {
            self.convert_elements(value, from, to)
        } else if can_reshape && self.random.bool() {
            let bits = self.bits(value, from);
            let number = self.cast("bitcast", &bits, from.with_bits(from.bits), whole(from));
            let number = self.convert(number, whole(from), whole(to));
            self.cast("bitcast", &number, whole(to), to)
        } else if to.len == 1 {
            let index = self.index(from.len);
            let element = self.emit(format!("extractelement {from} {value}, i32 {index}"));
            self.convert(element, from.element(), to)
        } else if from.len == 1 {
            let (element, rest, index) =
                (self.convert(value, from, to.element()), self.constant(to), self.index(to.len));
            self.emit(format!("insertelement {to} {rest}, {} {element}, i32 {index}", to.element()))
        } else {
            let shuffled = self.shuffle(from, &value, &value, to.len);
            self.convert(shuffled, Ty { len: to.len, ..from }, to)
        }
    }

    fn shuffle(&mut self, ty: Ty, a: &str, b: &str, len: u32) -> String {
        let mask: Vec<_> =
            (0..len).map(|_| format!("i32 {}", self.random.u32(..2 * ty.len))).collect();
        self.emit(format!("shufflevector {ty} {a}, {ty} {b}, <{len} x i32> <{}>", mask.join(", ")))
    }

    fn convert_elements(&mut self, value: String, from: Ty, to: Ty) -> String {
        let (by_value, sign) = (!self.one_in(3), self.pick(&['s', 'u']));
        match (from.is_float, to.is_float) {
            (true, true) => {
                self.cast(if from.bits < to.bits { "fpext" } else { "fptrunc" }, &value, from, to)
            }
            (true, false) if by_value && to.bits <= 64 => self.emit(format!(
                "call {to} @llvm.fpto{sign}i.sat.{}.{}({from} {value})",
                to.suffix(),
                from.suffix()
            )),
            (true, false) => {
                let bits = self.bits(value, from);
                self.convert(bits, from.with_bits(from.bits), to)
            }
            (false, true) if by_value => self.cast(&format!("{sign}itofp"), &value, from, to),
            (false, true) => {
                let bits = self.convert(value, from, to.with_bits(to.bits));
                self.cast("bitcast", &bits, to.with_bits(to.bits), to)
            }
            (false, false) if from.bits > to.bits => self.cast("trunc", &value, from, to),
            (false, false) => {
                self.cast(if sign == 's' { "sext" } else { "zext" }, &value, from, to)
            }
        }
    }

    /// A variable, or now and then a constant or one more operation.
    pub fn operand(&mut self, ty: Ty) -> String {
        let variables = &self.program.functions[self.function].variables;
        let tries = [0; 3].map(|_| self.random.usize(..variables.len()));
        let mut allowed =
            tries.into_iter().filter(|&it| variables[it].is_uniform || !self.is_uniform);
        match (
            allowed.clone().find(|&it| variables[it].ty == ty).or(allowed.next()),
            self.random.u8(..12),
        ) {
            (None, _) | (_, 0 | 1) => self.constant(ty),
            (_, 2 | 3) => self.arithmetic(ty),
            (Some(nth), _) => self.convert(self.values[nth].clone(), variables[nth].ty, ty),
        }
    }

    fn some_type(&mut self) -> Ty {
        let program = self.program;
        self.pick(&program.functions[self.function].variables).ty
    }

    pub fn condition(&mut self, len: u32) -> String {
        let ty = Ty { len, ..self.some_type() };
        let (a, b) = (self.operand(ty), self.operand(ty));
        let predicate = match ty.is_float {
            true => format!(
                "fcmp {}{}",
                self.pick(&['o', 'u']),
                self.pick(&["eq", "ne", "lt", "le", "gt", "ge"])
            ),
            false => format!(
                "icmp {}",
                self.pick(&["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"])
            ),
        };
        self.binary(&predicate, ty, &a, &b)
    }

    fn arithmetic(&mut self, ty: Ty) -> String {
        let (a, b) = (self.operand(ty), self.operand(ty));
        let kind = self.random.u8(..16);
        match (ty.is_float, kind) {
            (_, 0 | 1) => {
                let len = self.pick(&[1, ty.len]);
                let condition = self.condition(len);
                self.emit(format!(
                    "select {} {condition}, {ty} {a}, {ty} {b}",
                    Ty { len, ..Ty::int(1) }
                ))
            }
            (_, 2) if ty.len > 1 => self.shuffle(ty, &a, &b, ty.len),
            (true, 3) => self.emit(format!("fneg {ty} {a}")),
            (true, 4..7) => {
                let name =
                    self.pick(&["fabs", "fabs", "floor", "ceil", "trunc", "rint", "round", "sqrt"]);
                self.intrinsic(name, ty, &[a], "")
            }
            (true, 7 | 8) if ty.bits > 16 => {
                let c = self.operand(ty);
                self.intrinsic("fma", ty, &[a, b, c], "")
            }
            (true, _) => {
                let operation =
                    self.pick(&["fadd", "fadd", "fsub", "fsub", "fmul", "fmul", "fdiv"]);
                self.binary(operation, ty, &a, &b)
            }
            (false, 3..6) if ty.bits > 1 => {
                let amount = match self.random.u8(..3) {
                    0 => self.with("and", ty, &b, (1 << ty.bits.ilog2()) - 1),
                    _ => Self::literal(ty, self.random.u32(..ty.bits).into()),
                };
                let operation = self.pick(&["shl", "lshr", "ashr"]);
                self.binary(operation, ty, &a, &amount)
            }
            (false, 6) if ty.bits > 2 && (ty.len == 1 || ty.bits <= 32) => {
                let positive = self.with("lshr", ty, &b, 1);
                let (divisor, operation) = (
                    self.with("or", ty, &positive, 1),
                    self.pick(&["udiv", "urem", "sdiv", "srem"]),
                );
                self.binary(operation, ty, &a, &divisor)
            }
            (false, 7 | 8) => {
                let name = self.pick(&[
                    "smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat",
                ]);
                self.intrinsic(name, ty, &[a, b], "")
            }
            (false, 9) => {
                match self.pick(&["ctpop", "bitreverse", "ctlz", "cttz", "abs", "fshl", "fshr"]) {
                    name @ ("ctpop" | "bitreverse") => self.intrinsic(name, ty, &[a], ""),
                    name @ ("fshl" | "fshr") => {
                        let amount = self.operand(ty);
                        self.intrinsic(name, ty, &[a, b, amount], "")
                    }
                    name => self.intrinsic(name, ty, &[a], ", i1 false"),
                }
            }
            (false, _) => {
                let operation = self.pick(&["add", "add", "sub", "mul", "and", "or", "xor"]);
                self.binary(operation, ty, &a, &b)
            }
        }
    }

    /// The type in which memory holds a `ty`.
    fn stored(ty: Ty) -> Ty {
        if ty.is_bytes() { ty } else { ty.with_bits(ty.bits.next_power_of_two().max(8)) }
    }

    fn offset_pointer(&mut self, space: u32, base: &str, offset: &str) -> String {
        self.emit(format!("getelementptr inbounds i8, ptr addrspace({space}) {base}, i32 {offset}"))
    }

    /// A variable's first value, from the constants or from the work-item's own part of the output.
    pub fn input(&mut self, nth: usize, variable: &Variable) -> String {
        let (space, base, size) =
            if variable.is_uniform { (4, "%in", STRIDE) } else { (1, "%global", SLICE) };
        let (ty, at) = (
            Self::stored(variable.ty),
            self.offset_pointer(space, base, &(4 * nth % (size - 32)).to_string()),
        );
        let value = self.emit(format!("load {ty}, ptr addrspace({space}) {at}, align 4"));
        self.cast("trunc", &value, ty, variable.ty)
    }

    fn store(&mut self, value: String, ty: Ty, pointer: &str, options: (&str, u32)) {
        let (bits, stored) = (self.bits(value, ty), Self::stored(ty.with_bits(ty.bits)));
        let bits = self.cast("zext", &bits, ty.with_bits(ty.bits), stored);
        _ = writeln!(
            self.text,
            "  store {}{stored} {bits}, {pointer}, align {}",
            options.0, options.1
        );
    }

    pub fn result(&mut self, nth: usize, ty: Ty, offset: usize) {
        let at = self.offset_pointer(1, "%global", &offset.to_string());
        self.store(self.values[nth].clone(), ty, &format!("ptr addrspace(1) {at}"), ("", 16));
    }

    /// A pointer with its type, to 32 bytes of the work-item's own or of the constants.
    fn pointer(&mut self, align: u32, may_be_constant: bool, may_be_fat: bool) -> String {
        let own = [(1, "%global"), (3, "%local"), (5, "%private")];
        let (space, base) = match self.random.u8(..8) {
            kind if may_be_constant && (self.is_uniform || kind == 0) => (4, "%in".into()),
            1 if self.program.has_flat_pointers => {
                let [a, b] = [0; 2].map(|_| {
                    let (space, base) = self.pick(&own);
                    self.emit(format!(
                        "addrspacecast ptr addrspace({space}) {base} to ptr addrspace(0)"
                    ))
                });
                let condition = self.condition(1);
                (
                    0,
                    self.emit(format!(
                        "select i1 {condition}, ptr addrspace(0) {a}, ptr addrspace(0) {b}"
                    )),
                )
            }
            2 if may_be_fat => {
                let rest = format!("i16 0, i64 {SLICE}, i32 {}", self.program.descriptor_flags);
                let call = format!(
                    "call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %global, {rest})"
                );
                let descriptor = self.emit(call);
                (
                    7,
                    self.emit(format!(
                        "addrspacecast ptr addrspace(8) {descriptor} to ptr addrspace(7)"
                    )),
                )
            }
            _ => {
                let (space, base) = self.pick(&own);
                (space, base.into())
            }
        };
        let mask = 31 & !(align - 1);
        let offset = match self.random.bool() {
            true => (self.random.u32(..) & mask).to_string(),
            false => {
                let number = self.operand(I32);
                self.with("and", I32, &number, mask.into())
            }
        };
        format!("ptr addrspace({space}) {}", self.offset_pointer(space, &base, &offset))
    }

    fn call(&mut self) -> String {
        let program = self.program;
        let [a, b] = [0; 2].map(|_| self.random.usize(self.function + 1..program.functions.len()));
        let arguments: String =
            program.parameters.iter().map(|&ty| format!(", {ty} {}", self.operand(ty))).collect();
        let callee = match a != b && self.random.bool() {
            true => {
                let condition = self.condition(1);
                self.emit(format!("select i1 {condition}, ptr @f{a}, ptr @f{b}"))
            }
            false => format!("@f{a}"),
        };
        self.emit(format!("call {} {callee}({}{arguments})", program.parameters[0], Self::POINTERS))
    }

    pub fn statement(&mut self, seed: u64) {
        let variables = &self.program.functions[self.function].variables;
        let nth = seed as usize % variables.len();
        let Variable { ty, is_uniform, .. } = variables[nth];
        self.start(seed, is_uniform);
        let (align, volatile) =
            (self.pick(&[1, 2, 4, 4, 4, 8, 16]), if self.one_in(8) { "volatile " } else { "" });
        let may_call = self.function + 1 < self.program.functions.len();
        let (value, from) = match self.random.u8(..16) {
            0..3 => {
                let (pointer, stored) = (self.pointer(align, true, true), Self::stored(ty));
                (self.emit(format!("load {volatile}{stored}, {pointer}, align {align}")), stored)
            }
            3..5 => {
                let (value, pointer) = (self.operand(ty), self.pointer(align, false, true));
                return self.store(value, ty, &pointer, (volatile, align));
            }
            5 if !is_uniform => {
                let (ty, operation) = (
                    Ty::int(self.pick(&[8, 16, 32, 32, 64])),
                    self.pick(&["add", "sub", "xor", "umax", "xchg", "nand"]),
                );
                let (value, pointer) = (
                    self.operand(ty),
                    self.pointer(8, false, ty.bits >= 32 && operation != "nand"),
                );
                let ordering =
                    self.pick(&["monotonic", "seq_cst", r#"syncscope("workgroup") acq_rel"#]);
                (self.emit(format!("atomicrmw {operation} {pointer}, {ty} {value} {ordering}")), ty)
            }
            6..9 if may_call && !is_uniform => (self.call(), self.program.parameters[0]),
            _ => (self.arithmetic(ty), ty),
        };
        self.values[nth] = self.convert(value, from, ty);
    }

    /// Whether a branch is taken. One that may close a loop takes fuel.
    pub fn spend_fuel(&mut self, wish: String, may_loop: bool) -> String {
        if !may_loop {
            return wish;
        }
        let fuel = self.values.pop().expect("the fuel is last");
        let (has_fuel, left) =
            (self.with("icmp sgt", I32, &fuel, 0), self.with("sub", I32, &fuel, 1));
        self.values.push(left);
        self.binary("and", Ty::int(1), &wish, &has_fuel)
    }
}

const _: () = assert!(ITEMS * SLICE <= 1 << 15, "LDS has room on every processor");
