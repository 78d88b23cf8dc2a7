//! Reads what is piped to `run`. Programs often start it with an input that they never write to or close.

use std::io::{self, IsTerminal, Read};
use std::time::Duration;

use harness_api::limits;
use tokio::sync::mpsc;

use super::Result;
use super::output::Error;

/// An input that is silent for so long is given up, or the wait for it is explained.
const SILENCE: Duration = Duration::from_secs(5);

/// `is_needed` says that there is no prompt without it.
pub async fn read(is_needed: bool, timeout: Option<Duration>) -> Result<String> {
    if io::stdin().is_terminal() {
        return Ok(String::new());
    }
    let (sender, mut pieces) = mpsc::channel(1);
    tokio::task::spawn_blocking(move || {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let piece = io::stdin().read(&mut buffer).map(|count| buffer[..count].to_vec());
            if piece.as_ref().is_ok_and(Vec::is_empty) || sender.blocking_send(piece).is_err() {
                return;
            }
        }
    });
    let mut patience = timeout.map_or(SILENCE, |timeout| SILENCE.min(timeout / 2));
    let mut bytes = Vec::new();
    loop {
        match tokio::time::timeout(patience, pieces.recv()).await {
            Ok(Some(piece)) => bytes.extend(piece?),
            Ok(None) => break,
            // Half of an input would give a wrong answer.
            Err(_) if is_needed || !bytes.is_empty() || is_in_pipeline() => {
                note!("Waiting for the end of the piped input. If there is none, add </dev/null.");
                patience = Duration::MAX;
            }
            Err(_) => {
                note!("Going on without standard input, which is open and silent. </dev/null spares this wait.");
                break;
            }
        }
        if bytes.len() > limits::MESSAGE_BYTES {
            let most = limits::MESSAGE_BYTES >> 20;
            return Err(Error::failed(format!(
                "Piped input may have {most} MiB. Save it to a file and name that instead."
            )));
        }
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Whether the input is another command's output, as in `make | horon-agent run …`, which may be silent for minutes.
#[cfg(target_os = "linux")]
fn is_in_pipeline() -> bool {
    let Ok(own) = std::fs::read_link("/proc/self/fd/0") else { return false };
    let writes_to_it =
        |process: std::fs::DirEntry| std::fs::read_link(process.path().join("fd/1")).is_ok_and(|it| it == own);
    own.to_string_lossy().starts_with("pipe:")
        && std::fs::read_dir("/proc").into_iter().flatten().flatten().any(writes_to_it)
}

/// Other systems do not tell who holds a pipe. A person at a terminal has typed one, and can see the wait.
#[cfg(not(target_os = "linux"))]
fn is_in_pipeline() -> bool {
    io::stderr().is_terminal()
}
