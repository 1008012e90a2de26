//! How a front end steers a running Game Boy session.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::{Mutex, MutexGuard};

use super::cable::Plug;
use super::games::Game;
use super::monitor::Monitor;

/// What the player has picked.
#[derive(Clone, Default)]
pub struct Selection {
    /// The game to host. A guest plays the host's.
    pub game: Game,
    /// Profiles that this player loaded, and so is willing to run.
    pub profiles: Vec<Game>,
    /// One way to a console, or two to link a pair on this computer with no network.
    pub plugs: Vec<Arc<dyn Plug>>,
    /// The tune, from 0, where a game lets only the clock's owner choose it. The last is silence.
    pub music: u8,
}

/// A handle on a session, cheap to clone. A boxed clone is the [`Session`](crate::Session) itself.
#[derive(Clone, Default)]
pub struct Controls(Arc<Shared>);

#[derive(Default)]
struct Shared {
    selection: Mutex<Selection>,
    monitor: Mutex<Monitor>,
    goes: AtomicU32,
}

impl Controls {
    /// The player's picks. The session follows a change within a frame or two.
    pub fn selection(&self) -> MutexGuard<'_, Selection> {
        self.0.selection.lock()
    }

    /// The link monitor. The cable waits while this is held, so copy what takes long to use.
    pub fn monitor(&self) -> MutexGuard<'_, Monitor> {
        self.0.monitor.lock()
    }

    /// Says that the player has finished choosing settings, without waiting for them to stay unchanged.
    pub fn go(&self) {
        self.0.goes.fetch_add(1, Ordering::Relaxed);
    }

    pub(super) fn goes(&self) -> u32 {
        self.0.goes.load(Ordering::Relaxed)
    }
}
