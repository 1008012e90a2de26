//! The reply passed through a DHT, so that one paste is enough.

use crate::internet::{Pair, Router};
use crate::{expect_chat, expect_routes, pass_reply};

#[test]
#[ignore = "needs root and routers' packages"]
fn one_paste_is_enough_also_after_a_stale_record_and_for_two_at_once() {
    let pair = Pair::new([Router::Hospitable; 2]);
    let (_dht, node) = pair.internet.dht();
    let options = ["--dht", "--dht-node", &node];
    let (mut host, mut first) = pair.meet(&options);
    expect_routes(&mut first, &["direct"]);
    first.type_line("/quit");
    first.exit_status();

    let other_home = pair.internet.home(Router::Easy);
    let other = other_home.computer();
    for guest in
        &mut [&pair.computers[1], &other].map(|computer| computer.join(&mut host, &options))
    {
        expect_routes(guest, &["direct", "direct"]);
    }
}

#[test]
#[ignore = "needs root and routers' packages"]
fn with_the_nodes_down_or_without_consent_the_reply_code_remains() {
    for consents in [true, false] {
        let pair = Pair::new([Router::Easy; 2]);
        let (dht, node) = pair.internet.dht();
        let _kept = (!consents).then_some(dht);
        let (mut host, mut guest) = pair
            .meet(&[&["--dht-node", &node][..], if consents { &["--dht"] } else { &[] }].concat());
        guest.wait_for_text("problem", "message", "only once it has your reply code");
        pass_reply(&mut guest, &mut host);
        expect_routes(&mut guest, &["direct"]);
    }
}

#[test]
#[ignore = "needs root and routers' packages"]
fn a_home_whose_public_address_changes_is_found_again() {
    for mover in [0, 1] {
        let pair = Pair::new([Router::Easy; 2]);
        let (_dht, node) = pair.internet.dht();
        let (mut host, mut guest) = pair.meet(&["--dht", "--dht-node", &node]);
        guest.wait("started");
        let (old, number) = (pair.homes[mover].public_address(), pair.homes[mover].number);
        pair.homes[mover].router.run(&format!(
            "ip addr del {old}/24 dev wan; ip addr add {old}2/24 dev wan; ip route add default via 45.0.{number}.1"
        ));
        expect_chat(&mut guest, &mut host, "from my new address");
        assert!(!host.events.iter().any(|event| event["event"] == "ended"));
    }
}
