//! The demo screen: the arena, the simulated link's sliders, and the real statistics.

use std::time::Duration;

use egui::{
    Align2, FontId, Key, Margin, Panel, Pos2, Rect, ScrollArea, Sense, Slider, Stroke, Ui, Vec2,
    vec2,
};
use farcouch_net::demo::{Demo, NAMES, RADIUS, Scene, Vector, WIDTH};
use farcouch_net::room::MAX_DELAY;
use farcouch_net::sim::Conditions;
use farcouch_net::{Command, psp};

use super::theme::{GUTTER, bold, palette};
use super::{links, widgets};

const OUTAGE: Duration = Duration::from_secs(3);

pub struct DemoScreen {
    demo: Demo,
    link: Knobs,
}

#[derive(Clone, Copy, PartialEq)]
struct Knobs {
    rtt_ms: u64,
    jitter_ms: u64,
    loss_percent: u8,
    delay: u8,
}

impl Knobs {
    fn conditions(self) -> Conditions {
        Conditions::new(self.rtt_ms, f64::from(self.loss_percent) / 100.0)
            .with_jitter(self.jitter_ms)
    }
}

impl DemoScreen {
    pub fn start() -> std::io::Result<Self> {
        let link = Knobs { rtt_ms: 80, jitter_ms: 10, loss_percent: 2, delay: 1 };
        Ok(Self { demo: Demo::spawn(link.conditions(), link.delay)?, link })
    }

    pub fn show(&mut self, ui: &mut Ui) {
        ui.ctx().request_repaint();
        let gutter = GUTTER as i8;
        let width = (ui.available_width() * 0.42).min(560.0);
        widgets::bare(Panel::right("statistics"), Margin { left: gutter, ..Margin::ZERO })
            .exact_size(width)
            .show(ui, |ui| {
                widgets::card(ui, "Live", |ui| {
                    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.statistics(ui))
                });
            });
        widgets::bare(Panel::bottom("link"), Margin { top: gutter, ..Margin::ZERO }).show(
            ui,
            |ui| {
                widgets::card(ui, "", |ui| self.sliders(ui));
            },
        );
        widgets::card(ui, "", |ui| {
            widgets::hint(
                ui,
                "Steer to the spark with the arrow keys or the pointer. Each dashed ring is where a bot really is.",
            );
            self.arena(ui);
        });
    }

    fn sliders(&mut self, ui: &mut Ui) {
        let before = self.link;
        let Knobs { rtt_ms, jitter_ms, loss_percent, delay } = &mut self.link;
        egui::Sides::new().show(
            ui,
            |ui| widgets::section(ui, "The simulated link"),
            |ui| {
                if ui.link("Cut it for 3 seconds").clicked() {
                    self.demo.net().black_out(OUTAGE);
                }
            },
        );
        ui.spacing_mut().item_spacing.x = 20.0;
        ui.columns_const(|[left, right]| {
            knob(left, "Round trip", &format!("{rtt_ms} ms"), Slider::new(rtt_ms, 0..=500));
            knob(left, "Jitter", &format!("{jitter_ms} ms"), Slider::new(jitter_ms, 0..=100));
            knob(right, "Loss", &format!("{loss_percent}%"), Slider::new(loss_percent, 0..=50));
            knob(right, "Frame delay", &delay.to_string(), Slider::new(delay, 0..=MAX_DELAY));
        });
        if self.link != before {
            self.demo.net().set_conditions(self.link.conditions());
            self.demo.client().inspect(|client| client.send(Command::SetDelay(self.link.delay)));
        }
    }

    fn statistics(&self, ui: &mut Ui) {
        let Some(view) = self.demo.client().map(|client| client.view()) else { return };
        let Some(room) = view.room() else { return };
        if let Some(status) = room.status::<psp::Status>() {
            super::psp::replicas(ui, &room.roster, &status.replicas);
        }
        links::show(ui, room);
    }

    fn arena(&self, ui: &mut Ui) {
        let (free, response) = ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Canvas, true, "Arena"));
        let scale = free.height().min(free.width() / WIDTH);
        let floor = Rect::from_center_size(free.center(), vec2(WIDTH, 1.0) * scale);
        let place = |position: Vector| floor.min + Vec2::from(position) * scale;
        let scene = self.demo.scene();

        // The arrow keys belong to a slider while one has the keyboard.
        if response.is_pointer_button_down_on() || ui.memory(|memory| memory.focused().is_none()) {
            response.request_focus();
        }
        let arrows = egui::EventFilter {
            horizontal_arrows: true,
            vertical_arrows: true,
            ..Default::default()
        };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
        let steering = match response.interact_pointer_pos() {
            Some(pointer) => (pointer - place(scene.seen[0].position)) / (scale * 0.1),
            None if response.has_focus() => keys(ui),
            None => Vec2::ZERO,
        };
        self.demo.steer(steering.into());
        paint(ui, floor, &scene, place);
    }
}

fn knob(ui: &mut Ui, name: &str, value: &str, slider: Slider) {
    ui.spacing_mut().item_spacing = vec2(4.0, 2.0);
    widgets::hint(ui, name);
    widgets::slider(ui, name, 54.0, value, slider);
}

fn keys(ui: &Ui) -> Vec2 {
    let held =
        |keys: [Key; 2]| f32::from(ui.input(|input| keys.iter().any(|key| input.key_down(*key))));
    vec2(
        held([Key::ArrowRight, Key::D]) - held([Key::ArrowLeft, Key::A]),
        held([Key::ArrowDown, Key::S]) - held([Key::ArrowUp, Key::W]),
    )
}

fn paint(ui: &Ui, floor: Rect, scene: &Scene, place: impl Fn(Vector) -> Pos2) {
    let (colours, painter) = (palette(ui), ui.painter_at(floor));
    let radius = RADIUS * floor.height();
    painter.rect_filled(floor, 10, colours.well);
    for (x, y) in (1..15).flat_map(|x| (1..10).map(move |y| (x, y))) {
        painter.circle_filled(place([x as f32 / 10.0, y as f32 / 10.0]), 1.0, colours.line);
    }

    let spark = place(scene.spark.position);
    let glow = if scene.seen[0].has_reached(&scene.spark) { colours.good } else { colours.warning };
    painter.circle_filled(
        spark,
        radius * (0.6 + 1.6 * scene.spark.life),
        glow.gamma_multiply(0.15),
    );
    painter.circle_filled(spark, radius * 0.5, glow);

    for (seat, name) in NAMES.into_iter().enumerate().rev() {
        let (seen, fill) = (
            place(scene.seen[seat].position),
            if seat == 0 { colours.accent } else { colours.weak },
        );
        if seat != 0 {
            let actual = place(scene.actual[seat].position);
            let ring: Vec<_> = (0..=24)
                .map(|step| {
                    actual + radius * Vec2::angled(step as f32 * std::f32::consts::TAU / 24.0)
                })
                .collect();
            painter.extend(egui::Shape::dashed_line(
                &ring,
                Stroke::new(1.2, colours.weak),
                3.0,
                3.0,
            ));
        }
        painter.circle_filled(seen, radius, fill);
        painter.text(
            seen,
            Align2::CENTER_CENTER,
            scene.seen[seat].score,
            bold(radius),
            colours.well,
        );
        painter.text(
            seen - vec2(0.0, radius + 2.0),
            Align2::CENTER_BOTTOM,
            name,
            FontId::proportional(11.0),
            fill,
        );
    }
}
