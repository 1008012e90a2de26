//! The Cable Club as the games run it, with a player who always offers or attacks, whatever the screen shows.
//!
//! Like the games it checks nothing, and repeats the last byte when a block goes unclocked for 1.2 s.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::party::Party;
use super::{Console, Port};

const BYTE_TIMEOUT: Duration = Duration::from_millis(1190);
const MASTER: u8 = 0x02;
const MOST_PASSES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cartridge {
    Red,
    Crystal,
    /// Crystal at the Time Capsule desk, with a party that is already in Gen 1's form.
    TimeCapsule,
    /// Has six-byte names.
    Japanese,
}

/// What a player sets out to do.
#[derive(Clone)]
pub struct Plan {
    pub cartridge: Cartridge,
    pub party: Party,
    pub battle: bool,
    /// Presses A in the room menu, rather than leaving that to the other player.
    pub picks_room: bool,
    /// The slot to offer.
    pub offer: u8,
    pub confirms: bool,
    /// The choices of a battle. It ends after the last, as if someone had fainted.
    pub moves: Vec<u8>,
    /// Trades or battles to complete.
    pub sittings: usize,
    /// Frames before each decision.
    pub hesitation: u64,
    /// Frames that the trade animation takes.
    pub animation: u64,
    /// Reorders the party after the first refused pass.
    pub reorders: bool,
    /// An emulator, which can drive the clock.
    pub may_drive: bool,
    /// An offset to slip into the second run of the patch list.
    pub stray_patch: Option<u8>,
    pub dice: [u8; 10],
    /// What lies behind the party in memory, and goes out with it.
    pub tail: [u8; 3],
}

impl Plan {
    pub fn new(party: Party) -> Self {
        Self {
            cartridge: if party.gen_two { Cartridge::Crystal } else { Cartridge::Red },
            dice: std::array::from_fn(|place| party.bytes[place] & 0x7F | 1),
            party,
            battle: false,
            picks_room: true,
            offer: 0,
            confirms: true,
            moves: vec![0, 1, 2, 0, 1],
            sittings: 1,
            hesitation: 10,
            animation: 60,
            reorders: false,
            may_drive: false,
            stray_patch: None,
            tail: [0xFD, 0xFE, 0xFD],
        }
    }

    pub fn start(self) -> (Console, Diary) {
        let diary = Diary::default();
        let game = |port| Game { port, plan: self, diary: diary.clone(), prefix: 0x60 }.play();
        (Console::new(game), diary)
    }

    /// A game that is already at the table, and stops after one exchange.
    pub fn start_at_table(self) -> (Console, Diary) {
        let diary = Diary::default();
        let game = |port: Port| {
            port.get().role = Some(0x01);
            let mut game = Game { port, plan: self, diary: diary.clone(), prefix: 0x60 };
            async move { drop(game.exchange().await) }
        };
        (Console::new(game), diary)
    }
}

/// One exchange, as one console saw it.
#[derive(Clone, Debug)]
pub struct Pass {
    pub began: Duration,
    pub ended: Duration,
    pub sent: Party,
    pub held: Party,
    pub dice: Vec<u8>,
}

#[derive(Clone, Debug, Default)]
pub struct Entries {
    pub battle_room: Option<bool>,
    pub drives_clock: bool,
    pub in_party_block: bool,
    pub passes: Vec<Pass>,
    pub refusals: usize,
    /// The party at each save after a trade.
    pub saves: Vec<Party>,
    pub confirming: bool,
    /// Both choices of each turn, ours first, and whether we moved first.
    pub turns: Vec<(u8, u8, bool)>,
    /// The game acted on a party or patch list that would have taken it out of bounds.
    pub crashed: bool,
    pub done: bool,
}

#[derive(Clone, Default)]
pub struct Diary(Arc<Mutex<Entries>>);

impl Diary {
    pub fn get(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap()
    }
}

struct Game {
    port: Port,
    plan: Plan,
    diary: Diary,
    prefix: u8,
}

