//! The four adapter firmwares: how each is woken, and how it exchanges a byte. All drive the clock.

use std::io::{self, Read, Write};
use std::time::{Duration, Instant};

use farcouch_net::gameboy::CableError;
use serde::{Deserialize, Serialize};

/// How long a port waits for a reply.
pub const REPLY_TIMEOUT: Duration = Duration::from_secs(1);
/// Opening its port restarts an Arduino, which hears nothing until it has booted.
const BOOT: Duration = Duration::from_secs(3);
/// The Pico firmwares shift a byte in 8 µs, and Pokémon needs 424 µs from one byte to the next.
const PAUSE_MICROS: u32 = 450;

const GBLINK_MAGIC: [u8; 2] = *b"GB";
const GBLINK_COMMAND: u8 = 0;
const GBLINK_DATA: u8 = 1;
const GBLINK_STATUS: u8 = 2;
const GBLINK_MAX_FRAME: usize = 64;

/// What an adapter runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Firmware {
    /// GBPlay's sketch for an Arduino.
    Arduino,
    /// The "reconfigurable" firmware for a Raspberry Pi Pico.
    Reconfigurable,
    /// GBLink 2.x.
    #[value(name = "gblink")]
    GbLink,
    /// stacksmashing's original Pico firmware, whose serial port is dead. It is reached over USB bulk.
    #[value(skip)]
    Original,
}

/// A serial port, or a pair of bulk endpoints. A read gives up after `REPLY_TIMEOUT`.
pub trait Port: Read + Write + Send {
    /// Throws away what has arrived. Fails if the device has gone.
    fn drain(&mut self) -> io::Result<()>;

    /// Tells the device whether a program is listening, where opening the port has not.
    fn announce(&mut self, _listening: bool) -> io::Result<()> {
        Ok(())
    }
}

/// An adapter that is awake.
pub struct Device {
    firmware: Firmware,
    port: Box<dyn Port>,
}

impl Firmware {
    /// The speed of its serial port. Only the Arduino's is a real one.
    pub(super) fn baud(self) -> u32 {
        if self == Self::Arduino { 28_800 } else { 115_200 }
    }

    /// Readies an adapter whose port has just been opened. Nothing reaches the console.
    pub fn wake(self, port: Box<dyn Port>) -> Result<Device, CableError> {
        let mut device = Device { firmware: self, port };
        match self {
            Self::Arduino => device.await_boot(),
            Self::Reconfigurable => device.set_pico_timing(),
            Self::GbLink => device.enter_gblink_mode(),
            Self::Original => device.port.announce(true),
        }
        .map_err(cable_error)?;
        Ok(device)
    }
}

impl Device {
    pub(super) fn check(&mut self) -> Result<(), CableError> {
        self.port.drain().map_err(cable_error)
    }

    pub(super) fn write(&mut self, byte: u8) -> Result<(), CableError> {
        // A reply that came after we had given up on it would put every later one out of step.
        self.check()?;
        match self.firmware {
            Firmware::GbLink => self.write_frame(GBLINK_DATA, &[byte]),
            _ => self.write_all(&[byte]),
        }
        .map_err(cable_error)
    }

    pub(super) fn read(&mut self) -> Result<u8, CableError> {
        match self.firmware {
            Firmware::GbLink => self
                .await_frame(GBLINK_DATA, |payload| payload.len() == 1)
                .map(|payload| payload[0]),
            _ => self.read_array().map(|[byte]| byte),
        }
        .map_err(cable_error)
    }

    /// A board that does not restart sends no greeting, so silence is no fault yet.
    fn await_boot(&mut self) -> io::Result<()> {
        let deadline = Instant::now() + BOOT;
        while Instant::now() < deadline {
            match self.read_array() {
                Ok([0x00]) => break,
                Err(error) if error.kind() != io::ErrorKind::TimedOut => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    /// The last program's timing would otherwise survive. The packet must be alone in one write.
    fn set_pico_timing(&mut self) -> io::Result<()> {
        self.port.drain()?;
        self.write_all(
            &[[0xCA, 0xFE].repeat(8), [0xDE, 0xAD, 0xBE, 0xEF].repeat(4), timing().to_vec()]
                .concat(),
        )?;
        match self.read_array()? {
            [0x01] => Ok(()),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    fn enter_gblink_mode(&mut self) -> io::Result<()> {
        const IDENTIFY: u8 = 0x0F;
        self.port.drain()?;
        self.write_frame(GBLINK_COMMAND, &[IDENTIFY])?;
        self.await_frame(GBLINK_DATA, |payload| payload.len() > 1 && payload[0] == IDENTIFY)?;
        self.write_frame(GBLINK_COMMAND, &[0x00, 0x02])?;
        self.await_frame(GBLINK_STATUS, |payload| payload == [0x0A, 0xFF])?;
        // It boots at a Game Boy Advance's 3.3 V, and choosing the mode resets the timing.
        self.write_frame(GBLINK_COMMAND, &[0x41])?;
        self.write_frame(GBLINK_COMMAND, &[&[0x30], &timing()[..]].concat())
    }

    fn write_frame(&mut self, channel: u8, payload: &[u8]) -> io::Result<()> {
        self.write_all(&[&GBLINK_MAGIC[..], &[channel, payload.len() as u8, 0], payload].concat())
    }

    fn await_frame(
        &mut self,
        wanted_channel: u8,
        wanted: impl Fn(&[u8]) -> bool,
    ) -> io::Result<Vec<u8>> {
        let deadline = Instant::now() + 2 * REPLY_TIMEOUT;
        while Instant::now() < deadline {
            let [g, b, channel, low, high] = self.read_array()?;
            let length = usize::from(u16::from_le_bytes([low, high]));
            if [g, b] != GBLINK_MAGIC || length > GBLINK_MAX_FRAME {
                return Err(io::ErrorKind::InvalidData.into());
            }
            let mut payload = vec![0; length];
            self.port.read_exact(&mut payload)?;
            if channel == wanted_channel && wanted(&payload) {
                return Ok(payload);
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.port.write_all(bytes)
    }

    fn read_array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.port.read_exact(&mut bytes).map(|()| bytes)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // A device that has gone needs no goodbye.
        let _ = match self.firmware {
            Firmware::GbLink => self.write_frame(GBLINK_COMMAND, &[0x01]),
            _ => self.port.announce(false),
        };
    }
}

/// The pause, and a chunk of one byte: a chunk of none hangs the firmware, and a longer one is padded.
fn timing() -> [u8; 4] {
    let [low, middle, high, _] = PAUSE_MICROS.to_le_bytes();
    [low, middle, high, 1]
}

fn cable_error(error: io::Error) -> CableError {
    match error.kind() {
        io::ErrorKind::TimedOut => CableError::Silent,
        io::ErrorKind::InvalidData => CableError::Unusable("it speaks another protocol".into()),
        _ => CableError::Unplugged,
    }
}
