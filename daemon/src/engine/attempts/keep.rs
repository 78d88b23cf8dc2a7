//! Keeps an attempt: its work goes into the folder that it was started from, and its conversation goes on there. Nothing is
//! destroyed. The change to the files is a restore point, and every worktree stays.

use std::path::Path;
use std::sync::Arc;

use base::policy::Project;
use harness_api::{ErrorCode, Failure, Kept, KeptAttempt, SessionId};
use session_store::Summary;
use session_store::record::Body;
use tokio::runtime::Handle;

use super::{GROUP, KEPT, PLACE, archive, group};
use crate::engine::services::Notice;
use crate::engine::session::{Session, Sessions};
use crate::engine::worktrees::require_idle;
use crate::io::failure::{invalid, storage};
use crate::io::threads::blocking;
use crate::workspace::git::change_lock;
use crate::workspace::git::own::Person;
use crate::workspace::git::worktree::{Landing, branch_at};
use crate::workspace::restore::{self, RestoreTo, Reverted};

/// With `force` it goes on even if no copy can be kept of a file that it changes.
pub async fn keep(sessions: &Arc<Sessions>, attempt: &Session, person: &Person, force: bool) -> Result<Kept, Failure> {
    let _changing = change_lock(&attempt.created.project).lock_owned().await;
    let group = group(sessions, attempt)?;
    let own = group.iter().find(|member| member.id == attempt.id);
    let own = own.ok_or_else(|| invalid("This session goes on from an attempt. Name the attempt to keep."))?;
    if standing(sessions, own).is_some() {
        return Err(Failure::new(ErrorCode::Conflict, "This attempt has been kept already."));
    }
    let worktree = super::worktree(sessions, &attempt.created, &person.env).await?;
    let worktree =
        worktree.ok_or_else(|| Failure::new(ErrorCode::NotFound, "This attempt's worktree has been removed."))?;
    require_idle(sessions, &worktree)?;
    let landing = worktree.work().await?.landing(person).await?;
    let files = landing.files();

    let continuation = continue_in(sessions, own, &landing.folder())?;
    let Reverted { point, not_covered: mut warnings, failure, .. } = match land(&continuation, landing, force).await {
        Ok(landed) => landed,
        Err(failure) => {
            if let Err(failure) = sessions.delete(&continuation.id).await {
                tracing::warn!(%failure, session = %continuation.id, "an unused session is left");
            }
            return Err(failure);
        }
    };
    sessions.services.announce(Notice::Session(continuation.id.clone()));
    attempt.record(Body::Tagged { name: KEPT.into(), value: Some(format!("{} {point}", continuation.id)) })?;
    if let Some(Failure { code, message, .. }) = failure {
        return Err(Failure::new(code, format!("{message} Some files were changed before that, which can be undone.")));
    }
    // One that is still at work stays in sight, as it may come to need the person.
    for member in group.iter().filter(|member| member.open_turn.is_none() || member.id == own.id) {
        warnings.extend(archive(sessions, member).await.err().map(|failure| failure.message));
    }
    Ok(Kept { kept: Some(KeptAttempt { session: SessionId(continuation.id.to_string()), point }), files, warnings })
}

/// None unless the attempt has been kept, and that has not been undone.
pub fn standing(sessions: &Arc<Sessions>, attempt: &Summary) -> Option<KeptAttempt> {
    let (session, point) = attempt.tags.get(KEPT)?.split_once(' ')?;
    let point = point.parse().ok()?;
    let undoing = sessions.find(session).ok()?.workspace.points.edited_files(&RestoreTo::UndoOnly(point));
    let is_undone = matches!(undoing, Err(restore::Error::TakenBack));
    (!is_undone).then(|| KeptAttempt { session: SessionId(session.into()), point })
}

/// A copy of the attempt's conversation that works in `folder`.
fn continue_in(sessions: &Arc<Sessions>, attempt: &Summary, folder: &Path) -> Result<Arc<Session>, Failure> {
    let project = Project::find(folder);
    let worktree = branch_at(&project.root).filter(|_| project.root != project.main);
    let text = format!(
        "The user kept your work. It was copied from {} into {} as uncommitted changes, beside their own; any commits of \
         yours were not. Work there from now on, and use the old path no more.",
        attempt.created.cwd.display(),
        folder.display()
    );
    let tag = |name: &str, from: &str| Body::Tagged { name: name.into(), value: attempt.tags.get(from).cloned() };
    // A new offer of tools has the system prompt written anew, which names the folder.
    let closing = vec![Body::Offered { tools: Vec::new() }, Body::Note { text }, tag(GROUP, GROUP), tag(KEPT, PLACE)];
    sessions.open(&sessions.services.store.fork_into(&attempt.id, folder, worktree, closing).map_err(storage)?)
}

/// Writes the files as a restore point of the session. Once begun, it goes on even if the caller leaves.
async fn land(session: &Arc<Session>, landing: Landing, force: bool) -> Result<Reverted, Failure> {
    let session = session.clone();
    blocking(move || {
        let seq = session.status()?.summary.last_seq;
        session
            .workspace
            .points
            .revert("keep", &landing.touched(), seq, force, || Handle::current().block_on(landing.apply()))
    })
    .await
}
