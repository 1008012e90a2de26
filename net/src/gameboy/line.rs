//! The way from one console's station to the other's: across the room, or within this computer.

use std::time::{Duration, Instant};

use tokio::sync::mpsc;

use super::wire::{Envelope, Message};
use crate::{Link, MemberId, Way, clock, wire};

/// Messages that may wait for a station. A partner who gets further ahead than this ends the round.
pub const MAX_BACKLOG: usize = 4096;

/// What a station is handed.
pub enum Delivery {
    Partner(Option<Partner>),
    /// A message, and the moment before which the jitter buffer holds it.
    Message(Message, Instant),
}

/// The player on the other side.
pub struct Partner {
    pub name: String,
    /// What the player on this side is called.
    pub own_name: String,
    /// They decide what the cables leave open: they host, or have the first console.
    pub senior: bool,
    pub line: Line,
}

pub enum Line {
    Remote { link: Link, to: MemberId, round: u32 },
    Local(mpsc::Sender<Delivery>),
}

impl Line {
    /// A message is lost only with its partner, of whose going the station hears soon after.
    pub fn send(&self, message: Message) {
        match self {
            Self::Remote { link, to, round } => {
                let envelope =
                    Envelope { round: *round, sent_at: link.room_time(clock::now()), message };
                if link.send(*to, Way::Urgent, wire::encode(&envelope)).is_err() {
                    link.end_round("The link between the Game Boys was lost.");
                }
            }
            Self::Local(station) => {
                drop(station.try_send(Delivery::Message(message, clock::now())))
            }
        }
    }

    /// What to plan by. The echo of an outage is no reason to rehearse, so queues count only so far.
    pub fn round_trip(&self) -> Duration {
        match self {
            Self::Remote { link, to, .. } => link
                .quality(*to)
                .map_or(Duration::ZERO, |quality| quality.rtt.min(quality.floor.saturating_mul(2))),
            Self::Local(_) => Duration::ZERO,
        }
    }
}
