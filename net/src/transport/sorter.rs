//! Sharing a port between QUIC and our own packets.

use std::collections::VecDeque;
use std::fmt;
use std::io::{self, IoSliceMut};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::task::AtomicWaker;
use parking_lot::Mutex;
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, EndpointConfig, ServerConfig, TokioRuntime, UdpPoller};
use tokio::runtime::Handle;
use tokio::task::AbortHandle;

use super::Port;

/// Past this many packets that quinn has yet to read, more are dropped.
const MAX_WAITING: usize = 4096;

/// Whether a packet is QUIC's: with greasing off, they and no others have this bit.
pub fn is_quic(packet: &[u8]) -> bool {
    packet.first().is_some_and(|first| first & 0x40 != 0)
}

/// Stands between a port and quinn.
pub trait Sorter: Clone + Send + Sync + 'static {
    fn port(&self) -> &Port;

    /// Deals with a packet, or puts it into quinn's `inbox`.
    fn sort(&self, from: SocketAddr, local: Option<IpAddr>, packet: &[u8], inbox: &Inbox);

    /// Sends what quinn has made.
    fn send(&self, transmit: &Transmit) -> io::Result<()>;

    /// Whatever else must be done for as long as the endpoint lives.
    fn tend(&self) -> impl Future<Output = ()> + Send;

    /// A QUIC endpoint that sends and receives through this. The sorting is done on `runtime`.
    fn endpoint(
        &self,
        mut config: EndpointConfig,
        server: ServerConfig,
        runtime: &Handle,
    ) -> io::Result<quinn::Endpoint> {
        config.grease_quic_bit(false);
        let inbox = Arc::<Inbox>::default();
        let (sorter, filled) = (self.clone(), inbox.clone());
        let task = runtime.spawn(async move {
            // Until tokio has seen that a new socket is writable, it drops what we try to send.
            let mut poller = sorter.port().socket.clone().create_io_poller();
            std::future::poll_fn(|cx| poller.as_mut().poll_writable(cx)).await.ok();
            let receive = sorter
                .port()
                .receive(|from, local, packet| sorter.sort(from, local, packet, &filled));
            futures_util::future::join(receive, sorter.tend()).await;
        });
        let socket = Arc::new(Socket { sorter: self.clone(), inbox, task: task.abort_handle() });
        quinn::Endpoint::new_with_abstract_socket(
            config,
            Some(server),
            socket,
            Arc::new(TokioRuntime),
        )
    }
}

/// The packets that quinn has yet to read.
#[derive(Default)]
pub struct Inbox {
    packets: Mutex<VecDeque<(RecvMeta, Vec<u8>)>>,
    reader: AtomicWaker,
}

impl Inbox {
    pub fn push(&self, from: SocketAddr, local: Option<IpAddr>, packet: &[u8]) {
        let mut packets = self.packets.lock();
        if packets.len() < MAX_WAITING {
            packets.push_back((
                RecvMeta {
                    addr: from,
                    len: packet.len(),
                    stride: packet.len(),
                    ecn: None,
                    dst_ip: local,
                },
                packet.into(),
            ));
            self.reader.wake();
        }
    }
}

struct Socket<S> {
    sorter: S,
    inbox: Arc<Inbox>,
    task: AbortHandle,
}

impl<S: Sorter> AsyncUdpSocket for Socket<S> {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        self.sorter.port().socket.clone().create_io_poller()
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        self.sorter.send(transmit)
    }

    fn poll_recv(
        &self,
        cx: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        reads: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        self.inbox.reader.register(cx.waker());
        let mut packets = self.inbox.packets.lock();
        let mut count = 0;
        while count < buffers.len()
            && let Some((read, packet)) = packets.pop_front()
        {
            if let Some(space) = buffers[count].get_mut(..packet.len()) {
                space.copy_from_slice(&packet);
                reads[count] = read;
                count += 1;
            }
        }
        if count == 0 { Poll::Pending } else { Poll::Ready(Ok(count)) }
    }

    /// IPv6, so that quinn takes addresses of either kind.
    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok((Ipv6Addr::UNSPECIFIED, self.sorter.port().number()).into())
    }

    fn max_transmit_segments(&self) -> usize {
        self.sorter.port().socket.max_transmit_segments()
    }

    /// This keeps quinn to packets of 1,200 bytes, which fit any path that a line may move to.
    fn may_fragment(&self) -> bool {
        true
    }
}

impl<S> Drop for Socket<S> {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl<S> fmt::Debug for Socket<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Socket(..)")
    }
}
