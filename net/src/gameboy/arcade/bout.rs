//! The steps that real-time games are made of: send, send until, choose a setting, meet the other side.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::clock;
use crate::gameboy::cable::Clock;
use crate::gameboy::line::MAX_BACKLOG;
use crate::gameboy::station::{News, Station};
use crate::gameboy::status::Phase;
use crate::gameboy::wire;

/// The rest between bytes in a menu.
pub const MENU_GAP: Duration = Duration::from_millis(30);
/// The rest between bytes of a board or a list of pieces.
pub const DATA_GAP: Duration = Duration::from_millis(4);
/// Only a master can confirm a setting, so one counts as chosen when it has been left alone for this long.
const STEADY: Duration = Duration::from_secs(5);
/// A console that has not said what it should for this long has stopped.
const STALL: Duration = Duration::from_secs(6);

/// What one side tells the other.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Message {
    /// Starts over. What the other side says before its own `Restart` is stale.
    Restart,
    Setting {
        value: u8,
        chosen: bool,
    },
    Meet(Meeting),
    State(u8),
    Event(u8),
    /// An event that is announced by an escape byte.
    Escaped(u8),
    /// The round is over, with the byte by which this side's console ended it, if it did.
    Finish(Option<u8>),
}

/// What each side brings to a point that neither passes alone.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Meeting {
    setting: u8,
    music: u8,
    nonce: u64,
}

/// What both sides know after a meeting.
pub struct Met {
    pub their_setting: u8,
    /// The presiding side's choice.
    pub music: u8,
    /// Gives both sides the same numbers.
    pub random: ChaCha8Rng,
}

/// The game cannot go on: a console was reset, or the partner has changed.
pub struct Restart;

/// One console in a real-time game.
pub struct Bout<'a> {
    pub station: &'a mut Station,
    pub inbox: VecDeque<Message>,
    awaits_restart: bool,
    last_heard: Instant,
}

impl<'a> Bout<'a> {
    pub fn new(station: &'a mut Station) -> Self {
        Self { station, inbox: VecDeque::new(), awaits_restart: false, last_heard: clock::now() }
    }

    /// A handshake takes a game out of its title screen, so nothing is sent until there is someone to play.
    pub async fn await_partner(&mut self) {
        self.station.report.score(None);
        self.station.set_answering(false, false);
        while !self.station.is_acquainted() {
            self.station.report.phase(Phase::Waiting, "Leave the game at its title screen");
            self.station.rest().await;
            let (Ok(()) | Err(Restart)) = self.read_news();
        }
    }

    pub fn tell(&self, message: Message) {
        self.station.tell(wire::Message::Arcade(message));
    }

    pub fn restart(&mut self) -> Restart {
        self.tell(Message::Restart);
        self.inbox.clear();
        self.awaits_restart = true;
        Restart
    }

    pub fn read_news(&mut self) -> Result<(), Restart> {
        while let Some(news) = self.station.news() {
            match news {
                News::Said(wire::Message::Arcade(Message::Restart)) if self.awaits_restart => {
                    self.awaits_restart = false
                }
                News::Said(wire::Message::Arcade(Message::Restart)) => {
                    self.tell(Message::Restart);
                    self.inbox.clear();
                    return Err(Restart);
                }
                News::Said(wire::Message::Arcade(message)) if !self.awaits_restart => {
                    if self.inbox.len() == MAX_BACKLOG {
                        return Err(self.restart());
                    }
                    self.inbox.push_back(message);
                }
                News::Said(_) => {}
                News::PartnerChanged => {
                    self.inbox.clear();
                    self.awaits_restart = false;
                    return Err(Restart);
                }
            }
        }
        Ok(())
    }

    /// Delivers one byte, and returns the console's.
    pub async fn send(&mut self, byte: u8, gap: Duration) -> Result<u8, Restart> {
        loop {
            let transfer = self.station.exchange(byte, Clock::Ours { rest: gap }).await;
            self.read_news()?;
            match transfer {
                Some(transfer) => return Ok(transfer.reply),
                None if self.station.report.current_phase() == Phase::Connecting => {}
                None => self.watch(false),
            }
        }
    }

    /// Notes whether the console's last reply made sense, and reports a stall when none has for a while.
    pub fn watch(&mut self, heard: bool) {
        if heard {
            self.last_heard = clock::now();
        }
        self.station.set_answering(clock::now() < self.last_heard + STALL, true);
    }

