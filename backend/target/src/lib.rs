//! The generated hardware tables and the typed API over them.
//!
//! A [`Target`] is a processor with its switchable features and wave size. An [`Inst`] is the same on every target:
//! opcodes name meanings and registers have one numbering, so only encoding and printing see the differences.

#![allow(dead_code)]

pub mod abi;
mod attribute;
mod buffers;
mod costs;
mod decode;
mod encode;
mod exports;
mod hazards;
mod hwreg;
mod images;
mod inst;
mod intrinsics;
mod keywords;
mod lanes;
mod layout;
mod matrix;
mod memory_model;
mod modifiers;
mod opcode;
mod operand;
mod parts;
mod processor;
mod register;
mod sequences;
mod swizzle;
mod waits;

pub use attribute::{Attribute, DirectWaits};
pub use buffers::{
    BufferDescriptor, BufferField, BufferFormat, BufferSelect, CachePolicy, NumberKind, RangeCheck,
};
pub use costs::{Cost, CostClass};
pub use encode::EncodeError;
pub use exports::ExportKind;
pub use hazards::{Hazard, HazardRule, Remedy, Window};
pub use hwreg::{
    Aperture, HwField, HwRegister, HwregBits, M0Fields, Message, MessageBits, Segment,
};
pub use images::{AddressPart, Dimension, ImageControls, MoreAddresses};
pub use inst::{Form, Inst};
pub use intrinsics::{Intrinsic, Role};
pub use keywords::{Keywords, TemporalHint};
pub use lanes::LanePattern;
pub use layout::Bits;
pub use matrix::{MatrixClass, MatrixControls, WRITTEN_AT_ONCE};
pub use memory_model::{CacheRule, Coherence};
pub use modifiers::{Dpp, Dpp8, Extension, Flags, Modifiers, Sdwa, Select, Unused};
pub use opcode::{Accepts, Immediate, Opcode, OpcodeInfo, Unit};
pub use operand::{Operand, OperandType};
pub use processor::{Feature, FeatureError, Limits, Target};
pub use register::{Reg, SpecialRegister};
pub use sequences::Sequence;
pub use swizzle::Swizzle;
pub use waits::{Counter, Delay, DelayAlu, Dependency, Waitcnt};
