//! The clock, which stands still or jumps with tokio's when a test pauses that.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// One frame at 59.94 Hz, the unit of the frame delay.
pub const FRAME: Duration = Duration::from_nanos(16_683_333);

/// The present.
pub fn now() -> Instant {
    tokio::time::Instant::now().into_std()
}

/// Waits until `deadline`, or for ever if there is none.
pub async fn sleep_until(deadline: impl Into<Option<Instant>>) {
    match deadline.into() {
        Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
        None => std::future::pending().await,
    }
}

/// Runs `task` on a thread of its own, with a real clock and sockets.
pub(crate) fn spawn(
    name: &str,
    task: impl Future<Output = ()> + Send + 'static,
) -> std::io::Result<JoinHandle<()>> {
    // One thread, because handing each packet between threads would cost more than it spreads.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    std::thread::Builder::new().name(name.into()).spawn(move || runtime.block_on(task))
}
