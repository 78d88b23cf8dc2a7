// Generated from the `harness-api` crate by `npm run generate`. Do not edit.

export const PROTOCOL_VERSION = 1;
export const FRAME_BYTES = 67108864;

/** Each method's parameters and result. */
export interface Methods {
  "hello": { params: Hello; result: Welcome };
  "daemon.watch": { params: Watch; result: Empty };
  "daemon.info": { params: GetDaemonInfo; result: DaemonInfo };
  "daemon.losses": { params: GetDaemonLosses; result: DaemonLosses };
  "session.create": { params: CreateSession; result: SessionInfo };
  "session.list": { params: ListSessions; result: SessionPage };
  "session.get": { params: GetSession; result: SessionState };
  "session.update": { params: UpdateSession; result: SessionInfo };
  "session.losses": { params: GetSessionLosses; result: SessionLosses };
  "session.delete": { params: DeleteSession; result: Empty };
  "session.prompt": { params: Prompt; result: Accepted };
  "session.resume": { params: Resume; result: Accepted };
  "session.compact": { params: Compact; result: Accepted };
  "session.cancel": { params: Cancel; result: Empty };
  "queue.edit": { params: EditQueued; result: Empty };
  "queue.withdraw": { params: WithdrawQueued; result: Empty };
  "approval.answer": { params: AnswerApproval; result: Empty };
  "session.history": { params: GetHistory; result: HistoryPage };
  "session.subscribe": { params: Subscribe; result: SessionState };
  "session.unsubscribe": { params: Unsubscribe; result: Empty };
  "session.search": { params: SearchSessions; result: SearchHits };
  "session.export": { params: ExportSession; result: Text };
  "session.blob": { params: GetBlob; result: Blob };
  "session.fork": { params: ForkSession; result: SessionInfo };
  "session.rewind": { params: RewindSession; result: Empty };
  "session.undo": { params: Undo; result: Restored };
  "session.redo": { params: Redo; result: Restored };
  "session.restore": { params: Restore; result: Restored };
  "session.points": { params: ListPoints; result: Points };
  "session.point": { params: GetPoint; result: PointChanges };
  "session.edits": { params: ListEdits; result: Edits };
  "agent.catalog": { params: GetCatalog; result: Catalog };
  "hooks.list": { params: ListHooks; result: Hooks };
  "tools.offer": { params: OfferTools; result: Empty };
  "tools.answer": { params: AnswerTool; result: Empty };
  "job.list": { params: ListJobs; result: Jobs };
  "job.stop": { params: StopJob; result: Empty };
  "job.open": { params: OpenPort; result: OpenedPort };
  "rules.list": { params: ListRules; result: Rules };
  "rules.add": { params: AddRule; result: Rules };
  "rules.remove": { params: RemoveRule; result: Rules };
  "trust.get": { params: GetTrust; result: Trust };
  "trust.set": { params: SetTrust; result: Trust };
  "egress.list": { params: ListEgress; result: EgressPage };
  "egress.get": { params: GetEgress; result: EgressRequest };
  "telemetry.get": { params: GetTelemetry; result: Telemetry };
  "telemetry.set": { params: SetTelemetry; result: Telemetry };
  "cloud.status": { params: GetCloud; result: Cloud };
  "cloud.configure": { params: ConfigureCloud; result: Cloud };
  "cloud.sync": { params: SyncCloud; result: CloudSynced };
  "config.get": { params: GetConfig; result: Config };
  "config.edit": { params: EditConfig; result: Config };
  "mcp.list": { params: ListMcpServers; result: McpServers };
  "mcp.get": { params: GetMcpServer; result: McpDefinition };
  "mcp.test": { params: TestMcpServer; result: Empty };
  "mcp.save": { params: SaveMcpServer; result: Empty };
  "mcp.offers": { params: ListMcpOffers; result: McpOffers };
  "mcp.login": { params: McpLogin; result: McpLoginPage };
  "mcp.authorize": { params: McpAuthorize; result: Empty };
  "mcp.logout": { params: McpLogout; result: Empty };
  "import.find": { params: FindSetups; result: Setups };
  "import.preview": { params: PreviewImport; result: ImportReport };
  "import.run": { params: RunImport; result: ImportReport };
  "provider.presets": { params: ListPresets; result: Presets };
  "provider.discover": { params: DiscoverProviders; result: Presets };
  "provider.models": { params: ListModels; result: Models };
  "provider.choose": { params: ChooseModel; result: ModelChoice };
  "provider.test": { params: TestProvider; result: ProviderTested };
  "provider.save": { params: SaveProvider; result: Empty };
  "usage.get": { params: GetUsage; result: UsageReport };
  "local.get": { params: GetLocal; result: Local };
  "local.download": { params: DownloadModel; result: Download };
  "auth.set": { params: SetKey; result: Empty };
  "auth.remove": { params: RemoveKey; result: Empty };
  "auth.status": { params: GetAuthStatus; result: AuthStatus };
  "account.login": { params: Login; result: Remote };
  "account.cancel": { params: CancelLogin; result: Remote };
  "account.logout": { params: Logout; result: LoggedOut };
  "account.whoami": { params: WhoAmI; result: Account };
  "remote.get": { params: GetRemote; result: Remote };
  "remote.publish": { params: Publish; result: Remote };
  "remote.off": { params: Unpublish; result: Remote };
  "remote.share": { params: ShareProject; result: Remote };
  "remote.pair": { params: OfferPairing; result: Pairing };
  "remote.revoke": { params: RevokeDevice; result: Remote };
  "remote.allow": { params: AllowDevice; result: Remote };
  "remote.join": { params: JoinComputer; result: PairedComputer };
  "remote.leave": { params: LeaveComputer; result: Remote };
  "remote.attach": { params: AttachComputer; result: Empty };
  "device.rights": { params: GetRights; result: Rights };
  "device.push": { params: SetPush; result: Empty };
  "device.unpair": { params: Unpair; result: Empty };
  "folders.list": { params: ListFolders; result: Folders };
  "files.find": { params: FindFiles; result: Paths };
  "git.status": { params: GetGitStatus; result: GitStatus };
  "git.diff": { params: GetGitDiff; result: GitDiff };
  "git.draft_message": { params: DraftCommitMessage; result: Text };
  "git.commit": { params: Commit; result: Committed };
  "git.preview_commit": { params: PreviewCommit; result: CommitPreview };
  "worktree.merge": { params: MergeWorktree; result: Committed };
  "worktree.losses": { params: GetWorktreeLosses; result: WorktreeLosses };
  "worktree.remove": { params: RemoveWorktree; result: Empty };
  "git.changes": { params: GetGitChanges; result: GitChanges };
  "git.patch": { params: GetGitPatch; result: GitPatch };
  "git.stage": { params: Stage; result: Empty };
  "git.unstage": { params: Unstage; result: Empty };
  "git.revert": { params: Revert; result: Reverted };
  "git.merge": { params: StartMerge; result: MergeOutcome };
  "git.conflicts": { params: GetConflicts; result: Conflicts };
  "git.resolve": { params: ResolveConflict; result: Empty };
  "git.abort": { params: AbortMerge; result: Empty };
  "git.continue": { params: ContinueOperation; result: Continued };
  "git.upstream": { params: GetUpstream; result: Upstream };
  "git.push": { params: Push; result: Pushed };
  "git.fetch": { params: FetchUpstream; result: FetchedUpstream };
  "pr.draft": { params: DraftPullRequest; result: PullRequestText };
  "pr.create": { params: CreatePullRequest; result: PullRequest };
  "pr.get": { params: GetPullRequest; result: FoundPullRequest };
  "pr.log": { params: GetCheckLog; result: CheckLog };
  "worktree.list": { params: ListWorktrees; result: Worktrees };
  "attempts.start": { params: StartAttempts; result: Attempts };
  "attempts.get": { params: GetAttempts; result: Attempts };
  "attempts.check": { params: CheckAttempt; result: AttemptCheck };
  "attempts.losses": { params: GetAttemptLosses; result: AttemptLosses };
  "attempts.keep": { params: KeepAttempt; result: Kept };
  "terminal.open": { params: OpenTerminal; result: Terminal };
  "terminal.list": { params: ListTerminals; result: Terminals };
  "terminal.read": { params: ReadTerminal; result: TerminalOutput };
  "terminal.write": { params: WriteTerminal; result: Empty };
  "terminal.resize": { params: ResizeTerminal; result: Empty };
  "terminal.control": { params: ControlTerminal; result: Empty };
  "terminal.close": { params: CloseTerminal; result: Empty };
  "files.list": { params: ListFiles; result: FileEntries };
  "files.read": { params: ReadFile; result: FileContent };
  "files.locate": { params: LocateFiles; result: FileLocations };
  "session.ask": { params: AskSideQuestion; result: SideAnswer };
  "session.peek_ask": { params: PeekSideAnswer; result: PartialSideAnswer };
  "session.cancel_ask": { params: CancelSideQuestion; result: Empty };
}

/** The methods that must not be sent again when the connection broke before the answer. */
export const UNREPEATABLE: ReadonlySet<keyof Methods> = new Set([
  "session.create",
  "session.delete",
  "session.resume",
  "session.compact",
  "queue.withdraw",
  "session.fork",
  "session.rewind",
  "session.undo",
  "session.redo",
  "session.restore",
  "mcp.save",
  "mcp.authorize",
  "provider.save",
  "account.login",
  "account.logout",
  "remote.revoke",
  "remote.leave",
  "remote.attach",
  "device.unpair",
  "git.commit",
  "worktree.merge",
  "worktree.remove",
  "git.stage",
  "git.unstage",
  "git.revert",
  "git.merge",
  "git.resolve",
  "git.abort",
  "git.continue",
  "git.push",
  "git.fetch",
  "pr.create",
  "attempts.start",
  "attempts.check",
  "attempts.keep",
  "terminal.open",
  "terminal.write",
  "session.ask",
]);

/**
 * No parameters, or no result.
 */
export type Empty = Record<string, never>;
/**
 * Names a session. Methods also take a prefix that only one id has.
 */
export type SessionId = string;
/**
 * What the agent may do without asking.
 */
export type Mode = ("read-only" | "ask" | "workspace" | "full") | "plan";
export type Activity = ("idle" | "running") | "waiting";
export type TurnStatus = ("completed" | "failed") | "cancelled" | "limit" | "interrupted";
/**
 * What becomes of a prompt while a turn is running.
 */
export type Delivery = "queue" | "steer";
/**
 * Exactly what would happen, or what the model wants to know. Paths are real: links are resolved.
 */
export type Subject =
  | {
      type: "command";
      command: string;
      cwd: string;
      access: Access;
    }
  | {
      type: "read";
      path: string;
    }
  | {
      type: "write";
      diff: FileDiff;
    }
  | {
      type: "fetch";
      url: string;
    }
  | {
      type: "host";
      host: string;
      port: number;
      command: string;
      /**
       * If there are any, `host` is a package registry, and the answer is for all of these hosts.
       */
      registries: string[];
    }
  | {
      type: "tool";
      arguments: unknown;
    }
  | {
      type: "questions";
      questions: UserQuestion[];
    }
  | {
      type: "plan";
      plan: string;
      mode: Mode;
    }
  | {
      type: "form";
      server: string;
      message: string;
      fields: FormField[];
    }
  | {
      type: "link";
      server: string;
      message: string;
      url: string;
    };
/**
 * What a command could reach.
 */
export type Access = "sandbox" | "network" | "full";
export type FileChange = "added" | "modified" | "deleted";
export type FieldKind = ("text" | "number" | "integer" | "boolean") | "choice" | "choices";
export type StepStatus = "pending" | "active" | "done";
/**
 * What a call does, for choosing its icon or its layout.
 */
export type CallKind =
  | ("command" | "worker")
  | "read"
  | "search"
  | "edit"
  | "job"
  | "plan"
  | "proposal"
  | "question"
  | "web"
  | "image"
  | "mcp"
  | "other";
export type ToolStatus = ("ok" | "error") | "denied" | "interrupted";
/**
 * What a result's card shows beside its output.
 */
export type ToolView =
  | {
      type: "read";
      path: string;
      first_line: number;
      last_line: number;
    }
  | {
      type: "image";
      path: string;
      image: Image;
    }
  | {
      type: "edit";
      diff: FileDiff;
    }
  | {
      type: "patch";
      diffs: FileDiff[];
    }
  | {
      type: "command";
      exit_code: number | null;
      sandboxed: boolean;
      job: number | null;
    }
  | {
      type: "matches";
      count: number;
    }
  | {
      type: "plan";
      steps: PlanStep[];
    }
  | {
      type: "answers";
      answers: Answered[];
    }
  | {
      type: "approved_plan";
      plan: string;
      edited: boolean;
      mode: Mode;
    };
