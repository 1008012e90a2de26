//! The orders that a hub's owner can give.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::protocol::FromHub;
use super::registry::{Entry, Registry, Role, User};
use crate::pasted::BASE32;
use crate::room::likeness;
use crate::transport::Farewell;

const HELP: &str = "Orders: users, say TEXT, kick NAME, mute NAME, unmute NAME, ban NAME, unban NAME, bans. \
    A user without a name is #NUMBER, as `users` shows.";

/// Someone who is kept out, by their key and by their address.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ban {
    name: String,
    key: String,
    address: IpAddr,
}

impl Ban {
    pub(super) fn covers(&self, user: &User) -> bool {
        self.address == user.ip || self.key == BASE32.encode(&user.key.0)
    }
}

/// Carries out one line, and returns the answer.
pub(super) fn obey(registry: &mut Registry, line: &str) -> String {
    let (order, argument) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
    let (order, argument) = (order.to_lowercase(), argument.trim());
    match &*order {
        "users" => {
            let row = |(id, entry): (_, &Entry)| {
                let role = match entry.role {
                    Role::Lobby { .. } => "lobby",
                    Role::Host { .. } => "host",
                    Role::Guest { .. } | Role::Asker { .. } => "guest",
                };
                format!(
                    "#{id} {role} {} {}\n",
                    entry.user.ip,
                    registry.name_of(entry).unwrap_or_default()
                )
            };
            format!(
                "{}{} connected.",
                registry.users.iter().map(row).collect::<String>(),
                registry.users.len()
            )
        }
        "bans" => {
            let rows =
                registry.policy.bans.iter().map(|ban| format!("{} {}\n", ban.address, ban.name));
            format!("{}{} banned.", rows.collect::<String>(), registry.policy.bans.len())
        }
        "say" => {
            registry
                .tell_lobby(&FromHub::Notice(crate::room::one_line(argument, super::MAX_HUB_CHAT)));
            "Said.".into()
        }
        "unban" => lift(&mut registry.policy.bans, argument),
        "unmute" => lift(&mut registry.muted, argument),
        "kick" | "ban" | "mute" => match find(registry, argument) {
            Some(target) => punish(registry, &order, target),
            None => format!("Nobody here is called \"{argument}\"."),
        },
        _ => HELP.into(),
    }
}

fn find(registry: &Registry, name: &str) -> Option<Ban> {
    let by_number =
        registry.users.iter().find(|(id, _)| name == format!("#{id}")).map(|(_, entry)| entry);
    let is_named =
        |entry: &&Entry| registry.name_of(entry).is_some_and(|own| likeness(own) == likeness(name));
    let Entry { user, .. } = by_number.or_else(|| registry.users.values().find(is_named))?;
    Some(Ban { name: name.into(), key: BASE32.encode(&user.key.0), address: user.ip })
}

fn punish(registry: &mut Registry, order: &str, target: Ban) -> String {
    if order == "mute" {
        registry.muted.push(target);
        return "Muted.".into();
    }
    let is_ban = order == "ban";
    // A kick spares others at the same address.
    let is_hit = |user: &User| {
        if is_ban { target.covers(user) } else { target.key == BASE32.encode(&user.key.0) }
    };
    let hit: Vec<_> =
        registry.users.iter().filter(|(_, entry)| is_hit(&entry.user)).map(|(id, _)| *id).collect();
    for id in hit {
        registry.remove(id, if is_ban { &Farewell::Banned } else { &Farewell::Kicked });
    }
    registry.policy.bans.extend(is_ban.then_some(target));
    if is_ban { "Banned." } else { "Kicked." }.into()
}

fn lift(list: &mut Vec<Ban>, name: &str) -> String {
    let lifted = list
        .extract_if(.., |ban| {
            likeness(&ban.name) == likeness(name) || ban.address.to_string() == name
        })
        .count();
    if lifted > 0 { "Lifted.".into() } else { format!("There is none for \"{name}\".") }
}
