//! Routers that open a port when asked.

use tempfile::TempDir;

use crate::internet::{Home, Internet, Pair, Router};
use crate::machine::Daemon;
use crate::{expect_routes, pass_reply};

const MAPPINGS: &str = "nft list chain inet home mapped";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Protocol {
    Upnp,
    Pcp,
    NatPmp,
}

/// Starts miniupnpd with one protocol and no mappings.
fn serve(home: &Home, protocol: Protocol) -> (Daemon, TempDir) {
    let files = TempDir::new().unwrap();
    let [upnp, others] = if protocol == Protocol::Upnp { ["yes", "no"] } else { ["no", "yes"] };
    let settings = format!(
        "ext_ifname=wan\nlistening_ip=lan\nenable_upnp={upnp}\nenable_natpmp={others}\nipv6_disable=yes\n\
         upnp_table_name=home\nupnp_nat_table_name=home\nupnp_forward_chain=opened\nupnp_nat_chain=mapped\n\
         upnp_nat_postrouting_chain=mapped_out\nuuid=7c0c0000-0000-4000-8000-000000000001\nallow 1024-65535 192.168.1.0/24 1024-65535\n"
    );
    std::fs::write(files.path().join("conf"), settings).unwrap();
    // It has one switch for PCP and NAT-PMP, whose packets start with their version.
    let unwanted = if protocol == Protocol::Pcp { 0 } else { 2 };
    home.router.run(&format!(
        "for chain in opened mapped mapped_out; do nft flush chain inet home $chain; done
        nft add rule inet home input udp dport 5351 @th,64,8 {unwanted} drop"
    ));
    let daemon = home
        .router
        .start(&format!("exec miniupnpd -d -f {0}/conf -P {0}/pid", files.path().display()));
    home.router.wait_until("ss -lun", |sockets| {
        sockets.contains(if protocol == Protocol::Upnp { ":1900" } else { ":5351" })
    });
    (daemon, files)
}

#[test]
#[ignore = "needs root and routers' packages"]
fn each_protocol_connects_whichever_side_hosts_and_is_unmapped_on_exit() {
    for protocol in [Protocol::Upnp, Protocol::Pcp, Protocol::NatPmp] {
        let pair = Pair::new([Router::Hard; 2]);
        let _daemon = serve(&pair.homes[0], protocol);
        for hosts in [0, 1] {
            let mut host = pair.computers[hosts].host(&[]);
            let mut guest = pair.computers[1 - hosts].join(&mut host, &[]);
            if hosts == 1 {
                pass_reply(&mut guest, &mut host);
            }
            expect_routes(&mut guest, &["direct"]);
            assert!(pair.homes[0].router.run(MAPPINGS).contains("dnat"), "{protocol:?}");
            host.type_line("/quit");
            assert!(host.exit_status().success() && guest.exit_status().success());
            assert!(
                !pair.homes[0].router.run(MAPPINGS).contains("dnat"),
                "{protocol:?} is still mapped"
            );
        }
    }
}

#[test]
#[ignore = "needs root and routers' packages"]
fn the_port_is_mapped_again_after_the_router_restarts() {
    for protocol in [Protocol::Upnp, Protocol::Pcp] {
        let pair = Pair::new([Router::Hard; 2]);
        let daemon = serve(&pair.homes[0], protocol);
        let mut host = pair.computers[0].host(&[]);
        host.invite();
        drop(daemon);
        let _daemon = serve(&pair.homes[0], protocol);
        pair.homes[0].router.wait_until(MAPPINGS, |rules| rules.contains("dnat"));
        expect_routes(&mut pair.computers[1].join(&mut host, &[]), &["direct"]);
    }
}

#[test]
#[ignore = "needs root and routers' packages"]
fn a_second_router_outside_is_reported() {
    let internet = Internet::new();
    let ((home, _provider), elsewhere) =
        (internet.home_behind(Router::Hard, Router::Easy), internet.home(Router::Easy));
    let (_daemon, computer, far) =
        (serve(&home, Protocol::Upnp), home.computer(), elsewhere.computer());
    assert!(
        computer.run(&["check"]).wait("check")["findings"][1]
            .as_str()
            .unwrap()
            .contains("behind a second router")
    );
    let mut host = computer.host(&[]);
    far.join(&mut host, &[]).wait_for_text(
        "problem",
        "message",
        "The host's router is behind a second one",
    );
}