export type Decision = ("allow" | "deny") | "always";
export type ErrorCode =
  | "parse_error"
  | "invalid_request"
  | "method_not_found"
  | "invalid_params"
  | "internal"
  | "unsupported_protocol"
  | "reloading"
  | "forbidden"
  | "too_large"
  | "not_found"
  | "busy"
  | "conflict"
  | "storage"
  | "config"
  | "no_model"
  | "auth"
  | "keychain"
  | "unreachable"
  | "asleep"
  | "wrong_path"
  | "unknown_model"
  | "no_tool_support"
  | "rate_limited"
  | "quota"
  | "context_overflow"
  | "provider"
  | "cost_limit"
  | "stuck"
  | "output_schema"
  | "git"
  | "hook"
  | "behind";
export type HookOutcome = "passed" | "blocked" | "failed";
export type PointKind = "edit" | "command" | "unattributed" | "restore" | "forced" | "damaged";
export type RuleSource = "saved" | "config" | "project" | "claude";
/**
 * Where `cloud.sync` copies sessions to.
 */
export type CloudDestination =
  | {
      kind: "folder";
      /**
       * Absolute.
       */
      path: string;
    }
  | {
      kind: "s3";
      bucket: string;
      /**
       * Left out, Amazon's.
       */
      endpoint?: string | null;
      /**
       * `us-east-1` by default.
       */
      region?: string | null;
      /**
       * A folder in the bucket.
       */
      prefix?: string | null;
    };
export type McpSource = "config" | "project";
export type McpStatus = ("starting" | "running" | "failed") | "stopped" | "untrusted" | "needs_login";
export type ImportKind =
  ("instructions" | "rule" | "mcp_server" | "hook" | "command" | "skill" | "agent_type" | "session") | "setting";
export type ImportStatus = "copied" | "new" | "present" | "left_out";
/**
 * `router` is the token of the running router.
 */
export type KeySource = "not_needed" | "environment" | "command" | "keychain" | "router" | "missing";
/**
 * Something that git has begun and not finished.
 */
export type GitOperation = ("merge" | "rebase" | "cherry_pick" | "revert") | "am";
export type GitArea = "conflicted" | "staged" | "unstaged" | "branch";
/**
 * Only text and links have lines to show.
 */
export type GitFileKind =
  ("text" | "binary" | "submodule") | "link" | "large" | "filtered" | "repository" | "unreadable";
export type MergeResult = "unchanged" | "merged" | "conflicts" | "uncommitted";
export type ConflictContent = "text" | "unclear" | "binary" | "too_large" | "missing";
export type PullRequestState = "open" | "draft" | "merged" | "closed";
export type PullRequestCheckState = "failed" | "pending" | "cancelled" | "passed" | "skipped";
export type AttemptCheckResult = ("passed" | "failed" | "running") | "unclear";
/**
 * Who may type into a terminal.
 */
export type Keyboard = "person" | "model";
export type FileEntryKind = ("file" | "folder") | "other";
export type FileBody =
  | {
      type: "text";
      /**
       * Decoded, without a byte order mark, and with `\n` at the ends of lines.
       */
      text: string;
      /**
       * Such as `UTF-8`, `UTF-16LE` or `windows-1252`.
       */
      encoding: string;
      /**
       * Whether this is only the first 4 MiB.
       */
      truncated: boolean;
      /**
       * How many secrets were masked in it.
       */
      masked: number;
    }
  | {
      type: "image";
      media_type: string;
      /**
       * Base64.
       */
      data: string;
    }
  | {
      type: "binary";
    }
  | {
      type: "unchanged";
    };
/**
 * Something changed that a list or a settings screen shows.
 */
export type Change =
  | {
      type: "session";
      session: SessionInfo;
    }
  | {
      type: "session_removed";
      session: SessionId;
    }
  | {
      type: "sessions";
    }
  | {
      type: "config";
    }
  | {
      type: "remote";
    }
  | {
      type: "stopping";
    };
/**
 * Asks for `change` notifications on this connection.
 */
export type Watch = Record<string, never>;
/**
 * Describes the installation. Measuring the disk use reads the whole home's folder listings.
 */
export type GetDaemonInfo = Record<string, never>;
/**
 * Names the person's own work that stopping the daemon would end.
 */
export type GetDaemonLosses = Record<string, never>;
/**
 * How to reach an MCP server. Values are taken as they are, without `${VARIABLE}`.
 */
export type McpServer =
  | {
      type: "stdio";
      command: string;
      args?: string[];
      env?: {
        [k: string]: string;
      };
    }
  | {
      type: "http";
      url: string;
      headers?: {
        [k: string]: string;
      };
    };
export type ExportFormat = "markdown" | "json" | "atif";
/**
 * Says whether usage counts are sent, where to, and what would be sent next.
 */
export type GetTelemetry = Record<string, never>;
/**
 * Sends nothing: it compares the sessions with what the last sync left.
 */
export type GetCloud = Record<string, never>;
/**
 * Copies the files that the destination lacks or holds only the start of. It never removes any.
 */
export type SyncCloud = Record<string, never>;
/**
 * Gives the config in force, without keys.
 */
export type GetConfig = Record<string, never>;
/**
 * Looks for the set-ups of other agents on this computer.
 */
export type FindSetups = Record<string, never>;
/**
 * Lists the providers that Horon knows.
 */
export type ListPresets = Record<string, never>;
/**
 * Asks the local presets' addresses for their models, and gives those that answered, and the router if it runs.
 */
export type DiscoverProviders = Record<string, never>;
/**
 * Looks at this computer. Sends nothing.
 */
export type GetLocal = Record<string, never>;
/**
 * Gives up the sign-in that waits.
 */
export type CancelLogin = Record<string, never>;
/**
 * Signs out, ends the publishing and forgets every pairing.
 */
export type Logout = Record<string, never>;
/**
 * Asks the deployment who is signed in. Fails with `auth` if nobody is.
 */
export type WhoAmI = Record<string, never>;
/**
 * Shows the account, the publishing and the pairings. Nothing is sent.
 */
export type GetRemote = Record<string, never>;
/**
 * Ends the publishing. The pairings and the shared folders are kept.
 */
export type Unpublish = Record<string, never>;
/**
 * Makes a link with which one device can pair, and withdraws the one before.
 */
export type OfferPairing = Record<string, never>;
/**
 * Says what the caller may do on this computer.
 */
export type GetRights = Record<string, never>;
/**
 * Ends the calling device's own pairing.
 */
export type Unpair = Record<string, never>;
export type DiffBase = "head" | "branch";
/**
 * What a commit takes.
 */
export type CommitScope = "all" | "staged" | "merge";
export type ConflictChoice = ("ours" | "theirs") | "both" | "text" | "as_is" | "reopen";
export type EventBody =
  | {
      type: "turn_started";
      profile: string;
      model: string;
      mode: Mode;
    }
  | {
      type: "user_message";
      id: string;
      text: string;
      images: Image[];
      /**
       * What the model got in place of `text`, if that names a command or has resources.
       */
      expanded?: string | null;
    }
  | {
      type: "assistant_message";
      text: string;
      reasoning: string;
      calls: ToolCall[];
      cut: boolean;
      usage: Usage;
      context: ContextUse | null;
      /**
       * Null unless it came through a router.
       */
      answered_by: AnsweredBy | null;
    }
  | {
      type: "spent";
      purpose: string;
      usage: Usage;
    }
  | {
      type: "tool_started";
      call: string;
      name: string;
    }
  | {
      type: "worker_started";
      call: string;
      worker: SessionId;
    }
  | {
      type: "tool_finished";
      call: string;
      name: string;
      status: ToolStatus;
      output: string;
      view: ToolView | null;
      duration_ms: number;
      words: ResultWords;
    }
  | {
      type: "approval_requested";
      approval: Approval;
    }
  | {
      type: "approval_resolved";
      approval: string;
      decision: Decision | null;
    }
  | {
      type: "turn_ended";
      status: TurnStatus;
      error: Failure | null;
      usage: Usage;
      /**
       * What file tools, commands and workers changed, with at most 1,000 files for one command.
       */
      changed_files: string[];
      /**
       * What was denied, a sentence each.
       */
      refusals: string[];
      /**
       * The turn's answer, where that is not just its last reply: one from before the reminder to check edits still counts.
       */
      answer: string | null;
      /**
       * The text of the JSON answer, if the turn had an `output_schema` and completed.
       */
      output: string | null;
    }
  | {
      type: "prompt_queued";
      prompt: QueuedPrompt;
    }
  | {
      type: "prompt_withdrawn";
      id: string;
    }
  | {
      type: "settings_changed";
      settings: Settings;
    }
  | {
      type: "compacted";
      summary: string | null;
      tokens_before: number;
      context: ContextUse;
    }
  | {
      type: "rewound";
      from: number;
    }
  | {
      type: "files_changed";
      call: string;
      point: number;
      paths: string[];
    }
  | {
      type: "files_restored";
      paths: string[];
      redo: boolean;
    }
  | {
      type: "warning";
      text: string;
    }
  | {
      type: "hook_ran";
      run: HookRun;
    }
  | {
      type: "reply_started";
      reply: string;
    }
  | {
      type: "text_delta";
      text: string;
    }
  | {
      type: "reasoning_delta";
      text: string;
    }
  | {
      type: "call_drafting";
      name: string;
      /**
       * The same in words: "Preparing a command". Empty from an earlier daemon.
       */
      title: string;
    }
  | {
      type: "retrying";
      attempt: number;
      max_attempts: number;
      delay_ms: number;
      reason: string;
    }
  | {
      type: "compacting";
    }
  | {
      type: "hook_started";
      event: string;
      command: string;
      call: string | null;
    }
  | {
      type: "tool_output";
      call: string;
      offset: number;
      text: string;
    }
  | {
      type: "subscription_ended";
      error: Failure;
    };
export type Event = EventEnvelope & EventBody;

export interface Welcome {
  protocol: number;
  version: string;
  pid: number;
}
export interface DaemonInfo {
  version: string;
  home: string;
  logs: string;
  /**
   * The end of the current log file.
   */
  log_tail: string;
  session_bytes: number;
  cache_bytes: number;
  log_bytes: number;
  /**
   * Why commands cannot be sandboxed here; null if they can.
   */
  sandbox_problem: string | null;
  /**
   * The shell commands that mend that, in order, where they are known.
   */
  sandbox_steps: string[];
}
export interface DaemonLosses {
  /**
   * A line for each shell that is running a program, such as `vim in /home/ada/orchard`.
   */
  terminals: string[];
}
/**
 * A session as a list shows it.
 */
export interface SessionInfo {
  id: SessionId;
  /**
   * The tag `title`.
   */
  title: string | null;
  /**
   * The start of the first message.
   */
  preview: string;
  tags: {
    [k: string]: string;
  };
  cwd: string;
  /**
   * The git root above `cwd` (for a worktree, the main one's), else `cwd`.
   */
  project: string;
  /**
   * The branch of the worktree that it works in, if Horon made that.
   */
  worktree: string | null;
  /**
   * For a worker, the session that started it.
   */
  parent: SessionId | null;
  /**
   * The agent type that it was made from, if one was named.
   */
  agent: string | null;
  created: number;
  updated: number;
  archived: boolean;
  settings: Settings;
  /**
   * The profile that the session stays with until its settings name another. Null while it has none yet, and for an
   * endpoint that is named by its URL alone.
   */
  provider: string | null;
  activity: Activity;
  /**
   * How many questions are open. A job can have one while `activity` is `idle`.
   */
  questions: number;
  /**
   * How the latest turn ended; null before the first has, and during a turn.
   */
  last_turn: TurnStatus | null;
  last_seq: number;
}
/**
 * A session's choices. As a parameter, what is left out stays as it is and an empty string goes back to the default.
 */
export interface Settings {
  profile?: string | null;
  /**
   * A model id, or `profile:id`.
   */
  model?: string | null;
  /**
   * An endpoint to use in place of a configured profile.
   */
  base_url?: string | null;
  /**
   * How hard the model reasons: `none`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`. A model that lacks the
   * level gets its nearest. Any other word is sent as it is.
   */
  effort?: string | null;
  mode?: Mode | null;
  /**
   * The folders beside the project that tools and commands may use. A list replaces the one before.
   */
  folders?: Folder[] | null;
}
export interface Folder {
  /**
   * Absolute. It comes back with its links resolved.
   */
  path: string;
  read_only?: boolean;
}
export interface SessionPage {
  sessions: SessionInfo[];
  next: string | null;
}
/**
 * All that holds for a session as of `info.last_seq`.
 */
export interface SessionState {
  info: SessionInfo;
  queue: QueuedPrompt[];
  approvals: Approval[];
  plan: PlanStep[];
  /**
   * The sum over all turns, workers and side requests.
   */
  usage: Usage;
  /**
   * Null before the first reply.
   */
  context: ContextUse | null;
}
export interface QueuedPrompt {
  id: string;
  text: string;
  images: Image[];
  delivery: Delivery;
}
/**
 * An image stored with the session; `session.blob` reads it.
 */
