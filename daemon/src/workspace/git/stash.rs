//! Stops a `git stash` that the sandbox would break off. It would have put the other changes away by then, and could not
//! bring them back over the protected file that it failed to reset.

use std::path::Path;

use base::policy::{RUN_LATER, named_words};
use bstr::ByteSlice;

use super::command::{Git, fields, some_of};
use crate::boundary::sandbox::Limits;
use crate::io::environment::Environment;

/// Fails with the words for the model.
pub async fn check_stash(line: &str, limits: &Limits, env: &Environment) -> Result<(), String> {
    let paths = &limits.paths;
    if !line.contains("stash") || paths.project.git.is_none() {
        return Ok(());
    }
    let Some(takes_untracked) = named_words(line).iter().filter_map(|words| whole_stash(words)).max() else {
        return Ok(());
    };
    let patterns = RUN_LATER.iter().flat_map(|name| [format!(":(glob)**/{name}"), format!(":(glob)**/{name}/**")]);
    let patterns: Vec<String> = patterns.collect();
    let untracked = if takes_untracked { "--untracked-files=all" } else { "--untracked-files=no" };
    let start = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules", untracked, "--"];
    let arguments: Vec<&str> = start.into_iter().chain(patterns.iter().map(String::as_str)).collect();
    // If git cannot say, the command will hear why.
    let Ok(git) = Git::at(&paths.project.root, env).await else { return Ok(()) };
    let listed = git.bytes(&arguments, b"").await.unwrap_or_default();
    // Git in the sandbox passes over denied files, and over untracked settings that hold deny rules.
    let is_seen = |entry: &&[u8]| {
        let path = paths.project.root.join(entry.get(3..).unwrap_or_default().to_path_lossy());
        limits.unreadable.covers(&path).is_none() && !(entry.starts_with(b"??") && paths.settings.contains(&path))
    };
    let changed: Vec<&[u8]> = fields(&listed).filter(is_seen).filter_map(|entry| entry.get(3..)).collect();
    if changed.is_empty() {
        return Ok(());
    }
    Err(format!(
        "Not run: git stash would fail half-way, as the sandbox cannot reset {}. Name what to stash, as in `git stash push \
         -- . ':!PATH'`, or use access=\"full\".",
        some_of(changed)
    ))
}

/// If these words stash all changes, whether they take untracked files too.
fn whole_stash(words: &[String]) -> Option<bool> {
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let [program, "stash", rest @ ..] = &words[..] else { return None };
    let is_message = |at: usize| at > 0 && (rest[at - 1] == "--message" || is_short(rest[at - 1], 'm'));
    let mut operands = rest.iter().enumerate().filter(|(at, word)| !word.starts_with('-') && !is_message(*at));
    let is_whole = match operands.next() {
        None | Some((_, &"save")) => true,
        Some((_, &"push")) => operands.next().is_none(),
        Some(_) => false,
    };
    let takes_untracked =
        |word: &&str| ["--include-untracked", "--all"].contains(word) || is_short(word, 'u') || is_short(word, 'a');
    (Path::new(program).ends_with("git") && is_whole).then(|| rest.iter().any(takes_untracked))
}

fn is_short(word: &str, option: char) -> bool {
    word.starts_with('-') && !word.starts_with("--") && word.contains(option)
}
