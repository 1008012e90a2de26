//! Replay files, and finding the game that one needs.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use farcouch_rollback::replay::{Header, MAX_SIZE, Recording, ReplayError};
use serde::{Deserialize, Serialize};

use super::places::{self, Places};
use super::{Emulator, Playback};

/// A replay file's extension.
pub const EXTENSION: &str = "fcreplay";

/// The player's replays, the newest first.
pub fn list(places: &Places) -> Vec<(SystemTime, PathBuf)> {
    let files =
        places::entries(places.replays()).filter(|file| places::extension(file) == EXTENSION);
    let mut replays: Vec<_> =
        files.filter_map(|file| Some((places::modified(&file)?, file))).collect();
    replays.sort_by_key(|&(modified, _)| Reverse(modified));
    replays
}

/// A name for a match's files that no other match has.
pub(crate) fn match_name(game: &str) -> String {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    format!("{game}.{}-{:04x}", now.as_secs(), rand::random::<u16>())
}

/// The game's part of a replay's name.
pub fn title(file: &Path) -> String {
    places::stem(file.with_extension("").as_path())
}

/// Reads a replay.
pub fn read(file: &Path) -> Result<(Header, Recording)> {
    let read = || {
        ensure!(file.metadata()?.len() <= MAX_SIZE as u64, ReplayError::TooLarge);
        let mut bytes = Vec::new();
        File::open(file)?.take(MAX_SIZE as u64).read_to_end(&mut bytes)?;
        Ok(Recording::decode(&bytes)?)
    };
    read().with_context(|| format!("The replay {} cannot be read", file.display()))
}

/// Starts a replay. Its game and core are those given, or else the ones last played here.
pub fn open(
    places: &Places,
    file: &Path,
    rom: Option<&Path>,
    core: Option<&Path>,
) -> Result<(Header, Playback)> {
    let (header, recording) = read(file)?;
    let played = Library::read(places).games.remove(&header.content);
    let (played_rom, played_core) =
        played.as_ref().map(|played| (&*played.rom, &*played.core)).unzip();
    let rom = rom
        .or(played_rom)
        .with_context(|| format!("This replay needs the game {}. Choose its file", header.game))?;
    let emulator = Emulator::open(places, rom, core.or(played_core), &header.options)?;

    let (content, name) = (&emulator.game.content, emulator.name());
    ensure!(
        *content == header.content,
        "The replay is of another game: its {} is {}, and yours is {content}",
        header.game,
        header.content
    );
    ensure!(
        name == header.emulator,
        "The replay was made with the core {}, and yours is {name}",
        header.emulator
    );
    let playback =
        Playback::new(Arc::new(emulator), header.players.len() as u8, header.mode, recording);
    Ok((header, playback.context("The replay cannot be started")?))
}

/// Notes where this game and its core are, for its replays.
pub(super) fn remember(emulator: &Emulator) -> Result<()> {
    let mut library = Library::read(&emulator.places);
    let played = Played { rom: emulator.game.path.clone(), core: emulator.core_path.clone() };
    library.games.insert(emulator.game.content.clone(), played);
    Ok(places::replace(&Library::file(&emulator.places), toml::to_string(&library)?.as_bytes())?)
}

/// The games that were played here, by content.
#[derive(Serialize, Deserialize)]
struct Library {
    version: u32,
    games: BTreeMap<String, Played>,
}

#[derive(Serialize, Deserialize)]
struct Played {
    rom: PathBuf,
    core: PathBuf,
}

impl Library {
    const VERSION: u32 = 1;

    fn file(places: &Places) -> PathBuf {
        places.data.join("games.toml")
    }

    /// It only spares the player a question, so one that cannot be read is as good as empty.
    fn read(places: &Places) -> Self {
        let library = fs::read_to_string(Self::file(places))
            .ok()
            .and_then(|text| toml::from_str::<Self>(&text).ok());
        let library = library.filter(|library| library.version == Self::VERSION);
        library.unwrap_or(Self { version: Self::VERSION, games: BTreeMap::new() })
    }
}
