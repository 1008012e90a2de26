//! Text on its way in from a file or out to a screen.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, ensure};

/// A text file as editors save it: UTF-8, or whatever its byte-order mark says.
pub fn read(path: &Path) -> anyhow::Result<String> {
    let bytes =
        std::fs::read(path).with_context(|| format!("{} cannot be read", path.display()))?;
    let (text, _, damaged) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!damaged, "{} is not saved as UTF-8", path.display());
    Ok(text.into_owned())
}

/// `text` with whatever would command a terminal, break the line or reverse its neighbours spelt out.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202E}');
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars()
        .map(|c| if is_active(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_acts_is_spelt_out() {
        assert_eq!(inert("こんにちは\t👩‍🚀 \\n"), "こんにちは\t👩‍🚀 \\n");
        assert_eq!(inert("\u{1b}[2J\r\n\u{9b}\u{202e}"), r"\u{1b}[2J\r\n\u{9b}\u{202e}");
    }
}
