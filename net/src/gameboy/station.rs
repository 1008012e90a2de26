//! All that a game's code works with: one console, the player on the other side, and a place to report.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc;

use super::cable::{Cable, CableError, Clock, Plug, Transfer};
use super::controls::Controls;
use super::line::{Delivery, Line, Partner};
use super::report::Report;
use super::wire::{Condition, Message, Mismatch, Stall};
use crate::clock;

/// How often a cable is tried when there is nothing to send, or it has failed.
const RETRY: Duration = Duration::from_millis(50);

/// What a station hands its game.
pub enum News {
    /// One came, went or was replaced.
    PartnerChanged,
    Said(Message),
}

/// One console's end of the link.
pub struct Station {
    pub report: Report,
    pub controls: Controls,
    cable: Option<(Arc<dyn Plug>, Box<dyn Cable>)>,
    fault: Option<CableError>,
    connected: bool,
    partner: Option<Partner>,
    inbox: mpsc::Receiver<Delivery>,
    waiting: VecDeque<Delivery>,
    condition: Condition,
    their_condition: Option<Condition>,
}

impl Station {
    pub fn new(report: Report, controls: Controls, inbox: mpsc::Receiver<Delivery>) -> Self {
        let (cable, fault, partner, waiting, condition, their_condition) = Default::default();
        let connected = false;
        let mut station = Self {
            report,
            controls,
            cable,
            fault,
            connected,
            partner,
            inbox,
            waiting,
            condition,
            their_condition,
        };
        station.follow_selection();
        station
    }

    /// Exchanges one byte. `None` means that it was not delivered; a cable's faults are reported here.
    pub async fn exchange(&mut self, byte: u8, clock: Clock) -> Option<Transfer> {
        let Some(transfer) = self.call(Some((byte, clock))).await else {
            clock::sleep_until(clock::now() + RETRY).await;
            return None;
        };
        let (console, reply) = (self.report.console, transfer?.reply);
        self.report.count_byte();
        self.controls.monitor().record(
            clock::now(),
            console,
            self.report.current_phase(),
            byte,
            reply,
        );
        transfer
    }

    /// Keeps the cable open and sends nothing, until there may be news or a moment has passed.
    pub async fn rest(&mut self) {
        self.call(None).await;
        self.await_news(clock::now() + RETRY).await;
    }

    /// Uses the cable that the player has picked, and reports any change in how it fares.
    async fn call(&mut self, transfer: Option<(u8, Clock)>) -> Option<Option<Transfer>> {
        self.follow_selection();
        let (_, cable) = self.cable.as_mut()?;
        let outcome = cable.exchange(transfer).await;
        let (name, can_follow) = (cable.name(), cable.can_follow());

        let fault = outcome.as_ref().err().cloned();
        let connected = matches!(fault, None | Some(CableError::Paused));
        let mut stall = self.condition.stall;
        if (connected, &fault) != (self.connected, &self.fault) {
            // An emulator that has yet to connect is a step of the set-up, and no problem.
            let is_problem =
                fault.is_some() && (self.connected || fault != Some(CableError::NoEmulator));
            self.report.cable_state(&name, fault.as_ref(), is_problem);
            stall = is_problem.then_some(Stall::Cable);
            (self.connected, self.fault) = (connected, fault);
        }
        self.set_condition(Condition { can_follow, stall, ..self.condition });
        outcome.ok()
    }

    fn follow_selection(&mut self) {
        let plug = self.controls.selection().plugs.get(self.report.console).cloned();
        self.use_plug(plug);
    }

    /// Frees the device of a station that has nothing to do.
    pub fn release_cable(&mut self) {
        self.use_plug(None);
    }

