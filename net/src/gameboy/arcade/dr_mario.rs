//! Dr. Mario: the master's side of its menus, bottles and rounds.

use std::convert::Infallible;
use std::time::Duration;

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::bout::{Bout, DATA_GAP, MENU_GAP, Restart};
use super::relay::Rules;
use crate::gameboy::status::Phase;

const PRESENT: u8 = 0x60;
const NEXT_ROW: u8 = 0x19;
const START: u8 = 0x18;
const MEDIUM_SPEED: u8 = 0x23;
const FIRST_TUNE: u8 = 0x30;
const AWAITS_BOTTLE: u8 = 0xD0;
const EMPTY_CELL: u8 = 0xFF;
const FIRST_VIRUS: u8 = 0xE0;
const WIDTH: usize = 8;
const HEIGHT: usize = 16;
const MOST_VIRUSES: u8 = 84;
const WINS: u8 = 3;
/// For how many polls the result stays on screen: about five seconds.
const CELEBRATION: usize = 160;

pub async fn play(bout: &mut Bout<'_>) -> Result<Infallible, Restart> {
    bout.station
        .report
        .phase(Phase::Connecting, "Go to Dr. Mario's title screen, and press nothing there");
    bout.handshake(0x30, PRESENT).await?;
    while bout.send(0x00, MENU_GAP).await? != PRESENT {
        bout.handshake(0x30, PRESENT).await?;
    }
    bout.send(0x00, MENU_GAP).await?;
    let tune = FIRST_TUNE + bout.meet(0).await?.music.min(2);

    let levels = bout.choose("Choose your virus level", 0x00..=0x14, None).await?;
    repeat(bout, &[MEDIUM_SPEED, NEXT_ROW], 1).await?;
    bout.choose("Choose your speed", 0x22..=0x24, None).await?;
    repeat(bout, &[tune, NEXT_ROW], 1).await?;
    repeat(bout, &[tune], 8).await?;

    let mut score = [0, 0];
    bout.station.report.score(Some(score));
    while !round(bout, levels, &mut score).await? {
        repeat(bout, &[0xE8], 17).await?;
    }
    bout.meet(0).await?;
    Err(Restart)
}

/// Plays one round. Returns whether it ended the match.
async fn round(
    bout: &mut Bout<'_>,
    [level, their_level]: [u8; 2],
    score: &mut [u8; 2],
) -> Result<bool, Restart> {
    let mut random = bout.meet(0).await?.random;
    bout.station.report.phase(Phase::Dealing, "Get ready");
    let pills: Vec<u8> = (0..128).map(|_| 2 * random.random_range(0..12)).collect();
    bout.deal(&[START, START]).await?;
    bout.pause(Duration::from_millis(80)).await?;
    bout.send_until(0x99, DATA_GAP, |reply| reply == 0x66).await?;
    bout.deal(&pills).await?;
    if bout.send_until(0x33, DATA_GAP, |reply| matches!(reply, 0x77 | AWAITS_BOTTLE)).await?
        != AWAITS_BOTTLE
    {
        bout.send_until(START, DATA_GAP, |reply| reply == AWAITS_BOTTLE).await?;
    }
    bout.send_until(0xE0, DATA_GAP, |reply| reply == AWAITS_BOTTLE).await?;
    bout.send_until(0xC0, DATA_GAP, |reply| reply == 0xC0).await?;
    bout.deal(&bottle(level, &mut random)).await?;
    bout.send_until(0xFF, DATA_GAP, |reply| reply == 0xD1).await?;
    bout.meet(0).await?;
    let is_count = |reply: u8| (4..=MOST_VIRUSES).contains(&reply) && reply.is_multiple_of(4);
    if !is_count(bout.send(0xC1, DATA_GAP).await?) {
        bout.send_until(0x00, DATA_GAP, is_count).await?;
    }

    let rules = Rules {
        gap: MENU_GAP,
        idle: viruses(their_level),
        state: &[[0x00, MOST_VIRUSES]],
        events: &[],
        escape: Some(0xFE),
        endings: Some([0xF8, 0xFD]),
        title: Some(PRESENT),
    };
    let outcome = bout.relay(&rules).await?;
    let over = bout.score(score, outcome, WINS);
    repeat(bout, &[outcome.theirs.unwrap_or(rules.idle)], CELEBRATION).await?;
    Ok(over)
}

async fn repeat(bout: &mut Bout<'_>, bytes: &[u8], times: usize) -> Result<(), Restart> {
    for byte in bytes.repeat(times) {
        bout.send(byte, MENU_GAP).await?;
    }
    Ok(())
}

fn viruses(level: u8) -> u8 {
    4 * (level + 1)
}

/// A bottle, top row first. No two viruses of a colour lie two cells apart, so none starts in a line.
fn bottle(level: u8, random: &mut impl Rng) -> [u8; WIDTH * HEIGHT] {
    let rows = 10 + usize::from(level.saturating_sub(13) / 2);
    let mut places: Vec<usize> = (WIDTH * (HEIGHT - rows)..WIDTH * HEIGHT).collect();
    places.shuffle(random);
    places.truncate(viruses(level).into());
    places.sort_unstable();

    let mut cells = [EMPTY_CELL; WIDTH * HEIGHT];
    let mut colours = [FIRST_VIRUS, FIRST_VIRUS + 1, FIRST_VIRUS + 2];
    for place in places {
        let taken = [
            cells[place - 2 * WIDTH],
            if place % WIDTH >= 2 { cells[place - 2] } else { EMPTY_CELL },
        ];
        colours.shuffle(random);
        let free = colours.into_iter().filter(|colour| !taken.contains(colour));
        let rarest = free.min_by_key(|colour| cells.iter().filter(|&cell| cell == colour).count());
        cells[place] = rarest.expect("two neighbours leave one of three colours");
    }
    cells
}
