//! Finds and opens a branch's pull request, and fetches its checks' logs, through GitHub's API.

use bstr::ByteSlice;
use harness_api::{CheckLog, CreatePullRequest, ErrorCode, Failure, FoundPullRequest, PullRequest, PullRequestState};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::checks::{self, Commits, MOST_CHECKS, web_address};
use super::gh::Gh;
use super::route::Route;
use super::{Publisher, log};
use crate::io::failure::invalid;
use crate::workspace::git::command::conflict;
use crate::workspace::git::repository::base_key;
use crate::workspace::git::{Repository, failed};

const LONGEST_TITLE: usize = 256;
const LONGEST_BODY: usize = 65_536;
const LONGEST_BRANCH: usize = 255;
const MOST_BASES: usize = 200;

const FIND: &str = "query($owner: String!, $name: String!, $branch: String!, $after: String) { \
    repository(owner: $owner, name: $name) { defaultBranchRef { name } \
    pullRequests(headRefName: $branch, first: 30, orderBy: {field: CREATED_AT, direction: DESC}) { nodes { \
    number title url state isDraft baseRefName headRefOid isCrossRepository headRepositoryOwner { login } ...checks } } } }";
const MORE_CHECKS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) { \
    repository(owner: $owner, name: $name) { pullRequest(number: $number) { ...checks } } }";

#[derive(Deserialize)]
struct Answer<T> {
    data: Data<T>,
}

#[derive(Deserialize)]
struct Data<T> {
    repository: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Found {
    default_branch_ref: Option<checks::Named>,
    pull_requests: checks::Nodes<Listed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    number: u64,
    title: String,
    url: Option<String>,
    state: String,
    is_draft: bool,
    base_ref_name: String,
    head_ref_oid: String,
    is_cross_repository: bool,
    head_repository_owner: Option<Owner>,
    commits: Commits,
}

#[derive(Deserialize)]
struct Owner {
    login: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct More {
    pull_request: MoreCommits,
}

#[derive(Deserialize)]
struct MoreCommits {
    commits: Commits,
}

#[derive(Deserialize)]
struct Created {
    number: u64,
    title: String,
    html_url: Option<String>,
    #[serde(default)]
    draft: bool,
    head: Head,
}

#[derive(Deserialize)]
struct Head {
    sha: String,
}

#[derive(Deserialize)]
struct CheckRun {
    app: Option<App>,
    output: Report,
}

#[derive(Deserialize)]
struct App {
    slug: Option<String>,
}

#[derive(Deserialize)]
struct Report {
    title: Option<String>,
    summary: Option<String>,
    text: Option<String>,
    #[serde(default)]
    annotations_count: u64,
}

#[derive(Deserialize)]
struct Annotation {
    path: String,
    start_line: Option<u64>,
    message: Option<String>,
}

impl Listed {
    /// Anybody's fork may have a branch of the same name.
    fn is_from(&self, fork_owner: Option<&str>) -> bool {
        match fork_owner {
            Some(owner) => self.head_repository_owner.as_ref().is_some_and(|it| it.login.eq_ignore_ascii_case(owner)),
            None => !self.is_cross_repository,
        }
    }
}

impl Publisher {
    pub async fn find_pull_request(&self) -> Result<FoundPullRequest, Failure> {
        let route = self.route().await?;
        let gh = Gh::find(&route.target.host, self.git.environment(), &self.ledger)?;
        let variables =
            json!({"owner": route.target.owner, "name": route.target.name, "branch": route.destination.remote_branch});
        let found: Found = query(&gh, FIND, variables).await?;
        let own = found.pull_requests.nodes.into_iter().filter(|listed| listed.is_from(route.fork_owner.as_deref()));
        let pull_request = match own.min_by_key(|listed| listed.state != "OPEN") {
            Some(listed) => Some(with_checks(&gh, &route, listed).await?),
            None => None,
        };
        let bases = self.bases(&route, found.default_branch_ref.map(|branch| branch.name)).await?;
        Ok(FoundPullRequest { route: route.shown(), bases, pull_request })
    }

