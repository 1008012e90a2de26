//! From the receptionist's desk into a room.

use super::club::{Club, Stage};
use super::format::{FILLER, Generation, Room};
use super::table::Place;
use crate::gameboy::wire::Mismatch;

const GEN_ONE_GREETING: u8 = 0x60;
const GEN_TWO_GREETING: u8 = 0x61;

/// Gen 1's menu byte holds the cursor in its two lowest bits, and these buttons above them.
const MENU: u8 = 0xD0;
const A: u8 = 0x04;
const B: u8 = 0x08;
/// A Gen 2 game says this when it was answered by the wrong generation for its desk.
const WRONG_DESK: u8 = 0xDE;

/// A menu that has said nothing for this many polls has closed.
const MENU_CLOSED: u8 = 20;

impl Club<'_> {
    pub fn is_at_desk(&self, sync: u8) -> bool {
        match (sync, self.stage) {
            (GEN_ONE_GREETING | GEN_TWO_GREETING, Stage::Outside | Stage::Desk) => true,
            // A Gen 2 player can walk out and come back, with hardly a sign on the cable.
            (GEN_TWO_GREETING, stage) => {
                self.format.generation == Generation::Two
                    || (self.console == Generation::Two && stage == Stage::Room)
            }
            _ => false,
        }
    }

    /// Answers the desk's sync at once, since it gives up after some seconds.
    pub async fn greet(&mut self, greeting: u8) {
        self.console = if greeting == GEN_ONE_GREETING { Generation::One } else { Generation::Two };
        let answer = match (self.format.generation, self.console) {
            // Gen 1 ignores the value, and to a game that is really at an offer this one is a refusal.
            (Generation::One, Generation::One) => 0x6F,
            (Generation::One, Generation::Two) => GEN_ONE_GREETING,
            (Generation::Two, Generation::Two) => GEN_TWO_GREETING,
            (Generation::Two, Generation::One) => {
                return self.station.set_mismatch(Some(Mismatch::GenOneGame));
            }
        };
        self.station.set_mismatch(None);
        self.enter(Stage::Desk);
        self.answer(greeting, answer).await;
    }

    pub async fn choose_room(&mut self, first: u8) {
        self.enter(Stage::Desk);
        let room = match self.format.generation {
            Generation::One if first == WRONG_DESK && self.console == Generation::Two => {
                self.station.set_mismatch(Some(Mismatch::GenTwoGame));
                self.close_menu(MENU).await;
                None
            }
            Generation::One => self.pick_from_menu(first).await,
            Generation::Two => self.compare_desks(first).await,
        };
        match room {
            Some(room) => {
                self.format.room = room;
                self.enter(Stage::Room);
            }
            None => self.enter(Stage::Outside),
        }
    }

    /// Each console obeys the other's press, so one side settles which press counts.
    async fn pick_from_menu(&mut self, first: u8) -> Option<Room> {
        let (mut last, mut quiet) = (first, 0);
        let mut pressed = None;
        let room = loop {
            pressed = pressed.or(press(last));
            let arbiter = self.station.presides();
            match (pressed, self.their_place) {
                (Some(None), _) => break None,
                (_, Place::In(room)) if self.may_join(room, pressed.flatten()) => break Some(room),
                (Some(Some(room)), _) | (None, Place::Asking(room)) if arbiter => break Some(room),
                (Some(Some(room)), _) => self.ask_for(room),
                (None, _) => {}
            }
            // The menu reads the buttons only after an answer, and a pressed one must get none yet.
            let unpressed = last & !0x03 == MENU && pressed.is_none();
            let reply = self.poll(if unpressed { MENU } else { 0x00 }).await;
            let before = last;
            last = reply.filter(|&reply| reply != FILLER).unwrap_or(last);
            // A press counts once it repeats, as a byte cut short can look like one.
            if last != before && press(last).is_some() {
                last = self.confirm_press(last).await;
            }
            quiet = if reply.is_some_and(is_menu) { 0 } else { quiet + 1 };
            if quiet == 5 * MENU_CLOSED {
                return None;
            }
        };
        let choice = match room {
            Some(Room::TradeCenter) => MENU | A,
            Some(Room::Colosseum) => MENU | A | 1,
            None => MENU | B,
        };
        let late_press = self.close_menu(choice).await;
        match (pressed.or(late_press), self.console) {
            (_, Generation::Two) => Some(Room::TradeCenter),
            // A console that drives the clock keeps its own choice.
            (Some(own), _) if self.leads() => own,
            _ => room,
        }
    }

    /// Whether to go by the other side's being in `room`. Old news of that counts only if it is `wanted`.
    fn may_join(&self, room: Room, wanted: Option<Room>) -> bool {
        !self.their_place_is_old || wanted == Some(room)
    }

    /// Returns `seen` if the console says it again, and otherwise a byte that means nothing.
    async fn confirm_press(&mut self, seen: u8) -> u8 {
        for _ in 0..MENU_CLOSED {
            match self.poll(0x00).await {
                Some(reply) if reply == seen => return seen,
                Some(reply) if is_menu(reply) => break,
                _ => {}
            }
        }
        0x00
    }

    /// In Gen 2 each room has its own desk, and the games only check that they chose alike.
    async fn compare_desks(&mut self, request: u8) -> Option<Room> {
        let code = |room| if room == Room::TradeCenter { MENU | 1 } else { MENU | 2 };
        let Some(mine) =
            [Room::TradeCenter, Room::Colosseum].into_iter().find(|&room| code(room) == request)
        else {
            self.station.set_mismatch(Some(Mismatch::TimeCapsuleDesk));
            self.close_menu(MENU | 1).await;
            return None;
        };
        self.ask_for(mine);
        let theirs = self.hold(0x00, None, |club| match club.their_place {
            Place::Asking(room) => Some(room),
            Place::In(room) => club.may_join(room, Some(mine)).then_some(room),
            Place::Elsewhere => None,
        });
        let mut theirs = theirs.await?;
        if (mine, theirs) == (Room::Colosseum, Room::Colosseum) && !self.station.either_can_follow()
        {
            self.station.set_mismatch(Some(Mismatch::NoMaster));
            theirs = Room::TradeCenter;
        }
        self.close_menu(code(theirs)).await;
        (mine == theirs).then_some(mine)
    }

    /// Repeats `choice` until the menu has closed. Returns a press that the console made meanwhile.
    async fn close_menu(&mut self, choice: u8) -> Option<Option<Room>> {
        let (mut quiet, mut pressed) = (0, None);
        while quiet < MENU_CLOSED {
            let reply = self.poll(choice).await.filter(|&reply| is_menu(reply));
            pressed = pressed.or(reply.and_then(press));
            quiet = if reply.is_some() { 0 } else { quiet + 1 };
        }
        pressed
    }
}

fn is_menu(byte: u8) -> bool {
    byte & 0xF0 == MENU
}

/// The room that a menu byte picks. Cancelling picks none, and so does Yellow's Colosseum 2.
fn press(byte: u8) -> Option<Option<Room>> {
    (is_menu(byte) && byte & (A | B) != 0).then_some(match byte & 0x0F {
        A => Some(Room::TradeCenter),
        0x05 => Some(Room::Colosseum),
        _ => None,
    })
}
