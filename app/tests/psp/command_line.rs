//! PSP through the real `farcouch-cli`.

use std::fs;
use std::net::TcpStream;
use std::process::Command;

use farcouch_net::clock::FRAME;
use farcouch_net::psp::PortNumbers;
use serde_json::json;

use crate::emulator::{Doors, GAME, GAME_MODE, mac};
use crate::member::Member;
use crate::memory_stick::{FRESH, MemoryStick};
use crate::player::{CLI, Player};
use crate::setting_up::set_up;

#[test]
fn a_check_lists_the_changes_and_makes_none() {
    let stick = MemoryStick::with(FRESH);
    let change = tool(&mut Command::new(CLI), "check", &stick)
        .wait_for("change", |change| change["key"] == "proAdhocServer");
    assert_eq!(
        (&change["old"], &change["new"]),
        (&json!("adhoc.example.org"), &json!("127.0.0.1"))
    );
    assert_eq!((stick.read("ppsspp.ini"), stick.files()), (FRESH.into(), 1));
}

#[test]
fn options_that_cannot_work_are_wrong_calls() {
    for (arguments, cause) in [
        (&["host", "psp", "--ppsspp", "nowhere"][..], "is at nowhere"),
        (&["host", "gameboy", "--start-together"], "the host of a PSP room"),
    ] {
        let mut player = Player::start(arguments);
        player.wait_for_text("problem", "message", cause);
        assert_eq!(player.exit_status().code(), Some(2));
    }
}

#[cfg(unix)]
#[test]
fn the_program_is_launched_whatever_its_folder_is_called() {
    let folder = tempfile::Builder::new().prefix("my games; $(x)").tempdir().unwrap();
    std::os::unix::fs::symlink("/bin/sh", folder.path().join("PPSSPPSDL")).unwrap();
    let launch =
        || Player::run(Command::new(CLI).args(["ppsspp", "launch", "--ppsspp"]).arg(folder.path()));
    assert!(launch().exit_status().success());

    fs::remove_file(folder.path().join("PPSSPPSDL")).unwrap();
    fs::write(folder.path().join("PPSSPPSDL"), "").unwrap();
    launch().wait_for_text("problem", "message", "PPSSPPSDL cannot be started");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs root, to hide any PPSSPP that is running"]
fn set_up_and_restore_undo_each_other() {
    let stick = MemoryStick::with(FRESH);
    let alone = |task| {
        tool(Command::new("unshare").args(["--pid", "--fork", "--mount-proc", CLI]), task, &stick)
    };
    assert!(alone("set-up").exit_status().success());
    assert_eq!(stick.read("ppsspp.ini"), set_up(FRESH));
    assert!(alone("restore").exit_status().success());
    assert_eq!(stick.read("ppsspp.ini"), FRESH);
    alone("restore").wait_for_text("problem", "message", "has not changed");
}

#[tokio::test]
#[ignore = "takes PPSSPP's fixed ports"]
async fn a_host_serves_ppsspps_ports_by_its_settings_and_reports_replicas() {
    let stick = MemoryStick::with(set_up(FRESH).replace("10000", "200"));
    let mut host = Player::start(&["host", "psp", "--ppsspp", stick.0.path().to_str().unwrap()]);
    let guest = Member::join(host.invite().parse().unwrap()).await.unwrap();
    host.wait_for_text("notice", "message", "Start your game");
    assert!(TcpStream::connect(("127.0.0.2", PortNumbers::PPSSPP.groups)).is_err());

    let mut ann = Doors::Loopback(PortNumbers::PPSSPP).log_in(mac(0), GAME).await;
    ann.offset = 200;
    ann.enter("MATCH").await;
    let mut ben = guest.doors.log_in(mac(1), GAME).await;
    ben.enter("MATCH").await;
    let (mut anns, mut bens) = (ann.pdp(GAME_MODE).await, ben.pdp(GAME_MODE).await);
    let known = host.data_dir.path().join("psp-game-mode.txt");
    let reported = std::thread::spawn(move || {
        let stats = host.wait_for("stats", |stats| stats["peers"][0]["replica_age_ms"].is_f64());
        (stats, host)
    });
    for _ in (0..3600).take_while(|_| !(reported.is_finished() && known.exists())) {
        bens.send_to(ben.address(ann.mac, GAME_MODE), b"buffer").await;
        assert_eq!(anns.receive_from().await, ((ben.mac, 31_200), b"buffer".into()));
        tokio::time::sleep(FRAME).await;
    }
    let (stats, _host) = reported.join().unwrap();
    assert!((0.0..=1.0).contains(&stats["peers"][0]["stale_share"].as_f64().unwrap()));
    assert_eq!(fs::read_to_string(known).unwrap(), "version 1\nTEST00001\n");
}

fn tool(cli: &mut Command, task: &str, stick: &MemoryStick) -> Player {
    Player::run(cli.args(["ppsspp", task, "--ppsspp"]).arg(stick.0.path()))
}