export interface Image {
  blob: string;
  media_type: string;
}
export interface Approval {
  id: string;
  /**
   * Empty for a `host`, which belongs to no call and can be open while no turn runs.
   */
  call: string;
  tool: string;
  subject: Subject;
  /**
   * The question in one line, to stand above `subject`: "Run this command outside the sandbox?". Empty from an earlier daemon.
   */
  title: string;
  /**
   * Why this needs asking.
   */
  reason: string;
  /**
   * What the model says that the call is for, in one line. Nothing has checked it.
   */
  model_reason: string | null;
  /**
   * The rules that `always` would save for the project. If there are none, do not offer it.
   */
  rules: string[];
  /**
   * The worker that asks, if it is not this session. `call` is then the call that the worker serves.
   */
  worker: SessionId | null;
}
export interface FileDiff {
  /**
   * Absolute.
   */
  path: string;
  change: FileChange;
  added: number;
  removed: number;
  /**
   * Unified hunks, from the first `@@`. Null for a binary file or a diff too large to show.
   */
  patch: string | null;
}
/**
 * It can always be answered in free text.
 */
export interface UserQuestion {
  text: string;
  choices: string[];
  /**
   * Whether several choices can hold at once.
   */
  multiple: boolean;
}
export interface FormField {
  /**
   * Its key in the answer's `values`.
   */
  name: string;
  title: string | null;
  description: string | null;
  kind: FieldKind;
  required: boolean;
  /**
   * It holds unless the answer has a value.
   */
  default: unknown;
  /**
   * Of `choice` and `choices`.
   */
  choices: FormChoice[];
  /**
   * Of `text`: `email`, `uri`, `date` or `date-time`.
   */
  format: string | null;
  /**
   * The limits on a number, on the characters of a text, or on how many are chosen.
   */
  minimum: number | null;
  maximum: number | null;
}
export interface FormChoice {
  value: string;
  label: string;
}
export interface PlanStep {
  text: string;
  status: StepStatus;
}
/**
 * Tokens as the endpoint reported them, or as estimated where it reported none.
 */
export interface Usage {
  input_tokens: number;
  /**
   * The part of the input that came from the endpoint's cache.
   */
  cached_tokens: number;
  /**
   * Reasoning included.
   */
  output_tokens: number;
  /**
   * In US dollars. Null if the price of any part is unknown.
   */
  cost_usd: number | null;
  /**
   * The cost of the parts whose price is known, and so the least that the whole has cost.
   */
  known_cost_usd: number;
}
/**
 * How full the model's window is.
 */
export interface ContextUse {
  tokens: number;
  window: number;
  /**
   * Whether `window` is only a guess, because nothing names one for this model at this endpoint.
   */
  guessed: boolean;
}
export interface SessionLosses {
  losses: Loss[];
  /**
   * The session's folder, if that is in a worktree that Horon made. The worktree and its branch stay.
   */
  worktree_left: string | null;
}
/**
 * One kind of thing that an action destroys.
 */
export interface Loss {
  /**
   * Such as "2 untracked files".
   */
  summary: string;
  /**
   * The things themselves, or the first 1,000.
   */
  items: string[];
}
export interface Accepted {
  /**
   * Subscribe after this to see all that the call brings about.
   */
  after: number;
}
export interface HistoryPage {
  /**
   * Oldest first.
   */
  events: Event[];
  /**
   * Pass this to get the older page; null at the start of the session.
   */
  before: number | null;
  /**
   * Subscribe after this to miss nothing since the latest page.
   */
  last_seq: number;
}
export interface ToolCall {
  /**
   * Unique in the session.
   */
  id: string;
  name: string;
  /**
   * As the model wrote them; a string if that was not JSON.
   */
  arguments: unknown;
  words: CallWords;
}
/**
 * A call as one line: a verb, `subject` and `place`, as in "Searched for `TODO` in src". If the verbs are empty, show
 * the tool's name.
 */
export interface CallWords {
  kind: CallKind;
  /**
   * The verb for a call that has not started, or was not carried out: "Edit", "Wait for job 2 to print".
   */
  asked: string;
  /**
   * The verb while it runs: "Editing".
   */
  doing: string;
  /**
   * The verb once it was carried out: "Edited".
   */
  done: string;
  /**
   * What it is about, if the verb does not say it all. A path in the session's folder is relative to that.
   */
  subject: string;
  /**
   * Whether `subject` is code: a command, a pattern or keys.
   */
  literal: boolean;
  /**
   * Such as "in src". Empty for the session's folder.
   */
  place: string;
}
/**
 * The account of a router that gave a reply, in the router's words.
 */
export interface AnsweredBy {
  account: string;
  /**
   * The model's name at that account.
   */
  model: string | null;
}
export interface Answered {
  question: string;
  /**
   * Empty if the question was skipped.
   */
  answer: string[];
}
/**
 * What came of a call. Its line is now `verb`, the call's `subject` and `place`, `failure` and `outcome`.
 */
export interface ResultWords {
  /**
   * The verb that now holds: `done` if the call was carried out, as a command that exited with an error was, and else
   * `asked`. A result can also have a more exact one: "Created", "Deleted".
   */
  verb: string;
  /**
   * What went wrong: "exit 1", "failed".
   */
  failure: string;
  /**
   * What else came of it: "3 matches", "in the background as job 2", "denied". An edit's lines are
   * counted in its `view`.
   */
  outcome: string;
}
/**
 * Why a call or a turn failed.
 */
export interface Failure {
  code: ErrorCode;
  /**
   * The cause and the next step.
   */
  message: string;
}
export interface HookRun {
  /**
   * Such as `PreToolUse`.
   */
  event: string;
  command: string;
  /**
   * The tool call that it ran for.
   */
  call: string | null;
  outcome: HookOutcome;
  /**
   * The outcome in words, to follow "PreToolUse hook": "passed", "blocked the call". Empty from an earlier daemon.
   */
  verdict: string;
  /**
   * What it had to say, or why it failed. Masked and capped.
   */
  output: string;
  duration_ms: number;
}
export interface SearchHits {
  /**
   * One for each session that matches, the latest updated first.
   */
  hits: SearchHit[];
}
export interface SearchHit {
  session: SessionInfo;
  seq: number;
  excerpt: string;
}
export interface Text {
  text: string;
}
export interface Blob {
  /**
   * Base64.
   */
  data: string;
}
export interface Restored {
  /**
   * The first 1,000. A git folder counts as one.
   */
  paths: string[];
  /**
   * Where `force` overwrote somebody's change.
   */
  overwritten: string[];
  /**
   * How many more paths there are, if any.
   */
  unlisted?: number | null;
  /**
   * A sentence for each thing that could not be brought back, if any.
   */
  not_covered?: string[];
}
export interface Points {
  /**
   * Oldest first.
   */
  points: Point[];
  /**
   * The point that `session.undo` would take back.
   */
  undo: number | null;
  /**
   * The point that `session.redo` would make again.
   */
  redo: number | null;
  /**
   * A sentence for each of the first things in the project that no point covers, build output aside.
   */
  not_covered: string[];
}
/**
 * One change to a session's files.
 */
export interface Point {
  /**
   * Rises within a session.
   */
  id: number;
  time: number;
  kind: PointKind;
  /**
   * The `seq` of its turn's `turn_started`. What the person did counts to the turn of the point before it.
   */
  turn: number;
  call: string | null;
  /**
   * The start of the command line, or the tool's name.
   */
  label: string;
  /**
   * For a `restore`, the point that it went back to.
   */
  target: number | null;
  /**
   * The first 20 files that it changed. If it changed none, the folders.
   */
  paths: string[];
  /**
   * How many they are in all.
   */
  files: number;
  /**
   * What it changed in git, such as `index`, `stash` or `branch main`.
   */
  git: string[];
  /**
   * Whether it has been taken back.
   */
  undone: boolean;
  /**
   * A sentence for each of the first things that it changed and cannot bring back.
   */
  not_covered: string[];
}
export interface PointChanges {
  /**
   * The first 200.
   */
  files: FileDiff[];
}
export interface Edits {
  /**
   * Oldest first.
   */
  edits: Edit[];
}
/**
 * One file-writing call.
 */
export interface Edit {
  call: string;
  /**
   * The `seq` of its turn's `turn_started`.
   */
  turn: number;
  files: FileDiff[];
  undone: boolean;
}
export interface Catalog {
  /**
   * The system prompt of the default agent.
   */
  prompt: string;
  /**
   * Horon's own tools.
   */
  tools: ToolSpec[];
  /**
   * `horton` first, then by name.
   */
  agents: AgentType[];
  skills: Skill[];
  /**
   * What `/name` expands, apart from skills and MCP prompts.
   */
  commands: PromptCommand[];
  /**
   * The paths of the instruction files and rules that a session here is given, at once or when it touches a file that
   * they are for, with those that they import.
   */
  instructions: string[];
  /**
   * What was found and is not used, in whole or in part.
   */
  left_out: LeftOut[];
  /**
   * A sentence for each file among `left_out` that needs mending. It begins with the file's path.
   */
  warnings: string[];
}
/**
 * A tool as the model is told of it.
 */
export interface ToolSpec {
  /**
   * 1 to 64 letters, digits, `_` and `-`.
   */
  name: string;
  description: string;
  /**
   * A JSON Schema of type `object`.
   */
  parameters: unknown;
}
export interface AgentType {
  name: string;
  description: string;
  /**
   * For a paired device it is empty, unless the type is built in or the project's.
   */
  prompt: string;
  model: string | null;
  /**
   * Null for all tools.
   */
  tools: string[] | null;
  /**
   * Null for the built-in type.
   */
  path: string | null;
}
export interface Skill {
  name: string;
  description: string;
  /**
   * Of its `SKILL.md`.
   */
  path: string;
  argument_hint: string | null;
  /**
   * The model is not told of it, so only `/name` uses it.
   */
  user_only: boolean;
  /**
   * `/name` does not use it.
   */
  model_only: boolean;
}
/**
 * A file whose text a message that begins with `/name` stands for.
 */
export interface PromptCommand {
  name: string;
  description: string;
  /**
   * How its arguments are written, such as `[issue]`.
   */
  argument_hint: string | null;
  path: string;
}
export interface LeftOut {
  path: string;
  reason: string;
}
export interface Hooks {
  hooks: Hook[];
  /**
   * Those that were found and never run.
   */
  left_out: LeftOut[];
}
export interface Hook {
  /**
   * Such as `PreToolUse`.
   */
  event: string;
  /**
   * Null if it runs at every such event.
   */
  matcher: string | null;
  /**
   * With secrets masked.
   */
  command: string;
  timeout_seconds: number;
  /**
   * Of the file that it is in.
   */
  path: string;
  /**
   * Whether it is the project's own.
   */
  of_project: boolean;
  /**
   * Whether it runs in the sandbox: a project's own does, and so does one of the home that runs the project's code.
   */
  sandboxed: boolean;
  /**
   * It does nothing until the project's files are trusted.
   */
  untrusted: boolean;
}
export interface Jobs {
  jobs: Job[];
}
export interface Job {
  id: number;
  command: string;
  started: number;
  running: boolean;
  exit_code: number | null;
  /**
   * The end of what it has printed.
   */
  output: string;
  /**
   * How many bytes it printed before `output`.
   */
  omitted_bytes: number;
  /**
   * If some are omitted, the file that has the output from its start, up to 64 MiB.
   */
  output_file: string | null;
  /**
   * The id of its terminal, while it has one.
   */
  terminal: string | null;
  /**
   * The TCP ports that it listens on. Only Linux tells.
   */
  ports: JobPort[];
}
export interface JobPort {
  port: number;
  /**
   * Where the person reaches it. It is null for a port in the sandbox until `job.open` forwards it.
   */
  url: string | null;
}
export interface OpenedPort {
  job: number;
  /**
   * The port on the person's loopback.
   */
  port: number;
  url: string;
}
export interface Rules {
  rules: Rule[];
}
export interface Rule {
  rule: string;
  deny: boolean;
  source: RuleSource;
}
export interface Trust {
  project: string;
  /**
   * Empty if the project has nothing to trust.
   */
  files: TrustFile[];
  /**
   * Of those files' names and content.
   */
  digest: string;
  trusted: boolean;
}
export interface TrustFile {
  path: string;
  text: string;
}
export interface EgressPage {
  /**
   * Oldest first.
   */
  entries: EgressEntry[];
  /**
   * Pass this to get the older page; null at the start.
   */
  before: number | null;
  /**
   * Totals over the whole ledger.
   */
  hosts: HostTotal[];
}
export interface EgressEntry {
  id: number;
  time: number;
  /**
   * `turn`, `title`, `compaction`, `models`, `command`, `telemetry`, `sync` and so on.
   */
  purpose: string;
  method: string;
  /**
   * Without credentials.
   */
  url: string;
  host: string;
  /**
   * The size of the body, or all that a connection sent.
   */
  bytes: number;
  /**
   * Why it never connected, in which case nothing of it left.
   */
  unsent: string | null;
  /**
   * The files whose content it is known to carry. The output of a command or an MCP server may hold that of others.
   */
  files: string[];
  /**
   * How many secrets were masked in it.
   */
  masked: number;
  /**
   * Their names.
   */
  secrets: string[];
  /**
   * Only with the purpose `command`. Then `url` names no path, and there is no body.
   */
  connection: Connection | null;
  /**
   * Whether `host` is a router, so that the request may have gone on from there.
   */
  router: boolean;
  /**
   * Where the router sent it on to, in order. Empty if the router answered by itself, and null if it has not said.
   */
  sent_to: Onward[] | null;
}
/**
 * A connection that a command made through the proxy. What it carried is not kept.
 */
