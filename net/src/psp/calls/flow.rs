//! One end of a PTP connection: the order of its steps, and how much may be on its way.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::psp::budget::Budget;
use crate::psp::message::{CallMessage, CallNews, Message, Step};
use crate::psp::outputs::Outputs;
use crate::psp::wire::relay::{FRAME_HEADER, MAX_FRAME};
use crate::{MemberId, Way};

/// With this many bytes not yet taken by the other emulator, we stop reading from ours. It is more
/// than a PSP's radio carries in 200 ms.
const WINDOW: usize = 128 * 1024;
/// A peer that sends this much beyond its credit is hung up on.
const MAX_OWED: usize = 3 * WINDOW;
/// Frames up to this size are a game's moves rather than its files, and go the urgent way.
const MAX_URGENT: usize = 256;
/// That way repeats itself, so a call may send only 16 kB a second by it. The rest goes by stream.
const URGENT_BYTE: Duration = Duration::from_micros(62);
const URGENT_BURST: Duration = Duration::from_millis(50);
/// About what a step's numbering takes on the wire.
const STEP_OVERHEAD: usize = 8;

/// Names a call at one of its ends. A console that calls itself holds both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallId {
    pub peer: MemberId,
    pub serial: u32,
    pub outgoing: bool,
}

impl CallId {
    pub fn send(self, news: CallNews, way: Way, outputs: &mut Outputs) {
        let message = CallMessage { serial: self.serial, from_caller: self.outgoing, news };
        outputs.send(self.peer, way, Message::Call(message));
    }
}

#[derive(Debug)]
pub struct Flow {
    id: CallId,
    steps_sent: u64,
    uncredited: usize,
    urgent: Budget,
    steps_taken: u64,
    early: BTreeMap<u64, Step>,
    /// Bytes received and not yet credited, and how many of those the outbox has been given.
    owed: usize,
    passed_on: usize,
}

impl Flow {
    pub fn new(id: CallId) -> Self {
        Self {
            id,
            steps_sent: 0,
            uncredited: 0,
            urgent: Budget::new(URGENT_BURST),
            steps_taken: 0,
            early: BTreeMap::new(),
            owed: 0,
            passed_on: 0,
        }
    }

    pub fn has_credit(&self) -> bool {
        self.uncredited < WINDOW
    }

    pub fn send(&mut self, step: Step, now: Instant, outputs: &mut Outputs) {
        let size = size_of_step(&step);
        // A hang-up takes the ring's way, so that it cannot come first.
        let urgent = size <= MAX_URGENT
            && self.urgent.next_allowed(now) == now
            && !matches!(step, Step::HangUp);
        if urgent {
            self.urgent.spend(URGENT_BYTE * (size + STEP_OVERHEAD) as u32, now);
        }
        let way = if urgent { Way::Urgent } else { Way::Stream };
        self.id.send(CallNews::Step(self.steps_sent, step), way, outputs);
        self.steps_sent += 1;
        self.uncredited += size;
    }

    pub fn handle_credit(&mut self, bytes: usize) {
        self.uncredited = self.uncredited.saturating_sub(bytes);
    }

    /// Returns whether the peer has kept to its limits.
    pub fn handle_step(&mut self, index: u64, step: Step) -> bool {
        let size = size_of_step(&step);
        self.owed += size;
        self.early.insert(index, step);
        size <= FRAME_HEADER + MAX_FRAME && self.owed <= MAX_OWED
    }

    /// The next step in order. Data stays queued until the game has a socket for it.
    pub fn poll_step(&mut self, has_socket: bool) -> Option<Step> {
        if !has_socket && matches!(self.early.get(&self.steps_taken)?, Step::Data(_)) {
            return None;
        }
        let step = self.early.remove(&self.steps_taken)?;
        self.steps_taken += 1;
        self.passed_on += size_of_step(&step);
        Some(step)
    }

    /// Credits the peer with what has left the outbox, in which `unwritten` bytes remain.
    pub fn grant_credit(&mut self, unwritten: usize, outputs: &mut Outputs) {
        let written = self.passed_on.saturating_sub(unwritten);
        if written >= WINDOW / 8 {
            self.passed_on -= written;
            self.owed -= written;
            self.id.send(CallNews::Credit(written), Way::Routine, outputs);
        }
    }
}

fn size_of_step(step: &Step) -> usize {
    FRAME_HEADER + if let Step::Data(data) = step { data.len() } else { 0 }
}
