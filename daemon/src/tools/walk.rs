//! Visits the files below a folder for `grep` and `glob`, on several threads. It honours ignore files, follows no
//! link, skips `.git` and what the boundary hides, and stops on cancel.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use ignore::{DirEntry, WalkState};
use tokio_util::sync::CancellationToken;

use super::place::Place;
use super::{Context, ToolError};
use crate::io::files::lookalike;
use crate::io::global_ignore::{GlobalIgnore, repository_root};

/// A pattern for paths below a folder. One without a slash matches names at any depth, and `!` turns it round.
pub struct Pattern {
    globs: Vec<GlobMatcher>,
    wanted: bool,
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self, ToolError> {
        let (wanted, pattern) = pattern.strip_prefix('!').map_or((true, pattern), |pattern| (false, pattern));
        let anywhere = if pattern.contains('/') { "" } else { "**/" };
        let whole = format!("{anywhere}{}", pattern.trim_start_matches("./"));
        let folded = lookalike::fold(&whole).into_owned();
        let compile = |text: &str| GlobBuilder::new(text).literal_separator(true).build();
        // Web frameworks put brackets in names, as in `[id]`, so they also stand for themselves.
        let bracketed = whole.contains('[').then(|| compile(&literal_brackets(&whole)).ok()).flatten();
        let folded = (folded != whole).then(|| compile(&folded).ok()).flatten();
        let globs = match compile(&whole) {
            Err(error) if bracketed.is_none() => {
                return Err(ToolError::new(format!("{pattern:?} is not a valid glob: {}.", error.kind())));
            }
            plain => plain.into_iter().chain(bracketed).chain(folded).map(|glob| glob.compile_matcher()).collect(),
        };
        Ok(Self { globs, wanted })
    }

    fn admits(&self, path: &Path) -> bool {
        let matches = |path: &Path| self.globs.iter().any(|glob| glob.is_match(path));
        let looks_alike = |name: &str| !name.is_ascii() && matches(Path::new(&*lookalike::fold(name)));
        (matches(path) || path.to_str().is_some_and(looks_alike)) == self.wanted
    }
}

fn literal_brackets(pattern: &str) -> String {
    pattern.chars().map(|c| if "[]".contains(c) { format!("[{c}]") } else { c.to_string() }).collect()
}

/// Gives each thread a visitor, and the visitors every entry but folders that `pattern` lets through.
pub fn walk<V: FnMut(&DirEntry) + Send>(
    root: &Place,
    pattern: Option<&Pattern>,
    context: &Arc<Context>,
    mut visitor: impl FnMut() -> V,
) -> Result<(), ToolError> {
    root.confirm()?;
    root.real.metadata().map_err(|error| root.failed("search", &error))?;
    let mut builder = GlobalIgnore::of(&context.env).walk(&root.real);
    // In a repository, the ignore files above it do not count. Outside one, a .gitignore still does.
    builder.hidden(false).require_git(repository_root(&root.real).is_some());
    let boundary = context.boundary.clone();
    let is_hidden = boundary.hidden_in(&root.real);
    builder.filter_entry(move |entry| entry.file_name() != ".git" && !is_hidden(&boundary, entry.path()));
    builder.build_parallel().run(|| {
        let mut visit = visitor();
        Box::new(move |entry| {
            let matches = |entry: &DirEntry| {
                let below = entry.path().strip_prefix(&root.real).unwrap_or(entry.path());
                entry.depth() == 0 || pattern.is_none_or(|pattern| pattern.admits(below))
            };
            if let Some(entry) =
                entry.ok().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()) && matches(entry))
            {
                visit(&entry);
            }
            if context.cancel.is_cancelled() { WalkState::Quit } else { WalkState::Continue }
        })
    });
    Ok(())
}

/// A path as the model can pass it back: from the session's folder if it is below it.
pub fn shown(path: &Path, cwd: &Path) -> String {
    path.strip_prefix(cwd).unwrap_or(path).display().to_string()
}

/// A reader that fails once its call is cancelled.
pub struct Cancellable<'a, R>(pub R, pub &'a CancellationToken);

impl<R: Read> Read for Cancellable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.is_cancelled() { Err(io::Error::other("cancelled")) } else { self.0.read(buffer) }
    }
}
