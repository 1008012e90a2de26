//! Tetris, Dr. Mario and profiles.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use farcouch_net::Command;
use farcouch_net::gameboy::{Game, Phase};
use farcouch_net::sim::Conditions;

use crate::model::Console;
use crate::model::arcade::{self, Round, Rounds, Script};
use crate::model::pair::Pair;
use crate::profiles::with_relay;

fn script(state: u8, says: &[(u64, u8)]) -> Script {
    Script {
        state,
        says: says.iter().map(|&(ms, byte)| (Duration::from_millis(ms), byte)).collect(),
    }
}

async fn start(
    game: Game,
    players: [(Console, Rounds); 2],
    conditions: Conditions,
) -> (Pair, [Rounds; 2]) {
    let [(kim, kims), (sam, sams)] = players;
    (Pair::of_consoles(game, [kim, sam], conditions).await, [kims, sams])
}

async fn played(pair: &Pair, rounds: &[Rounds; 2], count: usize) -> [Vec<Round>; 2] {
    pair.until("the last round", |_| {
        rounds.iter().all(|rounds| rounds.lock().unwrap().len() == count)
    })
    .await;
    rounds.each_ref().map(|rounds| rounds.lock().unwrap().clone())
}

#[tokio::test(start_paused = true)]
async fn tetris_deals_alike_and_delivers_each_attack_once() {
    let kim = arcade::tetris(
        2,
        vec![script(4, &[(100, 0x81), (120, 0x84), (140, 0x84), (300, 0x94), (2000, 0x77)])],
    );
    let sam = arcade::tetris(5, vec![script(9, &[(500, 0x82)])]);
    let (pair, rounds) =
        start(Game::Tetris, [kim, sam], Conditions::new(100, 0.1).with_jitter(40)).await;
    pair.controls[0].selection().music = 2;
    let [kim, sam] = played(&pair, &rounds, 1).await.map(|rounds| rounds[0].clone());

    assert_eq!([kim.music, sam.music, kim.their_level, sam.their_level], [0x1E, 0x1E, 5, 2]);
    assert_eq!((&kim.board, &kim.pieces), (&sam.board, &sam.pieces));
    assert!(kim.board.chunks(10).all(|row| row.contains(&0x2F)));
    assert!(kim.board.iter().all(|cell| matches!(cell, 0x2F | 0x80..=0x87)));
    assert_eq!(
        kim.pieces.iter().collect::<std::collections::BTreeSet<_>>(),
        [0, 4, 8, 12, 16, 20, 24].iter().collect()
    );
    let attacks = |round: &Round| {
        round.heard.iter().map(|heard| heard.1).filter(|&byte| byte > 0x80).collect::<Vec<_>>()
    };
    assert_eq!((attacks(&sam), attacks(&kim)), (vec![0x81, 0x84, 0x84], vec![0x82]));
    assert!(sam.times_heard(4) > 50 && kim.times_heard(9) > 50);
}

#[tokio::test(start_paused = true)]
async fn tetris_keeps_the_score_through_a_draw_and_into_the_next_match() {
    let (win, lose, wait) = (script(1, &[(300, 0x77)]), script(1, &[(300, 0xAA)]), script(1, &[]));
    let kim =
        arcade::tetris(0, [&lose, &lose, &win, &wait, &win, &win, &lose].map(Script::clone).into());
    let sam = arcade::tetris(
        0,
        [&wait, &lose, &wait, &lose, &lose, &wait, &wait].map(Script::clone).into(),
    );
    let (pair, rounds) = start(Game::Tetris, [kim, sam], Conditions::new(200, 0.0)).await;
    pair.until("the match", |pair| {
        [pair.status(0).score, pair.status(1).score] == [Some([4, 1]), Some([1, 4])]
    })
    .await;
    let [kim, sam] = played(&pair, &rounds, 7).await;
    for side in [&kim, &sam] {
        assert_eq!(
            side.iter().map(|round| round.last_poll).collect::<Vec<_>>(),
            [2, 0xAA, 2, 2, 2, 2, 2]
        );
    }
    assert_ne!(kim[0].pieces, kim[1].pieces);
    pair.until("the new score", |pair| pair.status(0).score == Some([0, 1])).await;
}

#[tokio::test(start_paused = true)]
async fn the_frame_delay_takes_the_jitter_out_of_attacks() {
    let mut spreads = Vec::new();
    for delay in [0, 8] {
        let attacks: Vec<_> =
            (1..=40).map(|count| (200 * count, 0x81)).chain([(9000, 0x77)]).collect();
        let players =
            [arcade::tetris(0, vec![script(1, &attacks)]), arcade::tetris(0, vec![script(1, &[])])];
        let (pair, rounds) =
            start(Game::Tetris, players, Conditions::new(20, 0.0).with_jitter(100)).await;
        pair.client(1).send(Command::SetDelay(delay));
        let [kim, sam] = played(&pair, &rounds, 1).await;
        let heard = sam[0].heard.iter().filter(|heard| heard.1 == 0x81);
        let lags: Vec<_> = kim[0]
            .said
            .iter()
            .zip(heard)
            .map(|(said, heard)| (heard.0 - said.0).as_millis())
            .collect();
        assert_eq!(lags.len(), 40);
        spreads.push(lags.iter().max().unwrap() - lags.iter().min().unwrap());
    }
    assert!(spreads[0] > 45 && spreads[1] < 35, "{spreads:?}");
}

