//! Saying whose router is in the way, and what to do about it.

use super::{Nat, Whereabouts};

/// Which of the two we are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Host,
    Guest,
}

/// Why a host and a guest with no hub have not met.
pub fn verdict(ours: &Whereabouts, theirs: &Whereabouts, we_are: Side) -> String {
    let (their, host) = match we_are {
        Side::Host => ("The guest's", ours),
        Side::Guest => ("The host's", theirs),
    };
    let use_a_hub = match we_are {
        Side::Host => "Choose a hub in the settings and host again",
        Side::Guest => "Ask the host to choose a hub in the settings and host again",
    };
    let hard = |whose: &str, at: &Whereabouts| {
        if at.double_nat {
            format!(
                "{whose} router is behind a second one, which changes its port for every connection. {use_a_hub}."
            )
        } else {
            format!(
                "{whose} router changes its port for every connection, so no direct path opens. {use_a_hub}, or switch on UPnP in either router."
            )
        }
    };
    match (ours.nat, theirs.nat) {
        _ if host.nat == Nat::Unasked => "The host's room is open to their own network only, and does not answer on yours. \
             Check that it is still open and that you share a network or VPN, or have the host use a hub."
            .into(),
        (Nat::Blocked, _) => "Your network lets no UDP through to the internet. Allow Farcouch in your firewall, or try another network.".into(),
        _ if host.nat == Nat::Open && we_are == Side::Guest => {
            "The host's router is open, but nobody answers. The room has closed, or a firewall on the host's computer blocks Farcouch.".into()
        }
        (_, Nat::Blocked) => format!("{their} network lets no UDP through to the internet. They must allow Farcouch in their firewall, or try another network."),
        (Nat::Hard, Nat::Hard) => format!("Both routers change their port for every connection, so no direct path opens. {use_a_hub}, or switch on UPnP in either router."),
        (Nat::Hard, Nat::Easy) => hard("Your", ours),
        (Nat::Easy, Nat::Hard) => hard(their, theirs),
        (Nat::Unasked, _) => "You keep to your own network, and the host's router lets nobody in unasked. Switch off \"LAN only\" (--lan).".into(),
        _ if we_are == Side::Guest => "The host's router lets you in only once it has your reply code. Send that to the host.".into(),
        _ => format!("The guest does not answer. Check that they are still trying to join. {use_a_hub} if they are."),
    }
}

/// What our own whereabouts mean for hosting and joining.
pub fn describe(ours: &Whereabouts) -> Vec<String> {
    let router = match ours.nat {
        Nat::Unasked => {
            "You keep to your own network, so players elsewhere can reach you only through a VPN or a hub."
        }
        Nat::Blocked => {
            "No UDP gets from here to the internet. Allow Farcouch in your firewall, or try another network."
        }
        Nat::Open => {
            "Anyone with your invite can reach you directly, and you can join nearly anyone."
        }
        Nat::Easy => {
            "Your router opens when both sides send at once, which works with most homes. A guest needs the DHT, a hub or a reply code. \
             If their router changes its ports, you need a hub."
        }
        Nat::Hard => {
            "Your router changes its port for every connection. You can play with someone whose router has UPnP on, \
             and with anyone through a hub."
        }
    };
    let has_ipv6 = ours.open.iter().any(
        |address| matches!(address.ip(), std::net::IpAddr::V6(ip) if ip.segments()[0] >> 13 == 1),
    );
    [
        Some(router),
        ours.double_nat.then_some("Your router opened a port, but it is behind a second router, which may be your provider's."),
        has_ipv6.then_some("You have IPv6, which gives a direct path to others who have it too."),
    ]
    .into_iter()
    .flatten()
    .map(String::from)
    .collect()
}
