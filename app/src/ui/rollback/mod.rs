//! The parts of the window that belong to rollback rooms.

use egui::Ui;
use farcouch_net::client::RoomView;

use super::{KindPanel, Scene};
use crate::rollback::Setup;

/// Draws them.
pub struct Panel {
    _setup: Setup,
}

impl Panel {
    /// A panel that changes `setup`.
    pub fn new(setup: Setup) -> Self {
        Self { _setup: setup }
    }
}

impl KindPanel for Panel {
    fn setup(&mut self, _ui: &mut Ui, _scene: &mut Scene, _room: &RoomView) {}

    fn live(&mut self, _ui: &mut Ui, _scene: &mut Scene, _room: &RoomView) {}
}
