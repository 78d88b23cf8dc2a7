//! Runs the person's own `gh`, which holds their sign-in. Only `gh api` is used, and outside the repository: so it
//! runs no git there, asks nothing, and sends just the request that the ledger has.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use bstr::ByteSlice;
use harness_api::{ErrorCode, Failure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use session_store::ledger;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use crate::io::egress::{ProgramEntry, ProgramLedger, Redactor};
use crate::io::environment::Environment;
use crate::io::process::{self, Group};
use crate::workspace::git::failed;

const TIME_LIMIT: Duration = Duration::from_secs(120);
const KEPT_OUTPUT: usize = 2 << 20;
const KEPT_ERRORS: usize = 16 << 10;
const LONGEST_CAUSE: usize = 1000;
const SIGNED_OUT: i32 = 4;
/// Later versions print no log with colours without this flag, and earlier ones do not know it.
const RAW_FLAG: &str = "--allow-escape-sequences";

/// These would change what gh prints, or which repository it means.
const DROPPED_VARIABLES: &[&str] = &["GH_DEBUG", "DEBUG", "GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_REPO"];
const SET_VARIABLES: &[(&str, &str)] = &[
    ("GH_PROMPT_DISABLED", "1"),
    ("NO_COLOR", "1"),
    // These requests of gh's own would not be in the ledger.
    ("GH_NO_UPDATE_NOTIFIER", "1"),
    ("GH_NO_EXTENSION_UPDATE_NOTIFIER", "1"),
    ("GH_TELEMETRY", "0"),
];

/// The person's `gh`, for one host.
pub(super) struct Gh<'a> {
    program: PathBuf,
    host: &'a str,
    env: Environment,
    ledger: &'a ProgramLedger,
}

/// The end of what a program printed.
#[derive(Default)]
pub(super) struct Tail {
    pub bytes: Vec<u8>,
    /// How many lines came before. If any did, the first of `bytes` may lack its start.
    pub dropped_lines: u64,
}

struct Ended {
    code: Option<i32>,
    output: Tail,
    errors: String,
}

/// The body with which GitHub refuses.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Refusal {
    message: String,
    errors: Vec<Value>,
}

impl<'a> Gh<'a> {
    /// `env` has no provider's key.
    pub fn find(host: &'a str, env: &Environment, ledger: &'a ProgramLedger) -> Result<Self, Failure> {
        let path = env.search_path();
        let program = process::find("gh", path).ok_or_else(|| match process::programs::passed_over("gh", path) {
            Some(objection) => {
                failed(format!("Horon does not run this gh: {objection}. Install one outside your projects."))
            }
            None => failed(
                "Pull requests need GitHub's program gh, which is not on the PATH. Install it from cli.github.com, \
                 and sign in with `gh auth login`.",
            ),
        })?;
        let kept = env.iter().filter(|(name, _)| !DROPPED_VARIABLES.contains(name));
        Ok(Self { program, host, env: kept.chain(SET_VARIABLES.iter().copied()).collect(), ledger })
    }

    /// With a body it is a POST.
    pub async fn json<T: DeserializeOwned>(
        &self,
        purpose: &str,
        path: &str,
        body: Option<Value>,
    ) -> Result<T, Failure> {
        let body = body.map(|body| body.to_string());
        let method = if body.is_some() { "POST" } else { "GET" };
        let input: &[&str] = if body.is_some() { &["--input", "-"] } else { &[] };
        let body = body.unwrap_or_default();
        let entry = self.record(purpose, method, path, &body)?;
        let output = self.succeeded(self.run(method, path, input, &body).await?, &entry)?;
        serde_json::from_slice(&output.bytes).map_err(|error| {
            let cause = super::shortened(&error.to_string(), LONGEST_CAUSE);
            failed(format!("The answer from {} cannot be read: {cause}. Try again later.", self.host))
        })
    }

    /// The end of an answer of any size and kind.
    pub async fn download(&self, purpose: &str, path: &str) -> Result<Tail, Failure> {
        let entry = self.record(purpose, "GET", path, "")?;
        let ended = self.run("GET", path, &[RAW_FLAG], "").await?;
        let is_earlier_version = ended.errors.starts_with("unknown flag");
        self.succeeded(if is_earlier_version { self.run("GET", path, &[], "").await? } else { ended }, &entry)
    }

