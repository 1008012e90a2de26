//! Game Boy cables against stand-ins for each firmware and emulator, and the command line over pseudo-terminals.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod boards;
mod cables;
mod command_line;
mod emulators;
#[path = "../../../net/tests/gameboy/model/mod.rs"]
mod model;
#[path = "../support/player.rs"]
mod player;
mod window;

use std::time::{Duration, Instant};

/// Generous, since these tests judge what happens and never how fast.
const PATIENCE: Duration = Duration::from_secs(120);

fn until(what: &str, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < PATIENCE, "stuck before {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
