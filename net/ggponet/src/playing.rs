//! A player's match: rollback through the caller's states, and keeping level with the other side.

use std::collections::VecDeque;
use std::time::Instant;

use farcouch_dropin::protocol::{Down, Start, Up};
use farcouch_dropin::{Line, Player, state};
use farcouch_rollback::replay::Record;
use farcouch_rollback::{Advance, Engine, Frame, Inputs, MAX_PREDICTION, Seat};

use crate::game::{Game, Saved};
use crate::session::Stats;

/// Final inputs go to the replay and the spectators this many frames at a time.
const RECORD_BATCH: usize = 6;
/// Frames between two comparisons of checksums.
const CHECK_GAP: u32 = 60;
/// Spectators can ask for a state no more often than once in this many frames.
const STATE_GAP: u32 = 120;

pub struct Playing {
    player: Player,
    /// One for every frame from the first that is not final.
    states: VecDeque<Saved>,
    unrecorded: Vec<Inputs>,
    state_is_wanted: bool,
    next_state: Frame,
    brake: Brake,
}

impl Playing {
    pub fn new(start: &Start, seat: Seat) -> Self {
        Self {
            player: Player::new(start, seat, MAX_PREDICTION, Instant::now()),
            states: VecDeque::new(),
            unrecorded: Vec::new(),
            state_is_wanted: false,
            next_state: Frame(0),
            brake: Brake::default(),
        }
    }

    pub fn handle(&mut self, line: &Line, message: &Down) {
        self.state_is_wanted |= matches!(message, Down::WantState);
        self.player.handle(line, message, Instant::now());
    }

    pub fn begin_frame(&mut self, game: &Game, line: &Line, input: &[u8]) -> Option<Inputs> {
        if self.player.engine().is_some_and(|engine| self.brake.holds(engine.frame(), lead(engine)))
        {
            return None;
        }
        let mut advance = self.player.advance(line, input, Instant::now()).ok()??;
        if self.states.is_empty() {
            self.states.push_back(game.save(Frame(0)));
            self.send_state(line);
        }
        self.unrecorded.extend(advance.settled.into_iter().map(|(_, inputs)| inputs));
        advance.inputs.pop()
    }

    pub fn end_frame(&mut self, game: &Game) {
        self.states.extend(self.player.engine().map(|engine| game.save(engine.frame())));
    }

    /// Runs again what was guessed wrong, and passes on what has become final.
    pub fn correct(&mut self, game: &Game, line: &Line) {
        if let Some(Advance { first, inputs, settled, .. }) = self.player.correct() {
            self.states.retain(|state| state.frame <= first);
            game.restore(self.states.back().expect("every frame that is not final has a state"));
            for (frame, inputs) in first.onwards().zip(inputs) {
                self.states.push_back(game.run_and_save(frame, inputs));
            }
            self.unrecorded.extend(settled.into_iter().map(|(_, inputs)| inputs));
        }
        let Some(settled) = self.player.engine().map(|engine| engine.settled()) else { return };
        while let Some(state) = self.states.pop_front_if(|state| state.frame < settled) {
            if state.frame.0.is_multiple_of(CHECK_GAP) {
                line.send(&Up::Checksum(state.frame, state.checksum));
            }
        }
        if self.unrecorded.len() >= RECORD_BATCH {
            self.record(line);
        }
        if self.state_is_wanted && settled >= self.next_state {
            self.send_state(line);
        }
    }

    /// Completes the replay, and gives the caller its states back.
    pub fn finish(&mut self, line: &Line) {
        self.record(line);
        self.states.clear();
    }

    pub fn measure(&self, stats: &mut Stats) {
        let Some(engine) = self.player.engine() else { return };
        let (second, lead) = (self.player.last_second(), lead(engine).round() as i32);
        *stats = Stats {
            predict_queue_len: engine.frame().since(engine.settled()) as i32,
            // An input stays unacknowledged for a round trip.
            send_queue_len: (stats.ping as f32 * second.fps / 1e3).ceil() as i32,
            recv_queue_len: engine
                .peers()
                .iter()
                .map(|peer| engine.waiting_inputs(peer) as i32)
                .sum(),
            ping: stats.ping,
            kbps_sent: second.kilobits.ceil() as i32,
            local_frames_behind: -lead,
            remote_frames_behind: lead,
        };
    }

    fn record(&mut self, line: &Line) {
        line.send(&Up::Record(Record::Inputs(std::mem::take(&mut self.unrecorded))));
    }

    /// Sends the oldest state, which is final, after the inputs that led to it.
    fn send_state(&mut self, line: &Line) {
        self.record(line);
        let Some(oldest) = self.states.front() else { return };
        (self.state_is_wanted, self.next_state) = (false, oldest.frame + STATE_GAP);
        if oldest.bytes().len() <= state::LIMIT {
            line.send(&Up::State(oldest.frame, oldest.bytes().to_vec().into()));
        }
    }
}

/// How many frames we are ahead of the other player.
fn lead(engine: &Engine) -> f32 {
    engine.peers().iter().find_map(|peer| engine.lead(peer)).unwrap_or(0.0)
}

/// Gives up a lead by refusing a frame now and then. Real callers ignore the timesync event, and
/// make up for any time that we sleep.
#[derive(Default)]
struct Brake {
    owed: u32,
    rests_until: Frame,
}

impl Brake {
    /// Frames between two refusals.
    const GAP: u32 = 10;
    /// Frames after the last one, until both sides have measured its effect.
    const REST: u32 = 60;

    fn holds(&mut self, frame: Frame, lead: f32) -> bool {
        if frame < self.rests_until {
            return false;
        }
        let owed = if self.owed > 0 { self.owed } else { lead as u32 };
        if owed > 0 {
            self.owed = owed.min(MAX_PREDICTION.into()) - 1;
            self.rests_until = frame + if self.owed > 0 { Self::GAP } else { Self::REST };
        }
        owed > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lead_is_given_up_once_and_a_fraction_is_kept() {
        let refused = |lead: f32| {
            let mut brake = Brake::default();
            (0..80).filter(|&frame| brake.holds(Frame(frame), lead)).collect::<Vec<_>>()
        };
        assert_eq!(refused(3.5), [0, 10, 20]);
        assert_eq!(refused(0.5), []);
        assert_eq!(refused(-4.0), []);
    }
}
