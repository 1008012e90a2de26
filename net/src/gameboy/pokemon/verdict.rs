//! Why an exchange cannot be acted on, and what to tell the players then.

use serde::{Deserialize, Serialize};

use super::check::Defect;
use super::format::Room;

/// What one side found wrong with an exchange.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flaw {
    /// The other party did not arrive in time.
    Late,
    /// Not a fault: the pass was spent on reading the parties.
    Rehearsal,
    /// The other party is not the one that was predicted.
    Changed,
    /// The other party failed a check.
    Unsafe(Defect),
    /// The parties hold a speed tie, which the next pass will settle.
    Tie,
    /// The master's random list starts with a value that the other game would skip.
    Dice,
    /// A Gen 2 battle in which both consoles, or neither, drive the clock.
    Roles,
    /// The other player left the table.
    Left,
    /// This side's console went unclocked for too long inside a block, or lost its place there.
    Interrupted,
    /// This side's game lays its party out differently.
    Japanese,
}

/// What one side reports after an exchange.
pub type Verdict = Result<Approval, Flaw>;

/// The console holds the other's party.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Approval {
    Exact,
    /// With speeds shifted to settle ties, which is sound only if the other side did the same.
    TiesSettled,
}

impl Flaw {
    /// Whether the console of the side that reports this was misread, and may hold garbage itself.
    pub fn spoils_console(self) -> bool {
        matches!(self, Self::Interrupted | Self::Japanese)
    }

    /// The cause, where `finder` reported it and `other` is the other player.
    pub fn cause(self, finder: &str, other: &str) -> String {
        match self {
            Self::Late => format!("{other}'s party did not reach {finder} in time"),
            Self::Rehearsal => {
                "The link is slow, so this is a rehearsal that reads both parties".into()
            }
            Self::Changed => format!("{other}'s party is not the one that was expected"),
            Self::Unsafe(defect) => {
                format!("{other}'s party was not let into {finder}'s game, because {defect}")
            }
            Self::Tie => {
                "Two Pokémon have the same Speed, which a second sitting will settle".into()
            }
            Self::Dice => "The two games drew random numbers that they cannot share".into(),
            Self::Roles => "This battle needs exactly one Game Boy to drive the clock".into(),
            Self::Left => format!("{other} has left the table"),
            Self::Interrupted => {
                format!("The link to {finder}'s Game Boy broke in the middle of the exchange")
            }
            Self::Japanese => {
                format!("{finder}'s game is a Japanese edition, which Farcouch cannot link")
            }
        }
    }

    /// What a player whose console is sound presses to leave a refused pass, and what comes after.
    pub fn remedy(self, room: Room) -> String {
        let leave = match room {
            Room::TradeCenter => "Choose CANCEL",
            Room::Colosseum => "Choose FIGHT and any move, and the opponent will run",
        };
        let then = match self {
            Self::Unsafe(_) => "That party has to change before you use the table again",
            Self::Roles => "Then connect the emulator afresh, and both go back to the desk",
            Self::Japanese => "Both games must be Western editions",
            _ => "Then use the table again",
        };
        format!("{leave}. {then}.")
    }
}
