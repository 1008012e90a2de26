//! Real emulators, playing our own games. `FARCOUCH_MATCH_SECONDS` makes the matches longer.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;
use std::process::Command;

use farcouch::rollback::cores;
use farcouch_rollback::Mode;
use tempfile::TempDir;

use crate::rig::{GAMES, Machine, Room, lossy_net, run};

/// Assembles `games/{game}.s` into `rom`.
fn assemble(game: &str, rom: &Path) {
    let (source, object) = (Path::new(GAMES).join(format!("{game}.s")), rom.with_extension("o"));
    let binutils = |prefix: &str, flags: &[&str]| {
        run(Command::new(format!("{prefix}-as")).args(flags).arg(&source).arg("-o").arg(&object));
        run(Command::new(format!("{prefix}-objcopy")).args(["-O", "binary"]).arg(&object).arg(rom))
    };
    match game {
        "tag.gb" => binutils("z80-unknown-coff", &["-march=gbz80"]),
        "tag.gba" => binutils("arm-none-eabi", &[]),
        _ => {
            run(Command::new("ca65").arg(&source).arg("-o").arg(&object));
            run(Command::new("ld65")
                .arg("-C")
                .arg(Path::new(GAMES).join("flat.cfg"))
                .arg("-o")
                .arg(rom)
                .arg(&object))
        }
    };
}

fn machine(core: &str, game: &str) -> Machine {
    let home = TempDir::new().unwrap();
    let rom = home.path().join(game);
    assemble(game, &rom);
    let installed = cores::installed(&farcouch::rollback::Places::new(home.path()));
    let core = installed
        .into_iter()
        .find(|path| cores::label(path) == core)
        .expect("the core is installed");
    Machine::new(home, rom, core)
}

async fn ends_with_equal_pictures(core: &str, game: &str) {
    let seconds: u32 = env::var("FARCOUCH_MATCH_SECONDS").map_or(17, |text| text.parse().unwrap());
    let mut room = Room::gather(lossy_net(), 2, [machine(core, game), machine(core, game)]).await;
    room.mash(seconds * 60).await;
    let live = room.members[1].live().unwrap();
    assert!(
        live.mode == Mode::Rollback && live.seconds.iter().any(|second| second.rolled_back > 0)
    );

    // Past the first quarter of a minute, a spectator starts from a keyframe.
    room.join(machine(core, game)).await;
    room.members[2].reach(room.members[0].frame() + 60).await;
    room.finish().await;
    assert!(room.members.iter().all(|member| member.desyncs() == 0));
    let frames = room.assert_equal(0, 1);
    let recording = room.members[1].machine.recording();
    let pictures: BTreeSet<_> = recording.checks().values().map(|digest| digest.picture).collect();
    assert!(pictures.len() > recording.checks().len() / 20, "the game does not answer its pads");
    let verified = room.members[1].machine.verify_replay();
    println!(
        "{core}, {game}: {frames} frames equal, {} different pictures, {verified}",
        pictures.len()
    );
}

#[tokio::test]
#[ignore = "needs Debian's libretro-nestopia and cc65"]
async fn nestopia() {
    ends_with_equal_pictures("nestopia", "tag.nes").await;
}

#[tokio::test]
#[ignore = "needs Debian's libretro-bsnes-mercury-performance and cc65"]
async fn bsnes_mercury() {
    ends_with_equal_pictures("bsnes mercury performance", "tag.sfc").await;
}

#[tokio::test]
#[ignore = "needs Debian's libretro-gambatte and binutils-z80"]
async fn gambatte() {
    ends_with_equal_pictures("gambatte", "tag.gb").await;
}

#[tokio::test]
#[ignore = "needs Debian's libretro-mgba and binutils-arm-none-eabi"]
async fn mgba() {
    ends_with_equal_pictures("mgba", "tag.gba").await;
}
