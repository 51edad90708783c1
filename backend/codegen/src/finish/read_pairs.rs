//! The hazards of an SGPR pair that the vector ALU has once read.
//!
//! Such a pair stays at risk for good, so these are followed as sets of registers and not, as
//! [`super::hazards`] are, one risk at a time. No write is left unsettled across a call or return,
//! and unseen code is taken to have read every pair.

use super::flow::{self, State};
use super::stream::{Item, Role, Stream, span};
use wavec_target::{Dependency, Hazard, Inst, Opcode, Operand, Reg, Remedy, Target, Unit};

/// One bit for each scalar register, by its number.
type Set = u128;

const VCC: Set = 3 << Reg::VCC.0;
/// The numbered SGPRs and VCC, which follows them.
const AT_RISK: Set = (1 << (Reg::VCC.0 + 2)) - 1;
const EVEN: Set = Set::MAX / 3;

#[derive(Clone, Copy, Default, PartialEq)]
struct Pairs {
    read: Set,
    /// The registers of those pairs that have been written since the last wait, by each unit.
    by_salu: Set,
    by_valu: Set,
}

impl State for Pairs {
    fn join(&mut self, other: &Self) -> bool {
        let before = *self;
        self.read |= other.read;
        self.by_salu |= other.by_salu;
        self.by_valu |= other.by_valu;
        *self != before
    }
}

/// What settles a write by the scalar ALU, by the vector ALU, and by the vector ALU to VCC.
struct Waits([Dependency; 3]);

pub fn run(stream: &mut Stream, target: &Target, is_entry: bool) {
    let hazards = [
        Hazard::ReadPairThenSaluWrite,
        Hazard::ReadPairThenValuWrite,
        Hazard::ReadVccThenValuWrite,
    ];
    let [Some(Remedy::Depctr(salu)), Some(Remedy::Depctr(valu)), Some(Remedy::Depctr(vcc))] =
        hazards.map(|hazard| Some(target.hazard(hazard)?.remedy))
    else {
        return;
    };
    let (waits, items) = (Waits([salu, valu, vcc]), &stream.items);
    let entry = Pairs { read: if is_entry { 0 } else { AT_RISK }, ..Pairs::default() };
    let insertions = flow::walk(stream, entry, |index, pairs, insertions| {
        let issued = match items[index].role {
            Role::Label(_) | Role::Comment(_) | Role::DualSecond => return,
            Role::Opaque { .. } => return pairs.read = AT_RISK,
            Role::DualFirst => &items[index..index + 2],
            _ => &items[index..=index],
        };
        if let Some(wait) = pairs.step(issued, &waits) {
            insertions
                .push((index, Item::control(Opcode::s_waitcnt_depctr, wait.into(), Role::Plain)));
        }
    });
    stream.insert(&insertions);
}

#[inline]
fn set_of(operands: &[Operand]) -> Set {
    let spans = operands.iter().map(|&it| span(it)).filter(|it| u32::from(it.end) < Set::BITS);
    spans.fold(0, |set, it| set | ((1 << it.end) - (1 << it.start))) & AT_RISK
}

impl Pairs {
    /// Gives the immediate of the wait that `issued` needs before it, if it needs one.
    fn step(&mut self, issued: &[Item], waits: &Waits) -> Option<u16> {
        let Item { inst, role, .. } = &issued[0];
        let info = inst.opcode.info();
        match info.unit {
            Unit::Salu if inst.opcode == Opcode::s_waitcnt_depctr => {
                self.settle(inst.mods.offset as u16, waits);
                return None;
            }
            Unit::Salu | Unit::Valu => {}
            Unit::Smem | Unit::Buffer => {
                (self.by_salu, self.by_valu) = (0, 0);
                return None;
            }
            _ => return None,
        }
        let all = |operands: fn(&Inst) -> &[Operand]| {
            issued.iter().fold(0, |set, item| set | set_of(operands(&item.inst)))
        };
        let (is_valu, leaves) =
            (info.unit == Unit::Valu, matches!(role, Role::Call | Role::Return));
        let reads = match leaves {
            true => AT_RISK,
            false => all(|it| &it.srcs) | if info.reads_vcc() { VCC } else { 0 },
        };
        let from_valu = if is_valu || leaves { self.by_valu & reads } else { 0 };
        let unsettled = [self.by_salu & reads, from_valu & !VCC, from_valu & VCC];
        let needed = unsettled.into_iter().zip(waits.0).filter(|&(set, _)| set != 0);
        let wait = needed.map(|(_, it)| it.wait_for_zero()).reduce(|a, b| a & b);
        wait.into_iter().for_each(|wait| self.settle(wait, waits));

        if is_valu || leaves {
            let pairs = (reads | reads >> 1) & EVEN;
            self.read |= pairs | pairs << 1;
        }
        let written = all(|it| &it.defs) & self.read;
        *(if is_valu { &mut self.by_valu } else { &mut self.by_salu }) |= written;
        wait
    }

    fn settle(&mut self, wait: u16, Waits(waits): &Waits) {
        let [salu, valu, vcc] = waits.map(|it| if it.count(wait) == 0 { AT_RISK } else { 0 });
        self.by_salu &= !salu;
        self.by_valu &= !(valu & !VCC | vcc & VCC);
    }
}
