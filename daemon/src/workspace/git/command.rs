//! Runs git so that it starts no program that a repository names: no hook, file monitor, filter, merge driver, signer
//! or transport. The daemon is outside the sandbox, and a repository's contents are not to be trusted.
//!
//! Callers keep to commands that show no patch, which would run a diff driver, and that do not look inside submodules,
//! whose settings are not disarmed. That rules out `add`, `commit`, and `status` without `--ignore-submodules`.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use base::policy::{Project, real_path};
use bstr::ByteSlice;
use harness_api::{ErrorCode, Failure};
use tokio::io::AsyncWriteExt;

use crate::io::environment::Environment;
use crate::io::process;

const TIME_LIMIT: Duration = Duration::from_secs(600);

pub(super) const DISARMED: &[&str] = &[
    "core.hooksPath=/dev/null",
    "core.fsmonitor=",
    "core.alternateRefsCommand=",
    "commit.gpgSign=false",
    "log.showSignature=false",
    "merge.verifySignatures=false",
    "submodule.recurse=false",
    "status.submoduleSummary=false",
    "gc.auto=0",
    "maintenance.auto=false",
    // Ordinary files can be laid out as a bare repository, settings and all.
    "safe.bareRepository=explicit",
];

/// Git's variables that say who the person is and where their own settings are. Others could point it elsewhere.
pub(super) const KEPT_VARIABLES: &[&str] = &[
    "GIT_AUTHOR_",
    "GIT_COMMITTER_",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_EXEC_PATH",
];

const SET_VARIABLES: &[(&str, &str)] = &[
    ("GIT_ALLOW_PROTOCOL", "none"),
    ("GIT_NO_LAZY_FETCH", "1"),
    // Looking must not make somebody else's git fail on a lock.
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("LC_ALL", "C"),
];

#[derive(Clone)]
pub struct Git {
    folder: PathBuf,
    pub env: Environment,
    overrides: Vec<String>,
    filters: BTreeSet<String>,
}

/// What `.gitattributes` says of one attribute of one path.
pub struct Attribute {
    pub path: Vec<u8>,
    pub name: Vec<u8>,
    pub value: Vec<u8>,
}

/// How a git command ended.
pub struct Ran {
    pub code: Option<i32>,
    pub output: Vec<u8>,
    pub complaint: String,
}

impl Git {
    /// Reads the settings that hold in `folder`, to override each that names a program.
    pub async fn at(folder: &Path, env: &Environment) -> Result<Self, Failure> {
        let project = Project::find(&real_path(folder));
        if project.git.is_some() {
            process::writable::add(&project.root, env);
        }
        let kept = |name: &str| !name.starts_with("GIT_") || KEPT_VARIABLES.iter().any(|kept| name.starts_with(kept));
        let env = env.iter().filter(|(name, _)| kept(name)).chain(SET_VARIABLES.iter().copied()).collect();
        let overrides = DISARMED.iter().map(ToString::to_string).collect();
        let mut git = Self { folder: folder.to_owned(), env, overrides, filters: BTreeSet::new() };
        for key in fields(&git.bytes(&["config", "--list", "--name-only", "-z"], b"").await?) {
            git.disarm(&key.to_str_lossy())?;
        }
        Ok(git)
    }

    fn disarm(&mut self, key: &str) -> Result<(), Failure> {
        let Some((section, (name, setting))) =
            key.split_once('.').and_then(|(section, rest)| Some((section, rest.rsplit_once('.')?)))
        else {
            return Ok(());
        };
        let overrides: &[&str] = match (section, setting) {
            ("filter", "clean" | "smudge" | "process") => &["clean=", "smudge=", "process=", "required=false"],
            // Where the driver would have decided, the merge has a conflict.
            ("merge", "driver") => &["driver=exit 1"],
            ("hook", "command") => &["enabled=false"],
            _ => return Ok(()),
        };
        if name.contains(['=', char::REPLACEMENT_CHARACTER]) {
            return Err(failed(format!("Horon cannot switch off the git setting {key:?}. Rename or remove it.")));
        }
        self.filters.extend((section == "filter").then(|| name.to_owned()));
        self.overrides.extend(overrides.iter().map(|setting| format!("{section}.{name}.{setting}")));
        Ok(())
    }

