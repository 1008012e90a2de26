//! The hub's end of the relay: which address each station is plugged into, and what may pass.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::time::Instant;

use crate::key::Key;
use crate::rate::{Meter, Rate};
use crate::reach::{Control, Relayed, Station, Ticket};

/// For one who only knocks: enough to be let in, and too little to trouble the host.
const STRANGERS_BYTES: Rate = Rate { per_second: 32_000, burst: 128_000 };

/// What a packet costs the hub beyond its bytes, so that tiny ones are not nearly free.
const PACKET_COST: u32 = 200;

const BINDINGS: Rate = Rate { per_second: 10, burst: 20 };

/// A peer's address, and which of the hub's it uses.
pub type Socket = (SocketAddr, Option<IpAddr>);

struct Jack {
    room: u16,
    ticket: Ticket,
    plugged: Option<Socket>,
    seated: bool,
    bytes: Meter,
    bindings: Meter,
}

pub struct Jacks {
    by_token: BTreeMap<[u8; 8], Jack>,
    tokens: BTreeMap<(u16, Station), [u8; 8]>,
    cookie_key: Key,
    members_bytes: Rate,
}

impl Jacks {
    pub fn new(bytes_per_second: u32) -> Self {
        let members_bytes =
            Rate { per_second: bytes_per_second.max(1), burst: bytes_per_second / 2 };
        Self {
            by_token: BTreeMap::new(),
            tokens: BTreeMap::new(),
            cookie_key: Key::random(),
            members_bytes,
        }
    }

    /// A ticket for the host's station in `room`, or else for a new one.
    pub fn issue(&mut self, room: u16, is_host: bool) -> Ticket {
        // Random, so that a number from before a restart does not name someone else. It takes three bytes.
        let mut unused = std::iter::repeat_with(|| Station(rand::random_range(1..1 << 21)))
            .filter(|station| !self.tokens.contains_key(&(room, *station)));
        let station = unused.next().filter(|_| !is_host).unwrap_or(Station::HOST);
        let ticket = Ticket { station, token: rand::random(), key: Key::random() };
        self.tokens.insert((room, station), ticket.token);
        let (bytes, bindings) = Default::default();
        self.by_token.insert(
            ticket.token,
            Jack { room, ticket, plugged: None, seated: is_host, bytes, bindings },
        );
        ticket
    }

    pub fn revoke(&mut self, room: u16, station: Station) {
        if let Some(token) = self.tokens.remove(&(room, station)) {
            self.by_token.remove(&token);
        }
    }

    pub fn set_seated(&mut self, room: u16, station: Station, seated: bool) {
        if let Some(jack) =
            self.tokens.get(&(room, station)).and_then(|token| self.by_token.get_mut(token))
        {
            jack.seated = seated;
        }
    }

    /// What to send on account of `packet`, and where.
    pub fn handle_packet(
        &mut self,
        from: Socket,
        packet: &[u8],
        now: Instant,
    ) -> Option<(Socket, Vec<u8>)> {
        match Relayed::read(packet) {
            Some(relayed) => self.pass_on(from.0, &relayed, now),
            None => self.bind(from, packet, now).map(|answer| (from, answer)),
        }
    }

    fn pass_on(
        &mut self,
        from: SocketAddr,
        relayed: &Relayed,
        now: Instant,
    ) -> Option<(Socket, Vec<u8>)> {
        let sender = self
            .by_token
            .get_mut(&relayed.token)
            .filter(|jack| jack.plugged.is_some_and(|(address, _)| address == from))?;
        let rate = if sender.seated { self.members_bytes } else { STRANGERS_BYTES };
        if !sender.bytes.allows(rate, relayed.payload.len() as u32 + PACKET_COST, now) {
            return None;
        }
        let (room, station, seated) = (sender.room, sender.ticket.station, sender.seated);
        let receiver = self.by_token.get(self.tokens.get(&(room, relayed.station))?)?;
        let involves_host = station.min(relayed.station) == Station::HOST;
        let to = receiver.plugged.filter(|_| involves_host || (seated && receiver.seated))?;
        Some((
            to,
            Relayed { token: receiver.ticket.token, station, payload: relayed.payload }.write(),
        ))
    }

