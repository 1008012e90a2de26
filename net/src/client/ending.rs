//! The ways in which a stay in a room ends, and what the player is told of each.

use std::io;

use super::Command;
use crate::SessionError;
use crate::transport::{Farewell, Hangup};

pub enum Ending {
    /// The player left, perhaps for the room that this command names.
    Chosen(Option<Box<Command>>),
    NoSocket(io::Error),
    /// The room cannot be opened or reached, as this sentence says.
    NoWay(String),
    /// While joining.
    TurnedAway(Hangup),
    /// Once in the room.
    HostGone {
        host: String,
        why: Hangup,
    },
    Session(SessionError),
}

impl Ending {
    /// The ending that `command` asks for, or else the command back. No command means no front end.
    pub fn asked_by(command: Option<Command>) -> Result<Command, Self> {
        match command {
            None | Some(Command::Leave) => Err(Self::Chosen(None)),
            Some(
                next @ (Command::Host { .. } | Command::Join { .. } | Command::JoinByCode { .. }),
            ) => Err(Self::Chosen(Some(next.into()))),
            Some(other) => Ok(other),
        }
    }

    pub fn is_failure(&self) -> bool {
        !matches!(self, Self::Chosen(_) | Self::HostGone { why: Hangup::Said(Farewell::Left), .. })
    }

    pub fn sentence(&self) -> String {
        match self {
            Self::Chosen(_) => "You left the room.".into(),
            Self::NoSocket(error) if error.kind() == io::ErrorKind::AddrInUse => {
                "Another program is using Farcouch's port. Close it, or choose another port.".into()
            }
            Self::NoSocket(error) => format!("Farcouch could not open a network port: {error}."),
            Self::NoWay(sentence) => sentence.clone(),
            Self::TurnedAway(why) => turned_away(why),
            Self::HostGone { host, why: Hangup::Said(Farewell::Left) } => {
                format!("{host} closed the room.")
            }
            Self::HostGone { host, why: Hangup::Said(Farewell::Kicked) } => {
                format!("{host} removed you from the room.")
            }
            Self::HostGone { host, why: Hangup::Said(Farewell::Banned) } => {
                format!("{host} banned you from the room.")
            }
            Self::HostGone { host, .. } => {
                format!(
                    "The connection to {host} is lost. Check your network, then join again with the same invite."
                )
            }
            Self::Session(error) => error.to_string(),
        }
    }
}

fn turned_away(why: &Hangup) -> String {
    match why {
        Hangup::Said(Farewell::OtherVersion { release, .. }) => {
            let ours = env!("CARGO_PKG_VERSION");
            return format!("The host runs Farcouch {release}, which cannot play with your {ours}. Update the older one.");
        }
        Hangup::Said(Farewell::WrongSecret) => "That invite is for a room that has closed, or was renewed. Ask the host for a new one.",
        Hangup::Said(Farewell::Left) => "The host closed the room before you got in.",
        Hangup::Said(Farewell::Declined | Farewell::Kicked) => "The host did not let you in.",
        Hangup::Said(Farewell::Banned) => "The host has banned you from that room.",
        Hangup::Said(Farewell::WrongPassword) => "That room wants a password, and you gave none or another. Ask the host for it.",
        Hangup::Said(Farewell::Flooded) => "Too many are trying to get into that room. Try again in a moment.",
        Hangup::Said(Farewell::Full) => "That room is full. Try again when someone has left.",
        Hangup::WrongKey => "Someone other than the host answered at that address. Ask the host for a new invite.",
        Hangup::Said(Farewell::Unexpected) | Hangup::Unreachable | Hangup::Broken => "The connection to the host broke off. Try again.",
    }
    .into()
}
