//! The messages on the line. Each is four bytes of length, then postcard.

use bytes::Bytes;
use farcouch_rollback::replay::Record;
use farcouch_rollback::{Frame, Seat};
use serde::{Deserialize, Serialize};

/// The largest message, in bytes: room for a whole state.
pub const MAX_MESSAGE: usize = crate::state::LIMIT + 1024;

/// The bytes that carry `message`.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut bytes = postcard::to_extend(message, vec![0; 4]).expect("lengths are known");
    let length = bytes.len() as u32 - 4;
    bytes[..4].copy_from_slice(&length.to_le_bytes());
    bytes
}

/// The length of the message that follows `prefix`, unless that is over the limit.
pub fn length(prefix: [u8; 4]) -> Option<usize> {
    Some(u32::from_le_bytes(prefix) as usize).filter(|&length| length <= MAX_MESSAGE)
}

/// Which library an emulator has loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Library {
    /// Rollback for two, with spectators.
    Ggponet,
    /// Lockstep for up to eight.
    Kaillera,
}

impl Library {
    /// Its file's name, without the system's prefix and extension.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ggponet => "ggponet",
            Self::Kaillera => "kailleraclient",
        }
    }
}

/// A library's first message.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hello {
    /// Which library speaks.
    pub library: Library,
    /// The emulator's name, if it gives one.
    pub emulator: Option<String>,
    /// What it can play.
    pub games: Vec<String>,
    /// The seat that it was started for.
    pub seat: Option<Seat>,
    /// It was started to watch.
    pub watching: bool,
}

/// From a library to Farcouch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Up {
    /// A line for the room's chat.
    Chat(String),
    /// The frame delay that the player asks for.
    Delay(u8),
    /// The game of this round is loaded, and one player's input has this many bytes.
    Loaded {
        /// From [`Start::round`].
        round: u32,
        /// In bytes.
        input_size: usize,
    },
    /// For the other players' engines.
    Engine {
        /// The engine's message.
        bytes: Vec<u8>,
        /// Its loss would be felt.
        urgent: bool,
    },
    /// For the replay and the spectators.
    Record(Record),
    /// The game as it was before a final frame, not yet packed.
    State(Frame, Bytes),
    /// The game's checksum before a final frame.
    Checksum(Frame, u32),
    /// News from the game.
    Score(Score),
    /// How the last second went.
    Second(Second),
    /// We have stopped playing this round.
    Quit(u32),
}

/// From Farcouch to a library.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Down {
    /// A line of the room's chat, our own included.
    Chat {
        /// Who said it.
        from: String,
        /// What they said.
        text: String,
    },
    /// The player wants to know more about the game with this index in [`Hello::games`].
    Describe(usize),
    /// A round begins.
    Start(Start),
    /// Every player has loaded the game, and engines may speak.
    Go,
    /// From another player's engine.
    Engine(Seat, Vec<u8>),
    /// The room's frame delay is now this.
    Delay(u8),
    /// This player is out of the round.
    Left(Seat),
    /// A spectator needs a state to start from.
    WantState,
    /// The next part of the match that we watch.
    Record(Record),
    /// How the room stands. It comes twice a second during a round.
    Room {
        /// The longest round trip to a player.
        ping_ms: u32,
        /// How many watch.
        spectators: u8,
    },
    /// The round is over.
    Ended,
}

/// The terms of a round.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Start {
    /// The round's number.
    pub round: u32,
    /// The game, as an index into [`Hello::games`].
    pub game: usize,
    /// The players' names, in seat order.
    pub players: Vec<String>,
    /// Our seat, or `None` if we watch.
    pub seat: Option<Seat>,
    /// The frame delay.
    pub delay: u8,
}

/// What a game says of itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Score {
    /// A bout begins.
    Starting,
    /// The character that a player has chosen.
    Character(Seat, String),
    /// A player's score.
    Points(Seat, i32),
    /// Who won the bout.
    Winner(Seat),
    /// The bout is over.
    Finished,
}

/// One second of play.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Second {
    /// New frames a second.
    pub fps: f32,
    /// Frames that were run again.
    pub rolled_back: u32,
    /// The most of them at once.
    pub deepest: u32,
    /// Kilobits of the engine's own messages, without headers or repeats.
    pub kilobits: f32,
}
