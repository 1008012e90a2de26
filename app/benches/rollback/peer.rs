//! GGRS over plain UDP, simulated: its packets cost what its own socket would send, and no QUIC.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::thread;
use std::time::{Duration, Instant};

use ggrs::{
    GgrsEvent, GgrsRequest, Message, NonBlockingSocket, P2PSession, PlayerType, SessionBuilder,
    SessionState,
};
use rand::prelude::*;

use crate::{CHANGE_ODDS, FRAME, ONE_WAY};

const IP_AND_UDP: u64 = 28;
const POLL_GAP: Duration = Duration::from_micros(250);
const MISHAP_AT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct Terms {
    pub players: usize,
    pub prediction: usize,
    pub delay: usize,
    pub loss: f64,
    pub time: Duration,
    pub mishap: Option<Mishap>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mishap {
    /// The last player goes, and the first misses its last two frames.
    Vanishing,
    /// An input's payload is a number that is cut off.
    Malformed,
}

pub struct Outcome {
    pub lateness: Vec<Duration>,
    pub bytes_a_second: f64,
    pub speed: f64,
}

struct Game;

impl ggrs::Config for Game {
    type Input = u16;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = ();
    type Address = usize;
}

struct Wire {
    terms: Terms,
    chance: SmallRng,
    began: Option<Instant>,
    bytes: u64,
    /// For each receiver: the arrival, the sender and the packet.
    flying: Vec<VecDeque<(Instant, usize, Message)>>,
}

struct Socket(usize, Rc<RefCell<Wire>>);

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, &to: &usize) {
        let (from, wire) = (self.0, &mut *self.1.borrow_mut());
        let elapsed = wire.began.map_or(Duration::ZERO, |began| began.elapsed());
        wire.bytes += bincode::serialized_size(message).unwrap() + IP_AND_UDP;
        let mut message = message.clone();
        match wire.terms.mishap.filter(|_| elapsed > MISHAP_AT && from == wire.terms.players - 1) {
            Some(Mishap::Vanishing) if to == 0 || elapsed > MISHAP_AT + FRAME * 2 => return,
            Some(Mishap::Malformed) if wire.chance.random_ratio(1, 10) => {
                let mut fields = serde_json::to_value(message).unwrap();
                if let Some(payload) = fields.pointer_mut("/body/Input/bytes") {
                    *payload = [0x80].into();
                }
                message = serde_json::from_value(fields).unwrap();
            }
            _ => {}
        }
        if !wire.chance.random_bool(wire.terms.loss) {
            wire.flying[to].push_back((Instant::now() + ONE_WAY, from, message));
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let (flying, now) = (&mut self.1.borrow_mut().flying[self.0], Instant::now());
        std::iter::from_fn(|| flying.pop_front_if(|(arrival, ..)| *arrival <= now))
            .map(|(_, from, message)| (from, message))
            .collect()
    }
}

struct Player {
    session: P2PSession<Game>,
    due: Instant,
    held: u16,
    /// The frame and the time of each change that the other player has yet to confirm.
    changes: VecDeque<(i32, Instant)>,
}

pub fn play(terms: Terms) -> Outcome {
    let flying = vec![VecDeque::new(); terms.players];
    let wire = Rc::new(RefCell::new(Wire {
        terms,
        chance: SmallRng::seed_from_u64(1),
        began: None,
        bytes: 0,
        flying,
    }));
    let mut sessions: Vec<_> =
        (0..terms.players).map(|me| session(terms, Socket(me, wire.clone()))).collect();
    while sessions.iter().any(|session| session.current_state() != SessionState::Running) {
        sessions.iter_mut().for_each(P2PSession::poll_remote_clients);
        thread::sleep(POLL_GAP);
    }
    let began = Instant::now();
    wire.borrow_mut().began = Some(began);
    wire.borrow_mut().bytes = 0;
    let mut players: Vec<_> = sessions
        .into_iter()
        .map(|session| Player { session, due: began, held: 0, changes: VecDeque::new() })
        .collect();

    let (mut rng, mut lateness) = (SmallRng::seed_from_u64(2), Vec::new());
    while began.elapsed() < terms.time {
        for me in 0..terms.players {
            players[me].turn(me, terms, &mut rng);
            let confirmed = players[me].session.confirmed_frame();
            while let Some((_, sent)) =
                players[usize::from(me == 0)].changes.pop_front_if(|(frame, _)| *frame <= confirmed)
            {
                lateness.push(sent.elapsed().saturating_sub(ONE_WAY));
            }
        }
        thread::sleep(POLL_GAP);
    }
    let bytes_a_second =
        wire.borrow().bytes as f64 / terms.players as f64 / terms.time.as_secs_f64();
    let speed = (FRAME * players[0].session.current_frame() as u32).div_duration_f64(terms.time);
    Outcome { lateness, bytes_a_second, speed }
}

fn session(terms: Terms, socket: Socket) -> P2PSession<Game> {
    let builder = SessionBuilder::new().with_num_players(terms.players).unwrap();
    let builder =
        builder.with_max_prediction_window(terms.prediction).with_input_delay(terms.delay);
    let kind = |seat| if seat == socket.0 { PlayerType::Local } else { PlayerType::Remote(seat) };
    let builder = (0..terms.players)
        .fold(builder, |builder, seat| builder.add_player(kind(seat), seat).unwrap());
    builder.start_p2p_session(socket).unwrap()
}

impl Player {
    /// A frame that cannot run is tried again at every poll, and made up for, as ours is.
    fn turn(&mut self, me: usize, terms: Terms, rng: &mut SmallRng) {
        self.session.poll_remote_clients();
        for event in self.session.events() {
            if let GgrsEvent::WaitRecommendation { skip_frames } = event {
                self.due += FRAME * skip_frames;
            }
        }
        let (now, frame) = (Instant::now(), self.session.current_frame());
        if now < self.due {
            return;
        }
        let changes = rng.random_ratio(1, CHANGE_ODDS);
        self.held = if changes { rng.random() } else { self.held };
        self.session.add_local_input(me, self.held).unwrap();
        for request in self.session.advance_frame().unwrap_or_default() {
            if let GgrsRequest::SaveGameState { cell, frame } = request {
                cell.save(frame, Some(()), None);
            }
        }
        if self.session.current_frame() > frame {
            self.changes.extend(changes.then_some((frame + terms.delay as i32, now)));
            self.due = self.due.max(now - FRAME * 6) + FRAME;
        }
    }
}
