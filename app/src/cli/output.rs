//! Events on standard output, as JSON lines or for a person.

use std::io::Write;
use std::time::Duration;

use farcouch_net::MemberId;
use farcouch_net::client::{Happening, RoomView};
use farcouch_net::reach::Route;
use serde_json::{Value, json};

use crate::kinds::Figures;
use crate::text::inert;

/// Prints events.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    json: bool,
}

impl Output {
    /// Prints JSON lines, or else sentences.
    pub fn new(json: bool) -> Self {
        Self { json }
    }

    /// Prints one event: its `fields`, which are a JSON object, or else the `sentence`.
    pub fn event(self, name: &str, fields: Value, sentence: &str) {
        let line = if self.json {
            let mut event = Figures::from_iter([("event".into(), name.into())]);
            event.extend(fields.as_object().cloned().unwrap_or_default());
            Value::from(event).to_string()
        } else {
            inert(sentence).into_owned()
        };
        // A reader that has gone away is no reason to drop out of a game.
        writeln!(std::io::stdout(), "{line}").ok();
    }

    /// Prints a sentence from Farcouch itself.
    pub fn notice(self, message: &str) {
        self.event("notice", json!({ "message": message }), &format!("* {message}"));
    }

    /// Prints something that went wrong.
    pub fn problem(self, message: &str) {
        self.event("problem", json!({ "message": message }), &format!("! {message}"));
    }

    /// Prints why the program is about to fail: on standard error, and as an event for a script.
    pub(super) fn failure(self, message: &str) {
        if self.json {
            self.problem(message);
        }
        for line in message.lines() {
            writeln!(std::io::stderr(), "{}", inert(line)).ok();
        }
    }

    /// Prints an entry of the log.
    pub fn happening(self, what: &Happening) {
        let ended =
            |reason: &str| self.event("ended", json!({ "reason": reason }), &format!("* {reason}"));
        match what {
            Happening::Hosting { invite, code } => {
                let (invite, code) = (invite.to_string(), code.map(|code| code.to_string()));
                let on_hub = code
                    .as_ref()
                    .map(|code| format!(" Its code on the hub: {code}."))
                    .unwrap_or_default();
                self.event(
                    "hosting",
                    json!({ "invite": invite, "code": code }),
                    &format!("* Your room is open.{on_hub} Its invite: {invite}"),
                );
            }
            Happening::Reply(code) => {
                let sentence = format!(
                    "* The host's router has not let you in yet. Send them this to paste: {code}"
                );
                self.event("reply", json!({ "code": code.to_string() }), &sentence);
            }
            Happening::Members(members) => self.members(members),
            Happening::Chat { from, text } => self.event(
                "chat",
                json!({ "from": from, "text": text }),
                &format!("<{from}> {text}"),
            ),
            Happening::Notice(message) => self.notice(message),
            Happening::Problem(message) => self.problem(message),
            Happening::Started(delay) => {
                self.event(
                    "started",
                    json!({ "delay": delay }),
                    &format!("* Started, with a frame delay of {delay}."),
                );
            }
            // The failure has just been printed as a problem.
            Happening::Closed { failed: true, .. } if !self.json => {}
            Happening::RoundEnded(reason) | Happening::Closed { reason, .. } => ended(reason),
        }
    }

    /// Prints the statistics of each peer that has been measured, with the `figures` of its kind.
    pub fn stats(self, room: &RoomView, figures: impl Fn(MemberId) -> Figures) {
        let milliseconds = |span: Duration| span.as_micros() as f64 / 1e3;
        let mut lines = Vec::new();
        let mut peers = Vec::new();
        for (&id, peer) in &room.peers {
            let Some(quality) = peer.quality else { continue };
            let (name, rtt, jitter) =
                (room.roster.name(id), milliseconds(quality.rtt), milliseconds(quality.jitter));
            let loss = (f64::from(quality.loss) * 1e4).round() / 1e4;
            let (route, detour) = match peer.route {
                Route::Direct => ("direct", ""),
                Route::Hub => ("hub", " through the hub"),
                Route::Host => ("host", " through the host"),
            };
            let fields = json!({ "name": name, "rtt_ms": rtt, "jitter_ms": jitter, "loss": loss, "route": route });
            let own = figures(id);
            lines.push(format!(
                "{name}: {rtt:.0} ms ±{jitter:.0}{detour}, loss {:.1}%{}",
                loss * 100.0,
                in_words(&own)
            ));
            peers.push(merged(fields, own));
        }
        if peers.is_empty() && !room.playing {
            return;
        }
        let own = figures(room.me);
        if !own.is_empty() {
            lines.push(format!("{}{}", room.own().name, in_words(&own).replacen(',', ":", 1)));
        }
        let fields =
            merged(json!({ "peers": peers, "suggested_delay": room.suggested_delay() }), own);
        self.event("stats", fields, &format!("  {}", lines.join(" | ")));
    }

    /// How often to print statistics. A person wants to see the chat too.
    pub fn stats_gap(self) -> Duration {
        Duration::from_secs(if self.json { 1 } else { 5 })
    }

    fn members(self, members: &[(String, u8, bool)]) {
        let as_json = |(name, delay, ready): &(String, u8, bool)| json!({ "name": name, "delay": delay, "ready": ready });
        let in_words = |(name, delay, ready): &(String, u8, bool)| {
            format!("{name} (delay {delay}{})", if *ready { ", ready" } else { "" })
        };
        let sentence = format!(
            "* In the room: {}",
            members.iter().map(in_words).collect::<Vec<_>>().join(", ")
        );
        self.event(
            "members",
            json!({ "members": members.iter().map(as_json).collect::<Value>() }),
            &sentence,
        );
    }
}

fn merged(mut object: Value, figures: Figures) -> Value {
    for (key, value) in figures {
        object[key] = value;
    }
    object
}

fn in_words(figures: &Figures) -> String {
    let word = |(key, value): (&String, &Value)| {
        let value = match value {
            Value::String(text) => text.clone(),
            Value::Number(number) if number.is_f64() => format!("{:.2}", number.as_f64()?),
            Value::Null => return None,
            other => other.to_string(),
        };
        Some(format!(", {} {value}", key.replace('_', " ")))
    };
    figures.iter().filter_map(word).collect()
}
