//! What a shader left behind, and how that differs from another's.

use std::collections::{BTreeMap, BTreeSet};

use wavec_target::abi::Registers;
use wavec_target::{ExportKind, Flags, Message, Reg, Target};

use super::survey::Shader;
use super::{SIDES, tolerance};
use crate::seeded::{Export, Observer, Origins, SeededMemory, Space};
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

    /// Leaves out a half that differs, if both seem to have filled in for an undefined operand.
    fn defined(
        &mut self,
        values: [Option<Tracked>; 2],
        origins: [Origins; 2],
        both: [&Outcome; 2],
        name: impl Fn() -> String,
    ) -> [Option<Tracked>; 2] {
        let [Some(a), Some(b)] = values else { return values };
        let is_undefined =
            |half: usize| (0..2).all(|side| both[side].observer.is_borrowed(origins[side][half]));
        let undefined: u64 =
            (0..2).filter(|&half| is_undefined(half)).map(|half| 0xffff << (16 * half)).sum();
        if (a.bits ^ b.bits) & undefined == 0 || tolerance::agree([a.bits, b.bits], false) {
            return values;
        }
        let warning = format!("{} is not compared where it seems to be undefined", name());
        self.warnings.extend((!self.warnings.contains(&warning)).then_some(warning));
        values.map(|it| it.map(|it| it.merge(Tracked::NEVER_WRITTEN, undefined)))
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
                let origins =
                    [stores, others].map(|it| it.first().map_or([None; 2], |it| it.origins));
                let values = self.defined([Some(a), Some(b)], origins, [both[0], both[1]], || {
                    "a part of a wide store".into()
                });
                self.dword(|| format!("offset {address:#x} of {space}"), values, false)?;
            }
        }
        Ok(())
    }

    fn messages(&mut self, both: [&Outcome; 2]) -> Result<(), String> {
        // The sides of a branch may come in either order. The last round is for messages that no lane is active at.
        for lane in lanes(self.lanes).map(Some).chain([None]) {
            let sent = both.map(|it| {
                let matters =
                    |id: u16| it.target.message_with_id(id) != Some(Message::DeallocVgprs);
                let is_from = |exec: u64| lane.map_or(exec == 0, |lane| exec >> lane & 1 != 0);
                let messages =
                    it.observer.messages.iter().filter(|it| matters(it.0) && is_from(it.2));
                messages.map(|&(id, m0, _)| (id, m0.bits & !m0.unwritten)).collect::<Vec<_>>()
            });
            self.dwords += sent[0].len() as u64;
            same("the messages, each with M0", sent)?;
        }
        Ok(())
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
                let values = sources.map(|it| it.map(|it| it.1.get(lane)));
                let values = self.defined(
                    values,
                    sources.map(|it| it.map_or([None; 2], |it| it.0[lane])),
                    both,
                    name,
                );
                self.dword(|| format!("{}, lane {lane}", name()), values, has_pixels)?;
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
