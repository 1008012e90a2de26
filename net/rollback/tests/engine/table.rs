//! Players around a simulated network, each running a toy game on its own engine.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use farcouch_rollback::{Advance, Config, Engine, Frame, Inputs, MAX_PREDICTION, Seat};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

pub const FRAME: Duration = Duration::from_nanos(16_666_667);

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

pub fn config(seats: u8) -> Config {
    Config { seats, me: Seat(0), input_size: 2, delay: 2, prediction: 8, frame_time: FRAME }
}

/// The toy game: any difference in any input changes every later state.
fn step(state: u64, inputs: &Inputs) -> u64 {
    let bytes = inputs.bytes.iter().chain([&inputs.gone.0]);
    bytes.fold(state, |state, &byte| {
        (state ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3).rotate_left(9) ^ 1
    })
}

pub struct Player {
    pub engine: Engine,
    /// What the player pressed for each frame, by the test's own account of the delay.
    pub pressed: Vec<Vec<u8>>,
    /// Each final frame's inputs, and the state that they led to.
    pub settled: Vec<(Inputs, u64)>,
    pub frame_times: Vec<Instant>,
    pub deepest_rollback: u32,
    pub present: bool,
    delay: u8,
    held: Vec<u8>,
    /// The state before each frame, and after the last.
    states: Vec<u64>,
}

impl Player {
    pub fn set_delay(&mut self, delay: u8) {
        self.engine.set_delay(delay).unwrap();
        self.delay = delay;
    }

    fn run(&mut self, now: Instant, advance: Advance) {
        assert!(advance.rolled_back <= MAX_PREDICTION.into());
        assert_eq!((advance.first + advance.rolled_back).0 as usize + 1, self.states.len());
        self.deepest_rollback = self.deepest_rollback.max(advance.rolled_back);
        self.frame_times.extend(advance.inputs[advance.rolled_back as usize..].iter().map(|_| now));
        self.states.truncate(advance.first.0 as usize + 1);
        for inputs in &advance.inputs {
            self.states.push(step(*self.states.last().unwrap(), inputs));
        }
        for (frame, inputs) in advance.settled {
            assert_eq!(frame.0 as usize, self.settled.len());
            self.settled.push((inputs, self.states[frame.0 as usize + 1]));
        }
    }
}

/// One direction between two players. Like the real transport, each datagram carries every
/// message that may be missing, and they are sent again while any is.
#[derive(Default)]
struct Path {
    messages: Vec<Vec<u8>>,
    delivered: usize,
    dark_until: Option<Instant>,
}

enum Event {
    Datagram { from: usize, to: usize, carries: usize },
    Departure { leaver: Seat, to: usize },
    Resend,
}

pub struct Table {
    pub players: Vec<Player>,
    pub now: Instant,
    pub one_way: Duration,
    /// Each datagram takes up to this much longer, which reorders them.
    pub jitter: Duration,
    pub loss: f64,
    pub rng: SmallRng,
    seed: u64,
    paths: BTreeMap<(usize, usize), Path>,
    events: BTreeMap<Instant, VecDeque<Event>>,
}

impl Table {
    pub fn new(config: Config, seed: u64) -> Self {
        Self::staggered(config, seed, Duration::ZERO)
    }

    /// Each player starts `stagger` after the one before.
    pub fn staggered(config: Config, seed: u64, stagger: Duration) -> Self {
        let now = Instant::now();
        let player = |seat: u8| Player {
            engine: Engine::new(Config { me: Seat(seat), ..config }, now + stagger * seat.into())
                .unwrap(),
            pressed: vec![vec![0; config.input_size]; config.delay.into()],
            settled: Vec::new(),
            frame_times: Vec::new(),
            deepest_rollback: 0,
            present: true,
            delay: config.delay,
            held: vec![0; config.input_size],
            states: vec![0],
        };
        Self {
            players: (0..config.seats).map(player).collect(),
            now,
            one_way: ms(50),
            jitter: Duration::ZERO,
            loss: 0.0,
            rng: SmallRng::seed_from_u64(seed),
            seed,
            paths: BTreeMap::new(),
            events: BTreeMap::from([(now, VecDeque::from([Event::Resend]))]),
        }
    }

    pub fn black_out(&mut self, from: usize, to: usize, time: Duration) {
        self.paths.entry((from, to)).or_default().dark_until = Some(self.now + time);
    }

    /// The player stops dead. Each of the others hears of it within `notice`, at its own time.
    pub fn vanish(&mut self, leaver: usize, notice: Duration) {
        self.players[leaver].present = false;
        for to in 0..self.players.len() {
            let wait = notice.mul_f64(self.rng.random());
            self.schedule(wait, Event::Departure { leaver: Seat(leaver as u8), to });
        }
    }

