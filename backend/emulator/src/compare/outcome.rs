//! What a shader left behind, and how that differs from another's.

use std::collections::{BTreeMap, BTreeSet};

use wavec_target::abi::Registers;
use wavec_target::{ExportKind, Flags, Message, Reg, Target};

use super::survey::Shader;
use super::{SIDES, tolerance};
use crate::seeded::{Export, Observer, SeededMemory, Space};
use crate::unwritten::Tracked;
use crate::wave::{EXPORT_COMPONENTS, State, Wave, lanes};

pub struct Outcome {
    pub target: Target,
    pub wave: Wave,
    pub observer: Box<Observer>,
    pub memory: SeededMemory,
    pub steps: u64,
    /// The address and size of each instruction that ran.
    pub executed: BTreeMap<u64, u64>,
}

impl Outcome {
    fn kind(&self, export: &Export) -> Option<ExportKind> {
        self.target.export_target(export.target).map(|it| it.0)
    }

    /// The pixels that are written: those of the last export that says so.
    fn surviving(&self) -> u64 {
        let mut exports = self.observer.exports.iter().rev();
        let last = exports
            .clone()
            .find(|it| it.flags.has(Flags::VM))
            .or_else(|| exports.find(|it| it.flags.has(Flags::DONE)));
        last.map_or(self.observer.started, |it| it.lanes)
    }

    /// The last export of a lane's component.
    fn export(&self, target: u32, component: usize, lane: usize) -> Option<&Export> {
        let has_it = |it: &&Export| {
            it.target == target && it.lanes >> lane & 1 != 0 && it.components[component].is_some()
        };
        self.observer.exports.iter().rfind(has_it)
    }

    /// Whether a register holds a value that was made for nothing but to be left there.
    fn leaves(&self, reg: Reg) -> bool {
        self.observer.reads(self.observer.version(reg)) == 0
    }
}

struct Judge<'a> {
    /// The lanes whose outputs count.
    lanes: u64,
    dwords: u64,
    warnings: &'a mut Vec<String>,
}

/// How many dwords agree, or else the first difference.
pub fn compare(
    mut both: [&mut Outcome; 2],
    shader: &Shader,
    warnings: &mut Vec<String>,
) -> Result<u64, String> {
    let lanes = both[0].wave.all_lanes() & !(both[0].observer.unjudged | both[1].observer.unjudged);
    let mut judge = Judge { lanes, dwords: 0, warnings };
    judge.stores(&mut both, shader)?;
    let both = both.map(|it| &*it);
    judge.messages(both)?;
    judge.exports(both, shader.rules.pixel_inputs.is_some())?;
    same("whether it returns", both.map(|it| it.wave.state == State::Returned))?;
    if both[0].wave.state == State::Returned {
        judge.returned(both, shader.rules.scalar_results.0)?;
        judge.returned(both, shader.rules.vector_results.0)?;
    }
    Ok(judge.dwords)
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, [a, b]: [T; 2]) -> Result<(), String> {
    if a == b {
        Ok(())
    } else {
        Err(format!("{what}: {} has {a:x?} and {} {b:x?}", SIDES[0], SIDES[1]))
    }
}

fn show(value: Option<Tracked>) -> String {
    match value {
        None => "nothing".into(),
        Some(value) if value.unwritten != 0 => "a never-written value".into(),
        Some(value) => format!("{:#010x} ({:e})", value.bits, f32::from_bits(value.bits as u32)),
    }
}

