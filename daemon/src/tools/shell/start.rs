//! Starts a command line in the session's folder, with the access that it was given.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use session_store::record::Access;
use tokio::sync::watch;

use crate::boundary::sandbox::{Confinement, Network, Proxying, Request};
use crate::io::environment::Environment;
use crate::io::process::{Shell, Watchdog};
use crate::tools::{Connecting, Context};
use crate::workspace::git::Withheld;
use crate::workspace::jobs::{Launch, OutputRoute, Running};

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

/// How much of a command line the ledger keeps with each of its connections.
const LEDGER_CHARACTERS: usize = 200;

pub struct Start<'a> {
    pub line: &'a str,
    pub access: Access,
    pub withheld: &'a Withheld,
    /// See [`Connecting`] for these two.
    pub patience: Duration,
    pub waiting: watch::Sender<usize>,
}

pub async fn start(wanted: Start<'_>, context: &Context) -> io::Result<Arc<Running>> {
    let Start { line, access, withheld, .. } = wanted;
    let Context { cwd, boundary, masker, .. } = context;
    if !cwd.is_dir() {
        return Err(io::Error::other(format!("the session's folder {} no longer exists", cwd.display())));
    }
    let watchdog = Watchdog::start()?;
    let ours = UNATTENDED.into_iter().chain(cwd.to_str().map(|cwd| ("PWD", cwd)));
    let for_git = withheld.variables.iter().map(|(name, value)| (&**name, &**value));
    let env: Environment = context.env.iter().chain(ours).chain(for_git).collect();
    let shell = Shell::find(&env);
    let shown = masker.mask(line).text;
    let launch = if access == Access::Full {
        let mut command = shell.unguarded(line, &env);
        command.current_dir(cwd);
        Launch { watchdog, command, confinement: None, early_exit: None }
    } else {
        let only_reads = boundary.takes_for_reading(line, access);
        let network = match access {
            Access::Network => Network::Whole,
            _ if only_reads => Network::None,
            _ => Network::Proxied(proxying(wanted, &shown, context)),
        };
        let read_only = only_reads || boundary.confines_to_reading(access);
        let names_git = line.contains("git");
        let enclosure = &context.workspace.enclosure;
        let request = Request { limits: &boundary.limits, enclosure, cwd, env: &env, read_only, names_git, network };
        let (mut command, mut confinement) = boundary.sandbox.confine(request).await?;
        confinement.warnings.drain(..).for_each(|text| context.engine.warn(text));
        let early_exit = Confinement::run_line(&mut command, &shell, line)?;
        Launch { watchdog, command, confinement: Some(confinement), early_exit }
    };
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

fn proxying(Start { line, patience, waiting, .. }: Start<'_>, shown: &str, context: &Context) -> Proxying {
    let configured = context.boundary.configured_registries();
    let local = context.boundary.local_targets(&configured);
    let cut = if shown.chars().count() > LEDGER_CHARACTERS { " …" } else { "" };
    let start = format!("{shown:.LEDGER_CHARACTERS$}{cut}");
    let exit = context.network.exit(start, context.env.clone(), configured.proxy.clone());
    let gate =
        context.engine.gate(Connecting { line: line.into(), shown: shown.into(), configured, patience, waiting });
    Proxying { gate, exit, local }
}
