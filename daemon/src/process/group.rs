//! A process and all that it starts, which can be ended as one: a session of its own on Unix, a job object on Windows.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
#[cfg(windows)]
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

/// How long a process has to clean up before it is killed.
const GRACE: Duration = Duration::from_secs(1);

pub struct Group(Box<dyn ChildWrapper>);

impl Group {
    /// Call this from a task, not a blocking thread: a sandbox ends with the thread that started it.
    pub fn start(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessSession);
        #[cfg(windows)]
        {
            use process_wrap::tokio::{CreationFlags, JobObject, KillOnDrop};
            // The job's wrapper replaces the flags that the command had.
            command.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(KillOnDrop).wrap(JobObject);
        }
        command.spawn().map(Self)
    }

    /// The first process's, which on Unix is also the group's.
    pub fn id(&self) -> Option<u32> {
        self.0.id()
    }

    /// Fails unless all three were piped.
    pub fn pipes(&mut self) -> io::Result<(ChildStdin, ChildStdout, ChildStderr)> {
        let pipes = (self.0.stdin().take(), self.0.stdout().take(), self.0.stderr().take());
        let (Some(input), Some(output), Some(errors)) = pipes else { return Err(io::ErrorKind::BrokenPipe.into()) };
        Ok((input, output, errors))
    }

    /// Waits for the first process alone.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.inner_mut().wait().await
    }

    /// Asks all to end, and kills those that are left once `gone` has come or the grace has passed.
    pub async fn end(&mut self, gone: impl Future<Output = ()>) {
        // A signal fails only if nobody is left to get it.
        #[cfg(unix)]
        self.0.signal(rustix::process::Signal::TERM.as_raw()).ok();
        // Windows has no way to ask.
        #[cfg(windows)]
        self.0.start_kill().ok();
        tokio::time::timeout(GRACE, gone).await.ok();
        self.0.start_kill().ok();
        self.wait().await.ok();
    }
}

#[cfg(windows)]
pub fn without_window(mut command: Command) -> Command {
    command.creation_flags(CREATE_NO_WINDOW);
    command
}
