//! The host's record of everyone's emulators.

use std::time::{Duration, Instant};

use super::gathering::{Gathering, PATIENCE, Party, Seat};
use crate::MemberId;
use crate::psp::budget::Budget;
use crate::psp::message::{Directory, Entry, Presence};
use crate::psp::wire::group::NICKNAME;

/// Each directory goes to everyone, so one restless member must not be able to flood the room. After
/// a burst, changes are gathered for this long.
const DIRECTORY_GAP: Duration = Duration::from_millis(50);
/// Enough for a full room to log in and enter a group.
const DIRECTORY_BURST: u32 = 64;

#[derive(Debug)]
pub struct Registry {
    /// In the order of logging in.
    seats: Vec<Seat>,
    tickets: u32,
    start_together: bool,
    /// When the directory may next differ.
    review_at: Option<Instant>,
    budget: Budget,
}

impl Registry {
    pub fn new() -> Self {
        let budget = Budget::new(DIRECTORY_GAP * DIRECTORY_BURST);
        Self { seats: Vec::new(), tickets: 0, start_together: false, review_at: None, budget }
    }

    pub fn handle_start_together(&mut self, start_together: bool, now: Instant) {
        self.start_together = start_together;
        self.review_soon(now);
    }

    pub fn handle_members(&mut self, members: &[MemberId], now: Instant) {
        self.review_soon(now);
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
        self.review_soon(now);
    }

    /// After a change, lets in those whose group has nobody left to wait for, and lists everyone.
    pub fn poll_directory(&mut self, now: Instant) -> Option<Directory> {
        self.review_at.take_if(|at| *at <= now)?;
        self.budget.spend(DIRECTORY_GAP, now);
        let mut awaited = Vec::new();
        let groups: Vec<_> = self.waiting().filter_map(|seat| seat.entry.group()).collect();
        for group in groups {
            let missing = Gathering::new(group, &self.seats).awaited(self.start_together, now);
            for seat in self.seats.iter_mut().filter(|seat| seat.entry.group() == Some(group)) {
                seat.entry.admitted |= missing.is_empty();
            }
            awaited.extend(missing);
        }
        awaited.sort();
        awaited.dedup();
        self.review_at =
            self.waiting().map(|seat| seat.asked_at + PATIENCE).filter(|&at| at > now).min();
        Some(Directory {
            entries: self.seats.iter().map(|seat| seat.entry.clone()).collect(),
            awaited,
        })
    }

    pub fn poll_timeout(&self) -> Option<Instant> {
        self.review_at
    }

    fn review_soon(&mut self, now: Instant) {
        self.review_at = Some(self.budget.next_allowed(now));
    }

    fn waiting(&self) -> impl Iterator<Item = &Seat> {
        self.seats.iter().filter(|seat| seat.is_waiting())
    }

    fn index_of(&self, member: MemberId) -> Option<usize> {
        self.seats.iter().position(|seat| seat.entry.member == member)
    }
}
