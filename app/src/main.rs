//! Farcouch's window.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

use std::net::IpAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use farcouch::cli::{Context, Output};
use farcouch::rollback::Tool;
use farcouch::store::Store;
use farcouch::ui::Window;
use farcouch_net::Network;

/// Netplay for PSP ad hoc, the Game Boy link cable and emulated games. See also farcouch-cli
#[derive(Parser)]
#[command(name = "farcouch", version)]
struct Arguments {
    /// Keep settings, identity, logs and replays here
    #[arg(long, global = true, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Listen on this address instead of all
    #[arg(long, value_name = "IP")]
    listen: Option<IpAddr>,
    #[command(subcommand)]
    tool: Option<Tool>,
}

fn main() -> ExitCode {
    let Arguments { data_dir, listen, tool } = Arguments::parse();
    let outcome = match tool {
        Some(Tool::CoreHost) => return farcouch::rollback::serve_core(),
        Some(tool) => {
            Context::open(data_dir, Output::new(false)).and_then(|context| tool.run(&context))
        }
        None => open_window(data_dir, listen),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn open_window(data_dir: Option<PathBuf>, ip: Option<IpAddr>) -> anyhow::Result<()> {
    let store = Store::open(data_dir)?;
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("farcouch")
        .with_inner_size([1060.0, 720.0])
        .with_min_inner_size([900.0, 600.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let create: eframe::AppCreator = Box::new(|creation| {
        Ok(Box::new(Window::new(&creation.egui_ctx, store, move |port| Network::Udp { ip, port })?))
    });
    eframe::run_native("Farcouch", options, create).map_err(|error| {
        let cause = match error {
            eframe::Error::WinitEventLoop(_) => "there is no display".into(),
            other => other.to_string(),
        };
        anyhow::anyhow!(
            "Farcouch cannot open its window: {cause}. `farcouch-cli demo` runs without one."
        )
    })
}
