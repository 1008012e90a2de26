//! The PSP's numbers for states, events and errors.

/// Why a call failed. [`Error::code`] gives the number that a game expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[repr(u32)]
pub enum Error {
    /// The console is in a group or in game mode already.
    #[error("already in a group")]
    AlreadyConnected = 0x8041_0B02,
    /// A bad group name, type or number of members.
    #[error("invalid argument")]
    InvalidArg = 0x8041_0B04,
    /// The members did not all turn up.
    #[error("timed out")]
    Timeout = 0x8041_0B05,
    /// The console is in an ordinary group.
    #[error("in an ordinary group")]
    InvalidIbss = 0x8041_0B0B,
    /// There are no members to list outside game mode.
    #[error("game mode was not entered")]
    NotEnterGameMode = 0x8041_0B0C,
    /// The console is still waiting for the other members.
    #[error("busy entering game mode")]
    Busy = 0x8041_0B10,
    /// The MAC address is not the one, or one of those, that the call needs.
    #[error("invalid address")]
    InvalidAddr = 0x8041_0702,
    /// The buffer is over [`MAX_BUFFER`](super::MAX_BUFFER), or not the size that it was created with.
    #[error("invalid buffer size")]
    InvalidDataLen = 0x8041_0705,
    /// There is a master buffer already.
    #[error("already created")]
    AlreadyCreated = 0x8041_071A,
    /// Buffers exist only in game mode.
    #[error("not in game mode")]
    NotInGameMode = 0x8041_071B,
    /// There is no such buffer.
    #[error("not created")]
    NotCreated = 0x8041_071C,
}

impl Error {
    /// The PSP's error code.
    pub const fn code(self) -> u32 {
        self as u32
    }
}

/// What `sceNetAdhocctlGetState` reports. Cast it to get the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum State {
    /// In no group. This lasts while the console waits to enter game mode.
    Disconnected = 0,
    /// In an ordinary group.
    Connected = 1,
    /// In game mode.
    GameMode = 3,
}

/// What the game's adhocctl handler is called with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// Entering game mode failed.
    Error(Error),
    /// Game mode was left.
    Disconnect,
    /// Game mode has begun.
    Game,
}

impl Event {
    /// The handler's first two arguments: the event's number, and the error code or 0.
    pub const fn codes(self) -> (u32, u32) {
        match self {
            Self::Error(error) => (0, error.code()),
            Self::Disconnect => (2, 0),
            Self::Game => (4, 0),
        }
    }
}
