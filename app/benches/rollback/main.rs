//! Times rollback rooms beside GGRS, in real time, over a link with a round trip of 100 ms.
//!
//! `cargo bench --bench rollback` takes about three minutes.

#![allow(clippy::unwrap_used)]

mod engine;
mod peer;
mod product;
#[allow(dead_code)]
#[path = "../../tests/rollback/rig.rs"]
mod rig;

use std::time::Duration;
use std::{panic, thread};

const ONE_WAY: Duration = Duration::from_millis(50);
const FRAME: Duration = Duration::from_nanos(16_666_667);
const LOSS: f64 = 0.05;
/// An input changes on one frame in this many.
const CHANGE_ODDS: u32 = 6;
const LONG: Duration = Duration::from_secs(60);
const SHORT: Duration = Duration::from_secs(20);

/// In milliseconds.
fn percentile(times: &[Duration], share: f64) -> f64 {
    let mut times = times.to_vec();
    times.sort();
    times[((times.len() - 1) as f64 * share).round() as usize].as_secs_f64() * 1e3
}

fn row(what: &str, ggrs: &str, ours: &str) {
    println!("| {what:<56} | {ggrs:>12} | {ours:>20} |");
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// What becomes of GGRS in a mishap.
fn fate(terms: peer::Terms) -> String {
    let report = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let outcome = thread::spawn(move || peer::play(terms)).join();
    panic::set_hook(report);
    outcome.map_or("panics".into(), |outcome| percent(outcome.speed))
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let usual =
        peer::Terms { players: 2, prediction: 8, delay: 2, loss: LOSS, time: LONG, mishap: None };
    row("100 ms round trip, delay 2, 5% loss", "GGRS 0.13", "Farcouch");

    let theirs = thread::spawn(move || peer::play(usual));
    let ours = engine::play(LONG, false).await;
    let theirs = theirs.join().unwrap();
    for (name, share) in [("median", 0.5), ("99th percentile", 0.99)] {
        let [theirs, ours] = [&theirs.lateness, &ours.lateness]
            .map(|times| format!("{:.1} ms", percentile(times, share)));
        row(&format!("A changed input's lateness, {name}"), &theirs, &ours);
    }

    let ours = product::presses().await;
    let [their_bytes, our_bytes] =
        [theirs.bytes_a_second, ours.bytes_a_second].map(|bytes| format!("{:.2} kB", bytes / 1e3));
    row("Bytes a second each way, with headers", &their_bytes, &our_bytes);
    row("Speed", &percent(theirs.speed), &percent(ours.speed));
    row(
        "Presses that reached both cores",
        "",
        &format!("{} of {}", ours.to_other.len(), ours.made),
    );
    row(
        "A press to one's own core, median",
        "",
        &format!("{:.1} ms", percentile(&ours.to_own, 0.5)),
    );
    row(
        "A press to the other core, 99th percentile",
        "",
        &format!("{:.1} ms", percentile(&ours.to_other, 0.99)),
    );

    let lockstep = peer::Terms { prediction: 0, delay: 4, time: SHORT, ..usual };
    let theirs =
        [0.0, LOSS].map(|loss| thread::spawn(move || peer::play(peer::Terms { loss, ..lockstep })));
    let ours: [f64; 2] = tokio::join!(product::lockstep(0.0), product::lockstep(LOSS)).into();
    for ((loss, theirs), ours) in ["no", "5%"].into_iter().zip(theirs).zip(ours) {
        row(
            &format!("Lockstep speed at delay 4, {loss} loss"),
            &percent(theirs.join().unwrap().speed),
            &percent(ours),
        );
    }

    let brief = peer::Terms { time: Duration::from_secs(6), ..usual };
    let theirs = fate(peer::Terms { players: 4, mishap: Some(peer::Mishap::Vanishing), ..brief });
    row("Speed after a player of 4 vanishes", &theirs, &percent(product::after_vanishing().await));
    let theirs = fate(peer::Terms { mishap: Some(peer::Mishap::Malformed), ..brief });
    row(
        "Speed among malformed packets",
        &theirs,
        &percent(engine::play(brief.time, true).await.speed),
    );
}
