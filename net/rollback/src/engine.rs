//! One player's view of a match: whose inputs are known, which frames were run on a guess, and
//! what to run next.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::departure::Departures;
use crate::pacing::Pacer;
use crate::track::{MAX_LEAD, Track};
use crate::wire::Message;
use crate::{Frame, Inputs, MAX_DELAY, MAX_INPUT_SIZE, MAX_PREDICTION, MAX_SEATS, Seat, Seats};

/// The terms of a match. `seats`, `input_size` and `frame_time` must be the same for everyone.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// How many play.
    pub seats: u8,
    /// This machine's player.
    pub me: Seat,
    /// Bytes in one player's input.
    pub input_size: usize,
    /// Frames from reading an input to playing it.
    pub delay: u8,
    /// How many frames may be run on a guess. With 0 the game runs in lockstep and is never saved.
    pub prediction: u8,
    /// How long a frame lasts.
    pub frame_time: Duration,
}

/// Why a [`Config`] was refused.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    /// There are too many seats, or ours is not among them.
    #[error("a match has 1 to {MAX_SEATS} seats, and ours must be one of them")]
    Seats,
    /// The input is empty or too large.
    #[error("an input has 1 to {MAX_INPUT_SIZE} bytes")]
    InputSize,
    /// The delay is too long.
    #[error("the delay is at most {MAX_DELAY} frames")]
    Delay,
    /// The prediction is too long.
    #[error("the prediction is at most {MAX_PREDICTION} frames")]
    Prediction,
    /// The frame rate is not a game's.
    #[error("a game runs at 1 to 1,000 frames a second")]
    FrameTime,
}

/// An input is not of the match's size.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("an input has the wrong size")]
pub struct WrongInputSize;

/// Why a message was ignored. The match goes on as if it had not come.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MessageError {
    /// It is from our own seat, a leaver's, or one that does not exist.
    #[error("the sender is not in the match")]
    NotPlaying,
    /// It cannot be read, or does not fit this match.
    #[error("the message is malformed")]
    Malformed,
    /// It holds an input for a frame that the sender cannot have reached.
    #[error("the input is too far ahead")]
    TooFarAhead,
}

/// A message for every one of [`Engine::peers`].
#[derive(Debug)]
pub struct Transmit {
    /// What to pass to their [`Engine::handle_message`].
    pub bytes: Vec<u8>,
    /// Whether its loss would be felt, so that it is worth repeating at once.
    pub urgent: bool,
}

/// Frames to run now: those rolled back, then any new one, which alone is shown and heard.
///
/// If any are rolled back, first load the state from before `first`. Unless the match is in
/// lockstep, save before each frame that was not just loaded, and keep the latest
/// [`MAX_PREDICTION`] + 1 states.
#[derive(Debug)]
pub struct Advance {
    /// The frame that the first of `inputs` is for.
    pub first: Frame,
    /// The inputs of consecutive frames.
    pub inputs: Vec<Inputs>,
    /// How many of them have been run before.
    pub rolled_back: u32,
    /// The frames that are final once these have run, continuing from the last advance.
    pub settled: Vec<(Frame, Inputs)>,
}

/// The rollback engine. See the [crate's page](crate) for a turn of its loop.
pub struct Engine {
    config: Config,
    tracks: Vec<Track>,
    /// The first frame that may still be run again.
    settled: Frame,
    /// What each frame from `settled` on was last run with.
    guesses: VecDeque<Inputs>,
    redo_guesses: bool,
    /// A correction has been run since the last new frame.
    corrected: bool,
    pacer: Pacer,
    departures: Departures,
    outbox: VecDeque<Transmit>,
}

impl Engine {
    /// A match whose first frame is due at `start`.
    pub fn new(config: Config, start: Instant) -> Result<Self, ConfigError> {
        let frame_times = Duration::from_millis(1)..=Duration::from_secs(1);
        let rules = [
            (config.seats <= MAX_SEATS && config.me.0 < config.seats, ConfigError::Seats),
            ((1..=MAX_INPUT_SIZE).contains(&config.input_size), ConfigError::InputSize),
            (config.delay <= MAX_DELAY, ConfigError::Delay),
            (config.prediction <= MAX_PREDICTION, ConfigError::Prediction),
            (frame_times.contains(&config.frame_time), ConfigError::FrameTime),
        ];
        if let Some((_, error)) = rules.into_iter().find(|(holds, _)| !holds) {
            return Err(error);
        }
        let mut engine = Self {
            config,
            tracks: (0..config.seats).map(|_| Track::new(config.input_size)).collect(),
            settled: Frame(0),
            guesses: VecDeque::new(),
            redo_guesses: false,
            corrected: false,
            pacer: Pacer::new(config.seats, config.frame_time, start),
            departures: Departures::new(config.seats),
            outbox: VecDeque::new(),
        };
        // Nobody can press anything in time for the first frames.
        engine.fill(&vec![0; config.input_size], Frame(config.delay.into()));
        Ok(engine)
    }

