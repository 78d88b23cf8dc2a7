//! `glob`: finds files by name.

use std::sync::Arc;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use session_store::record::View;

use super::place::Place;
use super::walk::{self, Pattern};
use super::{Context, Output, Prepared, Tool, ToolError};

const MOST_FILES: usize = 500;

pub struct Glob;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    pattern: String,
    path: Option<String>,
}

impl Tool for Glob {
    type Input = Input;
    const NAME: &'static str = "glob";
    const DESCRIPTION: &'static str = "Find files by name, e.g. src/**/*.ts.";
    const CHANGES_NOTHING: bool = true;

    fn prepare(&self, input: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let (folder, pattern) = split(&input.pattern);
        let path = std::path::Path::new(input.path.as_deref().unwrap_or_default());
        let folder = if folder.starts_with('~') { folder.into() } else { path.join(folder) };
        let root = Place::or_cwd(folder.to_str(), &context)?;
        let pattern = Pattern::new(&pattern)?;
        Ok(Prepared::new(root.reading(), async move {
            let found = Mutex::new(Vec::new());
            let cwd = base::policy::real_path(&context.cwd);
            walk::walk(&root, Some(&pattern), &context, || |entry| found.lock().push(walk::shown(entry.path(), &cwd)))?;
            Ok(if context.cancel.is_cancelled() {
                Output::interrupted()
            } else {
                report(found.into_inner(), context.cap)
            })
        }))
    }
}

/// Parts the folders that a pattern names outright from the rest, so that only they are judged and walked.
fn split(pattern: &str) -> (&str, String) {
    let literal = &pattern[..pattern.find(['*', '?', '[', '{', '!', '\\']).unwrap_or(pattern.len())];
    match literal.rfind('/').map(|at| pattern.split_at(at + 1)) {
        Some((folder, "")) => (folder, "*".to_owned()),
        Some((folder, rest)) => (folder, format!("./{rest}")),
        None => ("", pattern.to_owned()),
    }
}

fn report(mut found: Vec<String>, cap: usize) -> Output {
    // If some are left out, those nearest the top say the most about a tree.
    found.sort_by_cached_key(|path| (path.matches(std::path::is_separator).count(), path.clone()));
    let count = found.len();
    let mut room = cap.saturating_sub(100);
    found.truncate(MOST_FILES);
    found.retain(|path| room.checked_sub(path.len() + 1).inspect(|left| room = *left).is_some());
    found.sort();
    if count == 0 {
        found.push("No files match. To look in an ignored folder, give it as path.".to_owned());
    } else if found.len() < count {
        found.push(format!("[{} of {count} files. Narrow the pattern or the path.]", found.len()));
    }
    Output { view: Some(View::Matches { count: count as u64 }), ..Output::text(found.join("\n")) }
}
