//! The client's task: it waits at home, sets out for a room, and comes back.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::timeout;

use super::board::Board;
use super::door::Door;
use super::ending::Ending;
use super::visit::Visit;
use super::{Command, Happening, Phase, Profile, Sessions};
use crate::room::{Applicant, Authority, Secret, StartRule, tidy_name};
use crate::transport::{Answer, Endpoint, Greeted, Hangup, Hello, Lookout};
use crate::{Identity, Invite, Kind, MemberId, Network, clock};

/// How long a host has to answer a call.
const CALL_LIMIT: Duration = Duration::from_secs(12);

pub struct Home {
    identity: Identity,
    sessions: Sessions,
    desk: Desk,
}

/// What a visit borrows from home.
pub struct Desk {
    pub board: Board,
    pub look_nearby: Option<Network>,
    commands: mpsc::UnboundedReceiver<Command>,
    /// Commands for a room that we were still joining.
    deferred: VecDeque<Command>,
}

impl Desk {
    /// `None` once the front end is gone. Cancelling loses none.
    pub async fn next_command(&mut self) -> Option<Command> {
        match self.deferred.pop_front() {
            Some(command) => Some(command),
            None => self.commands.recv().await,
        }
    }
}

impl Home {
    pub fn new(
        identity: Identity,
        sessions: Sessions,
        commands: mpsc::UnboundedReceiver<Command>,
        board: Board,
    ) -> Self {
        Self {
            identity,
            sessions,
            desk: Desk { board, look_nearby: None, commands, deferred: VecDeque::new() },
        }
    }

    pub async fn run(mut self) {
        let mut lookout = None;
        loop {
            if lookout.is_none() {
                lookout = self.look_out();
            }
            let command = tokio::select! {
                command = self.desk.next_command() => command,
                Some(rooms) = async { Some(lookout.as_mut()?.changed().await) } => {
                    self.desk.board.edit(|view| view.nearby = rooms);
                    continue;
                }
            };
            match command {
                None => return,
                Some(Command::Host { kind, rule, profile }) => {
                    lookout = None;
                    self.set_out();
                    let Err(ending) = self.host(kind, rule, profile).await;
                    self.come_back(ending);
                }
                Some(Command::Join { invite, profile }) => {
                    lookout = None;
                    self.set_out();
                    let Err(ending) = self.join(invite, profile).await;
                    self.come_back(ending);
                }
                Some(Command::LookNearby(network)) => {
                    (lookout, self.desk.look_nearby) = (None, network);
                    self.desk.board.edit(|view| view.nearby.clear());
                }
                Some(Command::Dismiss(number)) => self.desk.board.dismiss(number),
                Some(_) => {}
            }
        }
    }

    fn look_out(&mut self) -> Option<Lookout> {
        let problem = |error| {
            format!("Farcouch cannot look for nearby rooms: {error}. Ask for an invite instead.")
        };
        let started = Lookout::start(self.desk.look_nearby.as_ref()?);
        started.map_err(|error| self.desk.board.raise("lookout", problem(error))).ok()
    }

    fn set_out(&mut self) {
        self.desk.board.edit(|view| view.log = Arc::default());
        self.desk.board.move_to(Phase::Joining);
    }

    async fn host(
        &mut self,
        kind: Kind,
        rule: StartRule,
        profile: Profile,
    ) -> Result<Never, Ending> {
        let Profile { name, delay, network } = profile;
        let endpoint = Endpoint::bind(&network, &self.identity).map_err(Ending::NoSocket)?;
        let key = self.identity.fingerprint();
        let invite =
            Invite { host: key, secret: Some(Secret::random()), addresses: endpoint.addresses() };
        // Guests know the host's addresses from the invite.
        let authority = Authority::new(
            kind,
            rule,
            Applicant { name, delay, key, addresses: Vec::new() },
            clock::now(),
        );
        let door = Door::new(authority, invite, network);
        Err(Visit::as_host(&mut self.desk, endpoint, &mut self.sessions, door).run().await)
    }

    async fn join(&mut self, invite: Invite, profile: Profile) -> Result<Never, Ending> {
        let Profile { name, delay, network } = profile;
        let endpoint = Endpoint::bind(&network, &self.identity).map_err(Ending::NoSocket)?;
        let hello = Hello::Join {
            name: tidy_name(&name),
            delay,
            secret: invite.secret,
            addresses: endpoint.addresses(),
        };
        let Desk { board, commands, deferred, .. } = &mut self.desk;
        let cancelled = async {
            loop {
                match Ending::asked_by(commands.recv().await) {
                    Ok(command) => deferred.push_back(command),
                    Err(ending) => return ending,
                }
            }
        };
        let welcome = tokio::select! {
            welcome = call_host(&endpoint, &invite, &hello, board) => welcome.map_err(Ending::TurnedAway)?,
            ending = cancelled => return Err(ending),
        };
        Err(Visit::as_guest(&mut self.desk, endpoint, &mut self.sessions, invite, welcome)
            .run()
            .await)
    }

    fn come_back(&mut self, ending: Ending) {
        let (reason, failed) = (ending.sentence(), ending.is_failure());
        let Desk { board, deferred, .. } = &mut self.desk;
        deferred.retain(|command| matches!(command, Command::LookNearby(_)));
        board.move_to(Phase::Home);
        match ending {
            Ending::Chosen(next) => deferred.extend(next.map(|next| *next)),
            _ if failed => board.raise("ending", reason.clone()),
            _ => board.pin("ending", reason.clone()),
        }
        board.log(Happening::Closed { reason, failed });
    }
}

/// A host who has let us in.
pub struct Welcome {
    pub host: Greeted,
    pub me: MemberId,
    pub kind: Kind,
}

/// Every stay in a room ends with an [`Ending`].
enum Never {}

async fn call_host(
    endpoint: &Endpoint,
    invite: &Invite,
    hello: &Hello,
    board: &Board,
) -> Result<Welcome, Hangup> {
    let call = async {
        let mut host = endpoint.call(invite.host, &invite.addresses, hello).await?;
        host.read_answer().await.map(|answer| (host, answer))
    };
    let (mut host, mut answer) =
        timeout(CALL_LIMIT, call).await.map_err(|_| Hangup::Unreachable)??;
    if let Answer::Wait = answer {
        board.edit(|view| view.phase = Phase::Knocking);
        answer = host.read_answer().await?;
    }
    match answer {
        Answer::Welcome { you, kind } if you != MemberId::HOST => {
            Ok(Welcome { host, me: you, kind })
        }
        _ => Err(Hangup::Broken),
    }
}
