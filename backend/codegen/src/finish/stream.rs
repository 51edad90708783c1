//! A function as one flat list of labels and instructions, which each step of `finish` edits.

use super::RelocationKind;
use crate::mir::Counters;
use std::ops::Range;
use wavec_ir::{IdMap, SymbolId};
use wavec_target::{Form, Inst, Opcode, Operand, Reg, Target};

wavec_ir::id!(
    /// A place that some branch goes to.
    Label
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Plain,
    /// An access to private memory.
    Private,
    /// A flat access that reaches only global memory.
    Global,
    /// A move into the address of an image instruction that follows, and that alone reads it.
    AddressMove,
    /// An instruction of inline assembly, which stays as it is written.
    Assembly,
    /// These of [`Stream::words`], which stay as they are; the item's instruction means nothing.
    Opaque {
        first: u32,
        count: u32,
    },
    /// Takes no space, and shows this entry of [`Stream::comments`] in the listing.
    Comment(u32),
    /// Takes no space; the item's instruction means nothing.
    Label(Label),
    /// A conditional branch.
    Branch(Label),
    Jump(Label),
    Call,
    Return,
    /// Ends the program.
    End,
    /// Its literal is filled from this entry of [`Stream::references`].
    Reference(u32),
    /// A wait that [`super::waits`] has yet to make real, or drop.
    SoftWait(Counters),
    /// Nothing may come between it and the next item, which is `DualSecond`: the two issue together.
    DualFirst,
    DualSecond,
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub inst: Inst,
    pub role: Role,
    /// Of the IR, or 0.
    pub line: u32,
}

/// A symbol's address, relative to the last read of the program counter.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub symbol: SymbolId,
    pub kind: RelocationKind,
    pub offset: i32,
}

#[derive(Debug, Default)]
pub struct Stream {
    pub items: Vec<Item>,
    pub references: Vec<Reference>,
    pub comments: Vec<String>,
    pub words: Vec<u32>,
    /// Every label is below this.
    pub label_count: usize,
}

/// Items to put before the given indices, in order of index.
pub type Insertions = Vec<(usize, Item)>;

/// The register numbers that an operand covers.
#[inline]
pub fn span(operand: Operand) -> Range<u16> {
    match operand {
        Operand::Reg { reg, dwords } if reg != Reg::NULL => reg.0..reg.0 + u16::from(dwords),
        _ => 0..0,
    }
}

#[inline]
pub fn overlap(a: &Range<u16>, b: &Range<u16>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Whether any of `operands` covers one of `registers`.
#[inline]
pub fn mentions(operands: &[Operand], registers: &Range<u16>) -> bool {
    operands.iter().any(|&operand| overlap(&span(operand), registers))
}

/// Whether `inst` names one of `registers` as a source.
#[inline]
pub fn reads(inst: &Inst, registers: &Range<u16>, target: &Target) -> bool {
    let is_listed = || target.image_addresses(inst).any(|it| overlap(&span(it), registers));
    mentions(&inst.srcs, registers) || !inst.more_addresses.is_empty() && is_listed()
}

/// Waits until no store is in flight, where stores have a counter of their own.
pub fn wait_for_stores() -> Inst {
    let inst = Inst::new(Opcode::s_waitcnt_vscnt, &[], &[Operand::reg(Reg::NULL, 1)]);
    Inst { form: Form::Sopk, ..inst }
}

impl Item {
    pub fn new(inst: Inst, role: Role) -> Self {
        Self { inst, role, line: 0 }
    }

    pub fn plain(inst: Inst) -> Self {
        Self::new(inst, Role::Plain)
    }

    /// An instruction whose only operand is its immediate.
    pub fn control(opcode: Opcode, immediate: i32, role: Role) -> Self {
        Self::new(Inst::immediate(opcode, immediate), role)
    }

    /// An item that is no instruction.
    pub fn marker(role: Role) -> Self {
        Self::control(Opcode::s_nop, 0, role)
    }

    pub fn jump(to: Label) -> Self {
        Self::control(Opcode::s_branch, 0, Role::Jump(to))
    }

    pub fn branch_target(&self) -> Option<Label> {
        match self.role {
            Role::Branch(to) | Role::Jump(to) => Some(to),
            _ => None,
        }
    }

    /// Its bytes in the code. A pair's are all counted with its first half.
    pub fn size(&self, next: Option<&Item>, target: &Target) -> u32 {
        match (self.role, next) {
            (Role::Label(_) | Role::Comment(_) | Role::SoftWait(_) | Role::DualSecond, _) => 0,
            (Role::Opaque { count, .. }, _) => count * size_of::<u32>() as u32,
            (Role::DualFirst, Some(second)) if second.inst.form == Form::Vopd => {
                target.dual_size(&self.inst, &second.inst)
            }
            (Role::DualFirst, Some(second)) => target.size(&self.inst) + target.size(&second.inst),
            _ => target.size(&self.inst),
        }
    }

    pub fn falls_through(&self) -> bool {
        !matches!(self.role, Role::Jump(_) | Role::Return | Role::End)
    }
}

impl Stream {
    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label::from(self.label_count - 1)
    }

    /// From the label to the last branch back, each loop that is in no other.
    pub fn outermost_loops(&self) -> Vec<Range<usize>> {
        let mut places = IdMap::filled(self.label_count, usize::MAX);
        let mut loops: Vec<Range<usize>> = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            match item.role {
                Role::Label(label) => places[label] = index,
                Role::Branch(to) | Role::Jump(to) if places[to] < index => {
                    let mut start = places[to];
                    while let Some(inner) = loops.pop_if(|inner| inner.end > start) {
                        start = start.min(inner.start);
                    }
                    loops.push(start..index);
                }
                _ => {}
            }
        }
        loops
    }

    pub fn insert(&mut self, insertions: &[(usize, Item)]) {
        crate::lists::insert_all(&mut self.items, insertions);
    }
}
