//! `projects.json` in the home: for each project, the rules that the person has saved and the content that they trust.
//! It is outside every project, so no command can add to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use base::policy::{Rule, Rules};
use harness_api::{ErrorCode, Failure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::io::files;

pub struct Saved {
    path: PathBuf,
    writing: Mutex<()>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub rules: Rules,
    /// Digests. Worktrees on different branches may each have their own.
    #[serde(default)]
    pub trusted: BTreeSet<String>,
    /// The fingerprints that the programs named in that content had, by their paths.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub trusted_programs: BTreeMap<String, BTreeSet<String>>,
    /// For each allow rule that names an MCP server, which program or address that was.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub servers: BTreeMap<String, String>,
    /// The deny rules of the content that was trusted last. They hold on when it changes.
    #[serde(default)]
    pub trusted_deny: Vec<Rule>,
    /// The text of that content's `hooks.json`, if it has guards. They hold on too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trusted_guards: Option<String>,
}

impl Saved {
    pub fn new(home: &Path) -> Self {
        Self { path: home.join("projects.json"), writing: Mutex::default() }
    }

    pub fn of(&self, project: &Path) -> Result<Entry, Failure> {
        Ok(self.all()?.remove(project).unwrap_or_default())
    }

    pub fn change(
        &self,
        project: &Path,
        change: impl FnOnce(&mut Entry) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let _writing = self.writing.lock();
        let mut all = self.all()?;
        change(all.entry(project.to_owned()).or_default())?;
        all.retain(|_, entry| *entry != Entry::default());
        files::write_private(&self.path, &serde_json::to_vec_pretty(&all).map_err(|error| self.broken(&error))?)
    }

    /// A file that cannot be read stops the work, as it may hold deny rules.
    pub fn all(&self) -> Result<BTreeMap<PathBuf, Entry>, Failure> {
        let text = base::text::read(&self.path).map_err(|error| self.broken(&error))?;
        text.map_or(Ok(BTreeMap::new()), |text| serde_json::from_str(&text).map_err(|error| self.broken(&error)))
    }

    fn broken(&self, cause: &dyn std::error::Error) -> Failure {
        Failure::new(ErrorCode::Config, format!("{} cannot be used: {cause}. Mend or remove it.", self.path.display()))
    }
}
