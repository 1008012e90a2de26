//! A client's one UDP port, and the addresses that it can be reached at.

use std::io::{self, IoSliceMut};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use if_addrs::{Interface, get_if_addrs};
use parking_lot::Mutex;
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, Runtime, TokioRuntime};
use socket2::{Domain, Socket, Type};

use crate::sim;

/// Holds a frame of the largest buffers from a full room. The system may grant less.
const RECEIVE_BUFFER: usize = 4 << 20;

/// How many reads are made in one system call.
const BATCH: usize = 16;

/// The most that the system joins into one read.
const LARGEST_READ: usize = 64 * 1024;

/// What a client sends its packets over.
#[derive(Clone, Debug)]
pub enum Network {
    /// The machine's own network.
    Udp {
        /// The one address to listen on, instead of all.
        ip: Option<IpAddr>,
        /// The port to listen on, or 0 for any.
        port: u16,
    },
    /// A network in memory, from which nothing leaves.
    Sim(sim::Host),
}

impl Network {
    /// Real sockets that reach only this machine.
    pub const LOOPBACK: Self = Self::Udp { ip: Some(IpAddr::V4(Ipv4Addr::LOCALHOST)), port: 0 };

    /// The same network, for a socket beside the room's.
    pub(crate) fn beside(&self) -> Self {
        match self {
            Self::Udp { ip, .. } => Self::Udp { ip: *ip, port: 0 },
            Self::Sim(host) => Self::Sim(host.next_port()),
        }
    }
}

/// A bound socket. IPv4 addresses go in and come out as such, even where it maps them into IPv6.
pub struct Port {
    network: Network,
    pub(super) socket: Arc<dyn AsyncUdpSocket>,
    /// The same socket, for its options.
    options: Option<Socket>,
    bound: SocketAddr,
    interfaces: Mutex<Vec<Interface>>,
}

impl Port {
    pub fn bind(network: &Network) -> io::Result<Self> {
        let (socket, options) = match *network {
            Network::Sim(ref host) => (host.bind(), None),
            Network::Udp { ip: Some(ip), port } => bind((ip, port).into())?,
            // IPv6 may be switched off.
            Network::Udp { ip: None, port } => bind((Ipv6Addr::UNSPECIFIED, port).into())
                .or_else(|_| bind((Ipv4Addr::UNSPECIFIED, port).into()))?,
        };
        let bound = socket.local_addr()?;
        let interfaces =
            Mutex::new(if bound.ip().is_unspecified() { get_if_addrs()? } else { Vec::new() });
        Ok(Self { network: network.clone(), socket, options, bound, interfaces })
    }

    pub fn number(&self) -> u16 {
        self.bound.port()
    }

    /// Whether the player chose the number.
    pub fn is_fixed(&self) -> bool {
        matches!(self.network, Network::Udp { port: 1.., .. })
    }

    /// Those at which others may try us now, the likeliest first.
    pub fn addresses(&self) -> Vec<SocketAddr> {
        if !self.bound.ip().is_unspecified() {
            return self.socket.local_addr().into_iter().collect();
        }
        // A link-local IPv6 address needs a scope, which means nothing on another machine.
        let is_usable = |ip: &IpAddr| match ip {
            IpAddr::V4(ip) => !ip.is_loopback(),
            IpAddr::V6(ip) => {
                self.bound.is_ipv6() && !ip.is_loopback() && !ip.is_unicast_link_local()
            }
        };
        let mut interfaces = self.interfaces.lock().clone();
        interfaces.sort_by_key(|interface| (!interface.is_oper_up(), interface.ip().is_ipv6()));
        let mut ips: Vec<_> = interfaces.iter().map(Interface::ip).filter(is_usable).collect();
        if ips.is_empty() {
            ips.push(Ipv4Addr::LOCALHOST.into());
        }
        ips.into_iter().map(|ip| (ip, self.number()).into()).collect()
    }

    /// Keeps [`Self::addresses`] true. Asking takes a tenth of a second on some systems, so another thread does it.
    pub async fn follow_interfaces(&self) {
        while self.bound.ip().is_unspecified() {
            tokio::time::sleep(std::time::Duration::from_secs(2)).await;
            if let Ok(Ok(interfaces)) = tokio::task::spawn_blocking(get_if_addrs).await {
                *self.interfaces.lock() = interfaces;
            }
        }
    }

    /// Whether a peer could be at `address`. One who names a crowd is not obliged.
    pub fn may_reach(&self, address: SocketAddr) -> bool {
        let ip = address.ip();
        let is_crowd = ip.is_multicast() || ip.is_unspecified() || ip == Ipv4Addr::BROADCAST;
        !is_crowd && address.port() != 0 && (address.is_ipv4() || self.bound.is_ipv6())
    }

    /// Sends `packets`, which are of `segment_size` each if there are several, from our `local` address if one is named.
    pub fn send(
        &self,
        to: SocketAddr,
        local: Option<IpAddr>,
        packets: &[u8],
        segment_size: Option<usize>,
    ) -> io::Result<()> {
        let destination = match to {
            SocketAddr::V4(to) if self.bound.is_ipv6() => {
                (to.ip().to_ipv6_mapped(), to.port()).into()
            }
            _ => to,
        };
        self.socket.try_send(&Transmit {
            destination,
            ecn: None,
            contents: packets,
            segment_size,
            src_ip: local,
        })
    }

    /// Sends an IPv4 packet that expires after `hops` routers, or else nothing.
    pub fn send_short_lived(&self, to: SocketAddr, hops: u8, packet: &[u8]) {
        if let Some(options) = self.options.as_ref().filter(|_| to.is_ipv4())
            && let Ok(usual) = options.ttl_v4()
            && options.set_ttl_v4(hops.into()).is_ok()
        {
            self.send(to, None, packet, None).ok();
            options.set_ttl_v4(usual).ok();
        }
    }

    /// Hands each packet to `sort`, with its sender and the address of ours that it came to, for ever.
    pub async fn receive(&self, mut sort: impl FnMut(SocketAddr, Option<IpAddr>, &[u8])) {
        let largest = if self.socket.max_receive_segments() > 1 { LARGEST_READ } else { 2048 };
        let mut space = vec![0; BATCH * largest];
        let mut buffers: Vec<_> = space.chunks_mut(largest).map(IoSliceMut::new).collect();
        let mut reads = [RecvMeta::default(); BATCH];
        loop {
            let count =
                std::future::poll_fn(|cx| self.socket.poll_recv(cx, &mut buffers, &mut reads))
                    .await
                    .unwrap_or(0);
            for (read, buffer) in reads[..count].iter().zip(&buffers) {
                let from = match read.addr.ip().to_canonical() {
                    IpAddr::V4(ip) => (ip, read.addr.port()).into(),
                    IpAddr::V6(_) => read.addr,
                };
                buffer[..read.len]
                    .chunks(read.stride.max(1))
                    .for_each(|packet| sort(from, read.dst_ip, packet));
            }
            // A flood must not keep the other tasks from running.
            tokio::task::coop::consume_budget().await;
        }
    }
}

fn bind(address: SocketAddr) -> io::Result<(Arc<dyn AsyncUdpSocket>, Option<Socket>)> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_recv_buffer_size(RECEIVE_BUFFER)?;
    socket.bind(&address.into())?;
    let options = socket.try_clone()?;
    Ok((TokioRuntime.wrap_udp_socket(socket.into())?, Some(options)))
}
