//! What particular cores need done to their pads.

use farcouch_rollback::{Inputs, MAX_SEATS};

use crate::rollback::Button;

#[derive(Clone, Copy, Default)]
pub struct Profile {
    /// Buttons that are never passed on.
    masked: u16,
    /// The console has one pad, so everyone holds it together.
    shared_pad: bool,
}

impl Profile {
    /// These cores' turbo and light-sensor buttons work on counters that their states leave out.
    pub fn of(core: &str) -> Self {
        use Button::{L2, L3, R2, R3, X, Y};
        let mask = |buttons: &[Button]| buttons.iter().map(|button| button.bit()).sum();
        match core {
            "Nestopia" => Self { masked: mask(&[X, Y]), shared_pad: false },
            "mGBA" | "Gambatte" => Self { masked: mask(&[X, Y, L2, R2, L3, R3]), shared_pad: true },
            _ => Self::default(),
        }
    }

    pub fn pads(self, inputs: &Inputs) -> [u16; MAX_SEATS as usize] {
        let mut pads = [0; _];
        for (seat, &held) in inputs.bytes.as_chunks().0.iter().take(pads.len()).enumerate() {
            pads[if self.shared_pad { 0 } else { seat }] |= u16::from_le_bytes(held) & !self.masked;
        }
        pads
    }
}
