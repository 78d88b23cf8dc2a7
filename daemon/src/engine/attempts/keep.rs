//! Ends a group of attempts: one's work goes into the project, and all the worktrees are removed. Nothing is removed until
//! the work is safe, and nothing but what the person was shown.

use std::collections::BTreeMap;
use std::sync::Arc;

use harness_api::{AttemptLosses, ErrorCode, Failure, Kept, RemovedAttempt, SessionId};
use session_store::Summary;
use session_store::record::Settings;

use super::{KEPT, group, name};
use crate::engine::session::{Changes, Session, Sessions};
use crate::engine::worktrees::{processes, require_idle, stop_processes};
use crate::io::environment::Environment;
use crate::io::files::sha256;
use crate::workspace::git::worktree::Landing;
use crate::workspace::git::{Worktree, change_lock};

pub struct Choice<'a> {
    pub sessions: &'a Arc<Sessions>,
    /// Any attempt of the group.
    pub session: &'a Session,
    /// Whether that one is kept. Otherwise none is.
    pub keeps: bool,
    pub env: &'a Environment,
}

struct Member {
    summary: Summary,
    worktree: Option<Worktree>,
    is_kept: bool,
}

impl Choice<'_> {
    pub async fn losses(&self) -> Result<AttemptLosses, Failure> {
        Ok(self.plan(&self.members().await?).await?.0)
    }

    /// `shown` is the digest of the losses that the person has accepted.
    pub async fn carry_out(&self, shown: &str) -> Result<Kept, Failure> {
        let sessions = self.sessions;
        let _changing = change_lock(&self.session.created.project).lock_owned().await;
        let members = self.members().await?;
        let worktrees = || members.iter().filter_map(|member| Some((&member.summary, member.worktree.as_ref()?)));
        let _closed: Vec<_> =
            worktrees().flat_map(|(_, it)| &it.root).map(|root| sessions.close_folder(root)).collect();
        let running =
            worktrees().filter(|(_, it)| require_idle(sessions, it).is_err()).map(|(summary, _)| name(summary));
        let running = running.collect::<Vec<_>>().join(" and ");
        if !running.is_empty() {
            let message = format!("A turn is running in {running}, so nothing was changed. Stop it or let it end.");
            return Err(Failure::new(ErrorCode::Busy, message));
        }
        let mut landing = self.plan_as_shown(&members, shown).await?;
        let mut were_running = false;
        for (_, worktree) in worktrees() {
            were_running |= stop_processes(sessions, worktree).await;
        }
        if were_running {
            // A job may have written its results as it ended.
            landing = self.plan_as_shown(&members, shown).await?;
        }
        if let Some(landing) = landing {
            landing.apply().await?;
        }
        let mut warnings = Vec::new();
        for member in &members {
            if let Err(failure) = self.clear_away(member).await {
                warnings.push(format!("Horon could not clear {} away. {failure}", name(&member.summary)));
            }
        }
        Ok(Kept { warnings })
    }

    async fn members(&self) -> Result<Vec<Member>, Failure> {
        let mut members = Vec::new();
        for summary in group(self.sessions, self.session)? {
            let worktree = super::worktree(self.sessions, &summary.created, self.env).await?;
            let is_kept = self.keeps && summary.id == self.session.id;
            if is_kept && worktree.is_none() {
                return Err(Failure::new(ErrorCode::NotFound, "This attempt's worktree has been removed."));
            }
            members.push(Member { summary, worktree, is_kept });
        }
        Ok(members)
    }

    async fn plan(&self, members: &[Member]) -> Result<(AttemptLosses, Option<Landing>), Failure> {
        let mut listed = AttemptLosses::default();
        let mut landing = None;
        let mut digests = Vec::new();
        for Member { summary, worktree, is_kept } in members {
            let Some(worktree) = worktree else { continue };
            if *is_kept {
                let planned = worktree.work().await?.landing().await?;
                digests.push(planned.digest());
                listed.files = planned.files.clone();
                listed.conflicts = planned.conflicts.clone();
                landing = Some(planned);
            }
            if let Some(start) = worktree.start()? {
                listed.cwd = start.cwd.to_string_lossy().into_owned();
            }
            let losses = if *is_kept { worktree.losses_beyond_files().await? } else { worktree.losses().await? };
            digests.push(losses.digest());
            listed.removed.push(RemovedAttempt {
                session: SessionId(summary.id.to_string()),
                losses: losses.0.into_iter().map(Into::into).collect(),
                jobs: processes(self.sessions, worktree),
            });
        }
        listed.digest = sha256(digests.join(" ").as_bytes());
        Ok((listed, landing))
    }

    async fn plan_as_shown(&self, members: &[Member], shown: &str) -> Result<Option<Landing>, Failure> {
        let (listed, landing) = self.plan(members).await?;
        landing.iter().try_for_each(Landing::require_no_conflict)?;
        if listed.digest != shown {
            let message =
                "The attempts or the project changed after this was shown, so nothing was changed. Look again.";
            return Err(Failure::new(ErrorCode::Conflict, message));
        }
        Ok(landing)
    }

    async fn clear_away(&self, Member { summary, worktree, is_kept }: &Member) -> Result<(), Failure> {
        if let Some(worktree) = worktree {
            worktree.remove().await?;
        }
        let changes = Changes {
            settings: |now: &Settings| Ok(now.clone()),
            names_provider: false,
            tags: BTreeMap::from_iter(is_kept.then(|| (KEPT.into(), Some("yes".into())))),
            archived: Some(!is_kept),
        };
        self.sessions.open(&summary.id)?.update(changes).await
    }
}
