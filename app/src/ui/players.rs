//! The list of a room's members.

use egui::{Label, RichText, Ui};
use farcouch_net::client::RoomView;
use farcouch_net::room::{Member, Obstacle};
use farcouch_net::{Command, MemberId};

use super::theme::{icon, palette};
use super::widgets::{self, Mark};
use super::{Scene, links};
use crate::text::inert;

pub fn show(ui: &mut Ui, scene: &mut Scene, room: &RoomView) {
    let roster = &room.roster;
    widgets::card(ui, &format!("Players · {} of {}", roster.members.len(), roster.seats()), |ui| {
        for member in &roster.members {
            ui.push_id(member.id, |ui| row(ui, scene, room, member));
        }
        if room.is_host() {
            let mut listed = roster.listed;
            let tick = ui.checkbox(&mut listed, "List this room nearby");
            if tick
                .on_hover_text(
                    "Anyone on your network can see the room and ask you to let them in.",
                )
                .changed()
            {
                scene.send(Command::SetListed(listed));
            }
        }
    });
}

fn row(ui: &mut Ui, scene: &mut Scene, room: &RoomView, member: &Member) {
    let roster = &room.roster;
    let peer = room.peers.get(&member.id);
    let (mark, state) = match roster.obstacle(member) {
        _ if peer.is_some_and(|peer| peer.silent) => (Mark::Failed, "not answering".into()),
        Some(obstacle @ Obstacle::Differs { .. }) => (Mark::Failed, obstacle.to_string()),
        Some(obstacle) => (Mark::Waiting, obstacle.to_string()),
        None if !member.wants_to_play => (Mark::Waiting, "not ready".into()),
        None if roster.is_watching(member) => (Mark::Done, "watching".into()),
        None if roster.round.is_some() => (Mark::Done, "playing".into()),
        None => (Mark::Done, "ready".into()),
    };
    let roles = [
        (member.id == room.me).then_some("you"),
        (member.id == MemberId::HOST).then_some("host"),
        peer.map(|peer| if peer.direct { "direct" } else { "through the host" }),
    ];
    let details = roles.into_iter().flatten().chain([&*state]).collect::<Vec<_>>().join(" · ");

    ui.spacing_mut().item_spacing.y = 0.0;
    egui::Sides::new().shrink_left().truncate().show(
        ui,
        |ui| {
            widgets::mark(ui, mark);
            ui.add(Label::new(widgets::strong(&member.name)).truncate());
        },
        |ui| {
            let Some(peer) = peer else { return };
            if room.is_host() {
                let more =
                    widgets::icon_button(ui, icon::MORE, &format!("More for {}", member.name));
                egui::Popup::menu(&more).show(|ui| {
                    if ui.button("Remove from the room").clicked() {
                        scene.send(Command::Kick(member.id));
                    }
                });
            }
            let colours = palette(ui);
            ui.label(RichText::new(links::round_trip(peer)).color(if peer.silent {
                colours.bad
            } else {
                colours.text
            }));
        },
    );
    ui.horizontal_top(|ui| {
        ui.add_space(24.0);
        widgets::hint(ui, inert(&details));
    });
}
