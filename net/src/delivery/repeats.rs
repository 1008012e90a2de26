//! When news is sent again, without waiting to learn that it was lost.

use std::time::{Duration, Instant};

use super::loss::Tally;

/// After the first copy. All fall within half a frame, so a repeat is still on time.
const OFFSETS: [Duration; 3] =
    [Duration::from_millis(2), Duration::from_millis(4), Duration::from_millis(7)];

/// How many repeats keep the share of news that loses every copy near one in a thousand or below.
pub fn wanted_for(tally: Tally) -> usize {
    // The first two are cheap, so they go by the worst loss that the tally leaves plausible.
    let lost = tally.lost as f32;
    let at_worst = (lost + 2.0 * lost.sqrt() + 0.8) / tally.packets as f32;
    [at_worst > 0.003, at_worst > 0.025, tally.share() > 0.1].into_iter().map(usize::from).sum()
}

/// The repeats still owed to the newest news.
#[derive(Default)]
pub struct Repeats {
    news_at: Option<Instant>,
    offsets: &'static [Duration],
}

impl Repeats {
    pub fn new(news_at: Instant, count: usize) -> Self {
        Self { news_at: Some(news_at), offsets: &OFFSETS[..count.min(OFFSETS.len())] }
    }

    pub fn deadline(&self) -> Option<Instant> {
        Some(self.news_at? + *self.offsets.first()?)
    }

    /// Whether a repeat is due, counting it as sent.
    pub fn poll(&mut self, now: Instant) -> bool {
        let due = self.deadline().is_some_and(|deadline| deadline <= now);
        if due {
            self.offsets = &self.offsets[1..];
        }
        due
    }
}
