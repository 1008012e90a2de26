//! The folder that holds what Farcouch keeps, and how its files are written.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use data_encoding::BASE64;
use farcouch_net::Identity;
use farcouch_net::system::create_atomically;
pub use farcouch_net::system::write_atomically;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::settings::Settings;
use crate::text;

const SETTINGS: Format = Format { file: "settings.toml", version: 1 };
const IDENTITY: Format = Format { file: "identity.toml", version: 1 };

struct Format {
    file: &'static str,
    version: i64,
}

#[derive(Serialize, Deserialize)]
struct SavedKey {
    /// PKCS #8, in Base64.
    private_key: String,
}

/// A file that a later release wrote. It is neither read nor replaced.
#[derive(Debug, thiserror::Error)]
#[error("{} is from a newer Farcouch, and is left as it is. Update this copy to use it", .0.display())]
struct TooNew(PathBuf);

/// Farcouch's folder.
#[derive(Clone, Debug)]
pub struct Store {
    dir: PathBuf,
}

impl Store {
    /// Opens `dir`, or else the system's usual place, and creates it if need be.
    pub fn open(dir: Option<PathBuf>) -> anyhow::Result<Self> {
        let dir = dir
            .or_else(farcouch_dropin::contact::usual_folder)
            .context("There is no home folder. Name one with --data-dir")?;
        std::fs::create_dir_all(&dir)
            .with_context(|| format!("The folder {} cannot be made", dir.display()))?;
        Ok(Self { dir })
    }

    /// Where it is.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The saved settings. If they cannot be used, the defaults, and a sentence added to `problems`.
    pub fn settings(&self, problems: &mut Vec<String>) -> Settings {
        self.load(&SETTINGS, |settings: Settings| settings.checked(), problems).unwrap_or_default()
    }

    /// Replaces the saved settings, unless what is there could not be read.
    pub fn save_settings(&self, settings: &Settings) -> anyhow::Result<()> {
        self.read::<Settings>(&SETTINGS)?;
        let path = self.dir.join(SETTINGS.file);
        write_atomically(&path, render(&SETTINGS, settings)?.as_bytes())
            .with_context(|| format!("{} cannot be written", path.display()))
    }

    /// The player's key, made on first use. If it cannot be saved, it serves for this run.
    pub fn identity(&self, problems: &mut Vec<String>) -> Identity {
        let decode = |saved: SavedKey| {
            Ok(Identity::from_pkcs8(&BASE64.decode(saved.private_key.as_bytes())?)?)
        };
        self.load(&IDENTITY, decode, problems).unwrap_or_else(|| {
            let identity = Identity::generate();
            let path = self.dir.join(IDENTITY.file);
            let saved =
                render(&IDENTITY, &SavedKey { private_key: BASE64.encode(identity.pkcs8()) })
                    .and_then(|text| Ok(create_atomically(&path, text.as_bytes())?));
            // Another copy that started with us may have won, and then its key is the saved one.
            if let Some(error) = saved.err().filter(|_| !path.exists()) {
                problems
                    .push(format!("Your key cannot be saved as {}: {error:#}.", path.display()));
            }
            identity
        })
    }

    /// A damaged file is moved aside, so that nothing is ever written over it.
    fn load<T: DeserializeOwned, U>(
        &self,
        format: &Format,
        check: impl FnOnce(T) -> anyhow::Result<U>,
        problems: &mut Vec<String>,
    ) -> Option<U> {
        let error = match self.read(format).and_then(|found| found.map(check).transpose()) {
            Ok(value) => return value,
            Err(error) => error,
        };
        let is_damage = !error.is::<TooNew>() && !error.is::<io::Error>();
        problems.push(match is_damage.then(|| self.keep_aside(format.file)) {
            Some(Ok(kept)) => format!(
                "{} cannot be used: {error:#}. It is kept as {}.",
                format.file,
                kept.display()
            ),
            _ => format!("{error:#}."),
        });
        None
    }

    fn read<T: DeserializeOwned>(&self, format: &Format) -> anyhow::Result<Option<T>> {
        let path = self.dir.join(format.file);
        if !path.try_exists()? {
            return Ok(None);
        }
        let text = text::read(&path)?;
        let mut table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let line = error.span().map_or(1, |span| {
                text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1
            });
            anyhow::anyhow!("line {line}: {}", error.message())
        })?;
        match table.remove("version") {
            Some(toml::Value::Integer(version)) if version > format.version => bail!(TooNew(path)),
            None | Some(toml::Value::Integer(_)) => {}
            Some(other) => bail!("its version, {other}, is not a whole number"),
        }
        let explain = |error: toml::de::Error| {
            anyhow::anyhow!("{}", error.to_string().trim().replace('\n', " "))
        };
        Ok(Some(table.try_into().map_err(explain)?))
    }

    fn keep_aside(&self, file: &str) -> io::Result<PathBuf> {
        let prefix = format!("{file}.damaged-");
        let kept = tempfile::Builder::new()
            .prefix(&prefix)
            .tempfile_in(&self.dir)?
            .into_temp_path()
            .keep()?;
        std::fs::rename(self.dir.join(file), &kept)?;
        Ok(kept)
    }
}

fn render(format: &Format, value: &impl Serialize) -> anyhow::Result<String> {
    Ok(format!("version = {}\n{}", format.version, toml::to_string(value)?))
}
