//! The child process: it answers requests until its parent closes the pipe.

use std::ffi::{OsString, c_int};
use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;

use anyhow::{Context, Result, ensure};
use farcouch_rollback::replay::Digest;
use farcouch_rollback::{Frame, MAX_PREDICTION, Mode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::abi;
use super::core::{Console, Core};
use super::frontend::frontend;
use super::profile::Profile;
use super::protocol::{
    Battery, Play, Played, Request, Snapshot, Sound, read_message, write_message,
};

const SLOTS: usize = MAX_PREDICTION as usize + 1;
const BATTERY_REGIONS: [u32; 2] = [abi::MEMORY_SAVE_RAM, abi::MEMORY_RTC];

/// Runs the child's side, on standard input and output.
pub fn serve() -> Result<()> {
    // The parent takes this pipe's closing for our exit, so it stays open while the core cleans up.
    let mut replies = ManuallyDrop::new(detach()?);
    let Some(path) = receive::<OsString>() else { return Ok(()) };
    let opened = Core::open(path.as_ref());
    reply(&mut replies, opened.as_ref().map(|(_, info)| info))?;
    let (Ok((core, info)), Some(load)) = (opened, receive()) else { return Ok(()) };
    let loaded = core.load(load);
    reply(&mut replies, loaded.as_ref().map(|(_, info)| info))?;

    let mut machine = Machine::new(loaded?.0, Profile::of(&info.name));
    while let Some(request) = receive() {
        match request {
            Request::PowerOn { seats, mode, battery } => {
                reply(&mut replies, Ok(machine.power_on(seats, mode, &battery)))
            }
            Request::Import(frame, snapshot) => {
                reply(&mut replies, Ok(machine.import(frame, snapshot)))
            }
            Request::Export(frame) => reply(&mut replies, machine.export(frame).as_ref()),
            Request::Play(play) => reply(&mut replies, machine.play(&play).as_ref()),
            Request::Battery => reply(&mut replies, Ok(machine.battery())),
        }?;
    }
    Ok(())
}

/// Takes standard output for our replies, since cores print to it.
#[allow(unsafe_code)]
fn detach() -> io::Result<File> {
    unsafe extern "C" {
        #[cfg_attr(windows, link_name = "_dup2")]
        fn dup2(from: c_int, to: c_int) -> c_int;
    }
    #[cfg(unix)]
    let replies = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
    #[cfg(windows)]
    let replies = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?;
    // SAFETY: both descriptors stay open, and neither call touches memory.
    unsafe {
        dup2(2, 1);
        // A core that hangs would never see the pipe close.
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
    }
    Ok(replies.into())
}

fn receive<T: DeserializeOwned>() -> Option<T> {
    postcard::from_bytes(&read_message(&mut io::stdin()).ok()?).ok()
}

fn reply(pipe: &mut File, result: Result<impl Serialize, &anyhow::Error>) -> io::Result<()> {
    write_message(pipe, &result.map_err(|error| format!("{error:#}")))
}

/// The console, and its recent states.
struct Machine {
    console: Console,
    profile: Profile,
    mode: Mode,
    next: Frame,
    /// The state before `next` is in its slot already. Saving twice would disturb some cores.
    saved: bool,
    slots: [Slot; SLOTS],
}

#[derive(Default)]
struct Slot {
    frame: Option<Frame>,
    state: Vec<u8>,
    battery: Battery,
}

impl Machine {
    fn new(console: Console, profile: Profile) -> Self {
        Self {
            console,
            profile,
            mode: Mode::Stateless,
            next: Frame(0),
            saved: false,
            slots: Default::default(),
        }
    }

    fn power_on(&mut self, seats: u8, mode: Mode, battery: &Battery) -> Option<Snapshot> {
        self.mode = mode;
        self.console.plug_in(seats);
        put_battery(&mut self.console, battery);
        match mode {
            Mode::Stateless => Some(Snapshot { battery: self.battery(), ..Snapshot::default() }),
            _ => self.save().and_then(|()| self.export(self.next)).ok(),
        }
    }

    fn import(&mut self, frame: Frame, Snapshot { state, battery }: Snapshot) -> bool {
        self.slots[slot(frame)] = Slot { frame: Some(frame), state: state.into(), battery };
        self.restore(frame).is_ok()
    }

    fn export(&self, frame: Frame) -> Result<Snapshot> {
        let Slot { state, battery, .. } = find(&self.slots, frame)?;
        Ok(Snapshot { state: state.clone().into(), battery: battery.clone() })
    }

    fn play(&mut self, play: &Play) -> Result<Played> {
        if play.first != self.next {
            self.restore(play.first)?;
        }
        let mut digests = Vec::new();
        for (frame, inputs) in play.first.onwards().zip(&play.inputs) {
            if self.mode.saves_before(frame) && !self.saved {
                self.save()?;
            }
            frontend().pads = self.profile.pads(inputs);
            frontend().samples.clear();
            self.console.run();
            (self.next, self.saved) = (frame + 1, false);
            if frame.0.is_multiple_of(play.digest_interval) {
                digests.push((frame, self.digest()));
            }
        }
        let frontend = frontend();
        let picture =
            (play.picture && !frontend.picture.pixels.is_empty()).then(|| frontend.picture.clone());
        let sound = play
            .sound
            .then(|| Sound { rate: frontend.av.sample_rate, samples: frontend.samples.clone() });
        Ok(Played { digests, picture, sound })
    }

    fn battery(&mut self) -> Battery {
        Battery(BATTERY_REGIONS.map(|region| self.console.memory(region).to_vec().into()))
    }

    fn digest(&mut self) -> Digest {
        let hash = |bytes: &[u8]| xxh3_64(bytes) as u32;
        let memory = self.console.memory(abi::MEMORY_SYSTEM_RAM);
        Digest {
            memory: (!memory.is_empty()).then(|| hash(memory)),
            picture: hash(&frontend().picture.pixels),
        }
    }

    fn save(&mut self) -> Result<()> {
        let mut state = std::mem::take(&mut self.slots[slot(self.next)]).state;
        ensure!(
            self.console.save(&mut state, Snapshot::LIMIT),
            "the core could not save its state"
        );
        self.slots[slot(self.next)] =
            Slot { frame: Some(self.next), state, battery: self.battery() };
        self.saved = true;
        Ok(())
    }

    fn restore(&mut self, frame: Frame) -> Result<()> {
        let Slot { state, battery, .. } = find(&self.slots, frame)?;
        put_battery(&mut self.console, battery);
        ensure!(
            self.mode == Mode::Stateless || self.console.restore(state),
            "the core could not load its state"
        );
        (self.next, self.saved) = (frame, true);
        Ok(())
    }
}

fn slot(frame: Frame) -> usize {
    frame.0 as usize % SLOTS
}

fn find(slots: &[Slot], frame: Frame) -> Result<&Slot> {
    let slot = Some(&slots[slot(frame)]).filter(|slot| slot.frame == Some(frame));
    slot.with_context(|| format!("no state was kept for frame {frame}"))
}

/// Sizes may differ: some cores offer their largest kind of save until the game has used one.
fn put_battery(console: &mut Console, battery: &Battery) {
    for (region, saved) in BATTERY_REGIONS.into_iter().zip(&battery.0) {
        let memory = console.memory(region);
        let length = memory.len().min(saved.len());
        memory[..length].copy_from_slice(&saved[..length]);
    }
}
