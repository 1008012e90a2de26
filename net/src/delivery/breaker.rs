//! Sheds repeats when they are the cause of loss.
//!
//! Repeats cure random loss and worsen loss at a bottleneck, and one reading cannot tell the two
//! apart. So when a link looks strained we try it without repeats, and keep them off if that helped.
//! If it stays full even so, values are thinned until they fit.

use std::time::{Duration, Instant};

/// How far back a reading looks.
pub const READING_SPAN: Duration = Duration::from_millis(1500);

/// A reading's span, plus time for queues to drain and reports to return.
const TRIAL: Duration = Duration::from_millis(2500);

/// How long repeats stay off the first time, and at most when they are guilty again and again.
const SHED: (Duration, Duration) = (Duration::from_secs(10), Duration::from_secs(160));

/// How long a link that is as bad without repeats is spared further trials.
const ACQUITTAL: Duration = Duration::from_secs(60);

const HEAVY_LOSS: f32 = 0.12;
const LONG_QUEUE: Duration = Duration::from_millis(30);
const VALUE_GAPS: (Duration, Duration) = (Duration::from_millis(25), Duration::from_millis(400));

/// The state of our sending direction.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub loss: f32,
    /// How much longer than the link's floor even the quickest recent round trip took.
    pub queue: Duration,
    pub repeating: bool,
}

impl Reading {
    fn is_strained(self) -> bool {
        self.loss > HEAVY_LOSS || self.queue > LONG_QUEUE
    }

    fn is_clearly_worse_than(self, other: Self) -> bool {
        self.loss > other.loss * 1.5 + 0.04 || self.queue > other.queue * 2 + LONG_QUEUE / 2
    }
}

enum State {
    Closed,
    Trial { before: Reading, until: Instant },
    Shed { until: Instant },
    Acquitted { usual: Reading, until: Instant },
}

pub struct Breaker {
    state: State,
    next_shed: Duration,
    value_gap: Duration,
    gap_changed: Instant,
}

impl Breaker {
    pub fn new(now: Instant) -> Self {
        Self {
            state: State::Closed,
            next_shed: SHED.0,
            value_gap: Duration::ZERO,
            gap_changed: now,
        }
    }

    pub fn allows_repeats(&self) -> bool {
        matches!(self.state, State::Closed | State::Acquitted { .. }) && self.value_gap.is_zero()
    }

    /// The least time between two values of [`Way::Latest`](super::Way::Latest).
    pub fn value_gap(&self) -> Duration {
        self.value_gap
    }

    pub fn handle_reading(&mut self, reading: Reading, now: Instant) {
        let suspect = reading.repeating && reading.is_strained();
        let trial = State::Trial { before: reading, until: now + TRIAL };
        match self.state {
            State::Closed if suspect => self.state = trial,
            State::Acquitted { usual, .. } if suspect && reading.is_clearly_worse_than(usual) => {
                self.state = trial;
            }
            State::Trial { before, until } if until <= now => self.judge(before, reading, now),
            State::Shed { until } | State::Acquitted { until, .. } if until <= now => {
                self.state = State::Closed;
            }
            _ => {}
        }
        self.thin(reading, now);
    }

    fn judge(&mut self, before: Reading, after: Reading, now: Instant) {
        if before.is_clearly_worse_than(after) || after.queue > LONG_QUEUE {
            self.state = State::Shed { until: now + self.next_shed };
            self.next_shed = SHED.1.min(self.next_shed * 2);
        } else {
            self.state = State::Acquitted { usual: after, until: now + ACQUITTAL };
            self.next_shed = SHED.0;
        }
    }

    fn thin(&mut self, reading: Reading, now: Instant) {
        let settled = |wait| now >= self.gap_changed + wait;
        let on_trial = matches!(self.state, State::Trial { .. });
        let full = reading.loss > HEAVY_LOSS && reading.queue > LONG_QUEUE;
        self.value_gap = if full && !on_trial && !reading.repeating && settled(TRIAL) {
            (self.value_gap * 3 / 2).clamp(VALUE_GAPS.0, VALUE_GAPS.1)
        } else if reading.queue <= LONG_QUEUE && !self.value_gap.is_zero() && settled(SHED.0) {
            Some(self.value_gap * 4 / 5).filter(|gap| *gap >= VALUE_GAPS.0).unwrap_or_default()
        } else {
            return;
        };
        self.gap_changed = now;
    }
}
