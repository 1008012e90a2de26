//! The match thread's end of the link: it waits for the room with a frame's precision, and keeps
//! one round's messages apart from another's.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use bytes::Bytes;
use farcouch_net::{Event, Link, MemberId, Round, Way};

use super::note::{Note, Opening};

/// The longest wait, so that the player's choices and leaving are noticed.
const GLANCE: Duration = Duration::from_millis(25);

/// A guest may send a note in this time, after a burst. An honest one sends far fewer.
const NOTE_GAP: Duration = Duration::from_millis(100);
const NOTE_BURST: u32 = 20;

pub enum Heard {
    Note(MemberId, Note),
    Engine(MemberId, Bytes),
    Departed(MemberId),
}

/// Why a round stops.
pub enum Stop {
    /// The room ended it, or we are leaving.
    Over,
    Failed(anyhow::Error),
}

impl<E: Into<anyhow::Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub struct Line {
    pub link: Link,
    pub round: Option<Round>,
    pub delay: u8,
    pub silent: BTreeSet<MemberId>,
    /// These two can come before the news that their round has started.
    opening: Option<(u32, Opening)>,
    loaded: BTreeMap<MemberId, u32>,
    /// When each member's notes so far are paid off.
    note_debts: BTreeMap<MemberId, Instant>,
    leaving: Arc<AtomicBool>,
    waker: Waker,
}

impl Line {
    /// A line for the calling thread.
    pub fn new(link: Link, leaving: Arc<AtomicBool>) -> Self {
        let waker = Arc::new(Unpark(thread::current())).into();
        let (silent, loaded, note_debts) = Default::default();
        Self {
            link,
            round: None,
            delay: 0,
            silent,
            opening: None,
            loaded,
            note_debts,
            leaving,
            waker,
        }
    }

    pub fn is_leaving(&self) -> bool {
        self.leaving.load(Ordering::Relaxed)
    }

    /// Whether `member` has loaded this round's state.
    pub fn has_loaded(&self, member: MemberId) -> bool {
        self.loaded.get(&member).is_some_and(|&round| self.is_current(round))
    }

    /// The host's latest opening for this round, once.
    pub fn take_opening(&mut self) -> Option<Opening> {
        let current = self.round.as_ref()?.number;
        self.opening.take_if(|(round, _)| *round == current).map(|(_, opening)| opening)
    }

    /// Waits for something that concerns the round, until `deadline` and for a [`GLANCE`] at most.
    pub fn hear(&mut self, deadline: Instant) -> Result<Option<Heard>, Stop> {
        if self.is_leaving() {
            return Err(Stop::Over);
        }
        let Some(event) = self.wait(deadline) else { return Ok(None) };
        match event {
            Event::Message { from, bytes, .. } => return Ok(self.sort(from, bytes)),
            Event::Departed(member) => {
                self.loaded.remove(&member);
                self.note_debts.remove(&member);
                self.silent.remove(&member);
                return Ok(Some(Heard::Departed(member)));
            }
            Event::Ended => {
                self.round = None;
                return Err(Stop::Over);
            }
            Event::Started(round) => self.round = Some(round),
            Event::DelayChanged(delay) => self.delay = delay,
            Event::Silent(member) => drop(self.silent.insert(member)),
            Event::Resumed(member) => drop(self.silent.remove(&member)),
            _ => {}
        }
        Ok(None)
    }

    /// [`hear`](Self::hear), with no deadline to keep.
    pub fn glance(&mut self) -> Result<Option<Heard>, Stop> {
        self.hear(Instant::now() + GLANCE)
    }

    fn is_current(&self, number: u32) -> bool {
        self.round.as_ref().is_some_and(|round| round.number == number)
    }

    fn sort(&mut self, from: MemberId, bytes: Bytes) -> Option<Heard> {
        match Note::decode(&bytes) {
            None if self.has_loaded(from) && bytes.len() <= Way::Urgent.limit() => {
                return Some(Heard::Engine(from, bytes));
            }
            Some((round, Note::Loaded)) => drop(self.loaded.insert(from, round)),
            Some((round, Note::Begin(opening))) if from == MemberId::HOST => {
                self.opening = Some((round, opening))
            }
            Some((round, note)) if self.is_current(round) && self.may_speak(from) => {
                return Some(Heard::Note(from, note));
            }
            _ => {}
        }
        None
    }

    /// Rations a guest's notes, since each can cost us a problem on the screen or a file.
    fn may_speak(&mut self, member: MemberId) -> bool {
        let now = Instant::now();
        let debt = self.note_debts.entry(member).or_insert(now);
        let allowed = *debt < now + NOTE_GAP * NOTE_BURST;
        if allowed {
            *debt = now.max(*debt) + NOTE_GAP;
        }
        allowed || member == MemberId::HOST
    }

    /// Parks instead of using tokio's timer, which is a millisecond coarse.
    fn wait(&self, deadline: Instant) -> Option<Event> {
        let mut next = pin!(self.link.next());
        if let Poll::Ready(event) = next.as_mut().poll(&mut Context::from_waker(&self.waker)) {
            return Some(event);
        }
        thread::park_timeout(deadline.saturating_duration_since(Instant::now()).min(GLANCE));
        self.link.try_next()
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
