//! QUIC connections between members and to a hub, over one UDP port.

mod channel;
mod congestion;
mod connection;
mod discovery;
mod endpoint;
mod greeting;
mod identity;
mod network;
mod sorter;
pub(crate) mod tls;

pub(crate) use channel::{Channel, Farewell, Hangup};
pub(crate) use connection::{Arrival, Connection, Envelope, Parcel};
pub use discovery::NearbyRoom;
pub(crate) use discovery::{Beacon, Lookout};
pub(crate) use endpoint::{Endpoint, GREETING_LIMIT, unhurried};
pub(crate) use greeting::{Answer, Greeted, Hello};
pub use identity::{Identity, IdentityError};
pub use network::Network;
pub(crate) use network::Port;
pub(crate) use sorter::{Inbox, Sorter, is_quic};
