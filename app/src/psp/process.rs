//! PPSSPP as a running program.

use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

/// Whether a program whose name begins with `name` is running.
pub fn is_running(name: &str) -> Result<bool> {
    let mut system = System::new().context("The running programs cannot be listed")?;
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        false,
        ProcessRefreshKind::nothing(),
    );
    Ok(system.processes().values().any(|process| {
        process.status() != ProcessStatus::Zombie
            && process.name().to_string_lossy().to_lowercase().starts_with(name)
    }))
}

/// Starts PPSSPP. It outlives the room, since the player may have a game to save.
pub fn launch(program: &Path) -> Result<()> {
    let mut command = Command::new(program);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // In our own process group, a Ctrl-C meant for the command line would end the game too.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child =
        command.spawn().with_context(|| format!("{} cannot be started", program.display()))?;
    thread::spawn(move || child.wait());
    Ok(())
}
