//! Stand-ins for BGB and Gambatte in front of a model console, and the tests of their protocols' traps.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use farcouch::gameboy::Source;
use farcouch_net::gameboy::{CableError, Clock};

use crate::cables::{Handle, OURS};
use crate::model::{Console, FRAME};
use crate::{PATIENCE, until};

const VERSION: [u8; 8] = [1, 1, 4, 0, 0, 0, 0, 0];
const NOT_READY: [u8; 8] = [106, 1, 0, 0, 0, 0, 0, 0];
const TICKS_A_FRAME: u32 = 35_112;
/// An idle emulator runs one frame in this time.
const IDLE: Duration = Duration::from_millis(12);

pub fn free_port() -> u16 {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port()
}

struct Socket(TcpStream);

impl Socket {
    fn connect(port: u16) -> Self {
        let mut stream = None;
        until("the port opens", || {
            stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok();
            stream.is_some()
        });
        let stream = stream.unwrap();
        stream.set_nodelay(true).unwrap();
        Self(stream)
    }

    /// Connects and greets as BGB does.
    fn bgb(port: u16) -> io::Result<Self> {
        let mut socket = Self::connect(port);
        socket.send(&VERSION)?;
        assert_eq!(socket.receive()?, VERSION);
        assert_eq!(
            socket.receive()?,
            [108, 1, 0, 0, 0, 0, 0, 0],
            "Missingno needs the status second"
        );
        Ok(socket)
    }

    /// In two pieces, as TCP may deliver it.
    fn send(&mut self, packet: &[u8]) -> io::Result<()> {
        self.0.write_all(&packet[..1]).and_then(|()| self.0.write_all(&packet[1..]))
    }

    fn receive<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut packet = [0; N];
        self.0.set_read_timeout(Some(PATIENCE))?;
        self.0.read_exact(&mut packet).map(|()| packet)
    }

    fn has_news(&self) -> bool {
        self.0.set_read_timeout(Some(IDLE)).and_then(|()| self.0.peek(&mut [0])).is_ok()
    }
}

fn stamped(head: [u8; 4], time: u32) -> Vec<u8> {
    [head, (time & 0x7FFF_FFFF).to_le_bytes()].concat()
}

/// Runs until the link closes. Its clock wraps early on, it freezes until each report is echoed, it is
/// not ready for every seventh byte, and it sends joypad packets.
pub fn run_bgb(port: u16, mut console: Console) {
    thread::spawn(move || -> io::Result<()> {
        let mut socket = Socket::bgb(port)?;
        let (mut time, mut offers) = ((1_u32 << 31) - 50 * TICKS_A_FRAME, 0);
        let (mut awaits_echo, mut awaits_answer) = (false, false);
        loop {
            if console.is_driving() && !std::mem::replace(&mut awaits_answer, true) {
                socket.send(&stamped([104, console.port.get().data, 0x81, 0], time))?;
            }
            if !(awaits_echo || awaits_answer || socket.has_news()) {
                console.run(FRAME);
                (time, awaits_echo) = (time + TICKS_A_FRAME, true);
                socket
                    .send(&[stamped([101, 8, 0, 0], 0), stamped([106, 0, 0, 0], time)].concat())?;
                continue;
            }
            match socket.receive::<8>()? {
                [104, ..] if (offers += 1, awaits_answer || offers % 7 == 0).1 => {
                    socket.send(&NOT_READY)?
                }
                [104, byte, ..] => {
                    socket.send(&stamped([105, console.transfer(byte), 0x80, 0], 0))?;
                    console.run(FRAME);
                }
                [105, byte, ..] => (awaits_answer, _) = (false, console.transfer(byte)),
                NOT_READY => (awaits_answer, _) = (false, console.transfer(0xFF)),
                [106, ..] => awaits_echo = false,
                _ => {}
            }
        }
    });
}

