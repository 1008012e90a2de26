//! One pass at the table: meeting the other side, exchanging parties, and deciding whether to act on them.

use super::club::{Club, Stage};
use super::exchange::Exchange;
use super::feed::{self, Feed};
use super::format::{COUNT, FILLER, PREAMBLE, Room, SLOTS};
use super::table::{Message, Seat, Table};
use super::verdict::{Flaw, Verdict};
use crate::clock;
use crate::gameboy::status::Phase;

impl Club<'_> {
    /// Tells the other side that the console has sat down, unless it has been told.
    pub fn take_seat(&mut self) {
        if self.seat.is_none() {
            self.take_seat_numbered(self.sittings.wrapping_add(1));
            let advice = format!("Waiting for {} to use the table", self.station.partner_name());
            self.station.report.phase(Phase::InRoom, &advice);
        }
    }

    fn take_seat_numbered(&mut self, number: u32) {
        let seat = Seat {
            number,
            format: self.format,
            console: self.console,
            leads: self.leads(),
            nonce: rand::random(),
            round_trip: self.station.round_trip(),
        };
        (self.sittings, self.seat) = (number, Some(seat));
        self.tell(Message::Seated(seat));
    }

    /// Whether the other side holds the seat opposite ours. A side that has sat less often catches up.
    pub fn is_met(&mut self) -> bool {
        let (Some(mine), Some(hand)) = (self.seat, &self.their_seat) else { return false };
        let theirs = hand.seat;
        if hand.closed || theirs.number < mine.number {
            return false;
        }
        if theirs.format != mine.format {
            let other = self.station.partner_name();
            let sentence = format!(
                "{other} is in the other room. Both switch off and on, and choose the same one."
            );
            self.station.report.raise("refused", sentence);
            return false;
        }
        if theirs.number > mine.number {
            self.take_seat_numbered(theirs.number);
        }
        true
    }

    /// Runs an exchange for a console that waits for its first block.
    pub async fn sit(&mut self) {
        self.take_seat();
        let met = self.hold(FILLER, Some(PREAMBLE), |club| {
            club.is_met().then(|| Some(Table::new(club.seat.take()?, club.their_seat.take()?)))?
        });
        let Some(mut table) = met.await else { return self.leave_table() };
        self.tell(Message::Ready);
        self.station.report.solve("refused");
        self.station.report.solve("tie");

        let last = self.table.take();
        let counts =
            [last.as_ref().map(|last| &last.mine), last.as_ref().map(|last| &last.theirs.reading)];
        let counts = counts.map(|reading| {
            reading.and_then(|it| it.bytes.get(COUNT).copied()).unwrap_or(SLOTS as u8)
        });
        let slow = feed::rehearsal_is_quicker(self.format, counts, table.round_trip());
        let mut feed = Feed::new(self.format, last.and_then(|last| table.guess_from(&last, slow)));
        self.table = Some(table);

        let outcome = Exchange::new(self, &mut feed).run().await;
        self.exchange_ended = clock::now();
        if self.stage == Stage::Outside {
            return;
        }
        if let Err(flaw) = outcome {
            return self.spoil(flaw);
        }
        self.station.report.phase(Phase::Checking, "Checking that both games hold the right party");
        self.conclude(&feed).await;
    }

    async fn conclude(&mut self, feed: &Feed) -> Option<()> {
        let mine: Verdict = match feed.flaw() {
            Some(flaw) => Err(flaw),
            None => self.hold(0x00, None, |club| club.table.as_ref()?.judge(feed.fed())).await?,
        };
        self.tell(Message::Verdict(mine));
        let theirs = self.hold(0x00, None, |club| {
            let hand = &club.table.as_ref()?.theirs;
            (hand.has_stopped() || mine.is_err()).then_some(hand.verdict)
        });
        let theirs = theirs.await?;

        let (me, other) = (self.station.report.name.clone(), self.station.partner_name());
        let (flaw, finder, other) = match (mine, theirs) {
            (Ok(mine), Some(Ok(theirs))) if mine == theirs => return self.accept(),
            (_, Some(Err(flaw))) if flaw.spoils_console() => (flaw, other, me),
            (Err(flaw), _) => (flaw, me, other),
            (_, Some(Err(flaw))) => (flaw, other, me),
            (Ok(_), Some(Ok(_))) => (Flaw::Tie, me, other),
            (Ok(_), None) => (Flaw::Left, me, other),
        };
        let sentence =
            format!("{}. {}", flaw.cause(&finder, &other), flaw.remedy(self.format.room));
        self.station.report.raise("refused", sentence);
        self.enter(Stage::Refusing);
        Some(())
    }

    fn accept(&mut self) -> Option<()> {
        let table = self.table.as_mut()?;
        table.accepted = true;
        let ties = table.ties_left();
        if !ties.is_empty() {
            let other = self.station.partner_name();
            let pairs: Vec<_> = ties
                .iter()
                .map(|(ours, theirs)| format!("{} and {}", ours + 1, theirs + 1))
                .collect();
            let cause = format!(
                "These Pokémon of yours and {other}'s still tie in Speed: {}",
                pairs.join("; ")
            );
            let remedy = "Keep each pair apart, or the two games will disagree about the battle";
            self.station.report.raise("tie", format!("{cause}. {remedy}."));
        }
        self.enter(if self.format.room == Room::TradeCenter {
            Stage::Offer
        } else {
            Stage::Battle
        });
        Some(())
    }

    fn spoil(&mut self, flaw: Flaw) {
        self.tell(Message::Verdict(Err(flaw)));
        self.enter(Stage::Spoiled);
        self.table = None;
        let cause = flaw.cause(&self.station.report.name, &self.station.partner_name());
        self.station.report.raise(
            "spoiled",
            format!("{cause}. Switch the Game Boy off and on; its save is unharmed."),
        );
    }
}
