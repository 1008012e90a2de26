//! A call on a cable, on its way to the thread or task that owns the device.

use farcouch_net::gameboy::{CableError, Clock, Transfer};
use tokio::sync::oneshot;

pub type Outcome = Result<Option<Transfer>, CableError>;

pub struct Request {
    /// `None` only checks the connection.
    pub transfer: Option<(u8, Clock)>,
    pub reply: oneshot::Sender<Outcome>,
}

impl Request {
    pub fn finish(self, outcome: Outcome) {
        // The caller may have stopped waiting.
        let _ = self.reply.send(outcome);
    }
}
