//! Learning our public address from STUN servers, and keeping it.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use stun_types::attribute::XorMappedAddress;
use stun_types::message::{
    BINDING, Message, MessageClass, MessageType, MessageWriteVec, TransactionId,
};
use stun_types::prelude::*;

/// Between requests: while an answer is awaited, and then to keep the router's port open.
const GAPS: (Duration, Duration) = (Duration::from_millis(400), Duration::from_secs(5));

/// After this many requests in a row without an answer, a server is not waited for.
const TRIES: u32 = 4;

/// The least and the most hops that a timid probe lives: past one router, and past a carrier's NAT too.
pub const TIMID_HOPS: (u8, u8) = (2, 4);

struct Server {
    address: SocketAddr,
    sees_us_as: Option<SocketAddr>,
    unanswered: u32,
    ask_at: Instant,
}

pub struct Stun {
    servers: Vec<Server>,
    /// Transaction ids are this, with the request's hop limit, or 0, as the last byte.
    id: u128,
    /// The fewest hops in which a request has reached a server.
    distance: Option<u8>,
}

impl Stun {
    pub fn new(servers: Vec<SocketAddr>, now: Instant) -> Self {
        let servers = servers
            .into_iter()
            .map(|address| Server { address, sees_us_as: None, unanswered: 0, ask_at: now })
            .collect();
        Self { servers, id: rand::random::<u128>() >> 40 << 8, distance: None }
    }

    /// Our public address as each server last saw it.
    pub fn sightings(&self) -> impl Iterator<Item = SocketAddr> {
        self.servers.iter().filter_map(|server| server.sees_us_as)
    }

    /// Whether every server has answered or been given up on.
    pub fn is_settled(&self) -> bool {
        self.servers.iter().all(|server| server.sees_us_as.is_some() || server.unanswered >= TRIES)
    }

    /// A server lies at least one router beyond our last NAT, and a peer is hardly nearer. So one hop
    /// short of a server opens all of ours and reaches none of theirs.
    pub fn timid_hops(&self) -> u8 {
        let unmeasured =
            if self.sightings().next().is_some() { TIMID_HOPS.1 } else { TIMID_HOPS.0 };
        self.distance.map_or(unmeasured, |hops| hops - 1)
    }

    pub fn handle_packet(&mut self, from: SocketAddr, packet: &[u8], now: Instant) -> Option<()> {
        let server = self.servers.iter_mut().find(|server| server.address == from)?;
        let message = Message::from_bytes(packet)
            .ok()
            .filter(|message| message.has_class(MessageClass::Success))?;
        let hops = u8::try_from(u128::from(message.transaction_id()) ^ self.id).ok()?;
        server.sees_us_as =
            Some(message.attribute::<XorMappedAddress>().ok()?.addr(message.transaction_id()));
        (server.unanswered, server.ask_at) = (0, now + GAPS.1);
        if (TIMID_HOPS.0 + 1..=TIMID_HOPS.1).contains(&hops) {
            self.distance = Some(self.distance.map_or(hops, |known| known.min(hops)));
        }
        Some(())
    }

    /// Each request that is due: where to, with what hop limit, and its bytes.
    pub fn poll_requests(&mut self, now: Instant) -> Vec<(SocketAddr, Option<u8>, Vec<u8>)> {
        let mut requests = Vec::new();
        for server in self.servers.iter_mut().filter(|server| server.ask_at <= now) {
            server.unanswered += 1;
            server.ask_at = now + if server.unanswered < TRIES { GAPS.0 } else { GAPS.1 };
            let short_lived =
                (TIMID_HOPS.0 + 1..=TIMID_HOPS.1).filter(|_| server.sees_us_as.is_none());
            for hops in short_lived.map(Some).chain([None]) {
                let request = MessageType::from_class_method(MessageClass::Request, BINDING);
                let id = TransactionId::from(self.id | u128::from(hops.unwrap_or(0)));
                requests.push((
                    server.address,
                    hops,
                    Message::builder(request, id, MessageWriteVec::new()).finish(),
                ));
            }
        }
        requests
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.servers.iter().map(|server| server.ask_at).min()
    }
}
