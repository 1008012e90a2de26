//! The frame delay: a peer's buffers wait in a queue, and each of our frames takes one of theirs.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::Buffer;
use super::frame_clock::{Frame, FrameClock};
use crate::clock::FRAME;

/// When the queue is this long, its oldest buffer is skipped.
const MAX_HELD: usize = 32;
/// After a gap this long the queue has run dry, and filling it again costs nothing.
const PAUSE: Duration = Duration::from_millis(150);
/// Games start unevenly, so the queue is filled once more after this many different buffers.
const SETTLED: u32 = 20;

#[derive(Debug, Default)]
pub struct Playout {
    /// By number, each with the time at which it goes whatever the clocks say.
    held: BTreeMap<u64, (Buffer, Instant)>,
    released: Option<u64>,
    /// Added to our frame, gives the peer's frame that is due.
    lead: Frame,
    last_arrival: Option<(Buffer, Instant)>,
    changes: u32,
}

impl Playout {
    /// Queues `buffer` for up to `delay` frames.
    pub fn handle_arrival(&mut self, buffer: Buffer, delay: u8, clock: &FrameClock, now: Instant) {
        if Some(buffer.number) <= self.released {
            return;
        }
        let longest = i16::from(delay);
        let wait = if self.should_refill(&buffer, now) {
            longest
        } else {
            // One that missed its read holds the rest back a frame; one that is early hurries them.
            frames_to_wait(&buffer, clock, self.lead).max(clock.has_read().into()).min(longest)
        };
        self.lead = buffer.frame - clock.frame();
        self.lead -= wait as u16;

        let deadline = now + FRAME * delay.into() + FRAME / 2;
        self.held.insert(buffer.number, (buffer, deadline));
        if self.held.len() > MAX_HELD {
            self.held.pop_first();
        }
    }

    /// The newest buffer that is due. Older ones are skipped.
    pub fn poll_release(&mut self, clock: &FrameClock, now: Instant) -> Option<Buffer> {
        let (buffer, _) = self.held.values().rfind(|(buffer, deadline)| {
            now >= *deadline || frames_to_wait(buffer, clock, self.lead) <= 0
        })?;
        let buffer = buffer.clone();
        self.released = Some(buffer.number);
        self.held.retain(|&number, _| number > buffer.number);
        Some(buffer)
    }

    pub fn poll_timeout(&self, clock: &FrameClock) -> Option<Instant> {
        self.held.values().map(|&(_, deadline)| deadline.min(clock.next_tick())).min()
    }

    /// Makes the next arrival wait the whole delay.
    pub fn refill(&mut self) {
        self.last_arrival = None;
    }

    fn should_refill(&mut self, buffer: &Buffer, now: Instant) -> bool {
        match self.last_arrival.replace((buffer.clone(), now)) {
            Some((last, at)) if now < at + PAUSE && last.data == buffer.data => false,
            Some((_, at)) if now < at + PAUSE => {
                self.changes = self.changes.saturating_add(1);
                self.changes == 1 || self.changes == SETTLED
            }
            _ => {
                self.changes = 0;
                true
            }
        }
    }
}

fn frames_to_wait(buffer: &Buffer, clock: &FrameClock, lead: Frame) -> i16 {
    (buffer.frame - clock.frame() - lead).0.cast_signed()
}
