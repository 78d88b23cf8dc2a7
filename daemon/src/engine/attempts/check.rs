//! An attempt's checks: running a command of the person's in it, and telling whether the latest run still holds.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use harness_api::{AttemptCheck, AttemptCheckResult, ErrorCode, Failure};
use serde::{Deserialize, Serialize};
use session_store::record::{Access, Mode};

use crate::boundary::permissions::Boundary;
use crate::boundary::sandbox::{Confinement, Network, Request};
use crate::engine::session::Session;
use crate::io::environment::Environment;
use crate::io::failure::{cannot, invalid};
use crate::io::files::write_private;
use crate::io::process::{Shell, Watchdog};
use crate::io::secrets::Masker;
use crate::workspace::git::worktree::Work;
use crate::workspace::git::{Withheld, Worktree};
use crate::workspace::jobs::{Launch, OutputRoute, Running, Stage};

const TIME_LIMIT: Duration = Duration::from_secs(600);
const OUTPUT_BYTES: usize = 8000;
const RECORD: &str = "check.json";
/// With these, test runners run once and do not wait for changes.
const UNATTENDED: [(&str, &str); 3] = [("CI", "1"), ("TERM", "dumb"), ("NO_COLOR", "1")];

/// One run of a check.
#[derive(Serialize, Deserialize)]
pub struct Run {
    command: String,
    result: AttemptCheckResult,
    output: String,
    /// An edit after this time is not covered.
    pub time: u64,
    /// The files as the run left them. Only the person's runs have it.
    tree: Option<String>,
    #[serde(skip)]
    pub is_outdated: bool,
}

impl Run {
    pub fn new(command: String, result: AttemptCheckResult, output: &str, time: u64) -> Self {
        let end = base::text::end(output, OUTPUT_BYTES);
        let cut = if end.len() < output.len() { "[Earlier output is left out.]\n" } else { "" };
        Self { command, result, output: format!("{cut}{end}"), time, tree: None, is_outdated: false }
    }

    /// Of a job that has ended. One that was stopped before its shell had exited has no exit code.
    fn of_job(id: u32, job: &Running) -> Self {
        let result = match job.exit_code() {
            Some(0) => AttemptCheckResult::Passed,
            Some(_) => AttemptCheckResult::Failed,
            None => AttemptCheckResult::Unclear,
        };
        let late = if job.has_timed_out() { "\n[It was stopped after ten minutes.]" } else { "" };
        Self::new(job.command.clone(), result, &(job.describe(id).output + late), job.started)
    }

    fn describe(self, stale: bool) -> AttemptCheck {
        AttemptCheck { command: self.command, result: self.result, output: self.output, stale, job: None }
    }

    fn save(&self, worktree: &Worktree) -> Result<(), Failure> {
        let path = worktree.store().join(RECORD);
        write_private(&path, &serde_json::to_vec(self).map_err(|error| cannot("write", &path, error.into()))?)
    }

    fn load(worktree: &Worktree) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(worktree.store().join(RECORD)).ok()?).ok()
    }
}

/// The later of the model's last run and the person's.
pub fn latest(session: &Session, by_model: Option<Run>, present: Option<(&Worktree, &Work)>) -> Option<AttemptCheck> {
    let own = present.and_then(|(worktree, _)| Run::load(worktree));
    let run = by_model.into_iter().chain(own).max_by_key(|run| run.time)?;
    // The person's own edits are in no log.
    let is_newer = |path: &Path| {
        let modified = path.symlink_metadata().and_then(|found| found.modified()).ok();
        modified.and_then(|at| at.duration_since(UNIX_EPOCH).ok()).is_some_and(|at| at.as_millis() > run.time.into())
    };
    let stale = match (&run.tree, present) {
        (Some(tree), Some((_, work))) => *tree != work.tree,
        (_, Some((_, work))) => run.is_outdated || work.paths().any(|path| is_newer(&path)),
        (_, None) => run.is_outdated,
    };
    if run.result != AttemptCheckResult::Running {
        return Some(run.describe(stale));
    }
    let mut jobs = session.workspace.jobs.all().into_iter();
    Some(match jobs.find(|(_, job)| job.started == run.time && job.command == run.command) {
        Some((id, job)) if job.stage() == Stage::Gone => Run::of_job(id, &job).describe(stale),
        Some((id, _)) => AttemptCheck { job: Some(id), ..run.describe(false) },
        // The daemon that ran it has gone.
        None => AttemptCheck { result: AttemptCheckResult::Unclear, ..run.describe(false) },
    })
}

