//! One hub on one core: what it adds to a round trip, and how it bears users, traffic and a flood.
//!
//! The real `farcouch-hub` is pinned to the last core, and everything stays on loopback. Real clients
//! fill its lobby and open its rooms. The traffic is their own relayed packets, sent again faster.

#![allow(clippy::disallowed_methods, reason = "it measures real time")]

#[cfg(target_os = "linux")]
mod load;
#[cfg(target_os = "linux")]
mod run;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

fn main() -> Outcome<()> {
    #[cfg(target_os = "linux")]
    return run::main();
    #[cfg(not(target_os = "linux"))]
    Err("this benchmark needs Linux".into())
}
