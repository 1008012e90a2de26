//! What the panel shows of a session.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use farcouch_net::MemberId;
use farcouch_rollback::{Frame, Mode};

use crate::kinds::Figures;
use crate::rollback::Emulator;

const HISTORY: usize = 60;
/// A machine is too slow once this share of this many seconds running went into emulation.
const SATURATED: f32 = 0.92;
const SATURATED_SECONDS: usize = 2;

/// A rollback session's status in the [`View`](farcouch_net::View).
#[derive(Clone, Debug)]
pub enum Status {
    /// Between matches.
    Lobby {
        /// What is selected, once it has loaded.
        emulator: Option<Arc<Emulator>>,
        /// The room is listed, so the host's state is taken only with the player's consent.
        asks_trust: bool,
    },
    /// Playing or watching.
    Match(Live),
}

/// A running match.
#[derive(Clone, Debug)]
pub struct Live {
    /// How it is played.
    pub mode: Mode,
    /// We have no seat.
    pub watching: bool,
    /// The next frame.
    pub frame: Frame,
    /// The last minute, the newest second last.
    pub seconds: VecDeque<Second>,
    /// How many frames we are ahead of each other player; negative if behind.
    pub leads: Vec<(MemberId, f32)>,
    /// The players for whom the game has stopped.
    pub awaited: Vec<MemberId>,
    /// The players whose machines cannot keep up.
    pub slow: Vec<MemberId>,
}

impl Live {
    /// The last whole second.
    pub fn latest(&self) -> Second {
        self.seconds.back().copied().unwrap_or_default()
    }

    /// How many frames we are ahead of `player`; negative if behind.
    pub fn lead_over(&self, player: MemberId) -> Option<f32> {
        self.leads.iter().find(|(other, _)| *other == player).map(|&(_, lead)| lead)
    }

    pub(in crate::rollback) fn own_figures(&self) -> Figures {
        let Second { fps, rolled_back, deepest, .. } = self.latest();
        let mode = if self.mode == Mode::Rollback { "rollback" } else { "lockstep" };
        let figures = [
            ("mode", mode.into()),
            ("frame", self.frame.0.into()),
            ("fps", (!self.seconds.is_empty()).then(|| hundredths(fps)).into()),
            ("rolled_back", rolled_back.into()),
            ("deepest_rollback", deepest.into()),
        ];
        figures.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }

    pub(in crate::rollback) fn figures_of(&self, player: MemberId) -> Figures {
        let lead = self.lead_over(player).map(|ours| ("lead".into(), hundredths(-ours).into()));
        lead.into_iter()
            .chain(self.slow.contains(&player).then(|| ("too_slow".into(), true.into())))
            .collect()
    }
}

fn hundredths(value: f32) -> f64 {
    (f64::from(value) * 100.0).round() / 100.0
}

/// One second of a match.
#[derive(Clone, Copy, Debug, Default)]
pub struct Second {
    /// New frames.
    pub fps: f32,
    /// Frames that were run again.
    pub rolled_back: u32,
    /// The longest rollback.
    pub deepest: u32,
    /// The share of the time that went into emulation.
    pub load: f32,
}

/// Adds up frames into seconds.
pub struct Meter {
    pub live: Live,
    since: Instant,
    frames: u32,
    busy: Duration,
    current: Second,
}

impl Meter {
    pub fn new(mode: Mode, watching: bool, start: Instant) -> Self {
        let (seconds, leads, awaited, slow) = Default::default();
        let live = Live { mode, watching, frame: Frame(0), seconds, leads, awaited, slow };
        Self { live, since: start, frames: 0, busy: Duration::ZERO, current: Second::default() }
    }

    /// Counts a new frame that was begun at `began`.
    pub fn handle_frame(&mut self, next: Frame, rolled_back: u32, began: Instant) {
        let elapsed = began.saturating_duration_since(self.since);
        if elapsed >= Duration::from_secs(1) {
            let (fps, load) =
                (self.frames as f32 / elapsed.as_secs_f32(), self.busy.div_duration_f32(elapsed));
            if self.live.seconds.len() == HISTORY {
                self.live.seconds.pop_front();
            }
            self.live.seconds.push_back(Second { fps, load, ..std::mem::take(&mut self.current) });
            (self.since, self.frames, self.busy) = (began, 0, Duration::ZERO);
        }
        self.live.frame = next;
        self.frames += 1;
        self.busy += began.elapsed();
        self.current.rolled_back += rolled_back;
        self.current.deepest = self.current.deepest.max(rolled_back);
    }

    pub fn is_saturated(&self) -> bool {
        let latest = self.live.seconds.iter().rev().take(SATURATED_SECONDS);
        latest.filter(|second| second.load > SATURATED).count() == SATURATED_SECONDS
    }
}
