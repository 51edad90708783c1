//! Initializers of variables, written straight into bytes.

use super::address::Step;
use super::cursor::{shown, unescape};
use super::{Reader, Result, limits};
use crate::{AddressInData, Aggregate, GlobalId, Initializer, Kind, Op, Space, SymbolId, Type};
use crate::{Error, spelling};

/// A mention of a symbol, as a pointer of type `ty`.
#[derive(Clone, Copy)]
pub(super) struct Reference<'a> {
    pub name: &'a [u8],
    pub at: usize,
    pub ty: Type,
}

/// A scalar that is known at link time: `bits`, plus the address of `base` in `space`.
#[derive(Clone, Copy)]
pub(super) struct StaticScalar<'a> {
    pub base: Option<Reference<'a>>,
    space: Space,
    pub bits: u64,
}

struct Image {
    global: GlobalId,
    bytes: Vec<u8>,
    addresses: Vec<AddressInData>,
}

impl Image {
    /// Sets `width` bits, which are still zero, from the bit `at` on.
    fn put(&mut self, at: u64, width: u32, bits: u64) {
        let shift = at as u32 % 8;
        let shifted = u128::from(truncate(bits, width)) << shift;
        let place = &mut self.bytes[(at / 8) as usize..][..(width + shift).div_ceil(8) as usize];
        place.iter_mut().zip(shifted.to_le_bytes()).for_each(|(byte, new)| *byte |= new);
    }
}

fn truncate(bits: u64, width: u32) -> u64 {
    bits & u64::MAX >> (64 - width.clamp(1, 64))
}

fn sign_extend(bits: u64, width: u32) -> u64 {
    let unused = 64 - width.clamp(1, 64);
    ((bits << unused) as i64 >> unused) as u64
}

impl<'a> Reader<'a> {
    pub(super) fn initializer(&mut self, global: GlobalId, ty: Type) -> Result<Initializer> {
        if self.text.eat_word(b"undef") || self.text.eat_word(b"poison") {
            return Ok(Initializer::Undef);
        }
        if self.text.eat_word(b"zeroinitializer") {
            return Ok(Initializer::Zero);
        }
        let size = self.module.types.size(ty);
        self.initializer_bytes += size;
        if self.initializer_bytes > limits::INITIALIZER_BYTES {
            let limit = limits::INITIALIZER_BYTES >> 20;
            return Err(self.text.error(format!("the initializers are larger than {limit} MiB")));
        }
        let mut image = Image { global, bytes: vec![0; size as usize], addresses: Vec::new() };
        self.datum(ty, 0, &mut image)?;
        let Image { bytes, addresses, .. } = image;
        let is_zero = addresses.is_empty() && bytes.iter().all(|&byte| byte == 0);
        Ok(if is_zero { Initializer::Zero } else { Initializer::Bytes { bytes, addresses } })
    }

    /// Writes a constant of type `ty` at the bit `offset`.
    fn datum(&mut self, ty: Type, offset: u64, image: &mut Image) -> Result<()> {
        if ty.kind() == Kind::Int && !ty.is_vector() && ty.bits() > 64 {
            if let Some(limbs) = self.integer_limbs(ty)? {
                for (low, limb) in (0..ty.bits()).step_by(64).zip(limbs) {
                    image.put(offset + u64::from(low), (ty.bits() - low).min(64), limb);
                }
                return Ok(());
            }
        } else if let Some(bits) = self.scalar_literal(ty)? {
            image.put(offset, ty.bits().min(64), bits);
            return Ok(());
        }
        if self.eat_zero_or_undefined() {
            return Ok(());
        }
        if ty.is_vector() || ty.kind() == Kind::Aggregate {
            return self.nested(|reader| reader.compound_datum(ty, offset, image));
        }
        let at = self.text.at;
        let StaticScalar { base, space, bits } = self.static_scalar(ty)?;
        let Some(base) = base else {
            image.put(offset, ty.bits(), bits);
            return Ok(());
        };
        if space.pointer_bits() != ty.bits() {
            return Err(self.not_static(at));
        }
        self.symbols.unresolved.push((image.global, image.addresses.len(), base));
        let (target, addend) =
            (SymbolId::Global(GlobalId::NONE), sign_extend(bits, ty.bits()) as i64);
        image.addresses.push(AddressInData { offset: offset / 8, target, addend, space });
        Ok(())
    }

