//! One sitting at the Cable Club's table: what the two sides tell each other, and what each remembers.

use std::collections::VecDeque;
use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use super::format::{Format, Generation, PREAMBLE, PatchList, Room};
use super::party::{Party, Reading};
use super::predict::{self, Guess};
use super::ties::{self, Settlement};
use super::verdict::{Approval, Flaw, Verdict};

/// Random numbers in a list. The games send one more, which they never use.
pub const DICE: usize = 9;
/// No party is longer than this; a peer's further bytes are dropped.
const MAX_READING: usize = 1024;
/// A player is never more than one choice ahead; a peer's further ones are dropped.
const MAX_CHOICES: usize = 4;

/// What one side tells the other. All that follows a `Seated` belongs to that sitting.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Message {
    Place(Place),
    Seated(Seat),
    /// The console waits for the first block.
    Ready,
    /// The random list of a console that drives the clock, and so keeps its own.
    Dice([u8; DICE]),
    Byte(u8),
    Patches(PatchList, Vec<u8>),
    Verdict(Verdict),
    Choice(u8),
    Left,
}

/// Where a console is on its way into the Cable Club.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    #[default]
    Elsewhere,
    Asking(Room),
    In(Room),
}

/// A side's terms for a sitting. Two seats with the same number meet.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Seat {
    pub number: u32,
    pub format: Format,
    /// Differs from the format's in the Time Capsule.
    pub console: Generation,
    /// The console drives the clock.
    pub leads: bool,
    pub nonce: u64,
    pub round_trip: Duration,
}

/// All that the other side has said about one sitting.
#[derive(Debug)]
pub struct Hand {
    pub seat: Seat,
    pub ready: bool,
    pub dice: Option<[u8; DICE]>,
    pub reading: Reading,
    pub verdict: Option<Verdict>,
    pub choices: VecDeque<u8>,
    /// Nothing more will come.
    pub closed: bool,
}

impl Hand {
    pub fn new(seat: Seat) -> Self {
        let (reading, choices) = Default::default();
        Self { seat, ready: false, dice: None, reading, verdict: None, choices, closed: false }
    }

    pub fn note(&mut self, message: Message) {
        match message {
            Message::Ready => self.ready = true,
            Message::Dice(dice) => self.dice = Some(dice),
            Message::Byte(byte) if self.reading.bytes.len() < MAX_READING => {
                self.reading.bytes.push(byte)
            }
            Message::Patches(list, offsets) => self.reading.set_patches(list, offsets),
            Message::Verdict(verdict) => self.verdict = Some(verdict),
            Message::Choice(choice) if self.choices.len() < MAX_CHOICES => {
                self.choices.push_back(choice)
            }
            Message::Left => self.closed = true,
            Message::Place(_) | Message::Seated(_) | Message::Byte(_) | Message::Choice(_) => {}
        }
    }

    /// Whether it is no use waiting for more of the party.
    pub fn has_stopped(&self) -> bool {
        self.closed || self.verdict.is_some()
    }

    fn party(&self) -> Option<Party> {
        let misread = self.verdict.is_some_and(|verdict| verdict.is_err_and(Flaw::spoils_console));
        self.reading.party(self.seat.format).filter(|_| !misread)?.ok()
    }
}

/// A sitting at which both sides have arrived.
#[derive(Debug)]
pub struct Table {
    pub seat: Seat,
    pub theirs: Hand,
    pub mine: Reading,
    /// The speeds that were shown in place of the true ones, with the parties they were worked out from.
    pub shown: Option<Shown>,
    /// Both sides approved the exchange.
    pub accepted: bool,
    /// The slots that changed hands, ours first.
    pub traded: Option<(usize, usize)>,
}

/// A settlement of speed ties, which holds only if these two parties come again.
#[derive(Debug)]
pub struct Shown {
    mine: Party,
    theirs: Party,
    settlement: Settlement,
}

impl Table {
    pub fn new(seat: Seat, theirs: Hand) -> Self {
        Self { seat, theirs, mine: Reading::default(), shown: None, accepted: false, traded: None }
    }

