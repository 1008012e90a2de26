//! Stand-ins for the four adapter firmwares, each with its quirks, in front of a model console.
//!
//! The console lives one frame for each byte, so a busy machine slows a test down and changes nothing else.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use farcouch::gameboy::{Firmware, Port};
use serialport::{SerialPort, TTYPort};

use crate::model::{Console, FRAME};

/// Pokémon loses bytes that follow each other more closely, in microseconds.
const SHORTEST_PAUSE: u32 = 424;

pub struct Board {
    firmware: Firmware,
    console: Console,
    /// Every byte that reached the console.
    pub fed: Vec<u8>,
    pause: u32,
    chunk: usize,
    five_volts: bool,
    /// GBLink is in Game Boy mode, or the original firmware has had its class request.
    pub listening: bool,
    /// Answers nothing at all.
    pub hung: bool,
    unparsed: Vec<u8>,
    last_transfer: Instant,
}

pub type Shared = Arc<Mutex<Board>>;

impl Board {
    pub fn new(firmware: Firmware, console: Console) -> Shared {
        Arc::new(Mutex::new(Self {
            firmware,
            console,
            fed: Vec::new(),
            // What an earlier program left behind.
            pause: 36,
            chunk: 4,
            five_volts: false,
            listening: false,
            hung: false,
            unparsed: Vec::new(),
            last_transfer: Instant::now(),
        }))
    }

    fn handle(&mut self, write: &[u8]) -> Vec<u8> {
        let magic = [[0xCA, 0xFE].repeat(8), [0xDE, 0xAD, 0xBE, 0xEF].repeat(4)].concat();
        match self.firmware {
            _ if self.hung => Vec::new(),
            Firmware::Arduino => self.shift(write),
            Firmware::Original if !self.listening => Vec::new(),
            Firmware::Original => {
                assert!(
                    self.last_transfer.elapsed() > Duration::from_micros(57),
                    "the host must pace the bytes"
                );
                self.shift(write)
            }
            Firmware::Reconfigurable if write.len() == 36 && write.starts_with(&magic) => {
                self.set_timing(&write[32..]);
                vec![0x01]
            }
            Firmware::Reconfigurable => self.shift_chunks(write),
            Firmware::GbLink => {
                self.unparsed.extend(write);
                std::iter::from_fn(|| self.next_frame()).flatten().collect()
            }
        }
    }

    fn next_frame(&mut self) -> Option<Vec<u8>> {
        let &[b'G', b'B', channel, length, 0] = self.unparsed.first_chunk()? else {
            panic!("not a frame")
        };
        let payload = self.unparsed.get(5..5 + usize::from(length))?.to_vec();
        self.unparsed.drain(..5 + payload.len());
        let frame = |channel, payload: &[u8]| {
            [&[b'G', b'B', channel, payload.len() as u8, 0], payload].concat()
        };
        Some(match (channel, &payload[..]) {
            (0, [0x0F]) => frame(1, &[0x0F, 2, 2, 0, 0]),
            (0, [0x00, 0x02]) => {
                (self.listening, self.pause, self.chunk) = (true, 1000, 1);
                [frame(2, &[0x08, 0xFF]), frame(2, &[0x0A, 0xFF])].concat()
            }
            (0, [0x41]) => (self.five_volts = true, Vec::new()).1,
            (0, [0x30, timing @ ..]) => (self.set_timing(timing), Vec::new()).1,
            (0, [0x01]) => (self.listening = false, frame(2, &[0x0C, 0xFF])).1,
            (1, bytes) if self.listening => {
                assert!(self.unparsed.is_empty(), "there is one receive buffer");
                assert!(
                    self.five_volts && self.pause < 1000,
                    "the voltage and the timing were not set"
                );
                frame(1, &self.shift_chunks(bytes))
            }
            other => panic!("{other:02X?} could reboot the adapter or change what it has stored"),
        })
    }

    fn set_timing(&mut self, timing: &[u8]) {
        (self.pause, self.chunk) =
            (u32::from_le_bytes([timing[0], timing[1], timing[2], 0]), timing[3].into());
    }

    fn shift_chunks(&mut self, bytes: &[u8]) -> Vec<u8> {
        assert!(self.pause >= SHORTEST_PAUSE, "at 985 kHz the game needs a longer pause");
        let mut padded = bytes.to_vec();
        padded.resize(bytes.len().next_multiple_of(self.chunk), 0);
        self.shift(&padded)
    }

    fn shift(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.fed.extend(bytes);
        let replies = bytes
            .iter()
            .map(|&byte| (self.console.run(FRAME), self.console.transfer(byte)).1)
            .collect();
        self.last_transfer = Instant::now();
        replies
    }
}

/// A board behind a pseudo-terminal. Dropping it unplugs it.
pub struct Plugged {
    link: Option<std::path::PathBuf>,
    alive: Option<Arc<()>>,
    thread: Option<JoinHandle<()>>,
}

impl Plugged {
    pub fn at(link: &Path, board: Shared) -> Self {
        let (mut near, far) = TTYPort::pair().unwrap();
        std::os::unix::fs::symlink(far.name().unwrap(), link).unwrap();
        drop(far);
        let alive = Arc::new(());
        let watched = Arc::downgrade(&alive);
        let thread = thread::spawn(move || {
            let (mut booted, mut bytes) = (false, [0; 64]);
            while watched.strong_count() > 0 {
                let read = near.read(&mut bytes);
                let mut board = board.lock().unwrap();
                let reply = match read {
                    Err(error) if error.kind() != ErrorKind::TimedOut => {
                        // Nobody has the port open.
                        booted = false;
                        drop(board);
                        thread::sleep(Duration::from_millis(10));
                        continue;
                    }
                    // Opening the port restarts an Arduino, which hears nothing until it has greeted.
                    _ if board.firmware == Firmware::Arduino && !board.hung && !booted => {
                        (booted = true, vec![0]).1
                    }
                    read => read.map_or(Vec::new(), |count| board.handle(&bytes[..count])),
                };
                // A reply may arrive in pieces.
                reply.chunks(4).for_each(|piece| drop(near.write_all(piece)));
            }
        });
        Self { link: Some(link.into()), alive: Some(alive), thread: Some(thread) }
    }
}

impl Drop for Plugged {
    fn drop(&mut self) {
        self.link.take().map(std::fs::remove_file);
        self.alive = None;
        let outcome = self.thread.take().unwrap().join();
        assert!(outcome.is_ok() || thread::panicking(), "the firmware was mistreated");
    }
}

/// The bulk endpoints of a board with the original firmware.
pub struct Bulk(pub Shared, pub VecDeque<u8>);

impl Port for Bulk {
    fn drain(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn announce(&mut self, listening: bool) -> io::Result<()> {
        self.0.lock().unwrap().listening = listening;
        Ok(())
    }
}

impl Read for Bulk {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.1.is_empty() { Err(ErrorKind::TimedOut.into()) } else { self.1.read(bytes) }
    }
}

impl Write for Bulk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        assert_eq!(bytes.len(), 1, "it exchanges one byte a write");
        self.1.extend(self.0.lock().unwrap().handle(bytes));
        Ok(1)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
