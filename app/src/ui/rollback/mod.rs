//! The parts of the window that belong to emulated games.

mod chooser;
mod controls;
mod figures;
mod keyboard;
mod netplay;
mod offline;
mod picture;

use egui::Ui;
use farcouch_net::client::RoomView;
use farcouch_net::{Kind, View};

use self::chooser::Chooser;
use self::controls::ControlsEditor;
use self::netplay::MatchScreen;
use self::offline::{OfflineScreen, Purpose};
use super::theme::icon;
use super::{KindPanel, Scene, widgets};
use crate::rollback::{Setup, Status};

/// Draws them.
pub struct Panel {
    setup: Setup,
    chooser: Chooser,
    controls: ControlsEditor,
    game: Option<MatchScreen>,
    offline: Option<OfflineScreen>,
}

impl Panel {
    /// A panel that changes `setup`.
    pub fn new(setup: Setup) -> Self {
        Self {
            setup,
            chooser: Chooser::default(),
            controls: ControlsEditor::default(),
            game: None,
            offline: None,
        }
    }

    fn guest_choices(&self, ui: &mut Ui, asks_trust: bool) {
        let mut part = self.setup.part();
        ui.checkbox(&mut part.spectating, "Watch instead of playing");
        if asks_trust {
            ui.checkbox(&mut part.trusts_host, "Load this host's state");
            widgets::hint(
                ui,
                "Anyone can list a room. Its host's state is fed to your core, and a crafted one could take the core over.",
            );
        }
        self.setup.set_part(part);
    }
}

impl KindPanel for Panel {
    fn setup(&mut self, ui: &mut Ui, _: &mut Scene, room: &RoomView) {
        if let Some(game) = &mut self.game {
            game.shows_room &= !widgets::button(ui, icon::PLAY, "Back to the game").clicked();
            return;
        }
        self.chooser.files(ui, &self.setup);
        if let Some(Status::Lobby { emulator, asks_trust }) = room.status() {
            let hosts = room.roster.offer().filter(|_| !room.is_host());
            self.chooser.options(ui, &self.setup, emulator.as_ref(), hosts);
            self.controls.button(ui, &self.setup);
            if !room.is_host() {
                self.guest_choices(ui, *asks_trust);
            }
        }
    }

    fn live(&mut self, ui: &mut Ui, _: &mut Scene, room: &RoomView) {
        if let Some(Status::Match(live)) = room.status() {
            figures::panel(ui, room, live);
        }
    }

    fn home(&mut self, ui: &mut Ui, _: &mut Scene) {
        for (name, purpose) in [("Play alone", Purpose::Alone), ("Replays", Purpose::Replays)] {
            if ui.link(name).clicked() {
                self.offline = Some(OfflineScreen::new(purpose, &self.setup));
            }
        }
    }

    fn settings(&mut self, ui: &mut Ui) {
        widgets::card(ui, "Controls and sound of emulated games", |ui| {
            self.controls.show(ui, &self.setup)
        });
        widgets::gutter(ui);
    }

    fn take_over(&mut self, ui: &mut Ui, scene: &mut Scene) -> bool {
        let view: &View = scene.view;
        if let Some(room) =
            view.room().filter(|room| room.playing && room.roster.kind == Kind::Rollback)
        {
            let game = self.game.get_or_insert_with(|| MatchScreen::new(ui, &self.setup, view));
            return game.show(ui, scene, room);
        }
        self.game = None;
        let stays = self.offline.as_mut().map(|screen| screen.show(ui));
        if stays == Some(false) {
            self.offline = None;
        }
        stays.is_some()
    }
}
