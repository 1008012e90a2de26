//! This machine's side of Game Boy rooms.

use std::path::Path;

use farcouch_net::{Session, SessionError, session};
use serde::{Deserialize, Serialize};

use crate::cli::Context;
use crate::kinds::KindSetup;

/// The command line's options for Game Boy rooms.
#[derive(Debug, clap::Args)]
#[group(id = "gameboy")]
pub struct Options {}

/// The command line's subcommands for Game Boy.
#[derive(Debug, clap::Subcommand)]
pub enum Tool {}

impl Tool {
    /// Does what was asked.
    pub fn run(self, _context: &Context) -> anyhow::Result<()> {
        match self {}
    }
}

/// What is remembered for Game Boy rooms.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Choices {}

/// The player's present choices.
#[derive(Clone)]
pub struct Setup {
    choices: Choices,
}

impl Setup {
    /// Starts from `choices`.
    pub fn new(choices: Choices, _data_dir: &Path) -> Self {
        Self { choices }
    }

    /// Takes the command line's options. `hosting` says that a room of this kind is about to be opened.
    pub fn apply(&self, _options: &Options, _hosting: bool) -> anyhow::Result<()> {
        Ok(())
    }

    /// What to remember.
    pub fn choices(&self) -> Choices {
        self.choices.clone()
    }
}

impl KindSetup for Setup {
    fn session(&self) -> Box<dyn Session> {
        session::from_fn(async |_| {
            Err(SessionError("This build cannot play Game Boy rooms.".into()))
        })
    }
}
