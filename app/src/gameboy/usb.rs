//! stacksmashing's original firmware, which answers only on its vendor interface.

use std::io::{self, Read, Write};
use std::time::Duration;

use farcouch_net::gameboy::CableError;
use nusb::transfer::{Buffer, Bulk, ControlOut, ControlType, In, Out, Recipient, TransferError};
use nusb::{DeviceInfo, Endpoint, ErrorKind, Interface, MaybeFuture};

use super::firmware::{Device, Firmware, Port, REPLY_TIMEOUT};
use super::serial;

const INTERFACE: u8 = 2;
const SET_LINE_STATE: u8 = 0x22;

/// Where each Pico adapter is plugged in, such as `1-2.3`. They have no serial numbers to tell them apart.
pub fn list() -> Vec<String> {
    picos().map(|device| socket(&device)).collect()
}

pub fn open(wanted: &str) -> Result<Device, CableError> {
    let device = picos().find(|device| socket(device) == wanted).ok_or(CableError::Unplugged)?;
    let claim = || {
        let interface = device.open().wait()?.claim_interface(INTERFACE).wait()?;
        Ok(Endpoints {
            output: interface.endpoint(0x03)?,
            input: interface.endpoint(0x83)?,
            interface,
        })
    };
    let endpoints = claim().map_err(|error: nusb::Error| match error.kind() {
        ErrorKind::Busy => CableError::Busy,
        ErrorKind::PermissionDenied => CableError::Forbidden,
        ErrorKind::Disconnected => CableError::Unplugged,
        _ => CableError::Unusable(error.to_string()),
    })?;
    Firmware::Original.wake(Box::new(endpoints))
}

/// A machine with no USB bus has none.
fn picos() -> impl Iterator<Item = DeviceInfo> {
    nusb::list_devices().wait().into_iter().flatten().filter(|device| {
        let known =
            serial::recognise(device.vendor_id(), device.product_id(), device.product_string());
        matches!(known, Some((_, Firmware::Reconfigurable)))
    })
}

fn socket(device: &DeviceInfo) -> String {
    let ports: Vec<String> = device.port_chain().iter().map(u8::to_string).collect();
    format!("{}-{}", device.bus_id().trim_start_matches('0'), ports.join("."))
}

struct Endpoints {
    interface: Interface,
    output: Endpoint<Bulk, Out>,
    input: Endpoint<Bulk, In>,
}

impl Endpoints {
    fn receive(&mut self, timeout: Duration) -> io::Result<Buffer> {
        let packet = Buffer::new(self.input.max_packet_size());
        self.input.transfer_blocking(packet, timeout).into_result().map_err(io_error)
    }
}

impl Port for Endpoints {
    /// A reply is fetched only by asking, and a late one is dropped when the device is opened again.
    fn drain(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// The firmware ignores data until it has had this request.
    fn announce(&mut self, listening: bool) -> io::Result<()> {
        let request = ControlOut {
            control_type: ControlType::Class,
            recipient: Recipient::Interface,
            request: SET_LINE_STATE,
            value: listening.into(),
            index: INTERFACE.into(),
            data: &[],
        };
        self.interface.control_out(request, REPLY_TIMEOUT).wait().map_err(io_error)?;
        // What an earlier program left unread would put every reply out of step.
        for _ in 0..8 {
            if self.receive(Duration::from_millis(20)).is_err() {
                break;
            }
        }
        Ok(())
    }
}

impl Read for Endpoints {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        (&self.receive(REPLY_TIMEOUT)?[..]).read(bytes)
    }
}

impl Write for Endpoints {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = self.output.transfer_blocking(bytes.to_vec().into(), REPLY_TIMEOUT);
        sent.status.map(|()| sent.actual_len).map_err(io_error)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A transfer that runs out of time is reported as cancelled.
fn io_error(error: TransferError) -> io::Error {
    if error == TransferError::Cancelled { io::ErrorKind::TimedOut.into() } else { error.into() }
}
