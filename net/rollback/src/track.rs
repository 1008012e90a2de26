//! One seat's recent inputs.

use std::collections::VecDeque;

use crate::{Frame, MAX_DELAY, MAX_PREDICTION};

/// How far one player's inputs can run past another's: a player waits once its prediction is used
/// up, and its inputs are ahead of it by the delay.
pub(crate) const MAX_LEAD: u32 = (MAX_PREDICTION + MAX_DELAY) as u32 + 1;

/// How far two players' knowledge of a third can differ, and so how much of it is kept.
pub(crate) const HISTORY: u32 = 2 * MAX_LEAD;

pub(crate) struct Track {
    /// The frame of the oldest input kept.
    first: Frame,
    inputs: VecDeque<Box<[u8]>>,
    neutral: Box<[u8]>,
    /// The player left, and everyone agrees that no input follows.
    closed: bool,
}

impl Track {
    pub fn new(input_size: usize) -> Self {
        let neutral = vec![0; input_size].into();
        Self { first: Frame(0), inputs: VecDeque::new(), neutral, closed: false }
    }

    /// The first frame without an input.
    pub fn end(&self) -> Frame {
        self.first + self.inputs.len() as u32
    }

    /// The first frame whose input is still to come, if any is.
    pub fn awaited(&self) -> Option<Frame> {
        (!self.closed).then(|| self.end())
    }

    pub fn latest(&self) -> &[u8] {
        self.inputs.back().unwrap_or(&self.neutral)
    }

    pub fn is_gone_at(&self, frame: Frame) -> bool {
        self.closed && frame >= self.end()
    }

    /// The input for `frame`. One that has not arrived is guessed to be the same as the latest.
    pub fn at(&self, frame: Frame) -> &[u8] {
        match self.inputs.get(frame.since(self.first) as usize) {
            Some(input) => input,
            None if self.closed => &self.neutral,
            None => self.latest(),
        }
    }

    /// The inputs that another player may still lack.
    pub fn tail(&self) -> impl Iterator<Item = (Frame, &[u8])> {
        let known = self.first.onwards().zip(self.inputs.iter().map(AsRef::as_ref));
        known.skip(self.inputs.len().saturating_sub(HISTORY as usize))
    }

    pub fn push(&mut self, input: Box<[u8]>) {
        self.inputs.push_back(input);
    }

    pub fn close(&mut self) {
        self.closed = true;
    }

    /// Drops what neither a rollback to `settled` nor a departure can need.
    pub fn trim(&mut self, settled: Frame) {
        while self.first < settled && self.inputs.len() > HISTORY as usize {
            self.inputs.pop_front();
            self.first = self.first + 1;
        }
    }
}
