//! A hub's relay: its packets, and a player's end of it.
//!
//! The relay carries the players' own QUIC packets as plain UDP, so it can read none of them. It
//! sends only to an address that has shown its ticket's key and answered a challenge there.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::wire;

const DATA_MARK: u8 = 0x21;
const CONTROL_MARK: u8 = 0x22;

/// Between bindings: while one is awaited, and then to keep our router open and follow our address.
const BIND_GAPS: (Duration, Duration) = (Duration::from_millis(300), Duration::from_secs(2));

/// A player's place in one room on a hub.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Station(pub u32);

impl Station {
    pub const HOST: Self = Self(0);
}

/// The right to use a station. It comes over the hub's QUIC connection, and its key goes nowhere else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    pub station: Station,
    pub token: [u8; 8],
    pub key: Key,
}

/// A packet that is passed on. The token is that of the player at this end of the hop, and the
/// station that of the other.
pub struct Relayed<'a> {
    pub token: [u8; 8],
    pub station: Station,
    pub payload: &'a [u8],
}

impl<'a> Relayed<'a> {
    pub fn read(packet: &'a [u8]) -> Option<Self> {
        let ((token, station), payload) = wire::split(packet.strip_prefix(&[DATA_MARK])?)?;
        Some(Self { token, station, payload })
    }

    pub fn write(&self) -> Vec<u8> {
        let mut packet = Vec::with_capacity(16 + self.payload.len());
        packet.extend(wire::encode(&(DATA_MARK, self.token, self.station)));
        packet.extend(self.payload);
        packet
    }
}

/// Ties a ticket to an address. All are signed with the ticket's key, and no answer is longer than its question.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Control {
    Bind {
        cookie: [u8; 20],
    },
    /// The cookie was not the one for the sender's address. This is.
    Challenge {
        cookie: [u8; 20],
    },
    Bound {
        seen_as: SocketAddr,
    },
}

impl Control {
    pub fn signed(self, ticket: &Ticket) -> Vec<u8> {
        ticket.key.sign(&wire::encode(&(CONTROL_MARK, ticket.token, self)))
    }

    /// The token and what `packet` claims to be. Its signature is yet to be checked.
    pub fn peek(packet: &[u8]) -> Option<([u8; 8], Self)> {
        wire::decode(packet.strip_prefix(&[CONTROL_MARK])?)
    }
}

/// A player's end.
pub struct Binding {
    pub ticket: Ticket,
    /// Our address as the hub sees it, once it relays for us.
    pub seen_as: Option<SocketAddr>,
    pub bind_at: Instant,
    cookie: [u8; 20],
}

impl Binding {
    pub fn new(ticket: Ticket, now: Instant) -> Self {
        Self { ticket, seen_as: None, bind_at: now, cookie: [0; 20] }
    }

    pub fn handle_control(&mut self, packet: &[u8], now: Instant) {
        match Control::peek(packet).filter(|_| self.ticket.key.has_signed(packet)) {
            Some((_, Control::Challenge { cookie })) if cookie != self.cookie => {
                (self.cookie, self.bind_at) = (cookie, now)
            }
            Some((_, Control::Bound { seen_as })) => {
                (self.seen_as, self.bind_at) = (Some(seen_as), now + BIND_GAPS.1)
            }
            _ => {}
        }
    }

    pub fn poll_bind(&mut self, now: Instant) -> Option<Vec<u8>> {
        (self.bind_at <= now).then(|| {
            self.bind_at = now + BIND_GAPS.0;
            Control::Bind { cookie: self.cookie }.signed(&self.ticket)
        })
    }
}
