//! Has a model draft a commit message. The request carries no tools, and a diff that is masked, bounded and
//! without the files that deny rules cover.

use std::sync::Arc;

use harness_api::{CommitScope, DiffBase, ErrorCode, Failure};

use super::{clean, files_and_patches};
use crate::engine::session::Session;
use crate::io::environment::Environment;
use crate::io::secrets::names_in;
use crate::model::context::clip;
use crate::workspace::git::{Repository, failed};

const INSTRUCTIONS: &str = "Write a git commit message for the given changes, in the style and language of the recent \
subjects: one line of at most 72 characters, and only if that leaves something important unsaid, a blank line and a \
short body. Reply with the message alone.";

pub async fn draft(session: &Arc<Session>, env: &Environment, scope: CommitScope) -> Result<String, Failure> {
    let repository = Repository::open(&session.created.cwd, env).await?;
    let model = session.model(None, env)?;
    let masker = session.masker(env)?;
    let boundary = session.client_boundary(env)?;
    let mut diffs = match scope {
        CommitScope::All => repository.changes(DiffBase::Head).await?.compare(Some(&masker)),
        CommitScope::Staged | CommitScope::Merge => repository.staged_diffs(Some(&masker)).await?,
    };
    let first = diffs.first().ok_or_else(|| failed("There is nothing to commit."))?;
    let reason = boundary.withholds(&first.path).unwrap_or_default();
    diffs.retain(|diff| boundary.withholds(&diff.path).is_none());
    if diffs.is_empty() {
        return Err(failed(format!("No changed file may go to the model. {reason} Write the message yourself.")));
    }
    let subjects = masker.mask(&repository.subjects().await?).text;
    let (files, mut sources) = files_and_patches(&repository.root, &diffs, &masker);
    let request = format!("<recent-subjects>\n{}\n</recent-subjects>\n{files}", clip(&subjects, 300));
    sources.secrets = names_in(&request);
    model.look_up().await;
    let answer = model.side_request("commit", INSTRUCTIONS, &request, sources).await?;
    clean(&answer)
        .ok_or_else(|| Failure::new(ErrorCode::Provider, "The model gave no message. Try again, or write one."))
}
