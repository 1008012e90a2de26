//! A network in memory, for tests, benchmarks and the demo.
//!
//! Real [`Client`](crate::Client)s and real QUIC run over it. Under tokio's paused clock a minute of
//! traffic takes a moment.

mod party;
mod socket;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
pub use party::{Party, Seat, link_taker};
use rand::prelude::*;
use socket::Socket;

use crate::clock;

/// The IPv4 and UDP headers, counted in every packet.
const HEADERS: usize = 28;

/// What happens to a packet between any two hosts. Each figure applies to each direction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conditions {
    /// There and back.
    pub rtt: Duration,
    /// Each packet is late by up to this much more, so some overtake others.
    pub jitter: Duration,
    /// The chance that a packet is lost, from 0 to 1.
    pub loss: f64,
    /// A limit on what each host can send.
    pub bottleneck: Option<Bottleneck>,
}

impl Conditions {
    /// A link with this round trip and loss, and nothing else wrong.
    pub fn new(rtt_ms: u64, loss: f64) -> Self {
        Self { rtt: Duration::from_millis(rtt_ms), loss, ..Self::default() }
    }

    /// The same with jitter.
    pub fn with_jitter(self, jitter_ms: u64) -> Self {
        Self { jitter: Duration::from_millis(jitter_ms), ..self }
    }
}

/// A slow uplink with a queue that drops what does not fit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bottleneck {
    /// Its speed.
    pub bytes_per_second: u32,
    /// The longest that a packet waits.
    pub queue: Duration,
}

/// What one host has sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Packets, lost ones included.
    pub packets: u64,
    /// Their bytes, with IP and UDP headers.
    pub bytes: u64,
    /// How many of the packets its bottleneck dropped.
    pub overflowed: u64,
}

/// The network. Clones are the same one.
#[derive(Clone)]
pub struct Net(Arc<Mutex<State>>);

struct State {
    conditions: Conditions,
    chance: SmallRng,
    dark_until: Option<Instant>,
    /// Sender and receiver.
    blocked: BTreeSet<(SocketAddr, SocketAddr)>,
    ports: BTreeMap<SocketAddr, Port>,
}

#[derive(Default)]
struct Port {
    socket: Weak<Socket>,
    traffic: Traffic,
    busy_until: Option<Instant>,
}

impl Net {
    /// An empty network, whose losses and jitter follow from `seed`.
    pub fn new(conditions: Conditions, seed: u64) -> Self {
        let chance = SmallRng::seed_from_u64(seed);
        let state = State {
            conditions,
            chance,
            dark_until: None,
            blocked: BTreeSet::new(),
            ports: BTreeMap::new(),
        };
        Self(Arc::new(Mutex::new(state)))
    }

    /// Adds a machine.
    pub fn host(&self) -> Host {
        let mut state = self.0.lock();
        let first = Ipv4Addr::new(192, 0, 2, 1).to_bits();
        let address = (Ipv4Addr::from_bits(first + state.ports.len() as u32), 4000).into();
        state.ports.insert(address, Port::default());
        Host { net: self.clone(), address }
    }

    /// Changes the link for packets sent from now on.
    pub fn set_conditions(&self, conditions: Conditions) {
        self.0.lock().conditions = conditions;
    }

    /// Drops every packet sent in the next `span`.
    pub fn black_out(&self, span: Duration) {
        self.0.lock().dark_until = Some(clock::now() + span);
    }

    /// Drops, or stops dropping, what `from` sends to `to`.
    pub fn set_blocked(&self, from: &Host, to: &Host, blocked: bool) {
        let pairs = &mut self.0.lock().blocked;
        let pair = (from.address, to.address);
        if blocked {
            pairs.insert(pair)
        } else {
            pairs.remove(&pair)
        };
    }

    fn carry(&self, from: SocketAddr, to: SocketAddr, packet: &[u8]) -> Option<()> {
        let now = clock::now();
        let state = &mut *self.0.lock();
        let Conditions { rtt, jitter, loss, bottleneck } = state.conditions;
        let departure =
            state.ports.get_mut(&from)?.depart(packet.len() + HEADERS, bottleneck, now)?;
        let is_dark = state.dark_until.is_some_and(|until| now < until);
        if is_dark || state.blocked.contains(&(from, to)) || state.chance.random::<f64>() < loss {
            return None;
        }
        let arrival = departure + rtt / 2 + jitter.mul_f64(state.chance.random());
        state.ports.get(&to)?.socket.upgrade()?.deliver(from, packet, arrival);
        Some(())
    }
}

impl Port {
    /// When the packet has passed the bottleneck, unless it is dropped there.
    fn depart(
        &mut self,
        size: usize,
        bottleneck: Option<Bottleneck>,
        now: Instant,
    ) -> Option<Instant> {
        self.traffic.packets += 1;
        self.traffic.bytes += size as u64;
        let Some(Bottleneck { bytes_per_second, queue }) = bottleneck else { return Some(now) };
        let start = self.busy_until.map_or(now, |until| until.max(now));
        if start > now + queue {
            self.traffic.overflowed += 1;
            return None;
        }
        Some(*self.busy_until.insert(start + Duration::from_secs(size as u64) / bytes_per_second))
    }
}

/// A machine on a [`Net`], to give to one client as its [`Network`](crate::Network).
#[derive(Clone)]
pub struct Host {
    net: Net,
    address: SocketAddr,
}

impl Host {
    /// What it has sent so far.
    pub fn traffic(&self) -> Traffic {
        self.net
            .0
            .lock()
            .ports
            .get(&self.address)
            .map_or_else(Traffic::default, |port| port.traffic)
    }

    /// Opens its one socket, in place of any earlier one.
    pub(crate) fn bind(&self) -> Arc<dyn quinn::AsyncUdpSocket> {
        let socket = Arc::new(Socket::new(self.clone()));
        self.net.0.lock().ports.entry(self.address).or_default().socket = Arc::downgrade(&socket);
        socket
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Host").field(&self.address).finish()
    }
}
