//! What a pull request would hold: the pushed commits that its base lacks, their changes, and the repository's template.

use std::path::PathBuf;
use std::sync::LazyLock;

use bstr::ByteSlice;
use harness_api::Failure;
use regex::bytes::Regex;
use session_store::record::FileDiff;

use super::Publisher;
use super::route::Route;
use crate::io::secrets::Masker;
use crate::workspace::git::command::fields;
use crate::workspace::git::differences::{Difference, ReadLimit};
use crate::workspace::git::{Repository, failed};

const MOST_COMMITS: usize = 50;
/// Any other file is listed without a patch.
const MOST_COMPARED: usize = 200;
const READ_LIMIT: ReadLimit = ReadLimit { each: 1 << 20, total: u64::MAX };

static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)^(\.github/|docs/)?pull_request_template(\.md|\.txt|/[^/]+\.md)?$")
        .expect("the pattern is valid")
});

/// All its text is masked.
pub struct Proposal {
    /// The messages of the latest commits, oldest first.
    pub messages: Vec<String>,
    /// How many commits came before those.
    pub earlier: u64,
    pub diffs: Vec<FileDiff>,
    pub template: Option<Template>,
}

pub struct Template {
    pub path: PathBuf,
    pub text: String,
}

impl Publisher {
    pub async fn proposal(&self, base: &str) -> Result<Proposal, Failure> {
        self.repository.proposal(&self.route().await?, base, &self.masker).await
    }
}

impl Repository {
    async fn proposal(&self, route: &Route, base: &str, masker: &Masker) -> Result<Proposal, Failure> {
        self.check_base(base).await?;
        let destination = &route.destination;
        let head = destination.pushed.clone().or(self.head().await?);
        let head = head.ok_or_else(|| failed("This branch has no commit yet. Commit something first."))?;
        let tracking = destination.settings.tracking(&route.target_remote, base);
        let unknown =
            || failed(format!("The branch {base} has not been fetched. Run `git fetch`, or write the text yourself."));
        let tip = self.commit_at(&tracking).await?.or(self.tip(base).await?).ok_or_else(unknown)?;
        let unrelated = || failed(format!("This branch has no commit in common with {base}. Choose another base."));
        let start = self.git.query(&["merge-base", &tip, &head]).await?.ok_or_else(unrelated)?;
        if start == head {
            return Err(failed(format!(
                "{base} has all that was pushed of this branch. Choose another base, or push first."
            )));
        }
        let range = ["--no-merges".to_owned(), format!("{tip}..{head}")];
        let most = format!("-{MOST_COMMITS}");
        let listing = self.walk(&["log", "-z", "--reverse", "--encoding=UTF-8", "--format=%B", &most], &range).await?;
        let messages = fields(&listing).map(|message| message.trim().to_str_lossy());
        let diffs = self.diffs_between(&start, &head, masker).await?;
        Ok(Proposal {
            messages: messages.map(|message| masker.mask(&message).text).collect(),
            earlier: self.count_commits(&range).await?.saturating_sub(MOST_COMMITS as u64),
            template: self.template(&tip, masker).await?.or(self.template(&head, masker).await?),
            diffs,
        })
    }

    async fn diffs_between(&self, from: &str, to: &str, masker: &Masker) -> Result<Vec<FileDiff>, Failure> {
        let changed = self.differences(from, to).await?;
        let blobs =
            self.blobs(changed.iter().take(MOST_COMPARED).flat_map(Difference::blobs).collect(), READ_LIMIT).await?;
        self.learn_secrets(&changed, &blobs, masker);
        Ok(changed.iter().map(|file| file.compare(self.path(&file.path), &blobs, Some(masker))).collect())
    }

    /// It is read from a commit, where a link leads nowhere. Of a folder of templates the first is taken.
    async fn template(&self, commit: &str, masker: &Masker) -> Result<Option<Template>, Failure> {
        let top = self.git.bytes(&["ls-tree", "-z", commit], b"").await?;
        let folders = [".github", "docs", "PULL_REQUEST_TEMPLATE", "pull_request_template"];
        let arguments: Vec<&str> = ["ls-tree", "-r", "-z", commit, "--"].into_iter().chain(folders).collect();
        let below = self.git.bytes(&arguments, b"").await?;
        let files = fields(&below).chain(fields(&top)).filter(|entry| entry.starts_with(b"100"));
        let templates =
            files.filter_map(|entry| entry.split_once_str("\t")).filter(|(_, path)| TEMPLATE.is_match(path));
        let is_in_folder = |path: &[u8]| path.to_ascii_lowercase().contains_str("template/");
        let Some((entry, path)) = templates.min_by_key(|(_, path)| is_in_folder(path)) else { return Ok(None) };
        let object = entry.rsplit_str(" ").next().unwrap_or_default().to_str_lossy().into_owned();
        let content = self.blobs(vec![&object], READ_LIMIT).await?.remove(&object);
        Ok(content.map(|bytes| Template { path: self.path(path), text: masker.mask(&bytes.to_str_lossy()).text }))
    }
}
