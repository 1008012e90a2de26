//! A steady flow of numbered messages, and when each arrived.

use std::time::{Duration, Instant};

use bytes::Bytes;
use farcouch_net::clock::{self, FRAME};
use farcouch_net::{Event, Link, Way};
use rand::prelude::*;

pub struct Flow {
    pub way: Way,
    pub size: usize,
    /// How many bytes are new in each message.
    pub changing: usize,
    pub gap: Duration,
}

pub struct Arrival {
    pub index: usize,
    pub sent: Instant,
    pub came: Instant,
}

impl Flow {
    pub fn at_60_hz(way: Way, size: usize, changing: usize) -> Self {
        Self { way, size, changing, gap: FRAME }
    }

    /// Sends for `seconds`, waits three more, and checks that whatever came is what was sent.
    pub async fn run(&self, from: &Link, to: &Link, seconds: u64) -> (usize, Vec<Arrival>) {
        let count = Duration::from_secs(seconds).div_duration_f64(self.gap) as usize;
        let mut rng = SmallRng::seed_from_u64(1);
        let mut message: Vec<u8> = (0..self.size).map(|_| rng.random()).collect();
        let mut sent: Vec<(Instant, Bytes)> = Vec::new();
        let mut arrivals = Vec::new();
        let start = clock::now();
        let end = start + Duration::from_secs(seconds + 3);
        loop {
            let next = (sent.len() < count).then(|| start + self.gap * sent.len() as u32);
            tokio::select! {
                () = clock::sleep_until(end) => return (count, arrivals),
                () = clock::sleep_until(next) => {
                    rng.fill(&mut message[..self.changing]);
                    message[..4].copy_from_slice(&(sent.len() as u32).to_le_bytes());
                    sent.push((clock::now(), message.clone().into()));
                    from.send(to.me(), self.way, message.clone()).unwrap();
                }
                event = to.next() => if let Event::Message { bytes, .. } | Event::Latest(farcouch_net::Value { bytes, .. }) = event {
                    let index = u32::from_le_bytes(*bytes.first_chunk().unwrap()) as usize;
                    assert_eq!(bytes, sent[index].1, "message {index} is damaged");
                    arrivals.push(Arrival { index, sent: sent[index].0, came: clock::now() });
                },
            }
        }
    }
}

/// The time from sending to arrival that `percent` of `arrivals` stayed within.
pub fn transit(arrivals: &[Arrival], percent: usize) -> Duration {
    let mut times: Vec<_> = arrivals.iter().map(|arrival| arrival.came - arrival.sent).collect();
    times.sort();
    times[(times.len() - 1) * percent / 100]
}

pub fn indices(arrivals: &[Arrival]) -> Vec<usize> {
    arrivals.iter().map(|arrival| arrival.index).collect()
}
