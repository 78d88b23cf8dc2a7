//! Makes one list of a commit's check runs and plain statuses, as GitHub's GraphQL API gives them.

use std::collections::BTreeMap;

use harness_api::{PullRequestCheck, PullRequestCheckState as State};
use serde::Deserialize;
use url::Url;

pub const MOST_CHECKS: usize = 500;
const LONGEST_LINE: usize = 300;

pub const FRAGMENT: &str = "fragment checks on PullRequest { commits(last: 1) { nodes { commit { statusCheckRollup { \
    contexts(first: 100, after: $after) { totalCount pageInfo { hasNextPage endCursor } nodes { __typename \
    ... on CheckRun { databaseId name status conclusion title detailsUrl checkSuite { workflowRun { event workflow { name } } } } \
    ... on StatusContext { context state description targetUrl } } } } } } } }";

#[derive(Deserialize)]
pub struct Nodes<T> {
    pub nodes: Vec<T>,
}

#[derive(Deserialize)]
pub struct Named {
    pub name: String,
}

#[derive(Deserialize)]
pub struct Commits(Nodes<CommitNode>);

#[derive(Deserialize)]
struct CommitNode {
    commit: Commit,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Commit {
    status_check_rollup: Option<Rollup>,
}

#[derive(Deserialize)]
struct Rollup {
    contexts: Page,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    pub total_count: u64,
    page_info: PageInfo,
    pub nodes: Vec<Context>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "__typename", rename_all_fields = "camelCase")]
pub enum Context {
    CheckRun {
        database_id: Option<u64>,
        name: String,
        status: String,
        conclusion: Option<String>,
        title: Option<String>,
        details_url: Option<String>,
        check_suite: Option<Suite>,
    },
    #[serde(rename = "StatusContext")]
    Status { context: String, state: String, description: Option<String>, target_url: Option<String> },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Suite {
    workflow_run: Option<WorkflowRun>,
}

#[derive(Deserialize)]
struct WorkflowRun {
    event: String,
    workflow: Named,
}

impl Commits {
    pub fn into_page(self) -> Page {
        let rollup = self.0.nodes.into_iter().next().and_then(|node| node.commit.status_check_rollup);
        rollup.map(|rollup| rollup.contexts).unwrap_or_default()
    }
}

impl Page {
    /// The cursor that asks for the following page.
    pub fn next(&self) -> Option<String> {
        self.page_info.end_cursor.clone().filter(|_| self.page_info.has_next_page)
    }
}

/// Of a check that was run again only the latest counts. One that ran for two events is listed for each.
pub fn listed(contexts: Vec<Context>) -> Vec<PullRequestCheck> {
    let mut by_name: BTreeMap<String, BTreeMap<String, PullRequestCheck>> = BTreeMap::new();
    for (event, check) in contexts.into_iter().map(check) {
        let by_event = by_name.entry(check.name.clone()).or_default();
        if by_event.get(&event).is_none_or(|other| other.id <= check.id) {
            by_event.insert(event, check);
        }
    }
    let mut checks = Vec::new();
    for by_event in by_name.into_values() {
        let is_ambiguous = by_event.len() > 1;
        checks.extend(by_event.into_iter().map(|(event, check)| {
            let name = if is_ambiguous { format!("{} ({event})", check.name) } else { check.name };
            PullRequestCheck { name, ..check }
        }));
    }
    checks.sort_by_key(|check| check.state);
    checks
}

/// The check, and what started it.
fn check(context: Context) -> (String, PullRequestCheck) {
    let (event, id, name, state, description, url) = match context {
        Context::CheckRun { database_id, name, status, conclusion, title, details_url, check_suite } => {
            let state = state(conclusion.as_deref().filter(|_| status == "COMPLETED").unwrap_or("PENDING"));
            let (event, name) = match check_suite.and_then(|suite| suite.workflow_run) {
                Some(run) => (run.event, format!("{} / {name}", run.workflow.name)),
                None => ("check".into(), name),
            };
            (event, database_id, name, state, title, details_url)
        }
        Context::Status { context, state: word, description, target_url } => {
            ("status".into(), None, context, state(&word), description, target_url)
        }
    };
    let description = description.as_deref().map(one_line).filter(|line| !line.is_empty());
    (event, PullRequestCheck { id, name: one_line(&name), state, description, url: web_address(url) })
}

/// A word that GitHub adds later is not taken for a pass.
fn state(word: &str) -> State {
    match word {
        "SUCCESS" => State::Passed,
        "PENDING" | "EXPECTED" => State::Pending,
        "SKIPPED" | "NEUTRAL" => State::Skipped,
        "CANCELLED" | "STALE" => State::Cancelled,
        _ => State::Failed,
    }
}

fn one_line(text: &str) -> String {
    super::shortened(&base::text::one_line(&super::plain(text)), LONGEST_LINE)
}

/// Whoever reports a check chooses its link.
pub fn web_address(url: Option<String>) -> Option<String> {
    Url::parse(&url?).ok().filter(|url| ["http", "https"].contains(&url.scheme())).map(String::from)
}
