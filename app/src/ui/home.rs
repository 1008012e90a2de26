//! The home screen: host, join, or try the demo.

use egui::{Align, Label, Layout, RichText, Ui, vec2};
use farcouch_net::client::Profile;
use farcouch_net::room::{InviteError, StartRule};
use farcouch_net::{Command, Invite, Kind, NearbyRoom};

use super::theme::{CONTROL_HEIGHT, GUTTER, bold, icon, palette};
use super::{Panels, Scene, widgets};

/// The kinds, with their icons and what each is for.
const KINDS: [(Kind, &str, &str); 3] = [
    (Kind::Psp, icon::WIRELESS, "Ad hoc and game mode in PPSSPP, for up to 16 players."),
    (
        Kind::GameBoy,
        icon::CABLE,
        "A link cable over the internet, for a real console or an emulator.",
    ),
    (Kind::Rollback, icon::JOYSTICK, "Rollback netplay for any game that a libretro core runs."),
];

#[derive(Default)]
pub struct HomeScreen {
    invite: String,
    invite_shown: bool,
    refusal: Option<InviteError>,
}

impl HomeScreen {
    /// Says whether the demo was asked for.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        panels: &mut Panels,
        profile: &Profile,
        look_nearby: &mut bool,
    ) -> bool {
        let mut demo = false;
        widgets::page(ui, 1040.0, |ui| {
            ui.scope(|ui| {
                ui.spacing_mut().item_spacing.x = GUTTER;
                ui.columns_const::<3, _>(|columns| {
                    for (ui, (kind, icon, purpose)) in columns.iter_mut().zip(KINDS) {
                        ui.spacing_mut().item_spacing.x = 8.0;
                        kind_card(ui, kind, icon, purpose, |ui| {
                            let host = widgets::primary(ui, "Host");
                            ui.ctx().accesskit_node_builder(host.id, |node| {
                                node.set_label(format!("Host {kind}"))
                            });
                            if host.clicked() {
                                scene.send(Command::Host {
                                    kind,
                                    rule: StartRule::EveryoneReady,
                                    profile: profile.clone(),
                                });
                            }
                            panels.of(kind).home(ui, scene);
                        });
                    }
                });
            });
            widgets::gutter(ui);
            widgets::card(ui, "Join", |ui| self.join(ui, scene, profile));
            widgets::gutter(ui);
            widgets::card(ui, "", |ui| nearby(ui, scene, profile, look_nearby));
            widgets::gutter(ui);
            widgets::row(ui, |ui| {
                ui.add_space(widgets::CARD_PADDING.into());
                ui.weak("Nothing plugged in?");
                demo = widgets::button(ui, icon::PLAY, "Try the demo").clicked();
            });
        });
        demo
    }

    fn join(&mut self, ui: &mut Ui, scene: &mut Scene, profile: &Profile) {
        let pasted = ui.input(|input| {
            input.events.iter().find_map(|event| {
                if let egui::Event::Paste(text) = event { Some(text.clone()) } else { None }
            })
        });
        let nothing_has_focus = ui.memory(|memory| memory.focused().is_none());
        let mut asked = false;
        widgets::row(ui, |ui| {
            let field =
                widgets::field(&mut self.invite, "Paste an invite").password(!self.invite_shown);
            let field =
                widgets::add_field(ui, "Invite", field.desired_width(ui.available_width() - 122.0));
            if field.changed() {
                self.refusal = None;
            }
            // One paste is enough, wherever the pointer is. What an earlier one left must not spoil it.
            if let Some(pasted) = pasted.filter(|_| field.has_focus() || nothing_has_focus) {
                if nothing_has_focus || pasted.parse::<Invite>() != Err(InviteError::NotAnInvite) {
                    self.invite = pasted;
                }
                asked = true;
            }
            widgets::reveal(ui, &mut self.invite_shown, "the invite");
            asked |= widgets::primary(ui, "Join").clicked() || widgets::entered(&field);
        });
        if asked {
            let invite = self.invite.parse();
            self.refusal = invite.as_ref().err().copied();
            scene
                .commands
                .extend(invite.map(|invite| Command::Join { invite, profile: profile.clone() }));
        }
        if let Some(refusal) = self.refusal {
            widgets::marked(ui, widgets::Mark::Failed, refusal.to_string());
        }
    }
}

fn kind_card(ui: &mut Ui, kind: Kind, icon: &str, purpose: &str, buttons: impl FnOnce(&mut Ui)) {
    ui.with_layout(Layout::top_down(Align::Min), |ui| {
        widgets::card(ui, "", |ui| {
            let colours = palette(ui);
            let (tile, _) = ui.allocate_exact_size(vec2(48.0, 48.0), egui::Sense::hover());
            ui.painter().rect_filled(tile, 12, colours.card.lerp_to_gamma(colours.accent, 0.16));
            ui.painter().text(
                tile.center(),
                egui::Align2::CENTER_CENTER,
                icon,
                bold(28.0),
                colours.accent,
            );
            ui.heading(kind.to_string());
            ui.scope(|ui| {
                ui.set_min_height(44.0);
                ui.weak(purpose);
            });
            widgets::row(ui, buttons);
        });
    });
}

fn nearby(ui: &mut Ui, scene: &mut Scene, profile: &Profile, looking: &mut bool) {
    egui::Sides::new().show(
        ui,
        |ui| widgets::section(ui, "Rooms nearby"),
        |ui| {
            if ui.checkbox(looking, "Look on my network").changed() {
                scene.send(Command::LookNearby(looking.then(|| profile.network.clone())));
            }
        },
    );
    if scene.view.nearby.is_empty() {
        ui.weak(if *looking {
            "None yet. A host on your network can tick \"List this room nearby\"."
        } else {
            "Rooms on the same network can be joined without an invite."
        });
    }
    for NearbyRoom { host, game, members, seats, knock, .. } in &scene.view.nearby {
        egui::Sides::new().height(CONTROL_HEIGHT).shrink_left().truncate().show(
            ui,
            |ui| {
                ui.label(RichText::new(icon::BROADCAST).size(18.0).color(palette(ui).accent));
                ui.add(Label::new(widgets::strong(format!("{host}'s room"))).truncate());
                ui.add(Label::new(RichText::new(game).weak()).truncate());
            },
            |ui| {
                if ui.add_enabled(members < seats, egui::Button::new("Ask to join")).clicked() {
                    scene.send(Command::Join { invite: knock.clone(), profile: profile.clone() });
                }
                ui.weak(format!("{members} of {seats}"));
            },
        );
    }
}

/// Shown instead of the home screen while a room is being entered.
pub fn joining(ui: &mut Ui, scene: &mut Scene, title: &str, explanation: &str) {
    widgets::page(ui, 440.0, |ui| {
        ui.add_space(ui.available_height() * 0.25);
        widgets::card(ui, "", |ui| {
            ui.heading(title);
            ui.weak(explanation);
            if ui.button("Cancel").clicked()
                || ui.input(|input| input.key_pressed(egui::Key::Escape))
            {
                scene.send(Command::Leave);
            }
        });
    });
}
