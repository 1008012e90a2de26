//! The window. It draws a `View` and sends `Command`s, and never drives a session itself.

pub mod chat;
mod demo;
pub mod dropin;
pub mod file_field;
pub mod gameboy;
mod home;
mod hosting;
mod hub;
mod joining;
pub mod links;
mod panel;
mod players;
pub mod plots;
pub mod psp;
pub mod readiness;
pub mod rollback;
mod room;
mod settings;
pub mod theme;
pub mod widgets;
mod window;

use panel::Panels;
pub use panel::{KindPanel, Scene};
pub use window::Window;
