//! Invites: one word that says where a room is, proves its host and lets its holder in.

use std::fmt;
use std::net::SocketAddr;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::hub::HubAddress;
use crate::key::Key;
use crate::pasted::{Fault, Format, PasteError};
use crate::reach::Whereabouts;
use crate::wire;

const FORMAT: Format = Format { name: "invite", prefix: "farcouch:" };

/// The first half of a public key's SHA-256 hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint(pub(crate) [u8; 16]);

/// The way into one room. It is written with `to_string` and read with `parse`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invite {
    pub(crate) host: Fingerprint,
    /// Shown only to a host who has proved its key. Without one, the guest knocks and the host decides.
    pub(crate) secret: Option<Key>,
    /// Empty if the host hides its addresses.
    pub(crate) whereabouts: Whereabouts,
    /// The room's hub, and its number among its host's rooms there.
    pub(crate) hub: Option<(HubAddress, u32)>,
    /// No other way to the host is to be sought.
    pub(crate) sole_route: bool,
}

impl Invite {
    /// The same invite, to a room that is reached through `address` alone, such as a tunnel's end.
    pub fn via(self, address: SocketAddr) -> Self {
        Self { whereabouts: Whereabouts::at(vec![address]), hub: None, sole_route: true, ..self }
    }

    /// The same invite, for a guest who reaches its hub at `place`.
    pub fn with_hub_at(self, place: &HubAddress) -> Self {
        Self { hub: self.hub.map(|(hub, number)| (hub.at(place), number)), ..self }
    }

    /// An invite that only asks to come in.
    pub(crate) fn knock(
        host: Fingerprint,
        whereabouts: Whereabouts,
        hub: Option<(HubAddress, u32)>,
    ) -> Self {
        Self { host, secret: None, whereabouts, hub, sole_route: false }
    }

    /// Signs the probes that find a path to the host, so that a port scan gets no answer.
    pub(crate) fn door_key(&self) -> Key {
        Key::from_material("door", &self.host.0)
    }

    /// Hides reply codes and DHT records from all but those who are invited.
    pub(crate) fn rendezvous_key(&self) -> Option<Key> {
        self.secret.map(|secret| secret.derive(&"rendezvous"))
    }
}

impl fmt::Display for Invite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&FORMAT.write(&wire::encode(self)))
    }
}

impl FromStr for Invite {
    type Err = PasteError;

    /// Reads the invite out of a chat message, whatever was put around it or into it to wrap it.
    fn from_str(pasted: &str) -> Result<Self, PasteError> {
        wire::decode(&FORMAT.read(pasted)?).ok_or(FORMAT.error(Fault::Mistyped))
    }
}
