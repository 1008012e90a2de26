//! Gen 1 trades, and how long their exchanges take in virtual time.

use std::sync::Arc;
use std::time::Duration;

use farcouch_net::gameboy::{Controls, Game, Phase};
use farcouch_net::sim::{self, Conditions, Net};
use farcouch_net::{Kind, Session};

use crate::model::cable::{ARDUINO_PAUSE, ModelPlug};
use crate::model::pair::{Pair, assert_exact, assert_traded, seconds};
use crate::model::party::{KADABRA, Party};
use crate::model::pokemon::{Cartridge, Plan};

pub fn traders(seed: u64, counts: [u8; 2]) -> [Plan; 2] {
    [0, 1].map(|side| Plan {
        offer: (seed as u8 + side) % counts[usize::from(side)],
        hesitation: 10 + 35 * u64::from(side),
        ..Plan::new(Party::random(2 * seed + u64::from(side), counts[usize::from(side)], false))
    })
}

pub async fn start(plans: &[Plan; 2], conditions: Conditions) -> Pair {
    Pair::pokemon(Game::PokemonGen1, plans.clone(), conditions, 1).await
}

#[tokio::test(start_paused = true)]
async fn full_parties_cross_two_bytes_a_trip_and_then_come_from_prediction() {
    let plans = traders(1, [6, 6]);
    let pair = start(&plans, Conditions::new(100, 0.02)).await;
    let entries = pair.finish().await;
    assert_traded(&entries, &plans);
    (0..2).for_each(|pass| assert_exact(&entries, pass));
    assert!(seconds(&entries, 0) < 13.6, "{}", seconds(&entries, 0));
    assert!(seconds(&entries, 1) < 5.0, "{}", seconds(&entries, 1));
    assert_eq!(pair.problems(0) + &pair.problems(1), "");
}

