//! Runs the person's own git when they ask for it: with their filters, signing, credential helpers and transports, and
//! without provider keys. It has no terminal, so it cannot wait at a prompt.
//!
//! Nothing that the model can write runs outside the sandbox through it. Settings that name such a program are switched
//! off, and git runs no hook itself: [`OwnGit::hook`] does, each in its place. Callers keep to commands that do not look
//! inside submodules, whose settings are not switched off.

mod confined;
mod hooks;
mod protected;
mod settings;

use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base::policy::{expand_home, real_path};
use harness_api::Failure;
use tokio::process::Command;

use self::settings::{Need, Settings};
use super::Repository;
use super::command::{DISARMED, KEPT_VARIABLES, Ran, failed, line, program, some_of};
use super::setup::{SHOWN_BYTES, TIME_LIMIT, tail};
use crate::boundary::project_code::Site;
use crate::boundary::sandbox::{Limits, Sandbox};
use crate::io::environment::Environment;
use crate::io::process::{self, Group, Watchdog};

/// Long enough to type a passphrase or touch a key.
const SIGNING_LIMIT: Duration = Duration::from_secs(120);
const LARGEST_OUTPUT: u64 = 256 << 20;

/// Git's variables for reaching a remote, and those that give it settings.
const OWN_VARIABLES: &[&str] = &[
    "GIT_SSH",
    "GIT_ASKPASS",
    "GIT_SSL_",
    "GIT_PROXY_",
    "GIT_HTTP_",
    "GIT_LFS_",
    "GIT_ALLOW_PROTOCOL",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_KEY_",
    "GIT_CONFIG_VALUE_",
];
/// With these, gpg would ask for a passphrase in the terminal that the client was started from.
const TERMINAL_VARIABLES: &[&str] = &["GPG_TTY", "SSH_TTY"];
const SET_VARIABLES: &[(&str, &str)] = &[
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_NO_LAZY_FETCH", "1"),
    // Else a hook's `git status` would write the index of a submodule, and that runs the submodule's hooks.
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_EDITOR", ":"),
    ("GIT_SEQUENCE_EDITOR", ":"),
    ("GIT_PAGER", "cat"),
];
/// Of the settings that the daemon's own git overrides, the person's git keeps these.
const PERSONAL: &[&str] = &["commit.gpgSign=", "merge.verifySignatures="];
const OVERRIDES: &[&str] = &[
    "protocol.ext.allow=never",
    "push.recurseSubmodules=no",
    "fetch.recurseSubmodules=no",
    "diff.ignoreSubmodules=dirty",
];

/// Gives the sandbox for the hooks of the working tree at a root.
pub type SandboxFor = dyn Fn(&Path) -> (Arc<Sandbox>, Limits) + Send + Sync;

/// Whoever asked for git to run.
#[derive(Clone)]
pub struct Person {
    /// It has no provider's key.
    pub env: Environment,
    /// Whether even their own hooks run in the sandbox, as for a paired device that may not administer.
    pub confines_all_hooks: bool,
    pub sandbox: Arc<SandboxFor>,
    /// Horon's own folder.
    pub home: PathBuf,
}

/// The person's git in one working tree, with its settings as they were read when this was made.
#[derive(Clone)]
pub struct OwnGit {
    repository: Repository,
    person: Person,
    settings: Arc<Settings>,
    /// The person's variables, with the settings that switch off what the model can write.
    guarded: Environment,
    /// The same, and git runs no hook.
    env: Environment,
}

impl Repository {
    pub async fn own(&self, person: &Person) -> Result<OwnGit, Failure> {
        let is_kept = |name: &str| {
            let is_known = || KEPT_VARIABLES.iter().chain(OWN_VARIABLES).any(|kept| name.starts_with(kept));
            !TERMINAL_VARIABLES.contains(&name) && (!name.starts_with("GIT_") || is_known())
        };
        let env: Environment =
            person.env.iter().filter(|(name, _)| is_kept(name)).chain(SET_VARIABLES.iter().copied()).collect();
        let settings = Arc::new(Settings::read(&self.root, &env).await?);
        let is_fixed =
            |it: &&&str| !it.starts_with("core.hooksPath=") && !PERSONAL.iter().any(|own| it.starts_with(own));
        let fixed = DISARMED.iter().filter(is_fixed).chain(OVERRIDES).filter_map(|setting| setting.split_once('='));
        let fixed = fixed.map(|(key, value)| (key.to_owned(), value.to_owned()));
        let guarded = with_settings(settings.variables(&env), fixed.chain(settings.overrides()));
        let env = with_settings(guarded.clone(), settings.without_hooks());
        Ok(OwnGit { repository: self.clone(), person: person.clone(), settings, guarded, env })
    }
}

