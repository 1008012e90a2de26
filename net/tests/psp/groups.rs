//! Scanning, entering and leaving groups, and in-game chat.

use farcouch_net::Command;
use tokio::time::sleep;

use crate::emulator::News::{Admitted, Chat, Found, Joined, Left};
use crate::emulator::{GAME, mac};
use crate::room::{Room, SECOND};

#[tokio::test(start_paused = true)]
async fn a_joiner_hears_of_the_others_newest_first_and_then_of_the_founder() {
    let room = Room::new(4).await;
    let [mut ann, mut ben, mut cat, mut dan] = room.emulators().await;
    assert_eq!(cat.enter("HALL").await, [Admitted(mac(2))]);
    assert_eq!(ann.enter("HALL").await, [Joined(mac(2)), Admitted(mac(2))]);
    dan.enter("HALL").await;
    assert_eq!(
        ben.enter("HALL").await,
        [Joined(mac(3)), Joined(mac(0)), Joined(mac(2)), Admitted(mac(2))]
    );
    assert_eq!(cat.news_within(SECOND).await, [0, 3, 1].map(|seat| Joined(mac(seat))));
}

#[tokio::test(start_paused = true)]
async fn sixteen_who_ask_at_once_agree_on_the_order() {
    let room = Room::new(16).await;
    let mut emulators: [_; 16] = room.emulators().await;
    for emulator in &mut emulators {
        emulator.connect("HALL").await;
    }
    let mut lists = Vec::new();
    for emulator in &mut emulators {
        let (mut list, mut admitted) = (vec![emulator.mac], false);
        for news in emulator.news_within(SECOND).await {
            match news {
                Joined(peer) if admitted => list.push(peer),
                Joined(peer) => list.insert(0, peer),
                news => {
                    assert_eq!(news, Admitted(list[0]));
                    admitted = true;
                }
            }
        }
        lists.push(list);
    }
    assert_eq!(lists[0].len(), 16);
    assert!(lists.iter().all(|list| *list == lists[0]));
}

#[tokio::test(start_paused = true)]
async fn a_scan_lists_each_group_once_with_its_founder() {
    let room = Room::new(4).await;
    let [mut ann, mut ben, mut cat, mut dan] = room.emulators().await;
    assert_eq!(dan.scan().await, []);
    ben.enter("RED").await;
    ann.enter("RED").await;
    cat.enter("").await;
    sleep(SECOND).await;
    assert_eq!(dan.scan().await, [Found("RED".into(), mac(1)), Found("".into(), mac(2))]);
}

#[tokio::test(start_paused = true)]
async fn chat_reaches_only_the_rest_of_the_group() {
    let room = Room::new(3).await;
    let [mut ann, mut ben] = room.group("HALL").await;
    let mut cat = room.log_in(2).await;
    cat.enter("OTHER").await;
    ben.chat("いくぞ!").await;
    assert_eq!(ann.news().await, Chat { nickname: "psp2".into(), text: "いくぞ!".into() });
    assert_eq!(ben.news_within(SECOND).await, []);
    assert_eq!(cat.news_within(SECOND).await, []);
}

#[tokio::test(start_paused = true)]
async fn only_an_announced_peer_is_reported_as_leaving() {
    let room = Room::new(3).await;
    let [mut ann, mut ben, mut cat] = room.emulators().await;
    ann.enter("HALL").await;
    ben.enter("OTHER").await;
    ben.disconnect().await;
    drop(ben);
    cat.enter("HALL").await;
    cat.disconnect().await;
    assert_eq!(ann.news_within(SECOND).await, [Joined(mac(2)), Left(mac(2))]);
}

#[tokio::test(start_paused = true)]
async fn an_emulator_that_restarts_leaves_and_comes_back() {
    let room = Room::new(2).await;
    let [mut ann, mut crashed] = room.group("HALL").await;
    let mut ben = room.log_in(1).await;
    assert_eq!(ben.enter("HALL").await, [Joined(mac(0)), Admitted(mac(0))]);
    assert_eq!(ann.news_within(SECOND).await, [Left(mac(1)), Joined(mac(1))]);
    assert!(crashed.control.closes().await);
}

#[tokio::test(start_paused = true)]
async fn members_come_and_go_in_the_middle_of_a_game() {
    let mut room = Room::new(2).await;
    let [mut ann, _ben] = room.group("HALL").await;
    room.add_member().await;
    let mut cat = room.log_in(2).await;
    assert_eq!(cat.enter("HALL").await, [Joined(mac(1)), Joined(mac(0)), Admitted(mac(0))]);
    room.command(1, Command::Leave);
    assert_eq!(cat.news().await, Left(mac(1)));
    assert_eq!(ann.news_within(SECOND).await, [Joined(mac(2)), Left(mac(1))]);
}

#[tokio::test(start_paused = true)]
async fn the_group_outlasts_an_outage_and_a_paused_emulator() {
    let room = Room::new(2).await;
    let [mut ann, mut ben] = room.group("HALL").await;
    room.net.black_out(20 * SECOND);
    ann.chat("still there?").await;
    assert!(matches!(ben.news_within(40 * SECOND).await[..], [Chat { .. }]));
    assert_eq!(ann.news_within(40 * SECOND).await, []);
}

#[tokio::test(start_paused = true)]
async fn what_a_stock_server_would_drop_a_client_for_is_forgiven() {
    let room = Room::new(2).await;
    let [mut ann, mut ben] = room.emulators().await;
    ben.disconnect().await;
    ben.chat("anyone?").await;
    ann.enter("HALL").await;
    ben.enter("HALL").await;
    assert_eq!(ben.scan().await, [Found("HALL".into(), mac(0))]);
    assert_eq!(ben.enter("OTHER").await, [Admitted(mac(1))]);
    assert_eq!(ann.news_within(SECOND).await, [Joined(mac(1)), Left(mac(1))]);
}

#[tokio::test(start_paused = true)]
async fn a_second_copy_of_ppsspp_is_known_by_the_mac_in_its_login() {
    let room = Room::new(2).await;
    let second_copy = [0, 2, 2, 2, 2, 2];
    let mut ann = room.doors[0].log_in(second_copy, GAME).await;
    ann.enter("HALL").await;
    assert_eq!(
        room.log_in(1).await.enter("HALL").await,
        [Joined(second_copy), Admitted(second_copy)]
    );
}
