//! Which handler answers which method. `hello`, the subscriptions and offers of tools belong to the connection.

use harness_api as api;
use harness_api::{ErrorCode, Failure, Method};
use serde_json::Value;

use super::*;

macro_rules! routes {
    ($($params:ident => $handler:path,)*) => {
        /// Gives the result as JSON.
        pub async fn call(caller: &Caller, method: &str, params: Value) -> Result<String, Failure> {
            match method {
                $(api::$params::NAME => {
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
    GetDaemonInfo => daemon::info,

    CreateSession => sessions::create,
    ListSessions => sessions::list,
    GetSession => sessions::get,
    UpdateSession => sessions::update,
    GetSessionLosses => sessions::losses,
    DeleteSession => sessions::delete,

    Prompt => prompts::prompt,
    Resume => prompts::resume,
    Compact => prompts::compact,
    Cancel => prompts::cancel,
    EditQueued => prompts::edit_queued,
    WithdrawQueued => prompts::withdraw_queued,
    AnswerApproval => prompts::answer,

    GetHistory => history::page,
    SearchSessions => history::search,
    ExportSession => export::export,
    GetBlob => history::blob,
    ForkSession => history::fork,
    RewindSession => history::rewind,
    Undo => restore::undo,
    Redo => restore::redo,
    Restore => restore::restore,
    ListPoints => restore::points,
    GetPoint => restore::point,
    ListEdits => restore::edits,

    GetCatalog => agents::catalog,
    AnswerTool => agents::answer,

    ListJobs => jobs::list,
    StopJob => jobs::stop,

    ListRules => rules::list,
    AddRule => rules::add,
    RemoveRule => rules::remove,
    GetTrust => rules::trust,
    SetTrust => rules::set_trust,

    GetConfig => config::get,
    EditConfig => config::edit,
    ListMcpServers => mcp::list,
    ListPresets => providers::presets,
    DiscoverProviders => providers::discover,
    ListModels => providers::models,
    ChooseModel => providers::choose,
    TestProvider => providers::test,
    GetLocal => local::get,
    DownloadModel => local::download,
    SetKey => auth::set,
    RemoveKey => auth::remove,
    GetAuthStatus => auth::status,

    FindFiles => project::find,
    GetGitStatus => project::status,
    GetGitDiff => project::diff,
    DraftCommitMessage => project::draft_message,
    Commit => project::commit,
    MergeWorktree => project::merge,
    GetWorktreeLosses => project::losses,
    RemoveWorktree => project::remove,

    ListEgress => egress::list,
    GetEgress => egress::get,
    GetTelemetry => telemetry::get,
    SetTelemetry => telemetry::set,
    GetCloud => cloud::status,
    ConfigureCloud => cloud::configure,
    SyncCloud => cloud::sync,
}
