//! Members' names.

/// The most characters in a name.
pub const MAX_NAME: usize = 32;

/// A name as a room shows it: one line, single spaces, nothing that reorders the text around it.
pub fn tidy_name(typed: &str) -> String {
    let hidden = |c: char| {
        c.is_control()
            || matches!(c, '\u{200B}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FEFF}')
    };
    let words = typed.split_whitespace().map(|word| word.replace(hidden, ""));
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    match name.chars().take(MAX_NAME).collect::<String>().trim_end() {
        "" => "Player".into(),
        name => name.into(),
    }
}

/// `typed`, tidied, with a number added if `is_taken` says so.
pub(super) fn unique_name(typed: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = tidy_name(typed);
    let stem: String = name.chars().take(MAX_NAME - " (16)".len()).collect();
    let mut number = 1;
    while is_taken(&name) {
        number += 1;
        name = format!("{} ({number})", stem.trim_end());
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_one_plain_line() {
        assert_eq!(tidy_name("  Kim \n\t Lee "), "Kim Lee");
        assert_eq!(tidy_name("\u{1b}[2JK\u{202E}im\u{200B}"), "[2JKim");
        assert_eq!(tidy_name(" \u{200B} "), "Player");
        assert_eq!(tidy_name(&"さ".repeat(50)), "さ".repeat(32));
        assert_eq!(tidy_name("👩‍🚀 سارة"), "👩‍🚀 سارة");
    }
}
