//! The benchmark's steps.

use std::io::{BufRead, BufReader};
use std::net::{Ipv4Addr, SocketAddr};
use std::process::{Child, Command as Process, Stdio};
use std::time::{Duration, Instant};

use farcouch_net::client::{Audience, Config, HubVisit, Profile};
use farcouch_net::hub::HubAddress;
use farcouch_net::reach::{Reach, Reveal};
use farcouch_net::room::StartRule;
use farcouch_net::sim::link_taker;
use farcouch_net::{Client, Command, Identity, Kind, Network};

use crate::Outcome;
use crate::load::{self, Station, Strangers, Stretch, Tap};

const USERS: u32 = 2000;
const PAIRS: u32 = 20;
const PACKETS: u32 = 50_000;
const HANDSHAKES: u32 = 10_000;
const SPAN: Duration = Duration::from_secs(10);

struct Hub {
    process: Child,
    address: HubAddress,
    _files: tempfile::TempDir,
}

impl Hub {
    fn start(core: usize) -> Outcome<Self> {
        let files = tempfile::tempdir()?;
        let mut command = Process::new("taskset");
        command.args([
            "-c",
            &core.to_string(),
            env!("CARGO_BIN_EXE_farcouch-hub"),
            "--listen",
            "127.0.0.1:0",
            "--data-dir",
        ]);
        let mut process =
            command.arg(files.path()).stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
        let address = BufReader::new(process.stdout.take().ok_or("no output")?)
            .lines()
            .next()
            .ok_or("the hub did not start")??;
        Ok(Self { process, address: address.parse()?, _files: files })
    }

    fn peak_megabytes(&self) -> Outcome<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let peak =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
        Ok(peak.ok_or("no peak")?.parse::<f64>()? * 1024.0 / 1e6)
    }

    fn cpu_seconds(&self) -> Outcome<f64> {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.process.id()))?;
        Ok(stat
            .split_whitespace()
            .skip(13)
            .take(2)
            .map(str::parse::<f64>)
            .sum::<Result<f64, _>>()?
            / 100.0)
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

pub fn main() -> Outcome<()> {
    let last_core = std::thread::available_parallelism()?.get() - 1;
    let hub = Hub::start(last_core)?;
    let others = format!("0-{}", last_core.saturating_sub(1));
    Process::new("taskset")
        .args(["-cp", &others, &std::process::id().to_string()])
        .stdout(Stdio::null())
        .status()?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(measure(&hub))
}

async fn measure(hub: &Hub) -> Outcome<()> {
    let place: SocketAddr = hub.address.name().parse()?;
    let mut strangers = Strangers::new(place, openings().await?)?;
    let start = Instant::now();
    let mut users = Vec::new();
    for batch in 0..USERS / 50 {
        users.extend((0..50).map(|number| visitor(&hub.address, batch * 50 + number)));
        for user in &users {
            user.wait_for(|view| view.hub.as_ref().is_some_and(|hub| hub.name.is_some())).await;
        }
    }
    println!("{} users entered the lobby in {:.1} s.", users.len(), start.elapsed().as_secs_f64());

    let (mut stations, mut players) = (Vec::new(), Vec::new());
    for pair in 0..=PAIRS {
        let (ends, clients) = relayed_pair(hub, place, pair).await?;
        stations.extend(ends);
        players.push(clients);
    }
    let probe = stations.split_off(stations.len() - 2);
    let direct = Station::direct_pair()?;

    println!(
        "| Load | Relayed a second | Lost | One packet, median | 99th percentile | Hub's CPU |\n|---|---|---|---|---|---|"
    );
    let probes = [&direct[..], &probe];
    for (name, probe, rates) in [
        ("No hub, for comparison".into(), 0, (0, 0)),
        (format!("{USERS} users"), 1, (0, 0)),
        (format!("and {PACKETS} packets a second"), 1, (PACKETS, 0)),
        (format!("and {HANDSHAKES} strangers' handshakes a second"), 1, (PACKETS, HANDSHAKES)),
    ] {
        tokio::time::sleep(Duration::from_secs(3)).await;
        let cpu = hub.cpu_seconds()?;
        // The clients share our core, so they wait meanwhile.
        let Stretch { sent, arrived, times } =
            load::apply(&stations, probes[probe], rates, &mut strangers, SPAN);
        let [median, tail] =
            [50, 99].map(|percent| times[times.len() * percent / 100].as_secs_f64() * 1e3);
        let (rate, lost) = (arrived / SPAN.as_secs(), sent.saturating_sub(arrived));
        let cpu = (hub.cpu_seconds()? - cpu) / SPAN.as_secs_f64() * 100.0;
        println!("| {name} | {rate} | {lost} | {median:.3} ms | {tail:.3} ms | {cpu:.0}% |");
    }
    tokio::time::sleep(Duration::from_secs(6)).await;
    let present = users
        .iter()
        .filter(|user| {
            user.view().hub.as_ref().is_some_and(|hub| hub.name.is_some() && hub.log.is_empty())
        })
        .count();
    println!(
        "{} handshakes were sent, {present} users stayed connected throughout, and the hub's peak memory was {:.0} MB.",
        strangers.sent,
        hub.peak_megabytes()?
    );
    Ok(())
}

