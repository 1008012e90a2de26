//! The sync test: one player, whose every few frames are rolled back and compared.
//!
//! The engine's own test needs two copies of a game, and a caller has only one.

use std::time::Duration;

use farcouch_dropin::c::complain;
use farcouch_rollback::{Frame, Inputs, Seats};

use crate::game::{Game, Saved};
use crate::session::{Caller, Driver};

pub struct SyncTest {
    distance: usize,
    announced: bool,
    failed: bool,
    /// The last state that was verified, then the state after each of `inputs`.
    states: Vec<Saved>,
    inputs: Vec<Inputs>,
}

impl SyncTest {
    /// Rolls back every `distance` frames.
    pub fn new(distance: usize) -> Self {
        Self { distance, announced: false, failed: false, states: Vec::new(), inputs: Vec::new() }
    }

    fn verify(&mut self, game: &Game) {
        game.restore(&self.states[0]);
        for (original, inputs) in self.states[1..].iter().zip(self.inputs.drain(..)) {
            let frame = original.frame - 1;
            let again = game.run_and_save(frame, inputs);
            if digest(&again) != digest(original) {
                complain(format!(
                    "the sync test failed: frame {frame} differs when it is run again"
                ));
                game.log(&format!("synctest-{frame}-original.log"), original);
                game.log(&format!("synctest-{frame}-again.log"), &again);
                self.failed = true;
                break;
            }
        }
        self.states.drain(..self.distance);
    }
}

impl Driver for SyncTest {
    fn idle(&mut self, caller: &Caller, patience: Duration) -> bool {
        if !std::mem::replace(&mut self.announced, true) {
            caller.announce(&[]);
        }
        std::thread::sleep(patience);
        !self.failed
    }

    fn begin_frame(&mut self, caller: &Caller, input: &[u8]) -> Option<Inputs> {
        if self.failed {
            return None;
        }
        if self.states.is_empty() {
            self.states.push(caller.game.save(Frame(0)));
        }
        self.inputs.push(Inputs { bytes: input.into(), gone: Seats::default() });
        self.inputs.last().cloned()
    }

    fn end_frame(&mut self, caller: &Caller) {
        self.states.push(caller.game.save(self.states[0].frame + self.inputs.len() as u32));
        if self.inputs.len() == self.distance {
            self.verify(&caller.game);
        }
    }
}

/// A game that computes no checksum would pass whatever it did, so its bytes are compared.
fn digest(state: &Saved) -> u32 {
    if state.checksum == 0 { crc32fast::hash(state.bytes()) } else { state.checksum }
}
