//! What `config.toml` says. A broken file is an error with its line and cause; an unknown key is only a warning.

mod comments;
mod edit;
mod keys;
mod mcp;
mod profile;
mod project;
mod reading;

use std::collections::BTreeMap;

use provider_core::Profiles;
use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;
use url::Url;

pub use self::edit::{Edit, edit, rename};
pub use self::keys::KEYS;
pub use self::mcp::{McpOAuth, McpServer};
pub use self::profile::Table as ProfileTable;
pub use self::project::ProjectConfig;
use self::reading::read;
pub use self::reading::{ConfigError, read_strictly};
use crate::policy::Rules;

/// The variable that holds the key of `brave_search`.
pub const SEARCH_KEY: &str = "BRAVE_SEARCH_API_KEY";

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub profiles: Profiles,
    /// In US dollars.
    pub max_turn_cost: Option<f64>,
    pub mcp: BTreeMap<String, McpServer>,
    /// Each plugin's own table, which only it understands.
    pub plugins: BTreeMap<String, Map<String, Value>>,
    pub sync: Sync,
    pub restore: Restore,
    pub permissions: Rules,
    pub sandbox: Sandbox,
    pub tools: Tools,
    pub telemetry: Telemetry,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sync {
    /// What is acknowledged survives a power loss.
    #[default]
    Full,
    /// It survives a crash of the process.
    Fast,
}

/// How much is kept for restore points, and for how long.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Restore {
    pub max_bytes: u64,
    pub max_days: u64,
}

impl Default for Restore {
    fn default() -> Self {
        Self { max_bytes: 2 << 30, max_days: 14 }
    }
}

