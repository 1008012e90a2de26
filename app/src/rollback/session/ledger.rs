//! What becomes of a frame once it is final: it is recorded, checked against the host's, and kept
//! for a while in case a repair has to run it again.

use std::collections::{BTreeMap, VecDeque};

use anyhow::{Result, ensure};
use farcouch_net::MemberId;
use farcouch_rollback::replay::{Digest, Keyframe, Record};
use farcouch_rollback::{Frame, Inputs, Mode};

use super::desync::{self, Comparer, Finding};
use super::note::{Desync, Note, Opening, Post};
use super::scribe::{Job, Scribe};
use super::{DESYNC, Table};
use crate::rollback::libretro::{Battery, Process};
use crate::rollback::saves::{SAVE_INTERVAL, SaveWriter, Saves};
use crate::rollback::worker::Clerk;
use crate::rollback::{Stage, emulator, replays};

/// Frames in one record of inputs, and so the most that a crash loses.
const BATCH: usize = 10;
/// Frames from one keyframe to the next, for seeking and for late spectators.
const KEYFRAME_INTERVAL: u32 = 900;
/// Frames of input kept: five minutes, which is more than the largest state takes to arrive.
const HISTORY: usize = 18_000;
/// The fewest frames between two repairs.
const REPAIR_GAP: u32 = 30;

pub struct Ledger {
    /// How many desyncs were told of.
    pub desyncs: u32,
    post: Post,
    players: Vec<MemberId>,
    mode: Mode,
    scribe: Clerk<Job>,
    saves: SaveWriter,
    /// The first frame that is not final.
    settled: Frame,
    history: VecDeque<Inputs>,
    unrecorded: Vec<Inputs>,
    /// Of frames that are not final. A rollback replaces them.
    digests: BTreeMap<Frame, Digest>,
    comparer: Comparer,
    /// The host's: who needs its state, and since when they are apart.
    owed_repairs: BTreeMap<MemberId, Frame>,
    next_repair: Frame,
    /// A guest's: the host's state, until we have settled as far as its frame.
    repair: Option<Keyframe>,
}

impl Ledger {
    pub fn new(table: &Table, Opening { mode, keyframe }: Opening, battery: Battery) -> Self {
        let (post, players) = (table.post.clone(), table.round.players.clone());
        let header =
            table.emulator.header(players.iter().map(|&player| post.name(player)).collect(), mode);
        let name = replays::match_name(&header.game);
        let (folder, link) =
            (Saves(&table.emulator).for_match(post.is_host(), &name), post.link.clone());
        Self {
            saves: SaveWriter::new(folder, battery, move |sentence| link.raise("save", sentence)),
            scribe: Scribe::spawn(
                post.clone(),
                table.setup.places().clone(),
                name,
                header,
                keyframe,
            ),
            post,
            players,
            mode,
            settled: Frame(0),
            history: VecDeque::new(),
            unrecorded: Vec::new(),
            digests: BTreeMap::new(),
            comparer: Comparer::new(mode),
            owed_repairs: BTreeMap::new(),
            next_repair: Frame(0),
            desyncs: 0,
            repair: None,
        }
    }

    pub fn handle_note(&mut self, from: MemberId, note: Note) {
        match note {
            Note::Check(frame, checksum) if from == MemberId::HOST => {
                let finding = self.comparer.handle_hosts(frame, checksum);
                self.announce(finding);
            }
            Note::Repair(keyframe) if from == MemberId::HOST => self.repair = Some(keyframe),
            Note::Desync(desync) if self.players.contains(&from) => {
                self.handle_desync(from, desync)
            }
            Note::BackInStep if self.players.contains(&from) => {
                desync::tell_repaired(&self.post, from)
            }
            Note::Watch(openings) if self.post.is_host() => {
                self.scribe.give(Job::Watch { spectator: from, openings })
            }
            _ => {}
        }
    }