    /// The same settings, in another folder of the same working tree.
    pub fn within(self, folder: &Path) -> Self {
        Self { folder: folder.to_owned(), ..self }
    }

    pub fn skips_any_filter(&self) -> bool {
        !self.filters.is_empty()
    }

    /// Whether git would have run a filter of this name.
    pub fn skips_filter(&self, name: &[u8]) -> bool {
        self.filters.contains(&*name.to_str_lossy())
    }

    /// Each of these attributes of each of the `joined` paths, in their order.
    pub async fn attributes(&self, names: &[&str], paths: &[u8]) -> Result<Vec<Attribute>, Failure> {
        let answer = self.bytes(&[&["check-attr", "-z", "--stdin"], names].concat(), paths).await?;
        let answer: Vec<&[u8]> = answer.split(|byte| *byte == 0).collect();
        let parts = answer.as_chunks().0.iter().map(|parts: &[&[u8]; 3]| parts.map(<[u8]>::to_vec));
        Ok(parts.map(|[path, name, value]| Attribute { path, name, value }).collect())
    }

    /// The output, less the line break at its end.
    pub async fn text(&self, arguments: &[&str]) -> Result<String, Failure> {
        Ok(line(&self.bytes(arguments, b"").await?))
    }

    /// The same, or None where git answers no by exiting with 1.
    pub async fn query(&self, arguments: &[&str]) -> Result<Option<String>, Failure> {
        let ran = self.run(arguments, b"").await?;
        if ran.code == Some(1) { Ok(None) } else { Ok(Some(line(&ran.succeeded(arguments)?))) }
    }

    pub async fn bytes(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, Failure> {
        self.run(arguments, input).await?.succeeded(arguments)
    }

    pub async fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Ran, Failure> {
        let mut command = process::command(program(&self.env)?, &self.env);
        command
            .arg("-C")
            .arg(&self.folder)
            .args(self.overrides.iter().flat_map(|setting| ["-c", setting]))
            .args(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let exchange = async {
            let mut child = command.spawn()?;
            let mut stdin = child.stdin.take().ok_or(ErrorKind::BrokenPipe)?;
            let (fed, output) = tokio::join!(async move { stdin.write_all(input).await }, child.wait_with_output());
            // A git that has failed stops reading, and says why itself.
            output.and_then(|output| if output.status.success() { fed.map(|()| output) } else { Ok(output) })
        };
        match tokio::time::timeout(TIME_LIMIT, exchange).await.unwrap_or_else(|late| Err(io::Error::from(late))) {
            Ok(ended) => {
                let complaint = ended.stderr.trim().to_str_lossy().chars().take(2000).collect();
                Ok(Ran { code: ended.status.code(), output: ended.stdout, complaint })
            }
            Err(error) => Err(failed(format!("Cannot run git: {error}."))),
        }
    }
}

impl Ran {
    pub fn succeeded(self, arguments: &[&str]) -> Result<Vec<u8>, Failure> {
        if self.code == Some(0) {
            return Ok(self.output);
        }
        Err(failed(format!("git {} failed: {}", arguments.first().unwrap_or(&""), self.complaint)))
    }
}

/// The first git on the `PATH` that no command can have put there.
pub(super) fn program(env: &Environment) -> Result<PathBuf, Failure> {
    let path = env.search_path();
    process::find("git", path).ok_or_else(|| match process::programs::passed_over("git", path) {
        Some(objection) => {
            failed(format!("Horon does not run this git: {objection}. Install one outside your projects."))
        }
        None => failed("There is no git on the PATH. Install it."),
    })
}

pub fn failed(message: impl Into<String>) -> Failure {
    Failure::new(ErrorCode::Git, message)
}

pub fn conflict(message: String) -> Failure {
    Failure::new(ErrorCode::Conflict, message)
}

/// The parts of what a command printed under `-z`.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

/// Input for a command under `-z --stdin`.
pub fn joined<'a>(paths: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| path.iter().copied().chain([0])).collect()
}

pub fn line(output: &[u8]) -> String {
    output.strip_suffix(b"\n").unwrap_or(output).to_str_lossy().into_owned()
}

/// The first few paths, for a message.
pub fn some_of<'a>(paths: impl IntoIterator<Item = &'a [u8]>) -> String {
    base::text::some_of(paths.into_iter().map(ByteSlice::to_str_lossy), 10)
}