export interface Connection {
  /**
   * The start of the command line, masked.
   */
  command: string;
  /**
   * In bytes. It is null, and the entry's `bytes` is 0, while the connection is open or if the daemon crashed meanwhile.
   */
  received: number | null;
  /**
   * Why the host could not be reached, or why there are no counts.
   */
  failure: string | null;
}
/**
 * An account to which a router sent a request on, in the router's words.
 */
export interface Onward {
  account: string;
  host: string;
}
export interface HostTotal {
  host: string;
  /**
   * Those that connected. A command's connection counts as one.
   */
  requests: number;
  /**
   * Those that never connected, and so sent nothing.
   */
  unsent: number;
  /**
   * What was sent.
   */
  bytes: number;
  /**
   * Whether it is a router, so that what it was sent may have gone on from there.
   */
  router: boolean;
  /**
   * Where it says that it sent requests on to, in the order of first use.
   */
  sent_to: OnwardTotal[];
}
export interface OnwardTotal {
  account: string;
  host: string;
  requests: number;
}
export interface EgressRequest {
  entry: EgressEntry;
  /**
   * Null for a connection, and for an upload, of which only the hash is kept.
   */
  body: string | null;
  /**
   * Whether `body` is base64, because it was not UTF-8.
   */
  base64: boolean;
  sha256: string;
  /**
   * The bytes from `new_start` up to `new_end` differ from the previous request with this purpose.
   */
  new_start: number;
  new_end: number;
}
export interface Telemetry {
  /**
   * The opt-outs in force for this client: variables' names, or `no_telemetry`. Empty means on.
   */
  disabled_by: string[];
  /**
   * Without one, nothing is sent.
   */
  endpoint: string | null;
  share_transcripts: boolean;
  /**
   * The body that would be sent next.
   */
  pending: unknown;
}
export interface Cloud {
  destination: CloudDestination | null;
  /**
   * Null if there was none to this destination, or the cache was cleared since.
   */
  last_sync: number | null;
  /**
   * What the next sync is expected to copy.
   */
  pending: CloudAmount;
}
export interface CloudAmount {
  sessions: number;
  files: number;
  bytes: number;
}
export interface CloudSynced {
  copied: CloudAmount;
  /**
   * For each session that was left out, why.
   */
  problems: string[];
}
/**
 * The config in force, which is the last good one if the file is broken.
 */
export interface Config {
  path: string;
  /**
   * Line and cause, if the file is broken.
   */
  error: string | null;
  warnings: string[];
  default_provider: string | null;
  /**
   * `provider.max_turn_cost`, in US dollars.
   */
  max_turn_cost: number | null;
  profiles: Profile[];
  /**
   * `tools.generate_image`. The tool also needs the profile's `image_model`.
   */
  generate_image: boolean;
  /**
   * Whether this client's environment has `BRAVE_SEARCH_API_KEY`.
   */
  search_key_in_env: boolean;
  /**
   * Those that the config names or that have a library in the home, by name.
   */
  plugins: Plugin[];
}
export interface Profile {
  name: string;
  /**
   * The names that it had before, which still mean it.
   */
  former_names: string[];
  /**
   * The name of the preset that it was made from.
   */
  preset: string | null;
  base_url: string;
  /**
   * The format of its requests: `chat`, `responses` or `messages`.
   */
  api: string;
  /**
   * `bearer`, `header` or `none`.
   */
  auth: string;
  auth_header: string | null;
  api_key_env: string | null;
  /**
   * Whether this client's environment has that variable.
   */
  key_in_env: boolean;
  api_key_command: string | null;
  /**
   * Its own, else the one under `[provider]`.
   */
  default_model: string | null;
  /**
   * `roles.worker`.
   */
  worker_model: string | null;
  /**
   * `roles.image`.
   */
  image_model: string | null;
  context_window: number | null;
  /**
   * If Horon runs the model itself, its file or its name on Hugging Face.
   */
  local_model: string | null;
  /**
   * Whether it stands for the running router, whose address and token are found. Then `base_url` is only a name.
   */
  router: boolean;
}
export interface Plugin {
  name: string;
  /**
   * Whether the config names it. Only then is it loaded.
   */
  enabled: boolean;
  /**
   * The path of its library, or null if there is none.
   */
  library: string | null;
}
export interface McpServers {
  servers: McpServerInfo[];
}
export interface McpServerInfo {
  name: string;
  source: McpSource;
  /**
   * The command line or the URL, with variables unexpanded and secrets masked.
   */
  target: string;
  status: McpStatus;
  /**
   * Why it failed.
   */
  error: string | null;
  /**
   * Its tools as the model and the rules name them, once they are known.
   */
  tools: string[];
  /**
   * Whether Horon holds a sign-in for it.
   */
  signed_in: boolean;
  /**
   * The loopback port on which its sign-in should end: its definition's, else the last one used. If that is taken, try
   * another: `mcp.login` says whether it will do.
   */
  callback_port: number | null;
}
/**
 * The keys of `[mcp.NAME]` that say how the server is reached, with `${VARIABLE}` as it is written.
 */
export interface McpDefinition {
  command?: string | null;
  args?: string[];
  env?: {
    [k: string]: string;
  };
  url?: string | null;
  headers?: {
    [k: string]: string;
  };
  bearer_token_env?: string | null;
}
export interface McpOffers {
  prompts: McpPrompt[];
  resources: McpResource[];
}
export interface McpPrompt {
  server: string;
  /**
   * What follows the `/` in a message that uses it.
   */
  command: string;
  description: string;
  /**
   * How its arguments are written, such as `<city> [state]`.
   */
  argument_hint: string | null;
}
export interface McpResource {
  server: string;
  uri: string;
  name: string;
  description: string;
  /**
   * Whether `uri` has parts in braces for the person to fill in.
   */
  template: boolean;
}
export interface McpLoginPage {
  url: string;
}
export interface Setups {
  setups: FoundSetup[];
}
export interface FoundSetup {
  /**
   * `claude`, `codex` or `opencode`.
   */
  agent: string;
  /**
   * Such as `Claude Code`.
   */
  title: string;
  path: string;
}
export interface ImportReport {
  items: ImportItem[];
}
export interface ImportItem {
  kind: ImportKind;
  /**
   * Such as a rule, a server's name or a session's title. Secrets are masked.
   */
  name: string;
  /**
   * The file that it is in.
   */
  from: string;
  status: ImportStatus;
  /**
   * Where it goes, or why it is left out.
   */
  detail: string;
}
export interface Presets {
  presets: Preset[];
}
/**
 * A known provider. `preset = "name"` in a profile fills in the rest.
 */
export interface Preset {
  name: string;
  label: string;
  /**
   * From `provider.discover`, the address that answered. If that is not the usual one, a profile must name it.
   */
  base_url: string;
  /**
   * Whether `base_url` is only an example, as each account has an address of its own.
   */
  needs_base_url: boolean;
  /**
   * The format of its requests: `chat`, `responses` or `messages`.
   */
  api: string;
  /**
   * Null if it needs no key.
   */
  api_key_env: string | null;
  /**
   * Whether this client's environment has that variable.
   */
  key_in_env: boolean;
  /**
   * Whether it runs on this computer.
   */
  local: boolean;
  /**
   * Whether it is the router, which passes requests on to providers. Then `base_url` is only a name.
   */
  router: boolean;
  /**
   * Whether it is known to run: the router if it does, and all that `provider.discover` gives.
   */
  running: boolean;
}
export interface Models {
  models: Model[];
}
export interface Model {
  id: string;
  /**
   * The endpoint's, else the catalogue's.
   */
  context_window: number | null;
  /**
   * Null if it is unknown.
   */
  price: Price | null;
  /**
   * Whether it takes images. Null if that is unknown.
   */
  images: boolean | null;
}
/**
 * In US dollars for a million tokens. Very long requests may cost more.
 */
export interface Price {
  input: number;
  /**
   * Of input that comes from the endpoint's cache.
   */
  cached: number;
  output: number;
}
export interface ModelChoice {
  /**
   * Null for an endpoint that is named by its URL alone.
   */
  profile: string | null;
  model: string;
  /**
   * The levels of effort to offer, the least first: those that the model is known to have, else all. Empty for a
   * model that is known not to reason.
   */
  efforts: string[];
}
export interface ProviderTested {
  /**
   * What will hinder the work although the test passed, such as a window that is too small, each with its remedy.
   */
  warnings: string[];
}
export interface UsageReport {
  total: Usage;
  /**
   * Every day of the period, oldest first, named like `2026-01-31`.
   */
  days: UsageRow[];
  /**
   * The most costly first. Each is named `MODEL at ENDPOINT`.
   */
  models: UsageRow[];
  /**
   * The most costly first. Each is named by its path.
   */
  projects: UsageRow[];
}
export interface UsageRow {
  name: string;
  usage: Usage;
}
export interface Local {
  /**
   * Why no model can be run here yet; null if one can.
   */
  problem: string | null;
  /**
   * The command that installs `llama-server`, if that is what is missing.
   */
  install: string | null;
  memory_bytes: number;
  /**
   * A model that calls tools well and fits that memory, as a `local_model`.
   */
  suggested: string;
  /**
   * About how large its download is.
   */
  suggested_bytes: number;
  /**
   * A `context_window` that fits beside it.
   */
  context_window: number;
}
export interface Download {
  ready: boolean;
  done_bytes: number;
  /**
   * Zero until it is known.
   */
  total_bytes: number;
}
export interface AuthStatus {
  profiles: KeyStatus[];
}
export interface KeyStatus {
  profile: string;
  source: KeySource;
  /**
   * Why there is no key, if one is needed.
   */
  problem: Failure | null;
}
export interface Remote {
  /**
   * Null while nobody is signed in.
   */
  account: Account | null;
  /**
   * The sign-in that waits for its approval in a browser, or that has failed.
   */
  login: PendingLogin | null;
  /**
   * What the account's other devices call this computer.
   */
  name: string;
  /**
   * Whether paired devices can reach this computer.
   */
  published: boolean;
  /**
   * Whether the connection to the relay is open.
   */
  online: boolean;
  /**
   * Why it is not, while it should be.
   */
  problem: Failure | null;
  /**
   * The folders whose sessions paired devices can see.
   */
  projects: string[];
  /**
   * The devices that may reach this computer.
   */
  devices: PairedDevice[];
  /**
   * The computers that this one may reach.
   */
  computers: PairedComputer[];
}
export interface Account {
  /**
   * The address of the deployment.
   */
  url: string;
  email: string;
  /**
   * The owner-only file that holds the token, or null if the keychain does.
   */
  token_file: string | null;
}
export interface PendingLogin {
  /**
   * The page on which to approve it.
   */
  page: string;
  /**
   * The code that this page must show.
   */
  code: string;
  expires: number;
  /**
   * Why it ended without an account. Null while it waits.
   */
  error: Failure | null;
}
export interface PairedDevice {
  id: string;
  /**
   * The device's own words: show them as text.
   */
  name: string;
  platform: string;
  paired: number;
  /**
   * Whether it has a connection to this computer now.
   */
  connected: boolean;
  /**
   * Whether it may reach every project, change the set-up and grant full access.
   */
  administer: boolean;
  /**
   * Whether it gets notifications.
   */
  push: boolean;
}
export interface PairedComputer {
  id: string;
  /**
   * The computer's own words: show them as text.
   */
  name: string;
}
export interface LoggedOut {
  /**
   * Why the deployment could not be told. The token is gone from this computer all the same.
   */
  problem: string | null;
}
export interface Pairing {
  /**
   * It holds a secret.
   */
  link: string;
  /**
   * The link as a QR code without its margin: a row each, with `1` for a dark square and `0` for a light one.
   */
  qr: string[];
  expires: number;
}
export interface Rights {
  /**
   * The computer's name.
   */
  computer: string;
  /**
   * The caller's id as a paired device, or null if it came through the local socket.
   */
  device: string | null;
  /**
   * Whether it may reach every project, change the set-up and grant full access.
   */
  administer: boolean;
  /**
   * The folders that are shared with paired devices.
   */
  projects: string[];
  /**
   * Whether it gets notifications.
   */
  push: boolean;
}
export interface Folders {
  /**
   * The folder, with its links resolved. Null for the list of shared folders.
   */
  path: string | null;
  /**
   * Null at the top of what the caller may see.
   */
  parent: string | null;
  /**
   * The person's home on that computer.
   */
  home: string;
  /**
   * Absolute paths, by name, hidden ones included: the first 1,000.
   */
  folders: string[];
  /**
   * How many more there are.
   */
  unlisted: number;
}
export interface Paths {
  /**
   * Relative to `cwd`, best first.
   */
  paths: string[];
}
export interface GitStatus {
  /**
   * Null outside a repository.
   */
  root: string | null;
  /**
   * Null on a detached head.
   */
  branch: string | null;
  /**
   * The branch that this one is compared with and merged into.
   */
  base: string | null;
}
export interface GitDiff {
  files: FileDiff[];
  /**
   * Null unless it was asked for.
   */
  state: TreeState | null;
}
/**
 * What a working tree held when it was compared. Pass it on unchanged.
 */
