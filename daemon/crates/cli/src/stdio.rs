//! `stdio`: the API on standard input and output. It is what SSH runs, so the connection gets the environment of this
//! computer's login shell, and the client need bring none.

use std::cell::Cell;

use agent_sdk::{Launcher, Line};
use clap::Args;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, stdin, stdout};

use super::{Result, computer};

#[derive(Args)]
pub struct Stdio {
    /// Fail if no daemon is running, in place of starting one
    #[arg(long)]
    no_launch: bool,
    /// Carry many connections, for the SDKs
    #[arg(long, hide = true, conflicts_with = "no_launch")]
    channels: bool,
}

impl Stdio {
    pub async fn perform(self) -> Result {
        let launcher = match computer::host() {
            Some(_) => computer::launcher()?,
            None => Launcher::new(login_shell::with_login_shell(login_shell::inherited()).await)?,
        };
        let launcher = launcher.binary(std::env::current_exe()?);
        let launcher = launcher.client_name(concat!("stdio ", env!("CARGO_PKG_VERSION")));
        if self.channels {
            launcher.serve_channels(stdin(), stdout()).await;
            return Ok(());
        }
        carry(launcher.open(!self.no_launch).await?).await
    }
}

/// Returns when the daemon hangs up, or when the input has ended and all of it is answered. A named pipe cannot be closed
/// in one direction, so the answers are counted.
async fn carry(Line { mut reader, mut writer, .. }: Line) -> Result {
    let unanswered = Cell::new(0_usize);
    let mut sending = std::pin::pin!(async {
        let mut lines = BufReader::new(stdin()).split(b'\n');
        while let Some(line) = lines.next_segment().await? {
            let line = String::from_utf8_lossy(&line);
            if !line.trim_ascii().is_empty() && !is_notification(&line) {
                unanswered.update(|count| count + 1);
            }
            // If the daemon has hung up, what it said before is still to be printed.
            writer.send(&line).await.ok();
        }
        Ok::<_, std::io::Error>(())
    });
    let mut output = stdout();
    let mut is_sending = true;
    while is_sending || unanswered.get() > 0 {
        tokio::select! {
            sent = &mut sending, if is_sending => {
                sent?;
                is_sending = false;
            }
            line = reader.next() => {
                let Some(line) = line else { break };
                if !is_notification(&line) {
                    unanswered.update(|count| count.saturating_sub(1));
                }
                if output.write_all(format!("{line}\n").as_bytes()).await.and(output.flush().await).is_err() {
                    break;
                }
            }
        }
    }
    Ok(())
}

fn is_notification(line: &str) -> bool {
    serde_json::from_str(line).is_ok_and(|message: Value| message["method"].is_string() && message.get("id").is_none())
}
