//! Changes to the config, as commands ask the daemon for them.

use harness_api::ConfigEdit;
use serde_json::Value;

/// Null removes the key.
pub fn edit(key: &[&str], value: impl Into<Value>) -> ConfigEdit {
    ConfigEdit { key: key.iter().map(|part| part.to_string()).collect(), value: value.into() }
}
