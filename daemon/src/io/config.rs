//! The config in force. The file is read at each use, so a change counts at once; while it is broken the last good
//! one stays.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::advice;
use base::config::{Config, Edit};
use harness_api::{ErrorCode, Failure};
use parking_lot::Mutex;
use provider_core::ChoiceError;

use crate::io::files;

pub struct LiveConfig {
    path: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// What `good` and `problem` were made of.
    text: Option<Result<String, String>>,
    good: Option<Arc<Config>>,
    problem: Option<Failure>,
}

impl LiveConfig {
    pub fn new(home: &Path) -> Self {
        Self { path: home.join("config.toml"), state: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails only if the file has been broken for as long as the daemon has run.
    pub fn get(&self) -> Result<Arc<Config>, Failure> {
        let mut state = self.state.lock();
        let text = self.read();
        if state.text.as_ref() != Some(&text) {
            let parsed = text.clone().and_then(|text| Config::parse(&text).map_err(|error| error.to_string()));
            state.problem = parsed.as_ref().err().map(|cause| self.broken(cause));
            state.good = parsed.ok().map(Arc::new).or(state.good.take());
            state.text = Some(text);
        }
        match (&state.good, &state.problem) {
            (None, Some(problem)) => Err(problem.clone()),
            (good, _) => Ok(good.clone().unwrap_or_default()),
        }
    }

    /// What was wrong with the file at the last [`Self::get`].
    pub fn problem(&self) -> Option<Failure> {
        self.state.lock().problem.clone()
    }

    pub fn edit(&self, edits: &[Edit]) -> Result<(), Failure> {
        let _one_at_a_time = self.state.lock();
        let (text, _) = self.edited(edits)?;
        files::write_private(&self.path, text.as_bytes())
    }

    /// Makes the edits and then renames a profile, in one write.
    pub fn edit_and_rename(&self, edits: &[Edit], profile: &str, name: &str) -> Result<(), Failure> {
        let _one_at_a_time = self.state.lock();
        let (text, _) = self.edited(edits)?;
        let text = base::config::rename(&text, "providers", profile, name).map_err(unchanged)?;
        Config::parse(&text).map_err(|error| unchanged(error.cause))?;
        files::write_private(&self.path, text.as_bytes())
    }

    /// The config as these edits would leave it. Nothing is written.
    pub fn preview(&self, edits: &[Edit]) -> Result<Config, Failure> {
        self.edited(edits).map(|(_, config)| config)
    }

    fn edited(&self, edits: &[Edit]) -> Result<(String, Config), Failure> {
        let text = self.read().map_err(|cause| self.broken(&cause))?;
        let edited = base::config::edit(&text, edits).map_err(unchanged)?;
        let config = Config::parse(&edited).map_err(|error| unchanged(error.cause))?;
        Ok((edited, config))
    }

    fn read(&self) -> Result<String, String> {
        base::text::read(&self.path).map(Option::unwrap_or_default).map_err(|error| error.to_string())
    }

    fn broken(&self, cause: &str) -> Failure {
        Failure::new(ErrorCode::Config, format!("{} cannot be used: {cause}", self.path.display()))
    }
}

fn unchanged(cause: String) -> Failure {
    Failure::new(ErrorCode::Config, format!("Nothing was changed: {cause}"))
}

pub fn unchosen(error: ChoiceError) -> Failure {
    let next = match &error {
        ChoiceError::BaseUrl(_) => return Failure::new(ErrorCode::InvalidParams, error.to_string()),
        ChoiceError::NoProfile => advice::CHOOSE_PROVIDER.text().into(),
        ChoiceError::NoModel(profile) => advice::CHOOSE_MODEL.with(&[profile]),
        ChoiceError::UnknownProfile { name, known } if known.is_empty() => advice::ADD_PROFILE.with(&[name]),
        ChoiceError::UnknownProfile { known, .. } => format!("config.toml has: {}.", known.join(", ")),
    };
    Failure::new(ErrorCode::NoModel, format!("{error} {next}"))
}
