//! The modifiers that memory instructions share: one-bit flags, the temporal hint and the scope.

use wavec_target::{Flags, Inst, Keywords, TemporalHint};

use super::{Parser, Result, fault};

impl<'a> Parser<'a, '_> {
    /// Reads the modifiers up to the end of the line. Those that are neither in `flags` nor control the caches go to
    /// `other`, which says whether it knows them.
    pub(super) fn memory_modifiers(
        &mut self,
        inst: &mut Inst,
        flags: &[&[(&str, Flags)]],
        mut other: impl FnMut(&mut Self, &mut Inst, &'a str) -> Result<bool>,
    ) -> Result<()> {
        let (target, opcode) = (self.target, inst.opcode);
        let cache = Flags::CACHE_BITS.map(|flag| (target.cache_flag_name(opcode, flag), flag));
        let (mut seen, mut hint) = (Flags::NONE, None);
        self.placed_modifiers(|parser, name, at| {
            let bare = name.strip_prefix("no").unwrap_or(name);
            let mut known = flags.iter().copied().flatten().chain(&cache);
            let set = match (name, known.find(|it| it.0 == bare)) {
                (_, Some(&(_, flag))) if seen.has(flag) => {
                    return fault(at, format_args!("`{bare}` is given twice"));
                }
                (_, Some(&(_, flag))) => flag,
                ("th", _) if target.holds_flag(opcode, Flags::th(1)) => {
                    parser.cursor.expect(":")?;
                    // A code that has no name is printed as a number.
                    if parser.at_number() {
                        let greatest = Flags::TH.temporal_hint().into();
                        Flags::th(parser.number_in(0..=greatest, "the hint")? as u8)
                    } else {
                        hint = parser.temporal_hint(inst)?;
                        Flags::th(hint.map_or(0, |(_, hint)| hint.code))
                    }
                }
                ("scope", _) if target.holds_flag(opcode, Flags::SCOPE) => parser.scope()?,
                _ => return other(parser, inst, name),
            };
            if !target.holds_flag(opcode, set) {
                let cause =
                    format_args!("this instruction does not take that on {}", target.name());
                return fault(at, cause);
            }
            seen |= set;
            inst.mods.flags.set(set, bare == name);
            Ok(true)
        })?;
        match hint {
            Some((at, hint)) if !hint.holds_under(inst.mods.flags.scope_code()) => {
                fault(at, format_args!("`{}` does not go with this scope", hint.name))
            }
            _ => Ok(()),
        }
    }

    /// The name after `th:`, with where it is written. The default is a hint for any instruction.
    fn temporal_hint(&mut self, inst: &Inst) -> Result<Option<(usize, TemporalHint)>> {
        let (start, word) = (self.cursor, self.cursor.word());
        match TemporalHint::ALL.iter().find(|it| it.name == word) {
            None if word == "TH_DEFAULT" => Ok(None),
            None => start.expected("a temporal hint such as `TH_LOAD_NT`"),
            Some(hint) if hint.code == 0 || hint.is_for(inst.opcode) => {
                Ok(Some((start.at(), *hint)))
            }
            Some(_) => fault(start.at(), format_args!("`{word}` is for another kind of access")),
        }
    }

    fn scope(&mut self) -> Result<Flags> {
        self.cursor.expect(":")?;
        let code = match self.keyword(Keywords::Scope) {
            Some(code) => code.into(),
            None if self.at_number() => {
                self.number_in(0..=Flags::SCOPE.scope_code().into(), "the scope")?
            }
            None => return self.cursor.expected("a scope such as `SCOPE_DEV`"),
        };
        Ok(Flags::scope(code as u8))
    }

    /// Takes a word of `list`, if one is next, and gives its number.
    pub(super) fn keyword(&mut self, list: Keywords) -> Option<u16> {
        self.target.keyword_code(list, self.cursor.peek_word()).inspect(|_| _ = self.cursor.word())
    }

    /// Whether the instruction is an atomic whose flags ask for the old value.
    pub(super) fn asks_for_result(&self, inst: &Inst) -> bool {
        inst.opcode.info().atomic() && inst.mods.has(self.target.returns_flag(inst.opcode))
    }
}
