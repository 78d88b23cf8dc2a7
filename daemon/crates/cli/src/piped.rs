//! Reads what is piped to `run`. Programs often start it with an input that they never write to or close.

use std::io::{self, IsTerminal, Read};
use std::time::Duration;

use harness_api::limits;
use tokio::sync::mpsc;

use super::Result;
use super::output::{Error, Exit};

/// An input that is silent for so long is given up, or the wait for it is explained.
const SILENCE: Duration = Duration::from_secs(5);

/// `is_needed` says that there is no prompt without it.
pub async fn read(is_needed: bool, timeout: Option<Duration>) -> Result<String> {
    if io::stdin().is_terminal() || is_null() {
        return Ok(String::new());
    }
    let reading = read_to_end(is_needed, timeout.map_or(SILENCE, |timeout| SILENCE.min(timeout / 2)));
    let late = |_| Error::new(Exit::Limit, "Stopped at --timeout: the piped input had not ended.");
    tokio::time::timeout(timeout.unwrap_or(Duration::MAX), reading).await.map_err(late)?
}

async fn read_to_end(is_needed: bool, mut patience: Duration) -> Result<String> {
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

/// Whether the input is `/dev/null`, which is not worth a thread.
#[cfg(unix)]
fn is_null() -> bool {
    let identity = |file: rustix::fs::Stat| (file.st_dev, file.st_ino);
    rustix::fs::fstat(io::stdin()).is_ok_and(|input| rustix::fs::stat("/dev/null").map(identity) == Ok(identity(input)))
}

#[cfg(not(unix))]
fn is_null() -> bool {
    false
}

/// Whether the input is another command's output, as in `make | horon-agent run …`, which may be silent for minutes. An input
/// that was merely left open is held by this process's ancestors alone.
#[cfg(target_os = "linux")]
fn is_in_pipeline() -> bool {
    use std::fs::{read_dir, read_link, read_to_string};

    let Some(own) = read_link("/proc/self/fd/0").ok().filter(|it| it.to_string_lossy().starts_with("pipe:")) else {
        return false;
    };
    let number = |pid: u32, field: usize| {
        read_to_string(format!("/proc/{pid}/stat"))
            .ok()?
            .rsplit_once(')')?
            .1
            .split_whitespace()
            .nth(field)?
            .parse()
            .ok()
    };
    let parent = |pid: &u32| number(*pid, 1);
    let group = |pid| number(pid, 2);
    let lineage: Vec<u32> = std::iter::successors(Some(std::process::id()), parent).collect();
    let holds_it = |pid: u32| match read_dir(format!("/proc/{pid}/fd")) {
        Ok(files) => files.flatten().any(|file| read_link(file.path()).is_ok_and(|it| it == own)),
        // The files of `sudo` cannot be seen, but a pipeline is one process group.
        Err(_) => group(pid) == group(std::process::id()),
    };
    let processes = read_dir("/proc").into_iter().flatten().flatten();
    processes.filter_map(|it| it.file_name().to_str()?.parse().ok()).filter(|pid| !lineage.contains(pid)).any(holds_it)
}

/// Other systems do not tell who holds a pipe. A person at a terminal has typed one, and can see the wait.
#[cfg(not(target_os = "linux"))]
fn is_in_pipeline() -> bool {
    io::stderr().is_terminal()
}
