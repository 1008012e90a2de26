//! QUIC connections between members, over one UDP port.

mod congestion;
mod connection;
mod discovery;
mod endpoint;
mod greeting;
mod identity;
mod network;
mod tls;

pub(crate) use connection::{Arrival, Connection, Envelope, Parcel};
pub use discovery::NearbyRoom;
pub(crate) use discovery::{Beacon, Lookout};
pub(crate) use endpoint::Endpoint;
pub(crate) use greeting::{Answer, Greeted, Hello};
pub use greeting::{Farewell, Hangup};
pub use identity::{Identity, IdentityError};
pub use network::Network;
