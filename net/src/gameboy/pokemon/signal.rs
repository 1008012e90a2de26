//! Recognises what a game wants from the bytes it repeats between blocks.
//!
//! Out there an interrupt can cut a byte short and shift the next few, so nothing counts until it repeats.

use super::format::{FILLER, PREAMBLE};

/// What a console that drives the clock says when it looks for a link, and what makes one follow it.
pub const LEAD: u8 = 0x01;
/// What a console that would follow the clock says while unlinked, and what makes one drive it.
pub const FOLLOW: u8 = 0x02;

const REPEATS: u8 = 3;
/// A shifted filler reads as a preamble, so one that no sync announced has to last much longer.
const REPEATS_UNANNOUNCED: u8 = 30;
/// A game that is saying something says it every frame, so this many fillers in a row mean it has stopped.
const LULL: u8 = 4;
/// After this many, even an emulator that runs slowly has stopped.
const IDLE: u8 = 12;
/// How many fillers may lie between a sync and the block that it announces.
const ANNOUNCEMENT: u8 = 20;

/// Something a game is waiting for an answer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// It has no link: it was reset, or has left the Cable Club.
    Unlinked,
    /// It offers the low digit, and waits for one under the same high digit.
    Sync(u8),
    /// It shows the room menu, or asks for a room.
    Menu(u8),
    /// It waits for the first block of an exchange.
    Block,
}

/// Turns a console's replies into signals.
#[derive(Debug, Default)]
pub struct Listener {
    last: u8,
    repeats: u8,
    fillers: u8,
    announced: bool,
}

impl Listener {
    /// `leads` says that the console drives the clock. Such a console asks for a link only once.
    pub fn hear(&mut self, byte: u8, leads: bool) -> Option<Signal> {
        if byte == FILLER {
            self.fillers = self.fillers.saturating_add(1);
            self.announced &= self.fillers < ANNOUNCEMENT;
            return None;
        }
        let again = byte == self.last && self.fillers < if byte == PREAMBLE { 1 } else { LULL };
        self.repeats = if again { self.repeats.saturating_add(1) } else { 1 };
        (self.last, self.fillers) = (byte, 0);
        match (byte, self.repeats) {
            (LEAD, _) if leads => Some(Signal::Unlinked),
            (FOLLOW, REPEATS..) if !leads => Some(Signal::Unlinked),
            (0x60..=0x8F, REPEATS..) => Some(Signal::Sync(byte)),
            (0xD0..=0xDF, 2..) => Some(Signal::Menu(byte)),
            (PREAMBLE, 2..) if self.announced => Some(Signal::Block),
            (PREAMBLE, REPEATS_UNANNOUNCED..) => Some(Signal::Block),
            _ => None,
        }
    }

    /// Whether the game is there and has nothing to say.
    pub fn is_idle(&self) -> bool {
        self.fillers >= IDLE
    }

    /// Starts afresh at a sync, which a block may follow.
    pub fn expect_block(&mut self) {
        *self = Self { announced: true, ..Self::default() };
    }
}
