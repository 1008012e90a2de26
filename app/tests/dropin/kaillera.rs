//! `libkailleraclient`, under emulators that behave as FinalBurn Neo and RMG-K do.

use std::process::Command;

use crate::rig::{Emulator, Room, assert_lossy, kaillera};

const READY: [&str; 3] = ["--ready", "--delay", "2"];

/// Plays Ada's Linux emulator against Bo's `guest`, which must stop at frame 300.
pub fn play_under_loss(guest: Command) {
    let mut room = Room::open(&READY);
    let mut bo = room.join_from_afar("Bo", &READY);
    let mut hosts = Emulator::beside(&mut room.host, kaillera(&["100000"]));
    let mut guests = Emulator::beside(&mut bo, guest);
    room.host.wait_for_text("notice", "message", "Choose one of your emulator's 3 games");
    room.host.type_line("/games ii");
    room.host.wait_for_text("notice", "message", "Tally II");
    room.host.type_line("/title Tally II");
    assert_eq!(hosts.wait("start"), "Tally II as 1 of 2");
    assert_eq!(guests.wait("start"), "Tally II as 2 of 2");

    bo.type_line("ping");
    hosts.wait("chat Bo: ping");
    guests.wait("chat Ada: pong");
    bo.wait_for("chat", |chat| chat["from"] == "Ada" && chat["text"] == "pong");

    assert_eq!(hosts.wait("dropped"), "Bo as 2");
    hosts.wait("frame 400");
    room.host.type_line("/end");
    assert_eq!(hosts.checksum(), guests.checksum());
    assert_lossy(&mut bo);

    // One is shut down while its dialog is open, and the other's dialog ends with Farcouch.
    room.host.wait("ended");
    drop(bo);
    guests.wait("unloaded");
    room.host.type_line("stop");
    for mut game in [hosts, guests] {
        assert_eq!(game.wait("dialog"), "0");
        assert!(game.succeeds());
    }
}

#[test]
fn two_emulators_agree_under_loss() {
    play_under_loss(kaillera(&["300"]));
}

#[test]
fn eight_play_in_step_through_a_drop_and_then_play_again() {
    let room = Room::open(&[&READY[..], &["--players", "8", "--title", "Tally"]].concat());
    let mut players: Vec<_> =
        (2..=8).map(|number| room.join(&format!("P{number}"), &READY)).collect();
    players.push(room.host);
    let lengths = ["310", "400", "400", "400", "400", "400", "400", "400"];
    let mut games: Vec<_> = (players.iter_mut().zip(lengths))
        .map(|(player, frames)| Emulator::beside(player, kaillera(&[frames, "returns"])))
        .collect();
    for _ in 0..2 {
        games.iter_mut().for_each(|game| drop(game.checksum()));
        let end = games[1].wait("final");
        for game in &mut games[1..] {
            game.wait("dropped P2");
            assert_eq!(game.wait("final"), end);
        }
        games.iter_mut().for_each(|game| game.said.clear());
        for player in &mut players {
            player.wait_for_text("ended", "reason", "The game is over");
            player.forget();
            player.type_line("/ready");
        }
    }
}
