//! The table of methods: each one's name, parameters and result.

use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::*;

/// The parameters of a method, which name it and its result. They have a default, so that a program which builds
/// them with `..Default::default()` keeps compiling when they gain a field.
pub trait Method: Default + Serialize + DeserializeOwned {
    const NAME: &'static str;
    /// Whether a client may send it again when the connection broke before the answer.
    const REPEATABLE: bool;
    type Result: Serialize + DeserializeOwned;
}

macro_rules! methods {
    (@repeatable repeatable) => { true };
    (@repeatable once) => { false };
    ($($again:ident $name:literal $params:ident -> $result:ident;)*) => {
        $(impl Method for $params {
            const NAME: &'static str = $name;
            const REPEATABLE: bool = methods!(@repeatable $again);
            type Result = $result;
        })*

        /// The whole protocol as a JSON Schema, with the table of methods under `x-methods`.
        pub fn schema() -> Value {
            let mut said = SchemaSettings::draft2020_12().for_deserialize().into_generator();
            let mut heard = SchemaSettings::draft2020_12().for_serialize().into_generator();
            let mut methods = Map::new();
            $(methods.insert($name.into(), json!({
                "params": said.subschema_for::<$params>(),
                "result": heard.subschema_for::<$result>(),
                "repeatable": <$params as Method>::REPEATABLE,
            }));)*
            let notifications = json!({
                rpc::EVENT: heard.subschema_for::<Event>(),
                rpc::CHANGE: heard.subschema_for::<Change>(),
                rpc::TOOL_REQUEST: heard.subschema_for::<ToolRequest>(),
            });
            // A type that travels both ways takes the looser form, in which a client may leave fields out.
            let mut definitions = heard.take_definitions(true);
            definitions.extend(said.take_definitions(true));
            json!({
                "$schema": "https://json-schema.org/draft/2020-12/schema",
                "title": "Horon harness API",
                "x-protocol": PROTOCOL_VERSION,
                "x-frame-bytes": limits::FRAME_BYTES,
                "x-methods": methods,
                "x-notifications": notifications,
                "$defs": definitions,
            })
        }
    };
}

