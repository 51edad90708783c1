//! The `operands` string of an instruction: `results <- sources`.
//!
//! An operand is a type, with a prefix where it is more limited than its format makes it. `-` skips a position, and
//! `tied` is a source in the first result's register.

const MAX_DEFS: usize = 2;
const MAX_SRCS: usize = 4;

const TYPES: &[&str] = &[
    "b16", "f16", "bf16", "b32", "f32", "b16x2", "f16x2", "bf16x2", "b64", "f64", "b32x2", "f32x2",
    "b96", "b128", "b192", "b256", "f64x4", "b320", "b512", "b1024", "mask", "tile", "tile16",
    "tile8",
];

/// What may stand in an operand's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accepts {
    Any,
    /// A scalar register or a constant: the prefix `c.`.
    Scalar,
    /// `s.`
    Sgpr,
    /// `v.`
    Vgpr,
    /// `a.`
    Agpr,
    /// A VGPR or an AGPR: `av.`
    Vector,
    /// A register in the result's file, or an inline constant: `acc.`
    Accumulator,
    /// `k.`
    Literal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub ty: &'static str,
    pub accepts: Accepts,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub defs: [Option<Slot>; MAX_DEFS],
    pub srcs: [Option<Slot>; MAX_SRCS],
    pub tied: Option<u8>,
}

/// The part of the processor that runs an instruction, which fixes the order and the register files of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Salu,
    Smem,
    Valu,
    Lds,
    Buffer,
    Flat,
    Global,
    Scratch,
    Export,
    /// Image memory.
    Image,
    /// The loads from LDS that count as exports.
    LdsDirect,
}

impl Unit {
    fn def(self) -> Accepts {
        if matches!(self, Unit::Salu | Unit::Smem) { Accepts::Sgpr } else { Accepts::Vgpr }
    }

    fn src(self, index: usize) -> Accepts {
        match (self, index) {
            (Unit::Salu, _) | (Unit::Buffer, 3) => Accepts::Scalar,
            (Unit::Valu, _) => Accepts::Any,
            (Unit::Image, 1 | 3) => Accepts::Sgpr,
            (Unit::Smem, _) | (Unit::Buffer | Unit::Flat | Unit::Global | Unit::Scratch, 1) => {
                Accepts::Sgpr
            }
            _ => Accepts::Vgpr,
        }
    }
}

impl Signature {
    /// The sources that no form can imply: all but a lane mask, a literal and one that is tied.
    pub fn named_sources(&self) -> usize {
        let slots = (0..).zip(self.srcs).filter(|it| Some(it.0) != self.tied).filter_map(|it| it.1);
        slots.filter(|slot| slot.ty != "mask" && slot.accepts != Accepts::Literal).count()
    }

    pub fn parse(text: &str, unit: Unit) -> Result<Signature, String> {
        let mut signature = Signature::default();
        if text.trim().is_empty() {
            return Ok(signature);
        }
        let (defs, srcs) =
            text.split_once("<-").ok_or("operands are written `results <- sources`")?;
        for (index, word) in words(defs).enumerate() {
            *signature.defs.get_mut(index).ok_or(format!("more than {MAX_DEFS} results"))? =
                slot(word, unit.def())?;
        }
        for (index, word) in words(srcs).enumerate() {
            let slot = if word == "tied" {
                signature.tied = Some(index as u8);
                Some(signature.defs[0].ok_or("a tied source needs a result")?)
            } else {
                slot(word, unit.src(index))?
            };
            *signature.srcs.get_mut(index).ok_or(format!("more than {MAX_SRCS} sources"))? = slot;
        }
        Ok(signature)
    }
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|word| !word.is_empty())
}

fn slot(word: &str, default: Accepts) -> Result<Option<Slot>, String> {
    let (accepts, ty) = match word.split_once('.') {
        None if word == "-" => return Ok(None),
        None if word == "mask" => (Accepts::Sgpr, word),
        None => (default, word),
        Some(("c", ty)) => (Accepts::Scalar, ty),
        Some(("s", ty)) => (Accepts::Sgpr, ty),
        Some(("v", ty)) => (Accepts::Vgpr, ty),
        Some(("a", ty)) => (Accepts::Agpr, ty),
        Some(("av", ty)) => (Accepts::Vector, ty),
        Some(("acc", ty)) => (Accepts::Accumulator, ty),
        Some(("k", ty)) => (Accepts::Literal, ty),
        Some((prefix, _)) => return Err(format!("unknown operand prefix `{prefix}.`")),
    };
    let ty =
        TYPES.iter().find(|known| **known == ty).ok_or(format!("unknown operand type `{ty}`"))?;
    Ok(Some(Slot { ty, accepts }))
}
