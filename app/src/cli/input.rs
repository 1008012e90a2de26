//! Lines from standard input, and the commands that they stand for.

use std::io::BufRead;

use anyhow::{Context, ensure};
use farcouch_net::Command;
use farcouch_net::client::RoomView;
use farcouch_net::room::MAX_DELAY;
use tokio::sync::mpsc;

use crate::kinds::KindSetup;

pub const HELP: &str = "In a room, each line on standard input is chat, or one of: /ready, /unready, /delay N, /end, /quit, \
    /help; for the host /start, /kick NAME, /admit NAME, /decline NAME; \
    for Game Boy /go, /adapter PATH, /monitor FILE; for rollback /pad HEX.";

/// Reads standard input on a thread of its own, which a blocked read cannot keep from exiting.
pub fn lines() -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel(64);
    std::thread::spawn(move || {
        for line in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line);
            if sender
                .blocking_send(line.trim_start_matches('\u{FEFF}').trim_end_matches('\r').into())
                .is_err()
            {
                return;
            }
        }
    });
    receiver
}

/// What a line asks for.
#[derive(Debug)]
pub enum Wish {
    Command(Command),
    Help,
    /// The kind has carried it out.
    Done,
}

pub fn read(line: &str, room: &RoomView, kind: &dyn KindSetup) -> anyhow::Result<Wish> {
    let chat = || Wish::Command(Command::Chat(line.into()));
    let Some(words) = line.trim().strip_prefix('/') else { return Ok(chat()) };
    let (name, argument) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
    let (name, argument) = (name.to_lowercase(), argument.trim());
    if matches!(&*name, "start" | "kick" | "admit" | "decline") {
        ensure!(room.is_host(), "Only the host can /{name}.");
    }
    Ok(Wish::Command(match &*name {
        "help" => return Ok(Wish::Help),
        "ready" => Command::Ready(true),
        "unready" => Command::Ready(false),
        "quit" => Command::Leave,
        "end" => {
            ensure!(room.roster.round.is_some(), "No game is running.");
            Command::EndRound
        }
        "start" => {
            ensure!(
                room.roster.obstacle(room.own()).is_none(),
                "Finish your set-up before you /start."
            );
            Command::Start
        }
        "delay" => {
            let delay = argument.parse().ok().filter(|delay| *delay <= MAX_DELAY);
            Command::SetDelay(delay.with_context(|| {
                format!("A frame delay is 0 to {MAX_DELAY}, not \"{argument}\".")
            })?)
        }
        "kick" => {
            let guest = room.roster.named(argument).filter(|member| member.id != room.me);
            Command::Kick(guest.with_context(|| format!("No guest is called \"{argument}\"."))?.id)
        }
        "admit" | "decline" => {
            let knock = room
                .knocks
                .iter()
                .find(|knock| knock.name.to_lowercase() == argument.to_lowercase());
            let number = knock
                .with_context(|| format!("Nobody called \"{argument}\" asks to join."))?
                .number;
            Command::AnswerKnock { number, admit: name == "admit" }
        }
        _ => {
            return match kind.command(&name, argument) {
                Some(outcome) => outcome.map(|()| Wish::Done),
                None if name == "pad" => {
                    Err(anyhow::anyhow!("/pad works only in a rollback room."))
                }
                None => Ok(chat()),
            };
        }
    }))
}
