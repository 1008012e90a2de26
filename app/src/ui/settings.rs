//! The settings screen.

use std::path::Path;

use egui::Ui;
use farcouch_net::room::MAX_NAME;

use super::{Panels, widgets};
use crate::settings::{Settings, Theme};

pub fn show(ui: &mut Ui, settings: &mut Settings, folder: &Path, panels: &mut Panels) {
    widgets::page(ui, 680.0, |ui| {
        widgets::card(ui, "You", |ui| {
            setting(ui, "Name", |ui| name_field(ui, &mut settings.name, 260.0));
            setting(ui, "Theme", |ui| {
                for (theme, name) in [
                    (Theme::System, "Like the desktop"),
                    (Theme::Dark, "Dark"),
                    (Theme::Light, "Light"),
                ] {
                    ui.selectable_value(&mut settings.theme, theme, name);
                }
            });
        });
        widgets::gutter(ui);
        widgets::card(ui, "Network", |ui| {
            setting(ui, "UDP port", |ui| port(ui, &mut settings.port));
            widgets::hint(
                ui,
                "Everything in a room goes over this one port. Fix it if your firewall needs a number.",
            );
        });
        widgets::gutter(ui);
        for panel in panels.all() {
            panel.settings(ui);
        }
        widgets::card(ui, "About", |ui| {
            ui.label(concat!(
                "Farcouch ",
                env!("CARGO_PKG_VERSION"),
                ", under the MIT or Apache 2.0 licence."
            ));
            ui.collapsing("Where your settings and key are kept", |ui| {
                ui.add(egui::Label::new(folder.display().to_string()).wrap().selectable(true));
            });
        });
    });
}

pub fn name_field(ui: &mut Ui, name: &mut String, width: f32) {
    widgets::add_field(
        ui,
        "Your name",
        widgets::field(name, "Your name").char_limit(MAX_NAME).desired_width(width),
    );
}

fn setting(ui: &mut Ui, name: &str, controls: impl FnOnce(&mut Ui)) {
    widgets::row(ui, |ui| {
        let label = ui.label(name);
        ui.add_space(100.0 - label.rect.width());
        controls(ui);
    });
}

fn port(ui: &mut Ui, port: &mut u16) {
    /// Offered when the player first fixes the port.
    const USUAL: u16 = 27320;
    if ui.selectable_label(*port == 0, "Any").clicked() {
        *port = 0;
    }
    if ui.selectable_label(*port != 0, "Fixed").clicked() && *port == 0 {
        *port = USUAL;
    }
    if *port != 0 {
        let number =
            ui.add(egui::DragValue::new(port).range(1024..=u16::MAX).update_while_editing(false));
        ui.ctx().accesskit_node_builder(number.id, |node| node.set_label("UDP port"));
    }
}
