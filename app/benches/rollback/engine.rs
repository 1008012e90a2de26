//! Our engine on real rooms and QUIC with no game, so that each input's arrival can be timed.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

use farcouch_net::sim::Party;
use farcouch_net::{Event, Link, Way};
use farcouch_rollback::{Config, Engine, Seat};
use rand::prelude::*;

use crate::{CHANGE_ODDS, FRAME, ONE_WAY, rig};

/// A number that is cut off, an input of four gigabytes, and 200 frames at once.
const MALFORMED: [&[u8]; 3] = [&[1, 0x80], &[1, 0xFF, 0xFF, 0xFF, 0xFF, 0x0F], &[0; 200]];

pub struct Outcome {
    pub lateness: Vec<Duration>,
    pub speed: f64,
}

/// For each message on its way: when it was sent, if it holds a changed input.
type Flying = RefCell<VecDeque<Option<Instant>>>;

pub async fn play(time: Duration, with_malformed: bool) -> Outcome {
    let (_party, links) = Party::of_links(&rig::lossy_net(), 2).await;
    let (flying, start) = ([(); 2].map(|()| Flying::default()), Instant::now());
    let player = |me| player(me, &links, &flying, start..start + time, with_malformed);
    let (one, other) = tokio::join!(player(0), player(1));
    Outcome { lateness: [one.lateness, other.lateness].concat(), speed: one.speed.min(other.speed) }
}

async fn player(
    me: u8,
    links: &[Link],
    flying: &[Flying; 2],
    time: std::ops::Range<Instant>,
    with_malformed: bool,
) -> Outcome {
    let (me, other) = (Seat(me), Seat(1 - me));
    let (link, peer) = (&links[me.index()], links[other.index()].me());
    let config = Config { seats: 2, me, input_size: 2, delay: 2, prediction: 8, frame_time: FRAME };
    let mut engine = Engine::new(config, time.start).unwrap();
    let (mut rng, mut held, mut lateness) =
        (SmallRng::seed_from_u64(me.0.into()), [0; 2], Vec::new());
    let send = |bytes: Vec<u8>, urgent: bool| {
        flying[other.index()].borrow_mut().push_back(urgent.then(Instant::now));
        link.send(peer, if urgent { Way::Urgent } else { Way::Routine }, bytes).unwrap();
    };

    while let Some(now) = Some(Instant::now()).filter(|now| *now < time.end) {
        if engine.needs_input(now) {
            held = if rng.random_ratio(1, CHANGE_ODDS) { rng.random() } else { held };
            engine.handle_input(&held).unwrap();
            if with_malformed && rng.random_ratio(1, 10) {
                send(MALFORMED.choose(&mut rng).unwrap().to_vec(), false);
            }
        }
        let stalled = engine.poll_advance(now).is_none() && engine.due() <= now;
        std::iter::from_fn(|| engine.poll_transmit())
            .for_each(|transmit| send(transmit.bytes, transmit.urgent));

        let deadline = if stalled { time.end } else { engine.due() };
        if let Ok(Event::Message { bytes, .. }) =
            tokio::time::timeout_at(deadline.into(), link.next()).await
        {
            let sent = flying[me.index()].borrow_mut().pop_front().unwrap();
            lateness.extend(sent.map(|sent| sent.elapsed().saturating_sub(ONE_WAY)));
            assert_eq!(
                engine.handle_message(Instant::now(), other, &bytes).is_err(),
                MALFORMED.contains(&&*bytes)
            );
        }
    }
    Outcome { lateness, speed: (FRAME * engine.frame().0).div_duration_f64(time.end - time.start) }
}
