//! Works out where a branch is pushed to and what would go, from the repository alone.

use std::collections::HashMap;

use bstr::ByteSlice;
use harness_api::{CommitSummary, ErrorCode, Failure, PushPlan, PushPreview, Upstream};

use super::address::Address;
use crate::workspace::git::Repository;
use crate::workspace::git::command::{failed, fields, line};
use crate::workspace::git::own::{OwnGit, Person};
use crate::workspace::git::repository::base_key;

const COMMITS_SHOWN: usize = 100;
const LONGEST_SUBJECT: usize = 300;

/// Git's settings for the repository. Each key has all its values, the one that counts last.
pub(super) struct Settings(HashMap<String, Vec<String>>);

/// The current branch, and its counterpart on a remote.
pub(super) struct Destination {
    pub settings: Settings,
    pub branch: String,
    pub remote: String,
    pub remote_branch: String,
    pub is_default: bool,
    /// The ref that remembers where the remote's branch was.
    pub tracking: String,
    /// None if the remote is not known to have the branch.
    pub pushed: Option<String>,
}

impl Settings {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key).last().map(String::as_str)
    }

    pub fn all(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    /// Those that have a URL, by name.
    pub fn remotes(&self) -> Vec<String> {
        let names = self.0.keys().filter_map(|key| key.strip_prefix("remote.")?.strip_suffix(".url"));
        let mut names: Vec<String> = names.map(str::to_owned).collect();
        names.sort();
        names
    }

    fn push_remote(&self, branch: &str) -> Option<String> {
        let keys =
            [format!("branch.{branch}.pushremote"), "remote.pushdefault".into(), format!("branch.{branch}.remote")];
        let remotes = self.remotes();
        let mut named = keys.iter().filter_map(|key| self.get(key)).chain(["origin"]);
        named.find(|name| remotes.iter().any(|remote| remote == name)).map(str::to_owned).or(remotes.first().cloned())
    }

    fn remote_branch(&self, branch: &str, remote: &str, default: Option<&str>) -> String {
        if let Some(mapped) = self.mapped(&format!("remote.{remote}.push"), branch, "refs/heads/") {
            return mapped;
        }
        let follows_upstream = matches!(self.get("push.default"), Some("upstream" | "tracking"))
            && self.get(&format!("branch.{branch}.remote")) == Some(remote);
        let upstream = self.get(&format!("branch.{branch}.merge")).and_then(|name| name.strip_prefix("refs/heads/"));
        // A branch has the one that it was made from as its upstream, which is no reason to push onto that.
        let origins = [default, self.get(&base_key(branch))];
        upstream.filter(|name| follows_upstream && !origins.contains(&Some(name))).unwrap_or(branch).to_owned()
    }

    /// The ref that stands for a remote's branch. A clone of one branch maps no other, and gets the usual name.
    pub fn tracking(&self, remote: &str, branch: &str) -> String {
        let mapped = self.mapped(&format!("remote.{remote}.fetch"), branch, "refs/remotes/");
        format!("refs/remotes/{}", mapped.unwrap_or_else(|| format!("{remote}/{branch}")))
    }

    /// What the refspecs in a setting make of a branch, if that lies under `prefix`.
    fn mapped(&self, key: &str, branch: &str, prefix: &str) -> Option<String> {
        let name = format!("refs/heads/{branch}");
        self.all(key).iter().find_map(|refspec| {
            let (from, to) = refspec.trim_start_matches('+').split_once(':')?;
            let mapped = match from.split_once('*') {
                Some((start, end)) => to.replacen('*', name.strip_prefix(start)?.strip_suffix(end)?, 1),
                None => (from == name || from == branch).then(|| to.to_owned())?,
            };
            mapped.strip_prefix(prefix).map(str::to_owned)
        })
    }
}

impl Destination {
    /// The revisions that select the commits which a push of `commit` adds.
    pub fn range(&self, commit: &str) -> [String; 3] {
        let known = self.pushed.clone().unwrap_or_else(|| format!("--remotes={}", self.remote));
        [commit.to_owned(), "--not".into(), known]
    }
}

impl OwnGit {
    pub(super) async fn push_addresses(&self, remote: &str) -> Result<Vec<Address>, Failure> {
        let urls = self.bytes(&["remote", "get-url", "--push", "--all", "--", remote], b"").await?;
        Ok(line(&urls).lines().map(Address::parse).collect())
    }

    pub(super) async fn fetch_address(&self, remote: &str) -> Result<Address, Failure> {
        Ok(Address::parse(&line(&self.bytes(&["remote", "get-url", "--", remote], b"").await?)))
    }
}

impl Repository {
    pub async fn upstream(&self, remote: Option<&str>, person: &Person) -> Result<Upstream, Failure> {
        let (settings, branch) = tokio::try_join!(self.push_settings(), self.branch())?;
        let remotes = settings.remotes();
        let commit = match &branch {
            Some(branch) if !remotes.is_empty() => self.tip(branch).await?,
            _ => None,
        };
        let (Some(name), Some(commit)) = (branch.clone(), commit) else {
            return Ok(Upstream { remotes, branch, push: None });
        };
        let destination = self.destination_of(name, settings, remote).await?;
        Ok(Upstream { remotes, branch, push: Some(self.preview(destination, commit, person).await?) })
    }

