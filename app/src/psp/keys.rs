//! The keys of PPSSPP's settings that bear on play, and the values that Farcouch needs in them.

use farcouch_net::psp::{DEFAULT_PORT_OFFSET, Frameskip, Profile};

use super::ini::Ini;

/// The section of every [`Need`].
pub const NETWORK: &str = "Network";

/// A key that set-up may change. The MAC address is not one: some games lock their saves to it.
#[derive(Debug, PartialEq, Eq)]
pub struct Need {
    /// Its name in the file.
    pub key: &'static str,
    /// Its name in PPSSPP's networking settings.
    pub label: &'static str,
    /// What set-up writes.
    pub value: &'static str,
    /// Another spelling of the same.
    also: &'static str,
    met_by_default: bool,
}

const fn need(key: &'static str, label: &'static str, [value, also]: [&'static str; 2]) -> Need {
    Need { key, label, value, also, met_by_default: false }
}

const WLAN: Need = need("EnableWlan", "Enable networking/WLAN", ["True", "1"]);
const SERVER: Need = need("proAdhocServer", "Ad hoc server address", ["127.0.0.1", "localhost"]);
/// Without it PPSSPP never dials 127.0.0.1. It starts no server of its own if ours answers.
const BUILT_IN: Need = need("EnableAdhocServer", "Enable built-in ad hoc server", ["True", "1"]);
/// For 127.0.0.1, the default of "Auto" means no.
const RELAY: Need = need("AdhocServerRelayMode", "Use the server's packet relay", ["1", "1"]);
/// With it, PPSSPP would open ports on the router that nothing needs.
const UPNP: Need =
    Need { met_by_default: true, ..need("EnableUPnP", "Enable UPnP", ["False", "0"]) };

pub const NEEDS: [&Need; 5] = [&WLAN, &SERVER, &BUILT_IN, &RELAY, &UPNP];

impl Need {
    /// A `value` of this key, as PPSSPP's settings screen shows it.
    pub fn in_words<'a>(&self, value: &'a str) -> &'a str {
        match (*self == RELAY, value) {
            (true, "0") => "Auto",
            (true, "1") => "Yes",
            (true, "2") => "No",
            (false, "True") => "On",
            (false, "False") => "Off",
            _ => value,
        }
    }

    /// Whether `value`, or else PPSSPP's default, will do.
    pub(super) fn is_met_by(&self, value: Option<&str>) -> bool {
        value.map_or(self.met_by_default, |value| {
            value.eq_ignore_ascii_case(self.value) || value.eq_ignore_ascii_case(self.also)
        })
    }
}

/// What PPSSPP will make of `files`. Each key comes from the first that has it.
pub fn profile(files: &[&Ini]) -> Profile {
    let values = |section, key| files.iter().filter_map(move |file| file.get(section, key));
    let number = |section, key| values(section, key).find_map(|value| value.parse::<i64>().ok());
    let is_met = |need: &Need| need.is_met_by(values(NETWORK, need.key).next().as_deref());
    let automatic = values("Graphics", "AutoFrameSkip").next();
    Profile {
        connects_here: [&WLAN, &SERVER, &BUILT_IN].into_iter().all(is_met),
        uses_relay: is_met(&RELAY),
        // PPSSPP also keeps just the low 16 bits.
        port_offset: number(NETWORK, "PortOffset")
            .map_or(DEFAULT_PORT_OFFSET, |offset| offset as u16),
        frameskip: Frameskip {
            frames: number("Graphics", "FrameSkip").map_or(0, |frames| frames.clamp(0, 255) as u8),
            automatic: automatic
                .is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true")),
        },
    }
}
