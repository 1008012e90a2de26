//! Saved games.
//!
//! Playing alone has one save for each game. A match only reads that: what it saves goes into a new
//! folder of its own. Saves beside the game or in RetroArch's folders are never written at all.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

use super::Emulator;
use super::libretro::Battery;
use super::places::{self, modified};
use super::worker::Clerk;

/// RetroArch's extensions for the two parts of a [`Battery`].
const EXTENSIONS: [&str; 2] = ["srm", "rtc"];
/// Frames from one look at the game's save to the next.
pub const SAVE_INTERVAL: u32 = 120;
const FILE: &str = "game.srm";
const HOSTED: &str = "hosted";

/// One game's saves.
pub struct Saves<'a>(pub &'a Emulator);

impl Saves<'_> {
    /// The folder for playing alone.
    pub fn alone(&self) -> PathBuf {
        self.folder().join("alone")
    }

    /// A new folder for a match. A guest's is kept for them, and never loaded unasked.
    pub fn for_match(&self, hosting: bool, name: &str) -> PathBuf {
        self.folder().join(if hosting { HOSTED } else { "joined" }).join(name)
    }

    /// The save to play alone with: our own, or else the newest from elsewhere.
    pub fn read_alone(&self) -> Result<Battery> {
        let own = self.alone().join(FILE);
        read(if own.exists() { Some(own) } else { newest(self.elsewhere()) })
    }

    /// The save to host with: the newest of the player's own and of the matches that they hosted.
    pub fn read_for_hosting(&self) -> Result<Battery> {
        let folders = places::entries(self.folder().join(HOSTED)).chain([self.alone()]);
        read(newest(folders.map(|folder| folder.join(FILE)).chain(self.elsewhere())))
    }

    fn folder(&self) -> PathBuf {
        self.0.places.data.join("saves").join(&self.0.game.content)
    }

    fn elsewhere(&self) -> impl Iterator<Item = PathBuf> {
        let beside = ["srm", "sav"].map(|extension| self.0.game.path.with_extension(extension));
        let name = beside[0].file_name().unwrap_or_default().to_owned();
        // RetroArch may sort its saves by core.
        let folders = places::retroarch("saves")
            .into_iter()
            .flat_map(|saves| [saves.join(&self.0.core.name), saves]);
        folders.map(move |folder| folder.join(&name)).chain(beside)
    }
}

fn newest(files: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
    files.filter_map(|file| Some((modified(&file)?, file))).max().map(|(_, file)| file)
}

fn read(file: Option<PathBuf>) -> Result<Battery> {
    let Some(file) = file else { return Ok(Battery::default()) };
    let save = fs::read(&file)
        .with_context(|| format!("the saved game {} cannot be read", file.display()))?;
    let clock = fs::read(file.with_extension(EXTENSIONS[1])).unwrap_or_default();
    Ok(Battery([save.into(), clock.into()]))
}

/// Writes a game's save when it has changed, on a thread of its own so that no frame waits for it.
pub struct SaveWriter {
    last: Battery,
    clerk: Clerk<Battery>,
}

impl SaveWriter {
    /// `last` is the save that the game started with.
    pub fn new(
        folder: PathBuf,
        last: Battery,
        on_failure: impl Fn(String) + Send + 'static,
    ) -> Self {
        let clerk = Clerk::spawn(move |batteries| {
            for error in batteries.iter().filter_map(|battery| write(&folder, &battery).err()) {
                on_failure(format!(
                    "The game could not be saved in {}: {error}. Check that folder.",
                    folder.display()
                ));
            }
        });
        Self { last, clerk }
    }

    /// The clock alone is no change: it always runs.
    pub fn keep(&mut self, battery: Battery) {
        if battery.0[0] != self.last.0[0] {
            self.clerk.give(battery.clone());
            self.last = battery;
        }
    }
}

fn write(folder: &Path, battery: &Battery) -> io::Result<()> {
    let mut parts = EXTENSIONS.into_iter().zip(&battery.0).filter(|(_, bytes)| !bytes.is_empty());
    parts.try_for_each(|(extension, bytes)| {
        places::replace(&folder.join(FILE).with_extension(extension), bytes)
    })
}
