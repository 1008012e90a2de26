//! Finding and setting up PPSSPP, and PSP rooms in the front ends.

#![allow(clippy::unwrap_used)]

mod locating;
mod memory_stick;
mod setting_up;
