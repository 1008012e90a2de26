//! What players and a hub say to each other. Each connection has one purpose.

use serde::{Deserialize, Serialize};

use super::lobby::Change;
use super::{HubAddress, Listing};
use crate::key::Key;
use crate::reach::{Station, Ticket};
use crate::room::Fingerprint;
use crate::transport::{Farewell, Hangup};

/// The longest message to a hub, in bytes.
pub const MAX_REQUEST: usize = 4096;

#[derive(Debug, Serialize, Deserialize)]
pub struct Hello {
    pub password: Option<Key>,
    pub purpose: Purpose,
}

impl Hello {
    pub fn new(hub: &HubAddress, purpose: Purpose) -> Self {
        Self { password: hub.password.as_deref().map(Key::from_password), purpose }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Purpose {
    Lobby {
        name: String,
    },
    /// Opens a room, for as long as the connection lasts.
    Host {
        number: u32,
    },
    /// Asks for a station in a room.
    Guest {
        host: Fingerprint,
        number: u32,
    },
    /// Puts a short code's question to the room with this plate.
    Code {
        plate: u16,
        question: Vec<u8>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToHub {
    Chat(String),
    /// Turns down the challenge of the host with this key.
    Decline(Fingerprint),
    Post(Posting),
    /// From a host: invites the lobby's user with this key.
    Challenge(Fingerprint),
    CodeAnswer {
        asker: u64,
        answer: Vec<u8>,
        sealed: Vec<u8>,
    },
}

/// What a host tells the hub of its room.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Posting {
    /// Only for a room that strangers are to see.
    pub listing: Option<Listing>,
    /// The listing is for everyone, not just for someone who is challenged.
    pub public: bool,
    /// The members' stations. Others can reach only the host.
    pub seated: Vec<Station>,
    /// The addresses behind these get no station again.
    pub barred: Vec<Station>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FromHub {
    /// The name that the lobby knows us by. Changes follow that make up the whole lobby.
    Welcome(String),
    Changes(Vec<Change>),
    Chat(Vec<(String, String)>),
    Notice(String),
    Challenged(Listing),
    Ticket {
        ticket: Ticket,
        plate: u16,
    },
    CodeQuestion {
        asker: u64,
        question: Vec<u8>,
    },
    CodeAnswer {
        answer: Vec<u8>,
        sealed: Vec<u8>,
    },
}

/// What a hub's hanging up means, as a sentence.
pub fn explain(hub: &HubAddress, why: &Hangup) -> String {
    let what = match why {
        Hangup::Said(Farewell::OtherVersion { release, .. }) => &format!(
            "runs Farcouch {release}, which cannot talk to this version. Update the older one"
        ),
        Hangup::Said(Farewell::WrongPassword) => {
            "wants a password. Put the right one before its address, as in password@hub"
        }
        Hangup::Said(Farewell::WrongSecret) => "has no such room. It may have closed",
        Hangup::Said(Farewell::Banned) => "has banned you. Ask its owner, or use another",
        Hangup::Said(Farewell::Declined) => "was told by the host to keep you out",
        Hangup::Said(Farewell::Kicked) => "has removed you",
        Hangup::Said(Farewell::Full) => "is full. Try again later, or use another",
        Hangup::Said(Farewell::Flooded) => "had too much from you too quickly. Wait a moment",
        Hangup::WrongKey => {
            "has another key than its address says. Ask its owner for the address again"
        }
        _ => "does not answer. Check its address and your connection",
    };
    format!("The hub {} {what}.", hub.name())
}

/// Whether calling again by ourselves would be pointless or rude.
pub fn is_final(why: &Hangup) -> bool {
    use Farewell::{Banned, Declined, Kicked, OtherVersion, WrongPassword};
    matches!(
        why,
        Hangup::WrongKey
            | Hangup::Said(OtherVersion { .. } | WrongPassword | Banned | Declined | Kicked)
    )
}
