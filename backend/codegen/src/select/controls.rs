//! The modifiers that the constant arguments of a described intrinsic stand for.

use wavec_target::{
    Attribute, Dpp, Dpp8, Extension, Feature, Form, Immediate, Intrinsic, Modifiers, Role, Sdwa,
    Select, Target,
};

/// A mask of DPP with every row, or every bank.
pub(crate) const WHOLE_MASK: u8 = 0xf;

/// The greatest value of a control; `None` for an argument that is no control.
fn greatest(role: Role, row: Intrinsic, target: &Target) -> Option<u32> {
    let info = row.opcode().info();
    Some(match role {
        Role::Source(_) | Role::Old | Role::Address | Role::M0 | Role::Unused => return None,
        Role::Clamp | Role::FetchInactive | Role::BoundControl => 1,
        Role::FirstSigned | Role::SecondSigned => 1,
        Role::SourcePart => {
            if info.reads_byte() {
                3
            } else {
                1
            }
        }
        Role::ResultPart => {
            if info.writes_byte() {
                3
            } else {
                1
            }
        }
        Role::RowMask | Role::BankMask => WHOLE_MASK.into(),
        Role::Attribute => target.limits().last_attribute,
        Role::Channel => 3,
        Role::HighHalf => 1,
        Role::Parameter => Attribute::PARAMETERS.len() as u32 - 1,
        Role::TruthTable => u8::MAX.into(),
        Role::DppControl => u16::MAX.into(),
        Role::Dpp8Lanes => (1 << 24) - 1,
        // As in LLVM, only the bits that the field holds count.
        Role::Immediate => u32::MAX,
    })
}

/// `constant` gives the argument of an index, if it is one. The error is what is wrong with the call.
pub(super) fn modifiers(
    row: Intrinsic,
    target: &Target,
    constant: impl Fn(usize) -> Option<u64>,
) -> Result<Modifiers, String> {
    let (opcode, info) = (row.opcode(), row.opcode().info());
    let mut mods = Modifiers::NONE;
    if target.native_form(opcode) == Some(Form::Vop3p) {
        mods.op_sel_hi = info.op_sel_hi_mask();
    }
    let (row_mask, bank_mask) = (WHOLE_MASK, WHOLE_MASK);
    let mut dpp = Dpp { control: 0, row_mask, bank_mask, bound_ctrl: false, fetch_inactive: false };
    let has_dpp = row.roles().contains(&Role::DppControl);
    let (mut extension, mut attribute) = (Extension::None, Attribute::default());
    for (index, &role) in row.roles().iter().enumerate() {
        let Some(greatest) = greatest(role, row, target) else { continue };
        let Some(bits) = constant(index).filter(|&bits| bits <= greatest.into()) else {
            let range =
                if greatest < u32::MAX { format!(" from 0 to {greatest}") } else { String::new() };
            return Err(format!("takes a constant{range} as argument {}", index + 1));
        };
        let byte = bits as u8;
        match role {
            Role::Immediate if info.immediate == Immediate::Message && info.def_count() > 0 => {
                mods.offset = byte.into()
            }
            Role::Immediate => mods.offset = (bits as u16).into(),
            Role::DppControl => dpp.control = bits as u16,
            Role::RowMask => dpp.row_mask = byte,
            Role::BankMask => dpp.bank_mask = byte,
            Role::Dpp8Lanes => {
                extension = Extension::Dpp8(Dpp8 { lanes: bits as u32, fetch_inactive: false })
            }
            _ if bits == 0 => {}
            Role::Attribute => attribute.index = byte,
            Role::Channel => attribute.channel = byte,
            Role::Parameter => attribute.parameter = byte,
            Role::HighHalf if info.attribute() => attribute.high = true,
            Role::HighHalf => {
                let halves = (0..).zip(info.srcs).filter(|src| src.1.is_16_bit());
                mods.op_sel = halves.map(|(index, _)| 1 << index).sum();
            }
            Role::BoundControl if has_dpp => dpp.bound_ctrl = true,
            Role::FetchInactive if has_dpp => dpp.fetch_inactive = true,
            Role::FetchInactive => mods.op_sel |= 1,
            Role::BoundControl => mods.op_sel |= 2,
            Role::Clamp => mods.clamp = true,
            Role::TruthTable => mods.offset1 = byte,
            Role::FirstSigned => mods.neg |= 1,
            Role::SecondSigned => mods.neg |= 2,
            Role::SourcePart if target.takes_sdwa(opcode) => {
                let part =
                    if info.reads_byte() { Select::ALL[usize::from(byte)] } else { Select::Word1 };
                extension =
                    Extension::Sdwa(Sdwa { src_sel: [part, Select::Dword], ..Sdwa::default() });
            }
            Role::SourcePart if info.reads_byte() => mods.op_sel |= target.source_byte(byte),
            Role::SourcePart => mods.op_sel |= 1,
            Role::ResultPart if info.writes_byte() => {
                mods.op_sel |= target.byte_selection(opcode, byte)
            }
            Role::ResultPart => mods.op_sel |= Modifiers::RESULT_HIGH,
            Role::Source(_) | Role::Old | Role::Address | Role::M0 | Role::Unused => {}
        }
    }
    if info.attribute() {
        mods = mods.with_attribute(attribute);
    }
    if has_dpp {
        let known = dpp.pattern().and_then(|(pattern, by)| target.dpp_control(pattern, by));
        if known.is_none() || !target.takes_dpp(opcode) {
            return Err(format!(
                "has the lane pattern {:#x}, which {} lacks",
                dpp.control,
                target.name()
            ));
        }
        extension = Extension::Dpp(dpp);
    }
    match extension {
        Extension::None => Ok(mods),
        Extension::Dpp8(_) if !target.has(Feature::Dpp8) => {
            Err(format!("is not supported on {}", target.name()))
        }
        _ => Ok(mods.with_extension(extension)),
    }
}
