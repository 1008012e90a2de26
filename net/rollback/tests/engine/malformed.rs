use std::time::Instant;

use farcouch_rollback::{Engine, FOREIGN_TAG, MessageError, Seat};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::table::{FRAME, Table, config, ms};

const SAME: &[u8] = &[0];

#[test]
fn malformed_messages_are_refused_and_play_goes_on() {
    let malformed: [(&str, &[u8]); 9] = [
        ("nothing", &[]),
        ("a cut-off varint", &[1, 0x80]),
        ("a huge input", &[1, 0xFF, 0xFF, 0xFF, 0xFF, 0x0F, 1]),
        ("a huge list", &[2, 0xFF, 0xFF, 0xFF, 0xFF, 0x0F, 1]),
        ("an input of another size", &[1, 3, 1, 2, 3]),
        ("a report for another table", &[2, 1, 0]),
        ("hearsay of a seat that does not exist", &[3, 200, 0, 2, 1, 1]),
        ("200 frames at once", &[0; 200]),
        ("a caller's own message", &[FOREIGN_TAG, 0]),
    ];
    let mut table = Table::new(config(2), 1);
    for (what, bytes) in malformed {
        table.play(ms(100));
        let taken = table.players[0].engine.handle_message(table.now, Seat(1), bytes);
        assert_eq!(taken, Err(MessageError::Malformed), "{what}");
    }
    assert!(table.speed_over(ms(2000)) > 0.99);
    table.assert_equals_offline_run();
}

#[test]
fn a_flood_of_inputs_is_cut_off_where_an_honest_player_would_wait() {
    let now = Instant::now();
    let mut engine = Engine::new(config(2), now).unwrap();
    let taken = (0..200).filter(|_| engine.handle_message(now, Seat(1), SAME).is_ok()).count();
    assert_eq!(taken, 2 + 8 + 8 + 1);
    assert_eq!(engine.handle_message(now, Seat(1), SAME), Err(MessageError::TooFarAhead));
}

#[test]
fn only_the_other_players_are_heard() {
    let now = Instant::now();
    let mut engine = Engine::new(config(3), now).unwrap();
    for seat in [0, 2, 3, 255] {
        engine.handle_departure(Seat(seat));
        assert_eq!(engine.handle_message(now, Seat(seat), SAME), Err(MessageError::NotPlaying));
    }
    assert_eq!(engine.handle_message(now, Seat(1), SAME), Ok(()));
}

#[test]
fn a_player_cannot_declare_another_gone() {
    let mut table = Table::new(config(3), 1);
    table.play(ms(500));
    table.players[0].engine.handle_message(table.now, Seat(1), &[4, 0b100]).unwrap();
    assert!(table.speed_over(ms(2000)) > 0.99);
    table.assert_equals_offline_run();
}

#[test]
fn random_messages_never_break_the_order_of_frames() {
    for seed in 0..100 {
        let mut rng = SmallRng::seed_from_u64(seed);
        let mut now = Instant::now();
        let mut engine = Engine::new(config(3), now).unwrap();
        let mut settled = 0;
        for turn in 0..2000 {
            let mut byte =
                || if rng.random_ratio(1, 8) { rng.random() } else { rng.random_range(0..5) };
            let bytes: Vec<u8> = (0..byte() % 8).map(|_| byte()).collect();
            let _ = engine.handle_message(now, Seat(byte()), &bytes);
            if turn == 1000 {
                engine.handle_departure(Seat(2));
            }
            now += FRAME;
            engine.handle_input(&[byte(), 0]).unwrap();
            for (frame, inputs) in
                engine.poll_advance(now).into_iter().flat_map(|advance| advance.settled)
            {
                assert_eq!((frame.0, inputs.bytes.len()), (settled, 6), "seed {seed}");
                settled += 1;
            }
        }
    }
}
