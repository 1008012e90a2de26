//! `libggponet`, under an emulator that behaves as Fightcade's does.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::rig::{Emulator, GGPO, Room, assert_lossy, ggpo};

const READY: [&str; 3] = ["--ready", "--delay", "2"];

/// Plays Ada's Linux emulator against Bo's `guest` under loss, and then Bo's replay in `replayer`.
pub fn play_under_loss(guest: Command, replayer: impl Fn(&str) -> Command) {
    let mut room = Room::open(&[]);
    let mut bo = room.join_from_afar("Bo", &[]);
    let mut games = [
        Emulator::beside(&mut room.host, ggpo(&["quark:direct,tally,1"])),
        Emulator::beside(&mut bo, guest),
    ];
    let both_ask_for_two =
        |event: &serde_json::Value| (0..2).all(|at| event["members"][at]["delay"] == 2);
    for player in [&mut room.host, &mut bo] {
        player.wait_for("members", both_ask_for_two);
        player.type_line("/ready");
    }

    let checksums = games.each_mut().map(Emulator::checksum);
    assert_eq!(checksums[0], checksums[1]);
    for game in &mut games {
        assert_eq!(game.wait("match"), "Bo#0,0 Ada#0,0");
        assert!(game.wait("ping").parse::<u32>().unwrap() >= 60, "{:?}", game.said);
        assert!(game.succeeds());
    }
    assert!(games.iter_mut().any(|game| game.wait("reruns") != "0"));
    assert_lossy(&mut bo);
    bo.wait_for_text("notice", "message", "Ada wins as Ken, 2 to 0.");
    bo.wait_for_text("ended", "reason", "The game is over");
    let log = fs::read_to_string(bo.data_dir.path().join("log")).unwrap();
    assert_eq!(log.lines().collect::<Vec<_>>(), ["seat 0 of tally at 59.9", "delay 2"]);

    let saved = bo.wait_for_text("notice", "message", "The replay is saved as ");
    let order = saved.replace("The replay is saved as ", "quark:replay,");
    let mut replay = Emulator::run(replayer(&order), TempDir::new().unwrap().path());
    assert_eq!(replay.wait("game"), "tally");
    assert_eq!(replay.checksum(), checksums[0]);
}

#[test]
fn two_emulators_agree_under_loss_and_so_does_the_replay() {
    play_under_loss(ggpo(&["quark:direct,tally,0"]), |order| ggpo(&[order]));
}

#[test]
fn a_late_spectator_sees_the_same_game_and_chat_goes_both_ways() {
    let mut room = Room::open(&READY);
    let mut bo = room.join("Bo", &READY);
    let mut hosts =
        Emulator::beside(&mut room.host, ggpo(&["quark:served,tally,id.0,0,2", "long"]));
    let mut guests = Emulator::beside(&mut bo, ggpo(&["quark:served,tally,id.1,0,2", "long"]));
    hosts.wait("frame 100");
    let mut cy = room.join_from_afar("Cy", &["--ready"]);
    let mut watchers = Emulator::beside(&mut cy, ggpo(&["quark:stream,tally"]));
    assert_eq!(watchers.wait("match"), "Ada#0,0 Bo#0,0");
    guests.wait("spectators 1");

    bo.type_line("ping");
    hosts.wait("chat Bo: ping");
    guests.wait("chat Cy: pong");
    bo.wait_for("chat", |chat| chat["from"] == "Ada" && chat["text"] == "pong");
    let lines = bo.events.iter().filter(|event| event["event"] == "chat");
    assert!(lines.map(|chat| &chat["text"]).all(|text| text == "ping" || text == "pong"));

    watchers.wait("frame");
    cy.forget();
    drop(watchers);
    let mut watchers = Emulator::beside(&mut cy, ggpo(&["quark:stream,tally"]));
    watchers.wait("frame");
    hosts.wait("frame 400");
    room.host.type_line("/end");
    assert_eq!(watchers.checksum(), hosts.checksum());
    // The last hash covers frames that the spectator ran itself, whenever it came in.
    let saved = room.host.wait_for_text("notice", "message", "The replay is saved as ");
    let order = saved.replace("The replay is saved as ", "quark:replay,");
    let mut replay = Emulator::run(ggpo(&[&order]), cy.data_dir.path());
    assert_eq!(replay.wait("last"), watchers.wait("last"));
}

#[test]
#[ignore = "announces a room by multicast, so it belongs in a network namespace"]
fn a_listed_rooms_state_is_not_loaded_unasked() {
    let room = Room::open(&["--list"]);
    let mut cy = room.join("Cy", &["--ready"]);
    let _watchers = Emulator::beside(&mut cy, ggpo(&["quark:stream,tally"]));
    cy.wait_for_text("problem", "message", "trust in the host");
}

#[test]
fn a_room_launches_the_emulator_with_its_match() {
    let launch = [&READY[..], &["--emulator", GGPO.to_str().unwrap()]].concat();
    let room = Room::open(&[&launch[..], &["--title", "tally"]].concat());
    let mut bo = room.join("Bo", &launch);
    bo.wait_for_text("notice", "message", "Bo wins");
    bo.wait_for_text("ended", "reason", "The game is over");
}

#[test]
fn a_hosts_title_cannot_give_the_emulator_orders() {
    let room = Room::open(&["--title", "tally,x.lua"]);
    let mut bo = room.join("Bo", &["--emulator", GGPO.to_str().unwrap()]);
    bo.wait_for_text("problem", "message", "is not a game's short name");
}

#[test]
fn another_game_is_named_and_does_not_start() {
    let mut room = Room::open(&READY);
    let mut bo = room.join("Bo", &READY);
    let _hosts = Emulator::beside(&mut room.host, ggpo(&["quark:direct,tally,0"]));
    let _guests = Emulator::beside(&mut bo, ggpo(&["quark:direct,chess,1"]));
    bo.wait_for_text("problem", "message", "chess, where the host has tally");
}

#[test]
fn games_that_drift_apart_are_reported() {
    let mut room = Room::open(&READY);
    let mut bo = room.join("Bo", &READY);
    let _hosts = Emulator::beside(&mut room.host, ggpo(&["quark:direct,tally,0"]));
    let _guests = Emulator::beside(&mut bo, ggpo(&["quark:direct,tally,1", "lossy"]));
    room.host.wait_for_text("problem", "message", "out of step");
}

#[test]
fn the_sync_test_passes_whole_states_and_logs_lossy_ones() {
    let folder = TempDir::new().unwrap();
    let mut whole = Emulator::run(ggpo(&["quark:synctest"]), folder.path());
    assert_eq!(whole.wait("reruns"), "329");

    let mut lossy = Emulator::run(ggpo(&["quark:synctest", "lossy"]), folder.path());
    lossy.wait("logged synctest-0-again.log");
    assert!(fs::read_to_string(folder.path().join("log")).unwrap().contains("frame 0 differs"));
}

#[test]
fn null_and_oversized_arguments_are_refused() {
    let folder = TempDir::new().unwrap();
    Emulator::run(ggpo(&["refusals"]), folder.path()).wait("refused all");
}
