//! PTP, the PSP's reliable connections, here named calls: one console rings a port, the other's
//! game listens there and accepts, and either hangs up.

mod flow;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use bytes::Bytes;

use self::flow::{CallId, Flow};
use super::addressing::Addressing;
use super::message::{CallMessage, CallNews, Step};
use super::outputs::{Outputs, SocketId};
use super::wire::relay::{Address, encode_frame};
use crate::{MemberId, Way};

/// How long a call rings. Games connect before the other side listens and do not try again, but
/// PPSSPP freezes if the game gives up on a call that is still ringing.
const RING_TIME: Duration = Duration::from_secs(8);
/// How long a connection stays open after its end has been written. Later versions of PPSSPP
/// discard what they have not read when it closes.
const LINGER: Duration = Duration::from_millis(250);
/// The most calls with one member. PPSSPP has 32 PTP sockets.
const MAX_CALLS: usize = 64;

#[derive(Debug, Default)]
pub struct Calls {
    listeners: BTreeMap<SocketId, Address>,
    calls: BTreeMap<CallId, Call>,
    /// Connections whose call is over, and when to close them once all is written.
    ending: BTreeMap<SocketId, Option<Instant>>,
    serial: u32,
}

#[derive(Debug)]
struct Call {
    own_port: u16,
    peer_port: u16,
    state: State,
    flow: Flow,
}

#[derive(Clone, Copy, Debug)]
enum State {
    /// Our game is calling.
    Dialling {
        socket: SocketId,
        peer: Address,
        until: Instant,
    },
    /// The peer is calling a port on which nothing listens yet.
    Ringing {
        until: Instant,
    },
    /// Answered on the game's behalf, as a console's own stack does, and waiting for its accept.
    Backlogged {
        listener: SocketId,
        peer: Address,
    },
    Open(SocketId),
}

impl Calls {
    pub fn handle_listen(&mut self, socket: SocketId, own: Address) {
        self.listeners.insert(socket, own);
    }

    pub fn handle_connect(
        &mut self,
        socket: SocketId,
        [own, other]: [Address; 2],
        addressing: &Addressing,
        now: Instant,
        outputs: &mut Outputs,
    ) {
        let (Some(own_port), Some((peer, peer_port))) =
            (addressing.own_port(own), addressing.resolve(other))
        else {
            return outputs.close(socket);
        };
        self.serial = self.serial.wrapping_add(1);
        let id = CallId { peer, serial: self.serial, outgoing: true };
        let state = State::Dialling { socket, peer: other, until: now + RING_TIME };
        self.calls.insert(id, Call { own_port, peer_port, state, flow: Flow::new(id) });
        id.send(CallNews::Ring { from_port: own_port, to_port: peer_port }, Way::Stream, outputs);
    }

    pub fn handle_accept(
        &mut self,
        socket: SocketId,
        [own, other]: [Address; 2],
        addressing: &Addressing,
        outputs: &mut Outputs,
    ) {
        // The emulator is frozen until it has this, even if the caller has gone.
        outputs.write(socket, other.encode());
        // PPSSPP's "random" ports repeat from one console to the next, so the MAC must match too.
        let call = self.calls.values_mut().find(|call| {
            matches!(call.state, State::Backlogged { peer, .. } if peer.matches(other))
                && addressing.own_port(own) == Some(call.own_port)
        });
        match call {
            Some(call) => call.state = State::Open(socket),
            None => self.end_connection(socket, outputs),
        }
    }

    /// Takes a frame from the emulator.
    pub fn handle_frame(
        &mut self,
        socket: SocketId,
        data: Bytes,
        now: Instant,
        outputs: &mut Outputs,
    ) {
        if let Some(call) = self.calls.values_mut().find(|call| call.socket() == Some(socket)) {
            call.flow.send(Step::Data(data), now, outputs);
        }
    }

    /// Whether to read more from `socket`.
    pub fn has_credit(&self, socket: SocketId) -> bool {
        self.calls.values().all(|call| call.socket() != Some(socket) || call.flow.has_credit())
    }

    pub fn handle_close(&mut self, socket: SocketId, now: Instant, outputs: &mut Outputs) {
        self.listeners.remove(&socket);
        self.hang_up(now, outputs, |_, call| match call.state {
            State::Backlogged { listener, .. } => listener == socket,
            _ => call.socket() == Some(socket),
        });
        self.ending.remove(&socket);
    }

    /// Ends every call with a member who can no longer be reached.
    pub fn handle_departure(&mut self, member: MemberId, now: Instant, outputs: &mut Outputs) {
        self.hang_up(now, outputs, |id, _| id.peer == member);
    }

