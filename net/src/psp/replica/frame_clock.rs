//! The local game's frames, inferred from the only sign that it gives: the buffers it publishes.
//!
//! A game reads its replicas close to the moment it publishes. The clock therefore ticks a quarter
//! of a frame later, when the emulator sleeps and a buffer cannot race a read.

use std::time::{Duration, Instant};

use crate::clock::FRAME;

/// How many frames the clock waits for a game that publishes every frame, which may just be late.
const PATIENCE: u32 = 4;

/// A frame's number. It wraps after 18 minutes, so only differences mean anything.
pub type Frame = std::num::Wrapping<u16>;

#[derive(Debug)]
pub struct FrameClock {
    frame: Frame,
    next_tick: Instant,
    /// Whether the game has published since the last tick, and so has read too.
    published: bool,
    last_publish: Instant,
    usual_gap: Duration,
    /// Frames that the emulator ran back to back to catch up, between two ticks.
    hurried: Frame,
}

impl FrameClock {
    pub fn new(now: Instant) -> Self {
        Self {
            frame: Frame::default(),
            next_tick: now + FRAME,
            published: false,
            last_publish: now,
            usual_gap: FRAME,
            hurried: Frame::default(),
        }
    }

    pub fn frame(&self) -> Frame {
        self.frame
    }

    pub fn next_tick(&self) -> Instant {
        self.next_tick
    }

    pub fn has_read(&self) -> bool {
        self.published
    }

    /// Makes every tick that is due. Nobody needs to wake for a tick that releases nothing.
    pub fn advance(&mut self, now: Instant) {
        if self.published && now >= self.next_tick {
            self.published = false;
            self.frame += 1;
            self.next_tick += FRAME * if self.publishes_every_frame() { PATIENCE } else { 1 };
        }
        if let Some(overdue) = now.checked_duration_since(self.next_tick) {
            let ticks = overdue.div_duration_f64(FRAME) as u32 + 1;
            self.frame += ticks as u16;
            self.next_tick += FRAME * ticks;
        }
    }

    /// Notes that the game published a new buffer.
    pub fn handle_publish(&mut self, now: Instant) {
        self.advance(now);
        let gap = (now - self.last_publish).min(FRAME * 3);
        self.usual_gap = (self.usual_gap * 15 + gap) / 16;
        self.last_publish = now;
        if !self.published {
            self.published = true;
            self.next_tick = now + FRAME / if self.publishes_every_frame() { 4 } else { 2 };
        } else if self.publishes_every_frame() && self.usual_gap > FRAME * 3 / 4 {
            self.hurried += 1;
        }
    }

    /// The frame that a buffer published now belongs to. Hurried frames count, or each of our
    /// stalls would leave the peer's queue shorter for good.
    pub fn stamp(&self) -> Frame {
        self.frame + self.hurried
    }

    fn publishes_every_frame(&self) -> bool {
        self.usual_gap < FRAME * 5 / 4
    }
}
