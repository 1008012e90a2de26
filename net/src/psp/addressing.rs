//! Translates between the emulator's addresses (a MAC and an offset port) and the room's (a member
//! and the game's own port).

use super::console::Mac;
use super::message::Directory;
use super::settings::{DEFAULT_PORT_OFFSET, PortOffset};
use super::wire::relay::Address;
use crate::MemberId;

#[derive(Debug)]
pub struct Addressing {
    me: MemberId,
    own: Option<Mac>,
    peers: Vec<(MemberId, Mac)>,
    offset: PortOffset,
}

impl Addressing {
    pub fn new(me: MemberId) -> Self {
        Self { me, own: None, peers: Vec::new(), offset: PortOffset(DEFAULT_PORT_OFFSET) }
    }

    /// The offset is fixed here, as PPSSPP fixes its own while a game runs.
    pub fn handle_login(&mut self, mac: Mac, offset: PortOffset) {
        (self.own, self.offset) = (Some(mac), offset);
    }

    /// A member whose emulator has logged out keeps its MAC, so that its last data still arrives.
    pub fn handle_directory(&mut self, directory: &Directory) {
        let mut peers: Vec<_> =
            directory.consoles().map(|(entry, console)| (entry.member, console.mac)).collect();
        let is_logged_out =
            |member| directory.entry(member).is_some_and(|entry| entry.presence.console.is_none());
        peers.extend(self.peers.iter().filter(|&&(member, _)| is_logged_out(member)));
        peers.retain(|&(member, _)| member != self.me);
        self.peers = peers;
    }

    /// The game's port for one of the emulator's sockets. There is none for a socket of a second
    /// emulator on this computer.
    pub fn own_port(&self, address: Address) -> Option<u16> {
        self.own?.matches(address.mac).then(|| self.offset.remove(address.port))
    }

    /// Where a message for `address` goes. A game may address itself.
    pub fn resolve(&self, address: Address) -> Option<(MemberId, u16)> {
        let (member, _) = self.consoles().find(|(_, mac)| mac.matches(address.mac))?;
        Some((member, self.offset.remove(address.port)))
    }

    /// How the emulator knows `member`'s port.
    pub fn address(&self, member: MemberId, port: u16) -> Option<Address> {
        let (_, mac) = self.consoles().find(|&(other, _)| other == member)?;
        Some(Address { mac, port: self.offset.add(port) })
    }

    fn consoles(&self) -> impl Iterator<Item = (MemberId, Mac)> {
        self.own.map(|mac| (self.me, mac)).into_iter().chain(self.peers.iter().copied())
    }
}
