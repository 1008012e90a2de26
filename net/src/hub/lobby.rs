//! Who and what a hub shows, kept the same at both ends by sending the changes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::HubAddress;
use crate::room::{Fingerprint, tidy_name};
use crate::{Invite, Kind, Roster};

/// The most users, and the most rooms, that a lobby shows.
pub const MAX_SHOWN: usize = 256;

/// The most characters in a line of a hub's chat.
pub const MAX_HUB_CHAT: usize = 300;

/// A room that strangers can see.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// Its host's name.
    pub host: String,
    /// What it plays.
    pub game: String,
    /// Its kind.
    pub kind: Kind,
    /// How many are in it.
    pub members: u8,
    /// How many it holds.
    pub seats: u8,
    /// It has a password.
    pub locked: bool,
    /// The round trip between its host and the hub.
    pub host_rtt_ms: u16,
    /// Its host's key.
    pub key: Fingerprint,
    pub(crate) number: u32,
}

impl Listing {
    /// The hub fills in the rest.
    pub(crate) fn of(roster: &Roster) -> Self {
        Self {
            host: roster.host().name.clone(),
            game: tidy_name(&roster.game()),
            kind: roster.kind,
            members: roster.members.len() as u8,
            seats: roster.seats(),
            locked: roster.locked,
            host_rtt_ms: 0,
            key: Fingerprint::default(),
            number: 0,
        }
    }

    /// The way in, through `hub`. It holds no address of the host's.
    pub fn invite(&self, hub: &HubAddress) -> Invite {
        Invite::knock(self.key, Default::default(), Some((hub.clone(), self.number)))
    }

    pub(crate) fn tidied(self) -> Self {
        Self { host: tidy_name(&self.host), game: tidy_name(&self.game), ..self }
    }
}

/// What a hub shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lobby {
    /// The 256 users who came or spoke last, by name, with their keys.
    pub users: BTreeMap<String, Fingerprint>,
    /// Up to 256 public rooms, those with a free seat before others, by their plates.
    pub rooms: BTreeMap<u16, Listing>,
    /// How many users there are in all.
    pub population: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Change {
    User(String, Option<Fingerprint>),
    Room(u16, Option<Listing>),
    Population(u32),
}

impl Lobby {
    /// Removals come first, so that applying them never exceeds the limit.
    pub(crate) fn changes_since(&self, old: &Self) -> Vec<Change> {
        let users = differences(&old.users, &self.users).map(|(name, key)| Change::User(name, key));
        let rooms = differences(&old.rooms, &self.rooms)
            .map(|(plate, listing)| Change::Room(plate, listing));
        users
            .chain(rooms)
            .chain(
                (self.population != old.population).then_some(Change::Population(self.population)),
            )
            .collect()
    }

    pub(crate) fn apply(&mut self, change: Change) {
        match change {
            Change::User(name, key) => set(&mut self.users, tidy_name(&name), key),
            Change::Room(plate, listing) => {
                set(&mut self.rooms, plate, listing.map(Listing::tidied))
            }
            Change::Population(count) => self.population = count,
        }
    }
}

fn differences<K: Ord + Clone, V: PartialEq + Clone>(
    old: &BTreeMap<K, V>,
    new: &BTreeMap<K, V>,
) -> impl Iterator<Item = (K, Option<V>)> {
    let gone = old.keys().filter(|key| !new.contains_key(key)).map(|key| (key.clone(), None));
    let changed = new.iter().filter(|(key, value)| old.get(key) != Some(value));
    gone.chain(changed.map(|(key, value)| (key.clone(), Some(value.clone()))))
}

fn set<K: Ord, V>(map: &mut BTreeMap<K, V>, key: K, value: Option<V>) {
    map.remove(&key);
    if let Some(value) = value.filter(|_| map.len() < MAX_SHOWN) {
        map.insert(key, value);
    }
}
