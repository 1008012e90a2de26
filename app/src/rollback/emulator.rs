//! A core, a game and settings that are known to load together.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};
use farcouch_net::{Offer, Term};
use farcouch_rollback::replay::{Digest, Header, Keyframe};
use farcouch_rollback::synctest::{self, Subject, Verdict};
use farcouch_rollback::{Frame, Inputs, Mode, Seats};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::game::{self, Game};
use super::libretro::{Battery, CoreInfo, CoreOption, GameInfo, Load, Play, Process, Snapshot};
use super::{Places, cores};

/// Beyond this many options, an offer has room only for those that were changed.
const MAX_DEFAULT_TERMS: usize = 128;

/// Starts the name of the term for a core option.
const OPTION_TERM: &str = "core option ";

/// Core options by key.
pub type CoreOptions = BTreeMap<String, String>;

/// What can be played. Every use starts a fresh process, so none inherits what a state leaves out.
#[derive(Debug)]
pub struct Emulator {
    /// The core's file.
    pub core_path: PathBuf,
    /// What the core says of itself.
    pub core: CoreInfo,
    /// The game.
    pub game: Game,
    /// The frame rate and the options.
    pub info: GameInfo,
    pub(super) places: Places,
}

impl Emulator {
    /// Loads `rom` once to see that it works. Without a `core`, one is chosen by its extension.
    /// An option that the core does not have, or a value that it does not take, is left out.
    pub fn open(
        places: &Places,
        rom: &Path,
        core: Option<&Path>,
        options: &CoreOptions,
    ) -> Result<Self> {
        let core_path = core
            .map_or_else(|| cores::suggest(places, rom), |core| Ok(std::path::absolute(core)?))?;
        let (mut process, core) = Process::open(&places.program, &core_path)
            .with_context(|| format!("The core {} cannot be loaded", core_path.display()))?;
        let game = Game::open(rom, &core).with_context(|| game::unreadable(rom))?;
        let info = load(&mut process, places, &game, options.clone(), None)
            .with_context(|| format!("{} cannot load {}", core.name, rom.display()))?;
        Ok(Self { core_path, core, game, info, places: places.clone() })
    }

    /// Fails on the first of `options` that was left out, and says what the core would take.
    pub fn insist_on(&self, options: &CoreOptions) -> Result<()> {
        for (key, value) in options {
            let Some(option) = self.info.options.iter().find(|option| option.key == *key) else {
                let keys: Vec<_> = self.options().into_keys().collect();
                bail!(
                    "{} has no option {key}. Its options are: {}",
                    self.core.name,
                    keys.join(", ")
                );
            };
            ensure!(
                option.value == *value,
                "{key} cannot be {value}. It can be: {}",
                option.values.join(", ")
            );
        }
        Ok(())
    }

    /// The core's name and version.
    pub fn name(&self) -> String {
        format!("{} {}", self.core.name, self.core.version)
    }

    /// Every option's value.
    pub fn options(&self) -> CoreOptions {
        self.info.options.iter().map(|option| (option.key.clone(), option.value.clone())).collect()
    }

    /// What must be the same for everyone in a room.
    pub fn terms(&self) -> Vec<Term> {
        let all_fit = self.info.options.len() <= MAX_DEFAULT_TERMS;
        let options = self
            .info
            .options
            .iter()
            .filter(|option| all_fit || option.values.first() != Some(&option.value));
        let options =
            options.map(|option| Term::new(format!("{OPTION_TERM}{}", option.key), &option.value));
        let basics = [
            ("game", &self.game.content),
            ("core", &self.core.name),
            ("core version", &self.core.version),
        ];
        basics.into_iter().map(|(name, value)| Term::new(name, value)).chain(options).collect()
    }

    /// The values in `offer` of those of our options that differ and that our core takes.
    pub fn options_to_match(&self, offer: &Offer) -> CoreOptions {
        let change = |option: &CoreOption| {
            let theirs = offer.term(&format!("{OPTION_TERM}{}", option.key))?;
            let value =
                option.values.iter().find(|value| *value == theirs && **value != option.value)?;
            Some((option.key.clone(), value.clone()))
        };
        self.info.options.iter().filter_map(change).collect()
    }

