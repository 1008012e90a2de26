//! The host's record of everyone's emulators.

use std::time::Instant;

use super::gathering::{Gathering, PATIENCE, Party, Seat};
use crate::MemberId;
use crate::psp::message::{Directory, Entry, Presence};
use crate::psp::wire::group::NICKNAME;

#[derive(Debug, Default)]
pub struct Registry {
    /// In the order of logging in.
    seats: Vec<Seat>,
    tickets: u32,
}

impl Registry {
    pub fn handle_members(&mut self, members: &[MemberId], now: Instant) {
        self.seats.retain(|seat| members.contains(&seat.entry.member));
        for &member in members {
            if self.index_of(member).is_none() {
                let entry =
                    Entry { member, presence: Presence::default(), ticket: 0, admitted: false };
                self.seats.push(Seat { entry, asked_at: now, left: None, party: None });
            }
        }
    }

    pub fn handle_presence(&mut self, member: MemberId, mut presence: Presence, now: Instant) {
        if let Some(console) = &mut presence.console {
            console.nickname.truncate(NICKNAME);
        }
        let Some(mut index) = self.index_of(member) else { return };
        if self.seats[index].entry.presence.console != presence.console {
            self.seats[index..].rotate_left(1);
            index = self.seats.len() - 1;
        }
        let number = |presence: &Presence| presence.visit.map(|visit| visit.number);
        if number(&self.seats[index].entry.presence) != number(&presence) {
            self.seats[index].leave(now);
            let party = Party::of(&self.seats[index], &self.seats, now);
            self.tickets = self.tickets.wrapping_add(1);
            let seat = &mut self.seats[index];
            (seat.entry.ticket, seat.asked_at, seat.party) = (self.tickets, now, party);
        }
        self.seats[index].entry.presence = presence;
    }

    /// Lets in those whose group has nobody left to wait for, and lists everyone.
    pub fn admit(&mut self, start_together: bool, now: Instant) -> Directory {
        let mut awaited = Vec::new();
        let groups: Vec<_> = self.waiting().filter_map(|seat| seat.entry.group()).collect();
        for group in groups {
            let missing = Gathering::new(group, &self.seats).awaited(start_together, now);
            for seat in self.seats.iter_mut().filter(|seat| seat.entry.group() == Some(group)) {
                seat.entry.admitted |= missing.is_empty();
            }
            awaited.extend(missing);
        }
        awaited.sort();
        awaited.dedup();
        Directory { entries: self.seats.iter().map(|seat| seat.entry.clone()).collect(), awaited }
    }

    /// When [`Self::admit`] may next decide otherwise by itself.
    pub fn poll_timeout(&self, now: Instant) -> Option<Instant> {
        self.waiting().map(|seat| seat.asked_at + PATIENCE).filter(|&at| at > now).min()
    }

    fn waiting(&self) -> impl Iterator<Item = &Seat> {
        self.seats.iter().filter(|seat| seat.is_waiting())
    }

    fn index_of(&self, member: MemberId) -> Option<usize> {
        self.seats.iter().position(|seat| seat.entry.member == member)
    }
}
