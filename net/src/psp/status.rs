//! What a PSP session shows of itself.

use std::time::Instant;

use super::console::{Console, GroupName};
use super::freshness::{Freshness, Reading, Sample};
use crate::MemberId;

/// The status that a PSP session publishes, several times a second.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    /// The members whose game has its radio on, ourselves included.
    pub consoles: Vec<ConsoleStatus>,
    /// The members whose game-mode buffers our game has been handed.
    pub replicas: Vec<ReplicaStatus>,
}

impl Status {
    /// The last second of `member`'s buffers, if any came.
    pub fn reading(&self, member: MemberId) -> Option<Reading> {
        self.replicas.iter().find(|replica| replica.member == member)?.reading
    }
}

/// One member's emulator.
#[derive(Clone, Debug, PartialEq)]
pub struct ConsoleStatus {
    /// Whose it is.
    pub member: MemberId,
    /// How it introduced itself.
    pub console: Console,
    /// The group that it is in or has asked for.
    pub group: Option<GroupName>,
    /// Whether it is held at that group's door until the others come.
    pub waiting: bool,
}

/// Our copy of one member's game-mode buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct ReplicaStatus {
    /// Whose buffer it is.
    pub member: MemberId,
    /// The last second, if anything was handed over in it.
    pub reading: Option<Reading>,
    /// The last minute, oldest first.
    pub history: Vec<Sample>,
}

impl ReplicaStatus {
    /// What `freshness` knows at `now`.
    pub fn new(member: MemberId, freshness: &Freshness, now: Instant) -> Self {
        Self { member, reading: freshness.reading(now), history: freshness.history().collect() }
    }
}
