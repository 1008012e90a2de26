//! Finds out how a game can be played, by rolling it back on purpose.
//!
//! One copy runs straight through. A second starts from the first one's state, and is led astray
//! and rolled back again and again. If the two ever differ, its states leave something out.

use crate::{Frame, Inputs, MAX_PREDICTION, Mode};

/// Frames from one forced rollback to the next.
const ROLLBACK_INTERVAL: usize = 5;

/// A game that can be started any number of times.
pub trait Subject {
    /// One running copy.
    type Copy;
    /// Sums up what a frame produced.
    type Digest: PartialEq;
    /// Why the game could not be run.
    type Error;

    /// Starts a fresh copy at frame 0, as a match in `mode` would. Gives `None` if that takes a
    /// state, and the game cannot save or load one.
    fn start(&mut self, mode: Mode) -> Result<Option<Self::Copy>, Self::Error>;

    /// Runs `inputs` from `first`, rolling back if that frame has been run. One digest a frame.
    fn run(
        &mut self,
        copy: &mut Self::Copy,
        first: Frame,
        inputs: &[Inputs],
    ) -> Result<Vec<Self::Digest>, Self::Error>;
}

/// What the test found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// The best way to play the game.
    pub mode: Mode,
    /// The first frame that a rollback changed.
    pub rollback_differs_at: Option<Frame>,
    /// The first frame on which two plain runs differed. Such a game drifts apart in any mode.
    pub rerun_differs_at: Option<Frame>,
}

/// Tests `subject` on `script`, which should press buttons at random.
pub fn run<S: Subject>(subject: &mut S, script: &[Inputs]) -> Result<Verdict, S::Error> {
    let mut verdict =
        Verdict { mode: Mode::Stateless, rollback_differs_at: None, rerun_differs_at: None };
    if let Some(straight) = run_straight(subject, Mode::Rollback, script)?
        && let Some(mut copy) = subject.start(Mode::Rollback)?
    {
        verdict.rollback_differs_at = run_astray(subject, &mut copy, script, &straight)?;
        if verdict.rollback_differs_at.is_none() {
            return Ok(Verdict { mode: Mode::Rollback, ..verdict });
        }
        verdict.mode = Mode::Lockstep;
    }
    let once = run_straight(subject, verdict.mode, script)?.unwrap_or_default();
    let again = run_straight(subject, verdict.mode, script)?.unwrap_or_default();
    Ok(Verdict { rerun_differs_at: first_difference(Frame(0), &once, &again), ..verdict })
}

fn run_straight<S: Subject>(
    subject: &mut S,
    mode: Mode,
    script: &[Inputs],
) -> Result<Option<Vec<S::Digest>>, S::Error> {
    subject.start(mode)?.map(|mut copy| subject.run(&mut copy, Frame(0), script)).transpose()
}

fn run_astray<S: Subject>(
    subject: &mut S,
    copy: &mut S::Copy,
    script: &[Inputs],
    straight: &[S::Digest],
) -> Result<Option<Frame>, S::Error> {
    let wrong: Vec<_> = script.iter().rev().cloned().collect();
    let depths = (1..=usize::from(MAX_PREDICTION)).cycle();
    for ((round, right), depth) in script.chunks(ROLLBACK_INTERVAL).enumerate().zip(depths) {
        let at = round * ROLLBACK_INTERVAL;
        let first = Frame(at as u32);
        subject.run(copy, first, &wrong[at..wrong.len().min(at + depth)])?;
        let digests = subject.run(copy, first, right)?;
        if let Some(frame) =
            first_difference(first, &digests, straight.get(at..).unwrap_or_default())
        {
            return Ok(Some(frame));
        }
    }
    Ok(None)
}

fn first_difference<D: PartialEq>(first: Frame, one: &[D], other: &[D]) -> Option<Frame> {
    one.iter().zip(other).position(|(one, other)| one != other).map(|at| first + at as u32)
}
