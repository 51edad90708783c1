//! A program's values as the hardware registers that its driver sets.

use crate::descriptor::{fit, largest};
use crate::{Error, KernelDescriptor};
use wavec_target::abi::{Abi, LayoutRow, ProgramRegister, Role};

impl KernelDescriptor {
    pub(crate) fn pack(&self, rows: &[&LayoutRow]) -> Result<u32, Error> {
        rows.iter().try_fold(0, |word, row| {
            Ok(word | fit(row.field, self.get(row.field).div_ceil(row.unit), row.bit, row.width)?)
        })
    }

    pub(crate) fn unpack(&mut self, rows: &[&LayoutRow], word: u32) {
        for row in rows {
            self.set(row.field, (word >> row.bit & largest(row.width)).saturating_mul(row.unit));
        }
    }

    /// The registers that the driver is told of, with their values. It fails if a field overflows.
    pub fn registers(&self, role: &Role) -> Result<Vec<(ProgramRegister, u32)>, Error> {
        let registers = self.abi().program_registers(role).into_iter();
        registers.map(|register| self.pack(&register.fields).map(|it| (register, it))).collect()
    }

    /// Reads pairs of an address in bytes and a value. Fields that they do not hold are zero, and
    /// the wave size is that of `abi`.
    pub fn from_registers(abi: Abi, role: &Role, pairs: &[(u32, u32)]) -> Self {
        let mut descriptor = Self::new(abi);
        for register in abi.program_registers(role) {
            if let Some(&(_, word)) = pairs.iter().find(|pair| pair.0 == register.address) {
                descriptor.unpack(&register.fields, word);
            }
        }
        descriptor
    }
}
