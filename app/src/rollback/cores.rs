//! Finding the installed cores, and choosing one for a game.

use std::env::consts::DLL_EXTENSION;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::game;
use super::libretro::Process;
use super::places::{self, Places};

/// Cores known to roll back well, which are tried first.
const PREFERRED: [&str; 3] = ["nestopia", "mgba", "bsnes mercury performance"];

/// Every core in the usual places, the preferred ones first.
pub fn installed(places: &Places) -> Vec<PathBuf> {
    let files = places.core_folders().flat_map(places::entries);
    let mut cores: Vec<_> = files.filter(|file| places::extension(file) == DLL_EXTENSION).collect();
    cores.sort_by_cached_key(|core| (!PREFERRED.contains(&label(core).as_str()), label(core)));
    cores.dedup_by_key(|core| label(core));
    cores
}

/// A core's name, from its file's.
pub fn label(core: &Path) -> String {
    places::stem(core).trim_end_matches("_libretro").replace('_', " ")
}

/// The first installed core that takes files with the game's extension.
pub fn suggest(places: &Places, rom: &Path) -> Result<PathBuf> {
    let extensions = game::extensions(rom).with_context(|| game::unreadable(rom))?;
    ensure!(
        !extensions.concat().is_empty(),
        "{} has no extension to choose a core by. Choose the core's file",
        rom.display()
    );
    let takes_it = |core: &PathBuf| {
        let Ok((_, info)) = Process::open(&places.program, core) else { return false };
        extensions.iter().any(|extension| info.extensions.contains(extension))
    };
    installed(places).into_iter().find(takes_it).with_context(|| {
        format!(
            "No installed core plays .{} files. Install one with RetroArch, or choose its file",
            extensions.join(" or .")
        )
    })
}
