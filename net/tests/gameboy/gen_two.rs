//! Gold, Silver and Crystal, and games that do not belong in the room.

use std::time::Duration;

use farcouch_net::gameboy::{Game, Phase};
use farcouch_net::sim::Conditions;
use tokio::time::sleep;

use crate::battles::assert_in_step;
use crate::model::pair::{Pair, assert_exact, assert_traded, seconds};
use crate::model::party::Party;
use crate::model::pokemon::Plan;
use crate::trades::traders;

fn players(counts: [u8; 2]) -> [Plan; 2] {
    [0, 1].map(|side| Plan::new(Party::random(side as u64, counts[side], true)))
}

async fn start(plans: &[Plan; 2], rtt_ms: u64) -> Pair {
    Pair::pokemon(Game::PokemonGen2, plans.clone(), Conditions::new(rtt_ms, 0.02), 1).await
}

#[tokio::test(start_paused = true)]
async fn mail_travels_with_its_holder() {
    for (counts, rtt_ms, refusals) in [([6, 6], 100, 0), ([2, 3], 300, 0), ([6, 6], 500, 1)] {
        let mut plans = players(counts);
        plans[0].party.give_mail(0);
        plans[0].party.give_mail(1);
        plans[1].party.give_mail(1);
        let entries = start(&plans, rtt_ms).await.finish().await;
        assert_traded(&entries, &plans);
        assert_eq!(entries[0].refusals, refusals);
        assert_exact(&entries, refusals + 1);
        assert!(seconds(&entries, refusals + 1) < 8.0, "the exchange after a trade is predicted");
    }
}

#[tokio::test(start_paused = true)]
async fn mail_with_a_control_code_is_kept_out() {
    let mut plans = players([2, 2]);
    plans[1].party.give_mail(0);
    plans[1].party.mail[3] = 0x15;
    let pair = start(&plans, 20).await;
    pair.until_told(0, "the mail of Pokémon 1").await;
    assert!(!pair.entries()[0].passes[0].held.mail.contains(&0x15));
}

#[tokio::test(start_paused = true)]
async fn a_battle_runs_when_one_console_can_be_master() {
    let mut plans = players([3, 3]).map(|plan| Plan { battle: true, sittings: 2, ..plan });
    plans[1].may_drive = true;
    let entries = start(&plans, 100).await.finish().await;
    assert_exact(&entries, 1);
    assert_in_step(&entries, 10);
}

#[tokio::test(start_paused = true)]
async fn a_battle_between_two_adapters_is_turned_away_at_the_desk() {
    let pair = start(&players([1, 1]).map(|plan| Plan { battle: true, ..plan }), 20).await;
    assert_eq!(pair.finish().await.map(|entries| entries.battle_room), [None; 2]);
    assert!(pair.problems(0).contains("needs one Game Boy to drive the clock"));
}

#[tokio::test(start_paused = true)]
async fn a_game_of_the_other_generation_is_named_to_both_players() {
    let plans = [players([1, 1])[0].clone(), traders(0, [1, 1])[1].clone()];
    for (game, words) in [
        (Game::PokemonGen2, "Sam's game is Red, Blue or Yellow"),
        (Game::PokemonGen1, "Kim's game is Gold, Silver or Crystal"),
    ] {
        let pair = Pair::pokemon(game, plans.clone(), Conditions::new(20, 0.0), 1).await;
        pair.until_told(0, words).await;
        pair.until_told(1, words).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_spoiled_console_is_let_back_in_after_a_restart() {
    let plans = players([2, 2]);
    let mut pair = start(&plans, 20).await;
    pair.until("the party block", |pair| pair.entries()[0].in_party_block).await;
    sleep(Duration::from_secs(1)).await;
    pair.plugs[0].bench().hiccup = Duration::from_secs(2);
    pair.until_told(0, "Switch the Game Boy off and on").await;
    pair.plugs[0].bench().console.port.get().unplugged = Some(0xFF);
    pair.until("the handshake", |pair| pair.status(0).phase == Phase::Connecting).await;
    (pair.plugs[0].bench().console, pair.diaries[0]) = plans[0].clone().start();
    assert_traded(&pair.finish().await, &plans);
}
