//! Silence is named, and play resumes the moment it ends.

use farcouch_net::client::Happening;
use farcouch_net::sim::{Conditions, Net, Party};
use farcouch_net::{Command, Event, MemberId, Way, clock};

use crate::flow::{Flow, indices, transit};
use crate::{closing, happenings, ms, pass, problems, room_where, until};

#[tokio::test(start_paused = true)]
async fn a_silent_peer_is_named_within_three_seconds_until_it_is_back() {
    let net = Net::new(Conditions::new(100, 0.0), 1);
    let (party, links) = Party::of_links(&net, 2).await;
    let host = &party.seats[0].client;
    net.black_out(ms(5000));
    pass(2999).await;
    assert!(problems(host)[0].starts_with("p1 has gone silent"));
    assert!(problems(&party.seats[1].client)[0].starts_with("p0 has gone silent"));
    until(host, |view| view.problems.is_empty()).await;
    let events: Vec<_> = std::iter::from_fn(|| links[0].try_next()).collect();
    assert!(events.ends_with(&[Event::Silent(MemberId(1)), Event::Resumed(MemberId(1))]));
}

#[tokio::test(start_paused = true)]
async fn fresh_data_flows_within_200_ms_of_an_outage() {
    let flows = [(Way::Latest, 900), (Way::Latest, 10_240), (Way::Once, 1000), (Way::Urgent, 8)];
    for ((way, size), outage) in flows.into_iter().zip([5, 5, 20, 5]) {
        // Two guests, whose route falls back on the host meanwhile.
        let net = Net::new(Conditions::new(100, 0.0), 1);
        let (_party, links) = Party::of_links(&net, 3).await;
        for (from, to) in [(0, 1), (1, 2)] {
            let cut = async {
                pass(1000).await;
                net.black_out(ms(outage * 1000));
                clock::now() + ms(outage * 1000)
            };
            let flow = Flow::at_60_hz(way, size, size);
            let ((_, arrivals), over) =
                tokio::join!(flow.run(&links[from], &links[to], outage + 2), cut);
            let first_fresh = arrivals.iter().find(|arrival| arrival.sent >= over).unwrap();
            assert!(
                first_fresh.came - over < ms(200),
                "{way:?} of {size} bytes: {:?}",
                first_fresh.came - over
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn chat_and_streams_sent_into_a_long_outage_arrive_once() {
    let net = Net::new(Conditions::new(100, 0.02), 1);
    let (party, links) = Party::of_links(&net, 2).await;
    net.black_out(ms(58_000));
    party.seats[1].client.send(Command::Chat("still there?".into()));
    let flow = Flow { gap: ms(500), ..Flow::at_60_hz(Way::Stream, 300, 300) };
    let (count, arrivals) = flow.run(&links[1], &links[0], 60).await;
    assert_eq!(indices(&arrivals), Vec::from_iter(0..count));
    let chat = happenings(&party.seats[0].client)
        .into_iter()
        .filter(|what| matches!(what, Happening::Chat { .. }));
    assert_eq!(chat.count(), 1);
}

#[tokio::test(start_paused = true)]
async fn an_endless_outage_frees_the_seat_and_tells_both_sides() {
    let net = Net::new(Conditions::new(100, 0.0), 1);
    let (party, _links) = Party::of_links(&net, 2).await;
    net.black_out(ms(1_000_000));
    let (reason, failed) = closing(&party.seats[1].client).await;
    assert!(failed && reason.starts_with("The connection to p0 is lost"), "{reason}");
    let host = &party.seats[0].client;
    room_where(host, |room| room.roster.members.len() == 1).await;
    assert!(happenings(host).contains(&Happening::RoundEnded("p1 lost the connection.".into())));
    assert_eq!(problems(host), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn after_a_40_second_outage_the_room_is_whole_within_two_seconds() {
    let net = Net::new(Conditions::new(100, 0.02), 1);
    let (party, _links) = Party::of_links(&net, 4).await;
    pass(3000).await;
    net.black_out(ms(40_000));
    pass(42_000).await;
    for seat in &party.seats {
        let room = room_where(&seat.client, |_| true).await;
        assert_eq!(room.peers.values().filter(|peer| !peer.silent).count(), 3);
    }
}

#[tokio::test(start_paused = true)]
async fn whoever_changes_address_keeps_their_seat_and_loses_nothing() {
    for mover in 0..3 {
        let (party, links) = Party::of_links(&Net::new(Conditions::new(100, 0.02), 1), 3).await;
        let moving = async {
            pass(2000).await;
            party.seats[mover].host.move_house();
        };
        let flow = Flow::at_60_hz(Way::Urgent, 8, 8);
        let ((count, arrivals), ()) =
            tokio::join!(flow.run(&links[mover], &links[(mover + 1) % 3], 8), moving);
        assert_eq!(indices(&arrivals), Vec::from_iter(0..count), "when member {mover} moves");
        assert!(transit(&arrivals, 100) < ms(3000), "{:?}", transit(&arrivals, 100));
    }
}
