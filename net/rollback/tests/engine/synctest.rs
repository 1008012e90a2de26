use std::convert::Infallible;

use farcouch_rollback::synctest::{self, Subject, Verdict};
use farcouch_rollback::{Frame, Inputs, Mode, Seats};

/// A game that adds up its inputs, with a choice of flaws.
#[derive(Default)]
struct Adder {
    cannot_save: bool,
    /// From this frame on, a counter that no state holds shows in the result.
    unsaved_from: Option<u32>,
    differs_by_copy: bool,
    copies: u32,
}

struct Copy {
    sums: Vec<u32>,
    frames_run: u32,
}

impl Subject for Adder {
    type Copy = Copy;
    type Digest = u32;
    type Error = Infallible;

    fn start(&mut self, mode: Mode) -> Result<Option<Copy>, Infallible> {
        self.copies += u32::from(self.differs_by_copy);
        Ok((mode == Mode::Stateless || !self.cannot_save)
            .then(|| Copy { sums: vec![self.copies], frames_run: 0 }))
    }

    fn run(
        &mut self,
        copy: &mut Copy,
        first: Frame,
        inputs: &[Inputs],
    ) -> Result<Vec<u32>, Infallible> {
        copy.sums.truncate(first.0 as usize + 1);
        for (frame, inputs) in first.onwards().zip(inputs) {
            copy.frames_run += 1;
            let unsaved =
                self.unsaved_from.filter(|&from| frame.0 >= from).map_or(0, |_| copy.frames_run);
            copy.sums.push(copy.sums[frame.0 as usize] + u32::from(inputs.bytes[0]) + unsaved);
        }
        Ok(copy.sums[first.0 as usize + 1..].to_vec())
    }
}

fn test(mut game: Adder) -> (Mode, Option<u32>, Option<u32>) {
    let script: Vec<_> =
        (0..103).map(|frame| Inputs { bytes: vec![frame], gone: Seats(0) }).collect();
    let Ok(Verdict { mode, rollback_differs_at, rerun_differs_at }) =
        synctest::run(&mut game, &script);
    (mode, rollback_differs_at.map(|frame| frame.0), rerun_differs_at.map(|frame| frame.0))
}

#[test]
fn a_game_with_exact_states_may_roll_back() {
    assert_eq!(test(Adder::default()), (Mode::Rollback, None, None));
}

#[test]
fn a_game_whose_states_leave_something_out_gets_lockstep() {
    assert_eq!(
        test(Adder { unsaved_from: Some(42), ..Adder::default() }),
        (Mode::Lockstep, Some(42), None)
    );
}

#[test]
fn a_game_without_states_gets_lockstep_without_saving() {
    assert_eq!(
        test(Adder { cannot_save: true, ..Adder::default() }),
        (Mode::Stateless, None, None)
    );
}

#[test]
fn a_game_that_never_repeats_itself_is_found_out() {
    assert_eq!(
        test(Adder { differs_by_copy: true, ..Adder::default() }),
        (Mode::Lockstep, Some(0), Some(0))
    );
}
