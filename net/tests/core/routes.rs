//! Guests talk directly, and through the host when they cannot.

use farcouch_net::reach::Route;
use farcouch_net::sim::{Conditions, Net, Party};
use farcouch_net::{MemberId, Way};

use crate::flow::{Flow, indices, transit};
use crate::{ms, pass, room_where};

#[tokio::test(start_paused = true)]
async fn guests_talk_directly() {
    let (party, links) = Party::of_links(&Net::new(Conditions::new(100, 0.0), 1), 3).await;
    room_where(&party.seats[1].client, |room| {
        room.peers.get(&MemberId(2)).is_some_and(|peer| peer.route == Route::Direct)
    })
    .await;
    let (_, arrivals) = Flow::at_60_hz(Way::Once, 100, 100).run(&links[1], &links[2], 1).await;
    assert_eq!(transit(&arrivals, 100), ms(50));
}

#[tokio::test(start_paused = true)]
async fn guests_who_never_meet_go_through_the_host() {
    let net = Net::new(Conditions::new(100, 0.0), 1);
    let (_host, _, invite) = crate::host(&net, "Kim").await;
    let (first, sender) = crate::join(&net, "Sam", &invite).await;
    let (second, receiver) = crate::call(&net, "Ada", &invite);
    net.set_blocked(&second.host, &first.host, true);
    let receiver = receiver.await;
    pass(100).await;
    for way in [Way::Stream, Way::Urgent, Way::Latest, Way::Once] {
        let (count, arrivals) = Flow::at_60_hz(way, 900, 900).run(&sender, &receiver, 1).await;
        assert_eq!((arrivals.len(), transit(&arrivals, 50)), (count, ms(100)), "{way:?}");
    }
    let room = room_where(&first.client, |_| true).await;
    assert_eq!(room.peers[&receiver.me()].route, Route::Host);
    assert_eq!(room.peers[&receiver.me()].quality.unwrap().rtt, ms(200));

    net.set_blocked(&second.host, &first.host, false);
    room_where(&first.client, |room| room.peers[&receiver.me()].route == Route::Direct).await;
}

#[tokio::test(start_paused = true)]
async fn nothing_is_lost_when_the_direct_route_fails_one_way_and_returns() {
    for way in [Way::Stream, Way::Urgent] {
        let net = Net::new(Conditions::new(100, 0.03).with_jitter(10), 1);
        let (party, links) = Party::of_links(&net, 3).await;
        let [_, one, other] = &party.seats[..] else { unreachable!() };
        let meddle = async {
            for blocked in [true, false] {
                pass(5000).await;
                assert_eq!(
                    one.client.view().room().unwrap().peers[&MemberId(2)].route == Route::Direct,
                    blocked
                );
                net.set_blocked(&one.host, &other.host, blocked);
            }
        };
        let flow = Flow::at_60_hz(way, 100, 100);
        let ((count, arrivals), ()) = tokio::join!(flow.run(&links[1], &links[2], 14), meddle);
        assert_eq!(indices(&arrivals), Vec::from_iter(0..count), "{way:?}");
        assert!(transit(&arrivals, 100) < ms(2000), "{way:?}");
        assert!(one.client.view().room().unwrap().peers[&MemberId(2)].route == Route::Direct);
    }
}
