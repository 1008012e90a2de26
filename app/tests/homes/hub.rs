//! A real hub between real routers.

use std::io::Write;
use std::net::Ipv4Addr;

use tempfile::TempDir;

use crate::internet::{Pair, Router};
use crate::{expect_chat, expect_routes};

#[test]
#[ignore = "needs root and routers' packages"]
fn two_hard_routers_are_relayed_and_labelled_so() {
    let pair = Pair::new([Router::Hard; 2]);
    let (_hub, hub) = pair.internet.hub();
    let mut host = pair.computers[0].host(&["--hub", &hub]);
    let code = host.wait_for_text("hosting", "code", "");
    let mut guest = pair.computers[1].run(&["join", &code, "--hub", &hub, "--ready"]);
    guest.wait("started");
    expect_routes(&mut guest, &["hub"]);
    expect_routes(&mut host, &["hub"]);
}

#[test]
#[ignore = "needs root and routers' packages"]
fn in_a_relay_only_room_no_packet_shows_the_other_players_address() {
    // The second run shows that the capture would have found it.
    for (options, is_hidden) in [(&["--relay-only"][..], true), (&[], false)] {
        let pair = Pair::new([Router::Easy; 2]);
        let ((_hub, hub), files) = (pair.internet.hub(), TempDir::new().unwrap());
        let file = |side: usize| files.path().join(side.to_string());
        let _captures = [0, 1].map(|side| {
            pair.computers[side].0.start(&format!(
                "exec tcpdump -i eth --immediate-mode -U -w - > {}",
                file(side).display()
            ))
        });
        for computer in &pair.computers {
            computer.0.wait_until("ss --packet", |sockets| sockets.contains("eth"));
        }
        let mut host = pair.computers[0].host(&[&["--hub", &hub], options].concat());
        let mut guest = pair.computers[1].join(&mut host, &[]);
        expect_routes(&mut guest, &[if is_hidden { "hub" } else { "direct" }]);
        guest.forget();
        guest.wait("stats");
        expect_chat(&mut guest, &mut host, "a secret that the hub must not read");
        for side in [0, 1] {
            let capture = std::fs::read(file(side)).unwrap();
            let holds = |bytes: &[u8]| capture.windows(bytes.len()).any(|window| window == bytes);
            let other = pair.homes[1 - side].public_address().parse::<Ipv4Addr>().unwrap();
            assert_eq!(holds(&other.octets()), !is_hidden);
            assert!(!holds(b"a secret"));
        }
    }
}

#[test]
#[ignore = "needs root and routers' packages"]
fn a_game_that_the_hub_introduced_goes_direct_and_outlives_it() {
    let pair = Pair::new([Router::Hospitable; 2]);
    let (daemon, hub) = pair.internet.hub();
    let (mut host, mut guest) = pair.meet(&["--hub", &hub, "--lan"]);
    expect_routes(&mut guest, &["direct"]);
    expect_routes(&mut host, &["direct"]);
    drop(daemon);
    expect_chat(&mut guest, &mut host, "still here");

    host.forget();
    let (_daemon, restarted) = pair.internet.hub();
    assert_eq!(restarted, hub);
    host.wait_for_text("hosting", "code", "");
}

#[test]
#[ignore = "needs root and routers' packages"]
fn the_lobby_lists_rooms_carries_chat_and_challenges_and_obeys_its_owner() {
    let pair = Pair::new([Router::Hard; 2]);
    let (mut daemon, hub) = pair.internet.hub();
    let mut lobby = pair.computers[1].run(&["lobby", "--hub", &hub, "--name", "Sam"]);
    lobby.type_line("anyone for a game?");
    lobby.wait_for_text("chat", "text", "anyone");

    for (option, event, invite) in
        [("--public", "lobby", "/rooms/0/invite"), ("--challenge=sam", "challenge", "/invite")]
    {
        let _host = pair.computers[0].host(&["--hub", &hub, option, "--password", "sesame"]);
        let listed = lobby.wait_for(event, |event| event.pointer(invite).is_some());
        let invite = listed.pointer(invite).unwrap().as_str().unwrap();
        let mut guest = crate::Player::run_in(
            &lobby.data_dir,
            pair.computers[1].0.command(crate::player::CLI).args([
                "join",
                invite,
                "--lan",
                "--password",
                "sesame",
            ]),
        );
        expect_routes(&mut guest, &["hub"]);
    }
    writeln!(daemon.0.stdin.as_mut().unwrap(), "ban Sam").unwrap();
    lobby.wait_for_text("problem", "message", "has banned you");
    drop(daemon);
    let _daemon = pair.internet.hub();
    pair.computers[1].run(&["lobby", "--hub", &hub]).wait_for_text(
        "problem",
        "message",
        "has banned you",
    );
}
