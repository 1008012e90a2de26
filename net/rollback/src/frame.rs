//! The words that the engine, replays and the sync test share.

use std::fmt;
use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};

use crate::MAX_SEATS;

/// A frame's number. A match starts at 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Frame(pub u32);

impl Frame {
    /// This frame and all that follow it.
    pub fn onwards(self) -> impl Iterator<Item = Self> {
        (self.0..=u32::MAX).map(Self)
    }

    /// How many frames lie from `earlier` up to this one; none if it is not earlier.
    pub fn since(self, earlier: Self) -> u32 {
        self.0.saturating_sub(earlier.0)
    }
}

impl Add<u32> for Frame {
    type Output = Self;

    fn add(self, frames: u32) -> Self {
        Self(self.0.saturating_add(frames))
    }
}

impl Sub<u32> for Frame {
    type Output = Self;

    fn sub(self, frames: u32) -> Self {
        Self(self.0.saturating_sub(frames))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A player's place in the match, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Seat(pub u8);

impl Seat {
    /// The seat as an index into a list of players.
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A set of seats, with bit 0 for the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seats(pub u8);

impl Seats {
    /// Whether `seat` is in the set.
    pub fn contains(self, seat: Seat) -> bool {
        seat.0 < MAX_SEATS && self.0 >> seat.0 & 1 == 1
    }

    /// The seats in the set, in order.
    pub fn iter(self) -> impl Iterator<Item = Seat> {
        (0..MAX_SEATS).map(Seat).filter(move |&seat| self.contains(seat))
    }

    pub(crate) fn insert(&mut self, seat: Seat) {
        self.0 |= 1 << seat.0;
    }
}

/// What every player does on one frame.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    /// Each seat's input, one after another.
    pub bytes: Vec<u8>,
    /// The players who left before this frame. Their input is all zeros.
    pub gone: Seats,
}

/// How a game can be played, from the least that it can do to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Mode {
    /// It cannot be saved: every frame waits for all inputs, and a desync cannot be repaired.
    Stateless,
    /// It can be saved, but not exactly enough to roll back: every frame waits for all inputs.
    Lockstep,
    /// It plays on with guessed inputs.
    Rollback,
}

impl Mode {
    /// Whether the game is saved before `frame`. Saving disturbs some emulators, so every player,
    /// spectator and replay saves on the same frames, whether or not it needs the state.
    pub fn saves_before(self, frame: Frame) -> bool {
        match self {
            Self::Stateless => false,
            Self::Lockstep => frame.0.is_multiple_of(60),
            Self::Rollback => true,
        }
    }
}