impl OwnGit {
    /// For a program such as `gh`: a git that it starts is guarded as this one is.
    pub fn environment(&self) -> &Environment {
        &self.env
    }

    /// The same git with one more variable, which its hooks get too.
    pub fn with_variable(&self, name: &str, value: &str) -> Self {
        let mut git = self.clone();
        for env in [&mut git.env, &mut git.guarded, &mut git.person.env] {
            *env = env.iter().chain([(name, value)]).collect();
        }
        git
    }

    /// Runs a command that reaches no remote.
    pub async fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Ran, Failure> {
        let mut command = git_in(&self.repository.root, &self.env)?;
        command.env("GIT_ALLOW_PROTOCOL", "none");
        let mut ran = finish(command, arguments, input, TIME_LIMIT).await?;
        if ran.code != Some(0)
            && ran.complaint.contains("filter")
            && let Some(objection) = self.settings.objection(Need::Filters)
        {
            ran.complaint = format!("{}\n{objection}", ran.complaint);
        }
        Ok(ran)
    }

    pub async fn bytes(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, Failure> {
        self.run(arguments, input).await?.succeeded(arguments)
    }

    /// The same git for a command that stores or checks out only these paths. It refuses if one of them needs a filter
    /// that is switched off. Such a filter then no longer fails for the other files that git looks at on the way.
    pub async fn for_paths(&self, paths: &[u8]) -> Result<Self, Failure> {
        let blocked = self.settings.blocked_filters();
        if !blocked.is_empty() {
            let filters = self.repository.git.attributes(&["filter"], paths).await?;
            for (name, objection) in &blocked {
                let filtered = filters.iter().filter(|filter| filter.value == name.as_bytes());
                let named = some_of(filtered.map(|filter| &filter.path[..]));
                if !named.is_empty() {
                    return Err(failed(format!("The filter \"{name}\" is needed for {named}. {objection}")));
                }
            }
        }
        let optional = blocked.iter().map(|(name, _)| (format!("filter.{name}.required"), "false".to_owned()));
        Ok(Self { env: with_settings(self.env.clone(), optional), ..self.clone() })
    }

    /// Has git note which files were merely touched. The daemon's own git runs no filter, and would take such a file for
    /// a changed one. If this fails, those files only go on being listed.
    pub async fn refresh_filtered(&self) -> Result<(), Failure> {
        if self.settings.has_filters() {
            let refresh = ["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"];
            self.for_paths(b"").await?.run(&refresh, b"").await?;
        }
        Ok(())
    }

    /// Runs a command that reaches the remote of this name, and no other.
    pub async fn run_remote(&self, remote: &str, arguments: &[&str], input: &[u8]) -> Result<Ran, Failure> {
        self.require_reachable(remote).await?;
        finish(git_in(&self.repository.root, &self.env)?, arguments, input, TIME_LIMIT).await
    }

    /// Refuses a remote if reaching it could run what the model can write.
    pub async fn require_reachable(&self, remote: &str) -> Result<(), Failure> {
        if let Some(objection) = self.settings.objection(Need::Remotes) {
            return Err(failed(objection));
        }
        if self.settings.last(&format!("remote.{remote}.url")).is_none() {
            return Err(failed(format!("There is no remote named {remote}. Add it with `git remote add`.")));
        }
        let mut urls = self.bytes(&["remote", "get-url", "--all", "--", remote], b"").await?;
        urls.extend(self.bytes(&["remote", "get-url", "--push", "--all", "--", remote], b"").await?);
        // A repository on disk runs its own hooks, as part of this git.
        let root = &self.repository.root;
        let site = Site { root, cwd: root, env: &self.env };
        match line(&urls).lines().filter_map(|url| self.on_disk(url)).find(|folder| site.is_writable(folder)) {
            Some(folder) => Err(failed(format!(
                "The remote {remote} is at {}, where the agent's commands can write, so its hooks could be theirs. \
                 Move it out of your projects, or use git in a terminal.",
                real_path(&folder).display()
            ))),
            None => Ok(()),
        }
    }

    /// The folder that a remote's address names, unless it names a host.
    fn on_disk(&self, address: &str) -> Option<PathBuf> {
        if address.starts_with("file://") {
            // Git passes over a host's name here.
            let mut url = url::Url::parse(address).ok()?;
            url.set_host(None).ok();
            return url.to_file_path().ok();
        }
        let has_host = address.split('/').next().is_some_and(|start| start.contains(':'));
        let path = expand_home(address, self.env.user_home());
        (path.is_absolute() || !has_host).then(|| self.repository.root.join(path))
    }

    /// Whether git is set up to sign commits.
    pub async fn signs(&self) -> Result<bool, Failure> {
        if self.settings.last("commit.gpgsign").is_none() {
            return Ok(false);
        }
        Ok(line(&self.bytes(&["config", "--type=bool", "--get", "commit.gpgSign"], b"").await?) == "true")
    }

    /// Makes a commit that no branch has yet, and signs it if the person's commits are signed.
    pub async fn commit_tree(&self, tree: &str, parents: &[String], message: &str) -> Result<String, Failure> {
        let signs = self.signs().await?;
        let mut arguments = vec!["commit-tree", if signs { "--gpg-sign" } else { "--no-gpg-sign" }, tree];
        arguments.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        let input = format!("{message}\n").into_bytes();
        if !signs {
            return Ok(line(&self.bytes(&arguments, &input).await?));
        }
        if let Some(objection) = self.settings.objection(Need::Signing) {
            return Err(failed(format!("The commit could not be signed. {objection}")));
        }
        let mut command = git_in(&self.repository.root, &self.env)?;
        command.args(&arguments);
        let cause = match run_to_end(command, &input, SIGNING_LIMIT).await.map_err(cannot_run)? {
            Some(Ran { code: Some(0), output, .. }) => return Ok(line(&output)),
            Some(ran) => ran.complaint,
            None => format!("The signer did not answer within {} minutes.", SIGNING_LIMIT.as_secs() / 60),
        };
        let advice = match self.settings.last("gpg.format") {
            Some("ssh") => "Check user.signingKey, and add a key that has a passphrase to your agent with `ssh-add`.",
            _ => {
                "Check user.signingKey. A key that has a passphrase needs a pinentry with a window, or must be unlocked."
            }
        };
        Err(failed(format!("The commit could not be signed. {advice}\n{cause}")))
    }

    /// Refuses if a git command that looks inside submodules could run a program that one of them names.
    pub async fn require_safe_submodules(&self) -> Result<(), Failure> {
        settings::objection_to_submodules(&self.repository.root, &self.env).await?.map_or(Ok(()), |it| Err(failed(it)))
    }
}

/// Runs a program without a terminal, and then ends all that it has started. Gives None if it ran out of time.
pub async fn run_to_end(command: Command, input: &[u8], limit: Duration) -> io::Result<Option<Ran>> {
    run_on(Watchdog::start()?, command, input, limit).await
}

/// The output goes to files, as an agent that stays behind would hold a pipe open.
async fn run_on(watchdog: Watchdog, mut command: Command, input: &[u8], limit: Duration) -> io::Result<Option<Ran>> {
    let mut fed = tempfile::tempfile()?;
    fed.write_all(input)?;
    fed.rewind()?;
    let mut printed = tempfile::tempfile()?;
    let complaints = tempfile::tempfile()?;
    command.stdin(fed).stdout(printed.try_clone()?).stderr(complaints.try_clone()?);
    let mut group = Group::start_on(watchdog, command)?;
    let ended = tokio::time::timeout(limit, group.wait()).await;
    group.end(async {}).await;
    let Ok(status) = ended else { return Ok(None) };
    let mut output = Vec::new();
    printed.rewind()?;
    printed.take(LARGEST_OUTPUT).read_to_end(&mut output)?;
    let whole = tail(complaints)?;
    let end = base::text::end(whole.trim(), 2 * SHOWN_BYTES);
    let complaint = if end.len() < whole.trim().len() { format!("[The start is cut off.]\n{end}") } else { end.into() };
    Ok(Some(Ran { code: status?.code(), output, complaint }))
}

fn git_in(root: &Path, env: &Environment) -> Result<Command, Failure> {
    let mut command = process::command(program(env)?, env);
    command.arg("-C").arg(root);
    Ok(command)
}

async fn finish(mut command: Command, arguments: &[&str], input: &[u8], limit: Duration) -> Result<Ran, Failure> {
    command.args(arguments).env("LC_ALL", "C");
    run_to_end(command, input, limit).await.map_err(cannot_run)?.ok_or_else(|| timed_out(arguments, limit))
}

fn timed_out(arguments: &[&str], limit: Duration) -> Failure {
    let name = arguments.first().unwrap_or(&"");
    failed(format!("git {name} was stopped after {} minutes. Try it in a terminal.", limit.as_secs() / 60))
}

fn cannot_run(error: io::Error) -> Failure {
    failed(format!("Cannot run git: {error}."))
}

/// Settings in the environment count after all files, and for each git that a git starts.
fn with_settings(env: Environment, settings: impl IntoIterator<Item = (String, String)>) -> Environment {
    settings.into_iter().fold(env, |env, (key, value)| {
        let added = env.git_setting(key, value);
        env.iter().chain(added.iter().map(|(name, value)| (name.as_str(), value.as_str()))).collect()
    })
}
