//! A sealed internet: one backbone router, a machine with the public services, and homes.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::machine::{Daemon, Machine};
use crate::player::{CLI, Player};

/// miniupnpd maps nothing on a private or documentation address, so the backbone's look ordinary.
const NET: &str = "45.0";
const SERVER: &str = "45.0.0.2";

/// How a home's router behaves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Router {
    /// Keeps a flow's port, and drops what comes unasked.
    Easy,
    /// The same, but it takes what comes unasked as meant for itself, and so uses up that port.
    Hospitable,
    /// Picks a random port for each flow.
    Hard,
}

pub struct Internet {
    pub backbone: Machine,
    server: Machine,
    homes: Cell<u8>,
    files: TempDir,
    _stun: Daemon,
}

impl Internet {
    pub fn new() -> Self {
        let (backbone, server, files) =
            (Machine::router(), Machine::new(), TempDir::new().unwrap());
        backbone.cable("server", &server, "wan");
        backbone.run(&format!("ip addr add {NET}.0.1/24 dev server"));
        server.run(&format!("ip addr add {SERVER}/24 dev wan; ip addr add {NET}.0.3/24 dev wan; ip route add default via {NET}.0.1"));
        let _stun = server.start(&format!(
            "exec turnserver -n --stun-only --no-cli --no-tls --no-dtls --no-tcp --no-rfc5780 -L {SERVER} -L {NET}.0.3 \
             --log-file stdout --pidfile {0}/stun.pid --db {0}/stun.db",
            files.path().display()
        ));
        server.wait_until("ss -lun", |sockets| sockets.contains(&format!("{NET}.0.3:3478")));
        Self { backbone, server, homes: Cell::new(0), files, _stun }
    }

    /// A home on the backbone. Every home's own network is 192.168.1.0/24.
    pub fn home(&self, kind: Router) -> Home {
        let number = self.homes.replace(self.homes.get() + 1) + 1;
        let router = Machine::router();
        self.backbone.cable(&format!("home{number}"), &router, "wan");
        self.backbone.run(&format!("ip addr add {NET}.{number}.1/24 dev home{number}"));
        router.run(&format!(
            "ip addr add {NET}.{number}.2/24 dev wan; ip route add default via {NET}.{number}.1"
        ));
        Home::new(router, kind, number)
    }

    /// A home whose router is behind a provider's of kind `outer`, which is returned too.
    pub fn home_behind(&self, outer: Router, inner: Router) -> (Home, Home) {
        let provider = self.home(outer);
        let router = Machine::router();
        provider.router.cable("customer", &router, "wan");
        provider.router.run("ip addr add 46.0.0.1/24 dev customer");
        router.run("ip addr add 46.0.0.2/24 dev wan; ip route add default via 46.0.0.1");
        (Home::new(router, inner, provider.number), provider)
    }

    /// Gives a computer an IPv6 address, behind its router's stateful filter.
    pub fn add_ipv6(&self, home: &Home, computer: &Computer) {
        let (wan, lan, number) = (
            format!("2001:db8:{}:1", home.number),
            format!("2001:db8:{}:2", home.number),
            home.number,
        );
        self.backbone.run(&format!(
            "ip addr add {wan}::1/64 dev home{number}; ip route add {lan}::/64 via {wan}::2"
        ));
        home.router.run(&format!("ip addr add {wan}::2/64 dev wan; ip addr add {lan}::1/64 dev lan; ip route add default via {wan}::1"));
        computer
            .0
            .run(&format!("ip addr add {lan}::2/64 dev eth; ip route add default via {lan}::1"));
    }

    /// The hub, and its address.
    pub fn hub(&self) -> (Daemon, String) {
        Daemon::announcing(
            self.server
                .command(built("farcouch-hub"))
                .args(["--listen", &format!("{SERVER}:7000"), "--data-dir"])
                .arg(self.files.path()),
        )
    }

