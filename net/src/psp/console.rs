//! How a PSP names itself, its game and its group.

use std::fmt;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

/// An emulated PSP, as it introduced itself when its game switched the radio on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Console {
    /// Its address, which games also copy into their own messages.
    pub mac: Mac,
    /// The game that it runs.
    pub product: ProductCode,
    pub(super) nickname: Bytes,
}

/// A console's hardware address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mac(pub [u8; 6]);

impl Mac {
    /// Whether PPSSPP takes both for one console. It ignores the first byte, which some games alter.
    pub fn matches(self, other: Self) -> bool {
        self.0[1..] == other.0[1..]
    }
}

impl fmt::Display for Mac {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.map(|byte| format!("{byte:02x}")).join(":"))
    }
}

/// The code by which a game finds its own kind, such as `ULUS10391`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProductCode(pub [u8; 9]);

impl fmt::Display for ProductCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        until_nul(&self.0).escape_ascii().fmt(formatter)
    }
}

/// The name of an ad hoc network: up to eight letters and digits, padded with NULs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GroupName(pub [u8; 8]);

impl fmt::Display for GroupName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        until_nul(&self.0).escape_ascii().fmt(formatter)
    }
}

/// The text in a NUL-padded field.
pub(super) fn until_nul(field: &[u8]) -> &[u8] {
    field.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// `text` in a field of `N` bytes, cut or padded with NULs.
pub(super) fn padded<const N: usize>(text: &[u8]) -> [u8; N] {
    std::array::from_fn(|index| text.get(index).copied().unwrap_or(0))
}
