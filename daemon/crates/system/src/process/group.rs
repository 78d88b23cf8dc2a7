//! A process and all that it starts, which can be ended as one: a session of its own on Unix, a job object on Windows.
//! It also ends when it is dropped, and when the daemon dies.

use std::io;
use std::process::{ExitStatus, Output, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
#[cfg(windows)]
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

use super::Watchdog;

/// How long a process has to clean up before it is killed.
const GRACE: Duration = Duration::from_secs(1);

pub struct Group {
    child: Box<dyn ChildWrapper>,
    watchdog: Watchdog,
}

impl Group {
    /// It blocks until the program runs. A sandbox ends with the thread that started it.
    pub fn start(command: Command) -> io::Result<Self> {
        Self::start_on(Watchdog::start()?, command)
    }

    /// The same, with a watchdog that was started before the command's files were registered for cleanup.
    pub fn start_on(watchdog: Watchdog, mut command: Command) -> io::Result<Self> {
        watchdog.attach(&mut command)?;
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessSession);
        #[cfg(windows)]
        {
            use process_wrap::tokio::{CreationFlags, JobObject, KillOnDrop};
            // The job's wrapper replaces the flags that the command had.
            command.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(KillOnDrop).wrap(JobObject);
        }
        Ok(Self { child: command.spawn()?, watchdog })
    }

    /// Runs a command to its end, and drops its standard error. An agent that it leaves behind on purpose stays.
    pub async fn output(mut command: Command) -> io::Result<Output> {
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut group = Self::start(command)?;
        let mut stdout = Vec::new();
        group.child.stdout().take().ok_or(io::ErrorKind::BrokenPipe)?.read_to_end(&mut stdout).await?;
        let status = group.wait().await?;
        group.release();
        Ok(Output { status, stdout, stderr: Vec::new() })
    }

    /// Starts a command with a pipe for its input, its output and its errors.
    pub fn start_piped(command: Command) -> io::Result<(Self, ChildStdin, ChildStdout, ChildStderr)> {
        Self::start_piped_on(Watchdog::start()?, command)
    }

    /// The same, with a watchdog as [`Self::start_on`] takes it.
    pub fn start_piped_on(
        watchdog: Watchdog,
        mut command: Command,
    ) -> io::Result<(Self, ChildStdin, ChildStdout, ChildStderr)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut group = Self::start_on(watchdog, command)?;
        let pipes = (group.child.stdin().take(), group.child.stdout().take(), group.child.stderr().take());
        let (Some(input), Some(output), Some(errors)) = pipes else { return Err(io::ErrorKind::BrokenPipe.into()) };
        Ok((group, input, output, errors))
    }

    /// The id of the first process, until that has been waited for.
    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }

    /// Waits for the first process alone.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.inner_mut().wait().await
    }

    /// For a command that has ended by itself.
    pub fn release(mut self) {
        self.watchdog.release();
    }

    /// Asks all to end, and kills those that are left once `gone` has come or the grace has passed.
    pub async fn end(&mut self, gone: impl Future<Output = ()>) {
        // A signal fails only if nobody is left to get it.
        #[cfg(unix)]
        self.child.signal(rustix::process::Signal::TERM.as_raw()).ok();
        // Windows has no way to ask.
        #[cfg(windows)]
        self.child.start_kill().ok();
        let has_gone = tokio::time::timeout(GRACE, gone).await.is_ok();
        self.child.start_kill().ok();
        self.wait().await.ok();
        if has_gone {
            self.watchdog.release();
        } else {
            // What is still there may have moved to a group of its own.
            self.watchdog.trigger().await;
        }
    }
}

#[cfg(windows)]
pub fn without_window(mut command: Command) -> Command {
    command.creation_flags(CREATE_NO_WINDOW);
    command
}
