//! Messages too large for one packet, cut up and put together again.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::packet::MAX_FRAME_PAYLOAD;

/// Enough for the largest message and the header of its coding.
const MAX_PIECES: u8 = 17;

/// Past this many incomplete messages the oldest is given up.
const MAX_INCOMPLETE: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Piece {
    pub message: u64,
    index: u8,
    count: u8,
    bytes: Bytes,
}

pub fn cut(message: u64, whole: Bytes) -> Vec<Piece> {
    let count = whole.len().div_ceil(MAX_FRAME_PAYLOAD).max(1);
    (0..count)
        .map(|index| {
            let start = index * MAX_FRAME_PAYLOAD;
            let bytes = whole.slice(start..whole.len().min(start + MAX_FRAME_PAYLOAD));
            Piece { message, index: index as u8, count: count as u8, bytes }
        })
        .collect()
}

#[derive(Default)]
pub struct Assembler {
    incomplete: BTreeMap<u64, Vec<Option<Bytes>>>,
}

impl Assembler {
    /// Returns the message that `piece` completes, if it does.
    pub fn handle_piece(&mut self, piece: Piece) -> Option<Bytes> {
        if piece.count == 1 {
            return Some(piece.bytes);
        }
        if piece.count > MAX_PIECES || piece.index >= piece.count {
            return None;
        }
        let slots = self.incomplete.entry(piece.message).or_insert(vec![None; piece.count.into()]);
        *slots.get_mut(usize::from(piece.index))? = Some(piece.bytes);
        if slots.iter().all(Option::is_some) {
            let slots = self.incomplete.remove(&piece.message)?;
            return Some(slots.into_iter().flatten().collect::<Vec<_>>().concat().into());
        }
        if self.incomplete.len() > MAX_INCOMPLETE {
            self.incomplete.pop_first();
        }
        None
    }
}