    /// Plays `frames` of random input with forced rollbacks, to find the best mode.
    pub fn sync_test(&self, frames: u32, cancelled: &AtomicBool) -> Result<Verdict> {
        let mut rng = SmallRng::seed_from_u64(0);
        let mut bytes = vec![0; 4];
        let script = (0..frames).map(|_| {
            if rng.random_ratio(1, 3) {
                rng.fill(&mut bytes[..]);
            }
            Inputs { bytes: bytes.clone(), gone: Seats::default() }
        });
        synctest::run(
            &mut SyncTest { emulator: self, start: None, cancelled },
            &script.collect::<Vec<_>>(),
        )
        .with_context(|| {
            format!("{} failed while it was tested with {}", self.core.name, self.game.title)
        })
    }

    pub(super) fn header(&self, players: Vec<String>, mode: Mode) -> Header {
        let Game { title, content, .. } = &self.game;
        Header {
            game: title.clone(),
            content: content.clone(),
            emulator: self.name(),
            options: self.options(),
            players,
            mode,
        }
    }

    /// A process with the game loaded. Unless it is given `save_folder`, all that it writes is lost.
    pub(super) fn launch(&self, save_folder: Option<&Path>) -> Result<Process> {
        let (mut process, _) = Process::open(&self.places.program, &self.core_path)?;
        load(&mut process, &self.places, &self.game, self.options(), save_folder)?;
        Ok(process)
    }
}

/// Makes a newly launched `process` carry on from `keyframe`.
pub fn resume(process: &mut Process, seats: u8, mode: Mode, keyframe: &Keyframe) -> Result<()> {
    process.power_on(seats, mode, Battery::default())?;
    jump(process, keyframe)
}

/// Replaces the game in `process` with `keyframe`.
pub fn jump(process: &mut Process, keyframe: &Keyframe) -> Result<()> {
    ensure!(
        process.import(keyframe.frame, Snapshot::unpack(&keyframe.state)?)?,
        "the core refused the game's state"
    );
    Ok(())
}

fn load(
    process: &mut Process,
    places: &Places,
    game: &Game,
    options: CoreOptions,
    saves: Option<&Path>,
) -> Result<GameInfo> {
    let game = game.put_into(process.scratch())?.into();
    let save_folder = saves.unwrap_or(process.scratch()).into();
    process.load(&Load { game, system_folder: places.system().into(), save_folder, options })
}

struct SyncTest<'a> {
    emulator: &'a Emulator,
    /// The first copy's state, which stands for the host's.
    start: Option<Snapshot>,
    cancelled: &'a AtomicBool,
}

impl Subject for SyncTest<'_> {
    type Copy = Process;
    type Digest = Digest;
    type Error = anyhow::Error;

    fn start(&mut self, mode: Mode) -> Result<Option<Process>> {
        let mut process = self.emulator.launch(None)?;
        let own = process.power_on(2, mode, Battery::default())?.filter(|own| own.pack().is_ok());
        let Some(own) = own else { return Ok(None) };
        Ok(process.import(Frame(0), self.start.get_or_insert(own).clone())?.then_some(process))
    }

    fn run(
        &mut self,
        process: &mut Process,
        first: Frame,
        inputs: &[Inputs],
    ) -> Result<Vec<Digest>> {
        const FRAMES_A_CALL: usize = 10;
        let mut digests = Vec::new();
        for (first, inputs) in
            first.onwards().step_by(FRAMES_A_CALL).zip(inputs.chunks(FRAMES_A_CALL))
        {
            ensure!(!self.cancelled.load(Ordering::Relaxed), "the test was cancelled");
            let play = Play {
                first,
                inputs: inputs.into(),
                digest_interval: 1,
                picture: false,
                sound: false,
            };
            digests.extend(process.play(play)?.digests.into_iter().map(|(_, digest)| digest));
        }
        Ok(digests)
    }
}
