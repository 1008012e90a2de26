//! The demo's rules: glide about, and reach the spark before it moves on.

use std::time::Duration;

use rand::prelude::*;
use serde::{Deserialize, Serialize};

/// The arena's width. Its height is 1.
pub const WIDTH: f32 = 1.5;

/// A glider's radius.
pub const RADIUS: f32 = 0.03;

const SPARK_LIFE: Duration = Duration::from_millis(2500);
const THRUST: f32 = 0.001;
const DRAG: f32 = 0.93;

/// A position, velocity or direction.
pub type Vector = [f32; 2];

/// What each member publishes as its game-mode buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Glider {
    /// Where it is.
    pub position: Vector,
    /// How many sparks it has reached.
    pub score: u32,
    velocity: Vector,
    last_spark: Option<u32>,
}

/// The goal. It follows from the shared clock, so no message is needed to agree on it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spark {
    /// Where it is.
    pub position: Vector,
    /// How much of its life is left, from 1 to 0.
    pub life: f32,
    number: u32,
}

impl Spark {
    pub(super) fn at(clock: Duration) -> Self {
        let lives = clock.div_duration_f64(SPARK_LIFE);
        let mut chance = SmallRng::seed_from_u64(lives as u64);
        let position = [WIDTH, 1.0].map(|side| side * chance.random_range(0.1..0.9));
        Self { position, life: 1.0 - lives.fract() as f32, number: lives as u32 }
    }
}

impl Glider {
    pub(super) fn new(seat: usize) -> Self {
        Self { position: [WIDTH * (seat + 1) as f32 / 5.0, 0.5], ..Self::default() }
    }

    /// Whether it has scored this spark.
    pub fn has_reached(&self, spark: &Spark) -> bool {
        self.last_spark == Some(spark.number)
    }

    /// Moves on by one frame, bouncing off the walls and off the `others` as we see them.
    pub(super) fn advance(&mut self, steering: Vector, spark: &Spark, others: &[Self]) {
        let push = |other: &Self| {
            let away = between(other.position, self.position);
            let overlap = (2.0 * RADIUS - length(away)).max(0.0);
            away.map(|part| part * overlap * 4.0)
        };
        let pushes: Vec<_> = others.iter().map(push).collect();
        for (axis, side) in [WIDTH, 1.0].into_iter().enumerate() {
            let thrust = THRUST * steering[axis] / length(steering).max(1.0);
            self.velocity[axis] = self.velocity[axis] * DRAG
                + thrust
                + pushes.iter().map(|push| push[axis]).sum::<f32>();
            let free = self.position[axis] + self.velocity[axis];
            self.position[axis] = free.clamp(RADIUS, side - RADIUS);
            if self.position[axis] != free {
                self.velocity[axis] *= -0.6;
            }
        }
        if !self.has_reached(spark) && length(between(self.position, spark.position)) < 2.0 * RADIUS
        {
            self.last_spark = Some(spark.number);
            self.score += 1;
        }
    }

    /// How a bot steers: for the spark, and once it has that, in a wide circle.
    pub(super) fn autopilot(&self, seat: usize, spark: &Spark, clock: Duration) -> Vector {
        let (sin, cos) = (clock.as_secs_f32() * 1.3 + seat as f32 * 2.0).sin_cos();
        let circling = [WIDTH * (0.5 + 0.35 * cos), 0.5 + 0.35 * sin];
        let way =
            between(self.position, if self.has_reached(spark) { circling } else { spark.position });
        let zeal = 0.4 + 0.1 * seat as f32;
        way.map(|part| zeal * part / length(way).max(RADIUS))
    }
}

fn between(from: Vector, to: Vector) -> Vector {
    [to[0] - from[0], to[1] - from[1]]
}

fn length([x, y]: Vector) -> f32 {
    x.hypot(y)
}
