//! What a model would spend its first steps finding out: the branch, the uncommitted files, the top of the tree and how
//! the project is tested. It is short, and what cannot be had at once is left out.

mod test_command;

use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;

use self::test_command::Folder;
pub use self::test_command::test_command;
use super::git::Repository;
use crate::io::environment::Environment;

/// With the built-in prompt and tools, this keeps the first request within 6,000 bytes.
const BYTES: usize = 500;
const UNCOMMITTED_BYTES: usize = 160;
const GIT_WAIT: Duration = Duration::from_secs(1);
/// A larger folder is not read to its end.
const MOST_ENTRIES: usize = 1000;
const END: &str = "</project>";

pub struct Overview {
    pub text: String,
    /// The files that it quotes.
    pub files: Vec<PathBuf>,
}

/// It names nothing that `may_read` refuses.
pub async fn overview(
    cwd: &Path,
    project: &Path,
    env: &Environment,
    may_read: &(dyn Fn(&Path) -> bool + Sync),
) -> Overview {
    let mut text = String::from("<project>\n");
    text += &git(cwd, env, may_read).await.unwrap_or_default();
    let in_folder = |path| Folder { path, project, may_read }.test_commands();
    let mut tests = in_folder(cwd);
    let mut heading = "Tests";
    if tests.is_empty() && cwd != project {
        (tests, heading) = (in_folder(project), "Tests, from the project's root");
    }
    tests.truncate(2);
    if !tests.is_empty() {
        let lines: Vec<String> = tests.iter().map(|test| test.shown()).collect();
        text += &format!("{heading}: {}\n", lines.join("; "));
    }
    let entries = entries(cwd, may_read);
    let room = BYTES.saturating_sub(text.len() + "Files: \n".len() + END.len());
    text += &format!("Files: {}\n{END}", if entries.is_empty() { "none".into() } else { list(&entries, room) });
    Overview { text, files: tests.into_iter().filter_map(|test| Some(test.script?.file)).collect() }
}

async fn git(cwd: &Path, env: &Environment, may_read: &(dyn Fn(&Path) -> bool + Sync)) -> Option<String> {
    let repository = tokio::time::timeout(GIT_WAIT, Repository::find(cwd, env)).await.ok()?.ok()??;
    let (branch, uncommitted) = tokio::join!(
        tokio::time::timeout(GIT_WAIT, repository.branch()),
        tokio::time::timeout(GIT_WAIT, repository.uncommitted_paths())
    );
    let branch = branch.ok()?.ok()?.map_or("detached HEAD".into(), |name| format!("on {name:.60}"));
    let Ok(Ok(paths)) = uncommitted else { return Some(format!("Git: {branch}\n")) };
    if paths.is_empty() {
        return Some(format!("Git: {branch}, clean\n"));
    }
    let shown: Vec<String> =
        paths.iter().filter(|path| may_read(path)).map(|path| name(&seen_from(cwd, path), "")).collect();
    let uncommitted =
        if shown.is_empty() { String::new() } else { format!(", uncommitted: {}", list(&shown, UNCOMMITTED_BYTES)) };
    Some(format!("Git: {branch}{uncommitted}\n"))
}

fn seen_from(folder: &Path, path: &Path) -> PathBuf {
    let mut shared =
        folder.ancestors().enumerate().filter_map(|(up, above)| Some((up, path.strip_prefix(above).ok()?)));
    shared.next().map_or_else(|| path.into(), |(up, rest)| Path::new(&"../".repeat(up)).join(rest))
}

/// Folders first. Hidden and ignored entries are left out.
fn entries(folder: &Path, may_read: &dyn Fn(&Path) -> bool) -> Vec<String> {
    let walk = ignore::WalkBuilder::new(folder).max_depth(Some(1)).git_global(false).build();
    let found = walk.flatten().skip(1).take(MOST_ENTRIES).filter(|entry| may_read(entry.path()));
    let mut found: Vec<_> =
        found.map(|it| (!it.file_type().is_some_and(|kind| kind.is_dir()), it.into_path())).collect();
    found.sort();
    let shown = |(is_file, path): &(bool, PathBuf)| {
        name(path.strip_prefix(folder).unwrap_or(path), if *is_file { "" } else { "/" })
    };
    found.iter().map(shown).collect()
}

/// A name is quoted if it could be taken for more than one, or for something else.
fn name(path: &Path, end: &str) -> String {
    let name = format!("{}{end}", path.as_os_str().as_encoded_bytes().to_str_lossy());
    let is_plain = !name.contains(|c: char| c.is_whitespace() || c.is_control() || "<\"".contains(c));
    if is_plain { name } else { format!("{name:?}") }
}

/// As many names as fit in `room` bytes, and how many are left.
fn list(names: &[String], room: usize) -> String {
    let mut room = room.saturating_sub("(+1000 more)".len());
    let fits = |name: &&str| room.checked_sub(name.len() + 1).map(|left| room = left).is_some();
    let mut shown: Vec<String> = names.iter().map(String::as_str).take_while(fits).map(String::from).collect();
    if shown.len() < names.len() {
        let is_all = names.len() < MOST_ENTRIES;
        shown.push(if is_all { format!("(+{} more)", names.len() - shown.len()) } else { "(many more)".into() });
    }
    shown.join(" ")
}
