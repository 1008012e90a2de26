//! The caller's game, as its callbacks show it.
//!
//! What a callback returns is ignored: real callers return false from a good save.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;
use std::sync::Mutex;

use farcouch_dropin::c::{self, Text, lock};
use farcouch_rollback::{Frame, Inputs};

type Free = unsafe extern "C" fn(*mut c_void);
type Save = unsafe extern "C" fn(*mut *mut u8, *mut c_int, *mut c_int, c_int) -> u8;
type Load = unsafe extern "C" fn(*mut u8, c_int) -> u8;
type Run = unsafe extern "C" fn(c_int) -> u8;

/// `GGPOSessionCallbacks`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Callbacks {
    begin_game: Option<unsafe extern "C" fn(*mut c_char) -> u8>,
    save_game_state: Option<Save>,
    load_game_state: Option<Load>,
    log_game_state: Option<unsafe extern "C" fn(*mut c_char, *mut u8, c_int) -> u8>,
    free_buffer: Option<Free>,
    advance_frame: Option<Run>,
    on_event: Option<unsafe extern "C" fn(*mut c_void) -> u8>,
}

/// The events that carry at most numbers.
#[derive(Clone, Copy)]
pub enum Event {
    ConnectedToPeer = 1000,
    Synchronizing = 1001,
    Running = 1002,
    DisconnectedFromPeer = 1003,
    Connecting = 5000,
    Connected = 5001,
    RetrievingMatch = 5002,
    Spectators = 5004,
    Disconnected = 5006,
}

const MATCH_INFO: c_int = 5003;
const CHAT: c_int = 5005;

/// `GGPOEvent`.
#[repr(C)]
struct PeerEvent {
    code: c_int,
    numbers: [c_int; 2],
}

/// `GGPOClientEvent`, whose union is aligned for pointers.
#[repr(C)]
struct ClientEvent {
    code: c_int,
    details: Details,
}

#[repr(C)]
union Details {
    texts: [*mut c_char; 3],
    count: c_int,
}

/// A state in the caller's own memory.
pub struct Saved {
    pub frame: Frame,
    pub checksum: u32,
    buffer: *mut u8,
    length: c_int,
    free: Free,
}

// SAFETY: the buffer is ours until it is freed, and is used only on threads that call the library.
unsafe impl Send for Saved {}

impl Saved {
    pub fn bytes(&self) -> &[u8] {
        match usize::try_from(self.length) {
            // SAFETY: the save callback gave this buffer with this length.
            Ok(length) if !self.buffer.is_null() => unsafe {
                std::slice::from_raw_parts(self.buffer, length)
            },
            _ => &[],
        }
    }
}

impl Drop for Saved {
    fn drop(&mut self) {
        if !self.buffer.is_null() {
            // SAFETY: the buffer came from the save callback, and is freed once.
            unsafe { (self.free)(self.buffer.cast()) }
        }
    }
}

/// A frame that the game is running at our request.
struct Rerun {
    inputs: Inputs,
    save_as: Option<Frame>,
    saved: Option<Saved>,
}

pub struct Game {
    callbacks: Callbacks,
    save: Save,
    load: Load,
    free: Free,
    run: Run,
    rerun: Mutex<Option<Rerun>>,
}

impl Game {
    /// Gives nothing if a callback that rollback needs is null.
    ///
    /// # Safety
    /// The callbacks do as the header says, for as long as the game is kept.
    pub unsafe fn new(callbacks: Callbacks) -> Option<Self> {
        Some(Self {
            callbacks,
            save: callbacks.save_game_state?,
            load: callbacks.load_game_state?,
            free: callbacks.free_buffer?,
            run: callbacks.advance_frame?,
            rerun: Mutex::default(),
        })
    }

    pub fn begin(&self, name: &str) {
        if let Some(begin) = self.callbacks.begin_game {
            // SAFETY: the string outlives the call.
            unsafe { begin(Text::new(name).pointer()) };
        }
    }

