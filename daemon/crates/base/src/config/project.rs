//! What a project's own `.horon/config.toml` may say. It counts only once the person trusts it.

use serde::Deserialize;

use super::reading::{ConfigError, read};
use crate::policy::Rules;

const KEYS: &[&str] = &["permissions.allow", "permissions.deny", "worktree.setup"];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ProjectConfig {
    pub permissions: Rules,
    pub worktree: Worktree,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Worktree {
    /// A command that prepares a new worktree.
    pub setup: Option<String>,
}

impl ProjectConfig {
    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        read(text, KEYS).map(|(config, warnings)| Self { warnings, ..config })
    }
}
