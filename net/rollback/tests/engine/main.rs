//! The engine, replays and the sync test, in virtual time.

#![allow(clippy::unwrap_used, clippy::disallowed_methods)]

mod leavers;
mod malformed;
mod play;
mod replay;
mod synctest;
mod table;