export interface TreeState {
  branch?: string | null;
  head?: string | null;
  /**
   * A fingerprint of each uncommitted file, by its path from the root.
   */
  files: {
    [k: string]: string;
  };
}
export interface Committed {
  commit: string;
  /**
   * From `worktree.merge`: the base had all of the branch already, so nothing was merged.
   */
  unchanged?: boolean;
  /**
   * The files that a hook edited before they went in, from the repository's root.
   */
  edited_by_hooks?: string[];
  /**
   * What went wrong after the commit was made, such as a `post-commit` hook that failed.
   */
  warning?: string | null;
}
export interface CommitPreview {
  /**
   * For the scope `all`. Null while git is in the middle of something, or if there are too many files to list.
   */
  all: CommitContent | null;
  /**
   * For the scopes `staged` and `merge`.
   */
  staged: CommitContent;
  /**
   * What git is in the middle of.
   */
  operation: GitOperation | null;
  /**
   * The message that git proposes for the merge in progress.
   */
  message: string | null;
  /**
   * The hooks that would run, in their order.
   */
  hooks: GitHook[];
  /**
   * Whether git is set up to sign the commit.
   */
  signed: boolean;
}
export interface CommitContent {
  /**
   * They have no patches.
   */
  files: FileDiff[];
  /**
   * For `shown` in `git.commit`.
   */
  state: TreeState;
}
export interface GitHook {
  /**
   * Such as `pre-commit`.
   */
  name: string;
  sandboxed: boolean;
}
export interface WorktreeLosses {
  /**
   * The work that exists nowhere else. Without any, the removal needs no force.
   */
  losses: Loss[];
  /**
   * The commands of the jobs that would be stopped, and the terminals that would be closed.
   */
  jobs: string[];
  /**
   * Stands for exactly these losses.
   */
  digest: string;
}
export interface GitChanges {
  /**
   * By path, up to 10,000. A file that is partly staged is there twice.
   */
  files: GitFile[];
  /**
   * How many more there are. Untracked files are the first to be left out.
   */
  unlisted: number;
}
/**
 * How a file differs in one area.
 */
export interface GitFile {
  /**
   * Absolute.
   */
  path: string;
  area: GitArea;
  change: FileChange;
  kind: GitFileKind;
  added: number;
  removed: number;
  /**
   * Whether the file is now executable, if that has changed.
   */
  executable: boolean | null;
  /**
   * Stands for the file's name and for both sides of the change.
   */
  fingerprint: string;
}
export interface GitPatch {
  /**
   * One for each area in which a path differs.
   */
  patches: FilePatch[];
}
export interface FilePatch {
  file: GitFile;
  /**
   * Unified hunks, from the first `@@`. Null if the file's kind has no lines, or the patch is over 256 KiB.
   */
  patch: string | null;
  /**
   * Whether its hunks can be staged, unstaged or reverted one by one.
   */
  by_hunk: boolean;
}
export interface Reverted {
  /**
   * Pass it to `session.undo` to have the changes back.
   */
  point: number;
  /**
   * A sentence for each thing that the point cannot bring back.
   */
  not_covered: string[];
}
export interface MergeOutcome {
  result: MergeResult;
  /**
   * What went wrong on the way: why the result is `uncommitted`, or a `post-merge` hook that failed.
   */
  warning: string | null;
}
export interface Conflicts {
  /**
   * Conflicts can also be there without one, as after `git stash pop`.
   */
  operation: GitOperation | null;
  /**
   * The name of the side that was checked out, such as a branch's. It is empty if nothing is going on.
   */
  ours: string;
  /**
   * The name of the side that is brought in.
   */
  theirs: string;
  /**
   * The first 200 files that are not resolved.
   */
  files: ConflictedFile[];
  /**
   * How many more there are.
   */
  unlisted: number;
  /**
   * The first 200 files that had conflicts and are resolved.
   */
  resolved: ResolvedFile[];
  /**
   * Why `git.continue` would refuse this rebase, cherry-pick or revert, even with no conflict left.
   */
  needs_terminal: string | null;
  /**
   * What `git.abort` would do.
   */
  abort: AbortPreview | null;
}
export interface ConflictedFile {
  /**
   * From the repository's root.
   */
  path: string;
  /**
   * Whether our side has the file. If not, to keep that side is to delete it.
   */
  in_ours: boolean;
  in_theirs: boolean;
  content: ConflictContent;
  /**
   * The conflicts that are marked in a text file.
   */
  hunks: ConflictHunk[];
  /**
   * Stands for the file as it is now.
   */
  digest: string;
}
export interface ConflictHunk {
  /**
   * The line of its first marker, from 1.
   */
  line: number;
  /**
   * Up to three lines before it.
   */
  before: string;
  ours: string;
  theirs: string;
  /**
   * Up to three lines after it.
   */
  after: string;
  /**
   * False if the sides are not UTF-8, so that the text given here is not exactly theirs.
   */
  editable: boolean;
}
export interface ResolvedFile {
  /**
   * From the repository's root.
   */
  path: string;
  /**
   * Stands for the file as it is now.
   */
  digest: string;
}
export interface AbortPreview {
  /**
   * The files that are reset, with all that was done to them since the last commit.
   */
  discarded: Loss;
  /**
   * The files with other uncommitted changes, which stay.
   */
  kept: Loss;
  /**
   * Stands for the discarded files as they are now.
   */
  digest: string;
}
export interface Continued {
  /**
   * False if git has stopped at a later step.
   */
  finished: boolean;
  /**
   * What went wrong on the way without stopping git.
   */
  warning: string | null;
}
export interface Upstream {
  /**
   * The names of the repository's remotes.
   */
  remotes: string[];
  /**
   * Null on a detached head.
   */
  branch: string | null;
  /**
   * Null without a remote, a branch or a commit.
   */
  push: PushPreview | null;
}
export interface PushPreview {
  plan: PushPlan;
  /**
   * Whether the remote is not known to have the branch yet.
   */
  is_new: boolean;
  /**
   * Whether it is the remote's default branch.
   */
  is_default: boolean;
  /**
   * How many commits the remote's branch would gain. For a new branch, how many the remote lacks.
   */
  ahead: number;
  /**
   * How many commits the remote's branch has that this one lacks.
   */
  behind: number;
  /**
   * The newest 100 of those that are ahead.
   */
  commits: CommitSummary[];
}
/**
 * What a push sends, and where to. Pass it to `git.push` unchanged.
 */
export interface PushPlan {
  branch: string;
  commit: string;
  remote: string;
  /**
   * The branch's name on the remote.
   */
  remote_branch: string;
  /**
   * Where that branch was at the last fetch or push, or null if the remote lacked it. It must still be there.
   */
  remote_commit?: string | null;
  /**
   * Where the remote is, without credentials. Git pushes to each.
   */
  urls: string[];
}
export interface CommitSummary {
  id: string;
  subject: string;
}
export interface Pushed {
  /**
   * False if the remote's branch was at that commit already.
   */
  changed: boolean;
  /**
   * What went wrong after the push itself had worked.
   */
  warning: string | null;
}
export interface FetchedUpstream {
  /**
   * The remote-tracking branch, such as `origin/main`, for `git.merge`.
   */
  branch: string;
  /**
   * How many of its commits the current branch lacks.
   */
  behind: number;
}
export interface PullRequestText {
  title: string;
  body: string;
}
export interface PullRequest {
  number: number;
  title: string;
  /**
   * Null unless it is an http(s) address.
   */
  url: string | null;
  state: PullRequestState;
  base: string;
  /**
   * The commit that the checks are of.
   */
  commit: string;
  /**
   * Failed ones first, then pending ones. At most 500.
   */
  checks: PullRequestCheck[];
  /**
   * How many more checks there are.
   */
  unlisted: number;
}
/**
 * A check run, such as a job of GitHub Actions, or a plain commit status.
 */
export interface PullRequestCheck {
  /**
   * For `pr.log`. Null for a plain status, which has no log.
   */
  id: number | null;
  /**
   * With its workflow's name, as in `CI / test`.
   */
  name: string;
  state: PullRequestCheckState;
  /**
   * What it says of itself, in one line.
   */
  description: string | null;
  /**
   * Null unless it is an http(s) address.
   */
  url: string | null;
}
export interface FoundPullRequest {
  route: PullRequestRoute;
  /**
   * The branches that a new one could be merged into, the likeliest first.
   */
  bases: string[];
  /**
   * The open one, or else the latest.
   */
  pull_request: PullRequest | null;
}
/**
 * Where a branch's pull request comes from and goes to.
 */
export interface PullRequestRoute {
  /**
   * Such as `github.com`.
   */
  host: string;
  /**
   * The repository that gets it, as `owner/name`.
   */
  repository: string;
  /**
   * The branch, as `owner:branch` if it is in a fork.
   */
  head: string;
}
export interface CheckLog {
  /**
   * Its last 256 KiB, without escape sequences and timestamps.
   */
  text: string;
  /**
   * How many lines came before `text`.
   */
  omitted_lines: number;
  /**
   * The part that tells why it failed, in at most 12 KiB. It says where lines are left out.
   */
  excerpt: string;
}
export interface Worktrees {
  /**
   * The latest made first.
   */
  worktrees: WorktreeInfo[];
}
export interface WorktreeInfo {
  /**
   * The branch that was made with it, which names it.
   */
  branch: string;
  /**
   * Null if its folder is gone.
   */
  folder: string | null;
  /**
   * The branch that it is merged into.
   */
  base: string | null;
  /**
   * How many commits it has that the base lacks.
   */
  ahead: number;
  /**
   * How many commits the base has that it lacks.
   */
  behind: number;
  /**
   * The first line of its latest commit, if it is ahead.
   */
  subject: string | null;
  /**
   * How many files have changes that are not committed.
   */
  uncommitted: number;
  /**
   * The files in which it conflicts with the base, from the root.
   */
  conflicts: string[];
  /**
   * What git is in the middle of there, such as "a merge".
   */
  unfinished: string | null;
  /**
   * Why it could not be looked at. The counts then mean nothing.
   */
  problem: string | null;
  /**
   * The sessions that work in it, archived ones included, the latest updated first.
   */
  sessions: SessionInfo[];
}
export interface Attempts {
  /**
   * In the order in which they were asked for, less those whose sessions are deleted.
   */
  attempts: Attempt[];
  /**
   * The command that the project's files suggest for its tests.
   */
  test_command: string | null;
}
export interface Attempt {
  /**
   * Its tag `attempts` names the group, and `attempt` is its place, such as `2/3`.
   */
  session: SessionInfo;
  /**
   * Set if it has been kept, and that has not been undone.
   */
  kept: KeptAttempt | null;
  /**
   * The model of its latest turn.
   */
  model: string | null;
  /**
   * How long its turns have taken.
   */
  duration_ms: number;
  usage: Usage;
  /**
   * What the model last said.
   */
  reply: string;
  /**
   * Why its latest turn failed.
   */
  error: string | null;
  /**
   * The root of its worktree. Null once that is removed.
   */
  folder: string | null;
  /**
   * How its files differ from the common start, committed or not. Patches end after 1 MiB in all.
   */
  files: FileDiff[];
  /**
   * Why its files could not be compared.
   */
  problem: string | null;
  /**
   * The latest run of the project's tests, by the model or by `attempts.check`.
   */
  check: AttemptCheck | null;
}
export interface KeptAttempt {
  /**
   * The session in which its conversation goes on. That has the group's tag `attempts`, and the attempt's place as `kept`.
   */
  session: SessionId;
  /**
   * Pass it to `session.undo` in that session to take the work out of the project again.
   */
  point: number;
}
export interface AttemptCheck {
  command: string;
  result: AttemptCheckResult;
  /**
   * The end of what it printed, with secrets masked.
   */
  output: string;
  /**
   * Whether the attempt's files have changed since.
   */
  stale: boolean;
  /**
   * The session's job, while `attempts.check` is running it.
   */
  job: number | null;
}
export interface AttemptLosses {
  /**
   * One for each attempt that still has a worktree.
   */
  removed: RemovedAttempt[];
  /**
   * Stands for exactly these losses.
   */
  digest: string;
}
export interface RemovedAttempt {
  session: SessionId;
  /**
   * What exists only in its worktree.
   */
  losses: Loss[];
  /**
   * As in `worktree.losses`.
   */
  jobs: string[];
}
export interface Kept {
  /**
   * Null with `discard`.
   */
  kept: KeptAttempt | null;
  /**
   * The files that it changed, from the root.
   */
  files: string[];
  /**
   * What cannot be undone or could not be cleared away, a sentence each.
   */
  warnings: string[];
}
export interface Terminal {
  id: string;
  /**
   * The job whose terminal it is. It is null for a shell of the person's.
   */
  job: number | null;
  /**
   * The shell's name, or the job's command.
   */
  title: string;
  started: number;
  running: boolean;
  /**
   * It is null while it runs, after a signal, and for a shell that an earlier daemon started.
   */
  exit_code: number | null;
  /**
   * The names of the programs that a shell is running.
   */
  programs: string[];
  /**
   * The TCP ports that those listen on. Only Linux tells.
   */
  ports: JobPort[];
  keyboard: Keyboard;
}
export interface Terminals {
  terminals: Terminal[];
}
export interface TerminalOutput {
  /**
   * Text and escape sequences for an emulator of xterm. The daemon has answered the queries in it, so a client must not.
   */
  text: string;
  next: number;
  /**
   * If this is set, `text` draws the scrollback and the screen anew, on an emulator that has been reset. That happens
   * at first, after a change of size, and for a client that has fallen behind.
   */
  redraw: TerminalRedraw | null;
  /**
   * No more will follow.
   */
  ended: boolean;
}
export interface TerminalRedraw {
  size: TerminalSize;
  /**
   * How many lines before the scrollback are no longer kept.
   */
  dropped_lines: number;
}
/**
 * Each is from 2 to 500.
 */
