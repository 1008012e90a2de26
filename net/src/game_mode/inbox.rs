//! One member's buffers, between arriving and being read.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::gathering::Attempt;
use crate::Value;
use crate::clock::FRAME;
use crate::psp::{Freshness, Handover};

/// More than the longest frame delay holds. Past it the oldest goes.
const MAX_WAITING: usize = 16;

#[derive(Default)]
pub struct Inbox {
    /// By number, each with the game that it belongs to. One can come before that game has begun here.
    waiting: BTreeMap<u64, (Attempt, Value)>,
    last_read: Option<(Attempt, Value)>,
    pub freshness: Freshness,
}

impl Inbox {
    pub fn handle_buffer(&mut self, game: Attempt, value: Value) {
        if self.last_read.as_ref().is_none_or(|(_, last)| last.number < value.number) {
            self.waiting.insert(value.number, (game, value));
        }
        if self.waiting.len() > MAX_WAITING {
            self.waiting.pop_first();
        }
    }

    pub fn has_any_of(&self, game: Attempt) -> bool {
        self.waiting.values().chain(&self.last_read).any(|(of, _)| *of == game)
    }

    /// Offers the last buffer read once more, to a replica that was made after it.
    pub fn rewind(&mut self) {
        self.waiting
            .extend(self.last_read.take().map(|(game, value)| (value.number, (game, value))));
    }

    /// The buffer to show now, if there is a new one. `trip` is the link's delay one way.
    ///
    /// A buffer may be read from a frame before the delay is up, and is skipped only once its
    /// successor's is. That window is two frames wide, so jitter in the reads cannot tip them in and out of it.
    pub fn read(
        &mut self,
        game: Attempt,
        trip: Duration,
        delay: u8,
        now: Instant,
    ) -> Option<&Value> {
        self.waiting.retain(|_, (of, _)| *of == game);
        let has_waited = |(_, value): &(Attempt, Value), frames: u8| {
            frames == 0 || value.sent_at + trip + FRAME * frames.into() <= now
        };
        while self.waiting.values().nth(1).is_some_and(|next| has_waited(next, delay)) {
            self.waiting.pop_first();
        }
        let first = self
            .waiting
            .first_entry()
            .filter(|first| has_waited(first.get(), delay.saturating_sub(1)))?;
        let (_, value) = self.last_read.insert(first.remove());
        // A game reads once a frame, so up to one frame more passes through no fault of the link.
        let allowance = trip + FRAME * (u32::from(delay) + 1);
        self.freshness
            .record(now, Handover { number: value.number, sent_at: value.sent_at, allowance });
        Some(value)
    }
}
