//! Games without a room: playing alone, and watching a replay.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::Result;
use farcouch_rollback::{Frame, Inputs, Mode, Seats};
use parking_lot::Mutex;

use super::saves::{SAVE_INTERVAL, SaveWriter, Saves};
use super::stage::{NO_SOUND, Stage};
use super::worker::Worker;
use super::{Setup, replays};

/// Frames run at a time on the way to a place that was sought.
const SEEK_STEP: u32 = 60;
/// The most time that is made up after a hitch.
const MAX_DEBT: Duration = Duration::from_millis(100);

/// A game running on its own thread. Dropping it stops the game and writes its save.
pub struct Offline {
    deck: Arc<Mutex<Deck>>,
    _worker: Worker,
}

/// Where an [`Offline`] game is, and how it is to go on.
#[derive(Clone, Debug, Default)]
pub struct Deck {
    /// The game's title, and a replay's players. Empty while it loads.
    pub title: String,
    /// Frames a second.
    pub fps: f64,
    /// The next frame.
    pub frame: Frame,
    /// A replay's length.
    pub end: Option<Frame>,
    /// Something that the player should know.
    pub notice: Option<String>,
    /// Why it stopped.
    pub failure: Option<String>,
    /// Set to hold the game.
    pub paused: bool,
    /// Set to play a replay this many times as fast.
    pub speed: f32,
    /// Set to move a replay. It is cleared on arrival.
    pub seek: Option<Frame>,
}

impl Offline {
    /// Plays the selected game, with the player's own save.
    pub fn alone(setup: &Setup) -> Self {
        Self::spawn(setup, play_alone)
    }

    /// Plays a replay, on `rom` or else the file that its game was last played from.
    pub fn replay(setup: &Setup, file: PathBuf, rom: Option<PathBuf>) -> Self {
        Self::spawn(setup, move |run| play_replay(run, file, rom))
    }

    /// Reads or changes the deck.
    pub fn deck<T>(&self, visit: impl FnOnce(&mut Deck) -> T) -> T {
        visit(&mut self.deck.lock())
    }

    fn spawn(setup: &Setup, play: impl FnOnce(&mut Run) -> Result<()> + Send + 'static) -> Self {
        let deck = Arc::new(Mutex::new(Deck { speed: 1.0, ..Deck::default() }));
        let (setup, shared) = (setup.clone(), deck.clone());
        let worker = Worker::spawn(move |stop| {
            let stage = Stage::open(&setup);
            shared.lock().notice = stage.is_silent().then(|| NO_SOUND.into());
            let outcome =
                play(&mut Run { setup, deck: shared.clone(), stage, stop, due: Instant::now() });
            shared.lock().failure = outcome.err().map(|error| format!("{error:#}."));
        });
        Self { deck, _worker: worker }
    }
}

struct Run {
    setup: Setup,
    deck: Arc<Mutex<Deck>>,
    stage: Stage,
    stop: Arc<AtomicBool>,
    due: Instant,
}

impl Run {
    fn begin(&mut self, title: String, fps: f64, end: Option<Frame>) {
        let deck = &mut *self.deck.lock();
        (deck.title, deck.fps, deck.end, self.due) = (title, fps, end, Instant::now());
    }

    /// Shows that `frame` is next, and waits until it is due. Gives the deck, unless we are to stop.
    fn next(&mut self, frame: Frame) -> Option<Deck> {
        self.deck.lock().frame = frame;
        if self.deck.lock().seek.is_none() {
            thread::sleep(self.due.saturating_duration_since(Instant::now()));
        }
        let (deck, now) = (self.deck.lock().clone(), Instant::now());
        let from = if deck.seek.is_some() || now > self.due + MAX_DEBT { now } else { self.due };
        self.due =
            from + Duration::from_secs_f64(1.0 / deck.fps).div_f32(deck.speed.clamp(0.1, 1.0));
        (!self.stop.load(Ordering::Relaxed)).then_some(deck)
    }
}

fn play_alone(run: &mut Run) -> Result<()> {
    let emulator = run.setup.open(&run.setup.selection())?;
    let (saves, deck, controls) =
        (Saves(&emulator), run.deck.clone(), run.setup.controls().clone());
    fs::create_dir_all(saves.alone())?;
    let mut process = emulator.launch(Some(&saves.alone()))?;
    process.power_on(1, Mode::Stateless, saves.read_alone()?)?;
    let mut writer = SaveWriter::new(saves.alone(), process.battery()?, move |sentence| {
        deck.lock().notice = Some(sentence)
    });

    controls.watch_pads();
    controls.forget_taps();
    run.begin(emulator.game.title.clone(), emulator.info.fps, None);
    let mut frame = Frame(0);
    while let Some(deck) = run.next(frame) {
        if deck.paused {
            controls.forget_taps();
            continue;
        }
        let inputs = Inputs { bytes: controls.read().to_le_bytes().into(), gone: Seats::default() };
        run.stage.play(&mut process, frame, vec![inputs], true)?;
        frame = frame + 1;
        if frame.0.is_multiple_of(SAVE_INTERVAL) {
            writer.keep(process.battery()?);
        }
    }
    writer.keep(process.battery()?);
    Ok(())
}

fn play_replay(run: &mut Run, file: PathBuf, rom: Option<PathBuf>) -> Result<()> {
    let (header, mut playback) = replays::open(run.setup.places(), &file, rom.as_deref(), None)?;
    let end = playback.recording.end();
    run.begin(
        format!("{} · {}", header.game, header.players.join(", ")),
        playback.emulator().info.fps,
        Some(end),
    );
    while let Some(deck) = run.next(playback.frame()) {
        let frames = match deck.seek.map(|target| target.clamp(Frame(1).min(end), end)) {
            Some(target) => {
                playback.approach(target)?;
                target.since(playback.frame()).min(SEEK_STEP)
            }
            None if deck.paused => 0,
            None => (deck.speed as u32).max(1).min(playback.remaining()),
        };
        if frames == 0 {
            run.deck.lock().seek.take_if(|target| Some(*target) == deck.seek);
        } else if let Some(frame) =
            playback.step(&mut run.stage, frames, deck.speed == 1.0 && deck.seek.is_none())?
        {
            let sentence = || format!("From about frame {frame}, this is not what was recorded.");
            run.deck.lock().notice.get_or_insert_with(sentence);
        }
    }
    Ok(())
}
