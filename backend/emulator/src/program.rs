//! The code, decoded once an instruction when it is first reached.

use std::fmt::Write;

use wavec_object::CodeObject;
use wavec_target::{Form, Inst, Target};

use crate::execute::Step;
use crate::memory::Memory;

pub struct Program<'a> {
    object: &'a CodeObject,
    /// What `steps` were decoded for.
    target: Target,
    /// For each dword from the start of the image, one more than its index in `steps`, or zero.
    indices: Vec<u32>,
    steps: Vec<Step>,
}

impl<'a> Program<'a> {
    pub fn new(object: &'a CodeObject) -> Self {
        Program { object, target: object.target, indices: Vec::new(), steps: Vec::new() }
    }

    /// Kernels of one code object may differ in wave size, which changes what an encoding means.
    pub fn retarget(&mut self, target: Target) {
        if self.target != target {
            *self = Program { target, ..Program::new(self.object) };
        }
    }

    #[inline]
    pub fn fetch(&mut self, address: u64) -> Result<&Step, String> {
        let dword = (address.wrapping_sub(Memory::CODE_BASE) / 4) as usize;
        let index = match self.indices.get(dword) {
            Some(&index) if index != 0 => index,
            _ => {
                let (inst, partner, size) = self.decode(address)?;
                self.steps.push(Step::new(&self.target, inst, partner, size)?);
                self.indices.resize(self.indices.len().max(dword + 1), 0);
                self.indices[dword] = self.steps.len() as u32;
                self.indices[dword]
            }
        };
        Ok(&self.steps[index as usize - 1])
    }

    fn decode(&self, address: u64) -> Result<(Inst, Option<Inst>, usize), String> {
        let mut code = self.object.segments.iter().filter(|segment| segment.executable);
        let bytes = code
            .find_map(|segment| {
                let rest = segment.bytes.get(address.checked_sub(segment.address)? as usize..);
                rest.filter(|rest| !rest.is_empty())
            })
            .ok_or("execution left the code")?;
        let decoded = match self.target.decode(bytes) {
            Some((inst, _)) if inst.form == Form::Vopd => {
                self.target.decode_dual(bytes).map(|([x, y], size)| (x, Some(y), size))
            }
            single => single.map(|(inst, size)| (inst, None, size)),
        };
        let start = &bytes[..bytes.len().min(8)];
        decoded.ok_or_else(|| {
            format!("{} is no instruction of {}", hex::encode(start), self.target.name())
        })
    }

    /// The address as a disassembler shows it, its function, and its instruction.
    pub fn describe(&self, address: u64) -> String {
        let mut text = show(address);
        let function = self.object.symbols.iter().find(|symbol| {
            symbol.is_function
                && address.checked_sub(symbol.address).is_some_and(|it| it < symbol.size)
        });
        if let Some(function) = function {
            let _ = write!(text, " <{}+{:#x}>", function.name, address - function.address);
        }
        if let Ok((inst, partner, _)) = self.decode(address) {
            text.push_str(" `");
            match partner {
                Some(partner) => wavec_asm::print_dual(&self.target, &inst, &partner, &mut text),
                None => wavec_asm::print(&self.target, &inst, &mut text),
            }
            text.push('`');
        }
        text
    }
}

/// An address of code, as it is in the file.
pub fn show(address: u64) -> String {
    let in_file = address.checked_sub(Memory::CODE_BASE).filter(|offset| offset >> 32 == 0);
    format!("{:#x}", in_file.unwrap_or(address))
}
