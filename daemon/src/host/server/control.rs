//! Answers the daemon socket: status, stop and reload.

use std::sync::Arc;
use std::time::Instant;

use harness_api::control::{Answer, Command, Status};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio_util::task::TaskTracker;

use super::os::Stream;
use crate::host::build::Build;
use crate::host::daemon::Daemon;

const COMMAND_BYTES: u64 = 64 << 10;

#[derive(Clone)]
pub struct Control {
    pub daemon: Arc<Daemon>,
    pub clients: TaskTracker,
    pub started: Instant,
}

impl Control {
    pub async fn serve(self, stream: Stream) {
        if let Err(error) = self.answer(stream).await {
            tracing::debug!(%error, "a control call broke off");
        }
    }

    async fn answer(&self, mut stream: Stream) -> std::io::Result<()> {
        let mut line = Vec::new();
        BufReader::new((&mut stream).take(COMMAND_BYTES)).read_until(b'\n', &mut line).await?;
        let command = serde_json::from_slice(&line);
        let answer = match &command {
            Ok(Command::Status) => Answer::Status(self.status()),
            Ok(Command::Stop) => Answer::Done,
            Ok(Command::Reload { binary }) => match self.daemon.services.lifecycle.request_reload(binary.clone()).await
            {
                Ok(()) => Answer::Done,
                Err(message) => Answer::Failed { message },
            },
            Err(error) => Answer::Failed { message: format!("this is not a control command: {error}") },
        };
        let mut line = serde_json::to_vec(&answer)?;
        line.push(b'\n');
        let written = stream.write_all(&line).await;
        if let Ok(Command::Stop) = command {
            self.daemon.services.lifecycle.stop_wanted.cancel();
            // The end of the process closes it, which is how the caller knows.
            std::mem::forget(stream);
        }
        written
    }

    fn status(&self) -> Status {
        let locations = &self.daemon.services.locations;
        Status {
            pid: std::process::id(),
            version: Build::own().version.to_string(),
            socket: locations.daemon_socket.clone(),
            api_socket: locations.api_socket.clone(),
            home: locations.home.clone(),
            uptime_seconds: self.started.elapsed().as_secs(),
            clients: self.clients.len(),
            running_sessions: self.daemon.sessions.running().len(),
        }
    }
}
