//! The round trip to a peer and the difference between our clocks, from the timestamps in pings.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::breaker::READING_SPAN;

const MEMORY: Duration = Duration::from_secs(10);
const RECENT: Duration = Duration::from_secs(1);

/// Bounds the work when a peer pings faster than it should.
const MAX_SAMPLES: usize = 256;

/// Microseconds on their owner's clock.
#[derive(Debug, Serialize, Deserialize)]
pub struct Timestamps {
    sent: u64,
    /// The last `sent` that came from the reader, and how long ago it came.
    echo: Option<(u64, u64)>,
}

/// Each leg is its true delay, plus or minus the difference between the clocks.
#[derive(Clone, Copy)]
struct Sample {
    at: Instant,
    out: i128,
    back: i128,
}

/// A summary of the samples.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub median: Duration,
    pub jitter: Duration,
    pub floor: Duration,
    /// How long even the quickest of our recent packets waited in a queue.
    pub queue: Duration,
    pub spike: Duration,
    /// How many microseconds the peer's clock is ahead of ours.
    lead: i128,
}

pub struct RoundTrip {
    epoch: Instant,
    to_echo: Option<(u64, Instant)>,
    samples: VecDeque<Sample>,
    /// The quickest that a packet of ours has ever been. A standing queue outlasts the samples.
    clear_out: Option<Sample>,
    timing: Option<Timing>,
}

impl RoundTrip {
    pub fn new(epoch: Instant) -> Self {
        Self { epoch, to_echo: None, samples: VecDeque::new(), clear_out: None, timing: None }
    }

    pub fn our_clock(&self, at: Instant) -> u64 {
        (at - self.epoch).as_micros() as u64
    }

    /// What the peer's clock shows at `at`.
    pub fn their_clock(&self, at: Instant) -> Option<Duration> {
        Some(micros(i128::from(self.our_clock(at)) + self.timing?.lead))
    }

    /// When the peer's clock showed `theirs`. Never after `now`.
    pub fn instant_of(&self, theirs: u64, now: Instant) -> Instant {
        let age =
            self.their_clock(now).unwrap_or_default().saturating_sub(Duration::from_micros(theirs));
        now.checked_sub(age).unwrap_or(self.epoch)
    }

    pub fn timing(&self) -> Option<Timing> {
        self.timing
    }

    pub fn timestamps(&self, now: Instant) -> Timestamps {
        let echo = self.to_echo.map(|(sent, came)| (sent, (now - came).as_micros() as u64));
        Timestamps { sent: self.our_clock(now), echo }
    }

    pub fn handle_timestamps(&mut self, Timestamps { sent, echo }: Timestamps, now: Instant) {
        self.to_echo = Some((sent, now));
        let Some((ours, held)) = echo else { return };
        let [sent, ours, held, came] = [sent, ours, held, self.our_clock(now)].map(i128::from);
        let sample = Sample { at: now, out: sent - held - ours, back: came - sent };
        self.samples.push_back(sample);
        // It gives way by 1 ms a second, for the drift of the clocks and for routes that lengthen.
        let aged =
            self.clear_out.map_or(sample.out, |old| old.out + (now - old.at).as_millis() as i128);
        self.clear_out = Some(Sample { out: aged.min(sample.out), ..sample });
        let excess = self.samples.len().saturating_sub(MAX_SAMPLES);
        let expired = self.samples.partition_point(|sample| sample.at + MEMORY < now);
        self.samples.drain(..excess.max(expired));
        self.timing = self.summarise(now);
    }

    /// Forgets the samples, which were of another route.
    pub fn restart(&mut self) {
        self.samples.clear();
        self.clear_out = None;
    }

    fn summarise(&self, now: Instant) -> Option<Timing> {
        let mut all: Vec<_> =
            self.samples.iter().map(|sample| micros(sample.out + sample.back)).collect();
        let mut recent =
            all[self.samples.partition_point(|sample| sample.at + RECENT < now)..].to_vec();
        let steps: Duration = recent.windows(2).map(|pair| pair[0].abs_diff(pair[1])).sum();
        all.sort_unstable();
        recent.sort_unstable();
        // The quickest packet each way is the one that met no queue.
        let out = self.samples.iter().map(|sample| sample.out).min()?;
        let back = self.samples.iter().map(|sample| sample.back).min()?;
        let recent_samples = self.samples.iter().filter(|sample| sample.at + READING_SPAN >= now);
        let recent_out = recent_samples.clone().map(|sample| sample.out).min()?;
        let recent_back = recent_samples.map(|sample| sample.back).min()?;
        Some(Timing {
            median: *recent.get(recent.len() / 2)?,
            jitter: steps / (recent.len() as u32 - 1).max(1),
            floor: micros(recent_out + recent_back),
            queue: micros(recent_out - self.clear_out?.out),
            spike: all[all.len() * 95 / 100],
            lead: (out - back) / 2,
        })
    }
}

/// Clamped to about 35 years, so that no sum of a peer's figures can overflow.
fn micros(count: i128) -> Duration {
    Duration::from_micros(count.clamp(0, 1 << 50) as u64)
}
