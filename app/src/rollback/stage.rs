//! Where a game is seen and heard.

use std::sync::Arc;

use anyhow::Result;
use farcouch_rollback::replay::Digest;
use farcouch_rollback::{Frame, Inputs};
use parking_lot::Mutex;

use super::Setup;
use super::audio::Speaker;
use super::libretro::{Picture, Play, Process};

/// Frames from one checksum to the next: three a second, so a desync is known within one.
pub const CHECK_INTERVAL: u32 = 20;

/// What to tell a player whose [`Stage`] is silent.
pub const NO_SOUND: &str = "No sound device was found, so the game plays silently.";

/// The newest picture, for the window. The game never waits for it to be drawn.
#[derive(Clone, Default)]
pub struct Screen(Arc<Mutex<Slot>>);

#[derive(Default)]
struct Slot {
    picture: Option<Picture>,
    repaint: Option<Arc<dyn Fn() + Send + Sync>>,
}

impl Screen {
    /// Asks for pictures, which are otherwise left in the core's process. `repaint` announces each.
    pub fn watch(&self, repaint: impl Fn() + Send + Sync + 'static) {
        self.0.lock().repaint = Some(Arc::new(repaint));
    }

    /// The newest picture, once.
    pub fn take(&self) -> Option<Picture> {
        self.0.lock().picture.take()
    }
}

/// Runs frames and presents the last of them. The default one presents nothing.
#[derive(Default)]
pub struct Stage {
    screen: Screen,
    speaker: Option<(Speaker, Setup)>,
}

impl Stage {
    /// The window's screen and the default sound device.
    pub fn open(setup: &Setup) -> Self {
        Self {
            screen: setup.screen().clone(),
            speaker: Speaker::open().ok().map(|speaker| (speaker, setup.clone())),
        }
    }

    /// Whether there is no sound device.
    pub fn is_silent(&self) -> bool {
        self.speaker.is_none()
    }

    pub(super) fn play(
        &mut self,
        process: &mut Process,
        first: Frame,
        inputs: Vec<Inputs>,
        audible: bool,
    ) -> Result<Vec<(Frame, Digest)>> {
        let repaint = self.screen.0.lock().repaint.clone();
        let (picture, sound) = (repaint.is_some(), audible && !self.is_silent());
        let played = process.play(Play {
            first,
            inputs,
            digest_interval: CHECK_INTERVAL,
            picture,
            sound,
        })?;
        if let Some((picture, repaint)) = played.picture.zip(repaint) {
            self.screen.0.lock().picture = Some(picture);
            repaint();
        }
        if let Some((sound, (speaker, setup))) = played.sound.zip(self.speaker.as_mut()) {
            // Squared, since loudness is heard that way.
            speaker.play(&sound, (f32::from(setup.volume()) / 100.0).powi(2));
        }
        Ok(played.digests)
    }
}