export interface TerminalSize {
  rows: number;
  columns: number;
}
export interface FileEntries {
  /**
   * Folders first, and then by name: the first 50,000.
   */
  entries: FileEntry[];
  /**
   * How many more there are, with those whose names are not UTF-8.
   */
  unlisted: number;
}
export interface FileEntry {
  name: string;
  /**
   * For a link, the kind of what it leads to.
   */
  kind: FileEntryKind;
  link: boolean;
  /**
   * Whether git's ignore rules cover it.
   */
  ignored: boolean;
}
export interface FileContent {
  /**
   * The whole file's size.
   */
  bytes: number;
  /**
   * It changes when the file does.
   */
  version: string;
  content: FileBody;
}
export interface FileLocations {
  /**
   * For each of the paths, the file's absolute path or null.
   */
  files: (string | null)[];
}
export interface SideAnswer {
  /**
   * Markdown. It is null if the question was cancelled.
   */
  text: string | null;
  /**
   * Whether the model's output limit cut it short.
   */
  truncated: boolean;
}
export interface PartialSideAnswer {
  /**
   * It begins anew if the request is repeated, and is empty once the question has its answer.
   */
  text: string;
}
/**
 * Asks for one run of an offered tool. It is never sent twice.
 */
export interface ToolRequest {
  /**
   * The session that the tool was offered to, also when one of its workers calls.
   */
  session: SessionId;
  call: string;
  name: string;
  arguments: unknown;
}
/**
 * Opens a connection; nothing else is answered before it.
 */
export interface Hello {
  /**
   * The protocol version that the client was written for.
   */
  protocol: number;
  /**
   * The client's name and version, for the log.
   */
  client: string;
  /**
   * The environment for all that this connection prompts: keys, proxies and commands. It is kept in memory only.
   * Left out, the connection keeps the one that it has, which at first is empty.
   */
  env?: {
    [k: string]: string;
  } | null;
  /**
   * The `horon-agent` that this client would have started. If it is newer, the daemon reloads into it.
   */
  binary?: string | null;
}
/**
 * Makes an empty session.
 */
export interface CreateSession {
  /**
   * An absolute path to the folder to work in.
   */
  cwd: string;
  title?: string | null;
  settings?: Settings;
  /**
   * Work in a new git worktree of the project, on a new branch.
   */
  worktree?: boolean;
  /**
   * With `worktree`: copy the folder's uncommitted changes into it. The folder keeps them too.
   */
  with_changes?: boolean;
  agent?: Agent;
}
/**
 * Who a new session's agent is. It is stored with the session, so a later change to the type's file does not reach it.
 */
export interface Agent {
  /**
   * The agent type to start from; `horton` by default. Its model holds unless the settings name a model or an endpoint.
   */
  name?: string | null;
  /**
   * In place of the type's prompt. Horon adds the folder, the mode, the instruction files and the skills after it.
   */
  prompt?: string | null;
  /**
   * In place of the type's tool list. A name may end in `*`. Tools from `tools.offer` need not be named.
   */
  tools?: string[] | null;
}
/**
 * Lists sessions, the latest updated first. Workers are left out.
 */
export interface ListSessions {
  /**
   * Only those in this folder.
   */
  cwd?: string | null;
  /**
   * The archived ones in place of the others.
   */
  archived?: boolean;
  /**
   * The `next` of the page before.
   */
  cursor?: string | null;
  /**
   * 100 by default, 1,000 at most.
   */
  limit?: number | null;
}
/**
 * Gives a session's state: its queue, open questions, plan and usage.
 */
export interface GetSession {
  session: SessionId;
}
/**
 * Changes what is given. Settings hold from the next request to the model, also within a turn.
 */
export interface UpdateSession {
  session: SessionId;
  settings?: Settings;
  /**
   * Tags to set, or with null to remove. Renaming sets `title`.
   */
  tags?: {
    [k: string]: string | null;
  };
  archived?: boolean | null;
}
/**
 * Says what `session.delete` would destroy. Changes nothing.
 */
export interface GetSessionLosses {
  session: SessionId;
}
/**
 * Stops the session's work and removes its folder and those of its workers, for good.
 */
export interface DeleteSession {
  session: SessionId;
}
/**
 * Sends a message. The result means that it is on disk; all else arrives as events. The `user_message` with this
 * `id` marks where the model got it, and the next `turn_ended` ends its turn.
 */
export interface Prompt {
  session: SessionId;
  /**
   * Chosen by the client, unique in the session: sent again, the prompt counts once.
   */
  id: string;
  /**
   * If it begins with the `/name` of a command, a skill or an MCP prompt, the model gets what that expands to.
   */
  text: string;
  /**
   * The start of `text`, if the rest was piped in or attached. Only this is taken for a `/name` and its arguments.
   */
  typed?: string | null;
  images?: ImageData[];
  /**
   * The absolute paths of the files whose content is in `text` or `images`. If a deny rule covers one, the prompt is
   * refused.
   */
  files?: string[];
  /**
   * MCP resources to read and attach. If one cannot be read, the prompt is refused.
   */
  resources?: ResourceMention[];
  delivery?: Delivery;
  options?: TurnOptions;
}
export interface ImageData {
  /**
   * A PNG, JPEG, GIF or WebP file in base64.
   */
  data: string;
}
/**
 * A resource that a message names as `@server:uri`.
 */
export interface ResourceMention {
  server: string;
  uri: string;
}
export interface TurnOptions {
  /**
   * Whether anyone can answer an approval. If not, what would ask is refused.
   */
  interactive?: boolean;
  /**
   * Whether anyone can answer the model's own questions, so that it is offered `ask_user`. By default, as `interactive`.
   */
  questions?: boolean | null;
  /**
   * A JSON Schema. The turn completes only with an answer that fits it, which `turn_ended` gives as `output`.
   */
  output_schema?: unknown;
  /**
   * Allow rules for this turn alone.
   */
  allow?: string[];
  /**
   * End the turn with `limit` after this many replies.
   */
  max_steps?: number | null;
  /**
   * End the turn with `limit` once it and its workers have cost this many US dollars, in place of the config's
   * `max_turn_cost`. A model without a known price is then refused.
   */
  max_cost?: number | null;
  /**
   * More MCP servers for this turn, by name. They are never written down.
   */
  mcp_servers?: {
    [k: string]: McpServer;
  };
}
/**
 * Starts a turn without a new message: it carries on after one that failed or was stopped, and takes the first
 * queued prompt if there is one.
 */
export interface Resume {
  session: SessionId;
  /**
   * Carry on with the last turn's task, and leave the queued prompts until that has completed.
   */
  keep_queue?: boolean;
  options?: TurnOptions;
}
/**
 * Starts a turn that only shortens what the model is sent. The log keeps everything.
 */
export interface Compact {
  session: SessionId;
}
/**
 * Stops the running turn, if any, and returns once it has ended. With `prompt`, only a turn that has taken that
 * prompt is stopped. Queued prompts stay until `session.resume`, or until a later turn completes.
 */
export interface Cancel {
  session: SessionId;
  /**
   * Stop the turn only if it has taken the prompt with this id.
   */
  prompt?: string | null;
}
/**
 * Changes a prompt that is still waiting.
 */
export interface EditQueued {
  session: SessionId;
  id: string;
  text?: string | null;
  /**
   * With `text`: as in `session.prompt`.
   */
  resources?: ResourceMention[];
  delivery?: Delivery | null;
  /**
   * Keeps the prompt and those behind it waiting for this long from now, at most 300,000, while somebody rewrites
   * it. 0 ends the hold. `session.resume` takes a held prompt even so.
   */
  hold_ms?: number | null;
}
/**
 * Removes a prompt that is still waiting.
 */
export interface WithdrawQueued {
  session: SessionId;
  id: string;
}
/**
 * Answers a question. The first answer from any client counts; a later one gets `not_found`.
 */
export interface AnswerApproval {
  session: SessionId;
  approval: string;
  decision: Decision;
  /**
   * With `deny`, what the model should do instead.
   */
  message?: string | null;
  /**
   * With `allow` for `questions`: a list for each question, of choices or free text. An empty list skips its question.
   */
  answers?: string[][] | null;
  /**
   * With `allow` for a `plan`: the plan as the person has edited it.
   */
  plan?: string | null;
  /**
   * With `allow` for a `plan`: the mode to go on in.
   */
  mode?: Mode | null;
  /**
   * With `allow` for a `form`: the values by the fields' names. If they do not fit, the question stays open.
   */
  values?: {
    [k: string]: unknown;
  } | null;
  /**
   * With `deny` for a `form` or a `link`: the person closed it without deciding.
   */
  dismissed?: boolean;
}
/**
 * Reads stored events from the end backwards, without those that a rewind took back.
 * A page never parts a tool call from its result, so it may pass `limit`.
 */
export interface GetHistory {
  session: SessionId;
  /**
   * The `before` of the page after this one; left out, the latest page.
   */
  before?: number | null;
  /**
   * 200 by default, 1,000 at most.
   */
  limit?: number | null;
}
/**
 * Asks for `event` notifications: after the result come the stored events past `after`, then the reply and the
 * command output in flight, then all that happens. Subscribing again replaces the connection's earlier subscription.
 */
export interface Subscribe {
  session: SessionId;
  /**
   * Left out, nothing stored is replayed.
   */
  after?: number | null;
}
/**
 * Ends this connection's subscription to a session.
 */
export interface Unsubscribe {
  session: SessionId;
}
/**
 * Finds text in the titles, messages and tool results of all sessions, ignoring case.
 */
export interface SearchSessions {
  query: string;
  /**
   * 50 by default, 1,000 at most.
   */
  limit?: number | null;
}
/**
 * Gives a whole conversation as Markdown, as JSON, or as a trajectory in ATIF.
 */
export interface ExportSession {
  session: SessionId;
  format?: ExportFormat;
}
/**
 * Reads an image that an event names.
 */
export interface GetBlob {
  session: SessionId;
  blob: string;
}
/**
 * Copies a session into a new one.
 */
export interface ForkSession {
  session: SessionId;
  /**
   * The `seq` of a `user_message`: the copy ends just before it. Left out, all is copied.
   */
  before?: number | null;
  /**
   * Add "(fork)" to the copy's title, with a number if that is taken.
   */
  retitle?: boolean;
}
/**
 * Takes back a message and all after it. The log keeps them.
 */
export interface RewindSession {
  session: SessionId;
  /**
   * The `seq` of a `user_message`.
   */
  before: number;
  /**
   * Also take back what file tools and commands have changed since. If that cannot be done, nothing is changed.
   */
  undo_edits?: boolean;
  /**
   * Stop a running turn in place of failing with `busy`, unless the rewind is seen to fail for another reason.
   */
  stop?: boolean;
}
/**
 * Takes back the latest change, whether a file tool or a command made it. Fails with `conflict`, naming the paths, if
 * they were changed since.
 */
export interface Undo {
  session: SessionId;
  force?: boolean;
  /**
   * Takes back this restore point instead, and leaves the later ones.
   */
  point?: number | null;
}
/**
 * The mirror image of `session.undo`.
 */
export interface Redo {
  session: SessionId;
  force?: boolean;
}
/**
 * Takes back a restore point and all after it, by the rules of `session.undo`. That can be undone in turn.
 */
export interface Restore {
  session: SessionId;
  point: number;
  force?: boolean;
}
/**
 * Lists a session's restore points.
 */
