//! A link between two UDP ports on loopback that delays and loses packets.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{io, thread};

use farcouch_net::sim::Conditions;
use rand::prelude::*;

/// What Ethernet carries of a UDP datagram in one IP packet.
const FRAGMENT: usize = 1480;
const IP_HEADER: usize = 20;
const UDP_HEADER: usize = 8;

/// When it arrives, where, and what.
type Flight = (Instant, SocketAddr, Vec<u8>);

/// Forwards between a server and whoever else sends to [`Self::address`], until that has been quiet
/// for some seconds.
pub struct Link {
    pub address: SocketAddr,
    bytes: Arc<AtomicU64>,
}

impl Link {
    pub fn to(server: SocketAddr, conditions: Conditions) -> io::Result<Self> {
        let socket = UdpSocket::bind("127.0.0.1:0")?;
        socket.set_read_timeout(Some(Duration::from_secs(5)))?;
        let link = Self { address: socket.local_addr()?, bytes: Arc::default() };
        let (launch, flights) = mpsc::channel();
        let (exit, bytes) = (socket.try_clone()?, link.bytes.clone());
        thread::spawn(move || land(&flights, &exit));
        thread::spawn(move || {
            let (mut client, mut packet, mut random) = (server, vec![0; 1 << 16], rand::rng());
            while let Ok((size, from)) = socket.recv_from(&mut packet) {
                let now = Instant::now();
                if from != server {
                    client = from;
                }
                // A large datagram needs all of its fragments.
                let fragments = (size + UDP_HEADER).div_ceil(FRAGMENT);
                bytes.fetch_add(
                    (size + UDP_HEADER + fragments * IP_HEADER) as u64,
                    Ordering::Relaxed,
                );
                let slowest = (0..fragments).map(|_| random.random()).fold(0.0, f64::max);
                if !(0..fragments).any(|_| random.random_bool(conditions.loss)) {
                    let arrival = now + conditions.rtt / 2 + conditions.jitter.mul_f64(slowest);
                    let to = if from == server { client } else { server };
                    launch.send((arrival, to, packet[..size].to_vec())).ok();
                }
            }
        });
        Ok(link)
    }

    /// What both ends have sent, with IP headers, lost packets included.
    pub fn bytes(&self) -> u64 {
        self.bytes.load(Ordering::Relaxed)
    }
}

fn land(flights: &mpsc::Receiver<Flight>, exit: &UdpSocket) {
    let mut in_flight = BinaryHeap::<Reverse<Flight>>::new();
    loop {
        let next =
            in_flight.peek().map(|Reverse((at, ..))| at.saturating_duration_since(Instant::now()));
        match flights.recv_timeout(next.unwrap_or(Duration::MAX)) {
            Ok(flight) => in_flight.push(Reverse(flight)),
            Err(mpsc::RecvTimeoutError::Disconnected) => return,
            Err(mpsc::RecvTimeoutError::Timeout) => {
                if let Some(Reverse((_, to, packet))) = in_flight.pop() {
                    exit.send_to(&packet, to).ok();
                }
            }
        }
    }
}
