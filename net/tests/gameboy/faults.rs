//! Outages, hostile parties and broken cables: whatever happens, no console saves a damaged Pokémon.

use std::time::Duration;

use farcouch_net::Command;
use farcouch_net::gameboy::{CableError, Game, Phase};
use farcouch_net::sim::Conditions;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tokio::time::sleep;

use crate::model::pair::{Pair, assert_exact, assert_traded, seconds};
use crate::model::party::Party;
use crate::model::pokemon::Cartridge;
use crate::trades::{start, traders};

async fn reach_party_block(pair: &Pair, pass: usize) {
    let in_block =
        |pair: &Pair| pair.entries().iter().all(|it| it.in_party_block && it.passes.len() == pass);
    pair.until("the party block", in_block).await;
}

#[tokio::test(start_paused = true)]
async fn seeded_parties_survive_losses_and_outages() {
    for seed in 0..16 {
        println!("seed {seed}");
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut plans = traders(seed, [(); 2].map(|()| random.random_range(1..=8).min(6)));
        plans[0].may_drive = seed % 4 == 0;
        let conditions =
            Conditions::new(random.random_range(10..300), random.random_range(0.0..0.1));
        let pair =
            Pair::pokemon(Game::PokemonGen1, plans.clone(), conditions.with_jitter(20), seed).await;
        reach_party_block(&pair, 0).await;
        for _ in 0..3 {
            sleep(Duration::from_millis(random.random_range(0..5000))).await;
            pair.net.black_out(Duration::from_millis(random.random_range(300..4000)));
        }
        let entries = pair.finish().await;
        assert_traded(&entries, &plans);
        assert_exact(&entries, entries[0].passes.len() - 1);
    }
}

#[tokio::test(start_paused = true)]
async fn an_outage_makes_the_pass_a_rehearsal_that_no_second_outage_can_hurt() {
    let plans = traders(0, [6, 6]);
    let pair = start(&plans, Conditions::new(100, 0.0)).await;
    for pass in 0..2 {
        reach_party_block(&pair, pass).await;
        sleep(Duration::from_secs(1)).await;
        pair.net.black_out(Duration::from_secs(2 + 3 * pass as u64));
    }
    let entries = pair.finish().await;
    assert_traded(&entries, &plans);
    assert_eq!([entries[0].refusals, entries[1].refusals], [1, 1]);
    assert!(seconds(&entries, 1) < 4.6);
    assert!(pair.problems(0).contains("Sam's party did not reach Kim in time. Choose CANCEL."));
}

#[tokio::test(start_paused = true)]
async fn spare_fillers_ride_out_an_outage() {
    let plans = traders(0, [4, 4]);
    let pair = start(&plans, Conditions::new(100, 0.0)).await;
    reach_party_block(&pair, 0).await;
    sleep(Duration::from_secs(1)).await;
    pair.net.black_out(Duration::from_secs(3));
    let entries = pair.finish().await;
    assert_traded(&entries, &plans);
    assert_eq!(entries[0].refusals, 0);
}

