//! What rollback sessions say to each other beside their engines' messages.
//!
//! None of it names a library or a path: all that a peer can hand us is inputs and a state.

use std::time::Duration;

use bytes::Bytes;
use farcouch_net::{Link, MemberId, Way, wire};
use farcouch_rollback::replay::{Keyframe, Record};
use farcouch_rollback::{FOREIGN_TAG, Frame, Mode};
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub enum Note {
    /// From the host: where a player or a spectator starts.
    Begin(Opening),
    /// Between players: the state is loaded, and the engine messages that follow are this round's.
    Loaded,
    /// From the host: the room time of the first frame.
    Go(Duration),
    /// From the host: its checksum after a frame.
    Check(Frame, u32),
    /// From a player: its checksum was not the host's.
    Desync(Desync),
    /// From the host: the state to carry on from.
    Repair(Keyframe),
    /// From a player: the repair held.
    BackInStep,
    /// From a player: whether its machine is too slow.
    Slow(bool),
    /// From the host: play on without this silent player.
    Unseat(MemberId),
    /// From a spectator who has had this many openings: send another. Any but the first is to
    /// mend a desync. Asking again while one is on its way changes nothing.
    Watch(u32),
    /// From the host: the next of the match, for a spectator.
    Feed(Record),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opening {
    pub mode: Mode,
    pub keyframe: Keyframe,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Desync {
    /// The frame after the last one that matched.
    pub since: Frame,
    pub frame: Frame,
    pub checksum: u32,
    pub hosts_checksum: u32,
    pub wants_repair: bool,
}

impl Note {
    /// The note and its round, if `bytes` are one.
    pub fn decode(bytes: &[u8]) -> Option<(u32, Self)> {
        wire::decode(bytes.strip_prefix(&[FOREIGN_TAG])?)
    }

    fn way(&self) -> Way {
        match self {
            Self::Begin(_) | Self::Repair(_) | Self::Feed(_) => Way::Stream,
            Self::Check(..) | Self::BackInStep | Self::Slow(_) | Self::Watch(_) => Way::Routine,
            Self::Loaded | Self::Go(_) | Self::Desync(_) | Self::Unseat(_) => Way::Urgent,
        }
    }
}

/// Sends one round's notes.
#[derive(Clone)]
pub struct Post {
    pub link: Link,
    pub round: u32,
}

impl Post {
    /// Sends to each of `members` who is in the room and is not us.
    pub fn send(&self, members: impl IntoIterator<Item = MemberId>, note: &Note) {
        let bytes = Bytes::from(wire::encode(&(FOREIGN_TAG, self.round, note)));
        for member in members {
            let _ = self.link.send(member, note.way(), bytes.clone());
        }
    }

    pub fn send_to_all(&self, note: &Note) {
        self.send(self.link.roster().members.iter().map(|member| member.id), note);
    }

    pub fn name(&self, member: MemberId) -> String {
        self.link.roster().name(member).into()
    }

    pub fn is_host(&self) -> bool {
        self.link.me() == MemberId::HOST
    }
}
