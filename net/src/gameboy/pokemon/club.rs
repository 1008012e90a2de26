//! Follows one console through the Cable Club, and answers each thing it asks for.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use super::format::{END, Format, Generation, Room};
use super::signal::{FOLLOW, LEAD, Listener, Signal};
use super::table::{Hand, Message, Place, Seat, Table};
use crate::clock;
use crate::gameboy::cable::{Clock, Transfer};
use crate::gameboy::station::{News, Station};
use crate::gameboy::status::Phase;
use crate::gameboy::wire;

/// The rest between bytes outside blocks. The frame interrupt can hold off the serial one for 9 ms.
const POLL: Duration = Duration::from_millis(12);
/// The rest while a Gen 1 game may be unlinked. A Pokémon Center resets the port every second frame, and if
/// that cuts our byte short, one that follows sooner completes it as 02, which makes the game the master.
const HANDSHAKE_POLL: Duration = Duration::from_millis(36);
/// A linked console that says only 00 or FF for this long is off, or its cable is out.
const SILENCE: Duration = Duration::from_secs(2);
/// A game answers within ten frames, so after this many polls it has missed something or has gone.
const PATIENCE: u8 = 40;
/// An answer is given only this often in a row. Left in the game's buffer, it would answer the next sync too.
const ANSWERS: u8 = 4;

/// The longest that a Gen 2 battle's animations are taken to last: those that open it, and those of a turn.
const OPENING: Duration = Duration::from_secs(24);
const TURN: Duration = Duration::from_secs(45);

/// What the console's next sync will mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Outside,
    /// Saved at the desk, with the room still to choose.
    Desk,
    /// In a room, away from the table.
    Room,
    Offer,
    Confirm {
        slots: (usize, usize),
    },
    Traded {
        slots: (usize, usize),
    },
    Battle,
    /// Holds a party that must not be acted on.
    Refusing,
    /// Stopped inside an exchange. It is never given another block, so it never acts on what it holds.
    Spoiled,
}

/// One console, and what is known of the other.
pub struct Club<'a> {
    pub station: &'a mut Station,
    /// The protocol that the room has chosen, and the room that the console is in or was last in.
    pub format: Format,
    pub console: Generation,
    pub stage: Stage,
    pub their_place: Place,
    /// They were there before our console left its room, so theirs may have been restarted unseen.
    pub their_place_is_old: bool,
    /// Our seat, from sitting down until the other side's meets it.
    pub seat: Option<Seat>,
    pub their_seat: Option<Hand>,
    pub table: Option<Table>,
    pub sittings: u32,
    pub exchange_ended: Instant,
    /// Whether the console drives the clock. It is fixed once the console has been told.
    leads: Option<bool>,
    place: Place,
    asking: Option<Room>,
    /// The console is kept waiting for an answer, and so should be asking for it every frame.
    held: bool,
    listener: Listener,
    last_heard: Instant,
    stage_began: Instant,
}

/// Serves a console for as long as the session lasts. It outlives partners, as the console does.
pub async fn run(station: &mut Station, generation: Generation) -> Infallible {
    let mut club = Club {
        station,
        format: Format { generation, room: Room::TradeCenter },
        console: generation,
        stage: Stage::Outside,
        their_place: Place::Elsewhere,
        their_place_is_old: false,
        seat: None,
        their_seat: None,
        table: None,
        sittings: 0,
        exchange_ended: clock::now(),
        leads: None,
        place: Place::Elsewhere,
        asking: None,
        held: false,
        listener: Listener::default(),
        last_heard: clock::now(),
        stage_began: clock::now(),
    };
    club.enter(Stage::Outside);
    loop {
        club.listen().await;
    }
}