export interface ListPoints {
  session: SessionId;
}
/**
 * Shows what a restore point changed, with secrets masked.
 */
export interface GetPoint {
  session: SessionId;
  point: number;
}
/**
 * Reads the edit journal: what the file tools wrote. It is empty after a restart.
 */
export interface ListEdits {
  session: SessionId;
}
/**
 * Shows what a session in a folder can be built from.
 */
export interface GetCatalog {
  cwd: string;
}
/**
 * The hooks of a session in this folder, or without a folder those of the home.
 */
export interface ListHooks {
  cwd?: string | null;
}
/**
 * Gives a session and its workers tools that the caller runs, in place of any offered before. Each permitted call comes
 * to this connection as a `tool_request`, and fails if the connection closes first. Offer again after a reconnect.
 */
export interface OfferTools {
  session: SessionId;
  tools: ToolSpec[];
}
/**
 * Answers a `tool_request`, on any connection. Fails with `not_found` if the call has ended in the meantime.
 */
export interface AnswerTool {
  session: SessionId;
  call: string;
  /**
   * What the model is told.
   */
  output: string;
  /**
   * The tool failed, and `output` says why.
   */
  error?: boolean;
}
/**
 * Lists the commands that the session runs in the background.
 */
export interface ListJobs {
  session: SessionId;
}
/**
 * Ends a job and all that it started.
 */
export interface StopJob {
  session: SessionId;
  job: number;
}
/**
 * Forwards a job's port from the session's own loopback to the person's, until the job ends. The port keeps its number
 * if that is free. Fails with `not_found` if no job listens on it.
 */
export interface OpenPort {
  session: SessionId;
  port: number;
}
/**
 * Lists the rules that hold in a folder's project.
 */
export interface ListRules {
  cwd: string;
}
/**
 * Saves a rule for a folder's project.
 */
export interface AddRule {
  cwd: string;
  rule: string;
  deny?: boolean;
}
/**
 * Removes a saved rule.
 */
export interface RemoveRule {
  cwd: string;
  rule: string;
  deny?: boolean;
}
/**
 * Shows a project's own Horon files and whether they are trusted.
 */
export interface GetTrust {
  cwd: string;
}
/**
 * Trusts exactly the content that was shown. Fails with `conflict` if it has changed since.
 */
export interface SetTrust {
  cwd: string;
  /**
   * From `trust.get`; null withdraws the trust.
   */
  digest?: string | null;
}
/**
 * Lists outbound requests from the end backwards.
 */
export interface ListEgress {
  /**
   * Left out, the daemon's own ledger, which is also called `daemon`.
   */
  session?: SessionId | null;
  /**
   * Only entries with a smaller id.
   */
  before?: number | null;
  /**
   * 200 by default, 1,000 at most.
   */
  limit?: number | null;
}
/**
 * Gives back one request exactly as it was sent.
 */
export interface GetEgress {
  session?: SessionId | null;
  id: number;
}
/**
 * Removes or creates the `no_telemetry` file.
 */
export interface SetTelemetry {
  enabled: boolean;
}
/**
 * Writes `cloud_sessions.json`, or without a destination removes it. It copies no session.
 */
export interface ConfigureCloud {
  destination?: CloudDestination | null;
  /**
   * Change nothing, and only fail if the destination cannot be used. A bucket is asked for its list of files.
   */
  dry_run?: boolean;
}
/**
 * Changes keys of `config.toml`, keeping its comments. If the result would be broken, nothing is written.
 */
export interface EditConfig {
  edits: ConfigEdit[];
}
export interface ConfigEdit {
  /**
   * Such as `["providers", "work", "base_url"]`.
   */
  key: string[];
  /**
   * Null removes the key or table.
   */
  value?: unknown;
}
/**
 * The servers that a session in this folder has, or without a folder those of the config.
 */
export interface ListMcpServers {
  cwd?: string | null;
  /**
   * Start those that are not running, and answer once each has listed its tools or failed, or after 30 seconds.
   */
  check?: boolean;
  /**
   * With `check`, start only the server of this name.
   */
  only?: string | null;
}
/**
 * Gives what a form shows of a server of the config. A value that is named like a secret is replaced by `••••••`.
 */
export interface GetMcpServer {
  name: string;
}
/**
 * Starts a server as `mcp.save` would leave it, stops it again, and saves nothing. It fails with `unreachable` unless
 * the server lists its tools or asks for a sign-in.
 */
export interface TestMcpServer {
  server: SaveMcpServer;
  /**
   * The folder for which it is started.
   */
  cwd?: string | null;
}
/**
 * Writes a server to the config, without starting it.
 */
export interface SaveMcpServer {
  name: string;
  /**
   * A value that is still as `mcp.get` gave it keeps its secret.
   */
  definition: McpDefinition;
  /**
   * Change the server that has this name. Its other keys stay, and its sign-in if the address does.
   */
  replace?: boolean;
}
/**
 * The prompts and resources of the servers that a session in this folder has.
 */
export interface ListMcpOffers {
  cwd: string;
}
/**
 * Begins a sign-in. The caller opens the page, receives the redirect, and passes that to `mcp.authorize`.
 */
export interface McpLogin {
  name: string;
  /**
   * The folder, for a server of a project.
   */
  cwd?: string | null;
  /**
   * A loopback address at which the caller listens.
   */
  redirect_uri: string;
}
/**
 * Ends a sign-in, and keeps its tokens.
 */
export interface McpAuthorize {
  /**
   * The whole address that the browser was sent back to.
   */
  callback: string;
}
/**
 * Forgets a server's tokens.
 */
export interface McpLogout {
  name: string;
  /**
   * The folder, for a server of a project.
   */
  cwd?: string | null;
}
/**
 * Says what `import.run` would do, and changes nothing.
 */
export interface PreviewImport {
  /**
   * `claude`, `codex` or `opencode`.
   */
  agent: string;
}
/**
 * Copies what Horon does not have yet. The other agent's files are only read.
 */
export interface RunImport {
  /**
   * `claude`, `codex` or `opencode`.
   */
  agent: string;
}
/**
 * Asks a profile's endpoint for its models. An endpoint may work although it lists none.
 */
export interface ListModels {
  /**
   * Left out, the default one.
   */
  profile?: string | null;
  draft?: ProfileDraft | null;
  /**
   * Also those that cannot hold a conversation, such as models for images, speech and embeddings.
   */
  all?: boolean;
}
/**
 * Changes to try before they are saved. They hold for the one call.
 */
export interface ProfileDraft {
  edits?: ConfigEdit[];
  /**
   * A key to use in place of the profile's.
   */
  key?: string | null;
}
/**
 * Says which profile and model the next request would go to, and sends nothing. It fails as that turn would, mostly
 * with `no_model`.
 */
export interface ChooseModel {
  /**
   * Left out, the answer is for a new session with `settings`.
   */
  session?: SessionId | null;
  settings?: Settings;
}
/**
 * Sends one small real request with a tool. It fails with `auth`, `wrong_path`, `unknown_model`, `no_tool_support`,
 * `unreachable` or another of a turn's codes.
 */
export interface TestProvider {
  profile?: string | null;
  model?: string | null;
  draft?: ProfileDraft | null;
}
/**
 * Saves a draft, with its key, and renames the profile: all of that or, if it fails, none. It tests nothing.
 */
export interface SaveProvider {
  /**
   * As the draft's edits name it.
   */
  profile: string;
  draft?: ProfileDraft;
  /**
   * Its new name. Its key and the default follow it, and the old name goes on meaning it.
   */
  rename?: string | null;
  /**
   * Change nothing, and only fail if the config or the keychain could not take this.
   */
  dry_run?: boolean;
}
/**
 * Adds up what the stored sessions have used, their workers and side requests included.
 */
export interface GetUsage {
  /**
   * Today and the days before it. 30 by default, 3,660 at most.
   */
  days?: number | null;
  /**
   * Only the sessions of this project, as `SessionInfo` names it.
   */
  project?: string | null;
  /**
   * Where the days begin and end, such as `Europe/Berlin`. Left out, the client's `TZ`, else the daemon's computer's.
   */
  time_zone?: string | null;
}
/**
 * Makes sure that a model is on this computer, and tells how far that has come. Call it again until `ready`: a
 * download that nobody asks after for ten seconds pauses, and goes on from there at the next call.
 */
export interface DownloadModel {
  /**
   * The absolute path of a GGUF file, or `owner/repository` on Hugging Face, with `:QUANT` to choose among its files.
   */
  model: string;
}
/**
 * Puts a profile's key into the system's keychain. No method gives a key back. A key that would replace another is
 * tested first: if the endpoint refuses it and not the stored one, this fails with `auth`.
 */
export interface SetKey {
  profile: string;
  key: string;
  /**
   * Replace the stored key without a test.
   */
  force?: boolean;
}
/**
 * Removes a profile's key from the system's keychain.
 */
export interface RemoveKey {
  profile: string;
}
/**
 * Says where each profile's key would come from, for this client.
 */
export interface GetAuthStatus {
  /**
   * Only this one's, which then does not wait for another's key command.
   */
  profile?: string | null;
}
/**
 * Begins to sign in. The daemon waits for the approval, and tells of its end with the change `remote`.
 */
export interface Login {
  /**
   * The address of the deployment. It needs https, unless it is on this computer.
   */
  url: string;
}
/**
 * Registers this computer at the account's relay, and keeps a connection to it until `remote.off`.
 */
export interface Publish {
  /**
   * In place of the computer's own name.
   */
  name?: string | null;
}
/**
 * Lets paired devices see the sessions of a folder's project and of those below it, or ends that.
 */
export interface ShareProject {
  cwd: string;
  shared: boolean;
}
/**
 * Ends a device's pairing and its connection.
 */
export interface RevokeDevice {
  /**
   * Its id, a prefix of that, or its name.
   */
  device: string;
}
/**
 * Gives a device the rights of the person at the computer, or takes them back.
 */
export interface AllowDevice {
  /**
   * Its id, a prefix of that, or its name.
   */
  device: string;
  administer: boolean;
}
/**
 * Pairs this computer, as a device, with the one that made the link.
 */
export interface JoinComputer {
  link: string;
}
/**
 * Forgets a computer that this one has joined.
 */
export interface LeaveComputer {
  /**
   * Its id, a prefix of that, or its name.
   */
  computer: string;
}
/**
 * Turns this connection into one to a joined computer. After the result, every line goes there, beginning with `hello`.
 */
export interface AttachComputer {
  /**
   * Its id, a prefix of that, or its name.
   */
  computer: string;
}
/**
 * Has the calling device told of questions and ended turns by Web Push, or with null ends that.
 */
export interface SetPush {
  subscription?: PushSubscription | null;
}
/**
 * The keys are in base64url.
 */
export interface PushSubscription {
  endpoint: string;
  p256dh: string;
  auth: string;
  /**
   * The private P-256 key whose public half is the subscription's `applicationServerKey`. The device makes it, as a
   * browser keeps one subscription for all computers.
   */
  vapid_key: string;
}
/**
 * Lists the folders in a folder, for choosing one on a computer whose disk the client cannot see.
 */
export interface ListFolders {
  /**
   * An absolute path, or one that begins with `~`. Left out, the person's home, or for a paired device the shared folders.
   */
  path?: string | null;
}
/**
 * Finds files by a fuzzy match on their paths, honouring ignore files. A paired device gets none that it could not read.
 */
export interface FindFiles {
  cwd: string;
  query: string;
  /**
   * 20 by default, 1,000 at most.
   */
  limit?: number | null;
}
/**
 * Names a folder's repository and branch.
 */
export interface GetGitStatus {
  cwd: string;
}
/**
 * Compares the working tree, untracked files included, with a commit.
 */
export interface GetGitDiff {
  cwd: string;
  against?: DiffBase;
  /**
   * Also give the `state` that `git.commit` can be held to.
   */
  with_state?: boolean;
}
/**
 * Has the session's model draft a commit message for what is not committed.
 */
export interface DraftCommitMessage {
  session: SessionId;
  scope?: CommitScope;
}
/**
 * Commits, with the person's hooks, filters and signing. With `shown`, it fails with `conflict` if a file or the branch
 * has changed since.
 */
export interface Commit {
  cwd: string;
  message: string;
  scope?: CommitScope;
  /**
   * The `state` that the person saw: this scope's from `git.preview_commit`, or for `all` that of `git.diff`.
   */
  shown?: TreeState | null;
  /**
   * Runs no hook.
   */
  skip_hooks?: boolean;
  /**
   * Lets a hook edit and restage files of `shown`, as a formatter does, unless a turn is running in the folder.
   */
  accept_hook_edits?: boolean;
  /**
   * On a detached head, makes a branch of this name at the new commit and switches to it.
   */
  new_branch?: string | null;
}
/**
 * Says what `git.commit` would take, and what it would run. Changes nothing.
 */
export interface PreviewCommit {
  cwd: string;
}
/**
 * Merges a worktree's branch into its base. On a conflict nothing is changed.
 */
