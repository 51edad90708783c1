//! Constants, from a body's values or from an initializer's bytes.

use super::{Printer, join, name};
use crate::{AddressInData, Aggregate, Kind, Space, SymbolId, Type};

impl Printer<'_> {
    /// A constant of type `ty` from its limbs, least significant first.
    pub(super) fn scalar(&self, ty: Type, limbs: &[u64]) -> String {
        let bits = limbs[0];
        let is_zero = limbs.iter().all(|&limb| limb == 0);
        match ty.kind() {
            _ if ty.is_vector() || ty.kind() == Kind::Aggregate => "zeroinitializer".into(),
            Kind::Pointer if is_zero => "null".into(),
            Kind::Pointer => {
                let int = Type::int(ty.bits());
                format!(
                    "inttoptr ({} {} to {})",
                    self.ty(int),
                    self.scalar(int, limbs),
                    self.ty(ty)
                )
            }
            Kind::BFloat => format!("0xR{bits:04X}"),
            Kind::Float if ty == Type::F16 => format!("0xH{bits:04X}"),
            Kind::Float => float(if ty == Type::F32 { widen(bits as u32) } else { bits }),
            _ if ty == Type::I1 => (bits == 1).to_string(),
            _ if ty.bits() <= 64 => {
                let unused = 64 - ty.bits().max(1);
                ((bits << unused) as i64 >> unused).to_string()
            }
            _ if limbs[1..].iter().all(|&limb| limb == 0) => bits.to_string(),
            _ => limbs.iter().rev().fold("u0x".into(), |text, limb| format!("{text}{limb:016X}")),
        }
    }

    /// A vector or aggregate from its members, each with its type.
    pub(super) fn compound(&self, ty: Type, members: impl Iterator<Item = String>) -> String {
        let members = join(members);
        match ty.aggregate().map(|id| self.module.types.get(id)) {
            None => format!("<{members}>"),
            Some(Aggregate::Array { .. }) => format!("[{members}]"),
            Some(Aggregate::Struct { packed: false, .. }) => format!("{{ {members} }}"),
            Some(Aggregate::Struct { packed: true, .. }) => format!("<{{ {members} }}>"),
        }
    }

    pub(super) fn symbol(&self, id: SymbolId) -> String {
        format!("@{}", name(&self.module.symbol(id).name))
    }

    /// The constant of type `ty` at the bit `at` of an initializer.
    pub(super) fn datum(
        &self,
        ty: Type,
        at: u64,
        bytes: &[u8],
        addresses: &[AddressInData],
    ) -> String {
        let types = &self.module.types;
        let end = at / 8 + types.store_size(ty);
        let addresses = &addresses[addresses.partition_point(|address| address.offset < at / 8)..];
        let address = addresses.first().filter(|address| address.offset < end);
        let member = |(ty, at)| format!("{} {}", self.ty(ty), self.datum(ty, at, bytes, addresses));
        if let Some(id) = ty.aggregate() {
            if address.is_none() && bytes[(at / 8) as usize..end as usize].iter().all(|&b| b == 0) {
                return "zeroinitializer".into();
            }
            let members = (0..types.member_count(id)).map(|index| types.member(id, index));
            return self.compound(ty, members.map(|(ty, offset)| member((ty, at + 8 * offset))));
        }
        if ty.is_vector() {
            let places = (0..ty.lanes()).map(|lane| at + u64::from(lane * ty.element_bits()));
            return self.compound(ty, places.map(|at| member((ty.element(), at))));
        }
        if let Some(address) = address {
            return self.address(ty, address);
        }
        let mut limbs = vec![0; ty.bits().div_ceil(64) as usize];
        for bit in 0..ty.bits() as usize {
            let from = at as usize + bit;
            limbs[bit / 64] |= u64::from(bytes[from / 8] >> (from % 8) & 1) << (bit % 64);
        }
        self.scalar(ty, &limbs)
    }

    fn address(&self, wanted: Type, address: &AddressInData) -> String {
        let cast = |word: &str, (from, text): (Type, String), to: Type| match from == to {
            true => (to, text),
            false => (to, format!("{word} ({} {text} to {})", self.ty(from), self.ty(to))),
        };
        let home = match address.target {
            SymbolId::Function(_) => Space::FLAT,
            SymbolId::Global(global) => self.module.globals[global].space,
        };
        let symbol = (Type::pointer(home), self.symbol(address.target));
        let (ty, mut text) = cast("addrspacecast", symbol, Type::pointer(address.space));
        if address.addend != 0 {
            text = format!("getelementptr (i8, {} {text}, i64 {})", self.ty(ty), address.addend);
        }
        if ty == wanted {
            return text;
        }
        let int = cast("ptrtoint", (ty, text), Type::int(wanted.bits()));
        cast(if wanted.kind() == Kind::Pointer { "inttoptr" } else { "bitcast" }, int, wanted).1
    }
}

/// The `double` that stands for a `float` in LLVM's text. A NaN keeps its payload.
pub(super) fn widen(bits: u32) -> u64 {
    match f32::from_bits(bits) {
        float if float.is_nan() => (bits as i32 as u64) << 29 | 0x7ff << 52,
        float => f64::from(float).to_bits(),
    }
}

/// Decimal where that is short, and else hexadecimal.
pub(super) fn float(double: u64) -> String {
    let decimal = format!("{:?}", f64::from_bits(double));
    if decimal.contains('.') && decimal.len() < 12 { decimal } else { format!("0x{double:016X}") }
}
