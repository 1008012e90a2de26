//! A running `farcouch-cli`, and the events that it prints.

#![allow(dead_code, reason = "each test program uses a part of this")]

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const CLI: &str = env!("CARGO_BIN_EXE_farcouch-cli");

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Player {
    pub process: Child,
    /// Every event read so far.
    pub events: Vec<Value>,
    pub data_dir: Arc<TempDir>,
    lines: mpsc::Receiver<String>,
}

impl Player {
    /// Runs `farcouch-cli` with these arguments, on loopback alone.
    pub fn start(arguments: &[&str]) -> Self {
        Self::run(Command::new(CLI).args(arguments).args(["--lan", "--listen", "127.0.0.1"]))
    }

    /// Runs a command that ends in `farcouch-cli` and its arguments.
    pub fn run(command: &mut Command) -> Self {
        Self::run_in(&Arc::new(TempDir::new().unwrap()), command)
    }

    /// The same with another player's folder, and so with their key.
    pub fn run_in(data_dir: &Arc<TempDir>, command: &mut Command) -> Self {
        let data_dir = data_dir.clone();
        command.arg("--json").arg("--data-dir").arg(data_dir.path());
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { process, events: Vec::new(), data_dir, lines }
    }

    pub fn type_line(&mut self, line: &str) {
        writeln!(self.process.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    /// The first such event, past or future.
    pub fn wait_for(&mut self, kind: &str, fits: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(event) =
                self.events.iter().find(|event| event["event"] == kind && fits(event))
            {
                return event.clone();
            }
            let line = self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            let line = line
                .unwrap_or_else(|_| panic!("no fitting `{kind}` event among {:#?}", self.events));
            self.events.push(serde_json::from_str(&line).unwrap());
        }
    }

    pub fn wait(&mut self, kind: &str) -> Value {
        self.wait_for(kind, |_| true)
    }

    /// The first `field` of such an event that contains `words`.
    pub fn wait_for_text(&mut self, kind: &str, field: &str, words: &str) -> String {
        let event = self
            .wait_for(kind, |event| event[field].as_str().is_some_and(|text| text.contains(words)));
        event[field].as_str().unwrap().into()
    }

    pub fn invite(&mut self) -> String {
        self.wait_for_text("hosting", "invite", "")
    }

    /// Forgets the events so far, so that only later ones are waited for.
    pub fn forget(&mut self) {
        self.lines.try_iter().count();
        self.events.clear();
    }

    pub fn exit_status(&mut self) -> ExitStatus {
        self.process.wait().unwrap()
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
