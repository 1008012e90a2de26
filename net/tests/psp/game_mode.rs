//! What a replica promises, at a frame delay of 0.

use std::time::Duration;

use farcouch_net::clock::FRAME;
use farcouch_net::sim::Conditions;
use farcouch_net::{Command, MemberId};
use rand::prelude::*;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::emulator::{Address, GAME_MODE, Socket, mac};
use crate::room::{Room, SECOND, ms};

const TO_BEN: Address = ([4, 0xaa, 0xbb, 0xcc, 0, 2], GAME_MODE + 10_000);

#[tokio::test(start_paused = true)]
async fn a_replica_is_never_torn_never_goes_back_and_ends_on_the_last_buffer() {
    for (seed, delay) in [(1, 0), (2, 3)] {
        let room = Room::over(2, Conditions::new(100, 0.1).with_jitter(40), seed).await;
        room.command(1, Command::SetDelay(delay));
        let [(_ann, mut anns), (_ben, mut bens)] = room.game_mode().await;
        let (_, received) = tokio::join!(publish(&mut anns, 200, noise), bens.drain(5 * SECOND));

        let frames: Vec<_> = received.iter().map(|buffer| frame_of(buffer)).collect();
        assert!(frames.len() > 40 && frames.is_sorted_by(|a, b| a < b), "{frames:?}");
        assert!(received.iter().all(|buffer| *buffer == noise(frame_of(buffer))));
        assert_eq!(frames.last(), Some(&199));
    }
}

#[tokio::test(start_paused = true)]
async fn a_buffer_that_was_sent_once_and_lost_still_arrives_though_its_game_has_quit() {
    let room = Room::new(2).await;
    let [(ann, mut anns), (_ben, mut bens)] = room.game_mode().await;
    room.net.black_out(SECOND);
    anns.send_to(TO_BEN, b"final score").await;
    drop((anns, ann));
    assert_eq!(bens.drain(5 * SECOND).await, [b"final score"]);
}

#[tokio::test(start_paused = true)]
async fn the_start_up_flood_is_thinned_out_but_its_last_copy_is_not_lost() {
    let room = Room::new(2).await;
    let [(_ann, mut anns), (_ben, mut bens)] = room.game_mode().await;
    for _ in 0..100 {
        anns.send_to(TO_BEN, b"initial").await;
        anns.send_to(TO_BEN, b"initial").await;
        sleep(ms(1)).await;
    }
    let flood_ended = Instant::now();
    let copies = bens.drain(SECOND).await.len();
    assert!((2..=11).contains(&copies), "{copies} of 200 copies");
    assert!(flood_ended.elapsed() >= SECOND + ms(19));
}

#[tokio::test(start_paused = true)]
async fn a_game_that_stands_still_is_still_seen_to_update() {
    let room = Room::new(2).await;
    let [(_ann, mut anns), (_ben, mut bens)] = room.game_mode().await;
    let (_, received) = tokio::join!(publish(&mut anns, 60, |_| vec![1; 100]), bens.drain(SECOND));
    assert_eq!(received.len(), 60);
}

