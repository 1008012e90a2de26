//! The commands that work wherever the player is, in a room or not.

use std::collections::VecDeque;

use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use super::board::Board;
use super::ending::Ending;
use super::{Command, NetworkCheck, lobby};
use crate::hub::protocol::ToHub;
use crate::reach::{Outside, Survey, describe};
use crate::transport::Endpoint;
use crate::{Identity, Network};

/// What lasts from room to room.
pub struct Desk {
    pub identity: Identity,
    pub board: Board,
    pub look_nearby: Option<Network>,
    pub dht_allowed: watch::Sender<bool>,
    /// Commands for a room that we were still joining.
    pub deferred: VecDeque<Command>,
    commands: mpsc::UnboundedReceiver<Command>,
    /// Dropping it leaves the hub's lobby.
    lobby: Option<mpsc::Sender<ToHub>>,
    /// What must finish even after its room or command is over, such as closing a router's port.
    chores: JoinSet<()>,
}

impl Desk {
    pub fn new(
        identity: Identity,
        board: Board,
        commands: mpsc::UnboundedReceiver<Command>,
    ) -> Self {
        let (dht_allowed, deferred, chores) = Default::default();
        Self {
            identity,
            board,
            look_nearby: None,
            dht_allowed,
            deferred,
            commands,
            lobby: None,
            chores,
        }
    }

    /// The next command that depends on where we are, or `None` once the front end is gone. Cancelling loses none.
    pub async fn next_command(&mut self) -> Option<Command> {
        match self.deferred.pop_front() {
            Some(command) => Some(command),
            None => self.next_new_command().await,
        }
    }

    /// The same, leaving those that were deferred.
    pub async fn next_new_command(&mut self) -> Option<Command> {
        loop {
            while self.chores.try_join_next().is_some() {}
            match self.commands.recv().await? {
                Command::Dismiss(number) => self.board.dismiss(number),
                Command::AllowDht(allowed) => drop(self.dht_allowed.send_replace(allowed)),
                Command::CheckNetwork { network, outside } => self.check_network(&network, outside),
                Command::VisitHub(visit) => {
                    let (requests, inbox) = mpsc::channel(64);
                    self.lobby = visit.is_some().then_some(requests);
                    self.board.edit(|view| view.hub = visit.as_ref().map(lobby::empty_view));
                    if let Some(visit) = visit {
                        self.chores.spawn(lobby::attend(
                            visit,
                            self.identity.clone(),
                            inbox,
                            self.board.editor(),
                        ));
                    }
                }
                Command::HubChat(text) => self.tell_hub(ToHub::Chat(text)),
                Command::DeclineChallenge(challenger) => self.tell_hub(ToHub::Decline(challenger)),
                command => return Some(command),
            }
        }
    }

    /// Starts a survey whose router mapping is removed even after its room is left.
    pub fn survey(&mut self, endpoint: &Endpoint, outside: Option<&Outside>) -> Survey {
        let (survey, work) = Survey::new(&endpoint.switchboard, outside.cloned());
        self.chores.spawn(work);
        survey
    }

    pub async fn close(mut self) {
        self.lobby = None;
        self.chores.join_all().await;
    }

    fn tell_hub(&self, request: ToHub) {
        self.lobby.as_ref().inspect(|lobby| drop(lobby.try_send(request)));
    }

    fn check_network(&mut self, network: &Network, outside: Option<Outside>) {
        let endpoint = match Endpoint::bind(&network.beside(), &self.identity) {
            Ok(endpoint) => endpoint,
            Err(error) => return self.board.raise("check", Ending::NoSocket(error).sentence()),
        };
        let (editor, survey) = (self.board.editor(), self.survey(&endpoint, outside.as_ref()));
        editor.edit(|view| view.network_check = NetworkCheck::Running);
        self.chores.spawn(async move {
            let findings = describe(&survey.settled().await);
            drop(endpoint);
            editor.edit(|view| view.network_check = NetworkCheck::Done(findings));
        });
    }
}
