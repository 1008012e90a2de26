//! When to hold a group's door shut.
//!
//! PPSSPP starts a joiner's game mode as soon as it knows of one peer. If a third player comes
//! later than that, the member lists differ and all three hang. Letting everyone in together cures
//! it, but would stall an ordinary lobby, and the request for either looks the same. Unless the
//! host has asked for it, the door is therefore held only on signs of game mode, and not for long.

use std::time::{Duration, Instant};

use crate::MemberId;
use crate::psp::console::GroupName;
use crate::psp::message::{Activity, Entry};

/// The longest that anyone is held on signs alone.
pub const PATIENCE: Duration = Duration::from_secs(8);
/// Asking for a group this soon after leaving one is the game's doing, not the player's.
const REGROUPING: Duration = Duration::from_secs(5);

/// A member's entry, and what the host remembers of how it came there.
#[derive(Debug)]
pub struct Seat {
    pub entry: Entry,
    pub asked_at: Instant,
    /// The lobby that it last left, and when.
    pub left: Option<(GroupName, Instant)>,
    pub party: Option<Party>,
}

impl Seat {
    pub fn is_waiting(&self) -> bool {
        self.entry.group().is_some() && !self.entry.admitted
    }

    pub fn leave(&mut self, now: Instant) {
        if let Some(visit) = self.entry.presence.visit {
            // From a match, games go back to their lobby.
            let was_lobby = self.entry.admitted && visit.activity != Activity::GameMode;
            self.left = was_lobby.then_some((visit.group, now));
        }
        self.entry.admitted = false;
    }

    fn is_in(&self, group: GroupName) -> bool {
        self.entry.admitted && self.entry.group() == Some(group)
    }
}

/// Those who shared a lobby with someone who has just left it.
#[derive(Debug)]
pub struct Party {
    lobby: GroupName,
    members: Vec<MemberId>,
}

impl Party {
    pub fn of(seat: &Seat, seats: &[Seat], now: Instant) -> Option<Self> {
        let (lobby, left_at) = seat.left.filter(|&(_, at)| now < at + REGROUPING)?;
        let left_too =
            |(group, at): (GroupName, Instant)| group == lobby && left_at < at + PATIENCE;
        let members: Vec<_> = seats
            .iter()
            .filter(|other| other.is_in(lobby) || other.left.is_some_and(left_too))
            .map(|other| other.entry.member)
            .collect();
        (members.len() > 1).then_some(Self { lobby, members })
    }
}

/// The room, divided into those who have asked for one group and the rest.
pub struct Gathering<'a> {
    inside: Vec<&'a Seat>,
    outside: Vec<&'a Seat>,
}

impl<'a> Gathering<'a> {
    pub fn new(group: GroupName, seats: &'a [Seat]) -> Self {
        let (inside, outside) = seats.iter().partition(|seat| seat.entry.group() == Some(group));
        Self { inside, outside }
    }

    /// Who must come before the door opens.
    pub fn awaited(&self, start_together: bool, now: Instant) -> Vec<MemberId> {
        let admitted = self.inside.iter().filter(|seat| seat.entry.admitted).count();
        let awaited = if start_together && admitted == 0 {
            self.outside.clone()
        } else if admitted < 2 && self.may_be_game_mode(now) {
            self.expected()
        } else {
            Vec::new()
        };
        awaited.iter().map(|seat| seat.entry.member).collect()
    }

    /// A lobby is found by scanning, and its founder opens a socket at once.
    fn may_be_game_mode(&self, now: Instant) -> bool {
        self.inside.iter().all(|seat| {
            let presence = &seat.entry.presence;
            !presence.scanned
                && presence.visit.is_some_and(|visit| visit.activity == Activity::Quiet)
                && (seat.entry.admitted || now < seat.asked_at + PATIENCE)
        })
    }

    fn expected(&self) -> Vec<&'a Seat> {
        let alone = self.inside.len() == 1;
        let mut expected = self.outside.clone();
        expected.retain(|seat| !seat.entry.presence.scanned);

        if let Some(party) = self.inside.iter().find_map(|seat| seat.party.as_ref()) {
            let is_between_groups = |seat: &&Seat| seat.entry.group().is_none();
            expected.retain(|seat| {
                party.members.contains(&seat.entry.member)
                    && (is_between_groups(seat) || seat.is_in(party.lobby))
            });
            let only_one_left = alone && !expected.iter().any(is_between_groups);
            if only_one_left || party.members.len() < 3 {
                expected.clear();
            }
        } else if !alone && self.inside.iter().any(|seat| seat.entry.presence.knows_game_mode) {
            expected.retain(|seat| {
                seat.entry.presence.visit.is_none_or(|visit| visit.activity == Activity::GameMode)
            });
        } else {
            expected.clear();
        }
        expected
    }
}
