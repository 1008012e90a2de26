//! Finding PPSSPP, and taking the player's word for where it is.

use std::fs::File;
use std::time::SystemTime;

use farcouch::psp::{Installation, Places};
use tempfile::TempDir;

use crate::memory_stick::{FRESH, MemoryStick, create};

#[test]
fn of_two_memory_sticks_the_one_saved_last_is_in_use() {
    let sticks = [MemoryStick::with(FRESH), MemoryStick::with(FRESH)];
    let old = File::options().write(true).open(sticks[1].path("ppsspp.ini")).unwrap();
    old.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let places = Places {
        memory_sticks: sticks.iter().map(|stick| stick.0.path().into()).collect(),
        ..Places::default()
    };
    assert_eq!(
        places.search(&Installation::default()).settings,
        Some(sticks[0].path("ppsspp.ini"))
    );
}

#[test]
fn a_windows_copy_keeps_its_settings_beside_it_or_where_installed_txt_says() {
    let folder = TempDir::new().unwrap();
    let (program, portable) = (
        folder.path().join("PPSSPPWindows64.exe"),
        folder.path().join("memstick/PSP/SYSTEM/ppsspp.ini"),
    );
    create(&program, "");
    create(&portable, FRESH);
    let (documents, elsewhere) = (MemoryStick::with(FRESH), MemoryStick::with(FRESH));
    let places = Places { programs: vec![folder.path().into()], ..documents.places() };
    let search = || places.search(&Installation::default());
    assert_eq!(search(), Installation { program: Some(program), settings: Some(portable) });

    create(&folder.path().join("installed.txt"), "");
    assert_eq!(search().settings, Some(documents.path("ppsspp.ini")));
    create(
        &folder.path().join("installed.txt"),
        format!("\u{feff}{}\r\n", elsewhere.0.path().display()),
    );
    assert_eq!(search().settings, Some(elsewhere.path("ppsspp.ini")));
}

#[test]
fn the_player_may_point_at_any_folder_on_the_way_in_any_letter_case() {
    let root = TempDir::new().unwrap();
    let settings = root.path().join("MemStick/psp/system/PPSSPP.INI");
    create(&settings, FRESH);
    create(&settings.with_file_name("controls.ini"), "");
    for path in settings.ancestors().take(5).chain([&*settings.with_file_name("controls.ini")]) {
        let found = Installation::at(path).settings.unwrap();
        assert!(found.as_os_str().eq_ignore_ascii_case(&settings), "{found:?} from {path:?}");
    }
}

#[test]
fn a_wrong_path_is_named_and_the_last_good_choice_is_kept() {
    let (usual, chosen) = (MemoryStick::with(FRESH), MemoryStick::with(FRESH));
    let setup = usual.setup();
    setup.choose(chosen.0.path()).unwrap();
    create(&chosen.0.path().join("game.iso"), "");
    for wrong in ["game.iso", "nowhere"] {
        let error = setup.choose(&chosen.0.path().join(wrong)).unwrap_err().to_string();
        assert!(error.starts_with("Neither PPSSPP nor") && error.ends_with(wrong), "{error}");
    }
    assert_eq!(setup.choices().settings, Some(chosen.path("ppsspp.ini")));

    drop(chosen);
    assert_eq!(setup.refresh().folder().unwrap().path(), usual.path("ppsspp.ini"));
}
