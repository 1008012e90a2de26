//! Passing whereabouts through the Mainline DHT, in records that only the invited can find or read.

use std::time::Duration;

use futures_util::StreamExt;
use mainline::async_dht::AsyncDht;
use mainline::{Dht, MutableItem, SigningKey};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Outside;
use crate::key::Key;

/// Many of the DHT's nodes are gone, and each lookup waits this long for them.
const REQUEST_LIMIT: Duration = Duration::from_millis(1500);

/// A room has two records.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Slot {
    /// The host's whereabouts, and those of the guest whom it last read of.
    Host,
    /// The whereabouts of the guest who wrote last. Each writes again until it is answered.
    Guest,
}

/// A node of the DHT. Its thread ends when it is dropped.
pub struct Letterbox(AsyncDht);

impl Letterbox {
    pub async fn open(outside: &Outside) -> Option<Self> {
        let nodes = outside.dht_nodes.clone();
        let build = move || {
            let mut builder = Dht::builder();
            if let Some(nodes) = nodes {
                builder.bootstrap(&nodes);
            }
            builder.request_timeout(REQUEST_LIMIT).build()
        };
        let node = tokio::task::spawn_blocking(build).await.ok()?.ok()?.as_async();
        node.bootstrapped().await.then_some(Self(node))
    }

    /// The first record found in `slot` that is newer than `seen`, which it raises.
    pub async fn read<T: DeserializeOwned>(
        &self,
        key: &Key,
        slot: Slot,
        seen: &mut i64,
    ) -> Option<T> {
        let item =
            self.0.get_mutable(&signer(key, slot).verifying_key().to_bytes(), None, Some(*seen));
        let item = item.filter(|item| std::future::ready(item.seq() > *seen)).next().await?;
        *seen = item.seq();
        key.open(item.value())
    }

    /// Replaces what is in `slot`. A failure shows as the other side's silence, and is retried then.
    pub async fn write(&self, key: &Key, slot: Slot, record: &(impl Serialize + Sync)) {
        let signer = signer(key, slot);
        let newest = self.0.get_mutable_most_recent(&signer.verifying_key().to_bytes(), None).await;
        // Two guests who write at once must not tie, or each node would keep a different record.
        let seq =
            newest.map_or(0, |item| item.seq()).saturating_add(rand::random_range(1..1 << 16));
        self.0.put_mutable(MutableItem::new(signer, &key.seal(record), seq, None), None).await.ok();
    }
}

fn signer(key: &Key, slot: Slot) -> SigningKey {
    SigningKey::from_bytes(&key.bytes_for(&("dht", slot)))
}
