//! Which frame delay suits a link.

use std::time::Duration;

use crate::Quality;
use crate::clock::FRAME;

/// The highest frame delay that can be asked for.
pub const MAX_DELAY: u8 = 8;

/// Less than this is not worth a frame.
const UNNOTICED: Duration = Duration::from_millis(2);

/// The delay for the worst of `links`: half of the trip one way, which leaves prediction little to
/// hide, plus the whole of a spike.
pub fn suggested_delay(links: impl IntoIterator<Item = Quality>) -> Option<u8> {
    let to_cover = |link: Quality| link.rtt / 4 + link.spike.saturating_sub(link.rtt);
    let worst = links.into_iter().map(to_cover).max()?.saturating_sub(UNNOTICED);
    Some(worst.div_duration_f32(FRAME).ceil().min(MAX_DELAY.into()) as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link(rtt: u64, spike: u64) -> Quality {
        let [rtt, spike] = [rtt, spike].map(Duration::from_millis);
        Quality { rtt, spike, ..Quality::default() }
    }

    #[test]
    fn the_suggestion_follows_the_worst_round_trip_and_its_spikes() {
        assert_eq!(suggested_delay([]), None);
        assert_eq!(suggested_delay([link(1, 2)]), Some(0));
        assert_eq!(suggested_delay([link(42, 47)]), Some(1));
        assert_eq!(suggested_delay([link(1, 2), link(100, 101)]), Some(2));
        assert_eq!(suggested_delay([link(42, 100)]), Some(4));
        assert_eq!(suggested_delay([link(900, 2000)]), Some(8));
    }
}