    /// Saves the game, which is about to run `frame`.
    pub fn save(&self, frame: Frame) -> Saved {
        let (mut buffer, mut length, mut checksum) = (ptr::null_mut(), 0, 0);
        // SAFETY: all three pointers are to live variables.
        unsafe { (self.save)(&mut buffer, &mut length, &mut checksum, frame.0 as c_int) };
        Saved { frame, checksum: checksum as u32, buffer, length, free: self.free }
    }

    pub fn restore(&self, state: &Saved) {
        // SAFETY: the game gets back just what it gave.
        unsafe { (self.load)(state.buffer, state.length) };
    }

    /// Loads a state that was saved elsewhere.
    pub fn load(&self, mut state: Vec<u8>) {
        // SAFETY: the buffer outlives the call, and a state's limit fits an int.
        unsafe { (self.load)(state.as_mut_ptr(), state.len() as c_int) };
    }

    pub fn log(&self, file: &str, state: &Saved) {
        if let Some(log) = self.callbacks.log_game_state {
            // SAFETY: the string outlives the call, and the game gets back what it gave.
            unsafe { log(Text::new(file).pointer(), state.buffer, state.length) };
        }
    }

    /// Runs one frame unseen.
    pub fn run(&self, inputs: Inputs) {
        self.run_unseen(Rerun { inputs, save_as: None, saved: None });
    }

    /// Runs `frame` unseen, and saves the game where it says that the frame is over.
    pub fn run_and_save(&self, frame: Frame, inputs: Inputs) -> Saved {
        let saved = self.run_unseen(Rerun { inputs, save_as: Some(frame + 1), saved: None });
        saved.unwrap_or_else(|| self.save(frame + 1))
    }

    /// The inputs of the frame that runs unseen, if one does.
    pub fn unseen_inputs(&self) -> Option<Inputs> {
        Some(lock(&self.rerun).as_ref()?.inputs.clone())
    }

    /// Ends the frame that runs unseen, if one does.
    pub fn end_unseen(&self) -> Option<()> {
        let save_as = lock(&self.rerun).as_mut()?.save_as.take();
        if let Some(saved) = save_as.map(|frame| self.save(frame)) {
            lock(&self.rerun).as_mut()?.saved = Some(saved);
        }
        Some(())
    }

    pub fn tell(&self, event: Event) {
        self.tell_number(event, 1);
    }

    pub fn tell_number(&self, event: Event, number: c_int) {
        match event as c_int {
            code @ ..5000 => self.deliver(PeerEvent { code, numbers: [number; 2] }),
            code => self.deliver(ClientEvent { code, details: Details { count: number } }),
        }
    }

    /// Names the first two players, each followed by `suffix`.
    pub fn tell_players(&self, players: &[String], suffix: &str) {
        let name = |seat| c::name(players.get(seat).map_or("", String::as_str)).followed_by(suffix);
        self.tell_texts(MATCH_INFO, [name(0), name(1), Text::new("")]);
    }

    pub fn tell_chat(&self, from: &str, text: &str) {
        self.tell_texts(CHAT, [c::name(from), c::chat(text), Text::new("")]);
    }

    fn run_unseen(&self, rerun: Rerun) -> Option<Saved> {
        *lock(&self.rerun) = Some(rerun);
        // SAFETY: it takes no pointer.
        unsafe { (self.run)(0) };
        lock(&self.rerun).take()?.saved
    }

    fn tell_texts(&self, code: c_int, mut texts: [Text; 3]) {
        let details = Details { texts: texts.each_mut().map(Text::pointer) };
        self.deliver(ClientEvent { code, details });
    }

    fn deliver<E>(&self, mut event: E) {
        if let Some(on_event) = self.callbacks.on_event {
            // SAFETY: the event is laid out as its code says, and outlives the call.
            unsafe { on_event((&raw mut event).cast()) };
        }
    }
}
