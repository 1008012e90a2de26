use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use farcouch::rollback::{CoreOptions, Emulator, Selection};
use farcouch_rollback::Frame;
use zip::write::SimpleFileOptions;

use crate::rig::{Machine, Room, lossy_net};

fn write(machine: &Machine, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = machine.home.path().join(name);
    fs::write(&path, bytes).unwrap();
    path
}

fn zip(machine: &Machine, name: &str, files: &[(&str, &str)]) -> PathBuf {
    let path = machine.home.path().join(name);
    let mut archive = zip::ZipWriter::new(File::create(&path).unwrap());
    for (name, text) in files {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap();
    path
}

fn with_rom(machine: Machine, rom: PathBuf) -> Machine {
    machine.setup.select(Selection { rom: Some(rom), ..machine.setup.selection() });
    machine
}

#[tokio::test]
async fn a_renamed_and_zipped_game_is_the_same_game() {
    let guest = Machine::tally(&[]);
    let files = [
        ("Read me.txt", "hello"),
        ("__MACOSX/games/._別名.TALLY", "junk"),
        ("games/別名.TALLY", "tally"),
    ];
    let rom = zip(&guest, "my games (E).ZIP", &files);
    let room = Room::gather(lossy_net(), 2, [Machine::tally(&[]), with_rom(guest, rom)]).await;
    room.members[1].reach(Frame(10)).await;
}

#[tokio::test]
async fn a_different_byte_version_or_option_is_refused_with_both_values() {
    let other_byte = Machine::tally(&[]);
    let rom = write(&other_byte, "Tally.tally", "tally!");
    let other_option = Machine::tally(&[]);
    let options = [("tally_speed".into(), "3".into())].into();
    other_option.setup.select(Selection { options, ..other_option.setup.selection() });
    let machines = [
        Machine::tally(&[]),
        with_rom(other_byte, rom),
        Machine::tally(&["VERSION=\"1.1\""]),
        other_option,
    ];

    let room = Room::gather(lossy_net(), 2, machines).await;
    let differences = [
        "game: 0706284e3c46911f, where the host has b01e26d3f5a5130b",
        "core version: 1.1, where the host has 1.0",
        "core option tally_speed: 3, where the host has 1",
    ];
    for (guest, difference) in room.members[1..].iter().zip(differences) {
        room.members[0].told(difference).await;
        guest.told(difference).await;
    }
    assert_eq!(room.members[0].room().unwrap().roster.round, None);
}

#[test]
fn a_disc_is_known_by_its_tracks_however_its_cue_sheet_was_saved() {
    let machine = Machine::tally(&[]);
    let content = |cue: &Path| {
        let core = machine.open(&machine.rom).unwrap().core;
        farcouch::rollback::Game::open(cue, &core)
            .map(|game| game.content)
            .map_err(|error| error.to_string())
    };
    write(&machine, "a.bin", "data");
    write(&machine, "My disc.BIN", "data");
    write(&machine, "b.bin", "date");
    let sheet = "FILE \"a.bin\" BINARY\n  TRACK 01 MODE2/2352\n";
    let plain = content(&write(&machine, "a.cue", sheet)).unwrap();

    let from_windows =
        "\u{FEFF}REM ripped\r\nfile \"My disc.BIN\" BINARY\r\n\r\n\tTRACK 01 MODE2/2352";
    assert_eq!(content(&write(&machine, "windows.CUE", from_windows)).unwrap(), plain);
    assert_eq!(
        content(&zip(&machine, "a.zip", &[("disc/a.cue", sheet), ("disc/a.bin", "data")])).unwrap(),
        plain
    );
    assert_ne!(content(&write(&machine, "b.cue", sheet.replace("a.bin", "b.bin"))).unwrap(), plain);
    assert_eq!(
        content(&write(&machine, "c.cue", sheet.replace("a.bin", "c.bin"))).unwrap_err(),
        "its track \"c.bin\" is missing"
    );
}

#[test]
fn a_core_is_suggested_by_the_games_extension() {
    let machine = Machine::tally(&[]);
    let places = machine.setup.places();
    fs::create_dir_all(places.data.join("cores")).unwrap();
    fs::copy(&machine.core, places.data.join("cores").join(machine.core.file_name().unwrap()))
        .unwrap();
    let open = |rom: &Path| Emulator::open(places, rom, None, &CoreOptions::new());

    assert_eq!(open(&machine.rom).unwrap().name(), "Tally 1.0");
    assert_eq!(open(&zip(&machine, "a.zip", &[("a.tally", "tally")])).unwrap().name(), "Tally 1.0");
    let refusal = open(&write(&machine, "a.unheard", "tally")).unwrap_err().to_string();
    assert!(refusal.starts_with("No installed core plays .unheard files"), "{refusal}");
}

#[test]
fn a_bad_game_is_refused_with_its_cause() {
    let machine = Machine::tally(&[]);
    for (rom, cause) in [
        (machine.home.path().join("missing.tally"), "missing.tally cannot be read"),
        (write(&machine, "empty.tally", ""), "it is empty"),
        (write(&machine, "other.tally", "not for this console"), "the core refused it"),
        (write(&machine, "cut.zip", "PK\x03\x04"), "cut.zip cannot be read"),
        (
            zip(&machine, "none.zip", &[("a.txt", "")]),
            "it holds no game for Tally, which takes .tally, .cue",
        ),
        (
            zip(&machine, "two.zip", &[("a.tally", "tally"), ("b.tally", "tally")]),
            "several games, such as a.tally and b.tally",
        ),
    ] {
        let refusal = machine.open(&rom).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
