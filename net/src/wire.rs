//! Messages as bytes, in postcard's format.

use serde::{Deserialize, Serialize};

/// The bytes of `message`.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("our messages have known lengths, and a Vec grows")
}

/// The message at the front of `bytes`, or `None` if it is malformed.
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}

/// The message at the front of `bytes` and what follows it, or `None` if it is malformed.
pub fn split<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<(T, &'a [u8])> {
    postcard::take_from_bytes(bytes).ok()
}
