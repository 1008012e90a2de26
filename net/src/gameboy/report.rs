//! What one console's station tells its player: status, problems and notices.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::cable::CableError;
use super::status::{ConsoleStatus, Phase};
use super::wire::{Condition, Stall};
use crate::{Link, clock};

/// A console's status, shared between its station and the session that publishes it.
#[derive(Clone, Default)]
pub struct Gauge(Arc<Mutex<Readings>>);

#[derive(Default)]
struct Readings {
    status: ConsoleStatus,
    /// When each byte of the last second was exchanged.
    bytes: VecDeque<Instant>,
}

impl Gauge {
    pub fn read(&self) -> ConsoleStatus {
        let mut readings = self.0.lock();
        let now = clock::now();
        while readings.bytes.pop_front_if(|at| *at + Duration::from_secs(1) < now).is_some() {}
        ConsoleStatus { bytes_per_second: readings.bytes.len() as u32, ..readings.status.clone() }
    }
}

/// One station's way to its player.
pub struct Report {
    /// 0, or 1 for the second console on this computer.
    pub console: usize,
    pub name: String,
    /// The present partner, or else the last.
    pub partner: String,
    /// The partner is on this computer, and reports their own troubles.
    pub partner_is_local: bool,
    link: Link,
    gauge: Gauge,
}

impl Report {
    pub fn new(link: Link, console: usize, gauge: Gauge) -> Self {
        let name = link.roster().name(link.me()).into();
        Self {
            console,
            name,
            partner: "the other player".into(),
            partner_is_local: false,
            link,
            gauge,
        }
    }

    pub fn phase(&self, phase: Phase, advice: &str) {
        self.edit(|status| {
            let same_transfer = status.phase.is_delicate() && phase.is_delicate();
            status.progress = status.progress.filter(|_| same_transfer);
            status.phase = phase;
        });
        self.advise(advice);
    }

    pub fn current_phase(&self) -> Phase {
        self.gauge.0.lock().status.phase
    }

    pub fn advise(&self, advice: &str) {
        self.edit(|status| advice.clone_into(&mut status.advice));
    }

    pub fn progress(&self, done: usize, all: usize) {
        self.edit(|status| status.progress = Some(done as f32 / all as f32));
    }

    pub fn score(&self, score: Option<[u8; 2]>) {
        self.edit(|status| status.score = score);
    }

    pub fn answering(&self, answering: bool) {
        self.edit(|status| status.answering = answering);
    }

    pub fn count_byte(&self) {
        self.gauge.0.lock().bytes.push_back(clock::now());
    }

    pub fn cable_picked(&self, name: Option<String>) {
        self.solve("cable");
        self.edit(|status| (status.cable, status.open, status.fault) = (name, false, None));
    }

    pub fn cable_state(&self, cable: &str, fault: Option<&CableError>, is_problem: bool) {
        let sentence = fault.map(|fault| format!("{cable} {fault}. {}.", fault.remedy()));
        let problem = sentence.as_ref().filter(|_| is_problem);
        self.set(
            "cable",
            problem.map(|sentence| format!("{}'s link has stopped: {sentence}", self.name)),
        );
        self.edit(|status| {
            status.open = fault.is_none_or(CableError::is_open);
            status.answering &= fault.is_none();
            status.fault = sentence;
        });
    }

    pub fn own_condition(&self, condition: Condition) {
        let stopped = (condition.stall == Some(Stall::Console)).then(|| {
            format!("{}'s Game Boy has stopped answering. Check that it is on and its link cable is in.", self.name)
        });
        self.set("console", stopped);
        self.set("mismatch", condition.mismatch.map(|mismatch| mismatch.sentence(&self.name)));
    }

    pub fn their_condition(&self, condition: Condition) {
        let condition = if self.partner_is_local { Condition::default() } else { condition };
        let stopped = condition.stall.map(|stall| {
            let what = match stall {
                Stall::Cable => "has lost its adapter or emulator",
                Stall::Console => "has stopped answering",
            };
            format!("{}'s Game Boy {what}. Leave yours on while they see to it.", self.partner)
        });
        self.set("their console", stopped);
        self.set(
            "their mismatch",
            condition.mismatch.map(|mismatch| mismatch.sentence(&self.partner)),
        );
    }

    pub fn raise(&self, topic: &str, sentence: String) {
        self.set(topic, Some(sentence));
    }

    pub fn solve(&self, topic: &str) {
        self.set(topic, None);
    }

    /// Both consoles on one computer have the same news, which is given once.
    pub fn notice(&self, sentence: String) {
        if self.console == 0 {
            self.link.notice(sentence);
        }
    }

    fn set(&self, topic: &str, problem: Option<String>) {
        let topic = format!("game boy {}: {topic}", self.console);
        match problem {
            Some(sentence) => self.link.raise(topic, sentence),
            None => self.link.solve(topic),
        }
    }

    fn edit(&self, change: impl FnOnce(&mut ConsoleStatus)) {
        change(&mut self.gauge.0.lock().status);
    }
}
