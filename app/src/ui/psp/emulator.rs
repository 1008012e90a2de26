//! Where PPSSPP is, what set-up will change in it, and the way back.

use std::time::Duration;

use egui::{Grid, Label, RichText, ScrollArea, Ui};

use crate::psp::{Change, SettingsFolder, Setup};
use crate::text::inert;
use crate::ui::file_field::FileField;
use crate::ui::theme::icon;
use crate::ui::widgets::{self, Mark};

pub struct EmulatorForm {
    setup: Setup,
    settings_field: FileField,
    program_field: FileField,
    /// Why the player's last request failed.
    failure: Option<String>,
}

impl EmulatorForm {
    pub fn new(setup: Setup) -> Self {
        Self {
            setup,
            settings_field: FileField::default(),
            program_field: FileField::default(),
            failure: None,
        }
    }

    /// Returns whether PPSSPP has just been set up.
    pub fn show(&mut self, ui: &mut Ui) -> bool {
        // PPSSPP's files change without our being told.
        ui.ctx().request_repaint_after(Duration::from_millis(500));
        let survey = self.setup.survey();
        let folder = survey.folder();
        let settings = folder.as_ref().ok().map(|folder| folder.path());
        let chosen = [
            self.settings_field.show(ui, "PPSSPP's settings (ppsspp.ini)", settings, &["ini"]),
            self.program_field.show(ui, "PPSSPP's program", survey.program.as_deref(), &[]),
        ];
        for path in chosen.into_iter().flatten() {
            self.attempt(|setup| setup.choose(&path));
        }
        ui.add_space(4.0);

        let changes = folder.as_ref().map(|folder| folder.changes()).unwrap_or_default();
        match &folder {
            Err(error) => widgets::marked(ui, Mark::Next, inert(&format!("{error:#}."))),
            Ok(_) if changes.is_empty() => {
                widgets::marked(ui, Mark::Done, "PPSSPP is set up for Farcouch.")
            }
            Ok(_) => list(ui, changes),
        }
        if let Some(failure) = &self.failure {
            widgets::marked(ui, Mark::Failed, inert(failure));
        }
        self.buttons(ui, !changes.is_empty(), folder.is_ok_and(SettingsFolder::has_backup))
    }

    /// Does `request`, keeps the reason if it fails, and returns whether it worked.
    pub fn attempt(&mut self, request: impl FnOnce(&Setup) -> anyhow::Result<()>) -> bool {
        self.failure = request(&self.setup).err().map(|error| format!("{error:#}."));
        self.failure.is_none()
    }

    fn buttons(&mut self, ui: &mut Ui, can_set_up: bool, can_restore: bool) -> bool {
        (can_set_up || can_restore)
            && widgets::row(ui, |ui| {
                let done = can_set_up
                    && widgets::primary(ui, "Set up PPSSPP").clicked()
                    && self.attempt(Setup::set_up);
                if can_restore
                    && widgets::button(ui, icon::BACK, "Restore its earlier settings").clicked()
                {
                    self.attempt(Setup::restore);
                }
                done
            })
    }
}

fn list(ui: &mut Ui, changes: &[Change]) {
    ScrollArea::vertical().id_salt("changes").max_height(230.0).auto_shrink([false, true]).show(
        ui,
        |ui| {
            Grid::new("changes").min_row_height(18.0).spacing([32.0, 4.0]).show(ui, |ui| {
                for (index, Change { game, need, old }) in changes.iter().enumerate() {
                    if index == 0 || changes[index - 1].game != *game {
                        let title = game.as_ref().map_or("Network settings".into(), |game| {
                            format!("{}'s own settings", inert(game))
                        });
                        for heading in [&title, "Now", "After set-up"] {
                            widgets::section(ui, heading);
                        }
                        ui.end_row();
                    }
                    ui.label(need.label).on_hover_text(need.key);
                    ui.add(Label::new(
                        RichText::new(inert(
                            old.as_deref().map_or("Default", |old| need.in_words(old)),
                        ))
                        .weak(),
                    ));
                    ui.label(widgets::strong(need.in_words(need.value)));
                    ui.end_row();
                }
            });
        },
    );
    widgets::hint(
        ui,
        "Nothing else changes, your MAC address included. A backup is kept beside each file.",
    );
}
