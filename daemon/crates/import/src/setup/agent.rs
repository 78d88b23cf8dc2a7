//! The agents that Horon can import from, and where each keeps its set-up.

use std::path::{Path, PathBuf};

use base::policy::real_path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
    Opencode,
}

impl Agent {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Opencode];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Opencode => "opencode",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Opencode => "opencode",
        }
    }
}

/// Where the person's files are, by their own environment.
pub struct Computer<'a> {
    pub user: &'a Path,
    /// Gives None for a variable that is unset or empty.
    pub variable: &'a (dyn Fn(&str) -> Option<String> + Sync),
    /// The settings that an organisation gives to every Claude Code on the computer.
    pub managed_settings: &'a Path,
}

impl Computer<'_> {
    pub const MANAGED_SETTINGS: &'static str = if cfg!(windows) {
        r"C:\Program Files\ClaudeCode\managed-settings.json"
    } else if cfg!(target_os = "macos") {
        "/Library/Application Support/ClaudeCode/managed-settings.json"
    } else {
        "/etc/claude-code/managed-settings.json"
    };

    /// The agent's main folder, whether or not it is there.
    pub fn folder(&self, agent: Agent) -> PathBuf {
        match agent {
            Agent::Claude => self.path_in("CLAUDE_CONFIG_DIR").unwrap_or_else(|| self.user.join(".claude")),
            Agent::Codex => self.path_in("CODEX_HOME").unwrap_or_else(|| self.user.join(".codex")),
            Agent::Opencode => {
                self.path_in("XDG_CONFIG_HOME").unwrap_or_else(|| self.user.join(".config")).join("opencode")
            }
        }
    }

    /// Where opencode keeps its sessions and its sign-ins.
    pub(crate) fn opencode_data(&self) -> PathBuf {
        self.path_in("XDG_DATA_HOME").unwrap_or_else(|| self.user.join(".local/share")).join("opencode")
    }

    /// The first of the agent's places that holds anything.
    pub fn find(&self, agent: Agent) -> Option<PathBuf> {
        self.places(agent).into_iter().find(|place| place.is_file() || !base::files::list(place).is_empty())
    }

    /// The real paths of all the agents' places and of what lies directly in them, which may be links into a
    /// folder of dotfiles. Nothing at or below them may be written.
    pub fn foreign_places(&self) -> Vec<PathBuf> {
        let places = Agent::ALL.into_iter().flat_map(|agent| self.places(agent));
        let with_entries = places.flat_map(|place| base::files::list(&place).into_iter().chain([place]));
        with_entries.map(|place| real_path(&place)).collect()
    }

    fn places(&self, agent: Agent) -> Vec<PathBuf> {
        let more = match agent {
            Agent::Claude => vec![Some(self.claude_state())],
            Agent::Codex => Vec::new(),
            Agent::Opencode => vec![self.path_in("OPENCODE_CONFIG"), self.path_in("OPENCODE_CONFIG_DIR")],
        };
        [self.folder(agent)].into_iter().chain(more.into_iter().flatten()).collect()
    }

    /// The file with Claude Code's MCP servers and its list of projects.
    pub(super) fn claude_state(&self) -> PathBuf {
        self.path_in("CLAUDE_CONFIG_DIR").unwrap_or_else(|| self.user.into()).join(".claude.json")
    }

    /// The daemon's folder is not the caller's, so a relative path counts from the user's home.
    pub(super) fn path_in(&self, variable: &str) -> Option<PathBuf> {
        (self.variable)(variable).map(|path| self.user.join(base::policy::expand_home(&path, Some(self.user))))
    }
}
