//! The bridge under well-formed but senseless input, from its emulator and its peers at once.

use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use rand::prelude::*;

use super::bridge::Bridge;
use super::message::{
    Activity, CallMessage, CallNews, Directory, Entry, Message, Presence, Step, Visit,
};
use super::outputs::SocketId;
use super::replica::{Buffer, GAME_MODE_PORT};
use super::wire::relay::{Address, MAX_FRAME, encode_datagram, encode_frame};
use super::{Console, DEFAULT_PORT_OFFSET, Door, GroupName, Mac, ProductCode};
use crate::{MemberId, clock};

const MEMBERS: [MemberId; 3] = [MemberId(0), MemberId(1), MemberId(2)];

#[test]
fn no_order_of_events_panics_or_leaves_a_deadline_in_the_past() {
    for seed in 0..40 {
        let (mut dice, mut now) = (Dice(SmallRng::seed_from_u64(seed)), clock::now());
        let mut bridge = Bridge::new(MEMBERS[seed as usize % 2]);
        bridge.handle_members(&MEMBERS, now);
        for step in 0..2000 {
            now += Duration::from_millis(dice.pick([0, 0, 0, 1, 1, 5, 17, 17, 300]));
            dice.act_on(&mut bridge, step, now);
            bridge.advance(now);
            assert!(bridge.poll_timeout().is_none_or(|at| at > now), "seed {seed}, step {step}");
        }
    }
}

#[test]
fn a_restless_member_cannot_make_the_host_flood_the_room() {
    let (mut dice, mut now) = (Dice(SmallRng::seed_from_u64(1)), clock::now());
    let mut host = Bridge::new(MemberId::HOST);
    host.handle_members(&MEMBERS, now);
    for _ in 0..10_000 {
        now += Duration::from_micros(100);
        host.handle_message(MEMBERS[1], Message::Presence(dice.presence()), now);
        host.advance(now);
    }
    let sent = host.outputs.messages.iter().filter(|(to, ..)| *to == MEMBERS[2]).count();
    assert!((20..100).contains(&sent), "{sent} directories in a second");
}

/// Draws from few enough values that calls, ports and addresses often meet.
struct Dice(SmallRng);

impl Dice {
    fn act_on(&mut self, bridge: &mut Bridge, step: u64, now: Instant) {
        let (peer, socket) =
            (self.pick(MEMBERS), SocketId(step.saturating_sub(self.0.random_range(0..40))));
        let mut say =
            |socket, record: &[u8]| bridge.handle_bytes(socket, &mut BytesMut::from(record), now);
        match self.0.random_range(0..20) {
            0 => say(socket, &[&[2][..], &self.group().0].concat()),
            1 => say(socket, &[self.pick([3, 4])]),
            2..4 => say(socket, &encode_datagram(self.address(), &self.data())),
            4..6 => say(socket, &encode_frame(&self.data())),
            6 => self.open(bridge, SocketId(step), Door::Groups, now),
            7..10 => self.open(bridge, SocketId(step), Door::Relay, now),
            10 => bridge.handle_close(socket, now),
            11 => bridge.datagrams.handle_delay(self.pick([0, 2, 8])),
            12..14 => {
                let value = [&self.0.random::<[u8; 2]>()[..], &self.data()].concat();
                if let Some(buffer) =
                    Buffer::decode(self.pick([step, step / 2, u64::MAX]), now, value.into())
                {
                    bridge.datagrams.handle_buffer(peer, buffer, now);
                }
            }
            _ => bridge.handle_message(peer, self.message(), now),
        }
    }

    fn open(&mut self, bridge: &mut Bridge, socket: SocketId, door: Door, now: Instant) {
        let record = match door {
            Door::Groups => [&[1][..], &self.mac().0, &[b'x'; 137]].concat(),
            Door::Relay => [
                &[self.pick([0, 1, 2, 3]), 0, 0, 0][..],
                &self.address().encode(),
                &self.address().encode(),
            ]
            .concat(),
        };
        bridge.handle_open(socket, door);
        bridge.handle_bytes(socket, &mut record[..].into(), now);
    }

    fn message(&mut self) -> Message {
        let (from_port, to_port, index) =
            (self.port(), self.port(), self.pick([0, 0, 1, 2, u64::MAX]));
        let news = match self.0.random_range(0..10) {
            0 => return Message::Presence(self.presence()),
            1 => {
                return Message::Directory(Directory {
                    entries: MEMBERS.map(|_| self.entry()).into(),
                    awaited: MEMBERS.into(),
                });
            }
            2 => return Message::Chat { group: self.group(), text: self.data() },
            3 => return Message::Datagram { from_port, to_port, data: self.data() },
            4 => CallNews::Ring { from_port, to_port },
            5 => CallNews::Credit(self.pick([1, usize::MAX])),
            6 => CallNews::Step(index, Step::Answer),
            7 => CallNews::Step(index, Step::HangUp),
            _ => CallNews::Step(index, Step::Data(self.data())),
        };
        Message::Call(CallMessage {
            serial: self.0.random_range(0..4),
            from_caller: self.0.random(),
            news,
        })
    }

    fn entry(&mut self) -> Entry {
        Entry {
            member: self.pick(MEMBERS),
            presence: self.presence(),
            ticket: self.pick([0, 1, u32::MAX]),
            admitted: self.0.random(),
        }
    }

    fn presence(&mut self) -> Presence {
        let console = Console {
            mac: self.mac(),
            product: ProductCode(self.0.random()),
            nickname: self.data(),
        };
        let activity = self.pick([Activity::Quiet, Activity::GameMode]);
        let visit = Visit { number: self.0.random_range(0..4), group: self.group(), activity };
        Presence {
            console: Some(console),
            visit: self.pick([Some(visit), None]),
            knows_game_mode: self.0.random(),
            ..Presence::default()
        }
    }

    fn address(&mut self) -> Address {
        Address { mac: self.mac(), port: self.port() + DEFAULT_PORT_OFFSET }
    }

    fn mac(&mut self) -> Mac {
        Mac([self.pick([1, 2, 3]); 6])
    }

    fn port(&mut self) -> u16 {
        self.pick([1, GAME_MODE_PORT])
    }

    fn group(&mut self) -> GroupName {
        GroupName([self.pick(*b"AB"); 8])
    }

    fn data(&mut self) -> Bytes {
        vec![self.0.random(); self.pick([0, 1, 1, 200, 200, 3000, 10_241, MAX_FRAME + 1])].into()
    }

    fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.0.random_range(0..N)]
    }
}
