//! A simulated host's socket, as quinn sees it.

use std::collections::BTreeMap;
use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::time::Sleep;

use super::Host;
use crate::clock;

/// Ethernet's, less the IP and UDP headers.
const MTU: usize = 1472;

#[derive(Debug)]
pub struct Socket {
    host: Host,
    inbox: Mutex<Inbox>,
}

#[derive(Debug)]
struct Inbox {
    /// By time of arrival, and then in order of sending.
    packets: BTreeMap<(Instant, u64), (SocketAddr, Vec<u8>)>,
    count: u64,
    timer: Pin<Box<Sleep>>,
    reader: Waker,
}

impl Socket {
    pub fn new(host: Host) -> Self {
        let timer = Box::pin(tokio::time::sleep(Duration::ZERO));
        Self {
            host,
            inbox: Mutex::new(Inbox {
                packets: BTreeMap::new(),
                count: 0,
                timer,
                reader: Waker::noop().clone(),
            }),
        }
    }

    pub fn deliver(&self, from: SocketAddr, packet: &[u8], at: Instant) {
        let inbox = &mut *self.inbox.lock();
        if inbox.packets.first_key_value().is_none_or(|((first, _), _)| at < *first) {
            inbox.reader.wake_by_ref();
        }
        inbox.count += 1;
        inbox.packets.insert((at, inbox.count), (from, packet.into()));
    }
}

impl AsyncUdpSocket for Socket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        if transmit.contents.len() <= MTU {
            self.host.net.carry(&self.host, transmit.destination, transmit.contents);
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        cx: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let inbox = &mut *self.inbox.lock();
        inbox.reader.clone_from(cx.waker());
        let Some(first) = inbox.packets.first_entry() else { return Poll::Pending };
        let (arrival, _) = *first.key();
        if arrival > clock::now() {
            inbox.timer.as_mut().reset(arrival.into());
            ready!(inbox.timer.as_mut().poll(cx));
        }
        let (addr, packet) = first.remove();
        let len = packet.len();
        buffers[0][..len].copy_from_slice(&packet);
        meta[0] = RecvMeta { addr, len, stride: len, ecn: None, dst_ip: None };
        Poll::Ready(Ok(1))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.host.address())
    }
}

#[derive(Debug)]
struct AlwaysWritable;

impl UdpPoller for AlwaysWritable {
    fn poll_writable(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
