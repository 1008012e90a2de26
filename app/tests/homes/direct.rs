//! Addresses that work as they are: the LAN, and IPv6.

use crate::internet::{Internet, Pair, Router};
use crate::{expect_chat, expect_routes, pass_reply};

#[test]
#[ignore = "needs root and routers' packages"]
fn two_behind_one_router_meet_on_the_lan_despite_a_dead_second_interface() {
    let internet = Internet::new();
    let home = internet.home(Router::Hard);
    let [one, other] = [home.computer(), home.computer()];
    one.0.run("ip link add dead up type veth peer name end; ip link set end up; ip addr add 10.9.9.9/24 dev dead");
    let mut host = one.host(&[]);
    expect_routes(&mut other.join(&mut host, &[]), &["direct"]);
}

#[test]
#[ignore = "needs root and routers' packages"]
fn another_room_at_the_same_private_address_is_not_taken_for_the_host() {
    let internet = Internet::new();
    let homes = [Router::Easy; 2].map(|router| internet.home(router));
    let (far, neighbour, own) = (homes[0].computer(), homes[1].computer(), homes[1].computer());
    let (_hub, hub) = internet.hub();
    let mut wrong = neighbour.host(&["--port", "5000", "--lan"]);
    wrong.invite();
    let mut host = far.host(&["--port", "5000", "--hub", &hub]);
    let mut guest = own.join(&mut host, &[]);
    guest.wait("started");
    expect_chat(&mut guest, &mut host, "the right room");
    wrong.type_line("/quit");
    wrong.wait("ended");
    assert!(wrong.events.iter().all(|event| event["members"][1].is_null()));
}

#[test]
#[ignore = "needs root and routers' packages"]
fn ipv6_opens_once_both_sides_send() {
    let pair = Pair::new([Router::Hard; 2]);
    for (home, computer) in pair.homes.iter().zip(&pair.computers) {
        pair.internet.add_ipv6(home, computer);
    }
    let (mut host, mut guest) = pair.meet(&[]);
    pass_reply(&mut guest, &mut host);
    expect_routes(&mut guest, &["direct"]);
}

#[test]
#[ignore = "needs root and routers' packages"]
fn with_lan_nothing_but_the_other_player_is_contacted() {
    let internet = Internet::new();
    let home = internet.home(Router::Easy);
    let [one, other] = [home.computer(), home.computer()];
    let count = "nft add table ip watch
        nft add chain ip watch out '{ type filter hook output priority 0; }'
        nft add rule ip watch out ip daddr != '{ 192.168.1.2, 192.168.1.3, 127.0.0.0/8 }' counter";
    let contacted_others = |computer: &crate::internet::Computer| {
        !computer.0.run("nft list table ip watch").contains("packets 0 ")
    };
    for computer in [&one, &other] {
        computer.0.run(count);
    }
    let mut host = one.host(&["--lan"]);
    expect_routes(&mut other.join(&mut host, &["--lan"]), &["direct"]);
    assert!(!contacted_others(&one) && !contacted_others(&other));
    other.run(&["check"]).wait("check");
    assert!(contacted_others(&other));
}
