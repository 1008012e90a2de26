//! Where a client's one UDP socket comes from, and the addresses that it can be reached at.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use quinn::{AsyncUdpSocket, Runtime, TokioRuntime};
use socket2::{Domain, Socket, Type};

use crate::room::MAX_ADDRESSES;
use crate::sim;

/// Holds a frame of the largest buffers from a full room. The system may grant less.
const RECEIVE_BUFFER: usize = 1 << 20;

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

    /// A socket, and the addresses at which others may try it.
    pub(super) fn bind(&self) -> io::Result<(Arc<dyn AsyncUdpSocket>, Vec<SocketAddr>)> {
        let socket = match *self {
            Self::Sim(ref host) => host.bind(),
            Self::Udp { ip: Some(ip), port } => bind((ip, port).into())?,
            // IPv6 may be switched off.
            Self::Udp { ip: None, port } => bind((Ipv6Addr::UNSPECIFIED, port).into())
                .or_else(|_| bind((Ipv4Addr::UNSPECIFIED, port).into()))?,
        };
        let addresses = addresses_of(socket.local_addr()?)?;
        Ok((socket, addresses))
    }
}

fn bind(address: SocketAddr) -> io::Result<Arc<dyn AsyncUdpSocket>> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_recv_buffer_size(RECEIVE_BUFFER)?;
    socket.bind(&address.into())?;
    TokioRuntime.wrap_udp_socket(socket.into())
}

fn addresses_of(bound: SocketAddr) -> io::Result<Vec<SocketAddr>> {
    if !bound.ip().is_unspecified() {
        return Ok(vec![bound]);
    }
    // A link-local IPv6 address needs a scope, which means nothing on another machine.
    let is_usable = |ip: &IpAddr| match ip {
        IpAddr::V4(ip) => !ip.is_loopback(),
        IpAddr::V6(ip) => bound.is_ipv6() && !ip.is_loopback() && !ip.is_unicast_link_local(),
    };
    let mut interfaces = if_addrs::get_if_addrs()?;
    interfaces.sort_by_key(|interface| (!interface.is_oper_up(), interface.ip().is_ipv6()));
    let mut ips: Vec<_> =
        interfaces.iter().map(if_addrs::Interface::ip).filter(is_usable).collect();
    if ips.is_empty() {
        ips.push(Ipv4Addr::LOCALHOST.into());
    }
    Ok(ips.into_iter().take(MAX_ADDRESSES).map(|ip| (ip, bound.port()).into()).collect())
}
