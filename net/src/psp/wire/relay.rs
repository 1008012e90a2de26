//! The relay's protocol: one connection for each PSP socket, with little-endian integers.

use bytes::{Buf, Bytes, BytesMut};

use super::Malformed;
use crate::psp::console::{Mac, padded};

/// The largest PDP datagram. PPSSPP drops the socket on which a larger one arrives.
pub const MAX_DATAGRAM: usize = 10_240;
/// The largest PTP frame.
pub const MAX_FRAME: usize = 51_200;
/// The size field before a PTP frame.
pub const FRAME_HEADER: usize = 4;
const ADDRESS: usize = 10;

/// A socket on a console. The port includes the emulator's port offset.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub mac: Mac,
    pub port: u16,
}

impl Address {
    pub fn matches(self, other: Self) -> bool {
        self.port == other.port && self.mac.matches(other.mac)
    }

    /// Also the whole of a PTP notice.
    pub fn encode(self) -> Bytes {
        [&padded::<8>(&self.mac.0)[..], &self.port.to_le_bytes()].concat().into()
    }

    /// The two bytes between the MAC and the port are whatever was on the emulator's stack.
    fn read(field: &[u8]) -> Self {
        Self { mac: Mac(padded(field)), port: u16::from_le_bytes(padded(&field[8..])) }
    }
}

/// The first record on a connection, which says what kind of socket it stands for.
pub enum Opening {
    Datagrams { own: Address },
    Listen { own: Address },
    Connect { own: Address, other: Address },
    Accept { own: Address, other: Address },
}

impl Opening {
    pub fn decode(input: &mut BytesMut) -> Result<Option<Self>, Malformed> {
        if input.len() < 4 + 2 * ADDRESS {
            return Ok(None);
        }
        let kind = input.get_u32_le();
        let [own, other] = [(); 2].map(|()| Address::read(&input.split_to(ADDRESS)));
        Ok(Some(match kind {
            0 => Self::Datagrams { own },
            1 => Self::Listen { own },
            2 => Self::Connect { own, other },
            3 => Self::Accept { own, other },
            _ => return Err(Malformed),
        }))
    }
}

/// Takes a PDP datagram and its destination off `input`.
pub fn decode_datagram(input: &mut BytesMut) -> Result<Option<(Address, Bytes)>, Malformed> {
    let record = take_sized(input, ADDRESS, MAX_DATAGRAM)?;
    Ok(record.map(|record| (Address::read(&record), record.slice(ADDRESS + 4..))))
}

pub fn encode_datagram(source: Address, data: &[u8]) -> Bytes {
    sized(&source.encode(), data)
}

/// Takes a PTP frame's data off `input`.
pub fn decode_frame(input: &mut BytesMut) -> Result<Option<Bytes>, Malformed> {
    Ok(take_sized(input, 0, MAX_FRAME)?.map(|record| record.slice(FRAME_HEADER..)))
}

pub fn encode_frame(data: &[u8]) -> Bytes {
    sized(&[], data)
}

/// Takes a whole record that has `header` bytes, a size and that much data.
fn take_sized(
    input: &mut BytesMut,
    header: usize,
    limit: usize,
) -> Result<Option<Bytes>, Malformed> {
    let Some(mut field) = input.get(header..header + 4) else { return Ok(None) };
    let size = field.get_u32_le() as usize;
    if size > limit {
        return Err(Malformed);
    }
    let whole = header + 4 + size;
    Ok((input.len() >= whole).then(|| input.copy_to_bytes(whole)))
}

fn sized(header: &[u8], data: &[u8]) -> Bytes {
    [header, &(data.len() as u32).to_le_bytes(), data].concat().into()
}
