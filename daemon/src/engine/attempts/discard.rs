//! Clears a group of attempts away: their worktrees are removed and their sessions archived. Nothing is lost but what the
//! person was shown.

use std::sync::Arc;

use harness_api::{AttemptLosses, ErrorCode, Failure, RemovedAttempt, SessionId};
use session_store::Summary;

use super::{KEPT, archive, group, name};
use crate::engine::session::{Session, Sessions};
use crate::engine::worktrees::{processes, require_idle, stop_processes};
use crate::io::environment::Environment;
use crate::io::files::sha256;
use crate::workspace::git::{Worktree, change_lock};

struct Member {
    summary: Summary,
    worktree: Option<Worktree>,
}

/// `session` is any session of the group.
pub async fn losses(sessions: &Sessions, session: &Session, env: &Environment) -> Result<AttemptLosses, Failure> {
    list(sessions, &members(sessions, session, env).await?).await
}

/// `shown` is the digest of the losses that the person has accepted. Gives a sentence for each attempt that is left.
pub async fn discard(
    sessions: &Arc<Sessions>,
    session: &Session,
    shown: &str,
    env: &Environment,
) -> Result<Vec<String>, Failure> {
    let _changing = change_lock(&session.created.project).lock_owned().await;
    let members = members(sessions, session, env).await?;
    let worktrees = || members.iter().filter_map(|member| Some((&member.summary, member.worktree.as_ref()?)));
    let _closed: Vec<_> = worktrees().flat_map(|(_, it)| &it.root).map(|root| sessions.close_folder(root)).collect();
    let running = worktrees().filter(|(_, it)| require_idle(sessions, it).is_err()).map(|(summary, _)| name(summary));
    let running = running.collect::<Vec<_>>().join(" and ");
    if !running.is_empty() {
        let message = format!("A turn is running in {running}, so nothing was changed. Stop it or let it end.");
        return Err(Failure::new(ErrorCode::Busy, message));
    }
    require_as_shown(sessions, &members, shown).await?;
    let mut were_running = false;
    for (_, worktree) in worktrees() {
        were_running |= stop_processes(sessions, worktree).await;
    }
    if were_running {
        // A job may have written its results as it ended.
        require_as_shown(sessions, &members, shown).await?;
    }
    let mut warnings = Vec::new();
    for member in &members {
        if let Err(failure) = clear_away(sessions, member).await {
            warnings.push(format!("Horon could not clear {} away. {failure}", name(&member.summary)));
        }
    }
    Ok(warnings)
}

async fn members(sessions: &Sessions, session: &Session, env: &Environment) -> Result<Vec<Member>, Failure> {
    let mut members = Vec::new();
    for summary in group(sessions, session)? {
        members.push(Member { worktree: super::worktree(sessions, &summary.created, env).await?, summary });
    }
    Ok(members)
}

async fn list(sessions: &Sessions, members: &[Member]) -> Result<AttemptLosses, Failure> {
    let mut listed = AttemptLosses::default();
    let mut digests = Vec::new();
    // A commit that two attempts share is safe in neither.
    let going: Vec<&str> = members.iter().flat_map(|member| &member.worktree).map(|it| &*it.branch).collect();
    for Member { summary, worktree } in members {
        let Some(worktree) = worktree else { continue };
        let losses = match summary.tags.contains_key(KEPT) && worktree.has_landed().await {
            true => worktree.losses_beyond_files(&going).await?,
            false => worktree.losses_with(&going).await?,
        };
        digests.push(losses.digest());
        listed.removed.push(RemovedAttempt {
            session: SessionId(summary.id.to_string()),
            losses: losses.0.into_iter().map(Into::into).collect(),
            jobs: processes(sessions, worktree),
        });
    }
    listed.digest = sha256(digests.join(" ").as_bytes());
    Ok(listed)
}

async fn require_as_shown(sessions: &Sessions, members: &[Member], shown: &str) -> Result<(), Failure> {
    if list(sessions, members).await?.digest == shown {
        return Ok(());
    }
    let message = "The attempts or the project changed after this was shown, so nothing was changed. Look again.";
    Err(Failure::new(ErrorCode::Conflict, message))
}

async fn clear_away(sessions: &Arc<Sessions>, Member { summary, worktree }: &Member) -> Result<(), Failure> {
    if let Some(worktree) = worktree {
        worktree.remove().await?;
    }
    archive(sessions, summary).await
}
