//! What two Game Boy sessions say to each other.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{arcade, pokemon};

/// Changes whenever a message or its meaning does. The room compares it.
pub const VERSION: &str = "1";

/// A message as it travels.
#[derive(Debug, Serialize, Deserialize)]
pub struct Envelope {
    /// A message can outlive its round, or overtake the start of it.
    pub round: u32,
    /// On the room's clock, for the jitter buffer.
    pub sent_at: Duration,
    pub message: Message,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Message {
    /// Sent to a new partner, and on every change.
    Condition(Condition),
    Pokemon(pokemon::Message),
    Arcade(arcade::Message),
}

/// The state of one side's cable and console.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Condition {
    pub can_follow: bool,
    pub stall: Option<Stall>,
    pub mismatch: Option<Mismatch>,
}

/// What has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stall {
    Cable,
    Console,
}

/// Why a Pokémon game was turned away at the desk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mismatch {
    GenOneGame,
    GenTwoGame,
    TimeCapsuleDesk,
    NoMaster,
}

impl Mismatch {
    /// The problem, where it is `who`'s game that was turned away.
    pub fn sentence(self, who: &str) -> String {
        match self {
            Self::GenOneGame => format!(
                "{who}'s game is Red, Blue or Yellow, but this room is for Gold, Silver and Crystal. \
                 The host can choose the Time Capsule to trade between them."
            ),
            Self::GenTwoGame => format!(
                "{who}'s game is Gold, Silver or Crystal, which links with Red, Blue and Yellow only at the \
                 Time Capsule desk. Use that desk, or have the host choose Gold/Silver/Crystal."
            ),
            Self::TimeCapsuleDesk => format!(
                "{who} is at the Time Capsule desk, which needs Red, Blue or Yellow on the other side. \
                 Use another desk, or have the host choose the Time Capsule."
            ),
            Self::NoMaster => "A Gold, Silver or Crystal battle needs one Game Boy to drive the clock, which neither \
                 adapter allows. Trade instead, or let one player use an emulator."
                .into(),
        }
    }
}