    async fn preview(&self, destination: Destination, commit: String, person: &Person) -> Result<PushPreview, Failure> {
        let range = destination.range(&commit);
        let (ahead, commits, behind, addresses) = tokio::try_join!(
            self.count_commits(&range),
            self.list_commits(&range, COMMITS_SHOWN),
            self.count_missing(&commit, destination.pushed.as_deref()),
            async { self.own(person).await?.push_addresses(&destination.remote).await },
        )?;
        let Destination { branch, remote, remote_branch, is_default, pushed, .. } = destination;
        let urls = addresses.into_iter().map(|address| address.shown).collect();
        let is_new = pushed.is_none();
        let plan = PushPlan { branch, commit, remote, remote_branch, remote_commit: pushed, urls };
        Ok(PushPreview { plan, is_new, is_default, ahead, behind, commits })
    }

    pub(super) async fn destination(&self, remote: Option<&str>) -> Result<Destination, Failure> {
        let (settings, branch) = tokio::try_join!(self.push_settings(), self.branch())?;
        let detached = || failed("No branch is checked out. Make one with `git switch -c NAME`.");
        self.destination_of(branch.ok_or_else(detached)?, settings, remote).await
    }

    async fn destination_of(
        &self,
        branch: String,
        settings: Settings,
        remote: Option<&str>,
    ) -> Result<Destination, Failure> {
        let remote = match remote {
            Some(name) if settings.remotes().iter().any(|known| known == name) => name.to_owned(),
            Some(_) => return Err(Failure::new(ErrorCode::NotFound, "There is no such remote. Choose another.")),
            None => settings
                .push_remote(&branch)
                .ok_or_else(|| failed("This repository has no remote. Add one with `git remote add origin URL`."))?,
        };
        if branch.contains(char::REPLACEMENT_CHARACTER) {
            return Err(failed("This branch's name is not UTF-8. Rename it with `git branch -m NAME`."));
        }
        let default = self.default_branch(&settings, &remote).await?;
        let remote_branch = settings.remote_branch(&branch, &remote, default.as_deref());
        let is_default =
            default.as_ref().map_or(["main", "master"].contains(&&*remote_branch), |it| *it == remote_branch);
        let tracking = settings.tracking(&remote, &remote_branch);
        let pushed = self.commit_at(&tracking).await?;
        Ok(Destination { settings, branch, remote, remote_branch, is_default, tracking, pushed })
    }

    async fn default_branch(&self, settings: &Settings, remote: &str) -> Result<Option<String>, Failure> {
        let prefix = format!("refs/remotes/{remote}/");
        let named = self.git.query(&["symbolic-ref", "--quiet", &format!("{prefix}HEAD")]).await?;
        if let Some(name) = named.as_deref().and_then(|target| target.strip_prefix(&prefix)) {
            return Ok(Some(name.to_owned()));
        }
        for name in ["main", "master"] {
            if self.commit_at(&settings.tracking(remote, name)).await?.is_some() {
                return Ok(Some(name.to_owned()));
            }
        }
        Ok(None)
    }

    async fn push_settings(&self) -> Result<Settings, Failure> {
        let mut settings: HashMap<String, Vec<String>> = HashMap::new();
        for entry in fields(&self.git.bytes(&["config", "--list", "-z"], b"").await?) {
            let entry = entry.to_str_lossy();
            let (key, value) = entry.split_once('\n').unwrap_or((&entry, "true"));
            settings.entry(key.to_owned()).or_default().push(value.to_owned());
        }
        Ok(Settings(settings))
    }

    /// `name` is a ref's full name.
    pub(super) async fn commit_at(&self, name: &str) -> Result<Option<String>, Failure> {
        self.git.query(&["rev-parse", "--verify", "--quiet", name]).await
    }

    /// How many commits `other` has that `commit` lacks.
    pub(super) async fn count_missing(&self, commit: &str, other: Option<&str>) -> Result<u64, Failure> {
        match other {
            Some(other) => self.count_commits(&[format!("{commit}..{other}")]).await,
            None => Ok(0),
        }
    }

    pub(super) async fn count_commits(&self, range: &[String]) -> Result<u64, Failure> {
        let count = self.walk(&["rev-list", "--count"], range).await?;
        count.trim().to_str_lossy().parse().map_err(|_| failed("Git did not count the commits."))
    }

    /// The newest first.
    pub(super) async fn list_commits(&self, range: &[String], most: usize) -> Result<Vec<CommitSummary>, Failure> {
        let listing =
            self.walk(&["log", "-z", "--encoding=UTF-8", "--format=%H %s", &format!("-{most}")], range).await?;
        let summary = |entry: &[u8]| {
            let entry = entry.to_str_lossy();
            let (id, subject) = entry.split_once(' ')?;
            Some(CommitSummary { id: id.to_owned(), subject: super::shortened(subject, LONGEST_SUBJECT) })
        };
        Ok(fields(&listing).filter_map(summary).collect())
    }

    /// Goes through the commits as a push sends them, whatever `git replace` shows in their place.
    pub(super) async fn walk(&self, command: &[&str], range: &[String]) -> Result<Vec<u8>, Failure> {
        let range = range.iter().map(String::as_str);
        let arguments = ["--no-replace-objects"].into_iter().chain(command.iter().copied()).chain(range).chain(["--"]);
        self.git.run(&arguments.collect::<Vec<_>>(), b"").await?.succeeded(command)
    }
}
