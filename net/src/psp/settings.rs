//! What a session must be told, because the emulator never says it on the wire.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::console::ProductCode;

/// The port offset that PPSSPP comes with.
pub const DEFAULT_PORT_OFFSET: u16 = 10_000;

/// The player's choices and PPSSPP's settings. They may change while the session runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// When hosting: let nobody into a group until the whole room has asked for it.
    pub start_together: bool,
    /// The product codes of games that have used game mode. The session adds to it.
    pub game_mode_games: BTreeSet<String>,
    /// PPSSPP's main settings, if they were found.
    pub general: Option<Profile>,
    /// The settings of games that have their own, by product code.
    pub per_game: BTreeMap<String, Profile>,
}

impl Settings {
    /// The settings in force for a game, or before one is known.
    pub fn profile(&self, game: Option<ProductCode>) -> Option<Profile> {
        game.and_then(|game| self.per_game.get(&game.to_string()).copied()).or(self.general)
    }
}

/// The part of one PPSSPP settings file that bears on play.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    /// Whether networking is on and looks for its server on this computer.
    pub connects_here: bool,
    /// Whether game data goes through that server's relay.
    pub uses_relay: bool,
    /// What the emulator adds to each of the game's port numbers.
    pub port_offset: u16,
    /// Consoles that skip frames differently run their games at different paces.
    pub frameskip: Frameskip,
}

/// PPSSPP's frame skipping.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frameskip {
    /// How many frames it skips for each one drawn.
    pub frames: u8,
    /// Whether it skips only when it falls behind.
    pub automatic: bool,
}

impl fmt::Display for Frameskip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.frames, self.automatic) {
            (0, false) => write!(formatter, "off"),
            (0, true) => write!(formatter, "auto"),
            (frames, false) => write!(formatter, "{frames}"),
            (frames, true) => write!(formatter, "auto, up to {frames}"),
        }
    }
}

/// Ports cross the link as the game knows them, so that emulators with different offsets agree.
#[derive(Clone, Copy, Debug)]
pub(super) struct PortOffset(pub u16);

impl PortOffset {
    pub fn remove(self, emulator_port: u16) -> u16 {
        emulator_port.wrapping_sub(self.0)
    }

    pub fn add(self, game_port: u16) -> u16 {
        game_port.wrapping_add(self.0)
    }
}
