//! The debug socket: one JSON line of state, then the live trace. It takes no input.

use std::sync::Arc;

use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::os::Stream;
use crate::host::daemon::Daemon;

pub async fn serve(daemon: Arc<Daemon>, mut trace: Receiver<Vec<u8>>, mut stream: Stream) {
    let running: Vec<_> = daemon.sessions.running().iter().map(|session| session.id.clone()).collect();
    let sessions: Vec<_> = (daemon.sessions.all().into_iter())
        .map(|session| {
            let running = running.contains(&session.id);
            let loaded = session.inspect(|_| ()).is_ok();
            json!({ "id": session.id.as_str(), "running": running, "loaded": loaded })
        })
        .collect();
    let mut line = format!("{}\n", json!({ "pid": std::process::id(), "sessions": sessions })).into_bytes();
    while stream.write_all(&line).await.is_ok() {
        line = match trace.recv().await {
            Ok(line) => line,
            Err(RecvError::Lagged(missed)) => format!("({missed} lines missed)\n").into_bytes(),
            Err(RecvError::Closed) => return,
        };
    }
}