    fn use_plug(&mut self, plug: Option<Arc<dyn Plug>>) {
        let unchanged = match (&plug, &self.cable) {
            (Some(picked), Some((used, _))) => Arc::ptr_eq(picked, used),
            (picked, used) => picked.is_none() && used.is_none(),
        };
        if !unchanged {
            self.cable = plug.map(|plug| (plug.clone(), plug.cable()));
            (self.fault, self.connected) = (None, false);
            self.report.cable_picked(self.cable.as_ref().map(|(_, cable)| cable.name()));
            let can_follow = self.cable.as_ref().is_some_and(|(_, cable)| cable.can_follow());
            self.set_condition(Condition { can_follow, ..Condition::default() });
        }
    }

    pub fn is_connected(&self) -> bool {
        self.connected
    }

    /// Records whether the game has been heard lately. Silence is a stall if it was `expected` to talk.
    pub fn set_answering(&mut self, answering: bool, expected: bool) {
        self.report.answering(answering && self.connected);
        if self.condition.stall != Some(Stall::Cable) {
            let stall = (expected && !answering).then_some(Stall::Console);
            self.set_condition(Condition { stall, ..self.condition });
        }
    }

    /// Tells both players why this console's game was turned away, or that it no longer is.
    pub fn set_mismatch(&mut self, mismatch: Option<Mismatch>) {
        self.set_condition(Condition { mismatch, ..self.condition });
    }

    fn set_condition(&mut self, condition: Condition) {
        if std::mem::replace(&mut self.condition, condition) != condition {
            self.report.own_condition(condition);
            self.tell(Message::Condition(condition));
        }
    }

    pub fn can_follow(&self) -> bool {
        self.condition.can_follow
    }

    pub fn either_can_follow(&self) -> bool {
        self.can_follow() || self.their_condition.is_some_and(|theirs| theirs.can_follow)
    }

    /// Whether this side decides for both. A console that can drive the clock does, as on a real cable.
    pub fn presides(&self) -> bool {
        let senior = self.is_senior();
        self.their_condition
            .is_some_and(|theirs| (self.can_follow(), senior) > (theirs.can_follow, !senior))
    }

    pub fn is_senior(&self) -> bool {
        self.partner.as_ref().is_some_and(|partner| !partner.senior)
    }

    /// Whether there is a partner, who has said what their cable can do.
    pub fn is_acquainted(&self) -> bool {
        self.their_condition.is_some()
    }

    pub fn partner_name(&self) -> String {
        self.report.partner.clone()
    }

    pub fn round_trip(&self) -> Duration {
        self.partner.as_ref().map_or(Duration::ZERO, |partner| partner.line.round_trip())
    }

    pub fn tell(&self, message: Message) {
        if let Some(partner) = &self.partner {
            partner.line.send(message);
        }
    }

    /// The next piece of news that is due.
    pub fn news(&mut self) -> Option<News> {
        loop {
            match self.waiting.pop_front().or_else(|| self.inbox.try_recv().ok())? {
                Delivery::Message(message, due) if due > clock::now() => {
                    self.waiting.push_front(Delivery::Message(message, due));
                    return None;
                }
                Delivery::Message(Message::Condition(condition), _) => {
                    self.their_condition = Some(condition);
                    self.report.their_condition(condition);
                }
                Delivery::Message(message, _) => return Some(News::Said(message)),
                Delivery::Partner(partner) => {
                    self.their_condition = None;
                    self.report.their_condition(Condition::default());
                    if let Some(partner) = &partner {
                        (self.report.name, self.report.partner) =
                            (partner.own_name.clone(), partner.name.clone());
                        self.report.partner_is_local = matches!(partner.line, Line::Local(_));
                    }
                    self.partner = partner;
                    self.tell(Message::Condition(self.condition));
                    return Some(News::PartnerChanged);
                }
            }
        }
    }

    /// Returns when there may be news, or at `deadline`.
    pub async fn await_news(&mut self, deadline: Instant) {
        match self.waiting.front() {
            Some(&Delivery::Message(_, due)) => clock::sleep_until(due.min(deadline)).await,
            Some(Delivery::Partner(_)) => {}
            None => tokio::select! {
                Some(delivery) = self.inbox.recv() => self.waiting.push_back(delivery),
                () = clock::sleep_until(deadline) => {}
            },
        }
    }
}
