//! Emulated games: real cores in real processes, in rooms on a simulated network.
//!
//! A match runs in real time, so each test waits for what it expects and never for a set time.

#![allow(clippy::unwrap_used)]

mod command_line;
mod debian_cores;
mod faults;
mod matching;
#[path = "../support/player.rs"]
mod player;
mod playing;
mod rig;
mod saves;
mod strangers;
mod window;
