//! Holds the model console to recordings of the real game.

use std::time::Duration;

use crate::model::FRAME;
use crate::model::pokemon::Plan;
use crate::model::transcript::{self, BATTLE, Clock, TRADE};

/// Feeds a model console what the real one was fed, and returns its replies and the party it then holds.
fn replay(exchange: &[Clock], stall_at: Option<usize>) -> (Vec<u8>, Option<Vec<u8>>) {
    let nybble = exchange[0].from_game & 0x0F;
    let (mut console, diary) =
        Plan { battle: true, moves: vec![nybble], ..transcript::plan(exchange) }.start_at_table();
    let mut replies = Vec::new();
    let blocks = exchange.iter().position(|clock| clock.phase == "trigger").unwrap();
    console.transfer(0x00);
    for (index, clock) in exchange.iter().enumerate() {
        // Outside the blocks the recording's clocks came a little less than once a frame.
        let pause = if index < blocks {
            FRAME.mul_f32(1.05)
        } else {
            clock.at.saturating_sub(exchange[index - 1].at)
        };
        console.run(if stall_at == Some(index) { Duration::from_millis(1250) } else { pause });
        replies.push(console.transfer(clock.to_game));
    }
    let held = diary.get().passes.first().map(|pass| pass.held.occupied());
    (replies, held)
}

#[test]
fn the_model_answers_as_the_real_game_did() {
    let mut replayed = 0;
    for transcript in [TRADE, BATTLE] {
        let [a, b] = ["a", "b"].map(|console| transcript::exchanges(transcript, console));
        for (own, other) in a.iter().zip(&b).chain(b.iter().zip(&a)) {
            let (replies, held) = replay(own, None);
            let recorded: Vec<u8> = own.iter().map(|clock| clock.from_game).collect();
            let blocks = own.iter().position(|clock| clock.phase == "trigger").unwrap();
            for index in blocks..own.len() {
                assert_eq!(replies[index], recorded[index], "clock {index}, {}", own[index].phase);
            }
            assert_eq!(held, Some(transcript::plan(other).party.occupied()));
            // A sync runs on the frame clock, so its parts are as long as recorded to within a few bytes.
            for byte in [recorded[0], 0x00] {
                let count =
                    |bytes: &[u8]| bytes[..blocks].iter().filter(|&&reply| reply == byte).count();
                assert!(
                    count(&replies).abs_diff(count(&recorded)) <= 3,
                    "{:02X?}",
                    &replies[..blocks]
                );
            }
            replayed += 1;
        }
    }
    assert_eq!(replayed, 6);
}

#[test]
fn the_model_is_corrupted_by_a_pause_inside_a_block() {
    let exchange = &transcript::exchanges(TRADE, "a")[0];
    let middle = exchange.iter().position(|clock| clock.phase == "party").unwrap() + 200;
    let (sound, stalled) = (replay(exchange, None), replay(exchange, Some(middle)));
    assert_ne!(stalled.0, sound.0);
    assert!(stalled.1.is_some() && stalled.1 != sound.1);
}
