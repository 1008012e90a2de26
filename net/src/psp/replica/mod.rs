//! Game mode with one peer: our buffers on their way out, and its buffers on their way in.

mod frame_clock;
mod playout;
mod throttle;

use std::num::Wrapping;
use std::time::Instant;

use bytes::{Buf, Bytes};

use self::frame_clock::{Frame, FrameClock};
use self::playout::Playout;
use self::throttle::Throttle;
use super::wire::relay::MAX_DATAGRAM;

/// The PDP port on which PPSSPP exchanges game-mode buffers.
pub const GAME_MODE_PORT: u16 = 31_000;

/// One of the peer's buffers.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub number: u64,
    pub sent_at: Instant,
    pub data: Bytes,
    frame: Frame,
}

impl Buffer {
    /// Reads a value that [`Replica::poll_transmit`] made. The layout is flat, a frame number and
    /// then the data, so that bytes the game left alone stay in place for the delta coding.
    pub fn decode(number: u64, sent_at: Instant, mut value: Bytes) -> Option<Self> {
        let frame = Wrapping(value.try_get_u16().ok()?);
        (1..=MAX_DATAGRAM).contains(&value.len()).then_some(Self {
            number,
            sent_at,
            data: value,
            frame,
        })
    }
}

#[derive(Debug)]
pub struct Replica {
    clock: FrameClock,
    throttle: Throttle,
    playout: Playout,
}

impl Replica {
    pub fn new(now: Instant) -> Self {
        Self { clock: FrameClock::new(now), throttle: Throttle::new(), playout: Playout::default() }
    }

    /// Takes a buffer from our game.
    pub fn handle_publish(&mut self, data: Bytes, now: Instant) {
        if self.throttle.handle_buffer(data, now) {
            self.clock.handle_publish(now);
        }
    }

    /// Takes a buffer from the peer, in any order.
    pub fn handle_arrival(&mut self, buffer: Buffer, delay: u8, now: Instant) {
        self.clock.advance(now);
        self.playout.handle_arrival(buffer, delay, &self.clock, now);
    }

    pub fn handle_delay_change(&mut self) {
        self.playout.refill();
    }

    /// The next value for the peer.
    pub fn poll_transmit(&mut self, now: Instant) -> Option<Bytes> {
        let data = self.throttle.poll_buffer(now)?;
        self.clock.advance(now);
        Some([&self.clock.stamp().0.to_be_bytes()[..], &data].concat().into())
    }

    /// The next buffer for our game. It is newer than every one before it.
    pub fn poll_release(&mut self, now: Instant) -> Option<Buffer> {
        self.clock.advance(now);
        self.playout.poll_release(&self.clock, now)
    }

    pub fn poll_timeout(&self) -> Option<Instant> {
        self.throttle.poll_timeout().into_iter().chain(self.playout.poll_timeout(&self.clock)).min()
    }
}