impl Game {
    async fn play(mut self) {
        if self.enter_room().await {
            let mut completed = 0;
            while completed < self.plan.sittings && self.diary.get().refusals < MOST_PASSES {
                self.port.frames(80 + self.plan.hesitation).await;
                let theirs = self.exchange().await;
                let accepted = if self.plan.battle {
                    self.fight(&theirs).await
                } else {
                    self.trade(theirs).await
                };
                completed += usize::from(accepted);
                self.diary.get().refusals += usize::from(!accepted);
                if !accepted && std::mem::take(&mut self.plan.reorders) {
                    self.plan.party.swap(0, 1);
                }
            }
        }
        self.diary.get().done = true;
    }

    async fn enter_room(&mut self) -> bool {
        for frame in 0.. {
            if frame > 30 && self.port.get().role.is_some() {
                break;
            }
            if self.port.get().role.is_none() {
                let drives = frame > 30 && self.plan.may_drive && frame % 2 == 0;
                let mut port = self.port.get();
                (port.data, port.driving) = (if drives { 0x01 } else { 0x02 }, drives);
            }
            self.port.frames(1).await;
        }
        self.diary.get().drives_clock = self.is_master();
        self.port.frames(50).await;
        let gen_two = matches!(self.plan.cartridge, Cartridge::Crystal | Cartridge::TimeCapsule);
        let other = self.sync(gen_two.into()).await;
        self.port.frames(20).await;
        let room = match self.plan.cartridge {
            Cartridge::Red | Cartridge::Japanese => self.room_menu().await,
            Cartridge::TimeCapsule if other == 0 => {
                Some(self.swap_menu_byte(0xD4).await).map(|_| false)
            }
            Cartridge::Crystal if other != 0 => {
                let mine = 0xD1 + u8::from(self.plan.battle);
                self.prefix = if self.plan.battle { 0x80 } else { 0x70 };
                (self.swap_menu_byte(mine).await == mine).then_some(self.plan.battle)
            }
            Cartridge::Crystal => Some(self.swap_menu_byte(0xDE).await).and(None),
            Cartridge::TimeCapsule => Some(self.swap_menu_byte(0xD0).await).and(None),
        };
        self.diary.get().battle_room = room;
        self.plan.battle = room.unwrap_or_default();
        room.is_some()
    }

    async fn room_menu(&mut self) -> Option<bool> {
        let press_at = self.port.get().frame + 20 + self.plan.hesitation;
        loop {
            let pressed = self.plan.picks_room && self.port.get().frame >= press_at;
            let mine = 0xD0 | u8::from(self.plan.battle) | if pressed { 0x04 } else { 0 };
            let theirs = self.swap_menu_byte(mine).await;
            let choice =
                if theirs & 0x0C != 0 && !(pressed && self.is_master()) { theirs } else { mine };
            if choice & 0x0C != 0 {
                self.port.frames(40).await;
                return (choice & 0x0A == 0).then_some(choice & 1 == 1);
            }
        }
    }

    async fn swap_menu_byte(&mut self, byte: u8) -> u8 {
        loop {
            let mut heard = Vec::new();
            for byte in [byte, byte, 0x00] {
                self.port.frames(1).await;
                heard.push(self.exchange_byte(byte, None).await);
            }
            if let Some(&theirs) = heard[1..].iter().find(|&byte| byte & 0xF0 == 0xD0) {
                return theirs;
            }
        }
    }

