//! Keys as joypad buttons.

use std::collections::BTreeMap;

use egui::{Event, Key, Ui};

use crate::rollback::{Controls, Source};

pub const MENU: Key = Key::Escape;
pub const CHAT: Key = Key::T;
pub const FIGURES: Key = Key::F1;
pub const FULL_SCREEN: Key = Key::F11;
/// These cannot be bound to a button.
pub const RESERVED: [Key; 4] = [MENU, CHAT, FIGURES, FULL_SCREEN];

/// The buttons held by each key. Keys are told apart by their place, since Shift can change what
/// one is called between its press and its release.
#[derive(Default)]
pub struct Keyboard(BTreeMap<Key, u16>);

impl Keyboard {
    /// Follows this pass's keys, and tells `changed` of each step, so that no tap is lost.
    pub fn follow(&mut self, ui: &Ui, controls: &Controls, mut changed: impl FnMut(u16)) {
        let keys = controls.bindings().keys;
        let buttons = |key: Key| {
            keys.iter()
                .filter(|(_, name)| Key::from_name(name) == Some(key))
                .map(|(button, _)| button.bit())
                .sum()
        };
        for event in ui.input(|input| input.events.clone()) {
            match event {
                Event::Key { key, physical_key, pressed: true, repeat: false, .. } => {
                    self.0.insert(physical_key.unwrap_or(key), buttons(key));
                }
                Event::Key { key, physical_key, pressed: false, .. } => {
                    self.0.remove(&physical_key.unwrap_or(key));
                }
                Event::WindowFocused(false) => self.0.clear(),
                _ => continue,
            }
            changed(self.held());
        }
    }

    /// Plays with the keys if `active`, and lets go of them if not.
    pub fn play(&mut self, ui: &Ui, controls: &Controls, active: bool) {
        if active {
            self.follow(ui, controls, |held| controls.hold(Source::Keyboard, held));
        } else {
            self.0.clear();
            controls.hold(Source::Keyboard, 0);
        }
    }

    pub fn held(&self) -> u16 {
        self.0.values().fold(0, |all, buttons| all | buttons)
    }
}

/// Whether `key` was just pressed. Nothing drawn later will see it.
pub fn take(ui: &Ui, key: Key) -> bool {
    ui.input_mut(|input| input.consume_key(egui::Modifiers::NONE, key))
}
