//! Asking the home router to open our port, by PCP, NAT-PMP or UPnP.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::NonZeroU16;
use std::time::Duration;

use crab_nat::{
    GatewayAddress, InternetProtocol, PortMapping, PortMappingOptions, PortMappingType,
    TimeoutConfig, natpmp,
};
use igd_next::aio::Gateway;
use igd_next::aio::tokio::{Tokio, search_gateway};
use igd_next::{AddPortError, PortMappingProtocol, SearchOptions};
use tokio::time::timeout;

/// Short, so that a crash leaves the port open for minutes at most.
const LEASE_SECONDS: u32 = 300;

const SEARCH_LIMIT: Duration = Duration::from_millis(1200);

/// For each exchange with a router that has been found.
const ANSWER_LIMIT: Duration = Duration::from_secs(2);

const RETRIES: TimeoutConfig = TimeoutConfig {
    initial_timeout: Duration::from_millis(200),
    max_retries: 1,
    max_retry_timeout: None,
};

/// A port that the router forwards to ours.
pub struct Mapping {
    pub public: SocketAddr,
    by: Protocol,
}

enum Protocol {
    /// Or its predecessor, NAT-PMP.
    Pcp(PortMapping),
    Upnp(Box<Gateway<Tokio>>, SocketAddr),
}

impl Mapping {
    /// Asks the default gateway to forward a port to `port`.
    pub async fn request(port: u16) -> Option<Self> {
        let interface =
            tokio::task::spawn_blocking(netdev::get_default_interface).await.ok()?.ok()?;
        let router = *interface.gateway?.ipv4.first()?;
        let own = interface.ipv4.iter().find(|network| network.contains(&router))?.addr();
        // A search maps nothing, so it can run meanwhile without opening a second port.
        let mut options = SearchOptions::default();
        (options.bind_addr, options.timeout) = ((own, 0).into(), Some(SEARCH_LIMIT));
        let mut search = tokio::task::JoinSet::new();
        search.spawn(search_gateway(options));
        match by_pcp(router, own, NonZeroU16::new(port)?).await {
            Some(mapping) => Some(mapping),
            None => {
                let (gateway, own) = (search.join_next().await?.ok()?.ok()?, (own, port).into());
                timeout(ANSWER_LIMIT, by_upnp(gateway.into(), own, port)).await.ok()?
            }
        }
    }

    /// Extends the lease, which also restores it if the router has restarted.
    pub async fn renewed(self) -> Option<Self> {
        match self.by {
            Protocol::Pcp(mut mapping) => {
                mapping.renew().await.ok()?;
                located(mapping).await
            }
            Protocol::Upnp(gateway, own) => {
                timeout(ANSWER_LIMIT, by_upnp(gateway, own, self.public.port())).await.ok()?
            }
        }
    }

    /// Closes the port. If the router does not hear of it, the lease runs out.
    pub async fn remove(self) {
        match self.by {
            Protocol::Pcp(mapping) => drop(mapping.try_drop().await),
            Protocol::Upnp(gateway, _) => drop(
                timeout(
                    ANSWER_LIMIT,
                    gateway.remove_port(PortMappingProtocol::UDP, self.public.port()),
                )
                .await,
            ),
        }
    }
}

async fn by_pcp(router: Ipv4Addr, own: Ipv4Addr, port: NonZeroU16) -> Option<Mapping> {
    let options = PortMappingOptions {
        external_port: Some(port),
        lifetime_seconds: Some(LEASE_SECONDS),
        timeout_config: Some(RETRIES),
    };
    let (router, udp) = (GatewayAddress::IpV4(router), InternetProtocol::Udp);
    located(match PortMapping::new(router, own.into(), udp, port, options).await {
        Ok(mapping) => mapping,
        // Some NAT-PMP routers ignore PCP instead of declining it.
        Err(_) => natpmp::port_mapping(router, udp, port, options).await.ok()?,
    })
    .await
}

async fn located(mapping: PortMapping) -> Option<Mapping> {
    let ip = match mapping.mapping_type() {
        PortMappingType::Pcp { external_ip, .. } => external_ip.to_canonical(),
        PortMappingType::NatPmp => {
            IpAddr::V4(natpmp::external_address(mapping.gateway(), Some(RETRIES)).await.ok()?)
        }
    };
    Some(Mapping { public: (ip, mapping.external_port().get()).into(), by: Protocol::Pcp(mapping) })
}

async fn by_upnp(gateway: Box<Gateway<Tokio>>, own: SocketAddr, wanted: u16) -> Option<Mapping> {
    const NAME: &str = "Farcouch";
    let (ip, udp) = (gateway.get_external_ip().await.ok()?, PortMappingProtocol::UDP);
    let port = match gateway.add_port(udp, wanted, own, LEASE_SECONDS, NAME).await {
        Ok(()) => wanted,
        Err(AddPortError::OnlyPermanentLeasesSupported) => {
            gateway.add_port(udp, wanted, own, 0, NAME).await.map(|()| wanted).ok()?
        }
        Err(_) => gateway.add_any_port(udp, own, LEASE_SECONDS, NAME).await.ok()?,
    };
    Some(Mapping { public: (ip, port).into(), by: Protocol::Upnp(gateway, own) })
}
