use std::fs;
use std::path::PathBuf;

use farcouch::rollback::Offline;
use farcouch_net::Command;
use farcouch_rollback::Frame;

use crate::rig::{Machine, Room, lossy_net, until};

fn folder(machine: &Machine, purpose: &str) -> PathBuf {
    let content = machine.open(&machine.rom).unwrap().game.content;
    machine.setup.places().data.join("saves").join(content).join(purpose)
}

/// What each match saved, in the order of the first player's presses of B.
fn saved_by_matches(machine: &Machine, purpose: &str) -> Vec<Vec<u8>> {
    let matches = fs::read_dir(folder(machine, purpose)).unwrap();
    let mut saves: Vec<_> =
        matches.map(|folder| fs::read(folder.unwrap().path().join("game.srm")).unwrap()).collect();
    saves.sort();
    saves
}

fn tap_b(machine: &Machine) {
    machine.setup.hold(1);
    machine.setup.hold(0);
}

#[tokio::test]
async fn a_match_plays_on_the_hosts_save_and_writes_over_nobodys() {
    let machines =
        [(40, Machine::tally(&[])), (7, Machine::tally(&[]))].map(|(presses, machine)| {
            fs::write(machine.rom.with_extension("srm"), [presses; 8]).unwrap();
            machine
        });
    let room = Room::gather(lossy_net(), 2, machines).await;
    let [host, guest] = &room.members[..] else { unreachable!() };
    for _ in 0..2 {
        room.members.iter().for_each(|member| member.send(Command::Ready(true)));
        let frame = host.reach(Frame(1)).await.frame;
        tap_b(&host.machine);
        guest.reach(frame + 60).await;
        room.finish().await;
    }

    let progress = [41, 42].map(|presses| vec![presses, 40, 40, 40, 40, 40, 40, 40]);
    assert_eq!(saved_by_matches(&host.machine, "hosted"), progress);
    assert_eq!(saved_by_matches(&guest.machine, "joined"), progress);
    for (presses, machine) in [(40, &host.machine), (7, &guest.machine)] {
        assert_eq!(fs::read(machine.rom.with_extension("srm")).unwrap(), [presses; 8]);
        assert!(!folder(machine, "alone").exists());
        // The core writes this beside whatever it takes for the game.
        assert!(!machine.rom.with_extension("tally.srm").exists());
    }
}

#[tokio::test]
async fn playing_alone_carries_on_from_a_save_found_beside_the_game() {
    let machine = Machine::tally(&[]);
    fs::write(machine.rom.with_extension("sav"), [5; 8]).unwrap();
    for presses in [6, 7] {
        let game = Offline::alone(&machine.setup);
        let frame = until("the start", || {
            Some(game.deck(|deck| deck.frame)).filter(|&frame| frame > Frame(0))
        })
        .await;
        tap_b(&machine);
        until("the tap", || (game.deck(|deck| deck.frame) > frame + 30).then_some(())).await;
        drop(game);
        assert_eq!(
            fs::read(folder(&machine, "alone").join("game.srm")).unwrap()[..2],
            [presses, 5]
        );
    }
    assert_eq!(fs::read(machine.rom.with_extension("sav")).unwrap(), [5; 8]);
}
