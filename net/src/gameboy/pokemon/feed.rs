//! Chooses each byte of the other player's party that goes into a console: predicted, true or stand-in.

use std::time::Duration;

use super::check;
use super::format::{COUNT, END, FILLER, Format, NAME, PatchList, Room, SLOTS};
use super::party::{self, Reading};
use super::predict::Guess;
use super::stand_in;
use super::verdict::Flaw;

/// The party block has this many places more than its payload.
pub const SLACK: usize = 9;
/// A console's own byte comes out this many clocks before the last moment to feed the other's.
const NARROWEST_WINDOW: usize = 2;

/// The party that one console is being fed.
#[derive(Debug)]
pub struct Feed {
    format: Format,
    guess: Option<Guess>,
    fed: Vec<u8>,
    flaw: Option<Flaw>,
}

impl Feed {
    pub fn new(format: Format, guess: Option<Guess>) -> Self {
        Self { format, guess, fed: Vec::new(), flaw: None }
    }

    /// What the console holds so far.
    pub fn fed(&self) -> &[u8] {
        &self.fed
    }

    /// Why the stand-in took over, if it did.
    pub fn flaw(&self) -> Option<Flaw> {
        self.flaw
    }

    /// Whether any byte is still to come from the other player.
    pub fn needs_network(&self) -> bool {
        self.flaw.is_none() && self.guess.as_ref().is_none_or(|guess| guess.contains(&None))
    }

    pub fn has_guess(&self) -> bool {
        self.guess.is_some()
    }

    /// Lets the stand-in supply the rest. The first reason given stands.
    pub fn give_up(&mut self, flaw: Flaw) {
        self.flaw.get_or_insert(flaw);
    }

    /// The next byte as it travels, or `None` if it is not yet among those that the other console sent.
    pub fn next(&mut self, live: &Reading) -> Option<u8> {
        let index = self.fed.len();
        let byte = if self.flaw.is_some() || check::is_unused(self.format, &self.fed) {
            stand_in::next(self.format, &self.fed)
        } else {
            let guessed = self.guess.as_ref().and_then(|guess| guess[index]);
            let wire = guessed.map(escaped).or(live.bytes.get(index).copied())?;
            match check::admit(self.format, &self.fed, wire) {
                Ok(admitted) => guessed.unwrap_or(admitted),
                Err(defect) => {
                    self.reject(defect);
                    stand_in::next(self.format, &self.fed)
                }
            }
        };
        self.fed.push(byte);
        Some(escaped(byte))
    }

    /// The patch list for what was fed, in at most `room` bytes, or `None` if it has not arrived.
    pub fn patches(&mut self, list: PatchList, live: &Reading, room: usize) -> Option<Vec<u8>> {
        let stretches = self.format.patched(list);
        let all_unused = stretches
            .iter()
            .cloned()
            .flatten()
            .all(|i| check::is_unused(self.format, &self.fed[..i]));
        if self.needs_network()
            && !all_unused
            && let Err(defect) =
                party::restore(self.format, &mut self.fed, list, live.patches(list)?)
        {
            self.reject(defect);
        }
        let offsets = party::patch_list(self.format, &self.fed, list);
        if offsets.len() > room {
            self.give_up(Flaw::Late);
        }
        Some(if self.flaw.is_some() { vec![END; stretches.len()] } else { offsets })
    }

    /// How many fillers the party block can take in all. Only unused nicknames may fall off its end.
    pub fn filler_budget(&self) -> usize {
        SLACK + window(self.fed.get(COUNT).copied()) - NARROWEST_WINDOW
    }

    fn reject(&mut self, defect: check::Defect) {
        // True bytes that follow a wrong guess can look defective through no fault of their own.
        self.give_up(if self.has_guess() { Flaw::Changed } else { Flaw::Unsafe(defect) });
    }
}

fn escaped(byte: u8) -> u8 {
    if byte == FILLER { END } else { byte }
}

/// How many bytes of a party of `count` may be in flight. An unknown count is taken as a full party.
pub fn window(count: Option<u8>) -> usize {
    NARROWEST_WINDOW + NAME * count.map_or(0, |count| SLOTS.saturating_sub(count.into()))
}

/// Whether players are done sooner by sitting down twice, button presses included, than by waiting for
/// parties of these sizes to cross. Both directions' windows add up to the bytes moved in a round trip.
pub fn rehearsal_is_quicker(format: Format, counts: [u8; 2], round_trip: Duration) -> bool {
    let patience = match format.room {
        Room::TradeCenter => Duration::from_secs(18),
        // A Gen 2 game would write the rehearsal into its battle record.
        Room::Colosseum if format.generation == super::Generation::Two => return false,
        Room::Colosseum => Duration::from_secs(38),
    };
    let trips = format.payload_len() / counts.map(Some).map(window).iter().sum::<usize>();
    round_trip.saturating_mul(trips as u32) > patience
}
