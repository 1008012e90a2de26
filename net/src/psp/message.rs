//! What the members of a PSP room tell each other. Game-mode buffers have their own, flat format.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::console::{Console, GroupName};
use super::settings::Frameskip;
use crate::MemberId;
use crate::room::MAX_MEMBERS;

/// Every port here is the game's own, without an emulator's offset.
#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    /// To the host, on every change.
    Presence(Presence),
    /// From the host, on every change.
    Directory(Directory),
    Chat {
        group: GroupName,
        text: Bytes,
    },
    Datagram {
        from_port: u16,
        to_port: u16,
        data: Bytes,
    },
    Call(CallMessage),
}

/// All that a member says of its emulator.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Presence {
    pub console: Option<Console>,
    pub visit: Option<Visit>,
    /// Whether its game has scanned since it last left a group.
    pub scanned: bool,
    /// Whether its game has used game mode, today or before.
    pub knows_game_mode: bool,
    pub frameskip: Option<Frameskip>,
    pub fault: Option<Fault>,
}

/// One stay in a group, from asking to leaving.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    /// Tells a stay from the one before it in the same group.
    pub number: u32,
    pub group: GroupName,
    pub activity: Activity,
}

/// What a game has opened during a visit. Asking for a group looks the same in either mode, so
/// this is the first sure sign of which it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Activity {
    Quiet,
    Ordinary,
    GameMode,
}

/// What keeps a member's emulator from playing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fault {
    PortTaken,
    NotSetUp,
    RelayOff,
}

/// The host's list of everyone's emulators, in the order in which they logged in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Directory {
    pub entries: Vec<Entry>,
    /// The members for whom some group's door is being held shut.
    pub awaited: Vec<MemberId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub member: MemberId,
    pub presence: Presence,
    /// Counts up with each request for a group, and so sets the games' member lists.
    pub ticket: u32,
    pub admitted: bool,
}

/// News of one PTP connection.
#[derive(Debug, Serialize, Deserialize)]
pub struct CallMessage {
    /// The caller's count of its calls.
    pub serial: u32,
    pub from_caller: bool,
    pub news: CallNews,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum CallNews {
    Ring {
        from_port: u16,
        to_port: u16,
    },
    /// Steps are numbered, because small ones take a quicker way than large ones.
    Step(u64, Step),
    /// This many more bytes of frames have reached the emulator.
    Credit(usize),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Step {
    Answer,
    Data(Bytes),
    HangUp,
}

impl Directory {
    pub fn is_within_limits(&self) -> bool {
        self.entries.len().max(self.awaited.len()) <= MAX_MEMBERS.into()
    }

    /// The member who logged in earlier with the same MAC as `entry`.
    pub fn twin_of(&self, entry: &Entry) -> Option<MemberId> {
        let mac = entry.presence.console.as_ref()?.mac;
        let (first, _) = self.logged_in().find(|(_, console)| console.mac.matches(mac))?;
        (first.member != entry.member).then_some(first.member)
    }

    /// The consoles that can play. Games copy MACs into their own messages, so a shared one cannot
    /// be rewritten, and the later of two twins is left out.
    pub fn consoles(&self) -> impl Iterator<Item = (&Entry, &Console)> {
        self.logged_in().filter(|(entry, _)| self.twin_of(entry).is_none())
    }

    pub fn logged_in(&self) -> impl Iterator<Item = (&Entry, &Console)> {
        self.entries.iter().filter_map(|entry| Some((entry, entry.presence.console.as_ref()?)))
    }

    pub fn entry(&self, member: MemberId) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.member == member)
    }
}

impl Entry {
    /// The group that it is in or has asked for.
    pub fn group(&self) -> Option<GroupName> {
        self.presence.visit.map(|visit| visit.group)
    }
}
