//! What a pull request would hold: the pushed commits that its base lacks, their changes, and the repository's template.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use bstr::ByteSlice;
use harness_api::Failure;
use regex::bytes::Regex;
use session_store::record::{FileChange, FileDiff};

use super::Publisher;
use super::route::Route;
use crate::io::secrets::Masker;
use crate::workspace::diff::diff;
use crate::workspace::git::command::fields;
use crate::workspace::git::{Repository, failed};

const MOST_COMMITS: usize = 50;
/// Any other file is listed without a patch.
const MOST_COMPARED: usize = 200;
const LARGEST_FILE: u64 = 1 << 20;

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

/// A file that differs between two commits. A side is None where the file is absent.
struct Changed {
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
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
        let listing = self.git.bytes(&["diff-tree", "-r", "--raw", "-z", "--no-renames", from, to, "--"], b"").await?;
        let mut changed = Vec::new();
        for [entry, path] in fields(&listing).collect::<Vec<_>>().as_chunks().0 {
            let entry = entry.to_str_lossy();
            let object = |id: &str| id.contains(|digit| digit != '0').then(|| id.to_owned());
            if let [_, _, before, after, ..] = entry.split(' ').collect::<Vec<_>>()[..] {
                changed.push(Changed { path: self.path(path), before: object(before), after: object(after) });
            }
        }
        let objects = changed.iter().take(MOST_COMPARED).flat_map(|file| file.before.iter().chain(&file.after));
        let contents = self.proposed_contents(objects.collect()).await?;
        let content = |object: &Option<String>| contents.get(object.as_ref()?).map(Vec::as_slice);
        // A value may stand in a file that comes before the `.env` file that makes it a secret.
        for file in &changed {
            masker.notice(&file.path);
            for text in [&file.before, &file.after].into_iter().filter_map(content) {
                masker.learn_file(&file.path, &text.to_str_lossy());
            }
        }
        let compare = |Changed { path, before, after }: Changed| {
            if [&before, &after].into_iter().all(|side| side.is_none() || content(side).is_some()) {
                return diff(&path, content(&before), content(&after), Some(masker));
            }
            FileDiff { path, change: FileChange::between(before.is_some(), after.is_some()), ..FileDiff::default() }
        };
        Ok(changed.into_iter().map(compare).collect())
    }

    /// By object. A submodule's commit is not in this repository, and so is left out like a large file.
    async fn proposed_contents(&self, objects: Vec<&String>) -> Result<HashMap<String, Vec<u8>>, Failure> {
        let sizes = self.sizes(&objects).await?;
        let small = objects.into_iter().zip(sizes).filter(|(_, size)| size.is_some_and(|size| size <= LARGEST_FILE));
        let small: Vec<&String> = small.map(|(object, _)| object).collect();
        let contents = self.contents(&small).await?;
        Ok(small.into_iter().cloned().zip(contents).collect())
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
        let content = self.proposed_contents(vec![&object]).await?.remove(&object);
        Ok(content.map(|bytes| Template { path: self.path(path), text: masker.mask(&bytes.to_str_lossy()).text }))
    }
}
