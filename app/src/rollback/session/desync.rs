//! Noticing that a guest's game is no longer the host's.

use std::collections::BTreeMap;

use farcouch_net::MemberId;
use farcouch_rollback::{Frame, Mode};

use super::DESYNC;
use super::note::{Desync, Post};

/// Checksums that may wait for their twin: far more than two players can be apart.
const MAX_UNPAIRED: usize = 64;
/// After this many repairs in a row that did not hold, more would only make the game jump about.
const MAX_FAILED_REPAIRS: u8 = 4;

/// Pairs our checksums with the host's.
pub struct Comparer {
    own: BTreeMap<Frame, u32>,
    hosts: BTreeMap<Frame, u32>,
    matched_until: Frame,
    repairs_left: u8,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    InStep,
    Apart,
    Repaired,
}

pub enum Finding {
    Apart(Desync),
    BackInStep,
}

impl Comparer {
    pub fn new(mode: Mode) -> Self {
        let repairs_left = if mode == Mode::Stateless { 0 } else { MAX_FAILED_REPAIRS };
        Self {
            own: BTreeMap::new(),
            hosts: BTreeMap::new(),
            matched_until: Frame(0),
            repairs_left,
            state: State::InStep,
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
        (self.state == State::Apart).then_some(self.matched_until)
    }

    pub fn handle_repair(&mut self) {
        self.own.clear();
        self.state = State::Repaired;
    }

    fn compare(&mut self, frame: Frame) -> Option<Finding> {
        for unpaired in
            [&mut self.own, &mut self.hosts].into_iter().filter(|sums| sums.len() > MAX_UNPAIRED)
        {
            unpaired.pop_first();
        }
        let (checksum, hosts_checksum) = (*self.own.get(&frame)?, *self.hosts.get(&frame)?);
        if self.state == State::Apart {
            return None;
        }
        if checksum == hosts_checksum {
            self.matched_until = frame + 1;
            let was_repaired = std::mem::replace(&mut self.state, State::InStep) == State::Repaired;
            return was_repaired.then(|| {
                self.repairs_left = MAX_FAILED_REPAIRS;
                Finding::BackInStep
            });
        }
        let wants_repair = self.repairs_left > 0;
        (self.state, self.repairs_left) = (State::Apart, self.repairs_left.saturating_sub(1));
        Some(Finding::Apart(Desync {
            since: self.matched_until,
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
