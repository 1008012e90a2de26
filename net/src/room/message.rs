//! What members and their host say to each other about the room.

use serde::{Deserialize, Serialize};

use super::{Offer, Roster};

/// The most characters in a line of chat.
pub const MAX_CHAT: usize = 2000;

/// From a member to the host.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    Chat(String),
    Delay(u8),
    Ready(bool),
    Offer(Offer),
    EndRound { number: u32, reason: String },
}

/// From the host to a member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Announcement {
    Roster(Roster),
    Chat { from: String, text: String },
    ChatTooFast,
    Departed { name: String, how: Departure },
    RoundEnded { reason: String },
}

/// How a member came to be gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Departure {
    /// They chose to.
    Left,
    /// The host removed them.
    Kicked,
    /// Their connection failed.
    Lost,
}

impl Departure {
    /// A sentence that says so of `name`.
    pub fn sentence(self, name: &str) -> String {
        match self {
            Self::Left => format!("{name} left."),
            Self::Kicked => format!("{name} was removed by the host."),
            Self::Lost => format!("{name} lost the connection."),
        }
    }
}
