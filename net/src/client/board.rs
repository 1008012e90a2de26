//! Keeps the view, with its log and problems, and tells the front end when it changes.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::watch;

use super::{Entry, Happening, Phase, Problem, RoomView, View};

const MAX_LOG: usize = 2000;

/// Past this many open problems, further ones are only logged.
const MAX_PROBLEMS: usize = 64;

pub struct Board {
    view: watch::Sender<Arc<View>>,
    on_change: Box<dyn Fn() + Send + Sync>,
    last_number: u64,
    /// By topic. A dismissed problem stays here, so that raising it again does not bring it back.
    raised: BTreeMap<String, Problem>,
}

impl Board {
    pub fn new(on_change: Box<dyn Fn() + Send + Sync>) -> (Self, watch::Receiver<Arc<View>>) {
        let (view, reader) = watch::channel(Arc::default());
        (Self { view, on_change, last_number: 0, raised: BTreeMap::new() }, reader)
    }

    pub fn edit(&self, change: impl FnOnce(&mut View)) {
        self.view.send_modify(|view| change(Arc::make_mut(view)));
        (self.on_change)();
    }

    pub fn edit_room(&self, change: impl FnOnce(&mut RoomView)) {
        self.edit(|view| {
            if let Phase::InRoom(room) = &mut view.phase {
                change(room);
            }
        });
    }

    pub fn log(&mut self, what: Happening) {
        let entry = Arc::new(Entry { number: self.next_number(), what });
        self.edit(|view| {
            let log = Arc::make_mut(&mut view.log);
            if log.len() == MAX_LOG {
                log.pop_front();
            }
            log.push_back(entry);
        });
    }

    pub fn notice(&mut self, sentence: String) {
        self.log(Happening::Notice(sentence));
    }

    /// Shows and logs a problem, unless `topic` already says just that.
    pub fn raise(&mut self, topic: &str, message: String) {
        if self.raised.get(topic).is_none_or(|problem| problem.message != message) {
            self.pin(topic, message.clone());
            self.log(Happening::Problem(message));
        }
    }

    /// Shows a message as a problem would be, without logging it as one.
    pub fn pin(&mut self, topic: &str, message: String) {
        self.solve(topic);
        if self.raised.len() < MAX_PROBLEMS {
            let problem = Problem { number: self.next_number(), message };
            self.raised.insert(topic.into(), problem.clone());
            self.edit(|view| view.problems.push(problem));
        }
    }

    pub fn solve(&mut self, topic: &str) {
        if let Some(problem) = self.raised.remove(topic) {
            self.dismiss(problem.number);
        }
    }

    pub fn dismiss(&self, number: u64) {
        self.edit(|view| view.problems.retain(|problem| problem.number != number));
    }

    /// Enters `phase`, leaving behind the problems of the one before.
    pub fn move_to(&mut self, phase: Phase) {
        self.raised.clear();
        self.edit(|view| {
            view.phase = phase;
            view.problems.clear();
            view.nearby.clear();
        });
    }

    fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }
}
