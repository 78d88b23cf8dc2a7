//! Keeps a caller who may not administer from reaching past a shared project by way of the agent.

use std::sync::Arc;

use base::policy::Project;
use harness_api::{ErrorCode, Failure};
use session_store::record::{Access, Approval, Mode, Subject, Topic};

use super::{Caller, Scope};
use crate::boundary::permissions::Boundary;
use crate::engine::session::Session;

/// The files that the caller may have changed: those that the workspace mode would not ask about. Any other can hold a
/// key, lift a rule or run later. This is None for a caller who has no such limit.
pub fn boundary(caller: &Caller, session: &Session) -> Result<Option<Arc<Boundary>>, Failure> {
    let find = || session.boundary(Mode::Workspace, &*caller.config()?, &[], &caller.env);
    (caller.scope < Scope::Administer).then(find).transpose()
}

/// A project's hooks run only in its own sessions, so a project inside a shared one would be a way round its guards.
pub fn require_guards_hold(caller: &Caller, project: &Project) -> Result<(), Failure> {
    let shared = caller.shared_projects().unwrap_or_default();
    // The nearest one decides, so that the person can open an inner project by sharing it too.
    let nearest = project.main.ancestors().find(|folder| shared.iter().any(|it| it == folder));
    let Some(around) = nearest.filter(|around| *around != project.main) else { return Ok(()) };
    if !caller.services.permissions.has_guards(around)? {
        return Ok(());
    }
    let message = format!(
        "The guard hooks of {} would not run in {}, which is a project of its own. Start the session in the first, or \
         share the second at the computer.",
        around.display(),
        project.main.display()
    );
    Err(Failure::new(ErrorCode::Forbidden, message))
}

/// Whoever tells the model what to do has all the rights of its session.
pub fn require_may_direct(caller: &Caller, session: &Session) -> Result<(), Failure> {
    if caller.scope == Scope::Administer {
        return Ok(());
    }
    let settings = session.status()?.summary.settings;
    let (cause, remedy) = if settings.mode == Mode::Full {
        ("has full access", "Choose another mode first.")
    } else if session.has_grants() {
        ("has a turn with rules or MCP servers of its own", "Stop that turn, or let it end.")
    } else if settings.folders.iter().any(|added| !caller.may_see(&added.path)) {
        ("has an added folder that is not shared", "Share that folder at the computer.")
    } else {
        return Ok(());
    };
    let message = format!("This session {cause}, so a paired device may not prompt it. {remedy}");
    Err(Failure::new(ErrorCode::Forbidden, message))
}

pub fn require_may_allow(caller: &Caller, session: &Session, topic: &Topic) -> Result<(), Failure> {
    let Some(boundary) = boundary(caller, session)? else { return Ok(()) };
    let Topic::Approval(Approval { subject, .. }) = topic else { return Err(caller.refusal("answer this question")) };
    let refused = match subject {
        Subject::Command { access: Access::Full, .. } => "grant full access",
        Subject::Read { path } if !boundary.allows(path, false) => "allow reading outside the project",
        Subject::Write { diff } if !boundary.allows(&diff.path, true) => {
            "allow a change to a protected file or outside the project"
        }
        Subject::Command { .. } | Subject::Read { .. } | Subject::Write { .. } => return Ok(()),
        Subject::Fetch { .. } | Subject::Host { .. } | Subject::Tool { .. } => return Ok(()),
        Subject::Unknown => "answer this question",
    };
    Err(caller.refusal(refused))
}