    /// Sends `byte` until the console gives a `wanted` reply, and returns that.
    pub async fn send_until(
        &mut self,
        byte: u8,
        gap: Duration,
        wanted: impl Fn(u8) -> bool,
    ) -> Result<u8, Restart> {
        self.last_heard = clock::now();
        loop {
            let reply = self.send(byte, gap).await?;
            // Before the handshake, the player may simply not have switched on yet.
            if wanted(reply) || self.station.report.current_phase() != Phase::Connecting {
                self.watch(wanted(reply));
            }
            if wanted(reply) {
                return Ok(reply);
            }
        }
    }

    pub async fn handshake(&mut self, byte: u8, reply: u8) -> Result<(), Restart> {
        self.send_until(byte, MENU_GAP, |heard| heard == reply).await.map(drop)
    }

    /// Sends a board or a list.
    pub async fn deal(&mut self, bytes: &[u8]) -> Result<(), Restart> {
        for (sent, &byte) in bytes.iter().enumerate() {
            self.station.report.progress(sent, bytes.len());
            self.send(byte, DATA_GAP).await?;
        }
        Ok(())
    }

    /// Sends nothing for a while.
    pub async fn pause(&mut self, time: Duration) -> Result<(), Restart> {
        let end = clock::now() + time;
        while clock::now() < end {
            self.station.await_news(end).await;
            self.read_news()?;
        }
        self.last_heard = end;
        Ok(())
    }

    /// Sends the console nothing until the other side has said something.
    pub async fn next_message(&mut self) -> Result<Message, Restart> {
        loop {
            if let Some(message) = self.inbox.pop_front() {
                return Ok(message);
            }
            self.station.rest().await;
            self.read_news()?;
        }
    }

    /// Waits until the other side has come as far.
    pub async fn meet(&mut self, setting: u8) -> Result<Met, Restart> {
        let mine = Meeting {
            setting,
            music: self.station.controls.selection().music,
            nonce: rand::random(),
        };
        self.tell(Message::Meet(mine));
        self.station.report.advise(&format!("Waiting for {}", self.station.partner_name()));
        let theirs = loop {
            if let Message::Meet(theirs) = self.next_message().await? {
                break theirs;
            }
        };
        self.last_heard = clock::now();
        Ok(Met {
            their_setting: theirs.setting,
            music: if self.station.is_senior() { mine.music } else { theirs.music },
            random: ChaCha8Rng::seed_from_u64(mine.nonce ^ theirs.nonce),
        })
    }

    /// Lets both players pick a value among `values`, and returns ours and theirs. The console is polled
    /// with `idle`, or else with the other player's value, which it shows.
    pub async fn choose(
        &mut self,
        what: &str,
        values: RangeInclusive<u8>,
        idle: Option<u8>,
    ) -> Result<[u8; 2], Restart> {
        self.station
            .report
            .phase(Phase::Settings, &format!("{what}, then leave it for {} s", STEADY.as_secs()));
        let (mut mine, mut theirs) = ((*values.start(), false), (*values.start(), false));
        let (mut changed, mut goes) = (clock::now(), self.station.controls.goes());
        // The other side goes ahead to the meeting if it saw both chosen, even for a moment.
        while !(mine.1 && theirs.1 || matches!(self.inbox.front(), Some(Message::Meet(_)))) {
            let reply = self.send(idle.unwrap_or(theirs.0), MENU_GAP).await?;
            self.watch(values.contains(&reply));
            let value = if values.contains(&reply) { reply } else { mine.0 };
            if value != mine.0 || !values.contains(&reply) && !mine.1 {
                (changed, goes) = (clock::now(), self.station.controls.goes());
            }
            let chosen = clock::now() >= changed + STEADY || goes != self.station.controls.goes();
            if std::mem::replace(&mut mine, (value, chosen)) != mine {
                self.tell(Message::Setting { value, chosen });
            }
            while let Some(message) =
                self.inbox.pop_front_if(|message| !matches!(message, Message::Meet(_)))
            {
                if let Message::Setting { value, chosen } = message
                    && values.contains(&value)
                {
                    theirs = (value, chosen);
                }
            }
        }
        let theirs = self.meet(mine.0).await?.their_setting.clamp(*values.start(), *values.end());
        self.send(idle.unwrap_or(theirs), MENU_GAP).await?;
        Ok([mine.0, theirs])
    }
}
