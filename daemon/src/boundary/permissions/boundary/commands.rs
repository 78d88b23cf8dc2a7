//! Tells from a command's words what the rules say of it, and whether it plainly prints a file or has git copy what it
//! stores.

use std::path::Path;

use base::policy::{Access, Ruling, Site};

use super::Boundary;

const PRINTERS: &[&str] =
    &["cat", "head", "tail", "less", "more", "nl", "bat", "cut", "strings", "xxd", "od", "base64"];
/// The first operand of these is a pattern or a script.
const FILTERS: &[&str] = &["grep", "egrep", "rg", "sed", "awk", "jq"];
/// The word after one of these options says what to leave out or to look for.
const PATTERN_OPTIONS: &[&str] = &["--exclude", "--exclude-dir", "--glob", "-g"];
/// Git's own options that take the next word.
const GIT_OPTIONS: &[&str] = &["-C", "-c", "--git-dir", "--work-tree"];

impl Boundary {
    pub(super) fn command_ruling(&self, command: &str, access: Access) -> Ruling {
        self.rules.command(command, access, &self.site())
    }

    /// An allow rule covers a command in another folder as far as it covers the `cd` that leads there.
    pub(super) fn ruling_in(&self, cwd: &Path, command: &str, access: Access) -> Ruling {
        match self.command_ruling(command, access) {
            Ruling::Allowed | Ruling::Open(_) if cwd != self.cwd => {
                self.command_ruling(&self.with_cd(cwd, command), access)
            }
            ruling => ruling,
        }
    }

    /// The line that does from the session's folder what this one does in `cwd`.
    pub fn with_cd(&self, cwd: &Path, command: &str) -> String {
        if cwd == self.cwd {
            return command.to_owned();
        }
        let folder = cwd.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/").replace('\'', r#"'"'"'"#);
        format!("cd '{folder}' && {command}")
    }

    pub(super) fn site(&self) -> Site<'_> {
        let paths = self.paths();
        Site {
            cwd: &self.cwd,
            project: &paths.project.root,
            is_repository: paths.project.git.is_some(),
            user: paths.user.as_deref(),
            has_sandbox: self.sandbox_problem().is_none(),
        }
    }
}

/// The words that may name what the command prints.
pub fn printed_files(words: &[String]) -> Vec<&str> {
    let Some((program, arguments)) = words.split_first() else { return Vec::new() };
    let is_among = |names: &[&str]| names.iter().any(|name| Path::new(program).ends_with(name));
    if !is_among(PRINTERS) && !is_among(FILTERS) {
        return Vec::new();
    }
    operands(arguments, PATTERN_OPTIONS).into_iter().skip(is_among(FILTERS).into()).collect()
}

/// Whether git would write stored files to another place, or print them in an encoding that no filter can see into.
pub fn copies_history(words: &[String]) -> bool {
    let Some(git) = words.iter().position(|word| Path::new(word).ends_with("git")) else { return false };
    let is_remote = |word: &&str| word.contains(':') && !word.starts_with("file:");
    match operands(&words[git + 1..], GIT_OPTIONS)[..] {
        ["archive" | "checkout-index" | "format-patch", ..] | ["worktree", "add", ..] => true,
        ["clone", ref rest @ ..] => !rest.iter().any(is_remote),
        _ => words.iter().any(|word| word == "--binary"),
    }
}

/// The words that are neither options nor the values of those in `with_value`.
fn operands<'a>(words: &'a [String], with_value: &[&str]) -> Vec<&'a str> {
    let is_value = |at: usize| at > 0 && with_value.contains(&words[at - 1].as_str());
    let operands = words.iter().enumerate().filter(|(at, word)| !word.starts_with('-') && !is_value(*at));
    operands.map(|(_, word)| word.as_str()).collect()
}
