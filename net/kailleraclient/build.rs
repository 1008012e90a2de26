//! Adds the decorated names that 32-bit Windows emulators look up.

use std::path::Path;
use std::{env, fs, io};

/// Each export, and the bytes of its arguments.
const EXPORTS: [(&str, u8); 8] = [
    ("kailleraChatSend", 4),
    ("kailleraEndGame", 0),
    ("kailleraGetVersion", 4),
    ("kailleraInit", 0),
    ("kailleraModifyPlayValues", 8),
    ("kailleraSelectServerDialog", 4),
    ("kailleraSetInfos", 4),
    ("kailleraShutdown", 0),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var(name).map_err(io::Error::other);
    match &*variable("TARGET")? {
        "i686-pc-windows-gnu" => {
            let lines = EXPORTS.map(|(name, size)| format!("_{name}@{size} = {name}@{size}\n"));
            let file = Path::new(&variable("OUT_DIR")?).join("decorated.def");
            fs::write(&file, format!("EXPORTS\n{}", lines.concat()))?;
            println!("cargo::rustc-cdylib-link-arg={}", file.display());
        }
        "i686-pc-windows-msvc" => {
            for (name, size) in EXPORTS {
                println!("cargo::rustc-cdylib-link-arg=/EXPORT:_{name}@{size}");
            }
        }
        _ => {}
    }
    Ok(())
}
