//! Hints for a path that the sandbox hides or keeps from being changed.

use std::path::{Path, PathBuf};

use base::policy::{expand_home, named_words, resolve};

use super::{Line, Ran};
use crate::boundary::sandbox::HAS_NAMESPACES;
use crate::boundary::sandbox::confinement::Report;
use crate::boundary::sandbox::plan::Obstacle;
use crate::io::process::programs;

/// Seatbelt says the same of every refusal.
const NOT_PERMITTED: &str = if HAS_NAMESPACES { "erofs" } else { "operation not permitted" };
const UNWRITABLE: &[&str] = &["read-only file system", "erofs", "resource busy", "ebusy", NOT_PERMITTED];
const MISSING: &[&str] = &[
    "no such file",
    "enoent",
    "not found",
    "cannot find",
    "can't find",
    "could not find",
    "not exist",
    "permission denied",
    "eacces",
    "cannot connect",
    NOT_PERMITTED,
];
/// A complaint's path is often a few lines away from its cause.
const NEAR: usize = 4;
const MOST_PATHS: usize = 200;
/// These take a path for mere words.
const PRINTERS: &[&str] = &["echo", "printf", "dirname", "basename"];
/// These list a folder, and would show a part of it as if that were all.
const LISTERS: &[&str] = &["ls", "find", "tree", "du", "rg", "grep"];

pub fn explain(report: &Report, ran: &Ran<'_>, lines: &[Line<'_>]) -> Vec<String> {
    let plan = &report.plan;
    let place = |word: &str| {
        let word = word.replace("$HOME", "~");
        resolve(&report.cwd, &expand_home(word.trim_start_matches("file:"), report.user.as_deref()))
    };
    let mut commands = named_words(ran.line);
    let targets = commands.pop().unwrap_or_default();
    let mut hints = Vec::new();

    // A word counts as a path here only if it looks like one, or is the name of something.
    let written = near(lines, UNWRITABLE).filter(|word| word.contains('/') || report.cwd.join(word).exists());
    let refused = written.map(&place).find_map(|path| Some((plan.keeps_from_writing(&path)?, path)));
    hints.extend(refused.map(|(obstacle, path)| advise(obstacle, &path, "")));

    let arguments = commands.iter().filter(|words| !runs(words, PRINTERS)).flatten();
    let arguments = arguments.map(|word| word.rsplit('=').next().unwrap_or(word));
    let printed = near(lines, MISSING).filter(|word| word.contains('/'));
    let wanted = arguments.chain(targets.iter().map(String::as_str)).chain(printed).take(MOST_PATHS).map(&place);
    let wanted = wanted.chain(missing_names(report, lines)).filter(|path| path.exists());
    let hidden = wanted.filter(|path| !plan.leads_to_mount(path) || plan.mounts.contains_key(path));
    hints.extend(hidden.filter_map(|path| Some(advise(plan.hides(&path)?, &path, ":ro"))).next());

    // A file cannot be made in a folder that is not shown.
    let made = lines.iter().filter(|line| line.has(MISSING) && line.has(&["cannot create", "cannot touch"]));
    let made = made.flat_map(|line| words(line.text)).filter(|word| word.contains('/'));
    let folders =
        targets.iter().map(String::as_str).chain(made).filter_map(|word| Some(place(word).parent()?.to_owned()));
    let mut folders = folders.filter(|folder| folder.is_dir() && !plan.leads_to_mount(folder));
    hints.extend(folders.find_map(|folder| Some(advise(plan.hides(&folder)?, &folder, ""))));

    let listed = commands.iter().filter(|words| runs(words, LISTERS)).flat_map(|words| &words[1..]);
    let mut listed = listed.map(|word| place(word)).filter(|path| plan.leads_to_mount(path));
    let partial = listed.find(|folder| plan.hides(folder) == Some(Obstacle::Outside) && folder.is_dir());
    hints.extend(partial.map(|folder| format!("The sandbox shows only a part of {}.", folder.display())));
    hints.truncate(1);
    hints
}

