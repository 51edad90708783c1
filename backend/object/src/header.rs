//! The header that stands before a kernel's code under an OS that has no descriptors.

use crate::descriptor::{fit, largest};
use crate::{Error, KernelDescriptor};
use std::fmt::Write;
use wavec_target::abi::{Abi, KernelHeader, Role};

const WORD_BYTES: u32 = 4;
const WORDS_PER_LINE: usize = 8;

impl KernelDescriptor {
    /// The words of the header. It fails if a value does not fit its field.
    pub fn to_header(&self, header: &KernelHeader, role: &Role) -> Result<Vec<u32>, Error> {
        let mut words = vec![0; header.size.div_ceil(WORD_BYTES) as usize];
        for &(word, rows) in header.layouts {
            words[(word / WORD_BYTES) as usize] |= self.pack(&self.abi().layout(rows, role))?;
        }
        for row in header.fields {
            words[(row.word / WORD_BYTES) as usize] |= match row.field {
                Some(field) => fit(field, self.get(field), row.bit, row.width)?,
                None => row.value << row.bit,
            };
        }
        Ok(words)
    }

    /// `None` if the OS has no such header, or there are too few bytes.
    pub fn from_header(abi: Abi, role: &Role, bytes: &[u8]) -> Option<Self> {
        let header = abi.os.kernel_header?;
        let bytes = bytes.get(..header.size as usize)?;
        let word = |at: u32| Some(u32::from_le_bytes(*bytes[at as usize..].first_chunk()?));
        let mut descriptor = Self::new(abi);
        for &(at, rows) in header.layouts {
            descriptor.unpack(&abi.layout(rows, role), word(at)?);
        }
        for row in header.fields {
            if let Some(field) = row.field {
                descriptor.set(field, word(row.word)? >> row.bit & largest(row.width));
            }
        }
        descriptor.with_stated_wave_size()
    }

    /// Appends the assembly of what [`Self::to_header`] gave.
    pub fn print_header(abi: &Abi, header: &KernelHeader, words: &[u32], out: &mut String) {
        let as_words = abi.spells_as_words(header);
        let start = if as_words { "\t; " } else { "\t" };
        _ = writeln!(out, "{start}.amd_kernel_code_t");
        for row in header.fields {
            let value = words[(row.word / WORD_BYTES) as usize] >> row.bit & largest(row.width);
            if value != 0 || !row.is_rare {
                _ = writeln!(out, "{start}\t{} = {}", row.directive, value as i32);
            }
        }
        _ = writeln!(out, "{start}.end_amd_kernel_code_t");
        for line in words.chunks(WORDS_PER_LINE).filter(|_| as_words) {
            let line: Vec<_> = line.iter().map(|word| format!("{word:#x}")).collect();
            _ = writeln!(out, "\t.long\t{}", line.join(", "));
        }
    }
}
