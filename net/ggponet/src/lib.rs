//! A drop-in `ggponet`, in the older client interface, that plays through Farcouch's rooms.
//!
//! `include/ggponet.h` describes the exports. All work is done on the caller's thread.

#![allow(unsafe_code, reason = "this is a C library")]

mod exports;
mod game;
mod online;
mod playback;
mod playing;
mod session;
mod synctest;
