//! Invites: one word that says where a room is, proves its host and lets its holder in.

use std::fmt;
use std::net::SocketAddr;
use std::str::FromStr;
use std::sync::LazyLock;

use data_encoding::{Encoding, Specification};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use crate::wire;

/// The most addresses that one member may be tried at.
pub const MAX_ADDRESSES: usize = 8;

const PREFIX: &str = "farcouch:";
const VERSION: u8 = 1;

/// The version, the body's length, and a check of those two. Five bytes are eight characters.
const HEADER: usize = 5;
const CHECKSUM: usize = 4;

/// Crockford's base 32, which forgives letter case and look-alikes.
static BASE32: LazyLock<Encoding> = LazyLock::new(|| {
    let mut specification = Specification::new();
    specification.symbols.push_str("0123456789abcdefghjkmnpqrstvwxyz");
    specification.translate.from.push_str("oil");
    specification.translate.to.push_str("011");
    specification.encoding().expect("these are 32 distinct symbols")
});

/// The first half of a public key's SHA-256 hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(pub(crate) [u8; 16]);

/// What a guest shows to be let in. It is only ever sent to a host who has proved its key.
#[derive(Clone, Copy, Eq, Serialize, Deserialize)]
pub struct Secret([u8; 16]);

impl Secret {
    pub fn random() -> Self {
        Self(rand::random())
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// The way into one room. It is written with `to_string` and read with `parse`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invite {
    pub(crate) host: Fingerprint,
    /// Without one, the guest knocks and the host decides.
    pub(crate) secret: Option<Secret>,
    pub(crate) addresses: Vec<SocketAddr>,
}

/// What is wrong with a pasted invite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InviteError {
    /// The prefix is missing.
    #[error("That is not an invite, or its start is cut off. An invite begins with \"farcouch:\".")]
    NotAnInvite,
    /// The end is missing.
    #[error("That invite is cut short. Copy all of it and paste it again.")]
    Cut,
    /// A character is wrong.
    #[error("That invite is mistyped. Copy it again instead of typing it.")]
    Mistyped,
    /// Its format is unknown.
    #[error("That invite is from another version of Farcouch. Update both copies.")]
    OtherVersion,
}

impl Invite {
    /// The same invite, to a room that is reached through `address`, such as a forwarded port.
    pub fn via(self, address: SocketAddr) -> Self {
        Self { addresses: vec![address], ..self }
    }
}

impl fmt::Display for Invite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let body = wire::encode(self);
        let bytes = [&header(VERSION, body.len() as u8)[..], &body, &checksum(&body)].concat();
        write!(f, "{PREFIX}{}", BASE32.encode(&bytes))
    }
}

impl FromStr for Invite {
    type Err = InviteError;

    /// Reads the invite out of a chat message, whatever was put around it or into it to wrap it.
    fn from_str(pasted: &str) -> Result<Self, InviteError> {
        let significant = |c: &char| c.is_alphanumeric() || *c == ':';
        let text = pasted.chars().filter(significant).collect::<String>().to_lowercase();
        let mut readings = text.split(PREFIX).skip(1).map(read);
        let first = readings.next().ok_or(InviteError::NotAnInvite)?;
        first.or_else(|error| readings.find_map(Result::ok).ok_or(error))
    }
}

fn read(text: &str) -> Result<Invite, InviteError> {
    let front = |bytes| {
        let symbols = text.as_bytes().get(..BASE32.encode_len(bytes)).ok_or(InviteError::Cut)?;
        BASE32.decode(symbols).map_err(|_| InviteError::Mistyped)
    };
    let found = front(HEADER)?;
    let (version, length) = (found[0], found[1]);
    if found != header(version, length) {
        return Err(InviteError::Mistyped);
    }
    if version != VERSION {
        return Err(InviteError::OtherVersion);
    }
    let all = front(HEADER + usize::from(length) + CHECKSUM)?;
    let (body, sum) = all[HEADER..].split_at(length.into());
    let invite = wire::decode::<Invite>(body).filter(|_| sum == checksum(body));
    invite.filter(|invite| invite.addresses.len() <= MAX_ADDRESSES).ok_or(InviteError::Mistyped)
}

fn header(version: u8, length: u8) -> [u8; HEADER] {
    let [a, b, c, _] = checksum(&[version, length]);
    [version, length, a, b, c]
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM] {
    crc32fast::hash(bytes).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn invite() -> Invite {
        let addresses =
            ["192.0.2.7:4000", "[2001:db8::1]:4000"].map(|text| text.parse().unwrap()).into();
        Invite { host: Fingerprint([7; 16]), secret: Some(Secret([0x51; 16])), addresses }
    }

    #[test]
    fn an_invite_survives_what_chat_programs_do_to_it() {
        let text = invite().to_string();
        let (front, back) = text.split_at(40);
        for pasted in [
            text.clone(),
            format!("  {front}\r\n   {back}\n"),
            format!("> {front}-\n> {back}"),
            format!("\u{FEFF}{front}\u{200B}\u{AD}\u{A0}{back}"),
            format!("Join me on Farcouch: `{text}`. See you there"),
            text.replace("farcouch:", "farcouch://"),
            text.to_uppercase().replace('0', "O").replace('1', "l"),
        ] {
            assert_eq!(pasted.parse(), Ok(invite()), "{pasted:?}");
        }
    }

    #[test]
    fn every_cut_is_named_as_one() {
        let text = invite().to_string();
        for length in PREFIX.len()..text.len() {
            assert_eq!(text[..length].parse::<Invite>(), Err(InviteError::Cut), "{length}");
        }
        assert_eq!(text[12..].parse::<Invite>(), Err(InviteError::NotAnInvite));
    }

    #[test]
    fn every_wrong_character_is_named_as_one() {
        let text = invite().to_string();
        for at in PREFIX.len()..text.len() {
            for wrong in ["2", "z", "u", "é"].into_iter().filter(|wrong| text[at..=at] != **wrong)
            {
                let typed = format!("{}{wrong}{}", &text[..at], &text[at + 1..]);
                assert_eq!(typed.parse::<Invite>(), Err(InviteError::Mistyped), "{typed}");
            }
        }
    }

    #[test]
    fn a_later_format_is_told_from_a_typo() {
        let text = format!("{PREFIX}{}", BASE32.encode(&header(VERSION + 1, 0)));
        assert_eq!(text.parse::<Invite>(), Err(InviteError::OtherVersion));
    }
}
