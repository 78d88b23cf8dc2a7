//! Finds the repository on GitHub that gets a branch's pull request, as gh would, and without the network.

use std::path::PathBuf;
use std::time::Duration;

use bstr::ByteSlice;
use harness_api::{Failure, PullRequestRoute};

use super::Publisher;
use super::address::Address;
use super::upstream::{Destination, Settings};
use crate::io::environment::Environment;
use crate::io::process::{self, Group};
use crate::workspace::git::failed;

const SSH_TIME_LIMIT: Duration = Duration::from_secs(10);

/// A repository on GitHub. Its owner and name are safe in a URL's path.
#[derive(Clone)]
pub(super) struct Hosted {
    pub host: String,
    pub owner: String,
    pub name: String,
}

/// The way from the current branch to its pull request.
pub(super) struct Route {
    pub destination: Destination,
    /// The repository that gets the pull request, and the remote that stands for it.
    pub target: Hosted,
    pub target_remote: String,
    /// The owner of the repository that has the branch, if that is another.
    pub fork_owner: Option<String>,
}

impl Hosted {
    fn new(host: String, path: &str) -> Option<Self> {
        let path = path.trim_matches('/');
        let (owner, name) = path.strip_suffix(".git").unwrap_or(path).split_once('/')?;
        let is_name = |part: &str| {
            part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)) && !["", ".", ".."].contains(&part)
        };
        let is_valid = [host.as_str(), owner, name].into_iter().all(is_name);
        is_valid.then(|| Self { host, owner: owner.into(), name: name.into() })
    }

    pub fn full_name(&self) -> String {
        format!("{}/{}", self.owner, self.name)
    }
}

impl Route {
    pub fn shown(&self) -> PullRequestRoute {
        let branch = &self.destination.remote_branch;
        let head = self.fork_owner.as_ref().map_or_else(|| branch.clone(), |owner| format!("{owner}:{branch}"));
        PullRequestRoute { host: self.target.host.clone(), repository: self.target.full_name(), head }
    }
}

impl Publisher {
    pub(super) async fn route(&self) -> Result<Route, Failure> {
        let destination = self.repository.destination(None).await?;
        let env = self.git.environment();
        let Destination { settings, remote, .. } = &destination;
        let addresses = self.git.push_addresses(remote).await?;
        let shown = addresses.first().map(|address| address.shown.clone()).unwrap_or_default();
        let source = hosted(addresses, settings, remote, env).await.ok_or_else(|| {
            failed(format!(
                "The remote {remote} ({shown}) is not on GitHub, so open the pull request on its own site. If it is \
                 GitHub Enterprise, sign in with `gh auth login --hostname HOST` and try again."
            ))
        })?;
        let (target_remote, target) = self.target_of(&destination, &source, env).await?;
        let is_fork = !target.full_name().eq_ignore_ascii_case(&source.full_name());
        Ok(Route { destination, target, target_remote, fork_owner: is_fork.then_some(source.owner) })
    }

    /// The repository that `gh repo set-default` has chosen, else that of `upstream`, else the one that is pulled from.
    async fn target_of(
        &self,
        Destination { settings, remote, branch, .. }: &Destination,
        source: &Hosted,
        env: &Environment,
    ) -> Result<(String, Hosted), Failure> {
        let remotes = settings.remotes();
        let choice = |name: &str| settings.get(&format!("remote.{name}.gh-resolved"));
        let chosen = remotes.iter().map(String::as_str).filter(|name| choice(name).is_some());
        let candidates =
            chosen.chain(["upstream"]).chain(settings.get(&format!("branch.{branch}.remote"))).chain([&**remote]);
        for name in candidates.filter(|name| remotes.iter().any(|known| known == name)) {
            let found = hosted(vec![self.git.fetch_address(name).await?], settings, name, env).await;
            if let Some(found) = found.filter(|found| found.host == source.host) {
                // The setting is `base`, or names a repository that has no remote.
                let named = choice(name).and_then(|path| Hosted::new(found.host.clone(), path));
                return Ok((name.to_owned(), named.unwrap_or(found)));
            }
        }
        Ok((remote.clone(), source.clone()))
    }
}

/// The first of a remote's addresses that is on GitHub. As written it may be, where `insteadOf` leads to a mirror.
async fn hosted(addresses: Vec<Address>, settings: &Settings, remote: &str, env: &Environment) -> Option<Hosted> {
    let written = settings.all(&format!("remote.{remote}.url")).iter().map(|url| Address::parse(url));
    for address in addresses.into_iter().chain(written).collect::<Vec<_>>() {
        let Some(host) = address.host.as_deref().and_then(|host| host.split(':').next()) else { continue };
        let known = match github_host(host, env) {
            None if address.is_ssh => behind_alias(host, env).await.and_then(|host| github_host(&host, env)),
            known => known,
        };
        if let Some(found) = known.and_then(|host| Hosted::new(host, &address.path)) {
            return Some(found);
        }
    }
    None
}

/// Another host counts only if the person has told gh of it, as gh would send their Enterprise token to any.
fn github_host(host: &str, env: &Environment) -> Option<String> {
    if ["github.com", "www.github.com", "ssh.github.com"].contains(&host) {
        return Some("github.com".into());
    }
    let signed_in = config_folder(env).and_then(|folder| base::text::read_leniently(&folder.join("hosts.yml")));
    let hosts = signed_in.as_deref().unwrap_or_default().lines().filter_map(|line| line.trim_end().strip_suffix(':'));
    hosts.chain(env.get("GH_HOST")).any(|known| known.eq_ignore_ascii_case(host)).then(|| host.to_owned())
}

fn config_folder(env: &Environment) -> Option<PathBuf> {
    let under = |variable: &str, name: &str| env.get(variable).map(|folder| PathBuf::from(folder).join(name));
    env.get("GH_CONFIG_DIR")
        .map(PathBuf::from)
        .or_else(|| under("XDG_CONFIG_HOME", "gh"))
        .or_else(|| under("AppData", "GitHub CLI").filter(|_| cfg!(windows)))
        .or_else(|| Some(env.user_home()?.join(".config/gh")))
}

/// The host that the person's SSH settings mean by a name such as `github-work`. It connects to nothing.
async fn behind_alias(alias: &str, env: &Environment) -> Option<String> {
    let mut command = process::command(process::find("ssh", env.search_path())?, env);
    command.args(["-G", "-o", "CanonicalizeHostname=no", "--", alias]);
    let settings = tokio::time::timeout(SSH_TIME_LIMIT, Group::output(command)).await.ok()?.ok()?.stdout;
    settings.lines().find_map(|line| line.strip_prefix(b"hostname ")).map(|host| host.to_str_lossy().to_lowercase())
}
