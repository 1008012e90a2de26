//! Small C emulators, linked to the drop-in libraries, play through real `farcouch-cli` processes.

#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod ggponet;
mod kaillera;
mod line;
#[path = "../support/player.rs"]
mod player;
mod rig;
mod window;
mod windows;