    /// The one that the person has chosen for gh, that which a worktree was made from, the default, and the latest others.
    async fn bases(&self, route: &Route, default: Option<String>) -> Result<Vec<String>, Failure> {
        let prefix = format!("refs/remotes/{}/", route.target_remote);
        let arguments = ["for-each-ref", "--sort=-committerdate", "--format=%(refname)", &prefix];
        let listing = self.repository.git.text(&arguments).await?;
        let known: Vec<&str> = listing.lines().filter_map(|name| name.strip_prefix(&prefix)).collect();
        let settings = &route.destination.settings;
        let branch = &route.destination.branch;
        let chosen = settings.get(&format!("branch.{branch}.gh-merge-base"));
        let origin = settings.get(&base_key(branch)).filter(|name| known.contains(name));
        let own = route.fork_owner.is_none().then_some(&*route.destination.remote_branch);
        let mut bases: Vec<String> = Vec::new();
        for name in chosen.into_iter().chain(origin).chain(default.as_deref()).chain(known.iter().copied()) {
            if bases.len() < MOST_BASES && name != "HEAD" && Some(name) != own && !bases.iter().any(|it| it == name) {
                bases.push(name.to_owned());
            }
        }
        Ok(bases)
    }

    pub async fn create_pull_request(&self, wanted: CreatePullRequest) -> Result<PullRequest, Failure> {
        let CreatePullRequest { route: shown, base, title, body, draft, .. } = wanted;
        let title = title.trim();
        check_text(title, &body)?;
        self.repository.check_base(&base).await?;
        let route = self.route().await?;
        if route.shown() != shown {
            return Err(conflict("The branch or its remote has changed. Look at the pull request again.".into()));
        }
        if route.destination.pushed.is_none() {
            return Err(failed(format!("{} does not have this branch yet. Push it first.", route.destination.remote)));
        }
        let gh = Gh::find(&route.target.host, self.git.environment(), &self.ledger)?;
        let request = json!({"title": title, "body": body, "head": shown.head, "base": base, "draft": draft});
        let path = format!("repos/{}/pulls", shown.repository);
        let created: Created = gh.json("pull_request_create", &path, Some(request)).await.map_err(explain_refusal)?;
        Ok(PullRequest {
            number: created.number,
            title: created.title,
            url: web_address(created.html_url),
            state: if created.draft { PullRequestState::Draft } else { PullRequestState::Open },
            base,
            commit: created.head.sha,
            checks: Vec::new(),
            unlisted: 0,
        })
    }

