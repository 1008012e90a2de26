//! The first words between two players.

use futures_util::FutureExt;
use serde::{Deserialize, Serialize};

use super::congestion::Floor;
use super::{Channel, Farewell};
use crate::delivery::MAX_CHUNK;
use crate::key::Key;
use crate::reach::Line;
use crate::{Kind, MemberId};

/// A chunk and its headers. Every greeting is shorter.
pub(super) const MAX_FRAME: usize = MAX_CHUNK + 64;

/// What a caller says first.
#[derive(Debug, Serialize, Deserialize)]
pub enum Hello {
    /// To a host.
    Join { name: String, delay: u8, secret: Option<Key>, password: Option<Key> },
    /// From one guest to another.
    Meet(MemberId),
}

/// What a caller is told, unless it is a farewell.
#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    /// The host is being asked. Another answer follows.
    Wait,
    /// The roster follows as the room's first message.
    Welcome {
        you: MemberId,
        kind: Kind,
    },
    Met,
}

/// A connection to a player, on which hello has been said.
pub struct Greeted {
    pub channel: Channel,
    pub line: Line,
    pub(super) floor: Floor,
}

impl Greeted {
    /// Never waits on the caller: quinn buffers far more than an answer, or the connection is given up.
    pub fn answer(&mut self, answer: &Answer) {
        if tokio::task::unconstrained(self.channel.send(answer)).now_or_never().is_none() {
            self.channel.close(&Farewell::Unexpected);
        }
    }

    pub fn has_hung_up(&self) -> bool {
        self.channel.quic.close_reason().is_some()
    }
}
