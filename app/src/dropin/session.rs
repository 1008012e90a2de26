//! A room for the player's own emulator, from entering it to leaving it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use farcouch_dropin::protocol::{Down, Library, Score, Second, Start, Up};
use farcouch_net::{Event, Link, MemberId, Roster, SessionError};
use farcouch_rollback::Mode;
use farcouch_rollback::replay::Header;
use tokio::sync::mpsc;

use super::launch::launch;
use super::note::Note;
use super::round::{DESYNC, Progress, Reports, Round};
use super::{Part, Plug, Scoreboard, Setup, offer, scribe};

const TICK: Duration = Duration::from_millis(500);
const SECONDS_KEPT: usize = 60;
/// The most games that `/games` names.
const MAX_LISTED: usize = 50;

/// What reaches the session from this computer.
pub enum Signal {
    Plugged(Option<Arc<Plug>>),
    Said(Up),
    /// The player has changed a choice.
    Chosen,
    /// The player asks for the games whose names hold this.
    List(String),
}

/// What the panel shows. It stays after the round.
#[derive(Clone, Debug, Default)]
pub struct Status {
    /// The players and their scores.
    pub scoreboard: Scoreboard,
    /// Our last minute of play, oldest first.
    pub seconds: VecDeque<Second>,
    /// The game plays on with guessed inputs.
    pub rolls_back: bool,
}

struct Attendant {
    setup: Setup,
    link: Link,
    /// As of the events read so far, so that every member seats a round alike.
    roster: Arc<Roster>,
    plug: Option<Arc<Plug>>,
    game: Option<usize>,
    round: Option<Round>,
    /// The round last watched, and the emulator that watched. Its last records can follow its end.
    watched: Option<(u32, Arc<Plug>)>,
    reports: Reports,
    status: Status,
}

pub async fn attend(
    setup: Setup,
    link: Link,
    mut signals: mpsc::UnboundedReceiver<Signal>,
) -> Result<(), SessionError> {
    setup.advertise().map_err(|error| SessionError(format!("{error:#}.")))?;
    let (plug, game, round, watched, reports, status) = Default::default();
    let (roster, own) = (link.roster(), link.clone());
    let mut attendant =
        Attendant { setup, link: own, roster, plug, game, round, watched, reports, status };
    let mut ticks = tokio::time::interval(TICK);
    loop {
        tokio::select! {
            event = link.next() => attendant.handle_event(event),
            Some(signal) = signals.recv() => attendant.handle_signal(signal),
            _ = ticks.tick() => attendant.round.iter_mut().for_each(Round::tick),
        }
        if let Some(round) =
            attendant.round.as_mut().filter(|round| round.seat(link.me()).is_some())
        {
            round.review(&attendant.roster, &attendant.reports);
        }
    }
}

impl Attendant {
    fn handle_event(&mut self, event: Event) {
        match event {
            Event::Roster(roster) => {
                self.roster = roster;
                self.publish();
                self.watch_again();
            }
            Event::Started(round) => self.start(&round),
            Event::Ended => self.round = None,
            Event::Departed(member) => drop(self.reports.remove(&member)),
            Event::DelayChanged(delay) => {
                self.round.iter().for_each(|round| round.tell(&Down::Delay(delay)))
            }
            Event::Message { from, bytes, .. } => match (Note::decode(&bytes), &self.round) {
                (Some((round, note)), _) => self.handle_note(from, round, note),
                (None, Some(round)) => round.handle_engine(from, &bytes, &self.reports),
                (None, None) => {}
            },
            _ => {}
        }
    }

    fn handle_note(&mut self, from: MemberId, number: u32, note: Note) {
        let round = self.round.as_mut().filter(|round| round.number == number);
        match (note, round) {
            (Note::Loaded(input_size), _) => {
                self.reports.insert(from, (number, Progress::Loaded { input_size }));
            }
            (Note::Quit, _) => drop(self.reports.insert(from, (number, Progress::Quit))),
            (Note::Score(score), _) if from == MemberId::HOST => self.score(score),
            (Note::Record(record), _) if from == MemberId::HOST => {
                if let Some((_, plug)) =
                    self.watched.as_ref().filter(|(watched, _)| *watched == number)
                {
                    plug.send(&Down::Record(record));
                }
            }
            (note, Some(round)) => round.handle_note(from, note),
            _ => {}
        }
    }

