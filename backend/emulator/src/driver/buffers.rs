//! The named buffers of a shader's launch, and the values that point at them.

use std::collections::BTreeMap;

use wavec_target::abi::Input;
use wavec_target::{BufferField, BufferFormat, BufferSelect, RangeCheck, Target};

use crate::launch::{Literal, Shader, Value};
use crate::memory::{Bytes, MAX_ALLOCATION, Memory};
use crate::unwritten::Tracked;

const DWORD_BYTES: usize = 4;

/// One dword of a [`Value`], once buffers have addresses.
#[derive(Clone)]
pub enum Dword {
    Literals(Vec<Option<Literal>>),
    Id(Input),
}

impl Dword {
    fn of(bits: u32) -> Dword {
        Dword::Literals(vec![Some(Literal { bits, is_float: false })])
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Dword::Literals(all) if all.iter().all(Option::is_none))
    }
}

pub struct Buffers<'a> {
    target: Target,
    /// The address and size of each.
    places: BTreeMap<&'a str, (u64, u32)>,
}

impl<'a> Buffers<'a> {
    /// `table_high` is the high half of the table's address, if it does not give its own.
    pub fn allocate(
        shader: &'a Shader,
        target: Target,
        table_high: Option<u32>,
        memory: &mut Memory,
    ) -> Result<Self, String> {
        let mut buffers = Buffers { target, places: BTreeMap::new() };
        for (name, buffer) in &shader.buffers {
            let listed = DWORD_BYTES * buffer.dwords.iter().map(Value::dwords).sum::<usize>();
            let size = buffer.size.map_or(listed, |size| size as usize);
            let fault = |cause: String| format!("buffer `{name}`: {cause}");
            if size < listed || size > MAX_ALLOCATION as usize {
                return Err(fault(format!("it must have from {listed} to {MAX_ALLOCATION} bytes")));
            }
            buffer.expect.iter().try_for_each(|it| it.validate(size)).map_err(fault)?;
            let bytes = Bytes::repeating(buffer.init.as_ref().map_or(&[], |it| &it.0), size);
            let label = format!("buffer `{name}`");
            let high = buffer.high.or(table_high.filter(|_| shader.table.as_ref() == Some(name)));
            let address = memory.allocate_under(high, label, bytes)?;
            buffers.places.insert(name, (address, size as u32));
        }
        for (name, buffer) in &shader.buffers {
            let dwords = buffers.resolve(&buffer.dwords)?;
            let Some(allocation) = memory.near(buffers.find(name)?.0) else { continue };
            for (index, dword) in dwords.into_iter().enumerate() {
                let value = match dword {
                    Dword::Literals(all) if all.len() == 1 => all[0],
                    _ => return Err(format!("buffer `{name}`: a dword cannot differ by lane")),
                };
                let value =
                    value.map_or(Tracked::NEVER_WRITTEN, |it| Tracked::known(it.bits.into()));
                allocation.bytes.write(index * DWORD_BYTES, DWORD_BYTES, value);
            }
        }
        Ok(buffers)
    }

    /// The address and size of a buffer.
    pub fn find(&self, name: &str) -> Result<(u64, u32), String> {
        let missing = || super::not_among("buffer", name, self.places.keys().copied());
        self.places.get(name).copied().ok_or_else(missing)
    }

    pub fn resolve(&self, values: &[Value]) -> Result<Vec<Dword>, String> {
        let mut all = Vec::new();
        for value in values {
            match *value {
                Value::Literals(ref literals) => all.push(Dword::Literals(literals.clone())),
                Value::Id(id) => all.push(Dword::Id(id)),
                Value::Pointer { ref buffer, offset, dwords } => {
                    let address = self.find(buffer)?.0.wrapping_add(offset.into());
                    let halves = [address as u32, (address >> u32::BITS) as u32];
                    all.extend(halves.into_iter().take(dwords).map(Dword::of));
                }
                Value::Descriptor { ref buffer, offset, stride, format } => {
                    all.extend(self.descriptor(buffer, offset, stride, format)?.map(Dword::of));
                }
            }
        }
        Ok(all)
    }

    fn descriptor(
        &self,
        name: &str,
        offset: u32,
        stride: u32,
        format: Option<BufferFormat>,
    ) -> Result<[u32; 4], String> {
        use BufferField::{Records, Stride};
        let (target, (address, size)) = (self.target, self.find(name)?);
        let (base, bytes) = (address.wrapping_add(offset.into()), size.saturating_sub(offset));
        let mut descriptor = target.plain_descriptor().with_base(base).with(Stride, stride);
        if descriptor.base() != base || descriptor.get(Stride) != stride {
            return Err(format!("a descriptor cannot hold the address or the stride of `{name}`"));
        }
        let counts_elements =
            stride != 0 && descriptor.range_check() != RangeCheck::ElementsIfSwizzled;
        descriptor = match counts_elements {
            true => descriptor.with(Records, bytes / stride).with_range_check(RangeCheck::Index),
            false => descriptor.with(Records, bytes),
        };
        descriptor = descriptor.with_selects(BufferSelect::COMPONENTS);
        if let Some(format) = format {
            let lacking = || format!("{} lacks the format of `{name}`", target.name());
            descriptor =
                descriptor.with_format(target.buffer_format_code(format).ok_or_else(lacking)?);
        }
        Ok(descriptor.dwords)
    }
}