    fn bind(&mut self, from: Socket, packet: &[u8], now: Instant) -> Option<Vec<u8>> {
        let (token, Control::Bind { cookie }) = Control::peek(packet)? else { return None };
        let jack =
            self.by_token.get_mut(&token).filter(|jack| jack.ticket.key.has_signed(packet))?;
        if !jack.bindings.allows(BINDINGS, 1, now) {
            return None;
        }
        let expected = self.cookie_key.bytes_for(&(token, from.0));
        let answer = if cookie == expected {
            jack.plugged = Some(from);
            Control::Bound { seen_as: from.0 }
        } else {
            Control::Challenge { cookie: expected }
        };
        Some(answer.signed(&jack.ticket))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::now;

    fn socket(last: u8) -> Socket {
        (([192, 0, 2, last], 4000).into(), None)
    }

    fn ask(jacks: &mut Jacks, ticket: &Ticket, from: Socket, cookie: [u8; 20]) -> Option<Control> {
        let question = Control::Bind { cookie }.signed(ticket);
        let (to, answer) = jacks.handle_packet(from, &question, now())?;
        assert!(to == from && answer.len() <= question.len());
        Some(Control::peek(&answer).unwrap().1)
    }

    fn plug(jacks: &mut Jacks, room: u16, is_host: bool, from: Socket) -> Ticket {
        let ticket = jacks.issue(room, is_host);
        let Some(Control::Challenge { cookie }) = ask(jacks, &ticket, from, [0; 20]) else {
            panic!()
        };
        assert!(matches!(ask(jacks, &ticket, from, cookie), Some(Control::Bound { .. })));
        ticket
    }

    fn send(jacks: &mut Jacks, ticket: &Ticket, from: Socket, station: Station) -> Option<Socket> {
        let packet = Relayed { token: ticket.token, station, payload: &[0; 800] }.write();
        jacks.handle_packet(from, &packet, now()).map(|(to, _)| to)
    }

    #[test]
    fn only_members_of_one_room_reach_each_other_and_strangers_only_its_host() {
        let jacks = &mut Jacks::new(1_000_000);
        let [host, one, other] = [1, 2, 3].map(|at| plug(jacks, 7, at == 1, socket(at)));
        let elsewhere = plug(jacks, 8, false, socket(4));
        assert_eq!(send(jacks, &one, socket(2), Station::HOST), Some(socket(1)));
        assert_eq!(send(jacks, &one, socket(2), other.station), None);
        assert_eq!(send(jacks, &host, socket(1), elsewhere.station), None);
        assert_eq!(send(jacks, &elsewhere, socket(4), Station::HOST), None);
        for guest in [one, other] {
            jacks.set_seated(7, guest.station, true);
        }
        assert_eq!(send(jacks, &one, socket(2), other.station), Some(socket(3)));
        jacks.revoke(7, other.station);
        assert_eq!(send(jacks, &one, socket(2), other.station), None);
    }

    #[test]
    fn nothing_is_relayed_to_an_address_that_has_not_asked_for_it() {
        let jacks = &mut Jacks::new(1_000_000);
        let (host, victim) = (plug(jacks, 7, true, socket(1)), socket(9));
        let guest = jacks.issue(7, false);
        let Some(Control::Challenge { cookie }) = ask(jacks, &guest, socket(2), [0; 20]) else {
            panic!()
        };
        assert!(matches!(ask(jacks, &guest, victim, cookie), Some(Control::Challenge { .. })));
        assert!(ask(jacks, &Ticket { key: Key::random(), ..guest }, victim, cookie).is_none());
        assert_eq!(send(jacks, &host, socket(1), guest.station), None);
        ask(jacks, &guest, socket(2), cookie);
        assert_eq!(send(jacks, &guest, victim, Station::HOST), None);
    }

    #[tokio::test(start_paused = true)]
    async fn each_user_has_a_limit() {
        let jacks = &mut Jacks::new(1_000_000);
        let [host, guest] = [1, 2].map(|at| plug(jacks, 7, at == 1, socket(at)));
        assert_eq!(
            (0..1000).filter_map(|_| send(jacks, &guest, socket(2), Station::HOST)).count(),
            128
        );
        assert_eq!(
            (0..1000).filter_map(|_| send(jacks, &host, socket(1), guest.station)).count(),
            500
        );
    }
}
