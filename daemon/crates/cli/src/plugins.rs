//! `plugins`: list the native plugins, and name them in the config or take them out.

use clap::Subcommand;
use harness_api::{ConfigEdit, EditConfig, GetConfig, Plugin};
use serde_json::{Value, json};

use super::output::{self, Error};
use super::{Result, connect};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the libraries in the home's plugins/, and the plugins that the config names
    List,
    /// Name a plugin in the config. It runs in the daemon, with all your rights
    Enable { name: String },
    /// Remove a plugin's table from the config, with the keys in it
    Disable { name: String },
}

impl Command {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        let mut plugins = client.call(GetConfig {}).await?.plugins;
        if let Self::Enable { name } | Self::Disable { name } = &self {
            let unknown =
                || Error::failed(format!("There is no plugin {name}. Put its library in the home's plugins/."));
            let enable = matches!(self, Self::Enable { .. });
            if plugins.iter().find(|plugin| plugin.name == *name).ok_or_else(unknown)?.enabled != enable {
                let value = if enable { json!({}) } else { Value::Null };
                let edit = ConfigEdit { key: vec!["plugins".into(), name.clone()], value };
                plugins = client.call(EditConfig { edits: vec![edit] }).await?.plugins;
            }
        }
        if json { output::json(&plugins) } else { show(plugins) }
    }
}

fn show(plugins: Vec<Plugin>) -> Result {
    if plugins.is_empty() {
        return say!("There are no plugins. Their libraries go into plugins/ in Horon's home.");
    }
    let row = |Plugin { name, enabled, library }| {
        [name, if enabled { "enabled" } else { "disabled" }.into(), library.unwrap_or("missing".into())]
    };
    output::table(["name", "status", "library"], plugins.into_iter().map(row))
}
