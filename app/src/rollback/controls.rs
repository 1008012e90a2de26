//! What our player is pressing, from the keyboard, a pad or a script.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Once, Weak};
use std::thread;
use std::time::Duration;

use gilrs::{Axis, EventType, Gamepad, Gilrs};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

/// Changes that may wait for a frame. Past this, the oldest is dropped.
const MAX_WAITING: usize = 256;
/// How far a stick must lean to press a direction.
const STICK_THRESHOLD: f32 = 0.5;
/// How soon the pad thread notices that nobody needs it.
const PAD_WAIT: Duration = Duration::from_millis(500);

/// A button of libretro's joypad, in the order of their bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Button {
    B,
    Y,
    Select,
    Start,
    Up,
    Down,
    Left,
    Right,
    A,
    X,
    L,
    R,
    L2,
    R2,
    L3,
    R3,
}

impl Button {
    /// Its bit in a joypad mask.
    pub fn bit(self) -> u16 {
        1 << self as u16
    }
}

/// Every button in the order shown, with its default key and its place on a pad.
pub const LAYOUT: [(Button, &str, gilrs::Button); 16] = [
    (Button::Up, "Up", gilrs::Button::DPadUp),
    (Button::Down, "Down", gilrs::Button::DPadDown),
    (Button::Left, "Left", gilrs::Button::DPadLeft),
    (Button::Right, "Right", gilrs::Button::DPadRight),
    (Button::A, "X", gilrs::Button::East),
    (Button::B, "Z", gilrs::Button::South),
    (Button::X, "S", gilrs::Button::North),
    (Button::Y, "A", gilrs::Button::West),
    (Button::Start, "Enter", gilrs::Button::Start),
    (Button::Select, "Backspace", gilrs::Button::Select),
    (Button::L, "Q", gilrs::Button::LeftTrigger),
    (Button::R, "W", gilrs::Button::RightTrigger),
    (Button::L2, "E", gilrs::Button::LeftTrigger2),
    (Button::R2, "R", gilrs::Button::RightTrigger2),
    (Button::L3, "D", gilrs::Button::LeftThumb),
    (Button::R3, "F", gilrs::Button::RightThumb),
];

/// Which key and which pad button press each [`Button`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bindings {
    /// Keys, by egui's names.
    pub keys: BTreeMap<Button, String>,
    /// Pad buttons.
    pub pad: BTreeMap<Button, gilrs::Button>,
}

impl Default for Bindings {
    fn default() -> Self {
        Self {
            keys: LAYOUT.map(|(button, key, _)| (button, key.into())).into(),
            pad: LAYOUT.map(|(button, _, place)| (button, place)).into(),
        }
    }
}

/// Where presses come from. They all drive our one seat.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// The window.
    Keyboard,
    /// The first connected pad.
    Pad,
    /// `/pad` on the command line.
    Script,
}

/// A handle on the player's controls, for any thread.
#[derive(Clone)]
pub struct Controls(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    pad_thread: Once,
}

#[derive(Default)]
struct State {
    bindings: Bindings,
    held: [u16; 3],
    /// Every change since the last frame, so that a tap between two frames is not lost.
    waiting: VecDeque<u16>,
    played: u16,
    pad_name: Option<String>,
    pad_press: Option<gilrs::Button>,
}

impl Controls {
    /// Controls with nothing pressed.
    pub fn new(bindings: Bindings) -> Self {
        Self(Arc::new(Shared {
            state: Mutex::new(State { bindings, ..State::default() }),
            pad_thread: Once::new(),
        }))
    }

    /// The current bindings.
    pub fn bindings(&self) -> Bindings {
        self.0.state.lock().bindings.clone()
    }

    /// Changes the bindings, at once.
    pub fn set_bindings(&self, bindings: Bindings) {
        self.0.state.lock().bindings = bindings;
    }

