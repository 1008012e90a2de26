//! Noticing that a guest's game is no longer the host's.

use std::collections::BTreeMap;

use farcouch_net::MemberId;
use farcouch_rollback::{Frame, Mode};

use super::DESYNC;
use super::note::{Desync, Post};
use crate::rollback::stage::CHECK_INTERVAL;

/// Checksums that may wait for their twin: far more than two players can be apart.
const MAX_UNPAIRED: usize = 64;
/// Repairs that do not hold are spaced out, doubling up to this many frames, or the game would
/// jump about.
const MAX_PAUSE: u32 = 600;

/// Pairs our checksums with the host's.
pub struct Comparer {
    can_repair: bool,
    own: BTreeMap<Frame, u32>,
    hosts: BTreeMap<Frame, u32>,
    matched_until: Frame,
    /// We have told of a desync, and have not been repaired since.
    apart: bool,
    /// Frames to let pass after the next repair. It is 0 once a checksum has matched.
    pause: u32,
    paused_until: Frame,
}

pub enum Finding {
    Apart(Desync),
    BackInStep,
}

impl Comparer {
    pub fn new(mode: Mode) -> Self {
        let (own, hosts, matched_until, paused_until) = Default::default();
        Self {
            can_repair: mode != Mode::Stateless,
            own,
            hosts,
            matched_until,
            apart: false,
            pause: 0,
            paused_until,
        }
    }

    pub fn handle_own(&mut self, frame: Frame, checksum: u32) -> Option<Finding> {
        self.own.insert(frame, checksum);
        self.compare(frame)
    }

    pub fn handle_hosts(&mut self, frame: Frame, checksum: u32) -> Option<Finding> {
        self.hosts.insert(frame, checksum);
        self.compare(frame)
    }

    /// The frame from which our game cannot be trusted, while it is apart.
    pub fn apart_since(&self) -> Option<Frame> {
        self.apart.then_some(self.matched_until)
    }

    /// Takes the news that we have carried on from the host's state before `frame`.
    pub fn handle_repair(&mut self, frame: Frame) {
        self.own.clear();
        (self.apart, self.paused_until) = (false, frame + self.pause);
        self.pause = (self.pause * 2).clamp(CHECK_INTERVAL, MAX_PAUSE);
    }

    fn compare(&mut self, frame: Frame) -> Option<Finding> {
        for unpaired in
            [&mut self.own, &mut self.hosts].into_iter().filter(|sums| sums.len() > MAX_UNPAIRED)
        {
            unpaired.pop_first();
        }
        let (checksum, hosts_checksum) = (*self.own.get(&frame)?, *self.hosts.get(&frame)?);
        if self.apart {
            return None;
        }
        if checksum == hosts_checksum {
            (self.matched_until, self.paused_until) = (frame + 1, frame);
            return (std::mem::take(&mut self.pause) > 0).then_some(Finding::BackInStep);
        }
        self.apart = frame >= self.paused_until;
        let (since, wants_repair) = (self.matched_until, self.can_repair);
        self.apart.then_some(Finding::Apart(Desync {
            since,
            frame,
            checksum,
            hosts_checksum,
            wants_repair,
        }))
    }
}

impl Desync {
    /// Tells the player, about the guest called `name`.
    pub fn sentence(&self, name: &str) -> String {
        let remedy = if self.wants_repair {
            "It is being repaired from the host's state; play on"
        } else {
            "This core cannot be repaired, so start the match again or choose another core"
        };
        format!("Desync: {name}'s game differs from the host's at frame {}. {remedy}.", self.frame)
    }
}

pub fn tell_repaired(post: &Post, player: MemberId) {
    post.link.solve(DESYNC);
    post.link.notice(format!("{}'s game is back in step.", post.name(player)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repairs_that_do_not_hold_are_spaced_out_and_never_given_up() {
        let mut comparer = Comparer::new(Mode::Rollback);
        let mut asked_at = Vec::new();
        for frame in (0..2500).step_by(CHECK_INTERVAL as usize).map(Frame) {
            comparer.handle_hosts(frame, 1);
            if comparer.handle_own(frame, 2).is_some() {
                asked_at.push(frame.0);
                comparer.handle_repair(frame);
            }
        }
        assert_eq!(asked_at, [0, 20, 40, 80, 160, 320, 640, 1240, 1840, 2440]);

        comparer.handle_own(Frame(2500), 1);
        assert!(matches!(comparer.handle_hosts(Frame(2500), 1), Some(Finding::BackInStep)));
        comparer.handle_own(Frame(2520), 2);
        assert!(matches!(comparer.handle_hosts(Frame(2520), 1), Some(Finding::Apart(_))));
    }
}