/// More folders for commands to reach. `~` stands for the user's home.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Sandbox {
    pub read: Vec<String>,
    pub write: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Tools {
    pub generate_image: bool,
    pub brave_search_url: Option<Url>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Telemetry {
    pub endpoint: Option<Url>,
    pub share_transcripts: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    provider: Defaults,
    providers: BTreeMap<String, Spanned<profile::Table>>,
    mcp: BTreeMap<String, Spanned<McpServer>>,
    plugins: BTreeMap<String, Spanned<Map<String, Value>>>,
    storage: Storage,
    restore: Restore,
    permissions: Rules,
    sandbox: Sandbox,
    tools: Tools,
    telemetry: Telemetry,
}

#[derive(Default, Deserialize)]
struct Defaults {
    default_provider: Option<String>,
    default_model: Option<String>,
    max_turn_cost: Option<Spanned<f64>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Storage {
    sync: Sync,
}

impl Config {
    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        let (file, warnings): (File, _) = read(text, KEYS)?;
        let wrong = |table: &str, at, cause| {
            // A misspelt key is the usual reason for a missing one.
            let hints = warnings.iter().filter(|warning| warning.contains(&format!("{table}.")));
            ConfigError::at(text, at, hints.fold(format!("[{table}] {cause}."), |all, hint| format!("{all} {hint}")))
        };
        let mcp = check_tables("mcp", file.mcp, wrong, |_, server| server.checked())?;
        let plugins = check_tables("plugins", file.plugins, wrong, |name, table| {
            // It becomes part of a path.
            let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
            let cause = "needs a name of letters, digits, _ and -: that of its library, without the ending";
            if is_name { Ok(table) } else { Err(cause.into()) }
        })?;
        let by_name = check_tables("providers", file.providers, wrong, |name, table| Ok(table.profile(name)?.into()))?;
        let Defaults { default_provider, default_model, max_turn_cost } = file.provider;
        if let Some(limit) = max_turn_cost.as_ref().filter(|limit| !is_cost_limit(*limit.get_ref())) {
            let cause = "needs a max_turn_cost above 0, in dollars. Leave it out for no limit";
            return Err(wrong("provider", limit.span().start, cause.into()));
        }
        let max_turn_cost = max_turn_cost.map(Spanned::into_inner);
        let profiles = Profiles { by_name, default_provider, default_model };
        let File { storage: Storage { sync }, restore, permissions, sandbox, tools, telemetry, .. } = file;
        Ok(Self {
            profiles,
            max_turn_cost,
            mcp,
            plugins,
            sync,
            restore,
            permissions,
            sandbox,
            tools,
            telemetry,
            warnings,
        })
    }

    /// The variables that hold keys of Horon's own use, which no command gets.
    pub fn key_variables(&self) -> Vec<String> {
        self.profiles.key_variables().into_iter().chain([SEARCH_KEY.into()]).collect()
    }
}

pub fn is_cost_limit(usd: f64) -> bool {
    usd.is_finite() && usd > 0.0
}

/// Checks each `[kind.NAME]` table. `wrong` is given the heading, the offset and the cause of one that fails.
fn check_tables<T, U>(
    kind: &str,
    tables: BTreeMap<String, Spanned<T>>,
    wrong: impl Fn(&str, usize, String) -> ConfigError,
    check: impl Fn(&str, T) -> Result<U, String>,
) -> Result<BTreeMap<String, U>, ConfigError> {
    let checked = tables.into_iter().map(|(name, table)| {
        let at = table.span().start;
        let value = check(&name, table.into_inner()).map_err(|cause| wrong(&format!("{kind}.{name}"), at, cause))?;
        Ok((name, value))
    });
    checked.collect()
}

#[cfg(test)]
mod tests {
    use provider_core::Auth;

    use super::*;

    #[test]
    fn a_preset_fills_in_what_the_profile_leaves_out() {
        let text = "[providers.groq]\n[providers.a]\npreset = 'openai'\napi_key_env = 'MINE'\n[providers.ollama]\n\
                    [providers.b]\nbase_url = 'http://h/v1/'\nauth_header = 'x-key'\nextra_body = { top_k = 2 }";
        let all = Config::parse(text).unwrap().profiles.by_name;
        assert_eq!(all["groq"].api_key_env.as_deref(), Some("GROQ_API_KEY"));
        assert_eq!(
            (all["a"].base_url.host_str(), all["a"].api_key_env.as_deref()),
            (Some("api.openai.com"), Some("MINE"))
        );
        assert!(all["a"].needs_key && !all["ollama"].needs_key);
        assert_eq!((&all["b"].auth, &all["b"].extra_body["top_k"]), (&Auth::Header("x-key".into()), &2.into()));
    }

    #[test]
    fn a_profile_that_only_shares_a_presets_name_gets_none_of_its_key() {
        let config = Config::parse("[providers.openai]\nbase_url = 'http://elsewhere/v1'").unwrap();
        assert_eq!(config.profiles.by_name["openai"].api_key_env, None);
    }

    #[test]
    fn a_broken_file_names_line_and_cause() {
        for (text, line, cause) in [
            ("[provider]\ndefault_model = big", 2, "quoted"),
            ("\n\n[storage]\nsync = 'slow'", 4, "`full` or `fast`"),
            ("# a\n[providers.w]\nbase_uri = 'http://h'", 2, "Did you mean base_url?"),
            ("[providers.w]\nbase_url = 'h:80'", 1, "http://"),
            ("[providers.w]\npreset = 'opneai'", 1, "openai, anthropic"),
            ("[providers.groq]\nauth = 'header'", 1, "auth_header"),
            ("[providers.groq]\ncontext_window = 0", 1, "context_window"),
            ("[providers.groq]\napi_key_env = 'sk-abc-123'", 1, "not the key itself"),
            ("\n[plugins.'../notes']", 2, "letters, digits"),
            ("[permissions]\nallow = ['cargo test']", 2, "bash(cargo test)"),
            ("[provider]\ndefault_model = \u{201c}big\u{201d}", 2, "curly"),
        ] {
            let error = Config::parse(text).unwrap_err();
            assert!(error.line == line && error.cause.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn an_unknown_key_warns_and_suggests_the_nearest() {
        let config = Config::parse("default_model = 'm'\n[storge]\n[providers.groq.roles]\ntitel = 'm'").unwrap();
        let all = config.warnings.join("\n");
        for hint in ["under [provider]", "Did you mean storage?", "providers.groq.roles.titel", "Did you mean title?"] {
            assert!(all.contains(hint), "{hint} in {all}");
        }
    }
}
