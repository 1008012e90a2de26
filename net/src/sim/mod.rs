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
    /// Sender and receiver, by their places in `machines`.
    blocked: BTreeSet<(usize, usize)>,
    /// The same, for every pair that has had a packet sent.
    tried: BTreeSet<(usize, usize)>,
    machines: Vec<Machine>,
    addresses_given: u32,
}

struct Machine {
    ip: Ipv4Addr,
    sockets: BTreeMap<u16, Weak<Socket>>,
    traffic: Traffic,
    busy_until: Option<Instant>,
}

impl State {
    fn next_address(&mut self) -> Ipv4Addr {
        self.addresses_given += 1;
        Ipv4Addr::from_bits(Ipv4Addr::new(192, 0, 2, 0).to_bits() + self.addresses_given)
    }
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
            tried: BTreeSet::new(),
            machines: Vec::new(),
            addresses_given: 0,
        };
        Self(Arc::new(Mutex::new(state)))
    }

    /// Adds a machine.
    pub fn host(&self) -> Host {
        let mut state = self.0.lock();
        let ip = state.next_address();
        state.machines.push(Machine {
            ip,
            sockets: BTreeMap::new(),
            traffic: Traffic::default(),
            busy_until: None,
        });
        Host { net: self.clone(), machine: state.machines.len() - 1, port: 4000 }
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
        let pair = (from.machine, to.machine);
        if blocked {
            pairs.insert(pair)
        } else {
            pairs.remove(&pair)
        };
    }

    /// Whether `from` has ever addressed a packet to `to`.
    pub fn has_sent(&self, from: &Host, to: &Host) -> bool {
        self.0.lock().tried.contains(&(from.machine, to.machine))
    }

    fn carry(&self, from: &Host, to: SocketAddr, packet: &[u8]) -> Option<()> {
        let now = clock::now();
        let state = &mut *self.0.lock();
        let Conditions { rtt, jitter, loss, bottleneck } = state.conditions;
        let sender = &mut state.machines[from.machine];
        let (source, departure) = (
            (sender.ip, from.port).into(),
            sender.depart(packet.len() + HEADERS, bottleneck, now)?,
        );
        let receiver = state.machines.iter().position(|machine| machine.ip == to.ip())?;
        state.tried.insert((from.machine, receiver));
        let is_dark = state.dark_until.is_some_and(|until| now < until);
        if is_dark
            || state.blocked.contains(&(from.machine, receiver))
            || state.chance.random::<f64>() < loss
        {
            return None;
        }
        let arrival = departure + rtt / 2 + jitter.mul_f64(state.chance.random());
        state.machines[receiver]
            .sockets
            .get(&to.port())?
            .upgrade()?
            .deliver(source, packet, arrival);
        Some(())
    }
}

impl Machine {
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
    machine: usize,
    port: u16,
}

impl Host {
    /// What it has sent so far.
    pub fn traffic(&self) -> Traffic {
        self.net.0.lock().machines[self.machine].traffic
    }

    /// Gives it another address, as when a laptop changes networks.
    pub fn move_house(&self) {
        let mut state = self.net.0.lock();
        state.machines[self.machine].ip = state.next_address();
    }

    /// The same machine, for a second socket.
    pub(crate) fn next_port(&self) -> Self {
        Self { port: self.port + 1, ..self.clone() }
    }

    /// Opens its socket, in place of any earlier one.
    pub(crate) fn bind(&self) -> Arc<dyn quinn::AsyncUdpSocket> {
        let socket = Arc::new(Socket::new(self.clone()));
        self.net.0.lock().machines[self.machine].sockets.insert(self.port, Arc::downgrade(&socket));
        socket
    }

    fn address(&self) -> SocketAddr {
        (self.net.0.lock().machines[self.machine].ip, self.port).into()
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Host").field(&self.address()).finish()
    }
}
