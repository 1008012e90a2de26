//! PPSSPP's settings files, read by PPSSPP's rules and edited without disturbing any other byte.
//!
//! Sections and keys match in any letter case, and the first match counts. `#` starts a comment
//! and `;` comments out a line. The file is handled as bytes, since it may hold paths in any
//! encoding, and they must survive an edit.

use std::ops::Range;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The whole of one settings file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ini(pub Vec<u8>);

/// A line's place in the file: its text, and where the next line starts.
struct Line {
    text: Range<usize>,
    next: usize,
}

impl Ini {
    pub fn get(&self, section: &str, key: &str) -> Option<String> {
        let (_, value) = self.find(section, key)?;
        Some(String::from_utf8_lossy(&self.0[value]).into_owned())
    }

    /// Changes a value in place, or adds it at the end of its section.
    pub fn set(&mut self, section: &str, key: &str, value: &str) {
        if let Some((_, old)) = self.find(section, key) {
            self.0.splice(old, value.bytes());
            return;
        }
        let newline = if self.0.contains(&b'\r') { "\r\n" } else { "\n" };
        let last = self.section(section).filter(|line| !line.text.is_empty()).last();
        let (at, header) = match last {
            Some(line) => (line.next, String::new()),
            None => (self.0.len(), format!("[{section}]{newline}")),
        };
        let unfinished = self.0[..at].last().is_some_and(|&byte| byte != b'\n');
        let lead = if unfinished { newline } else { "" };
        self.0.splice(at..at, format!("{lead}{header}{key} = {value}{newline}").into_bytes());
    }

    /// Gives a key the value that it has in `other`, or none if it has none there.
    pub fn copy_from(&mut self, other: &Self, section: &str, key: &str) {
        match other.get(section, key) {
            Some(value) => self.set(section, key, &value),
            None => self.remove(section, key),
        }
    }

    fn remove(&mut self, section: &str, key: &str) {
        if let Some((line, _)) = self.find(section, key) {
            self.0.drain(line.text.start..line.next);
        }
    }

    /// The line that sets `key`, and its value without spaces, quotes or comment.
    fn find(&self, section: &str, key: &str) -> Option<(Line, Range<usize>)> {
        self.section(section).find_map(|line| {
            let text = &self.0[line.text.clone()];
            let equals = text.iter().position(|&byte| byte == b'=')?;
            if !text[..equals].trim_ascii().eq_ignore_ascii_case(key.as_bytes()) {
                return None;
            }
            let field = text[equals + 1..].split(|&byte| byte == b'#').next()?;
            let start = line.text.start + equals + 1 + field.len() - field.trim_ascii_start().len();
            let value = match field.trim_ascii() {
                [b'"', quoted @ .., b'"'] => start + 1..start + 1 + quoted.len(),
                bare => start..start + bare.len(),
            };
            Some((line, value))
        })
    }

    /// The lines of the first section so named, from its heading on.
    fn section(&self, name: &str) -> impl Iterator<Item = Line> {
        let mut lines = self.lines();
        let heading = lines.find(|line| {
            self.heading(line).is_some_and(|text| text.eq_ignore_ascii_case(name.as_bytes()))
        });
        heading.into_iter().chain(lines.take_while(|line| self.heading(line).is_none()))
    }

    fn heading(&self, line: &Line) -> Option<&[u8]> {
        let rest = self.0[line.text.clone()].strip_prefix(b"[")?;
        Some(&rest[..rest.iter().position(|&byte| byte == b']')?])
    }

    fn lines(&self) -> impl Iterator<Item = Line> {
        let body = self.0.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.0);
        let mut next = self.0.len() - body.len();
        body.split_inclusive(|&byte| byte == b'\n').map(move |line| {
            let start = next;
            next += line.len();
            let ending = line.iter().rev().take_while(|byte| b"\r\n".contains(byte)).count();
            Line { text: start..next - ending, next }
        })
    }
}