impl Club<'_> {
    async fn listen(&mut self) {
        let Some(leads) = self.choose_role().filter(|&leads| leads || !self.may_be_animating())
        else {
            self.station.rest().await;
            self.last_heard = clock::now();
            return self.read_news();
        };
        self.held = false;
        // A restarted Gen 2 game says nothing until it hears the handshake.
        if self.stage == Stage::Spoiled && self.console == Generation::Two && self.is_silent() {
            self.enter(Stage::Outside);
        }
        let idle = match self.stage {
            // Whatever block the console is still in, this ends its lists.
            Stage::Spoiled => END,
            // The handshake means nothing to a linked game, and a reset one needs it before any other byte.
            _ => self.handshake(),
        };
        let Some(reply) = self.poll(idle).await else { return };
        match (self.listener.hear(reply, leads), self.stage) {
            (Some(Signal::Unlinked), _) => self.enter(Stage::Outside),
            (None, _) | (_, Stage::Spoiled) => {}
            (Some(Signal::Sync(byte)), _) if self.is_at_desk(byte) => self.greet(byte).await,
            (Some(Signal::Menu(byte)), _) => self.choose_room(byte).await,
            (_, Stage::Outside | Stage::Desk) => {}
            (Some(Signal::Sync(byte)), _) => self.answer_choice(byte).await,
            (Some(Signal::Block), _) => self.sit().await,
        }
    }

    /// An emulator's role depends on what the other player has, so it is left alone until that is known.
    fn choose_role(&mut self) -> Option<bool> {
        if !self.station.can_follow() {
            self.leads = None;
            return Some(false);
        }
        if self.leads.is_none() || !self.station.is_connected() {
            self.leads = self.station.is_acquainted().then(|| self.station.presides());
        }
        self.leads
    }

    /// During a Gen 2 battle animation the game can lose a transfer's interrupt, and then never listens again.
    /// So, as on a real cable, it is clocked only once the master has made its choice.
    fn may_be_animating(&self) -> bool {
        let now = clock::now();
        // The master can be through the blocks, and so through the opening, seconds earlier.
        let opening = now < self.exchange_ended + OPENING;
        let master_is_busy = self
            .table
            .as_ref()
            .is_some_and(|table| table.theirs.choices.is_empty() && !table.theirs.closed);
        self.format == Format { generation: Generation::Two, room: Room::Colosseum }
            && match self.stage {
                Stage::Battle => opening || (master_is_busy && now < self.stage_began + TURN),
                Stage::Refusing => opening,
                _ => false,
            }
    }

    fn handshake(&self) -> u8 {
        if self.leads() { FOLLOW } else { LEAD }
    }

    pub fn leads(&self) -> bool {
        self.leads == Some(true)
    }

    pub fn enter(&mut self, stage: Stage) {
        if matches!(stage, Stage::Outside | Stage::Desk | Stage::Spoiled) {
            self.leave_table();
            self.their_place_is_old |= !matches!(self.stage, Stage::Outside | Stage::Desk);
        }
        if stage == Stage::Desk {
            self.station.report.solve("spoiled");
        }
        (self.stage, self.stage_began) = (stage, clock::now());
        self.asking = None;
        self.announce_place();
        let (phase, advice) = match (stage, self.format.room) {
            (Stage::Outside, _) => {
                (Phase::Connecting, "Talk to the Cable Club receptionist in a Pokémon Center")
            }
            (Stage::Desk, _) => (Phase::ChoosingRoom, "Choose a room"),
            (Stage::Room, _) => (Phase::InRoom, "Use the Game Boy on the table"),
            (Stage::Offer, _) => (Phase::Offering, "Pick a Pokémon to trade"),
            (Stage::Confirm { .. }, _) => (Phase::Confirming, "Confirm or cancel the trade"),
            (Stage::Traded { .. }, _) => {
                (Phase::Trading, "Leave the cable in until the game has saved")
            }
            (Stage::Battle, _) => (Phase::Battling, "Choose your moves"),
            (Stage::Refusing, Room::TradeCenter) => {
                (Phase::Refusing, "Choose CANCEL, then use the table again")
            }
            (Stage::Refusing, Room::Colosseum) => {
                (Phase::Refusing, "Choose any move, then use the table again")
            }
            (Stage::Spoiled, _) => {
                (Phase::Refusing, "Switch the Game Boy off and on; nothing was saved")
            }
        };
        self.station.report.phase(phase, advice);
    }

    pub fn leave_table(&mut self) {
        let seated = self.seat.take().is_some();
        let table = self.table.as_mut().filter(|table| !table.theirs.closed);
        if table.map(|table| table.theirs.closed = true).is_some() || seated {
            self.tell(Message::Left);
        }
    }

    pub fn ask_for(&mut self, room: Room) {
        self.asking = Some(room);
        self.station
            .report
            .advise(&format!("Waiting for {} at the desk", self.station.partner_name()));
        self.announce_place();
    }

    fn announce_place(&mut self) {
        let place = match self.stage {
            // A console that is switched off must not lead the other into its old room.
            _ if self.is_silent() => Place::Elsewhere,
            Stage::Outside | Stage::Desk | Stage::Spoiled => {
                self.asking.map_or(Place::Elsewhere, Place::Asking)
            }
            _ => Place::In(self.format.room),
        };
        if std::mem::replace(&mut self.place, place) != place {
            self.tell(Message::Place(place));
        }
    }

    fn is_silent(&self) -> bool {
        clock::now() > self.last_heard + SILENCE
    }

    pub fn tell(&self, message: Message) {
        self.station.tell(wire::Message::Pokemon(message));
    }

    pub fn read_news(&mut self) {
        while let Some(news) = self.station.news() {
            match news {
                News::Said(wire::Message::Pokemon(Message::Place(place))) => {
                    (self.their_place, self.their_place_is_old) = (place, false);
                }
                News::Said(wire::Message::Pokemon(Message::Seated(seat))) => {
                    self.table.iter_mut().for_each(|table| table.theirs.closed = true);
                    self.their_seat = Some(Hand::new(seat));
                }
                News::Said(wire::Message::Pokemon(message)) => {
                    let at_table = self.table.as_mut().map(|table| &mut table.theirs);
                    if let Some(hand) = self.their_seat.as_mut().or(at_table) {
                        hand.note(message);
                    }
                }
                News::Said(_) => {}
                News::PartnerChanged => {
                    self.leads = self.leads.filter(|_| self.stage != Stage::Outside);
                    self.table.iter_mut().for_each(|table| table.theirs.closed = true);
                    (self.their_place, self.their_seat) = (Place::Elsewhere, None);
                    self.tell(Message::Place(self.place));
                    self.seat.into_iter().for_each(|seat| self.tell(Message::Seated(seat)));
                }
            }
        }
    }

    /// Exchanges one byte. `None` means that it was not delivered.
    pub async fn clock(&mut self, byte: u8, rest: Duration) -> Option<Transfer> {
        let clock = if self.leads() { Clock::Console } else { Clock::Ours { rest } };
        let transfer = self.station.exchange(byte, clock).await;
        // A console that drives the clock has nothing to say for minutes on end, and a block may be all zeros.
        let alive = (self.leads() && !self.held)
            || transfer.is_some_and(|transfer| rest < POLL || !is_blank(transfer.reply));
        // With the adapter gone, nobody can tell whether a spoiled console has been switched off.
        let heard = if self.station.is_connected() { alive } else { self.stage == Stage::Spoiled };
        if heard {
            self.last_heard = clock::now();
        }
        self.read_news();
        transfer
    }

    /// Exchanges one byte outside the blocks, and keeps watch on whether the console is still there.
    pub async fn poll(&mut self, byte: u8) -> Option<u8> {
        // A console that has gone silent may come back freshly started.
        let restarting = self.is_silent() && self.stage != Stage::Spoiled;
        let unlinked = restarting || self.stage == Stage::Outside;
        let rest = if unlinked && self.format.generation == Generation::One {
            HANDSHAKE_POLL
        } else {
            POLL
        };
        let transfer = self.clock(if restarting { self.handshake() } else { byte }, rest).await;
        let may_go = matches!(
            (self.stage, self.console),
            (Stage::Outside | Stage::Spoiled, _) | (Stage::Desk | Stage::Room, Generation::Two)
        );
        self.station.set_answering(!self.is_silent(), !may_go);
        self.announce_place();
        transfer.map(|transfer| transfer.reply)
    }

    /// Feeds `idle` until `outcome` has one. `None` means that the console was reset meanwhile, or that
    /// it went on to something other than `saying`.
    pub async fn hold<T>(
        &mut self,
        idle: u8,
        saying: Option<u8>,
        mut outcome: impl FnMut(&mut Self) -> Option<T> + Send,
    ) -> Option<T> {
        let mut strays = 0;
        self.held = saying.is_some();
        loop {
            if let Some(outcome) = outcome(self) {
                return Some(outcome);
            }
            let Some(reply) = self.poll(idle).await else { continue };
            if self.listener.hear(reply, self.leads()) == Some(Signal::Unlinked) {
                self.enter(Stage::Outside);
                return None;
            }
            // A cable that has slipped out reads blank, and the game waits on behind it.
            strays = if saying.is_none_or(|byte| byte == reply) {
                0
            } else {
                strays + u8::from(!is_blank(reply))
            };
            if strays == PATIENCE {
                return None;
            }
        }
    }

    /// Gives `answer` to a console that is `saying` a sync. Returns only once the game is seen to have moved
    /// on: were it still there, it would take the answer meant for the next sync as this one's.
    pub async fn answer(&mut self, saying: u8, answer: u8) {
        self.listener.expect_block();
        let mut polls = 0;
        loop {
            let Some(reply) = self.poll(if polls < ANSWERS { answer } else { 0x00 }).await else {
                continue;
            };
            // A game that still asks after all this time has missed the answer.
            polls =
                if polls >= PATIENCE && reply == saying { 0 } else { (polls + 1).min(PATIENCE) };
            let moved_on = self
                .listener
                .hear(reply, self.leads())
                .is_some_and(|signal| signal != Signal::Sync(saying));
            // A sync ends with zeros, but so may a cable that slips out of a console which does not lead.
            if moved_on || self.listener.is_idle() || (self.leads() && reply == 0x00) {
                return;
            }
        }
    }
}

/// Whether a reply is what a cable reads with no console on it.
fn is_blank(reply: u8) -> bool {
    matches!(reply, 0x00 | 0xFF)
}
