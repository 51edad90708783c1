//! Hardware registers, messages, and where the apertures can be read.

use crate::processor::GENERATIONS;
use crate::{Bits, Keywords, Reg, Target};

wavec_codegen_macros::hardware_registers!();

/// The immediate of `s_getreg` and `s_setreg`: some bits of a hardware register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HwregBits {
    pub id: u8,
    pub bits: Bits,
}

impl HwregBits {
    pub const fn pack(self) -> u16 {
        let word = HWREG_OFFSET.insert(HWREG_ID.insert(0, self.id as u32), self.bits.low as u32);
        HWREG_LAST_BIT.insert(word, (self.bits.width as u32).wrapping_sub(1)) as u16
    }

    pub const fn unpack(immediate: u16) -> HwregBits {
        let word = immediate as u64;
        let bits =
            Bits::new(HWREG_OFFSET.extract(word) as u8, HWREG_LAST_BIT.extract(word) as u8 + 1);
        HwregBits { id: HWREG_ID.extract(word) as u8, bits }
    }
}

/// The immediate of `s_sendmsg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MessageBits {
    pub id: u32,
    pub operation: u32,
    pub stream: u32,
}

impl Message {
    /// The operations that it takes, if any.
    pub const fn operations(self) -> Option<Keywords> {
        OPERATIONS[self as usize].0
    }

    /// Whether it names a stream along with `operation`.
    pub const fn takes_stream(self, operation: u32) -> bool {
        OPERATIONS[self as usize].1 && operation != 0
    }
}

/// The fields of M0, which each kind of instruction reads in its own way.
pub struct M0Fields;

impl M0Fields {
    /// What VGPR indexing adds to register numbers.
    pub const INDEX: Bits = M0_INDEX;
    /// A bit for each source, and then for the result, that VGPR indexing moves.
    pub const INDEXED_OPERANDS: Bits = M0_INDEXED_OPERANDS;
    /// The two indices of a relative move that has one for each end.
    pub const SOURCE_INDEX: Bits = M0_SOURCE_INDEX;
    pub const RESULT_INDEX: Bits = M0_RESULT_INDEX;
    /// Where a load into LDS writes.
    pub const LDS_BASE: Bits = M0_LDS_BASE;
}

impl HwField {
    pub const fn register(self) -> HwRegister {
        FIELD_PLACES[self as usize].0
    }

    pub const fn bits(self) -> Bits {
        FIELD_PLACES[self as usize].1
    }
}

/// How the hardware gives the high half of a segment's flat address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aperture {
    /// A field of a hardware register, shifted left.
    Hwreg { field: HwField, shift: u8 },
    /// The high half of a 64-bit read of a source.
    Source(Reg),
}

impl Target {
    /// The whole of a hardware register, if this processor has it.
    pub fn hw_register(&self, register: HwRegister) -> Option<HwregBits> {
        REGISTER_IDS[register as usize][self.generation()]
            .map(|id| HwregBits { id, bits: Bits::new(0, 32) })
    }

    pub fn hw_field(&self, field: HwField) -> Option<HwregBits> {
        self.hw_register(field.register()).map(|whole| HwregBits { bits: field.bits(), ..whole })
    }

    pub fn hw_register_with_id(&self, id: u8) -> Option<HwRegister> {
        HwRegister::ALL
            .into_iter()
            .find(|&register| REGISTER_IDS[register as usize][self.generation()] == Some(id))
    }

    /// What follows `HW_REG_` in assembly, in lower case.
    pub fn hw_register_spelling(&self, register: HwRegister) -> &'static str {
        register_spelling(register, self.generation())
    }

    /// The fields of a message's immediate: its id, its operation and its stream. Where no message has operations, the
    /// id is the low byte.
    pub fn message_fields(&self) -> [Bits; 3] {
        let has_operations = |it: Message| it.operations().is_some() && self.message(it).is_some();
        match Message::ALL.into_iter().any(has_operations) {
            true => [MESSAGE_ID, MESSAGE_OPERATION, MESSAGE_STREAM],
            false => [Bits::new(0, u8::BITS as u8), Bits::new(0, 0), Bits::new(0, 0)],
        }
    }

    /// Bits outside the fields are dropped.
    pub fn unpack_message(&self, immediate: u16) -> MessageBits {
        let [id, operation, stream] = self.message_fields().map(|it| it.extract(immediate.into()));
        MessageBits { id, operation, stream }
    }

    pub fn pack_message(&self, MessageBits { id, operation, stream }: MessageBits) -> u16 {
        let fields = self.message_fields().into_iter().zip([id, operation, stream]);
        fields.fold(0, |word, (bits, value)| bits.insert(word, value)) as u16
    }

    /// The immediate that sends a message, if this processor has it.
    pub fn message(&self, message: Message) -> Option<u16> {
        MESSAGE_IDS[message as usize][self.generation()].map(u16::from)
    }

    pub fn message_with_id(&self, immediate: u16) -> Option<Message> {
        Message::ALL.into_iter().find(|&message| self.message(message) == Some(immediate))
    }

    /// `None` if the hardware has no way, so that the ABI must say where the aperture is.
    pub fn aperture(&self, segment: Segment) -> Option<Aperture> {
        APERTURES[segment as usize][self.generation()]
    }
}
