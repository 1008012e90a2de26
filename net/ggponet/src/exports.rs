//! The exports. Each checks its arguments and hands over to a [`Session`].
//!
//! They all trust the caller for one thing: a pointer that is not null is what the header says.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use farcouch_dropin::Line;
use farcouch_dropin::c::{self, guard, lock};
use farcouch_dropin::desktop::alert;
use farcouch_dropin::protocol::{Hello, Library, Score, Up};
use farcouch_rollback::{MAX_DELAY, MAX_INPUT_SIZE, MAX_PREDICTION, MAX_SEATS, Seat};

use crate::game::{Callbacks, Game};
use crate::online::Online;
use crate::playback::Playback;
use crate::session::{Driver, Session, Stats};
use crate::synctest::SyncTest;

/// `GGPOSession *`. It is a number and no address, since real callers use it after closing it.
type Handle = usize;
const NULL: Handle = 0;

/// Callers copy a game's name into buffers of this size.
const MAX_GAME_NAME: usize = 127;

static SESSIONS: Mutex<BTreeMap<Handle, Arc<Session>>> = Mutex::new(BTreeMap::new());
static NEXT_HANDLE: AtomicUsize = AtomicUsize::new(1);

fn with<T>(handle: Handle, refusal: T, body: impl FnOnce(&Session) -> Option<T>) -> T {
    guard(refusal, || {
        let session = lock(&SESSIONS).get(&handle).cloned()?;
        body(&session)
    })
}

/// Starts a session. `open` turns the text that the caller gave into the game's name and a driver.
unsafe fn start<D: Driver + 'static>(
    callbacks: *const Callbacks,
    text: *const c_char,
    open: impl FnOnce(String) -> Option<(String, D)>,
) -> Handle {
    guard(NULL, || {
        // SAFETY: the caller's pointers are as the header says.
        let (game, text) = unsafe { (Game::new(*callbacks.as_ref()?)?, c::text(text)?) };
        let (name, driver) = open(text).filter(|(name, _)| name.len() <= MAX_GAME_NAME)?;
        game.begin(&name);
        let handle = NEXT_HANDLE.fetch_add(1, Ordering::Relaxed);
        lock(&SESSIONS).insert(handle, Arc::new(Session::new(game, Box::new(driver))));
        Some(handle)
    })
}

fn connect(game: String, seat: Option<Seat>, watching: bool) -> Option<(String, Online)> {
    let games = (game.len() <= MAX_GAME_NAME).then(|| vec![game.clone()])?;
    let hello = Hello { library: Library::Ggponet, emulator: None, games, seat, watching };
    Some((game, Online::new(Line::open(&hello).map_err(alert).ok()?)))
}

