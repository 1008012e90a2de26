//! Moves bytes between the emulator's connections and the bridge.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::BytesMut;
use tokio::io::ReadBuf;

use super::bridge::Bridge;
use super::outputs::{Outputs, SocketId};
use super::ports::{Ports, Stream};
use crate::clock;

/// Further connections are closed at once. PPSSPP has at most 97.
const MAX_CONNECTIONS: usize = 128;
const READ_SIZE: usize = 16 * 1024;

pub struct Connections {
    pub ports: Ports,
    open: BTreeMap<SocketId, Connection>,
    accepted: u64,
    scratch: Vec<u8>,
}

struct Connection {
    stream: Pin<Box<dyn Stream>>,
    /// The start of a record.
    input: BytesMut,
}

impl Connections {
    pub fn new(ports: Ports) -> Self {
        Self { ports, open: BTreeMap::new(), accepted: 0, scratch: vec![0; READ_SIZE] }
    }

    /// Accepts, writes and reads what it can, and is ready if there was any of that.
    pub fn poll(&mut self, context: &mut Context<'_>, bridge: &mut Bridge) -> Poll<()> {
        let mut progress = false;
        while let Some((door, stream)) = self.ports.poll_accept(context) {
            if self.open.len() < MAX_CONNECTIONS {
                self.accepted += 1;
                self.open
                    .insert(SocketId(self.accepted), Connection { stream, input: BytesMut::new() });
                bridge.handle_open(SocketId(self.accepted), door);
            }
        }
        self.open.retain(|&socket, connection| {
            progress |= connection.write(context, socket, &mut bridge.outputs);
            progress |= connection.read(context, socket, bridge, &mut self.scratch);
            let is_open = bridge.outputs.is_open(socket);
            if !is_open {
                bridge.handle_close(socket, clock::now());
                progress = true;
            }
            is_open
        });
        if progress { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl Connection {
    fn write(
        &mut self,
        context: &mut Context<'_>,
        socket: SocketId,
        outputs: &mut Outputs,
    ) -> bool {
        let mut progress = false;
        while let Some(bytes) = outputs.peek(socket)
            && let Poll::Ready(result) = self.stream.as_mut().poll_write(context, bytes)
        {
            // An emulator that has closed its end may still have left us its last words to read.
            let count = result.unwrap_or(bytes.len());
            outputs.consume(socket, count);
            progress = true;
        }
        progress
    }

    fn read(
        &mut self,
        context: &mut Context<'_>,
        socket: SocketId,
        bridge: &mut Bridge,
        scratch: &mut [u8],
    ) -> bool {
        let mut buffer = ReadBuf::new(scratch);
        if !bridge.wants_bytes(socket)
            || self.stream.as_mut().poll_read(context, &mut buffer).is_pending()
        {
            return false;
        }
        if buffer.filled().is_empty() {
            bridge.outputs.close(socket);
        }
        self.input.extend_from_slice(buffer.filled());
        bridge.handle_bytes(socket, &mut self.input, clock::now());
        true
    }
}
