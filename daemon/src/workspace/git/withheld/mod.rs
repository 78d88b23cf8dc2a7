//! Keeps the files that deny rules cover from the model where hiding them is not enough: git has copies of them and
//! takes a hidden file for a changed one, and a command outside the sandbox sees everything.

mod lines;
mod marks;
mod settings;
mod stored;

use std::path::{Path, PathBuf};

use base::policy::Denied;
use harness_api::Failure;
use session_store::record::Access;

pub use self::lines::Filter;
pub(super) use self::marks::Marks;
pub use self::marks::clear_stale_marks;
use self::stored::History;
use super::Repository;
use super::command::Git;
use crate::boundary::permissions::Boundary;
use crate::io::environment::Environment;
use crate::workspace::Workspace;

/// What one command needs.
#[derive(Default)]
pub struct Withheld {
    /// For its environment.
    pub variables: Vec<(String, String)>,
    /// For its output.
    pub filter: Filter,
    marks: Marks,
}

/// What a session has found out, so that only the first command pays for it.
#[derive(Default)]
pub struct Findings(tokio::sync::Mutex<Found>);

#[derive(Default)]
struct Found {
    history: History,
    cache: lines::Cache,
}

impl Withheld {
    pub async fn prepare(
        line: &str,
        access: Access,
        boundary: &Boundary,
        env: &Environment,
        workspace: &Workspace,
    ) -> Result<Self, Failure> {
        let limits = &boundary.limits;
        let is_sandboxed = access != Access::Full;
        let mut withheld = Self::default();
        if limits.unreadable.is_empty() && (limits.paths.settings.is_empty() || !is_sandboxed) {
            return Ok(withheld);
        }
        let on_disk = limits.closed().clone();
        let repository = repository(boundary, env).await;
        let tracked = match &repository {
            Some(repository) if is_sandboxed => {
                let (tracked, marks) = Marks::set(repository, &limits.unreadable, &workspace.home).await;
                withheld.marks = marks;
                tracked
            }
            Some(repository) => or_nothing(repository.tracked(&limits.unreadable).await),
            None => Vec::new(),
        };
        let mut stored = tracked.clone();
        if !is_sandboxed || !tracked.is_empty() || line.contains("git") {
            let mut findings = workspace.findings.0.lock().await;
            let Found { history, cache } = &mut *findings;
            if let Some(repository) = &repository {
                or_nothing(history.update(repository, &limits.unreadable).await);
                stored.extend(history.versions.iter().cloned());
            }
            withheld.filter = cache.filter(repository.as_ref(), &stored, &on_disk, boundary, env).await?;
        }
        if let Some(repository) = repository.filter(|_| is_sandboxed) {
            let mut places = on_disk;
            places.extend(stored.iter().map(|file| topmost(&file.path, &limits.unreadable)));
            withheld.variables = settings::variables(&repository, &places, boundary, env, &workspace.spool).await?;
        }
        Ok(withheld)
    }

    /// Call this when the command ends or goes on as a job.
    pub async fn release(self) {
        self.marks.clear().await;
    }
}

async fn repository(boundary: &Boundary, env: &Environment) -> Option<Repository> {
    let limits = &boundary.limits;
    let project = &limits.paths.project;
    project.git.as_ref()?;
    let git = or_nothing(Git::at(&project.root, env).await.map(Some))?;
    Some(Repository { root: project.root.clone(), git })
}

/// A broken repository must not stop the command that would mend it, and git could show that command little either.
fn or_nothing<T: Default>(asked: Result<T, Failure>) -> T {
    asked
        .inspect_err(|failure| tracing::warn!(%failure, "git cannot say which denied files it has"))
        .unwrap_or_default()
}

/// The highest folder that a rule names above a covered file, else the file.
fn topmost(path: &Path, denied: &Denied) -> PathBuf {
    path.ancestors().filter(|place| denied.names(place).is_some()).last().unwrap_or(path).to_owned()
}
