//! One round: the players' engines joined up, from loading the game until the last has left.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, mpsc};

use farcouch_dropin::protocol::{Down, Up};
use farcouch_net::{Link, MemberId, Roster, Way};
use farcouch_rollback::{Frame, Seat};

use super::Plug;
use super::note::Note;
use super::scribe::Job;

/// The topic of a problem that lasts until the next round.
pub const DESYNC: &str = "desync";

/// Checksums that wait for another player's. They come once a second.
const MAX_CHECKSUMS: usize = 32;

/// What a player last said of their game. It can come before the news that its round has started.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Loaded { input_size: usize },
    Quit,
}

/// Each member's progress, and the round that it is in.
pub type Reports = BTreeMap<MemberId, (u32, Progress)>;

pub struct Round {
    link: Link,
    pub number: u32,
    /// In seat order.
    players: Vec<MemberId>,
    /// Our emulator, while it takes part.
    pub plug: Option<Arc<Plug>>,
    pub scribe: Option<mpsc::Sender<Job>>,
    is_running: bool,
    /// The players whose leaving our emulator knows of.
    left: BTreeSet<MemberId>,
    checksums: BTreeMap<Frame, u32>,
    /// Who has asked to watch since the last tick.
    newcomers: BTreeSet<MemberId>,
}

impl Round {
    pub fn new(link: Link, number: u32, players: Vec<MemberId>) -> Self {
        let (plug, scribe, is_running, left, checksums, newcomers) = Default::default();
        Self { link, number, players, plug, scribe, is_running, left, checksums, newcomers }
    }

    pub fn seat(&self, member: MemberId) -> Option<Seat> {
        self.players.iter().position(|&player| player == member).map(|at| Seat(at as u8))
    }

    pub fn tell(&self, message: &Down) {
        self.plug.iter().for_each(|plug| plug.send(message));
    }

    /// Takes what our emulator says of the match.
    pub fn handle_up(&mut self, message: Up, reports: &mut Reports) {
        let has_loaded =
            matches!(self.progress(self.link.me(), reports), Some(Progress::Loaded { .. }));
        match message {
            Up::Loaded { round, input_size } if round == self.number => {
                self.report(Progress::Loaded { input_size }, reports)
            }
            Up::Quit(round) if round == self.number => self.quit(reports),
            // What comes before that is left over from the round before.
            _ if !has_loaded => {}
            Up::Engine { bytes, urgent } => {
                let way = if urgent { Way::Urgent } else { Way::Routine };
                self.others().for_each(|player| _ = self.link.send(player, way, bytes.clone()));
            }
            Up::Checksum(frame, checksum) => {
                self.tell_others(&Note::Checksum(frame, checksum));
                self.compare(frame, checksum);
            }
            Up::State(frame, state) => self.assign(Job::State(frame, state)),
            Up::Record(record) => self.assign(Job::Record(record)),
            _ => {}
        }
    }

    /// Takes another member's note of this round.
    pub fn handle_note(&mut self, from: MemberId, note: Note) {
        match (note, self.seat(from)) {
            (Note::Checksum(frame, checksum), Some(_)) => self.compare(frame, checksum),
            (Note::Watch, None) if self.link.me() == MemberId::HOST => {
                self.newcomers.insert(from);
            }
            _ => {}
        }
    }

    pub fn handle_engine(&self, from: MemberId, bytes: &[u8], reports: &Reports) {
        if let Some(seat) = self.seat(from)
            && self.progress(self.link.me(), reports).is_some()
            && self.progress(from, reports).is_some()
            && bytes.len() <= Way::Urgent.limit()
        {
            self.tell(&Down::Engine(seat, bytes.into()));
        }
    }

    /// Takes our emulator out of the round.
    pub fn quit(&mut self, reports: &mut Reports) {
        (self.plug, self.scribe) = (None, None);
        self.report(Progress::Quit, reports);
    }

    /// Starts the engines once all have loaded, passes on who has left, and ends an empty round.
    pub fn review(&mut self, roster: &Roster, reports: &Reports) {
        let progress = |&player: &MemberId| match roster.member(player) {
            Some(_) => self.progress(player, reports),
            None => Some(Progress::Quit),
        };
        let Some(all) = self.players.iter().map(progress).collect::<Option<Vec<_>>>() else {
            return;
        };
        let mut loaded = all.iter().filter(|&&progress| progress != Progress::Quit);
        let Some(first) = loaded.next() else { return self.link.end_round("The game is over.") };
        if loaded.any(|other| other != first) {
            return self.link.end_round(
                "The emulators' inputs differ in size. Everyone needs the same version of the emulator.",
            );
        }
        if !std::mem::replace(&mut self.is_running, true) {
            self.tell(&Down::Go);
        }
        for (seat, (&player, progress)) in (0..).map(Seat).zip(self.players.iter().zip(all)) {
            if progress == Progress::Quit && self.left.insert(player) {
                self.tell(&Down::Left(seat));
            }
        }
    }

    /// Lets spectators in, and tells our emulator of them and of the round trip.
    pub fn tick(&mut self) {
        while let Some(member) = self.newcomers.pop_first() {
            self.assign(Job::Admit(member));
            self.tell(&Down::WantState);
        }
        let roster = self.link.roster();
        let watches = |member: &&_| roster.is_ready(member) && roster.is_watching(member);
        let trips = self.others().filter_map(|player| Some(self.link.quality(player)?.rtt));
        self.tell(&Down::Room {
            ping_ms: trips.max().unwrap_or_default().as_millis() as u32,
            spectators: roster.members.iter().filter(watches).count() as u8,
        });
    }

    fn progress(&self, player: MemberId, reports: &Reports) -> Option<Progress> {
        reports
            .get(&player)
            .filter(|(round, _)| *round == self.number)
            .map(|&(_, progress)| progress)
    }

    fn report(&self, progress: Progress, reports: &mut Reports) {
        reports.insert(self.link.me(), (self.number, progress));
        self.tell_others(&match progress {
            Progress::Loaded { input_size } => Note::Loaded(input_size),
            Progress::Quit => Note::Quit,
        });
    }

    fn others(&self) -> impl Iterator<Item = MemberId> {
        self.players.iter().copied().filter(|&player| player != self.link.me())
    }

    fn tell_others(&self, note: &Note) {
        self.others().for_each(|player| _ = note.send(&self.link, self.number, player));
    }

    fn assign(&self, job: Job) {
        if let Some(scribe) = &self.scribe {
            scribe.send(job).ok();
        }
    }

    fn compare(&mut self, frame: Frame, checksum: u32) {
        if *self.checksums.entry(frame).or_insert(checksum) != checksum {
            self.link.raise(
                DESYNC,
                "The two games have gone out of step. Check that you have the same emulator, game \
                 and saved settings, and start again.",
            );
        }
        if self.checksums.len() > MAX_CHECKSUMS {
            self.checksums.pop_first();
        }
    }
}

impl Drop for Round {
    fn drop(&mut self) {
        self.tell(&Down::Ended);
    }
}
