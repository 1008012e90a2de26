//! Between matches: loads and tests what the player selected, and keeps the room told.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use anyhow::Result;
use farcouch_net::{Link, MemberId, Offer, Step, wire};
use farcouch_rollback::synctest::Verdict;
use farcouch_rollback::{MAX_SEATS, Mode};

use super::Status;
use crate::rollback::worker::Worker;
use crate::rollback::{Emulator, Part, Selection, Setup, describe, replays};

/// Four seconds of play: a second or two of work for most cores.
const SYNC_TEST_FRAMES: u32 = 240;
/// After this many desyncs in one match, the sync test is taken to have been too short.
const MAX_DESYNCS: u32 = 4;
const UNREPEATABLE: &str = "unrepeatable";

enum Progress {
    Unchosen,
    Loading,
    Testing(Arc<Emulator>),
    Ready(Arc<Emulator>, Verdict),
    Failed(anyhow::Error),
}

pub struct Lobby {
    setup: Setup,
    link: Link,
    selection: Selection,
    progress: Progress,
    preparation: Option<(Receiver<Progress>, Worker)>,
    /// What the last offer rested on, beside the progress: our part, and the host's game.
    published: Option<(Part, bool, String)>,
}

impl Lobby {
    pub fn new(setup: Setup, link: Link) -> Self {
        Self {
            setup,
            link,
            selection: Selection::default(),
            progress: Progress::Unchosen,
            preparation: None,
            published: None,
        }
    }

    /// Fails if the selection does not load and nobody is there to make another.
    pub fn update(&mut self) -> Result<()> {
        let selection = self.setup.selection();
        if selection != self.selection {
            self.selection = selection;
            self.prepare();
        }
        while let Some(progress) =
            self.preparation.as_ref().and_then(|(news, _)| news.try_recv().ok())
        {
            match progress {
                Progress::Failed(error) if self.setup.is_unattended() => return Err(error),
                Progress::Ready(_, verdict) if verdict.rerun_differs_at.is_some() => {
                    self.link.raise(UNREPEATABLE, describe(verdict))
                }
                _ => self.link.solve(UNREPEATABLE),
            }
            (self.progress, self.published) = (progress, None);
        }
        let basis = Some((self.setup.part(), self.must_ask(), self.link.roster().game()));
        if self.published != basis {
            self.published = basis;
            self.publish();
        }
        Ok(())
    }

    /// What we can play, if nothing is lacking.
    pub fn ready(&self) -> Option<Arc<Emulator>> {
        match &self.progress {
            Progress::Ready(emulator, _) if !self.must_ask() => Some(emulator.clone()),
            _ => None,
        }
    }

    /// Takes the number of desyncs in the match that has just ended.
    pub fn handle_desyncs(&mut self, count: u32) {
        if let Progress::Ready(_, verdict) = &mut self.progress
            && count >= MAX_DESYNCS
        {
            verdict.mode = verdict.mode.min(Mode::Lockstep);
        }
    }

    pub fn publish(&self) {
        let emulator = match &self.progress {
            Progress::Testing(emulator) | Progress::Ready(emulator, _) => Some(emulator.clone()),
            _ => None,
        };
        self.link.set_offer(self.offer(emulator.as_deref()));
        self.link.set_checklist(self.checklist());
        self.link.set_status(Status::Lobby { emulator, asks_trust: self.is_listed_guest() });
    }

    fn prepare(&mut self) {
        (self.progress, self.published, self.preparation) = (Progress::Unchosen, None, None);
        if self.selection.rom.is_none() {
            return;
        }
        let (setup, selection) = (self.setup.clone(), self.selection.clone());
        let (tell, news) = mpsc::channel();
        let worker = Worker::spawn(move |cancelled| {
            let tested = setup.open(&selection).map(Arc::new).and_then(|emulator| {
                let _ = tell.send(Progress::Testing(emulator.clone()));
                let verdict = emulator.sync_test(SYNC_TEST_FRAMES, &cancelled)?;
                // Without it, a replay merely asks for its game.
                let _ = replays::remember(&emulator);
                Ok(Progress::Ready(emulator, verdict))
            });
            let _ = tell.send(tested.unwrap_or_else(Progress::Failed));
        });
        (self.progress, self.preparation) = (Progress::Loading, Some((news, worker)));
    }

    fn is_guest(&self) -> bool {
        self.link.me() != MemberId::HOST
    }

    fn is_listed_guest(&self) -> bool {
        self.is_guest() && self.link.roster().listed
    }

    fn must_ask(&self) -> bool {
        self.is_listed_guest() && !self.setup.part().trusts_host
    }

    fn offer(&self, emulator: Option<&Emulator>) -> Offer {
        let lacks = match self.progress {
            Progress::Unchosen => Some("the game"),
            Progress::Failed(_) => Some("a game and core that load"),
            _ if self.must_ask() => {
                Some("their consent to load the host's state (--trust-host on the command line)")
            }
            _ => None,
        };
        let mode =
            if let Progress::Ready(_, verdict) = self.progress { Some(verdict.mode) } else { None };
        Offer {
            game: emulator.map(|emulator| emulator.game.title.clone()).unwrap_or_default(),
            players: MAX_SEATS,
            spectating: self.is_guest() && self.setup.part().spectating,
            terms: emulator.map(Emulator::terms).unwrap_or_default(),
            lacks: lacks.map(Into::into),
            preparing: mode.is_none(),
            details: wire::encode(&mode).into(),
            ..Offer::default()
        }
    }

    fn checklist(&self) -> Vec<Step> {
        let loaded = |emulator: &Emulator| {
            Step::Done(format!("{} runs on {}", emulator.game.title, emulator.name()))
        };
        let mut steps = match &self.progress {
            Progress::Unchosen => vec![Step::Todo(match self.link.roster().offer() {
                Some(hosts) if self.is_guest() && !hosts.game.is_empty() => {
                    format!("Choose your copy of {}", hosts.game)
                }
                _ => "Choose a game".into(),
            })],
            Progress::Loading => vec![Step::Todo("Loading the game".into())],
            Progress::Testing(emulator) => {
                vec![loaded(emulator), Step::Todo("Testing whether it can roll back".into())]
            }
            Progress::Ready(emulator, verdict) => {
                vec![loaded(emulator), Step::Done(describe(*verdict))]
            }
            Progress::Failed(error) => vec![Step::Failed(format!("{error:#}."))],
        };
        if self.must_ask() {
            steps.push(Step::Todo("Say whether you trust this host's state".into()));
        }
        steps
    }
}

/// The best mode that the sync tests of all `players` allow.
pub fn common_mode(link: &Link, players: &[MemberId]) -> Mode {
    let roster = link.roster();
    let offers = players.iter().filter_map(|&player| roster.member(player)?.offer.as_ref());
    let modes = offers.filter_map(|offer| wire::decode::<Option<Mode>>(&offer.details)?);
    modes.min().unwrap_or(Mode::Stateless)
}
