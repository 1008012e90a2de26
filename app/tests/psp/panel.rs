//! The PSP panel, driven by its labels.

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use farcouch::psp::{Choices, Places, Setup};
use farcouch::ui::psp::Panel;
use farcouch::ui::{KindPanel, Scene, theme};
use farcouch_net::client::RoomView;
use farcouch_net::psp::{Freshness, Handover, ReplicaStatus, Status};
use farcouch_net::room::Member;
use farcouch_net::{Kind, MemberId, Roster, View, session};

use crate::memory_stick::{FRESH, MemoryStick};
use crate::setting_up::set_up;

const GUEST: MemberId = MemberId(1);

#[test]
fn set_up_shows_its_changes_first_and_offers_the_way_back() {
    let stick = MemoryStick::with(FRESH);
    let mut screen = screen(stick.setup(), room(MemberId::HOST));
    click(&mut screen, "Set up PPSSPP…");
    screen.get_by_label("adhoc.example.org");
    screen.get_by_label("Auto");
    assert_eq!(stick.read("ppsspp.ini"), FRESH);

    click(&mut screen, "Set up PPSSPP");
    assert_eq!(stick.read("ppsspp.ini"), set_up(FRESH));
    click(&mut screen, "Launch PPSSPP");
    screen.get_by_label_contains("program was not found");
    click(&mut screen, "Restore its earlier settings");
    assert_eq!(stick.read("ppsspp.ini"), FRESH);
}

#[test]
fn when_ppsspp_is_not_found_its_place_can_be_typed() {
    let stick = MemoryStick::with(FRESH);
    let setup = Setup::looking_in(Places::default(), Choices::default(), stick.0.path());
    let mut screen = screen(setup, room(GUEST));
    click(&mut screen, "Find PPSSPP…");
    click(&mut screen, "PPSSPP's settings (ppsspp.ini)");
    screen
        .get_by_label("PPSSPP's settings (ppsspp.ini)")
        .type_text(&format!(" \"{}\"", stick.0.path().display()));
    screen.key_press(egui::Key::Enter);
    screen.run_steps(4);
    screen.get_by_label("adhoc.example.org");
}

#[test]
fn only_the_host_has_the_tick_box() {
    let stick = MemoryStick::with(FRESH);
    let setup = stick.setup();
    click(&mut screen(setup.clone(), room(MemberId::HOST)), "Start together");
    assert!(setup.settings().start_together);
    assert!(screen(setup, room(GUEST)).query_by_label("Start together").is_none());
}

#[test]
fn a_replica_has_a_row_with_its_age_and_stale_share() {
    let (sent_at, allowance) = (Instant::now(), Duration::from_millis(42));
    let (mut freshness, now) = (Freshness::default(), sent_at + allowance);
    for number in [1, 2, 4] {
        freshness.record(now, Handover { number, sent_at, allowance });
    }
    freshness.sample(now);
    let status =
        Status { replicas: vec![ReplicaStatus::new(GUEST, &freshness, now)], ..Status::default() };
    let room = RoomView { status: Some(session::Status::new(status)), ..room(MemberId::HOST) };
    let stick = MemoryStick::with(FRESH);
    let screen = screen(stick.setup(), room);
    screen.get_by_label("Sam's replica");
    screen.get_by_label("42 ms old · 25.0% stale");
}

fn room(me: MemberId) -> RoomView {
    let members = vec![Member::new(MemberId::HOST, "Kim"), Member::new(GUEST, "Sam")];
    RoomView::new(me, Arc::new(Roster::new(Kind::Psp, members)))
}

fn screen(setup: Setup, room: RoomView) -> Harness<'static> {
    setup.refresh();
    let (mut panel, mut themed) = (Panel::new(setup), false);
    let mut screen = Harness::new_ui(move |ui| {
        if !std::mem::replace(&mut themed, true) {
            return theme::install(ui.ctx());
        }
        let mut scene = Scene { view: &View::default(), name: "Kim", commands: Vec::new() };
        panel.setup(ui, &mut scene, &room);
        panel.live(ui, &mut scene, &room);
    });
    screen.run_steps(2);
    screen
}

fn click(screen: &mut Harness, label: &str) {
    screen.get_by_label(label).click();
    screen.run_steps(4);
}
