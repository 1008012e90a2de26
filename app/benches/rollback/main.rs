//! Times rollback rooms beside their baseline.

fn main() {}
