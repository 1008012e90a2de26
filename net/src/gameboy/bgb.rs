//! BGB's link protocol, version 1.4: eight-byte packets over TCP.
//!
//! Each side stamps its packets with emulated time and waits for the other's to catch up. We have no such
//! time, so we borrow the emulator's.

use std::time::Duration;

/// Bytes in a packet.
pub const PACKET: usize = 8;
const TICKS_PER_SECOND: u64 = 1 << 21;
/// Time has 31 bits, and wraps every 1024 s.
const TIME_MASK: u32 = (1 << 31) - 1;
/// A byte at the normal link speed takes this long.
const TRANSFER_TICKS: u32 = 2048;

/// One packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packet {
    /// Sent first by both sides.
    Version {
        /// Whether it is the version that we speak.
        supported: bool,
    },
    /// The byte of the side that drives the clock.
    Offer {
        /// The byte.
        byte: u8,
        /// When it was sent.
        time: u32,
    },
    /// The other side's byte.
    Answer(u8),
    /// The other side was not waiting for a byte, so none was exchanged.
    NotReady,
    /// A clock report.
    Time(u32),
    /// Whether the emulator runs.
    Status {
        /// It does not.
        paused: bool,
    },
    /// A deliberate close.
    Goodbye,
}

impl Packet {
    /// `None` for a packet that is none of our business, such as remote control of the joypad.
    pub fn decode([command, b2, b3, b4, time @ ..]: [u8; PACKET]) -> Option<Self> {
        let time = u32::from_le_bytes(time) & TIME_MASK;
        Some(match command {
            1 => Self::Version { supported: [b2, b3, b4] == [1, 4, 0] },
            104 => Self::Offer { byte: b2, time },
            105 => Self::Answer(b2),
            106 if b2 == 1 => Self::NotReady,
            106 => Self::Time(time),
            108 => Self::Status { paused: b2 & 0b10 != 0 },
            109 => Self::Goodbye,
            _ => return None,
        })
    }

    /// The bytes to send.
    pub fn encode(self) -> [u8; PACKET] {
        let (command, b2, b3, time) = match self {
            Self::Version { .. } => (1, 1, 4, 0),
            Self::Offer { byte, time } => (104, byte, 0x81, time),
            Self::Answer(byte) => (105, byte, 0x80, 0),
            Self::NotReady => (106, 1, 0, 0),
            Self::Time(time) => (106, 0, 0, time),
            Self::Status { paused } => (108, 1 | u8::from(paused) << 1, 0, 0),
            Self::Goodbye => (109, 0, 0, 0),
        };
        let [t0, t1, t2, t3] = u32::to_le_bytes(time);
        [command, b2, b3, 0, t0, t1, t2, t3]
    }
}

/// The emulator's time, as far as it has told us, and the stamps that we have put on our own bytes.
#[derive(Debug, Default)]
pub struct Timeline {
    theirs: Option<u32>,
    last_offer: Option<u32>,
    theirs_at_offer: Option<u32>,
}

impl Timeline {
    /// Notes the emulator's time. Returns whether it is new: echoing an old one could loop for ever.
    pub fn observe(&mut self, time: u32) -> bool {
        self.theirs.replace(time) != Some(time)
    }

    /// The time to report back, which must not lie before a byte that we have already stamped.
    pub fn now(&self) -> u32 {
        let theirs = self.theirs.unwrap_or(0);
        self.last_offer.map_or(theirs, |ours| later(theirs, ours))
    }

    /// Stamps our next byte, at least `rest` after the one before. Also returns the emulated time between them.
    pub fn stamp(&mut self, rest: Duration) -> (u32, Duration) {
        let rest = (rest.as_micros() as u64).saturating_mul(TICKS_PER_SECOND) / 1_000_000;
        let soon = self.theirs.map(|theirs| theirs + 8);
        let rested =
            self.last_offer.map(|last| last.wrapping_add(TRANSFER_TICKS).wrapping_add(rest as u32));
        let stamp = soon.into_iter().chain(rested).reduce(later).unwrap_or(0) & TIME_MASK;
        self.last_offer = Some(stamp);
        // Our own stamps may run ahead and fall back, so only the emulator's say how long it waited.
        let before = std::mem::replace(&mut self.theirs_at_offer, self.theirs);
        let gap =
            self.theirs.zip(before).map_or(0, |(now, before)| now.wrapping_sub(before) & TIME_MASK);
        (stamp, Duration::from_micros(u64::from(gap) * 1_000_000 / TICKS_PER_SECOND))
    }
}

/// The later of two times. One far ahead of `theirs` is left over from before a reset, and does not count.
fn later(theirs: u32, ours: u32) -> u32 {
    if u64::from(ours.wrapping_sub(theirs) & TIME_MASK) < TICKS_PER_SECOND { ours } else { theirs }
}
