//! The follower's side of Tetris, Dr. Mario and a profile's game, with scripted rounds.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{Console, Port};

/// What a console says in one round, each byte at a time since the round began. Between them it repeats `state`.
#[derive(Clone, Default)]
pub struct Script {
    pub state: u8,
    pub says: Vec<(Duration, u8)>,
}

#[derive(Clone, Debug, Default)]
pub struct Round {
    pub music: u8,
    pub their_level: u8,
    pub board: Vec<u8>,
    pub pieces: Vec<u8>,
    /// Each byte said from the script and each byte heard, with the console's time.
    pub said: Vec<(Duration, u8)>,
    pub heard: Vec<(Duration, u8)>,
    /// The byte heard last before Tetris showed the result.
    pub last_poll: u8,
}

impl Round {
    pub fn times_heard(&self, byte: u8) -> usize {
        self.heard.iter().filter(|&&(_, heard)| heard == byte).count()
    }
}

pub type Rounds = Arc<Mutex<Vec<Round>>>;

fn start<F: Future<Output = ()> + Send + 'static>(
    game: impl FnOnce(Port, Rounds) -> F,
) -> (Console, Rounds) {
    let rounds = Rounds::default();
    (Console::new(|port| game(port, rounds.clone())), rounds)
}

pub fn tetris(handicap: u8, scripts: Vec<Script>) -> (Console, Rounds) {
    start(|port, rounds| async move {
        say_until(&port, 0x55, 0x29).await;
        let music = say_until(&port, 0x39, 0x50).await;
        let mut their_level = say_until(&port, handicap, 0x60).await;
        let mut wins = [0, 0];
        for script in scripts {
            if wins.contains(&4) {
                (wins, their_level) = ([0, 0], say_until(&port, handicap, 0x60).await);
            }
            say_until(&port, 0x55, 0x29).await;
            let board = take(&port, 100).await;
            say_until(&port, 0x55, 0x29).await;
            let mut round = Round {
                music,
                their_level,
                board,
                pieces: take(&port, 256).await,
                ..Round::default()
            };
            say_until(&port, 0x56, 0x30).await;
            say_until(&port, 0x44, 0x20).await;
            play(&port, &script, &mut round, &[0x77, 0xAA]).await;
            for _ in 0..10 {
                port.swap(0xFF).await;
            }
            round.last_poll = say_until(&port, 0x34, 0x43).await;
            let won = round.said.iter().any(|said| said.1 == 0x77) || round.times_heard(0xAA) > 0;
            wins[usize::from(won)] += u8::from(round.last_poll == 0x02);
            rounds.lock().unwrap().push(round);
            say_until(&port, 0x34, 0x60).await;
            say_until(&port, 0x27, 0x79).await;
        }
    })
}

pub fn dr_mario(level: u8, scripts: Vec<Script>) -> (Console, Rounds) {
    start(|port, rounds| async move {
        say_until(&port, 0x60, 0x30).await;
        port.swap(0x60).await;
        let mut their_level = 0;
        while let heard @ ..=0x14 = port.swap(level).await {
            their_level = heard;
        }
        say_until(&port, level, 0x19).await;
        say_until(&port, 0x23, 0x19).await;
        let music = say_until(&port, 0x30, 0x18).await;
        for script in scripts {
            say_until(&port, 0x66, 0x99).await;
            let pieces = take(&port, 128).await;
            say_until(&port, 0x77, 0x33).await;
            say_until(&port, 0xD0, 0xE0).await;
            say_until(&port, 0xC0, 0xC0).await;
            let mut round = Round {
                music,
                their_level,
                pieces,
                board: take(&port, 128).await,
                ..Round::default()
            };
            say_until(&port, 0xD1, 0xC1).await;
            port.swap(4 * (level + 1)).await;
            play(&port, &script, &mut round, &[0xF8, 0xFD]).await;
            rounds.lock().unwrap().push(round);
            say_until(&port, 0x00, 0xE8).await;
        }
    })
}

/// Opens as Yoshi does, and plays until it has said or heard 0x80.
pub fn yoshi(script: Script) -> (Console, Rounds) {
    start(|port, rounds| async move {
        say_until(&port, 0x02, 0x01).await;
        say_until(&port, 0x31, 0x55).await;
        let mut round = Round::default();
        play(&port, &script, &mut round, &[0x80]).await;
        rounds.lock().unwrap().push(round);
    })
}

/// Returns the byte heard before `end`.
async fn say_until(port: &Port, byte: u8, end: u8) -> u8 {
    let mut before = 0;
    loop {
        match port.swap(byte).await {
            heard if heard == end => return before,
            heard => before = heard,
        }
    }
}

async fn take(port: &Port, count: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while bytes.len() < count {
        bytes.push(port.swap(0x00).await);
    }
    bytes
}

async fn play(port: &Port, script: &Script, round: &mut Round, endings: &[u8]) {
    let began = port.get().now;
    let mut says = script.says.iter().peekable();
    let mut escaped = [false; 2];
    loop {
        let now = port.get().now;
        let scripted = says.next_if(|(at, _)| began + *at <= now).map(|&(_, byte)| byte);
        let heard = port.swap(scripted.unwrap_or(script.state)).await;
        let now = port.get().now;
        round.said.extend(scripted.map(|byte| (now, byte)));
        round.heard.push((now, heard));
        for (byte, escaped) in [scripted, Some(heard)].into_iter().zip(&mut escaped) {
            if !std::mem::replace(escaped, byte == Some(0xFE))
                && byte.is_some_and(|byte| endings.contains(&byte))
            {
                return;
            }
        }
    }
}
