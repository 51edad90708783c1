//! The layout of a kernel's arguments in memory: the OS's header if it has one, the kernel's own,
//! then those that the runtime supplies. Each is aligned from the end of the header.

use super::attributes::number;
use wavec_ir::{Attributes, Kind, Module, Param, Type};
use wavec_target::Segment;
use wavec_target::abi::{Abi, HeaderDword, Hidden, HiddenArgument, Input, Inputs, Source};

const DWORD_BYTES: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernarg {
    pub offset: u32,
    pub size: u32,
}

#[derive(Clone, Debug)]
pub struct Kernargs {
    pub header: &'static [HeaderDword],
    /// One for each parameter.
    pub explicit: Vec<Kernarg>,
    /// How many of those are the kernel's own. The rest stand for the first hidden arguments.
    pub own: usize,
    /// The rule by which those are laid out.
    pub explicit_source: Source,
    /// Where the hidden arguments start.
    pub hidden_offset: u32,
    pub hidden: Vec<&'static HiddenArgument>,
    /// A whole number of dwords, since that is how they are loaded.
    pub size: u32,
    pub align: u32,
}

impl Kernargs {
    /// How many dwords from the start the firmware is to put in SGPRs, of which `room` are free. It
    /// takes whole arguments, for as long as they are `inreg` and plain values.
    pub(super) fn preloaded_dwords(&self, params: &[Param], room: u32) -> u32 {
        let is_plain = |ty: Type| match ty.kind() {
            Kind::Aggregate => false,
            _ => {
                !ty.is_vector() || ty.element().space().is_none() && ty.element().bits() >= u8::BITS
            }
        };
        let asked = params.iter().zip(&self.explicit);
        let asked = asked.take_while(|(it, _)| it.inreg && it.byref.is_none() && is_plain(it.ty));
        let ends = asked.map(|(_, kernarg)| (kernarg.offset + kernarg.size).div_ceil(DWORD_BYTES));
        ends.take_while(|&end| end <= room).last().unwrap_or(0)
    }

    /// `None` if they are too large, or a parameter is not like the hidden argument that it stands for.
    pub(super) fn lay_out(
        abi: &Abi,
        module: &Module,
        params: &[Param],
        attributes: &Attributes,
        needs: Inputs,
        reads_apertures: bool,
    ) -> Option<Self> {
        let (header, types) = (abi.os.kernarg_header, &module.types);
        let start = header.iter().map(|dword| dword.offset + DWORD_BYTES).max().unwrap_or(0);
        let (mut explicit, mut end, mut align) = (Vec::with_capacity(params.len()), 0, DWORD_BYTES);
        let own = params.iter().take_while(|param| !param.is_hidden).count();
        for param in &params[..own] {
            let ty = param.byref.unwrap_or(param.ty);
            let own_align = param.byref.and(param.align).unwrap_or(types.align(ty));
            let offset = u32::checked_next_multiple_of(end, own_align)?;
            let size = types.size(ty).try_into().ok()?;
            explicit.push(Kernarg { offset: offset.checked_add(start)?, size });
            (end, align) = (offset.checked_add(size)?, align.max(own_align));
        }
        let hidden_offset =
            end.checked_next_multiple_of(abi.os.hidden_alignment)?.checked_add(start)?;
        end = end.checked_add(start)?;
        for (param, argument) in params[own..].iter().zip(abi.hidden_arguments()) {
            let (offset, size) = (hidden_offset.checked_add(argument.offset)?, argument.size);
            explicit
                .extend((types.size(param.ty) == size.into()).then_some(Kernarg { offset, size }));
        }
        if explicit.len() < params.len() {
            return None;
        }
        let mut hidden: Vec<&HiddenArgument> = Vec::new();
        if needs.contains(Input::ImplicitArgPtr) || own < params.len() {
            let stated = number(attributes, "amdgpu-implicitarg-num-bytes", 0);
            let is_aperture = |it: &&HiddenArgument| {
                reads_apertures && matches!(it.kind, Hidden::SharedBase | Hidden::PrivateBase)
            };
            let ends = abi.hidden_arguments().filter(is_aperture).map(|it| it.offset + it.size);
            let bytes = ends.fold(stated.unwrap_or(abi.code_object.hidden_bytes), u32::max);
            hidden.extend(abi.hidden_arguments().filter(|argument| {
                argument.offset + argument.size <= bytes
                    && !argument.unused.is_some_and(|unused| attributes.has(unused))
                    && match argument.kind {
                        Hidden::PrintfBuffer => !module.printf_formats.is_empty(),

                        Hidden::SharedBase => abi.target.aperture(Segment::Shared).is_none(),
                        Hidden::PrivateBase => abi.target.aperture(Segment::Private).is_none(),
                        _ => true,
                    }
            }));
            // Of two that share a place, the first that is wanted has it.
            hidden.dedup_by_key(|argument| argument.offset);
            (end, align) = (hidden_offset.checked_add(bytes)?, align.max(abi.os.hidden_alignment));
        }
        let size = end.checked_next_multiple_of(DWORD_BYTES).filter(|&size| size as i32 >= 0)?;
        let explicit_source = abi.os.kernarg_source;
        Some(Self { header, explicit, own, explicit_source, hidden_offset, hidden, size, align })
    }
}
