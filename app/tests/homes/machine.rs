//! One network namespace. It has no name, and is gone once its programs are.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// A program that is killed when this is dropped.
pub struct Daemon(pub Child);

impl Daemon {
    /// Starts `command`, and returns it with the first line that it prints.
    pub fn announcing(command: &mut Command) -> (Self, String) {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(!line.is_empty(), "{command:?} did not start");
        (Self(child), line.trim().into())
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

pub struct Machine {
    holder: Daemon,
}

impl Machine {
    pub fn new() -> Self {
        // `cat` ends with its input, and so with this process however that ends.
        let script = "ip link set lo up && sysctl -qw net.ipv6.conf.default.accept_dad=0 && echo up && exec cat";
        Self {
            holder: Daemon::announcing(Command::new("unshare").args(["--net", "sh", "-c", script]))
                .0,
        }
    }

    pub fn router() -> Self {
        let router = Self::new();
        router.run("sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1");
        router
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--net", "--target", &self.holder.0.id().to_string()]).arg(program);
        command
    }

    /// Runs a shell script, and returns what it printed.
    pub fn run(&self, script: &str) -> String {
        let output = self.command("sh").args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into()
    }

    /// Starts a shell command that ends in `exec`.
    pub fn start(&self, script: &str) -> Daemon {
        Daemon(
            self.command("sh")
                .args(["-ec", script])
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    /// Runs `script` until what it prints `fits`.
    pub fn wait_until(&self, script: &str, fits: impl Fn(&str) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !fits(&self.run(script)) {
            assert!(Instant::now() < deadline, "{script} kept printing {}", self.run(script));
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// Lays a cable from our interface `ours` to the interface `theirs` of `other`.
    pub fn cable(&self, ours: &str, other: &Self, theirs: &str) {
        self.run(&format!(
            "ip link add {ours} up type veth peer name {theirs} netns {}",
            other.holder.0.id()
        ));
        other.run(&format!("ip link set {theirs} up"));
    }
}
