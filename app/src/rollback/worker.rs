//! Threads that end with their owner, so that no replay, save or scratch folder is left half done.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

/// A thread that is asked to stop, and waited for, when this is dropped.
pub struct Worker {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub fn spawn(work: impl FnOnce(Arc<AtomicBool>) + Send + 'static) -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        Self { stop: stop.clone(), thread: Some(thread::spawn(move || work(stop))) }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// A worker that is given jobs, and finishes them all before it ends.
pub struct Clerk<T> {
    // Dropped first, which ends the worker's queue.
    jobs: Sender<T>,
    _worker: Worker,
}

impl<T: Send + 'static> Clerk<T> {
    pub fn spawn(work: impl FnOnce(Receiver<T>) + Send + 'static) -> Self {
        let (jobs, queue) = mpsc::channel();
        Self { jobs, _worker: Worker::spawn(move |_| work(queue)) }
    }

    pub fn give(&self, job: T) {
        let _ = self.jobs.send(job);
    }
}
