//! What a kind adds to the window, and what any part of the window is given to draw.

use egui::Ui;
use farcouch_net::client::RoomView;
use farcouch_net::{Command, View};

/// The view being drawn, and the commands that drawing it gives rise to.
pub struct Scene<'a> {
    /// How things stand.
    pub view: &'a View,
    /// The player's name.
    pub name: &'a str,
    /// Sent to the client after the frame.
    pub commands: Vec<Command>,
}

impl Scene<'_> {
    /// Sends `command` after the frame.
    pub fn send(&mut self, command: Command) {
        self.commands.push(command);
    }
}

/// One kind's parts of the window. None may block, or drive a session: a hidden window is not drawn.
pub trait KindPanel {
    /// The controls above the set-up checklist.
    fn setup(&mut self, ui: &mut Ui, scene: &mut Scene, room: &RoomView);

    /// The kind's own statistics, above those of the links.
    fn live(&mut self, ui: &mut Ui, scene: &mut Scene, room: &RoomView);

    /// Small links beside Host, on the kind's card of the home screen.
    fn home(&mut self, _ui: &mut Ui, _scene: &mut Scene) {}

    /// The kind's part of the settings screen, in cards of its own.
    fn settings(&mut self, _ui: &mut Ui) {}

    /// Offered the whole window before anything else is drawn, in or out of a room. Says whether it took it.
    fn take_over(&mut self, _ui: &mut Ui, _scene: &mut Scene) -> bool {
        false
    }
}
