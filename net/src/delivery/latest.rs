//! One changing value, of which only the newest matters. Each is coded against the last that was
//! acknowledged, so it can be read whatever else was lost.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::packet::Frame;
use super::pieces::{self, Assembler, Piece};
use super::repeats::Repeats;
use super::{Way, delta};
use crate::wire;

/// How many values back a base may lie. Both ends keep no more than this.
const HISTORY: u64 = 64;

/// How many values late one may come and still find its base.
const REORDERING: u64 = 8;

/// The most packets spent on one value's repeats. A larger value gets a spare piece instead.
const MAX_REPEATED_PIECES: usize = 4;

const RESEND_GAP: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
struct Header {
    /// How many values back the base is, or 0 for none.
    distance: u64,
    /// Microseconds on the sender's clock.
    published: u64,
}

/// What the state of the link allows.
pub struct Allowance {
    pub repeats: usize,
    /// The least time between two values.
    pub gap: Duration,
    /// How long an acknowledgement takes.
    pub patience: Duration,
}

#[derive(Default)]
pub struct Sender {
    /// The number of the newest value. The first is 1.
    number: u64,
    unsent: Option<(Bytes, u64)>,
    not_before: Option<Instant>,
    /// Values that may yet become the base.
    sent: VecDeque<(u64, Bytes)>,
    base: Option<(u64, Bytes)>,
    /// The newest value that was sent, until it is acknowledged.
    pieces: Vec<Piece>,
    repeats: Repeats,
    resend_at: Option<Instant>,
}

impl Sender {
    pub fn publish(&mut self, value: Bytes, published: u64) {
        self.number += 1;
        self.unsent = Some((value, published));
    }

    pub fn handle_ack(&mut self, number: u64) {
        if let Some(index) = self.sent.iter().position(|(sent, _)| *sent == number) {
            self.base = self.sent.drain(..=index).next_back();
        }
        if self.sent.is_empty() {
            self.pieces.clear();
            self.repeats = Repeats::default();
            self.resend_at = None;
        }
    }

    pub fn poll_frames(&mut self, now: Instant, allowance: &Allowance, out: &mut Vec<Frame>) {
        let is_due = |at: Instant| at <= now;
        if let Some((value, published)) =
            self.unsent.take_if(|_| self.not_before.is_none_or(is_due))
        {
            self.pieces = self.code(&value, published);
            self.sent.push_back((self.number, value));
            self.sent.retain(|(number, _)| number + HISTORY > self.number);
            let affordable = MAX_REPEATED_PIECES / self.pieces.len();
            if allowance.repeats > affordable {
                self.pieces.extend(pieces::spare(&self.pieces));
            }
            self.repeats = Repeats::new(now, allowance.repeats.min(affordable));
            self.not_before = Some(now + allowance.gap);
            self.resend_at = Some(now + allowance.patience.max(allowance.gap * 2));
        } else if self.resend_at.is_some_and(is_due) {
            self.resend_at = Some(now + RESEND_GAP.max(allowance.gap));
        } else if !self.repeats.poll(now) {
            return;
        }
        out.extend(self.pieces.iter().cloned().map(Frame::Latest));
    }

    pub fn deadline(&self) -> Option<Instant> {
        let held = self.not_before.filter(|_| self.unsent.is_some());
        [held, self.repeats.deadline(), self.resend_at].into_iter().flatten().min()
    }

    fn code(&self, value: &[u8], published: u64) -> Vec<Piece> {
        let (distance, base) = match &self.base {
            Some((number, base)) if number + HISTORY > self.number => {
                (self.number - number, &base[..])
            }
            _ => (0, &[][..]),
        };
        let mut coded = wire::encode(&Header { distance, published });
        delta::encode(base, value, &mut coded);
        pieces::cut(self.number, coded.into())
    }
}

/// A value that arrived whole.
pub struct Received {
    pub number: u64,
    /// Microseconds on the sender's clock.
    pub published: u64,
    pub bytes: Bytes,
    /// A newer value came first.
    pub overtaken: bool,
}

#[derive(Default)]
pub struct Receiver {
    assembler: Assembler,
    values: BTreeMap<u64, Bytes>,
    /// Values below this number are forgotten, and refused.
    oldest: u64,
}

impl Receiver {
    pub fn handle_piece(&mut self, piece: Piece) -> Option<Received> {
        let number = piece.message;
        if number < self.oldest || self.values.contains_key(&number) {
            return None;
        }
        let coded = self.assembler.handle_piece(piece)?;
        let (Header { distance, published }, runs) = wire::split(&coded)?;
        let base = match distance {
            0 => &[][..],
            _ => self.values.get(&number.checked_sub(distance)?)?,
        };
        let bytes = Bytes::from(delta::decode(base, runs, Way::Latest.limit())?);

        let overtaken = number < self.newest();
        // Bases only move forward. A value without one says nothing of the next one's.
        let reach = if distance == 0 { HISTORY } else { distance.min(HISTORY) };
        self.oldest = self.oldest.max(number.saturating_sub(reach + REORDERING));
        self.values.insert(number, bytes.clone());
        self.values.retain(|number, _| *number >= self.oldest);
        Some(Received { number, published, bytes, overtaken })
    }

    pub fn ack(&self) -> Frame {
        Frame::LatestAck(self.newest())
    }

    fn newest(&self) -> u64 {
        self.values.last_key_value().map_or(0, |(number, _)| *number)
    }
}