    /// Sets what `source` holds down, as a joypad mask.
    pub fn hold(&self, source: Source, buttons: u16) {
        let mut state = self.0.state.lock();
        let before = state.held();
        state.held[source as usize] = buttons;
        let held = state.held();
        if held != before {
            if state.waiting.len() == MAX_WAITING {
                state.waiting.pop_front();
            }
            state.waiting.push_back(held);
        }
    }

    /// What is down at this moment.
    pub fn held(&self) -> u16 {
        self.0.state.lock().held()
    }

    /// The buttons for one frame. A button changes once a frame at most; the rest waits its turn.
    pub fn read(&self) -> u16 {
        let state = &mut *self.0.state.lock();
        let before = state.played;
        while let Some(next) =
            state.waiting.pop_front_if(|next| (*next ^ state.played) & (state.played ^ before) == 0)
        {
            state.played = next;
        }
        state.played
    }

    /// Forgets the taps made while no game was reading.
    pub fn forget_taps(&self) {
        let mut state = self.0.state.lock();
        state.waiting.clear();
        state.played = state.held();
    }

    /// Follows pads as they come and go, from now on.
    pub fn watch_pads(&self) {
        let shared = Arc::downgrade(&self.0);
        self.0.pad_thread.call_once(|| drop(thread::spawn(move || follow_pads(&shared))));
    }

    /// The name of the pad in use.
    pub fn pad_name(&self) -> Option<String> {
        self.0.state.lock().pad_name.clone()
    }

    /// The pad button pressed since the last call, for remapping.
    pub fn take_pad_press(&self) -> Option<gilrs::Button> {
        self.0.state.lock().pad_press.take()
    }
}

impl State {
    fn held(&self) -> u16 {
        self.held.iter().fold(0, |all, held| all | held)
    }
}

fn follow_pads(shared: &Weak<Shared>) {
    let Ok(mut gilrs) = Gilrs::new() else { return };
    let mut event = None;
    while let Some(controls) = shared.upgrade().map(Controls) {
        let first = gilrs.gamepads().next().map(|(_, pad)| pad);
        controls.hold(Source::Pad, first.map_or(0, |pad| read_pad(&pad, &controls.bindings())));
        let mut state = controls.0.state.lock();
        state.pad_name = first.map(|pad| pad.name().into());
        if let Some(gilrs::Event { event: EventType::ButtonPressed(button, _), .. }) = event {
            state.pad_press = Some(button).filter(|&button| button != gilrs::Button::Unknown);
        }
        drop(state);
        event = gilrs.next_event_blocking(Some(PAD_WAIT));
    }
}

fn read_pad(pad: &Gamepad<'_>, bindings: &Bindings) -> u16 {
    let (x, y) = (pad.value(Axis::LeftStickX), pad.value(Axis::LeftStickY));
    let stick = [(Button::Right, x), (Button::Left, -x), (Button::Up, y), (Button::Down, -y)];
    let leaning =
        stick.into_iter().filter(|&(_, lean)| lean > STICK_THRESHOLD).map(|(button, _)| button);
    // gilrs panics when asked about `Unknown`, which a settings file could name.
    let is_down = |place| place != gilrs::Button::Unknown && pad.is_pressed(place);
    let pressed =
        bindings.pad.iter().filter(|&(_, &place)| is_down(place)).map(|(&button, _)| button);
    pressed.chain(leaning).fold(0, |all, button| all | button.bit())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames_after(changes: &[(Source, u16)]) -> [u16; 4] {
        let controls = Controls::new(Bindings::default());
        changes.iter().for_each(|&(source, buttons)| controls.hold(source, buttons));
        [0; 4].map(|_| controls.read())
    }

    #[test]
    fn taps_between_two_frames_each_get_a_frame() {
        assert_eq!(
            frames_after(&[1, 0, 1, 0].map(|buttons| (Source::Script, buttons))),
            [1, 0, 1, 0]
        );
    }

    #[test]
    fn buttons_pressed_together_arrive_together() {
        assert_eq!(
            frames_after(&[(Source::Keyboard, 1), (Source::Keyboard, 3), (Source::Pad, 4)]),
            [7; 4]
        );
    }
}
