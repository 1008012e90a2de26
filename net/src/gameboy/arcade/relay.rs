//! Carries a round in play: the newest state is repeated, and each event is delivered once, in order.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::time::Duration;

use super::bout::{Bout, Message, Restart};
use crate::gameboy::status::Phase;

/// A console that is told of the end answers within this many bytes if it had ended the round itself.
const LAST_WORDS: usize = 4;
/// What a cable reads with no console on it.
const NOTHING: u8 = 0xFF;

/// What a game's bytes mean in play. Both the console's and the other side's are held to it.
pub struct Rules<'a> {
    pub gap: Duration,
    /// Fed until the other console has a state.
    pub idle: u8,
    pub state: &'a [[u8; 2]],
    pub events: &'a [[u8; 2]],
    /// Announces an event whose one byte can be anything.
    pub escape: Option<u8>,
    /// What a console says when it has won, and when it has lost.
    pub endings: Option<[u8; 2]>,
    /// What a console says at its title screen, and so after a reset.
    pub title: Option<u8>,
}

/// How a round ended.
#[derive(Clone, Copy)]
pub struct Outcome {
    /// `Greater` if this side won.
    pub result: Ordering,
    /// The byte by which the other console ended it, if it did.
    pub theirs: Option<u8>,
}

impl Bout<'_> {
    /// Relays until a console ends the round, and agrees on the result with the other side.
    pub async fn relay(&mut self, rules: &Rules<'_>) -> Result<Outcome, Restart> {
        self.station.report.phase(Phase::Playing, "Play");
        let listed = |ranges: &[[u8; 2]], byte| {
            ranges.iter().any(|&[first, last]| (first..=last).contains(&byte))
        };
        let ending =
            |byte: u8| rules.endings.is_some_and(|endings| endings.contains(&byte)).then_some(byte);
        let (mut my_state, mut their_state) = (None, rules.idle);
        let mut events = VecDeque::new();
        let mut escaped = false;
        let (mut mine, mut theirs) = (None, None);
        while mine.is_none() && theirs.is_none() {
            let reply = self.send(events.pop_front().unwrap_or(their_state), rules.gap).await?;
            self.watch(reply != NOTHING);
            if std::mem::take(&mut escaped) {
                self.tell(Message::Escaped(reply));
            } else if rules.escape == Some(reply) {
                escaped = true;
            } else if rules.title == Some(reply) {
                return Err(self.restart());
            } else if listed(rules.events, reply) {
                self.tell(Message::Event(reply));
            } else if listed(rules.state, reply) && my_state.replace(reply) != Some(reply) {
                self.tell(Message::State(reply));
            } else {
                mine = ending(reply);
            }
            // An event waits in the inbox, which has a limit, until the one before has been delivered.
            while let Some(message) =
                self.inbox.pop_front_if(|_| events.is_empty() && theirs.is_none())
            {
                match message {
                    Message::State(state) if listed(rules.state, state) => their_state = state,
                    Message::Event(event) if listed(rules.events, event) => events.push_back(event),
                    Message::Escaped(event) => {
                        events.extend(rules.escape.into_iter().flat_map(|escape| [escape, event]))
                    }
                    Message::Finish(byte) if rules.endings.is_some() => {
                        theirs = Some(byte.and_then(ending))
                    }
                    _ => {}
                }
            }
        }

        if let (None, Some(Some(byte))) = (mine, theirs) {
            for _ in 0..LAST_WORDS {
                mine = mine.or(ending(self.send(byte, rules.gap).await?));
            }
        }
        self.tell(Message::Finish(mine));
        while theirs.is_none() {
            if let Message::Finish(byte) = self.next_message().await? {
                theirs = Some(byte.and_then(ending));
            }
        }
        let theirs = theirs.flatten();
        let points = |byte: Option<u8>| {
            byte.map_or(
                0,
                |byte| if rules.endings.is_some_and(|[won, _]| won == byte) { 1 } else { -1 },
            )
        };
        Ok(Outcome { result: i8::cmp(&points(mine), &points(theirs)), theirs })
    }

    /// Adds a round to the score and announces it. Returns whether someone has the `wins` for the match.
    pub fn score(&mut self, score: &mut [u8; 2], outcome: Outcome, wins: u8) -> bool {
        let (me, other) = (self.station.report.name.clone(), self.station.partner_name());
        let winner = match outcome.result {
            Ordering::Greater => Some((0, &me)),
            Ordering::Less => Some((1, &other)),
            Ordering::Equal => None,
        };
        winner.into_iter().for_each(|(side, _)| score[side] += 1);
        let over = score.contains(&wins);
        let news = winner.map_or("The round is a draw".into(), |(_, name)| {
            format!("{name} wins the {}", if over { "match" } else { "round" })
        });
        self.station.report.score(Some(*score));
        self.station.report.phase(Phase::RoundOver, &news);
        self.station.report.notice(format!("{news}. {me} {}, {other} {}.", score[0], score[1]));
        over
    }
}
