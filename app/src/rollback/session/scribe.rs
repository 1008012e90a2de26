//! Everything about a match that can wait: its replay, desync reports, packing states, and feeding
//! spectators. It has its own thread, so neither a slow disk nor a spectator can hold up a frame.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use farcouch_net::MemberId;
use farcouch_rollback::replay::{Header, Keyframe, Record};
use farcouch_rollback::{Frame, Mode};
use serde_json::json;

use super::note::{Desync, Note, Opening, Post};
use crate::rollback::libretro::Snapshot;
use crate::rollback::worker::Clerk;
use crate::rollback::{Places, places, replays};

/// A spectator is sent nothing more while this many bytes are on their way to it.
const MAX_BACKLOG: usize = 64 << 10;
/// How often a spectator may start over.
const RESTART_GAP: Duration = Duration::from_secs(2);
const SYNC_GAP: Duration = Duration::from_secs(1);
/// About 20 MB an hour.
const KEYFRAME_BYTES_A_FRAME: usize = 100;
const MAX_REPORTS: usize = 10;
const DISK: &str = "recording";

pub enum Job {
    Record(Record),
    Keyframe(Frame, Snapshot),
    /// Records the host's state, and sends it to these players.
    Repair {
        since: Frame,
        frame: Frame,
        snapshot: Snapshot,
        players: Vec<MemberId>,
    },
    Report(MemberId, Desync),
    Watch {
        spectator: MemberId,
        openings: u32,
    },
}

pub struct Scribe {
    post: Post,
    places: Places,
    header: Header,
    name: String,
    file: Option<File>,
    synced_at: Instant,
    last_keyframe: Frame,
    reports: usize,
    /// All records but keyframes, kept only by the host.
    feed: Vec<Record>,
    /// The first and the latest keyframe, each with the place in `feed` that follows it.
    entrances: [(Keyframe, usize); 2],
    spectators: BTreeMap<MemberId, Spectator>,
}

struct Spectator {
    next: usize,
    openings: u32,
    started_at: Instant,
}

impl Scribe {
    pub fn spawn(
        post: Post,
        places: Places,
        name: String,
        header: Header,
        start: Keyframe,
    ) -> Clerk<Job> {
        let (feed, spectators) = Default::default();
        let entrances = [(start.clone(), 0), (start.clone(), 0)];
        let mut scribe = Self {
            post,
            places,
            header,
            name,
            file: None,
            synced_at: Instant::now(),
            last_keyframe: start.frame,
            reports: 0,
            feed,
            entrances,
            spectators,
        };
        Clerk::spawn(move |jobs| {
            let created = scribe.create(start);
            scribe.check(created);
            jobs.iter().chain([Job::Record(Record::End)]).for_each(|job| scribe.handle(job));
        })
    }

    fn handle(&mut self, job: Job) {
        match job {
            Job::Record(record) => self.record(record),
            Job::Keyframe(frame, snapshot) => {
                if let Ok(state) = snapshot.pack() {
                    self.record(Record::Keyframe(Keyframe { frame, state }));
                }
            }
            Job::Repair { since, frame, snapshot, players } => match snapshot.pack() {
                Ok(state) => {
                    let keyframe = Keyframe { frame, state };
                    self.post.send(players, &Note::Repair(keyframe.clone()));
                    self.record(Record::Repair { since, keyframe });
                }
                Err(error) => {
                    self.post.link.end_round(format!("A desync cannot be repaired: {error}."))
                }
            },
            Job::Report(member, desync) => self.report(member, desync),
            Job::Watch { spectator, openings } => self.admit(spectator, openings),
        }
        self.feed_spectators();
    }

    fn record(&mut self, record: Record) {
        if self.is_worth_writing(&record) {
            let appended = self.append(&record);
            self.check(appended);
        }
        match record {
            _ if !self.post.is_host() => {}
            Record::Keyframe(keyframe) => self.entrances[1] = (keyframe, self.feed.len()),
            Record::Repair { ref keyframe, .. } => {
                self.entrances[1] = (keyframe.clone(), self.feed.len() + 1);
                self.feed.push(record);
            }
            _ => self.feed.push(record),
        }
    }

