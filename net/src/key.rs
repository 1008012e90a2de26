//! Shared secrets, and what is proved or hidden with them outside QUIC.

use std::fmt;

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::hmac;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use crate::wire;

const TAG: usize = 12;

/// 128 secret bits.
#[derive(Clone, Copy, Eq, Serialize, Deserialize)]
pub struct Key([u8; 16]);

impl Key {
    pub fn random() -> Self {
        Self(rand::random())
    }

    /// The key that anyone who knows `material` has for this `purpose`.
    pub fn from_material(purpose: &str, material: &[u8]) -> Self {
        Self([0; 16]).derive(&(purpose, material))
    }

    /// The key for a password that was typed.
    pub fn from_password(password: &str) -> Self {
        Self::from_material("password", password.trim().as_bytes())
    }

    /// Another key, which tells nothing of this one or of those for other purposes.
    pub fn derive(&self, purpose: &impl Serialize) -> Self {
        Self(self.bytes_for(purpose))
    }

    /// Up to 32 bytes that only this key's holders can work out for `purpose`.
    pub fn bytes_for<const N: usize>(&self, purpose: &impl Serialize) -> [u8; N] {
        let hash = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &self.0), &wire::encode(purpose));
        *hash.as_ref().first_chunk().expect("no more than SHA-256's 32 bytes are asked for")
    }

    /// `message` with a tag that [`Self::has_signed`] checks.
    pub fn sign(&self, message: &[u8]) -> Vec<u8> {
        [message, &self.bytes_for::<TAG>(&("tag", message))].concat()
    }

    pub fn has_signed(&self, signed: &[u8]) -> bool {
        signed
            .split_last_chunk::<TAG>()
            .is_some_and(|(message, _)| self.sign(message).ct_eq(signed).into())
    }

    /// Encrypts `message`.
    pub fn seal(&self, message: &impl Serialize) -> Vec<u8> {
        let (nonce, mut sealed) = (rand::random::<[u8; NONCE_LEN]>(), wire::encode(message));
        let done = self.cipher().seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            Aad::empty(),
            &mut sealed,
        );
        done.expect("the message is far below the cipher's limit");
        [&nonce, &sealed[..]].concat()
    }

    /// The message, if this key sealed it.
    pub fn open<T: DeserializeOwned>(&self, sealed: &[u8]) -> Option<T> {
        let (nonce, sealed) = sealed.split_first_chunk()?;
        wire::decode(
            self.cipher()
                .open_in_place(
                    Nonce::assume_unique_for_key(*nonce),
                    Aad::empty(),
                    &mut sealed.to_vec(),
                )
                .ok()?,
        )
    }

    fn cipher(&self) -> LessSafeKey {
        LessSafeKey::new(
            UnboundKey::new(&CHACHA20_POLY1305, &self.bytes_for::<32>(&"cipher"))
                .expect("it takes 32 bytes"),
        )
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}
