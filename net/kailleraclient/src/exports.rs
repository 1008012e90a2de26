//! The exports. They trust the caller for one thing: a pointer that is not null is what the header says.

use std::ffi::{c_char, c_int, c_void};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use farcouch_dropin::Line;
use farcouch_dropin::c::{self, complain, guard, lock};
use farcouch_dropin::desktop::{alert, serve_windows};
use farcouch_dropin::protocol::Up;
use farcouch_rollback::MAX_INPUT_SIZE;

use crate::emulator::{Call, Emulator, Infos};
use crate::lobby::{Lobby, Step};

const DONE: c_int = 0;
const REFUSED: c_int = -1;

/// Callers give it 16 bytes. Other clients give this version too.
const VERSION: &[u8] = b"0.9 Farcouch\0";

/// How long a frame waits for the others to load the game, and later for their inputs.
const LOADING_PATIENCE: Duration = Duration::from_secs(120);
const INPUT_PATIENCE: Duration = Duration::from_secs(15);

/// The dialog looks at the line and at its thread's windows this often.
const DIALOG_GAP: Duration = Duration::from_millis(10);
/// A frame that waits looks again after this, in case another thread has read what it waits for.
const FRAME_GAP: Duration = Duration::from_millis(2);

static EMULATOR: Mutex<Option<Arc<Emulator>>> = Mutex::new(None);
/// It is there while the dialog is open.
static LOBBY: Mutex<Option<Lobby>> = Mutex::new(None);
/// The dialog holds this except while it runs the caller's code, so shutting down can wait for it.
static DIALOG: Mutex<()> = Mutex::new(());

/// Reads the line, and works on the lobby if that is still open.
fn with_lobby<T>(work: impl FnOnce(&mut Lobby) -> Option<T>) -> Option<T> {
    let mut lobby = lock(&LOBBY);
    lobby.take_if(|lobby| lobby.receive().is_err());
    work(lobby.as_mut()?)
}

fn next_call() -> Option<Call> {
    lock(&LOBBY).as_mut()?.calls.pop_front()
}

/// Makes `first` and the calls that wait, with no lock held.
fn make_calls(first: Option<Call>) {
    for call in first.into_iter().chain(std::iter::from_fn(next_call)) {
        let emulator = lock(&EMULATOR).clone();
        emulator.and_then(|emulator| emulator.call(call));
    }
}

#[unsafe(export_name = "kailleraGetVersion")]
unsafe extern "system" fn get_version(version: *mut u8) -> c_int {
    if version.is_null() {
        return REFUSED;
    }
    // SAFETY: the buffer has 16 bytes.
    unsafe { version.copy_from_nonoverlapping(VERSION.as_ptr(), VERSION.len()) };
    DONE
}

/// There is nothing to prepare: emulators call this at every start, and the line opens with the dialog.
#[unsafe(export_name = "kailleraInit")]
extern "system" fn init() -> c_int {
    DONE
}

#[unsafe(export_name = "kailleraShutdown")]
extern "system" fn shutdown() -> c_int {
    guard(REFUSED, || {
        (*lock(&LOBBY), *lock(&EMULATOR)) = (None, None);
        drop(lock(&DIALOG));
        Some(DONE)
    })
}

#[unsafe(export_name = "kailleraSetInfos")]
unsafe extern "system" fn set_infos(infos: *const Infos) -> c_int {
    guard(REFUSED, || {
        // SAFETY: the caller's pointers are as the header says.
        let emulator = unsafe { Emulator::new(infos.as_ref()?) }?;
        *lock(&EMULATOR) = Some(Arc::new(emulator));
        Some(DONE)
    })
}

#[unsafe(export_name = "kailleraSelectServerDialog")]
extern "system" fn select_server_dialog(_parent: *mut c_void) -> c_int {
    guard(REFUSED, || {
        let hello = lock(&EMULATOR).as_ref()?.hello();
        lock(&LOBBY).is_none().then_some(())?;
        let line = Line::open(&hello).map_err(alert).ok()?;
        *lock(&LOBBY) = Some(Lobby::new(line));
        while serve_windows() {
            let inside = lock(&DIALOG);
            std::thread::sleep(DIALOG_GAP);
            let Some(start) = with_lobby(|lobby| Some(lobby.take_start())) else { break };
            drop(inside);
            make_calls(start);
        }
        *lock(&LOBBY) = None;
        Some(DONE)
    })
}

#[unsafe(export_name = "kailleraModifyPlayValues")]
unsafe extern "system" fn modify_play_values(values: *mut u8, size: c_int) -> c_int {
    guard(REFUSED, || {
        let size = usize::try_from(size).ok().filter(|size| (1..=MAX_INPUT_SIZE).contains(size))?;
        let values = std::ptr::NonNull::new(values)?.as_ptr();
        // SAFETY: the buffer starts with one player's input.
        let input = unsafe { std::slice::from_raw_parts(values, size) }.to_vec();
        let inputs = exchange(&input)?;
        // SAFETY: the buffer has room for every player's input.
        unsafe { values.copy_from_nonoverlapping(inputs.as_ptr(), inputs.len()) };
        Some(inputs.len() as c_int)
    })
}

/// Waits for everyone's inputs.
fn exchange(input: &[u8]) -> Option<Vec<u8>> {
    let mut since = Instant::now();
    let mut patience = INPUT_PATIENCE;
    loop {
        let step = with_lobby(|lobby| Some((lobby.step(input)?, lobby.line.waiter())));
        make_calls(None);
        let (step, wait) = step?;
        match step {
            Step::Frame(inputs) => return Some(inputs),
            Step::Loading => patience = LOADING_PATIENCE,
            Step::Waiting if patience != INPUT_PATIENCE => {
                (since, patience) = (Instant::now(), INPUT_PATIENCE)
            }
            Step::Waiting => {}
        }
        if since.elapsed() > patience {
            complain(format!("another player has sent nothing for {} seconds", patience.as_secs()));
            end_game();
            return None;
        }
        wait(FRAME_GAP);
    }
}

#[unsafe(export_name = "kailleraChatSend")]
unsafe extern "system" fn chat_send(text: *const c_char) -> c_int {
    guard(REFUSED, || {
        // SAFETY: the caller's string is as the header says.
        let text = unsafe { c::text(text) }?;
        lock(&LOBBY).as_ref()?.line.send(&Up::Chat(text));
        Some(DONE)
    })
}

#[unsafe(export_name = "kailleraEndGame")]
extern "system" fn end_game() -> c_int {
    guard(REFUSED, || {
        lock(&LOBBY).iter_mut().for_each(Lobby::end_game);
        Some(DONE)
    })
}
