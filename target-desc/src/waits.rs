//! The instructions that wait for counters, from `controls.toml`.

use serde::Deserialize;

use crate::controls::{Controls, disjoint};
use crate::formats::Bits;
use crate::instructions::InstructionSet;
use crate::processors::Tree;
use crate::{File, Files, Result, Table};

/// A set of counters is the bits of a `u8`.
const MAX_COUNTERS: usize = 8;
/// A count is a `u8`, whose greatest value stands for no wait.
const MAX_COUNT_BITS: u8 = 7;

/// An instruction that waits.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct WaitRow {
    /// By generation, then by counter: the bits of the immediate that hold the count, low part first.
    #[serde(default)]
    counts: Table<Table<Vec<Bits>>>,
    /// By generation: whether it waits for everything, whatever its immediate.
    #[serde(default)]
    drains: Table<bool>,
}

/// What an instruction waits for on one generation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WaitForm {
    /// By counter: the low and the high part. A part that does not exist has no width.
    pub counts: Vec<[Bits; 2]>,
    pub drains: bool,
}

#[derive(Clone, Debug)]
pub struct Wait {
    pub instruction: usize,
    /// By generation. One that lacks the instruction has no counts.
    pub forms: Vec<WaitForm>,
}

pub fn load(
    files: &Files,
    tree: &Tree,
    controls: &Controls,
    set: &InstructionSet,
) -> Result<Vec<Wait>> {
    let file = files.get("controls.toml")?;
    if let Some((name, _)) = controls.counters.0.get(MAX_COUNTERS) {
        return Err(file.error(name, format!("more than {MAX_COUNTERS} counters")));
    }
    let mut waits = Vec::new();
    for (name, row) in controls.waits.iter() {
        let instruction = file.lookup("instruction", name, &set.instructions)?;
        let (stated, drains) = (tree.resolve(file, &row.counts)?, tree.resolve(file, &row.drains)?);
        let mut forms = Vec::new();
        for (index, encoding) in set.instructions[instruction].encodings.iter().enumerate() {
            let stated = stated[index].filter(|_| encoding.is_some());
            let on = &tree.generations[index].name;
            forms.push(WaitForm {
                counts: counts(file, controls, stated.unwrap_or(&Table::default()), on)?,
                drains: drains[index] == Some(&true),
            });
        }
        waits.push(Wait { instruction, forms });
    }
    Ok(waits)
}

fn counts(
    file: &File,
    controls: &Controls,
    stated: &Table<Vec<Bits>>,
    on: &str,
) -> Result<Vec<[Bits; 2]>> {
    let mut counts = vec![[Bits::default(); 2]; controls.counters.0.len()];
    for (counter, parts) in stated.iter() {
        let [low, high] = match parts[..] {
            [whole] => [whole, Bits::default()],
            [low, high] => [low, high],
            _ => return Err(file.error(counter, "a count has one part or two")),
        };
        if low.width + high.width > MAX_COUNT_BITS || (low.mask() | high.mask()) >> u16::BITS != 0 {
            let cause = format!("a count has at most {MAX_COUNT_BITS} bits, all below bit 16");
            return Err(file.error(counter, cause));
        }
        counts[file.lookup("counter", counter, controls.counters.names())?] = [low, high];
    }
    let masks =
        stated.iter().flat_map(|(name, parts)| parts.iter().map(move |it| (name, it.mask())));
    disjoint(file, masks, &format!(" on {on}"))?;
    Ok(counts)
}