    fn eat_zero_or_undefined(&mut self) -> bool {
        let text = &mut self.text;
        text.eat_word(b"zeroinitializer") || text.eat_word(b"undef") || text.eat_word(b"poison")
    }

    fn compound_datum(&mut self, ty: Type, offset: u64, image: &mut Image) -> Result<()> {
        let lane_offset = |lane| offset + lane * u64::from(ty.element_bits());
        if self.text.peek() == b'c' {
            let bytes = self.byte_string(ty)?;
            image.bytes[(offset / 8) as usize..][..bytes.len()].copy_from_slice(&bytes);
            return Ok(());
        }
        if ty.is_vector() && self.text.eat_word(b"splat") {
            self.text.expect(b'(')?;
            self.expect_type(ty.element(), "this element")?;
            let element = self.text;
            for lane in 0..ty.lanes() {
                self.text = element;
                self.datum(ty.element(), lane_offset(lane.into()), image)?;
            }
            return self.text.expect(b')');
        }
        self.members(ty, |reader, index, member| {
            let offset = match ty.aggregate() {
                Some(id) => offset + 8 * reader.module.types.member(id, index).1,
                None => lane_offset(index),
            };
            reader.datum(member, offset, image)
        })
    }

    /// `c"..."`, as a constant of type `ty`.
    pub(super) fn byte_string(&mut self, ty: Type) -> Result<Vec<u8>> {
        let at = self.text.at;
        if !self.text.eat_word(b"c") {
            return Err(self.not_a_constant_of(ty));
        }
        let bytes = unescape(self.text.raw_string()?);
        let found = self.intern(Aggregate::Array { element: Type::I8, len: bytes.len() as u64 })?;
        if found == ty {
            Ok(bytes.into())
        } else {
            Err(self.mismatch(at, "this string", found, ty))
        }
    }

    /// The brackets, commas and types of a vector, array or struct constant. `member` takes each
    /// value, given its index and type.
    pub(super) fn members(
        &mut self,
        ty: Type,
        mut member: impl FnMut(&mut Self, u64, Type) -> Result<()>,
    ) -> Result<()> {
        let (types, at) = (&self.module.types, self.text.at);
        let count = ty.aggregate().map_or(ty.lanes().into(), |id| types.member_count(id));
        let (openers, closers): (&[u8], &[u8]) = match ty.aggregate().map(|id| types.get(id)) {
            None => (b"<", b">"),
            Some(Aggregate::Array { .. }) => (b"[", b"]"),
            Some(Aggregate::Struct { packed: false, .. }) => (b"{", b"}"),
            Some(Aggregate::Struct { packed: true, .. }) => (b"<{", b"}>"),
        };
        if !openers.iter().all(|&opener| self.text.eat(opener)) {
            return Err(self.not_a_constant_of(ty));
        }
        let wrong_count = |reader: &Self| {
            let ty = reader.module.types.name(ty);
            reader.text.error_at(at, format!("a constant of type `{ty}` has {count} members"))
        };
        let mut index = 0;
        self.list(closers[0], |reader| {
            if index == count {
                return Err(wrong_count(reader));
            }
            let wanted =
                ty.aggregate().map_or(ty.element(), |id| reader.module.types.member(id, index).0);
            reader.expect_type(wanted, "this member")?;
            index += 1;
            member(reader, index - 1, wanted)
        })?;
        if index != count {
            return Err(wrong_count(self));
        }
        closers[1..].iter().try_for_each(|&closer| self.text.expect(closer))
    }