#[tokio::test(start_paused = true)]
async fn go_cuts_the_settings_short_and_a_reset_starts_both_over() {
    let endless = || arcade::tetris(0, vec![script(1, &[])]);
    let (pair, _) = start(Game::Tetris, [endless(), endless()], Conditions::new(20, 0.0)).await;
    pair.until("the handicap", |pair| {
        (0..2).all(|side| pair.status(side).advice.contains("handicap"))
    })
    .await;
    pair.controls.iter().for_each(|controls| controls.go());
    assert!(
        pair.until("dealing", |pair| pair.status(0).phase == Phase::Dealing).await
            < Duration::from_secs(1)
    );

    pair.until("play", |pair| pair.status(1).phase == Phase::Playing).await;
    pair.plugs[1].bench().console.port.get().unplugged = Some(0xFF);
    assert!(
        pair.until_told(0, "Sam's Game Boy has stopped answering").await < Duration::from_secs(10)
    );
    pair.plugs[1].bench().console = endless().0;
    pair.until("starting over", |pair| pair.status(0).phase == Phase::Connecting).await;
    pair.plugs[0].bench().console = endless().0;
    pair.until("play again", |pair| (0..2).all(|side| pair.status(side).phase == Phase::Playing))
        .await;
}

#[tokio::test(start_paused = true)]
async fn dr_mario_deals_a_bottle_for_each_level_and_keeps_an_attack_together() {
    for levels in [[20, 20], [0, 15]] {
        let kim = arcade::dr_mario(
            levels[0],
            vec![script(3, &[(200, 0xFE), (200, 0xF8), (900, 0xF8)]), script(3, &[])],
        );
        let sam = arcade::dr_mario(levels[1], vec![script(2, &[]), script(2, &[(500, 0xFD)])]);
        let (pair, rounds) = start(Game::DrMario, [kim, sam], Conditions::new(100, 0.05)).await;
        let [kim, sam] = played(&pair, &rounds, 2).await.map(|rounds| rounds[0].clone());
        assert_eq!([sam.their_level, kim.their_level, kim.music], [levels[0], levels[1], 0x30]);
        assert_eq!(kim.pieces, sam.pieces);
        assert_eq!(kim.board == sam.board, levels[0] == levels[1]);
        for (bottle, level) in [&kim.board, &sam.board].into_iter().zip(levels) {
            assert_eq!(
                bottle.iter().filter(|cell| matches!(cell, 0xE0..=0xE2)).count(),
                4 * usize::from(level + 1)
            );
            assert!(bottle[..24].iter().all(|&cell| cell == 0xFF));
            assert!(
                bottle
                    .iter()
                    .zip(&bottle[16..])
                    .all(|(&cell, &below)| cell == 0xFF || cell != below)
            );
        }
        let mut heard: Vec<_> = sam.heard.iter().map(|heard| heard.1).collect();
        heard.dedup();
        assert!(heard.ends_with(&[3, 0xFE, 0xF8, 3, 0xF8]), "{heard:02X?}");
        pair.until("the score", |pair| pair.status(0).score == Some([2, 0])).await;
    }
}

#[tokio::test(start_paused = true)]
async fn the_yoshi_profile_repeats_states_and_drops_what_it_does_not_list() {
    let yoshi = Game::shipped().iter().find(|game| game.id() == "yoshi").unwrap().clone();
    let kim = arcade::yoshi(script(0x00, &[(100, 0x25), (200, 0x42), (300, 0x99), (600, 0x80)]));
    let (pair, rounds) =
        start(yoshi, [kim, arcade::yoshi(script(0, &[]))], Conditions::new(60, 0.05)).await;
    let [_, sam] = played(&pair, &rounds, 1).await;
    assert!(sam[0].times_heard(0x25) > 50);
    assert_eq!([0x42, 0x99, 0x80].map(|byte| sam[0].times_heard(byte)), [1, 0, 1]);
}

#[tokio::test(start_paused = true)]
async fn lockstep_and_stream_deliver_every_byte_once() {
    for (relay, idles) in [("lockstep", 1..2), ("stream", 2..99)] {
        let heard = [(); 2].map(|()| Arc::new(Mutex::new(Vec::new())));
        let consoles = heard.clone().map(|heard| {
            Console::new(async move |port| {
                for byte in (1..=50).chain([0; 50]) {
                    let reply = port.swap(byte).await;
                    heard.lock().unwrap().push(reply);
                }
            })
        });
        let pair = Pair::of_consoles(with_relay(relay), consoles, Conditions::new(100, 0.1)).await;
        pair.controls[1].selection().profiles.push(with_relay(relay));
        pair.until("the last byte", |_| {
            heard.iter().all(|heard| heard.lock().unwrap().contains(&50))
        })
        .await;
        let heard = heard[0].lock().unwrap();
        assert!(heard.iter().copied().filter(|&byte| byte != 0).eq(1..=50), "{heard:?}");
        assert!(
            idles.contains(&heard.iter().take_while(|&&byte| byte == 0).count()),
            "{relay}: {heard:?}"
        );
    }
}
