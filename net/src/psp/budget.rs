//! A limit on a rate that still allows a burst.

use std::time::{Duration, Instant};

/// Each act costs some time, and one may run up to a fixed amount ahead of the clock.
#[derive(Debug)]
pub struct Budget {
    burst: Duration,
    paid_off_at: Option<Instant>,
}

impl Budget {
    pub fn new(burst: Duration) -> Self {
        Self { burst, paid_off_at: None }
    }

    /// When the next act is allowed, which is never before `now`.
    pub fn next_allowed(&self, now: Instant) -> Instant {
        let debt = self.paid_off_at.map_or(Duration::ZERO, |at| at.saturating_duration_since(now));
        now + debt.saturating_sub(self.burst)
    }

    pub fn spend(&mut self, cost: Duration, now: Instant) {
        self.paid_off_at = Some(self.paid_off_at.map_or(now, |at| at.max(now)) + cost);
    }
}
