//! Playing a match: the loop between the controls, the engine, the link and the core.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use farcouch_net::{MemberId, Way};
use farcouch_rollback::{Advance, Config, Engine, MAX_PREDICTION, Mode, Seat};

use super::ledger::Ledger;
use super::line::{Heard, Stop};
use super::live::{Lag, Meter};
use super::note::Note;
use super::opening::{self, Start};
use super::{DELAY, SLOW, Status, Table};
use crate::rollback::Stage;
use crate::rollback::libretro::Process;

/// A stop shorter than this is not worth a name on the screen.
const NOTICEABLE_STOP: Duration = Duration::from_millis(300);
/// How long the others wait for a silent player before they play on. A shorter outage costs no seat.
const SEAT_KEPT: Duration = Duration::from_secs(7);
const STATUS_GAP: Duration = Duration::from_millis(100);
/// The most events read before a frame that is due, so that a flood cannot hold it up.
const MAX_EVENTS: usize = 256;

struct Match<'a, 'b> {
    table: &'a mut Table<'b>,
    engine: Engine,
    process: Process,
    ledger: Ledger,
    meter: Meter,
    status_at: Instant,
    seated: bool,
}

/// Plays until the round stops. It returns `Ok` only if we lost our seat while it goes on.
pub fn play(table: &mut Table) -> Result<(), Stop> {
    let players = table.round.players.clone();
    let me = seat_of(&players, table.post.link.me()).filter(|_| players[0] == MemberId::HOST);
    let me = me.context("the host has no seat")?;
    let Start { mut process, opening, at, early } = opening::start(table, players.len() as u8)?;
    let config = Config {
        seats: players.len() as u8,
        me,
        input_size: size_of::<u16>(),
        delay: table.line.delay,
        prediction: prediction(opening.mode),
        frame_time: table.emulator.info.frame_time(),
    };
    let (engine, meter) = (Engine::new(config, at)?, Meter::new(opening.mode, false, at));
    let ledger = Ledger::new(table, opening, process.battery()?);
    let roster = table.post.link.roster();
    let mut game =
        Match { table, engine, process, ledger, meter, status_at: Instant::now(), seated: true };

    let departed =
        players.into_iter().filter(|&player| roster.member(player).is_none()).map(Heard::Departed);
    early.into_iter().chain(departed).for_each(|heard| game.handle(heard));
    let outcome = game.run();
    game.table.lobby.handle_desyncs(game.ledger.desyncs);
    // After a crash, the save from a moment before stands.
    let _ = game.ledger.keep_save(&mut game.process);
    outcome
}

impl Match<'_, '_> {
    fn run(&mut self) -> Result<(), Stop> {
        while self.seated {
            let now = Instant::now();
            // A frame that is due and does not run is waiting for a message.
            let stalled = !self.turn(now)? && self.engine.due() <= now;
            if stalled {
                self.meter.handle_stall(now);
            }
            self.show_status();
            let mut deadline = if stalled { self.status_at } else { self.engine.due() };
            for _ in 0..MAX_EVENTS {
                let Some(heard) = self.table.line.hear(deadline)? else { break };
                self.handle(heard);
                deadline = Instant::now();
            }
        }
        self.table.post.link.notice(
            "The others played on while your connection was down, so you are now watching.",
        );
        Ok(())
    }

    /// Runs what can be run, and says whether that included a new frame.
    fn turn(&mut self, now: Instant) -> Result<bool> {
        self.engine.set_delay(self.table.line.delay)?;
        if self.engine.needs_input(now) {
            self.engine.handle_input(&self.table.setup.controls().read().to_le_bytes())?;
        }
        if self.ledger.repair(&mut self.process)? {
            self.engine.redo_unsettled();
        }
        let advance = self.engine.poll_advance(now);
        // Our input leaves before the core runs, not after.
        self.transmit();
        let is_new = advance.is_some();
        if let Some(Advance { first, inputs, rolled_back, settled }) =
            advance.or_else(|| self.engine.poll_correction(now))
        {
            let stage = if is_new { &mut self.table.stage } else { &mut Stage::default() };
            let digests = stage.play(&mut self.process, first, inputs, true)?;
            self.ledger.handle_frames(&mut self.process, digests, settled)?;
            self.meter.handle_work(self.engine.frame(), rolled_back, now);
        }
        Ok(is_new)
    }

    fn transmit(&mut self) {
        while let Some(transmit) = self.engine.poll_transmit() {
            let way = if transmit.urgent { Way::Urgent } else { Way::Routine };
            for peer in self.peers() {
                // The engine stops long before a backlog could fill, and a leaver is reported.
                let _ = self.table.post.link.send(peer, way, transmit.bytes.clone());
            }
        }
    }

