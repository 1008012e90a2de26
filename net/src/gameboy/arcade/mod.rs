//! Real-time games: Tetris, Dr. Mario and profiles.
//!
//! Both consoles follow our clock, so each side plays the missing master for its own: it picks the music,
//! deals the pieces and keeps the score. In play each console is polled on a local timer and never waits
//! for the network.

mod bout;
mod dr_mario;
mod relay;
mod scripted;
mod tetris;

use std::convert::Infallible;

pub(super) use bout::Message;
use bout::{Bout, Restart};

use super::profile::Profile;
use super::station::Station;

/// Which real-time game to run.
pub(super) enum Title<'a> {
    Tetris,
    DrMario,
    Profile(&'a Profile),
}

/// Plays `title` with each partner in turn, from the start whenever a console is reset.
pub(super) async fn run(station: &mut Station, title: Title<'_>) -> Infallible {
    let mut bout = Bout::new(station);
    loop {
        bout.await_partner().await;
        let Err(Restart) = match title {
            Title::Tetris => tetris::play(&mut bout).await,
            Title::DrMario => dr_mario::play(&mut bout).await,
            Title::Profile(profile) => scripted::play(&mut bout, profile).await,
        };
    }
}
