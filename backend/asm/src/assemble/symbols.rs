//! The symbol table.
//!
//! A name that is set again gets a new entry, so an expression keeps the meaning that it had on its line.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use wavec_object::{Binding, SymbolKind, Visibility};
use wavec_target::{Operand, Target, Unit};

use super::evaluate::{Memo, Stop};
use super::source::Position;
use crate::Instruction;
use crate::parse::expression::{Expression, Scope, SymbolId};

/// One more than the highest register that an instruction has named. A file may set them back.
const NEXT_FREE: [&str; 2] = [".amdgcn.next_free_vgpr", ".amdgcn.next_free_sgpr"];
/// The three parts of the processor's version, under two sets of names.
const VERSION: [[&str; 3]; 2] = [
    [
        ".amdgcn.gfx_generation_number",
        ".amdgcn.gfx_generation_minor",
        ".amdgcn.gfx_generation_stepping",
    ],
    [
        ".option.machine_version_major",
        ".option.machine_version_minor",
        ".option.machine_version_stepping",
    ],
];
/// A symbol whose name starts so stays out of the object.
const TEMPORARY: &str = ".L";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Place {
    pub section: usize,
    pub offset: u64,
}

#[derive(Clone, Debug)]
pub(super) enum Definition {
    None,
    Label(Place),
    Set(Expression),
    /// Room that a linker or a loader finds.
    Reserved {
        kind: SymbolKind,
        size: u64,
        align: u64,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub name: String,
    pub definition: Definition,
    pub binding: Option<Binding>,
    pub visibility: Visibility,
    pub kind: SymbolKind,
    pub size: Option<(Expression, Position)>,
    /// Where it is set, or else first named.
    pub position: Position,
    pub is_temporary: bool,
    /// Whether an expression holds its id.
    pub is_used: bool,
    /// For a numbered label that is still to come, its number.
    pub awaited: Option<String>,
    pub memo: Memo,
}

pub(super) struct Symbols {
    pub target: Target,
    pub entries: Vec<Entry>,
    ids: FxHashMap<String, SymbolId>,
    /// For each number, its label before this line and the one after.
    numbered: FxHashMap<String, [Option<SymbolId>; 2]>,
    prefix: String,
    temporaries: u32,
    here: Place,
    position: Position,
    /// The labels that stand for `.`, and that the listing has yet to show.
    pub dots: Vec<SymbolId>,
    /// Once every line is read, a symbol that is not defined is another object's.
    pub is_complete: bool,
}

impl Index<SymbolId> for Symbols {
    type Output = Entry;

    fn index(&self, id: SymbolId) -> &Entry {
        &self.entries[id.0 as usize]
    }
}

impl IndexMut<SymbolId> for Symbols {
    fn index_mut(&mut self, id: SymbolId) -> &mut Entry {
        &mut self.entries[id.0 as usize]
    }
}

fn is_number(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

impl Entry {
    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::None)
    }

    /// Whether no other object can see it, or stand in for it.
    pub fn is_local(&self) -> bool {
        self.binding.is_none_or(|binding| binding == Binding::Local)
    }

    pub fn undefined(&self) -> String {
        match &self.awaited {
            Some(number) => format!("no label `{number}:` follows"),
            None => format!("`{}` is not defined", self.name),
        }
    }
}

impl Symbols {
    pub fn new(target: Target, prefix: String) -> Symbols {
        let mut symbols = Symbols {
            target,
            entries: Vec::new(),
            ids: FxHashMap::default(),
            numbered: FxHashMap::default(),
            prefix,
            temporaries: 0,
            here: Place::default(),
            position: Position::default(),
            dots: Vec::new(),
            is_complete: false,
        };
        let versions =
            VERSION.into_iter().flat_map(|names| names.into_iter().zip(target.version()));
        for (name, value) in versions.chain(NEXT_FREE.map(|name| (name, 0))) {
            let id = symbols.named(name);
            symbols[id].definition = Definition::Set(Expression::Number(value.into()));
            symbols[id].is_temporary = true;
        }
        symbols
    }

    /// Says where the statement that is about to be read stands, in its section and in the text.
    pub fn stand_at(&mut self, here: Place, position: Position) {
        (self.here, self.position) = (here, position);
        self.dots.clear();
    }

    fn add(&mut self, name: String) -> SymbolId {
        self.entries.push(Entry {
            is_temporary: name.starts_with(TEMPORARY),
            name,
            definition: Definition::None,
            binding: None,
            visibility: Visibility::Default,
            kind: SymbolKind::Untyped,
            size: None,
            position: self.position,
            is_used: false,
            awaited: None,
            memo: Memo::None,
        });
        SymbolId(self.entries.len() as u32 - 1)
    }

    fn temporary(&mut self) -> SymbolId {
        self.temporaries += 1;
        self.add(format!("{}{}", self.prefix, self.temporaries - 1))
    }

    pub fn named(&mut self, name: &str) -> SymbolId {
        self.ids.get(name).copied().unwrap_or_else(|| {
            let id = self.add(name.into());
            self.ids.insert(name.into(), id);
            id
        })
    }

