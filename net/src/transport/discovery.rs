//! Rooms on the same LAN, announced and found by multicast DNS.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use data_encoding::HEXLOWER;
use mdns_sd::{IfKind, Receiver, ResolvedService, ServiceDaemon, ServiceEvent, ServiceInfo};
use serde::{Deserialize, Serialize};

use super::Network;
use crate::reach::Whereabouts;
use crate::room::{Fingerprint, tidy_name};
use crate::{Invite, Kind, Roster, wire};

const SERVICE: &str = "_farcouch._udp.local.";

/// The TXT key of [`Facts`], which changes with their format.
const FACTS: &str = "room1";

/// Rooms past this many are not listed.
const MAX_ROOMS: usize = 64;

/// A room whose host lists it on the LAN.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NearbyRoom {
    /// Its host's name.
    pub host: String,
    /// What it plays.
    pub game: String,
    /// Its kind.
    pub kind: Kind,
    /// How many are in it.
    pub members: u8,
    /// How many it holds.
    pub seats: u8,
    /// An invite without the secret: joining with it asks the host.
    pub knock: Invite,
}

#[derive(Serialize, Deserialize)]
struct Facts {
    key: Fingerprint,
    kind: Kind,
    members: u8,
    seats: u8,
}

/// Stops its thread when dropped.
struct Daemon(ServiceDaemon);

impl Daemon {
    /// Uses the interfaces that `network` does.
    fn start(network: &Network) -> mdns_sd::Result<Self> {
        let Network::Udp { ip, .. } = network else {
            return Err(mdns_sd::Error::Msg("a simulated network has no LAN".into()));
        };
        let daemon = Self(ServiceDaemon::new()?);
        if let Some(ip) = ip.filter(|ip| !ip.is_unspecified()) {
            daemon.0.disable_interface(IfKind::All)?;
            daemon.0.enable_interface(ip)?;
        }
        Ok(daemon)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.0.shutdown().ok();
    }
}

/// Lists our room for as long as it is kept.
pub struct Beacon {
    daemon: Daemon,
    instance: String,
    addresses: Vec<SocketAddr>,
    properties: Vec<(&'static str, String)>,
}

impl Beacon {
    pub fn start(network: &Network, addresses: Vec<SocketAddr>) -> mdns_sd::Result<Self> {
        // Random, so that the records do not give away the machine's name.
        let instance = HEXLOWER.encode(&rand::random::<[u8; 8]>());
        Ok(Self { daemon: Daemon::start(network)?, instance, addresses, properties: Vec::new() })
    }

    pub fn show(&mut self, roster: &Roster) -> mdns_sd::Result<()> {
        let host = roster.host();
        let facts = Facts {
            key: host.key,
            kind: roster.kind,
            members: roster.members.len() as u8,
            seats: roster.seats(),
        };
        let facts = HEXLOWER.encode(&wire::encode(&facts));
        let properties =
            vec![(FACTS, facts), ("host", host.name.clone()), ("game", tidy_name(&roster.game()))];
        if properties == self.properties {
            return Ok(());
        }
        self.properties = properties;
        let ips: Vec<_> = self.addresses.iter().map(SocketAddr::ip).collect();
        let port = self.addresses.first().map_or(0, SocketAddr::port);
        let machine = format!("{}.local.", self.instance);
        self.daemon.0.register(ServiceInfo::new(
            SERVICE,
            &self.instance,
            &machine,
            &ips[..],
            port,
            &self.properties[..],
        )?)
    }
}

/// Watches for rooms for as long as it is kept.
pub struct Lookout {
    _daemon: Daemon,
    events: Receiver<ServiceEvent>,
    rooms: BTreeMap<String, NearbyRoom>,
}

impl Lookout {
    pub fn start(network: &Network) -> mdns_sd::Result<Self> {
        let daemon = Daemon::start(network)?;
        Ok(Self { events: daemon.0.browse(SERVICE)?, _daemon: daemon, rooms: BTreeMap::new() })
    }

    /// All the rooms, when one next comes, changes or goes. Cancelling loses nothing.
    pub async fn changed(&mut self) -> Vec<NearbyRoom> {
        loop {
            match self.events.recv_async().await {
                Ok(ServiceEvent::ServiceResolved(service)) => {
                    self.rooms.remove(&service.fullname);
                    let room = read(&service).filter(|_| self.rooms.len() < MAX_ROOMS);
                    self.rooms.extend(room.map(|room| (service.fullname, room)));
                }
                Ok(ServiceEvent::ServiceRemoved(_, name)) => drop(self.rooms.remove(&name)),
                Ok(_) => continue,
                Err(_) => std::future::pending().await,
            }
            return self.rooms.values().cloned().collect();
        }
    }
}

fn read(service: &ResolvedService) -> Option<NearbyRoom> {
    let text = |key| service.get_property_val_str(key);
    let Facts { key, kind, members, seats } =
        wire::decode(&HEXLOWER.decode(text(FACTS)?.as_bytes()).ok()?)?;
    let mut addresses: Vec<_> =
        service.addresses.iter().map(|ip| SocketAddr::new(ip.to_ip_addr(), service.port)).collect();
    addresses.sort();
    let knock = Invite::knock(key, Whereabouts::at(addresses), None);
    Some(NearbyRoom {
        host: tidy_name(text("host")?),
        game: tidy_name(text("game")?),
        kind,
        members,
        seats,
        knock,
    })
}
