//! Parties as the games hold them, made from a seed. Written apart from the product's layout code.

use std::ops::Range;

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

pub const KADABRA: u8 = 0x26;
const ALAKAZAM: u8 = 0x95;
const FLOWER_MAIL: u8 = 0x9E;
const SPEED: usize = 40;
/// Pound, Karate Chop and Double Slap, with their PP.
const MOVES: [(u8, u8); 3] = [(1, 35), (2, 25), (3, 10)];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Party {
    pub gen_two: bool,
    /// Name, count, species list, (ID,) records, owners, nicknames.
    pub bytes: Vec<u8>,
    /// Six letters of 33 bytes, then six senders of 14.
    pub mail: Vec<u8>,
}

impl Party {
    /// Empty slots hold noise, as in a real save, and records are rich in bytes that the link reserves.
    pub fn random(seed: u64, count: u8, gen_two: bool) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut noise = |length| (0..length).map(|_| random.random_range(1..0xFD)).collect();
        let mut party =
            Self { gen_two, bytes: noise(if gen_two { 441 } else { 415 }), mail: noise(282) };
        write_name(&mut party.bytes[..11], &mut random);
        party.bytes[11] = count;
        party.bytes[12 + usize::from(count)] = 0xFF;
        for slot in 0..usize::from(count) {
            let [_, record, owner, nickname] = party.spans(slot);
            write_name(&mut party.bytes[owner], &mut random);
            write_name(&mut party.bytes[nickname], &mut random);
            let record = &mut party.bytes[record];
            record[17..27].iter_mut().for_each(|byte| {
                *byte = *[*byte, 0xFD, 0xFE, 0xFF, 0].choose(&mut random).unwrap()
            });
            let moves = MOVES.map(|(number, _)| number);
            if gen_two {
                record[1..6].copy_from_slice(&[0, moves[0], moves[1], moves[2], 0]);
            } else {
                record[5..12].copy_from_slice(&[0x14, 0x02, 45, moves[0], moves[1], moves[2], 0]);
                record[29..33].copy_from_slice(&[3, 0x40 | 7, 0xC0 | 1, 0]);
            }
            party.set_species(slot, random.random_range(1..0x1F));
            if !gen_two {
                party.set_speed(slot, 40 + 60 * slot as u16 + (seed % 50) as u16);
            }
        }
        party
    }

    pub fn count(&self) -> usize {
        self.bytes[11].into()
    }

    pub fn spans(&self, slot: usize) -> [Range<usize>; 4] {
        let (first, size) = if self.gen_two { (21, 48) } else { (19, 44) };
        let parts = [(12, 1), (first, size), (first + 6 * size, 11), (first + 6 * size + 66, 11)];
        parts.map(|(first, size)| first + slot * size..first + (slot + 1) * size)
    }

    fn mail_spans(slot: usize) -> [Range<usize>; 2] {
        [33 * slot..33 * (slot + 1), 198 + 14 * slot..198 + 14 * (slot + 1)]
    }

    pub fn record(&mut self, slot: usize) -> &mut [u8] {
        let [_, record, ..] = self.spans(slot);
        &mut self.bytes[record]
    }

    pub fn set_species(&mut self, slot: usize, species: u8) {
        self.bytes[12 + slot] = species;
        self.record(slot)[0] = species;
    }

    pub fn speed(&self, slot: usize) -> u16 {
        let at = self.spans(slot)[1].start + SPEED;
        u16::from_be_bytes([self.bytes[at], self.bytes[at + 1]])
    }

    pub fn set_speed(&mut self, slot: usize, speed: u16) {
        self.record(slot)[SPEED..SPEED + 2].copy_from_slice(&speed.to_be_bytes());
    }

    /// A full letter with the digit 8 in it, from a sender whose ID needs patching.
    pub fn give_mail(&mut self, slot: usize) {
        self.record(slot)[1] = FLOWER_MAIL;
        let [letter, sender] = Self::mail_spans(slot);
        self.mail[letter].copy_from_slice(&[&[0x87; 15][..], &[0xFE, 0x4E], &[0xA8; 16]].concat());
        self.mail[sender].copy_from_slice(&[
            0x92,
            0x80,
            0x8C,
            0x50,
            0,
            0,
            0,
            0,
            0,
            0,
            0xFE,
            0xFE,
            25,
            FLOWER_MAIL,
        ]);
    }

    /// One Pokémon, with its mail if it holds any.
    pub fn pokemon(&self, slot: usize) -> Vec<u8> {
        let mut all: Vec<u8> =
            self.spans(slot).into_iter().flat_map(|span| self.bytes[span].to_vec()).collect();
        if self.gen_two && all[2] == FLOWER_MAIL {
            all.extend(
                Self::mail_spans(slot).into_iter().flat_map(|span| self.mail[span].to_vec()),
            );
        }
        all
    }

    /// Every byte that does not belong to an empty slot.
    pub fn occupied(&self) -> Vec<u8> {
        let count = self.count().min(6);
        let id = if self.gen_two { &self.bytes[19..21] } else { &[] };
        [
            &self.bytes[..13 + count],
            id,
            &(0..count).flat_map(|slot| self.pokemon(slot)).collect::<Vec<_>>(),
        ]
        .concat()
    }

    /// Whether the game could show this party without reading or writing out of bounds.
    pub fn is_harmless(&self) -> bool {
        let ends = |span: Range<usize>| self.bytes[span].contains(&0x50);
        (1..=6).contains(&self.count())
            && self.bytes[12 + self.count()] == 0xFF
            && ends(0..11)
            && (0..self.count())
                .map(|slot| self.spans(slot))
                .all(|[_, _, owner, nickname]| ends(owner) && ends(nickname))
    }

    pub fn trade(&mut self, given: usize, other: &Self, taken: usize) {
        let (before, last) = (self.clone(), self.count() - 1);
        for slot in given..last {
            self.copy_slot(slot, &before, slot + 1);
        }
        self.copy_slot(last, other, taken);
        if self.gen_two {
            self.record(last)[27] = 70;
        } else if self.bytes[12 + last] == KADABRA {
            self.set_species(last, ALAKAZAM);
            self.record(last)[37] ^= 0x15;
        }
    }

    pub fn swap(&mut self, one: usize, other: usize) {
        let before = self.clone();
        self.copy_slot(one, &before, other);
        self.copy_slot(other, &before, one);
    }

    fn copy_slot(&mut self, to: usize, source: &Self, from: usize) {
        for (to, from) in self.spans(to).into_iter().zip(source.spans(from)) {
            self.bytes[to].copy_from_slice(&source.bytes[from]);
        }
        for (to, from) in Self::mail_spans(to).into_iter().zip(Self::mail_spans(from)) {
            self.mail[to].copy_from_slice(&source.mail[from]);
        }
    }

    /// What Gen 1 does after a battle.
    pub fn heal(&mut self) {
        for slot in 0..self.count() {
            let record = self.record(slot);
            (record[1], record[2], record[4]) = (record[34], record[35], 0);
            for (pp, (_, full)) in record[29..].iter_mut().zip(MOVES) {
                *pp = *pp & 0xC0 | (full + (*pp >> 6) * (full / 5));
            }
        }
    }
}

/// Leaves what follows the terminator as it was.
fn write_name(name: &mut [u8], random: &mut ChaCha8Rng) {
    let length = random.random_range(7..=10);
    name[..length].fill_with(|| random.random_range(0x80..0x9A));
    name[length] = 0x50;
}
