//! Times PSP game mode beside bare UDP over the same link, in real time and through real sockets.
//!
//! `cargo bench --bench psp` takes about four minutes. Name `loss`, `large`, `delay` or `sixteen`
//! after `--` to run just those parts.

#![allow(clippy::unwrap_used)]

#[expect(dead_code, reason = "only game mode is timed")]
#[path = "../../../net/tests/psp/emulator.rs"]
mod emulator;
mod full_room;
mod game;
mod link;
mod member;
mod pair;
#[path = "../../tests/support/player.rs"]
mod player;

use anyhow::Result;
use farcouch_net::clock::FRAME;
use farcouch_net::sim::Conditions;
use futures_util::future::try_join_all;
use game::Game;
use pair::{Run, Tally};

const TYPICAL: Game = Game { size: 900, changing: 50, frames: 1200 };

fn main() -> Result<()> {
    farcouch::cli::block_on(run())?
}

async fn run() -> Result<()> {
    let parts: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|name| name == part);
    if wanted("loss") {
        println!("\n900 bytes of which 50 change; 100 ms round trip, 5% loss");
        compare(TYPICAL, Conditions::new(100, 0.05), &[0], 4).await?;
    }
    if wanted("large") {
        println!("\n10,240 new bytes a frame; 100 ms round trip, 25 ms jitter, 1% loss");
        let game = Game { size: 10_240, changing: 10_240, ..TYPICAL };
        compare(game, Conditions::new(100, 0.01).with_jitter(25), &[0], 1).await?;
    }
    if wanted("delay") {
        println!("\n900 bytes of which 50 change; 100 ms round trip, 20 ms jitter, 5% loss");
        compare(TYPICAL, Conditions::new(100, 0.05).with_jitter(20), &[0, 1, 2], 6).await?;
    }
    if wanted("sixteen") {
        println!(
            "\nSixteen members on a clean link cost the host {}",
            full_room::cost(TYPICAL).await?
        );
    }
    Ok(())
}

/// Prints a row for bare UDP and one for each frame delay. A row pools `pairs` pairs of players,
/// who play at the same time and spread their phases evenly over a frame.
async fn compare(game: Game, conditions: Conditions, delays: &[u8], pairs: u32) -> Result<()> {
    let runs = || {
        (0..pairs).map(|pair| Run { game, conditions, phase: FRAME * (2 * pair + 1) / (2 * pairs) })
    };
    println!("{}", Tally::HEADING);
    println!("{}", Tally::of(&try_join_all(runs().map(Run::over_udp)).await?).row("Bare UDP"));
    for &delay in delays {
        let outcomes = try_join_all(runs().map(|run| run.through_farcouch(delay))).await?;
        println!("{}", Tally::of(&outcomes).row(&format!("Farcouch, delay {delay}")));
    }
    Ok(())
}
