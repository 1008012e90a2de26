//! What is remembered from one run to the next.

use anyhow::ensure;
use farcouch_net::room::MAX_DELAY;
use serde::{Deserialize, Serialize};

use crate::{gameboy, psp, rollback};

/// The contents of `settings.toml`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Shown to the others. Empty until the player has given one.
    pub name: String,
    /// The frame delay last asked for.
    pub delay: u8,
    /// The window's colours.
    pub theme: Theme,
    /// The UDP port to listen on, or 0 for any.
    pub port: u16,
    /// The home screen looks for rooms on the LAN.
    pub look_nearby: bool,
    /// The choices for PSP rooms.
    pub psp: psp::Choices,
    /// The choices for Game Boy rooms.
    pub gameboy: gameboy::Choices,
    /// The choices for emulated games.
    pub rollback: rollback::Choices,
}

impl Settings {
    pub(crate) fn checked(self) -> anyhow::Result<Self> {
        ensure!(self.delay <= MAX_DELAY, "its delay, {}, is over {MAX_DELAY}", self.delay);
        Ok(self)
    }
}

/// Which colours the window has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    /// Those that the desktop prefers.
    #[default]
    System,
    /// Light text on dark.
    Dark,
    /// Dark text on light.
    Light,
}
