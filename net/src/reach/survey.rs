//! Finding out where we can be reached, and keeping that true.

use std::net::{IpAddr, SocketAddr};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tokio::sync::watch;
use tokio::time::timeout;

use super::mapping::Mapping;
use super::whereabouts::MAX_ADDRESSES;
use super::{Nat, Outside, Switchboard, Whereabouts};
use crate::clock;
use crate::transport::Sorter;

/// How long an invite or reply waits for slow answers.
const LIMIT: Duration = Duration::from_millis(2500);

/// A router that restarts forgets its mappings without a word, so they are renewed often.
const RENEWAL_GAP: Duration = Duration::from_secs(15);

/// Between requests to a router that has refused.
const REFUSAL_GAP: Duration = Duration::from_secs(120);

/// What the router has said: nothing yet, no, or a public address.
type Mapped = Option<Option<SocketAddr>>;

/// Clones share one survey. The router's port is closed once all are dropped.
#[derive(Clone)]
pub struct Survey {
    switchboard: Switchboard,
    /// `None` if nobody is to be asked.
    mapped: Option<watch::Receiver<Mapped>>,
    deadline: Instant,
}

impl Survey {
    /// The survey, and its work, which ends some time after the survey is dropped.
    pub fn new(
        switchboard: &Switchboard,
        outside: Option<Outside>,
    ) -> (Self, impl Future<Output = ()> + use<>) {
        let (report, mapped) = watch::channel(None);
        let survey = Self {
            switchboard: switchboard.clone(),
            mapped: outside.is_some().then_some(mapped),
            deadline: clock::now() + LIMIT,
        };
        let (switchboard, port) = (switchboard.clone(), switchboard.port().number());
        let work = async move {
            if let Some(Outside { stun, .. }) = outside {
                tokio::join!(ask_stun(switchboard, stun), keep_mapped(port, report));
            }
        };
        (survey, work)
    }

    /// Whether waiting longer is unlikely to teach us more.
    pub fn is_settled(&self) -> bool {
        let has_answers = |mapped: &watch::Receiver<Mapped>| {
            mapped.borrow().is_some() && self.switchboard.sightings().settled
        };
        self.deadline <= clock::now() || self.mapped.as_ref().is_none_or(has_answers)
    }

    /// Our whereabouts, once settled.
    pub async fn settled(&self) -> Whereabouts {
        while !self.is_settled() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        self.whereabouts()
    }

    /// Those of our own interfaces.
    pub fn local_addresses(&self) -> Vec<SocketAddr> {
        self.switchboard.port().addresses()
    }

    pub fn whereabouts(&self) -> Whereabouts {
        let port = self.switchboard.port();
        let mapped = self.mapped.as_ref().and_then(|mapped| *mapped.borrow()).flatten();
        let unseen = if self.mapped.is_some() { Nat::Blocked } else { Nat::Unasked };
        deduce(
            port.addresses(),
            mapped,
            self.switchboard.sightings().addresses,
            port.is_fixed().then(|| port.number()),
            unseen,
        )
    }
}

/// `unseen` is what to make of there being no `sightings`.
fn deduce(
    own: Vec<SocketAddr>,
    mapped: Option<SocketAddr>,
    mut sightings: Vec<SocketAddr>,
    fixed_port: Option<u16>,
    unseen: Nat,
) -> Whereabouts {
    sightings.sort();
    sightings.dedup();
    let is_outermost = |mapped: &SocketAddr| match &sightings[..] {
        [] => is_public(mapped.ip()),
        seen => seen.iter().any(|seen| seen.ip() == mapped.ip()),
    };
    let public = mapped.filter(is_outermost);
    let nat = match &sightings[..] {
        _ if public.is_some() => Nat::Open,
        [] => unseen,
        [seen] if own.contains(seen) => Nat::Open,
        [_] => Nat::Easy,
        _ => Nat::Hard,
    };
    // A player who fixes the port has likely forwarded it.
    let forwarded =
        sightings.first().zip(fixed_port).map(|(seen, port)| SocketAddr::new(seen.ip(), port));
    let mut open: Vec<_> =
        mapped.into_iter().chain(forwarded).filter(|address| !own.contains(address)).collect();
    open.dedup();
    open.extend(own);
    open.truncate(MAX_ADDRESSES);
    sightings.retain(|seen| !open.contains(seen));
    // One of a hard NAT's ports is as useless as another, but its address tells a peer what to expect.
    sightings.truncate(1);
    Whereabouts { open, guarded: sightings, nat, double_nat: mapped.is_some() && public.is_none() }
}

fn is_public(ip: IpAddr) -> bool {
    let is_carriers = |[first, second, ..]: [u8; 4]| first == 100 && second & 0xC0 == 64;
    matches!(ip, IpAddr::V4(ip) if !ip.is_private() && !ip.is_unspecified() && !is_carriers(ip.octets()))
}

async fn ask_stun(switchboard: Switchboard, servers: Vec<String>) {
    async fn resolve(server: String) -> Option<SocketAddr> {
        timeout(LIMIT, tokio::net::lookup_host(server)).await.ok()?.ok()?.find(SocketAddr::is_ipv4)
    }
    switchboard
        .ask_stun(join_all(servers.into_iter().map(resolve)).await.into_iter().flatten().collect());
}

/// A request is never cut short, or the router could be left with a mapping that we do not know of.
async fn keep_mapped(port: u16, report: watch::Sender<Mapped>) {
    let mut mapping = None::<Mapping>;
    // A router that has mapped before is likely just restarting.
    let mut gap = REFUSAL_GAP;
    loop {
        if let Some(old) = mapping {
            mapping = old.renewed().await;
        }
        if mapping.is_none() {
            mapping = Mapping::request(port).await;
        }
        if mapping.is_some() {
            gap = RENEWAL_GAP;
        }
        report.send_replace(Some(mapping.as_ref().map(|mapping| mapping.public)));
        if timeout(gap, report.closed()).await.is_ok() {
            break;
        }
    }
    if let Some(mapping) = mapping {
        mapping.remove().await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn deduced(mapped: Option<&str>, sightings: &[&str]) -> (Nat, bool, usize, usize) {
        let parse = |text: &str| text.parse().unwrap();
        let sightings = sightings.iter().copied().map(parse).collect();
        let found =
            deduce(vec![parse("192.168.1.2:5")], mapped.map(parse), sightings, None, Nat::Blocked);
        (found.nat, found.double_nat, found.open.len(), found.guarded.len())
    }

    #[test]
    fn the_kind_of_router_follows_from_what_it_and_the_servers_say() {
        assert_eq!(deduced(None, &[]), (Nat::Blocked, false, 1, 0));
        assert_eq!(deduced(None, &["192.168.1.2:5"]), (Nat::Open, false, 1, 0));
        assert_eq!(deduced(None, &["203.0.113.1:5", "203.0.113.1:5"]), (Nat::Easy, false, 1, 1));
        assert_eq!(deduced(None, &["203.0.113.1:7", "203.0.113.1:9"]), (Nat::Hard, false, 1, 1));
        assert_eq!(deduced(Some("203.0.113.1:5"), &["203.0.113.1:5"]), (Nat::Open, false, 2, 0));
        assert_eq!(deduced(Some("198.51.100.1:5"), &["203.0.113.1:5"]), (Nat::Easy, true, 2, 1));
        assert_eq!(deduced(Some("100.64.0.9:5"), &[]), (Nat::Blocked, true, 2, 0));
    }
}
