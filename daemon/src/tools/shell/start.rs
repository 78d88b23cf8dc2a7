//! Starts a command line in the session's folder, with the access that it was given.

use std::io;
use std::sync::Arc;

use session_store::record::Access;

use crate::io::environment::Environment;
use crate::io::process::{Shell, Watchdog};
use crate::tools::Context;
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

pub async fn start(line: &str, access: Access, withheld: &Withheld, context: &Context) -> io::Result<Arc<Running>> {
    let Context { cwd, boundary, masker, .. } = context;
    if !cwd.is_dir() {
        return Err(io::Error::other(format!("the session's folder {} no longer exists", cwd.display())));
    }
    let watchdog = Watchdog::start()?;
    let ours = UNATTENDED.into_iter().chain(cwd.to_str().map(|cwd| ("PWD", cwd)));
    let for_git = withheld.variables.iter().map(|(name, value)| (&**name, &**value));
    let env: Environment = context.env.iter().chain(ours).chain(for_git).collect();
    let shell = Shell::find(&env);
    let launch = if access == Access::Full {
        let mut command = shell.unguarded(line, &env);
        command.current_dir(cwd);
        Launch { watchdog, command, reservation: None }
    } else {
        let (mut command, held) = boundary.sandbox.confine(&boundary.limits, cwd, &env, access == Access::Network)?;
        command.arg(&shell.program).args(shell.arguments).arg(line);
        Launch { watchdog, command, reservation: Some(held) }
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
    Running::start(masker.mask(line).text, launch, route).await
}
