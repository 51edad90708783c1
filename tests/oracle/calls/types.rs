//! Random first-class types.

use fastrand::Rng;
use std::fmt::{self, Display};

#[derive(Clone, Copy)]
pub struct Scalar {
    pub name: &'static str,
    pub bits: u32,
}

const fn scalar(name: &'static str, bits: u32) -> Scalar {
    Scalar { name, bits }
}

const COMMON: [Scalar; 12] = [
    scalar("i1", 1),
    scalar("i8", 8),
    scalar("i16", 16),
    scalar("i32", 32),
    scalar("i64", 64),
    scalar("half", 16),
    scalar("bfloat", 16),
    scalar("float", 32),
    scalar("double", 64),
    scalar("ptr", 64),
    scalar("ptr addrspace(1)", 64),
    scalar("ptr addrspace(3)", 32),
];

const ODD: [Scalar; 7] = [
    scalar("i7", 7),
    scalar("i24", 24),
    scalar("i33", 33),
    scalar("i48", 48),
    scalar("i65", 65),
    scalar("i96", 96),
    scalar("i128", 128),
];

impl Scalar {
    fn random(rng: &mut Rng) -> Self {
        if rng.u32(..5) == 0 { rng.choice(ODD) } else { rng.choice(COMMON) }.unwrap()
    }

    pub fn is_integer(self) -> bool {
        self.name.starts_with('i')
    }

    pub fn is_pointer(self) -> bool {
        self.name.starts_with("ptr")
    }

    /// A float is normal, since a convention may convert it to another precision.
    pub fn random_bits(self, rng: &mut Rng) -> u128 {
        let bits = rng.u128(..) >> (128 - self.bits);
        match self.is_integer() || self.is_pointer() {
            true => bits,
            false => bits & !(1 << (self.bits - 2)) | 1 << (self.bits - 3),
        }
    }
}

#[derive(Clone)]
pub enum Type {
    Scalar(Scalar),
    Vector(u32, Scalar),
    Array(u32, Box<Type>),
    Struct(Vec<Type>),
}

impl Type {
    pub const I32: Self = Self::Scalar(scalar("i32", 32));

    pub fn random(rng: &mut Rng, depth: u32) -> Self {
        match rng.u32(..if depth == 0 { 7 } else { 10 }) {
            0..5 => Self::Scalar(Scalar::random(rng)),
            5..7 => {
                // llc's own caller and callee disagree on vectors of odd wide integers.
                let is_odd = |it: &Scalar| it.bits > 32 && !it.bits.is_power_of_two();
                let element =
                    std::iter::repeat_with(|| Scalar::random(rng)).find(|it| !is_odd(it)).unwrap();
                Self::Vector(rng.choice([1, 2, 2, 3, 3, 4, 5, 8, 16]).unwrap(), element)
            }
            7 => Self::Array(rng.u32(1..5), Self::random(rng, depth - 1).into()),
            _ => Self::Struct((0..rng.u32(1..4)).map(|_| Self::random(rng, depth - 1)).collect()),
        }
    }

    pub fn members(&self) -> Vec<Self> {
        match self {
            Self::Scalar(_) => Vec::new(),
            Self::Vector(count, element) => vec![Self::Scalar(*element); *count as usize],
            Self::Array(count, element) => vec![(**element).clone(); *count as usize],
            Self::Struct(members) => members.clone(),
        }
    }

    pub fn scalars(&self) -> Vec<Scalar> {
        match self {
            Self::Scalar(scalar) => vec![*scalar],
            _ => self.members().iter().flat_map(Self::scalars).collect(),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => f.write_str(scalar.name),
            Self::Vector(count, element) => write!(f, "<{count} x {}>", element.name),
            Self::Array(count, element) => write!(f, "[{count} x {element}]"),
            Self::Struct(members) => {
                let members: Vec<_> = members.iter().map(Self::to_string).collect();
                write!(f, "{{ {} }}", members.join(", "))
            }
        }
    }
}
