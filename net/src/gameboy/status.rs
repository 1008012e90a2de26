//! What a Game Boy session shows of itself.

use std::fmt;

use serde::Serialize;

use super::games::Game;

/// The session's status, as [`Link::set_status`](crate::Link::set_status) publishes it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    /// The room's game, unless it is a profile that this player has not loaded.
    pub game: Option<Game>,
    /// One console, or two when both are on this computer.
    pub consoles: Vec<ConsoleStatus>,
}

/// One console and its cable.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConsoleStatus {
    /// The adapter or emulator, if one is picked.
    pub cable: Option<String>,
    /// Our end of the cable is open.
    pub open: bool,
    /// What is wrong with the cable and what to do about it.
    pub fault: Option<String>,
    /// The game has been heard lately.
    pub answering: bool,
    /// What the link is doing.
    pub phase: Phase,
    /// What the player does next.
    pub advice: String,
    /// How far a transfer has come, from 0 to 1.
    pub progress: Option<f32>,
    /// Bytes exchanged with the console in the last second.
    pub bytes_per_second: u32,
    /// Rounds won by this player and by the other.
    pub score: Option<[u8; 2]>,
}

/// What the link is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Phase {
    /// There is no game or no partner yet.
    #[default]
    Waiting,
    /// Looking for the game's handshake.
    Connecting,
    /// At the Cable Club's desk.
    ChoosingRoom,
    /// In the Trade Center or the Colosseum.
    InRoom,
    /// The first block of an exchange.
    RandomList,
    /// The second block.
    Parties,
    /// The third block.
    PatchList,
    /// The fourth block, in a Gen 2 trade.
    Mail,
    /// Comparing what each console holds with what the other sent.
    Checking,
    /// The players pick what to trade.
    Offering,
    /// The players confirm.
    Confirming,
    /// The trade's animation and save.
    Trading,
    /// A Pokémon battle.
    Battling,
    /// A pass that will not be acted on.
    Refusing,
    /// The players choose levels or speeds. [`Controls::go`](super::Controls::go) cuts this short.
    Settings,
    /// Sending a round's pieces and board.
    Dealing,
    /// A real-time game.
    Playing,
    /// Between rounds.
    RoundOver,
}

impl Phase {
    /// Whether changing cables now would spoil what the console is doing.
    pub fn is_delicate(self) -> bool {
        matches!(
            self,
            Self::RandomList
                | Self::Parties
                | Self::PatchList
                | Self::Mail
                | Self::Trading
                | Self::Dealing
        )
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Waiting => "Waiting",
            Self::Connecting => "Connecting",
            Self::ChoosingRoom => "Choosing a room",
            Self::InRoom => "In the room",
            Self::RandomList => "Random list",
            Self::Parties => "Swapping parties",
            Self::PatchList => "Patch list",
            Self::Mail => "Swapping mail",
            Self::Checking => "Checking",
            Self::Offering => "Offering",
            Self::Confirming => "Confirming",
            Self::Trading => "Trading",
            Self::Battling => "Battling",
            Self::Refusing => "Refusing this pass",
            Self::Settings => "Settings",
            Self::Dealing => "Dealing",
            Self::Playing => "Playing",
            Self::RoundOver => "Round over",
        })
    }
}
