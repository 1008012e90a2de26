//! This kind on the command line: the options of a room, and the subcommands that need none.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use farcouch_rollback::Mode;
use farcouch_rollback::synctest::Verdict;
use serde_json::json;

use super::libretro::{self, HOST_SUBCOMMAND};
use super::{CoreOptions, Emulator, Places, Stage, replays};
use crate::cli::{Context, Output};

/// Frames of a replay that are verified in one request.
const VERIFY_STEP: u32 = 100;

/// The options of `host` and `join`.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "rollback")]
pub struct Options {
    /// The game's file, which may be zipped
    #[arg(long, value_name = "PATH")]
    pub rom: Option<PathBuf>,
    /// The libretro core [default: an installed one that takes the game's extension]
    #[arg(long, value_name = "PATH", requires = "rom")]
    pub core: Option<PathBuf>,
    /// Set one of the core's options; it must be the same for everyone
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value, requires = "rom")]
    pub core_option: Vec<(String, String)>,
    /// Guest: watch instead of playing
    #[arg(long)]
    pub watch: bool,
    /// Guest: load the host's state even though the room is listed for anyone to join
    #[arg(long)]
    pub trust_host: bool,
}

/// Subcommands that need no room.
#[derive(Clone, Debug, clap::Subcommand)]
pub enum Tool {
    /// Run a replay at full speed, and check that it comes out as it was recorded
    Replay {
        /// The replay
        file: PathBuf,
        /// The game's file [default: the one that it was last played from]
        #[arg(long, value_name = "PATH")]
        rom: Option<PathBuf>,
        /// The libretro core [default: the one that the game was last played with]
        #[arg(long, value_name = "PATH")]
        core: Option<PathBuf>,
    },
    /// Test whether a core can roll a game back; the status is 1 if it cannot
    Synctest {
        /// The game's file, which may be zipped
        #[arg(long, value_name = "PATH")]
        rom: PathBuf,
        /// The libretro core [default: an installed one that takes the game's extension]
        #[arg(long, value_name = "PATH")]
        core: Option<PathBuf>,
        /// Set one of the core's options
        #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
        core_option: Vec<(String, String)>,
        /// How many frames of random input to play
        #[arg(long, value_name = "N", default_value_t = 1800, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
        frames: u32,
    },
    /// Be a core's process
    #[command(name = HOST_SUBCOMMAND, hide = true)]
    CoreHost,
}

impl Tool {
    /// Does what was asked.
    pub fn run(self, context: &Context) -> Result<()> {
        let places = context.kinds.rollback.places();
        match self {
            Self::CoreHost => libretro::serve(),
            Self::Replay { file, rom, core } => {
                verify(context.output, places, &file, rom.as_deref(), core.as_deref())
            }
            Self::Synctest { rom, core, core_option, frames } => {
                let options: CoreOptions = core_option.into_iter().collect();
                let emulator = Emulator::open(places, &rom, core.as_deref(), &options)?;
                emulator.insist_on(&options)?;
                sync_test(context.output, &emulator, frames)
            }
        }
    }
}

/// Runs [`Tool::CoreHost`], which needs no settings and must not print.
pub fn serve_core() -> ExitCode {
    if libretro::serve().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// What a sync test means for the player.
pub fn describe(verdict: Verdict) -> String {
    match (verdict.mode, verdict.rollback_differs_at, verdict.rerun_differs_at) {
        (_, _, Some(frame)) => format!(
            "Two plain runs differed at frame {frame}, so it plays in lockstep and may still desync. Try another core."
        ),
        (Mode::Rollback, ..) => "It can roll back.".into(),
        (_, Some(frame), _) => format!(
            "A rollback changed frame {frame}, so it plays in lockstep, which needs more frame delay."
        ),
        (Mode::Lockstep, ..) => {
            "It kept going out of step, so it now plays in lockstep, which needs more frame delay."
                .into()
        }
        _ => "It cannot be saved, so it plays in lockstep, which needs more frame delay.".into(),
    }
}

fn sync_test(output: Output, emulator: &Emulator, frames: u32) -> Result<()> {
    let verdict = emulator.sync_test(frames, &AtomicBool::new(false))?;
    let passed = verdict.mode == Mode::Rollback;
    let event = json!({
        "core": emulator.name(),
        "game": emulator.game.content,
        "frames": frames,
        "mode": if passed { "rollback" } else { "lockstep" },
        "saves": verdict.mode != Mode::Stateless,
        "rollback_differs_at": verdict.rollback_differs_at,
        "rerun_differs_at": verdict.rerun_differs_at,
    });
    let text = format!(
        "{} on {}, {frames} frames. {}",
        emulator.game.title,
        emulator.name(),
        describe(verdict)
    );
    output.event("synctest", event, &text);
    ensure!(passed, "{} cannot roll this game back.", emulator.core.name);
    Ok(())
}

fn verify(
    output: Output,
    places: &Places,
    file: &Path,
    rom: Option<&Path>,
    core: Option<&Path>,
) -> Result<()> {
    let (header, mut playback) = replays::open(places, file, rom, core)?;
    let (mut stage, began) = (Stage::default(), Instant::now());
    while playback.remaining() > 0 {
        if let Some(frame) = playback.step(&mut stage, VERIFY_STEP, false)? {
            bail!("The replay does not come out as it was recorded: frame {frame} differs");
        }
    }
    let recording = &playback.recording;
    let (frames, checks) = (recording.end(), recording.checks().range(..recording.end()));
    let (compared, repairs) = (checks.clone().count(), recording.repairs().len());
    ensure!(compared > 0, "The replay is too short to hold a checksum");
    let event = json!({
        "game": header.game,
        "players": header.players,
        "frames": frames,
        "checksums": compared,
        "last_checksum": checks.last().map(|(_, digest)| format!("{:08x}", digest.checksum())),
        "repairs": repairs,
        "finished": recording.is_finished(),
        "seconds": began.elapsed().as_secs_f64(),
    });
    let mut text = format!(
        "{} is verified: {frames} frames, and all {compared} checksums match.",
        header.game
    );
    if repairs > 0 {
        text += &format!(" Desyncs repaired during the match: {repairs}.");
    }
    if !recording.is_finished() {
        text += " The recording was cut off before the match ended.";
    }
    output.event("replay", event, &text);
    Ok(())
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(key, value)| (key.trim().into(), value.trim().into()))
        .ok_or("write it as KEY=VALUE")
}
