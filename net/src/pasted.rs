//! Bytes as one word that survives a chat program, and whose damage can be named.

use std::fmt;
use std::sync::LazyLock;

use data_encoding::{Encoding, Specification};

const VERSION: u8 = 1;

/// The version, the body's length, and a check of those. Five bytes are eight characters.
const HEADER: usize = 5;
const CHECKSUM: usize = 4;

/// Crockford's base 32, in lower case. It forgives look-alikes.
pub static BASE32: LazyLock<Encoding> = LazyLock::new(|| {
    let mut specification = Specification::new();
    specification.symbols.push_str("0123456789abcdefghjkmnpqrstvwxyz");
    specification.translate.from.push_str("oil");
    specification.translate.to.push_str("011");
    specification.encoding().expect("these are 32 distinct symbols")
});

/// A kind of word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// What it is called.
    pub name: &'static str,
    pub prefix: &'static str,
}

/// What is wrong with a pasted invite or reply code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub struct PasteError {
    format: Format,
    /// The kind of damage.
    pub fault: Fault,
}

/// A kind of damage to a pasted word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The prefix is missing.
    Foreign,
    /// The end is missing.
    Cut,
    /// A character is wrong.
    Mistyped,
    /// Its format is unknown.
    OtherVersion,
}

impl fmt::Display for PasteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Format { name, prefix } = self.format;
        match self.fault {
            Fault::Foreign => write!(
                f,
                "That is no {name}, or its start is cut off. One begins with \"{prefix}\"."
            ),
            Fault::Cut => write!(f, "That {name} is cut short. Copy all of it and paste it again."),
            Fault::Mistyped => {
                write!(f, "That {name} is mistyped. Copy it again instead of typing it.")
            }
            Fault::OtherVersion => {
                write!(f, "That {name} is from another version of Farcouch. Update both copies.")
            }
        }
    }
}

impl Format {
    pub fn write(self, body: &[u8]) -> String {
        let bytes = [&header(VERSION, body.len() as u16)[..], body, &checksum(body)].concat();
        format!("{}{}", self.prefix, BASE32.encode(&bytes))
    }

    /// Reads the word out of a chat message, whatever was put around it or into it to wrap it.
    pub fn read(self, pasted: &str) -> Result<Vec<u8>, PasteError> {
        let (text, prefix) = (significant(pasted), significant(self.prefix));
        let mut readings = text.split(&prefix).skip(1).map(read_body);
        let first = readings.next().unwrap_or(Err(Fault::Foreign));
        first.or_else(|fault| readings.find_map(Result::ok).ok_or(self.error(fault)))
    }

    pub fn error(self, fault: Fault) -> PasteError {
        PasteError { format: self, fault }
    }
}

/// Without the spaces, line breaks, quoting marks and hyphens that people and programs add.
pub fn significant(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric() || *c == ':').collect::<String>().to_lowercase()
}

fn read_body(text: &str) -> Result<Vec<u8>, Fault> {
    let front = |bytes| {
        let symbols = text.as_bytes().get(..BASE32.encode_len(bytes)).ok_or(Fault::Cut)?;
        BASE32.decode(symbols).map_err(|_| Fault::Mistyped)
    };
    let found = front(HEADER)?;
    let (version, length) = (found[0], u16::from_le_bytes([found[1], found[2]]));
    if found != header(version, length) {
        return Err(Fault::Mistyped);
    }
    if version != VERSION {
        return Err(Fault::OtherVersion);
    }
    let all = front(HEADER + usize::from(length) + CHECKSUM)?;
    let (body, sum) = all[HEADER..].split_at(length.into());
    if sum == checksum(body) { Ok(body.into()) } else { Err(Fault::Mistyped) }
}

fn header(version: u8, length: u16) -> [u8; HEADER] {
    let [low, high] = length.to_le_bytes();
    let [a, b, ..] = checksum(&[version, low, high]);
    [version, low, high, a, b]
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM] {
    crc32fast::hash(bytes).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT: Format = Format { name: "invite", prefix: "farcouch:" };

    fn body() -> Vec<u8> {
        (0..60).map(|byte| byte * 4).collect()
    }

    fn fault(text: &str) -> Fault {
        FORMAT.read(text).unwrap_err().fault
    }

    #[test]
    fn a_word_survives_what_chat_programs_do_to_it() {
        let text = FORMAT.write(&body());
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
            assert_eq!(FORMAT.read(&pasted), Ok(body()), "{pasted:?}");
        }
    }

    #[test]
    fn every_cut_is_named_as_one() {
        let text = FORMAT.write(&body());
        for length in FORMAT.prefix.len()..text.len() {
            assert_eq!(fault(&text[..length]), Fault::Cut, "{length}");
        }
        assert_eq!(fault(&text[12..]), Fault::Foreign);
    }

    #[test]
    fn every_wrong_character_is_named_as_one() {
        let text = FORMAT.write(&body());
        for at in FORMAT.prefix.len()..text.len() {
            for wrong in ["2", "z", "u", "é"].into_iter().filter(|wrong| text[at..=at] != **wrong)
            {
                let typed = format!("{}{wrong}{}", &text[..at], &text[at + 1..]);
                assert_eq!(fault(&typed), Fault::Mistyped, "{typed}");
            }
        }
    }

    #[test]
    fn a_later_format_is_told_from_a_typo() {
        assert_eq!(
            fault(&format!("farcouch:{}", BASE32.encode(&header(VERSION + 1, 0)))),
            Fault::OtherVersion
        );
    }
}
