//! One wave's registers and scratch.

use wavec_target::{Inst, Operand, Reg, Target};

use crate::check::{Declared, History, Priority, Waits};
use crate::cycles::Clock;
use crate::meaning::{Mode, low_bits};
use crate::memory::Bytes;
use crate::seeded::{Export, Observer};
use crate::unwritten::{GARBAGE, Tracked};

pub const MAX_LANES: usize = 64;
pub const EXPORT_COMPONENTS: usize = 4;
/// The size of a table with an entry for every `Reg`.
pub const REGISTERS: usize = (Reg::FIRST_AGPR + Reg::FIRST_VGPR) as usize;

/// A register holds values, and beside them the masks of their never-written bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Plane {
    Bits,
    Unwritten,
}

impl Plane {
    pub fn of(self, value: Tracked) -> u64 {
        if self == Plane::Bits { value.bits } else { value.unwritten }
    }
}

#[derive(Clone)]
pub struct Vgpr {
    pub planes: [[u32; MAX_LANES]; 2],
    /// Includes every lane that has a never-written bit.
    pub suspect: u64,
}

impl Vgpr {
    const NEVER_WRITTEN: Vgpr =
        Vgpr { planes: [[GARBAGE; MAX_LANES], [!0; MAX_LANES]], suspect: !0 };

    #[inline]
    pub fn get(&self, lane: usize) -> Tracked {
        Tracked { bits: self.planes[0][lane].into(), unwritten: self.planes[1][lane].into() }
    }

    #[inline]
    pub fn set(&mut self, lane: usize, value: Tracked) {
        self.planes[0][lane] = value.bits as u32;
        self.planes[1][lane] = value.unwritten as u32;
        self.suspect = self.suspect & !(1 << lane) | u64::from(value.unwritten as u32 != 0) << lane;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    AtBarrier,
    Ended,
    /// A shader has run on into its driver's code.
    Returned,
}

/// What some lanes have sent to one component of an export target.
struct Exported {
    target: u32,
    component: usize,
    lanes: u64,
    values: Vgpr,
}

/// Each lane's private memory.
pub struct Scratch {
    /// Where the wave's slice is in global memory, which is what code must compute to reach it.
    pub base: u64,
    pub bytes_per_lane: u32,
    lanes: Vec<Bytes>,
}

impl Scratch {
    pub fn new(base: u64, bytes_per_lane: u32) -> Scratch {
        Scratch { base, bytes_per_lane, lanes: Vec::new() }
    }

    #[inline]
    pub fn lane(&mut self, lane: usize) -> &mut Bytes {
        if self.lanes.len() <= lane {
            self.lanes.resize(lane + 1, Bytes::never_written(self.bytes_per_lane as usize));
        }
        &mut self.lanes[lane]
    }
}

pub struct Wave {
    /// Among its work-group's waves.
    pub index: usize,
    pub pc: u64,
    pub state: State,
    pub size: usize,
    /// By `Reg`, special registers and SCC included.
    scalars: [Tracked; Reg::FIRST_VGPR as usize],
    /// The VGPRs, and then from `first_agpr` the AGPRs.
    vgprs: Vec<Vgpr>,
    first_agpr: usize,
    pub mode: Mode,
    /// Whether M0 is added to the VGPR numbers of vector instructions.
    pub indexing: bool,
    pub scratch: Scratch,
    pub waits: Waits,
    pub history: History,
    pub priority: Priority,
    /// The round of the barrier that it has signalled and has yet to pass.
    pub signalled: Option<u32>,
    /// Each lane's exponents for the two factors of the next matrix instruction.
    pub scales: Option<[Vec<Tracked>; 2]>,
    pub clock: Clock,
    exports: Vec<Exported>,
    /// Present when it is compared with another.
    pub observer: Option<Box<Observer>>,
}

impl Wave {
    pub fn new(
        target: &Target,
        pc: u64,
        declared: &Declared,
        mode: Mode,
        scratch: Scratch,
    ) -> Wave {
        let (first_agpr, registers) = declared.storage();
        Wave {
            index: 0,
            pc,
            state: State::Running,
            size: target.wave_size() as usize,
            scalars: [Tracked::NEVER_WRITTEN.map(|bits| bits >> 32); _],
            vgprs: vec![Vgpr::NEVER_WRITTEN; registers],
            first_agpr,
            mode,
            indexing: false,
            scratch,
            waits: Waits::new(target),
            history: History::new(target, declared.allocated),
            priority: Priority::default(),
            signalled: None,
            scales: None,
            clock: Clock::default(),
            exports: Vec::new(),
            observer: None,
        }
    }

