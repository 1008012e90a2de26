//! A path that can be picked in a dialog, typed, or dropped on the window.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use egui::Ui;

use super::theme::icon;
use super::widgets;

/// A field for one file. Typing is always offered, since a desktop may have no file dialog.
#[derive(Default)]
pub struct FileField {
    text: String,
    dialog: Dialog,
}

impl FileField {
    /// Shows `current`, and returns another path if the player has just chosen one. The dialog offers,
    /// and a drop takes, files with one of `extensions`, or any file if there are none.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        label: &str,
        current: Option<&Path>,
        extensions: &[&str],
    ) -> Option<PathBuf> {
        let typed = widgets::row(ui, |ui| {
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                if widgets::icon_button(ui, icon::FOLDER, &format!("{label}…")).clicked() {
                    let dialog = rfd::AsyncFileDialog::new().set_title(label);
                    let dialog = if extensions.is_empty() {
                        dialog
                    } else {
                        dialog.add_filter(label, extensions)
                    };
                    self.dialog.open(ui, dialog.pick_file());
                }
                let field = widgets::add_field(ui, label, widgets::field(&mut self.text, label));
                // File managers put quotes around a path that is copied.
                let typed = field
                    .lost_focus()
                    .then(|| PathBuf::from(self.text.trim().trim_matches(['"', '\''])));
                if !field.has_focus() && typed.is_none() {
                    self.text = current.map(|path| path.display().to_string()).unwrap_or_default();
                }
                typed.filter(|path| !path.as_os_str().is_empty())
            })
            .inner
        });
        let chosen =
            typed.or_else(|| self.dialog.answer()).or_else(|| take_dropped(ui, extensions));
        chosen.filter(|path| Some(path.as_path()) != current)
    }
}

/// A file dialog that does not hold up the window.
#[derive(Default)]
pub struct Dialog(Option<mpsc::Receiver<PathBuf>>);

impl Dialog {
    /// Waits for one of rfd's asynchronous dialogs on another thread.
    pub fn open(
        &mut self,
        ui: &Ui,
        dialog: impl Future<Output = Option<rfd::FileHandle>> + Send + 'static,
    ) {
        let (answer, waiting) = mpsc::channel();
        self.0 = Some(waiting);
        let context = ui.ctx().clone();
        std::thread::spawn(move || {
            if pollster::block_on(dialog).is_some_and(|file| answer.send(file.into()).is_ok()) {
                context.request_repaint();
            }
        });
    }

    /// The path that was chosen, once.
    pub fn answer(&mut self) -> Option<PathBuf> {
        self.0.as_ref()?.try_recv().ok()
    }
}

/// A file just dropped on the window, which no later field will then see.
fn take_dropped(ui: &Ui, extensions: &[&str]) -> Option<PathBuf> {
    let fits = |path: &Path| {
        let extension = path.extension().unwrap_or_default();
        extensions.is_empty()
            || extensions.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted))
    };
    ui.input_mut(|input| {
        let files = &mut input.raw.dropped_files;
        let index = files.iter().position(|file| fits(file.path()))?;
        Some(files.remove(index).path().into())
    })
}
