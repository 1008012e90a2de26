//! Two model consoles in a room, on a simulated network.

use std::sync::Arc;
use std::time::Duration;

use farcouch_net::client::Happening;
use farcouch_net::gameboy::{ConsoleStatus, Controls, Game, Status};
use farcouch_net::sim::{self, Conditions, Net};
use farcouch_net::{Client, Kind, Session};
use tokio::time::{Instant, sleep};

use super::Console;
use super::cable::{ARDUINO_PAUSE, ModelPlug};
use super::pokemon::{Diary, Entries, Plan};

pub const NAMES: [&str; 2] = ["Kim", "Sam"];

pub struct Pair {
    pub net: Net,
    pub room: sim::Party,
    pub plugs: [ModelPlug; 2],
    pub controls: [Controls; 2],
    pub diaries: Vec<Diary>,
}

impl Pair {
    pub async fn gather(
        game: Game,
        plugs: [ModelPlug; 2],
        conditions: Conditions,
        seed: u64,
    ) -> Self {
        let net = Net::new(conditions, seed);
        let controls = plugs.clone().map(|plug| {
            let controls = Controls::default();
            controls.selection().plugs = vec![Arc::new(plug)];
            controls
        });
        controls[0].selection().game = game;
        let sessions = controls.clone().map(|controls| Box::new(controls) as Box<dyn Session>);
        let room = sim::Party::gather(&net, Kind::GameBoy, NAMES.into_iter().zip(sessions)).await;
        Self { net, room, plugs, controls, diaries: Vec::new() }
    }

    pub async fn of_consoles(game: Game, consoles: [Console; 2], conditions: Conditions) -> Self {
        Self::gather(
            game,
            consoles.map(|console| ModelPlug::new(console, Duration::ZERO, false)),
            conditions,
            1,
        )
        .await
    }

    /// Two Pokémon players behind Arduinos, or in emulators if their plans say so.
    pub async fn pokemon(game: Game, plans: [Plan; 2], conditions: Conditions, seed: u64) -> Self {
        Self::with_pause(game, plans, conditions, seed, ARDUINO_PAUSE).await
    }

    pub async fn with_pause(
        game: Game,
        plans: [Plan; 2],
        conditions: Conditions,
        seed: u64,
        pause: Duration,
    ) -> Self {
        let mut diaries = Vec::new();
        let plugs = plans.map(|plan| {
            let emulator = plan.may_drive;
            let (console, diary) = plan.start();
            diaries.push(diary);
            ModelPlug::new(console, pause, emulator)
        });
        Self { diaries, ..Self::gather(game, plugs, conditions, seed).await }
    }

    pub fn client(&self, side: usize) -> &Client {
        &self.room.seats[side].client
    }

    pub fn status(&self, side: usize) -> ConsoleStatus {
        let view = self.client(side).view();
        view.room()
            .and_then(|room| room.status::<Status>())
            .map(|it| it.consoles[0].clone())
            .unwrap_or_default()
    }

    /// Every problem that a side has been told of, one a line.
    pub fn problems(&self, side: usize) -> String {
        let view = self.client(side).view();
        let problems = view.log_after(0).filter_map(|entry| match &entry.what {
            Happening::Problem(message) => Some(format!("{message}\n")),
            _ => None,
        });
        problems.collect()
    }

    /// Waits for `done`, and returns how long that took.
    pub async fn until(&self, what: &str, done: impl Fn(&Self) -> bool) -> Duration {
        let start = Instant::now();
        while !done(self) {
            let state = || [0, 1].map(|side| (self.status(side), self.problems(side)));
            assert!(
                start.elapsed() < Duration::from_secs(400),
                "stuck before {what}: {:#?}",
                state()
            );
            sleep(Duration::from_millis(20)).await;
        }
        start.elapsed()
    }

    pub async fn until_told(&self, side: usize, words: &str) -> Duration {
        self.until(words, |pair| pair.problems(side).contains(words)).await
    }

    /// Lets both players finish. No console may ever have acted on harmful data.
    pub async fn finish(&self) -> [Entries; 2] {
        self.until("the end", |pair| pair.diaries.iter().all(|diary| diary.get().done)).await;
        let entries = self.entries();
        assert!(entries.iter().all(|entries| !entries.crashed), "a console was fed harmful data");
        entries
    }

    pub fn entries(&self) -> [Entries; 2] {
        [0, 1].map(|side| self.diaries[side].get().clone())
    }
}

/// Seconds from the later console starting its sync to the later one finishing the blocks.
pub fn seconds(entries: &[Entries; 2], pass: usize) -> f64 {
    let [one, other] = entries.each_ref().map(|entries| &entries.passes[pass]);
    (one.ended.max(other.ended) - one.began.max(other.began)).as_secs_f64()
}

/// Asserts that each console held the other's occupied slots bit for bit after `pass`.
pub fn assert_exact(entries: &[Entries; 2], pass: usize) {
    for (side, other) in [(0, 1), (1, 0)] {
        let (held, sent) = (&entries[side].passes[pass].held, &entries[other].passes[pass].sent);
        assert_eq!(held.occupied(), sent.occupied(), "side {side}, pass {pass}");
    }
}

/// Asserts that each side saved once, holding just what a trade over a cable would have left it.
pub fn assert_traded(entries: &[Entries; 2], plans: &[Plan; 2]) {
    for (side, other) in [(0, 1), (1, 0)] {
        let mut expected = plans[side].party.clone();
        expected.trade(plans[side].offer.into(), &plans[other].party, plans[other].offer.into());
        let saves: Vec<_> = entries[side].saves.iter().map(|party| party.occupied()).collect();
        assert_eq!(saves, [expected.occupied()], "side {side}");
    }
}
