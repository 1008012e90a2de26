//! Tetris: the master's side of its menus, rounds and score.

use std::cmp::Ordering;
use std::convert::Infallible;
use std::time::Duration;

use rand::{Rng, RngExt};

use super::bout::{Bout, MENU_GAP, Restart};
use super::relay::Rules;
use crate::gameboy::status::Phase;

const HELLO: u8 = 0x29;
const PRESENT: u8 = 0x55;
const FIRST_TUNE: u8 = 0x1C;
const NEXT_SCREEN: u8 = 0x60;
const POLL: u8 = 0x02;
const EMPTY_CELL: u8 = 0x2F;
const WINS: u8 = 4;
/// How long the winner's screen stays, after a round and after the match.
const CELEBRATION: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(13)];

const RULES: Rules = Rules {
    // The game reads one byte a frame, and would miss an attack that another byte followed sooner.
    gap: Duration::from_millis(17),
    idle: 0x00,
    state: &[[0x00, 0x12]],
    events: &[[0x81, 0x82], [0x84, 0x84]],
    escape: None,
    endings: Some([0x77, 0xAA]),
    title: Some(PRESENT),
};

pub async fn play(bout: &mut Bout<'_>) -> Result<Infallible, Restart> {
    bout.station
        .report
        .phase(Phase::Connecting, "Go to Tetris's title screen, and press nothing there");
    bout.handshake(HELLO, PRESENT).await?;
    let tune = FIRST_TUNE + bout.meet(0).await?.music.min(3);
    bout.station.report.phase(Phase::Settings, "Choosing the music");
    bout.handshake(tune, 0x39).await?;
    bout.send(0x50, MENU_GAP).await?;
    loop {
        bout.choose("Choose your handicap", 0..=5, None).await?;
        bout.send(NEXT_SCREEN, MENU_GAP).await?;
        let mut score = [0, 0];
        bout.station.report.score(Some(score));
        while !round(bout, &mut score).await? {}
    }
}

/// Plays one round. Returns whether it ended the match.
async fn round(bout: &mut Bout<'_>, score: &mut [u8; 2]) -> Result<bool, Restart> {
    let mut random = bout.meet(0).await?.random;
    bout.station.report.phase(Phase::Dealing, "Get ready");
    for list in [garbage(&mut random), pieces(&mut random)] {
        bout.handshake(HELLO, PRESENT).await?;
        bout.deal(&list).await?;
    }
    bout.handshake(0x30, 0x56).await?;
    bout.handshake(POLL, 0x44).await?;
    // One adapter may deal faster than the other, which must not be a head start.
    bout.meet(0).await?;
    bout.send(0x20, MENU_GAP).await?;
    bout.pause(MENU_GAP).await?;

    let outcome = bout.relay(&RULES).await?;
    // A console calls a draw if it hears its own ending while it waits for the result.
    let poll = outcome.theirs.filter(|_| outcome.result == Ordering::Equal).unwrap_or(POLL);
    let over = bout.score(score, outcome, WINS);
    bout.handshake(poll, 0x34).await?;
    bout.send(0x43, MENU_GAP).await?;
    bout.pause(CELEBRATION[usize::from(over)]).await?;
    bout.handshake(NEXT_SCREEN, 0x27).await?;
    bout.send(0x79, MENU_GAP).await?;
    Ok(over)
}

/// The ten rows from which each player's handicap is taken. Each has a gap, or it would be a line.
fn garbage(random: &mut impl Rng) -> Vec<u8> {
    let row = |_| {
        let mut cells: [u8; 10] = std::array::from_fn(|_| {
            if random.random() { EMPTY_CELL } else { random.random_range(0x80..=0x87) }
        });
        cells[random.random_range(0..10)] = EMPTY_CELL;
        cells
    };
    (0..10).flat_map(row).collect()
}

/// Draws pieces as the game does: up to three tries for one that differs from the last two.
fn pieces(random: &mut impl Rng) -> Vec<u8> {
    let (mut last, mut before) = (0, 0);
    let next = |_| {
        let tries: [u8; 3] = std::array::from_fn(|_| 4 * random.random_range(0..7));
        let piece =
            tries.into_iter().find(|piece| piece | last | before != before).unwrap_or(tries[2]);
        (last, before) = (piece, last);
        piece
    };
    (0..256).map(next).collect()
}
