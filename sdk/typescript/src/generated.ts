// Generated from the `harness-api` crate by `npm run generate`. Do not edit.

export const PROTOCOL_VERSION = 1;
export const FRAME_BYTES = 67108864;

/** Each method's parameters and result. */
export interface Methods {
  "hello": { params: Hello; result: Welcome };
  "daemon.watch": { params: Watch; result: Empty };
  "daemon.info": { params: GetDaemonInfo; result: DaemonInfo };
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
  "git.upstream": { params: GetUpstream; result: Upstream };
  "git.push": { params: Push; result: Pushed };
  "pr.draft": { params: DraftPullRequest; result: PullRequestText };
  "pr.create": { params: CreatePullRequest; result: PullRequest };
  "pr.get": { params: GetPullRequest; result: FoundPullRequest };
  "pr.log": { params: GetCheckLog; result: CheckLog };
  "worktree.list": { params: ListWorktrees; result: Worktrees };
  "attempts.start": { params: StartAttempts; result: Attempts };
  "attempts.get": { params: GetAttempts; result: Attempts };
  "attempts.keep": { params: KeepAttempt; result: Kept };
  "terminal.open": { params: OpenTerminal; result: Terminal };
  "terminal.list": { params: ListTerminals; result: Terminals };
  "terminal.read": { params: ReadTerminal; result: TerminalOutput };
  "terminal.write": { params: WriteTerminal; result: Empty };
  "terminal.resize": { params: ResizeTerminal; result: Empty };
  "terminal.close": { params: CloseTerminal; result: Empty };
  "files.list": { params: ListFiles; result: FileEntries };
  "files.read": { params: ReadFile; result: FileContent };
  "session.ask": { params: AskSideQuestion; result: SideAnswer };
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
  "mcp.authorize",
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
  "git.push",
  "pr.create",
  "attempts.start",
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
  | "hook";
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
export type GitChanges = Record<string, never>;
export type GitPatch = Record<string, never>;
export type Reverted = Record<string, never>;
export type MergeOutcome = Record<string, never>;
export type Conflicts = Record<string, never>;
export type Upstream = Record<string, never>;
export type Pushed = Record<string, never>;
export type PullRequestText = Record<string, never>;
export type PullRequest = Record<string, never>;
export type FoundPullRequest = Record<string, never>;
export type CheckLog = Record<string, never>;
export type Worktrees = Record<string, never>;
export type Attempts = Record<string, never>;
export type Kept = Record<string, never>;
export type Terminal = Record<string, never>;
export type Terminals = Record<string, never>;
export type TerminalOutput = Record<string, never>;
export type FileEntries = Record<string, never>;
export type FileContent = Record<string, never>;
export type SideAnswer = Record<string, never>;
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
 * Says where each profile's key would come from, for this client.
 */
export type GetAuthStatus = Record<string, never>;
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
   * The branch of the git worktree that was made for this session.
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
   * The session's folder, if that is in a worktree of its own. The worktree and its branch stay.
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
   * The files whose content it carries.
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
   * A command's connection counts as one.
   */
  requests: number;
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
}
export interface WorktreeLosses {
  /**
   * The work that exists nowhere else. Without any, the removal needs no force.
   */
  losses: Loss[];
  /**
   * The commands of the jobs that would be stopped.
   */
  jobs: string[];
  /**
   * Stands for exactly these losses.
   */
  digest: string;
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
 * Reads the edit journal: what the file tools wrote. It lives in the daemon's memory and is empty after a restart.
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
 * Writes `cloud_sessions.json`, or without a destination removes it. Sends nothing.
 */
export interface ConfigureCloud {
  destination?: CloudDestination | null;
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
 * Finds files by a fuzzy match on their paths, honouring ignore files.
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
}
/**
 * Commits all that is not committed, once the hooks that check a commit have passed in the sandbox. With `shown`, it
 * fails with `conflict` if a file or the branch has changed since.
 */
export interface Commit {
  cwd: string;
  message: string;
  /**
   * The `state` of the `git.diff` that the person saw.
   */
  shown?: TreeState | null;
  /**
   * Runs no hook.
   */
  skip_hooks?: boolean;
}
/**
 * Merges the session's worktree branch into its base. On a conflict nothing is changed.
 */
export interface MergeWorktree {
  session: SessionId;
}
/**
 * Says what `worktree.remove` would destroy. Changes nothing.
 */
export interface GetWorktreeLosses {
  session: SessionId;
}
/**
 * Removes the session's worktree and its branch. Fails with `conflict` if that would lose work, unless forced.
 */
export interface RemoveWorktree {
  session: SessionId;
  force?: boolean;
  /**
   * The `digest` of the `worktree.losses` that the person saw. If the losses are now others, even `force` fails.
   */
  shown?: string | null;
}
/**
 * To be described.
 */
export interface GetGitChanges {
  cwd: string;
}
/**
 * To be described.
 */
export interface GetGitPatch {
  cwd: string;
}
/**
 * To be described.
 */
export interface Stage {
  cwd: string;
}
/**
 * To be described.
 */
export interface Unstage {
  cwd: string;
}
/**
 * To be described.
 */
export interface Revert {
  session: SessionId;
}
/**
 * To be described.
 */
export interface StartMerge {
  cwd: string;
}
/**
 * To be described.
 */
export interface GetConflicts {
  cwd: string;
}
/**
 * To be described.
 */
export interface ResolveConflict {
  cwd: string;
}
/**
 * To be described.
 */
export interface AbortMerge {
  cwd: string;
}
/**
 * To be described.
 */
export interface GetUpstream {
  cwd: string;
}
/**
 * To be described.
 */
export interface Push {
  session: SessionId;
}
/**
 * To be described.
 */
export interface DraftPullRequest {
  session: SessionId;
}
/**
 * To be described.
 */
export interface CreatePullRequest {
  session: SessionId;
}
/**
 * To be described.
 */
export interface GetPullRequest {
  session: SessionId;
}
/**
 * To be described.
 */
export interface GetCheckLog {
  session: SessionId;
}
/**
 * To be described.
 */
export interface ListWorktrees {
  cwd: string;
}
/**
 * To be described.
 */
export interface StartAttempts {
  cwd: string;
}
/**
 * To be described.
 */
export interface GetAttempts {
  session: SessionId;
}
/**
 * To be described.
 */
export interface KeepAttempt {
  session: SessionId;
}
/**
 * To be described.
 */
export interface OpenTerminal {
  session: SessionId;
}
/**
 * To be described.
 */
export interface ListTerminals {
  session: SessionId;
}
/**
 * To be described.
 */
export interface ReadTerminal {
  session: SessionId;
}
/**
 * To be described.
 */
export interface WriteTerminal {
  session: SessionId;
}
/**
 * To be described.
 */
export interface ResizeTerminal {
  session: SessionId;
}
/**
 * To be described.
 */
export interface CloseTerminal {
  session: SessionId;
}
/**
 * To be described.
 */
export interface ListFiles {
  session: SessionId;
}
/**
 * To be described.
 */
export interface ReadFile {
  session: SessionId;
}
/**
 * To be described.
 */
export interface AskSideQuestion {
  session: SessionId;
}
export interface EventEnvelope {
  session: SessionId;
  /**
   * Rises within a session, with gaps. Null for events that are not stored.
   */
  seq: number | null;
  time: number;
}
