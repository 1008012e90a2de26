//! A stand-in for a game in game mode, and what it notices of its peers' buffers.

use std::time::Duration;

use farcouch_net::clock::FRAME;
use rand::prelude::*;
use tokio::io::{empty, join, sink, split};
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::emulator::{Doors, GAME, GAME_MODE, News, Socket, mac};

/// Publishes `size` bytes a frame, of which the first `changing` are new.
#[derive(Clone, Copy)]
pub struct Game {
    pub size: usize,
    pub changing: usize,
    pub frames: u32,
}

/// When a game published each of its frames, and which of its peers' came when.
pub struct Record {
    pub published: Vec<Instant>,
    pub received: Vec<(usize, Instant)>,
}

impl Game {
    /// Plays from `start` on. Panics if a buffer comes damaged.
    pub async fn play(
        self,
        start: Instant,
        mut send: impl AsyncFnMut(&[u8]),
        mut receive: impl AsyncFnMut() -> Vec<u8>,
    ) -> Record {
        let (mut published, mut received) = (Vec::new(), Vec::new());
        let publish = async {
            for frame in 0..self.frames {
                let buffer = self.buffer(frame);
                sleep_until(start + FRAME * frame).await;
                published.push(Instant::now());
                send(&buffer).await;
            }
        };
        let listen = async {
            let end = start + FRAME * self.frames + Duration::from_secs(1);
            while let Ok(buffer) = timeout_at(end, receive()).await {
                let frame = u32::from_le_bytes(*buffer.first_chunk().unwrap());
                received.push((frame as usize, Instant::now()));
                assert!(buffer == self.buffer(frame), "frame {frame} came damaged");
            }
        };
        tokio::join!(publish, listen);
        Record { published, received }
    }

    /// Joins the group of a room of `members` as PPSSPP would, and plays there.
    pub async fn play_in_room(
        self,
        doors: &Doors,
        seat: usize,
        members: usize,
        start: Instant,
    ) -> Record {
        let mut emulator = doors.log_in(mac(seat), GAME).await;
        emulator.connect("MATCH").await;
        for _ in 1..members {
            emulator.news_until(|news| matches!(news, News::Joined(_))).await;
        }
        let (reader, writer) = split(emulator.pdp(GAME_MODE).await.0);
        let mut reader = Socket(Box::new(join(reader, sink())));
        let mut writer = Socket(Box::new(join(empty(), writer)));
        let send = async |buffer: &[u8]| {
            for peer in (0..members).filter(|&peer| peer != seat) {
                writer.send_to(emulator.address(mac(peer), GAME_MODE), buffer).await;
            }
        };
        self.play(start, send, async || reader.receive_from().await.1).await
    }

    fn buffer(self, frame: u32) -> Vec<u8> {
        let mut buffer = vec![0; self.size];
        let (changing, still) = buffer.split_at_mut(self.changing);
        SmallRng::seed_from_u64(frame.into()).fill_bytes(changing);
        SmallRng::seed_from_u64(u64::MAX).fill_bytes(still);
        buffer[..4].copy_from_slice(&frame.to_le_bytes());
        buffer
    }
}
