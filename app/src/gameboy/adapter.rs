//! A USB adapter as a [`Cable`]. Its calls block, so each adapter has a thread.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use farcouch_net::gameboy::{Cable, CableError, Clock, Transfer};
use futures_util::future::BoxFuture;
use tokio::sync::oneshot;

use super::firmware::Device;
use super::request::Request;

/// How long a failure stands before the device is opened again.
const REOPEN: Duration = Duration::from_millis(400);

/// The cable to a console behind an adapter.
pub struct Adapter {
    name: String,
    requests: mpsc::Sender<Request>,
}

impl Adapter {
    /// `open` is called on the adapter's thread, at first use and again after any failure.
    pub fn new(
        name: String,
        open: impl Fn() -> Result<Device, CableError> + Send + 'static,
    ) -> Self {
        let (requests, queue) = mpsc::channel::<Request>();
        thread::spawn(move || {
            let mut worker = Worker { open, device: None, failure: None, last: None };
            for request in queue {
                let outcome = worker.serve(request.transfer);
                request.finish(outcome);
            }
        });
        Self { name, requests }
    }

    async fn ask(&mut self, transfer: Option<(u8, Clock)>) -> Result<Option<Transfer>, CableError> {
        let (reply, answer) = oneshot::channel();
        self.requests.send(Request { transfer, reply }).map_err(|_| CableError::Unplugged)?;
        answer.await.map_err(|_| CableError::Unplugged)?
    }
}

impl Cable for Adapter {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn can_follow(&self) -> bool {
        false
    }

    fn exchange(
        &mut self,
        transfer: Option<(u8, Clock)>,
    ) -> BoxFuture<'_, Result<Option<Transfer>, CableError>> {
        Box::pin(self.ask(transfer))
    }
}

struct Worker<F> {
    open: F,
    device: Option<Device>,
    failure: Option<(CableError, Instant)>,
    /// When the last transfer began and ended.
    last: Option<(Instant, Instant)>,
}

impl<F: Fn() -> Result<Device, CableError>> Worker<F> {
    fn serve(&mut self, transfer: Option<(u8, Clock)>) -> Result<Option<Transfer>, CableError> {
        if let Some((error, _)) = self.failure.as_ref().filter(|(_, at)| at.elapsed() < REOPEN) {
            return Err(error.clone());
        }
        self.attempt(transfer).inspect_err(|error| {
            (self.device, self.last) = (None, None);
            self.failure = Some((error.clone(), Instant::now()));
        })
    }

    fn attempt(&mut self, transfer: Option<(u8, Clock)>) -> Result<Option<Transfer>, CableError> {
        let device = match &mut self.device {
            Some(device) => device,
            closed => closed.insert((self.open)()?),
        };
        let Some((byte, Clock::Ours { rest })) = transfer else {
            return device.check().map(|()| None);
        };
        if let Some((_, ended)) = self.last {
            thread::sleep(rest.saturating_sub(ended.elapsed()));
        }
        let began = Instant::now();
        device.write(byte)?;
        let gap = self.last.map_or(Duration::MAX, |(began, _)| began.elapsed());
        let reply = device.read()?;
        self.last = Some((began, Instant::now()));
        Ok(Some(Transfer { reply, gap }))
    }
}
