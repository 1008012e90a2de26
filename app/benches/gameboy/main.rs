//! Times Game Boy rooms beside their baseline.

fn main() {}
