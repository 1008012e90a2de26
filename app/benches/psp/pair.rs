//! Two players over one link: through Farcouch, and over bare UDP.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::Result;
use farcouch_net::clock::FRAME;
use farcouch_net::sim::Conditions;
use tokio::net::UdpSocket;
use tokio::time::Instant;

use crate::game::{Game, Record};
use crate::link::Link;
use crate::member::Member;

/// Time for both games to be in their group.
const LEAD_IN: Duration = Duration::from_secs(2);
/// The reads of the first and last second are not judged.
const UNSTEADY_FRAMES: usize = 60;

/// Both directions of one or more runs.
#[derive(Default)]
pub struct Tally {
    published: usize,
    /// How much longer than the link's least delay each buffer took.
    added: Vec<Duration>,
    reads: usize,
    stale_reads: usize,
    out_of_order: usize,
    bytes: u64,
}

/// One run. The second game's frames come `phase` after the first's.
#[derive(Clone, Copy)]
pub struct Run {
    pub game: Game,
    pub conditions: Conditions,
    pub phase: Duration,
}

pub struct Outcome {
    records: [Record; 2],
    one_way: Duration,
    bytes: u64,
}

impl Run {
    pub async fn over_udp(self) -> Result<Outcome> {
        let bind = || UdpSocket::bind((Ipv4Addr::LOCALHOST, 0));
        let (first, second) = (bind().await?, bind().await?);
        let link = Link::to(first.local_addr()?, self.conditions)?;
        let start = Instant::now() + Duration::from_millis(500);
        // Tells the link where its second end is, with something that no game will see.
        second.send_to(&[], link.address).await?;
        let play = async |socket: &UdpSocket, start| {
            let mut buffer = vec![0; self.game.size];
            let receive = async || loop {
                if socket.recv(&mut buffer).await.unwrap() > 0 {
                    break buffer.clone();
                }
            };
            let send =
                async |buffer: &[u8]| assert!(socket.send_to(buffer, link.address).await.is_ok());
            self.game.play(start, send, receive).await
        };
        let records = tokio::join!(play(&first, start), play(&second, start + self.phase));
        Ok(Outcome {
            records: records.into(),
            one_way: self.conditions.rtt / 2,
            bytes: link.bytes(),
        })
    }

    pub async fn through_farcouch(self, delay: u8) -> Result<Outcome> {
        let address: SocketAddr = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).await?.local_addr()?;
        let link = Link::to(address, self.conditions)?;
        let (host, invite) = Member::host(address.port(), delay).await?;
        let guest = Member::join(invite.via(link.address)).await?;
        let start = Instant::now() + LEAD_IN;
        let records = tokio::join!(
            self.game.play_in_room(&host.doors, 0, 2, start),
            self.game.play_in_room(&guest.doors, 1, 2, start + self.phase),
        );
        Ok(Outcome {
            records: records.into(),
            one_way: self.conditions.rtt / 2,
            bytes: link.bytes(),
        })
    }
}

impl Tally {
    pub const HEADING: &str = "| Path | Arrived | Late | Median added | 99th percentile | Reads with nothing new | Out of order | Upload |\n\
                               |---|---|---|---|---|---|---|---|";

    pub fn of(outcomes: &[Outcome]) -> Self {
        let mut tally = Self::default();
        outcomes.iter().for_each(|outcome| tally.add(outcome));
        tally
    }

    /// A row of the table. Late means lost, or over half a frame behind the link's least delay.
    pub fn row(mut self, path: &str) -> String {
        self.added.sort();
        let percent =
            |part: usize, whole: usize| format!("{:.2}%", part as f64 * 100.0 / whole as f64);
        let percentile = |rank: usize| {
            format!("{:.2} ms", self.added[self.added.len() * rank / 100].as_secs_f64() * 1e3)
        };
        let punctual = self.added.partition_point(|&added| added <= FRAME / 2);
        let cells = [
            percent(self.added.len(), self.published),
            percent(self.published - punctual, self.published),
            percentile(50),
            percentile(99),
            percent(self.stale_reads, self.reads),
            self.out_of_order.to_string(),
            format!(
                "{:.1} kB/s",
                self.bytes as f64 / 1e3 / FRAME.as_secs_f64() / self.published as f64
            ),
        ];
        format!("| {path} | {} |", cells.join(" | "))
    }

    fn add(&mut self, Outcome { records: [first, second], one_way, bytes }: &Outcome) {
        self.bytes += bytes;
        for (sender, reader) in [(first, second), (second, first)] {
            self.published += sender.published.len();
            let added = |&(frame, at): &(usize, Instant)| {
                (at - sender.published[frame]).saturating_sub(*one_way)
            };
            self.added.extend(reader.received.iter().map(added));
            self.out_of_order +=
                reader.received.windows(2).filter(|pair| pair[1].0 <= pair[0].0).count();

            // A game reads as it publishes.
            let arrived_by =
                |&read: &Instant| reader.received.partition_point(|&(_, at)| at <= read);
            let steady =
                &reader.published[UNSTEADY_FRAMES..reader.published.len() - UNSTEADY_FRAMES];
            let counts: Vec<_> = steady.iter().map(arrived_by).collect();
            self.reads += counts.len() - 1;
            self.stale_reads += counts.windows(2).filter(|pair| pair[0] == pair[1]).count();
        }
    }
}
