//! Members who send what no copy of Farcouch would.

use std::io::Read;

use farcouch::kinds::KindSetup;
use farcouch_net::sim::{Party, Seat, link_taker};
use farcouch_net::{Command, Kind, Link, MemberId, Offer, Way, wire};
use farcouch_rollback::replay::Keyframe;
use farcouch_rollback::{FOREIGN_TAG, Frame, Mode};
use flate2::Compression;
use flate2::read::ZlibEncoder;
use rand::prelude::*;

use crate::rig::{Machine, Member, Room, lossy_net, until};

/// The number of the note that carries the host's state.
const BEGIN: u8 = 0;

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    ZlibEncoder::new(bytes, Compression::fast()).read_to_end(&mut packed).unwrap();
    packed
}

fn pose_as(link: &Link, machine: &Machine) {
    link.set_offer(Offer {
        terms: machine.open(&machine.rom).unwrap().terms(),
        ..Offer::default()
    });
}

#[tokio::test]
async fn a_hosts_bad_state_ends_the_match_and_nothing_else() {
    let of_the_wrong_size = wire::encode(&([7_u8; 999].as_slice(), [0_u8; 2]));
    for (state, cause) in [
        (b"../../identity.toml".to_vec(), "the game's state is damaged"),
        (deflate(&vec![0; 33 << 20]), "the game's state is larger than 32 MiB"),
        (deflate(&of_the_wrong_size), "the core refused the game's state"),
    ] {
        let (machine, (session, link)) = (Machine::tally(&[]), link_taker());
        let sessions = [("p0", session), ("p1", machine.setup.session())];
        let mut party = Party::gather(&lossy_net(), Kind::Rollback, sessions).await;
        let host = link.await.unwrap();
        pose_as(&host, &machine);
        let guest = Member { seat: party.seats.pop().unwrap(), machine };
        let round =
            until("the start", || guest.room().filter(|room| room.playing)?.roster.round.clone())
                .await;

        let keyframe = Keyframe { frame: Frame(0), state: state.into() };
        let note = wire::encode(&(FOREIGN_TAG, round.number, BEGIN, Mode::Rollback, keyframe));
        host.send(round.players[1], Way::Stream, note).unwrap();
        guest.told(cause).await;
        until("the lobby", || guest.room().filter(|room| !room.playing)).await;
    }
}

#[tokio::test]
async fn nothing_that_a_spectator_sends_disturbs_the_players() {
    let room = Room::playing(&[&[], &[]]).await;
    let (session, link) = link_taker();
    let stranger = Seat::new(&room.net, session);
    let invite = room.members[0].room().unwrap().invite.unwrap();
    stranger.client.send(Command::Join { invite, profile: stranger.profile("stranger") });
    let link = link.await.unwrap();
    pose_as(&link, &room.members[0].machine);

    let mut rng = SmallRng::seed_from_u64(1);
    for _ in 0..4 {
        for _ in 0..500 {
            let body = (0..rng.random_range(0..7)).map(|_| rng.random_range(0..3));
            let body: Vec<u8> = body.collect();
            let note = [&[FOREIGN_TAG, 1, rng.random_range(0..12)], &body[..]].concat();
            let to = MemberId(rng.random_range(0..2));
            link.send(
                to,
                *[Way::Routine, Way::Stream].choose(&mut rng).unwrap(),
                if rng.random() { note } else { body },
            )
            .unwrap();
        }
        room.mash(30).await;
    }
    room.finish().await;
    room.assert_equal(0, 1);
    assert!(room.members[0].machine.recording().repairs().is_empty());
    assert!(room.members.iter().all(|member| member.desyncs() == 0));
}
