//! What the bridge has for its emulator's connections and for the other members.

use std::collections::{BTreeMap, VecDeque};

use bytes::{Buf, Bytes};

use super::message::Message;
use crate::{MemberId, Way};

/// With this much unwritten, as when the emulator is paused, datagrams and chat are dropped.
const SOFT_LIMIT: usize = 128 * 1024;
/// With this much, the connection is closed.
const HARD_LIMIT: usize = 1024 * 1024;

/// One TCP connection from the emulator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SocketId(pub u64);

#[derive(Debug, Default)]
pub struct Outputs {
    outboxes: BTreeMap<SocketId, Outbox>,
    pub messages: Vec<(MemberId, Way, Message)>,
    pub buffers: Vec<(MemberId, Bytes)>,
}

#[derive(Debug, Default)]
struct Outbox {
    /// Whole records. Those that are game-mode buffers name their sender.
    records: VecDeque<(Bytes, Option<MemberId>)>,
    size: usize,
}

impl Outputs {
    pub fn send(&mut self, to: MemberId, way: Way, message: Message) {
        self.messages.push((to, way, message));
    }

    pub fn open(&mut self, socket: SocketId) {
        self.outboxes.insert(socket, Outbox::default());
    }

    /// Closes a connection at once, with whatever it had yet to write.
    pub fn close(&mut self, socket: SocketId) {
        self.outboxes.remove(&socket);
    }

    pub fn is_open(&self, socket: SocketId) -> bool {
        self.outboxes.contains_key(&socket)
    }

    /// Queues a record that must not be lost.
    pub fn write(&mut self, socket: SocketId, record: Bytes) {
        self.push(socket, record, None);
    }

    /// Queues a record unless the emulator has fallen behind.
    pub fn offer(&mut self, socket: SocketId, record: Bytes) {
        if self.unwritten(socket) < SOFT_LIMIT {
            self.push(socket, record, None);
        }
    }

    /// Queues a game-mode buffer in place of any from the same sender that is still waiting.
    pub fn replace(&mut self, socket: SocketId, sender: MemberId, record: Bytes) {
        if let Some(outbox) = self.outboxes.get_mut(&socket)
            && let Some(index) = outbox.records.iter().position(|&(_, from)| from == Some(sender))
            && let Some((outdated, _)) = outbox.records.remove(index)
        {
            outbox.size -= outdated.len();
        }
        self.push(socket, record, Some(sender));
    }

    pub fn unwritten(&self, socket: SocketId) -> usize {
        self.outboxes.get(&socket).map_or(0, |outbox| outbox.size)
    }

    /// The bytes to write next.
    pub fn peek(&self, socket: SocketId) -> Option<&[u8]> {
        self.outboxes.get(&socket)?.records.front().map(|(record, _)| &record[..])
    }

    /// Notes that `count` of the bytes from [`Self::peek`] were written.
    pub fn consume(&mut self, socket: SocketId, count: usize) {
        let Some(outbox) = self.outboxes.get_mut(&socket) else { return };
        let Some((record, sender)) = outbox.records.front_mut() else { return };
        record.advance(count);
        outbox.size -= count;
        // To replace a record that is partly written would tear it.
        *sender = None;
        if record.is_empty() {
            outbox.records.pop_front();
        }
    }

    fn push(&mut self, socket: SocketId, record: Bytes, sender: Option<MemberId>) {
        let Some(outbox) = self.outboxes.get_mut(&socket) else { return };
        outbox.size += record.len();
        outbox.records.push_back((record, sender));
        if outbox.size > HARD_LIMIT {
            self.close(socket);
        }
    }
}
