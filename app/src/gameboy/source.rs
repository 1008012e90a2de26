//! What a player can plug in, and the live list of it.

use std::fmt;
use std::path::PathBuf;

use farcouch_net::gameboy::{Cable, Plug};
use serde::{Deserialize, Serialize};

use super::adapter::Adapter;
use super::emulator::{Emulator, Protocol};
use super::firmware::Firmware;
use super::{serial, usb};

/// The ports that the emulators suggest themselves.
const USUAL_EMULATORS: [Source; 2] = [Source::Bgb { port: 8765 }, Source::Gambatte { port: 56400 }];

/// A way to a console.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Source {
    /// An adapter on a serial port.
    Serial {
        /// The port.
        path: PathBuf,
        /// What it runs, if its USB ids are not to decide.
        firmware: Option<Firmware>,
    },
    /// A Pico with the original firmware.
    Usb {
        /// Its bus and ports, such as `1-2.3`.
        socket: String,
    },
    /// An emulator that speaks BGB's protocol.
    Bgb {
        /// The loopback port that it connects to.
        port: u16,
    },
    /// Gambatte.
    Gambatte {
        /// The loopback port that it connects to.
        port: u16,
    },
}

impl Source {
    /// What a port is listed as when it is not a known adapter.
    pub const UNKNOWN: &str = "Serial port";

    /// Everything on offer now, each with its name: known adapters, other ports, then emulators. Opens nothing.
    pub fn available() -> Vec<(String, Self)> {
        let mut ports = serial::list();
        ports.sort_by_key(|(path, known)| (known.is_none(), path.clone()));
        // A lone Pico is reached through its serial entry, whichever firmware it has.
        let picos = ports
            .iter()
            .filter(|(_, known)| matches!(known, Some((_, Firmware::Reconfigurable))))
            .count();
        let sockets = Some(usb::list())
            .filter(|sockets| (sockets.len(), picos) != (1, 1))
            .unwrap_or_default();
        let serial = ports.into_iter().map(|(path, known)| {
            let name = format!("{}, {path}", known.map_or(Self::UNKNOWN, |(name, _)| name));
            (name, Self::Serial { path: path.into(), firmware: None })
        });
        let others = sockets.into_iter().map(|socket| Self::Usb { socket }).chain(USUAL_EMULATORS);
        serial.chain(others.map(|source| (source.to_string(), source))).collect()
    }

    /// How the command line picks it.
    pub fn option(&self) -> String {
        match self {
            Self::Serial { path, .. } => format!("--adapter {}", path.display()),
            Self::Usb { socket } => format!("--usb {socket}"),
            Self::Bgb { port } => format!("--bgb {port}"),
            Self::Gambatte { port } => format!("--gambatte {port}"),
        }
    }
}

impl Plug for Source {
    fn cable(&self) -> Box<dyn Cable> {
        let name = self.to_string();
        match self.clone() {
            Self::Serial { path, firmware } => {
                Box::new(Adapter::new(name, move || serial::open(&path, firmware)))
            }
            Self::Usb { socket } => Box::new(Adapter::new(name, move || usb::open(&socket))),
            Self::Bgb { port } => Box::new(Emulator::new(name, Protocol::Bgb, port)),
            Self::Gambatte { port } => Box::new(Emulator::new(name, Protocol::Gambatte, port)),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Serial { path, .. } => write!(formatter, "Adapter on {}", path.display()),
            Self::Usb { socket } => {
                write!(formatter, "Pico with the original firmware, USB {socket}")
            }
            Self::Bgb { port } => write!(formatter, "BGB emulator, port {port}"),
            Self::Gambatte { port } => write!(formatter, "Gambatte emulator, port {port}"),
        }
    }
}