    /// The next new frame.
    pub fn frame(&self) -> Frame {
        self.settled + self.guesses.len() as u32
    }

    /// The first frame that is not final yet.
    pub fn settled(&self) -> Frame {
        self.settled
    }

    /// When the next frame is due. Once that has passed, only a message can make it run.
    pub fn due(&self) -> Instant {
        self.pacer.due()
    }

    /// The other players who are still in the match.
    pub fn peers(&self) -> Seats {
        let everyone = u8::MAX >> (MAX_SEATS - self.config.seats);
        Seats(everyone & !self.departures.gone().0 & !(1 << self.config.me.0))
    }

    /// The players without whose input the next frame cannot run.
    pub fn awaited(&self) -> impl Iterator<Item = Seat> {
        let reach = |end| end + u32::from(self.config.prediction);
        (0..self.config.seats).map(Seat).filter(move |&seat| {
            let end = self.tracks[seat.index()].awaited();
            seat != self.config.me && end.is_some_and(|end| reach(end) <= self.frame())
        })
    }

    /// How many of `peer`'s inputs have arrived for frames that are still to run.
    pub fn waiting_inputs(&self, peer: Seat) -> u32 {
        self.tracks.get(peer.index()).map_or(0, |track| track.end().since(self.frame()))
    }

    /// How many frames we are ahead of `peer`, once that is known; negative if behind.
    pub fn lead(&self, peer: Seat) -> Option<f32> {
        self.pacer.lead(peer)
    }

    /// Changes our delay. A longer one holds the next input for some frames; a shorter one reads
    /// none until the game has caught up. The others need not change theirs at the same time.
    pub fn set_delay(&mut self, delay: u8) -> Result<(), ConfigError> {
        if delay > MAX_DELAY {
            return Err(ConfigError::Delay);
        }
        self.config.delay = delay;
        Ok(())
    }

    /// Whether to read the controls now. Reading them only then means that no press is dropped.
    pub fn needs_input(&self, now: Instant) -> bool {
        now >= self.due() && self.own().end() < self.input_horizon()
    }

    /// Takes our player's input. It is ignored if this frame already has one.
    pub fn handle_input(&mut self, input: &[u8]) -> Result<(), WrongInputSize> {
        if input.len() != self.config.input_size {
            return Err(WrongInputSize);
        }
        self.fill(input, self.input_horizon());
        Ok(())
    }

    /// Takes a message from another engine, which arrived at `now`.
    pub fn handle_message(
        &mut self,
        now: Instant,
        from: Seat,
        bytes: &[u8],
    ) -> Result<(), MessageError> {
        if !self.peers().contains(from) {
            return Err(MessageError::NotPlaying);
        }
        let Config { seats, me, input_size, .. } = self.config;
        match Message::decode(bytes).ok_or(MessageError::Malformed)? {
            Message::Same => self.receive(now, from, self.tracks[from.index()].latest().into())?,
            Message::Changed(input) if input.len() == input_size => {
                self.receive(now, from, input.into())?
            }
            Message::Lateness(of) if of.len() == seats.into() => {
                self.pacer.handle_report(from, of[me.index()])
            }
            Message::Hearsay { seat, frame, input }
                if seat.0 < seats && input.len() == input_size =>
            {
                self.departures.handle_hearsay(
                    from,
                    seat,
                    frame,
                    input,
                    &self.tracks[seat.index()],
                );
            }
            Message::Told(leavers) => {
                self.departures.handle_told(from, leavers);
                self.departures.conclude(self.peers(), &mut self.tracks);
            }
            _ => return Err(MessageError::Malformed),
        }
        Ok(())
    }

    /// Takes a player out of the match. Every remaining engine must be told, at any time and in
    /// any order; they then agree on the leaver's last frame and play on.
    pub fn handle_departure(&mut self, leaver: Seat) {
        if !self.peers().contains(leaver) {
            return;
        }
        let account = self.departures.handle_leaver(leaver, &self.tracks);
        self.outbox
            .extend(account.iter().map(|said| Transmit { bytes: said.encode(), urgent: true }));
        self.departures.conclude(self.peers(), &mut self.tracks);
    }