    /// A DHT, and one of its nodes.
    pub fn dht(&self) -> (Daemon, String) {
        Daemon::announcing(self.server.command(built("examples/dht_testnet")).arg(SERVER))
    }
}

/// A program of the `net` package, which a plain `cargo test` builds beside ours.
fn built(name: &str) -> PathBuf {
    Path::new(CLI).with_file_name(name)
}

pub struct Home {
    pub router: Machine,
    pub number: u8,
    computers: Cell<u8>,
}

impl Home {
    fn new(router: Machine, kind: Router, number: u8) -> Self {
        let input = if kind == Router::Hospitable {
            ""
        } else {
            "iifname wan meta nfproto ipv4 ct state new drop;"
        };
        let ports = if kind == Router::Hard { "fully-random" } else { "" };
        router.run(&format!(
            "ip link add lan up type bridge; ip addr add 192.168.1.1/24 dev lan
            nft -f - <<END
            table inet home {{
                chain opened {{ }}; chain mapped {{ }}; chain mapped_out {{ }}
                chain input {{ type filter hook input priority 0; {input} }}
                chain forward {{ type filter hook forward priority 0; jump opened; iifname wan ct state new drop; }}
                chain inbound {{ type nat hook prerouting priority -100; jump mapped; }}
                chain outbound {{ type nat hook postrouting priority 100; jump mapped_out; oifname wan meta nfproto ipv4 masquerade {ports}; }}
            }}\nEND"
        ));
        Self { router, number, computers: Cell::new(1) }
    }

    /// Its router's address on the backbone.
    pub fn public_address(&self) -> String {
        format!("{NET}.{}.2", self.number)
    }

    /// The first is 192.168.1.2.
    pub fn computer(&self) -> Computer {
        let (machine, number) =
            (Machine::new(), self.computers.replace(self.computers.get() + 1) + 1);
        self.router.cable(&format!("port{number}"), &machine, "eth");
        self.router.run(&format!("ip link set port{number} master lan"));
        machine.run(&format!(
            "ip addr add 192.168.1.{number}/24 dev eth; ip route add default via 192.168.1.1"
        ));
        Computer(machine)
    }

    /// Makes its router forget a quiet flow after this many seconds.
    pub fn forget_after(&self, seconds: u32) {
        self.router.run(&format!("sysctl -qw net.netfilter.nf_conntrack_udp_timeout={seconds} net.netfilter.nf_conntrack_udp_timeout_stream={seconds}"));
    }
}

pub struct Computer(pub Machine);

impl Computer {
    /// Runs `farcouch-cli` with our own services in place of the usual ones.
    pub fn run(&self, arguments: &[&str]) -> Player {
        let stun = [SERVER, &format!("{NET}.0.3")].map(|server| format!("--stun={server}:3478"));
        Player::run(self.0.command(CLI).args(arguments).args(stun))
    }

    pub fn host(&self, options: &[&str]) -> Player {
        self.run(&[&["host", "psp", "--name", "Kim", "--ready"], options].concat())
    }

    pub fn join(&self, host: &mut Player, options: &[&str]) -> Player {
        self.run(&[&["join", &host.invite(), "--name", "Sam", "--ready"], options].concat())
    }
}

/// Two homes with a computer each.
pub struct Pair {
    pub internet: Internet,
    pub homes: [Home; 2],
    pub computers: [Computer; 2],
}

impl Pair {
    pub fn new(routers: [Router; 2]) -> Self {
        let internet = Internet::new();
        let homes = routers.map(|router| internet.home(router));
        Self { computers: homes.each_ref().map(Home::computer), homes, internet }
    }

    /// The first hosts and the second joins, both with `options`.
    pub fn meet(&self, options: &[&str]) -> (Player, Player) {
        let mut host = self.computers[0].host(options);
        let guest = self.computers[1].join(&mut host, options);
        (host, guest)
    }
}
