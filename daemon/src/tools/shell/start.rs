//! Starts a command line in its folder, with the access that it was given.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use session_store::record::Access;
use tokio::sync::watch;

use crate::boundary::sandbox::{Confinement, Network, Proxying, Request};
use crate::io::environment::Environment;
use crate::io::process::{Shell, Watchdog};
use crate::io::terminal::{COLUMNS, Pty, ROWS};
use crate::tools::{Connecting, Context};
use crate::workspace::git::Withheld;
use crate::workspace::jobs::{Console, Launch, OutputRoute, Running, Typed};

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

/// What a command in a terminal has besides. Python's newer prompt indents lines that are indented already, and what the
/// model types belongs in no history of the person's.
const IN_A_TERMINAL: [(&str, &str); 3] = [("TERM", "xterm-256color"), ("PYTHON_BASIC_REPL", "1"), ("HISTFILE", "")];

/// How much of a command line the ledger keeps with each of its connections.
const LEDGER_CHARACTERS: usize = 200;

pub struct Start<'a> {
    pub line: &'a str,
    pub cwd: &'a Path,
    pub access: Access,
    pub has_terminal: bool,
    /// For a job, which no call waits for.
    pub time_limit: Option<Duration>,
    pub withheld: &'a Withheld,
    /// See [`Connecting`] for these two.
    pub patience: Duration,
    pub waiting: watch::Sender<usize>,
}

pub async fn start(wanted: Start<'_>, context: &Context) -> io::Result<Arc<Running>> {
    let Start { line, cwd, access, has_terminal, time_limit, withheld, .. } = wanted;
    let Context { boundary, masker, .. } = context;
    if !context.cwd.is_dir() {
        return Err(io::Error::other(format!("the session's folder {} no longer exists", context.cwd.display())));
    }
    let pty = has_terminal.then(Pty::open).transpose()?;
    let watchdog = Watchdog::start()?;
    let ours = UNATTENDED.into_iter().chain(cwd.to_str().map(|cwd| ("PWD", cwd)));
    let size = [("COLUMNS", COLUMNS.to_string()), ("LINES", ROWS.to_string())];
    let for_terminal = size.iter().map(|(name, value)| (*name, &**value)).chain(IN_A_TERMINAL);
    let ours = ours.chain(for_terminal.filter(|_| has_terminal));
    let for_git = withheld.variables.iter().map(|(name, value)| (&**name, &**value));
    let env: Environment = context.env.iter().chain(ours).chain(for_git).collect();
    let shell = Shell::find(&env);
    let shown = masker.mask(line).text;
    let (mut command, confinement, early_exit) = if access == Access::Full {
        let mut command = shell.unguarded(line, &env);
        command.current_dir(cwd);
        pty.iter().try_for_each(|pty| pty.control(&mut command))?;
        (command, None, None)
    } else {
        let only_reads = boundary.takes_for_reading(line, access);
        let network = match access {
            Access::Network => Network::Whole,
            _ if only_reads => Network::None,
            _ => Network::Proxied(proxying(wanted, &shown, context)),
        };
        let read_only = only_reads || boundary.confines_to_reading(access);
        let names_git = has_terminal || line.contains("git");
        let terminal = pty.as_ref().map(Pty::device);
        let enclosure = &context.workspace.enclosure;
        let request =
            Request { limits: &boundary.limits, enclosure, cwd, env: &env, read_only, names_git, network, terminal };
        let (mut command, mut confinement) = boundary.sandbox.confine(request).await?;
        confinement.warnings.drain(..).for_each(|text| context.engine.warn(text));
        let early_exit = Confinement::run_line(&mut command, &shell, line, pty.as_ref())?;
        (command, Some(confinement), early_exit)
    };
    let mut console = None;
    if let Some(pty) = pty {
        pty.show(&mut command)?;
        let turn = context.engine.origin(String::new()).map_err(io::Error::other)?.turn;
        let typed = Typed::new(line, cwd.to_owned(), access, boundary.terms(access), turn);
        console = Some(Console::new(pty, typed, masker.clone(), withheld.filter.clone()));
    }
    let launch = Launch { watchdog, command, confinement, early_exit, console, time_limit };
    if context.cancel.is_cancelled() {
        return Err(io::Error::other("the turn was stopped first"));
    }
    let engine = context.engine.clone();
    let route = OutputRoute {
        filter: withheld.filter.clone(),
        masking: masker.stream(),
        spool: context.workspace.spool.clone(),
        cap: context.cap,
        show: Box::new(move |offset, text| engine.show_output(offset, text)),
    };
    Running::start(shown, launch, route).await
}

fn proxying(Start { line, cwd, patience, waiting, .. }: Start<'_>, shown: &str, context: &Context) -> Proxying {
    let configured = context.boundary.configured_registries();
    let local = context.boundary.local_targets(&configured);
    let cut = if shown.chars().count() > LEDGER_CHARACTERS { " …" } else { "" };
    let start = format!("{shown:.LEDGER_CHARACTERS$}{cut}");
    let exit = context.network.exit(start, context.env.clone(), configured.proxy.clone());
    let line = context.boundary.with_cd(cwd, line);
    let gate = context.engine.gate(Connecting { line, shown: shown.into(), configured, patience, waiting });
    Proxying { gate, exit, local }
}
