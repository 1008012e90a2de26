//! The syncs inside a room: sitting down, offering, confirming and each turn of a battle.
//!
//! A console repeats its choice every frame until it is answered, but it crosses the network only once.

use super::club::{Club, Stage};
use super::format::{COUNT, Generation, Room};
use super::table::Message;
use super::verdict::Flaw;

/// Cancels an offer and runs from a battle. At a confirmation it would *complete* the trade.
const LEAVE: u8 = 0xF;
/// The only value that refuses a confirmation.
const NO: u8 = 0x1;
const YES: u8 = 0x2;
const FIRST_SWITCH: u8 = 0x4;
const NO_ACTION: u8 = 0xD;
/// The two syncs with which a Gen 2 game sits down.
const SITTING_DOWN: [u8; 2] = [0x5, 0x6];

impl Club<'_> {
    pub async fn answer_choice(&mut self, sync: u8) {
        let prefix = match (self.format.generation, self.format.room) {
            (Generation::One, _) => 0x60,
            (Generation::Two, Room::TradeCenter) => 0x70,
            (Generation::Two, Room::Colosseum) => 0x80,
        };
        let mine = sync & 0x0F;
        if sync & 0xF0 != prefix || !self.fits(mine) {
            return;
        }
        let reply = match self.stage {
            Stage::Room => self.sit_down(sync).await.map(|answer| (answer, Stage::Room)),
            Stage::Refusing if mine == LEAVE || self.format.room == Room::Colosseum => {
                Some((LEAVE, Stage::Room))
            }
            Stage::Refusing => Some((LEAVE, Stage::Refusing)),
            _ => self.relay(sync).await,
        };
        if let Some((answer, stage)) = reply {
            if stage != self.stage {
                self.enter(stage);
            }
            self.answer(sync, prefix | answer).await;
        }
    }

    /// A shifted byte can repeat, so a choice must also make sense where the console is.
    fn fits(&self, choice: u8) -> bool {
        let count = self.table.as_ref().and_then(|table| table.mine.bytes.get(COUNT));
        match self.stage {
            Stage::Offer => choice == LEAVE || count.is_some_and(|&count| choice < count),
            Stage::Confirm { .. } => matches!(choice, NO | YES),
            _ => true,
        }
    }

    async fn sit_down(&mut self, sync: u8) -> Option<u8> {
        self.take_seat();
        if self.format.generation == Generation::Two {
            // These give up within a second, so the console waits before the first block instead.
            return Some(sync & 0x0F);
        }
        // Here the music plays on. Players who have sat before come back together, and this would cost them a trip.
        if self.table.as_ref().is_none_or(|table| table.accepted && table.traded.is_none()) {
            self.hold(0x00, Some(sync), |club| club.is_met().then_some(())).await?;
        }
        Some(LEAVE)
    }

    async fn relay(&mut self, sync: u8) -> Option<(u8, Stage)> {
        let (stage, mine) = (self.stage, sync & 0x0F);
        if self.table.as_ref().is_some_and(|table| !table.theirs.closed) {
            self.tell(Message::Choice(mine));
        }
        self.station.report.advise(&format!("Waiting for {}", self.station.partner_name()));
        let theirs = self.hold(0x00, Some(sync), |club| {
            let hand = &mut club.table.as_mut()?.theirs;
            match hand.choices.pop_front() {
                None if hand.closed && matches!(stage, Stage::Traded { .. }) => {
                    club.warn_of_unfinished_trade();
                    None
                }
                None => hand.closed.then_some(None),
                choice => Some(choice),
            }
        });
        let Some(theirs) = theirs.await else {
            // The console gave up on a choice that the other side may yet act on, so this sitting is over.
            self.leave_table();
            return None;
        };
        self.enter(stage);

        let table = self.table.as_mut()?;
        let count = table.theirs.reading.bytes.get(COUNT).copied().unwrap_or(0);
        let gen_two = self.format.generation == Generation::Two;
        Some(match (stage, theirs) {
            (Stage::Offer, Some(LEAVE)) if mine == LEAVE => (LEAVE, Stage::Room),
            (Stage::Offer, Some(LEAVE)) => (LEAVE, Stage::Offer),
            (Stage::Offer, Some(slot)) if slot < count && mine == LEAVE => (slot, Stage::Offer),
            (Stage::Offer, Some(slot)) if slot < count => {
                (slot, Stage::Confirm { slots: (mine.into(), slot.into()) })
            }
            (Stage::Confirm { slots }, Some(YES)) if mine == YES => (YES, Stage::Traded { slots }),
            (Stage::Confirm { .. }, Some(YES | NO)) => (NO, Stage::Offer),
            (Stage::Traded { slots }, _) => {
                table.traded = Some(slots);
                // Gen 2 repeats this sync until it hears its own value.
                (mine, Stage::Room)
            }
            (Stage::Battle, Some(action @ ..=LEAVE)) => {
                // The end of a battle cannot be seen, so the next sit-down comes this way too.
                let sitting_down = gen_two && action == mine && SITTING_DOWN.contains(&mine);
                // While a fainted Pokémon is replaced, the other game sends a leftover that may name
                // an empty slot. So that is made harmless, and is no reason to end the battle.
                let empty_slot =
                    (FIRST_SWITCH + count..NO_ACTION).contains(&action) && !sitting_down;
                let stage =
                    if mine == LEAVE || action == LEAVE { Stage::Room } else { Stage::Battle };
                (if empty_slot { FIRST_SWITCH } else { action }, stage)
            }
            _ => self.break_off(stage, mine),
        })
    }

    /// Refuses a choice that the other side did not answer, or answered with an impossible one.
    fn break_off(&mut self, stage: Stage, mine: u8) -> (u8, Stage) {
        self.leave_table();
        let cause = Flaw::Left.cause(&self.station.report.name, &self.station.partner_name());
        match stage {
            Stage::Battle => {
                self.station.report.raise("refused", format!("{cause}, so the battle is over."));
                (LEAVE, Stage::Room)
            }
            Stage::Offer if mine == LEAVE => (LEAVE, Stage::Room),
            _ => {
                self.station
                    .report
                    .raise("refused", format!("{cause}. {}", Flaw::Left.remedy(Room::TradeCenter)));
                (if stage == Stage::Offer { LEAVE } else { NO }, Stage::Refusing)
            }
        }
    }

    /// The game saves once this sync is answered. If the other never traded, that would lose a Pokémon.
    fn warn_of_unfinished_trade(&mut self) {
        let other = self.station.partner_name();
        let remedy = "Your game has not saved: switch it off to keep your Pokémon as they were";
        self.station
            .report
            .raise("spoiled", format!("{other} left before the trade was complete. {remedy}."));
    }
}
