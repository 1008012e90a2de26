//! What the panel shows of a session.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use farcouch_net::MemberId;
use farcouch_rollback::{Frame, Mode};

use crate::kinds::Figures;
use crate::rollback::Emulator;

const HISTORY: usize = 60;
const SECOND: Duration = Duration::from_secs(1);
/// A second in which no frame comes to end it is ended after this long.
const STALLED_SECOND: Duration = Duration::from_millis(1050);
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
        // Seconds run from frame to frame, so that the rate is exact.
        if next != self.live.frame {
            self.end_second_after(SECOND, began);
            self.frames += 1;
        }
        self.live.frame = next;
        self.busy += began.elapsed();
        self.current.rolled_back += rolled_back;
        self.current.deepest = self.current.deepest.max(rolled_back);
    }

    /// Notes that a frame is waiting for input.
    pub fn handle_stall(&mut self, now: Instant) {
        self.current.stalled = true;
        self.end_second_after(STALLED_SECOND, now);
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

    fn end_second_after(&mut self, length: Duration, now: Instant) {
        let elapsed = now.saturating_duration_since(self.since);
        if elapsed < length {
            return;
        }
        if self.live.seconds.len() == HISTORY {
            self.live.seconds.pop_front();
        }
        let (fps, load) =
            (self.frames as f32 / elapsed.as_secs_f32(), self.busy.div_duration_f32(elapsed));
        self.live.seconds.push_back(Second { fps, load, ..std::mem::take(&mut self.current) });
        (self.since, self.frames, self.busy) = (now, 0, Duration::ZERO);
    }
}
