//! The room screen.

use egui::{Label, Margin, Panel, RichText, ScrollArea, Ui};
use farcouch_net::client::RoomView;
use farcouch_net::{Command, Invite, Step};

use super::chat::Chat;
use super::theme::{GUTTER, icon, palette};
use super::widgets::{self, Mark};
use super::{KindPanel, Scene, links, players, readiness};
use crate::text::inert;

/// How many seconds the copy button confirms.
const CONFIRMATION: f64 = 2.0;

#[derive(Default)]
pub struct RoomScreen {
    chat: Chat,
    invite_shown: bool,
    copied_at: Option<f64>,
}

impl RoomScreen {
    pub fn header(&mut self, ui: &mut Ui, scene: &mut Scene, room: &RoomView) {
        widgets::header(
            ui,
            |ui| {
                ui.add(
                    Label::new(
                        RichText::new(format!("{}'s room", room.roster.host().name)).heading(),
                    )
                    .truncate(),
                );
                ui.add(
                    Label::new(RichText::new(inert(&room.roster.game())).size(16.0).weak())
                        .truncate(),
                );
            },
            |ui| {
                if widgets::button(
                    ui,
                    icon::LEAVE,
                    if room.is_host() { "Close the room" } else { "Leave" },
                )
                .clicked()
                {
                    scene.send(Command::Leave);
                }
                if let Some(invite) = &room.invite {
                    self.invite_buttons(ui, invite, room.roster.members.len() == 1);
                }
            },
        );
        if let Some(invite) = room.invite.as_ref().filter(|_| self.invite_shown) {
            widgets::card(ui, "", |ui| {
                ui.add(
                    Label::new(RichText::new(invite.to_string()).monospace())
                        .wrap()
                        .selectable(true),
                )
            });
        }
        for knock in &room.knocks {
            widgets::banner(
                ui,
                palette(ui).accent,
                icon::USER,
                &format!("{} asks to join from your network.", knock.name),
                |ui| {
                    let (declined, admitted) =
                        (ui.button("Decline").clicked(), widgets::primary(ui, "Let in").clicked());
                    if declined || admitted {
                        scene.send(Command::AnswerKnock { number: knock.number, admit: admitted });
                    }
                },
            );
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        room: &RoomView,
        kind: &mut dyn KindPanel,
        delay: &mut u8,
    ) {
        let gutter = GUTTER as i8;
        let width = (ui.available_width() * 0.38).clamp(350.0, 460.0);
        widgets::bare(Panel::left("own"), Margin { right: gutter, ..Margin::ZERO })
            .exact_size(width)
            .show(ui, |ui| {
                widgets::bare(Panel::bottom("readiness"), Margin { top: gutter, ..Margin::ZERO })
                    .show(ui, |ui| readiness::show(ui, scene, room, delay));
                ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                    players::show(ui, scene, room);
                    widgets::gutter(ui);
                    widgets::card(ui, "Your set-up", |ui| {
                        kind.setup(ui, scene, room);
                        checklist(ui, &room.checklist);
                    });
                });
            });
        let height = (ui.available_height() * 0.42).max(150.0);
        widgets::bare(Panel::top("chat"), Margin { bottom: gutter, ..Margin::ZERO })
            .exact_size(height)
            .show(ui, |ui| {
                widgets::card(ui, "Chat", |ui| self.chat.show(ui, scene));
            });
        widgets::card(ui, "Live", |ui| {
            ScrollArea::vertical().id_salt("live").auto_shrink(false).show(ui, |ui| {
                kind.live(ui, scene, room);
                links::show(ui, room);
            });
        });
    }

    /// Drawn from right to left. Copying leads while the host is alone.
    fn invite_buttons(&mut self, ui: &mut Ui, invite: &Invite, leads: bool) {
        let now = ui.input(|input| input.time);
        let copy = if self.copied_at.is_some_and(|at| now < at + CONFIRMATION) {
            widgets::button(ui, icon::CHECK, "Invite copied")
        } else if leads {
            widgets::primary(ui, "Copy invite")
        } else {
            widgets::button(ui, icon::COPY, "Copy invite")
        };
        if copy.clicked() {
            ui.ctx().copy_text(invite.to_string());
            self.copied_at = Some(now);
        }
        widgets::reveal(ui, &mut self.invite_shown, "the invite");
    }
}

/// The first unfinished line stands out, since it says what to do next.
fn checklist(ui: &mut Ui, steps: &[Step]) {
    let next = steps.iter().position(|step| !matches!(step, Step::Done(_)));
    for (index, step) in steps.iter().enumerate() {
        match step {
            Step::Done(text) => widgets::marked(ui, Mark::Done, inert(text)),
            Step::Failed(text) => widgets::marked(ui, Mark::Failed, inert(text)),
            Step::Todo(text) if next == Some(index) => {
                widgets::marked(ui, Mark::Next, widgets::strong(inert(text)))
            }
            Step::Todo(text) => {
                widgets::marked(ui, Mark::Waiting, RichText::new(inert(text)).weak())
            }
        }
    }
}
