//! Which handler answers which method, and the scope that a caller needs for it. `hello`, the subscriptions, offers of
//! tools and attaching belong to the connection. A paired device must also pass `devices.rs`.

use harness_api as api;
use harness_api::{ErrorCode, Failure, Method};
use serde_json::Value;

use super::*;

macro_rules! routes {
    ($($scope:ident $params:ident => $handler:path,)*) => {
        /// Gives the result as JSON.
        pub async fn call(caller: &Caller, method: &str, params: Value) -> Result<String, Failure> {
            match method {
                $(api::$params::NAME => {
                    caller.require(Scope::$scope, &format!("call {method}"))?;
                    let params: api::$params = frame::decode(params)?;
                    let result: <api::$params as Method>::Result = Box::pin($handler(caller, params)).await?;
                    frame::encode(&result)
                })*
                _ => Err(Failure::new(ErrorCode::MethodNotFound, format!("There is no method {method:.80}."))),
            }
        }
    };
}

routes! {
    Administer GetDaemonInfo => daemon::info,
    Administer GetDaemonLosses => daemon::losses,

    Work CreateSession => sessions::create,
    Work ListSessions => sessions::list,
    Work GetSession => sessions::get,
    Work UpdateSession => sessions::update,
    Work GetSessionLosses => sessions::losses,
    Administer DeleteSession => sessions::delete,

    Work Prompt => prompts::prompt,
    Work Resume => prompts::resume,
    Work Compact => prompts::compact,
    Work Cancel => prompts::cancel,
    Work EditQueued => prompts::edit_queued,
    Work WithdrawQueued => prompts::withdraw_queued,
    Work AnswerApproval => answers::answer,

    Work GetHistory => history::page,
    Work SearchSessions => history::search,
    Work ExportSession => export::export,
    Work GetBlob => history::blob,
    Work ForkSession => history::fork,
    Work RewindSession => history::rewind,
    Work Undo => restore::undo,
    Work Redo => restore::redo,
    Work Restore => restore::restore,
    Work ListPoints => restore::points,
    Work GetPoint => restore::point,
    Work ListEdits => restore::edits,

    Work GetCatalog => agents::catalog,
    Administer ListHooks => hooks::list,
    Administer AnswerTool => agents::answer,

    Work ListJobs => jobs::list,
    Work StopJob => jobs::stop,
    Administer OpenPort => jobs::open,

    Work ListRules => rules::list,
    Administer AddRule => rules::add,
    Administer RemoveRule => rules::remove,
    Work GetTrust => rules::trust,
    Administer SetTrust => rules::set_trust,

    Administer FindSetups => import::find,
    Administer PreviewImport => import::preview,
    Administer RunImport => import::run,

    Work GetConfig => config::get,
    Administer EditConfig => config::edit,
    Administer ListMcpServers => mcp::list,
    Administer GetMcpServer => mcp::get,
    Administer TestMcpServer => mcp::test,
    Administer SaveMcpServer => mcp::save,
    Administer McpLogin => mcp::login,
    Administer McpAuthorize => mcp::authorize,
    Administer McpLogout => mcp::logout,
    Work ListMcpOffers => mcp_input::offers,
    Work ListPresets => providers::presets,
    Administer DiscoverProviders => providers::discover,
    Work ListModels => providers::models,
    Work ChooseModel => providers::choose,
    Administer TestProvider => providers::test,
    Administer SaveProvider => providers::save,
    Work GetUsage => usage::get,
    Administer GetLocal => local::get,
    Administer DownloadModel => local::download,
    Administer SetKey => auth::set,
    Administer RemoveKey => auth::remove,
    Administer GetAuthStatus => auth::status,

    Administer Login => remote::login,
    Administer CancelLogin => remote::cancel_login,
    Administer Logout => remote::logout,
    Administer WhoAmI => remote::whoami,
    Administer GetRemote => remote::get,
    Administer Publish => remote::publish,
    Administer Unpublish => remote::unpublish,
    Administer ShareProject => remote::share,
    Administer OfferPairing => remote::pair,
    Administer RevokeDevice => remote::revoke,
    Administer AllowDevice => remote::allow,
    Administer JoinComputer => remote::join,
    Administer LeaveComputer => remote::leave,
    Work GetRights => remote::rights,
    Work SetPush => remote::set_push,
    Work Unpair => remote::unpair,

    Work ListFolders => folders::list,
    Work FindFiles => project::find,
    Work GetGitStatus => project::status,
    Work GetGitDiff => project::diff,
    Work DraftCommitMessage => commit::draft_message,
    Work Commit => commit::commit,
    Work PreviewCommit => commit::preview,
    Administer MergeWorktree => worktree::merge,
    Work GetWorktreeLosses => worktree::losses,
    Administer RemoveWorktree => worktree::remove,
    Work GetGitChanges => staging::changes,
    Work GetGitPatch => staging::patch,
    Work Stage => staging::stage,
    Work Unstage => staging::unstage,
    Work Revert => staging::revert,
    Administer StartMerge => commit::merge,
    Work GetConflicts => commit::conflicts,
    Administer ResolveConflict => commit::resolve,
    Administer AbortMerge => commit::abort,
    Administer ContinueOperation => commit::go_on,
    Work GetUpstream => pull_request::upstream,
    Administer Push => pull_request::push,
    Administer FetchUpstream => pull_request::fetch,
    Administer DraftPullRequest => pull_request::draft,
    Administer CreatePullRequest => pull_request::create,
    Administer GetPullRequest => pull_request::get,
    Administer GetCheckLog => pull_request::log,
    Work ListWorktrees => worktree::list,
    Work StartAttempts => worktree::start_attempts,
    Work GetAttempts => worktree::attempts,
    Administer CheckAttempt => worktree::check_attempt,
    Work GetAttemptLosses => worktree::attempt_losses,
    Administer KeepAttempt => worktree::keep_attempt,
    Administer OpenTerminal => terminal::open,
    Administer ListTerminals => terminal::list,
    Administer ReadTerminal => terminal::read,
    Administer WriteTerminal => terminal::write,
    Administer ResizeTerminal => terminal::resize,
    Administer ControlTerminal => terminal::control,
    Administer CloseTerminal => terminal::close,
    Work ListFiles => files::list,
    Work ReadFile => files::read,
    Work LocateFiles => files::locate,
    Work AskSideQuestion => side_question::ask,
    Work PeekSideAnswer => side_question::peek,
    Work CancelSideQuestion => side_question::cancel,

    Work ListEgress => egress::list,
    Work GetEgress => egress::get,
    Administer GetTelemetry => telemetry::get,
    Administer SetTelemetry => telemetry::set,
    Administer GetCloud => cloud::status,
    Administer ConfigureCloud => cloud::configure,
    Administer SyncCloud => cloud::sync,
}