    /// Makes the next advance start from [`settled`](Self::settled), for a caller that has
    /// replaced the game's state there.
    pub fn redo_unsettled(&mut self) {
        self.redo_guesses = true;
    }

    /// The next message to send.
    pub fn poll_transmit(&mut self) -> Option<Transmit> {
        self.outbox.pop_front()
    }

    /// What to run, if a frame is due and the inputs allow it.
    pub fn poll_advance(&mut self, now: Instant) -> Option<Advance> {
        let frame = self.frame();
        if now < self.due() || self.own().end() <= frame || self.awaited().next().is_some() {
            return None;
        }
        if let Some(lateness) = self.pacer.handle_frame(now, frame, self.peers()) {
            let bytes = Message::Lateness(lateness).encode();
            self.outbox.push_back(Transmit { bytes, urgent: false });
        }
        self.corrected = false;
        Some(self.run(self.first_wrong(), frame + 1))
    }

    /// Frames to run again now, if a guess has proved wrong while no frame is due. Using that idle
    /// time keeps the next frame punctual. It is optional, and offered once between two frames.
    pub fn poll_correction(&mut self, now: Instant) -> Option<Advance> {
        let correction = (now < self.due() && !self.corrected).then(|| self.correct())?;
        self.corrected = correction.is_some();
        correction
    }

    /// Frames to run again, if any guess has proved wrong. It is for a game that can roll back only
    /// at certain moments: until the next message, [`poll_advance`](Self::poll_advance) rolls none back.
    pub fn correct(&mut self) -> Option<Advance> {
        let first = self.first_wrong();
        (first < self.frame()).then(|| self.run(first, self.frame()))
    }

    fn first_wrong(&self) -> Frame {
        let guesses = self.settled.onwards().zip(&self.guesses);
        let right =
            guesses.take_while(|&(at, guess)| !self.redo_guesses && *guess == self.inputs_at(at));
        self.settled + right.count() as u32
    }

    fn run(&mut self, first: Frame, end: Frame) -> Advance {
        let rolled_back = self.frame().since(first);
        let inputs: Vec<_> = (first.0..end.0).map(|at| self.inputs_at(Frame(at))).collect();
        self.guesses.truncate(first.since(self.settled) as usize);
        self.guesses.extend(inputs.iter().cloned());
        self.redo_guesses = false;
        Advance { first, inputs, rolled_back, settled: self.settle() }
    }

    fn own(&self) -> &Track {
        &self.tracks[self.config.me.index()]
    }

    /// The frame before which our input must be known for the next frame to run.
    fn input_horizon(&self) -> Frame {
        self.frame() + u32::from(self.config.delay) + 1
    }

    /// Holds `input` on every one of our frames before `end` that has none.
    fn fill(&mut self, input: &[u8], end: Frame) {
        let own = &mut self.tracks[self.config.me.index()];
        while own.end() < end {
            let changed = input != own.latest();
            let message = if changed { Message::Changed(input) } else { Message::Same };
            // A late `Same` only confirms a guess, but lockstep waits for it.
            let urgent = changed || self.config.prediction == 0;
            self.outbox.push_back(Transmit { bytes: message.encode(), urgent });
            own.push(input.into());
        }
    }

    fn receive(&mut self, now: Instant, from: Seat, input: Box<[u8]>) -> Result<(), MessageError> {
        let frame = self.tracks[from.index()].end();
        if frame >= self.own().end() + MAX_LEAD {
            return Err(MessageError::TooFarAhead);
        }
        self.pacer.handle_arrival(now, from, frame, self.frame());
        self.tracks[from.index()].push(input);
        Ok(())
    }

    fn inputs_at(&self, frame: Frame) -> Inputs {
        let mut inputs = Inputs { bytes: Vec::new(), gone: Seats::default() };
        for (seat, track) in (0..).map(Seat).zip(&self.tracks) {
            inputs.bytes.extend_from_slice(track.at(frame));
            if track.is_gone_at(frame) {
                inputs.gone.insert(seat);
            }
        }
        inputs
    }

    /// Moves the frames that have been run with everyone's real input out of `guesses`.
    fn settle(&mut self) -> Vec<(Frame, Inputs)> {
        let known = self.tracks.iter().filter_map(Track::awaited).fold(self.frame(), Frame::min);
        let right = self.guesses.drain(..known.since(self.settled) as usize);
        let settled = self.settled.onwards().zip(right).collect();
        self.settled = known;
        self.tracks.iter_mut().for_each(|track| track.trim(known));
        settled
    }
}
