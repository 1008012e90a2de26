//! The window.

pub mod gameboy;
mod panel;
pub mod psp;
pub mod rollback;

pub use panel::{KindPanel, Scene};
