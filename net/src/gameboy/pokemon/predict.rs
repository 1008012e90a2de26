//! Works out what a console will send next time, so that the other need not wait for it.
//!
//! A prediction is only ever a guess: it is compared with the true bytes before anyone can act on it.

use super::check::EGG;
use super::format::{Generation, Part};
use super::party::Party;

/// For each byte of a party, its value if that is known.
pub type Guess = Vec<Option<u8>>;

/// Kadabra, Graveler, Machoke and Haunter.
const EVOLVE_BY_TRADE_ONE: [u8; 4] = [0x26, 0x27, 0x29, 0x93];
/// The same four, and Poliwhirl, Slowpoke, Onix, Seadra, Scyther and Porygon, which need an item.
const EVOLVE_BY_TRADE_TWO: [u8; 10] = [64, 75, 67, 93, 61, 79, 95, 117, 123, 137];
/// In Gen 2, a trade sets the happiness at this offset of a record back to its starting value.
const HAPPINESS: (usize, u8) = (27, 70);

/// The PP of each Gen 1 move, by its number.
const BASE_PP: [u8; 166] = [
    0, 35, 25, 10, 15, 20, 20, 15, 15, 15, 35, 30, 5, 10, 30, 30, 35, 35, 20, 15, 20, 20, 10, 20,
    30, 5, 25, 15, 15, 15, 25, 20, 5, 35, 15, 20, 20, 20, 15, 30, 35, 20, 20, 30, 25, 40, 20, 15,
    20, 20, 20, 30, 25, 15, 30, 25, 5, 15, 10, 5, 20, 20, 20, 5, 35, 20, 25, 20, 20, 20, 15, 20,
    10, 10, 40, 25, 10, 35, 30, 15, 20, 40, 10, 15, 30, 15, 20, 10, 15, 10, 5, 10, 10, 25, 10, 20,
    40, 30, 30, 20, 20, 15, 10, 40, 15, 20, 30, 20, 20, 10, 40, 40, 30, 30, 30, 20, 30, 10, 10, 20,
    5, 10, 30, 20, 20, 20, 5, 15, 10, 20, 15, 15, 35, 20, 15, 10, 20, 30, 15, 40, 20, 15, 10, 5,
    10, 30, 10, 15, 20, 15, 40, 40, 10, 5, 15, 10, 10, 10, 15, 30, 30, 10, 10, 20, 10, 10,
];

/// The guess that a party comes again unchanged.
pub fn unchanged(party: &Party) -> Guess {
    party.bytes().iter().copied().map(Some).collect()
}

/// What `party` becomes when it gives away slot `given` for slot `taken` of `other`.
pub fn after_trade(party: &Party, given: usize, other: &Party, taken: usize) -> Guess {
    let format = party.format;
    let mut guess = unchanged(party);
    let kept = (0..party.count()).filter(|&slot| slot != given).map(|slot| (party, slot));
    for (to, (source, from)) in kept.chain([(other, taken)]).enumerate() {
        for &part in format.parts() {
            for (place, &byte) in
                guess[format.span(part, to)].iter_mut().zip(source.part(part, from))
            {
                *place = Some(byte);
            }
        }
    }

    let newest = party.count() - 1;
    let species = other.part(Part::Species, taken)[0];
    let evolving: &[u8] = match format.generation {
        Generation::One => &EVOLVE_BY_TRADE_ONE,
        Generation::Two => &EVOLVE_BY_TRADE_TWO,
    };
    if evolving.contains(&species) {
        for part in [Part::Species, Part::Record, Part::Nickname] {
            guess[format.span(part, newest)].fill(None);
        }
    } else if format.generation == Generation::Two && species != EGG {
        guess[format.span(Part::Record, newest).start + HAPPINESS.0] = Some(HAPPINESS.1);
    }
    guess
}

/// What a party becomes when it leaves a battle: Gen 1 heals it, and Gen 2 reloads it as it was.
pub fn after_battle(party: &Party) -> Party {
    if party.format.generation == Generation::Two {
        return party.clone();
    }
    const MAX_HP: usize = 34;
    const STATUS: usize = 4;
    const PP: usize = 29;
    party.with_records(|_, record| {
        record.copy_within(MAX_HP..MAX_HP + 2, party.format.hp_at());
        record[STATUS] = 0;
        for (known, pp) in party.format.moves_at().zip(PP..) {
            if let Some(&base @ 1..) = BASE_PP.get(usize::from(record[known])) {
                let ups = record[pp] >> 6;
                record[pp] = ups << 6 | (base + ups * (base / 5).min(7));
            }
        }
    })
}
