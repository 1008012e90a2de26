//! Rollback netplay for two to eight players, free of sockets, threads and clocks.
//!
//! Each machine runs an [`Engine`]. It plays on with a guess at the inputs that have not arrived,
//! and asks for frames to be run again when a guess proves wrong. Its messages need a transport
//! that delivers each pair's in order; they are a byte a frame while no button changes.
//!
//! ```
//! use farcouch_rollback::{Config, Engine, Seat};
//! use std::time::{Duration, Instant};
//!
//! let frame_time = Duration::from_micros(16_667);
//! let config = Config { seats: 2, me: Seat(0), input_size: 1, delay: 0, prediction: 8, frame_time };
//! let now = Instant::now();
//! let mut engine = Engine::new(config, now)?;
//!
//! if engine.needs_input(now) {
//!     engine.handle_input(&[0b101])?;
//! }
//! while let Some(transmit) = engine.poll_transmit() {
//!     // Send `transmit.bytes` to each of `engine.peers()`.
//! }
//! let advance = engine.poll_advance(now).expect("the first frame can be predicted");
//! assert_eq!(advance.inputs[0].bytes, [0b101, 0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod departure;
mod engine;
mod frame;
mod pacing;
pub mod replay;
pub mod synctest;
mod track;
mod wire;

pub use engine::{Advance, Config, ConfigError, Engine, MessageError, Transmit, WrongInputSize};
pub use frame::{Frame, Inputs, Mode, Seat, Seats};
pub use wire::FOREIGN_TAG;

/// The most players in a match.
pub const MAX_SEATS: u8 = 8;
/// The longest frame delay.
pub const MAX_DELAY: u8 = 8;
/// The most frames that are ever run on a guess.
pub const MAX_PREDICTION: u8 = 8;
/// The most bytes in one player's input.
pub const MAX_INPUT_SIZE: usize = 256;
