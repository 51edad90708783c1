//! Follows values through straight-line assembly, to find where each came from.

use std::collections::{BTreeSet, HashMap};

/// Registers on entry, loaded dwords and symbols.
pub type Origins = BTreeSet<String>;

/// What a vector load gives. llc has them for some misaligned kernel arguments.
pub const UNKNOWN: &str = "?";

const FLAT_SCRATCH: &str = "flat_scratch_lo";

#[derive(Default)]
pub struct Trace {
    /// The data of each store to LDS, and the base of each store to scratch.
    pub stores: Vec<Origins>,
    written: HashMap<String, Origins>,
    loads: usize,
}

fn registers(operand: &str) -> Vec<String> {
    let numbered = || {
        let (file, numbers) = operand.split_at_checked(1).filter(|it| matches!(it.0, "s" | "v"))?;
        let numbers = numbers.trim_matches(['[', ']']);
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        let all = first.parse::<u32>().ok()?..=last.parse().ok()?;
        Some(all.map(|number| format!("{file}{number}")).collect())
    };
    match operand {
        FLAT_SCRATCH | "hwreg(HW_REG_FLAT_SCR_LO)" => vec![FLAT_SCRATCH.into()],
        "vcc" | "vcc_lo" => vec!["vcc".into()],
        _ if operand.starts_with("SCRATCH_RSRC") => vec![operand.into()],
        _ => numbered().unwrap_or_default(),
    }
}

impl Trace {
    /// `offset_unit` is the bytes that a scalar load's offset counts.
    pub fn of(assembly: &str, function: &str, offset_unit: usize) -> Self {
        let start = format!("{function}:");
        let lines = assembly.lines().skip_while(|line| !line.starts_with(&start)).skip(1);
        let mut trace = Self::default();
        for line in lines.take_while(|line| !line.starts_with("\t.size")) {
            let code = line.split(';').next().unwrap();
            if code.starts_with('\t') && !code.starts_with("\t\t") && !code.starts_with("\t.") {
                // The halves of a dual instruction both read before either writes.
                let writes = code.split("::").flat_map(|half| trace.step(half, offset_unit));
                let writes: Vec<_> = writes.collect();
                trace.written.extend(writes);
            }
        }
        trace
    }

    pub fn origins(&self, register: &str) -> Origins {
        self.written.get(register).cloned().unwrap_or_else(|| [register.into()].into())
    }

    fn union(&self, operands: &[Vec<String>]) -> Origins {
        operands.iter().flatten().flat_map(|register| self.origins(register)).collect()
    }

    fn step(&mut self, instruction: &str, offset_unit: usize) -> Vec<(String, Origins)> {
        let words: Vec<_> =
            instruction.split([' ', '\t', ',']).filter(|it| !it.is_empty()).collect();
        let Some((&name, words)) = words.split_first() else { return Vec::new() };
        let mut operands: Vec<_> = words.iter().map(|word| registers(word)).collect();
        if name.starts_with("v_add") && words[1] == "vcc" {
            operands.remove(1);
        }
        let Some((results, sources)) = operands.split_first() else { return Vec::new() };
        let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let stored = match name {
            _ if is(&["ds_write", "ds_store"]) => Some(self.union(sources)),
            _ if is(&["buffer_store"]) => Some(self.origins(&sources[1][0])),
            _ if is(&["scratch_store"]) => Some(self.origins(FLAT_SCRATCH)),
            _ => None,
        };
        if let Some(stored) = stored {
            self.stores.push(stored);
            return Vec::new();
        }
        if is(&["s_cmp", "s_bitcmp"]) {
            return vec![("scc".into(), self.union(&operands))];
        }
        if is(&["v_writelane"]) {
            return vec![(format!("{} lane {}", words[0], words[2]), self.union(sources))];
        }
        self.loads += usize::from(is(&["ds_"]));
        let origins = |index: usize| match name {
            _ if is(&["ds_"]) => [format!("load {}", self.loads)].into(),
            _ if is(&["s_load"]) => {
                let offset = usize::from_str_radix(words[2].trim_start_matches("0x"), 16);
                let offset = offset.unwrap_or(0) * offset_unit + 4 * index;
                [format!("{:?} + {offset}", self.union(sources)).replace('"', "")].into()
            }
            _ if is(&["buffer_load", "global_load", "flat_load"]) => [UNKNOWN.into()].into(),
            "v_readlane_b32" => self.origins(&format!("{} lane {}", words[1], words[2])),
            _ if is(&["s_cselect"]) => &self.origins("scc") | &self.union(sources),
            "s_getpc_b64" => ["pc".into()].into(),
            "s_mov_b64" if !sources[0].is_empty() => self.origins(&sources[0][index]),
            _ => self.union(sources),
        };
        let condition = is(&["s_and_", "s_or_"]).then(|| ("scc".into(), self.union(sources)));
        let results = results.iter().enumerate().map(|(index, it)| (it.clone(), origins(index)));
        results.chain(condition).collect()
    }
}
