//! Builds the test core, and seats players with it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command as Program;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use farcouch::kinds::KindSetup;
use farcouch::rollback::{Choices, CoreOptions, Emulator, Live, Places, Setup, Status, replays};
use farcouch_net::client::{Happening, RoomView};
use farcouch_net::room::StartRule;
use farcouch_net::sim::{Conditions, Net, Seat};
use farcouch_net::{Command, Kind};
use farcouch_rollback::Frame;
use farcouch_rollback::replay::Recording;
use rand::prelude::*;
use tempfile::TempDir;

pub const CLI: &str = env!("CARGO_BIN_EXE_farcouch-cli");
pub const GAMES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rollback/games");
/// Held by the first player, it sets off a flawed core.
pub const TRIGGER: u16 = 0x0FF0;
const PATIENCE: Duration = Duration::from_secs(60);

pub fn lossy_net() -> Net {
    Net::new(Conditions::new(100, 0.05), 1)
}

pub fn run(program: &mut Program) -> String {
    let output = program.output().unwrap_or_else(|error| panic!("{program:?}: {error}"));
    assert!(output.status.success(), "{program:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Waits until `found` gives something.
pub async fn until<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "waited in vain for {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// One player's computer.
pub struct Machine {
    pub setup: Setup,
    pub rom: PathBuf,
    pub core: PathBuf,
    pub home: TempDir,
}

impl Machine {
    /// With the core `games/tally.c`, built with these definitions.
    pub fn tally(definitions: &[&str]) -> Self {
        static TARGET: LazyLock<String> = LazyLock::new(|| {
            run(Program::new("rustc").args(["--print", "host-tuple"])).trim().into()
        });
        let home = TempDir::new().unwrap();
        let (rom, core) = (
            home.path().join("Tally.tally"),
            home.path().join("tally_libretro").with_extension(std::env::consts::DLL_EXTENSION),
        );
        fs::write(&rom, "tally").unwrap();
        let compiler = cc::Build::new()
            .target(&TARGET)
            .host(&TARGET)
            .opt_level(1)
            .debug(false)
            .cargo_metadata(false)
            .get_compiler();
        let shared = if compiler.is_like_msvc() { "-LD" } else { "-shared" };
        let definitions = definitions.iter().map(|definition| format!("-D{definition}"));
        run(compiler
            .to_command()
            .current_dir(&home)
            .args(definitions)
            .arg(Path::new(GAMES).join("tally.c"))
            .args([shared, "-o"])
            .arg(&core));
        Self::new(home, rom, core)
    }

    pub fn new(home: TempDir, rom: PathBuf, core: PathBuf) -> Self {
        let choices = Choices {
            rom: Some(rom.clone()),
            core: Some(core.clone()),
            volume: 0,
            ..Choices::default()
        };
        let setup = Setup::in_places(
            choices,
            Places { program: CLI.into(), data: home.path().join("data") },
        );
        Self { setup, rom, core, home }
    }

    pub fn open(&self, rom: &Path) -> Result<Emulator, String> {
        Emulator::open(self.setup.places(), rom, Some(&self.core), &CoreOptions::new())
            .map_err(|error| format!("{error:#}"))
    }

    /// The newest replay's file.
    pub fn replay(&self) -> PathBuf {
        replays::list(self.setup.places()).remove(0).1
    }

    pub fn recording(&self) -> Recording {
        replays::read(&self.replay()).unwrap().1
    }

    /// `farcouch-cli`, with this machine's data folder.
    pub fn cli(&self) -> Program {
        let mut cli = Program::new(CLI);
        cli.args(["--json", "--lan", "--data-dir"]).arg(&self.setup.places().data);
        cli
    }

    /// Runs the newest replay in a fresh core, which must reproduce every checksum.
    pub fn verify_replay(&self) -> serde_json::Value {
        serde_json::from_str(&run(self.cli().arg("replay").arg(self.replay()))).unwrap()
    }
}

/// A machine in a room.
pub struct Member {
    pub seat: Seat,
    pub machine: Machine,
}

impl Member {
    pub fn send(&self, command: Command) {
        self.seat.client.send(command);
    }

    pub fn room(&self) -> Option<RoomView> {
        self.seat.client.view().room().cloned()
    }

    pub fn live(&self) -> Option<Live> {
        match self.room()?.status()? {
            Status::Match(live) => Some(live.clone()),
            Status::Lobby { .. } => None,
        }
    }

    pub fn frame(&self) -> Frame {
        self.live().map_or(Frame(0), |live| live.frame)
    }

    pub async fn reach(&self, frame: Frame) -> Live {
        until(&format!("frame {frame}"), || self.live().filter(|live| live.frame >= frame)).await
    }

    /// How many desyncs it was told of.
    pub fn desyncs(&self) -> usize {
        let is_desync = |what: &Happening| matches!(what, Happening::Problem(text) if text.starts_with("Desync"));
        self.seat.client.view().log_after(0).filter(|entry| is_desync(&entry.what)).count()
    }

    /// Waits for a problem, a notice or a round's end that has `words` in it.
    pub async fn told(&self, words: &str) -> String {
        until(&format!("the words {words:?}"), || {
            self.seat.client.view().log_after(0).find_map(|entry| match &entry.what {
                Happening::Problem(text)
                | Happening::Notice(text)
                | Happening::RoundEnded(text) => text.contains(words).then(|| text.clone()),
                _ => None,
            })
        })
        .await
    }
}

/// Members called p0, p1 and so on, all of whom have pressed Ready.
pub struct Room {
    pub members: Vec<Member>,
    pub net: Net,
}

impl Room {
    /// The round starts once all of `machines` are set up.
    pub async fn gather(net: Net, delay: u8, machines: impl IntoIterator<Item = Machine>) -> Self {
        let mut machines = machines.into_iter().collect::<Vec<_>>().into_iter();
        let rule = StartRule::Ready(machines.len() as u8);
        let mut room = Self { members: Vec::new(), net };
        room.enter(machines.next().unwrap(), |profile| Command::Host {
            kind: Kind::Rollback,
            rule,
            audience: Default::default(),
            profile,
        })
        .await;
        room.members[0].send(Command::SetDelay(delay));
        for machine in machines {
            room.join(machine).await;
        }
        room
    }

    /// Tally machines, each with its own definitions, some way into their match.
    pub async fn playing(definitions: &[&[&str]]) -> Self {
        let room = Self::gather(
            lossy_net(),
            2,
            definitions.iter().map(|definitions| Machine::tally(definitions)),
        )
        .await;
        room.mash(30).await;
        room
    }

    pub async fn join(&mut self, machine: Machine) {
        let invite = self.members[0].room().unwrap().invite.unwrap();
        self.enter(machine, |profile| Command::Join { invite, profile }).await;
    }

    /// Everyone presses buttons at random until the host has played this many more frames.
    pub async fn mash(&self, frames: u32) {
        let host = &self.members[0];
        let end = host.reach(Frame(1)).await.frame + frames;
        let mut rng = SmallRng::seed_from_u64(end.0.into());
        while host.frame() < end {
            let goal = end.min(host.frame() + 60);
            until(&format!("frame {goal}"), || {
                for member in
                    self.members.iter().filter(|_| rng.random_ratio(1, 10)).collect::<Vec<_>>()
                {
                    member
                        .machine
                        .setup
                        .hold(Some(rng.random()).filter(|&held| held != TRIGGER).unwrap_or(0));
                }
                (host.frame() >= goal).then_some(())
            })
            .await;
        }
    }

    /// Ends the round, and waits until its replays are closed.
    pub async fn finish(&self) {
        self.members[0].send(Command::EndRound);
        for member in &self.members {
            until("the lobby", || member.live().is_none().then_some(())).await;
        }
    }

    /// Requires the same inputs, memory and pictures of two players, and gives the frames compared.
    pub fn assert_equal(&self, one: usize, other: usize) -> Frame {
        let [one, other] = [one, other].map(|seat| self.members[seat].machine.recording());
        let end = one.end().min(other.end());
        let since =
            one.repairs().keys().chain(other.repairs().keys()).max().copied().unwrap_or_default();
        let [inputs, others] = [&one, &other]
            .map(|recording| &recording.inputs_from(since)[..end.since(since) as usize]);
        assert!(inputs == others, "the inputs differ");
        let pairs: Vec<_> = one
            .checks()
            .range(since..)
            .filter_map(|(frame, own)| Some((frame, own, other.checks().get(frame)?)))
            .collect();
        assert!(pairs.len() >= 2, "too little was compared");
        for (frame, own, theirs) in pairs {
            assert_eq!(own, theirs, "frame {frame}");
        }
        end
    }

    async fn enter(
        &mut self,
        machine: Machine,
        command: impl FnOnce(farcouch_net::client::Profile) -> Command,
    ) {
        let seat = Seat::new(&self.net, machine.setup.session());
        let member = Member { seat, machine };
        member.send(command(member.seat.profile(&format!("p{}", self.members.len()))));
        member.send(Command::Ready(true));
        until("the room", || member.room()).await;
        self.members.push(member);
    }
}
