//! One shell from its start to its end. A thread of its own reads its terminal, whether or not anybody watches.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use harness_api::{ErrorCode, Failure, JobPort, Keyboard, Terminal, TerminalColors, TerminalSize};
use parking_lot::Mutex;
use session_store::SessionId;
use tokio::process::Child;
use tokio_util::sync::CancellationToken;

use crate::io::environment::Environment;
use crate::io::ports::listening;
use crate::io::process::{self, Watchdog};
use crate::io::terminal::{Feed, Pty, Snapshot};
use crate::io::threads::on_own_thread;
use crate::workspace::jobs::{END_LIMIT, port_url};

/// These describe the terminal from which the client was started.
const OTHER_TERMINALS: [&str; 8] =
    ["COLUMNS", "LINES", "STY", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE", "VTE_VERSION"];
/// How long the last output may take once the shell has gone. What it left running can hold the terminal open.
const LAST_OUTPUT: Duration = Duration::from_millis(200);
/// How often a shell that is not this daemon's child is looked for.
const LOOK_EVERY: Duration = Duration::from_millis(500);

#[derive(derive_more::Deref)]
pub struct Shell {
    #[deref]
    pub(super) identity: Identity,
    pub feed: Arc<Feed>,
    pub(super) life: Mutex<Life>,
    stop_reading: CancellationToken,
    reading_stopped: CancellationToken,
}

/// What stays the same across a reload.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Identity {
    pub id: String,
    pub session: SessionId,
    /// Where it was started.
    pub folder: PathBuf,
    pub title: String,
    started: u64,
    pub(super) process: u32,
}

pub(super) enum Life {
    Running { pty: Arc<Pty>, watchdog: Box<Watchdog> },
    Ended { exit_code: Option<i32> },
}

impl Shell {
    pub(super) fn start(
        session: &SessionId,
        folder: &Path,
        env: &Environment,
        size: TerminalSize,
        colors: Option<TerminalColors>,
    ) -> Result<Arc<Self>, Failure> {
        if !folder.is_dir() {
            let message = format!("The session's folder {} no longer exists.", folder.display());
            return Err(Failure::new(ErrorCode::NotFound, message));
        }
        if cfg!(windows) {
            return Err(Failure::new(ErrorCode::Conflict, "Horon has no terminals on Windows."));
        }
        let program = env.get("SHELL").map_or_else(|| process::Shell::find(env).program, PathBuf::from);
        let (child, life) = spawn(&program, folder, env, size).map_err(|error| {
            let advice = "The variable `SHELL` names the shell to use.";
            Failure::new(ErrorCode::Conflict, format!("{} did not start: {error}. {advice}", program.display()))
        })?;
        let identity = Identity {
            id: format!("shell-{:012x}", fastrand::u64(..1 << 48)),
            session: session.clone(),
            folder: folder.into(),
            title: program.file_name().unwrap_or_default().to_string_lossy().into(),
            started: session_store::now(),
            process: child.id().unwrap_or_default(),
        };
        Ok(Self::follow(identity, Snapshot { colors, ..Snapshot::blank(size) }, life, Some(child)))
    }

    /// A shell that an earlier daemon started comes without a `child`.
    pub(super) fn follow(identity: Identity, shown: Snapshot, life: Life, child: Option<Child>) -> Arc<Self> {
        let shell = Arc::new(Self {
            identity,
            feed: Arc::new(Feed::new(shown)),
            life: Mutex::new(life),
            stop_reading: CancellationToken::new(),
            reading_stopped: CancellationToken::new(),
        });
        let stopped = shell.reading_stopped.clone().drop_guard();
        let Some(pty) = shell.pty() else {
            shell.feed.end();
            return shell;
        };
        let reader = shell.clone();
        tokio::spawn(on_own_thread(async move {
            let _stopped = stopped;
            let Some(exit_code) = reader.stop_reading.run_until_cancelled(reader.read(&pty, child)).await else {
                return;
            };
            // As in any terminal, what the person has left running on purpose goes on.
            if let Some((_, mut watchdog)) = reader.end(exit_code) {
                watchdog.release();
            }
        }));
        shell
    }

    /// It is there while the shell runs.
    pub fn pty(&self) -> Option<Arc<Pty>> {
        match &*self.life.lock() {
            Life::Running { pty, .. } => Some(pty.clone()),
            Life::Ended { .. } => None,
        }
    }

