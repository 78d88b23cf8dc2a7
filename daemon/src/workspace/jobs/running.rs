//! One command from its start until all of it has gone. A task sees to the processes, and a thread reads their output.

use std::io::{PipeReader, Read};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use session_store::record::{Access, Sources};
use tokio::process::Command;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::capture::{Capture, Cleaner, Thinner};
use crate::boundary::sandbox::Reservation;
use crate::io::environment::Environment;
use crate::io::process::{Group, Shell, Tether};
use crate::io::secrets::{Masked, Stream};
use crate::tools::{Context, Output, ToolError};
use crate::workspace::git::{Filter, Withheld};

/// Nobody is there to answer an editor, a pager or a prompt.
const UNATTENDED: [(&str, &str); 10] = [
    ("EDITOR", "true"),
    ("VISUAL", "true"),
    ("GIT_EDITOR", "true"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("PYTHONUNBUFFERED", "1"),
];
/// How long the last output may take once the processes have been killed. One that left the group can hold it open.
const LAST_OUTPUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Running,
    /// The shell has exited, and what it started may still be printing.
    Exited,
    Gone,
}

pub struct Running {
    /// Masked.
    pub command: String,
    pub started: u64,
    pub stop: CancellationToken,
    state: watch::Sender<(Stage, Option<i32>)>,
    capture: Mutex<Capture>,
    /// The call that shows the output live, until it ends.
    audience: Mutex<Option<Arc<Context>>>,
}

impl Running {
    pub async fn start(
        line: &str,
        access: Access,
        withheld: &Withheld,
        context: &Arc<Context>,
    ) -> Result<Arc<Self>, ToolError> {
        let failed = |error: std::io::Error| ToolError::new(format!("The command did not start: {error}."));
        let tether = Tether::start().map_err(failed)?;
        let (owned, planning) = (line.to_owned(), context.clone());
        let variables = withheld.variables.clone();
        let filter = withheld.filter.clone();
        let planned = tokio::task::spawn_blocking(move || plan(&owned, access, &variables, &planning)).await;
        let (mut command, reservation) = planned.map_err(Into::into).flatten().map_err(failed)?;
        let (output, input) = std::io::pipe().map_err(failed)?;
        command.stdout(input.try_clone().map_err(failed)?).stderr(input);
        let running = Arc::new(Self {
            command: context.masker.mask(line).text,
            started: jiff::Timestamp::now().as_millisecond().unsigned_abs(),
            stop: CancellationToken::new(),
            state: watch::Sender::new((Stage::Running, None)),
            capture: Mutex::new(Capture::new(context.workspace.spool.clone(), context.cap)),
            audience: Mutex::new(Some(context.clone())),
        });
        let (reader, masking, drained) = (running.clone(), context.masker.stream(), CancellationToken::new());
        let at_the_end = drained.clone().drop_guard();
        let reading = std::thread::Builder::new().name("output".into());
        reading.spawn(move || (reader.read(output, filter, masking), drop(at_the_end))).map_err(failed)?;
        let group = Group::start_on(tether, command).map_err(failed)?;
        tokio::spawn(running.clone().supervise(group, drained, reservation));
        Ok(running)
    }

    pub fn stage(&self) -> Stage {
        self.state.borrow().0
    }

    /// None while it runs, and if it was ended.
    pub fn exit_code(&self) -> Option<i32> {
        self.state.borrow().1
    }

    pub async fn reached(&self, stage: Stage) {
        // This holds the sender, so the wait cannot fail.
        self.state.subscribe().wait_for(|(now, _)| *now >= stage).await.ok();
    }

    /// What it has printed since this was last asked. No more is shown live.
    pub fn take_output(&self, cap: usize) -> Output {
        self.audience.lock().take();
        let Masked { text, secrets } = self.capture.lock().take_new(cap);
        Output { sources: Sources { files: Vec::new(), secrets }, ..Output::text(text) }
    }

    pub fn latest_output(&self) -> String {
        self.capture.lock().latest().to_owned()
    }

    async fn supervise(
        self: Arc<Self>,
        mut group: Group,
        drained: CancellationToken,
        reservation: Option<Reservation>,
    ) {
        let ended_by_itself = self.stop.run_until_cancelled(async {
            let code = group.wait().await.ok().and_then(|status| status.code());
            self.state.send_replace((Stage::Exited, code));
            drained.cancelled().await;
        });
        if ended_by_itself.await.is_none() {
            group.end(drained.cancelled()).await;
            tokio::time::timeout(LAST_OUTPUT, drained.cancelled()).await.ok();
        }
        drop(reservation);
        group.release();
        self.state.send_modify(|(stage, _)| *stage = Stage::Gone);
    }

    fn read(&self, mut output: PipeReader, mut filter: Filter, mut masking: Stream) {
        let (mut buffer, mut cleaner, mut thinner) = (vec![0; 64 << 10], Cleaner::default(), Thinner::default());
        let mut keep = |masked: Masked| {
            let offset = self.capture.lock().push(&masked);
            if let Some(context) = self.audience.lock().as_ref().filter(|_| thinner.admits(masked.text.len())) {
                (context.live)(offset, &masked.text);
            }
        };
        loop {
            match output.read(&mut buffer) {
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => break,
                Ok(length) => keep(masking.push(&filter.push(cleaner.push(&buffer[..length])))),
            }
        }
        keep(masking.push(&filter.finish()));
        keep(masking.finish());
    }
}

fn plan(
    line: &str,
    access: Access,
    variables: &[(String, String)],
    context: &Context,
) -> std::io::Result<(Command, Option<Reservation>)> {
    let cwd = &context.cwd;
    if !cwd.is_dir() {
        return Err(std::io::Error::other(format!("the session's folder {} no longer exists", cwd.display())));
    }
    let env: Environment = context.env.iter().chain(UNATTENDED).chain(cwd.to_str().map(|cwd| ("PWD", cwd))).collect();
    let env: Environment = env.iter().chain(variables.iter().map(|(name, value)| (&**name, &**value))).collect();
    let shell = Shell::find(&env);
    if access == Access::Full {
        let mut command = shell.unguarded(line, &env);
        command.current_dir(cwd);
        return Ok((command, None));
    }
    let (sandbox, limits) = context.boundary.sandbox();
    let (mut command, reservation) = sandbox.confine(limits, cwd, &env, access == Access::Network)?;
    command.arg(&shell.program).args(shell.arguments).arg(line);
    Ok((command, Some(reservation)))
}
