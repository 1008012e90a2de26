//! Entering and leaving game mode. Each console tells all the others its [`Stance`], and works out
//! its own next one from theirs.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Error, Event, State};
use crate::MemberId;
use crate::psp::Mac;
use crate::room::MAX_MEMBERS;

/// Type 1A holds no more.
const MAX_MEMBERS_OF_1A: usize = 4;

/// One call to enter game mode: who made it, and their count of such calls.
pub type Attempt = (MemberId, u32);

/// What a console tells the others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Stance {
    #[default]
    Idle,
    Joining {
        group: String,
        master: Mac,
        mac: Mac,
        attempt: u32,
    },
    /// Said by a master, whose own seat is first and names the game.
    Leading {
        seats: Vec<Seat>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    pub mac: Mac,
    pub attempt: Attempt,
}

/// What a master waits for.
pub struct Plan {
    group: String,
    macs: Vec<Mac>,
    least: usize,
}

impl Plan {
    pub fn new(group: &str, game_type: u32, least: usize, macs: &[Mac]) -> Result<Self, Error> {
        let most = match game_type {
            1 => MAX_MEMBERS_OF_1A,
            2 | 3 => MAX_MEMBERS.into(),
            _ => return Err(Error::InvalidArg),
        };
        if !(2..=most).contains(&macs.len()) || !(2..=macs.len()).contains(&least) {
            return Err(Error::InvalidArg);
        }
        Ok(Self { group: checked_name(group)?, macs: macs.into(), least })
    }
}

fn checked_name(group: &str) -> Result<String, Error> {
    let is_valid = group.len() <= 8 && group.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_valid.then(|| group.into()).ok_or(Error::InvalidArg)
}

enum Role {
    Master(Plan),
    Joiner { group: String, master: Mac },
}

pub struct Gathering {
    own: Seat,
    pub in_ordinary_group: bool,
    role: Option<Role>,
    deadline: Option<Instant>,
    /// Empty until game mode begins.
    seats: Vec<Seat>,
    stances: BTreeMap<MemberId, Stance>,
    events: VecDeque<Event>,
}

impl Gathering {
    pub fn new(me: MemberId, mac: Mac) -> Self {
        Self {
            own: Seat { mac, attempt: (me, 0) },
            in_ordinary_group: false,
            role: None,
            deadline: None,
            seats: Vec::new(),
            stances: BTreeMap::new(),
            events: VecDeque::new(),
        }
    }

    pub fn state(&self) -> State {
        match (self.seats.is_empty(), self.in_ordinary_group) {
            (false, _) => State::GameMode,
            (true, true) => State::Connected,
            (true, false) => State::Disconnected,
        }
    }

    /// The members of the running game, its master first.
    pub fn seats(&self) -> &[Seat] {
        &self.seats
    }

    pub fn stance(&self) -> Stance {
        match &self.role {
            Some(Role::Master(_)) if !self.seats.is_empty() => {
                Stance::Leading { seats: self.seats.clone() }
            }
            Some(Role::Joiner { group, master }) => Stance::Joining {
                group: group.clone(),
                master: *master,
                mac: self.own.mac,
                attempt: self.own.attempt.1,
            },
            _ => Stance::Idle,
        }
    }

    pub fn create(&mut self, plan: Plan, timeout: Duration, now: Instant) -> Result<(), Error> {
        let fault = (plan.macs[0] != self.own.mac).then_some(Error::InvalidAddr);
        self.enter(Role::Master(plan), fault, timeout, now)
    }

    pub fn join(
        &mut self,
        group: &str,
        master: Mac,
        timeout: Duration,
        now: Instant,
    ) -> Result<(), Error> {
        self.enter(Role::Joiner { group: checked_name(group)?, master }, None, timeout, now)
    }

    pub fn exit(&mut self) -> Result<(), Error> {
        match self.state() {
            State::Connected => return Err(Error::InvalidIbss),
            State::Disconnected if self.role.is_some() => return Err(Error::Busy),
            State::Disconnected => {}
            State::GameMode => {
                self.role = None;
                self.seats.clear();
                self.events.push_back(Event::Disconnect);
            }
        }
        Ok(())
    }

    pub fn handle_stance(&mut self, from: MemberId, stance: Option<Stance>) {
        match stance {
            Some(stance) => self.stances.insert(from, stance),
            None => self.stances.remove(&from),
        };
        self.take_seats();
    }

    pub fn handle_time(&mut self, now: Instant) {
        if self.deadline.take_if(|deadline| *deadline <= now).is_some() {
            self.role = None;
            self.events.push_back(Event::Error(Error::Timeout));
        }
    }

    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// As on the console, a call with good arguments succeeds, and what else is wrong comes as an event.
    fn enter(
        &mut self,
        role: Role,
        fault: Option<Error>,
        timeout: Duration,
        now: Instant,
    ) -> Result<(), Error> {
        let connected = (self.state() != State::Disconnected).then_some(Error::AlreadyConnected);
        if connected.is_none() && self.role.is_some() {
            return Err(Error::Busy);
        }
        if let Some(error) = connected.or(fault) {
            self.events.push_back(Event::Error(error));
            return Ok(());
        }
        self.own.attempt.1 += 1;
        self.role = Some(role);
        self.deadline = now.checked_add(timeout).filter(|_| !timeout.is_zero());
        self.take_seats();
        Ok(())
    }

    fn take_seats(&mut self) {
        let seats = match &self.role {
            Some(Role::Master(plan)) => self.seats_as_master(plan),
            Some(Role::Joiner { master, .. }) => self.seats_from(*master),
            None => None,
        };
        if let Some(seats) = seats
            && std::mem::replace(&mut self.seats, seats).is_empty()
        {
            self.deadline = None;
            self.events.push_back(Event::Game);
        }
    }

    /// A seat stays when its console goes, as its replica does. A listed latecomer is still let in.
    fn seats_as_master(&self, plan: &Plan) -> Option<Vec<Seat>> {
        let joiner = |wanted: Mac| {
            self.stances.iter().find_map(|(&member, stance)| match stance {
                Stance::Joining { group, master, mac, attempt }
                    if (group, *master, *mac) == (&plan.group, self.own.mac, wanted) =>
                {
                    Some(Seat { mac: wanted, attempt: (member, *attempt) })
                }
                _ => None,
            })
        };
        let seated = |mac| self.seats.iter().copied().find(|seat| seat.mac == mac);
        let others = plan.macs[1..].iter().filter_map(|&mac| joiner(mac).or_else(|| seated(mac)));
        Some([self.own].into_iter().chain(others).collect())
            .filter(|seats: &Vec<_>| seats.len() >= plan.least)
    }

    /// Once in a game we follow only that one, even if its master goes on to lead another.
    fn seats_from(&self, master: Mac) -> Option<Vec<Seat>> {
        self.stances.iter().find_map(|(&member, stance)| {
            let Stance::Leading { seats } = stance else { return None };
            let lead =
                seats.first().filter(|lead| lead.mac == master && lead.attempt.0 == member)?;
            let is_ours =
                self.seats.first().is_none_or(|first| first == lead) && seats.contains(&self.own);
            (is_ours && seats.len() <= MAX_MEMBERS.into()).then(|| seats.clone())
        })
    }
}
