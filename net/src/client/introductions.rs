//! The host tells each member how to reach each other, as far as both allow.

use std::collections::BTreeMap;
use std::time::Instant;

use super::mesh::{Mesh, PUNCH_LEAD};
use crate::MemberId;
use crate::key::Key;
use crate::reach::{Card, Station, Whereabouts};
use crate::room::{Announcement, Authority};

pub struct Introductions {
    /// Each pair's key comes from it, so no third member can interfere with their paths.
    secret: Key,
    cards: BTreeMap<MemberId, Card>,
    /// Cards that have come since the last round, so that one restless guest cannot flood the rest.
    fresh: BTreeMap<MemberId, Card>,
    own: Whereabouts,
}

impl Introductions {
    pub fn new() -> Self {
        Self {
            secret: Key::random(),
            cards: BTreeMap::new(),
            fresh: BTreeMap::new(),
            own: Whereabouts::default(),
        }
    }

    pub fn handle_card(&mut self, from: MemberId, card: Card) {
        self.fresh.insert(from, card);
    }

    pub fn station_of(&self, member: MemberId) -> Option<Station> {
        self.cards.get(&member)?.station
    }

    /// Passes on what is new. `own` is empty in a relay-only room, where no address is passed on.
    pub fn introduce(
        &mut self,
        own: Whereabouts,
        authority: &mut Authority,
        mesh: &Mesh,
        now: Instant,
    ) {
        self.cards.retain(|member, _| mesh.line(*member).is_some());
        let mut news: Vec<_> = self.cards.keys().copied().filter(|_| own != self.own).collect();
        self.own = own;
        for (member, mut card) in std::mem::take(&mut self.fresh) {
            let Some(line) = mesh.line(member) else { continue };
            let Whereabouts { open, guarded, .. } = &mut card.whereabouts;
            if self.own.is_empty() {
                card.whereabouts = Whereabouts::default();
            } else if !open.is_empty() {
                // We see a guest's public port even if they asked no STUN server.
                guarded.extend(
                    line.address().filter(|seen| !open.contains(seen) && !guarded.contains(seen)),
                );
                line.expose();
                line.try_card(&Card { station: None, ..card.clone() }, Some(now + PUNCH_LEAD));
                news.push(member);
            }
            self.cards.insert(member, card);
            for &other in self.cards.keys().filter(|other| **other != member) {
                self.tell(other, member, authority);
                self.tell(member, other, authority);
            }
        }
        for member in news.into_iter().filter(|member| !self.cards[member].whereabouts.is_empty()) {
            let card = Card { whereabouts: self.own.clone(), station: None };
            authority.tell(member, Announcement::HostsCard(card));
        }
    }

    fn tell(&self, listener: MemberId, member: MemberId, authority: &mut Authority) {
        let mut card = self.cards[&member].clone();
        if self.cards[&listener].whereabouts.is_empty() {
            card.whereabouts = Whereabouts::default();
        }
        let key = self.secret.derive(&(listener.min(member), listener.max(member)));
        authority.tell(listener, Announcement::Introduction { member, key, card });
    }
}
