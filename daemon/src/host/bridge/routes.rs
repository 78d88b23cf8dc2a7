//! Which handler answers which method, and the scope that a caller needs for it. `hello`, the subscriptions and offers of
//! tools belong to the connection.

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

    Work CreateSession => sessions::create,
    Read ListSessions => sessions::list,
    Read GetSession => sessions::get,
    Work UpdateSession => sessions::update,
    Read GetSessionLosses => sessions::losses,
    Work DeleteSession => sessions::delete,

    Work Prompt => prompts::prompt,
    Work Resume => prompts::resume,
    Work Compact => prompts::compact,
    Work Cancel => prompts::cancel,
    Work EditQueued => prompts::edit_queued,
    Work WithdrawQueued => prompts::withdraw_queued,
    Work AnswerApproval => prompts::answer,

    Read GetHistory => history::page,
    Read SearchSessions => history::search,
    Read ExportSession => export::export,
    Read GetBlob => history::blob,
    Work ForkSession => history::fork,
    Work RewindSession => history::rewind,
    Work Undo => restore::undo,
    Work Redo => restore::redo,
    Work Restore => restore::restore,
    Read ListPoints => restore::points,
    Read GetPoint => restore::point,
    Read ListEdits => restore::edits,

    Read GetCatalog => agents::catalog,
    Administer AnswerTool => agents::answer,

    Read ListJobs => jobs::list,
    Work StopJob => jobs::stop,
    Administer OpenPort => jobs::open,

    Read ListRules => rules::list,
    Administer AddRule => rules::add,
    Administer RemoveRule => rules::remove,
    Read GetTrust => rules::trust,
    Administer SetTrust => rules::set_trust,

    Read GetConfig => config::get,
    Administer EditConfig => config::edit,
    Administer ListMcpServers => mcp::list,
    Read ListPresets => providers::presets,
    Administer DiscoverProviders => providers::discover,
    Work ListModels => providers::models,
    Read ChooseModel => providers::choose,
    Administer TestProvider => providers::test,
    Read GetUsage => usage::get,
    Administer GetLocal => local::get,
    Administer DownloadModel => local::download,
    Administer SetKey => auth::set,
    Administer RemoveKey => auth::remove,
    Administer GetAuthStatus => auth::status,

    Read FindFiles => project::find,
    Read GetGitStatus => project::status,
    Read GetGitDiff => project::diff,
    Work DraftCommitMessage => project::draft_message,
    Work Commit => project::commit,
    Work MergeWorktree => project::merge,
    Read GetWorktreeLosses => project::losses,
    Work RemoveWorktree => project::remove,

    Read ListEgress => egress::list,
    Read GetEgress => egress::get,
    Administer GetTelemetry => telemetry::get,
    Administer SetTelemetry => telemetry::set,
    Administer GetCloud => cloud::status,
    Administer ConfigureCloud => cloud::configure,
    Administer SyncCloud => cloud::sync,
}
