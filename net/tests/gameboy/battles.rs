//! Gen 1 battles: one random list, one message a choice, and speed ties.

use farcouch_net::sim::Conditions;

use crate::model::pair::assert_exact;
use crate::model::pokemon::{Entries, Plan};
use crate::trades::{start, traders};

fn fighters(seed: u64, counts: [u8; 2]) -> [Plan; 2] {
    let [kim, sam] = traders(seed, counts).map(|plan| Plan { battle: true, ..plan });
    [kim, Plan { moves: vec![2, 0xD, 0xE, 1, 1], ..sam }]
}

fn mirror() -> [Plan; 2] {
    let [mut kim, sam] = fighters(1, [6, 6]);
    (0..6).for_each(|slot| kim.party.set_speed(slot, 100 + 20 * slot as u16));
    [kim.clone(), Plan { party: kim.party, ..sam }]
}

pub fn assert_in_step([kim, sam]: &[Entries; 2], turns: usize) {
    assert_eq!(kim.passes.last().unwrap().dice, sam.passes.last().unwrap().dice);
    let mirrored: Vec<_> =
        sam.turns.iter().map(|&(mine, theirs, first)| (theirs, mine, !first)).collect();
    assert_eq!(kim.turns, mirrored);
    assert_eq!(kim.turns.len(), turns);
}

#[tokio::test(start_paused = true)]
async fn both_games_get_one_random_list_and_each_others_choices() {
    let plans = fighters(0, [2, 3]).map(|plan| Plan { sittings: 2, ..plan });
    let entries = start(&plans, Conditions::new(200, 0.05)).await.finish().await;
    (0..2).for_each(|pass| assert_exact(&entries, pass));
    assert_in_step(&entries, 10);
    assert_ne!(entries[0].passes[0].dice, entries[0].passes[1].dice);
    assert_eq!(entries[0].refusals, 0);
}

#[tokio::test(start_paused = true)]
async fn a_tie_is_refused_once_and_settled_after_the_healing() {
    let pair = start(&mirror(), Conditions::new(60, 0.0)).await;
    let entries = pair.finish().await;
    assert_eq!([entries[0].refusals, entries[1].refusals], [1, 1]);
    assert_in_step(&entries, 5);
    assert!(pair.problems(0).contains("same Speed") && !pair.problems(0).contains("still tie"));

    // Only speeds are altered, and every pair keeps one order on both consoles, paralysed or not.
    let [kim, sam] = entries.map(|entries| entries.passes[1].clone());
    for (ours, theirs) in (0..6).flat_map(|ours| (0..6).map(move |theirs| (ours, theirs))) {
        for (our_part, their_part) in [(1, 1), (1, 4), (4, 1), (4, 4)] {
            let on_kim =
                (kim.sent.speed(ours) / our_part).cmp(&(kim.held.speed(theirs) / their_part));
            let on_sam =
                (sam.held.speed(ours) / our_part).cmp(&(sam.sent.speed(theirs) / their_part));
            assert!(on_kim == on_sam && on_kim.is_ne(), "slots {ours} and {theirs}");
        }
    }
    let mut restored = kim.held;
    (0..6).for_each(|slot| restored.set_speed(slot, sam.sent.speed(slot)));
    assert_eq!(restored.occupied(), sam.sent.occupied());
}

#[tokio::test(start_paused = true)]
async fn a_tie_that_cannot_be_settled_is_announced_before_the_first_turn() {
    let mut plans = fighters(2, [1, 3]);
    plans[0].party.set_speed(0, 100);
    (0..3).for_each(|slot| plans[1].party.set_speed(slot, 99 + slot as u16));
    let pair = start(&plans, Conditions::new(60, 0.0)).await;
    pair.until_told(0, "Sam's still tie in Speed: 1 and 2").await;
    pair.until_told(1, "Kim's still tie in Speed: 2 and 1").await;
    assert!(pair.entries()[0].turns.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_trade_never_alters_speeds() {
    let plans = mirror().map(|plan| Plan { battle: false, ..plan });
    let entries = start(&plans, Conditions::new(20, 0.0)).await.finish().await;
    assert_exact(&entries, 0);
    assert_eq!(entries[0].refusals, 0);
}

#[tokio::test(start_paused = true)]
async fn an_emulator_drives_the_clock_which_cures_ties() {
    for emulators in [[true, false], [false, true], [true, true]] {
        let mut plans = mirror();
        (plans[0].may_drive, plans[1].may_drive) = emulators.into();
        plans[1].dice.reverse();
        let entries = start(&plans, Conditions::new(60, 0.0)).await.finish().await;
        assert_eq!(
            [entries[0].drives_clock, entries[1].drives_clock],
            [emulators[0], !emulators[0]]
        );
        assert_exact(&entries, 0);
        assert_in_step(&entries, 5);
    }
}

#[tokio::test(start_paused = true)]
async fn a_masters_list_that_starts_with_zero_is_never_fought_with() {
    let mut plans = fighters(3, [1, 1]);
    (plans[0].may_drive, plans[0].dice[0]) = (true, 0);
    let pair = start(&plans, Conditions::new(20, 0.0)).await;
    assert!(pair.finish().await.iter().all(|entries| entries.turns.is_empty()));
    assert!(pair.problems(0).contains("random numbers"));
}

#[tokio::test(start_paused = true)]
async fn a_leftover_that_names_an_empty_slot_is_made_harmless_and_the_battle_goes_on() {
    let mut plans = fighters(4, [2, 2]);
    plans[1].moves = vec![0, 5, 6, 0xC, 1];
    let [kim, _] = start(&plans, Conditions::new(20, 0.0)).await.finish().await;
    assert_eq!(kim.turns.iter().map(|turn| turn.1).collect::<Vec<_>>(), [0, 5, 4, 4, 1]);
}

#[tokio::test(start_paused = true)]
async fn players_restart_to_go_from_a_trade_to_a_battle() {
    let (mut before, mut after) = (traders(0, [1, 1]), fighters(0, [1, 1]));
    (before[0].may_drive, after[0].may_drive) = (true, true);
    let mut pair = start(&before, Conditions::new(20, 0.0)).await;
    pair.finish().await;
    // An emulator that drives the clock shows no sign of a restart until it reaches the desk.
    for side in [1, 0] {
        (pair.plugs[side].bench().console, pair.diaries[side]) = after[side].clone().start();
        tokio::time::sleep(std::time::Duration::from_secs(10)).await;
    }
    assert_in_step(&pair.finish().await, 5);
}
