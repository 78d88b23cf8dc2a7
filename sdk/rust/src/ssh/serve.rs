//! The server's end of the channels: each is a connection that a launcher opens. That is to the daemon beside it at the
//! far end of SSH, and to a host where another SDK has started it.

use std::collections::HashMap;

use harness_api::rpc;
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::sync::mpsc::error::SendError;
use tokio::sync::mpsc::{self, Sender, UnboundedReceiver};
use tokio::task::JoinSet;

use super::frame::{self, Frame};
use crate::{Error, Launcher, Line};

type Sent = Result<(), SendError<Frame>>;

impl Launcher {
    /// Returns when either stream has ended.
    #[doc(hidden)]
    pub async fn serve_channels(&self, input: impl AsyncRead + Unpin, output: impl AsyncWrite + Unpin) {
        let (outgoing, frames) = frame::queue();
        tokio::select! {
            _ = frame::write(output, frames) => {}
            _ = listen(self, input, outgoing) => {}
        }
    }
}

async fn listen(launcher: &Launcher, input: impl AsyncRead + Unpin, outgoing: Sender<Frame>) -> Sent {
    let mut input = BufReader::new(input);
    let mut open = HashMap::new();
    let mut tasks = JoinSet::new();
    outgoing.send(Frame::HoronReady).await?;
    while let Some(frame) = frame::read(&mut input).await {
        match frame {
            Frame::Open { channel, start, known_stop } => {
                let (sender, lines) = mpsc::unbounded_channel();
                while tasks.try_join_next().is_some() {}
                open.retain(|_, sender: &mut mpsc::UnboundedSender<String>| !sender.is_closed());
                open.insert(channel, sender);
                tasks.spawn(connect(launcher.clone(), channel, start, known_stop, lines, outgoing.clone()));
            }
            Frame::Run { channel, args } => {
                tasks.spawn(run(launcher.clone(), channel, args, outgoing.clone()));
            }
            Frame::Line { channel, text } => {
                // The client hears by itself of a channel that has ended.
                open.get(&channel).map(|sender| sender.send(text));
            }
            Frame::Close { channel } => drop(open.remove(&channel)),
            _ => {}
        }
    }
    Ok(())
}

async fn connect(
    launcher: Launcher,
    channel: u64,
    start: bool,
    known_stop: Option<String>,
    mut lines: UnboundedReceiver<String>,
    outgoing: Sender<Frame>,
) -> Sent {
    let last_stop = launcher.last_stop();
    let missed_stop = start && !last_stop.is_empty() && known_stop.is_some_and(|known| known != last_stop);
    let opened = tokio::select! {
        opened = launcher.open(start && !missed_stop) => opened,
        // A client says nothing before the channel is open, so it has given up.
        _ = lines.recv() => return Ok(()),
    };
    match opened {
        Ok(line) => {
            outgoing.send(Frame::Opened { channel, last_stop }).await?;
            carry(line, channel, lines, &outgoing).await?;
        }
        // Every client already knows what to make of the daemon's own last words.
        Err(error) if missed_stop || error == Error::Stopped => {
            outgoing.send(Frame::Opened { channel, last_stop }).await?;
            outgoing.send(Frame::Line { channel, text: rpc::stopping() }).await?;
        }
        Err(error) => return outgoing.send(Frame::Refused { channel, message: error.to_string() }).await,
    }
    outgoing.send(Frame::Close { channel }).await
}

async fn carry(line: Line, channel: u64, mut lines: UnboundedReceiver<String>, outgoing: &Sender<Frame>) -> Sent {
    let Line { mut reader, mut writer, .. } = line;
    let read = async {
        while let Some(text) = reader.next().await {
            outgoing.send(Frame::Line { channel, text }).await?;
        }
        Ok(())
    };
    let write = async {
        while let Some(line) = lines.recv().await {
            // If the daemon has hung up, what it said before is still to be read.
            writer.send(&line).await.ok();
        }
    };
    tokio::select! {
        sent = read => sent,
        () = write => Ok(()),
    }
}

async fn run(launcher: Launcher, channel: u64, args: Vec<String>, outgoing: Sender<Frame>) -> Sent {
    let answer = match launcher.run_program(args).await {
        Ok(ran) => Frame::Ran { channel, ran },
        Err(error) => Frame::Refused { channel, message: error.to_string() },
    };
    outgoing.send(answer).await
}