    /// Trades once and runs the exchange that follows, then leaves the table. False if it was refused.
    async fn trade(&mut self, theirs: Party) -> bool {
        self.port.frames(60 + self.plan.hesitation).await;
        let offered = self.sync(self.plan.offer).await;
        let mut traded = false;
        if offered != 0xF {
            self.port.frames(100).await;
            self.diary.get().confirming = true;
            self.port.frames(self.plan.hesitation).await;
            traded = self.sync(1 + u8::from(self.plan.confirms)).await != 1 && self.plan.confirms;
        }
        if traded {
            self.diary.get().crashed |= usize::from(offered) >= theirs.count();
            self.plan.party.trade(self.plan.offer.into(), &theirs, usize::from(offered).min(5));
            self.port.frames(self.plan.animation).await;
            self.sync(if self.plan.party.gen_two { 0 } else { 2 }).await;
            self.diary.get().saves.push(self.plan.party.clone());
            self.port.frames(90).await;
            self.exchange().await;
        }
        loop {
            self.port.frames(60 + self.plan.hesitation).await;
            if self.sync(0xF).await == 0xF {
                return traded || (offered != 0xF && !self.plan.confirms);
            }
        }
    }

    /// False if the opponent ran at the first choice.
    async fn fight(&mut self, theirs: &Party) -> bool {
        let dice = self.diary.get().passes.last().unwrap().dice.clone();
        let mut fought = false;
        for (turn, mine) in self.plan.moves.clone().into_iter().enumerate() {
            self.port.frames(30).await;
            self.port.get().animating = self.plan.party.gen_two;
            self.port.frames(60).await;
            self.port.get().animating = false;
            self.port.frames(30 + self.plan.hesitation).await;
            let other = self.sync(mine).await;
            if other == 0xF {
                break;
            }
            fought = true;
            self.diary.get().crashed |= (4 + theirs.count()..0xD).contains(&other.into());
            let first = match self.plan.party.speed(0).cmp(&theirs.speed(0)) {
                std::cmp::Ordering::Equal => (dice[turn % 9] < 0x80) != self.is_master(),
                order => order.is_gt(),
            };
            self.diary.get().turns.push((mine, other, first));
        }
        if !self.plan.party.gen_two {
            self.plan.party.heal();
        }
        fought
    }

    async fn exchange(&mut self) -> Party {
        let (began, sent) = (self.port.get().now, self.plan.party.clone());
        let records = if sent.gen_two { 19..309 } else { 19..283 };
        let mut payload = sent.bytes.clone();
        let (low, high) = payload[records.clone()].split_at_mut(252);
        let mut patches = [
            &[0xFD; 3][..],
            &[0; 7],
            &escape(low),
            self.plan.stray_patch.as_slice(),
            &escape(high),
        ]
        .concat();
        patches.resize(200, 0);
        if self.plan.cartridge == Cartridge::Japanese {
            payload = [&payload[..5], &[0x50], &payload[11..355]].concat();
        }

        if sent.gen_two {
            let answers = (self.sync(5).await, self.port.frames(25).await, self.sync(6).await);
            assert_eq!(answers, (5, (), 6), "the game would close the link");
        } else {
            self.sync(self.plan.moves.last().copied().filter(|_| self.plan.battle).unwrap_or(0))
                .await;
        }
        self.port.frames(3).await;
        let dice = self.block(&[&[0xFD; 7][..], &self.plan.dice].concat(), true).await;
        self.diary.get().in_party_block = true;
        let block = self.block(&[&[0xFD; 6][..], &payload, &self.plan.tail].concat(), true).await;
        self.diary.get().in_party_block = false;
        let their_patches = self.block(&patches, true).await;

        let start = block
            .iter()
            .skip(if sent.gen_two { 0 } else { 3 })
            .skip_while(|byte| matches!(byte, 0 | 0xFD | 0xFE));
        let mut held = sent.clone();
        held.bytes = start
            .copied()
            .filter(|&byte| byte != 0xFE)
            .chain(std::iter::repeat(0))
            .take(sent.bytes.len())
            .collect();
        let mut offsets = their_patches.into_iter().filter(|byte| !matches!(byte, 0 | 0xFD | 0xFE));
        let (low, high) = held.bytes[records].split_at_mut(252);
        let mut sound = unescape(low, &mut offsets) && unescape(high, &mut offsets);
        if sent.gen_two && !self.plan.battle {
            sound &= self.exchange_mail(&mut held.mail).await;
        }

        let list =
            dice.into_iter().skip_while(|&byte| byte >= 0xFD || (byte == 0 && !sent.gen_two));
        let dice =
            if self.is_master() { self.plan.dice[..9].to_vec() } else { list.take(9).collect() };
        let ended = self.port.get().now;
        let mut diary = self.diary.get();
        diary.crashed |= !(sound && held.is_harmless());
        diary.passes.push(Pass { began, ended, sent, held: held.clone(), dice });
        held
    }