    fn handle(&mut self, heard: Heard) {
        let players = &self.table.round.players;
        match heard {
            Heard::Engine(from, bytes) => {
                // A message that the engine refuses changes nothing, so play goes on.
                let _ = seat_of(players, from)
                    .map(|seat| self.engine.handle_message(Instant::now(), seat, &bytes));
            }
            Heard::Departed(member) | Heard::Note(MemberId::HOST, Note::Unseat(member)) => {
                self.unseat(member)
            }
            Heard::Note(from, Note::Slow(slow)) if players.contains(&from) => {
                self.set_slow(from, slow)
            }
            Heard::Note(from, note) => self.ledger.handle_note(from, note),
        }
    }

    fn unseat(&mut self, member: MemberId) {
        self.seated &= member != self.table.post.link.me();
        if let Some(seat) = seat_of(&self.table.round.players, member) {
            self.engine.handle_departure(seat);
            self.set_slow(member, false);
        }
    }

    fn member(&self, seat: Seat) -> MemberId {
        self.table.round.players[seat.index()]
    }

    fn peers(&self) -> impl Iterator<Item = MemberId> {
        self.engine.peers().iter().map(|seat| self.member(seat))
    }

    fn show_status(&mut self) {
        let now = Instant::now();
        if now < self.status_at {
            return;
        }
        self.status_at = now + STATUS_GAP;
        let stopped_for = now.saturating_duration_since(self.engine.due());
        if stopped_for > SEAT_KEPT && self.table.post.is_host() {
            self.play_on_without_the_silent();
        }
        let lag = self.meter.lag(self.table.emulator.info.fps);
        self.advise_on_delay(lag == Some(Lag::Waiting) && self.table.line.silent.is_empty());
        let (me, slow) = (self.table.post.link.me(), lag == Some(Lag::TooSlow));
        if slow != self.meter.live.slow.contains(&me) {
            self.table.post.send(self.peers(), &Note::Slow(slow));
            self.set_slow(me, slow);
        }
        let lead = |seat| Some((self.member(seat), self.engine.lead(seat)?));
        let leads = self.engine.peers().iter().filter_map(lead);
        let awaited = self.engine.awaited().map(|seat| self.member(seat));
        let awaited = awaited.filter(|_| stopped_for > NOTICEABLE_STOP);
        (self.meter.live.leads, self.meter.live.awaited) = (leads.collect(), awaited.collect());
        self.table.post.link.set_status(Status::Match(self.meter.live.clone()));
    }

    /// Explains a game that keeps waiting, if the delay and the prediction do not cover the trip.
    fn advise_on_delay(&self, waiting: bool) {
        let Table { post, line, emulator, .. } = &*self.table;
        let furthest =
            self.peers().filter_map(|peer| Some((post.link.quality(peer)?.floor, peer))).max();
        let covered =
            emulator.info.frame_time() * u32::from(line.delay + prediction(self.meter.live.mode));
        let Some((_, peer)) = furthest.filter(|&(trip, _)| waiting && trip / 2 > covered) else {
            return post.link.solve(DELAY);
        };
        let cause = format!("each frame waits for {}'s input", post.name(peer));
        post.link.raise(DELAY, format!("The game is slow, as {cause}. Raise the frame delay."));
    }

    /// If everyone is silent, the fault is likely our own, and there is nobody to play on with.
    fn play_on_without_the_silent(&mut self) {
        let (silent, heard): (Vec<_>, Vec<_>) =
            self.peers().partition(|peer| self.table.line.silent.contains(peer));
        for member in silent.into_iter().filter(|_| !heard.is_empty()) {
            let post = &self.table.post;
            post.send(self.peers(), &Note::Unseat(member));
            post.link.notice(format!("The match goes on without {}.", post.name(member)));
            self.unseat(member);
        }
    }

    fn set_slow(&mut self, player: MemberId, slow: bool) {
        let (post, players) = (&self.table.post, &mut self.meter.live.slow);
        players.retain(|&other| other != player);
        players.extend(slow.then_some(player));
        let Some(&slowest) = players.first() else { return post.link.solve(SLOW) };
        let fault = format!("{}'s computer is too slow for this game", post.name(slowest));
        let remedy = "Close other programs there, or raise the frame delay to roll back less";
        post.link.raise(SLOW, format!("{fault}. {remedy}."));
    }
}

fn prediction(mode: Mode) -> u8 {
    if mode == Mode::Rollback { MAX_PREDICTION } else { 0 }
}

fn seat_of(players: &[MemberId], member: MemberId) -> Option<Seat> {
    players.iter().position(|&player| player == member).map(|seat| Seat(seat as u8))
}
