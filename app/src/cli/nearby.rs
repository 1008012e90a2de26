//! Listing the rooms on this LAN.

use std::time::Duration;

use anyhow::bail;
use farcouch_net::{Command, NearbyRoom, Network};
use serde_json::json;

use super::Context;
use super::arguments::Search;

pub fn list(search: &Search, context @ Context { output, .. }: &Context) -> anyhow::Result<()> {
    let (client, _network) = context.client()?;
    client.send(Command::LookNearby(Some(Network::Udp { ip: search.listen, port: 0 })));
    std::thread::sleep(Duration::from_secs(search.seconds.into()));
    let view = client.view();
    if let Some(problem) = view.problems.first() {
        bail!("{}", problem.message);
    }
    for NearbyRoom { host, game, members, seats, knock, .. } in &view.nearby {
        let fields = json!({ "host": host, "game": game, "members": members, "seats": seats, "invite": knock.to_string() });
        output.event("room", fields, &format!("{host}'s room, {game}, {members}/{seats}: {knock}"));
    }
    if view.nearby.is_empty() {
        output.notice(
            "No room is listed on this network. Its host must list it, or send you the invite.",
        );
    }
    Ok(())
}
