//! Building and running the emulators, and a lossy way between two rooms' members.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use farcouch_dropin::contact;
use farcouch_net::Invite;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::player::Player;

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(90);

const LOSS: f64 = 0.1;
const ONE_WAY: Duration = Duration::from_millis(30);

pub static GGPO: LazyLock<PathBuf> =
    LazyLock::new(|| compile("cc", "ggpo", &[library("ggponet").to_str().unwrap()], "ggpo"));
static KAILLERA: LazyLock<PathBuf> =
    LazyLock::new(|| compile("cc", "kaillera", &["-pthread", "-ldl"], "kaillera"));

/// Cargo builds the libraries beside this test's program.
fn library(name: &str) -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"))
}

pub fn compile(compiler: &str, source: &str, linking: &[&str], program: &str) -> PathBuf {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(program);
    // Another test process may be running the program, so it is replaced and not written over.
    let staged = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let built = staged.path().join(program.file_name().unwrap());
    let mut compiler = Command::new(compiler);
    compiler.args(["-Wall", "-Wextra", "-Werror", "-O1"]);
    compiler.args(["ggponet", "kailleraclient"].map(|name| format!("-I{ROOT}/net/{name}/include")));
    compiler.arg(format!("{ROOT}/app/tests/dropin/games/{source}.c")).arg("-o").arg(&built);
    assert!(compiler.args(linking).status().unwrap().success());
    std::fs::rename(built, &program).unwrap();
    program
}

pub fn ggpo(arguments: &[&str]) -> Command {
    let mut command = Command::new(&*GGPO);
    command.args(arguments);
    command
}

pub fn kaillera(arguments: &[&str]) -> Command {
    let mut command = Command::new(&*KAILLERA);
    command.arg(library("kailleraclient")).args(arguments);
    command
}

/// A running emulator, and the lines that it prints.
pub struct Emulator {
    process: Child,
    lines: mpsc::Receiver<String>,
    pub said: Vec<String>,
}

impl Emulator {
    /// Runs with `folder` as Farcouch's. Unless `command` names one, there is no Farcouch to start.
    pub fn run(mut command: Command, folder: &Path) -> Self {
        if command.get_envs().all(|(name, _)| name != "FARCOUCH_PROGRAM") {
            command.env("FARCOUCH_PROGRAM", folder.join("absent"));
        }
        command.env(contact::FOLDER_VARIABLE, folder).env("FARCOUCH_LOG", folder.join("log"));
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { process, lines, said: Vec::new() }
    }

    /// Runs once `player` is in the room and waits for an emulator.
    pub fn beside(player: &mut Player, command: Command) -> Self {
        player.wait_for_text("notice", "message", "Start netplay in an emulator");
        Self::run(command, player.data_dir.path())
    }

    /// The rest of the first line, past or future, that has this start.
    pub fn wait(&mut self, start: &str) -> String {
        loop {
            if let Some(rest) = self.said.iter().find_map(|line| line.strip_prefix(start)) {
                return rest.trim().into();
            }
            let line = self.lines.recv_timeout(PATIENCE);
            self.said.push(line.unwrap_or_else(|_| panic!("no `{start}` among {:#?}", self.said)));
        }
    }

    /// The game's checksum, which must be what the scripted inputs give with no network.
    pub fn checksum(&mut self) -> String {
        let report = self.wait("checksum");
        let (played, expected) = report.split_once(" expected ").unwrap();
        assert_eq!(played, expected, "{:#?}", self.said);
        played.into()
    }

    pub fn succeeds(&mut self) -> bool {
        self.process.wait().unwrap().success()
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// A room's host, Ada.
pub struct Room {
    pub host: Player,
    invite: Invite,
    address: SocketAddr,
}

impl Room {
    pub fn open(options: &[&str]) -> Self {
        let address = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let port = address.port().to_string();
        let mut host = Player::start(
            &[&["host", "emulator", "--name", "Ada", "--port", &port], options].concat(),
        );
        Self { invite: host.invite().parse().unwrap(), host, address }
    }

    pub fn join(&self, name: &str, options: &[&str]) -> Player {
        join(&self.invite, name, options)
    }

    /// Joins over a link that is slow, and loses a tenth of the packets each way.
    pub fn join_from_afar(&self, name: &str, options: &[&str]) -> Player {
        let (near, far) = (socket(), socket());
        far.connect(self.address).unwrap();
        let invite = self.invite.clone().via(near.local_addr().unwrap());
        thread::spawn(move || {
            near.connect(near.peek_from(&mut [0; 2048]).unwrap().1).unwrap();
            carry(near.try_clone().unwrap(), far.try_clone().unwrap(), 1);
            carry(far, near, 2);
        });
        join(&invite, name, options)
    }
}

fn join(invite: &Invite, name: &str, options: &[&str]) -> Player {
    Player::start(&[&["join", &invite.to_string(), "--name", name], options].concat())
}

fn socket() -> UdpSocket {
    UdpSocket::bind("127.0.0.1:0").unwrap()
}

fn carry(from: UdpSocket, to: UdpSocket, seed: u64) {
    let (sender, queue) = mpsc::channel();
    thread::spawn(move || {
        let (mut dice, mut packet) = (ChaCha8Rng::seed_from_u64(seed), [0; 2048]);
        while let Ok(length) = from.recv(&mut packet) {
            if !dice.random_bool(LOSS) {
                sender.send((Instant::now() + ONE_WAY, packet[..length].to_vec())).ok();
            }
        }
    });
    thread::spawn(move || {
        for (due, packet) in queue {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            to.send(&packet).ok();
        }
    });
}

/// Fails unless the packets to `player` really were being lost.
pub fn assert_lossy(player: &mut Player) {
    player.wait_for("stats", |stats| stats["peers"][0]["loss"].as_f64() > Some(0.02));
}