    /// Swaps `mail` for the other side's. False if that would take the game out of bounds.
    async fn exchange_mail(&mut self, mail: &mut Vec<u8>) -> bool {
        let replace = |text: &mut [u8], from, to| {
            text.iter_mut().filter(|byte| **byte == from).for_each(|byte| *byte = to)
        };
        replace(&mut mail[..198], 0xFE, 0x21);
        let patches = escape(&mut mail[198..]);
        let mut block = [&[0x20; 5][..], mail, &patches].concat();
        block.resize(390, 0);
        let block = self.block(&block, false).await;
        let mut data = block
            .into_iter()
            .skip_while(|&byte| byte != 0x20)
            .skip_while(|byte| matches!(byte, 0x20 | 0xFE));
        *mail = data.by_ref().chain(std::iter::repeat(0)).take(282).collect();
        replace(&mut mail[..198], 0x21, 0xFE);
        unescape(&mut mail[198..], &mut data)
    }

    async fn block(&mut self, bytes: &[u8], needs_preamble: bool) -> Vec<u8> {
        while self.exchange_byte(bytes[0], Some(BYTE_TIMEOUT)).await != 0xFD && needs_preamble {}
        let mut received = Vec::new();
        for &byte in bytes {
            received.push(self.exchange_byte(byte, Some(BYTE_TIMEOUT)).await);
        }
        received
    }

    async fn exchange_byte(&mut self, byte: u8, timeout: Option<Duration>) -> u8 {
        let deadline =
            timeout.filter(|_| !self.is_master()).map(|timeout| self.port.get().now + timeout);
        self.load(byte);
        self.port.get().fresh = false;
        self.port
            .until(|port| port.fresh || deadline.is_some_and(|deadline| port.now >= deadline))
            .await;
        self.port.get().received
    }

    async fn sync(&mut self, nybble: u8) -> u8 {
        let mut heard = None;
        let mut frames_left = 10;
        while frames_left > 0 {
            let received = self.port.get().received;
            if received & 0xF0 == self.prefix {
                (heard, self.port.get().received) = (Some(received & 0x0F), 0);
            }
            self.load(self.prefix | nybble);
            self.port.frames(1).await;
            frames_left -= u8::from(heard.is_some());
        }
        for _ in 0..10 {
            self.port.frames(1).await;
            self.load(0x00);
        }
        self.port.until(|port| !port.driving).await;
        heard.unwrap()
    }

    fn load(&self, byte: u8) {
        let master = self.is_master();
        let mut port = self.port.get();
        (port.next, port.driving) = (byte, master);
    }

    fn is_master(&self) -> bool {
        self.port.get().role == Some(MASTER)
    }
}

/// Replaces each FE with FF, and returns the run of a patch list that says where.
fn escape(bytes: &mut [u8]) -> Vec<u8> {
    let escaped = bytes.iter_mut().zip(1..=u8::MAX).filter(|(byte, _)| **byte == 0xFE);
    escaped.map(|(byte, offset)| (*byte = 0xFF, offset).1).chain([0xFF]).collect()
}

/// Applies one run of a patch list. False if it has no end or points outside `bytes`.
fn unescape(bytes: &mut [u8], offsets: &mut impl Iterator<Item = u8>) -> bool {
    for offset in offsets {
        match bytes.get_mut(usize::from(offset.wrapping_sub(1))) {
            _ if offset == 0xFF => return true,
            Some(byte) => *byte = 0xFE,
            None => return false,
        }
    }
    false
}
