//! Damaged copies of real packets, for tests that nothing from a peer can cause a panic.

use rand::prelude::*;

/// `packet` with a few bytes changed, cut, or swapped for the largest number that fits there.
pub fn damaged(packet: &[u8], chance: &mut SmallRng) -> Vec<u8> {
    const LARGEST: [u8; 10] = [0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0x01];
    let mut packet = packet.to_vec();
    for _ in 0..chance.random_range(1..4) {
        // Headers are where the numbers are.
        let reach = if chance.random() { packet.len() } else { packet.len().min(24) };
        let at = chance.random_range(0..=reach);
        let end = packet.len().min(at + 1);
        match chance.random_range(0..8) {
            0 => packet.truncate(at),
            1..4 => drop(packet.splice(at..end, LARGEST)),
            _ => drop(packet.splice(at..end, [chance.random()])),
        }
    }
    packet
}
