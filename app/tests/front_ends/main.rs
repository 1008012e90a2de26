//! The command line as real processes, the window by its labels, and the files that both keep.

#![allow(clippy::unwrap_used)]

mod cli;
#[path = "../support/player.rs"]
mod player;
mod store;
mod window;
