//! A session's line to the room and its members.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

use super::{Event, Status, Step};
use crate::delivery::Peer;
use crate::{MemberId, Offer, Quality, Roster, SendError, Way, clock};

/// Past this many unread bytes, peers are made to hold their data until the session catches up.
const MAX_UNREAD: usize = 16 << 20;

/// A session's only view of the network. Clones share one queue of events, and any thread may call.
#[derive(Clone)]
pub struct Link(Arc<Shared>);

struct Shared {
    me: MemberId,
    exchange: Mutex<Exchange>,
    room_has_work: Notify,
    session_has_events: Notify,
}

/// What a session and the room's task hand to each other.
pub(crate) struct Exchange {
    /// When our clock showed zero.
    pub epoch: Instant,
    pub roster: Arc<Roster>,
    pub peers: BTreeMap<MemberId, Peer>,
    pub reports: Vec<Report>,
    pub status: Option<Status>,
    /// The round that the session last read of.
    round: Option<u32>,
    /// The last of each that was reported, so that a session may set them as often as it likes.
    offer: Option<Offer>,
    checklist: Vec<Step>,
    events: VecDeque<Event>,
    unread: usize,
}

pub(crate) enum Report {
    Offer(Offer),
    Checklist(Vec<Step>),
    Raise { topic: String, message: String },
    Solve { topic: String },
    Notice(String),
    EndRound { number: u32, reason: String },
}

impl Link {
    /// Our own id.
    pub fn me(&self) -> MemberId {
        self.0.me
    }

    /// The room as it is now, which may be ahead of the events read so far.
    pub fn roster(&self) -> Arc<Roster> {
        self.exchange().roster.clone()
    }

    /// Waits for the next event. Cancelling loses none.
    pub async fn next(&self) -> Event {
        loop {
            if let Some(event) = self.try_next() {
                return event;
            }
            self.0.session_has_events.notified().await;
        }
    }

    /// The next event, if there is one already.
    pub fn try_next(&self) -> Option<Event> {
        let mut exchange = self.exchange();
        let event = exchange.events.pop_front()?;
        exchange.unread -= weight(&event);
        if let Event::Started(round) = &event {
            exchange.round = Some(round.number);
        }
        Some(event)
    }

    /// Queues a message, without blocking.
    pub fn send(&self, to: MemberId, way: Way, bytes: impl Into<Bytes>) -> Result<(), SendError> {
        self.exchange().peers.get_mut(&to).ok_or(SendError::Absent)?.send(
            way,
            bytes.into(),
            clock::now(),
        )?;
        self.0.room_has_work.notify_one();
        Ok(())
    }

    /// About how many [`Way::Stream`] bytes have yet to reach `to`. Past 16 MiB, sending fails.
    pub fn backlog(&self, to: MemberId) -> usize {
        self.exchange().peers.get(&to).map_or(0, Peer::backlog)
    }

    /// The state of the link to `peer`, from the first round trip on.
    pub fn quality(&self, peer: MemberId) -> Option<Quality> {
        self.exchange().peers.get(&peer)?.quality(clock::now())
    }

    /// How long the room had been open at `at`, by the host's clock, which all members share.
    pub fn room_time(&self, at: Instant) -> Duration {
        let exchange = self.exchange();
        exchange
            .peers
            .get(&MemberId::HOST)
            .and_then(|host| host.clock(at))
            .unwrap_or(at - exchange.epoch)
    }

    /// Tells the room what we are set up to play. Until the first call we cannot be ready.
    pub fn set_offer(&self, offer: Offer) {
        if self.exchange().offer.replace(offer.clone()).as_ref() != Some(&offer) {
            self.report(Report::Offer(offer));
        }
    }

    /// Shows the player how far the set-up is.
    pub fn set_checklist(&self, steps: Vec<Step>) {
        if std::mem::replace(&mut self.exchange().checklist, steps.clone()) != steps {
            self.report(Report::Checklist(steps));
        }
    }

    /// Replaces what the kind's panel shows. It is picked up four times a second.
    pub fn set_status(&self, status: impl Any + Send + Sync) {
        self.exchange().status = Some(Status::new(status));
    }

    /// Tells the player what went wrong, on whose side, and what to do. It replaces the last problem
    /// of the same `topic`, and does nothing if that said the same.
    pub fn raise(&self, topic: impl Into<String>, message: impl Into<String>) {
        self.report(Report::Raise { topic: topic.into(), message: message.into() });
    }

    /// Withdraws the problem of this `topic`, if there is one.
    pub fn solve(&self, topic: impl Into<String>) {
        self.report(Report::Solve { topic: topic.into() });
    }

    /// Puts a sentence into our own player's chat log.
    pub fn notice(&self, message: impl Into<String>) {
        self.report(Report::Notice(message.into()));
    }

    /// Sends everyone back to the lobby from the round last started, if we host or play in it.
    pub fn end_round(&self, reason: impl Into<String>) {
        let round = self.exchange().round;
        if let Some(number) = round {
            self.report(Report::EndRound { number, reason: reason.into() });
        }
    }

    fn report(&self, report: Report) {
        self.exchange().reports.push(report);
        self.0.room_has_work.notify_one();
    }
}

/// The room's end.
impl Link {
    pub(crate) fn new(me: MemberId, roster: Arc<Roster>, epoch: Instant) -> Self {
        let exchange = Mutex::new(Exchange {
            epoch,
            roster,
            peers: BTreeMap::new(),
            reports: Vec::new(),
            status: None,
            round: None,
            offer: None,
            checklist: Vec::new(),
            events: VecDeque::new(),
            unread: 0,
        });
        Self(Arc::new(Shared {
            me,
            exchange,
            room_has_work: Notify::new(),
            session_has_events: Notify::new(),
        }))
    }

    pub(crate) fn exchange(&self) -> MutexGuard<'_, Exchange> {
        self.0.exchange.lock()
    }

    pub(crate) fn tell(&self, event: Event) {
        let mut exchange = self.exchange();
        exchange.unread += weight(&event);
        exchange.events.push_back(event);
        self.0.session_has_events.notify_one();
    }

    /// Waits until the session has sent or reported something.
    pub(crate) async fn work(&self) {
        self.0.room_has_work.notified().await;
    }
}

impl Exchange {
    /// Whether the session has yet to hear of the room, or has too much to read already.
    pub fn takes_no_data(&self, me: MemberId) -> bool {
        self.unread > MAX_UNREAD || self.roster.member(me).is_none()
    }
}

fn weight(event: &Event) -> usize {
    size_of::<Event>()
        + match event {
            Event::Message { bytes, .. } => bytes.len(),
            Event::Latest(value) | Event::Overtaken(value) => value.bytes.len(),
            _ => 0,
        }
}
