//! PDP.

use std::collections::BTreeMap;

use farcouch_net::psp::Profile;
use tokio::time::sleep;

use crate::emulator::{GAME, GAME_MODE, mac};
use crate::room::{Room, SECOND, ms, profile};

#[tokio::test(start_paused = true)]
async fn datagrams_of_every_size_reach_their_own_port() {
    let room = Room::new(3).await;
    let [_ann, ben, cat] = room.group("HALL").await;
    let (mut sender, mut receiver, mut bystander) =
        (ben.pdp(7).await, cat.pdp(8).await, cat.pdp(9).await);
    for size in [1, 1100, 1101, 10_240] {
        let data: Vec<u8> = (0..size).map(|index| (index % 251) as u8).collect();
        sender.send_to(ben.address(cat.mac, 8), &data).await;
        assert_eq!(receiver.receive_from().await, (cat.address(ben.mac, 7), data));
    }
    assert!(bystander.drain(SECOND).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_empty_datagram_is_never_delivered() {
    let room = Room::new(2).await;
    let [ann, ben] = room.group("HALL").await;
    for port in [3000, GAME_MODE] {
        let (mut sender, mut receiver) = (ann.pdp(port).await, ben.pdp(port).await);
        sender.send_to(ann.address(ben.mac, port), b"").await;
        sleep(SECOND).await;
        sender.send_to(ann.address(ben.mac, port), b"next").await;
        assert_eq!(receiver.drain(SECOND).await, [b"next"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_game_may_address_itself_and_may_alter_a_macs_first_byte() {
    let room = Room::new(2).await;
    let [ann, ben] = room.group("HALL").await;
    let (mut own, mut other) = (ann.pdp(5).await, ben.pdp(5).await);
    own.send_to(ann.address(ann.mac, 5), b"echo").await;
    assert_eq!(own.receive_from().await, (ann.address(ann.mac, 5), b"echo".into()));

    let mut altered = ben.mac;
    altered[0] ^= 3;
    own.send_to(ann.address(altered, 5), b"hello").await;
    assert_eq!(other.drain(SECOND).await, [b"hello"]);
}

#[tokio::test(start_paused = true)]
async fn emulators_with_different_port_offsets_understand_each_other() {
    let room = Room::new(2).await;
    room.change_settings(1, |settings| {
        settings.general = Some(Profile { port_offset: 5, ..profile() });
        settings.per_game =
            BTreeMap::from([(GAME.into(), Profile { port_offset: 60_000, ..profile() })]);
    })
    .await;
    let [ann, mut ben] = room.group("HALL").await;
    ben.offset = 60_000;

    for port in [3000, GAME_MODE] {
        let (mut anns, mut bens) = (ann.pdp(port).await, ben.pdp(port).await);
        anns.send_to(ann.address(ben.mac, port), b"there").await;
        assert_eq!(bens.receive_from().await, (ben.address(ann.mac, port), b"there".into()));
        bens.send_to(ben.address(ann.mac, port), b"back").await;
        assert_eq!(anns.receive_from().await, (ann.address(ben.mac, port), b"back".into()));
    }
    let mut listener = ben.listen(9000).await;
    let _call = ann.call(7296, ann.address(ben.mac, 9000)).await;
    assert_eq!(listener.notice().await, ben.address(ann.mac, 7296));
}

#[tokio::test(start_paused = true)]
async fn a_socket_on_port_zero_gets_its_reply_across_offsets() {
    let room = Room::new(2).await;
    room.change_settings(1, |settings| {
        settings.general = Some(Profile { port_offset: 0, ..profile() })
    })
    .await;
    let [ann, mut ben] = room.group("HALL").await;
    ben.offset = 0;
    let (mut unnamed, mut server) = (ann.pdp(65_535 - ann.offset).await, ben.pdp(80).await);
    unnamed.send_to(ann.address(ben.mac, 80), b"request").await;
    let (source, _) = server.receive_from().await;
    server.send_to(source, b"reply").await;
    assert_eq!(unnamed.drain(SECOND).await, [b"reply"]);
}

#[tokio::test(start_paused = true)]
async fn a_socket_that_is_redialled_again_and_again_still_works() {
    let room = Room::new(2).await;
    let [ann, ben] = room.group("HALL").await;
    let mut receiver = ben.pdp(5).await;
    for _ in 0..800 {
        receiver = ben.pdp(5).await;
        sleep(ms(1)).await;
    }
    ann.pdp(5).await.send_to(ann.address(ben.mac, 5), b"hello").await;
    assert_eq!(receiver.drain(SECOND).await, [b"hello"]);
}

#[tokio::test(start_paused = true)]
async fn a_paused_emulator_loses_datagrams_but_not_its_socket() {
    let room = Room::new(2).await;
    let [ann, ben] = room.group("HALL").await;
    let (mut sender, mut paused) = (ann.pdp(5).await, ben.pdp(5).await);
    for _ in 0..1500 {
        sender.send_to(ann.address(mac(1), 5), &[7; 1000]).await;
        sleep(ms(10)).await;
    }
    let kept = paused.drain(SECOND).await;
    assert!((100..250).contains(&kept.len()), "{} were kept", kept.len());
    sender.send_to(ann.address(mac(1), 5), b"awake").await;
    assert_eq!(paused.drain(SECOND).await, [b"awake"]);
}
