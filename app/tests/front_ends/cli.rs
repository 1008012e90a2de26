//! `farcouch-cli`, as scripts use it. The rooms are Game Boy ones, which hold no fixed port.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::json;
use tempfile::TempDir;

use crate::player::{CLI, Player};

fn room() -> (Player, Player) {
    let mut host = Player::start(&["host", "gameboy", "--name", "Kim", "--delay", "0"]);
    let invite = host.invite();
    let (front, back) = invite.split_at(30);
    let mut guest = Player::start(&[
        "join",
        front,
        &format!("\n {back}\r\n"),
        "--name",
        "さくら",
        "--delay",
        "5",
    ]);
    guest.wait("members");
    (host, guest)
}

fn finish(arguments: &[&str], input: &[u8]) -> Output {
    let data_dir = TempDir::new().unwrap();
    let mut command = Command::new(CLI);
    command.args(arguments).arg("--data-dir").arg(data_dir.path());
    let mut process = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    process.stdin.take().unwrap().write_all(input).ok();
    process.wait_with_output().unwrap()
}

#[test]
fn two_players_meet_chat_and_part() {
    let (mut host, mut guest) = room();
    let members = host.wait_for("members", |event| event["members"][1].is_object());
    let expected = json!([{ "name": "Kim", "delay": 0, "ready": false }, { "name": "さくら", "delay": 5, "ready": false }]);
    assert_eq!(members["members"], expected);

    let line = "こんにちは \"مرحبا\" 👩‍🚀 /quit \u{1b}[0m";
    guest.type_line(&format!("{line}\r"));
    for player in [&mut host, &mut guest] {
        let chat = player.wait("chat");
        assert_eq!((&chat["from"], &chat["text"]), (&json!("さくら"), &json!(line)));
    }

    host.type_line("/delay 9");
    host.wait_for_text("problem", "message", "A frame delay is 0 to 8");
    host.type_line("/DELAY 3");
    guest.wait_for("members", |event| event["members"][0]["delay"] == 3);
    let peer = &guest.wait_for("stats", |event| event["peers"][0].is_object())["peers"][0];
    assert!(
        peer["name"] == "Kim"
            && ["rtt_ms", "jitter_ms", "loss"].iter().all(|field| peer[field].is_number())
    );

    // The end of standard input does not end the program.
    guest.process.stdin.take();
    host.type_line("/shrug");
    guest.wait_for_text("chat", "text", "/shrug");
    host.type_line("/quit");
    guest.wait_for_text("ended", "reason", "Kim closed the room");
    assert!(host.exit_status().success() && guest.exit_status().success());
}

#[test]
fn only_the_host_kicks_and_being_kicked_is_a_failure() {
    let (mut host, mut guest) = room();
    guest.type_line("/kick Kim");
    guest.wait_for_text("problem", "message", "Only the host");
    host.wait_for("members", |event| event["members"][1].is_object());
    host.type_line("/kick さくら");
    guest.wait_for_text("ended", "reason", "Kim removed you");
    assert_eq!(guest.exit_status().code(), Some(1));
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_cleanly() {
    let (mut host, mut guest) = room();
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", guest.process.id())])
            .status()
            .unwrap()
            .success()
    );
    assert!(guest.exit_status().success());
    host.wait_for_text("notice", "message", "さくら left.");
}

#[test]
fn a_wrong_call_has_status_2_and_names_its_cause() {
    let invite = Player::start(&["host", "gameboy"]).invite();
    for (arguments, cause) in [
        (&["join", &invite[..50]][..], "cut short"),
        (&["join", &invite.replacen('0', "7", 1)], "mistyped"),
        (&["join", "hello"], "no invite"),
        (&["host", "psp", "--delay", "9"], "--delay"),
        (&["host", "vita"], "vita"),
        (&["demo", "--loss", "5"], "from 0 to 1"),
    ] {
        let output = finish(arguments, b"");
        assert_eq!(output.status.code(), Some(2), "{arguments:?}");
        assert!(String::from_utf8(output.stderr).unwrap().contains(cause), "{arguments:?}");
    }
}

#[test]
fn chat_cannot_command_the_terminal() {
    let output = finish(
        &["host", "gameboy", "--lan", "--listen", "127.0.0.1", "--name", "K\u{1b}im"],
        b"\x1b[2J \xff\n/quit\n",
    );
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(
        printed.contains("<Kim> \\u{1b}[2J \u{FFFD}\n") && !printed.contains('\u{1b}'),
        "{printed}"
    );
}

#[test]
fn the_demo_reports_three_bots_and_their_replicas() {
    let mut demo = Player::run(Command::new(CLI).args(["demo", "--seconds", "4"]));
    let is_whole = |stats: &serde_json::Value| {
        (0..3).all(|bot| stats["peers"][bot]["replica_age_ms"].as_f64() > Some(40.0))
    };
    demo.wait_for("stats", is_whole);
    demo.wait("ended");
    assert!(demo.exit_status().success());
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_display_the_window_names_the_demo() {
    let data_dir = TempDir::new().unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_farcouch"))
        .env_clear()
        .arg("--data-dir")
        .arg(data_dir.path())
        .output()
        .unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(1)
            && said.contains("no display")
            && said.contains("farcouch-cli demo"),
        "{said}"
    );
}
