//! What the members' sessions say to each other, beside their engines' messages.

use farcouch_dropin::protocol::Score;
use farcouch_net::{Link, MemberId, SendError, Way, wire};
use farcouch_rollback::replay::Record;
use farcouch_rollback::{FOREIGN_TAG, Frame};
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub enum Note {
    /// Our game is loaded, with inputs of this size. The engine messages behind it are this round's.
    Loaded(usize),
    /// Our emulator has left the round.
    Quit,
    Checksum(Frame, u32),
    /// To the host, from a spectator.
    Watch,
    /// From the host.
    Record(Record),
    /// From the host.
    Score(Score),
}

impl Note {
    /// A note and its round, or nothing for an engine's message.
    pub fn decode(bytes: &[u8]) -> Option<(u32, Self)> {
        wire::decode(bytes.strip_prefix(&[FOREIGN_TAG])?)
    }

    pub fn send(&self, link: &Link, round: u32, to: MemberId) -> Result<(), SendError> {
        let way = match self {
            // These keep their place among the engine's messages.
            Self::Loaded(_) | Self::Quit => Way::Urgent,
            Self::Checksum(..) => Way::Routine,
            Self::Watch | Self::Record(_) | Self::Score(_) => Way::Stream,
        };
        link.send(to, way, wire::encode(&(FOREIGN_TAG, round, self)))
    }
}
