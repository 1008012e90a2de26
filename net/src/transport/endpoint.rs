//! The QUIC endpoint: calling others and answering them, with settings fit for real-time traffic.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::select_ok;
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{
    AckFrequencyConfig, ClientConfig, EndpointConfig, ServerConfig, TokioRuntime, TransportConfig,
    VarInt,
};
use quinn_proto::RandomConnectionIdGenerator;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::congestion::{Floor, INITIAL_RTT};
use super::{Greeted, Hangup, Hello, Identity, Network, tls};
use crate::clock;
use crate::room::Fingerprint;

/// How long a silent member keeps their seat.
const IDLE_LIMIT: Duration = Duration::from_secs(75);

/// How long a caller may take to say who they are.
const GREETING_LIMIT: Duration = Duration::from_secs(10);

/// With this many greetings under way, callers must prove their address; with the second, they are refused.
const GREETINGS: (usize, usize) = (16, 64);

/// Long enough for a farewell to be repeated once on a slow link.
const FAREWELL_LIMIT: Duration = Duration::from_millis(600);

#[derive(Clone)]
pub struct Endpoint {
    quic: quinn::Endpoint,
    identity: Identity,
    answering: Arc<QuicServerConfig>,
    addresses: Vec<SocketAddr>,
}

impl Endpoint {
    pub fn bind(network: &Network, identity: &Identity) -> io::Result<Self> {
        let (socket, addresses) = network.bind()?;
        let answering = tls::answering(identity);
        let mut config = EndpointConfig::default();
        // Every packet carries an id, and an input packet is otherwise only about 90 bytes.
        config.cid_generator(|| Box::new(RandomConnectionIdGenerator::new(4)));
        let server = Some(ServerConfig::with_crypto(answering.clone()));
        let quic = quinn::Endpoint::new_with_abstract_socket(
            config,
            server,
            socket,
            Arc::new(TokioRuntime),
        )?;
        Ok(Self { quic, identity: identity.clone(), answering, addresses })
    }

    pub fn addresses(&self) -> Vec<SocketAddr> {
        self.addresses.clone()
    }

    /// Tries all `addresses` at once, and says `hello` at the first that proves `key`.
    pub async fn call(
        &self,
        key: Fingerprint,
        addresses: &[SocketAddr],
        hello: &Hello,
    ) -> Result<Greeted, Hangup> {
        let attempts: Vec<_> = addresses
            .iter()
            .filter_map(|address| {
                let floor = Floor::new(clock::now());
                let mut config = ClientConfig::new(tls::calling(&self.identity, key));
                config.transport_config(transport(&floor));
                let connecting = self.quic.connect_with(config, *address, "farcouch").ok()?;
                Some(Box::pin(async { connecting.await.map(|connection| (connection, floor)) }))
            })
            .collect();
        if attempts.is_empty() {
            return Err(Hangup::Unreachable);
        }
        let ((connection, floor), _) = select_ok(attempts).await?;
        Greeted::say(connection, floor, hello).await
    }

    /// The next caller who has said hello. `greetings` holds those under way, so cancelling loses none.
    pub async fn answer(
        &self,
        greetings: &mut JoinSet<Option<(Greeted, Hello)>>,
    ) -> (Greeted, Hello) {
        loop {
            tokio::select! {
                biased;
                Some(done) = greetings.join_next() => if let Ok(Some(caller)) = done {
                    return caller;
                },
                Some(incoming) = self.quic.accept() => self.greet(incoming, greetings),
                else => std::future::pending().await,
            }
        }
    }

    /// Gives the farewells of closed connections a moment to arrive.
    pub async fn drain(&self) {
        self.quic.set_server_config(None);
        timeout(FAREWELL_LIMIT, self.quic.wait_idle()).await.ok();
    }

    fn greet(&self, incoming: quinn::Incoming, greetings: &mut JoinSet<Option<(Greeted, Hello)>>) {
        if greetings.len() >= GREETINGS.1 {
            return incoming.refuse();
        }
        if greetings.len() >= GREETINGS.0 && !incoming.remote_address_validated() {
            incoming.retry().ok();
            return;
        }
        let floor = Floor::new(clock::now());
        let mut config = ServerConfig::with_crypto(self.answering.clone());
        config.transport_config(transport(&floor));
        let greeting = async {
            let connection = incoming.accept_with(Arc::new(config)).ok()?.await.ok()?;
            Greeted::hear(connection, floor).await
        };
        greetings.spawn(async { timeout(GREETING_LIMIT, greeting).await.ok()? });
    }
}

fn transport(floor: &Floor) -> Arc<TransportConfig> {
    // quinn adds acknowledgements to any packet that goes anyway. Without this it also sends one of
    // their own for every second packet and every gap, which is a fifth of a rollback game's bytes.
    let mut acks = AckFrequencyConfig::default();
    acks.ack_eliciting_threshold(VarInt::from_u32(9)).reordering_threshold(VarInt::from_u32(0));

    let mut config = TransportConfig::default();
    config
        .congestion_controller_factory(Arc::new(floor.clone()))
        .ack_frequency_config(Some(acks))
        .initial_rtt(INITIAL_RTT)
        .keep_alive_interval(Some(Duration::from_secs(5)))
        .max_idle_timeout(IDLE_LIMIT.try_into().ok())
        // The largest burst of one tick. Past it the oldest datagram is dropped, not delayed.
        .datagram_send_buffer_size(96 * 1024)
        .datagram_receive_buffer_size(Some(512 * 1024))
        .max_concurrent_bidi_streams(VarInt::from_u32(1))
        .max_concurrent_uni_streams(VarInt::from_u32(0));
    Arc::new(config)
}