    fn record(&self, purpose: &str, method: &str, path: &str, body: &str) -> Result<ProgramEntry<'a>, Failure> {
        let (host, prefix) = match path {
            _ if self.host == "github.com" || self.host.ends_with(".ghe.com") => (format!("api.{}", self.host), ""),
            "graphql" => (self.host.to_owned(), "api/"),
            _ => (self.host.to_owned(), "api/v3/"),
        };
        let url = format!("https://{host}/{prefix}{path}");
        let request =
            ledger::Request { purpose: purpose.into(), method: method.into(), url, host, ..ledger::Request::default() };
        Ok(self.ledger.record(request, body)?)
    }

    async fn run(&self, method: &str, path: &str, options: &[&str], input: &str) -> Result<Ended, Failure> {
        let mut command = process::command(&self.program, &self.env);
        command.args(["api", "--hostname", self.host, "--method", method]).args(options).arg(path);
        let exchange = async {
            let (mut group, mut stdin, stdout, stderr) = Group::start_piped(command)?;
            // A gh that has failed stops reading, and says why itself.
            let feed = async move { stdin.write_all(input.as_bytes()).await.ok() };
            let (_, output, errors) = tokio::join!(feed, tail(stdout, KEPT_OUTPUT), tail(stderr, KEPT_ERRORS));
            let code = group.wait().await?.code();
            group.release();
            io::Result::Ok(Ended { code, output: output?, errors: errors?.bytes.trim().to_str_lossy().into_owned() })
        };
        let late = format!("{} did not answer within two minutes. Check the network, and try again.", self.host);
        let ended = tokio::time::timeout(TIME_LIMIT, exchange).await;
        ended
            .map_err(|_| Failure::new(ErrorCode::Unreachable, late))?
            .map_err(|error| failed(format!("Cannot run gh: {error}.")))
    }

    fn succeeded(&self, ended: Ended, entry: &ProgramEntry<'_>) -> Result<Tail, Failure> {
        if ended.code == Some(0) {
            return Ok(ended.output);
        }
        if ended.code == Some(SIGNED_OUT) {
            entry.take_back("gh is not signed in");
        }
        let host = self.host;
        let has_status = |status: u16| ended.errors.contains(&format!("HTTP {status}"));
        let refusal: Refusal = serde_json::from_slice(&ended.output.bytes).unwrap_or_default();
        let cause = self.cause(&refusal, &ended.errors);
        let (code, message) = if ended.code == Some(SIGNED_OUT) || has_status(401) {
            let login = if host == "github.com" { String::new() } else { format!(" --hostname {host}") };
            (ErrorCode::Auth, format!("gh is not signed in to {host}. Run `gh auth login{login}`, and try again."))
        } else if cause.to_lowercase().contains("rate limit") {
            (ErrorCode::RateLimited, format!("{host} has had too many requests from you. Try again later.\n{cause}"))
        } else if has_status(404) || has_status(410) || refusal.errors.iter().any(|it| it["type"] == "NOT_FOUND") {
            let advice = "Check the remote's address, and which account `gh auth status` names.";
            (ErrorCode::NotFound, format!("{host} does not have this, or hides it from you. {advice}\n{cause}"))
        } else if has_status(422) {
            (ErrorCode::InvalidParams, cause)
        } else if has_status(403) || !refusal.errors.is_empty() {
            (ErrorCode::Git, format!("{host} refused. `gh auth status` shows your account and its rights.\n{cause}"))
        } else {
            (
                ErrorCode::Unreachable,
                format!("gh got no answer from {host}. Check the network, and try again.\n{cause}"),
            )
        };
        Err(Failure::new(code, message))
    }

    /// In GitHub's words if it has answered, and otherwise in gh's.
    fn cause(&self, refusal: &Refusal, errors: &str) -> String {
        let detail = |error: &Value| match (error.as_str().or(error["message"].as_str()), error["field"].as_str()) {
            (Some(message), _) => Some(message.to_owned()),
            (None, field) => Some(format!("The {} is not valid.", field?)),
        };
        let details = refusal.errors.iter().filter_map(detail).collect::<Vec<_>>().join("\n");
        let cause = [&details, &refusal.message, errors].into_iter().find(|text| !text.is_empty()).unwrap_or_default();
        let cause = Redactor::of_named(self.env.iter()).text(&super::plain(cause));
        // The address to which a log is redirected is signed, and so lets anybody read it.
        let unsigned =
            cause.split(' ').map(|word| word.split_once('?').filter(|_| word.contains("://")).map_or(word, |it| it.0));
        super::shortened(&unsigned.collect::<Vec<_>>().join(" "), LONGEST_CAUSE)
    }
}

async fn tail(mut source: impl AsyncRead + Unpin, most: usize) -> io::Result<Tail> {
    let mut kept = VecDeque::new();
    let mut dropped_lines = 0;
    let mut buffer = vec![0; 64 << 10];
    loop {
        let length = source.read(&mut buffer).await?;
        if length == 0 {
            return Ok(Tail { bytes: kept.into(), dropped_lines });
        }
        kept.extend(&buffer[..length]);
        let excess = kept.len().saturating_sub(most);
        dropped_lines += kept.drain(..excess).filter(|byte| *byte == b'\n').count() as u64;
    }
}