    /// A large state is written less often, so that seeking does not cost a disk's worth of them.
    fn is_worth_writing(&mut self, record: &Record) -> bool {
        let Record::Keyframe(Keyframe { frame, state }) = record else { return true };
        let affordable =
            frame.since(self.last_keyframe) as usize * KEYFRAME_BYTES_A_FRAME >= state.len();
        if affordable {
            self.last_keyframe = *frame;
        }
        affordable
    }

    fn replay_path(&self) -> PathBuf {
        self.places.replays().join(format!("{}.{}", self.name, replays::EXTENSION))
    }

    fn create(&mut self, start: Keyframe) -> io::Result<()> {
        fs::create_dir_all(self.places.replays())?;
        self.file.insert(File::create_new(self.replay_path())?).write_all(&self.header.encode())?;
        self.append(&Record::Keyframe(start))
    }

    fn append(&mut self, record: &Record) -> io::Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        file.write_all(&record.encode())?;
        if self.synced_at.elapsed() >= SYNC_GAP {
            self.synced_at = Instant::now();
            file.sync_data()?;
        }
        Ok(())
    }

    fn check(&mut self, written: io::Result<()>) {
        if let Err(error) = written {
            self.file = None;
            let folder = self.places.replays();
            self.post.link.raise(
                DISK,
                format!(
                    "This match cannot be recorded in {}: {error}. Check that folder.",
                    folder.display()
                ),
            );
        }
    }

    fn report(&mut self, member: MemberId, desync: Desync) {
        self.reports += 1;
        if self.reports > MAX_REPORTS {
            return;
        }
        let report = json!({
            "version": 1,
            "farcouch": env!("CARGO_PKG_VERSION"),
            "system": format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
            "written_by": self.post.name(self.post.link.me()),
            "differing_player": self.post.name(member),
            "desync": desync,
            "match": self.header,
            "replay": format!("{}.{}", self.name, replays::EXTENSION),
        });
        let path =
            self.places.reports().join(format!("desync {} {}.json", self.name, self.reports));
        self.post.link.notice(match places::replace(&path, format!("{report:#}\n").as_bytes()) {
            Ok(()) => format!("A report of the desync is saved as {}.", path.display()),
            Err(error) => {
                format!("A report of the desync could not be saved as {}: {error}.", path.display())
            }
        });
    }

    fn admit(&mut self, spectator: MemberId, openings: u32) {
        let roster = self.post.link.roster();
        let has_the_game =
            roster.member(spectator).is_some_and(|member| roster.obstacle(member).is_none());
        let known = self.spectators.get(&spectator);
        let is_due = known.map_or(openings == 0, |known| {
            known.openings == openings && known.started_at.elapsed() >= RESTART_GAP
        });
        if !has_the_game || !is_due || self.post.link.backlog(spectator) > 2 * MAX_BACKLOG {
            return;
        }
        // A game in lockstep has inexact states, so it is safest run from its start.
        let (keyframe, next) =
            self.entrances[usize::from(openings > 0 || self.header.mode == Mode::Rollback)].clone();
        self.post.send([spectator], &Note::Begin(Opening { mode: self.header.mode, keyframe }));
        self.spectators.retain(|&member, _| roster.member(member).is_some());
        self.spectators.insert(
            spectator,
            Spectator { next, openings: openings + 1, started_at: Instant::now() },
        );
    }

    fn feed_spectators(&mut self) {
        let roster = self.post.link.roster();
        for (&member, spectator) in
            self.spectators.iter_mut().filter(|(member, _)| roster.member(**member).is_some())
        {
            while let Some(record) = self
                .feed
                .get(spectator.next)
                .filter(|_| self.post.link.backlog(member) < MAX_BACKLOG)
            {
                self.post.send([member], &Note::Feed(record.clone()));
                spectator.next += 1;
            }
        }
    }
}
