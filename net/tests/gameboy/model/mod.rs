//! Model consoles: the games' link code and a scripted player, over a model of the serial port.
//!
//! A game is an `async fn` that the console polls by hand, so it runs on the console's own time and works
//! the same under a paused clock, behind a pseudo-terminal and in the benchmark.
#![allow(dead_code)] // Each of the three programs that include this uses a part of it.

pub mod arcade;
pub mod cable;
pub mod pair;
pub mod party;
pub mod pokemon;
pub mod transcript;

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

pub const FRAME: Duration = Duration::from_micros(16_743);

/// The serial registers, and the variables that Pokémon's interrupt handler keeps.
#[derive(Default)]
pub struct Registers {
    pub now: Duration,
    pub frame: u64,
    /// Goes out on the next transfer.
    pub data: u8,
    /// Replaces `data` after a transfer.
    pub next: u8,
    pub received: u8,
    pub fresh: bool,
    /// The handshake byte that the game accepted.
    pub role: Option<u8>,
    /// The game has started a transfer on its own clock.
    pub driving: bool,
    /// What the cable reads while it has slipped out of the console.
    pub unplugged: Option<u8>,
    /// A Gen 2 battle animation is playing. A transfer then can kill the port, and here it always does.
    pub animating: bool,
}

/// A game's view of its console.
#[derive(Clone, Default)]
pub struct Port(Arc<Mutex<Registers>>);

impl Port {
    pub fn get(&self) -> MutexGuard<'_, Registers> {
        self.0.lock().unwrap()
    }

    pub async fn until(&self, done: impl Fn(&Registers) -> bool) {
        poll_fn(|_| if done(&self.get()) { Poll::Ready(()) } else { Poll::Pending }).await;
    }

    pub async fn frames(&self, count: u64) {
        let end = self.get().frame + count;
        self.until(|port| port.frame >= end).await;
    }

    /// Waits for one transfer, as a game with no interrupt handler does.
    pub async fn swap(&self, byte: u8) -> u8 {
        {
            let mut port = self.get();
            (port.data, port.fresh) = (byte, false);
        }
        self.until(|port| port.fresh).await;
        self.get().received
    }
}

pub struct Console {
    pub port: Port,
    game: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
}

impl Console {
    pub fn new<F: Future<Output = ()> + Send + 'static>(game: impl FnOnce(Port) -> F) -> Self {
        let port = Port::default();
        let mut console = Self { game: Some(Box::pin(game(port.clone()))), port };
        console.step();
        console
    }

    /// Runs for `time`, or until the game drives the clock: an emulator stands still until it is answered.
    pub fn run(&mut self, time: Duration) {
        let end = self.port.get().now + time;
        while !self.is_driving() {
            let mut port = self.port.get();
            let next_frame = FRAME * (port.frame as u32 + 1);
            port.now = next_frame.min(end);
            if next_frame > end {
                return;
            }
            port.frame += 1;
            drop(port);
            self.step();
        }
    }

    pub fn is_driving(&self) -> bool {
        self.port.get().driving
    }

    /// One transfer. The reply lags: it is what was loaded after the transfer before.
    pub fn transfer(&mut self, byte: u8) -> u8 {
        let mut port = self.port.get();
        if port.animating {
            port.unplugged = Some(0x00);
        }
        if let Some(blank) = port.unplugged {
            return blank;
        }
        let reply = port.data;
        port.data = if port.role.is_some() { port.next } else { 0x00 };
        port.role = port.role.or(Some(byte).filter(|byte| matches!(byte, 0x01 | 0x02)));
        (port.received, port.fresh, port.next, port.driving) = (byte, true, 0xFE, false);
        drop(port);
        self.step();
        reply
    }

    fn step(&mut self) {
        if self.game.as_mut().is_some_and(|game| {
            game.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready()
        }) {
            self.game = None;
        }
    }
}
