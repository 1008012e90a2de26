//! The first and last words on a connection.

use std::net::SocketAddr;

use bytes::Bytes;
use futures_util::{FutureExt, SinkExt, StreamExt};
use quinn::{ConnectionError, RecvStream, SendStream, VarInt};
use serde::{Deserialize, Serialize};
use tokio_util::codec::{FramedRead, FramedWrite, LengthDelimitedCodec};

use super::congestion::Floor;
use super::tls;
use crate::delivery::MAX_CHUNK;
use crate::room::{Fingerprint, Secret};
use crate::{Kind, MemberId, wire};

/// Goes up whenever two builds could misunderstand each other. It opens every hello, in every version.
const PROTOCOL: u32 = 1;

/// A chunk and its headers. Every greeting is shorter.
const MAX_FRAME: usize = MAX_CHUNK + 64;

/// What a caller says first.
#[derive(Debug, Serialize, Deserialize)]
pub enum Hello {
    /// To a host.
    Join { name: String, delay: u8, secret: Option<Secret>, addresses: Vec<SocketAddr> },
    /// From one guest to another.
    Meet(MemberId),
}

/// What a caller is told, unless it is a farewell.
#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    /// The host is being asked. Another answer follows.
    Wait,
    /// The roster follows as the room's first message.
    Welcome {
        you: MemberId,
        kind: Kind,
    },
    Met,
}

/// Why the other end closed a connection on purpose.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Farewell {
    /// Our protocols differ. This stays the first variant, so that every version can read it.
    OtherVersion {
        /// The release that they run.
        release: String,
        /// Their protocol's number.
        protocol: u32,
    },
    /// They left the room, which ends it if they host.
    Left,
    /// The host removed us.
    Kicked,
    /// The secret is not this room's.
    WrongSecret,
    /// The host did not let us in.
    Declined,
    /// Every seat is taken.
    Full,
    /// We said something that makes no sense to them.
    Unexpected,
}

impl Farewell {
    pub(super) fn close(&self, connection: &quinn::Connection) {
        connection.close(VarInt::from_u32(1), &wire::encode(self));
    }
}

/// Why there is no connection.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hangup {
    /// The other end said why.
    Said(Farewell),
    /// Nothing came from it for too long.
    Unreachable,
    /// Whoever answered could not prove the expected key.
    WrongKey,
    /// It broke off without a reason, or broke the protocol.
    Broken,
}

impl From<ConnectionError> for Hangup {
    fn from(error: ConnectionError) -> Self {
        /// QUIC's error codes for TLS alerts.
        const ALERTS: std::ops::Range<u64> = 0x100..0x200;
        match error {
            ConnectionError::ApplicationClosed(close) => {
                wire::decode(&close.reason).map_or(Self::Broken, Self::Said)
            }
            ConnectionError::TimedOut => Self::Unreachable,
            ConnectionError::TransportError(error) if ALERTS.contains(&error.code.into()) => {
                Self::WrongKey
            }
            _ => Self::Broken,
        }
    }
}

/// A connection on which hello has been said.
pub struct Greeted {
    /// The key that the other end proved.
    pub key: Fingerprint,
    pub(super) quic: quinn::Connection,
    pub(super) floor: Floor,
    pub(super) reader: FramedRead<RecvStream, LengthDelimitedCodec>,
    pub(super) writer: FramedWrite<SendStream, LengthDelimitedCodec>,
}

impl Greeted {
    pub(super) async fn say(
        quic: quinn::Connection,
        floor: Floor,
        hello: &Hello,
    ) -> Result<Self, Hangup> {
        let stream = quic.open_bi().await?;
        let mut greeted = Self::new(quic, floor, stream).ok_or(Hangup::WrongKey)?;
        greeted.write(&(PROTOCOL, hello)).await;
        Ok(greeted)
    }

    pub(super) async fn hear(quic: quinn::Connection, floor: Floor) -> Option<(Self, Hello)> {
        let stream = quic.accept_bi().await.ok()?;
        let mut greeted = Self::new(quic, floor, stream)?;
        let frame = greeted.reader.next().await?.ok()?;
        let (protocol, hello) = wire::split::<u32>(&frame)?;
        if protocol != PROTOCOL {
            greeted.refuse(&Farewell::OtherVersion {
                release: env!("CARGO_PKG_VERSION").into(),
                protocol: PROTOCOL,
            });
            return None;
        }
        Some((greeted, wire::decode(hello)?))
    }

    pub async fn read_answer(&mut self) -> Result<Answer, Hangup> {
        let answer = self.reader.next().await.and_then(|frame| wire::decode(&frame.ok()?));
        answer.ok_or_else(|| self.quic.close_reason().map_or(Hangup::Broken, Hangup::from))
    }

    /// Never waits on the caller: quinn buffers far more than an answer, or the connection is given up.
    pub fn answer(&mut self, answer: &Answer) {
        if self.write(answer).now_or_never().is_none() {
            self.refuse(&Farewell::Unexpected);
        }
    }

    pub fn refuse(&self, farewell: &Farewell) {
        farewell.close(&self.quic);
    }

    pub fn has_hung_up(&self) -> bool {
        self.quic.close_reason().is_some()
    }

    /// Where their packets come from, which a router may have rewritten.
    pub fn address(&self) -> SocketAddr {
        let address = self.quic.remote_address();
        (address.ip().to_canonical(), address.port()).into()
    }

    fn new(
        quic: quinn::Connection,
        floor: Floor,
        (send, receive): (SendStream, RecvStream),
    ) -> Option<Self> {
        let codec = || {
            LengthDelimitedCodec::builder()
                .length_field_type::<u16>()
                .max_frame_length(MAX_FRAME)
                .new_codec()
        };
        let (reader, writer) = (FramedRead::new(receive, codec()), FramedWrite::new(send, codec()));
        Some(Self { key: tls::peer_key(&quic)?, quic, floor, reader, writer })
    }

    /// A failure shows at the next read, with its reason.
    async fn write(&mut self, message: &impl Serialize) {
        tokio::task::unconstrained(self.writer.send(Bytes::from(wire::encode(message)))).await.ok();
    }
}