    /// A scalar constant of type `ty` that may involve one symbol's address.
    pub(super) fn static_scalar(&mut self, ty: Type) -> Result<StaticScalar<'a>> {
        let (at, space) = (self.text.at, ty.space().unwrap_or(Space::FLAT));
        if ty.is_vector() || !(1..=64).contains(&ty.bits()) {
            return Err(self.not_static(at));
        }
        if self.text.peek() == b'@' {
            let base = Some(Reference { name: self.text.name()?, at, ty });
            return Ok(StaticScalar { base, space, bits: 0 });
        }
        let mut scalar = match self.scalar_literal(ty)? {
            Some(bits) => StaticScalar { base: None, space, bits },
            None if self.eat_zero_or_undefined() => StaticScalar { base: None, space, bits: 0 },
            None => self.nested(|reader| reader.static_expression(ty))?,
        };
        scalar.bits = truncate(scalar.bits, ty.bits());
        Ok(scalar)
    }

    fn typed_static_scalar(&mut self) -> Result<(Type, StaticScalar<'a>)> {
        let ty = self.sized_type()?;
        Ok((ty, self.static_scalar(ty)?))
    }

    fn static_expression(&mut self, ty: Type) -> Result<StaticScalar<'a>> {
        let (at, word) = (self.text.at, self.text.word());
        let op = match word {
            b"getelementptr" => Op::PtrAdd,
            _ => match spelling::cast::parse(word).or(spelling::binary::parse(word)) {
                Some(op) => op,
                None => return Err(self.unsupported_constant(ty)),
            },
        };
        self.text.advance(word.len());
        self.flags(op)?;
        self.skip_in_range()?;
        self.text.expect(b'(')?;
        let scalar = match op {
            Op::PtrAdd => Some(self.static_address(ty)?),
            _ if spelling::cast::parse(word).is_some() => {
                let (from, scalar) = self.typed_static_scalar()?;
                self.text.expect_word(b"to")?;
                self.expect_type(ty, "this conversion")?;
                convert(op, scalar, from, ty)
            }
            _ => {
                self.expect_type(ty, "this operand")?;
                let a = self.static_scalar(ty)?;
                self.text.expect(b',')?;
                self.expect_type(ty, "this operand")?;
                let b = self.static_scalar(ty)?;
                match (op, a.base, b.base) {
                    (Op::Add, _, None) => {
                        Some(StaticScalar { bits: a.bits.wrapping_add(b.bits), ..a })
                    }
                    (Op::Add, None, _) => {
                        Some(StaticScalar { bits: a.bits.wrapping_add(b.bits), ..b })
                    }
                    (Op::Sub, _, None) => {
                        Some(StaticScalar { bits: a.bits.wrapping_sub(b.bits), ..a })
                    }
                    _ => None,
                }
            }
        };
        self.text.expect(b')')?;
        scalar.ok_or_else(|| self.not_static(at))
    }

    /// The operands of a `getelementptr`.
    fn static_address(&mut self, ty: Type) -> Result<StaticScalar<'a>> {
        let mut step = Step::new(self.sized_type()?);
        self.text.expect(b',')?;
        self.expect_type(ty, "this pointer")?;
        let mut scalar = self.static_scalar(ty)?;
        while self.text.eat(b',') {
            self.skip_in_range()?;
            let at = self.text.at;
            let (index_type, index) = self.typed_static_scalar()?;
            if index.base.is_some() || index_type.kind() != Kind::Int {
                return Err(self.not_static(at));
            }
            let index = sign_extend(index.bits, index_type.bits());
            scalar.bits = scalar.bits.wrapping_add(self.step(&mut step, Some(index), at)?);
        }
        Ok(scalar)
    }

    fn not_static(&self, at: usize) -> Box<Error> {
        self.text.error_at(at, "an initializer holds only numbers, and addresses plus offsets")
    }

    #[cold]
    pub(super) fn unsupported_constant(&self, ty: Type) -> Box<Error> {
        match self.text.word() {
            word @ (b"blockaddress" | b"dso_local_equivalent" | b"no_cfi" | b"ptrauth") => {
                self.text.error(format!("`{}` is not supported", shown(word)))
            }
            _ => self.not_a_constant_of(ty),
        }
    }
}

fn convert(op: Op, scalar: StaticScalar<'_>, from: Type, to: Type) -> Option<StaticScalar<'_>> {
    let same_width = from.bits() == to.bits();
    match (op, scalar.base) {
        (Op::AddrSpaceCast, None) if scalar.bits == from.space()?.null_bits() => {
            Some(StaticScalar { bits: to.space()?.null_bits(), ..scalar })
        }
        (Op::AddrSpaceCast, None) => (same_width && to.bits() == 64).then_some(scalar),
        (Op::AddrSpaceCast, Some(_)) => Some(StaticScalar { space: to.space()?, ..scalar }),
        (Op::Bitcast | Op::PtrToInt | Op::IntToPtr, _) if same_width => Some(scalar),
        (Op::Trunc | Op::ZExt | Op::PtrToInt | Op::IntToPtr, None) => Some(scalar),
        (Op::SExt, None) => {
            Some(StaticScalar { bits: sign_extend(scalar.bits, from.bits()), ..scalar })
        }
        _ => None,
    }
}
