//! Where a player may be found, as told in invites, reply codes and introductions.

use std::fmt;
use std::net::SocketAddr;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize};

use super::Station;
use crate::pasted::{Format, PasteError};

/// The most addresses of either sort that one player may be tried at.
pub const MAX_ADDRESSES: usize = 8;

/// What stands between a player and the internet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Nat {
    /// Nobody was asked.
    #[default]
    Unasked,
    /// No STUN server answers.
    Blocked,
    /// Nothing, or a router that has opened a port.
    Open,
    /// A router that keeps one public port for us, so both sides sending at once opens it.
    Easy,
    /// A router that picks a new public port for every destination.
    Hard,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Whereabouts {
    /// Addresses that may be tried at any time.
    #[serde(deserialize_with = "few")]
    pub open: Vec<SocketAddr>,
    /// Public ports of a router that lets a peer in only once we have sent to it.
    #[serde(deserialize_with = "few")]
    pub guarded: Vec<SocketAddr>,
    pub nat: Nat,
    /// The router opened a port, but another lies beyond it.
    pub double_nat: bool,
}

impl Whereabouts {
    pub fn at(mut open: Vec<SocketAddr>) -> Self {
        open.truncate(MAX_ADDRESSES);
        Self { open, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty() && self.guarded.is_empty()
    }
}

fn few<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<SocketAddr>, D::Error> {
    Ok(Vec::deserialize(deserializer)?.into_iter().take(MAX_ADDRESSES).collect())
}

/// All the ways to one member of a room.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Card {
    /// Empty if they hide their addresses.
    pub whereabouts: Whereabouts,
    /// Their place at the room's hub.
    pub station: Option<Station>,
}

/// A guest's whereabouts, sealed so that only those with the invite can read them. The guest sends it
/// back to the host when nothing else can. It is written with `to_string` and read with `parse`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReplyCode(pub(crate) Vec<u8>);

const FORMAT: Format = Format { name: "reply code", prefix: "farcouch-reply:" };

impl fmt::Display for ReplyCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&FORMAT.write(&self.0))
    }
}

impl FromStr for ReplyCode {
    type Err = PasteError;

    fn from_str(pasted: &str) -> Result<Self, PasteError> {
        FORMAT.read(pasted).map(Self)
    }
}
