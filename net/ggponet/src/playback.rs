//! Playing a recording: a replay file, or a match as it is streamed to a spectator.

use std::io::Read;
use std::time::Duration;

use farcouch_dropin::c::complain;
use farcouch_dropin::protocol::Library;
use farcouch_dropin::state;
use farcouch_rollback::replay::{Header, MAX_SIZE, Record, Recording, ReplayError};
use farcouch_rollback::{Frame, Inputs};

use crate::game::Event;
use crate::session::{Caller, Driver};

/// A stream that has run dry waits for this many frames, so that it does not stutter.
const CUSHION: u32 = 18;
/// A stream that is further behind than this runs unseen frames, a few at a time.
const MAX_LAG: u32 = 60;
const CATCH_UP: u32 = 4;

/// Why a replay file cannot be played.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Format(#[from] ReplayError),
    #[error("it was made with {0}, and plays in Farcouch itself")]
    Foreign(String),
}

pub struct Playback {
    recording: Recording,
    /// The players of a replay, until they are announced.
    players: Option<Vec<String>>,
    /// The next frame, once the first state is loaded.
    next: Option<Frame>,
    /// More may be recorded.
    is_live: bool,
    is_dry: bool,
    is_over: bool,
}

impl Playback {
    pub fn live(recording: Recording) -> Self {
        Self { recording, players: None, next: None, is_live: true, is_dry: true, is_over: false }
    }

    /// A replay, and the name of its game.
    pub fn open(path: &str) -> Result<(String, Self), FileError> {
        let mut file = Vec::new();
        std::fs::File::open(path)?.take(MAX_SIZE as u64).read_to_end(&mut file)?;
        let (Header { game, emulator, players, .. }, recording) = Recording::decode(&file)?;
        if emulator != Library::Ggponet.name() {
            return Err(FileError::Foreign(emulator));
        }
        Ok((game, Self { players: Some(players), is_live: false, ..Self::live(recording) }))
    }

    pub fn push(&mut self, record: Record) {
        self.is_live &= record != Record::End && self.recording.push(record).is_ok();
    }

    fn waiting(&self) -> u32 {
        self.next.map_or(0, |next| self.recording.end().since(next))
    }

    fn next_inputs(&self) -> Option<Inputs> {
        self.recording.inputs_from(self.next?).first().cloned()
    }

    fn load(&mut self, caller: &Caller) {
        if let Some(players) = self.players.take() {
            caller.announce(&players);
        }
        let start = self.recording.start();
        match state::unpack(&start.state).filter(|state| !state.is_empty()) {
            Some(state) => {
                caller.game.load(state);
                self.next = Some(start.frame);
            }
            None => {
                complain("the state that the match starts from is damaged");
                self.is_live = false;
            }
        }
    }
}

impl Driver for Playback {
    fn idle(&mut self, caller: &Caller, patience: Duration) -> bool {
        if self.next.is_none() && !self.is_over {
            self.load(caller);
        }
        let lag = if self.is_live { self.waiting().saturating_sub(MAX_LAG) } else { 0 };
        for _ in 0..lag.min(CATCH_UP) {
            self.next_inputs().into_iter().for_each(|inputs| caller.game.run(inputs));
            self.end_frame(caller);
        }
        if !self.is_live && self.waiting() == 0 && !std::mem::replace(&mut self.is_over, true) {
            caller.game.tell(Event::Disconnected);
        }
        std::thread::sleep(patience);
        !self.is_over
    }

    fn begin_frame(&mut self, _: &Caller, input: &[u8]) -> Option<Inputs> {
        self.is_dry = self.is_live && self.waiting() < if self.is_dry { CUSHION } else { 1 };
        let fits = |inputs: &Inputs| inputs.bytes.len().is_multiple_of(input.len());
        self.next_inputs().filter(|inputs| !self.is_dry && fits(inputs))
    }

    fn end_frame(&mut self, _: &Caller) {
        self.next = self.next.map(|next| next + 1);
    }
}
