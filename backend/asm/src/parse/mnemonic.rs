//! From a mnemonic to its opcode. The index is made when an assembler is, so the compiler pays nothing for it.

use std::cell::RefCell;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use wavec_target::{Feature, Opcode, Target, Unit};

use crate::spelling::{DUAL, SCALED};

/// Each suggestion compares every name, so a file that is not assembly at all gets only this many.
const MAX_SUGGESTIONS: usize = 10;

/// The form that a mnemonic asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Suffix {
    None,
    Short,
    Long,
    Sdwa,
    Dpp,
    LongDpp,
    /// `v_dual_` before the name.
    Dual,
    /// `scale_` within the name of a matrix instruction.
    Scaled,
}

/// An alias may end in this, and then names only that form.
const LONG: &str = "_e64";
const SUFFIXES: [(&str, Suffix); 6] = [
    ("", Suffix::None),
    ("_e32", Suffix::Short),
    (LONG, Suffix::Long),
    ("_sdwa", Suffix::Sdwa),
    ("_e64_dpp", Suffix::LongDpp),
    ("_dpp", Suffix::Dpp),
];

pub(crate) struct Mnemonics {
    target: Target,
    own: FxHashMap<&'static str, Opcode>,
    duals: Vec<Opcode>,
    /// By unknown name, so that a line which is read again gets the same message.
    suggestions: RefCell<FxHashMap<String, String>>,
}

fn spellings(target: Target) -> impl Iterator<Item = (&'static str, Opcode)> {
    Opcode::all().filter(move |&it| target.supports(it)).map(move |it| (target.mnemonic(it), it))
}

/// The names that any processor has. Made at the first name that is not the target's own.
static ALL_NAMES: LazyLock<FxHashMap<&'static str, Vec<Opcode>>> = LazyLock::new(|| {
    let mut all = FxHashMap::<_, Vec<_>>::default();
    for (name, opcode) in Target::all().flat_map(spellings) {
        let meanings = all.entry(name).or_default();
        if !meanings.contains(&opcode) {
            meanings.push(opcode);
        }
    }
    all
});

/// The end of a message about an unknown `name`.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let reach = 1 + name.len() / 6;
    // An edit takes at most one kind of letter out of a word and brings at most one in.
    let letters = |word: &str| word.chars().fold(0u64, |set, it| set | 1 << (it as u32 % 64));
    let own = letters(name);
    let near = known.into_iter().filter(|known| {
        known.len().abs_diff(name.len()) <= reach && {
            let other = letters(known);
            (own & !other).count_ones().max((other & !own).count_ones()) as usize <= reach
        }
    });
    let best = near.map(|known| (strsim::osa_distance(name, known), known)).min();
    let best = best.filter(|(distance, _)| *distance <= reach);
    best.map(|(_, known)| format!("; did you mean `{known}`?")).unwrap_or_default()
}

impl Mnemonics {
    pub fn new(target: Target) -> Mnemonics {
        let own = spellings(target).chain(target.mnemonic_aliases()).collect();
        let duals = Opcode::all().filter(|it| it.info().is_dual()).collect();
        Mnemonics { target, own, duals, suggestions: RefCell::default() }
    }

    pub fn find(&self, written: &str) -> Result<(Opcode, Suffix), String> {
        if written.bytes().any(|byte| byte.is_ascii_uppercase()) {
            return self.find(&written.to_ascii_lowercase());
        }
        if let Some(rest) = written.strip_prefix(DUAL[1]) {
            return self.half_of_pair(written, rest);
        }
        if let Some(rest) = written.strip_prefix(SCALED[1]) {
            return match self.find(&[SCALED[0], rest].concat()) {
                Ok((opcode, Suffix::None | Suffix::Long)) if opcode.info().typed_by_controls() => {
                    Ok((opcode, Suffix::Scaled))
                }
                Ok(_) => Err(format!("unknown instruction `{written}`")),
                Err(cause) => Err(cause.replace(SCALED[0], SCALED[1])),
            };
        }
        let readings = || {
            SUFFIXES
                .iter()
                .filter_map(|&(text, suffix)| Some((written.strip_suffix(text)?, suffix)))
        };
        if let Some(found) =
            readings().find_map(|(name, suffix)| Some((*self.own.get(name)?, suffix)))
        {
            return Ok(if written.ends_with(LONG) { (found.0, Suffix::Long) } else { found });
        }
        if let Some(&opcode) = self.own.get(&*format!("{written}{LONG}")) {
            return Ok((opcode, Suffix::Long));
        }
        let Some((meanings, suffix)) = readings().find_map(|it| Some((ALL_NAMES.get(it.0)?, it.1)))
        else {
            let name = readings().next_back().map_or(written, |it| it.0);
            let mut hints = self.suggestions.borrow_mut();
            if hints.len() < MAX_SUGGESTIONS && !hints.contains_key(name) {
                hints.insert(name.into(), nearest(name, self.own.keys().copied()));
            }
            let hint = hints.get(name).map_or("", String::as_str);
            return Err(format!("unknown instruction `{written}`{hint}"));
        };
        // Where a name has had two meanings, the later processor's holds.
        match meanings.iter().rev().find(|&&opcode| self.target.supports(opcode)) {
            Some(&opcode)
                if self.target.has(Feature::OtherSpellings)
                    && opcode.info().unit != Unit::Valu
                    && self.is_older_name(written, opcode) =>
            {
                Ok((opcode, suffix))
            }
            Some(&opcode) => Err(format!(
                "{}; did you mean `{}`?",
                self.lacks(written),
                self.target.mnemonic(opcode)
            )),
            None => Err(self.lacks(written)),
        }
    }

    /// A pair may hold an instruction that the processor no longer has by itself.
    fn half_of_pair(&self, written: &str, rest: &str) -> Result<(Opcode, Suffix), String> {
        if !self.target.has(Feature::DualIssue) {
            return Err(self.lacks(written));
        }
        let rest = rest.strip_suffix("_e32").unwrap_or(rest);
        let is_named =
            |&&opcode: &&Opcode| self.target.mnemonic(opcode).strip_prefix(DUAL[0]) == Some(rest);
        match self.duals.iter().find(is_named) {
            Some(&opcode) => Ok((opcode, Suffix::Dual)),
            None => Err(format!(
                "`{}{rest}` cannot be half of a dual-issue pair on {}",
                DUAL[0],
                self.target.name()
            )),
        }
    }

    /// Whether `written` is what a processor no later than ours calls the instruction.
    fn is_older_name(&self, written: &str, opcode: Opcode) -> bool {
        let name = written.strip_suffix("_e32").unwrap_or(written);
        let mut older = Target::all().filter(|it| it.version()[0] <= self.target.version()[0]);
        older.any(|it| it.supports(opcode) && it.mnemonic(opcode) == name)
    }

    fn lacks(&self, name: &str) -> String {
        format!("{} does not have the instruction `{name}`", self.target.name())
    }
}
