//! A small arena for someone with nothing plugged in.
//!
//! The player and three bots are each a real member of a room, and each publishes its glider through
//! the [game-mode library](crate::game_mode) and real QUIC. Only the link is simulated, so no socket is opened.

mod arena;

use std::sync::Arc;
use std::time::Duration;

pub use arena::{Glider, RADIUS, Spark, Vector, WIDTH};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{MissedTickBehavior, interval};

use crate::clock::FRAME;
use crate::game_mode::{self, GameMode, ReplicaId};
use crate::psp::{Mac, Status};
use crate::sim::{Conditions, Net, Party};
use crate::{Client, Kind, Link, SessionError, session, wire};

/// The members, in seat order. The player is first.
pub const NAMES: [&str; 4] = ["You", "Bot A", "Bot B", "Bot C"];

/// Holds a [`Glider`].
const BUFFER: usize = 32;

/// The arena at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scene {
    /// The goal.
    pub spark: Spark,
    /// Each glider as the player's console has it.
    pub seen: [Glider; NAMES.len()],
    /// Each glider as its own console has it. The difference is what the link costs.
    pub actual: [Glider; NAMES.len()],
}

#[derive(Default)]
struct Shared {
    scene: Scene,
    steering: Option<Vector>,
}

/// The running demo. Dropping it ends it.
pub struct Demo {
    net: Net,
    shared: Arc<Mutex<Shared>>,
    client: watch::Receiver<Option<Client>>,
}

impl Demo {
    /// The demo, and the task that runs its room.
    pub fn new(conditions: Conditions, delay: u8) -> (Self, impl Future<Output = ()> + Send) {
        // The room must gather even if the link is to lose everything.
        let net = Net::new(Conditions { loss: 0.0, ..conditions }, rand::random());
        let shared = Arc::<Mutex<Shared>>::default();
        let (player, client) = watch::channel(None);
        let demo = Self { net: net.clone(), shared: shared.clone(), client };
        let member = move |(seat, name)| {
            let shared = shared.clone();
            let failed = |error| SessionError(format!("The demo's game mode failed: {error}."));
            (
                name,
                session::from_fn(async move |link| play(link, seat, &shared).await.map_err(failed)),
            )
        };
        let members: Vec<_> = NAMES.into_iter().enumerate().map(member).collect();
        let task = async move {
            let party = Party::gather_at_delay(&net, Kind::Psp, delay, members).await;
            net.set_conditions(conditions);
            player.send_replace(Some(party.seats[0].client.clone()));
            player.closed().await;
        };
        (demo, task)
    }

    /// The demo on a thread of its own.
    pub fn spawn(conditions: Conditions, delay: u8) -> std::io::Result<Self> {
        let (demo, task) = Self::new(conditions, delay);
        crate::clock::spawn("demo", task)?;
        Ok(demo)
    }

    /// The player's client, once the room has gathered. Its session's status is a [`Status`].
    pub fn client(&self) -> Option<Client> {
        self.client.borrow().clone()
    }

    /// The simulated link, to change or black out.
    pub fn net(&self) -> &Net {
        &self.net
    }

    /// Pushes the player's glider in this direction. Until the first call it flies as a bot does.
    pub fn steer(&self, direction: Vector) {
        self.shared.lock().steering = Some(direction);
    }

    /// The arena now.
    pub fn scene(&self) -> Scene {
        self.shared.lock().scene
    }
}

/// One member's game: enter game mode, and then read, move and publish every frame.
async fn play(link: Link, seat: usize, shared: &Mutex<Shared>) -> Result<(), game_mode::Error> {
    link.set_offer(GameMode::offer("The demo"));
    let macs: [Mac; NAMES.len()] = std::array::from_fn(|seat| Mac([4, 0, 0, 0, 0, seat as u8]));
    let mut console = GameMode::new(link.clone(), macs[seat]);
    let mut frames = interval(FRAME);
    frames.set_missed_tick_behavior(MissedTickBehavior::Skip);
    match seat {
        0 => console.create_enter_game_mode("ARENA", 1, &macs, Duration::ZERO)?,
        _ => console.join_enter_game_mode("ARENA", macs[0], Duration::ZERO)?,
    }
    while console.poll_event() != Some(game_mode::Event::Game) {
        frames.tick().await;
    }

    let mut gliders: [Glider; NAMES.len()] = std::array::from_fn(Glider::new);
    console.create_master(&as_buffer(&gliders[seat]))?;
    let others = (0..macs.len()).filter(|other| *other != seat);
    let replicas: Vec<(usize, ReplicaId)> = others
        .map(|other| Ok((other, console.create_replica(macs[other], BUFFER)?)))
        .collect::<Result<_, _>>()?;
    for frame in 0u64.. {
        frames.tick().await;
        for &(other, replica) in &replicas {
            let mut buffer = [0; BUFFER];
            if console.update_replica(replica, &mut buffer)?.is_some() {
                gliders[other] = wire::decode(&buffer).unwrap_or(gliders[other]);
            }
        }
        let (clock, shared) = (console.clock(), &mut *shared.lock());
        let spark = Spark::at(clock);
        let steering = shared
            .steering
            .filter(|_| seat == 0)
            .unwrap_or_else(|| gliders[seat].autopilot(seat, &spark, clock));
        let rivals: Vec<_> = replicas.iter().map(|(other, _)| gliders[*other]).collect();
        gliders[seat].advance(steering, &spark, &rivals);
        console.update_master(&as_buffer(&gliders[seat]))?;

        shared.scene.actual[seat] = gliders[seat];
        if seat == 0 {
            (shared.scene.spark, shared.scene.seen) = (spark, gliders);
            if frame.is_multiple_of(10) {
                link.set_status(Status { replicas: console.freshness(), ..Status::default() });
            }
        }
    }
    Ok(())
}

fn as_buffer(glider: &Glider) -> Vec<u8> {
    let mut buffer = wire::encode(glider);
    buffer.resize(BUFFER, 0);
    buffer
}
