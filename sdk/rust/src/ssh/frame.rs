//! What `horon-agent stdio --channels` speaks: many connections to a daemon on one stream, a JSON frame a line. The two
//! ends can be of different versions, and the other SDKs speak it too, so it changes only by addition.

use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt, BufWriter};
use tokio::sync::mpsc;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Frame {
    /// The server's first. Whatever came before it was printed by a shell's start-up files.
    HoronReady,
    /// The client numbers its channels. With `start`, a missing daemon is started, unless it has been stopped on purpose
    /// since `known_stop`.
    Open {
        channel: u64,
        start: bool,
        known_stop: Option<String>,
    },
    /// `last_stop` tells one deliberate stop of the daemon from another.
    Opened {
        channel: u64,
        last_stop: String,
    },
    Refused {
        channel: u64,
        message: String,
    },
    /// A line of the API, in either direction.
    Line {
        channel: u64,
        text: String,
    },
    Close {
        channel: u64,
    },
    /// Runs the server's own `horon-agent`.
    Run {
        channel: u64,
        args: Vec<String>,
    },
    Ran {
        channel: u64,
        ran: Ran,
    },
}

#[doc(hidden)]
#[derive(Serialize, Deserialize)]
pub struct Ran {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Frame {
    pub fn channel(&self) -> Option<u64> {
        match self {
            Self::HoronReady => None,
            Self::Open { channel, .. }
            | Self::Opened { channel, .. }
            | Self::Refused { channel, .. }
            | Self::Line { channel, .. }
            | Self::Close { channel }
            | Self::Run { channel, .. }
            | Self::Ran { channel, .. } => Some(*channel),
        }
    }
}

/// The next frame, or None at the stream's end. Other lines are noise, or frames of a later version.
pub async fn read(input: &mut (impl AsyncBufRead + Unpin)) -> Option<Frame> {
    loop {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line).await.ok().filter(|length| *length > 0)?;
        // A program that a start-up file has left running can print in front of a frame, without a line end.
        let start = line.windows(8).position(|bytes| bytes == br#"{"type":"#).unwrap_or(0);
        if let Ok(frame) = serde_json::from_slice(&line[start..]) {
            return Some(frame);
        }
    }
}

/// Returns when the last sender has gone. The queue is short, so a slow stream holds up those who send.
pub async fn write(output: impl AsyncWrite + Unpin, mut frames: mpsc::Receiver<Frame>) -> std::io::Result<()> {
    let mut output = BufWriter::new(output);
    while let Some(frame) = frames.recv().await {
        let mut line = serde_json::to_vec(&frame)?;
        line.push(b'\n');
        output.write_all(&line).await?;
        if frames.is_empty() {
            output.flush().await?;
        }
    }
    Ok(())
}

pub fn queue() -> (mpsc::Sender<Frame>, mpsc::Receiver<Frame>) {
    mpsc::channel(64)
}
