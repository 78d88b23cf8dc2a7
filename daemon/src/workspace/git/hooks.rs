//! Runs the hooks that check a commit, as a secret scanner does. They run in the sandbox: the model can edit hooks in
//! the working tree, and whatever any hook runs from there.

use std::io::{self, Read, Seek, Write};
use std::sync::Arc;

use bstr::ByteSlice;
use harness_api::{ErrorCode, Failure};

use super::Repository;
use super::command::fields;
use super::setup::{SHOWN_BYTES, TIME_LIMIT, tail, wait_and_end};
use crate::boundary::sandbox::{Enclosure, Limits, Network, Request, Sandbox};
use crate::io::environment::Environment;
use crate::io::process::programs::is_program;
use crate::io::process::{Group, Watchdog};

const CHECKS: [&str; 3] = ["pre-commit", "prepare-commit-msg", "commit-msg"];
const LONGEST_MESSAGE: u64 = 8 << 20;
/// It reads the message and prints it as the hooks leave it. Git sends what they print to standard error.
const SCRIPT: &str = r#"file=$(git rev-parse --git-path COMMIT_EDITMSG) && cat >"$file" &&
git hook run --ignore-missing pre-commit &&
git hook run --ignore-missing prepare-commit-msg -- "$file" message &&
git hook run --ignore-missing commit-msg -- "$file" &&
cat "$file""#;

/// Where a repository's hooks run.
pub struct Hooks {
    pub sandbox: Arc<Sandbox>,
    pub limits: Limits,
    /// It has no provider's key.
    pub env: Environment,
}

impl Repository {
    /// Whether git would run a hook that can refuse a commit.
    pub async fn has_commit_hooks(&self) -> Result<bool, Failure> {
        let named = self.git.bytes(&["config", "--path", "--get-all", "-z", "core.hooksPath"], b"").await?;
        // The last value is the one with which the daemon switches hooks off.
        let named = fields(&named).collect::<Vec<_>>().into_iter().rev().nth(1);
        let folder = match named {
            Some(folder) => self.path(folder),
            None => self.root.join(self.git.text(&["rev-parse", "--git-common-dir"]).await?).join("hooks"),
        };
        Ok(CHECKS.iter().any(|name| is_program(&folder.join(name))))
    }
}

impl Hooks {
    /// Checks what is staged, and gives the message as the hooks leave it.
    pub(super) async fn run(self, message: &str) -> Result<String, Failure> {
        let (passed, text) = self
            .exchange(message)
            .await
            .map_err(|cause| refusal(format!("The commit hooks could not be run: {cause}.")))?;
        if !passed {
            let end = base::text::end(&text, SHOWN_BYTES).trim();
            return Err(refusal(format!("A commit hook refused. It ran in the sandbox, without network.\n{end}")));
        }
        if text.is_empty() { Err(refusal("A commit hook emptied the message.".into())) } else { Ok(text) }
    }

    /// Says whether the hooks passed. If so it gives their message, and otherwise what they printed.
    async fn exchange(&self, message: &str) -> io::Result<(bool, String)> {
        let watchdog = Watchdog::start()?;
        if let Some(problem) = self.sandbox.problem() {
            return Err(io::Error::other(format!("they need the sandbox, and {problem}")));
        }
        let root = &self.limits.paths.project.root;
        let Self { limits, env, .. } = self;
        let enclosure = &Enclosure::default();
        let request = Request {
            limits,
            enclosure,
            cwd: root,
            env,
            read_only: false,
            names_git: false,
            network: Network::None,
            terminal: None,
        };
        let (mut command, _confinement) = self.sandbox.confine(request).await?;
        let mut input = tempfile::tempfile()?;
        writeln!(input, "{message}")?;
        input.rewind()?;
        let mut edited = tempfile::tempfile()?;
        let output = tempfile::tempfile()?;
        command.args(["/bin/sh", "-c", SCRIPT]).env("GIT_EDITOR", ":");
        command.stdin(input).stdout(edited.try_clone()?).stderr(output.try_clone()?);
        let late = || io::Error::other(format!("they did not end within {} minutes", TIME_LIMIT.as_secs() / 60));
        if !wait_and_end(Group::start_on(watchdog, command)?).await?.ok_or_else(late)?.success() {
            return Ok((false, tail(output)?));
        }
        let mut bytes = Vec::new();
        edited.rewind()?;
        edited.take(LONGEST_MESSAGE).read_to_end(&mut bytes)?;
        Ok((true, bytes.trim().to_str_lossy().into_owned()))
    }
}

fn refusal(message: String) -> Failure {
    Failure::new(ErrorCode::Hook, message)
}
