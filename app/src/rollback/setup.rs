//! The player's choices for this kind, shared by the front end and the session.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use farcouch_net::client::RoomView;
use farcouch_net::{MemberId, Session};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::session::RollbackSession;
use super::{Bindings, Controls, CoreOptions, Emulator, Options, Places, Screen, Source, Status};
use crate::kinds::{Figures, KindSetup};

/// What is remembered between runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Choices {
    /// The game's file.
    pub rom: Option<PathBuf>,
    /// The core's file. Without one, a core is chosen by the game's extension.
    pub core: Option<PathBuf>,
    /// From 0 to 100.
    pub volume: u8,
    /// Options that were changed. Their keys start with the core's name, so one list serves all.
    pub core_options: CoreOptions,
    /// Keys and pad buttons.
    pub bindings: Bindings,
}

impl Default for Choices {
    fn default() -> Self {
        Self {
            rom: None,
            core: None,
            volume: 100,
            core_options: BTreeMap::new(),
            bindings: Bindings::default(),
        }
    }
}

/// What to play. Changing any of it loads and tests the game again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// The game's file.
    pub rom: Option<PathBuf>,
    /// The core's file, or none to choose by the game's extension.
    pub core: Option<PathBuf>,
    /// Options that were changed.
    pub options: CoreOptions,
}

/// How a guest takes part. It holds for one room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Part {
    /// Watch instead of playing.
    pub spectating: bool,
    /// Take the host's state even in a listed room.
    pub trusts_host: bool,
}

/// A handle that takes the player's choices, and builds the session that follows them.
#[derive(Clone)]
pub struct Setup(Arc<Shared>);

struct Shared {
    places: Places,
    controls: Controls,
    screen: Screen,
    state: Mutex<State>,
}

struct State {
    selection: Selection,
    part: Part,
    volume: u8,
    /// Nobody can choose again, so a selection that does not load ends the session.
    unattended: bool,
}

impl Setup {
    /// Starts from remembered choices.
    pub fn new(choices: Choices, data_dir: &Path) -> Self {
        Self::in_places(choices, Places::new(data_dir))
    }

    /// The same for a program that cannot be a core's process itself, such as a test.
    pub fn in_places(choices: Choices, places: Places) -> Self {
        let Choices { rom, core, volume, core_options: options, bindings } = choices;
        let state = State {
            selection: Selection { rom, core, options },
            part: Part::default(),
            volume: volume.min(100),
            unattended: false,
        };
        Self(Arc::new(Shared {
            places,
            controls: Controls::new(bindings),
            screen: Screen::default(),
            state: Mutex::new(state),
        }))
    }

    /// What to remember.
    pub fn choices(&self) -> Choices {
        let Selection { rom, core, options } = self.selection();
        let volume = self.0.state.lock().volume;
        Choices { rom, core, volume, core_options: options, bindings: self.controls().bindings() }
    }

    /// Follows the command line's options for good: if they do not load, the session fails.
    /// Without `--rom`, the remembered game stands.
    pub fn apply(&self, options: &Options, hosting: bool) -> Result<()> {
        let mut state = self.0.state.lock();
        if options.rom.is_some() {
            let Options { rom, core, core_option, .. } = options.clone();
            state.selection = Selection { rom, core, options: core_option.into_iter().collect() };
            state.unattended = true;
        }
        ensure!(!hosting || state.selection.rom.is_some(), "Name the game to host with --rom.");
        ensure!(
            !(hosting && options.watch),
            "The host cannot --watch, since everyone starts from the host's game."
        );
        state.part = Part { spectating: options.watch, trusts_host: options.trust_host };
        Ok(())
    }

    /// Holds these buttons, a joypad mask, until the next call.
    pub fn hold(&self, buttons: u16) {
        self.controls().hold(Source::Script, buttons);
    }

    /// What is chosen.
    pub fn selection(&self) -> Selection {
        self.0.state.lock().selection.clone()
    }

    /// Chooses what to play. During a match it takes effect afterwards.
    pub fn select(&self, selection: Selection) {
        self.0.state.lock().selection = selection;
    }

    /// How we take part.
    pub fn part(&self) -> Part {
        self.0.state.lock().part
    }

    /// Changes how we take part.
    pub fn set_part(&self, part: Part) {
        self.0.state.lock().part = part;
    }

    /// From 0 to 100.
    pub fn volume(&self) -> u8 {
        self.0.state.lock().volume
    }

    /// Changes the volume, at once.
    pub fn set_volume(&self, volume: u8) {
        self.0.state.lock().volume = volume.min(100);
    }

    /// Where things are kept.
    pub fn places(&self) -> &Places {
        &self.0.places
    }

    /// The keyboard and the pad.
    pub fn controls(&self) -> &Controls {
        &self.0.controls
    }

    /// The game's picture.
    pub fn screen(&self) -> &Screen {
        &self.0.screen
    }

    pub(super) fn is_unattended(&self) -> bool {
        self.0.state.lock().unattended
    }

    pub(super) fn open(&self, selection: &Selection) -> Result<Emulator> {
        let rom = selection.rom.as_deref().context("No game is chosen")?;
        let emulator =
            Emulator::open(self.places(), rom, selection.core.as_deref(), &selection.options)?;
        if self.is_unattended() {
            emulator.insist_on(&selection.options)?;
        }
        Ok(emulator)
    }
}

impl KindSetup for Setup {
    fn session(&self) -> Box<dyn Session> {
        Box::new(RollbackSession(self.clone()))
    }

    fn command(&self, name: &str, argument: &str) -> Option<Result<()>> {
        let digits = argument.trim_start_matches("0x").trim_start_matches("0X");
        let complaint = || format!("/pad takes a joypad mask from 0 to FFFF, not \"{argument}\".");
        (name == "pad").then(|| {
            u16::from_str_radix(digits, 16)
                .ok()
                .with_context(complaint)
                .map(|buttons| self.hold(buttons))
        })
    }

    fn figures(&self, room: &RoomView, member: MemberId) -> Figures {
        match room.status() {
            Some(Status::Match(live)) if member == room.me => live.own_figures(),
            Some(Status::Match(live)) => live.figures_of(member),
            _ => Figures::new(),
        }
    }
}
