//! PSP sessions in real rooms, each with a stand-in for its emulator.

#![allow(clippy::unwrap_used)]

mod bad_input;
mod calls;
mod captures;
mod checks;
mod datagrams;
mod emulator;
mod frame_delay;
mod game_mode;
mod groups;
mod room;
mod start_together;
