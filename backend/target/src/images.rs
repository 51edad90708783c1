//! What an image instruction's address and data consist of.
//!
//! An address is a run of parts in a fixed order. It lies in one tuple of VGPRs, or where the processor allows it, in a
//! list of pieces that may be anywhere. The first piece is the instruction's first source, and the rest are in
//! [`Inst::more_addresses`].

use crate::layout::{Field, Format};
use crate::{Counter, Flags, Inst, Modifiers, Opcode, OpcodeInfo, Operand, OperandType, Target};

wavec_codegen_macros::dimensions!();

/// The channels of a texel.
pub(crate) const CHANNELS: u8 = 4;
/// The components of a ray's vectors, and the most coordinates that a sample has.
const AXES: u8 = 3;
/// Older assemblers had no tuples of five to seven registers, so one of eight may stand for those.
const ROUND_TUPLE: u8 = 8;
/// Where a format with a field for each piece of an address has those after the first.
pub(crate) const PIECE_FIELDS: [Field; 4] =
    [Field::Address1, Field::Address2, Field::Address3, Field::Address4];

struct Shape {
    spelling: &'static str,
    coordinates: u8,
    gradient_axes: u8,
    layered: bool,
    multisampled: bool,
}

impl Dimension {
    /// What follows `dim:` in assembly, with or without [`Dimension::PREFIX`].
    pub fn spelling(self) -> &'static str {
        SHAPES[self as usize].spelling
    }

    pub const PREFIX: &str = "SQ_RSRC_IMG_";

    /// The coordinates of a texel, with its layer and its sample.
    pub fn coordinates(self) -> u8 {
        SHAPES[self as usize].coordinates
    }

    /// The coordinates that have gradients.
    pub fn gradient_axes(self) -> u8 {
        SHAPES[self as usize].gradient_axes
    }

    pub fn is_multisampled(self) -> bool {
        SHAPES[self as usize].multisampled
    }
}

/// What an image instruction keeps in place of an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageControls {
    /// A bit for each channel that is read or written. A ray query has none.
    pub dmask: u8,
    /// The first of all, unless the instruction [names its dimension](Target::names_dimension).
    pub dimension: Dimension,
}

impl Modifiers {
    pub fn image(&self) -> ImageControls {
        let [dmask, code, ..] = self.offset.to_le_bytes();
        ImageControls { dmask, dimension: Dimension::ALL[usize::from(code) % Dimension::ALL.len()] }
    }

    pub fn with_image(self, ImageControls { dmask, dimension }: ImageControls) -> Modifiers {
        Modifiers { offset: i32::from_le_bytes([dmask, dimension as u8, 0, 0]), ..self }
    }
}

/// A part of an image address. Those that an instruction has come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressPart {
    /// Six bits for each axis, a byte apart.
    TexelOffset,
    /// What is added to the level. With [`Flags::A16`] it is in the low half.
    Bias,
    /// The depth that texels are compared with.
    Compare,
    /// The change of each coordinate across the screen, and then down it. Halves are packed within each of the two.
    Gradients,
    /// The coordinates, and then any level or least level. [`Flags::A16`] packs them all in pairs.
    Coordinates,
    /// The pointer to a ray's node, or to the hierarchy where the nodes come last.
    Node,
    /// How far the ray reaches, and then any mask of instances.
    Extent,
    Origin,
    /// With [`Flags::A16`], this also holds the inverse, as six halves.
    Direction,
    InverseDirection,
    /// The offsets of the nodes to test.
    NodeOffsets,
}

/// The first VGPR of each piece of an image address after the first piece.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MoreAddresses {
    count: u8,
    vgprs: [u8; MoreAddresses::CAPACITY],
}

impl MoreAddresses {
    /// The longest address has twelve dwords.
    const CAPACITY: usize = 11;
    pub const NONE: MoreAddresses = MoreAddresses { count: 0, vgprs: [0; Self::CAPACITY] };

    #[inline]
    pub fn vgprs(&self) -> &[u8] {
        &self.vgprs[..self.count.into()]
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub(crate) fn push(&mut self, vgpr: u8) -> Option<()> {
        *self.vgprs.get_mut(usize::from(self.count))? = vgpr;
        self.count += 1;
        Some(())
    }
}

impl OpcodeInfo {
    /// Whether an image instruction has a sampler's descriptor as its last source.
    pub fn has_sampler(&self) -> bool {
        self.srcs[3] != OperandType::None
    }

    /// The dwords before an address's gradients and coordinates.
    fn leading_dwords(&self) -> u8 {
        u8::from(self.texel_offset()) + u8::from(self.bias()) + u8::from(self.depth_compare())
    }