    pub fn handle_message(
        &mut self,
        peer: MemberId,
        message: CallMessage,
        now: Instant,
        outputs: &mut Outputs,
    ) {
        let id = CallId { peer, serial: message.serial, outgoing: !message.from_caller };
        match (message.news, self.calls.get_mut(&id)) {
            (CallNews::Ring { from_port, to_port }, None) if !id.outgoing => {
                let state = State::Ringing { until: now + RING_TIME };
                let flow = Flow::new(id);
                self.calls
                    .insert(id, Call { own_port: to_port, peer_port: from_port, state, flow });
                if self.calls.keys().filter(|other| other.peer == peer).count() > MAX_CALLS {
                    self.hang_up(now, outputs, |other, _| other == id);
                }
            }
            (CallNews::Step(index, step), Some(call)) => {
                let is_within_limits = call.flow.handle_step(index, step);
                self.hang_up(now, outputs, |other, _| other == id && !is_within_limits);
            }
            (CallNews::Credit(bytes), Some(call)) => call.flow.handle_credit(bytes),
            _ => {}
        }
    }

    /// Moves every call on as far as it can go.
    pub fn advance(&mut self, addressing: &Addressing, now: Instant, outputs: &mut Outputs) {
        let mut over = Vec::new();
        for (&id, call) in &mut self.calls {
            if !call.take_steps(outputs) {
                over.push(id);
            } else if let State::Ringing { .. } = call.state
                && let Some(peer) = addressing.address(id.peer, call.peer_port)
                && let Some((&listener, _)) = self
                    .listeners
                    .iter()
                    .rfind(|&(_, &own)| addressing.own_port(own) == Some(call.own_port))
            {
                outputs.write(listener, peer.encode());
                call.state = State::Backlogged { listener, peer };
                call.flow.send(Step::Answer, now, outputs);
            }
        }
        self.hang_up(now, outputs, |id, call| {
            over.contains(&id) || call.deadline().is_some_and(|at| at <= now)
        });

        self.ending.retain(|&socket, close_at| {
            if outputs.unwritten(socket) == 0 && *close_at.get_or_insert(now + LINGER) <= now {
                outputs.close(socket);
            }
            outputs.is_open(socket)
        });
    }

    pub fn poll_timeout(&self) -> Option<Instant> {
        self.calls
            .values()
            .filter_map(Call::deadline)
            .chain(self.ending.values().flatten().copied())
            .min()
    }

    fn hang_up(
        &mut self,
        now: Instant,
        outputs: &mut Outputs,
        which: impl Fn(CallId, &Call) -> bool,
    ) {
        let ended: Vec<_> = self.calls.extract_if(.., |&id, call| which(id, call)).collect();
        for (_, mut call) in ended {
            call.flow.send(Step::HangUp, now, outputs);
            match call.state {
                State::Open(socket) => self.end_connection(socket, outputs),
                State::Dialling { socket, .. } => outputs.close(socket),
                State::Ringing { .. } | State::Backlogged { .. } => {}
            }
        }
    }

    /// PPSSPP 1.20.4 does not notice a close, but takes an empty frame for the end of the stream.
    fn end_connection(&mut self, socket: SocketId, outputs: &mut Outputs) {
        outputs.write(socket, encode_frame(&[]));
        self.ending.insert(socket, None);
    }
}

impl Call {
    fn socket(&self) -> Option<SocketId> {
        match self.state {
            State::Dialling { socket, .. } | State::Open(socket) => Some(socket),
            State::Ringing { .. } | State::Backlogged { .. } => None,
        }
    }

    fn deadline(&self) -> Option<Instant> {
        match self.state {
            State::Dialling { until, .. } | State::Ringing { until } => Some(until),
            State::Backlogged { .. } | State::Open(_) => None,
        }
    }

    /// Passes on what the peer has sent, and returns whether the call goes on.
    fn take_steps(&mut self, outputs: &mut Outputs) -> bool {
        while let Some(step) = self.flow.poll_step(matches!(self.state, State::Open(_))) {
            match (step, self.state) {
                (Step::Answer, State::Dialling { socket, peer, .. }) => {
                    outputs.write(socket, peer.encode());
                    self.state = State::Open(socket);
                }
                (Step::Data(data), _) if data.is_empty() => {}
                (Step::Data(data), State::Open(socket)) => {
                    outputs.write(socket, encode_frame(&data))
                }
                _ => return false,
            }
        }
        if let State::Open(socket) = self.state {
            self.flow.grant_credit(outputs.unwritten(socket), outputs);
        }
        true
    }
}
