//! The parts of the window that belong to Game Boy rooms.

mod cables;
mod games;
mod live;

use egui::{ComboBox, Ui};
use farcouch_net::client::RoomView;
use farcouch_net::gameboy::Status;

use super::{KindPanel, Scene};
use crate::gameboy::{self, Setup};
use cables::{CablePicker, Scanner};
use games::GamePicker;
use live::Live;

/// Draws them.
pub struct Panel {
    setup: Setup,
    scanner: Scanner,
    game: GamePicker,
    cables: [CablePicker; 2],
    /// The second Game Boy is on this computer.
    local: bool,
    live: Live,
}

impl Panel {
    /// A panel that changes `setup`, starting from what was picked last time.
    pub fn new(setup: Setup) -> Self {
        let (game, cables, live) = Default::default();
        Self { scanner: Scanner::start(setup.clone()), setup, game, cables, local: false, live }
    }
}

impl KindPanel for Panel {
    fn setup(&mut self, ui: &mut Ui, _scene: &mut Scene, room: &RoomView) {
        let Some(status) = room.status::<Status>() else { return };
        let available = self.scanner.available(ui);
        // A replugged adapter may come back under another port, so a fault always frees the list.
        let delicate =
            status.consoles.iter().any(|it| it.phase.is_delicate() && it.fault.is_none());
        let alone = room.is_host() && room.roster.members.len() == 1;
        ui.add_enabled_ui(!delicate, |ui| {
            self.game.show(
                ui,
                &self.setup,
                room,
                status.game.as_ref(),
                self.scanner.take_problem(),
            );
            self.cables[0].show(ui, &self.setup, 0, &available);
            if alone && self.setup.source(0).is_some() {
                ui.checkbox(&mut self.local, "The other Game Boy is on this computer");
                if self.local {
                    return self.cables[1].show(ui, &self.setup, 1, &available);
                }
            }
            self.setup.pick(1, None, "");
        });
    }

    fn live(&mut self, ui: &mut Ui, _scene: &mut Scene, room: &RoomView) {
        if let Some(status) = room.status::<Status>() {
            self.live.show(ui, &self.setup, status);
        }
    }

    fn home(&mut self, ui: &mut Ui, scene: &mut Scene) {
        // With two consoles picked, the next room would have no seat for a guest.
        self.setup.pick(1, None, "");
        if ui.link("Two on this computer").clicked() {
            self.local = true;
            scene.send(gameboy::offline_room(scene.name));
        }
    }
}

/// A drop-down list as wide as the card, known to screen readers as `label`.
fn drop_down(ui: &mut Ui, label: &str, selected: &str, entries: impl FnOnce(&mut Ui)) {
    let list = ComboBox::from_id_salt(label).width(ui.available_width()).height(320.0).truncate();
    let response = list.selected_text(selected).show_ui(ui, entries).response;
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_label(label));
}
