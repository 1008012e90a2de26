use std::time::Duration;

use farcouch::rollback::{Offline, Part};
use farcouch_net::Command;
use farcouch_net::sim::{Bottleneck, Conditions};
use farcouch_rollback::{Frame, Mode, Seat};

use crate::rig::{Machine, Room, lossy_net, until};

#[tokio::test]
async fn two_players_end_equal_under_loss_and_can_play_again() {
    let room = Room::playing(&[&[], &[]]).await;
    room.members[1].send(Command::SetDelay(5));
    room.mash(60).await;
    room.members.iter().for_each(|member| member.send(Command::SetDelay(0)));
    room.mash(120).await;
    let live = room.members[1].live().unwrap();
    assert_eq!((live.mode, live.leads.len()), (Mode::Rollback, 1));
    assert!(live.seconds.iter().any(|second| second.rolled_back > 0));
    room.finish().await;
    assert!(room.assert_equal(0, 1) > Frame(150));
    assert_eq!(room.members[1].machine.verify_replay()["finished"], true);

    let first = room.members[0].machine.replay();
    room.members.iter().for_each(|member| member.send(Command::Ready(true)));
    room.mash(60).await;
    room.finish().await;
    assert_ne!(room.members[0].machine.replay(), first);
    room.assert_equal(0, 1);
    assert!(room.members.iter().all(|member| member.desyncs() == 0));
}

#[tokio::test]
async fn taps_shorter_than_a_frame_all_reach_the_other_players_game() {
    let room = Room::gather(lossy_net(), 2, [Machine::tally(&[]), Machine::tally(&[])]).await;
    let (host, guest) = (&room.members[0], &room.members[1]);
    guest.reach(Frame(1)).await;
    (0..20).for_each(|change| guest.machine.setup.hold(1 - change % 2));
    host.reach(guest.frame() + 120).await;
    room.finish().await;
    let recording = host.machine.recording();
    let pressed =
        recording.inputs_from(Frame(0)).iter().filter(|inputs| inputs.bytes == [0, 0, 1, 0]);
    assert_eq!(pressed.count(), 10);
}

#[tokio::test]
async fn one_failed_sync_test_puts_everyone_in_lockstep() {
    for (flaw, mode) in [("LOSSY_STATES", Mode::Lockstep), ("NO_STATES", Mode::Stateless)] {
        let hosts: &[&str] = if mode == Mode::Stateless { &[] } else { &[flaw] };
        let room = Room::playing(&[hosts, &[flaw]]).await;
        room.mash(60).await;
        let live = room.members[0].live().unwrap();
        assert_eq!((live.mode, live.latest().rolled_back), (mode, 0));
        room.finish().await;
        room.assert_equal(0, 1);
        room.members[1].machine.verify_replay();
    }
}

#[tokio::test]
async fn three_play_on_when_a_fourth_vanishes_and_it_returns_to_watch() {
    let room = Room::playing(&[&[], &[], &[], &[]]).await;
    let cut_off = |cut| {
        for other in &room.members[..3] {
            room.net.set_blocked(&room.members[3].seat.host, &other.seat.host, cut);
            room.net.set_blocked(&other.seat.host, &room.members[3].seat.host, cut);
        }
    };
    cut_off(true);
    let absent = room.members[3].room().unwrap().me;
    until("a name", || {
        room.members[1].live().filter(|live| {
            live.awaited.contains(&absent) && live.latest().fps == 0.0 && live.seconds.len() > 1
        })
    })
    .await;
    room.members[0].told("goes on without p3").await;
    room.mash(90).await;

    cut_off(false);
    until("a spectator", || room.members[3].live().filter(|live| live.watching)).await;
    room.finish().await;
    let end = room.assert_equal(0, 1).min(room.assert_equal(0, 2));
    assert!(room.members[2].machine.recording().inputs_from(end - 1)[0].gone.contains(Seat(3)));
}

#[tokio::test]
async fn a_spectator_joins_late_follows_the_game_and_is_never_waited_for() {
    let mut room = Room::playing(&[&[], &[]]).await;
    room.mash(120).await;
    room.join(Machine::tally(&[])).await;
    let spectator = &room.members[2];
    room.mash(60).await;
    assert!(spectator.reach(room.members[0].frame()).await.watching);
    assert_eq!(spectator.desyncs(), 0);

    for player in &room.members[..2] {
        room.net.set_blocked(&spectator.seat.host, &player.seat.host, true);
    }
    room.mash(180).await;
    assert_eq!(room.members[0].live().unwrap().leads.len(), 1);
}

#[tokio::test]
async fn a_spectator_on_a_slow_line_is_sent_the_state_only_once() {
    let mut room = Room::playing(&[&["BALLAST=200000"]]).await;
    let bottleneck =
        Some(Bottleneck { bytes_per_second: 50_000, queue: Duration::from_millis(200) });
    room.net.set_conditions(Conditions { bottleneck, ..Conditions::default() });
    room.join(Machine::tally(&["BALLAST=200000"])).await;
    room.members[1].reach(Frame(1)).await;
    room.members[1].reach(room.members[0].frame() + 60).await;
    let traffic = room.members[0].seat.host.traffic();
    assert!(traffic.bytes - traffic.overflowed * 1200 < 350_000, "{traffic:?}");
}

#[tokio::test]
async fn a_guest_may_choose_to_watch_from_the_start() {
    let watcher = Machine::tally(&[]);
    watcher.setup.set_part(Part { spectating: true, ..Part::default() });
    let room = Room::gather(lossy_net(), 0, [Machine::tally(&[]), watcher]).await;
    room.mash(60).await;
    assert!(room.members[1].reach(Frame(40)).await.watching);
    assert_eq!(room.members[0].live().unwrap().leads, []);
}

#[tokio::test]
async fn a_replay_can_be_paused_and_sought_in_both_directions() {
    for flaws in [&[][..], &["LOSSY_STATES"]] {
        let room = Room::playing(&[flaws]).await;
        room.mash(90).await;
        room.finish().await;
        let machine = &room.members[0].machine;
        machine.setup.screen().watch(|| {});
        let replay = Offline::replay(&machine.setup, machine.replay(), None);
        replay.deck(|deck| deck.paused = true);

        let mut pictures = Vec::new();
        for target in [100, 30, 100].map(Frame) {
            replay.deck(|deck| deck.seek = Some(target));
            let deck =
                until("the seek", || replay.deck(|deck| deck.seek.is_none().then(|| deck.clone())))
                    .await;
            assert_eq!((deck.frame, deck.failure), (target, None));
            pictures.push(machine.setup.screen().take().unwrap().rgb());
        }
        assert!(pictures[0] == pictures[2] && pictures[0] != pictures[1]);

        replay.deck(|deck| (deck.paused, deck.speed) = (false, 4.0));
        let deck = until("the end", || {
            replay.deck(|deck| (Some(deck.frame) == deck.end).then(|| deck.clone()))
        })
        .await;
        assert!(!deck.notice.unwrap_or_default().contains("recorded"));
    }
}
