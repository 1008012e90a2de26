//! Whole sessions, each with a core in its own process.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use farcouch_net::sim::{Conditions, Net};
use rand::prelude::*;
use tempfile::TempDir;

use crate::rig::{Machine, Room, TRIGGER, lossy_net};
use crate::{CHANGE_ODDS, FRAME, LONG, ONE_WAY, SHORT};

/// Speed is timed from this frame, since one that starts late is made up for.
const SETTLED: u32 = 60;

pub struct Presses {
    pub made: usize,
    pub to_own: Vec<Duration>,
    pub to_other: Vec<Duration>,
    pub bytes_a_second: f64,
    pub speed: f64,
}

/// One line of a core's log.
struct Run {
    frame: u32,
    pads: [u16; 2],
    at: Duration,
}

/// A machine whose core logs every frame that it runs.
fn logging(log: &Path, flaws: &[&str]) -> Machine {
    Machine::tally(&[flaws, &[&format!("LOG={log:?}")]].concat())
}

fn read(log: &Path) -> Vec<Run> {
    let run = |line: &str| {
        let fields: Vec<u64> = line.split(' ').map(|field| field.parse().unwrap()).collect();
        Run {
            frame: fields[0] as u32,
            pads: [fields[1] as u16, fields[2] as u16],
            at: Duration::from_nanos(fields[3]),
        }
    };
    fs::read_to_string(log).unwrap().lines().map(run).collect()
}

/// The share of full speed from frame `first` on.
fn speed(runs: &[Run], first: u32) -> f64 {
    let (first, last) = (runs.iter().find(|run| run.frame == first).unwrap(), runs.last().unwrap());
    (FRAME * (last.frame - first.frame)).div_duration_f64(last.at - first.at)
}

/// Both players press at random moments, each time a mask of its own, and the cores say when it came.
pub async fn presses() -> Presses {
    let folder = TempDir::new().unwrap();
    let logs = ["0", "1"].map(|name| folder.path().join(name));
    let room = Room::gather(lossy_net(), 2, logs.iter().map(|log| logging(log, &[]))).await;
    room.mash(0).await;
    let sent = || room.members.iter().map(|member| member.seat.host.traffic().bytes).sum::<u64>();
    let (began, sent_before) = (Instant::now(), sent());
    let press = async |seat: usize| {
        let (mut rng, mut made) = (SmallRng::seed_from_u64(seat as u64), Vec::new());
        for mask in (TRIGGER + 1..).take_while(|_| began.elapsed() < LONG) {
            made.push((seat, mask, SystemTime::UNIX_EPOCH.elapsed().unwrap()));
            room.members[seat].machine.setup.hold(mask);
            tokio::time::sleep((FRAME * CHANGE_ODDS).mul_f64(rng.random_range(0.3..1.7))).await;
        }
        made
    };
    let made = <[_; 2]>::from(tokio::join!(press(0), press(1))).concat();
    let bytes_a_second = (sent() - sent_before) as f64 / 2.0 / began.elapsed().as_secs_f64();
    tokio::time::sleep(ONE_WAY * 10).await;
    room.finish().await;
    room.assert_equal(0, 1);

    let runs = logs.map(|log| read(&log));
    let first_seen = runs.each_ref().map(|runs| {
        let seen =
            runs.iter().rev().flat_map(|run| [0, 1].map(|seat| ((seat, run.pads[seat]), run.at)));
        seen.collect::<BTreeMap<_, _>>()
    });
    let trips = made.iter().filter_map(|&(seat, mask, at)| {
        let trip = |core: usize| Some(*first_seen[core].get(&(seat, mask))? - at);
        trip(seat).zip(trip(1 - seat))
    });
    let (to_own, to_other) = trips.unzip();
    Presses { made: made.len(), to_own, to_other, bytes_a_second, speed: speed(&runs[0], SETTLED) }
}

pub async fn lockstep(loss: f64) -> f64 {
    let folder = TempDir::new().unwrap();
    let log = folder.path().join("0");
    let net = Net::new(Conditions { rtt: ONE_WAY * 2, loss, ..Conditions::default() }, 1);
    let room =
        Room::gather(net, 4, [logging(&log, &["NO_STATES"]), Machine::tally(&["NO_STATES"])]).await;
    room.mash(SHORT.div_duration_f64(FRAME) as u32).await;
    room.finish().await;
    room.assert_equal(0, 1);
    speed(&read(&log), SETTLED)
}

pub async fn after_vanishing() -> f64 {
    let folder = TempDir::new().unwrap();
    let log = folder.path().join("0");
    let others = [(); 3].map(|()| Machine::tally(&[]));
    let room = Room::gather(lossy_net(), 2, [logging(&log, &[])].into_iter().chain(others)).await;
    room.mash(60).await;
    for other in &room.members[..3] {
        room.net.set_blocked(&room.members[3].seat.host, &other.seat.host, true);
        tokio::time::sleep(FRAME * 2).await;
    }
    room.members[0].told("goes on without").await;
    room.mash(60).await;
    let resumed = room.members[0].frame();
    room.mash(300).await;
    room.finish().await;
    room.assert_equal(0, 1);
    room.assert_equal(0, 2);
    speed(&read(&log), resumed.0)
}
