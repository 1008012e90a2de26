//! One session, of whichever sort, and the calls that its callbacks make back into it.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use farcouch_dropin::c::lock;
use farcouch_dropin::protocol::Up;
use farcouch_rollback::Inputs;

use crate::game::{Event, Game};

/// More than this many lines and game events between two frames are refused.
const MAX_OUTBOX: usize = 256;

/// `GGPONetworkStats`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Stats {
    pub predict_queue_len: c_int,
    pub send_queue_len: c_int,
    pub recv_queue_len: c_int,
    pub ping: c_int,
    pub kbps_sent: c_int,
    pub local_frames_behind: c_int,
    pub remote_frames_behind: c_int,
}

/// Where a session's inputs come from: a room, a replay or the sync test.
pub trait Driver: Send {
    /// Does what there is to do, or waits up to `patience`. Says whether the session goes on.
    fn idle(&mut self, caller: &Caller, patience: Duration) -> bool;

    /// The inputs of the next frame, if it can run. It never rolls back, since callers are in the
    /// middle of a frame here.
    fn begin_frame(&mut self, caller: &Caller, input: &[u8]) -> Option<Inputs>;

    /// The game has run the frame that was begun.
    fn end_frame(&mut self, caller: &Caller);

    /// The session is being closed.
    fn close(&mut self, _caller: &Caller) {}
}

/// What a callback can reach while the driver is busy calling it.
pub struct Caller {
    pub game: Game,
    pub stats: Mutex<Stats>,
    /// What the game has said, for the line.
    pub outbox: Mutex<Vec<Up>>,
    /// Fightcade's emulator puts a letter before all chat, and wants a rank after each name.
    is_fightcade: AtomicBool,
    is_announcing: AtomicBool,
}

impl Caller {
    pub fn post(&self, message: Up) -> bool {
        let mut outbox = lock(&self.outbox);
        let has_room = outbox.len() < MAX_OUTBOX;
        outbox.extend(has_room.then_some(message));
        has_room
    }

    pub fn chat(&self, text: &str) -> bool {
        // It gives itself away by answering the running event with its version.
        let is_version = text.strip_prefix('V').is_some_and(|rest| rest.parse::<u32>().is_ok());
        if is_version && self.is_announcing.load(Ordering::Relaxed) {
            self.is_fightcade.store(true, Ordering::Relaxed);
        }
        let is_fightcade = self.is_fightcade.load(Ordering::Relaxed);
        let line = if is_fightcade { text.strip_prefix('T') } else { Some(text) };
        line.is_none_or(|line| self.post(Up::Chat(line.into())))
    }

    /// Says that the match begins, and who plays it.
    pub fn announce(&self, players: &[String]) {
        self.is_announcing.store(true, Ordering::Relaxed);
        self.game.tell(Event::Running);
        self.is_announcing.store(false, Ordering::Relaxed);
        let rank = if self.is_fightcade.load(Ordering::Relaxed) { "#0,0" } else { "" };
        self.game.tell_players(players, rank);
    }
}

struct Turn {
    driver: Box<dyn Driver>,
    /// The inputs of the frame that the game has begun and not ended.
    begun: Option<Inputs>,
}

pub struct Session {
    pub caller: Caller,
    /// Held while callbacks run, so a call that finds it taken comes from one of them.
    turn: Mutex<Turn>,
}

impl Session {
    pub fn new(game: Game, driver: Box<dyn Driver>) -> Self {
        let (stats, outbox, is_fightcade, is_announcing) = Default::default();
        let caller = Caller { game, stats, outbox, is_fightcade, is_announcing };
        Self { caller, turn: Mutex::new(Turn { driver, begun: None }) }
    }

    pub fn idle(&self, patience: Duration) -> Option<bool> {
        let mut turn = self.turn()?;
        // A rollback now would replace the inputs that the game has already been given.
        Some(turn.begun.is_some() || turn.driver.idle(&self.caller, patience))
    }

    /// Asking twice for one frame gives the same inputs.
    pub fn synchronize(&self, input: &[u8]) -> Option<Inputs> {
        let Some(mut turn) = self.turn() else { return self.caller.game.unseen_inputs() };
        if turn.begun.is_none() {
            turn.begun = turn.driver.begin_frame(&self.caller, input);
        }
        turn.begun.clone()
    }

    pub fn advance(&self) -> Option<()> {
        let Some(mut turn) = self.turn() else { return self.caller.game.end_unseen() };
        turn.begun.take()?;
        turn.driver.end_frame(&self.caller);
        Some(())
    }

    fn turn(&self) -> Option<MutexGuard<'_, Turn>> {
        self.turn.try_lock().ok()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        lock(&self.turn).driver.close(&self.caller);
    }
}
