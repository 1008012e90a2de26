//! The ad hoc server that our own emulator talks to.

use std::net::Ipv4Addr;
use std::time::Instant;

use bytes::Bytes;

use crate::psp::console::{Console, GroupName};
use crate::psp::message::{Activity, Directory, Entry, Message, Visit};
use crate::psp::outputs::{Outputs, SocketId};
use crate::psp::wire::group::Reply;
use crate::{MemberId, Way};

/// One login. It has no time limit, since pings stop whenever emulation is paused.
#[derive(Debug)]
pub struct GroupServer {
    pub socket: SocketId,
    pub console: Console,
    pub visit: Option<Visit>,
    pub scanned: bool,
    me: MemberId,
    admitted: bool,
    /// The peers that the emulator has been told of, by ticket. To report anyone else as having
    /// left would crash it.
    announced: Vec<(MemberId, u32)>,
    in_company_since: Option<Instant>,
}

impl GroupServer {
    pub fn new(me: MemberId, socket: SocketId, console: Console) -> Self {
        Self {
            socket,
            console,
            visit: None,
            scanned: false,
            me,
            admitted: false,
            announced: Vec::new(),
            in_company_since: None,
        }
    }

    /// Since when the emulator has had a peer in its group.
    pub fn in_company_since(&self) -> Option<Instant> {
        self.in_company_since
    }

    pub fn handle_connect(&mut self, group: GroupName, number: u32) {
        self.handle_disconnect();
        self.visit = Some(Visit { number, group, activity: Activity::Quiet });
    }

    pub fn handle_disconnect(&mut self) {
        if self.visit.take().is_some() {
            self.scanned = false;
        }
        self.admitted = false;
        self.announced.clear();
        self.in_company_since = None;
    }

    pub fn handle_activity(&mut self, activity: Activity) {
        if let Some(visit) = &mut self.visit {
            visit.activity = visit.activity.max(activity);
        }
    }

    /// Lists groups whose door is held too: the others must find one in order to ask for it.
    pub fn handle_scan(&mut self, directory: &Directory, outputs: &mut Outputs) {
        self.scanned |= self.visit.is_none();
        let mut listed = Vec::new();
        for (entry, console) in self.others(directory) {
            if let Some(name) = entry.group().filter(|name| !listed.contains(name)) {
                listed.push(name);
                self.reply(Reply::GroupFound { name, founder: console.mac }, outputs);
            }
        }
        self.reply(Reply::ScanComplete, outputs);
    }

    pub fn handle_own_chat(&self, text: &Bytes, outputs: &mut Outputs) {
        let Some(Visit { group, .. }) = self.visit else { return };
        for &(peer, _) in &self.announced {
            outputs.send(peer, Way::Stream, Message::Chat { group, text: text.clone() });
        }
    }

    pub fn handle_peer_chat(
        &self,
        peer: &Console,
        group: GroupName,
        text: &[u8],
        outputs: &mut Outputs,
    ) {
        if self.visit.is_some_and(|visit| visit.group == group) {
            outputs.offer(self.socket, Reply::Chat(peer, text).encode());
        }
    }

    /// Tells the emulator how its group has changed, in the order that a single server would.
    pub fn handle_directory(&mut self, directory: &Directory, now: Instant, outputs: &mut Outputs) {
        let Some(visit) = self.visit else { return };
        let Some(own) = directory.entry(self.me).filter(|own| {
            own.admitted && own.presence.visit.is_some_and(|known| known.number == visit.number)
        }) else {
            return;
        };
        let mut mates = self.others(directory);
        mates.retain(|(entry, _)| entry.admitted && entry.group() == Some(visit.group));

        let is_here = |ticket| mates.iter().any(|(entry, _)| entry.ticket == ticket);
        for (member, _) in self.announced.extract_if(.., |&mut (_, ticket)| !is_here(ticket)) {
            outputs.write(self.socket, Reply::PeerLeft(key(member)).encode());
        }
        if !self.admitted {
            self.admitted = true;
            let earlier = &mates[..mates.partition_point(|(entry, _)| entry.ticket < own.ticket)];
            for &mate in earlier.iter().rev() {
                self.announce(mate, outputs);
            }
            let founder = earlier.first().map_or(self.console.mac, |(_, console)| console.mac);
            self.reply(Reply::Admitted { founder }, outputs);
        }
        for &mate in &mates {
            self.announce(mate, outputs);
        }
        self.in_company_since = (!mates.is_empty()).then(|| self.in_company_since.unwrap_or(now));
    }

    /// The consoles that ours can see, by the order in which they asked for their groups.
    fn others<'a>(&self, directory: &'a Directory) -> Vec<(&'a Entry, &'a Console)> {
        if directory.entry(self.me).is_some_and(|own| directory.twin_of(own).is_some()) {
            return Vec::new();
        }
        let mut others: Vec<_> =
            directory.consoles().filter(|(entry, _)| entry.member != self.me).collect();
        others.sort_by_key(|(entry, _)| entry.ticket);
        others
    }

    fn announce(&mut self, (entry, console): (&Entry, &Console), outputs: &mut Outputs) {
        if !self.announced.contains(&(entry.member, entry.ticket)) {
            self.announced.push((entry.member, entry.ticket));
            self.reply(Reply::PeerJoined(console, key(entry.member)), outputs);
        }
    }

    fn reply(&self, reply: Reply<'_>, outputs: &mut Outputs) {
        outputs.write(self.socket, reply.encode());
    }
}

/// A made-up address for a peer. It is a loopback one, so that an emulator that is not in relay
/// mode, and does send to it, sends nothing out of this computer.
fn key(member: MemberId) -> Ipv4Addr {
    let [.., high, low] = member.0.to_be_bytes();
    Ipv4Addr::new(127, 77, high, low)
}
