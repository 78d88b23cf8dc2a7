//! What a running router holds. The config is read for each request, so a change counts at once; while the file is
//! broken, the last good one stays.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use system::environment::Environment;
use tokio_util::sync::CancellationToken;

use crate::accounts::{Account, Egress};
use crate::config::{Client, Config, ConfigFile, HORON, Sources};
use crate::digest::{self, Digest};
use crate::records::Records;

pub struct Router {
    pub file: ConfigFile,
    pub records: Arc<Records>,
    /// That of the client `horon`.
    pub token: String,
    pub stop: CancellationToken,
    egress: Arc<Egress>,
    live: Mutex<Live>,
}

struct Live {
    sources: Sources,
    setup: Arc<Setup>,
    problem: Option<String>,
    /// Why the router does not listen where the config says.
    listen_problem: Option<String>,
}

/// One version of the config, with what has been learned of its accounts.
pub struct Setup {
    pub config: Config,
    pub accounts: BTreeMap<String, Arc<Account>>,
    /// What will not work, although the config is right.
    pub warnings: Vec<String>,
    /// The client of each token.
    tokens: HashMap<Digest, String>,
}

impl Router {
    pub fn new(file: ConfigFile, env: Environment, records: Arc<Records>) -> anyhow::Result<Self> {
        let egress = Arc::new(Egress::new(file.home.clone(), env));
        let token = digest::new_token();
        let (config, sources) = file.read();
        let setup = Setup::new(config.map_err(anyhow::Error::msg)?, &token, &egress, None);
        let live = Mutex::new(Live { sources, setup: setup.into(), problem: None, listen_problem: None });
        Ok(Self { file, records, token, stop: CancellationToken::new(), egress, live })
    }

    pub fn setup(&self) -> Arc<Setup> {
        let mut live = self.live.lock();
        if self.file.differs_from(&live.sources) {
            let (config, sources) = self.file.read();
            let config = if sources.is_blank() {
                Err(format!("{} is missing or empty", self.file.path.display()))
            } else {
                config
            };
            live.sources = sources;
            live.problem = config.as_ref().err().cloned();
            match config {
                Ok(config) => live.setup = Setup::new(config, &self.token, &self.egress, Some(&live.setup)).into(),
                Err(problem) => note!("{problem}\nThe last good config stays in force."),
            }
        }
        live.setup.clone()
    }

    /// Why the config was not in force at the last [`Self::setup`].
    pub fn problems(&self) -> Vec<String> {
        let live = self.live.lock();
        live.problem.iter().chain(&live.listen_problem).cloned().collect()
    }

    pub fn set_listen_problem(&self, problem: Option<String>) {
        let mut live = self.live.lock();
        if let Some(new) = problem.as_ref().filter(|_| problem != live.listen_problem) {
            note!("{new}");
        }
        live.listen_problem = problem;
    }
}

impl Setup {
    fn new(config: Config, own_token: &str, egress: &Arc<Egress>, before: Option<&Self>) -> Self {
        let accounts = config.accounts.iter().map(|(name, account)| {
            let kept = before.and_then(|before| before.accounts.get(name)).filter(|kept| kept.config == *account);
            (name.clone(), kept.cloned().unwrap_or_else(|| Account::new(account.clone(), egress.clone()).into()))
        });
        let (mut tokens, warnings) = tokens(&config, &egress.env);
        tokens.insert(digest::sha256(own_token.as_bytes()), HORON.into());
        for warning in warnings.iter().filter(|new| before.is_none_or(|before| !before.warnings.contains(new))) {
            note!("{warning}");
        }
        Self { accounts: accounts.collect(), config, warnings, tokens }
    }

    /// Tokens are compared by their hashes, so the time that it takes says nothing of them.
    pub fn client(&self, token: &[u8]) -> Option<&Client> {
        self.config.clients.get(self.tokens.get(&digest::sha256(token))?)
    }
}

/// A token that two clients share is neither's, since it could be charged to either budget.
fn tokens(config: &Config, env: &Environment) -> (HashMap<Digest, String>, Vec<String>) {
    let mut owners = BTreeMap::<Digest, Vec<&str>>::new();
    let mut warnings = Vec::new();
    for Client { name, token_env, token_sha256, .. } in config.clients.values() {
        let given =
            token_env.as_ref().and_then(|variable| env.get(variable)).map(str::trim).filter(|it| !it.is_empty());
        if let (Some(variable), None) = (token_env, given) {
            warnings.push(format!("The client \"{name}\" has no token: {variable} is not set where the router runs."));
        }
        let given = given.map(|token| digest::sha256(token.as_bytes())).filter(|hash| Some(*hash) != *token_sha256);
        for hash in given.into_iter().chain(*token_sha256) {
            owners.entry(hash).or_default().push(name);
        }
    }
    let mut tokens = HashMap::new();
    for (hash, names) in owners {
        match names[..] {
            [only] => drop(tokens.insert(hash, only.to_owned())),
            _ => warnings.push(format!("The clients {} have the same token, so it is refused.", names.join(" and "))),
        }
    }
    (tokens, warnings)
}
