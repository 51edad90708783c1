//! DPP: the lane that each lane's first source comes from.

use wavec_target::{Dpp, Dpp8, Extension, Inst, LanePattern, Target};

use crate::wave::{MAX_LANES, lanes};

const ROW: usize = 16;

pub struct Routing {
    /// `None` where the pattern gives a lane no source.
    sources: [Option<u8>; MAX_LANES],
    /// The lanes that the row and bank masks leave on.
    enabled: u64,
    /// Whether a lane with no source reads zero. If not, it is left alone.
    zero_fill: bool,
    fetch_inactive: bool,
}

impl Routing {
    /// The instruction's routing, if it has one. The outer `None` is for a pattern with no meaning.
    pub fn of(target: &Target, inst: &Inst) -> Option<Option<Routing>> {
        Some(match inst.mods.extension() {
            Extension::Dpp(dpp) => Some(Routing::dpp(&dpp, target.wave_size() as usize)?),
            Extension::Dpp8(dpp) => Some(Routing::dpp8(&dpp)),
            _ => None,
        })
    }

    fn dpp(dpp: &Dpp, wave_size: usize) -> Option<Routing> {
        let (pattern, argument) = dpp.pattern()?;
        let mut sources = [None; MAX_LANES];
        for (lane, source) in sources.iter_mut().enumerate().take(wave_size) {
            *source = source_lane(pattern, argument.into(), lane, wave_size).map(|lane| lane as u8);
        }
        let on =
            |lane: &usize| dpp.row_mask >> (lane / ROW) & dpp.bank_mask >> (lane / 4 % 4) & 1 != 0;
        let enabled = (0..wave_size).filter(on).map(|lane| 1 << lane).sum();
        Some(Routing {
            sources,
            enabled,
            zero_fill: dpp.bound_ctrl,
            fetch_inactive: dpp.fetch_inactive,
        })
    }

    fn dpp8(dpp: &Dpp8) -> Routing {
        let source =
            |lane: usize| Some(lane as u8 & !7 | (dpp.lanes >> (3 * (lane % 8))) as u8 & 7);
        let sources = std::array::from_fn(source);
        Routing { sources, enabled: !0, zero_fill: true, fetch_inactive: dpp.fetch_inactive }
    }

    pub fn source(&self, lane: usize, exec: u64) -> Option<usize> {
        let source = usize::from(self.sources[lane]?);
        (self.fetch_inactive || exec >> source & 1 != 0).then_some(source)
    }

    pub fn written_lanes(&self, exec: u64) -> u64 {
        let written = |&lane: &usize| self.zero_fill || self.source(lane, exec).is_some();
        lanes(exec & self.enabled).filter(written).map(|lane| 1 << lane).sum()
    }

    pub fn apply(&self, exec: u64, column: &mut [u64; MAX_LANES]) {
        *column =
            std::array::from_fn(|lane| self.source(lane, exec).map_or(0, |from| column[from]));
    }
}

fn source_lane(
    pattern: LanePattern,
    argument: usize,
    lane: usize,
    wave_size: usize,
) -> Option<usize> {
    let (row, column) = (lane / ROW * ROW, lane % ROW);
    match pattern {
        LanePattern::QuadPerm => Some(lane & !3 | argument >> (2 * (lane % 4)) & 3),
        LanePattern::RowShl => (column + argument < ROW).then_some(lane + argument),
        LanePattern::RowShr => column.checked_sub(argument).map(|column| row + column),
        LanePattern::RowRor => Some(row + (column + ROW - argument) % ROW),
        LanePattern::WaveShl => (lane + 1 < wave_size).then_some(lane + 1),
        LanePattern::WaveRol => Some((lane + 1) % wave_size),
        LanePattern::WaveShr => lane.checked_sub(1),
        LanePattern::WaveRor => Some((lane + wave_size - 1) % wave_size),
        LanePattern::RowMirror => Some(lane ^ (ROW - 1)),
        LanePattern::RowHalfMirror => Some(lane ^ (ROW / 2 - 1)),
        LanePattern::RowBcast15 => row.checked_sub(1),
        LanePattern::RowBcast31 => (lane >= 2 * ROW).then_some(2 * ROW - 1),
        LanePattern::RowShare => Some(row + argument),
        LanePattern::RowXmask => Some(lane ^ argument),
    }
}
