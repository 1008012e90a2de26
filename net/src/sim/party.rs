//! A whole room on a simulated network, in one call.

use tokio::sync::oneshot;

use super::{Host, Net};
use crate::client::{Audience, Config, Profile};
use crate::room::StartRule;
use crate::{
    Client, Command, Identity, Kind, Link, Network, Offer, Session, SessionError, session,
};

/// A room of clients that run as tasks of the current runtime. Dropping it ends them.
pub struct Party {
    /// The host, then the guests in order of arrival.
    pub seats: Vec<Seat>,
}

/// One member of a [`Party`].
pub struct Seat {
    /// Their client.
    pub client: Client,
    /// Their machine.
    pub host: Host,
}

impl Seat {
    /// A client on a new machine, not yet in a room, whose first room will run `session`.
    pub fn new(net: &Net, session: Box<dyn Session>) -> Self {
        let host = net.host();
        let mut session = Some(session);
        let used_up = || {
            session::from_fn(async |_| Err(SessionError("This seat has had its session.".into())))
        };
        let sessions = Box::new(move |_| session.take().unwrap_or_else(used_up));
        let (client, task) = Client::new(Config::new(Identity::generate(), sessions));
        tokio::spawn(task);
        Self { client, host }
    }

    /// This machine's player, by this name.
    pub fn profile(&self, name: &str) -> Profile {
        Profile::new(name, Network::Sim(self.host.clone()))
    }
}

impl Party {
    /// The first of `members` hosts and the rest join in turn. All press Ready, so the round starts
    /// once every session's offer allows.
    pub async fn gather<'a>(
        net: &Net,
        kind: Kind,
        members: impl IntoIterator<Item = (&'a str, Box<dyn Session>)>,
    ) -> Self {
        Self::gather_at_delay(net, kind, 0, members).await
    }

    /// The same, with the host asking for this frame delay.
    pub async fn gather_at_delay<'a>(
        net: &Net,
        kind: Kind,
        delay: u8,
        members: impl IntoIterator<Item = (&'a str, Box<dyn Session>)>,
    ) -> Self {
        let members: Vec<_> = members.into_iter().collect();
        let rule = StartRule::Ready(members.len() as u8);
        let mut seats = Vec::<Seat>::new();
        for (name, session) in members {
            let seat = Seat::new(net, session);
            let profile = seat.profile(name);
            seat.client.send(
                match seats.first().and_then(|host| host.client.view().room()?.invite.clone()) {
                    Some(invite) => Command::Join { invite, profile },
                    None => Command::Host {
                        kind,
                        rule,
                        audience: Audience::Invited,
                        profile: Profile { delay, ..profile },
                    },
                },
            );
            seat.client
                .wait_for(|view| {
                    view.room().is_some_and(|room| !room.is_host() || room.invite.is_some())
                        || !view.problems.is_empty()
                })
                .await;
            seat.client.send(Command::Ready(true));
            seats.push(seat);
        }
        Self { seats }
    }

    /// A started room of `count` members named p0, p1 and so on, and their links in place of sessions.
    pub async fn of_links(net: &Net, count: usize) -> (Self, Vec<Link>) {
        let names: Vec<_> = (0..count).map(|seat| format!("p{seat}")).collect();
        let (sessions, takers): (Vec<_>, Vec<_>) = names.iter().map(|_| link_taker()).unzip();
        let party =
            Self::gather(net, Kind::Psp, names.iter().map(String::as_str).zip(sessions)).await;
        let mut links = Vec::new();
        for taker in takers {
            links.extend(taker.await);
        }
        party.started().await;
        (party, links)
    }

    /// Waits until every member is in a round.
    pub async fn started(&self) {
        for seat in &self.seats {
            seat.client.wait_for(|view| view.room().is_some_and(|room| room.playing)).await;
        }
    }
}

/// A session that makes the default offer and hands out its link.
pub fn link_taker() -> (Box<dyn Session>, oneshot::Receiver<Link>) {
    let (give, take) = oneshot::channel();
    let session = session::from_fn(async |link: Link| {
        link.set_offer(Offer::default());
        give.send(link).ok();
        std::future::pending().await
    });
    (session, take)
}