methods! {
    repeatable "hello" Hello -> Welcome;
    repeatable "daemon.watch" Watch -> Empty;
    repeatable "daemon.info" GetDaemonInfo -> DaemonInfo;
    repeatable "daemon.losses" GetDaemonLosses -> DaemonLosses;

    once "session.create" CreateSession -> SessionInfo;
    repeatable "session.list" ListSessions -> SessionPage;
    repeatable "session.get" GetSession -> SessionState;
    repeatable "session.update" UpdateSession -> SessionInfo;
    repeatable "session.losses" GetSessionLosses -> SessionLosses;
    once "session.delete" DeleteSession -> Empty;

    repeatable "session.prompt" Prompt -> Accepted;
    once "session.resume" Resume -> Accepted;
    once "session.compact" Compact -> Accepted;
    repeatable "session.cancel" Cancel -> Empty;
    repeatable "queue.edit" EditQueued -> Empty;
    once "queue.withdraw" WithdrawQueued -> Empty;
    repeatable "approval.answer" AnswerApproval -> Empty;

    repeatable "session.history" GetHistory -> HistoryPage;
    repeatable "session.subscribe" Subscribe -> SessionState;
    repeatable "session.unsubscribe" Unsubscribe -> Empty;
    repeatable "session.search" SearchSessions -> SearchHits;
    repeatable "session.export" ExportSession -> Text;
    repeatable "session.blob" GetBlob -> Blob;
    once "session.fork" ForkSession -> SessionInfo;
    once "session.rewind" RewindSession -> Empty;
    once "session.undo" Undo -> Restored;
    once "session.redo" Redo -> Restored;
    once "session.restore" Restore -> Restored;
    repeatable "session.points" ListPoints -> Points;
    repeatable "session.point" GetPoint -> PointChanges;
    repeatable "session.edits" ListEdits -> Edits;

    repeatable "agent.catalog" GetCatalog -> Catalog;
    repeatable "hooks.list" ListHooks -> Hooks;
    repeatable "tools.offer" OfferTools -> Empty;
    repeatable "tools.answer" AnswerTool -> Empty;

    repeatable "job.list" ListJobs -> Jobs;
    repeatable "job.stop" StopJob -> Empty;
    repeatable "job.open" OpenPort -> OpenedPort;

    repeatable "rules.list" ListRules -> Rules;
    repeatable "rules.add" AddRule -> Rules;
    repeatable "rules.remove" RemoveRule -> Rules;
    repeatable "trust.get" GetTrust -> Trust;
    repeatable "trust.set" SetTrust -> Trust;

    repeatable "egress.list" ListEgress -> EgressPage;
    repeatable "egress.get" GetEgress -> EgressRequest;
    repeatable "telemetry.get" GetTelemetry -> Telemetry;
    repeatable "telemetry.set" SetTelemetry -> Telemetry;
    repeatable "cloud.status" GetCloud -> Cloud;
    repeatable "cloud.configure" ConfigureCloud -> Cloud;
    repeatable "cloud.sync" SyncCloud -> CloudSynced;

    repeatable "config.get" GetConfig -> Config;
    repeatable "config.edit" EditConfig -> Config;
    repeatable "mcp.list" ListMcpServers -> McpServers;
    repeatable "mcp.get" GetMcpServer -> McpDefinition;
    repeatable "mcp.test" TestMcpServer -> Empty;
    once "mcp.save" SaveMcpServer -> Empty;
    repeatable "mcp.offers" ListMcpOffers -> McpOffers;
    repeatable "mcp.login" McpLogin -> McpLoginPage;
    once "mcp.authorize" McpAuthorize -> Empty;
    repeatable "mcp.logout" McpLogout -> Empty;
    repeatable "import.find" FindSetups -> Setups;
    repeatable "import.preview" PreviewImport -> ImportReport;
    repeatable "import.run" RunImport -> ImportReport;
    repeatable "provider.presets" ListPresets -> Presets;
    repeatable "provider.discover" DiscoverProviders -> Presets;
    repeatable "provider.models" ListModels -> Models;
    repeatable "provider.choose" ChooseModel -> ModelChoice;
    repeatable "provider.test" TestProvider -> ProviderTested;
    once "provider.save" SaveProvider -> Empty;
    repeatable "usage.get" GetUsage -> UsageReport;
    repeatable "local.get" GetLocal -> Local;
    repeatable "local.download" DownloadModel -> Download;
    repeatable "auth.set" SetKey -> Empty;
    repeatable "auth.remove" RemoveKey -> Empty;
    repeatable "auth.status" GetAuthStatus -> AuthStatus;

    once "account.login" Login -> Remote;
    repeatable "account.cancel" CancelLogin -> Remote;
    once "account.logout" Logout -> LoggedOut;
    repeatable "account.whoami" WhoAmI -> Account;
    repeatable "remote.get" GetRemote -> Remote;
    repeatable "remote.publish" Publish -> Remote;
    repeatable "remote.off" Unpublish -> Remote;
    repeatable "remote.share" ShareProject -> Remote;
    repeatable "remote.pair" OfferPairing -> Pairing;
    once "remote.revoke" RevokeDevice -> Remote;
    repeatable "remote.allow" AllowDevice -> Remote;
    repeatable "remote.join" JoinComputer -> PairedComputer;
    once "remote.leave" LeaveComputer -> Remote;
    once "remote.attach" AttachComputer -> Empty;
    repeatable "device.rights" GetRights -> Rights;
    repeatable "device.push" SetPush -> Empty;
    once "device.unpair" Unpair -> Empty;

    repeatable "folders.list" ListFolders -> Folders;
    repeatable "files.find" FindFiles -> Paths;
    repeatable "git.status" GetGitStatus -> GitStatus;
    repeatable "git.diff" GetGitDiff -> GitDiff;
    repeatable "git.draft_message" DraftCommitMessage -> Text;
    once "git.commit" Commit -> Committed;
    repeatable "git.preview_commit" PreviewCommit -> CommitPreview;
    once "worktree.merge" MergeWorktree -> Committed;
    repeatable "worktree.losses" GetWorktreeLosses -> WorktreeLosses;
    once "worktree.remove" RemoveWorktree -> Empty;

    repeatable "git.changes" GetGitChanges -> GitChanges;
    repeatable "git.patch" GetGitPatch -> GitPatch;
    once "git.stage" Stage -> Empty;
    once "git.unstage" Unstage -> Empty;
    once "git.revert" Revert -> Reverted;

    once "git.merge" StartMerge -> MergeOutcome;
    repeatable "git.conflicts" GetConflicts -> Conflicts;
    once "git.resolve" ResolveConflict -> Empty;
    once "git.abort" AbortMerge -> Empty;
    once "git.continue" ContinueOperation -> Continued;

    repeatable "git.upstream" GetUpstream -> Upstream;
    once "git.push" Push -> Pushed;
    once "git.fetch" FetchUpstream -> FetchedUpstream;
    repeatable "pr.draft" DraftPullRequest -> PullRequestText;
    once "pr.create" CreatePullRequest -> PullRequest;
    repeatable "pr.get" GetPullRequest -> FoundPullRequest;
    repeatable "pr.log" GetCheckLog -> CheckLog;

    repeatable "worktree.list" ListWorktrees -> Worktrees;
    once "attempts.start" StartAttempts -> Attempts;
    repeatable "attempts.get" GetAttempts -> Attempts;
    once "attempts.check" CheckAttempt -> AttemptCheck;
    repeatable "attempts.losses" GetAttemptLosses -> AttemptLosses;
    once "attempts.keep" KeepAttempt -> Kept;

    once "terminal.open" OpenTerminal -> Terminal;
    repeatable "terminal.list" ListTerminals -> Terminals;
    repeatable "terminal.read" ReadTerminal -> TerminalOutput;
    once "terminal.write" WriteTerminal -> Empty;
    repeatable "terminal.resize" ResizeTerminal -> Empty;
    repeatable "terminal.control" ControlTerminal -> Empty;
    repeatable "terminal.close" CloseTerminal -> Empty;

    repeatable "files.list" ListFiles -> FileEntries;
    repeatable "files.read" ReadFile -> FileContent;
    repeatable "files.locate" LocateFiles -> FileLocations;

    once "session.ask" AskSideQuestion -> SideAnswer;
    repeatable "session.peek_ask" PeekSideAnswer -> PartialSideAnswer;
    repeatable "session.cancel_ask" CancelSideQuestion -> Empty;
}
