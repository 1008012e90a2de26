//! Where PPSSPP and its settings are, on each system and in each way of installing it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use directories::UserDirs;
use serde::{Deserialize, Serialize};

use super::folder::MAIN_FILE;
use crate::text;

const FLATPAK: &str = "org.ppsspp.PPSSPP";
const PROGRAMS: [&str; 8] = [
    "PPSSPPSDL",
    "PPSSPPQt",
    "ppsspp",
    "ppsspp-qt",
    FLATPAK,
    "PPSSPPWindows64.exe",
    "PPSSPPWindowsARM64.exe",
    "PPSSPPWindows.exe",
];
/// Where a macOS application keeps its program.
const IN_BUNDLE: &str = "Contents/MacOS";

/// Where to look for PPSSPP.
#[derive(Clone, Debug, Default)]
pub struct Places {
    /// Folders that may hold the program.
    pub programs: Vec<PathBuf>,
    /// Folders that may be the memory stick.
    pub memory_sticks: Vec<PathBuf>,
    /// How its name begins among the running programs, in lower case.
    pub process: Option<&'static str>,
}

/// Where PPSSPP is, as far as that is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Installation {
    /// The emulator itself.
    pub program: Option<PathBuf>,
    /// Its main settings file.
    pub settings: Option<PathBuf>,
}

impl Places {
    /// The usual places for this user.
    pub fn usual() -> Self {
        let variable = |name| env::var_os(name).map(PathBuf::from);
        let user = UserDirs::new();
        let home = |path: &str| Some(user.as_ref()?.home_dir().join(path));
        let programs = [
            variable("ProgramFiles").map(|folder| folder.join("PPSSPP")),
            variable("ProgramFiles(x86)").map(|folder| folder.join("PPSSPP")),
            Some(Path::new("/Applications/PPSSPPSDL.app").join(IN_BUNDLE)),
            home("Applications/PPSSPPSDL.app").map(|bundle| bundle.join(IN_BUNDLE)),
            home(".local/share/flatpak/exports/bin"),
            Some("/var/lib/flatpak/exports/bin".into()),
        ];
        let memory_sticks = [
            // PPSSPP follows the XDG rule on macOS too.
            variable("XDG_CONFIG_HOME")
                .or_else(|| home(".config"))
                .map(|folder| folder.join("ppsspp")),
            home(&format!(".var/app/{FLATPAK}/config/ppsspp")),
            user.as_ref().and_then(UserDirs::document_dir).map(|folder| folder.join("PPSSPP")),
        ];
        let on_path = env::var_os("PATH").unwrap_or_default();
        Self {
            programs: env::split_paths(&on_path).chain(programs.into_iter().flatten()).collect(),
            memory_sticks: memory_sticks.into_iter().flatten().collect(),
            process: Some("ppsspp"),
        }
    }

    /// Completes what the player has `chosen` from these places. Of several settings files, the one
    /// saved last is the one in use.
    pub fn search(&self, chosen: &Installation) -> Installation {
        let still_there = |path: &Option<PathBuf>| path.clone().filter(|path| path.is_file());
        let program = still_there(&chosen.program)
            .or_else(|| self.programs.iter().find_map(|folder| program_in(folder)));
        let settings = still_there(&chosen.settings)
            .or_else(|| settings_beside(program.as_deref()?))
            .or_else(|| {
                let files = self.memory_sticks.iter().filter_map(|folder| settings_in(folder));
                files.max_by_key(|file| fs::metadata(file).and_then(|file| file.modified()).ok())
            });
        Installation { program, settings }
    }
}

impl Installation {
    /// What a path from the player leads to: the program, a settings file, or a folder of either.
    pub fn at(path: &Path) -> Self {
        let path = std::path::absolute(path).unwrap_or_default();
        let is_named = |part: &str| {
            path.file_name()
                .is_some_and(|name| name.to_string_lossy().to_lowercase().contains(part))
        };
        if path.is_dir() {
            let program = program_in(&path).or_else(|| program_in(&path.join(IN_BUNDLE)));
            Self { program, settings: settings_in(&path) }
        } else if path.is_file() && is_named(".ini") {
            Self { program: None, settings: path.parent().and_then(settings_in) }
        } else {
            Self { program: (path.is_file() && is_named("ppsspp")).then_some(path), settings: None }
        }
    }
}

fn program_in(folder: &Path) -> Option<PathBuf> {
    PROGRAMS.iter().map(|name| folder.join(name)).find(|program| program.is_file())
}

/// On Windows the memory stick lies beside the program, unless `installed.txt` says where it is.
/// An empty one means the Documents folder, which is among the usual places.
fn settings_beside(program: &Path) -> Option<PathBuf> {
    let folder = program.parent()?;
    let Ok(note) = text::read(&folder.join("installed.txt")) else {
        return settings_in(&folder.join("memstick"));
    };
    let named = note.lines().next().filter(|line| !line.is_empty())?;
    settings_in(&folder.join(named))
}

/// The main file in a memory stick, or in any of the folders on the way down to it.
fn settings_in(folder: &Path) -> Option<PathBuf> {
    let way = ["memstick", "PSP", "SYSTEM", MAIN_FILE];
    (0..way.len()).find_map(|skipped| {
        way[skipped..].iter().try_fold(folder.to_owned(), |folder, name| entry_named(&folder, name))
    })
}

/// A memory stick copied from a real one, or from Windows, may have its names in any letter case.
fn entry_named(folder: &Path, name: &str) -> Option<PathBuf> {
    Some(folder.join(name)).filter(|exact| exact.exists()).or_else(|| {
        let mut entries = fs::read_dir(folder).ok()?.flatten();
        Some(entries.find(|entry| entry.file_name().eq_ignore_ascii_case(name))?.path())
    })
}