    pub async fn check_log(&self, check: u64) -> Result<CheckLog, Failure> {
        let route = self.route().await?;
        let gh = Gh::find(&route.target.host, self.git.environment(), &self.ledger)?;
        let repository = format!("repos/{}", route.target.full_name());
        let run: CheckRun = gh.json("check_log", &format!("{repository}/check-runs/{check}"), None).await?;
        let mask = |text: &str| self.masker.mask(text).text;
        let mut report = Vec::new();
        if run.app.and_then(|app| app.slug).as_deref() == Some("github-actions") {
            match gh.download("check_log", &format!("{repository}/actions/jobs/{check}/logs")).await {
                Ok(tail) => return Ok(log::read(&tail.bytes.to_str_lossy(), tail.dropped_lines, mask)),
                // Logs expire, and a check that a workflow's step has made never had one.
                Err(failure) if failure.code == ErrorCode::NotFound => {}
                Err(failure) => return Err(failure),
            }
        }
        let Report { title, summary, text, annotations_count } = run.output;
        report.extend([title, summary, text].into_iter().flatten().filter(|part| !part.trim().is_empty()));
        if annotations_count > 0 {
            let path = format!("{repository}/check-runs/{check}/annotations?per_page=100");
            let annotations: Vec<Annotation> = gh.json("check_log", &path, None).await?;
            let unlisted = annotations_count.saturating_sub(annotations.len() as u64);
            report.extend(annotations.into_iter().map(|Annotation { path, start_line, message }| {
                format!("{path}:{}: {}", start_line.unwrap_or(1), message.unwrap_or_default())
            }));
            report.extend((unlisted > 0).then(|| format!("[{unlisted} more annotations are left out]")));
        }
        if report.is_empty() {
            let message = "GitHub has no log of this check. It may have expired; run the check again from its page.";
            return Err(Failure::new(ErrorCode::NotFound, message));
        }
        Ok(log::read(&report.join("\n"), 0, mask))
    }
}

impl Repository {
    pub(super) async fn check_base(&self, base: &str) -> Result<(), Failure> {
        let is_plausible = base.len() <= LONGEST_BRANCH && !base.contains('\0');
        if is_plausible && self.git.query(&["check-ref-format", &format!("refs/heads/{base}")]).await?.is_some() {
            return Ok(());
        }
        Err(invalid("The base is not a branch's name. Choose the branch to merge into."))
    }
}

async fn query<T: DeserializeOwned>(gh: &Gh<'_>, query: &str, variables: Value) -> Result<T, Failure> {
    let body = json!({"query": format!("{query} {}", checks::FRAGMENT), "variables": variables});
    Ok(gh.json::<Answer<T>>("pull_request", "graphql", Some(body)).await?.data.repository)
}

async fn with_checks(gh: &Gh<'_>, route: &Route, listed: Listed) -> Result<PullRequest, Failure> {
    let mut page = listed.commits.into_page();
    let total = page.total_count;
    let mut contexts = std::mem::take(&mut page.nodes);
    while let Some(after) = page.next().filter(|_| contexts.len() < MOST_CHECKS) {
        let variables =
            json!({"owner": route.target.owner, "name": route.target.name, "number": listed.number, "after": after});
        page = query::<More>(gh, MORE_CHECKS, variables).await?.pull_request.commits.into_page();
        if page.nodes.is_empty() {
            break;
        }
        contexts.append(&mut page.nodes);
    }
    let state = match listed.state.as_str() {
        "MERGED" => PullRequestState::Merged,
        "CLOSED" => PullRequestState::Closed,
        _ if listed.is_draft => PullRequestState::Draft,
        _ => PullRequestState::Open,
    };
    Ok(PullRequest {
        number: listed.number,
        title: listed.title,
        url: web_address(listed.url),
        state,
        base: listed.base_ref_name,
        commit: listed.head_ref_oid,
        unlisted: total.saturating_sub(contexts.len() as u64),
        checks: checks::listed(contexts),
    })
}

fn check_text(title: &str, body: &str) -> Result<(), Failure> {
    let too_long = |part: &str, most: usize| {
        Failure::new(ErrorCode::TooLarge, format!("GitHub takes a {part} of at most {most} characters. Shorten it."))
    };
    if title.is_empty() {
        Err(invalid("Give the pull request a title."))
    } else if title.chars().count() > LONGEST_TITLE {
        Err(too_long("title", LONGEST_TITLE))
    } else if body.chars().count() > LONGEST_BODY {
        Err(too_long("description", LONGEST_BODY))
    } else {
        Ok(())
    }
}

fn explain_refusal(failure: Failure) -> Failure {
    let cause = &failure.message;
    let advice = match failure.code {
        ErrorCode::Unreachable => {
            let message = format!("{cause}\nIf the request did arrive, trying again opens no second pull request.");
            return Failure::new(failure.code, message);
        }
        ErrorCode::InvalidParams if cause.contains("already exists") => {
            return conflict("This branch has an open pull request already. What you push goes into that one.".into());
        }
        ErrorCode::InvalidParams if cause.contains("No commits between") => {
            "Choose another base, or push a commit first."
        }
        ErrorCode::InvalidParams if cause.contains("Draft") => "Open it as ready for review.",
        ErrorCode::InvalidParams if cause.contains("The base") => "Choose another base.",
        ErrorCode::InvalidParams => {
            "Check that the branch is pushed. `gh repo set-default` chooses another repository."
        }
        _ => return failure,
    };
    failed(format!("GitHub refused the pull request. {advice}\n{cause}"))
}
