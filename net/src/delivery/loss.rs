//! Packet loss, by our own packet numbers. quinn's figure counts reordering as loss.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

const BATCH: Duration = Duration::from_millis(50);

/// A packet that is later than this is as good as lost.
const SETTLING: Duration = Duration::from_millis(250);

/// How far back a share of loss can be asked for.
pub const MEMORY: Duration = Duration::from_secs(10);

/// Running totals, so that any one report makes up for those that were lost.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub packets: u64,
    pub lost: u64,
}

struct Batch {
    opened: Instant,
    numbers: Range<u64>,
    received: u64,
}

/// Counts the packets that come to us.
#[derive(Default)]
pub struct Counter {
    unsettled: VecDeque<Batch>,
    next_number: u64,
    tally: Tally,
}

impl Counter {
    /// What went missing in an outage says nothing of the link afterwards, and is left out.
    pub fn handle_packet(&mut self, number: u64, after_outage: bool, now: Instant) {
        let end = number.saturating_add(1);
        if number >= self.next_number {
            match self.unsettled.back_mut() {
                Some(batch) if !after_outage && now < batch.opened + BATCH => {
                    batch.numbers.end = end
                }
                _ => {
                    let start = if after_outage { number } else { self.next_number };
                    self.unsettled.push_back(Batch {
                        opened: now,
                        numbers: start..end,
                        received: 0,
                    });
                }
            }
            self.next_number = end;
        }
        if let Some(batch) =
            self.unsettled.iter_mut().rfind(|batch| batch.numbers.contains(&number))
        {
            batch.received += 1;
        }
    }

    pub fn tally(&mut self, now: Instant) -> Tally {
        while let Some(batch) = self.unsettled.pop_front_if(|batch| batch.opened + SETTLING <= now)
        {
            let packets = batch.numbers.end - batch.numbers.start;
            self.tally.packets += packets;
            self.tally.lost += packets.saturating_sub(batch.received);
        }
        self.tally
    }
}

/// The recent tallies of one direction.
#[derive(Default)]
pub struct History(VecDeque<(Instant, Tally)>);

impl History {
    pub fn record(&mut self, tally: Tally, now: Instant) {
        if self
            .0
            .back()
            .is_none_or(|(at, last)| now >= *at + BATCH && tally.packets >= last.packets)
        {
            self.0.push_back((now, tally));
        }
        while self.0.pop_front_if(|(at, _)| *at + MEMORY < now).is_some() {}
    }

    /// The totals of the last `span` alone.
    pub fn over(&self, span: Duration, now: Instant) -> Tally {
        let first = self.0.iter().find(|(at, _)| *at + span >= now);
        first.zip(self.0.back()).map_or_else(Tally::default, |((_, first), (_, last))| Tally {
            packets: last.packets - first.packets,
            lost: last.lost.saturating_sub(first.lost),
        })
    }
}

impl Tally {
    /// From 0 to 1.
    pub fn share(self) -> f32 {
        (self.lost as f32 / self.packets.max(1) as f32).min(1.0)
    }
}
