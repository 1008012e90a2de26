//! The harmless party that a console is fed when the true one cannot be: level 5 Magikarp.
//!
//! Any tail of it completes a true party of the same size, so it can take over at any byte.

use super::check;
use super::format::{COUNT, END, END_OF_TEXT, Field, Format, Generation, Part, Room};

// Its maximum HP is above any real Pokémon's, so the HP bar fits when only the current HP is true.
#[rustfmt::skip]
const MAGIKARP_ONE: [u8; 44] = [
    0x85, 0, 1, 5, 0, 0x15, 0x15, 0x2D,          // species, HP, level, status, types, catch rate
    0x96, 0, 0, 0, 0, 0, 0, 0, 0x9C,             // Splash, owner's ID, experience
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,          // training and genes
    40, 0, 0, 0, 5, 0x02, 0xFD,                  // PP, level, maximum HP
    0, 5, 0, 5, 0, 5, 0, 5,                      // stats
];

#[rustfmt::skip]
const MAGIKARP_TWO: [u8; 48] = [
    0x81, 0, 0x96, 0, 0, 0, 0, 0, 0, 0, 0x9C,    // species, item, Splash, owner's ID, experience
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,          // training and genes
    40, 0, 0, 0, 70, 0, 0, 0,                    // PP, happiness, Pokérus, where it was met
    5, 0, 0, 0, 1, 0x02, 0xFD,                   // level, status, HP, maximum HP
    0, 5, 0, 5, 0, 5, 0, 5, 0, 5,                // stats
];

/// The stand-in's byte that follows `before`.
pub fn next(format: Format, before: &[u8]) -> u8 {
    let record: &[u8] = match format.generation {
        Generation::One => &MAGIKARP_ONE,
        Generation::Two => &MAGIKARP_TWO,
    };
    // The Trade Center shows the trainer's name and a battle the nickname, so those say what to press.
    match format.field(before.len()) {
        Field::TrainerName { at } if format.room == Room::TradeCenter => letter("USE CANCEL", at),
        Field::TrainerName { at } => letter("REHEARSAL", at),
        Field::Count => 1,
        Field::Species { slot } if slot < usize::from(before[COUNT]) => record[0],
        Field::Species { .. } => END,
        Field::TrainerId => 0,
        Field::Of { part, at, .. } => match part {
            Part::Species | Part::Record => record[at],
            Part::Owner => letter("NOBODY", at),
            Part::Nickname => letter("PRESS A", at),
            Part::Letter | Part::Sender if check::is_unused(format, before) => 0,
            Part::Letter | Part::Sender => END_OF_TEXT,
        },
    }
}

fn letter(text: &str, at: usize) -> u8 {
    match text.as_bytes().get(at) {
        None => END_OF_TEXT,
        Some(b' ') => 0x7F,
        Some(capital) => capital - b'A' + 0x80,
    }
}
