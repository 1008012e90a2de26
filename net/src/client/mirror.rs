//! Our copy of the host's roster, and what each change in it means for the session and the view.

use std::sync::Arc;

use super::board::Board;
use super::mesh::Mesh;
use super::{Happening, Phase, RoomView};
use crate::transport::Farewell;
use crate::{Event, Link, MemberId, Roster};

pub struct Mirror {
    /// We found the room without its secret.
    knocked: bool,
    roster: Option<Arc<Roster>>,
    /// The number of the round that we take part in.
    playing: Option<u32>,
}

impl Mirror {
    pub fn new(knocked: bool) -> Self {
        Self { knocked, roster: None, playing: None }
    }

    /// Takes the next roster, and returns who is no longer in it.
    pub fn adopt(
        &mut self,
        mut roster: Roster,
        link: &Link,
        mesh: &mut Mesh,
        board: &mut Board,
    ) -> Vec<MemberId> {
        // Of that we need not take the host's word.
        roster.listed |= self.knocked;
        let (me, new) = (link.me(), Arc::new(roster));
        let old = self.roster.replace(new.clone());
        let old = old.as_deref();
        if old == Some(&new) {
            return Vec::new();
        }
        link.exchange().roster = new.clone();
        link.tell(Event::Roster(new.clone()));
        board.edit(|view| match &mut view.phase {
            Phase::InRoom(room) => {
                room.roster = new.clone();
                room.peers.retain(|id, _| new.member(*id).is_some());
            }
            phase => *phase = Phase::InRoom(Box::new(RoomView::new(me, new.clone()))),
        });

        let old_members = old.iter().flat_map(|old| &old.members);
        let gone: Vec<_> =
            old_members.map(|member| member.id).filter(|id| new.member(*id).is_none()).collect();
        for &id in &gone {
            mesh.hang_up(id, &Farewell::Left);
            link.tell(Event::Departed(id));
        }
        for member in
            new.others(me).filter(|member| old.is_none_or(|old| old.member(member.id).is_none()))
        {
            mesh.add(member.id);
            link.tell(Event::Arrived(member.id));
            if old.is_some() {
                board.notice(format!("{} joined.", member.name));
            }
        }
        if old.map(summary) != Some(summary(&new)) {
            board.log(Happening::Members(summary(&new)));
        }
        if old.map(Roster::delay) != Some(new.delay()) {
            link.tell(Event::DelayChanged(new.delay()));
        }
        self.follow_round(&new, link, board);
        gone
    }

    pub fn end_round(&mut self, reason: String, link: &Link, board: &mut Board) {
        if self.playing.take().is_some() {
            link.tell(Event::Ended);
            board.edit_room(|room| room.playing = false);
            board.log(Happening::RoundEnded(reason));
        } else {
            board.notice(reason);
        }
    }

    fn follow_round(&mut self, roster: &Roster, link: &Link, board: &mut Board) {
        if self.playing.is_some() && self.playing != roster.round.as_ref().map(|round| round.number)
        {
            self.end_round("The game is over.".into(), link, board);
        }
        let is_ready = roster.member(link.me()).is_some_and(|me| roster.is_ready(me));
        if let Some(round) = roster.round.as_ref().filter(|_| self.playing.is_none() && is_ready) {
            self.playing = Some(round.number);
            link.tell(Event::Started(round.clone()));
            board.edit_room(|room| room.playing = true);
            board.log(Happening::Started(roster.delay()));
        }
    }
}

fn summary(roster: &Roster) -> Vec<(String, u8, bool)> {
    roster
        .members
        .iter()
        .map(|member| (member.name.clone(), member.delay, roster.is_ready(member)))
        .collect()
}
