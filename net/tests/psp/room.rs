//! A room of PSP sessions on a simulated network.

use std::time::Duration;

use farcouch_net::psp::{Ports, Profile, PspSession, Settings, Status};
use farcouch_net::sim::{Conditions, Net, Party, Seat};
use farcouch_net::{Command, Kind, Session, Step};
use tokio::sync::watch;
use tokio::time::sleep;

use crate::emulator::{Doors, Emulator, GAME, GAME_MODE, Socket, mac};

pub const SECOND: Duration = Duration::from_secs(1);
const NAMES: [&str; 16] = [
    "Ann", "Ben", "Cat", "Dan", "Eve", "Fay", "Gus", "Hal", "Ida", "Jon", "Kim", "Lou", "Max",
    "Ned", "Oli", "Pam",
];

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// The settings of an emulator that has been set up.
pub fn profile() -> Profile {
    Profile {
        connects_here: true,
        uses_relay: true,
        port_offset: 10_000,
        frameskip: Default::default(),
    }
}

pub struct Room {
    pub net: Net,
    pub party: Party,
    pub doors: Vec<Doors>,
    pub settings: Vec<watch::Sender<Settings>>,
}

impl Room {
    /// `size` members, 40 ms of round trip apart.
    pub async fn new(size: usize) -> Self {
        Self::over(size, Conditions::new(40, 0.0), 1).await
    }

    pub async fn over(size: usize, conditions: Conditions, seed: u64) -> Self {
        Self::with_ports((0..size).map(|_| in_memory()).collect(), conditions, seed).await
    }

    pub async fn with_ports(ports: Vec<(Ports, Doors)>, conditions: Conditions, seed: u64) -> Self {
        println!("seed {seed}");
        let net = Net::new(conditions, seed);
        let (ports, doors): (Vec<_>, _) = ports.into_iter().unzip();
        let (sessions, settings): (Vec<_>, _) = ports.into_iter().map(session).unzip();
        let party = Party::gather(&net, Kind::Psp, NAMES.into_iter().zip(sessions)).await;
        party.started().await;
        Self { net, party, doors, settings }
    }

    /// Brings one more member into the running room.
    pub async fn add_member(&mut self) {
        let (ports, doors) = in_memory();
        let (session, settings) = session(ports);
        let seat = Seat::new(&self.net, session);
        let invite = self.party.seats[0].client.view().room().unwrap().invite.clone().unwrap();
        seat.client.send(Command::Join { invite, profile: seat.profile(NAMES[self.doors.len()]) });
        seat.client.wait_for(|view| view.room().is_some()).await;
        self.party.seats.push(seat);
        self.doors.push(doors);
        self.settings.push(settings);
    }

    pub fn command(&self, seat: usize, command: Command) {
        self.party.seats[seat].client.send(command);
    }

    pub async fn change_settings(&self, seat: usize, change: impl FnOnce(&mut Settings)) {
        self.settings[seat].send_modify(change);
        sleep(SECOND).await;
    }

    pub async fn log_in(&self, seat: usize) -> Emulator {
        self.doors[seat].log_in(mac(seat), GAME).await
    }

    /// The first `N` members' emulators, logged in.
    pub async fn emulators<const N: usize>(&self) -> [Emulator; N] {
        let mut emulators = Vec::new();
        for seat in 0..N {
            emulators.push(self.log_in(seat).await);
        }
        sleep(SECOND).await;
        emulators.try_into().ok().unwrap()
    }

    /// The same, in one group, with nothing left for them to read.
    pub async fn group<const N: usize>(&self, name: &str) -> [Emulator; N] {
        let mut emulators = self.emulators().await;
        for emulator in &mut emulators {
            emulator.enter(name).await;
        }
        for emulator in &mut emulators {
            emulator.news_within(SECOND).await;
        }
        emulators
    }

    /// The same, each with its game-mode socket.
    pub async fn game_mode<const N: usize>(&self) -> [(Emulator, Socket); N] {
        let mut players = Vec::new();
        for emulator in self.group::<N>("MATCH").await {
            let socket = emulator.pdp(GAME_MODE).await;
            players.push((emulator, socket));
        }
        players.try_into().ok().unwrap()
    }

    pub fn status(&self, seat: usize) -> Status {
        self.party.seats[seat].client.view().room().unwrap().status::<Status>().unwrap().clone()
    }

    pub fn checklist(&self, seat: usize) -> Vec<Step> {
        self.party.seats[seat].client.view().room().unwrap().checklist.clone()
    }

    pub fn problems(&self, seat: usize) -> Vec<String> {
        self.party.seats[seat]
            .client
            .view()
            .problems
            .iter()
            .map(|problem| problem.message.clone())
            .collect()
    }

    pub fn bytes_sent(&self, seat: usize) -> u64 {
        self.party.seats[seat].host.traffic().bytes
    }
}

pub fn in_memory() -> (Ports, Doors) {
    let (ports, dialler) = Ports::in_memory();
    (ports, Doors::InMemory(dialler))
}

pub fn session(ports: Ports) -> (Box<dyn Session>, watch::Sender<Settings>) {
    let settings = watch::Sender::default();
    (Box::new(PspSession::new(ports, settings.clone())), settings)
}