/// Runs until the link closes. As master it blocks until it has two bytes, whatever they are.
pub fn run_gambatte(port: u16, mut console: Console) {
    thread::spawn(move || -> io::Result<()> {
        let mut socket = Socket::connect(port);
        loop {
            if console.is_driving() {
                socket.send(&[console.port.get().data, 0])?;
                console.transfer(socket.receive::<2>()?[0]);
                continue;
            }
            if socket.has_news() {
                let [byte, _] = socket.receive()?;
                socket.send(&[console.transfer(byte), 0x80])?;
            }
            console.run(FRAME);
        }
    });
}

fn connected_bgb() -> (Handle, Socket) {
    let port = free_port();
    let mut cable = Handle::new(&Source::Bgb { port });
    assert_eq!(cable.call(None), Err(CableError::NoEmulator));
    let socket = Socket::bgb(port).unwrap();
    cable.until(None, |outcome| outcome.is_ok());
    (cable, socket)
}

#[test]
fn time_is_echoed_once_and_status_never() {
    let (_cable, mut socket) = connected_bgb();
    for packet in [[106, 0, 0, 0], [106, 0, 0, 0], [108, 1, 0, 0]] {
        socket.send(&stamped(packet, 500)).unwrap();
    }
    socket.send(&stamped([104, 0x01, 0x81, 0], 600)).unwrap();
    assert_eq!(socket.receive::<8>().unwrap()[..], stamped([106, 0, 0, 0], 500));
    assert_eq!(
        socket.receive().unwrap(),
        NOT_READY,
        "a game that tries to be master is answered at once"
    );
}

#[test]
fn a_pause_and_a_goodbye_are_reported_and_the_next_emulator_is_let_in() {
    let (mut cable, mut socket) = connected_bgb();
    socket.send(&stamped([108, 3, 0, 0], 0)).unwrap();
    cable.until(None, |outcome| *outcome == Err(CableError::Paused));
    socket.send(&stamped([109, 0, 0, 0], 0)).unwrap();
    cable.until(None, |outcome| *outcome == Err(CableError::NoEmulator));

    let port = socket.0.peer_addr().unwrap().port();
    let mut old = Socket::connect(port);
    old.send(&[1, 1, 3, 0, 0, 0, 0, 0]).unwrap();
    cable.until(
        None,
        |outcome| matches!(outcome, Err(CableError::Unusable(why)) if why.contains("1.4")),
    );
    let _socket = Socket::bgb(port).unwrap();
    cable.until(None, |outcome| outcome.is_ok());
}

#[test]
fn fast_forward_counts_towards_the_gap() {
    let (mut cable, mut socket) = connected_bgb();
    let mut gaps = Vec::new();
    for seconds in [1, 1000] {
        socket.send(&stamped([106, 0, 0, 0], seconds << 21)).unwrap();
        socket.receive::<8>().unwrap();
        assert_eq!(cable.call(Some((0x00, OURS))), Ok(None));
        assert_eq!(socket.receive::<8>().unwrap()[..3], [104, 0x00, 0x81]);
        socket.send(&stamped([105, 0x00, 0x80, 0], 0)).unwrap();
        gaps.push(
            cable.until(Some((0x00, OURS)), |outcome| matches!(outcome, Ok(Some(_)))).unwrap().gap,
        );
    }
    assert_eq!(gaps, [Duration::MAX, Duration::from_secs(999)]);
}

#[test]
fn a_master_that_does_not_wait_is_made_to_follow() {
    let (mut cable, mut socket) = connected_bgb();
    assert_eq!(cable.call(Some((0x02, Clock::Console))), Ok(None));
    assert!(cable.cable.can_follow());
    socket
        .send(&[stamped([104, 0x01, 0x81, 0], 1), stamped([104, 0x01, 0x81, 0], 2)].concat())
        .unwrap();
    until("the second byte", || !cable.cable.can_follow());
}

#[test]
fn a_port_that_is_taken_is_busy_until_it_is_free() {
    let taken = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let mut cable = Handle::new(&Source::Gambatte { port: taken.local_addr().unwrap().port() });
    assert_eq!(cable.call(None), Err(CableError::Busy));
    drop(taken);
    cable.until(None, |outcome| *outcome == Err(CableError::NoEmulator));
}
