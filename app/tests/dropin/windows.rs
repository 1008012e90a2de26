//! The Windows builds, which `packaging/windows-libraries` must have made.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::rig::{ROOT, compile};
use crate::{ggponet, kaillera};

const GGPONET: &str = "advance_frame client_chat client_connect client_set_game_event close_session \
    get_stats idle log logv set_frame_delay set_frame_display start_replay start_session \
    start_streaming start_synctest synchronize_input";
const KAILLERA: &str = "ChatSend@4 EndGame@0 GetVersion@4 Init@0 ModifyPlayValues@8 \
    SelectServerDialog@4 SetInfos@4 Shutdown@0";

fn library(width: &str, name: &str) -> PathBuf {
    let library = Path::new(ROOT).join(format!("target/windows/{width}/{name}.dll"));
    library.canonicalize().expect("run packaging/windows-libraries first")
}

/// The names in a library's export table, and those of the libraries that it needs.
fn tables(width: &str, name: &str) -> (Vec<String>, Vec<String>) {
    let mut objdump = Command::new(format!("{width}-w64-mingw32-objdump"));
    let dump =
        String::from_utf8(objdump.arg("-p").arg(library(width, name)).output().unwrap().stdout)
            .unwrap();
    let last_word = |line: &str| line.split_whitespace().last().map(String::from);
    let exports =
        dump.lines().skip_while(|line| !line.starts_with("[Ordinal/Name Pointer]")).skip(1);
    let imports = dump.lines().filter(|line| line.contains("DLL Name:"));
    (exports.map_while(last_word).collect(), imports.filter_map(last_word).collect())
}

#[test]
#[ignore = "needs MinGW, and packaging/windows-libraries to have run"]
fn all_four_export_what_callers_look_up_and_need_no_runtime() {
    for width in ["x86_64", "i686"] {
        let spelt = |export: &str| match width {
            "i686" => format!("_kaillera{export}"),
            _ => format!("kaillera{}", export.split_once('@').unwrap().0),
        };
        let wanted: [(_, Vec<_>); 2] = [
            ("ggponet", GGPONET.split(' ').map(|export| format!("ggpo_{export}")).collect()),
            ("kailleraclient", KAILLERA.split(' ').map(spelt).collect()),
        ];
        for (name, wanted) in wanted {
            let (exports, imports) = tables(width, name);
            assert!(
                wanted.iter().all(|export| exports.contains(export)),
                "{width} {name}: {exports:?}"
            );
            assert!(
                !imports.iter().any(|import| import.starts_with("lib")),
                "{width} {name}: {imports:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs MinGW and Wine, and packaging/windows-libraries to have run"]
fn the_64_bit_libraries_play_under_wine_against_linux() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let wine = |program: &Path, arguments: &[&str]| {
        let mut wine = Command::new("wine");
        wine.env("WINEPREFIX", folder.join("wine")).env("WINEDEBUG", "-all");
        // With these two, a new prefix would offer to download Mono and Gecko.
        wine.env("WINEDLLOVERRIDES", "mscoree,mshtml=").env_remove("DISPLAY");
        wine.arg(program).args(arguments);
        wine
    };
    let gcc = "x86_64-w64-mingw32-gcc";
    for name in ["ggponet", "kailleraclient"] {
        fs::copy(library("x86_64", name), folder.join(format!("{name}.dll"))).unwrap();
    }
    compile(gcc, "prng", &["-shared"], "bcryptprimitives.dll");
    let ggpo = compile(gcc, "ggpo", &[folder.join("ggponet.dll").to_str().unwrap()], "ggpo.exe");
    let kaillera = compile(gcc, "kaillera", &[], "kaillera.exe");
    assert!(wine(&ggpo, &["quark:synctest"]).output().unwrap().status.success());

    ggponet::play_under_loss(wine(&ggpo, &["quark:direct,tally,0"]), |order| wine(&ggpo, &[order]));
    kaillera::play_under_loss(wine(&kaillera, &["kailleraclient.dll", "300"]));
}
