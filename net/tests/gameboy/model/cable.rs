//! A model console on an in-memory cable that takes as long as an adapter does.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use farcouch_net::gameboy::{Cable, CableError, Clock, Plug, Transfer};
use futures_util::future::BoxFuture;
use tokio::time::{Instant, sleep, sleep_until};

use super::{Console, FRAME};

/// A byte at the GBPlay Arduino's clock rate, to the millisecond.
const BYTE: Duration = Duration::from_millis(1);
pub const ARDUINO_PAUSE: Duration = Duration::from_millis(5);

pub struct Bench {
    pub console: Console,
    /// What every call fails with, while it is set.
    pub fault: Option<CableError>,
    /// Holds up the next transfer, as a computer that hangs would.
    pub hiccup: Duration,
    ran_until: Instant,
}

impl Bench {
    fn catch_up(&mut self) -> &mut Console {
        let now = Instant::now();
        self.console.run(now - std::mem::replace(&mut self.ran_until, now));
        &mut self.console
    }
}

#[derive(Clone)]
pub struct ModelPlug {
    bench: Arc<Mutex<Bench>>,
    pause: Duration,
    emulator: bool,
    last: Option<Instant>,
}

impl ModelPlug {
    pub fn new(console: Console, pause: Duration, emulator: bool) -> Self {
        let bench =
            Bench { console, fault: None, hiccup: Duration::ZERO, ran_until: Instant::now() };
        Self { bench: Arc::new(Mutex::new(bench)), pause, emulator, last: None }
    }

    pub fn bench(&self) -> MutexGuard<'_, Bench> {
        self.bench.lock().unwrap()
    }

    async fn transfer(
        &mut self,
        transfer: Option<(u8, Clock)>,
    ) -> Result<Option<Transfer>, CableError> {
        if let Some(fault) = self.bench().fault.clone() {
            return Err(fault);
        }
        let Some((byte, clock)) = transfer else { return Ok(None) };
        let hiccup = std::mem::take(&mut self.bench().hiccup);
        let gap = match clock {
            Clock::Ours { rest } => {
                // The paused clock has no finer step than a millisecond.
                let rest = Duration::from_millis(rest.max(self.pause).as_millis() as u64);
                let start =
                    self.last.map_or(Instant::now(), |last| Instant::now().max(last + rest));
                sleep_until(start + hiccup + BYTE).await;
                self.last.map_or(Duration::MAX, |last| last.elapsed())
            }
            Clock::Console => {
                let give_up = Instant::now() + FRAME;
                sleep(BYTE).await;
                while !self.bench().catch_up().is_driving() {
                    if Instant::now() >= give_up {
                        return Ok(None);
                    }
                    sleep(BYTE).await;
                }
                Duration::ZERO
            }
        };
        self.last = Some(Instant::now());
        Ok(Some(Transfer { reply: self.bench().catch_up().transfer(byte), gap }))
    }
}

impl Plug for ModelPlug {
    fn cable(&self) -> Box<dyn Cable> {
        Box::new(self.clone())
    }
}

impl Cable for ModelPlug {
    fn name(&self) -> String {
        "Model adapter".into()
    }

    fn can_follow(&self) -> bool {
        self.emulator
    }

    fn exchange(
        &mut self,
        transfer: Option<(u8, Clock)>,
    ) -> BoxFuture<'_, Result<Option<Transfer>, CableError>> {
        Box::pin(self.transfer(transfer))
    }
}
