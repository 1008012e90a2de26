//! Sheds repeats when they are the cause of loss.
//!
//! Repeats cure random loss and worsen loss at a bottleneck, and one reading cannot tell the two
//! apart. So on a strained link we try sending less, and keep to that only if it helped. The first
//! step drops the repeats. If the link is full even so, further steps thin out the values.

use std::time::{Duration, Instant};

use super::loss::Tally;

/// How far back a reading looks. Strain must last this long too, so that bad luck starts no trial.
pub const READING_SPAN: Duration = Duration::from_millis(1500);

/// A reading's span, plus time for queues to drain and reports to return.
const TRIAL: Duration = Duration::from_millis(2500);

/// How long a step that helped is kept: at first, and at most when it is needed again and again.
const HOLDS: (Duration, Duration) = (Duration::from_secs(10), Duration::from_secs(160));

/// How long a link that no step helped is spared further trials.
const ACQUITTAL: Duration = Duration::from_secs(60);

const HEAVY_LOSS: f32 = 0.09;
const LONG_QUEUE: Duration = Duration::from_millis(30);

/// The least milliseconds between two values at each step. Only step 0 has repeats.
const VALUE_GAPS: [u64; 6] = [0, 0, 50, 100, 200, 400];

/// The state of our sending direction.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub tally: Tally,
    /// How long even the quickest recent packet waited in a queue.
    pub queue: Duration,
    /// We have real-time traffic.
    pub sending: bool,
    /// The loss calls for repeats.
    pub wants_repeats: bool,
}

impl Reading {
    fn is_lossy(self) -> bool {
        self.tally.share() - 2.0 * standard_error(self.tally.share(), &[self.tally]) > HEAVY_LOSS
    }

    fn is_clearly_worse_than(self, other: Self) -> bool {
        let (ours, theirs) = (self.tally.share(), other.tally.share());
        let chance = standard_error(ours.midpoint(theirs), &[self.tally, other.tally]);
        ours - theirs > 3.0 * chance || self.queue > other.queue * 2 + LONG_QUEUE / 2
    }
}

/// How far the loss in one tally, or the difference between two, strays by chance at this `share`.
fn standard_error(share: f32, tallies: &[Tally]) -> f32 {
    tallies
        .iter()
        .map(|tally| share * (1.0 - share) / tally.packets.max(1) as f32)
        .sum::<f32>()
        .sqrt()
}

struct Trial {
    from_step: usize,
    before: Reading,
    until: Instant,
}

pub struct Breaker {
    step: usize,
    trial: Option<Trial>,
    calm_at: Instant,
    /// How bad the link is through no fault of ours, and until when we believe that.
    usual: Option<(Reading, Instant)>,
    relax_at: Instant,
    hold: Duration,
}

impl Breaker {
    pub fn new(now: Instant) -> Self {
        Self { step: 0, trial: None, calm_at: now, usual: None, relax_at: now, hold: HOLDS.0 }
    }

    pub fn allows_repeats(&self) -> bool {
        self.step == 0
    }

    /// The least time between two values of [`Way::Latest`](super::Way::Latest).
    pub fn value_gap(&self) -> Duration {
        Duration::from_millis(VALUE_GAPS[self.step])
    }

    /// Whether thinning the values has proved necessary.
    pub fn is_overloaded(&self) -> bool {
        VALUE_GAPS[self.trial.as_ref().map_or(self.step, |trial| trial.from_step)] > 0
    }

    pub fn handle_reading(&mut self, reading: Reading, now: Instant) {
        if self.trial.is_some() {
            if let Some(trial) = self.trial.take_if(|trial| trial.until <= now) {
                self.judge(&trial, reading, now);
            }
        } else if let Some(step) = self.step_to_try(reading, now) {
            let is_relapse = self.hold > HOLDS.0;
            if is_relapse || self.calm_at + READING_SPAN <= now {
                self.trial =
                    Some(Trial { from_step: self.step, before: reading, until: now + TRIAL });
                self.step = step;
            }
        } else {
            self.calm_at = now;
            self.relax(now);
        }
    }

    fn step_to_try(&self, reading: Reading, now: Instant) -> Option<usize> {
        let is_usual = |(usual, until)| now < until && !reading.is_clearly_worse_than(usual);
        if !reading.sending || self.usual.is_some_and(is_usual) {
            return None;
        }
        let (lossy, queued) = (reading.is_lossy(), reading.queue > LONG_QUEUE);
        if self.step == 0 && reading.wants_repeats {
            (lossy || queued).then_some(1)
        } else {
            Some(self.step.max(1) + 1).filter(|step| lossy && queued && *step < VALUE_GAPS.len())
        }
    }

    fn judge(&mut self, trial: &Trial, after: Reading, now: Instant) {
        if trial.before.is_clearly_worse_than(after) {
            self.relax_at = now + self.hold;
            self.hold = HOLDS.1.min(self.hold * 2);
        } else {
            self.step = trial.from_step;
            self.usual = Some((after, now + ACQUITTAL));
        }
    }

    fn relax(&mut self, now: Instant) {
        if self.relax_at <= now {
            self.relax_at = now + HOLDS.0;
            match self.step.checked_sub(1) {
                Some(step) => self.step = step,
                None => self.hold = HOLDS.0,
            }
        }
    }
}