    fn handle_signal(&mut self, signal: Signal) {
        match signal {
            Signal::Plugged(plug) => {
                self.plug = plug;
                if let Some(round) = &mut self.round {
                    round.quit(&mut self.reports);
                }
                self.publish();
            }
            Signal::Chosen => self.publish(),
            Signal::List(part) => self.list(&part.to_lowercase()),
            // Every emulator reports the same, so the host's speaks for the room.
            Signal::Said(Up::Score(score)) if self.link.me() == MemberId::HOST => {
                let note = Note::Score(score.clone());
                for member in self.roster.others(MemberId::HOST) {
                    note.send(&self.link, 0, member.id).ok();
                }
                self.score(score);
            }
            Signal::Said(Up::Second(second)) => {
                if self.status.seconds.len() == SECONDS_KEPT {
                    self.status.seconds.pop_front();
                }
                self.status.seconds.push_back(second);
                self.link.set_status(self.status.clone());
            }
            Signal::Said(message) => {
                if let Some(round) = &mut self.round {
                    round.handle_up(message, &mut self.reports);
                }
            }
        }
    }

    fn publish(&mut self) {
        let (setup, roster, me) = (&self.setup, &self.roster, self.link.me());
        let standing = offer::standing(setup, self.plug.as_deref(), roster, me);
        self.game = standing.game;
        self.link.set_offer(standing.offer);
        self.link.set_checklist(standing.checklist);

        let title = offer::title(setup, roster, me);
        if !title.is_empty() && setup.take_launch() {
            self.link.solve("launch");
            if let Err(error) = launch(setup, roster, me, &title) {
                self.link.raise("launch", format!("{error:#}."));
            }
        }
    }

    fn start(&mut self, round: &farcouch_net::Round) {
        let (link, number) = (self.link.clone(), round.number);
        let players = offer::seating(&self.roster, round);
        let names: Vec<_> = players.iter().map(|&id| self.roster.name(id).to_owned()).collect();
        let rolls_back = self.has_ggponet();
        self.status =
            Status { scoreboard: Scoreboard::new(names.clone()), rolls_back, ..Status::default() };
        link.set_status(self.status.clone());
        link.solve(DESYNC);

        let mut round = Round::new(link.clone(), number, players);
        let seat = round.seat(link.me());
        match self.plug.clone().zip(self.game).filter(|_| seat.is_some() || self.may_watch()) {
            Some((plug, game)) => {
                if seat.is_none() {
                    self.watched = Some((number, plug.clone()));
                    Note::Watch.send(&link, number, MemberId::HOST).ok();
                } else if rolls_back {
                    let header = replay_header(&plug.hello.games[game], names.clone());
                    round.scribe =
                        Some(scribe::spawn(link, number, header, self.setup.folder().into()));
                }
                let delay = self.roster.delay();
                plug.send(&Down::Start(Start { round: number, game, players: names, seat, delay }));
                round.plug = Some(plug);
            }
            None => round.quit(&mut self.reports),
        }
        self.round = Some(round);
    }

    /// A spectator may close their emulator and start another. A player cannot come back.
    fn watch_again(&mut self) {
        let (roster, me) = (self.roster.clone(), self.link.me());
        let is_idle = |round: &Round| round.plug.is_none() && round.seat(me).is_none();
        if let Some(round) = &roster.round
            && self.round.as_ref().is_some_and(|own| own.number == round.number && is_idle(own))
            && roster.member(me).is_some_and(|member| roster.is_ready(member))
            && self.has_ggponet()
        {
            self.start(round);
        }
    }

    fn has_ggponet(&self) -> bool {
        self.plug.as_ref().is_some_and(|plug| plug.hello.library == Library::Ggponet)
    }

    fn may_watch(&self) -> bool {
        if !self.status.rolls_back {
            self.link.notice("A game is under way. You can play in the next.");
        }
        self.status.rolls_back && !offer::needs_trust(&self.setup, &self.roster)
    }

    fn score(&mut self, score: Score) {
        self.status.scoreboard.apply(score).into_iter().for_each(|result| self.link.notice(result));
        self.link.set_status(self.status.clone());
    }

    fn list(&self, part: &str) {
        let games = self.plug.iter().flat_map(|plug| &plug.hello.games);
        let found: Vec<_> = games.filter(|game| game.to_lowercase().contains(part)).collect();
        found.iter().take(MAX_LISTED).for_each(|&game| self.link.notice(game));
        self.link.notice(format!(
            "Games found: {}. The host chooses one with /title NAME.",
            found.len()
        ));
    }
}

impl Drop for Attendant {
    /// Trust in one host is not carried to the next.
    fn drop(&mut self) {
        self.setup.set_part(Part::default());
    }
}

fn replay_header(game: &str, players: Vec<String>) -> Header {
    Header {
        game: game.into(),
        content: game.into(),
        emulator: Library::Ggponet.name().into(),
        options: Default::default(),
        players,
        mode: Mode::Rollback,
    }
}
