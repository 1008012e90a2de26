//! The two protocols that PPSSPP 1.20 speaks to a server, byte for byte.

pub mod group;
pub mod relay;

/// Bytes that PPSSPP would not send. Nothing marks where the next record starts, so the connection
/// is of no further use.
#[derive(Debug, PartialEq, Eq)]
pub struct Malformed;
