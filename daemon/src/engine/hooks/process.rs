//! One hook's process, within its limits of time and output. What it is told reaches it on its input alone.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use session_store::record::Access;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use crate::boundary::permissions::Boundary;
use crate::boundary::sandbox::{Confinement, Network, Request};
use crate::io::environment::Environment;
use crate::io::process::{Group, Shell, Watchdog};
use crate::workspace::Workspace;
use crate::workspace::git::{Filter, Withheld};

/// For each of its two outputs.
const MOST_BYTES: usize = 1 << 20;
/// How long its output may stay open once it has exited. What it started with `&` holds that open.
const LINGER: Duration = Duration::from_millis(250);

pub struct Launch {
    pub line: String,
    pub cwd: PathBuf,
    pub env: Environment,
    pub input: Vec<u8>,
    pub timeout: Duration,
    pub place: Place,
    pub boundary: Arc<Boundary>,
    pub workspace: Arc<Workspace>,
}

pub enum Place {
    Sandbox(Box<Network>),
    /// Outside the sandbox, where no variable leads it to code that the model can write.
    Apart,
    /// Outside the sandbox, with the project's own tools.
    InProject,
}

pub struct Exited {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    /// It takes the lines of denied files out of what the hook has to say.
    pub filter: Filter,
}

/// It may block, and the sandbox ends with its thread. The error goes after "it".
pub async fn run(launch: Launch, stop: CancellationToken) -> Result<Exited, String> {
    let Launch { line, boundary, env, workspace, .. } = &launch;
    let access = if matches!(launch.place, Place::Sandbox(_)) { Access::Sandbox } else { Access::Full };
    // Any hook may run git.
    let withheld = Withheld::prepare(&format!("git {line}"), access, boundary, env, workspace).await;
    let withheld = withheld.map_err(|failure| format!("did not start. {failure}"))?;
    let env = env.iter().chain(withheld.variables.iter().map(|(name, value)| (&**name, &**value))).collect();
    let ended = run_with(Launch { env, ..launch }, &stop).await;
    let filter = withheld.filter.clone();
    withheld.release().await;
    let Printed { code, stdout, stderr } = ended.map_err(|NoExit(cause)| cause)?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(Exited { code, stdout: text(&stdout), stderr: text(&stderr), filter })
}

struct Printed {
    code: i32,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

/// Why a hook has no exit code, in words that go after "it".
struct NoExit(String);

impl From<io::Error> for NoExit {
    fn from(error: io::Error) -> Self {
        Self(format!("did not start: {error}."))
    }
}

async fn run_with(mut launch: Launch, stop: &CancellationToken) -> Result<Printed, NoExit> {
    let watchdog = Watchdog::start()?;
    let input = std::mem::take(&mut launch.input);
    let timeout = launch.timeout;
    let (command, mut confinement) = command(launch).await?;
    let (mut group, mut stdin, stdout, stderr) = Group::start_piped_on(watchdog, command)?;
    confinement.iter().for_each(|confinement| confinement.started_as(group.id()));
    let mut out = Vec::new();
    let mut errors = Vec::new();
    let exit = {
        let mut reading =
            Box::pin(async { tokio::try_join!(keep(stdout, &mut out), keep(stderr, &mut errors)).map(drop) });
        let mut is_read = false;
        // A hook need not read its input.
        let mut writing = Box::pin(async move {
            stdin.write_all(&input).await.ok();
            drop(stdin);
            std::future::pending::<()>().await;
        });
        let mut late = Box::pin(tokio::time::sleep(timeout));
        let exit = loop {
            tokio::select! {
                status = group.wait() => break status?.code().ok_or_else(|| "was ended by a signal.".to_owned()),
                read = &mut reading, if !is_read => match read {
                    Ok(()) => is_read = true,
                    Err(flood) => break Err(flood),
                },
                () = &mut writing => {}
                () = &mut late => break Err(format!("did not end within {} s, and was stopped.", timeout.as_secs_f64())),
                () = stop.cancelled() => break Err("was stopped.".into()),
            }
        };
        match exit {
            Ok(code) if is_read => Ok(code),
            Ok(code) => tokio::time::timeout(LINGER, reading).await.unwrap_or(Ok(())).map(|()| code),
            Err(cause) => Err(cause),
        }
    };
    if exit.is_err() {
        // With nothing to show that all of it has gone, the watchdog also looks for what has left the group.
        group.end(std::future::pending()).await;
    }
    if let Some(confinement) = &mut confinement {
        confinement.end().await;
    }
    if exit.is_ok() {
        group.release();
    }
    exit.map(|code| Printed { code, stdout: out, stderr: errors }).map_err(NoExit)
}

async fn keep(mut output: impl AsyncRead + Unpin, kept: &mut Vec<u8>) -> Result<(), String> {
    while output.read_buf(kept).await.is_ok_and(|length| length > 0) {
        if kept.len() > MOST_BYTES {
            return Err(format!("printed more than {} MiB, and was stopped.", MOST_BYTES >> 20));
        }
    }
    Ok(())
}

async fn command(launch: Launch) -> io::Result<(Command, Option<Confinement>)> {
    let Launch { line, cwd, env, place, boundary, workspace, .. } = launch;
    let shell = Shell::find(&env);
    let mut command = match place {
        Place::Sandbox(network) => {
            let request = Request {
                limits: &boundary.limits,
                enclosure: &workspace.enclosure,
                cwd: &cwd,
                env: &env,
                read_only: boundary.confines_to_reading(Access::Sandbox),
                names_git: line.contains("git"),
                network: *network,
                terminal: None,
            };
            let (mut command, confinement) = boundary.sandbox.confine(request).await?;
            command.arg(&shell.program).args(shell.arguments).arg(&line);
            return Ok((command, Some(confinement)));
        }
        Place::InProject => shell.unguarded(&line, &env),
        Place::Apart => shell.command(&line, &env),
    };
    command.current_dir(cwd);
    Ok((command, None))
}