impl Judge<'_> {
    /// Bits that neither has written are not compared.
    fn dword(
        &mut self,
        place: impl Fn() -> String,
        values: [Option<Tracked>; 2],
        may_be_halves: bool,
    ) -> Result<(), String> {
        if let [Some(a), Some(b)] = values {
            let known = !(a.unwritten | b.unwritten);
            let is_undefined = |half: u64| a.unwritten & half != 0 && b.unwritten & half != 0;
            let is_whole = |half: u64| !known & half == 0;
            if [0xffff, 0xffff_0000].into_iter().all(|it| is_undefined(it) || is_whole(it))
                && (known as u32 == 0
                    || tolerance::agree([a.bits & known, b.bits & known], may_be_halves))
            {
                self.dwords += u64::from(known as u32 != 0);
                return Ok(());
            }
        }
        let [a, b] = values.map(show);
        if values == [None, None] {
            Ok(())
        } else {
            Err(format!("{}: {} has {a} and {} {b}", place(), SIDES[0], SIDES[1]))
        }
    }

    fn stores(&mut self, both: &mut [&mut Outcome; 2], shader: &Shader) -> Result<(), String> {
        let dwords: BTreeSet<_> = both.iter_mut().flat_map(|it| it.memory.stored()).collect();
        for (space, address) in dwords {
            let [(a, stores), (b, others)] =
                both.each_mut().map(|it| it.memory.dword(space, address));
            let is_judged = stores
                .iter()
                .chain(&others)
                .all(|it| !it.is_contested && self.lanes >> it.lane & 1 != 0);
            if is_judged
                && !matches!(space, Space::Scratch { .. })
                && !(space == Space::Lds && shader.is_compute)
            {
                self.dword(
                    || format!("offset {address:#x} of {space}"),
                    [Some(a), Some(b)],
                    false,
                )?;
            }
        }
        Ok(())
    }

    fn messages(&mut self, both: [&Outcome; 2]) -> Result<(), String> {
        let sent = both.map(|it| {
            let matters = |id: u16| it.target.message_with_id(id) != Some(Message::DeallocVgprs);
            let messages = it.observer.messages.iter().filter(|it| matters(it.0));
            messages.map(|&(id, m0)| (id, m0.bits & !m0.unwritten)).collect::<Vec<_>>()
        });
        self.dwords += sent[0].len() as u64;
        same("the messages, each with M0", sent)
    }

    fn exports(&mut self, both: [&Outcome; 2], has_pixels: bool) -> Result<(), String> {
        let mut judged = self.lanes;
        if has_pixels {
            same("the mask of surviving pixels", both.map(|it| it.surviving() & self.lanes))?;
            judged &= both[0].surviving();
            self.dwords += u64::from(both.iter().any(|it| !it.observer.exports.is_empty()));
        }
        let marks = both.map(|it| {
            let exports = it.observer.exports.iter().filter(|export| {
                export.lanes & judged != 0 && it.kind(export) != Some(ExportKind::Null)
            });
            let marks = exports.map(|it| {
                (
                    ExportKind::spell(it.target),
                    it.flags.has(Flags::DONE),
                    it.flags.has(Flags::COMPR),
                )
            });
            marks.collect::<BTreeSet<_>>()
        });
        same("the export targets, each with its `done` and `compr`", marks)?;
        let targets: BTreeSet<_> = both[0].observer.exports.iter().map(|it| it.target).collect();
        for (target, component) in
            targets.into_iter().flat_map(|it| (0..EXPORT_COMPONENTS).map(move |nth| (it, nth)))
        {
            let name = || {
                format!(
                    "component {component} of `{}`",
                    ExportKind::spell(target).unwrap_or_default()
                )
            };
            for lane in lanes(judged) {
                let sources = both.map(|it| {
                    it.export(target, component, lane)
                        .and_then(|it| it.components[component].as_ref())
                });
                let values = sources.map(|it| it.map(|it| it.2.get(lane)));
                let Err(difference) =
                    self.dword(|| format!("{}, lane {lane}", name()), values, has_pixels)
                else {
                    continue;
                };
                // For an undefined operand, a compiler names its first VGPR, whatever that holds.
                let is_borrowed = |side: usize| {
                    sources[side].is_some_and(|it| {
                        it.0 == Reg::vgpr(0) && both[side].observer.reads(it.1) > 1
                    })
                };
                if !is_borrowed(0) || !is_borrowed(1) {
                    return Err(difference);
                }
                let warning = format!("{} is taken to be undefined, and is not compared", name());
                self.warnings.extend((!self.warnings.contains(&warning)).then_some(warning));
            }
        }
        Ok(())
    }

    /// Results fill `range` from its start, up to the last value that both leave.
    fn returned(&mut self, both: [&Outcome; 2], range: Registers) -> Result<(), String> {
        let Some(last) = range.iter().filter(|&reg| both.iter().all(|it| it.leaves(reg))).last()
        else {
            return Ok(());
        };
        for reg in range
            .iter()
            .take_while(|&reg| reg <= last)
            .filter(|&reg| both.iter().any(|it| it.leaves(reg)))
        {
            if !reg.is_vgpr() {
                self.dword(
                    || format!("returned {reg:?}"),
                    both.map(|it| Some(it.wave.scalar(reg, 1))),
                    false,
                )?;
                continue;
            }
            for lane in lanes(self.lanes) {
                let values = both.map(|it| {
                    (it.wave.exec() >> lane & 1 != 0).then(|| it.wave.vgpr(reg).get(lane))
                });
                self.dword(|| format!("returned {reg:?}, lane {lane}"), values, false)?;
            }
        }
        Ok(())
    }
}
