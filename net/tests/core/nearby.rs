//! Rooms listed on the LAN, here on loopback alone.

use farcouch_net::client::{Config, Phase, Profile};
use farcouch_net::room::StartRule;
use farcouch_net::sim::link_taker;
use farcouch_net::{Client, Command, Identity, Kind, Network};

use crate::{closing, room_where, until};

fn player(name: &str) -> (Client, Profile) {
    let (client, task) =
        Client::new(Config::new(Identity::generate(), Box::new(|_| link_taker().0)));
    tokio::spawn(task);
    (client, Profile::new(name, Network::LOOPBACK))
}

#[tokio::test]
#[ignore = "multicast DNS needs a network namespace of its own"]
async fn a_listed_room_is_found_and_entered_only_on_the_hosts_word() {
    let interfaces = if_addrs::get_if_addrs().unwrap();
    assert!(interfaces.iter().all(if_addrs::Interface::is_loopback), "run this through .ci/run");
    let name = "キム";
    let (kim, profile) = player(name);
    kim.send(Command::Host {
        kind: Kind::GameBoy,
        rule: StartRule::EveryoneReady,
        audience: Default::default(),
        profile,
    });
    kim.send(Command::SetListed(true));
    let (sam, profile) = player("Sam");
    sam.send(Command::LookNearby(Some(Network::LOOPBACK)));
    let view = until(&sam, |view| view.nearby.iter().any(|room| room.host == name)).await;
    let listed = view.nearby.iter().find(|room| room.host == name).unwrap();
    assert_eq!((listed.kind, listed.members, listed.seats), (Kind::GameBoy, 1, 16));
    let knock = Command::Join { invite: listed.knock.clone(), profile };

    for admit in [false, true] {
        sam.send(knock.clone());
        until(&sam, |view| matches!(view.phase, Phase::Knocking)).await;
        let room = room_where(&kim, |room| !room.knocks.is_empty()).await;
        assert_eq!((room.roster.members.len(), &*room.knocks[0].name), (1, "Sam"));
        kim.send(Command::AnswerKnock { number: room.knocks[0].number, admit });
        if admit {
            assert!(room_where(&sam, |_| true).await.roster.listed);
        } else {
            assert_eq!(closing(&sam).await.0, "The host did not let you in.");
        }
    }

    kim.send(Command::SetListed(false));
    room_where(&kim, |room| !room.roster.listed).await;
    let (ada, profile) = player("Ada");
    ada.send(Command::Join { invite: listed.knock.clone(), profile });
    assert_eq!(closing(&ada).await.0, "The host did not let you in.");
}
