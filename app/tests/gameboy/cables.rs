//! Any two cables link, and each fault of an adapter is told apart.

use std::sync::Arc;
use std::time::Duration;

use farcouch::gameboy::{Adapter, Firmware, Source, offline_room};
use farcouch_net::client::Config;
use farcouch_net::gameboy::{Cable, CableError, Clock, Controls, Plug, Transfer};
use farcouch_net::{Client, Identity};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::boards::{Board, Bulk, Plugged, Shared};
use crate::emulators::{free_port, run_bgb, run_gambatte};
use crate::model::Console;
use crate::model::pair::assert_exact;
use crate::model::party::Party;
use crate::model::pokemon::Plan;
use crate::until;

pub const OURS: Clock = Clock::Ours { rest: Duration::from_micros(100) };

type Outcome = Result<Option<Transfer>, CableError>;

/// A cable for a test that blocks.
pub struct Handle {
    pub cable: Box<dyn Cable>,
    runtime: Arc<Runtime>,
    _stop: tokio::sync::oneshot::Sender<()>,
}

impl Handle {
    pub fn new(plug: &dyn Plug) -> Self {
        let runtime =
            Arc::new(tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap());
        let (_stop, stopped) = tokio::sync::oneshot::channel();
        let driver = runtime.clone();
        std::thread::spawn(move || driver.block_on(stopped));
        Self { cable: runtime.block_on(async { plug.cable() }), runtime, _stop }
    }

    pub fn call(&mut self, transfer: Option<(u8, Clock)>) -> Outcome {
        self.runtime.block_on(self.cable.exchange(transfer))
    }

    pub fn until(
        &mut self,
        transfer: Option<(u8, Clock)>,
        fits: impl Fn(&Outcome) -> bool,
    ) -> Option<Transfer> {
        let mut outcome = Ok(None);
        until("the cable's outcome fits", || {
            outcome = self.call(transfer);
            fits(&outcome)
        });
        outcome.ok().flatten()
    }
}

struct OverBulk(Shared);

impl Plug for OverBulk {
    fn cable(&self) -> Box<dyn Cable> {
        let board = self.0.clone();
        Box::new(Adapter::new("Pico".into(), move || {
            Firmware::Original.wake(Box::new(Bulk(board.clone(), [].into())))
        }))
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Adapter(Firmware),
    Bgb,
    Gambatte,
}

/// Links two consoles on this computer until each holds the other's party. Returns who drove the clock.
fn link(kinds: [Kind; 2]) -> [bool; 2] {
    let (folder, controls) = (TempDir::new().unwrap(), Controls::default());
    let mut plugged = Vec::new();
    let diaries = [0, 1].map(|side| {
        let may_drive = !matches!(kinds[side], Kind::Adapter(_));
        let (console, diary) =
            Plan { may_drive, ..Plan::new(Party::random(side as u64, 6, false)) }.start();
        let (path, port) = (folder.path().join(side.to_string()), free_port());
        let plug: Arc<dyn Plug> = match kinds[side] {
            Kind::Adapter(Firmware::Original) => {
                Arc::new(OverBulk(Board::new(Firmware::Original, console)))
            }
            Kind::Adapter(firmware) => {
                plugged.push(Plugged::at(&path, Board::new(firmware, console)));
                Arc::new(Source::Serial { path, firmware: Some(firmware) })
            }
            Kind::Bgb => (run_bgb(port, console), Arc::new(Source::Bgb { port })).1,
            Kind::Gambatte => (run_gambatte(port, console), Arc::new(Source::Gambatte { port })).1,
        };
        controls.selection().plugs.push(plug);
        diary
    });
    let sessions = Box::new(move |_| Box::new(controls.clone()) as _);
    let (client, _) = Client::spawn(Config::new(Identity::generate(), sessions)).unwrap();
    client.send(offline_room("Kim"));
    until("the exchange", || diaries.iter().all(|diary| !diary.get().passes.is_empty()));
    let entries = diaries.map(|diary| diary.get().clone());
    assert_exact(&entries, 0);
    entries.map(|entries| entries.drives_clock)
}

#[test]
fn an_arduino_links_with_the_original_pico_firmware() {
    assert_eq!(
        link([Kind::Adapter(Firmware::Arduino), Kind::Adapter(Firmware::Original)]),
        [false, false]
    );
}

#[test]
fn the_reconfigurable_firmware_links_with_gblink() {
    assert_eq!(
        link([Kind::Adapter(Firmware::Reconfigurable), Kind::Adapter(Firmware::GbLink)]),
        [false, false]
    );
}

#[test]
fn bgb_is_master_to_gambatte() {
    assert_eq!(link([Kind::Bgb, Kind::Gambatte]), [true, false]);
}

#[test]
fn gambatte_is_master_to_bgb() {
    assert_eq!(link([Kind::Gambatte, Kind::Bgb]), [true, false]);
}

fn echo() -> Console {
    Console::new(async |port| {
        let mut byte = 0;
        loop {
            byte = port.swap(byte).await;
        }
    })
}

#[test]
fn waking_an_adapter_sends_its_console_nothing_and_every_byte_then_passes() {
    for firmware in [Firmware::Arduino, Firmware::Reconfigurable, Firmware::GbLink] {
        let (folder, board) = (TempDir::new().unwrap(), Board::new(firmware, echo()));
        let path = folder.path().join("port");
        let _plugged = Plugged::at(&path, board.clone());
        let mut cable = Handle::new(&Source::Serial { path, firmware: Some(firmware) });
        assert_eq!(cable.call(None), Ok(None));
        assert!(board.lock().unwrap().fed.is_empty());
        for byte in 0..=u8::MAX {
            assert_eq!(
                cable.call(Some((byte, OURS))).unwrap().unwrap().reply,
                byte.saturating_sub(1)
            );
        }
        assert!(board.lock().unwrap().fed.iter().copied().eq(0..=u8::MAX));
    }
}

#[test]
fn unplugged_busy_and_silent_are_told_apart_and_each_mends_itself() {
    let (folder, board) = (TempDir::new().unwrap(), Board::new(Firmware::Reconfigurable, echo()));
    let path = folder.path().join("port");
    let source = Source::Serial { path: path.clone(), firmware: Some(Firmware::Reconfigurable) };
    let (mut cable, byte) = (Handle::new(&source), Some((0x01, OURS)));
    assert_eq!(cable.call(byte), Err(CableError::Unplugged));

    let plugged = Plugged::at(&path, board.clone());
    let first = cable.until(byte, |outcome| outcome.is_ok());
    assert_eq!(first.unwrap().gap, Duration::MAX, "nobody knows how long the console has waited");
    assert_eq!(Handle::new(&source).call(None), Err(CableError::Busy));

    board.lock().unwrap().hung = true;
    assert_eq!(cable.call(byte), Err(CableError::Silent));
    board.lock().unwrap().hung = false;
    drop(plugged);
    cable.until(byte, |outcome| *outcome == Err(CableError::Unplugged));
    let _plugged = Plugged::at(&path, board);
    cable.until(byte, |outcome| outcome.is_ok());
}

#[test]
fn a_file_that_is_no_serial_port_is_left_untouched() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("red.sav");
    std::fs::write(&path, "twenty-five years").unwrap();
    let outcome = Handle::new(&Source::Serial { path: path.clone(), firmware: None })
        .call(Some((0x01, OURS)));
    assert!(matches!(outcome, Err(CableError::Unusable(_))), "{outcome:?}");
    assert_eq!(std::fs::read_to_string(path).unwrap(), "twenty-five years");
}
