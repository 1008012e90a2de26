//! The ways into a room: the field for an invite, the password, and the wait for the host.

use egui::{Label, RichText, Ui};
use farcouch_net::Command;
use farcouch_net::client::Profile;
use farcouch_net::reach::ReplyCode;

use super::Scene;
use super::theme::{icon, palette};
use super::widgets::{self, Mark};
use crate::joining::read_way_in;
use crate::settings::DHT_QUESTION;

#[derive(Default)]
pub struct JoinField {
    text: String,
    shown: bool,
    refusal: Option<String>,
}

impl JoinField {
    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene, profile: &Profile) {
        let nothing_has_focus = ui.memory(|memory| memory.focused().is_none());
        let mut asked = false;
        widgets::row(ui, |ui| {
            let field = widgets::field(&mut self.text, "Paste an invite, or type a room code")
                .password(!self.shown);
            let field =
                widgets::add_field(ui, "Invite", field.desired_width(ui.available_width() - 118.0));
            if field.changed() {
                self.refusal = None;
            }
            // One paste is enough, wherever the pointer is. What an earlier one left must not spoil it.
            if let Some(pasted) =
                widgets::pasted(ui).filter(|_| field.has_focus() || nothing_has_focus)
            {
                if nothing_has_focus || read_way_in(&pasted, profile).is_ok() {
                    self.text = pasted;
                }
                asked = true;
            }
            widgets::reveal(ui, &mut self.shown, "the invite");
            asked |= widgets::primary(ui, "Join").clicked() || widgets::entered(&field);
        });
        if asked {
            let command = read_way_in(&self.text, profile);
            self.refusal = command.as_ref().err().map(ToString::to_string);
            scene.commands.extend(command);
        }
        if let Some(refusal) = &self.refusal {
            widgets::marked(ui, Mark::Failed, refusal);
        }
    }
}

/// Asks for the password that the room of `attempt` wanted, and tries again with it.
pub fn password(ui: &mut Ui, scene: &mut Scene, typed: &mut String, attempt: &Command) {
    widgets::banner(ui, palette(ui).accent, icon::USER, "Type the room's password.", |ui| {
        let clicked = widgets::primary(ui, "Try again").clicked();
        let field = widgets::add_field(
            ui,
            "Password",
            widgets::field(typed, "Password").password(true).desired_width(220.0),
        );
        let mut attempt = attempt.clone();
        if let Command::Join { profile, .. } | Command::JoinByCode { profile, .. } = &mut attempt
            && (clicked || widgets::entered(&field))
        {
            profile.password = Some(std::mem::take(typed));
            scene.send(attempt);
        }
    });
}

/// Asks for the player's consent to the DHT, and returns it once given or refused.
pub fn dht_question(ui: &mut Ui) -> Option<bool> {
    widgets::banner(ui, palette(ui).accent, icon::BROADCAST, DHT_QUESTION, |ui| {
        let (refused, allowed) =
            (ui.button("No thanks").clicked(), widgets::primary(ui, "Use the DHT").clicked());
        (refused || allowed).then_some(allowed)
    })
}

/// Shown instead of the home screen while a room is being entered.
pub fn waiting(
    ui: &mut Ui,
    scene: &mut Scene,
    title: &str,
    explanation: &str,
    reply: Option<&ReplyCode>,
) {
    widgets::page(ui, 480.0, |ui| {
        ui.add_space(ui.available_height() * 0.18);
        widgets::card(ui, "", |ui| {
            ui.heading(title);
            ui.weak(explanation);
            if reply.is_some() {
                ui.add(Label::new(RichText::new("Their router has not let you in yet. Send the host your reply code, and keep this open while they paste it.")).wrap());
            }
            widgets::row(ui, |ui| {
                if let Some(reply) = reply {
                    widgets::copy_button(ui, "reply code", true, || reply.to_string());
                }
                if ui.button("Cancel").clicked()
                    || ui.input(|input| input.key_pressed(egui::Key::Escape))
                {
                    scene.send(Command::Leave);
                }
            });
        });
    });
}