/// `number`, if it is from 1 to `most`.
fn count(number: c_int, most: impl Into<usize>) -> Option<usize> {
    let most = most.into();
    usize::try_from(number).ok().filter(|number| (1..=most).contains(number))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_start_session(
    callbacks: *const Callbacks,
    game: *const c_char,
    _local_port: c_int,
    _remote_ip: *const c_char,
    _remote_port: c_int,
    player: c_int,
) -> Handle {
    let seat = matches!(player, 0 | 1).then_some(Seat(player as u8));
    // SAFETY: the caller's pointers are as the header says.
    unsafe { start(callbacks, game, |game| connect(game, Some(seat?), false)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_client_connect(
    callbacks: *const Callbacks,
    game: *const c_char,
    _match_id: *const c_char,
    _port: c_int,
) -> Handle {
    // SAFETY: the caller's pointers are as the header says.
    unsafe { start(callbacks, game, |game| connect(game, None, false)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_start_streaming(
    callbacks: *const Callbacks,
    game: *const c_char,
    _match_id: *const c_char,
    _port: c_int,
) -> Handle {
    // SAFETY: the caller's pointers are as the header says.
    unsafe { start(callbacks, game, |game| connect(game, None, true)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_start_synctest(
    callbacks: *const Callbacks,
    game: *const c_char,
    frames: c_int,
) -> Handle {
    let open = |game| Some((game, SyncTest::new(count(frames, MAX_PREDICTION)?)));
    // SAFETY: the caller's pointers are as the header says.
    unsafe { start(callbacks, game, open) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_start_replay(callbacks: *const Callbacks, file: *const c_char) -> Handle {
    let open = |file: String| {
        let explain = |error| alert(format!("the replay {file} cannot be read: {error}"));
        Playback::open(&file).map_err(explain).ok()
    };
    // SAFETY: the caller's pointers are as the header says.
    unsafe { start(callbacks, file, open) }
}

#[unsafe(no_mangle)]
extern "C" fn ggpo_close_session(handle: Handle) {
    guard((), || {
        // Dropping it calls the game, so the lock is given up first.
        let session = lock(&SESSIONS).remove(&handle);
        session.map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn ggpo_idle(handle: Handle, milliseconds: c_int) -> bool {
    let patience = Duration::from_millis(milliseconds.clamp(0, 1000) as u64);
    with(handle, false, |session| session.idle(patience))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_synchronize_input(
    handle: Handle,
    values: *mut u8,
    size: c_int,
    players: c_int,
) -> bool {
    with(handle, false, |session| {
        let (size, players) = (count(size, MAX_INPUT_SIZE)?, count(players, MAX_SEATS)?);
        let values = std::ptr::NonNull::new(values)?.as_ptr();
        // SAFETY: the buffer starts with one player's input. It is copied, as callbacks may reuse it.
        let input = unsafe { std::slice::from_raw_parts(values, size) }.to_vec();
        let mut inputs = session.synchronize(&input)?.bytes;
        inputs.resize(size * players, 0);
        // SAFETY: the buffer has room for `players` inputs.
        unsafe { values.copy_from_nonoverlapping(inputs.as_ptr(), inputs.len()) };
        Some(true)
    })
}

#[unsafe(no_mangle)]
extern "C" fn ggpo_advance_frame(handle: Handle) -> bool {
    with(handle, false, |session| session.advance().map(|()| true))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_get_stats(handle: Handle, stats: *mut Stats) -> bool {
    let found = with(handle, None, |session| Some(Some(*lock(&session.caller.stats))));
    if !stats.is_null() {
        // SAFETY: it points to a `GGPONetworkStats`, which real callers read even after a refusal.
        unsafe { stats.write(found.unwrap_or_default()) };
    }
    found.is_some() && !stats.is_null()
}

#[unsafe(no_mangle)]
extern "C" fn ggpo_set_frame_delay(handle: Handle, frames: c_int) -> c_int {
    let delay = u8::try_from(frames).ok().filter(|&delay| delay <= MAX_DELAY);
    with(handle, false, |session| Some(session.caller.post(Up::Delay(delay?)))).into()
}

#[unsafe(no_mangle)]
extern "C" fn ggpo_set_frame_display(handle: Handle, frames: c_int) -> c_int {
    ggpo_set_frame_delay(handle, frames)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_client_chat(handle: Handle, text: *const c_char) -> bool {
    // SAFETY: the caller's string is as the header says.
    with(handle, false, |session| Some(session.caller.chat(&unsafe { c::text(text) }?)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ggpo_client_set_game_event(
    handle: Handle,
    kind: c_int,
    data: *const c_void,
) -> bool {
    with(handle, false, |session| {
        let (seat, number) = (|first| Seat((kind - first) as u8), data.addr() as c_int);
        let score = match kind {
            6000 => Score::Starting,
            // SAFETY: these four events come with a string.
            6002..=6005 => Score::Character(seat(6002), unsafe { c::text(data.cast()) }?),
            6006..=6009 => Score::Points(seat(6006), number),
            6010 => Score::Winner(Seat(count(number, 4_u8)? as u8 - 1)),
            6011 => Score::Finished,
            _ => return None,
        };
        Some(session.caller.post(Up::Score(score)))
    })
}

/// Exports a function of `log.c` under another name. Only Rust's own symbols leave the library,
/// and a bare jump keeps the variable arguments where they are.
macro_rules! export_from_c {
    ($name:ident = $target:ident) => {
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            unsafe extern "C" {
                fn $target();
            }
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            std::arch::naked_asm!("jmp {}", sym $target);
            #[cfg(any(target_arch = "arm", target_arch = "aarch64"))]
            std::arch::naked_asm!("b {}", sym $target);
        }
    };
}

export_from_c!(ggpo_log = farcouch_log);
export_from_c!(ggpo_logv = farcouch_logv);
