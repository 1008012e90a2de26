//! Homes behind real routers: nftables NAT, miniupnpd, coturn and a DHT of our own, in sealed network
//! namespaces. These tests need root and those packages, so they are ignored but for `.ci/run`.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod dht;
mod direct;
mod hub;
mod internet;
mod machine;
mod mapping;
#[path = "../support/player.rs"]
mod player;
mod punching;

use player::Player;

/// Waits until `player` reaches its peers in just these ways.
fn expect_routes(player: &mut Player, routes: &[&str]) {
    player.wait_for("stats", |stats| {
        let peers = stats["peers"].as_array().unwrap();
        peers.iter().map(|peer| &peer["route"]).eq(routes)
            && peers.iter().all(|peer| peer["loss"] != 1.0)
    });
}

/// Passes the guest's reply code to the host, as the players would.
fn pass_reply(guest: &mut Player, host: &mut Player) {
    let code = guest.wait_for_text("reply", "code", "");
    host.type_line(&format!("/reply {code}"));
}

fn expect_chat(from: &mut Player, to: &mut Player, line: &str) {
    from.type_line(line);
    to.wait_for_text("chat", "text", line);
}
