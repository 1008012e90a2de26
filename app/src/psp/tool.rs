//! PSP on the command line.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use super::folder::{Change, SettingsFolder};
use crate::cli::{Context, Output, WrongCall};

/// The command line's options for PSP rooms.
#[derive(Debug, clap::Args)]
#[group(id = "psp")]
pub struct Options {
    /// Host: let nobody into an ad hoc group until the whole room has asked for it
    #[arg(long)]
    pub start_together: bool,
    #[command(flatten)]
    pub(super) location: Location,
}

/// Where PPSSPP is.
#[derive(Debug, clap::Args)]
pub struct Location {
    /// PPSSPP's program, its ppsspp.ini, or a folder of either [default: the usual places]
    #[arg(long, value_name = "PATH")]
    pub(super) ppsspp: Vec<PathBuf>,
}

/// The command line's subcommands for PSP.
#[derive(Debug, clap::Subcommand)]
pub enum Tool {
    /// Check, set up or start PPSSPP
    Ppsspp {
        /// What to do
        #[arg(value_enum, default_value_t)]
        task: Task,
        /// Where PPSSPP is.
        #[command(flatten)]
        location: Location,
    },
}

/// What [`Tool::Ppsspp`] does.
#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum Task {
    /// Show what set-up would change
    #[default]
    Check,
    /// Back up its settings and point it at Farcouch
    SetUp,
    /// Put back what set-up changed
    Restore,
    /// Start it
    Launch,
}

impl Tool {
    /// Does what was asked.
    pub fn run(self, context: &Context) -> Result<()> {
        let Self::Ppsspp { task, location } = self;
        let (setup, output) = (&context.kinds.psp, context.output);
        location.ppsspp.iter().try_for_each(|path| setup.choose(path)).map_err(WrongCall)?;
        let survey = setup.refresh();
        match task {
            Task::Check | Task::SetUp if !list_changes(survey.folder()?, output) => {
                output.notice("PPSSPP is set up for Farcouch.");
            }
            Task::Check => output.notice("To make these changes: farcouch-cli ppsspp set-up"),
            Task::SetUp => {
                setup.set_up()?;
                output.notice("PPSSPP is now set up. To go back: farcouch-cli ppsspp restore");
            }
            Task::Restore => {
                ensure!(
                    survey.folder()?.has_backup(),
                    "Farcouch has not changed PPSSPP's settings"
                );
                setup.restore()?;
                output.notice("PPSSPP's network settings are as they were before Farcouch.");
            }
            Task::Launch => setup.launch()?,
        }
        Ok(())
    }
}

/// Returns whether there are any.
fn list_changes(folder: &SettingsFolder, output: Output) -> bool {
    let path = folder.path().display().to_string();
    output.event("ppsspp", json!({ "settings": path }), &format!("* PPSSPP's settings: {path}"));
    let changes = folder.changes();
    for Change { game, need, old } in changes {
        let fields = json!({ "game": game, "key": need.key, "old": old, "new": need.value });
        let (game, old) =
            (game.as_deref().unwrap_or("All games"), old.as_deref().unwrap_or("not set"));
        output.event(
            "change",
            fields,
            &format!("  {game}: {} from {old} to {}", need.key, need.value),
        );
    }
    !changes.is_empty()
}
