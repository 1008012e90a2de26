//! Decides whether the next byte of another player's party is safe to feed to a console.
//!
//! The games check nothing: a missing terminator or a species that does not exist is enough to overwrite
//! memory and run code. A byte is judged by itself and those before it, so checking costs no look-ahead.

use serde::{Deserialize, Serialize};

use super::format::{
    COUNT, END, END_OF_TEXT, FILLER, Field, Format, Generation, NAME, PREAMBLE, Part, Room,
    SENDER_NAME, SLOTS,
};

/// Gen 2 lists an egg under this number, while its record holds what will hatch.
pub const EGG: u8 = 0xFD;
/// The owner of a Pokémon from an in-game trade. It prints as "TRAINER".
const TRAINER: u8 = 0x5D;
const NEXT_LINE: u8 = 0x4E;
/// How the digit 8, which is [`FILLER`], travels in a mail.
const MAIL_EIGHT: u8 = 0x21;
/// Codes below this are commands to the text engine.
const FIRST_GLYPH: u8 = 0x60;

/// The gaps among Gen 1's species numbers, better known as MissingNo.
const MISSING_SPECIES: [u8; 39] = [
    0x1F, 0x20, 0x32, 0x34, 0x38, 0x3D, 0x3E, 0x3F, 0x43, 0x44, 0x45, 0x4F, 0x50, 0x51, 0x56, 0x57,
    0x5E, 0x5F, 0x73, 0x79, 0x7A, 0x7F, 0x86, 0x87, 0x89, 0x8C, 0x92, 0x9C, 0x9F, 0xA0, 0xA1, 0xA2,
    0xAC, 0xAE, 0xAF, 0xB5, 0xB6, 0xB7, 0xB8,
];

/// Why a party is not safe. A slot counts from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Defect {
    #[error("the trainer's name has no end or holds a control code")]
    TrainerName,
    #[error("it claims to have {0} Pokémon")]
    Count(u8),
    #[error("its list of species has no end")]
    List,
    #[error("Pokémon {} is a glitch species", u16::from(*.0) + 1)]
    Species(u8),
    #[error("Pokémon {} has a glitch move or type", u16::from(*.0) + 1)]
    Record(u8),
    #[error("a name of Pokémon {} has no end or holds a control code", u16::from(*.0) + 1)]
    Name(u8),
    #[error("the mail of Pokémon {} has no end or holds a control code", u16::from(*.0) + 1)]
    Mail(u8),
    #[error("every Pokémon in it has fainted")]
    Fainted,
    #[error("its patch list is too long or points outside the party")]
    Patches,
}

/// Whether the game will never look at the byte that follows `before`.
pub fn is_unused(format: Format, before: &[u8]) -> bool {
    let count = || usize::from(before[COUNT]);
    match format.field(before.len()) {
        Field::Species { slot } => slot > count(),
        Field::Of { slot, part: Part::Letter | Part::Sender, .. } => {
            let item = before[format.span(Part::Record, slot).start + 1];
            slot >= count() || !matches!(item, 0x9E | 0xB5..=0xBD)
        }
        Field::Of { slot, .. } => slot >= count(),
        Field::TrainerName { .. } | Field::Count | Field::TrainerId => false,
    }
}

