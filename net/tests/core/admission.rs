//! Nobody gets in without the invite.

use farcouch_net::reach::Route;
use farcouch_net::room::{MAX_MEMBERS, StartRule};
use farcouch_net::sim::{Conditions, Net, Party, Seat, link_taker};
use farcouch_net::{Command, Kind, Network, Offer, clock};

use crate::{call, closing, host, join, ms, pass, room_where};

fn net() -> Net {
    Net::new(Conditions::new(40, 0.0), 1)
}

#[tokio::test(start_paused = true)]
async fn sixteen_fit_and_all_meet_but_the_seventeenth_is_told_that_it_is_full() {
    let net = net();
    let (party, _links) = Party::of_links(&net, MAX_MEMBERS.into()).await;
    for seat in &party.seats {
        room_where(&seat.client, |room| {
            room.peers.values().filter(|peer| peer.route == Route::Direct).count() == 15
        })
        .await;
    }
    let invite = room_where(&party.seats[0].client, |_| true).await.invite.unwrap();
    let (late, _) = call(&net, "Late", &invite);
    assert!(closing(&late.client).await.0.starts_with("That room is full"));
}

#[tokio::test(start_paused = true)]
async fn the_hosts_game_sets_the_number_of_seats() {
    let net = net();
    let (_kim, link, invite) = host(&net, "Kim").await;
    link.set_offer(Offer { seats: 2, ..Offer::default() });
    let _sam = join(&net, "Sam", &invite).await;
    let (ada, _) = call(&net, "Ada", &invite);
    assert!(closing(&ada.client).await.0.starts_with("That room is full"));
}

#[tokio::test(start_paused = true)]
async fn an_invite_dies_with_its_room() {
    let net = net();
    let kim = crate::moderation::regular(&net);
    let open = Command::Host {
        kind: Kind::Psp,
        rule: StartRule::EveryoneReady,
        audience: Default::default(),
        profile: kim.profile("Kim"),
    };
    kim.client.send(open.clone());
    let old = room_where(&kim.client, |_| true).await.invite;
    kim.client.send(open);
    room_where(&kim.client, |room| room.invite.is_some() && room.invite != old).await;

    let (sam, _) = call(&net, "Sam", &old.unwrap());
    let (reason, failed) = closing(&sam.client).await;
    assert!(failed && reason.starts_with("That invite is for a room that has closed"), "{reason}");
    assert_eq!(kim.client.view().room().unwrap().roster.members.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn another_machine_at_the_hosts_address_is_not_taken_for_it() {
    let net = net();
    let (kim, _, invite) = host(&net, "Kim").await;
    kim.client.send(Command::Leave);
    closing(&kim.client).await;
    let impostor = Seat::new(&net, link_taker().0);
    let mut profile = impostor.profile("Kim");
    profile.network = Network::Sim(kim.host.clone());
    impostor.client.send(Command::Host {
        kind: Kind::Psp,
        rule: StartRule::EveryoneReady,
        audience: Default::default(),
        profile,
    });
    pass(10).await;

    let (sam, _) = call(&net, "Sam", &invite);
    assert!(closing(&sam.client).await.0.contains("does not answer"));
    assert_eq!(impostor.client.view().room().unwrap().roster.members.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_host_who_does_not_answer_gets_a_verdict_and_cancel_works_at_once() {
    let net = net();
    let (_kim, _, invite) = host(&net, "Kim").await;
    net.black_out(ms(100_000));
    let start = clock::now();
    let [(patient, _), (hasty, _)] = ["Sam", "Ada"].map(|name| call(&net, name, &invite));
    pass(1000).await;
    hasty.client.send(Command::Leave);
    assert!(!closing(&hasty.client).await.1);
    assert_eq!(clock::now() - start, ms(1000));
    assert!(closing(&patient.client).await.0.contains("does not answer"));
    assert!(clock::now() - start < ms(15_000));
}
