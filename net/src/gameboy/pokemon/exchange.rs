//! Clocks the blocks of one exchange: random list, party, patch list and, in a Gen 2 trade, mail.
//!
//! One loop in the game both sends and stores, so each byte read out costs one fed in. Clocks are counted
//! from 1 after the preamble that starts a block. The game waits before a block for as long as it takes,
//! but inside one it acts after 1.2 s as if the last byte had come again.

use std::time::{Duration, Instant};

use super::club::Club;
use super::feed::{self, Feed, SLACK};
use super::format::{
    COUNT, END, END_OF_TEXT, FILLER, Generation, PREAMBLE, Part, PatchList, Room, SLOTS,
};
use super::table::{DICE, Hand, Message, Table};
use super::verdict::Flaw;
use crate::clock;
use crate::gameboy::cable::Transfer;
use crate::gameboy::status::Phase;

/// The game is ready for the next byte 57 µs after the last.
const REST: Duration = Duration::from_micros(100);
/// How long to wait for the network before a clock is due.
const WAIT: Duration = Duration::from_millis(800);
/// A longer gap between two clocks may have run into the game's limit.
const LONGEST_GAP: Duration = Duration::from_millis(1150);

const DICE_PREAMBLE: usize = 7;
const DICE_BLOCK: usize = 17;
/// The first byte of a party, and of its mail, comes out on the clock after these.
const OWN_PREAMBLE: usize = 7;
/// A Gen 1 game ignores what it is fed on these first clocks of the party block.
const PARTY_IGNORED: usize = 3;
/// Fillers spent beyond a round trip's worth, so that a lost packet need not hold up the block.
const JITTER_FILLERS: usize = 2;
const PATCH_BLOCK: usize = 200;
const PATCH_PREAMBLE: usize = 11;
/// Past this clock, each filler in the patch block is kept for a wait, until this many waits have passed.
const PATCH_HURRY: (usize, usize) = (120, 6);
/// The mail block's places, and one first clock whose byte the game discards.
const MAIL_BLOCK: usize = 391;
const MAIL_PREAMBLE: u8 = 0x20;
/// Mail takes filler only in front. This much leaves room for a patch list of 25 bytes behind it.
const MAIL_LEAD_IN: usize = 84;
/// Where a Japanese game, whose names are shorter, has the party's size.
const JAPANESE_COUNT: usize = 6;

/// One console's way through the blocks.
pub struct Exchange<'a, 'b> {
    club: &'a mut Club<'b>,
    feed: &'a mut Feed,
    last_clock: Instant,
    byte_time: Duration,
    clocks: usize,
}

impl<'a, 'b> Exchange<'a, 'b> {
    pub fn new(club: &'a mut Club<'b>, feed: &'a mut Feed) -> Self {
        Self { club, feed, last_clock: clock::now(), byte_time: REST, clocks: 0 }
    }

    /// An error means that the console has lost its place. It is then left inside the block it was in.
    pub async fn run(mut self) -> Result<(), Flaw> {
        self.dice().await?;
        self.party().await?;
        self.patches().await?;
        if self.club.format.has_mail() {
            self.mail().await?;
        }
        Ok(())
    }

    async fn dice(&mut self) -> Result<(), Flaw> {
        let table = self.table()?;
        let (leads, shared) = (table.seat.leads, table.shared_dice());
        let must_match = table.has_true_roles() && table.seat.format.room == Room::Colosseum;
        let mut dice = shared;
        if must_match && !leads {
            let gen_one = self.club.format.generation == Generation::One;
            let theirs = self.await_hand(|hand| hand.dice.is_some()).await?.dice;
            match theirs
                .filter(|dice| dice.iter().all(|&die| die < PREAMBLE) && !(gen_one && dice[0] == 0))
            {
                Some(theirs) => dice = theirs,
                None => self.feed.give_up(Flaw::Dice),
            }
        }

        self.start_block(Phase::RandomList).await?;
        let started = clock::now();
        let mut own = Vec::new();
        for byte in [PREAMBLE; DICE_PREAMBLE].into_iter().chain(dice).chain([shared[0]]) {
            own.push(self.clock(byte).await?);
        }
        self.byte_time = self.byte_time.max((clock::now() - started) / DICE_BLOCK as u32);
        if let Some(&own) = own.last_chunk::<DICE>().filter(|_| must_match && leads) {
            self.club.tell(Message::Dice(own));
        }
        Ok(())
    }

