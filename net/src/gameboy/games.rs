//! The games that can be linked, and how far each has been tried.

use std::fmt;
use std::sync::{Arc, LazyLock};

use super::profile::Profile;

const SHIPPED: [&str; 1] = [include_str!("../../../assets/profiles/yoshi.toml")];

/// A game, or a family that links with itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Game {
    /// Pokémon Red, Blue and Yellow.
    #[default]
    PokemonGen1,
    /// Pokémon Gold, Silver and Crystal.
    PokemonGen2,
    /// Trades between a Gen 1 game and a Gen 2 game.
    TimeCapsule,
    /// Tetris.
    Tetris,
    /// Dr. Mario.
    DrMario,
    /// A simple game, described in TOML.
    Profile(Arc<Profile>),
}

/// What a game's support rests on. None of it includes a real Game Boy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tried {
    /// These editions of the game itself ran in an emulator, on both ends of a link.
    RealGame(&'static str),
    /// It was written from descriptions and tested against a model made from the same.
    Documents,
    /// The player brought it.
    Unknown,
}

impl Game {
    /// Every game that Farcouch comes with.
    pub fn shipped() -> &'static [Self] {
        static GAMES: LazyLock<Vec<Game>> = LazyLock::new(|| {
            let profiles =
                SHIPPED.map(|text| Profile::parse(text).expect("the shipped profiles are tested"));
            let coded = [
                Game::PokemonGen1,
                Game::PokemonGen2,
                Game::TimeCapsule,
                Game::Tetris,
                Game::DrMario,
            ];
            coded
                .into_iter()
                .chain(profiles.map(|profile| Game::Profile(Arc::new(profile))))
                .collect()
        });
        &GAMES
    }

    /// Its name on the command line.
    pub fn id(&self) -> String {
        match self {
            Self::PokemonGen1 => "pokemon-gen1".into(),
            Self::PokemonGen2 => "pokemon-gen2".into(),
            Self::TimeCapsule => "pokemon-time-capsule".into(),
            Self::Tetris => "tetris".into(),
            Self::DrMario => "dr-mario".into(),
            Self::Profile(profile) => profile.name.to_lowercase().replace(' ', "-"),
        }
    }

    /// What a room is matched by: a profile's hash, or else the id.
    pub fn key(&self) -> String {
        match self {
            Self::Profile(profile) => profile.hash(),
            _ => self.id(),
        }
    }

    /// How it was tried.
    pub fn tried(&self) -> Tried {
        match self {
            Self::PokemonGen1 => Tried::RealGame("English Red"),
            Self::PokemonGen2 => Tried::RealGame("English Crystal"),
            Self::TimeCapsule => Tried::RealGame("English Crystal with Red"),
            Self::Tetris => Tried::RealGame("version 1.1"),
            _ if Self::shipped().contains(self) => Tried::Documents,
            _ => Tried::Unknown,
        }
    }

    /// Whether the frame delay does anything: it is the jitter buffer of a real-time game.
    pub fn uses_delay(&self) -> bool {
        match self {
            Self::PokemonGen1 | Self::PokemonGen2 | Self::TimeCapsule => false,
            Self::Tetris | Self::DrMario => true,
            Self::Profile(profile) => profile.relay != super::profile::Relay::Lockstep,
        }
    }

    /// The tunes that the host chooses among, if the game leaves that to whoever drives the clock.
    pub fn tunes(&self) -> &'static [&'static str] {
        match self {
            Self::Tetris => &["A-Type", "B-Type", "C-Type", "Off"],
            Self::DrMario => &["Fever", "Chill", "Off"],
            _ => &[],
        }
    }
}

impl fmt::Display for Game {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::PokemonGen1 => "Pokémon Red/Blue/Yellow",
            Self::PokemonGen2 => "Pokémon Gold/Silver/Crystal",
            Self::TimeCapsule => "Pokémon Time Capsule",
            Self::Tetris => "Tetris",
            Self::DrMario => "Dr. Mario",
            Self::Profile(profile) => &profile.name,
        })
    }
}

impl fmt::Display for Tried {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RealGame(editions) => {
                write!(formatter, "Run as the real game ({editions}) in an emulator")
            }
            Self::Documents => {
                formatter.write_str("Written from documents only; the real game was not run")
            }
            Self::Unknown => formatter.write_str("Your own profile"),
        }
    }
}