    /// Sends the active lanes of its sources to its target. A later export replaces an earlier one.
    pub fn export(&mut self, inst: &Inst) {
        let (target, sources) = (inst.mods.offset as u32, inst.srcs);
        if let Some(mut observer) = self.observer.take() {
            let mut components = sources.map(|it| {
                it.register()
                    .map(|reg| (observer.origins(reg, reg.index() == 0), self.vgpr(reg).clone()))
            });
            // A register that is named again is there only because every operand needs one.
            let is_repeat = |nth: usize| {
                sources[nth].register() == Some(Reg::vgpr(0))
                    && sources[..nth].contains(&sources[nth])
            };
            for (_, (origins, _)) in components
                .iter_mut()
                .enumerate()
                .filter(|it| is_repeat(it.0))
                .filter_map(|(nth, it)| Some((nth, it.as_mut()?)))
            {
                origins.fill([Some(0); 2]);
            }
            observer.exports.push(Export {
                target,
                flags: inst.mods.flags,
                lanes: self.exec(),
                components,
            });
            self.observer = Some(observer);
        }
        for (component, source) in sources.into_iter().enumerate() {
            let Some(reg) = source.register() else { continue };
            let (values, active) = (self.vgpr(reg).clone(), self.exec());
            match self
                .exports
                .iter_mut()
                .find(|it| (it.target, it.component) == (target, component))
            {
                Some(old) => {
                    lanes(active).for_each(|lane| old.values.set(lane, values.get(lane)));
                    old.lanes |= active;
                }
                None => self.exports.push(Exported { target, component, lanes: active, values }),
            }
        }
    }

    pub fn exported(&self, target: u32, component: usize, lane: usize) -> Option<Tracked> {
        let export =
            self.exports.iter().find(|it| (it.target, it.component) == (target, component))?;
        (export.lanes >> lane & 1 != 0).then(|| export.values.get(lane))
    }

    /// One scalar register, or a pair.
    #[inline]
    pub fn scalar(&self, reg: Reg, dwords: u8) -> Tracked {
        let at = usize::from(reg.0);
        match reg {
            Reg::NULL => Tracked::known(0),
            Reg::SCC => self.scalars[at].map(|bits| bits & 1),
            _ if dwords == 1 => self.scalars[at],
            _ => self.scalars[at].join(self.scalars[at + 1]),
        }
    }

    #[inline]
    pub fn set_scalar(&mut self, reg: Reg, dwords: u8, value: Tracked) {
        if reg != Reg::NULL {
            for dword in 0..usize::from(dwords) {
                self.scalars[usize::from(reg.0) + dword] =
                    value.map(|bits| bits >> (32 * dword) & 0xffff_ffff);
            }
        }
    }

    /// Writes a scalar result, if the instruction has one.
    #[inline]
    pub fn set_result(&mut self, operand: Operand, value: Tracked) {
        if let Operand::Reg { reg, dwords } = operand {
            self.set_scalar(reg, dwords, value);
        }
    }

    #[inline]
    pub fn mask(&self, reg: Reg) -> Tracked {
        self.scalar(reg, (self.size / 32) as u8)
    }

    pub fn set_mask(&mut self, reg: Reg, value: Tracked) {
        self.set_scalar(reg, (self.size / 32) as u8, value);
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.mask(Reg::EXEC).bits
    }

    pub fn all_lanes(&self) -> u64 {
        low_bits(self.size as u32)
    }

    pub fn has_vgpr(&self, reg: Reg) -> bool {
        reg.is_vgpr() && self.slot(reg) < self.vgprs.len()
    }

    /// The register must be among those declared, which is checked before each instruction.
    #[inline]
    pub fn vgpr(&self, reg: Reg) -> &Vgpr {
        &self.vgprs[self.slot(reg)]
    }

    #[inline]
    pub fn vgpr_mut(&mut self, reg: Reg) -> &mut Vgpr {
        let slot = self.slot(reg);
        &mut self.vgprs[slot]
    }

    #[inline]
    fn slot(&self, reg: Reg) -> usize {
        usize::from(reg.index()) + if reg.is_agpr() { self.first_agpr } else { 0 }
    }

    /// One of the elements of `bits` bits that a lane holds, with no gaps, from `first` on.
    #[inline]
    pub fn element(&self, first: Reg, lane: usize, index: usize, bits: u32) -> Tracked {
        let (reg, dwords, shift) = element_place(first, index, bits);
        self.lane(reg, dwords, lane).map(|it| it >> shift & low_bits(bits))
    }

    pub fn set_element(&mut self, first: Reg, lane: usize, index: usize, bits: u32, to: Tracked) {
        let (reg, dwords, shift) = element_place(first, index, bits);
        let merged =
            self.lane(reg, dwords, lane).merge(to.map(|it| it << shift), low_bits(bits) << shift);
        for dword in 0..dwords.into() {
            self.vgpr_mut(reg.offset(dword)).set(lane, merged.map(|it| it >> (32 * dword)));
        }
    }

    /// One lane of a VGPR, or of a pair.
    #[inline]
    pub fn lane(&self, reg: Reg, dwords: u8, lane: usize) -> Tracked {
        let low = self.vgpr(reg).get(lane);
        if dwords == 1 { low } else { low.join(self.vgpr(reg.offset(1)).get(lane)) }
    }
}

/// The registers that an element lies in, and its lowest bit.
#[inline]
fn element_place(first: Reg, index: usize, bits: u32) -> (Reg, u8, u32) {
    let start = index as u32 * bits;
    (first.offset((start / 32) as u16), (start % 32 + bits).div_ceil(32) as u8, start % 32)
}

/// The lanes whose bits are set, in order.
#[inline]
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % MAX_LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
