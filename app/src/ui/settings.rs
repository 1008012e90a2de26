//! The settings screen.

use std::path::Path;

use egui::Ui;
use farcouch_net::reach::Reveal;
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
        widgets::card(ui, "Network", |ui| network(ui, settings));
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

/// Which of the player's hubs our rooms are opened on.
pub fn hub_choice(ui: &mut Ui, settings: &mut Settings) {
    if settings.hubs.is_empty() {
        return;
    }
    setting(ui, "Host through", |ui| {
        let list =
            egui::ComboBox::from_id_salt("hub").width(ui.available_width().min(260.0)).truncate();
        let list =
            list.selected_text(settings.hub.as_deref().unwrap_or("No hub")).show_ui(ui, |ui| {
                ui.selectable_value(&mut settings.hub, None, "No hub");
                for hub in &settings.hubs {
                    ui.selectable_value(&mut settings.hub, Some(hub.name().into()), hub.name());
                }
            });
        ui.ctx().accesskit_node_builder(list.response.id, |node| node.set_label("Host through"));
    });
}

fn network(ui: &mut Ui, settings: &mut Settings) {
    ui.checkbox(&mut settings.lan_only, "LAN only");
    widgets::hint(
        ui,
        "Contact only the other players, and a hub if you choose one. Otherwise hosting and joining also ask your router and two public STUN servers.",
    );
    let mut dht = settings.dht == Some(true);
    if ui.add_enabled(!settings.lan_only, egui::Checkbox::new(&mut dht, "Use the DHT")).changed() {
        settings.dht = Some(dht);
    }
    widgets::hint(
        ui,
        "Spares guests the reply code. It is BitTorrent's public directory: strangers in it see your address, but can read nothing.",
    );
    hub_choice(ui, settings);
    setting(ui, "Your address", |ui| {
        for (reveal, name) in [
            (Reveal::Nobody, "Always hidden"),
            (Reveal::Invited, "Hidden in public rooms"),
            (Reveal::Anyone, "Never hidden"),
        ] {
            ui.selectable_value(&mut settings.reveal, reveal, name);
        }
    });
    widgets::hint(
        ui,
        "While it is hidden, everything goes through the room's hub, which is slower than a direct path.",
    );
    setting(ui, "UDP port", |ui| port(ui, &mut settings.port));
    widgets::hint(
        ui,
        "Everything in a room goes over this one port. Fix it if you forward it in your router, or your firewall needs a number.",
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
