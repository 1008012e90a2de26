//! Rooms and the transport, as real clients over a simulated network in virtual time.

#![allow(clippy::unwrap_used)]

mod admission;
mod congestion;
mod flow;
mod game_mode;
mod hub;
mod moderation;
mod nearby;
mod outages;
mod rooms;
mod routes;
mod ways;

use std::time::Duration;

use farcouch_net::client::{Happening, RoomView};
use farcouch_net::room::StartRule;
use farcouch_net::sim::{Net, Seat, link_taker};
use farcouch_net::{Client, Command, Invite, Kind, Link, View};

const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

async fn pass(milliseconds: u64) {
    tokio::time::sleep(ms(milliseconds)).await;
}

/// Waits for a view that `fits`, for two virtual minutes at most.
async fn until(client: &Client, fits: impl FnMut(&View) -> bool) -> std::sync::Arc<View> {
    let found = tokio::time::timeout(ms(120_000), client.wait_for(fits)).await;
    found.unwrap_or_else(|_| panic!("it never came to that: {:#?}", client.view().log))
}

async fn room_where(client: &Client, fits: impl Fn(&RoomView) -> bool) -> RoomView {
    until(client, |view| view.room().is_some_and(&fits)).await.room().unwrap().clone()
}

fn happenings(client: &Client) -> Vec<Happening> {
    client.view().log.iter().map(|entry| entry.what.clone()).collect()
}

fn problems(client: &Client) -> Vec<String> {
    client.view().problems.iter().map(|problem| problem.message.clone()).collect()
}

/// Why the client is out of its room, and whether that is a failure.
async fn closing(client: &Client) -> (String, bool) {
    let closed = |view: &View| match &view.log.back()?.what {
        Happening::Closed { reason, failed } => Some((reason.clone(), *failed)),
        _ => None,
    };
    closed(&*until(client, |view| closed(view).is_some()).await).unwrap()
}

async fn host(net: &Net, name: &str) -> (Seat, Link, Invite) {
    let (session, link) = link_taker();
    let seat = Seat::new(net, session);
    let profile = seat.profile(name);
    seat.client.send(Command::Host {
        kind: Kind::Psp,
        rule: StartRule::EveryoneReady,
        audience: Default::default(),
        profile,
    });
    let invite = room_where(&seat.client, |room| room.invite.is_some()).await.invite.unwrap();
    (seat, link.await.unwrap(), invite)
}

/// Sets out to join, without waiting for the outcome.
fn call(net: &Net, name: &str, invite: &Invite) -> (Seat, impl Future<Output = Link> + use<>) {
    let (session, link) = link_taker();
    let seat = Seat::new(net, session);
    seat.client.send(Command::Join { invite: invite.clone(), profile: seat.profile(name) });
    (seat, async { link.await.unwrap() })
}

async fn join(net: &Net, name: &str, invite: &Invite) -> (Seat, Link) {
    let (seat, link) = call(net, name, invite);
    room_where(&seat.client, |_| true).await;
    (seat, link.await)
}
