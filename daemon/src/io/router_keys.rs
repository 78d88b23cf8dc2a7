//! The router's secrets that a command could come by. They are kept from the model whether or not a profile uses the router.

use std::path::Path;
use std::sync::LazyLock;

use base::config::Config;
use regex::Regex;
use secrecy::SecretString;

/// The file is searched and not parsed, as the router goes on using its keys while the file is broken.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:api_key_env|token_env)["']?[ \t]*=[ \t]*["']+([0-9A-Za-z_]+)"#).expect("the pattern is valid")
});

/// The variables that no command gets: those of Horon's own keys, and those that `router.toml` in the home names.
pub fn key_variables(config: &Config, home: &Path) -> Vec<String> {
    let mut variables = config.key_variables();
    if let Some(text) = base::text::read_leniently(&base::router::config_file(home)) {
        variables.extend(NAMED.captures_iter(&text).map(|found| found[1].to_owned()));
    }
    variables
}

/// That with which Horon calls the running router.
pub fn token(home: &Path) -> Option<SecretString> {
    base::router::find(home).map(|running| running.token.into())
}