/// It runs as a job of the session, so that it can be watched and stopped like any other.
pub async fn run(
    session: &Session,
    worktree: &Worktree,
    line: &str,
    env: &Environment,
) -> Result<AttemptCheck, Failure> {
    session.require_folder()?;
    let config = session.services.config.get()?;
    let boundary = session.boundary(Mode::Workspace, &config, &[], env)?;
    if let Some(problem) = boundary.sandbox.problem() {
        let advice = "Ask each attempt to run it, or run it in the attempt's terminal.";
        return Err(invalid(format!("A check needs the sandbox, and {problem}. {advice}")));
    }
    let jobs = &session.workspace.jobs;
    jobs.check_room().map_err(|full| Failure::new(ErrorCode::Busy, full))?;
    let keyless = env.without(&session.services.key_variables(&config));
    let before = session.status()?.summary.updated_at;
    let masker = Arc::new(session.masker(env)?);
    // The model can read a job's output, so it is kept from denied files as its own commands' is.
    let withheld = Withheld::prepare(line, Access::Sandbox, &boundary, &keyless, &session.workspace).await?;
    let started = start(session, &boundary, &masker, &withheld, line, &keyless).await;
    withheld.release().await;
    let running = started.map_err(|error| cannot("run the check in", &session.created.cwd, error))?;
    let job = jobs.add(running.clone());
    Run::new(running.command.clone(), AttemptCheckResult::Running, "", running.started).save(worktree)?;

    running.reached(Stage::Exited).await;
    // What it has left running would keep it from ever ending.
    if tokio::time::timeout(Duration::from_secs(1), running.reached(Stage::Gone)).await.is_err() {
        running.stop.cancel();
        running.reached(Stage::Gone).await;
    }
    let mut run = Run::of_job(job, &running);
    // A turn that began meanwhile may have changed the files under it.
    let stale = session.status()?.summary.updated_at != before;
    run.tree = Some(if stale { String::new() } else { worktree.work().await?.tree });
    run.save(worktree)?;
    Ok(run.describe(stale))
}

async fn start(
    session: &Session,
    boundary: &Boundary,
    masker: &Arc<Masker>,
    withheld: &Withheld,
    line: &str,
    env: &Environment,
) -> io::Result<Arc<Running>> {
    let cwd = &session.created.cwd;
    let for_git = withheld.variables.iter().map(|(name, value)| (&**name, &**value));
    let env: Environment =
        env.iter().chain(UNATTENDED).chain(for_git).chain(cwd.to_str().map(|cwd| ("PWD", cwd))).collect();
    let watchdog = Watchdog::start()?;
    let request = Request {
        limits: &boundary.limits,
        enclosure: &session.workspace.enclosure,
        cwd,
        env: &env,
        read_only: false,
        names_git: line.contains("git"),
        network: Network::None,
        terminal: None,
    };
    let (mut command, confinement) = boundary.sandbox.confine(request).await?;
    let early_exit = Confinement::run_line(&mut command, &Shell::find(&env), line, None)?;
    let confinement = Some(confinement);
    let launch = Launch { watchdog, command, confinement, early_exit, console: None, time_limit: Some(TIME_LIMIT) };
    let route = OutputRoute {
        filter: withheld.filter.clone(),
        masking: masker.stream(),
        spool: session.workspace.spool.clone(),
        cap: OUTPUT_BYTES,
        show: Box::new(|_, _| {}),
    };
    Running::start(masker.mask(line).text, launch, route).await
}
