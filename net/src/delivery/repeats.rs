//! When news is sent again, without waiting to learn that it was lost.

use std::time::{Duration, Instant};

/// After the first copy. All fall within half a frame, so a repeat is still on time.
const OFFSETS: [Duration; 3] =
    [Duration::from_millis(2), Duration::from_millis(4), Duration::from_millis(7)];

/// How many repeats keep the share of news that loses every copy near one in a thousand or below.
pub fn wanted_at(loss: f32) -> usize {
    [0.002, 0.025, 0.1].into_iter().filter(|&threshold| loss > threshold).count()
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