    async fn party(&mut self) -> Result<(), Flaw> {
        if self.feed.needs_network() {
            self.await_hand(|hand| hand.ready).await?;
        }
        self.await_block(Phase::Parties).await?;
        let payload = self.club.format.payload_len();
        let mut fillers = 0;
        for clock in 1..=payload + SLACK {
            let byte = if clock <= PARTY_IGNORED || self.feed.fed().len() == payload {
                None
            } else {
                self.party_byte(fillers).await?
            };
            fillers += usize::from(byte.is_none());
            let reply = self.clock(byte.unwrap_or(FILLER)).await?;
            if clock <= OWN_PREAMBLE && reply != PREAMBLE {
                return Err(Flaw::Interrupted);
            }
            if (OWN_PREAMBLE + 1..=OWN_PREAMBLE + payload).contains(&clock) {
                self.read_out(reply)?;
            }
        }
        // Nicknames that fell off the end were unused, and so need no waiting for.
        while self.feed.fed().len() < payload {
            self.supply(WAIT, false, |feed, hand| feed.next(&hand.reading)).await?;
        }
        Ok(())
    }

    /// The next byte of the other party, or `None` to spend a filler on waiting for it.
    async fn party_byte(&mut self, fillers: usize) -> Result<Option<u8>, Flaw> {
        self.consider_rehearsing()?;
        let budget = self.feed.filler_budget();
        let spend_freely = fillers < budget.min(self.fillers_for_full_speed()?);
        let patience = if spend_freely { Duration::ZERO } else { WAIT };
        self.supply(patience, fillers < budget, |feed, hand| feed.next(&hand.reading)).await
    }

    /// Fillers beyond those that cover a round trip are kept back: each buys another wait in an outage.
    fn fillers_for_full_speed(&mut self) -> Result<usize, Flaw> {
        let byte_time = self.byte_time;
        let table = self.table()?;
        let in_flight = table.round_trip().div_duration_f32(byte_time) as usize;
        let their_share = feed::window(table.mine.bytes.get(COUNT).copied()).min(in_flight / 2);
        Ok((SLACK + JITTER_FILLERS).saturating_add(in_flight - their_share))
    }

    /// Party sizes decide how long the direct way takes. Until they are known, the best case is assumed.
    fn consider_rehearsing(&mut self) -> Result<(), Flaw> {
        let table = self.table()?;
        let counts = [&table.mine, &table.theirs.reading]
            .map(|it| it.bytes.get(COUNT).copied().unwrap_or(1));
        if feed::rehearsal_is_quicker(table.seat.format, counts, table.round_trip())
            && !self.feed.has_guess()
        {
            self.feed.give_up(Flaw::Rehearsal);
        }
        Ok(())
    }

    async fn patches(&mut self) -> Result<(), Flaw> {
        self.await_block(Phase::PatchList).await?;
        let (hurry_from, waits) = PATCH_HURRY;
        let mut theirs = None;
        let mut own = Vec::new();
        for clock in 1..=PATCH_BLOCK {
            if theirs.is_none() {
                let patience = if clock < hurry_from { Duration::ZERO } else { WAIT };
                let room = PATCH_BLOCK + 1 - clock;
                let list = |feed: &mut Feed, hand: &Hand| {
                    feed.patches(PatchList::Records, &hand.reading, room)
                };
                theirs = self
                    .supply(patience, clock < hurry_from + waits, list)
                    .await?
                    .map(Vec::into_iter);
            }
            let reply =
                self.clock(theirs.as_mut().and_then(Iterator::next).unwrap_or(0x00)).await?;
            if clock > PATCH_PREAMBLE && self.table()?.mine.patches(PatchList::Records).is_none() {
                self.read_out_patch(PatchList::Records, &mut own, reply, clock == PATCH_BLOCK)?;
            } else if !matches!(reply, 0x00 | PREAMBLE | FILLER) {
                // A cable that slips reads FF, which would pass for the end of the list.
                return Err(Flaw::Interrupted);
            }
        }
        Ok(())
    }

    async fn mail(&mut self) -> Result<(), Flaw> {
        self.club.station.report.phase(Phase::Mail, "Leave the cable in");
        let whole = self.club.format.len();
        let mut theirs = None;
        let mut own_patches = Vec::new();
        for clock in 1..=MAIL_BLOCK {
            let byte = if clock <= MAIL_LEAD_IN {
                Some(MAIL_PREAMBLE)
            } else if self.feed.fed().len() < whole {
                self.supply(WAIT, false, |feed, hand| feed.next(&hand.reading)).await?
            } else {
                if theirs.is_none() {
                    let room = MAIL_BLOCK + 1 - clock;
                    let list = |feed: &mut Feed, hand: &Hand| {
                        feed.patches(PatchList::Mail, &hand.reading, room)
                    };
                    theirs = self.supply(WAIT, false, list).await?.map(Vec::into_iter);
                }
                theirs.as_mut().and_then(Iterator::next)
            };
            let reply = self.clock(byte.unwrap_or(END)).await?;
            if self.table()?.mine.bytes.len() == whole {
                self.read_out_patch(PatchList::Mail, &mut own_patches, reply, clock == MAIL_BLOCK)?;
            } else if clock > OWN_PREAMBLE {
                self.read_out(reply)?;
            } else if clock > 1 && reply != MAIL_PREAMBLE {
                return Err(Flaw::Interrupted);
            }
        }
        Ok(())
    }

