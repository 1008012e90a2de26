//! Where the emulator finds us: two ports on loopback, or a stand-in for them in memory.

use std::io;
use std::net::{Ipv4Addr, TcpListener as StdListener};
use std::pin::Pin;
use std::task::{Context, Poll};

use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncWrite, DuplexStream};
use tokio::net::TcpListener;
use tokio::sync::mpsc;

/// What the operating system may hold for an emulator that is not reading. Kept small, so that the
/// rest waits with us, where a newer game-mode buffer can replace an older one.
const SEND_BUFFER: usize = 64 * 1024;

/// One of the two servers that PPSSPP expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Door {
    /// The ad hoc server: logins, scans, groups and chat.
    Groups,
    /// The relay: one connection for each of the game's sockets.
    Relay,
}

/// The port numbers of the two doors, on 127.0.0.1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PortNumbers {
    /// The ad hoc server's.
    pub groups: u16,
    /// The relay's.
    pub relay: u16,
}

impl PortNumbers {
    /// The ports that PPSSPP dials, which it has no setting for.
    pub const PPSSPP: Self = Self { groups: 27312, relay: 27313 };
}

/// The two doors of a session.
#[derive(Debug)]
pub struct Ports(Kind);

#[derive(Debug)]
enum Kind {
    Closed(PortNumbers),
    Bound([StdListener; 2]),
    Listening([TcpListener; 2]),
    InMemory(mpsc::UnboundedReceiver<(Door, DuplexStream)>),
}

/// Connects to [`Ports::in_memory`] as an emulator would.
#[derive(Clone, Debug)]
pub struct Dialler(mpsc::UnboundedSender<(Door, DuplexStream)>);

pub(super) trait Stream: AsyncRead + AsyncWrite + Send {}
impl<T: AsyncRead + AsyncWrite + Send> Stream for T {}

impl Ports {
    /// Ports that the session opens. While one is taken it says so, and keeps trying.
    pub fn loopback(numbers: PortNumbers) -> Self {
        Self(Kind::Closed(numbers))
    }

    /// Any two free ports on loopback, for a program that stands in for the emulator.
    pub fn any_free() -> io::Result<(Self, PortNumbers)> {
        let [groups, relay] = bind(PortNumbers { groups: 0, relay: 0 })?;
        let numbers =
            PortNumbers { groups: groups.local_addr()?.port(), relay: relay.local_addr()?.port() };
        Ok((Self(Kind::Bound([groups, relay])), numbers))
    }

    /// Doors without sockets, which also work in virtual time.
    pub fn in_memory() -> (Self, Dialler) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(Kind::InMemory(receiver)), Dialler(sender))
    }

    /// Starts listening, unless that has been done.
    pub(super) fn open(&mut self) -> io::Result<()> {
        if let Kind::Closed(numbers) = self.0 {
            self.0 = Kind::Bound(bind(numbers)?);
        }
        if let Kind::Bound([groups, relay]) = &self.0 {
            self.0 = Kind::Listening([listen(groups)?, listen(relay)?]);
        }
        Ok(())
    }

    pub(super) fn poll_accept(
        &mut self,
        context: &mut Context<'_>,
    ) -> Option<(Door, Pin<Box<dyn Stream>>)> {
        match &mut self.0 {
            Kind::Closed(_) | Kind::Bound(_) => None,
            Kind::Listening(listeners) => [Door::Groups, Door::Relay]
                .into_iter()
                .zip(listeners)
                .find_map(|(door, listener)| {
                    let Poll::Ready(Ok((stream, _))) = listener.poll_accept(context) else {
                        return None;
                    };
                    // These fail only on a connection that is already dead, which the first read shows.
                    let _ = stream.set_nodelay(true);
                    let _ = SockRef::from(&stream).set_send_buffer_size(SEND_BUFFER);
                    Some((door, Box::pin(stream) as _))
                }),
            Kind::InMemory(receiver) => {
                let Poll::Ready(Some((door, stream))) = receiver.poll_recv(context) else {
                    return None;
                };
                Some((door, Box::pin(stream)))
            }
        }
    }
}

impl Dialler {
    /// A new connection. If the session is over, it reads as closed.
    pub fn connect(&self, door: Door) -> DuplexStream {
        let (near, far) = tokio::io::duplex(SEND_BUFFER);
        let _ = self.0.send((door, far));
        near
    }
}

/// Both or neither: an emulator that reached only one would half work.
fn bind(numbers: PortNumbers) -> io::Result<[StdListener; 2]> {
    let bind = |port| StdListener::bind((Ipv4Addr::LOCALHOST, port));
    let relay = bind(numbers.relay)?;
    Ok([bind(numbers.groups)?, relay])
}

fn listen(listener: &StdListener) -> io::Result<TcpListener> {
    listener.set_nonblocking(true)?;
    TcpListener::from_std(listener.try_clone()?)
}