#[tokio::test(start_paused = true)]
async fn empty_slots_widen_the_window() {
    for (seed, counts) in [[5, 5], [1, 1], [3, 4], [5, 1]].into_iter().enumerate() {
        let plans = traders(seed as u64, counts);
        let entries = start(&plans, Conditions::new(100, 0.02)).await.finish().await;
        assert_traded(&entries, &plans);
        (0..2).for_each(|pass| assert_exact(&entries, pass));
        assert!(seconds(&entries, 0) < 5.0, "{counts:?}: {}", seconds(&entries, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_link_rehearses_full_parties() {
    let plans = traders(2, [6, 6]);
    let pair = start(&plans, Conditions::new(500, 0.0)).await;
    let entries = pair.finish().await;
    assert_traded(&entries, &plans);
    assert_eq!([entries[0].refusals, entries[1].refusals], [1, 1]);
    assert!(seconds(&entries, 0) + seconds(&entries, 1) < 11.0);
    assert!(pair.problems(1).contains("rehearsal") && pair.problems(1).contains("Choose CANCEL"));
}

#[tokio::test(start_paused = true)]
async fn a_slow_link_goes_direct_when_that_is_quicker() {
    let plans = traders(3, [6, 5]);
    let entries = start(&plans, Conditions::new(500, 0.0)).await.finish().await;
    assert_traded(&entries, &plans);
    assert_eq!([entries[0].refusals, entries[1].refusals], [0, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_party_reordered_after_the_rehearsal_is_noticed() {
    let mut plans = traders(0, [6, 6]);
    plans[1].reorders = true;
    let pair = start(&plans, Conditions::new(500, 0.0)).await;
    let entries = pair.finish().await;
    plans[1].party.swap(0, 1);
    assert_traded(&entries, &plans);
    assert_eq!(entries[0].refusals, 2);
    assert!(pair.problems(0).contains("Sam's party is not the one that was expected"));
}

#[tokio::test(start_paused = true)]
async fn an_evolution_is_waited_for_and_not_guessed() {
    let mut plans = traders(0, [6, 6]);
    plans[0].party.set_species(0, KADABRA);
    let entries = start(&plans, Conditions::new(100, 0.0)).await.finish().await;
    assert_traded(&entries, &plans);
    assert_exact(&entries, 1);
    assert!(seconds(&entries, 1) < 7.0, "{}", seconds(&entries, 1));
}

#[tokio::test(start_paused = true)]
async fn a_fast_adapter_beats_a_cable_after_a_trade() {
    let pair = Pair::with_pause(
        Game::PokemonGen1,
        traders(4, [6, 6]),
        Conditions::new(100, 0.0),
        1,
        Duration::ZERO,
    );
    let entries = pair.await.finish().await;
    assert_exact(&entries, 1);
    assert!(seconds(&entries, 1) < 2.0);
}

#[tokio::test(start_paused = true)]
async fn one_no_cancels_the_trade_for_both() {
    let mut plans = traders(5, [2, 2]);
    plans[1].confirms = false;
    let pair = start(&plans, Conditions::new(40, 0.0)).await;
    pair.until("Sam's leaving", |pair| pair.entries()[1].done).await;
    assert!(pair.entries().iter().all(|entries| entries.confirming && entries.saves.is_empty()));
}

#[tokio::test(start_paused = true)]
async fn players_can_leave_the_table_and_trade_again() {
    let plans = traders(6, [3, 2]).map(|plan| Plan { sittings: 2, ..plan });
    let entries = start(&plans, Conditions::new(60, 0.0)).await.finish().await;
    (0..4).for_each(|pass| assert_exact(&entries, pass));
    assert_eq!([entries[0].saves.len(), entries[1].saves.len(), entries[0].refusals], [2, 2, 0]);
}

#[tokio::test(start_paused = true)]
async fn pressing_for_different_rooms_at_once_lands_both_in_one() {
    for (hesitation, emulator) in (0..24).step_by(3).zip([false, true].into_iter().cycle()) {
        let [kim, sam] =
            traders(7, [1, 1]).map(|plan| Plan { hesitation: 12, sittings: 0, ..plan });
        let plans = [kim, Plan { battle: true, hesitation, may_drive: emulator, ..sam }];
        let [kim, sam] = start(&plans, Conditions::new(100, 0.0)).await.finish().await;
        assert!(kim.battle_room.is_some());
        assert_eq!(kim.battle_room, sam.battle_room, "after {hesitation} frames");
    }
}

#[tokio::test(start_paused = true)]
async fn one_players_press_takes_both_in() {
    for presser in 0..2 {
        let mut plans =
            traders(7, [1, 1]).map(|plan| Plan { picks_room: false, sittings: 0, ..plan });
        (plans[presser].picks_room, plans[presser].battle) = (true, true);
        let entries = start(&plans, Conditions::new(100, 0.0)).await.finish().await;
        assert_eq!(entries.map(|entries| entries.battle_room), [Some(true); 2]);
    }
}

#[tokio::test(start_paused = true)]
async fn the_time_capsule_trades_with_gen_one() {
    let mut plans = traders(8, [4, 6]);
    plans[1].cartridge = Cartridge::TimeCapsule;
    let entries = Pair::pokemon(Game::TimeCapsule, plans.clone(), Conditions::new(100, 0.0), 1)
        .await
        .finish()
        .await;
    assert_traded(&entries, &plans);
}

#[tokio::test(start_paused = true)]
async fn the_status_and_the_monitor_follow_an_exchange() {
    let pair = start(&traders(9, [6, 6]), Conditions::new(100, 0.0)).await;
    pair.until("half-way", |pair| pair.status(0).progress > Some(0.4)).await;
    let status = pair.status(0);
    assert_eq!(status.phase, Phase::Parties);
    assert!((30..=45).contains(&status.bytes_per_second), "{status:?}");

    let mut csv = Vec::new();
    pair.controls[0].monitor().write_csv(&mut csv).unwrap();
    let csv = String::from_utf8(csv).unwrap();
    assert!(csv.starts_with(
        "version,console,seconds,phase,to_game,from_game,repeat\n1,1,0.0000,Connecting,0x01,0x02,1"
    ));
    assert!(csv.contains(",Random list,0xFD,0xFD,8\n"));
}

#[tokio::test(start_paused = true)]
async fn two_adapters_on_one_computer_trade_with_no_network() {
    let plans = traders(10, [6, 6]);
    let controls = Controls::default();
    let diaries = plans.clone().map(|plan| {
        let (console, diary) = plan.start();
        controls.selection().plugs.push(Arc::new(ModelPlug::new(console, ARDUINO_PAUSE, false)));
        diary
    });
    let session: Box<dyn Session> = Box::new(controls);
    let room =
        sim::Party::gather(&Net::new(Conditions::default(), 1), Kind::GameBoy, [("Kim", session)])
            .await;
    tokio::time::sleep(Duration::from_secs(60)).await;
    let entries = diaries.map(|diary| diary.get().clone());
    assert_traded(&entries, &plans);
    assert!(seconds(&entries, 0) < 4.5);
    assert_eq!(room.seats[0].host.traffic().packets, 0);
}
