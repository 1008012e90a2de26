//! Conversations recorded between two copies of PPSSPP 1.20.4 and a stock server, played again with
//! a room in the server's place.

use std::collections::BTreeMap;
use std::time::Duration;

use data_encoding::HEXLOWER;
use farcouch_net::psp::{Door, Ports};
use farcouch_net::sim::Conditions;
use serde::Deserialize;
use tokio::time::{Instant, sleep_until};

use crate::emulator::{Doors, Socket};
use crate::room::Room;

#[tokio::test]
async fn recorded_game_mode_passes_through_real_sockets() {
    let on_loopback =
        |_| Ports::any_free().map(|(ports, numbers)| (ports, Doors::Loopback(numbers))).unwrap();
    let room =
        Room::with_ports((0..2).map(on_loopback).collect(), Conditions::new(2, 0.0), 1).await;
    let checked = replay(&room, include_str!("relay_gamemode.jsonl"), 0.0).await;
    assert_eq!(checked, 20);
}

#[tokio::test(start_paused = true)]
async fn recorded_scan_datagrams_and_call_pass() {
    let checked = replay(&Room::new(2).await, include_str!("relay_group.jsonl"), 1.0).await;
    assert_eq!(checked, 17);
}

#[derive(Deserialize)]
struct Line {
    t: f64,
    from: String,
    channel: String,
    conn: u32,
    kind: String,
    hex: String,
}

/// Says what the emulators said, and returns how many of the server's answers it has compared. A
/// `time_scale` of 0 leaves out the pauses.
async fn replay(room: &Room, capture: &str, time_scale: f64) -> usize {
    let start = Instant::now();
    let mut sockets = BTreeMap::<u32, Socket>::new();
    let mut last_buffers = BTreeMap::new();
    let mut keys = BTreeMap::new();
    let mut checked = 0;
    for text in capture.lines() {
        let line: Line = serde_json::from_str(text).unwrap();
        let recorded = HEXLOWER.decode(line.hex.as_bytes()).unwrap();
        sleep_until(start + Duration::from_secs_f64(line.t * time_scale)).await;
        if line.from != "server" {
            let door = if line.channel == "tcp 27312" { Door::Groups } else { Door::Relay };
            let doors = &room.doors[usize::from(line.from == "Bob")];
            match line.kind.as_str() {
                "open" => drop(sockets.insert(line.conn, doors.connect(door).await)),
                "close" => drop(sockets.remove(&line.conn)),
                _ => sockets.get_mut(&line.conn).unwrap().write(&recorded).await,
            }
            continue;
        }

        let socket = sockets.get_mut(&line.conn).unwrap();
        let mut ours = socket.read(recorded.len()).await;
        match line.kind.as_str() {
            "close" => assert!(socket.receive().await.is_empty() && socket.closes().await),
            // Each server makes up its own addresses, which need only agree between these two.
            "peer_joined" | "peer_left" => {
                let key = ours.split_off(ours.len() - 4);
                let (rest, recorded_key) = recorded.split_at(ours.len());
                assert_eq!(ours, rest, "{text}");
                assert_eq!(*keys.entry(recorded_key.to_vec()).or_insert(key.clone()), key);
            }
            "gamemode" => {
                let last = last_buffers.insert(line.conn, recorded.clone());
                while ours != recorded {
                    assert_eq!(Some(ours), last, "only a repeat may come before {text}");
                    ours = socket.read(recorded.len()).await;
                }
            }
            _ => assert_eq!(ours, recorded, "{text}"),
        }
        checked += 1;
    }
    checked
}
