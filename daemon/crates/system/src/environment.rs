//! A client's environment variables. They hold keys, so they live in memory only and never print.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Environment(Arc<BTreeMap<String, String>>);

impl Environment {
    /// A variable's value. An empty one counts as unset, and on Windows names ignore case.
    pub fn get(&self, name: &str) -> Option<&str> {
        let value = if cfg!(windows) {
            self.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
        } else {
            self.0.get(name).map(String::as_str)
        };
        value.filter(|value| !value.is_empty())
    }

    /// All but the variables with these names, in any case.
    pub fn without(&self, names: &[String]) -> Self {
        self.iter().filter(|(name, _)| !names.iter().any(|other| other.eq_ignore_ascii_case(name))).collect()
    }

    pub fn user_home(&self) -> Option<&Path> {
        self.get("HOME").or(self.get("USERPROFILE")).map(Path::new)
    }

    pub fn search_path(&self) -> &str {
        self.get("PATH").unwrap_or_default()
    }

    /// Where git looks for the person's `config`, `ignore` and `attributes`.
    pub fn git_config_folder(&self) -> Option<PathBuf> {
        let config = self.get("XDG_CONFIG_HOME").map(PathBuf::from);
        Some(config.or_else(|| Some(self.user_home()?.join(".config")))?.join("git"))
    }

    /// The real path of the folder in which Horon makes worktrees.
    pub fn worktrees_folder(&self) -> Option<PathBuf> {
        let path = |name: &str| self.get(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let usual =
            if cfg!(windows) { path("LOCALAPPDATA") } else { path("HOME").map(|user| user.join(".local/share")) };
        Some(base::policy::real_path(&path("XDG_DATA_HOME").or(usual)?.join("horon").join("worktrees")))
    }

    /// The variables that give git one more setting, after those that this environment gives it.
    pub fn git_setting(&self, key: String, value: String) -> [(String, String); 3] {
        let count: usize = self.get("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or_default();
        [
            ("GIT_CONFIG_COUNT".into(), (count + 1).to_string()),
            (format!("GIT_CONFIG_KEY_{count}"), key),
            (format!("GIT_CONFIG_VALUE_{count}"), value),
        ]
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        Self(Arc::new(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()))
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Environment({} variables)", self.0.len())
    }
}