    /// The fewest dwords that an address has in any dimension. Where an instruction does not name its dimension, this
    /// is what it is decoded with.
    pub(crate) fn shortest_address(&self) -> u8 {
        self.leading_dwords() + 1 + u8::from(self.gradients())
    }

    fn longest_address(&self) -> u8 {
        let gradients = if self.gradients() { 2 * AXES } else { 0 };
        (self.leading_dwords() + gradients + AXES + u8::from(self.level())).max(CHANNELS)
    }
}

impl Target {
    /// Whether an image instruction holds its dimension. If not, the descriptor does, and only a ray query's
    /// address has a known length.
    pub fn names_dimension(&self, opcode: Opcode) -> bool {
        let has_field = |(format, _)| self.layout(format).has(Field::Dimension);
        !opcode.info().ray_query() && self.encoding(opcode).is_some_and(has_field)
    }

    /// The modifiers that access the channels `dmask` of an image of this dimension.
    pub fn image_modifiers(&self, opcode: Opcode, dmask: u8, dimension: Dimension) -> Modifiers {
        if self.names_dimension(opcode) {
            return Modifiers::NONE.with_image(ImageControls { dmask, dimension });
        }
        let layered = if SHAPES[dimension as usize].layered { Flags::DA } else { Flags::NONE };
        Modifiers::offset(dmask.into()).with(layered)
    }

    /// The parts of the instruction's address, each with its dwords. `a16` is [`Flags::A16`].
    pub fn address_parts(
        &self,
        opcode: Opcode,
        dimension: Dimension,
        a16: bool,
    ) -> impl Iterator<Item = (AddressPart, u8)> + Clone + use<> {
        use AddressPart::*;
        let info = opcode.info();
        let packed = |count: u8, halves: bool| if halves { count.div_ceil(2) } else { count };
        let parts = if info.ray_query() {
            let instanced = u8::from(info.instanced_ray());
            let last = match info.instanced_ray() {
                true => (NodeOffsets, 1 + u8::from(info.two_nodes())),
                false => (InverseDirection, if a16 { 0 } else { AXES }),
            };
            let node = info.srcs[0].dwords(self.wave_size());
            [(Node, node), (Extent, 1 + instanced), (Origin, AXES), (Direction, AXES), last]
        } else {
            // Until gradients of 16 bits have instructions of their own, they follow the coordinates.
            let halves = info.half_gradients() || a16 && !self.supports(Opcode::image_sample_d_g16);
            let axes = if info.gradients() { dimension.gradient_axes() } else { 0 };
            let coordinates = if info.no_coordinates() { 0 } else { dimension.coordinates() };
            [
                (TexelOffset, info.texel_offset().into()),
                (Bias, info.bias().into()),
                (Compare, info.depth_compare().into()),
                (Gradients, 2 * packed(axes, halves)),
                (Coordinates, packed(coordinates + u8::from(info.level()), a16)),
            ]
        };
        parts.into_iter().filter(|part| part.1 != 0)
    }

    /// The most pieces that the instruction's address may be in.
    pub fn most_address_pieces(&self, opcode: Opcode) -> u8 {
        let Some((format, _)) = self.encoding(opcode) else { return 0 };
        let layout = self.layout(format);
        let fields = PIECE_FIELDS.into_iter().filter(|&field| layout.has(field)).count();
        1 + fields as u8 + 4 * layout.bits(Field::AddressDwords).max() as u8
    }

    /// Whether an address of several dwords can only be a list.
    pub fn needs_address_list(&self, opcode: Opcode) -> bool {
        self.encoding(opcode).is_some_and(|(format, _)| self.layout(format).has(Field::Address1))
    }

    /// The width of each piece, if the address is a list. Each dword is a piece where there is room. Otherwise each
    /// part of a ray is one, and for any other address the last piece takes the rest.
    pub fn address_pieces(&self, inst: &Inst) -> impl Iterator<Item = u8> + Clone + use<> {
        let (dwords, most) = (self.address_dwords(inst), self.most_address_pieces(inst.opcode));
        let by_parts = inst.opcode.info().ray_query() && dwords > most;
        let parts = self.parts_of(inst).filter(move |_| by_parts).map(|part| part.1);
        let count = if by_parts { 0 } else { dwords.min(most) };
        parts.chain((1..=count).map(move |nth| if nth == count { dwords - count + 1 } else { 1 }))
    }