/// Judges the byte that follows `before`, as it travels, and returns what to feed for it.
pub fn admit(format: Format, before: &[u8], byte: u8) -> Result<u8, Defect> {
    let last = |length: usize| &before[before.len() - length..];
    let require = |holds: bool, defect| if holds { Ok(byte) } else { Err(defect) };
    match format.field(before.len()) {
        // The game skips a leading preamble, and would then read everything one place early.
        Field::TrainerName { at: 0 } if byte == PREAMBLE => Err(Defect::TrainerName),
        Field::TrainerName { at } => name_byte(last(at), byte, NAME).ok_or(Defect::TrainerName),
        Field::Count => require((1..=SLOTS).contains(&usize::from(byte)), Defect::Count(byte)),
        Field::Species { slot } if slot == usize::from(before[COUNT]) => {
            require(byte == END, Defect::List)
        }
        Field::Species { slot } => {
            let egg = format.generation == Generation::Two && byte == EGG;
            require(egg || is_species(format.generation, byte), Defect::Species(slot as u8))
        }
        Field::TrainerId => require(byte != FILLER, Defect::Patches),
        Field::Of { slot, part, at } => match part {
            Part::Species | Part::Record => record_byte(format, before, slot, at, byte),
            Part::Owner | Part::Nickname => {
                name_byte(last(at), byte, NAME).ok_or(Defect::Name(slot as u8))
            }
            Part::Letter => letter_byte(last(at), byte).ok_or(Defect::Mail(slot as u8)),
            Part::Sender if at < SENDER_NAME => {
                name_byte(last(at), byte, SENDER_NAME).ok_or(Defect::Mail(slot as u8))
            }
            Part::Sender => require(byte != FILLER, Defect::Patches),
        },
    }
}

fn is_species(generation: Generation, number: u8) -> bool {
    match generation {
        Generation::One => (1..=190).contains(&number) && !MISSING_SPECIES.contains(&number),
        Generation::Two => (1..=251).contains(&number),
    }
}

fn name_byte(before: &[u8], byte: u8, room: usize) -> Option<u8> {
    if before.contains(&END_OF_TEXT) {
        // Leftovers travel untouched, except the one that the game would skip and lose its place by.
        return Some(if byte == FILLER { END_OF_TEXT } else { byte });
    }
    let printable =
        (byte >= FIRST_GLYPH && byte != FILLER) || (byte == TRAINER && before.is_empty());
    (byte == END_OF_TEXT || (printable && before.len() + 1 < room)).then_some(byte)
}

/// A full letter has no terminator and runs on into its sender's name, which has one.
fn letter_byte(before: &[u8], byte: u8) -> Option<u8> {
    let new_line = byte == NEXT_LINE && !before.contains(&NEXT_LINE);
    let safe = before.contains(&END_OF_TEXT)
        || new_line
        || matches!(byte, END_OF_TEXT | MAIL_EIGHT | FIRST_GLYPH..);
    safe.then_some(if byte == FILLER { MAIL_EIGHT } else { byte })
}

fn record_byte(
    format: Format,
    before: &[u8],
    slot: usize,
    at: usize,
    byte: u8,
) -> Result<u8, Defect> {
    let gen_one = format.generation == Generation::One;
    let listed = before[format.span(Part::Species, slot).start];
    let moves = format.moves_at();
    let last_move = if gen_one { 165 } else { 251 };
    let bad_move = moves.contains(&at) && (byte > last_move || (at == moves.start && byte == 0));
    let bad_type = gen_one && matches!(at, 5 | 6) && !matches!(byte, 0x00..=0x08 | 0x14..=0x1A);

    // A battle looks for the first Pokémon that can fight, and does not stop at the end of the party.
    let ends_hp = at == format.hp_at() + 1 && slot + 1 == usize::from(before[COUNT]);
    let hp_bytes = (0..=slot).flat_map(|slot| {
        let hp = format.span(Part::Record, slot).start + format.hp_at();
        before.iter().skip(hp).take(2)
    });
    let fainted =
        format.room == Room::Colosseum && ends_hp && hp_bytes.chain([&byte]).all(|&half| half == 0);

    if at == 0 && !(is_species(format.generation, byte) && (listed == byte || listed == EGG)) {
        Err(Defect::Species(slot as u8))
    } else if bad_move || bad_type {
        Err(Defect::Record(slot as u8))
    } else if fainted {
        Err(Defect::Fainted)
    } else if byte == FILLER {
        Err(Defect::Patches)
    } else {
        Ok(byte)
    }
}
