//! Settings and the key are kept whole, and never written over when they cannot be read.

use std::fs;

use farcouch::settings::{Settings, Theme};
use farcouch::store::Store;
use tempfile::TempDir;

fn store_with(file: &str, contents: &[u8]) -> (TempDir, Store) {
    let dir = TempDir::new().unwrap();
    fs::write(dir.path().join(file), contents).unwrap();
    let store = Store::open(Some(dir.path().into())).unwrap();
    (dir, store)
}

#[test]
fn the_key_is_made_once_and_kept_private() {
    let (dir, store) = store_with("other", b"");
    let mut problems = Vec::new();
    let [first, second] = [(); 2].map(|()| store.identity(&mut problems).fingerprint());
    assert_eq!((first, problems), (second, vec![]));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&dir.path().join("identity.toml").metadata().unwrap())
            & 0o77,
        0
    );
}

#[test]
fn settings_come_back_as_saved_and_as_editors_save_them() {
    let expected = Settings {
        name: "Zoë \"キム\"".into(),
        delay: 3,
        theme: Theme::Light,
        ..Settings::default()
    };
    let text = "version = 1\r\n  name = 'Zoë \"キム\"'  \r\ndelay=3\r\n\r\ntheme = \"light\"";
    let utf16: Vec<u8> =
        format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for contents in [text.as_bytes(), format!("\u{FEFF}{text}").as_bytes(), &utf16] {
        let (_dir, store) = store_with("settings.toml", contents);
        let mut problems = Vec::new();
        assert_eq!(store.settings(&mut problems), expected);
        store.save_settings(&expected).unwrap();
        assert_eq!((store.settings(&mut problems), problems), (expected.clone(), vec![]));
    }
}

#[test]
fn a_damaged_file_is_kept_aside_and_its_fault_named() {
    for (file, contents, cause) in [
        ("settings.toml", &b"name = \"Kim\"\ndelay = \n"[..], "line 2"),
        ("settings.toml", b"delay = 12", "over 8"),
        ("settings.toml", b"nmae = \"Kim\"", "nmae"),
        ("settings.toml", b"name = \"Zo\xeb\"", "UTF-8"),
        ("identity.toml", b"version = 1\nprivate_key = \"AAAA\"", "Ed25519"),
    ] {
        let (_dir, store) = store_with(file, contents);
        let mut problems = Vec::new();
        store.save_settings(&store.settings(&mut problems)).unwrap();
        store.identity(&mut problems);
        let [problem] = &problems[..] else { panic!("{problems:?}") };
        assert!(problem.contains(cause), "{problem}");
        let kept = problem.split_once("It is kept as ").unwrap().1.trim_end_matches('.');
        assert_eq!(fs::read(kept).unwrap(), contents);
    }
}

#[test]
fn a_newer_releases_settings_are_left_alone() {
    let contents = b"version = 2\nhologram = true";
    let (dir, store) = store_with("settings.toml", contents);
    let mut problems = Vec::new();
    assert!(store.save_settings(&store.settings(&mut problems)).is_err());
    assert!(problems[0].contains("newer Farcouch"));
    assert_eq!(fs::read(dir.path().join("settings.toml")).unwrap(), contents);
}
