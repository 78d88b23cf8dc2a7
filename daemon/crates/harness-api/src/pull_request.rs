//! Pushing a branch, and its pull request with its checks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SessionId;

/// Says what a push of the current branch would send, as of the last fetch or push. It uses no network.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetUpstream {
    pub cwd: String,
    /// Left out, the remote that `git push` would choose, or else the first.
    pub remote: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Upstream {
    /// The names of the repository's remotes.
    pub remotes: Vec<String>,
    /// Null on a detached head.
    pub branch: Option<String>,
    /// Null without a remote, a branch or a commit.
    pub push: Option<PushPreview>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PushPreview {
    pub plan: PushPlan,
    /// Whether the remote is not known to have the branch yet.
    pub is_new: bool,
    /// Whether it is the remote's default branch.
    pub is_default: bool,
    /// How many commits the remote's branch would gain. For a new branch, how many the remote lacks.
    pub ahead: u64,
    /// How many commits the remote's branch has that this one lacks.
    pub behind: u64,
    /// The newest 100 of those that are ahead.
    pub commits: Vec<CommitSummary>,
}

/// What a push sends, and where to. Pass it to `git.push` unchanged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PushPlan {
    pub branch: String,
    pub commit: String,
    pub remote: String,
    /// The branch's name on the remote.
    pub remote_branch: String,
    /// Where that branch was at the last fetch or push, or null if the remote lacked it. It must still be there.
    pub remote_commit: Option<String>,
    /// Where the remote is, without credentials. Git pushes to each.
    pub urls: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CommitSummary {
    pub id: String,
    pub subject: String,
}

/// Pushes one commit to one branch with the person's own git. It never forces, and sends no tags.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Push {
    pub session: SessionId,
    /// From `git.upstream`. Commits made since stay behind; any other change is a `conflict`.
    pub plan: PushPlan,
    /// Leaves out the `pre-push` hook.
    #[serde(default)]
    pub skip_hooks: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pushed {
    /// False if the remote's branch was at that commit already.
    pub changed: bool,
    /// What went wrong after the push itself had worked.
    pub warning: Option<String>,
}

/// Fetches the branch that the current one is pushed to. It changes no file and no local branch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FetchUpstream {
    pub session: SessionId,
    /// As for `git.upstream`.
    pub remote: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FetchedUpstream {
    /// The remote-tracking branch, such as `origin/main`, for `git.merge`.
    pub branch: String,
    /// How many of its commits the current branch lacks.
    pub behind: u64,
}

/// Has the session's model draft a pull request from the branch's commits, its diff and the repository's template.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DraftPullRequest {
    pub session: SessionId,
    /// The branch that it is to be merged into.
    pub base: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PullRequestText {
    pub title: String,
    pub body: String,
}

/// Opens a pull request for the current branch, which must have been pushed, with the person's own `gh`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CreatePullRequest {
    pub session: SessionId,
    /// From `pr.get`. If the branch or its repository is another by now, that is a `conflict`.
    pub route: PullRequestRoute,
    /// The branch that it is to be merged into.
    pub base: String,
    /// At most 256 characters.
    pub title: String,
    /// At most 65,536 characters.
    #[serde(default)]
    pub body: String,
    #[serde(default)]
    pub draft: bool,
}

/// Where a branch's pull request comes from and goes to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PullRequestRoute {
    /// Such as `github.com`.
    pub host: String,
    /// The repository that gets it, as `owner/name`.
    pub repository: String,
    /// The branch, as `owner:branch` if it is in a fork.
    pub head: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PullRequest {
    pub number: u64,
    pub title: String,
    /// Null unless it is an http(s) address.
    pub url: Option<String>,
    pub state: PullRequestState,
    pub base: String,
    /// The commit that the checks are of.
    pub commit: String,
    /// Failed ones first, then pending ones. At most 500.
    pub checks: Vec<PullRequestCheck>,
    /// How many more checks there are.
    pub unlisted: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PullRequestState {
    #[default]
    Open,
    Draft,
    Merged,
    Closed,
}

/// A check run, such as a job of GitHub Actions, or a plain commit status.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PullRequestCheck {
    /// For `pr.log`. Null for a plain status, which has no log.
    pub id: Option<u64>,
    /// With its workflow's name, as in `CI / test`.
    pub name: String,
    pub state: PullRequestCheckState,
    /// What it says of itself, in one line.
    pub description: Option<String>,
    /// Null unless it is an http(s) address.
    pub url: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PullRequestCheckState {
    Failed,
    #[default]
    Pending,
    Cancelled,
    Passed,
    Skipped,
}

/// Asks GitHub, with the person's own `gh`, for the current branch's pull request and its checks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetPullRequest {
    pub session: SessionId,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FoundPullRequest {
    pub route: PullRequestRoute,
    /// The branches that a new one could be merged into, the likeliest first.
    pub bases: Vec<String>,
    /// The open one, or else the latest.
    pub pull_request: Option<PullRequest>,
}

/// Fetches a check's log, or for a check from outside GitHub Actions its report, with the person's own `gh`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetCheckLog {
    pub session: SessionId,
    /// A check's `id`.
    pub check: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CheckLog {
    /// Its last 256 KiB, without escape sequences and timestamps.
    pub text: String,
    /// How many lines came before `text`.
    pub omitted_lines: u64,
    /// The part that tells why it failed, in at most 12 KiB. It says where lines are left out.
    pub excerpt: String,
}