    /// Waits until `patience` after the last clock for something to feed. After that a filler goes in if
    /// one `may_fill`, and otherwise the stand-in takes over, which never needs waiting for.
    async fn supply<T>(
        &mut self,
        patience: Duration,
        may_fill: bool,
        mut take: impl FnMut(&mut Feed, &Hand) -> Option<T> + Send,
    ) -> Result<Option<T>, Flaw> {
        let deadline = self.last_clock + patience;
        loop {
            let hand = &self.club.table.as_ref().ok_or(Flaw::Left)?.theirs;
            if let Some(taken) = take(self.feed, hand) {
                return Ok(Some(taken));
            }
            if hand.has_stopped() {
                self.feed.give_up(Flaw::Left);
            } else if clock::now() < deadline {
                self.club.station.await_news(deadline).await;
                self.club.read_news();
            } else if may_fill {
                return Ok(None);
            } else {
                self.feed.give_up(Flaw::Late);
            }
        }
    }

    /// Keeps one byte of our own party and sends it on.
    fn read_out(&mut self, byte: u8) -> Result<(), Flaw> {
        let format = self.club.format;
        let mine = &mut self.table()?.mine.bytes;
        let is_count = (1..=SLOTS).contains(&usize::from(byte));
        if mine.len() == JAPANESE_COUNT && is_count && mine.contains(&END_OF_TEXT) {
            return Err(Flaw::Japanese);
        }
        // The game escapes every filler in a record, so one here means that it had nothing ready.
        let records = format.span(Part::Record, 0).start..format.span(Part::Record, SLOTS).start;
        if byte == FILLER && records.contains(&mine.len()) {
            return Err(Flaw::Interrupted);
        }
        mine.push(byte);
        self.club.tell(Message::Byte(byte));
        Ok(())
    }

    /// Collects our own patch list, and sends it on once it is whole or the block has no more of it.
    fn read_out_patch(
        &mut self,
        list: PatchList,
        own: &mut Vec<u8>,
        byte: u8,
        last: bool,
    ) -> Result<(), Flaw> {
        let runs = self.club.format.patched(list).len();
        if self.table()?.mine.patches(list).is_none() {
            own.push(byte);
            if last || own.iter().filter(|&&offset| offset == END).count() == runs {
                self.club.tell(Message::Patches(list, own.clone()));
                self.table()?.mine.set_patches(list, own.clone());
            }
        }
        Ok(())
    }

    /// Waits between blocks until the other side's hand is `enough`, or will get no further.
    async fn await_hand(
        &mut self,
        enough: impl Fn(&Hand) -> bool + Send + Sync,
    ) -> Result<&Hand, Flaw> {
        let waited = self.club.hold(FILLER, Some(PREAMBLE), |club| {
            club.table
                .as_ref()
                .is_none_or(|table| enough(&table.theirs) || table.theirs.has_stopped())
                .then_some(())
        });
        waited.await.ok_or(Flaw::Interrupted)?;
        Ok(&self.table()?.theirs)
    }

    /// Starts the next block once the console asks for it.
    async fn await_block(&mut self, phase: Phase) -> Result<(), Flaw> {
        // The first reply ends the block before. Any more data means that the console has missed a clock.
        self.transfer(FILLER).await;
        if self.transfer(FILLER).await.reply != PREAMBLE {
            return Err(Flaw::Interrupted);
        }
        self.start_block(phase).await
    }

    async fn start_block(&mut self, phase: Phase) -> Result<(), Flaw> {
        self.club.station.report.phase(phase, "Leave the cable in");
        if self.transfer(PREAMBLE).await.reply == PREAMBLE {
            Ok(())
        } else {
            Err(Flaw::Interrupted)
        }
    }

    /// One clock inside a block.
    async fn clock(&mut self, byte: u8) -> Result<u8, Flaw> {
        let format = self.club.format;
        let mail = if format.has_mail() { MAIL_BLOCK } else { 0 };
        self.clocks += 1;
        self.club
            .station
            .report
            .progress(self.clocks, DICE_BLOCK + format.payload_len() + SLACK + PATCH_BLOCK + mail);
        let transfer = self.transfer(byte).await;
        if transfer.gap > LONGEST_GAP { Err(Flaw::Interrupted) } else { Ok(transfer.reply) }
    }

    async fn transfer(&mut self, byte: u8) -> Transfer {
        let asked = clock::now();
        loop {
            let transfer = self.club.clock(byte, REST).await;
            self.club
                .station
                .set_answering(transfer.is_some() || clock::now() < asked + 4 * WAIT, true);
            if let Some(transfer) = transfer {
                self.last_clock = clock::now();
                return transfer;
            }
        }
    }

    fn table(&mut self) -> Result<&mut Table, Flaw> {
        self.club.table.as_mut().ok_or(Flaw::Left)
    }
}
