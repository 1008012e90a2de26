//! Passwords, seat limits, bans, mutes and floods.

use farcouch_net::client::{Config, Happening, Profile};
use farcouch_net::sim::{Conditions, Net, Party, Seat, link_taker};
use farcouch_net::{Client, Command, Identity, Offer};

use crate::{call, closing, happenings, host, join, pass, problems, room_where};

fn net() -> Net {
    Net::new(Conditions::new(40, 0.0), 1)
}

/// A player who can enter any number of rooms.
pub fn regular(net: &Net) -> Seat {
    let (client, task) =
        Client::new(Config::new(Identity::generate(), Box::new(|_| link_taker().0)));
    tokio::spawn(task);
    Seat { client, host: net.host() }
}

#[tokio::test(start_paused = true)]
async fn a_password_is_asked_even_of_the_invited_and_cannot_be_guessed_quickly() {
    let net = net();
    let (kim, _, invite) = host(&net, "Kim").await;
    kim.client.send(Command::SetPassword(Some("swordfish".into())));
    let attempt = |password: Option<&str>| {
        let sam = regular(&net);
        let profile = Profile { password: password.map(Into::into), ..sam.profile("Sam") };
        sam.client.send(Command::Join { invite: invite.clone(), profile });
        sam
    };
    for password in [None, Some("Swordfish")] {
        let sam = attempt(password);
        assert!(
            closing(&sam.client).await.0.contains("wants a password")
                && sam.client.view().wants_password
        );
    }
    assert!(room_where(&attempt(Some(" swordfish\n")).client, |_| true).await.roster.locked);

    let guessers: Vec<_> = (0..50).map(|_| attempt(Some("guess"))).collect();
    pass(2000).await;
    assert!(
        guessers.iter().filter(|sam| problems(&sam.client)[0].starts_with("Too many")).count()
            >= 10
    );
}

#[tokio::test(start_paused = true)]
async fn the_host_can_limit_the_seats() {
    let net = net();
    let (kim, _, invite) = host(&net, "Kim").await;
    kim.client.send(Command::LimitSeats(2));
    let _sam = join(&net, "Sam", &invite).await;
    assert!(closing(&call(&net, "Ada", &invite).0.client).await.0.starts_with("That room is full"));
    kim.client.send(Command::LimitSeats(3));
    assert_eq!(
        room_where(&join(&net, "Ada", &invite).await.0.client, |_| true).await.roster.seats(),
        3
    );
}

#[tokio::test(start_paused = true)]
async fn a_ban_keeps_its_player_out_and_renews_the_invite() {
    let net = net();
    let (kim, _, old) = host(&net, "Kim").await;
    let sam = regular(&net);
    sam.client.send(Command::Join { invite: old.clone(), profile: sam.profile("Sam") });
    kim.client.send(Command::Ban(room_where(&sam.client, |_| true).await.me));
    assert_eq!(closing(&sam.client).await.0, "Kim banned you from the room.");

    let new =
        room_where(&kim.client, |room| room.invite.as_ref() != Some(&old)).await.invite.unwrap();
    assert!(
        happenings(&kim.client).contains(&Happening::Hosting { invite: new.clone(), code: None })
    );
    assert!(closing(&call(&net, "Sam's new key", &old).0.client).await.0.contains("was renewed"));
    sam.client.send(Command::Join { invite: new.clone(), profile: sam.profile("Someone else") });
    pass(1000).await;
    assert_eq!(closing(&sam.client).await.0, "The host has banned you from that room.");
    join(&net, "Ada", &new).await;
}

#[tokio::test(start_paused = true)]
async fn a_muted_member_is_told_and_not_heard() {
    let net = net();
    let (kim, _, invite) = host(&net, "Kim").await;
    let (sam, link) = join(&net, "Кim", &invite).await;
    for (muted, line) in [(true, "unheard"), (false, "heard")] {
        kim.client.send(Command::Mute(link.me(), muted));
        sam.client.send(Command::Chat(line.into()));
        pass(500).await;
        assert_eq!(
            problems(&sam.client).iter().any(|problem| problem.contains("muted you")),
            muted
        );
    }
    let mut chat = happenings(&kim.client);
    chat.retain(|what| matches!(what, Happening::Chat { .. }));
    assert_eq!(chat, [Happening::Chat { from: "Кim (2)".into(), text: "heard".into() }]);
}

#[tokio::test(start_paused = true)]
async fn a_guest_who_keeps_changing_a_large_offer_cannot_swamp_the_others() {
    let (party, links) = Party::of_links(&net(), 3).await;
    for change in 0..1200 {
        let details = vec![0; 10_000].into();
        links[1].set_offer(Offer { game: change.to_string(), details, ..Offer::default() });
        pass(50).await;
    }
    assert!(party.seats[0].host.traffic().bytes < 6_000_000, "{:?}", party.seats[0].host.traffic());
    room_where(&party.seats[2].client, |room| {
        room.roster.members[1].offer.as_ref().unwrap().game == "1199"
    })
    .await;
}
