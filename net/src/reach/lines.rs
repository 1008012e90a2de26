//! Every line of one socket, and the door through which a host gets new ones.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::LineId;
use super::line::{Course, Line, Path, Sending};
use super::probe::Probe;
use crate::key::Key;

/// Past this many lines that no connection uses, the stalest makes way.
const MAX_UNHELD: usize = 128;

/// How long an unheld line is kept: for a call to come, or a farewell to be repeated.
const LINGER: Duration = Duration::from_secs(20);

const HINT_GAP: Duration = Duration::from_millis(300);

/// A guest keeps its router open until it gives up, so the first hints are the ones that work.
const HINTING: Duration = Duration::from_secs(30);
const MAX_HINTED: usize = 64;

#[derive(Default)]
pub struct Lines {
    pub by_id: BTreeMap<LineId, Line>,
    /// The key that new lines are signed with, and whether they may be direct.
    pub door: Option<(Key, bool)>,
    /// Until when each address is sent hints.
    hinted: BTreeMap<SocketAddr, Instant>,
    hint_at: Option<Instant>,
}

impl Lines {
    /// Whose a QUIC packet is that came over `path`.
    pub fn line_over(&self, path: Path) -> Option<LineId> {
        self.by_id
            .iter()
            .filter_map(|(id, line)| Some((line.claim_to(path)?, *id)))
            .max()
            .map(|(_, id)| id)
    }

    /// As a host, opens our router to a guest at these addresses, and lets the guest know.
    pub fn hint_at(&mut self, addresses: impl Iterator<Item = SocketAddr>, now: Instant) {
        let room = MAX_HINTED.saturating_sub(self.hinted.len());
        self.hinted.extend(addresses.take(room).map(|address| (address, now + HINTING)));
        self.hint_at = Some(now);
    }

    pub fn handle_probe(
        &mut self,
        packet: &[u8],
        course: Course,
        now: Instant,
        out: &mut Vec<Sending>,
    ) {
        match Probe::peek(packet) {
            Some(Probe::Ping(stamp)) => {
                if !self.by_id.contains_key(&stamp.line) {
                    self.open_by_door(stamp.line, packet, course.path, now);
                }
                if let Some(line) = self.signer(stamp.line, packet) {
                    line.handle_ping(stamp, course, now, out);
                }
            }
            Some(Probe::Pong(stamp)) => {
                if let Some(line) = self.signer(stamp.line, packet) {
                    line.handle_pong(stamp, course.path, now);
                }
            }
            Some(Probe::Hint) if self.door.is_none() => {
                for line in self.by_id.values_mut().filter(|line| {
                    line.working_path() != Some(course.path) && line.key.has_signed(packet)
                }) {
                    line.add(course.path, Some(now), now);
                }
            }
            _ => {}
        }
    }

    pub fn poll_probes(&mut self, now: Instant, out: &mut Vec<Sending>) {
        self.by_id.retain(|_, line| line.is_held() || now < line.heard_at + LINGER);
        for line in self.by_id.values_mut().filter(|line| line.is_held()) {
            line.poll_pings(now, out);
        }
        if self.hint_at.take_if(|at| *at <= now).is_some()
            && let Some((key, true)) = self.door
        {
            let is_reached = |address| {
                self.by_id.values().any(|line| line.working_path() == Some(Path::Direct(address)))
            };
            self.hinted.retain(|address, until| now < *until && !is_reached(*address));
            let course =
                |address: &SocketAddr| Course { path: Path::Direct(*address), local: None };
            out.extend(self.hinted.keys().map(|address| Sending {
                course: course(address),
                timid: false,
                packet: Probe::Hint.signed(&key),
            }));
            self.hint_at = (!self.hinted.is_empty()).then_some(now + HINT_GAP);
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.by_id
            .values()
            .filter(|line| line.is_held())
            .filter_map(Line::deadline)
            .chain(self.hint_at)
            .min()
    }

    fn signer(&mut self, id: LineId, packet: &[u8]) -> Option<&mut Line> {
        self.by_id.get_mut(&id).filter(|line| line.key.has_signed(packet))
    }

    fn open_by_door(&mut self, id: LineId, packet: &[u8], path: Path, now: Instant) {
        let admits = |(key, exposed): &(Key, bool)| {
            (*exposed || matches!(path, Path::Relay(_))) && key.has_signed(packet)
        };
        let Some((key, exposed)) = self.door.filter(admits) else { return };
        let unheld: Vec<_> = self
            .by_id
            .iter()
            .filter(|(_, line)| !line.is_held())
            .map(|(id, line)| (line.heard_at, *id))
            .collect();
        if let Some((_, stalest)) = unheld.iter().min().filter(|_| unheld.len() >= MAX_UNHELD) {
            self.by_id.remove(stalest);
        }
        self.by_id.insert(id, Line::new(id, key, false, exposed, now));
    }
}
