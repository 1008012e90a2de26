//! Holding a group's door, so that three players in game mode get the same member list.

use farcouch_net::{Command, Step};
use tokio::time::{Instant, sleep};

use crate::emulator::News::{self, Admitted, Found, Joined};
use crate::emulator::{Emulator, GAME, mac};
use crate::room::{Room, SECOND, ms};

#[tokio::test(start_paused = true)]
async fn when_asked_for_nobody_enters_until_the_whole_room_has_asked() {
    let room = room_that_starts_together().await;
    let [mut ann, mut ben] = room.emulators().await;
    ann.connect("MATCH").await;
    ben.connect("MATCH").await;
    assert_eq!(ann.news_within(30 * SECOND).await, []);
    assert_eq!(ben.news_within(SECOND).await, []);
    assert!(room.checklist(1).contains(&Step::Todo("Wait for Cat to get this far".into())));

    let mut cat = room.log_in(2).await;
    assert_eq!(cat.scan().await, [Found("MATCH".into(), mac(0))]);
    assert_eq!(cat.enter("MATCH").await, [Joined(mac(1)), Joined(mac(0)), Admitted(mac(0))]);
    assert_eq!(ann.news_within(SECOND).await, [Admitted(mac(0)), Joined(mac(1)), Joined(mac(2))]);
    assert_eq!(ben.news_within(SECOND).await, second_of_three());
}

#[tokio::test(start_paused = true)]
async fn the_door_opens_when_the_missing_member_leaves_or_the_host_relents() {
    for relents in [false, true] {
        let room = room_that_starts_together().await;
        let [mut ann, mut ben] = room.emulators().await;
        ann.connect("MATCH").await;
        ben.connect("MATCH").await;
        sleep(SECOND).await;
        if relents {
            room.change_settings(0, |settings| settings.start_together = false).await;
        } else {
            room.command(2, Command::Leave);
        }
        assert_eq!(ben.news_within(SECOND).await, [Joined(mac(0)), Admitted(mac(0))]);
    }
}

#[tokio::test(start_paused = true)]
async fn players_who_regroup_from_a_lobby_enter_together_unasked() {
    let room = Room::new(4).await;
    let [mut ann, mut ben, mut cat] = room.group("LOBBY").await;
    for emulator in [&mut ann, &mut ben] {
        emulator.news_within(ms(500)).await;
        emulator.disconnect().await;
        emulator.connect("MATCH").await;
    }
    assert_held_for_the_third(&mut ben, &mut cat).await;
}

#[tokio::test(start_paused = true)]
async fn a_game_that_has_used_game_mode_enters_together_unasked() {
    let room = Room::new(3).await;
    let first_match = room.game_mode::<3>().await;
    sleep(SECOND).await;
    drop(first_match);
    assert!(room.settings[1].borrow().game_mode_games.contains(GAME));

    sleep(60 * SECOND).await;
    let [mut ann, mut ben, mut cat] = room.emulators().await;
    ann.enter("MATCH").await;
    ben.connect("MATCH").await;
    assert_held_for_the_third(&mut ben, &mut cat).await;
}

#[tokio::test(start_paused = true)]
async fn an_unknown_games_lobby_is_never_held() {
    let room = Room::new(3).await;
    let [mut ann, mut ben, _cat] = room.emulators().await;
    assert_enters_at_once(&mut ann, "LOBBY").await;
    assert_enters_at_once(&mut ben, "LOBBY").await;
}

#[tokio::test(start_paused = true)]
async fn a_game_mode_games_lobby_is_told_by_its_socket_or_by_a_scan() {
    for scans in [false, true] {
        let room = room_that_knows_game_mode().await;
        let [mut ann, mut ben, _cat] = room.emulators().await;
        assert_enters_at_once(&mut ann, "LOBBY").await;
        let _socket = if scans {
            ben.scan().await;
            None
        } else {
            Some(ann.pdp(1).await)
        };
        assert_enters_at_once(&mut ben, "LOBBY").await;
    }
}

#[tokio::test(start_paused = true)]
async fn one_player_who_leaves_a_lobby_for_another_is_not_held() {
    let room = Room::new(3).await;
    let [_ann, _ben, mut cat] = room.group("LOBBY").await;
    cat.disconnect().await;
    assert_enters_at_once(&mut cat, "QUEST").await;
}

#[tokio::test(start_paused = true)]
async fn a_wrong_guess_holds_nobody_for_more_than_eight_seconds() {
    let room = room_that_knows_game_mode().await;
    let [mut ann, mut ben] = room.emulators().await;
    ann.enter("MATCH").await;
    let asked = Instant::now();
    ben.enter("MATCH").await;
    assert_eq!(asked.elapsed().as_secs(), 8);
}

async fn room_that_starts_together() -> Room {
    let room = Room::new(3).await;
    room.change_settings(0, |settings| settings.start_together = true).await;
    room
}

async fn room_that_knows_game_mode() -> Room {
    let room = Room::new(3).await;
    room.change_settings(1, |settings| settings.game_mode_games = [GAME.into()].into()).await;
    room
}

fn second_of_three() -> [News; 3] {
    [Joined(mac(0)), Admitted(mac(0)), Joined(mac(2))]
}

/// The real emulators hang if the third comes 4.5 s after the second was let in.
async fn assert_held_for_the_third(second: &mut Emulator, third: &mut Emulator) {
    assert_eq!(second.news_within(ms(4500)).await, []);
    third.disconnect().await;
    third.enter("MATCH").await;
    assert_eq!(second.news_within(ms(100)).await, second_of_three());
}

async fn assert_enters_at_once(emulator: &mut Emulator, group: &str) {
    let asked = Instant::now();
    emulator.enter(group).await;
    assert!(asked.elapsed() < ms(100), "held for {:?}", asked.elapsed());
}
