//! Keeps an eye on the members: their statistics, their silences, and what keeps them from playing.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::board::Board;
use super::mesh::Mesh;
use super::{HISTORY, PeerView, Sample};
use crate::room::{Member, Obstacle};
use crate::{Event, Link, MemberId, Quality, Roster};

/// How often the watch looks.
pub const GAP: Duration = Duration::from_millis(250);

/// An obstacle that passes sooner was only an offer still on its way.
const OBSTACLE_GRACE: Duration = Duration::from_millis(750);

#[derive(Default)]
struct Record {
    silent: bool,
    obstructed_since: Option<Instant>,
}

#[derive(Default)]
pub struct Watch(BTreeMap<MemberId, Record>);

impl Watch {
    pub fn look(&mut self, link: &Link, mesh: &Mesh, board: &mut Board, now: Instant) {
        let roster = link.roster();
        let mut links = Vec::new();
        for member in &roster.members {
            let record = self.0.entry(member.id).or_default();
            record.check_obstacle(member, &roster, link.me(), board, now);
            if member.id != link.me() {
                let quality = link.quality(member.id);
                record.check_silence(member, mesh.is_silent(member.id), link, board);
                check_load(member, quality, board);
                links.push((member.id, quality, record.silent));
            }
        }
        let (at, status) = {
            let exchange = link.exchange();
            ((now - exchange.epoch).as_secs_f32(), exchange.status.clone())
        };
        board.edit_room(|room| {
            room.status = status;
            for (id, quality, silent) in links {
                let peer = room.peers.entry(id).or_default();
                (peer.quality, peer.silent, peer.route) = (quality, silent, mesh.route_to(id));
                add_sample(peer, at);
            }
        });
    }

    pub fn forget(&mut self, member: MemberId, board: &mut Board) {
        self.0.remove(&member);
        for matter in [SILENT, OBSTRUCTED, OVERLOADED] {
            board.solve(&topic(matter, member));
        }
    }
}

const SILENT: &str = "silent";
const OBSTRUCTED: &str = "obstructed";
const OVERLOADED: &str = "overloaded";

fn topic(matter: &str, member: MemberId) -> String {
    format!("room: {matter} {}", member.0)
}

impl Record {
    fn check_silence(
        &mut self,
        Member { id, name, .. }: &Member,
        silent: bool,
        link: &Link,
        board: &mut Board,
    ) {
        match (std::mem::replace(&mut self.silent, silent), silent) {
            (false, true) => {
                link.tell(Event::Silent(*id));
                let message = format!(
                    "{name} has gone silent: their connection or yours is down. Play resumes by itself if it is back within a minute."
                );
                board.raise(&topic(SILENT, *id), message);
            }
            (true, false) => {
                link.tell(Event::Resumed(*id));
                board.solve(&topic(SILENT, *id));
                board.notice(format!("{name} is back."));
            }
            _ => {}
        }
    }

    fn check_obstacle(
        &mut self,
        member: &Member,
        roster: &Roster,
        me: MemberId,
        board: &mut Board,
        now: Instant,
    ) {
        let name = &member.name;
        let message = match roster.obstacle(member) {
            // The checklist shows a lack. It is a problem once the player thinks that they are ready.
            Some(lack @ Obstacle::Lacks(_)) if member.wants_to_play => {
                Some(format!("{name} {lack}, and cannot play without."))
            }
            Some(difference @ Obstacle::Differs { .. }) => {
                Some(format!("{name} {difference}. One of the two must change it."))
            }
            _ => None,
        };
        let topic = topic(OBSTRUCTED, member.id);
        match message
            .filter(|_| me == member.id || me == MemberId::HOST || member.id == MemberId::HOST)
        {
            Some(message) if *self.obstructed_since.get_or_insert(now) + OBSTACLE_GRACE <= now => {
                board.raise(&topic, message)
            }
            Some(_) => {}
            None => {
                self.obstructed_since = None;
                board.solve(&topic);
            }
        }
    }
}

fn check_load(Member { id, name, .. }: &Member, quality: Option<Quality>, board: &mut Board) {
    if quality.is_some_and(|quality| quality.overloaded) {
        let message = format!(
            "The connection from you to {name} is too slow for this game, so some updates are skipped. \
             Stop other uploads on your side and downloads on theirs."
        );
        board.raise(&topic(OVERLOADED, *id), message);
    } else {
        board.solve(&topic(OVERLOADED, *id));
    }
}

fn add_sample(peer: &mut PeerView, at: f32) {
    let Some(Quality { rtt, jitter, loss, .. }) = peer.quality else { return };
    let milliseconds = |span: Duration| span.as_secs_f32() * 1e3;
    let rtt_ms = (!peer.silent).then(|| milliseconds(rtt));
    peer.history.push_back(Sample { at, rtt_ms, jitter_ms: milliseconds(jitter), loss });
    while peer.history.pop_front_if(|sample| sample.at < at - HISTORY.as_secs_f32()).is_some() {}
}
