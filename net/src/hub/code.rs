//! Short room codes, such as `K7Q-9XM-2PD`.
//!
//! The first group is the room's plate, which the hub hands out. The rest is a password that the hub
//! never sees: guest and host run SPAKE2 on it, and the host seals the invite with the result. A hub
//! that poses as either gets one guess in a billion for each try.

use std::fmt;
use std::str::FromStr;

use spake2::{Ed25519Group, Identity, Password, Spake2};

use crate::key::Key;
use crate::pasted::{BASE32, significant};
use crate::{Invite, wire};

/// Three symbols of five bits.
pub const PLATES: u16 = 1 << 15;

const PASSWORD_BITS: u32 = 30;
const SYMBOLS: usize = 9;

/// A code that can be read out. It works only on the room's hub.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RoomCode {
    pub(crate) plate: u16,
    pub(crate) password: u32,
}

/// The text is not a room code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("A room code has nine letters and digits, such as K7Q-9XM-2PD.")]
pub struct CodeError;

/// A guest who has asked.
pub struct Asking(Spake2<Ed25519Group>);

impl Asking {
    /// The invite, if the one who answered knew the code.
    pub fn finish(self, answer: &[u8], sealed: &[u8]) -> Option<Invite> {
        Key::from_material("code", &self.0.finish(answer).ok()?).open(sealed)
    }
}

impl RoomCode {
    pub(crate) fn random_password() -> u32 {
        rand::random_range(0..1 << PASSWORD_BITS)
    }

    /// The guest's half: its message, and what waits for the answer.
    pub(crate) fn ask(self) -> (Vec<u8>, Asking) {
        let (password, guest, host) = self.inputs();
        let (exchange, message) = Spake2::<Ed25519Group>::start_a(&password, &guest, &host);
        (message, Asking(exchange))
    }

    /// The host's half: its message, and the sealed invite.
    pub(crate) fn answer(self, question: &[u8], invite: &Invite) -> Option<(Vec<u8>, Vec<u8>)> {
        let (password, guest, host) = self.inputs();
        let (exchange, message) = Spake2::<Ed25519Group>::start_b(&password, &guest, &host);
        Some((message, Key::from_material("code", &exchange.finish(question).ok()?).seal(invite)))
    }

    fn inputs(self) -> (Password, Identity, Identity) {
        (
            Password::new(wire::encode(&(self.plate, self.password))),
            Identity::new(b"farcouch guest"),
            Identity::new(b"farcouch host"),
        )
    }
}

impl fmt::Display for RoomCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = (u64::from(self.plate) << PASSWORD_BITS | u64::from(self.password))
            << (64 - 5 * SYMBOLS);
        let symbols = BASE32.encode(&bits.to_be_bytes()).to_uppercase();
        write!(f, "{}-{}-{}", &symbols[..3], &symbols[3..6], &symbols[6..SYMBOLS])
    }
}

impl FromStr for RoomCode {
    type Err = CodeError;

    fn from_str(typed: &str) -> Result<Self, CodeError> {
        let symbols =
            Some(significant(typed)).filter(|symbols| symbols.len() == SYMBOLS).ok_or(CodeError)?;
        let bytes = BASE32.decode(format!("{symbols}0000").as_bytes()).map_err(|_| CodeError)?;
        let bits =
            u64::from_be_bytes(bytes.try_into().map_err(|_| CodeError)?) >> (64 - 5 * SYMBOLS);
        Ok(Self {
            plate: (bits >> PASSWORD_BITS) as u16,
            password: bits as u32 % (1 << PASSWORD_BITS),
        })
    }
}

impl fmt::Debug for RoomCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("RoomCode(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::room::Fingerprint;

    #[test]
    fn a_code_is_read_as_people_type_it() {
        let code: RoomCode = "K7Q-9XM-2P0".parse().unwrap();
        assert_eq!(code.to_string(), "K7Q-9XM-2P0");
        assert_eq!(" k7q 9xm2pO\n".parse(), Ok(code));
        for typed in ["K7Q-9XM-2P", "K7Q-9XM-2PDD", "K7Q-9XM-2PU", "K7Q-9XM-2é"] {
            assert_eq!(typed.parse::<RoomCode>(), Err(CodeError), "{typed}");
        }
    }

    #[test]
    fn only_one_who_knows_the_password_can_answer_a_code() {
        let invite = Invite::knock(Fingerprint([7; 16]), Default::default(), None);
        let code = RoomCode { plate: 5, password: 1234 };
        for (answering, outcome) in
            [(code, Some(invite.clone())), (RoomCode { password: 1235, ..code }, None)]
        {
            let (question, asking) = code.ask();
            let (answer, sealed) = answering.answer(&question, &invite).unwrap();
            assert_eq!(asking.finish(&answer, &sealed), outcome);
        }
    }
}
