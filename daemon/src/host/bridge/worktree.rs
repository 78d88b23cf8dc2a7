//! The worktrees of a project: listing, merging and removing them.

mod attempts;

use std::path::PathBuf;

use base::policy::Project;
use futures_util::{StreamExt, stream};
use harness_api::{
    Committed, Empty, Failure, GetWorktreeLosses, ListWorktrees, MergeWorktree, RemoveWorktree, SessionId,
    WorktreeLosses, Worktrees,
};

pub use self::attempts::{attempt_losses, attempts, check_attempt, keep_attempt, start_attempts};
use super::{Caller, sessions};
use crate::engine::worktrees::{self, Accepted};
use crate::io::failure::invalid;
use crate::workspace::git::worktree::branch_of;
use crate::workspace::git::{Hooks, Worktree, change_lock};

/// How many worktrees git is asked about at a time.
const AT_ONCE: usize = 4;

/// A worktree as a call names it.
struct Name {
    project: PathBuf,
    branch: String,
}

impl Name {
    /// A paired device's rights are judged by `session` alone, so a call that has one may name nothing else.
    fn given(
        caller: &Caller,
        session: &SessionId,
        cwd: Option<String>,
        branch: Option<String>,
    ) -> Result<Self, Failure> {
        match (session.0.is_empty(), cwd, branch) {
            (false, None, None) => {
                let created = &caller.session(session)?.created;
                let branch = branch_of(created).ok_or_else(|| invalid("This session does not work in a worktree."))?;
                Ok(Self { project: created.project.clone(), branch })
            }
            (true, Some(cwd), Some(branch)) => {
                Ok(Self { project: Project::find(&sessions::folder(&cwd)?).main, branch })
            }
            _ => Err(invalid("Name the worktree either by `session`, or by `cwd` and `branch`.")),
        }
    }

    async fn find(&self, caller: &Caller) -> Result<Worktree, Failure> {
        Worktree::named(&self.project, &self.branch, &caller.env, &caller.services.locations.home).await
    }
}

pub async fn list(caller: &Caller, params: ListWorktrees) -> Result<Worktrees, Failure> {
    let project = Project::find(&sessions::folder(&params.cwd)?).main;
    let mut all = Worktree::all(&project, &caller.env, &caller.services.locations.home).await?;
    all.retain(|worktree| params.branch.as_ref().is_none_or(|branch| *branch == worktree.branch));
    let mut users = worktrees::users(&caller.sessions, |branch| all.iter().any(|it| it.branch == branch))?;
    let described: Vec<_> = all.iter().map(Worktree::describe).collect();
    let mut worktrees: Vec<_> = stream::iter(described).buffered(AT_ONCE).collect().await;
    for worktree in &mut worktrees {
        let own = users.remove(&worktree.branch).into_iter().flatten().filter(|it| it.created.project == project);
        worktree.sessions = own.map(|summary| sessions::describe(caller, summary)).collect::<Result<_, _>>()?;
    }
    Ok(Worktrees { worktrees })
}

pub async fn merge(caller: &Caller, params: MergeWorktree) -> Result<Committed, Failure> {
    let name = Name::given(caller, &params.session, params.cwd, params.branch)?;
    let _changing = change_lock(&name.project).lock_owned().await;
    let worktree = name.find(caller).await?;
    worktrees::require_idle(&caller.sessions, &worktree)?;
    worktree.merge(&caller.person()?, Hooks::unless(params.skip_hooks)).await
}

pub async fn losses(caller: &Caller, params: GetWorktreeLosses) -> Result<WorktreeLosses, Failure> {
    let worktree = Name::given(caller, &params.session, params.cwd, params.branch)?.find(caller).await?;
    let losses = worktree.losses().await?;
    Ok(WorktreeLosses {
        digest: losses.digest(),
        losses: losses.0.into_iter().map(Into::into).collect(),
        jobs: worktrees::processes(&caller.sessions, &worktree),
    })
}

pub async fn remove(caller: &Caller, params: RemoveWorktree) -> Result<Empty, Failure> {
    let accepted = if params.force { params.shown.map_or(Accepted::Any, Accepted::Shown) } else { Accepted::None };
    let name = Name::given(caller, &params.session, params.cwd, params.branch)?;
    let _changing = change_lock(&name.project).lock_owned().await;
    worktrees::remove(&caller.sessions, &name.find(caller).await?, &accepted).await.map(|()| Empty {})
}
