//! What the hub and the player's programs alike need of the operating system.

use std::io::{self, BufRead, Write};
use std::path::Path;

use tempfile::NamedTempFile;
use tokio::sync::mpsc;

/// Waits for Ctrl-C, or for the system to ask us to stop.
pub async fn interruption() {
    #[cfg(unix)]
    let terminated = async {
        use tokio::signal::unix::{SignalKind, signal};
        signal(SignalKind::terminate()).ok()?.recv().await
    };
    #[cfg(not(unix))]
    let terminated = std::future::ready(None::<()>);
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        Some(()) = terminated => {}
        else => std::future::pending().await,
    }
}

/// Reads standard input on a thread of its own, which a blocked read cannot keep from exiting.
pub fn input_lines() -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel(64);
    std::thread::spawn(move || {
        for line in io::stdin().lock().split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line);
            if sender
                .blocking_send(line.trim_start_matches('\u{FEFF}').trim_end_matches('\r').into())
                .is_err()
            {
                return;
            }
        }
    });
    receiver
}

/// Replaces the file at `path` so that a crash leaves either the old contents or the new. A new file
/// is readable by its owner alone; an existing one keeps its permissions, and a link to it stays one.
pub fn write_atomically(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let file = staged(&path, contents)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.persist(path)?;
    Ok(())
}

/// The same for a file that must not exist yet.
pub fn create_atomically(path: &Path, contents: &[u8]) -> io::Result<()> {
    staged(path, contents)?.persist_noclobber(path)?;
    Ok(())
}

fn staged(path: &Path, contents: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    Ok(file)
}
