//! Native plugins: libraries in the home's `plugins/` that offer tools. One is loaded when a turn first needs it, and
//! only if the config names it. One that fails costs a warning, never the turn.

mod host;
mod library;
mod tool;

use std::collections::{BTreeMap, HashMap};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base::config::Config;
use futures_util::future::{BoxFuture, Shared};
use futures_util::{FutureExt, TryFutureExt};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use self::host::Host;
use self::library::ExchangeError;
use self::tool::{Offer, PluginTool};
use crate::io::files;
use crate::tools::AnyTool;

/// Begins the name of every plugin's tool.
pub const PREFIX: &str = "plugin__";
const START_LIMIT: Duration = Duration::from_secs(5);

type Tools = Vec<Arc<dyn AnyTool>>;
type Start = Shared<BoxFuture<'static, Result<Tools, String>>>;

pub struct Plugins {
    home: PathBuf,
    by_name: Mutex<HashMap<String, Plugin>>,
}

struct Plugin {
    host: Host,
    config: Map<String, Value>,
    start: Start,
}

#[derive(Deserialize)]
struct Started {
    tools: Vec<Offer>,
}

impl Plugins {
    pub fn new(home: &Path) -> Self {
        Self { home: home.into(), by_name: Mutex::default() }
    }

    /// The libraries in the home, by the name that loads each: the one in the config, else the shorter.
    pub fn libraries(&self, config: &Config) -> BTreeMap<String, PathBuf> {
        let folder = self.home.join("plugins");
        let files = std::fs::read_dir(&folder).into_iter().flatten().flatten();
        let named = files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(DLL_SUFFIX)?.to_owned()));
        let names = named.map(|stem| match stem.strip_prefix(DLL_PREFIX) {
            Some(shorter) if !config.plugins.contains_key(&stem) => shorter.to_owned(),
            _ => stem,
        });
        names.map(|name| (name.clone(), library::path(&folder, &name))).collect()
    }

    /// A plugin's tools, or a warning. One that failed is tried again unless `is_known` says that the warning has been
    /// given, so a new session finds one that has been mended.
    pub fn tools(&self, name: &str, config: &Map<String, Value>, is_known: impl Fn(&str) -> bool) -> Start {
        let begin = |host: &Host| {
            let name = name.to_owned();
            let started = start(host.clone(), config.clone(), self.home.clone());
            started.map_err(move |cause| format!("The plugin {name} {cause}")).boxed().shared()
        };
        let mut all = self.by_name.lock();
        let plugin = all.entry(name.into()).or_insert_with(|| {
            let host = Host::new(&self.home.join("plugins"), name);
            Plugin { start: begin(&host), host, config: config.clone() }
        });
        if plugin.config != *config || matches!(plugin.start.peek(), Some(Err(warning)) if !is_known(warning)) {
            (plugin.start, plugin.config) = (begin(&plugin.host), config.clone());
        }
        plugin.start.clone()
    }
}

async fn start(host: Host, config: Map<String, Value>, home: PathBuf) -> Result<Tools, String> {
    let [data, cache] = [home.join("plugins"), home.join("cache").join("plugins")].map(|all| all.join(&host.name));
    for folder in [&data, &cache] {
        files::private_folder(folder).map_err(|error| format!("could not be given {}: {error}.", folder.display()))?;
    }
    let [data, cache] = [&data, &cache].map(|folder| folder.to_string_lossy());
    let frame = json!({ "type": "start", "config": config, "data_dir": data, "cache_dir": cache });
    let answer = tokio::time::timeout(START_LIMIT, host.exchange(frame)).await;
    let answer = answer.map_err(|_| format!("did not start within {} seconds.", START_LIMIT.as_secs()))?;
    let Started { tools: offers } = answer.map_err(|error| match error {
        ExchangeError::Broken(cause) => cause,
        ExchangeError::Answered(error) => format!("did not start: {error}"),
    })?;
    let mut tools = Tools::new();
    for offer in offers {
        let tool = PluginTool::new(&host, offer)?;
        if tools.iter().any(|other| other.spec().name == tool.spec().name) {
            return Err(format!("offers {} twice.", tool.spec().name));
        }
        tools.push(Arc::new(tool));
    }
    Ok(tools)
}
