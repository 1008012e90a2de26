//! What the panel shows of a session.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use farcouch_net::MemberId;
use farcouch_rollback::{Frame, Mode};

use crate::kinds::Figures;
use crate::rollback::Emulator;

const HISTORY: usize = 60;
/// A game lags once it has been below this share of full speed for this many seconds running.
/// Pacing alone never slows it that much.
const LAGGING: f32 = 0.95;
const LAGGING_SECONDS: usize = 2;
/// With this share of the time spent emulating, a machine is the cause even if it also had to wait.
const SATURATED: f32 = 0.9;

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
    /// A frame had to wait for another player's input.
    pub stalled: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lag {
    /// This machine cannot keep up.
    TooSlow,
    /// The others' inputs come too late.
    Waiting,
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

    /// Counts work that was begun at `began`, and left `next` to be run.
    pub fn handle_work(&mut self, next: Frame, rolled_back: u32, began: Instant) {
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
        self.frames += u32::from(next != self.live.frame);
        self.live.frame = next;
        self.busy += began.elapsed();
        self.current.rolled_back += rolled_back;
        self.current.deepest = self.current.deepest.max(rolled_back);
    }

    pub fn handle_stall(&mut self) {
        self.current.stalled = true;
    }

    /// Why the game runs below `fps`, if it has lately.
    pub fn lag(&self, fps: f64) -> Option<Lag> {
        let lag = |second: &Second| {
            let waited = second.stalled && second.load < SATURATED;
            (second.fps < fps as f32 * LAGGING).then_some(if waited {
                Lag::Waiting
            } else {
                Lag::TooSlow
            })
        };
        let mut latest = self.live.seconds.iter().rev().map(lag);
        let cause = latest.next()??;
        (1..LAGGING_SECONDS).all(|_| latest.next() == Some(Some(cause))).then_some(cause)
    }
}
