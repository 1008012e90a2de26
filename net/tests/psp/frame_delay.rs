//! The frame delay, judged as a game sees it: by how many of its reads find nothing new.

use std::time::Duration;

use farcouch_net::Command;
use farcouch_net::clock::FRAME;
use farcouch_net::sim::Conditions;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use crate::emulator::{Emulator, GAME_MODE, Socket, mac};
use crate::room::{Room, SECOND, ms};

const FRAMES: u32 = 500;
const PHASES: u32 = 4;

#[tokio::test(start_paused = true)]
async fn two_frames_hide_jitter_that_shows_without_them() {
    let without = over_all_phases(0, [Game::default(); 2]).await;
    let with = over_all_phases(2, [Game::default(); 2]).await;
    assert!(without.stale_share() > 0.08, "{without:?}");
    assert!(with.stale_share() < 0.002, "{with:?}");
    assert!(with.longest_trip <= ms(70) + FRAME * 2, "{with:?}");
}

#[tokio::test(start_paused = true)]
async fn it_works_for_a_game_that_publishes_every_other_frame_or_never() {
    for every in [2, u32::MAX] {
        let reader = Game { every, ..Game::default() };
        let (seen, _) = play(2, ms(5), [reader, Game::default()]).await.into();
        assert!(seen.stale_share() < 0.01, "every {every}: {seen:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn it_works_for_a_game_that_reads_well_after_it_publishes() {
    let seen = over_all_phases(2, [Game { reads_after: ms(10), ..Game::default() }; 2]).await;
    assert!(seen.stale_share() < 0.01, "{seen:?}");
}

#[tokio::test(start_paused = true)]
async fn a_clock_that_drifts_costs_only_the_frames_that_it_drifts_by() {
    let slow = Game { frame: FRAME.mul_f64(1.004), ..Game::default() };
    let [fast_sees, slow_sees] = play(2, ms(0), [Game::default(), slow]).await;
    assert!(fast_sees.stale <= 3 && slow_sees.stale <= 1, "{fast_sees:?} {slow_sees:?}");
    assert!(slow_sees.longest_trip <= ms(70) + FRAME * 2, "{slow_sees:?}");
}

#[tokio::test(start_paused = true)]
async fn a_lone_buffer_is_held_for_the_delay_and_no_longer() {
    let room = Room::new(2).await;
    let [(ann, mut anns), (_ben, mut bens)] = room.game_mode().await;
    for delay in [0, 1, 8, 3, 0] {
        room.command(0, Command::SetDelay(delay));
        sleep(SECOND).await;
        let sent = Instant::now();
        anns.send_to(ann.address(mac(1), GAME_MODE), &[delay]).await;
        bens.receive_from().await;
        let held = sent.elapsed() - ms(20);
        let longest = FRAME * delay.into();
        assert!(
            (longest.saturating_sub(FRAME)..longest + ms(2)).contains(&held),
            "{held:?} at {delay}"
        );
    }
}

#[derive(Clone, Copy)]
struct Game {
    frame: Duration,
    /// It publishes on every so many frames.
    every: u32,
    reads_after: Duration,
}

impl Default for Game {
    fn default() -> Self {
        Self { frame: FRAME, every: 1, reads_after: Duration::ZERO }
    }
}

#[derive(Debug, Default)]
struct Seen {
    reads: u32,
    stale: u32,
    /// From a buffer's publishing to its reaching the emulator's socket.
    longest_trip: Duration,
}

impl Seen {
    fn stale_share(&self) -> f64 {
        f64::from(self.stale) / f64::from(self.reads)
    }
}

async fn over_all_phases(delay: u8, games: [Game; 2]) -> Seen {
    let mut all = Seen::default();
    for phase in 0..PHASES {
        for seen in play(delay, FRAME * phase / PHASES, games).await {
            all.reads += seen.reads;
            all.stale += seen.stale;
            all.longest_trip = all.longest_trip.max(seen.longest_trip);
        }
    }
    all
}

/// Two games, the second `phase` behind, over 100 ms of round trip, 20 ms of jitter and 5% loss.
async fn play(delay: u8, phase: Duration, games: [Game; 2]) -> [Seen; 2] {
    let room =
        Room::over(2, Conditions::new(100, 0.05).with_jitter(20), phase.as_micros() as u64).await;
    room.command(0, Command::SetDelay(delay));
    let [ann, ben] = room.game_mode().await;
    let epoch = Instant::now();
    tokio::join!(games[0].run(ann, 1, epoch, Duration::ZERO), games[1].run(ben, 0, epoch, phase))
        .into()
}

impl Game {
    async fn run(
        self,
        (emulator, mut socket): (Emulator, Socket),
        peer: usize,
        epoch: Instant,
        phase: Duration,
    ) -> Seen {
        let mut seen = Seen::default();
        for frame in 1..FRAMES {
            let start = epoch + phase + self.frame * frame;
            let mut updated = seen.receive_until(start, &mut socket, epoch).await;
            if frame % self.every == 0 {
                let published = epoch.elapsed().as_micros() as u64;
                socket
                    .send_to(emulator.address(mac(peer), GAME_MODE), &published.to_le_bytes())
                    .await;
            }
            if !self.reads_after.is_zero() {
                updated |= seen.receive_until(start + self.reads_after, &mut socket, epoch).await;
            }
            if (60..FRAMES - 10).contains(&frame) {
                seen.reads += 1;
                seen.stale += u32::from(!updated);
            }
        }
        sleep_until(epoch + FRAME * FRAMES + SECOND).await;
        seen
    }
}

impl Seen {
    async fn receive_until(&mut self, end: Instant, socket: &mut Socket, epoch: Instant) -> bool {
        let mut updated = false;
        while let Ok((_, buffer)) = timeout_at(end, socket.receive_from()).await {
            let published = Duration::from_micros(u64::from_le_bytes(buffer.try_into().unwrap()));
            self.longest_trip = self.longest_trip.max(epoch.elapsed() - published);
            updated = true;
        }
        updated
    }
}