#[tokio::test(start_paused = true)]
async fn a_harmful_party_never_reaches_the_console() {
    type Harm = fn(&mut Party);
    let harms: [(Harm, &str); 8] = [
        (|party| party.bytes[..11].fill(0x80), "the trainer's name has no end"),
        (|party| party.bytes[1] = 0x00, "the trainer's name has no end or holds a control code"),
        (|party| party.bytes[11] = 200, "it claims to have 200 Pokémon"),
        (|party| party.bytes[14] = 0x01, "its list of species has no end"),
        (|party| party.set_species(1, 0x1F), "Pokémon 2 is a glitch species"),
        (|party| party.record(0)[0] ^= 0x40, "Pokémon 1 is a glitch species"),
        (|party| party.record(1)[9] = 0xA6, "Pokémon 2 has a glitch move"),
        (|party| party.bytes[360..371].fill(0x80), "a name of Pokémon 2 has no end"),
    ];
    for (harm, words) in harms {
        let mut plans = traders(0, [2, 2]);
        harm(&mut plans[1].party);
        let pair = start(&plans, Conditions::new(20, 0.0)).await;
        pair.until("a second refusal", |pair| pair.entries()[0].refusals == 2).await;
        let [kim, sam] = pair.entries();
        assert!(!kim.crashed && kim.saves.is_empty() && sam.saves.is_empty(), "{words}");
        for side in 0..2 {
            pair.until_told(
                side,
                &format!("Sam's party was not let into Kim's game, because {words}"),
            )
            .await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_patch_list_that_points_outside_the_party_is_not_fed() {
    for offset in [0x30, 0x01] {
        let mut plans = traders(0, [6, 6]);
        plans[1].stray_patch = Some(offset);
        let pair = start(&plans, Conditions::new(20, 0.0)).await;
        pair.until_told(0, "patch list").await;
        assert!(!pair.entries()[0].crashed);
    }
}

#[tokio::test(start_paused = true)]
async fn an_offer_of_an_empty_slot_is_never_passed_on() {
    let mut plans = traders(0, [2, 2]);
    plans[1].offer = 4;
    let pair = start(&plans, Conditions::new(20, 0.0)).await;
    sleep(Duration::from_secs(60)).await;
    assert!(pair.entries().iter().all(|entries| entries.passes.len() == 1 && !entries.confirming));
}

#[tokio::test(start_paused = true)]
async fn a_japanese_game_is_named_and_never_acts_on_a_western_party() {
    let mut plans = traders(0, [3, 3]);
    plans[1].cartridge = Cartridge::Japanese;
    let pair = start(&plans, Conditions::new(20, 0.0)).await;
    for side in 0..2 {
        pair.until_told(side, "Sam's game is a Japanese edition").await;
    }
    sleep(Duration::from_secs(30)).await;
    let [kim, sam] = pair.entries();
    assert!(!kim.crashed && sam.passes.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_computer_that_hangs_inside_a_block_spoils_no_save_and_a_reset_mends_it() {
    let plans = traders(0, [6, 6]);
    let mut pair = start(&plans, Conditions::new(40, 0.0)).await;
    reach_party_block(&pair, 0).await;
    sleep(Duration::from_secs(1)).await;
    pair.plugs[0].bench().hiccup = Duration::from_millis(1300);
    pair.until_told(0, "Switch the Game Boy off and on").await;
    sleep(Duration::from_secs(30)).await;
    assert!(pair.entries()[0].passes.is_empty(), "the game must not get as far as using the party");

    (pair.plugs[0].bench().console, pair.diaries[0]) = plans[0].clone().start();
    assert_traded(&pair.finish().await, &plans);
}

#[tokio::test(start_paused = true)]
async fn a_confirmation_is_refused_when_the_other_player_has_left() {
    let mut plans = traders(0, [2, 2]);
    plans[1].hesitation = 300;
    let pair = start(&plans, Conditions::new(40, 0.0)).await;
    pair.until("the question", |pair| pair.entries()[1].confirming).await;
    pair.client(1).send(Command::Leave);
    pair.until("Kim's leaving the table", |pair| pair.entries()[0].refusals == 1).await;
    assert!(pair.entries()[0].saves.is_empty());
    assert!(pair.problems(0).contains("Sam has left the table"));
}

#[tokio::test(start_paused = true)]
async fn a_game_does_not_save_until_the_other_has_traded_too() {
    let mut plans = traders(0, [2, 2]);
    plans[1].animation = 100_000;
    let pair = start(&plans, Conditions::new(40, 0.0)).await;
    pair.until("the animation", |pair| pair.status(1).phase == Phase::Trading).await;
    pair.client(1).send(Command::Leave);
    pair.until_told(0, "Sam left before the trade was complete").await;
    sleep(Duration::from_secs(30)).await;
    assert!(pair.entries()[0].saves.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_stall_names_whose_console_stopped_and_clears_when_it_is_back() {
    let plans = traders(0, [2, 2]);
    let pair = start(&plans, Conditions::new(100, 0.0)).await;
    pair.until("the offers", |pair| pair.status(1).phase == Phase::Offering).await;
    pair.plugs[1].bench().console.port.get().unplugged = Some(0xFF);
    for side in 0..2 {
        assert!(
            pair.until_told(side, "Sam's Game Boy has stopped answering").await
                < Duration::from_secs(5)
        );
    }
    pair.plugs[1].bench().console.port.get().unplugged = None;
    assert_traded(&pair.finish().await, &plans);
    assert_eq!(pair.client(0).view().problems, []);
}

#[tokio::test(start_paused = true)]
async fn each_fault_of_an_adapter_has_its_remedy_and_replugging_needs_no_restart() {
    let plans = traders(0, [2, 2]);
    let pair = start(&plans, Conditions::new(20, 0.0)).await;
    pair.until("the offers", |pair| pair.status(0).phase == Phase::Offering).await;
    for (fault, words) in [
        (CableError::Unplugged, "is unplugged. Plug it in"),
        (CableError::Busy, "in use by another program. Close"),
        (CableError::Forbidden, "may not be opened by this user. Install"),
        (CableError::Silent, "does not answer. Check"),
    ] {
        pair.plugs[0].bench().fault = Some(fault);
        pair.until_told(0, words).await;
    }
    pair.until_told(1, "Kim's Game Boy has lost its adapter").await;
    pair.plugs[0].bench().fault = None;
    assert_traded(&pair.finish().await, &plans);
}

/// Lets a console's link cable slip out for a while.
async fn slip(pair: &Pair, side: usize, blank: u8, time: Duration) {
    pair.plugs[side].bench().console.port.get().unplugged = Some(blank);
    sleep(time).await;
    pair.plugs[side].bench().console.port.get().unplugged = None;
}

#[tokio::test(start_paused = true)]
async fn a_refusal_that_the_console_missed_is_not_followed_by_an_answer_that_completes_the_trade() {
    for blank in [0x00, 0xFF] {
        let mut plans = traders(0, [3, 3]);
        plans[1].hesitation = 300;
        let pair = start(&plans, Conditions::new(40, 0.0)).await;
        pair.until("Kim's yes", |pair| {
            pair.status(0).phase == Phase::Confirming && pair.status(0).advice.contains("Sam")
        })
        .await;
        pair.client(1).send(Command::Leave);
        slip(&pair, 0, blank, Duration::from_secs(3)).await;
        pair.until("Kim's leaving the table", |pair| {
            pair.entries()[0].refusals + pair.entries()[0].saves.len() > 0
        })
        .await;
        assert!(pair.entries()[0].saves.is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn a_cable_that_slips_at_any_moment_of_an_exchange_damages_nothing() {
    for after_ms in (2300..2900).step_by(50) {
        let plans = traders(0, [6, 6]);
        let pair = start(&plans, Conditions::new(4, 0.0)).await;
        reach_party_block(&pair, 0).await;
        sleep(Duration::from_millis(after_ms)).await;
        slip(&pair, 0, 0xFF, Duration::from_millis(15)).await;
        pair.until_told(1, "Choose CANCEL").await;
        sleep(Duration::from_secs(10)).await;
        assert!(
            pair.entries().iter().all(|it| !it.confirming && !it.crashed),
            "after {after_ms} ms"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn an_emulator_that_freezes_while_it_waits_is_named() {
    let mut plans = traders(0, [2, 2]);
    (plans[0].may_drive, plans[1].hesitation) = (true, 600);
    let pair = start(&plans, Conditions::new(20, 0.0)).await;
    pair.until("Kim's wait", |pair| pair.status(0).advice.contains("to use the table")).await;
    pair.plugs[0].bench().console = crate::model::Console::new(async |_| {});
    assert!(
        pair.until_told(1, "Kim's Game Boy has stopped answering").await < Duration::from_secs(5)
    );
}
