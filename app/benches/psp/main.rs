//! Times PSP rooms beside their baseline.

fn main() {}
