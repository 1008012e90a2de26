//! Game Boy sessions between model consoles, through real clients on a simulated network in virtual time.
#![allow(clippy::unwrap_used)]

mod battles;
mod bgb;
mod faults;
mod gen_two;
mod hostile;
mod model;
mod profiles;
mod real_time;
mod trades;
mod transcripts;
