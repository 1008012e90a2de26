//! How old a replica's data really is. The PSP's own API cannot say: PPSSPP stamps a buffer when
//! it arrives, not when it was published.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::clock::FRAME;

/// How often [`Freshness::sample`] is meant to be called.
pub const SAMPLE_INTERVAL: Duration = Duration::from_millis(250);
const WINDOW: Duration = Duration::from_secs(1);
const HISTORY: Duration = Duration::from_secs(60);
/// Past this many buffers in a second, a reading covers only the newest.
const MAX_RECENT: usize = 1024;

/// The age and the stale share of one peer's game-mode buffers.
///
/// ```
/// use std::time::{Duration, Instant};
/// use farcouch_net::psp::{Freshness, Handover};
///
/// let (sent_at, link) = (Instant::now(), Duration::from_millis(40));
/// let now = sent_at + link;
/// let mut freshness = Freshness::default();
/// for number in [1, 2, 4] {
///     freshness.record(now, Handover { number, sent_at, allowance: link });
/// }
/// let reading = freshness.reading(now).unwrap();
/// assert_eq!((reading.age, reading.stale_share), (link, 0.25));
/// ```
#[derive(Debug, Default)]
pub struct Freshness {
    newest: Option<u64>,
    recent: VecDeque<Outcome>,
    history: VecDeque<Sample>,
}

/// One buffer, as it is handed to the game.
#[derive(Clone, Copy, Debug)]
pub struct Handover {
    /// The sender's count of its buffers. A gap means that some were skipped.
    pub number: u64,
    /// When the peer published it, on our clock.
    pub sent_at: Instant,
    /// The link's one-way delay plus the frame delay.
    pub allowance: Duration,
}

/// The buffers of some stretch of time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// The mean time from the peer publishing a buffer to our game being handed it.
    pub age: Duration,
    /// The share, 0 to 1, that were skipped or came over half a frame later than their allowance.
    pub stale_share: f64,
}

/// A point in a replica's history.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// When it was taken.
    pub at: Instant,
    /// The [`SAMPLE_INTERVAL`] before that, if anything was handed over in it.
    pub reading: Option<Reading>,
}

#[derive(Debug)]
struct Outcome {
    at: Instant,
    age: Duration,
    late: bool,
    skipped_before: u64,
}

impl Freshness {
    /// Counts a buffer that the game was handed at `now`.
    pub fn record(&mut self, now: Instant, handover: Handover) {
        let Handover { number, sent_at, allowance } = handover;
        let gap = self.newest.replace(number).map_or(0, |newest| number.saturating_sub(newest));
        let age = now.saturating_duration_since(sent_at);
        let late = age > allowance + FRAME / 2;
        self.recent.push_back(Outcome {
            at: now,
            age,
            late,
            skipped_before: gap.saturating_sub(1),
        });
        while self.recent.len() > MAX_RECENT || now >= self.recent[0].at + WINDOW {
            self.recent.pop_front();
        }
    }

    /// Forgets which buffer came last, so that those sent while the game was not reading do not
    /// count as skipped.
    pub fn interrupt(&mut self) {
        self.newest = None;
    }

    /// The last second, if anything was handed over in it.
    pub fn reading(&self, now: Instant) -> Option<Reading> {
        self.reading_over(WINDOW, now)
    }

    /// Adds a point to the history, and drops those over a minute old.
    pub fn sample(&mut self, now: Instant) {
        self.history
            .push_back(Sample { at: now, reading: self.reading_over(SAMPLE_INTERVAL, now) });
        self.history.retain(|sample| now <= sample.at + HISTORY);
    }

    /// The last minute's samples, oldest first.
    pub fn history(&self) -> impl Iterator<Item = Sample> {
        self.history.iter().copied()
    }

    fn reading_over(&self, span: Duration, now: Instant) -> Option<Reading> {
        let outcomes = || self.recent.iter().filter(|outcome| now < outcome.at + span);
        let handed = outcomes().count() as u32;
        let late = outcomes().filter(|outcome| outcome.late).count() as f64;
        let skipped: f64 = outcomes().map(|outcome| outcome.skipped_before as f64).sum();
        Some(Reading {
            age: outcomes().map(|outcome| outcome.age).sum::<Duration>().checked_div(handed)?,
            stale_share: (late + skipped) / (f64::from(handed) + skipped),
        })
    }
}
