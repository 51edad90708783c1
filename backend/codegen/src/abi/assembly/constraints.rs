//! Reads a list of constraints, such as `=v,=&s,0,{m0},i,~{vcc}`.

use crate::mir::RegFile;
use wavec_ir::{Kind, Type};
use wavec_target::{Operand, Reg, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    Scalar,
    Vector,
    Accumulation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    Any(File),
    Named {
        first: Reg,
        dwords: u8,
    },
    /// The registers of this output.
    Tied(usize),
    Immediate,
}

#[derive(Default)]
pub struct Constraints {
    pub outputs: Vec<Constraint>,
    pub inputs: Vec<Constraint>,
    /// `None` for what is no register.
    pub clobbers: Vec<Option<(Reg, u8)>>,
}

impl File {
    pub fn register_file(self) -> RegFile {
        if self == Self::Scalar { RegFile::Scalar } else { RegFile::Vector }
    }
}

impl Constraint {
    /// One numbered register stands for the tuple that starts with it, if the processor has that.
    pub fn widen_to(&mut self, ty: Type, target: &Target) {
        if let Self::Named { first, dwords: 1 } = *self
            && first.special().is_none()
            && ty.kind() != Kind::Aggregate
            && let last @ 1.. = ty.bits().div_ceil(u32::BITS).saturating_sub(1)
            && let (prefix, index) = (first.prefix(), u32::from(first.index()))
            && let Some((first, dwords)) =
                named(&format!("{{{prefix}[{index}:{}]}}", index + last), target)
        {
            *self = Self::Named { first, dwords };
        }
    }
}

impl Constraints {
    pub fn has_agprs(&self) -> bool {
        let is_agpr = |it: &Constraint| match it {
            Constraint::Named { first, .. } => first.is_agpr(),
            other => *other == Constraint::Any(File::Accumulation),
        };
        self.outputs.iter().chain(&self.inputs).any(is_agpr)
            || self.clobbers.iter().flatten().any(|it| it.0.is_agpr())
    }

    pub fn parse(list: &str, target: &Target) -> Result<Self, String> {
        let mut all = Self::default();
        for text in list.split(',').map(str::trim).filter(|text| !text.is_empty()) {
            let fault = |cause: &str| format!("the constraint `{text}` {cause}");
            if let Some(clobber) = text.strip_prefix('~') {
                // Memory and SCC always count as clobbered, and other targets' names mean nothing here.
                all.clobbers.push(named(clobber, target));
            } else if let Some(output) = text.strip_prefix('=') {
                if !all.inputs.is_empty() {
                    return Err(fault("is an output that follows an input"));
                }
                all.outputs.push(constraint(output, target).map_err(fault)?);
            } else {
                let input = constraint(text, target).map_err(fault)?;
                if matches!(input, Constraint::Named { first, .. } if (Reg::EXEC..Reg::EXEC.offset(2)).contains(&first))
                {
                    return Err(fault("would change the active lanes"));
                }
                all.inputs.push(input);
            }
        }
        Ok(all)
    }
}

fn named(text: &str, target: &Target) -> Option<(Reg, u8)> {
    let name = text.strip_prefix('{')?.strip_suffix('}')?.to_ascii_lowercase();
    match wavec_asm::parse_register(target, &name)? {
        Operand::Reg { reg, dwords } if reg.special().is_none_or(|it| !it.read_only) => {
            Some((reg, dwords))
        }
        _ => None,
    }
}

/// Of several choices, a register is taken: it can hold whatever a constant could.
fn constraint(text: &str, target: &Target) -> Result<Constraint, &'static str> {
    let text = text.trim_start_matches(['&', '%']).split('|').next().unwrap_or_default();
    if text.starts_with('{') {
        let (first, dwords) =
            named(text, target).ok_or("names no register that can be an operand")?;
        return Ok(Constraint::Named { first, dwords });
    }
    match text.trim_start_matches('^') {
        tie if let Ok(output) = tie.parse() => Ok(Constraint::Tied(output)),
        codes if codes.starts_with('*') => Err("is indirect, which is not supported"),
        codes if codes == "VA" || codes.contains('v') => Ok(Constraint::Any(File::Vector)),
        codes if codes.contains(['s', 'r']) => Ok(Constraint::Any(File::Scalar)),
        codes if codes.contains('a') => Ok(Constraint::Any(File::Accumulation)),
        "i" | "n" | "I" | "J" | "A" | "B" | "C" | "DA" | "DB" => Ok(Constraint::Immediate),
        _ => Err(
            "is not known; choose from v, s, a, i, n, a register in braces and the number of an output",
        ),
    }
}
