//! BGB's packets and its clock.

use std::time::Duration;

use farcouch_net::gameboy::bgb::{Packet, Timeline};

const WRAP: u32 = 1 << 31;

#[test]
fn packets_have_their_documented_bytes() {
    for (packet, bytes) in [
        (Packet::Version { supported: true }, [1, 1, 4, 0, 0, 0, 0, 0]),
        (Packet::Offer { byte: 0, time: 0x0102_0304 }, [104, 0, 0x81, 0, 4, 3, 2, 1]),
        (Packet::Answer(0x60), [105, 0x60, 0x80, 0, 0, 0, 0, 0]),
        (Packet::NotReady, [106, 1, 0, 0, 0, 0, 0, 0]),
        (Packet::Time(9), [106, 0, 0, 0, 9, 0, 0, 0]),
        (Packet::Status { paused: true }, [108, 3, 0, 0, 0, 0, 0, 0]),
        (Packet::Goodbye, [109, 0, 0, 0, 0, 0, 0, 0]),
    ] {
        assert_eq!((packet.encode(), Packet::decode(bytes)), (bytes, Some(packet)));
    }
    assert_eq!(Packet::decode([101, 8, 0, 0, 0, 0, 0, 0]), None);
    assert_eq!(
        Packet::decode([1, 1, 3, 0, 0, 0, 0, 0]),
        Some(Packet::Version { supported: false })
    );
}

#[test]
fn stamps_keep_the_games_rest_across_the_wrap() {
    let mut timeline = Timeline::default();
    assert!(timeline.observe(WRAP - 100) && !timeline.observe(WRAP - 100));
    assert_eq!(timeline.stamp(Duration::ZERO).0, WRAP - 92);
    let (stamp, _) = timeline.stamp(Duration::from_millis(12));
    assert!((25_000..30_000).contains(&stamp));
    assert_eq!(timeline.now(), stamp);

    timeline.observe(5 << 21);
    assert_eq!(timeline.now(), 5 << 21);
    assert_eq!(timeline.stamp(Duration::ZERO).1.as_secs(), 5);
}

#[test]
fn an_emulator_that_stops_reporting_its_time_is_not_taken_to_have_waited() {
    let mut timeline = Timeline::default();
    timeline.observe(1000);
    assert!((0..500).all(|_| timeline.stamp(Duration::from_millis(12)).1.is_zero()));
}
