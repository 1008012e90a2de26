//! Ad hoc groups. The host keeps one directory of who is where, which settles the order of
//! joining; each member then plays the ad hoc server for its own emulator from a copy of it.

mod gathering;
mod registry;
mod server;

pub use registry::Registry;
pub use server::GroupServer;
