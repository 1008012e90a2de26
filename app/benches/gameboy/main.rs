//! Times Pokémon exchanges beside a relay that takes a round trip for each byte, as GBPlay does.
//!
//! Both run between the tests' model consoles, over real QUIC on the simulated network, in virtual time.
//! So the figures are those of the protocols and the adapter, and do not depend on this computer.
#![allow(clippy::unwrap_used)]

#[path = "../../../net/tests/gameboy/model/mod.rs"]
mod model;

use std::time::Duration;

use farcouch_net::gameboy::{Cable, Clock, Game};
use farcouch_net::sim::{self, Conditions, Net};
use farcouch_net::{Event, Link, Way};
use model::cable::{ARDUINO_PAUSE, ModelPlug};
use model::pair::{Pair, assert_exact, assert_traded, seconds};
use model::party::Party;
use model::pokemon::Plan;

const SEEDS: u64 = 5;

/// Party sizes, round trip in milliseconds, loss, and the adapter's pause.
const CASES: [([u8; 2], u64, f64, Duration); 8] = [
    ([6, 6], 20, 0.0, ARDUINO_PAUSE),
    ([6, 6], 100, 0.02, ARDUINO_PAUSE),
    ([5, 5], 100, 0.02, ARDUINO_PAUSE),
    ([6, 6], 100, 0.02, Duration::ZERO),
    ([6, 6], 250, 0.05, ARDUINO_PAUSE),
    ([6, 2], 250, 0.05, ARDUINO_PAUSE),
    ([6, 6], 500, 0.0, ARDUINO_PAUSE),
    ([3, 3], 500, 0.0, ARDUINO_PAUSE),
];

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() {
    println!(
        "Seconds for the sync and three blocks, the worst of {SEEDS} seeds. A rehearsal counts, less the player's time."
    );
    println!("Parties  Round trip  Loss  Pause  Byte relay  Farcouch  Passes  After a trade");
    for (counts, rtt_ms, loss, pause) in CASES {
        let conditions = Conditions::new(rtt_ms, loss);
        let (mut relay, mut first, mut after, mut passes) = (0.0_f64, 0.0_f64, 0.0_f64, 0);
        for seed in 0..SEEDS {
            let plans = [0, 1]
                .map(|side| Plan::new(Party::random(2 * seed + side as u64, counts[side], false)));
            let entries =
                Pair::with_pause(Game::PokemonGen1, plans.clone(), conditions, seed, pause)
                    .await
                    .finish()
                    .await;
            let accepted = entries[0].refusals;
            assert_traded(&entries, &plans);
            assert_exact(&entries, accepted + 1);
            first = first.max((0..=accepted).map(|pass| seconds(&entries, pass)).sum());
            after = after.max(seconds(&entries, accepted + 1));
            passes = passes.max(accepted + 1);
            relay = relay.max(relay_bytes(plans, Net::new(conditions, seed), pause).await);
        }
        let ([ours, theirs], loss, pause) = (counts, loss * 100.0, pause.as_millis());
        println!(
            "{ours} v {theirs}    {rtt_ms:7} ms  {loss:3.0}%  {pause:2} ms  {relay:10.1}  {first:8.1}  {passes:6}  {after:13.1}"
        );
    }
}

/// The baseline. It has the same transport, so it too loses no time to loss.
async fn relay_bytes(plans: [Plan; 2], net: Net, pause: Duration) -> f64 {
    let (_room, links) = sim::Party::of_links(&net, 2).await;
    let [(mut first, first_diary), (mut second, second_diary)] = plans.map(|plan| {
        let (console, diary) = plan.start_at_table();
        (ModelPlug::new(console, pause, false), diary)
    });
    let mut byte = 0;
    while first_diary.get().passes.is_empty() || second_diary.get().passes.is_empty() {
        byte = pass_on(&mut first, byte, &links[0], &links[1]).await;
        byte = pass_on(&mut second, byte, &links[1], &links[0]).await;
    }
    seconds(&[first_diary.get().clone(), second_diary.get().clone()], 0)
}

/// Feeds `byte` to a console, and carries its reply across the network.
async fn pass_on(cable: &mut ModelPlug, byte: u8, from: &Link, to: &Link) -> u8 {
    let transfer = cable.exchange(Some((byte, Clock::Ours { rest: Duration::ZERO }))).await;
    from.send(to.me(), Way::Urgent, vec![transfer.unwrap().unwrap().reply]).unwrap();
    loop {
        if let Event::Message { bytes, .. } = to.next().await {
            return bytes[0];
        }
    }
}
