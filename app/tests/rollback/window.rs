use std::sync::Arc;

use egui::{Event, Key};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use farcouch::rollback::Button;
use farcouch::ui::rollback::Panel;
use farcouch::ui::{KindPanel, Scene, theme};
use farcouch_net::client::Happening;
use farcouch_net::{Client, View};
use farcouch_rollback::Frame;

use crate::rig::{Machine, Room, until};

/// The kind's panel alone: its part of the room if `client` is in one, or else of the home screen.
fn panel(machine: &Machine, client: Option<Client>) -> Harness<'static> {
    let (mut panel, mut dressed) = (Panel::new(machine.setup.clone()), false);
    Harness::builder().with_size([1060.0, 720.0]).build_ui(move |ui| {
        if !std::mem::replace(&mut dressed, true) {
            return theme::install(ui.ctx());
        }
        let view: Arc<View> = client.as_ref().map(Client::view).unwrap_or_default();
        let mut scene = Scene { view: &view, name: "Sam", commands: Vec::new() };
        match view.room() {
            _ if panel.take_over(ui, &mut scene) => {}
            Some(room) => panel.setup(ui, &mut scene, room),
            None => panel.home(ui, &mut scene),
        }
        scene.commands.into_iter().for_each(|command| client.as_ref().unwrap().send(command));
    })
}

fn click(window: &mut Harness, label: &str) {
    window.run_steps(3);
    window.get_by_label(label).click();
    window.run_steps(3);
}

fn tap(window: &mut Harness, key: Key) {
    window.key_press(key);
    window.run_steps(3);
}

#[tokio::test]
async fn keys_play_the_game_except_while_chatting() {
    let room = Room::playing(&[&[], &[]]).await;
    let (host, guest) = (&room.members[0], &room.members[1]);
    room.members.iter().for_each(|member| member.machine.setup.hold(0));
    let since = guest.reach(guest.frame() + 40).await.frame;
    let mut window = panel(&guest.machine, Some(guest.seat.client.clone()));
    window.run_steps(3);
    window.get_by_label_contains("delay 2 · rolled back");

    [Key::X, Key::T, Key::Z].into_iter().for_each(|key| tap(&mut window, key));
    window.event(Event::Text("gz".into()));
    [Key::Enter, Key::ArrowLeft].into_iter().for_each(|key| tap(&mut window, key));
    let line = Happening::Chat { from: "p1".into(), text: "gz".into() };
    host.seat.client.wait_for(|view| view.log_after(0).any(|entry| entry.what == line)).await;
    host.reach(guest.frame() + 60).await;

    tap(&mut window, Key::Escape);
    click(&mut window, "End the game");
    until("the lobby", || host.live().is_none().then_some(())).await;
    let recording = host.machine.recording();
    let pads = recording
        .inputs_from(since)
        .iter()
        .map(|inputs| u16::from_le_bytes([inputs.bytes[2], inputs.bytes[3]]));
    let mut presses: Vec<_> = pads.filter(|&held| held != 0).collect();
    presses.dedup();
    assert_eq!(presses, [Button::A.bit(), Button::Left.bit()]);
}

#[test]
fn a_remapped_key_leaves_its_old_button() {
    let machine = Machine::tally(&[]);
    let mut window = panel(&machine, None);
    click(&mut window, "Play alone");
    click(&mut window, "Start key");
    [Key::T, Key::X].into_iter().for_each(|key| tap(&mut window, key));
    let keys = machine.setup.choices().bindings.keys;
    assert_eq!((keys[&Button::Start].as_str(), keys.get(&Button::A)), ("X", None));
}

#[tokio::test]
async fn a_guest_can_take_on_the_hosts_core_options() {
    let host = Machine::tally(&[]);
    let options = [("tally_speed".into(), "2".into())].into();
    host.setup.select(farcouch::rollback::Selection { options, ..host.setup.selection() });
    let room = Room::gather(crate::rig::lossy_net(), 2, [host, Machine::tally(&[])]).await;
    let guest = &room.members[1];
    guest.told("core option tally_speed").await;
    click(
        &mut panel(&guest.machine, Some(guest.seat.client.clone())),
        "Use the host's core options",
    );
    guest.reach(Frame(10)).await;
}
