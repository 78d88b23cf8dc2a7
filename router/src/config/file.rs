//! `router.toml` on disk: reading it, noticing that it changed, and editing it.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use base::config::Edit;
use base::files;

use super::Config;

#[derive(Clone)]
pub struct ConfigFile {
    pub home: PathBuf,
    pub path: PathBuf,
    /// Whether the person named it, so that its absence is a mistake.
    is_named: bool,
}

type Text = Result<Option<String>, String>;

/// The texts that a config was made of.
pub struct Sources {
    own: Text,
    /// Horon's `config.toml`, if it was needed.
    horons: Option<Text>,
}

impl Sources {
    /// Whether the file was missing or had no byte, as it is for a moment while an editor saves it.
    pub fn is_blank(&self) -> bool {
        self.own.as_ref().is_ok_and(|text| text.as_deref().is_none_or(str::is_empty))
    }
}

impl ConfigFile {
    pub fn new(home: PathBuf, named: Option<PathBuf>) -> Self {
        Self { is_named: named.is_some(), path: named.unwrap_or_else(|| base::router::config_file(&home)), home }
    }

    pub fn read(&self) -> (Result<Config, String>, Sources) {
        let mut sources = Sources { own: text_of(&self.path), horons: None };
        let config = match sources.own.clone() {
            Ok(None) if self.is_named => Err("it does not exist".into()),
            text => text.and_then(|text| self.parse(&text.unwrap_or_default(), &mut sources.horons)),
        };
        (config.map_err(|cause| format!("{} cannot be used: {cause}", self.path.display())), sources)
    }

    pub fn load(&self) -> anyhow::Result<Config> {
        self.read().0.map_err(anyhow::Error::msg)
    }

    /// The same, for a command that would create the file.
    pub fn load_or_empty(&self) -> anyhow::Result<Config> {
        Self { is_named: false, ..self.clone() }.load()
    }

    pub fn differs_from(&self, sources: &Sources) -> bool {
        text_of(&self.path) != sources.own || sources.horons.iter().any(|text| *text != text_of(&self.horons()))
    }

    /// The config as these edits would leave it. Nothing is written.
    pub fn preview(&self, edits: &[Edit]) -> anyhow::Result<Config> {
        Ok(self.edited(edits)?.1)
    }

    pub fn edit(&self, edits: &[Edit]) -> anyhow::Result<()> {
        let folder = base::router::folder(&self.home);
        files::private_folder(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let one_at_a_time = files::private_file().write(true).open(folder.join("edit.lock"))?;
        one_at_a_time.lock()?;
        let (text, _) = self.edited(edits)?;
        let path = std::path::absolute(&self.path)?;
        // A running router takes a file without any byte for one that is being saved.
        let text = if text.is_empty() { "\n" } else { &text };
        files::save_private(&path, text.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
    }

    fn edited(&self, edits: &[Edit]) -> anyhow::Result<(String, Config)> {
        let edited = text_of(&self.path).and_then(|text| base::config::edit(&text.unwrap_or_default(), edits));
        let checked = edited.and_then(|text| self.parse(&text, &mut None).map(|config| (text, config)));
        checked.map_err(|cause| anyhow!("Nothing was changed, as {} would be wrong: {cause}", self.path.display()))
    }

    fn parse(&self, text: &str, horons: &mut Option<Text>) -> Result<Config, String> {
        let mut profiles = || {
            let text = horons.get_or_insert_with(|| text_of(&self.horons())).clone();
            let parse = |text: Option<String>| base::config::Config::parse(&text.unwrap_or_default());
            let config = text.and_then(|text| parse(text).map_err(|error| error.to_string()));
            config.map(|config| config.profiles).map_err(|cause| format!("Horon's config.toml is broken ({cause})"))
        };
        Config::parse(text, &mut profiles).map_err(|error| error.to_string())
    }

    fn horons(&self) -> PathBuf {
        self.home.join("config.toml")
    }
}

fn text_of(path: &Path) -> Text {
    base::text::read(path).map_err(|error| error.to_string())
}
