//! Both sides sending at once, with a reply code to tell the host where.

use std::time::{Duration, Instant};

use crate::internet::{Internet, Pair, Router};
use crate::{expect_chat, expect_routes, pass_reply};

#[test]
#[ignore = "needs root and routers' packages"]
fn a_reply_code_opens_two_routers_even_if_they_take_what_comes_unasked() {
    for router in [Router::Easy, Router::Hospitable] {
        let pair = Pair::new([router; 2]);
        let (mut host, mut guest) = pair.meet(&[]);
        pass_reply(&mut guest, &mut host);
        expect_routes(&mut guest, &["direct"]);
    }
}

#[test]
#[ignore = "needs root and routers' packages"]
fn a_guest_behind_a_carriers_nat_gets_through_both() {
    let internet = Internet::new();
    let (home, (far_home, _carrier)) =
        (internet.home(Router::Hospitable), internet.home_behind(Router::Easy, Router::Easy));
    let (near, far) = (home.computer(), far_home.computer());
    let mut host = near.host(&[]);
    let mut guest = far.join(&mut host, &[]);
    pass_reply(&mut guest, &mut host);
    expect_routes(&mut guest, &["direct"]);
}

#[test]
#[ignore = "needs root and routers' packages"]
fn a_hard_router_is_named_within_15_seconds_and_a_hub_offered() {
    use Router::{Easy, Hard};
    std::thread::scope(|scope| {
        for (routers, to_guest, to_host) in [
            ([Hard, Easy], "The host's router changes", "Your router changes"),
            ([Easy, Hard], "Your router changes", "The guest's router changes"),
            ([Hard, Hard], "Both routers", "Both routers"),
        ] {
            scope.spawn(move || {
                let pair = Pair::new(routers);
                let (mut host, mut guest) = pair.meet(&[]);
                let start = Instant::now();
                pass_reply(&mut guest, &mut host);
                assert!(guest.wait_for_text("problem", "message", to_guest).contains("hub"));
                assert!(start.elapsed() < Duration::from_secs(15));
                assert!(host.wait_for_text("problem", "message", to_host).contains("hub"));
                assert!(guest.process.try_wait().unwrap().is_none(), "the guest gave up");
            });
        }
    });
}

#[test]
#[ignore = "needs root and routers' packages"]
fn a_reply_pasted_after_several_timeouts_still_works_and_a_cut_one_is_named() {
    let pair = Pair::new([Router::Easy; 2]);
    pair.homes.iter().for_each(|home| home.forget_after(7));
    let (mut host, mut guest) = pair.meet(&[]);
    let code = guest.wait_for_text("reply", "code", "");
    host.type_line(&format!("/reply {}", &code[..code.len() - 9]));
    host.wait_for_text("problem", "message", "That reply code is cut short");
    guest.wait_for_text("problem", "message", "only once it has your reply code");
    std::thread::sleep(Duration::from_secs(15));
    host.type_line(&code);
    expect_routes(&mut guest, &["direct"]);
}

#[test]
#[ignore = "needs root and routers' packages"]
fn two_in_one_house_and_one_elsewhere_all_talk_directly() {
    let pair = Pair::new([Router::Hospitable; 2]);
    let housemate = pair.homes[0].computer();
    let (mut host, mut far) = pair.meet(&[]);
    let mut near = housemate.join(&mut host, &[]);
    pass_reply(&mut far, &mut host);
    for player in [&mut host, &mut near, &mut far] {
        expect_routes(player, &["direct", "direct"]);
    }
}

#[test]
#[ignore = "needs root and routers' packages"]
fn play_resumes_after_an_outage_that_outlasts_the_routers_memory() {
    let pair = Pair::new([Router::Easy; 2]);
    pair.homes.iter().for_each(|home| home.forget_after(7));
    let (mut host, mut guest) = pair.meet(&[]);
    pass_reply(&mut guest, &mut host);
    guest.wait("started");
    pair.internet.backbone.run("sysctl -qw net.ipv4.ip_forward=0");
    guest.type_line("typed meanwhile");
    guest.wait_for_text("problem", "message", "Kim has gone silent");
    std::thread::sleep(Duration::from_secs(10));
    pair.internet.backbone.run("sysctl -qw net.ipv4.ip_forward=1");
    expect_chat(&mut guest, &mut host, "back");
    assert_eq!(host.events.iter().filter(|event| event["text"] == "typed meanwhile").count(), 1);
}