    /// Every piece of an image instruction's address.
    pub fn image_addresses(&self, inst: &Inst) -> impl Iterator<Item = Operand> + use<> {
        let more = inst.more_addresses;
        let rest = self.address_pieces(inst).skip(1).zip(0..more.vgprs().len());
        let rest = rest.map(move |(dwords, index)| Operand::vgpr(more.vgprs[index].into(), dwords));
        std::iter::once(inst.srcs[0]).chain(rest)
    }

    /// `inst` with this address: one tuple, or a list as [`Target::address_pieces`] divides it. Its modifiers must be
    /// final.
    pub fn with_image_addresses(&self, mut inst: Inst, pieces: &[Operand]) -> Option<Inst> {
        let (first, rest) = pieces.split_first()?;
        (inst.srcs[0], inst.more_addresses) = (*first, MoreAddresses::NONE);
        for piece in rest {
            inst.more_addresses.push(piece.register()?.index() as u8)?;
        }
        self.image_addresses(&inst).eq(pieces.iter().copied()).then_some(inst)
    }

    /// `inst`, whose first source is its whole address, in the form that can be encoded.
    pub fn with_whole_address(&self, inst: Inst) -> Option<Inst> {
        if !self.needs_address_list(inst.opcode) {
            return Some(inst);
        }
        let mut next = inst.srcs[0].register()?;
        let piece = |dwords: u8| {
            let after = next.offset(dwords.into());
            Operand::reg(std::mem::replace(&mut next, after), dwords)
        };
        self.with_image_addresses(inst, &self.address_pieces(&inst).map(piece).collect::<Vec<_>>())
    }

    /// The dwords that the instruction's dimension and modifiers call for in its address.
    pub fn address_dwords(&self, inst: &Inst) -> u8 {
        self.parts_of(inst).map(|part| part.1).sum()
    }

    /// Whether the whole address may be a tuple of `dwords`.
    pub fn takes_address_tuple(&self, inst: &Inst, dwords: u8) -> bool {
        let (info, needed) = (inst.opcode.info(), self.address_dwords(inst));
        let fits = if info.ray_query() {
            dwords == needed
        } else if self.names_dimension(inst.opcode) {
            dwords == needed || dwords == ROUND_TUPLE && (CHANNELS + 1..dwords).contains(&needed)
        } else {
            (info.shortest_address()..=info.longest_address()).contains(&dwords)
                || dwords == ROUND_TUPLE && info.longest_address() > CHANNELS
        };
        fits && (dwords == 1 || !self.needs_address_list(inst.opcode))
    }

    /// Whether the instruction can be used in the dimension that it names.
    pub(crate) fn takes_dimension(&self, inst: &Inst) -> bool {
        let (info, longest) = (inst.opcode.info(), inst.opcode.info().longest_address());
        self.address_dwords(inst)
            <= if longest > CHANNELS { longest.max(ROUND_TUPLE) } else { longest }
            && (!info.multisampled() || inst.mods.image().dimension.is_multisampled())
    }

    /// The dwords of an image instruction's data or result, with the one for [`Flags::TFE`].
    pub fn image_data_dwords(&self, inst: &Inst) -> u8 {
        let (info, mods) = (inst.opcode.info(), &inst.mods);
        if info.ray_query() {
            return info.defs[0].dwords(self.wave_size());
        }
        let named = mods.image().dmask.count_ones().max(1) as u8;
        let channels = if info.gather() { CHANNELS } else { named };
        let packs = mods.has(Flags::D16) && self.supports(Opcode::buffer_load_format_d16_xy);
        u8::from(mods.has(Flags::TFE)) + if packs { channels.div_ceil(2) } else { channels }
    }

    /// The counter that an image instruction counts on.
    pub fn image_counter(&self, inst: &Inst) -> Counter {
        let info = inst.opcode.info();
        let own = match self.encoding(inst.opcode) {
            _ if info.ray_query() => Counter::Bvh,
            Some((Format::Vsample, _)) => Counter::Sample,
            _ if inst.defs[0].is_none() => Counter::Vs,
            _ => Counter::Vm,
        };
        self.counter_max(own).map_or(Counter::Vm, |_| own)
    }

    /// The dwords after the format's own that hold a list of addresses.
    pub(crate) fn address_list_dwords(&self, inst: &Inst) -> u8 {
        if self.needs_address_list(inst.opcode) { 0 } else { inst.more_addresses.count.div_ceil(4) }
    }

    fn parts_of(&self, inst: &Inst) -> impl Iterator<Item = (AddressPart, u8)> + Clone + use<> {
        self.address_parts(inst.opcode, inst.mods.image().dimension, inst.mods.has(Flags::A16))
    }
}
