//! What engines say to each other.
//!
//! The transport keeps order, so an input needs no frame number: it is for the sender's next frame.

use serde::{Deserialize, Serialize};

use crate::{Frame, Seat, Seats};

/// No engine message starts with this byte, so a caller can mark its own on the same queue with it.
pub const FOREIGN_TAG: u8 = 0xFF;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Message<'a> {
    /// The same input as on the frame before.
    Same,
    /// A new input.
    Changed(&'a [u8]),
    /// For each seat, how late its inputs have been reaching the sender.
    Lateness(Vec<i8>),
    /// An input of a player who left, which the receiver may have missed.
    Hearsay { seat: Seat, frame: Frame, input: &'a [u8] },
    /// The sender has passed on all that it has from these leavers.
    Told(Seats),
}

impl<'a> Message<'a> {
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("every message has a known length")
    }

    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        match postcard::take_from_bytes(bytes) {
            Ok((message, [])) => Some(message),
            _ => None,
        }
    }
}
