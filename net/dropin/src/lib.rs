//! What `ggponet` and `kailleraclient` share, and what they say to the running Farcouch.
//!
//! An emulator's library holds a [`Line`] to Farcouch, which owns the room and the network. During
//! a match a [`Player`] runs the rollback engine on that line. Nothing here starts a thread, so a
//! library can be unloaded as soon as its line is dropped.

pub mod c;
pub mod contact;
pub mod desktop;
mod line;
mod player;
pub mod protocol;
pub mod state;

pub use line::{Line, LineError};
pub use player::Player;
