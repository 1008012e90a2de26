use std::time::Instant;

use farcouch_rollback::{Config, ConfigError, Engine, Frame, Seat, WrongInputSize};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::table::{FRAME, Table, config, ms};

#[test]
fn a_thousand_rough_matches_each_equal_an_offline_run() {
    let (mut leavers, mut rolled_back) = (0, 0);
    for seed in 0..1000 {
        let mut rng = SmallRng::seed_from_u64(seed);
        let seats = [2, 2, 2, 3, 3, 4, 4, rng.random_range(5..=8)][rng.random_range(0..8)];
        let config = Config {
            input_size: rng.random_range(1..=9),
            delay: rng.random_range(0..=8),
            prediction: [0, 8, 8, rng.random_range(1..8)][rng.random_range(0..4)],
            ..config(seats)
        };
        let mut table = Table::staggered(config, seed, ms(rng.random_range(0..40)));
        table.one_way = ms(rng.random_range(1..120));
        table.jitter = ms(rng.random_range(0..60));
        table.loss = rng.random_range(0.0..0.3);

        for _ in 0..12 {
            table.play(ms(rng.random_range(1..400)));
            let (one, other) =
                (rng.random_range(0..seats.into()), rng.random_range(0..seats.into()));
            let present = table.players.iter().filter(|player| player.present).count();
            match rng.random_range(0..8) {
                0 if present > 1 && table.players[one].present => {
                    table.vanish(one, ms(rng.random_range(1..500)));
                    leavers += 1;
                }
                1..4 => table.black_out(one, other, ms(rng.random_range(20..900))),
                _ => table.players[one].set_delay(rng.random_range(0..=8)),
            }
        }
        table.play(ms(1500));
        assert!(table.speed_over(ms(700)) > 0.0, "seed {seed}: the match is stuck");
        table.assert_equals_offline_run();
        rolled_back += table.players.iter().any(|player| player.deepest_rollback > 0) as u32;
    }
    assert!(leavers > 500 && rolled_back > 500, "{leavers} leavers, {rolled_back} with rollbacks");
}

#[test]
fn loss_costs_no_speed() {
    let mut table = Table::new(config(2), 1);
    table.loss = 0.05;
    assert!(table.speed_over(ms(60_000)) > 0.999);
    assert!((1..=4).contains(&table.players[0].deepest_rollback));
    table.assert_equals_offline_run();
}

#[test]
fn lockstep_runs_at_full_speed_once_the_delay_covers_the_trip() {
    for (seats, delay) in [(2, 4), (2, 8), (8, 4)] {
        let mut table = Table::new(Config { prediction: 0, delay, ..config(seats) }, 2);
        table.loss = 0.05;
        assert!(table.speed_over(ms(20_000)) > 0.998, "{seats} players at delay {delay}");
        assert!(table.players.iter().all(|player| player.deepest_rollback == 0));
        table.assert_equals_offline_run();
    }
}

#[test]
fn a_delay_lowered_and_raised_a_frame_later_keeps_the_game_in_step() {
    let mut table = Table::new(Config { delay: 6, ..config(2) }, 3);
    for (lower, higher) in [(0, 8), (3, 4), (1, 2), (0, 1)] {
        table.play(ms(500));
        table.players[0].set_delay(lower);
        table.play(FRAME);
        table.players[0].set_delay(higher);
    }
    assert!(table.speed_over(ms(2000)) > 0.95);
    table.assert_equals_offline_run();
}

#[test]
fn only_the_side_that_is_ahead_slows_down_and_it_does_so_gently() {
    let mut table = Table::staggered(config(2), 4, FRAME * 5);
    table.play(ms(1000));
    assert!(table.players[0].engine.lead(Seat(1)).unwrap() > 3.0);
    assert!(table.players[1].engine.lead(Seat(0)).unwrap() < -3.0);

    table.play(ms(7000));
    let longest = |seat: usize| {
        table.players[seat].frame_times.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap()
    };
    assert!(longest(0) > FRAME && longest(0) < FRAME.mul_f32(1.05));
    assert_eq!(longest(1), FRAME);
    assert!(table.players[0].engine.lead(Seat(1)).unwrap().abs() < 0.5);
}

#[test]
fn an_outage_stops_the_game_at_the_prediction_limit_and_names_who_is_missing() {
    let mut table = Table::new(config(3), 5);
    table.play(ms(1000));
    table.black_out(2, 0, ms(5000));
    table.play(ms(200));
    let engine = &table.players[0].engine;
    assert_eq!(engine.awaited().collect::<Vec<_>>(), [Seat(2)]);
    assert_eq!(engine.frame().since(engine.settled()), 8);

    table.play(ms(5000));
    assert!(table.speed_over(ms(3000)) > 0.95);
    table.assert_equals_offline_run();
}

#[test]
fn a_replaced_state_makes_the_guessed_frames_run_again() {
    let start = Instant::now();
    let mut engine = Engine::new(config(2), start).unwrap();
    let advance = |engine: &mut Engine| {
        engine.handle_input(&[0, 0]).unwrap();
        engine.poll_advance(engine.due()).unwrap()
    };
    assert_eq!([0; 3].map(|_| advance(&mut engine).first), [0, 1, 2].map(Frame));
    engine.redo_unsettled();
    assert_eq!([0; 2].map(|_| advance(&mut engine).first), [0, 4].map(Frame));
}

#[test]
fn a_wrong_guess_is_corrected_once_while_the_next_frame_is_not_due() {
    let mut engine = Engine::new(config(2), Instant::now()).unwrap();
    for _ in 0..3 {
        engine.handle_input(&[0, 0]).unwrap();
        engine.poll_advance(engine.due()).unwrap();
    }
    let idle = engine.due() - ms(5);
    let mut hear = |message: &[u8]| {
        engine.handle_message(idle, Seat(1), message).unwrap();
        engine
            .poll_correction(idle)
            .map(|advance| (advance.first, advance.rolled_back, advance.inputs.len()))
    };
    assert_eq!(
        [&[0][..], &[1, 2, 7, 0], &[1, 2, 9, 0]].map(&mut hear),
        [None, Some((Frame(1), 2, 2)), None]
    );
    engine.handle_input(&[0, 0]).unwrap();
    assert_eq!(engine.poll_advance(engine.due()).unwrap().first, Frame(2));
}

#[test]
fn impossible_terms_are_refused() {
    let refusal = |config| Engine::new(config, Instant::now()).err();
    assert_eq!(refusal(config(0)), Some(ConfigError::Seats));
    assert_eq!(refusal(config(9)), Some(ConfigError::Seats));
    assert_eq!(refusal(Config { input_size: 0, ..config(2) }), Some(ConfigError::InputSize));
    assert_eq!(refusal(Config { delay: 9, ..config(2) }), Some(ConfigError::Delay));
    assert_eq!(refusal(Config { prediction: 9, ..config(2) }), Some(ConfigError::Prediction));
    assert_eq!(refusal(Config { frame_time: ms(0), ..config(2) }), Some(ConfigError::FrameTime));

    let mut engine = Engine::new(config(2), Instant::now()).unwrap();
    assert_eq!(engine.set_delay(9), Err(ConfigError::Delay));
    assert_eq!(engine.handle_input(&[0; 3]), Err(WrongInputSize));
}
