//! A process and all that it starts, which can be ended as one: a session of its own on Unix, a job object on Windows.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::Command;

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
        command.wrap(process_wrap::tokio::KillOnDrop).wrap(process_wrap::tokio::JobObject);
        command.spawn().map(Self)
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
        tokio::time::timeout(GRACE, gone).await.ok();
        self.0.start_kill().ok();
        self.wait().await.ok();
    }
}

#[cfg(windows)]
pub fn without_window(mut command: Command) -> Command {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    command.creation_flags(CREATE_NO_WINDOW);
    command
}