    pub fn define(&mut self, id: SymbolId, definition: Definition) -> Result<SymbolId, String> {
        if self[id].is_defined() {
            return Err(format!("`{}` is already defined", self[id].name));
        }
        (self[id].definition, self[id].awaited) = (definition, None);
        Ok(id)
    }

    pub fn define_label(&mut self, name: &str, place: Place) -> Result<SymbolId, String> {
        if !is_number(name) {
            return self.define_named_label(name, place);
        }
        let id = self.numbered.get(name).and_then(|it| it[1]).unwrap_or_else(|| self.temporary());
        self.numbered.insert(name.into(), [Some(id), None]);
        self.define(id, Definition::Label(place))
    }

    /// The same for a `name` that is a name even if it is all digits.
    pub fn define_named_label(&mut self, name: &str, place: Place) -> Result<SymbolId, String> {
        if name == "." {
            return Err("`.` cannot be a label".into());
        }
        let id = self.named(name);
        self.define(id, Definition::Label(place))
    }

    /// A section's name stands for its start, unless the file gives it another meaning.
    pub fn name_section(&mut self, name: &str, section: usize) {
        if let Some(&id) = self.ids.get(name)
            && self.define(id, Definition::Label(Place { section, offset: 0 })).is_ok()
        {
            self[id].is_temporary = true;
        }
    }

    pub fn set(
        &mut self,
        name: &str,
        value: Expression,
        may_replace: bool,
    ) -> Result<SymbolId, String> {
        let mut id = self.named(name);
        if may_replace && matches!(self[id].definition, Definition::Set(_)) {
            if self[id].is_used {
                let entry = Entry { is_used: false, ..self[id].clone() };
                (self[id].is_temporary, self[id].binding) = (true, None);
                id = SymbolId(self.entries.len() as u32);
                self.entries.push(entry);
                self.ids.insert(name.into(), id);
            }
            (self[id].definition, self[id].memo) = (Definition::None, Memo::None);
        }
        self.define(id, Definition::Set(value))?;
        self[id].position = self.position;
        Ok(id)
    }

    pub fn count_registers(&mut self, instruction: &Instruction) {
        let mut ends = [0; NEXT_FREE.len()];
        let insts = std::iter::once(&instruction.first).chain(&instruction.second);
        let is_image = instruction.first.opcode.info().unit == Unit::Image;
        let addresses = is_image.then(|| self.target.image_addresses(&instruction.first));
        let operands = insts.flat_map(|inst| inst.defs.into_iter().chain(inst.srcs));
        for operand in operands.chain(addresses.into_iter().flatten()) {
            if let Operand::Reg { reg, dwords } = operand
                && let Some(file) = [reg.is_vgpr(), reg.is_sgpr()].iter().position(|&is| is)
            {
                ends[file] = ends[file].max(i64::from(reg.index()) + i64::from(dwords));
            }
        }
        for (name, end) in NEXT_FREE.into_iter().zip(ends) {
            let id = self.ids[name];
            if let Definition::Set(Expression::Number(count)) = &mut self[id].definition {
                *count = end.max(*count);
            }
        }
    }

    fn use_of(&mut self, id: SymbolId) -> Expression {
        if let Definition::Set(Expression::Number(value)) = self[id].definition {
            return Expression::Number(value);
        }
        self[id].is_used = true;
        Expression::Symbol(id, None)
    }

    fn numbered_label(&mut self, number: &str, is_ahead: bool) -> Result<SymbolId, String> {
        let [behind, ahead] = self.numbered.get(number).copied().unwrap_or_default();
        if !is_ahead {
            return behind.ok_or_else(|| format!("no label `{number}:` comes before"));
        }
        let id = ahead.unwrap_or_else(|| self.temporary());
        self[id].awaited = Some(number.into());
        self.numbered.insert(number.into(), [behind, Some(id)]);
        Ok(id)
    }
}

impl Scope for Symbols {
    fn symbol(&mut self, name: &str) -> Result<Expression, String> {
        let id = match name.strip_suffix(['b', 'f']).filter(|it| is_number(it)) {
            Some(number) => self.numbered_label(number, name.ends_with('f'))?,
            None if name == "." => {
                let id = self.temporary();
                self.dots.push(id);
                self.define(id, Definition::Label(self.here))?
            }
            None => self.named(name),
        };
        Ok(self.use_of(id))
    }

    fn quoted_symbol(&mut self, name: &str) -> Result<Expression, String> {
        let id = self.named(name);
        Ok(self.use_of(id))
    }

    fn is_defined(&self, name: &str) -> bool {
        self.ids.get(name).is_some_and(|&id| self[id].is_defined())
    }

    /// As in LLVM, an operand that depends on labels is a literal however small it is.
    fn number(&mut self, expression: &Expression) -> Result<Option<i64>, String> {
        match self.evaluate(expression) {
            Ok(value) => Ok(value.number().filter(|_| !value.uses_labels)),
            Err(Stop::Waits(_)) => Ok(None),
            Err(Stop::Fails(cause)) => Err(cause),
        }
    }
}
