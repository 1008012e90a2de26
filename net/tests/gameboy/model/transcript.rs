//! Recordings of English Pokémon Red in an emulator, with every byte clocked on consoles `a` and `b`.
//! Their phases are model-labelled.

use std::time::Duration;

use super::party::Party;
use super::pokemon::Plan;

pub const TRADE: &str = include_str!("../transcripts/trade.csv");
pub const BATTLE: &str = include_str!("../transcripts/battle.csv");

#[derive(Clone, Copy)]
pub struct Clock {
    pub at: Duration,
    pub phase: &'static str,
    pub to_game: u8,
    pub from_game: u8,
}

/// Each exchange of one console, from the first byte of its sync to the end of its patch list.
pub fn exchanges(transcript: &'static str, console: &str) -> Vec<Vec<Clock>> {
    let mut clocks = Vec::new();
    for line in transcript.lines().skip(1) {
        let [who, seconds, phase, to_game, from_game, repeat] =
            line.split(',').collect::<Vec<_>>()[..]
        else {
            panic!("a short row: {line}")
        };
        let [to_game, from_game] =
            [to_game, from_game].map(|byte| u8::from_str_radix(byte, 16).unwrap());
        let clock = Clock {
            at: Duration::from_secs_f64(seconds.parse().unwrap()),
            phase,
            to_game,
            from_game,
        };
        clocks.extend(std::iter::repeat_n(
            clock,
            if who == console { repeat.parse().unwrap() } else { 0 },
        ));
    }
    let ends = (1..clocks.len())
        .filter(|&end| clocks[end - 1].phase == "patch" && clocks[end].phase != "patch");
    ends.map(|end| {
        let synced = clocks[..end].iter().rposition(|clock| clock.phase == "sync").unwrap();
        let start = clocks[..synced].iter().rposition(|clock| clock.phase != "sync").unwrap() + 1;
        clocks[start..end].to_vec()
    })
    .collect()
}

/// What a console said in one phase of an exchange.
pub fn said(exchange: &[Clock], phase: &str) -> Vec<u8> {
    exchange.iter().filter(|clock| clock.phase == phase).map(|clock| clock.from_game).collect()
}

/// A model player with the party and the random numbers that a console sent in `exchange`.
pub fn plan(exchange: &[Clock]) -> Plan {
    let (block, between) = (said(exchange, "party"), said(exchange, "between"));
    let mut bytes = block[7..422].to_vec();
    for (run, first) in
        said(exchange, "patch")[11..].split(|&offset| offset == 0xFF).zip([19, 19 + 252])
    {
        run.iter().for_each(|&offset| bytes[first + usize::from(offset) - 1] = 0xFE);
    }
    let dice = [&said(exchange, "random")[8..], &between[..1]].concat().try_into().unwrap();
    let party = Party { gen_two: false, bytes, mail: vec![0; 282] };
    Plan { dice, tail: [block[422], block[423], between[between.len() - 2]], ..Plan::new(party) }
}