    /// One console drives the clock and the other follows, as on a real cable.
    pub fn has_true_roles(&self) -> bool {
        self.seat.leads != self.theirs.seat.leads
    }

    /// The longer of the two sides' measurements, so that both plan alike.
    pub fn round_trip(&self) -> Duration {
        self.seat.round_trip.max(self.theirs.seat.round_trip)
    }

    /// A random list that both sides can draw without asking. A Gen 1 game skips a leading zero.
    pub fn shared_dice(&self) -> [u8; DICE] {
        let mut random = ChaCha8Rng::seed_from_u64(self.seat.nonce ^ self.theirs.seat.nonce);
        std::array::from_fn(|place| random.random_range(u8::from(place == 0)..PREAMBLE))
    }

    /// Predicts the other party from the sitting before. A party that a player has had time to change
    /// since an accepted sitting is guessed only if `slow`, or if that saves refusing a tie again.
    pub fn guess_from(&mut self, last: &Self, slow: bool) -> Option<Guess> {
        let format = self.seat.format;
        let (mine, theirs) = last.parties().filter(|_| last.seat.format == format)?;
        if let Some((given, taken)) = last.traded {
            // A Time Capsule rebuilds the Pokémon it takes in.
            let native = self.theirs.seat.console == format.generation;
            return native.then(|| predict::after_trade(&theirs, taken, &mine, given));
        }
        if last.accepted && last.shown.is_none() && !slow {
            return None;
        }
        if format.room == Room::TradeCenter {
            return Some(predict::unchanged(&theirs));
        }
        let (mine, theirs) = (predict::after_battle(&mine), predict::after_battle(&theirs));
        let Some(settlement) = self.settle(&mine, &theirs) else {
            return Some(predict::unchanged(&theirs));
        };
        let guess = predict::unchanged(&settlement.theirs);
        self.shown = Some(Shown { mine, theirs, settlement });
        Some(guess)
    }

    /// Compares what the console was `fed` with what the other sent, once all of that has arrived.
    pub fn judge(&self, fed: &[u8]) -> Option<Verdict> {
        let format = self.seat.format;
        let theirs = match self.theirs.reading.party(format) {
            Some(Ok(party)) => party,
            Some(Err(defect)) => return Some(Err(Flaw::Unsafe(defect))),
            None => return self.theirs.has_stopped().then_some(Err(Flaw::Left)),
        };
        if format == (Format { generation: Generation::Two, room: Room::Colosseum })
            && !self.has_true_roles()
        {
            return Some(Err(Flaw::Roles));
        }
        let mine = self.mine.party(format).and_then(Result::ok);
        Some(match &self.shown {
            Some(shown) if shown.theirs == theirs && shown.settlement.theirs.bytes() == fed => {
                if mine.as_ref() == Some(&shown.mine) {
                    Ok(Approval::TiesSettled)
                } else {
                    Err(Flaw::Tie)
                }
            }
            _ if theirs.bytes() != fed => Err(Flaw::Changed),
            _ if mine.is_some_and(|mine| self.settle(&mine, &theirs).is_some()) => Err(Flaw::Tie),
            _ => Ok(Approval::Exact),
        })
    }

    /// The pairs of slots, ours first, on which the two consoles would disagree about who moves first.
    pub fn ties_left(&self) -> Vec<(usize, usize)> {
        match self.parties() {
            Some((mine, theirs)) if self.fears_ties() => {
                ties::left(&mine, &theirs, self.shown.as_ref().map(|shown| &shown.settlement))
            }
            _ => Vec::new(),
        }
    }

    fn parties(&self) -> Option<(Party, Party)> {
        Some((self.mine.party(self.seat.format)?.ok()?, self.theirs.party()?))
    }

    fn fears_ties(&self) -> bool {
        self.seat.format == Format { generation: Generation::One, room: Room::Colosseum }
            && !self.has_true_roles()
    }

    fn settle(&self, mine: &Party, theirs: &Party) -> Option<Settlement> {
        let favoured = self.seat.nonce > self.theirs.seat.nonce;
        self.fears_ties().then(|| ties::settle(mine, theirs, favoured))?
    }
}
