//! Values that one function reads from a buffer, and another must write back beside the original.

use super::types::{Scalar, Type};
use fastrand::Rng;

pub const LANES: usize = 3;

/// A scalar's bits, and what must be written after them.
type Cell = [u128; 2];
const CELL_BYTES: usize = size_of::<Cell>();

/// Each lane's cells.
#[derive(Default)]
pub struct Buffer([Vec<Cell>; LANES]);

/// A value whose scalars are in the cells from `first` on.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    first: usize,
    is_uniform: bool,
    is_signed: bool,
}

/// The width at which a scalar is read and written.
fn container(scalar: Scalar) -> u32 {
    scalar.bits.next_power_of_two().max(32)
}

impl Buffer {
    pub fn add(&mut self, rng: &mut Rng, ty: Type, is_uniform: bool, is_signed: bool) -> Value {
        let first = self.0[0].len();
        for scalar in ty.scalars() {
            let shared = scalar.random_bits(rng);
            for cells in &mut self.0 {
                let bits = if is_uniform { shared } else { scalar.random_bits(rng) };
                let unused = 128 - scalar.bits;
                let signed = ((bits << unused) as i128 >> unused) as u128;
                let extended = if is_signed { signed } else { bits };
                let mask = u128::MAX >> (128 - container(scalar));
                // The bits above the scalar are junk, which a convention may have to replace.
                let junk = rng.u128(..).unbounded_shl(scalar.bits);
                cells.push([bits | junk, extended & mask]);
            }
        }
        Value { ty, first, is_uniform, is_signed }
    }

    pub fn lane_bytes(&self) -> usize {
        self.0[0].len() * CELL_BYTES
    }

    pub fn before_and_after(&self) -> [String; 2] {
        [0, u128::MAX].map(|written| {
            let words = self.0.iter().flatten().flat_map(|cell| [cell[0], cell[1] & written]);
            hex::encode(words.flat_map(u128::to_le_bytes).collect::<Vec<_>>())
        })
    }
}

/// The body of a function in which `%cells` points to the lane's cells.
#[derive(Default)]
pub struct Body {
    pub text: String,
    first_lane: Option<String>,
}

impl Body {
    pub fn act(&mut self, instruction: String) {
        self.text += &format!("  {instruction}\n");
    }

    pub fn define(&mut self, instruction: String) -> String {
        let name = format!("%v{}", self.text.len());
        self.act(format!("{name} = {instruction}"));
        name
    }

    fn first_lane(&mut self) -> String {
        if self.first_lane.is_none() {
            let own = self.define("ptrtoint ptr addrspace(1) %cells to i64".into());
            let first = self.define(format!("call i64 @llvm.amdgcn.readfirstlane.i64(i64 {own})"));
            self.first_lane =
                Some(self.define(format!("inttoptr i64 {first} to ptr addrspace(1)")));
        }
        self.first_lane.clone().unwrap()
    }

    fn cell(&mut self, base: &str, offset: usize) -> String {
        self.define(format!("getelementptr i8, ptr addrspace(1) {base}, i64 {offset}"))
    }

    fn resize(&mut self, op: &str, name: String, from: u32, to: u32) -> String {
        if from == to { name } else { self.define(format!("{op} i{from} {name} to i{to}")) }
    }

    /// Calls `visit` with each member's position and value.
    fn for_members(value: &Value, mut visit: impl FnMut(usize, Value)) {
        let mut first = value.first;
        for (index, ty) in value.ty.members().into_iter().enumerate() {
            let count = ty.scalars().len();
            visit(index, Value { ty, first, ..value.clone() });
            first += count;
        }
    }

    pub fn read(&mut self, value: &Value) -> String {
        let ty = &value.ty;
        if let Type::Scalar(scalar) = *ty {
            let base = if value.is_uniform { self.first_lane() } else { "%cells".into() };
            let (cell, wide) = (self.cell(&base, value.first * CELL_BYTES), container(scalar));
            let invariant = if value.is_uniform { ", !invariant.load !{}" } else { "" };
            let whole =
                self.define(format!("load i{wide}, ptr addrspace(1) {cell}, align 16{invariant}"));
            let bits = self.resize("trunc", whole, wide, scalar.bits);
            let op = if scalar.is_pointer() { "inttoptr" } else { "bitcast" };
            return self.define(format!("{op} i{} {bits} to {ty}", scalar.bits));
        }
        let mut whole = "poison".to_owned();
        Self::for_members(value, |index, member| {
            let part = format!("{} {}", member.ty, self.read(&member));
            whole = self.define(match ty {
                Type::Vector(..) => format!("insertelement {ty} {whole}, {part}, i32 {index}"),
                _ => format!("insertvalue {ty} {whole}, {part}, {index}"),
            });
        });
        whole
    }

    pub fn write(&mut self, value: &Value, name: &str) {
        let ty = &value.ty;
        if let Type::Scalar(scalar) = *ty {
            let op = if scalar.is_pointer() { "ptrtoint" } else { "bitcast" };
            let bits = self.define(format!("{op} {ty} {name} to i{}", scalar.bits));
            let (op, wide) = (if value.is_signed { "sext" } else { "zext" }, container(scalar));
            let whole = self.resize(op, bits, scalar.bits, wide);
            let cell = self.cell("%cells", value.first * CELL_BYTES + CELL_BYTES / 2);
            return self.act(format!("store i{wide} {whole}, ptr addrspace(1) {cell}, align 16"));
        }
        Self::for_members(value, |index, member| {
            let part = self.define(match ty {
                Type::Vector(..) => format!("extractelement {ty} {name}, i32 {index}"),
                _ => format!("extractvalue {ty} {name}, {index}"),
            });
            self.write(&member, &part);
        });
    }

    /// Reads numbers that then need a register each, until they are written.
    pub fn hold(&mut self, values: &[Value]) -> Vec<String> {
        let hold = |value: &Value| {
            let cell = self.cell("%cells", value.first * CELL_BYTES);
            let own = self.define(format!("load volatile i32, ptr addrspace(1) {cell}"));
            match value.is_uniform {
                true => self.define(format!("call i32 @llvm.amdgcn.readfirstlane.i32(i32 {own})")),
                false => own,
            }
        };
        values.iter().map(hold).collect()
    }

    pub fn release(&mut self, values: &[Value], names: &[String]) {
        for (value, name) in values.iter().zip(names) {
            let cell = self.cell("%cells", value.first * CELL_BYTES + CELL_BYTES / 2);
            self.act(format!("store volatile i32 {name}, ptr addrspace(1) {cell}"));
        }
    }
}