    pub fn is_running(&self) -> bool {
        self.pty().is_some()
    }

    pub fn programs(&self) -> Vec<String> {
        self.pty().map(|pty| pty.programs(self.process)).unwrap_or_default()
    }

    pub fn describe(&self) -> Terminal {
        let programs = self.programs();
        let ports = if programs.is_empty() { Default::default() } else { listening::of_process(self.process) };
        Terminal {
            id: self.id.clone(),
            job: None,
            title: self.title.clone(),
            started: self.started,
            running: self.is_running(),
            exit_code: self.exit_code(),
            programs,
            ports: ports.into_iter().map(|port| JobPort { port, url: Some(port_url(port)) }).collect(),
            keyboard: Keyboard::Person,
        }
    }

    pub fn resize(&self, size: TerminalSize) -> io::Result<()> {
        // It is held so that of two changes at once, the same one counts for the screen and for the program.
        let life = self.life.lock();
        self.feed.resize(size);
        if let Life::Running { pty, .. } = &*life { pty.resize(size) } else { Ok(()) }
    }

    pub(super) fn exit_code(&self) -> Option<i32> {
        if let Life::Ended { exit_code } = *self.life.lock() { exit_code } else { None }
    }

    /// Once this returns, all further output stays in the terminal.
    pub(super) async fn stop_reading(&self) {
        self.stop_reading.cancel();
        self.reading_stopped.cancelled().await;
    }

    /// Hangs up, which lets the shell save its history, and ends what is left after that.
    pub(super) async fn close(&self) {
        self.stop_reading().await;
        if let Some((pty, mut watchdog)) = self.end(None) {
            drop(pty);
            tokio::time::timeout(END_LIMIT, watchdog.trigger()).await.ok();
        }
    }

    fn end(&self, exit_code: Option<i32>) -> Option<(Arc<Pty>, Box<Watchdog>)> {
        let before = std::mem::replace(&mut *self.life.lock(), Life::Ended { exit_code });
        self.feed.end();
        if let Life::Running { pty, watchdog } = before { Some((pty, watchdog)) } else { None }
    }

    /// Returns the shell's exit code once it has gone.
    async fn read(&self, pty: &Pty, child: Option<Child>) -> Option<i32> {
        let exit = async {
            let Some(mut child) = child else {
                while pty.is_controlled() {
                    tokio::time::sleep(LOOK_EVERY).await;
                }
                return None;
            };
            child.wait().await.ok()?.code()
        };
        let mut exit = std::pin::pin!(exit);
        let exit_code = tokio::select! {
            exit_code = &mut exit => exit_code,
            () = self.copy_output(pty) => return exit.await,
        };
        tokio::time::timeout(LAST_OUTPUT, self.copy_output(pty)).await.ok();
        exit_code
    }

    async fn copy_output(&self, pty: &Pty) {
        let mut buffer = vec![0; 16 << 10];
        while let Ok(length @ 1..) = pty.next_output(&mut buffer).await {
            let replies = self.feed.push(&buffer[..length]);
            // A program that asks and never reads gets no answer.
            if !replies.is_empty() {
                pty.write(replies.as_bytes()).ok();
            }
            // A flood must not keep this from being stopped.
            tokio::task::yield_now().await;
        }
    }
}

fn spawn(program: &Path, folder: &Path, env: &Environment, size: TerminalSize) -> io::Result<(Child, Life)> {
    let mut command = process::unguarded(program, &env.without(&OTHER_TERMINALS.map(String::from)));
    command.env("TERM", "xterm-256color").env("COLORTERM", "truecolor").env("PWD", folder);
    // macOS's terminals start login shells, and people's set-ups count on that.
    command.args(cfg!(target_os = "macos").then_some("-l"));
    // The watchdog ends it, unless a successor has taken it over.
    command.current_dir(folder).kill_on_drop(false);
    let watchdog = Watchdog::start()?;
    watchdog.attach(&mut command)?;
    let pty = Pty::open()?;
    pty.control(&mut command)?;
    pty.show(&mut command)?;
    pty.resize(size)?;
    Ok((command.spawn()?, Life::Running { pty: Arc::new(pty), watchdog: Box::new(watchdog) }))
}
