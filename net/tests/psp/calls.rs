//! PTP.

use farcouch_net::Command;
use farcouch_net::sim::Conditions;
use rand::prelude::*;
use tokio::time::{Instant, sleep, timeout};

use crate::emulator::{Emulator, Socket};
use crate::room::{Room, SECOND, ms};

const PORT: u16 = 4000;
/// What PPSSPP picks at random, every time.
const SOURCE: u16 = 7296;

#[tokio::test(start_paused = true)]
async fn frames_of_every_size_arrive_whole_and_in_order_over_a_bad_link() {
    let room = Room::over(2, Conditions::new(100, 0.05).with_jitter(20), 3).await;
    let [ann, ben] = room.group("HALL").await;
    let (mut caller, mut callee) = connect(&ann, &ben).await;
    let mut random = SmallRng::seed_from_u64(3);
    let sizes = [51_200, 1, 3000, 40, 250, 260, 8].into_iter().cycle().take(70);
    let frames: Vec<Vec<u8>> =
        sizes.map(|size| (0..size).map(|_| random.random()).collect()).collect();
    let send = async {
        for frame in &frames {
            caller.send(frame).await;
        }
    };
    let receive = async {
        for frame in &frames {
            assert!(callee.receive().await == *frame);
        }
    };
    tokio::join!(send, receive);
}

#[tokio::test(start_paused = true)]
async fn a_lost_move_costs_milliseconds_rather_than_a_round_trip() {
    let room = Room::over(2, Conditions::new(100, 0.05), 4).await;
    let [ann, ben] = room.group("HALL").await;
    let (mut caller, mut callee) = connect(&ann, &ben).await;
    let mut late = 0;
    for turn in 0..600 {
        let sent = Instant::now();
        caller.send(&[1; 40]).await;
        callee.receive().await;
        late += u32::from(turn >= 100 && sent.elapsed() > ms(60));
    }
    assert!(late <= 2, "{late} of 500 were late");
}

#[tokio::test(start_paused = true)]
async fn a_call_waits_for_the_other_game_to_listen() {
    let room = Room::new(2).await;
    let [ann, ben] = room.group("HALL").await;
    let mut caller = ann.call(SOURCE, ann.address(ben.mac, PORT)).await;
    assert!(timeout(5 * SECOND, caller.notice()).await.is_err());
    let mut listener = ben.listen(PORT).await;
    assert_eq!(listener.notice().await, ben.address(ann.mac, SOURCE));
    assert_eq!(caller.notice().await, ann.address(ben.mac, PORT));
}

#[tokio::test(start_paused = true)]
async fn a_call_that_nobody_takes_is_refused_in_the_end() {
    let room = Room::new(2).await;
    let [ann, ben] = room.group("HALL").await;
    assert!(ann.call(SOURCE, ann.address(ben.mac, PORT)).await.closes().await);
    assert!(ann.call(SOURCE, ann.address([9; 6], PORT)).await.closes().await);
}

#[tokio::test(start_paused = true)]
async fn what_is_sent_before_the_accept_is_kept() {
    let room = Room::new(2).await;
    let [ann, ben] = room.group("HALL").await;
    let mut listener = ben.listen(PORT).await;
    let mut caller = ann.call(SOURCE, ann.address(ben.mac, PORT)).await;
    caller.notice().await;
    caller.send(b"hello and goodbye").await;
    drop(caller);
    sleep(20 * SECOND).await;
    let mut callee = ben.accept(PORT, listener.notice().await).await;
    assert_eq!(callee.receive().await, b"hello and goodbye");
    assert_ends(&mut callee).await;
}

#[tokio::test(start_paused = true)]
async fn an_accept_is_answered_at_once_even_if_the_caller_is_gone() {
    let room = Room::new(2).await;
    let [ann, ben] = room.group("HALL").await;
    room.net.black_out(10 * SECOND);
    let asked = Instant::now();
    let mut callee = ben.accept(PORT, ben.address(ann.mac, SOURCE)).await;
    assert!(asked.elapsed().is_zero());
    assert_ends(&mut callee).await;
}

#[tokio::test(start_paused = true)]
async fn a_close_is_told_by_an_empty_frame_after_the_data_and_by_no_other() {
    let room = Room::new(2).await;
    let [ann, ben] = room.group("HALL").await;
    let (mut caller, mut callee) = connect(&ann, &ben).await;
    callee.send(b"").await;
    callee.send(&[5; 2000]).await;
    drop(callee);
    assert_eq!(caller.receive().await, [5; 2000]);
    assert_ends(&mut caller).await;
}

#[tokio::test(start_paused = true)]
async fn callers_with_the_same_port_are_kept_apart() {
    let room = Room::new(3).await;
    let [ann, ben, cat] = room.group("HALL").await;
    let _listener = ann.listen(PORT).await;
    let mut callers = Vec::new();
    for emulator in [&ann, &ben, &cat] {
        let mut caller = emulator.call(SOURCE, emulator.address(ann.mac, PORT)).await;
        caller.notice().await;
        caller.send(&emulator.mac).await;
        callers.push(caller);
    }
    for mac in [cat.mac, ann.mac, ben.mac] {
        assert_eq!(ann.accept(PORT, ann.address(mac, SOURCE)).await.receive().await, mac);
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_outlasts_an_outage_and_ends_when_its_member_leaves() {
    let room = Room::new(3).await;
    let [ann, ben] = room.group("HALL").await;
    let (mut caller, mut callee) = connect(&ann, &ben).await;
    room.net.black_out(20 * SECOND);
    callee.send(b"small").await;
    callee.send(&[1; 5000]).await;
    assert_eq!(caller.receive().await, b"small");
    assert_eq!(caller.receive().await, [1; 5000]);
    room.command(1, Command::Leave);
    assert_ends(&mut caller).await;
}

#[tokio::test(start_paused = true)]
async fn a_game_that_does_not_read_holds_its_sender_back_and_loses_nothing() {
    let room = Room::new(2).await;
    let [ann, ben] = room.group("HALL").await;
    let (mut caller, mut callee) = connect(&ann, &ben).await;
    let sender = tokio::spawn(async move {
        for index in 0..=255 {
            caller.send(&[index; 8192]).await;
        }
    });
    sleep(30 * SECOND).await;
    assert!(!sender.is_finished());
    for index in 0..=255 {
        assert!(callee.receive().await == [index; 8192]);
    }
    assert_ends(&mut callee).await;
}

async fn connect(from: &Emulator, to: &Emulator) -> (Socket, Socket) {
    let mut listener = to.listen(PORT).await;
    let mut caller = from.call(SOURCE, from.address(to.mac, PORT)).await;
    let callee = to.accept(PORT, listener.notice().await).await;
    caller.notice().await;
    (caller, callee)
}

async fn assert_ends(socket: &mut Socket) {
    assert_eq!(socket.receive().await, b"");
    assert!(timeout(ms(240), socket.closes()).await.is_err(), "closed before the game could read");
    assert!(socket.closes().await);
}
