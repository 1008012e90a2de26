//! The way to one console: a USB adapter or an emulator.

use std::time::Duration;

use futures_util::future::BoxFuture;

/// Something a player can pick, from which a [`Cable`] is made when the session needs one.
pub trait Plug: Send + Sync {
    /// Makes a cable that is not connected yet. Called on the network's runtime; must not block.
    fn cable(&self) -> Box<dyn Cable>;
}

/// Exchanges bytes with one console. After an error the next call connects again, so replugging needs
/// no restart. Any call may be dropped half-way. Dropping the cable frees its device.
pub trait Cable: Send {
    /// What the player knows it as.
    fn name(&self) -> String;

    /// Whether the console can drive the clock, and will wait for each answer when it does.
    fn can_follow(&self) -> bool;

    /// Opens the device if need be, and exchanges one byte each way; with no byte it only checks that the
    /// device is still there. `Ok(None)` means that no transfer took place, and takes at most a few frames.
    fn exchange(
        &mut self,
        transfer: Option<(u8, Clock)>,
    ) -> BoxFuture<'_, Result<Option<Transfer>, CableError>>;
}

/// Who starts a transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// We do.
    Ours {
        /// The least time since the end of the transfer before.
        rest: Duration,
    },
    /// The console does. Only for a cable that [can follow](Cable::can_follow).
    Console,
}

/// A byte that a console sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// The byte.
    pub reply: u8,
    /// How long the console may have waited for our clock; [`Duration::MAX`] on a fresh connection.
    pub gap: Duration,
}

/// Why a cable cannot reach its console. Each has its own remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CableError {
    /// The device is open but does not answer.
    #[error("does not answer")]
    Silent,
    /// Another program has the device or the port.
    #[error("is in use by another program")]
    Busy,
    /// This user may not open the device.
    #[error("may not be opened by this user")]
    Forbidden,
    /// The device is not there.
    #[error("is unplugged")]
    Unplugged,
    /// The port is open, and no emulator has connected to it.
    #[error("has no emulator connected")]
    NoEmulator,
    /// The emulator is paused.
    #[error("is paused")]
    Paused,
    /// What is there is not what was picked.
    #[error("cannot be used: {0}")]
    Unusable(String),
}

impl CableError {
    /// What the player does about it.
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Silent => {
                "Check that this is the link adapter and has its firmware, then unplug and replug it"
            }
            Self::Busy => "Close the other program, such as a browser tab or a serial monitor",
            Self::Forbidden => {
                "Install Farcouch's udev rules, or join the group dialout or uucp and log in again"
            }
            Self::Unplugged => "Plug it in; there is no need to restart",
            Self::NoEmulator => "In the emulator, connect the link to 127.0.0.1 on that port",
            Self::Paused => "Resume the emulator",
            Self::Unusable(_) => "Pick another adapter or emulator",
        }
    }

    /// Whether our end is open, so that what is missing lies beyond it.
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Silent | Self::NoEmulator | Self::Paused)
    }
}
