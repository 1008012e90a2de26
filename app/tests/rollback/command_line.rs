use std::fs;

use std::process::Command;

use farcouch::rollback::{Choices, Setup};
use farcouch_rollback::Frame;
use farcouch_rollback::replay::Record;

use crate::player::Player;
use crate::rig::{Machine, Room};

/// Enters a room, with the player's data folder as `machine`'s from now on.
fn enter(machine: &mut Machine, verb: &[&str]) -> Player {
    let game = [
        "--rom",
        machine.rom.to_str().unwrap(),
        "--core",
        machine.core.to_str().unwrap(),
        "--ready",
    ];
    let player = Player::start(&[verb, &game].concat());
    machine.setup = Setup::new(Choices::default(), player.data_dir.path());
    player
}

fn reach(player: &mut Player, frame: u64) -> u64 {
    player.wait_for("stats", |stats| stats["frame"].as_u64() >= Some(frame))["frame"]
        .as_u64()
        .unwrap()
}

fn with_game(machine: &Machine, verb: &[&str]) -> Command {
    let mut cli = machine.cli();
    cli.args(verb).arg("--rom").arg(&machine.rom).arg("--core").arg(&machine.core);
    cli
}

/// The exit status, and all that was printed.
fn outcome(cli: &mut Command) -> (i32, String) {
    let output = cli.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[test]
fn a_killed_player_keeps_their_save_and_their_replay_up_to_its_last_second() {
    let (mut hosts, mut guests) = (Machine::tally(&[]), Machine::tally(&[]));
    let save = guests.rom.with_extension("srm");
    fs::write(&save, "my save").unwrap();
    let mut host = enter(&mut hosts, &["host", "rollback"]);
    let mut guest = enter(&mut guests, &["join", &host.invite()]);
    let frame = reach(&mut guest, 1);
    guest.type_line("/pad 0x81");
    guest.type_line("/pad everything");
    guest.wait_for_text("problem", "message", "a joypad mask from 0 to FFFF, not \"everything\"");
    let frame = reach(&mut guest, frame + 100);
    guest.process.kill().unwrap();
    guest.exit_status();

    let verified = guests.verify_replay();
    assert_eq!(verified["finished"], false);
    assert!(verified["frames"].as_u64().unwrap() + 60 > frame, "{verified} after frame {frame}");
    assert_eq!(fs::read(save).unwrap(), b"my save");

    host.type_line("/quit");
    assert!(host.exit_status().success());
    let recording = hosts.recording();
    assert!(recording.is_finished());
    assert_eq!(recording.inputs_from(recording.end() - 1)[0].bytes, [0, 0, 0x81, 0]);
}

#[test]
fn synctest_says_how_a_core_can_be_played() {
    for (flaws, status, words) in [
        (&[][..], 0, r#""mode":"rollback""#),
        (&["LOSSY_STATES"], 1, r#""rollback_differs_at":0"#),
        (&["NO_STATES"], 1, r#""saves":false"#),
    ] {
        let (code, printed) =
            outcome(&mut with_game(&Machine::tally(flaws), &["synctest", "--frames", "100"]));
        assert!(code == status && printed.contains(words), "{flaws:?}: {code}, {printed}");
    }
}

#[test]
fn a_room_that_cannot_be_set_up_as_asked_fails_with_the_cause() {
    let machine = Machine::tally(&[]);
    let host = ["host", "rollback", "--listen", "127.0.0.1", "--port", "0"];
    let mut not_a_core = machine.cli();
    not_a_core.args(host).arg("--rom").arg(&machine.rom).arg("--core").arg(&machine.rom);
    for (cli, status, cause) in [
        (machine.cli().args(host), 2, "Name the game to host with --rom"),
        (&mut not_a_core, 1, "it is not a library for this computer"),
        (
            with_game(&machine, &host).args(["--core-option", "tally_speed=9"]),
            1,
            "tally_speed cannot be 9. It can be: 1, 2, 3",
        ),
        (
            with_game(&machine, &host).args(["--core-option", "speed=1"]),
            1,
            "Tally has no option speed",
        ),
    ] {
        let (code, printed) = outcome(cli);
        assert!(code == status && printed.contains(cause), "{code}, {printed}");
    }
}

#[tokio::test]
async fn a_replay_fails_if_it_was_changed_or_is_of_another_game() {
    let room = Room::playing(&[&[]]).await;
    room.finish().await;
    let machine = &room.members[0].machine;
    let whole = fs::read(machine.replay()).unwrap();
    let verify = |bytes: &[u8], rom: &str| {
        fs::write(machine.replay(), bytes).unwrap();
        fs::write(&machine.rom, rom).unwrap();
        outcome(machine.cli().arg("replay").arg(machine.replay()))
    };
    let (mut damaged, mut digest) = (whole.clone(), machine.recording().checks()[&Frame(20)]);
    damaged[whole.len() / 2] ^= 1;
    digest.memory = digest.memory.map(|checksum| !checksum);
    let forged = [whole.clone(), Record::Check(Frame(20), digest).encode()].concat();

    assert_eq!(verify(&whole, "tally").0, 0);
    for (bytes, rom, cause) in [
        (&damaged[..], "tally", "it is damaged at byte"),
        (&forged, "tally", "frame 20 differs"),
        (&whole, "tally 2", "The replay is of another game"),
        (b"hello", "tally", "it is not a Farcouch replay"),
    ] {
        let (code, printed) = verify(bytes, rom);
        assert!(code == 1 && printed.contains(cause), "{code}, {printed}");
    }
}

#[test]
#[ignore = "multicast DNS needs a network namespace of its own"]
fn the_state_of_a_listed_rooms_host_is_loaded_only_with_consent() {
    let interfaces = fs::read_to_string("/proc/net/dev").unwrap();
    assert!(
        interfaces.lines().skip(2).all(|line| line.trim().starts_with("lo:")),
        "run this through .ci/run"
    );
    let mut machines = [(); 3].map(|()| Machine::tally(&[]));
    let mut host = enter(&mut machines[0], &["host", "rollback", "--list"]);
    let mut wary = enter(&mut machines[1], &["join", &host.invite()]);
    wary.wait_for_text("problem", "message", "consent to load the host's state");

    let mut trusting = enter(&mut machines[2], &["join", &host.invite(), "--trust-host"]);
    reach(&mut trusting, 60);
    wary.type_line("/quit");
    wary.wait("ended");
    assert!(
        wary.events.iter().all(|event| event["event"] != "started" && event["frame"].is_null())
    );
}