export interface MergeWorktree {
  /**
   * A session that works in the worktree. Leave it out to give `cwd` and `branch`.
   */
  session?: SessionId;
  /**
   * A folder of the project.
   */
  cwd?: string | null;
  /**
   * The worktree's `branch`, as `worktree.list` gives it.
   */
  branch?: string | null;
  /**
   * Runs no hook.
   */
  skip_hooks?: boolean;
}
/**
 * Says what `worktree.remove` would destroy. Changes nothing.
 */
export interface GetWorktreeLosses {
  /**
   * A session that works in the worktree. Leave it out to give `cwd` and `branch`.
   */
  session?: SessionId;
  /**
   * A folder of the project.
   */
  cwd?: string | null;
  /**
   * The worktree's `branch`, as `worktree.list` gives it.
   */
  branch?: string | null;
}
/**
 * Removes a worktree and its branch. Fails with `conflict` if that would lose work, unless forced.
 */
export interface RemoveWorktree {
  /**
   * A session that works in the worktree. Leave it out to give `cwd` and `branch`.
   */
  session?: SessionId;
  /**
   * A folder of the project.
   */
  cwd?: string | null;
  /**
   * The worktree's `branch`, as `worktree.list` gives it.
   */
  branch?: string | null;
  force?: boolean;
  /**
   * The `digest` of the `worktree.losses` that the person saw. If the losses are now others, even `force` fails.
   */
  shown?: string | null;
}
/**
 * Lists the changed files of the whole repository, without their patches. It writes nothing.
 */
export interface GetGitChanges {
  cwd: string;
  against?: DiffBase;
  /**
   * Look only at these absolute paths, 10,000 at most, and at what is under them. That is quick in a large repository.
   */
  paths?: string[] | null;
}
/**
 * Gives the patches of some of the files that `git.changes` lists, as they are now. Secrets are not masked.
 */
export interface GetGitPatch {
  cwd: string;
  against?: DiffBase;
  /**
   * Absolute, 20 at most.
   */
  paths: string[];
}
/**
 * Puts unstaged changes into git's index.
 */
export interface Stage {
  cwd: string;
  /**
   * Each file once.
   */
  files: ShownFile[];
}
/**
 * A change as the person saw it. If it is no longer so, the call fails with `conflict` and changes nothing.
 */
export interface ShownFile {
  path: string;
  fingerprint: string;
  /**
   * The `@@` line of one hunk of its patch. Left out, the whole file.
   */
  hunk?: string | null;
}
/**
 * Takes staged changes out of git's index. The files stay as they are.
 */
export interface Unstage {
  cwd: string;
  /**
   * Each file once.
   */
  files: ShownFile[];
}
/**
 * Takes unstaged changes out of the files, and deletes untracked ones. That becomes a restore point of the session,
 * and the model is told. Fails with `too_large` if no copy of a file can be kept.
 */
export interface Revert {
  session: SessionId;
  /**
   * Each file once.
   */
  files: ShownFile[];
  /**
   * Go ahead also where no copy can be kept.
   */
  force?: boolean;
}
/**
 * Merges a branch into the one that the folder is on. Conflicts are left in the files, for `git.conflicts`.
 */
export interface StartMerge {
  cwd: string;
  /**
   * A local branch, a remote's as last fetched such as `origin/main`, or the full name of either.
   */
  branch: string;
}
/**
 * Says what git is in the middle of, and which files have conflicts. Changes nothing.
 */
export interface GetConflicts {
  cwd: string;
}
/**
 * Resolves one conflict, or a whole file. A file whose last conflict is resolved is staged.
 */
export interface ResolveConflict {
  cwd: string;
  /**
   * As `git.conflicts` gives it.
   */
  path: string;
  /**
   * The file's `digest` that the person saw. If the file has changed since, this fails with `conflict`.
   */
  shown: string;
  /**
   * The place in `hunks`, from 0. Left out, the choice is for the whole file.
   */
  hunk?: number | null;
  choice: ConflictChoice;
  /**
   * For the choice `text`: at most 1 MiB.
   */
  text?: string | null;
}
/**
 * Abandons the merge, rebase, cherry-pick or revert in progress. `abort` in `git.conflicts` lists what is lost.
 */
export interface AbortMerge {
  cwd: string;
  /**
   * The `digest` of the `abort` that the person saw. If those files have changed since, this fails with `conflict`.
   */
  shown?: string | null;
}
/**
 * Commits what is staged as the step at which a rebase, cherry-pick or revert has stopped, and goes on with the other
 * steps. All of it runs in the sandbox. `git.conflicts` then says whether git has stopped again.
 */
export interface ContinueOperation {
  cwd: string;
  /**
   * The `state` of `staged` from `git.preview_commit`. If it has changed since, this fails with `conflict`.
   */
  shown?: TreeState | null;
}
/**
 * Says what a push of the current branch would send, as of the last fetch or push. It uses no network.
 */
export interface GetUpstream {
  cwd: string;
  /**
   * Left out, the remote that `git push` would choose, or else the first.
   */
  remote?: string | null;
}
/**
 * Pushes one commit to one branch with the person's own git. It never forces, and sends no tags.
 */
export interface Push {
  session: SessionId;
  /**
   * From `git.upstream`. Commits made since stay behind; any other change is a `conflict`.
   */
  plan: PushPlan;
  /**
   * Leaves out the `pre-push` hook.
   */
  skip_hooks?: boolean;
}
/**
 * Fetches the branch that the current one is pushed to. It changes no file and no local branch.
 */
export interface FetchUpstream {
  session: SessionId;
  /**
   * As for `git.upstream`.
   */
  remote?: string | null;
}
/**
 * Has the session's model draft a pull request from the branch's commits, its diff and the repository's template.
 */
export interface DraftPullRequest {
  session: SessionId;
  /**
   * The branch that it is to be merged into.
   */
  base: string;
}
/**
 * Opens a pull request for the current branch, which must have been pushed, with the person's own `gh`.
 */
export interface CreatePullRequest {
  session: SessionId;
  /**
   * From `pr.get`. If the branch or its repository is another by now, that is a `conflict`.
   */
  route: PullRequestRoute;
  /**
   * The branch that it is to be merged into.
   */
  base: string;
  /**
   * At most 256 characters.
   */
  title: string;
  /**
   * At most 65,536 characters.
   */
  body?: string;
  draft?: boolean;
}
/**
 * Asks GitHub, with the person's own `gh`, for the current branch's pull request and its checks.
 */
export interface GetPullRequest {
  session: SessionId;
}
/**
 * Fetches a check's log, or for a check from outside GitHub Actions its report, with the person's own `gh`.
 */
export interface GetCheckLog {
  session: SessionId;
  /**
   * A check's `id`.
   */
  check: number;
}
/**
 * Lists the worktrees that Horon has made of a project, whether or not a session uses them.
 */
export interface ListWorktrees {
  /**
   * A folder of the project.
   */
  cwd: string;
  /**
   * Only the worktree with this `branch`.
   */
  branch?: string | null;
}
/**
 * Sends one message to several new sessions, each in a worktree of its own. All of them start, or none.
 */
export interface StartAttempts {
  /**
   * An absolute path to the folder to work in.
   */
  cwd: string;
  /**
   * The settings of each attempt: 2 to 6, which may be alike.
   */
  attempts: Settings[];
  /**
   * Start from the folder's uncommitted changes too.
   */
  with_changes?: boolean;
  /**
   * This and the rest are as in `session.prompt`.
   */
  text: string;
  images?: ImageData[];
  files?: string[];
  resources?: ResourceMention[];
  options?: TurnOptions;
}
/**
 * Gives all the attempts at a prompt, each with its changes, checks and cost.
 */
export interface GetAttempts {
  /**
   * Any one of them, or the session that goes on from a kept one.
   */
  session: SessionId;
}
/**
 * Runs a command in one attempt's worktree, in the sandbox and without network, and returns when it has ended.
 */
export interface CheckAttempt {
  session: SessionId;
  command: string;
}
/**
 * Says what `attempts.keep` with `discard` would destroy. Changes nothing.
 */
export interface GetAttemptLosses {
  /**
   * As in `attempts.get`.
   */
  session: SessionId;
}
/**
 * Brings an attempt's work into the project as uncommitted changes that can be undone, and has its conversation go on
 * there in a new session. The worktrees stay, until a call with `discard` removes them all.
 */
export interface KeepAttempt {
  session: SessionId;
  /**
   * Go ahead also where no copy can be kept of a file that it changes.
   */
  force?: boolean;
  /**
   * Bring nothing in, but remove the worktrees of all the attempts and archive their sessions. It is the `digest` of the
   * `attempts.losses` that the person saw. If the losses are now others, the call fails.
   */
  discard?: string | null;
}
/**
 * Starts the caller's shell in the session's folder, with the caller's environment and outside the sandbox.
 */
export interface OpenTerminal {
  session: SessionId;
  /**
   * 24 rows of 80 columns if it is left out.
   */
  size?: TerminalSize | null;
  colors?: TerminalColors | null;
}
/**
 * The colours in which a client draws. A shell's programs are told the latest if they ask.
 */
export interface TerminalColors {
  foreground: Color;
  background: Color;
}
export interface Color {
  red: number;
  green: number;
  blue: number;
}
/**
 * Lists a session's shells and the terminals of its jobs, the oldest first.
 */
export interface ListTerminals {
  session: SessionId;
}
/**
 * Gives what a terminal has printed. If there is nothing new, it waits for up to 20 seconds.
 */
export interface ReadTerminal {
  session: SessionId;
  terminal: string;
  /**
   * The `next` of the last answer. Without it, the answer is a redraw.
   */
  after?: number | null;
}
/**
 * Types into a terminal. Calls run side by side, so await each before the next. Fails with `conflict` if the terminal
 * has ended or the model has its keyboard, and with `busy` if its program stops reading.
 */
export interface WriteTerminal {
  session: SessionId;
  terminal: string;
  /**
   * What a keyboard sends, with `\r` for Enter. It may have 1 MiB.
   */
  text: string;
  colors?: TerminalColors | null;
  /**
   * A write with the same id as the one before types nothing, so it can be sent again after a broken connection.
   */
  id?: string | null;
}
/**
 * Changes the size of a shell's terminal. A job's keeps its size.
 */
export interface ResizeTerminal {
  session: SessionId;
  terminal: string;
  size: TerminalSize;
}
/**
 * Takes a job's terminal over, or hands it back to the model. A shell's keyboard is always the person's.
 */
export interface ControlTerminal {
  session: SessionId;
  terminal: string;
  keyboard: Keyboard;
}
/**
 * Ends a shell and what runs in it, and forgets its output. A job's terminal can be closed once the job has ended.
 * Closing one that is not there does nothing.
 */
export interface CloseTerminal {
  session: SessionId;
  terminal: string;
}
/**
 * Lists one folder within a session's project or its added folders.
 */
export interface ListFiles {
  session: SessionId;
  /**
   * Absolute, or relative to the session's `cwd`. Left out, the entries are the project and the added folders, each
   * with its absolute path as its name.
   */
  path?: string | null;
}
/**
 * Reads a file within a session's project or its added folders. A paired device gets only what the model could be
 * sent: secrets are masked, and a file that a deny rule covers is refused.
 */
export interface ReadFile {
  session: SessionId;
  /**
   * Absolute, or relative to the session's `cwd`.
   */
  path: string;
  /**
   * The `version` that the caller holds. If the file still has it, the content is `unchanged`.
   */
  known?: string | null;
}
/**
 * Finds out which of some paths, such as those in a reply, are files that `files.read` would open.
 */
export interface LocateFiles {
  session: SessionId;
  /**
   * Up to 1,000. A relative one is tried from the session's `cwd`, and then from the project's root.
   */
  paths: string[];
  /**
   * Whether one that is not there, such as `upload.rs`, then means the project's only file whose path ends so. That
   * walks the project, without what git ignores.
   */
  search?: boolean;
}
/**
 * Asks the session's model about the conversation so far, also while a turn runs. No tool is run, and neither the
 * question nor the answer joins the session.
 */
export interface AskSideQuestion {
  session: SessionId;
  question: string;
  /**
   * For a follow-up, the side questions before it, oldest first.
   */
  earlier?: SideExchange[];
  /**
   * A name of the caller's choosing, of up to 100 bytes and never used before, by which it can be followed and cancelled.
   */
  id?: string | null;
}
export interface SideExchange {
  question: string;
  answer: string;
}
/**
 * Gives what the model has written so far for the `session.ask` with this `id`.
 */
export interface PeekSideAnswer {
  session: SessionId;
  id: string;
}
/**
 * Ends a side question's request. It is no error if that has ended already, or has yet to arrive.
 */
export interface CancelSideQuestion {
  session: SessionId;
  id: string;
}
export interface EventEnvelope {
  session: SessionId;
  /**
   * Rises within a session, with gaps. Null for events that are not stored.
   */
  seq: number | null;
  time: number;
}