    /// Takes what one advance produced. `process` still holds the states of the `settled` frames.
    pub fn handle_frames(
        &mut self,
        process: &mut Process,
        digests: Vec<(Frame, Digest)>,
        settled: Vec<(Frame, Inputs)>,
    ) -> Result<()> {
        self.digests.extend(digests);
        for (frame, inputs) in settled {
            if self.mode.saves_before(frame) {
                self.take_state(process, frame)?;
            }
            self.settled = frame + 1;
            if self.history.len() == HISTORY {
                self.history.pop_front();
            }
            self.history.push_back(inputs.clone());
            self.unrecorded.push(inputs);
            if self.unrecorded.len() == BATCH {
                self.flush();
            }
            if let Some(digest) = self.digests.remove(&frame) {
                self.check(frame, digest);
            }
            if self.settled.0.is_multiple_of(SAVE_INTERVAL) {
                self.keep_save(process)?;
            }
        }
        Ok(())
    }

    /// Loads the host's state if it is here, and runs it up to the first frame that is not final.
    /// Says whether it did.
    pub fn repair(&mut self, process: &mut Process) -> Result<bool> {
        let keyframe = self.repair.take_if(|keyframe| keyframe.frame <= self.settled);
        // A state that we did not ask for is not loaded.
        let Some((keyframe, since)) = keyframe.zip(self.comparer.apart_since()) else {
            return Ok(false);
        };
        let behind = self.settled.since(keyframe.frame) as usize;
        ensure!(behind <= self.history.len(), "the host's state came too late to repair the game");
        emulator::jump(process, &keyframe)?;
        let inputs = self.history.range(self.history.len() - behind..).cloned().collect();
        Stage::default().play(process, keyframe.frame, inputs, false)?;
        self.comparer.handle_repair(keyframe.frame);
        self.scribe.give(Job::Record(Record::Repair { since, keyframe }));
        Ok(true)
    }

    pub fn keep_save(&mut self, process: &mut Process) -> Result<()> {
        self.saves.keep(process.battery()?);
        Ok(())
    }

    fn take_state(&mut self, process: &mut Process, frame: Frame) -> Result<()> {
        if let Some(&since) = self.owed_repairs.values().min().filter(|_| frame >= self.next_repair)
        {
            self.flush();
            let players = std::mem::take(&mut self.owed_repairs).into_keys().collect();
            self.scribe.give(Job::Repair {
                since,
                frame,
                snapshot: process.export(frame)?,
                players,
            });
            self.next_repair = frame + REPAIR_GAP;
        } else if frame.0 > 0 && frame.0.is_multiple_of(KEYFRAME_INTERVAL) {
            self.flush();
            self.scribe.give(Job::Keyframe(frame, process.export(frame)?));
        }
        Ok(())
    }

    fn flush(&mut self) {
        if !self.unrecorded.is_empty() {
            self.scribe.give(Job::Record(Record::Inputs(std::mem::take(&mut self.unrecorded))));
        }
    }

    fn check(&mut self, frame: Frame, digest: Digest) {
        self.scribe.give(Job::Record(Record::Check(frame, digest)));
        if self.post.is_host() {
            self.post.send(self.players.iter().copied(), &Note::Check(frame, digest.checksum()));
        } else {
            let finding = self.comparer.handle_own(frame, digest.checksum());
            self.announce(finding);
        }
    }

    fn announce(&mut self, finding: Option<Finding>) {
        match finding {
            Some(Finding::Apart(desync)) => {
                self.post.send_to_all(&Note::Desync(desync));
                self.handle_desync(self.post.link.me(), desync);
            }
            Some(Finding::BackInStep) => {
                self.post.send_to_all(&Note::BackInStep);
                desync::tell_repaired(&self.post, self.post.link.me());
            }
            None => {}
        }
    }

    fn handle_desync(&mut self, player: MemberId, desync: Desync) {
        if desync.wants_repair && self.post.is_host() {
            // What a guest says may void only the last few of our own checks.
            self.owed_repairs.insert(player, desync.since.max(self.settled - KEYFRAME_INTERVAL));
        }
        self.post.link.raise(DESYNC, desync.sentence(&self.post.name(player)));
        self.scribe.give(Job::Report(player, desync));
        self.desyncs += 1;
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        self.flush();
    }
}
