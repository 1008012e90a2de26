//! A Kaillera emulator's games, of which there may be tens of thousands.

use std::sync::{Arc, Weak};

use egui::{Button, ScrollArea, Ui};
use farcouch_dropin::protocol::Down;

use crate::dropin::{Plug, Setup};
use crate::text::inert;
use crate::ui::theme::CONTROL_HEIGHT;
use crate::ui::widgets;

const ROWS_SHOWN: f32 = 4.5;

#[derive(Default)]
pub struct GameList {
    search: String,
    /// The games that hold `search`, and whose list they are from.
    found: Vec<usize>,
    searched: Weak<Plug>,
}

impl GameList {
    pub fn show(&mut self, ui: &mut Ui, plug: &Arc<Plug>, setup: &Setup) {
        let (games, label) = (&plug.hello.games, "Search your games");
        let field = widgets::add_field(ui, label, widgets::field(&mut self.search, label));
        if field.changed() || self.searched.as_ptr() != Arc::as_ptr(plug) {
            let search = self.search.to_lowercase();
            let holds = |&game: &usize| games[game].to_lowercase().contains(&search);
            self.found = (0..games.len()).filter(holds).collect();
            self.searched = Arc::downgrade(plug);
        }
        let title = setup.choices().title;
        let list = ScrollArea::vertical().id_salt("games").max_height(CONTROL_HEIGHT * ROWS_SHOWN);
        list.auto_shrink([false, true]).show_rows(
            ui,
            CONTROL_HEIGHT,
            self.found.len(),
            |ui, rows| {
                for &game in &self.found[rows] {
                    let row =
                        Button::selectable(games[game] == title, inert(&games[game])).truncate();
                    let row = ui.add(row.min_size(egui::vec2(0.0, CONTROL_HEIGHT)));
                    if row.clicked() {
                        setup.choose(|choices| choices.title = games[game].clone());
                    }
                    row.context_menu(|ui| {
                        if ui.button("Ask the emulator about it").clicked() {
                            plug.send(&Down::Describe(game));
                        }
                    });
                }
            },
        );
    }
}
