//! The host's own duties: deciding who comes in, and listing the room on the LAN.

use std::collections::BTreeMap;

use super::board::Board;
use super::mesh::Mesh;
use super::{Command, Knock};
use crate::room::{Applicant, Authority, Departure, Member, Request, Secret, tidy_name};
use crate::transport::{Answer, Beacon, Farewell, Greeted};
use crate::{Invite, MemberId, Network, clock};

/// Past this many unanswered knocks, further ones are declined.
const MAX_KNOCKS: usize = 8;

pub struct Door {
    pub authority: Authority,
    pub invite: Invite,
    network: Network,
    beacon: Option<Beacon>,
    knocks: BTreeMap<u32, (Greeted, Applicant)>,
    next_knock: u32,
}

impl Door {
    pub fn new(authority: Authority, invite: Invite, network: Network) -> Self {
        Self { authority, invite, network, beacon: None, knocks: BTreeMap::new(), next_knock: 0 }
    }

    pub fn handle_caller(
        &mut self,
        mut caller: Greeted,
        applicant: Applicant,
        secret: Option<Secret>,
        mesh: &mut Mesh,
        board: &mut Board,
    ) {
        if secret == self.invite.secret {
            self.admit(caller, applicant, mesh);
        } else if secret.is_some() {
            caller.refuse(&Farewell::WrongSecret);
        } else if self.beacon.is_none() || self.knocks.len() >= MAX_KNOCKS {
            caller.refuse(&Farewell::Declined);
        } else {
            caller.answer(&Answer::Wait);
            board.notice(format!("{} asks to join.", tidy_name(&applicant.name)));
            self.knocks.insert(self.next_knock, (caller, applicant));
            self.next_knock += 1;
            self.show_knocks(board);
        }
    }

    pub fn handle_command(&mut self, command: Command, mesh: &mut Mesh, board: &mut Board) {
        match command {
            Command::Start => {
                self.authority.handle_request(MemberId::HOST, Request::Ready(true), clock::now());
                self.authority.start();
            }
            Command::Kick(member) => self.remove(member, Departure::Kicked, mesh),
            Command::SetListed(listed) => self.set_listed(listed, board),
            Command::AnswerKnock { number, admit } => {
                match self.knocks.remove(&number) {
                    Some((caller, applicant)) if admit => self.admit(caller, applicant, mesh),
                    Some((caller, _)) => caller.refuse(&Farewell::Declined),
                    None => {}
                }
                self.show_knocks(board);
            }
            _ => {}
        }
    }

    pub fn remove(&mut self, member: MemberId, how: Departure, mesh: &mut Mesh) {
        mesh.hang_up(
            member,
            if how == Departure::Kicked { &Farewell::Kicked } else { &Farewell::Unexpected },
        );
        self.authority.remove(member, how);
    }

    /// Forgets those who gave up knocking, and keeps the listing current.
    pub fn tend(&mut self, board: &mut Board) {
        if self.knocks.extract_if(.., |_, (caller, _)| caller.has_hung_up()).count() > 0 {
            self.show_knocks(board);
        }
        if let Some(Err(error)) =
            self.beacon.as_mut().map(|beacon| beacon.show(self.authority.roster()))
        {
            self.set_listed(false, board);
            board.raise("listing", cannot_list(&error));
        }
    }

    fn admit(&mut self, mut caller: Greeted, applicant: Applicant, mesh: &mut Mesh) {
        // Someone whose program crashed must not wait for their own old seat to time out.
        let is_ghost = |member: &&Member| member.key == caller.key && mesh.is_silent(member.id);
        if let Some(ghost) = self.authority.roster().members.iter().find(is_ghost) {
            self.remove(ghost.id, Departure::Lost, mesh);
        }
        match self.authority.admit(applicant) {
            Some(you) => {
                caller.answer(&Answer::Welcome { you, kind: self.authority.roster().kind });
                mesh.connect(you, caller);
            }
            None => caller.refuse(&Farewell::Full),
        }
    }

    fn set_listed(&mut self, listed: bool, board: &mut Board) {
        board.solve("listing");
        if !listed {
            self.beacon = None;
            for (caller, _) in std::mem::take(&mut self.knocks).into_values() {
                caller.refuse(&Farewell::Declined);
            }
            self.show_knocks(board);
        } else if self.beacon.is_none() {
            let started = Beacon::start(&self.network, self.invite.addresses.clone());
            self.beacon = started.map_err(|error| board.raise("listing", cannot_list(&error))).ok();
        }
        self.authority.set_listed(self.beacon.is_some());
    }

    fn show_knocks(&self, board: &Board) {
        let knock = |(&number, (_, applicant)): (&u32, &(Greeted, Applicant))| Knock {
            number,
            name: tidy_name(&applicant.name),
        };
        board.edit_room(|room| room.knocks = self.knocks.iter().map(knock).collect());
    }
}

fn cannot_list(error: &mdns_sd::Error) -> String {
    format!("Your room cannot be listed nearby: {error}. Send the invite instead.")
}
