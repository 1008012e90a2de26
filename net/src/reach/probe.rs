//! The small signed packets that find out whether a path works, and how quick it is.

use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::wire;

/// The first byte. QUIC's always has bit 6 set, and STUN's is 0 or 1.
pub const MARK: u8 = 0x20;

/// Names all the paths between two players. Only those two know it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LineId(pub [u8; 8]);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Probe {
    Ping(Stamp),
    /// With the ping's stamp, but for the side.
    Pong(Stamp),
    /// From a host to a guest whose line it does not know yet: "try the address that this came from".
    Hint,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stamp {
    pub line: LineId,
    /// Which end sent it, so that nobody can pass for a peer by mirroring our own probes.
    pub from_caller: bool,
    /// Random for each path, so that a pong proves that the ping got there.
    pub path: [u8; 4],
    /// Microseconds on the pinger's clock. It wraps.
    #[serde(with = "postcard::fixint::le")]
    pub sent: u32,
}

impl Probe {
    pub fn signed(self, key: &Key) -> Vec<u8> {
        key.sign(&wire::encode(&(MARK, self)))
    }

    /// What `packet` claims to be. Its signature is yet to be checked.
    pub fn peek(packet: &[u8]) -> Option<Self> {
        wire::decode(packet.strip_prefix(&[MARK])?)
    }
}