#[tokio::test(start_paused = true)]
async fn a_buffer_waits_for_the_socket_but_not_for_the_next_match() {
    let room = Room::new(2).await;
    let [ann, mut ben] = room.group("MATCH").await;
    let mut anns = ann.pdp(GAME_MODE).await;
    anns.send_to(TO_BEN, b"early").await;
    sleep(SECOND).await;
    assert_eq!(ben.pdp(GAME_MODE).await.drain(SECOND).await, [b"early"]);

    ben.disconnect().await;
    anns.send_to(TO_BEN, b"too late").await;
    sleep(SECOND).await;
    ben.enter("REMATCH").await;
    assert!(ben.pdp(GAME_MODE).await.drain(SECOND).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_paused_emulator_wakes_to_the_newest_buffer_without_a_long_backlog() {
    let room = Room::new(2).await;
    let [(_ann, mut anns), (_ben, mut bens)] = room.game_mode().await;
    publish(&mut anns, 600, mostly_still).await;
    sleep(SECOND).await;
    let received = bens.drain(SECOND).await;
    assert!(received.len() < 80, "a backlog of {}", received.len());
    assert_eq!(received.last(), Some(&mostly_still(599)));
}

#[tokio::test(start_paused = true)]
async fn fresh_buffers_flow_soon_after_an_outage() {
    let room = Room::over(2, Conditions::new(100, 0.0), 1).await;
    let [(_ann, mut anns), (_ben, mut bens)] = room.game_mode().await;
    tokio::spawn(async move { publish(&mut anns, 600, mostly_still).await });
    sleep(2 * SECOND).await;
    room.net.black_out(5 * SECOND);
    timeout(5 * SECOND, bens.drain(10 * SECOND)).await.unwrap_err();
    let (_, buffer) = timeout(ms(200), bens.receive_from()).await.unwrap();
    assert!(FRAME * frame_of(&buffer) > ms(6900));
}

#[tokio::test(start_paused = true)]
async fn under_loss_few_buffers_are_late_in_fewer_bytes_than_bare_udp() {
    let room = Room::over(2, Conditions::new(100, 0.05), 5).await;
    let [(_ann, mut anns), (_ben, mut bens)] = room.game_mode().await;
    sleep(5 * SECOND).await;
    let (start, bytes_before) = (Instant::now(), room.bytes_sent(0));
    let count_punctual = async {
        let mut punctual = 0;
        while let Ok((_, buffer)) = timeout(SECOND, bens.receive_from()).await {
            punctual += u32::from(start.elapsed() < FRAME * frame_of(&buffer) + ms(50) + FRAME / 2);
        }
        punctual
    };
    let (_, punctual) = tokio::join!(publish(&mut anns, 2000, mostly_still), count_punctual);
    assert!(punctual >= 1990, "{punctual} of 2000, where bare UDP would manage 1900");
    assert!(room.bytes_sent(0) - bytes_before < 2000 * (900 + 28));
}

#[tokio::test(start_paused = true)]
async fn the_status_gives_the_true_age_and_counts_what_an_outage_skipped() {
    let room = Room::over(2, Conditions::new(100, 0.0), 1).await;
    let [(_ann, mut anns), (_ben, mut bens)] = room.game_mode().await;
    tokio::spawn(async move {
        tokio::join!(publish(&mut anns, 360, mostly_still), bens.drain(2 * SECOND))
    });
    sleep(3 * SECOND).await;
    let reading = room.status(1).reading(MemberId::HOST).unwrap();
    assert!(reading.age.abs_diff(ms(50)) < ms(2) && reading.stale_share == 0.0, "{reading:?}");
    assert_eq!(room.status(1).consoles[0].console.mac.0, mac(0));

    room.net.black_out(ms(300));
    sleep(ms(900)).await;
    let reading = room.status(1).reading(MemberId::HOST).unwrap();
    assert!((0.25..0.35).contains(&reading.stale_share), "{reading:?}");

    sleep(Duration::from_secs(80)).await;
    let replica = room.status(1).replicas.remove(0);
    assert_eq!(replica.reading, None);
    assert!((235..=241).contains(&replica.history.len()));
}

async fn publish(socket: &mut Socket, frames: u32, buffer: impl Fn(u32) -> Vec<u8>) {
    let start = Instant::now();
    for frame in 0..frames {
        sleep_until(start + FRAME * frame).await;
        socket.send_to(TO_BEN, &buffer(frame)).await;
    }
}

fn frame_of(buffer: &[u8]) -> u32 {
    u32::from_le_bytes(buffer[..4].try_into().unwrap())
}

/// Several packets' worth, wholly new each frame.
fn noise(frame: u32) -> Vec<u8> {
    let mut buffer = vec![0; 4000];
    SmallRng::seed_from_u64(frame.into()).fill_bytes(&mut buffer);
    buffer[..4].copy_from_slice(&frame.to_le_bytes());
    buffer
}

/// 900 bytes, of which the first 50 change.
fn mostly_still(frame: u32) -> Vec<u8> {
    [&noise(frame)[..50], &noise(0)[50..900]].concat()
}
