//! Thins out a flood of game-mode buffers, always ending on the last.
//!
//! While a game waits for its slowest peer, PPSSPP resends to the others 2,000 times a second. It
//! also reads only 33 datagrams a frame, so whatever we pass on of such a flood becomes delay.

use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::psp::budget::Budget;

/// The least time before the same buffer goes again. Under a frame, since a game that stands still
/// publishes the same bytes every frame and its peers must still see an update.
const REPEAT_GAP: Duration = Duration::from_millis(12);
/// The mean time between different buffers, once a burst is spent.
const CHANGE_GAP: Duration = Duration::from_millis(4);
/// PPSSPP runs up to five frames back to back after a stall.
const BURST: u32 = 5;

#[derive(Debug)]
pub struct Throttle {
    last: Option<(Bytes, Instant)>,
    budget: Budget,
    deferred: Option<(Bytes, Instant)>,
}

impl Throttle {
    pub fn new() -> Self {
        Self { last: None, budget: Budget::new(CHANGE_GAP * BURST), deferred: None }
    }

    /// Takes the game's newest buffer, and says whether it is due at once.
    pub fn handle_buffer(&mut self, data: Bytes, now: Instant) -> bool {
        let due = match &self.last {
            Some((last, at)) if *last == data => *at + REPEAT_GAP,
            _ => self.budget.next_allowed(now),
        };
        self.deferred = Some((data, due));
        due <= now
    }

    pub fn poll_buffer(&mut self, now: Instant) -> Option<Bytes> {
        let (data, _) = self.deferred.take_if(|(_, due)| *due <= now)?;
        self.budget.spend(CHANGE_GAP, now);
        self.last = Some((data.clone(), now));
        Some(data)
    }

    pub fn poll_timeout(&self) -> Option<Instant> {
        self.deferred.as_ref().map(|&(_, due)| due)
    }
}