fn client() -> Client {
    let (client, task) =
        Client::new(Config::new(Identity::generate(), Box::new(|_| link_taker().0)));
    tokio::spawn(task);
    client
}

/// Each has an address of its own, as the hub's limits expect.
fn address(group: u8, number: u32) -> Ipv4Addr {
    Ipv4Addr::from_bits(Ipv4Addr::new(127, group, 0, 1).to_bits() + number)
}

fn visitor(hub: &HubAddress, number: u32) -> Client {
    let (user, network) = (client(), Network::Udp { ip: Some(address(1, number).into()), port: 0 });
    user.send(Command::VisitHub(Some(HubVisit {
        hub: hub.clone(),
        name: format!("Player {number}"),
        network,
    })));
    user
}

/// The first packets of a thousand real handshakes.
async fn openings() -> Outcome<Vec<Vec<u8>>> {
    let sink = tokio::net::UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let (hub, mut packet) = (sink.local_addr()?.to_string().parse()?, [0; 1500]);
    let mut openings = Vec::new();
    for number in 0..1000 {
        let _caller = visitor(&hub, number);
        let size = loop {
            let (size, from) = sink.recv_from(&mut packet).await?;
            if from.ip() == address(1, number) {
                break size;
            }
        };
        openings.push(packet[..size].into());
    }
    Ok(openings)
}

/// Opens a relay-only room of two, and takes over both its stations.
async fn relayed_pair(
    hub: &Hub,
    place: SocketAddr,
    number: u32,
) -> Outcome<([Station; 2], [Client; 2])> {
    let taps =
        [Tap::new(place, address(2, number)).await?, Tap::new(place, address(3, number)).await?];
    let through = |tap: &Tap| -> Outcome<HubAddress> {
        Ok(hub.address.clone().at(&tap.address.to_string().parse()?))
    };
    let profile = |hub| Profile {
        reach: Reach { hub: Some(hub), reveal: Reveal::Nobody, outside: None },
        ..Profile::new("Player", Network::LOOPBACK)
    };
    let [host, guest] = [client(), client()];
    host.send(Command::Host {
        kind: Kind::Psp,
        rule: StartRule::EveryoneReady,
        audience: Audience::Invited,
        profile: profile(through(&taps[0])?),
    });
    let invite = |view: &farcouch_net::View| view.room()?.invite.clone();
    let invite = invite(&*host.wait_for(|view| invite(view).is_some()).await).ok_or("no invite")?;
    guest.send(Command::Join {
        invite: invite.with_hub_at(&through(&taps[1])?),
        profile: Profile::new("Player", Network::LOOPBACK),
    });
    // By then the host has told the hub that its guest is a member.
    guest
        .wait_for(|view| {
            view.room().is_some_and(|room| room.peers.values().any(|peer| peer.history.len() > 1))
        })
        .await;
    let [one, other] = taps;
    Ok(([one.take_over().await, other.take_over().await], [host, guest]))
}
