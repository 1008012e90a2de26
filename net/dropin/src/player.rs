//! One seat in a match: the engine, with its messages on the line.

use std::time::{Duration, Instant};

use farcouch_rollback::{Advance, Config, ConfigError, Engine, Seat, Transmit};

use crate::Line;
use crate::protocol::{Down, Second, Start, Up};

/// The engine of a game that keeps its own time. Neither interface tells us the frame rate, so a
/// frame is due whenever the game asks for one.
pub struct Player {
    round: u32,
    config: Config,
    /// It is made at the first input, which tells its size.
    engine: Option<Engine>,
    everyone_has_loaded: bool,
    counting_since: Instant,
    counting: Second,
    last_second: Second,
}

impl Player {
    /// Takes `me`, and runs up to `prediction` frames on a guess.
    pub fn new(start: &Start, me: Seat, prediction: u8, now: Instant) -> Self {
        let config = Config {
            seats: start.players.len() as u8,
            me,
            input_size: 0,
            delay: start.delay,
            prediction,
            frame_time: Duration::from_secs(1) / 60,
        };
        Self {
            round: start.round,
            config,
            engine: None,
            everyone_has_loaded: false,
            counting_since: now,
            counting: Second::default(),
            last_second: Second::default(),
        }
    }

    /// The engine, once the match is under way.
    pub fn engine(&self) -> Option<&Engine> {
        self.engine.as_ref().filter(|_| self.everyone_has_loaded)
    }

    /// How the last whole second went.
    pub fn last_second(&self) -> Second {
        self.last_second
    }

    /// Takes a message from the line. Those that do not concern the engine are ignored.
    pub fn handle(&mut self, line: &Line, message: &Down, now: Instant) {
        match (message, &mut self.engine) {
            (Down::Delay(delay), None) => self.config.delay = *delay,
            (Down::Delay(delay), Some(engine)) => _ = engine.set_delay(*delay),
            (Down::Go, _) => (self.everyone_has_loaded, self.counting_since) = (true, now),
            (Down::Left(seat), Some(engine)) => engine.handle_departure(*seat),
            // The match goes on without a message that is refused.
            (Down::Engine(from, bytes), Some(engine)) => {
                _ = engine.handle_message(engine.due(), *from, bytes)
            }
            _ => {}
        }
        self.transmit(line);
    }

    /// Takes our player's input, and gives the next frame if it can run. Every input must be as
    /// long as the first.
    pub fn advance(
        &mut self,
        line: &Line,
        input: &[u8],
        now: Instant,
    ) -> Result<Option<Advance>, ConfigError> {
        let engine = match &mut self.engine {
            Some(engine) => engine,
            None => {
                self.config.input_size = input.len();
                let engine = Engine::new(self.config, now)?;
                line.send(&Up::Loaded { round: self.round, input_size: input.len() });
                self.engine.insert(engine)
            }
        };
        engine.handle_input(input).map_err(|_| ConfigError::InputSize)?;
        let advance = self.everyone_has_loaded.then(|| engine.poll_advance(engine.due())).flatten();
        self.transmit(line);
        if advance.is_some() {
            self.count_frame(line, now);
        }
        Ok(advance)
    }

    /// The frames to run again, if a guess has proved wrong.
    pub fn correct(&mut self) -> Option<Advance> {
        let correction = self.engine.as_mut()?.correct()?;
        self.counting.rolled_back += correction.rolled_back;
        self.counting.deepest = self.counting.deepest.max(correction.rolled_back);
        Some(correction)
    }

    fn transmit(&mut self, line: &Line) {
        let Some(engine) = self.engine.as_mut().filter(|_| self.everyone_has_loaded) else {
            return;
        };
        while let Some(Transmit { bytes, urgent }) = engine.poll_transmit() {
            self.counting.kilobits += bytes.len() as f32 / 125.0;
            line.send(&Up::Engine { bytes, urgent });
        }
    }

    fn count_frame(&mut self, line: &Line, now: Instant) {
        self.counting.fps += 1.0;
        let seconds = (now - self.counting_since).as_secs_f32();
        if seconds >= 1.0 {
            self.counting_since = now;
            self.last_second = std::mem::take(&mut self.counting);
            self.last_second.fps /= seconds;
            line.send(&Up::Second(self.last_second));
        }
    }
}