fn runs(words: &[String], programs: &[&str]) -> bool {
    words.first().is_some_and(|first| programs.iter().any(|name| Path::new(first).ends_with(name)))
}

/// The words of the lines with one of the signs, and then of those around them.
fn near<'a>(lines: &'a [Line<'a>], signs: &'a [&str]) -> impl Iterator<Item = &'a str> {
    let marked = move || lines.iter().enumerate().filter(|(_, line)| line.has(signs));
    let around = marked().flat_map(|(at, _)| &lines[at.saturating_sub(NEAR)..lines.len().min(at + NEAR + 1)]);
    // Only a whole path is sure to be one there.
    let around = around.flat_map(|line| words(line.text)).filter(|word| word.starts_with('/'));
    marked().flat_map(|(_, line)| words(line.text)).chain(around).take(MOST_PATHS)
}

/// What stands between quotes, which may hold spaces, and then each word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    // A line often begins with the program that complains.
    let speaker =
        text.split_once(": ").filter(|(first, _)| first.starts_with('/') && programs::is_program(Path::new(first)));
    let text = speaker.map_or(text, |(_, rest)| rest);
    let is_quote = |c: char| "'\"`\u{2018}\u{2019}".contains(c);
    let quoted = text.split(is_quote).skip(1).step_by(2);
    let plain = text.split(move |c: char| c.is_whitespace() || is_quote(c) || "()[]<>,;".contains(c));
    let all = quoted.chain(plain.map(|word| word.trim_start_matches("unix://").trim_end_matches([':', '?'])));
    all.map(|word| word.strip_suffix('.').filter(|rest| rest.ends_with(char::is_alphanumeric)).unwrap_or(word))
        .filter(|word| !word.is_empty())
}

/// Where the programs and packages really are that were missed by name. Either can be a link to a place out of sight.
fn missing_names<'a>(report: &'a Report, lines: &'a [Line<'a>]) -> impl Iterator<Item = PathBuf> {
    let found = lines.iter().filter_map(|line| {
        let package = line.text.split_once("Cannot find module '").or(line.text.split_once("Cannot find package '"));
        if let Some((_, rest)) = package {
            return Some(report.cwd.join("node_modules").join(rest.split_once('\'')?.0));
        }
        let start = line.text.strip_suffix(": command not found").or(line.text.strip_suffix(": not found"))?;
        programs::candidates(start.rsplit(' ').next()?, report.env.search_path()).next()
    });
    found.take(MOST_PATHS).map(|path| resolve(&report.cwd, &path))
}

/// `suffix` is that of `--add-dir`.
fn advise(obstacle: Obstacle, path: &Path, suffix: &str) -> String {
    let shown = path.display();
    let is_plain = path.metadata().is_ok_and(|found| found.is_file() || found.is_dir()) || !path.exists();
    match obstacle {
        Obstacle::Rule => format!("A deny rule covers {shown}. Do not work around this."),
        Obstacle::Mode => "The session is read-only, so the project cannot be changed.".into(),
        Obstacle::Keys => format!("{shown} holds keys or Horon's own files. Only access=\"full\" has it."),
        Obstacle::RunsLater => format!(
            "{shown} is protected, as what it says runs later outside the sandbox. Changing it asks the user: use \
             edit or write, or access=\"full\"."
        ),
        Obstacle::Store => {
            format!("{shown} is only lent for reading. With access=\"network\" the project gets its own.")
        }
        Obstacle::Lent => format!("{shown} is read-only in the sandbox. Changing it needs access=\"full\"."),
        Obstacle::Outside if !is_plain => format!("{shown} is not in the sandbox. It needs access=\"full\"."),
        Obstacle::Outside => {
            let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path).display();
            format!(
                "{shown} is outside the sandbox. The user can add its folder (--add-dir {folder}{suffix}); or use \
                 access=\"full\"."
            )
        }
    }
}
