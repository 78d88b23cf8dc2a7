//! A stdio server's process, with all that it starts.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::task::JoinHandle;

use super::launch::Invocation;
use crate::io::environment::Environment;
use crate::io::files;
use crate::io::process::{self, Group};
use crate::io::threads::blocking;

/// How much of the end of its standard error explains a failure.
const LAST_WORDS: usize = 1000;
/// How long it has to leave by itself once its input is closed.
const LEAVING: Duration = Duration::from_millis(500);

pub struct Program {
    group: Group,
    said: Arc<Mutex<VecDeque<u8>>>,
    listening: JoinHandle<()>,
}

impl Program {
    pub async fn start(invocation: Invocation, env: Environment) -> Result<(Self, ChildStdout, ChildStdin), String> {
        blocking(move || Ok(Self::spawn(&invocation, &env))).await.map_err(|panic| panic.message)?
    }

    fn spawn(invocation: &Invocation, env: &Environment) -> Result<(Self, ChildStdout, ChildStdin), String> {
        let Invocation { program, args, folder, makes_folder } = invocation;
        let failed = |error| format!("{} cannot be started in {}: {error}", program.display(), folder.display());
        if *makes_folder {
            files::private_folder(folder).map_err(failed)?;
        }
        let mut command = process::command(program, env);
        command.args(args).current_dir(folder);
        let (group, input, output, errors) = Group::start_piped(command).map_err(failed)?;
        let said = Arc::default();
        let listening = tokio::spawn(drain(errors, Arc::clone(&said)));
        Ok((Self { group, said, listening }, output, input))
    }

    pub async fn exited(&mut self) {
        self.group.wait().await.ok();
    }

    /// Gives how it ended, if it did so by itself, and its last words.
    pub async fn end(mut self) -> (Option<String>, String) {
        let status = tokio::time::timeout(LEAVING, self.group.wait()).await.ok().and_then(Result::ok);
        self.group.end(async { drop((&mut self.listening).await) }).await;
        self.listening.abort();
        let said = anstream::adapter::strip_bytes(self.said.lock().make_contiguous()).into_vec();
        (status.map(|status| format!("it ended ({status})")), String::from_utf8_lossy(&said).trim().to_owned())
    }
}

/// A server whose standard error nobody reads stops once the pipe is full.
async fn drain(mut errors: ChildStderr, said: Arc<Mutex<VecDeque<u8>>>) {
    let mut piece = vec![0; 8192];
    while let Ok(length @ 1..) = errors.read(&mut piece).await {
        let mut said = said.lock();
        said.extend(&piece[length.saturating_sub(LAST_WORDS)..length]);
        let surplus = said.len().saturating_sub(LAST_WORDS);
        said.drain(..surplus);
    }
}
