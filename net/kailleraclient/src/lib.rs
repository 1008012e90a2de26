//! A drop-in `kailleraclient` that plays through Farcouch's rooms.
//!
//! `include/kailleraclient.h` describes the exports. The library has no thread of its own: whichever
//! of the caller's threads is inside it reads the line, and no lock is held during a callback.

#![allow(unsafe_code, reason = "this is a C library")]

mod emulator;
mod exports;
mod lobby;
