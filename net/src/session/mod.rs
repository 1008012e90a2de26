//! What a kind of game implements, and what it hears from the room.

mod link;

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
pub use futures_util::future::BoxFuture;
pub use link::Link;
pub(crate) use link::Report;

use crate::{MemberId, Roster, Round, Way};

/// One member's part in one kind of game. It runs from entering the room until leaving it.
pub trait Session: Send {
    /// Runs on the network thread, so it must not block. Dropping the future must free its ports
    /// and devices. Returning leaves the room.
    fn run(self: Box<Self>, link: Link) -> BoxFuture<'static, Result<(), SessionError>>;
}

/// A session made of a closure.
pub fn from_fn<F>(run: impl FnOnce(Link) -> F + Send + 'static) -> Box<dyn Session>
where
    F: Future<Output = Result<(), SessionError>> + Send + 'static,
{
    struct FromFn<R>(R);

    impl<R: FnOnce(Link) -> BoxFuture<'static, Result<(), SessionError>> + Send> Session for FromFn<R> {
        fn run(self: Box<Self>, link: Link) -> BoxFuture<'static, Result<(), SessionError>> {
            self.0(link)
        }
    }

    Box::new(FromFn(|link| -> BoxFuture<'static, _> { Box::pin(run(link)) }))
}

/// Why a session cannot go on, as a sentence for the player. What can be mended without leaving the
/// room is for [`Link::raise`] instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SessionError(pub String);

/// Something that happened in the room.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The room as it now is. This is the first event, and it precedes those that a change implies.
    Roster(Arc<Roster>),
    /// Someone can now be sent to. Those who were there before us arrive too.
    Arrived(MemberId),
    /// Someone is gone for good.
    Departed(MemberId),
    /// A round began, or we became ready during one. Then we are not among its players.
    Started(Round),
    /// The round that we were told of is over.
    Ended,
    /// The room's frame delay is now this. It is also sent on entering.
    DelayChanged(u8),
    /// Nothing has come from this member for two seconds. The player has been told.
    Silent(MemberId),
    /// A silent member is heard again.
    Resumed(MemberId),
    /// A message sent in any way but [`Way::Latest`]. It can overtake [`Event::Started`].
    Message {
        /// Its sender.
        from: MemberId,
        /// How it came.
        way: Way,
        /// What was sent.
        bytes: Bytes,
    },
    /// A member's [`Way::Latest`] value, newer than all before it.
    Latest(Value),
    /// A value that a newer one beat here. Only a jitter buffer has a use for it.
    Overtaken(Value),
}

/// One of a member's [`Way::Latest`] values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    /// Its sender.
    pub from: MemberId,
    /// Counts the sender's values to us from 1, so a gap shows those that were skipped.
    pub number: u64,
    /// When it was given to [`Link::send`], on our clock.
    pub sent_at: Instant,
    /// The whole value.
    pub bytes: Bytes,
}

/// One line of the set-up checklist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// What is in order: "The Game Boy answers".
    Done(String),
    /// What to do next: "Talk to the receptionist".
    Todo(String),
    /// What is wrong, and its remedy.
    Failed(String),
}

/// Whatever a session wants shown, for the panel of its kind to read.
#[derive(Clone)]
pub struct Status(Arc<dyn Any + Send + Sync>);

impl Status {
    /// Wraps a kind's own type.
    pub fn new(status: impl Any + Send + Sync) -> Self {
        Self(Arc::new(status))
    }

    pub(crate) fn get<T: Any>(&self) -> Option<&T> {
        self.0.downcast_ref()
    }
}

impl fmt::Debug for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Status(..)")
    }
}
