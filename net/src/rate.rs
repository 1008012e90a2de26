//! Flood limits.

use std::time::{Duration, Instant};

/// So much a second, after a burst.
#[derive(Clone, Copy, Debug)]
pub struct Rate {
    pub per_second: u32,
    pub burst: u32,
}

/// One party's use of a [`Rate`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Meter {
    paid_off: Option<Instant>,
}

impl Meter {
    /// Whether `units` more are within `rate`, counting them if so.
    pub fn allows(&mut self, rate: Rate, units: u32, now: Instant) -> bool {
        let cost = |units: u32| Duration::from_secs(units.into()) / rate.per_second;
        let paid_off = self.paid_off.map_or(now, |at| at.max(now)) + cost(units);
        let allowed = paid_off <= now + cost(rate.burst);
        if allowed {
            self.paid_off = Some(paid_off);
        }
        allowed
    }

    /// Whether it is as good as new.
    pub fn is_idle(&self, now: Instant) -> bool {
        self.paid_off.is_none_or(|at| at <= now)
    }
}
