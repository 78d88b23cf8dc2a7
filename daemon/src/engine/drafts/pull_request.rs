//! Has a model draft a pull request's title and description. The request carries no tools and none of the conversation:
//! only the branch's commits, its masked and bounded diff, and the template, without the files that deny rules cover.

use std::sync::Arc;

use harness_api::{ErrorCode, Failure, PullRequestText};

use super::{clean, files_and_patches};
use crate::engine::session::Session;
use crate::io::environment::Environment;
use crate::io::secrets::names_in;
use crate::model::context::clip;
use crate::workspace::git::publishing::{Proposal, Publisher};

const INSTRUCTIONS: &str = "Write a pull request for the given commits and changes, in the language of the commits. The \
first line is its title: plain text of at most 72 characters. After a blank line comes its description in Markdown: \
briefly, what changes and why. If there is a template, fill it in, keep its headings and drop its comments. Claim no \
test and tick no box that the commits and changes do not bear out. Reply with the title and description alone.";
/// With the diff, these fit the smallest windows in use.
const MESSAGE_TOKENS: u64 = 1000;
const TEMPLATE_TOKENS: u64 = 800;

pub async fn draft(
    session: &Arc<Session>,
    env: &Environment,
    publisher: &Publisher,
    base: &str,
) -> Result<PullRequestText, Failure> {
    let model = session.model(None, env)?;
    let boundary = session.client_boundary(env)?;
    let Proposal { messages, earlier, mut diffs, template } = publisher.proposal(base).await?;
    diffs.retain(|diff| boundary.withholds(&diff.path).is_none());
    let (changes, mut sources) = files_and_patches(&publisher.repository.root, &diffs, &publisher.masker);
    let mut request = format!("<commits>\n{}</commits>\n{changes}", commits(&messages, earlier));
    if let Some(template) = template.filter(|template| boundary.withholds(&template.path).is_none()) {
        request += &format!("<template>\n{}\n</template>\n", clip(template.text.trim(), TEMPLATE_TOKENS));
        sources.files.push(template.path);
    }
    sources.secrets = names_in(&request);
    model.look_up().await;
    let answer = model.side_request("pull_request_draft", INSTRUCTIONS, &request, sources).await?;
    let text = clean(without_preamble(&answer)).and_then(|answer| split(&answer));
    text.ok_or_else(|| Failure::new(ErrorCode::Provider, "The model gave no text. Try again, or write one."))
}

/// Each commit gets the same share, so that a long message crowds out no other.
fn commits(messages: &[String], earlier: u64) -> String {
    let share = MESSAGE_TOKENS / messages.len().max(1) as u64;
    let unlisted = (earlier > 0).then(|| format!("({earlier} earlier commits are left out)\n"));
    let listed = messages.iter().map(|message| format!("- {}\n", clip(message, share).replace('\n', "\n  ")));
    unlisted.into_iter().chain(listed).collect()
}

fn without_preamble(answer: &str) -> &str {
    let is_preamble = |line: &str| line.trim_end().ends_with(':') && line.to_lowercase().contains("pull request");
    answer.trim().split_once('\n').filter(|(first, _)| is_preamble(first)).map_or(answer, |(_, rest)| rest)
}

/// Takes away the marks and labels that models put on the two parts.
fn split(answer: &str) -> Option<PullRequestText> {
    let (first, rest) = answer.split_once('\n').unwrap_or((answer, ""));
    let title = unlabelled(first.trim_start_matches("# ").trim_start_matches("## "), "Title");
    let title = title.strip_prefix("**").and_then(|bold| bold.strip_suffix("**")).unwrap_or(title);
    let body = unlabelled(rest, "Description");
    (!title.is_empty()).then(|| PullRequestText { title: title.to_owned(), body: body.to_owned() })
}

fn unlabelled<'a>(text: &'a str, label: &str) -> &'a str {
    let text = text.trim();
    let labels = [format!("{label}:"), format!("**{label}:**"), format!("**{label}**:")];
    labels.iter().find_map(|label| text.strip_prefix(label)).unwrap_or(text).trim()
}
