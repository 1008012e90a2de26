//! The emulator, as `kailleraSetInfos` describes it.

use std::ffi::{c_char, c_int};

use farcouch_dropin::c::{self, Text};
use farcouch_dropin::protocol::{Hello, Library};
use farcouch_rollback::Seat;

/// FinalBurn Neo lists some 25,000 games.
const MAX_GAMES: usize = 200_000;
const MAX_NAME: usize = 128;

/// `kailleraInfos`.
#[repr(C)]
pub struct Infos {
    app_name: *const c_char,
    game_list: *const c_char,
    start: Option<unsafe extern "system" fn(*mut c_char, c_int, c_int) -> c_int>,
    chat: Option<unsafe extern "system" fn(*mut c_char, *mut c_char)>,
    dropped: Option<unsafe extern "system" fn(*mut c_char, c_int)>,
    describe: Option<unsafe extern "system" fn(*mut c_char)>,
}

/// Something to tell the emulator. Games are indices into its list.
pub enum Call {
    Start { game: usize, seat: Seat, players: usize },
    Chat { from: String, text: String },
    Dropped { name: String, seat: Seat },
    Describe(usize),
}

/// A copy of the infos, since real callers pass stack memory.
pub struct Emulator {
    name: String,
    /// As the emulator spells them, which need not be UTF-8.
    games: Vec<Vec<u8>>,
    start: unsafe extern "system" fn(*mut c_char, c_int, c_int) -> c_int,
    chat: Option<unsafe extern "system" fn(*mut c_char, *mut c_char)>,
    dropped: Option<unsafe extern "system" fn(*mut c_char, c_int)>,
    describe: Option<unsafe extern "system" fn(*mut c_char)>,
}

impl Emulator {
    /// Gives nothing if a part is missing or too large.
    ///
    /// # Safety
    /// The strings and callbacks of `infos` are as the header says.
    pub unsafe fn new(infos: &Infos) -> Option<Self> {
        let Infos { app_name, mut game_list, start, chat, dropped, describe } = *infos;
        // SAFETY: it is null or a string.
        let name = unsafe { c::text(app_name) }.filter(|name| name.chars().count() <= MAX_NAME)?;
        let mut games = Vec::new();
        while games.len() <= MAX_GAMES {
            // SAFETY: the list is null, or strings up to an empty one.
            let game = unsafe { c::bytes(game_list) }?;
            if game.is_empty() {
                return Some(Self { name, games, start: start?, chat, dropped, describe });
            }
            game_list = game_list.wrapping_add(game.len() + 1);
            games.push(game);
        }
        None
    }

    pub fn hello(&self) -> Hello {
        Hello {
            library: Library::Kaillera,
            emulator: Some(self.name.clone()),
            games: self.games.iter().map(|game| String::from_utf8_lossy(game).into()).collect(),
            seat: None,
            watching: false,
        }
    }

    /// Gives nothing if the emulator has no such callback or game.
    pub fn call(&self, call: Call) -> Option<()> {
        let title = |game: usize| self.games.get(game).cloned().map(Text::new);
        let number = |seat: Seat| c_int::from(seat.0) + 1;
        // SAFETY: each string outlives its call.
        unsafe {
            match call {
                Call::Start { game, seat, players } => {
                    _ = (self.start)(title(game)?.pointer(), number(seat), players as c_int)
                }
                Call::Chat { from, text } => {
                    self.chat?(c::name(&from).pointer(), c::chat(&text).pointer())
                }
                Call::Dropped { name, seat } => {
                    self.dropped?(c::name(&name).pointer(), number(seat))
                }
                Call::Describe(game) => self.describe?(title(game)?.pointer()),
            }
        }
        Some(())
    }
}
