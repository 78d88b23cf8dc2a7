//! The person's own terminals, and those of jobs. Only a caller who may administer gets here, and no tool does.

use std::sync::Arc;
use std::time::Duration;

use harness_api::{
    CloseTerminal, ControlTerminal, Empty, ErrorCode, Failure, Keyboard, ListTerminals, OpenTerminal, ReadTerminal,
    ResizeTerminal, SessionId, Terminal, TerminalOutput, TerminalSize, Terminals, WriteTerminal,
};

use super::Caller;
use crate::io::terminal::{Feed, Stalled};
use crate::workspace::jobs::Running;
use crate::workspace::shells::Shell;

const USUAL_SIZE: TerminalSize = TerminalSize { rows: 24, columns: 80 };
const SIZES: std::ops::RangeInclusive<u16> = 2..=500;
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const MOST_TYPED: usize = 1 << 20;

enum Found {
    Shell(Arc<Shell>),
    Job(Arc<Running>),
}

impl Found {
    fn feed(&self) -> Result<Arc<Feed>, Failure> {
        match self {
            Self::Shell(shell) => Ok(shell.feed.clone()),
            Self::Job(job) => job.watch().ok_or_else(missing),
        }
    }
}

pub async fn open(caller: &Caller, params: OpenTerminal) -> Result<Terminal, Failure> {
    let size = checked(params.size.unwrap_or(USUAL_SIZE))?;
    let session = caller.session(&params.session)?;
    let shell =
        caller.services.shells.open(&session.id, &session.created.cwd, &caller.env, size, params.colors).await?;
    Ok(shell.describe())
}

pub async fn list(caller: &Caller, params: ListTerminals) -> Result<Terminals, Failure> {
    let session = caller.session(&params.session)?;
    let shells = caller.services.shells.all(|shell| shell.session == session.id);
    let mut terminals = session.workspace.jobs.terminals();
    terminals.extend(shells.iter().map(|shell| shell.describe()));
    terminals.sort_by_key(|terminal| terminal.started);
    Ok(Terminals { terminals })
}

pub async fn read(caller: &Caller, params: ReadTerminal) -> Result<TerminalOutput, Failure> {
    let feed = find(caller, &params.session, &params.terminal)?.feed()?;
    let news = tokio::time::timeout(LONGEST_WAIT, feed.wait(params.after));
    caller.services.lifecycle.leaving.run_until_cancelled(news).await;
    Ok(feed.read(params.after))
}

pub async fn write(
    caller: &Caller,
    WriteTerminal { session, terminal, text, colors, id }: WriteTerminal,
) -> Result<Empty, Failure> {
    if text.len() > MOST_TYPED {
        let message = format!("Nothing was typed. A terminal takes {} MiB at once: use a file.", MOST_TYPED >> 20);
        return Err(Failure::new(ErrorCode::TooLarge, message));
    }
    let found = find(caller, &session, &terminal)?;
    if let Some(id) = id
        && !found.feed()?.note_write(id)
    {
        return Ok(Empty {});
    }
    let typed = match found {
        Found::Shell(shell) => {
            if let Some(colors) = colors {
                shell.feed.set_colors(colors);
            }
            shell.pty().ok_or_else(ended)?.type_in(text.as_bytes()).await
        }
        Found::Job(job) => {
            let console = job.console().ok_or_else(ended)?;
            if console.keyboard() == Keyboard::Model {
                return Err(conflict("The model has this terminal's keyboard. Take it over first."));
            }
            console.type_for_person(&text).await
        }
    };
    typed.map(|()| Empty {}).map_err(|stalled| match stalled {
        Stalled::Closed => ended(),
        Stalled::NotReading { taken } => {
            let message = format!("The program is not reading. It got {taken} of {} bytes.", text.len());
            Failure::new(ErrorCode::Busy, message)
        }
    })
}

pub async fn resize(caller: &Caller, params: ResizeTerminal) -> Result<Empty, Failure> {
    let size = checked(params.size)?;
    let Found::Shell(shell) = find(caller, &params.session, &params.terminal)? else {
        return Err(conflict("A job's terminal keeps the size at which the model reads it."));
    };
    let failed = |error| Failure::new(ErrorCode::Internal, format!("The terminal keeps its size: {error}."));
    shell.resize(size).map(|()| Empty {}).map_err(failed)
}

pub async fn control(caller: &Caller, params: ControlTerminal) -> Result<Empty, Failure> {
    match (find(caller, &params.session, &params.terminal)?, params.keyboard) {
        (Found::Job(job), keyboard) => job.console().ok_or_else(ended)?.give_keyboard(keyboard),
        (Found::Shell(_), Keyboard::Person) => {}
        (Found::Shell(_), Keyboard::Model) => return Err(conflict("The model cannot have a shell of yours.")),
    }
    Ok(Empty {})
}

pub async fn close(caller: &Caller, params: CloseTerminal) -> Result<Empty, Failure> {
    let session = caller.session(&params.session)?;
    if let Some(job) = session.workspace.jobs.with_terminal(&params.terminal) {
        if job.console().is_some() {
            return Err(conflict("This terminal's job is running. Stop the job first."));
        }
        job.forget_screen();
    }
    caller.services.shells.close_all(|shell| shell.session == session.id && shell.id == params.terminal).await;
    Ok(Empty {})
}

/// A shell is found without its session being loaded, as each key comes this way.
fn find(caller: &Caller, session: &SessionId, id: &str) -> Result<Found, Failure> {
    if let Some(shell) = caller.services.shells.all(|shell| shell.id == id).pop() {
        let is_its_own = shell.session.as_str() == session.0 || shell.session == caller.session_id(session)?;
        return is_its_own.then_some(Found::Shell(shell)).ok_or_else(missing);
    }
    caller.session(session)?.workspace.jobs.with_terminal(id).map(Found::Job).ok_or_else(missing)
}

fn checked(size: TerminalSize) -> Result<TerminalSize, Failure> {
    let message = || format!("A terminal has from {} to {} rows and columns.", SIZES.start(), SIZES.end());
    let fits = SIZES.contains(&size.rows) && SIZES.contains(&size.columns);
    fits.then_some(size).ok_or_else(|| Failure::new(ErrorCode::InvalidParams, message()))
}

fn missing() -> Failure {
    Failure::new(ErrorCode::NotFound, "There is no such terminal. It was closed, or the daemon has stopped since.")
}

fn ended() -> Failure {
    conflict("This terminal has ended.")
}

fn conflict(message: &str) -> Failure {
    Failure::new(ErrorCode::Conflict, message)
}
