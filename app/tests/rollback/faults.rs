use std::fs;

use farcouch::rollback::Selection;
use farcouch_net::Command;
use farcouch_rollback::{Frame, Mode};

use crate::rig::{Machine, Room, TRIGGER, lossy_net, until};

/// The host holds the trigger until `member` is told `words`.
async fn set_off(room: &Room, member: usize, words: &str) -> String {
    room.members[0].machine.setup.hold(TRIGGER);
    let sentence = room.members[member].told(words).await;
    room.members[0].machine.setup.hold(0);
    sentence
}

#[tokio::test]
async fn a_desync_is_told_to_all_reported_and_repaired_whoever_strayed() {
    for flaws in [[&[][..], &["DESYNCS"], &[]], [&["DESYNCS"], &[], &[]]] {
        let room = Room::playing(&flaws).await;
        let host = &room.members[0];
        host.machine.setup.hold(TRIGGER);
        host.machine.setup.hold(0);
        for member in &room.members {
            member.told("Desync: p1's game differs from the host's").await;
            member.told("p1's game is back in step").await;
        }
        room.mash(90).await;
        room.finish().await;
        room.assert_equal(0, 1);
        room.assert_equal(0, 2);

        for machine in [&host.machine, &room.members[1].machine] {
            let file =
                fs::read_dir(machine.setup.places().reports()).unwrap().next().unwrap().unwrap();
            let report: serde_json::Value =
                serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap();
            assert_ne!(report["desync"]["checksum"], report["desync"]["hosts_checksum"]);
            let inputs = machine.recording().inputs_from(Frame(0)).to_vec();
            let strayed = inputs
                .iter()
                .position(|inputs| inputs.bytes[..2] == TRIGGER.to_le_bytes())
                .unwrap() as u64;
            assert!((strayed..strayed + 20).contains(&report["desync"]["frame"].as_u64().unwrap()));
            assert!(machine.verify_replay()["repairs"].as_u64().unwrap() >= 1);
        }
    }
}

#[tokio::test]
async fn a_desync_in_lockstep_is_repaired_if_the_core_has_states() {
    let room = Room::playing(&[&["LOSSY_STATES"], &["LOSSY_STATES", "DESYNCS"]]).await;
    set_off(&room, 0, "It is being repaired").await;
    until("a repair", || room.members[1].machine.recording().repairs().keys().next().copied())
        .await;

    let room = Room::playing(&[&["NO_STATES"], &["NO_STATES", "DESYNCS"]]).await;
    set_off(&room, 0, "This core cannot be repaired").await;
    room.mash(60).await;
    assert_eq!(room.members[0].desyncs(), 1);
}

#[tokio::test]
async fn a_game_that_keeps_going_out_of_step_is_next_played_in_lockstep() {
    let room = Room::playing(&[&[], &["DESYNCS"]]).await;
    room.members[0].machine.setup.hold(TRIGGER);
    until("four desyncs", || (room.members[0].desyncs() >= 4).then_some(())).await;
    room.finish().await;
    room.members.iter().for_each(|member| member.send(Command::Ready(true)));
    assert_eq!(room.members[0].reach(Frame(1)).await.mode, Mode::Lockstep);
}

#[tokio::test]
async fn a_spectators_desync_is_its_own() {
    let mut room = Room::playing(&[&[]]).await;
    room.join(Machine::tally(&["DESYNCS"])).await;
    set_off(&room, 1, "The players are not affected").await;
    assert_eq!(room.members[0].desyncs(), 0);
}

#[tokio::test]
async fn a_core_that_crashes_or_hangs_ends_only_the_match() {
    for (flaw, cause) in [("CRASHES", "the core crashed"), ("HANGS", "the core hung")] {
        let room = Room::playing(&[&[], &[flaw]]).await;
        let reason = set_off(&room, 0, "The match stopped on p1's side").await;
        assert!(reason.contains(cause), "{reason}");
        room.finish().await;
        room.members[1].machine.verify_replay();

        room.members.iter().for_each(|member| member.send(Command::Ready(true)));
        room.members[1].reach(Frame(10)).await;
    }
}

#[tokio::test]
async fn a_machine_that_is_too_slow_is_named() {
    let room = Room::playing(&[&[], &["CRAWLS"]]).await;
    set_off(&room, 0, "p1's computer is too slow").await;
    until("its recovery", || room.members[0].live().filter(|live| live.slow.is_empty())).await;
}

#[tokio::test]
async fn lockstep_with_too_little_delay_says_why_it_is_slow() {
    let machines = [(); 2].map(|()| Machine::tally(&["NO_STATES"]));
    let room = Room::gather(lossy_net(), 0, machines).await;
    room.members[0].told("each frame waits for p1's input. Raise the frame delay").await;
}

#[tokio::test]
async fn a_guest_whose_game_does_not_load_can_choose_another() {
    let guest = Machine::tally(&[]);
    let right = guest.setup.selection();
    guest.setup.select(Selection { rom: Some(guest.core.clone()), ..right.clone() });
    let room = Room::gather(lossy_net(), 2, [Machine::tally(&[]), guest]).await;
    room.members[0].told("p1 lacks a game and core that load").await;
    room.members[1].machine.setup.select(right);
    room.members[1].reach(Frame(10)).await;
}