    pub fn play(&mut self, time: Duration) {
        let end = self.now + time;
        while self.now < end {
            for event in self.events.remove(&self.now).unwrap_or_default() {
                self.handle(event);
            }
            (0..self.players.len()).for_each(|seat| self.turn(seat));
            let frames =
                self.players.iter().map(|player| player.engine.due()).filter(|&due| due > self.now);
            self.now = frames.chain(self.events.keys().next().copied()).fold(end, Instant::min);
        }
    }

    /// Plays on, and returns the slowest remaining player's share of full speed.
    pub fn speed_over(&mut self, time: Duration) -> f64 {
        let before: Vec<Frame> = self.players.iter().map(|player| player.engine.frame()).collect();
        self.play(time);
        let present = self.players.iter().zip(before).filter(|(player, _)| player.present);
        let frames =
            present.map(|(player, before)| player.engine.frame().since(before)).min().unwrap();
        (FRAME * frames).div_duration_f64(time)
    }

    /// Every remaining player's game must equal a plain run of what the players really pressed,
    /// with each leaver gone from one and the same frame.
    pub fn assert_equals_offline_run(&self) {
        let present = || self.players.iter().filter(|player| player.present);
        let longest = &present().max_by_key(|player| player.settled.len()).unwrap().settled;
        let mut state = 0;
        let mut gone_before = 0;
        for (frame, (agreed, _)) in longest.iter().enumerate() {
            let mut bytes = Vec::new();
            for (seat, player) in self.players.iter().enumerate() {
                if agreed.gone.contains(Seat(seat as u8)) {
                    assert!(!player.present, "seed {}: seat {seat} was dropped", self.seed);
                    bytes.extend(player.held.iter().map(|_| 0));
                } else {
                    bytes.extend(&player.pressed[frame]);
                }
            }
            assert_eq!(
                agreed.gone.0 & gone_before,
                gone_before,
                "seed {}: a leaver came back",
                self.seed
            );
            gone_before = agreed.gone.0;
            state = step(state, &Inputs { bytes, gone: agreed.gone });
            for (_, theirs) in present().filter_map(|player| player.settled.get(frame)) {
                assert_eq!(*theirs, state, "seed {}: frame {frame} differs", self.seed);
            }
        }
    }

    fn turn(&mut self, seat: usize) {
        let player = &mut self.players[seat];
        while player.present {
            if player.engine.needs_input(self.now) {
                if self.rng.random_ratio(1, 6) {
                    self.rng.fill(&mut player.held[..]);
                }
                player.engine.handle_input(&player.held).unwrap();
                let frames = player.engine.frame().0 as usize + usize::from(player.delay) + 1;
                assert!(frames > player.pressed.len(), "an input was read and not used");
                player.pressed.resize(frames, player.held.clone());
            }
            // Corrections are optional, so only every other player takes them.
            let correction =
                seat.is_multiple_of(2).then(|| player.engine.poll_correction(self.now));
            match correction.flatten().or_else(|| player.engine.poll_advance(self.now)) {
                Some(advance) => player.run(self.now, advance),
                None => break,
            }
        }
        let transmits: Vec<_> = std::iter::from_fn(|| player.engine.poll_transmit()).collect();
        let copies = if transmits.iter().any(|transmit| transmit.urgent) {
            3
        } else {
            transmits.len().min(1)
        };
        for to in player.engine.peers().iter().map(Seat::index).filter(|_| copies > 0) {
            let path = self.paths.entry((seat, to)).or_default();
            path.messages.extend(transmits.iter().map(|transmit| transmit.bytes.clone()));
            (0..copies).for_each(|copy| self.send(seat, to, ms(4 * copy as u64)));
        }
    }

    fn send(&mut self, from: usize, to: usize, after: Duration) {
        let path = &self.paths[&(from, to)];
        let dark = path.dark_until.is_some_and(|until| self.now < until);
        let carries = path.messages.len();
        if carries > path.delivered
            && self.players[from].present
            && !dark
            && !self.rng.random_bool(self.loss)
        {
            let trip = after + self.one_way + self.jitter.mul_f64(self.rng.random());
            self.schedule(trip, Event::Datagram { from, to, carries });
        }
    }

    fn schedule(&mut self, wait: Duration, event: Event) {
        self.events.entry(self.now + wait).or_default().push_back(event);
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Datagram { from, to, carries } => {
                let path = self.paths.get_mut(&(from, to)).unwrap();
                let engine = &mut self.players[to].engine;
                let from = Seat(from as u8);
                for message in path.messages.get(path.delivered..carries).unwrap_or_default() {
                    let taken = engine.handle_message(self.now, from, message);
                    assert_eq!(
                        taken.is_ok(),
                        engine.peers().contains(from),
                        "seed {}: {taken:?}",
                        self.seed
                    );
                }
                path.delivered = path.delivered.max(carries);
            }
            Event::Departure { leaver, to } => self.players[to].engine.handle_departure(leaver),
            Event::Resend => {
                let pairs: Vec<_> = self.paths.keys().copied().collect();
                pairs.into_iter().for_each(|(from, to)| self.send(from, to, Duration::ZERO));
                self.schedule(FRAME * 2, Event::Resend);
            }
        }
    }
}
