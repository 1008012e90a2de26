//! Plays a recording: a replay from a file, or a match as its records reach a spectator.

use std::sync::Arc;

use anyhow::Result;
use farcouch_rollback::replay::Recording;
use farcouch_rollback::{Frame, Mode};

use super::emulator::{self, Emulator};
use super::libretro::Process;
use super::stage::Stage;

/// A recording, and a core at some frame of it.
pub struct Playback {
    /// What is played. It may grow.
    pub recording: Recording,
    emulator: Arc<Emulator>,
    process: Process,
    seats: u8,
    mode: Mode,
    frame: Frame,
}

impl Playback {
    /// Starts at the recording's beginning.
    pub fn new(
        emulator: Arc<Emulator>,
        seats: u8,
        mode: Mode,
        recording: Recording,
    ) -> Result<Self> {
        let mut process = emulator.launch(None)?;
        emulator::resume(&mut process, seats, mode, recording.start())?;
        Ok(Self { frame: recording.start().frame, recording, emulator, process, seats, mode })
    }

    /// What it is played on.
    pub fn emulator(&self) -> &Emulator {
        &self.emulator
    }

    /// The next frame.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// How many recorded frames are still to play.
    pub fn remaining(&self) -> u32 {
        self.recording.end().since(self.frame)
    }

    /// Plays up to `frames`, and gives the first of them that did not come out as recorded.
    pub fn step(&mut self, stage: &mut Stage, frames: u32, audible: bool) -> Result<Option<Frame>> {
        if let Some(repair) = self.recording.repairs().get(&self.frame) {
            emulator::jump(&mut self.process, repair)?;
        }
        let inputs: Vec<_> =
            self.recording.inputs_from(self.frame).iter().take(frames as usize).cloned().collect();
        let first = self.frame;
        self.frame = first + inputs.len() as u32;
        let digests = stage.play(&mut self.process, first, inputs, audible)?;
        let recorded = |frame| self.recording.checks().get(frame).map(|digest| digest.checksum());
        let differs = digests
            .iter()
            .find(|(frame, digest)| recorded(frame).is_some_and(|sum| sum != digest.checksum()));
        Ok(differs.map(|&(frame, _)| frame))
    }

    /// Moves to the closest frame before `target` that can be reached at once. The rest is steps.
    pub fn approach(&mut self, target: Frame) -> Result<()> {
        // Only a game that rolls back has states that are exact enough to start in the middle.
        if self.mode == Mode::Rollback {
            let keyframe = self.recording.keyframe_for(target - 1);
            if !(keyframe.frame..=target).contains(&self.frame) {
                emulator::jump(&mut self.process, keyframe)?;
                self.frame = keyframe.frame;
            }
        } else if target < self.frame {
            self.process = self.emulator.launch(None)?;
            emulator::resume(&mut self.process, self.seats, self.mode, self.recording.start())?;
            self.frame = self.recording.start().frame;
        }
        Ok(())
    }
}
