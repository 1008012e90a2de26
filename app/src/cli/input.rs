//! Lines from standard input, and the commands that they stand for.

use anyhow::{Context, ensure};
use farcouch_net::Command;
use farcouch_net::client::RoomView;
use farcouch_net::room::{MAX_DELAY, MAX_MEMBERS};

use crate::kinds::KindSetup;

pub const HELP: &str = "In a room, each line on standard input is chat, or one of: /ready, /unready, /delay N, /end, /quit, \
    /help; for the host /start, /kick NAME, /ban NAME, /mute NAME, /unmute NAME, \
    /seats N, /password [TEXT], /reply CODE, /admit NAME, /decline NAME; \
    for Game Boy /go, /adapter PATH, /monitor FILE; for rollback /pad HEX; \
    for your own emulator /games [TEXT], /title NAME, /launch.";

const HOSTS_COMMANDS: [&str; 10] =
    ["start", "kick", "ban", "mute", "unmute", "seats", "password", "reply", "admit", "decline"];

/// What a line asks for.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "there is one at a time")]
pub enum Wish {
    Command(Command),
    Help,
    /// The kind has carried it out.
    Done,
}

pub fn read(line: &str, room: &RoomView, kind: &dyn KindSetup) -> anyhow::Result<Wish> {
    // A reply code that is pasted bare holds a guest's address, and is not for the whole room.
    if room.is_host() && line.trim_start().starts_with("farcouch-reply:") {
        return Ok(Wish::Command(Command::Reply(line.parse()?)));
    }
    let chat = || Wish::Command(Command::Chat(line.into()));
    let Some(words) = line.trim().strip_prefix('/') else { return Ok(chat()) };
    let (name, argument) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
    let (name, argument) = (name.to_lowercase(), argument.trim());
    if HOSTS_COMMANDS.contains(&&*name) {
        ensure!(room.is_host(), "Only the host can /{name}.");
    }
    let guest = || {
        let guest = room.roster.named(argument).filter(|member| member.id != room.me);
        guest.map(|guest| guest.id).with_context(|| format!("No guest is called \"{argument}\"."))
    };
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
        "kick" => Command::Kick(guest()?),
        "ban" => Command::Ban(guest()?),
        "mute" | "unmute" => Command::Mute(guest()?, name == "mute"),
        "password" => Command::SetPassword(Some(argument.into()).filter(|_| !argument.is_empty())),
        "reply" => Command::Reply(argument.parse()?),
        "seats" => {
            let seats = argument.parse().ok().filter(|seats| (1..=MAX_MEMBERS).contains(seats));
            Command::LimitSeats(seats.with_context(|| {
                format!("A room has 1 to {MAX_MEMBERS} seats, not \"{argument}\".")
            })?)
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
