use farcouch_rollback::{Config, Seat};

use crate::table::{FRAME, Table, config, ms};

/// The first frame without `leaver`, as `seat` played it.
fn gone_from(table: &Table, seat: usize, leaver: u8) -> usize {
    table.players[seat]
        .settled
        .iter()
        .position(|(inputs, _)| inputs.gone.contains(Seat(leaver)))
        .unwrap()
}

#[test]
fn play_goes_on_when_one_survivor_missed_the_leavers_last_packets() {
    for (seats, prediction) in [(3, 8), (4, 8), (4, 0)] {
        for missed in [0, 1, 2, 4, 30] {
            let mut table =
                Table::new(Config { prediction, delay: 4, ..config(seats) }, missed.into());
            table.play(ms(1000));
            table.black_out(2, 0, ms(60_000));
            table.play(FRAME * missed);
            table.vanish(2, ms(1));
            table.play(ms(4000));

            assert!(table.speed_over(ms(3000)) > 0.99, "{seats} players, {missed} missed");
            assert_eq!(gone_from(&table, 0, 2), gone_from(&table, 1, 2));
            table.assert_equals_offline_run();
        }
    }
}

#[test]
fn a_leaver_keeps_every_input_that_reached_anyone() {
    let mut table = Table::new(config(3), 1);
    table.play(ms(1000));
    table.black_out(2, 0, ms(60_000));
    table.play(ms(2000));
    table.vanish(2, ms(1));
    table.play(ms(1000));
    assert_eq!(gone_from(&table, 0, 2), table.players[2].pressed.len());
}

#[test]
fn the_only_witness_may_leave_while_telling() {
    for wait in (0..200).step_by(10) {
        let mut table = Table::new(config(4), wait);
        table.play(ms(1000));
        for (from, to) in [(3, 0), (3, 1)] {
            table.black_out(from, to, ms(60_000));
        }
        table.play(ms(100));
        table.black_out(2, 0, ms(60_000));
        table.vanish(3, ms(1));
        table.play(ms(wait));
        table.vanish(2, ms(100));
        table.play(ms(2000));

        assert_eq!(gone_from(&table, 0, 3), gone_from(&table, 1, 3));
        table.assert_equals_offline_run();
    }
}

#[test]
fn the_last_player_plays_on_alone() {
    let mut table = Table::new(config(2), 1);
    table.play(ms(1000));
    table.vanish(0, ms(1));
    assert!(table.speed_over(ms(2000)) > 0.99);
    table.assert_equals_offline_run();
}
