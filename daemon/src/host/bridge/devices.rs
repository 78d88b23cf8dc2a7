//! What a paired device may call, and in which projects. A method that is not listed here is closed to it, also if it may
//! administer.

use std::path::{Path, PathBuf};

use base::policy::{Project, runs_later};
use harness_api as api;
use harness_api::{ErrorCode, Failure, Method, SessionId};
use serde_json::Value;

use super::{Caller, Scope, sessions};

/// What keeps a method to the shared projects.
#[derive(Clone, Copy)]
enum Guard {
    /// Its `session` must be in one.
    Session,
    /// The same, if it names a session.
    SessionIfAny,
    /// Its `cwd` must be in one.
    Folder,
    /// It tells nothing of projects, or its handler leaves out those that the caller may not see.
    Handler,
    /// Only a device that may administer can call it, and such a one sees every project.
    Administer,
}

macro_rules! listed {
    ($($guard:ident: $($params:ident)*;)*) => {
        fn guard(method: &str) -> Option<Guard> {
            match method {
                $($(api::$params::NAME)|* => Some(Guard::$guard),)*
                _ => None,
            }
        }
    };
}

listed! {
    Session: GetSession UpdateSession GetHistory Subscribe ExportSession GetBlob ForkSession RewindSession Prompt Resume
        Compact Cancel EditQueued WithdrawQueued AnswerApproval Undo Redo Restore ListPoints GetPoint ListEdits ListJobs
        StopJob ListEgress GetEgress DraftCommitMessage GetWorktreeLosses GetSessionLosses Revert GetAttempts ListFiles
        ReadFile AskSideQuestion PeekSideAnswer LocateFiles CancelSideQuestion GetAttemptLosses;
    SessionIfAny: ChooseModel;
    Folder: CreateSession GetCatalog ListMcpOffers ListRules GetTrust FindFiles GetGitStatus GetGitDiff Commit
        GetGitChanges GetGitPatch Stage Unstage GetConflicts GetUpstream ListWorktrees StartAttempts PreviewCommit;
    Handler: Watch Unsubscribe ListSessions SearchSessions GetUsage ListFolders GetConfig ListPresets ListModels
        GetRights SetPush Unpair;
    Administer: ListHooks GetDaemonInfo GetDaemonLosses DeleteSession MergeWorktree RemoveWorktree AddRule RemoveRule
        SetTrust EditConfig ListMcpServers DiscoverProviders TestProvider GetLocal DownloadModel SetKey RemoveKey
        GetAuthStatus GetTelemetry SetTelemetry GetCloud ConfigureCloud SyncCloud StartMerge ResolveConflict AbortMerge
        ContinueOperation Push DraftPullRequest CreatePullRequest GetPullRequest GetCheckLog KeepAttempt OpenTerminal
        ListTerminals ReadTerminal WriteTerminal ResizeTerminal CloseTerminal FetchUpstream ControlTerminal CheckAttempt
        SaveProvider SaveMcpServer TestMcpServer GetMcpServer;
}

/// Lets a call pass or refuses it. What it names is replaced with what that was judged to mean.
pub fn admit(caller: &Caller, method: &str, params: &mut Value) -> Result<(), Failure> {
    let Some(device) = &caller.device else { return Ok(()) };
    if device.cut.is_cancelled() {
        return Err(Failure::new(ErrorCode::Forbidden, "This device's rights have changed. Connect again."));
    }
    let Some(guard) = guard(method) else { return Err(caller.refusal(&format!("call {method:.80}"))) };
    match guard {
        _ if device.administer => {}
        Guard::Handler => {}
        Guard::Administer => caller.require(Scope::Administer, &format!("call {method}"))?,
        Guard::SessionIfAny if params.is_object() && params["session"].is_null() => {}
        Guard::Session | Guard::SessionIfAny => {
            // A session that is not shared looks like one that does not exist.
            let missing = || Failure::new(ErrorCode::NotFound, "There is no such session in the shared projects.");
            let id = params["session"].as_str().and_then(|named| shared_session(caller, named)).ok_or_else(missing)?;
            params["session"] = id.as_str().into();
        }
        Guard::Folder => {
            let real = shared_folder(caller, params["cwd"].as_str().unwrap_or_default())?;
            params["cwd"] = real.to_string_lossy().into();
        }
    }
    Ok(())
}

fn shared_session(caller: &Caller, named: &str) -> Option<session_store::SessionId> {
    let id = caller.session_id(&SessionId(named.into())).ok()?;
    caller.may_see(&caller.services.store.summary(&id).ok()?.created.project).then_some(id)
}

/// The real path of a folder. The refusal does not say whether it exists.
pub fn shared_folder(caller: &Caller, named: &str) -> Result<PathBuf, Failure> {
    let real = sessions::folder(named).ok().filter(|real| is_shared(caller, real));
    real.ok_or_else(|| caller.refusal("use a folder outside the shared projects"))
}

/// As a project of its own, a folder such as `.vscode` would lose the protection that it has inside another.
pub fn is_shared(caller: &Caller, real: &Path) -> bool {
    let project = Project::find(real).main;
    let mut inside =
        caller.shared_projects().into_iter().flatten().filter_map(|shared| project.strip_prefix(shared).ok());
    caller.may_see(&project) && !inside.any(runs_later)
}
