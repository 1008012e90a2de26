//! When each frame is due.
//!
//! Each side measures how late the other's inputs arrive, against its own frames. The trip takes
//! about as long in both directions, so half the difference is the lead, and no clock is compared.
//! The side that leads stretches its frames by a few percent. Nobody skips one or speeds up.

use std::time::{Duration, Instant};

use crate::{Frame, Seat, Seats};

/// Frames between two reports of lateness.
const REPORT_INTERVAL: u32 = 20;
/// Lateness travels in eighths of a frame.
const UNITS_PER_FRAME: f32 = 8.0;
/// A lead below this many frames is noise, and correcting it would only slow both sides in turn.
const TOLERATED_LEAD: f32 = 0.3;
/// A lead is given up over this many frames: several reports' worth, so that it does not overshoot.
const EASING: f32 = 60.0;
/// The most that a frame is stretched. Sound can follow this much without a gap.
const MAX_STRETCH: f32 = 0.04;
/// After a hitch, this many frames are made up. Time lost beyond that stays lost.
const MAX_DEBT: u32 = 6;

pub(crate) struct Pacer {
    frame_time: Duration,
    due: Instant,
    peers: Vec<Lateness>,
}

/// In frames; negative when inputs arrive before they are needed.
#[derive(Clone, Default)]
struct Lateness {
    samples: Vec<f32>,
    here: Option<f32>,
    there: Option<f32>,
}

impl Pacer {
    pub fn new(seats: u8, frame_time: Duration, start: Instant) -> Self {
        Self { frame_time, due: start, peers: vec![Lateness::default(); seats.into()] }
    }

    pub fn due(&self) -> Instant {
        self.due
    }

    /// Notes that `from`'s input for `frame` arrived while our own next frame was `next`.
    pub fn handle_arrival(&mut self, now: Instant, from: Seat, frame: Frame, next: Frame) {
        let wait = self.due.saturating_duration_since(now).div_duration_f32(self.frame_time);
        let behind = i64::from(next.0) - i64::from(frame.0);
        self.peers[from.index()].samples.push(behind as f32 - wait);
    }

    pub fn handle_report(&mut self, from: Seat, lateness: i8) {
        self.peers[from.index()].there = Some(f32::from(lateness) / UNITS_PER_FRAME);
    }

    /// How many frames we are ahead of `peer`; negative if behind.
    pub fn lead(&self, peer: Seat) -> Option<f32> {
        let lateness = self.peers.get(peer.index())?;
        Some((lateness.here? - lateness.there?) / 2.0)
    }

    /// Schedules the frame after `frame`, and returns a report for the others when one is due.
    pub fn handle_frame(&mut self, now: Instant, frame: Frame, peers: Seats) -> Option<Vec<i8>> {
        let lead = peers.iter().filter_map(|peer| self.lead(peer)).fold(0.0, f32::max);
        let stretch = ((lead - TOLERATED_LEAD) / EASING).clamp(0.0, MAX_STRETCH);
        let forgiven = now.saturating_duration_since(self.due + self.frame_time * MAX_DEBT);
        self.due += forgiven + self.frame_time + self.frame_time.mul_f32(stretch);

        let reports = (frame.0 + 1).is_multiple_of(REPORT_INTERVAL);
        reports.then(|| self.peers.iter_mut().map(Lateness::report).collect())
    }
}

impl Lateness {
    /// Takes the median, which a lost packet or a hitch on either machine does not move.
    fn report(&mut self) -> i8 {
        self.samples.sort_by(f32::total_cmp);
        self.here = self.samples.get(self.samples.len() / 2).copied().or(self.here);
        self.samples.clear();
        (self.here.unwrap_or(0.0) * UNITS_PER_FRAME).round() as i8
    }
}
