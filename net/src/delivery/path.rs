//! What pings tell of the link to one peer, and how many repeats that calls for.

use std::time::{Duration, Instant};

use super::Quality;
use super::breaker::{Breaker, READING_SPAN, Reading};
use super::loss::{self, Counter, History};
use super::packet::Ping;
use super::repeats;
use super::round_trip::RoundTrip;

/// Five pings in a row do not go missing by chance.
const OUTAGE: Duration = Duration::from_millis(500);

pub struct Path {
    pub round_trip: RoundTrip,
    pub breaker: Breaker,
    pub heard_at: Instant,
    counter: Counter,
    inbound: History,
    outbound: History,
    wanted_repeats: usize,
}

impl Path {
    pub fn new(epoch: Instant, now: Instant) -> Self {
        Self {
            round_trip: RoundTrip::new(epoch),
            breaker: Breaker::new(now),
            heard_at: now,
            counter: Counter::default(),
            inbound: History::default(),
            outbound: History::default(),
            wanted_repeats: repeats::wanted_for(loss::Tally::default()),
        }
    }

    pub fn is_out(&self, now: Instant) -> bool {
        now > self.heard_at + OUTAGE
    }

    pub fn handle_packet(&mut self, number: u64, now: Instant) {
        self.counter.handle_packet(number, self.is_out(now), now);
        self.heard_at = now;
    }

    pub fn ping(&mut self, chunks: [u64; 2], now: Instant) -> Ping {
        let tally = self.counter.tally(now);
        self.inbound.record(tally, now);
        Ping { times: self.round_trip.timestamps(now), tally, chunks }
    }

    /// `sending` says whether we have real-time traffic, and so anything to repeat.
    pub fn handle_ping(&mut self, ping: Ping, sending: bool, now: Instant) {
        self.round_trip.handle_timestamps(ping.times, now);
        self.outbound.record(ping.tally, now);
        let [recent, steady] =
            [READING_SPAN, loss::MEMORY].map(|span| self.outbound.over(span, now));

        self.wanted_repeats = repeats::wanted_for(steady);

        if let Some(timing) = self.round_trip.timing() {
            let wants_repeats = self.wanted_repeats > 0;
            self.breaker.handle_reading(
                Reading { tally: recent, queue: timing.queue, sending, wants_repeats },
                now,
            );
        }
    }

    /// How many times to repeat news now: `least` even on a clean link, none on a strained one.
    pub fn repeats(&self, least: usize, now: Instant) -> usize {
        let allowed = self.breaker.allows_repeats() && !self.is_out(now);
        if allowed { self.wanted_repeats.max(least) } else { 0 }
    }

    pub fn quality(&self, now: Instant) -> Option<Quality> {
        let timing = self.round_trip.timing()?;
        let loss = |span| self.inbound.over(span, now).share();
        let second = Duration::from_secs(1);
        Some(Quality {
            rtt: timing.median,
            jitter: timing.jitter,
            floor: timing.floor,
            spike: timing.spike,
            loss: if now > self.heard_at + second { 1.0 } else { loss(second) },
            steady_loss: loss(loss::MEMORY),
            repeats: self.repeats(0, now),
            overloaded: self.breaker.is_overloaded(),
        })
    }
}
