//! A PPSSPP memory stick in a temporary folder.

use std::fs;
use std::path::{Path, PathBuf};

use farcouch::psp::{Choices, Places, SettingsFolder, Setup};
use tempfile::TempDir;

/// In the form in which PPSSPP saves a file, with its defaults.
pub const FRESH: &str = "\u{feff}[General]
FirstRun = False
CurrentDirectory = /games/ゲーム
[Graphics]
FrameSkip = 0
AutoFrameSkip = False
[Network]
EnableWlan = False
EnableAdhocServer = False
proAdhocServer = adhoc.example.org
AdhocServerRelayMode = 0
PortOffset = 10000
EnableUPnP = False
proAdhocServerList = 
[SystemParam]
MacAddress = 04:aa:bb:cc:00:01
";

pub struct MemoryStick(pub TempDir);

impl MemoryStick {
    pub fn with(settings: impl AsRef<[u8]>) -> Self {
        let stick = Self(TempDir::new().unwrap());
        stick.write("ppsspp.ini", settings);
        stick
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join("PSP").join("SYSTEM").join(file)
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        create(&self.path(file), contents);
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn files(&self) -> usize {
        fs::read_dir(self.path("")).unwrap().count()
    }

    pub fn folder(&self) -> SettingsFolder {
        SettingsFolder::read(&self.path("ppsspp.ini")).unwrap()
    }

    /// Places that hold this stick and nothing else.
    pub fn places(&self) -> Places {
        Places { memory_sticks: vec![self.0.path().into()], ..Places::default() }
    }

    pub fn setup(&self) -> Setup {
        Setup::looking_in(self.places(), Choices::default(), self.0.path())
    }
}

pub fn create(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}
