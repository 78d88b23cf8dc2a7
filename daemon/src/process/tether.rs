//! Ends a process group if the daemon dies without doing so, even by SIGKILL. A small shell outside the group reads a
//! pipe that only the daemon holds. On Windows the group's job object does this by itself.

use std::io;
use std::process::Stdio;

use tokio::io::AsyncWriteExt;
use tokio::process::{Child, ChildStdin};

use super::Group;
use crate::environment::Environment;

/// The first line names the group, and a second one calls the watch off.
const WATCH: &str =
    "read -r group && ! read -r off && kill -s TERM -- -$group && { sleep 1; kill -s KILL -- -$group; }";

/// Dropping it ends the group too.
pub struct Tether(Option<(Child, ChildStdin)>);

impl Tether {
    pub async fn hold(group: &Group) -> io::Result<Self> {
        let Some(id) = group.id().filter(|_| cfg!(unix)) else { return Ok(Self(None)) };
        let mut command = super::command("/bin/sh", &Environment::from_iter([("PATH", "/usr/bin:/bin")]));
        command.args(["-c", WATCH]).current_dir("/").kill_on_drop(false);
        #[cfg(unix)]
        command.process_group(0);
        let mut watch = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let mut pipe = watch.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        pipe.write_all(format!("{id}\n").as_bytes()).await?;
        Ok(Self(Some((watch, pipe))))
    }

    /// For when the group has ended, after which its number may become another's.
    pub async fn release(self) {
        if let Some((mut watch, mut pipe)) = self.0
            && pipe.write_all(b"\n").await.is_ok()
        {
            watch.wait().await.ok();
        }
    }
}
