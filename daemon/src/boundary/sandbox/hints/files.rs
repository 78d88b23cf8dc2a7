//! Hints for a path that the sandbox hides or keeps from being changed.

use std::path::{Path, PathBuf};

use base::policy::{expand_home, named_words, resolve};

use super::{Line, Ran, runs};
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
/// Git says one of these when it passes over a file in a switch, a merge or a reset.
const GIT_WENT_ON: &[&str] = &["unable to unlink", "unable to create file"];
const LEFT_BY_GIT: &str = " Git has left it as it was, so it may now show as changed. Do not commit that: put it right \
                           with `git restore` and access=\"full\".";
/// A complaint's path is often a few lines away from its cause.
const NEAR: usize = 4;
const MOST_PATHS: usize = 200;
/// These take a path for mere words.
const PRINTERS: &[&str] = &["echo", "printf", "dirname", "basename"];
/// These list a folder, and would show a part of it as if that were all.
const LISTERS: &[&str] = &["ls", "find", "tree", "du", "rg", "grep"];

pub fn explain(report: &Report, ran: &Ran<'_>, lines: &[Line<'_>]) -> Option<String> {
    let mut commands = named_words(ran.line);
    let targets = commands.pop().unwrap_or_default();
    let search = Search { report, ran, lines, commands, targets };
    search.unwritable().or_else(|| search.unmade()).or_else(|| search.hidden()).or_else(|| search.partial())
}

struct Search<'a> {
    report: &'a Report,
    ran: &'a Ran<'a>,
    lines: &'a [Line<'a>],
    /// The words of each command in the line, and the files of its redirections.
    commands: Vec<Vec<String>>,
    targets: Vec<String>,
}

impl Search<'_> {
    fn unwritable(&self) -> Option<String> {
        let Report { plan, cwd, .. } = self.report;
        // A relative path may be the text of a link, and then leads nowhere from here.
        let is_somewhere = |word: &str| self.place(word).ancestors().any(|it| it.parent().is_some() && it.exists());
        let is_path =
            |word: &&str| word.starts_with('/') || word.contains('/') && is_somewhere(word) || cwd.join(word).exists();
        let mut written = near(self.lines, UNWRITABLE).filter(is_path).map(|word| self.place(word));
        let (obstacle, path) = written.find_map(|path| Some((plan.keeps_from_writing(&path)?, path)))?;
        let is_gits = obstacle == Obstacle::RunsLater && self.lines.iter().any(|line| line.has(GIT_WENT_ON));
        Some(self.advise(obstacle, &path, true) + if is_gits { LEFT_BY_GIT } else { "" })
    }

    /// A file cannot be made in a folder that is not shown.
    fn unmade(&self) -> Option<String> {
        let plan = &self.report.plan;
        let missed = || self.lines.iter().filter(|line| line.has(MISSING));
        let made =
            missed().filter(|line| line.has(&["cannot create", "cannot touch"])).flat_map(|line| words(line.text));
        let written =
            self.targets.iter().map(String::as_str).filter(|word| !self.place(word).exists() && missed().count() > 0);
        let folders = written
            .chain(made.filter(|word| word.contains('/')))
            .filter_map(|word| Some(self.place(word).parent()?.to_owned()));
        let mut folders = folders.filter(|folder| folder.is_dir() && !plan.leads_to_mount(folder));
        folders.find_map(|folder| Some(self.advise(plan.hides(&folder)?, &folder, true)))
    }

    /// A command's own words count only if it says that it missed something, or fails without saying anything.
    fn hidden(&self) -> Option<String> {
        let plan = &self.report.plan;
        let has_missed =
            self.lines.iter().any(|line| line.has(MISSING)) || self.ran.failed && self.ran.output.trim().is_empty();
        let arguments = self.commands.iter().filter(|words| !runs(words, PRINTERS)).flatten();
        let arguments = arguments.map(|word| word.rsplit('=').next().unwrap_or(word));
        let own = arguments.chain(self.targets.iter().map(String::as_str)).filter(|_| has_missed);
        let printed = near(self.lines, MISSING).filter(|word| word.contains('/'));
        let wanted = own.chain(printed).take(MOST_PATHS).map(|word| self.place(word));
        let wanted = wanted.chain(missing_names(self.report, self.lines)).filter(|path| path.exists());
        // The folders on the way to a mount are there.
        let mut obstacles = wanted.filter_map(|path| Some((plan.hides(&path)?, path)));
        let (obstacle, path) = obstacles.find(|(it, path)| *it != Obstacle::Outside || !plan.leads_to_mount(path))?;
        Some(self.advise(obstacle, &path, false))
    }

    fn partial(&self) -> Option<String> {
        let plan = &self.report.plan;
        let listed = self.commands.iter().filter(|words| runs(words, LISTERS)).flat_map(|words| &words[1..]);
        let mut listed = listed.map(|word| self.place(word)).filter(|path| plan.leads_to_mount(path));
        let folder = listed.find(|folder| plan.hides(folder) == Some(Obstacle::Outside) && folder.is_dir())?;
        Some(format!("The sandbox shows only a part of {}.", folder.display()))
    }

    fn place(&self, word: &str) -> PathBuf {
        let word = word.replace("$HOME", "~");
        resolve(&self.report.cwd, &expand_home(word.trim_start_matches("file:"), self.report.user.as_deref()))
    }

    fn advise(&self, obstacle: Obstacle, path: &Path, writing: bool) -> String {
        let shown = path.display();
        match obstacle {
            Obstacle::Rule => format!("A deny rule covers {shown}. Do not work around this."),
            Obstacle::Mode => "The session is read-only, so the project cannot be changed.".into(),
            Obstacle::Keys => format!("{shown} holds keys or Horon's own files. Only access=\"full\" has it."),
            Obstacle::RunsLater => format!(
                "{shown} is protected, as what it says runs later outside the sandbox. Changing it asks the user: use \
                 edit or write, or access=\"full\"."
            ),
            Obstacle::Holds => format!("{shown} holds a protected file. Moving or removing it needs access=\"full\"."),
            Obstacle::Store => {
                format!("{shown} is only lent for reading. With access=\"network\" the project gets its own.")
            }
            Obstacle::Lent => format!("{shown} is read-only in the sandbox. Changing it needs access=\"full\"."),
            Obstacle::Outside => format!("{shown} is outside the sandbox. {}", self.way_to(path, writing)),
        }
    }

    /// Neither the whole home nor a socket's folder is a narrow way.
    fn way_to(&self, path: &Path, writing: bool) -> String {
        let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path);
        let is_wide = folder.parent().is_none() || self.report.user.as_ref().is_some_and(|it| it.starts_with(folder));
        let is_special = path.exists() && !path.is_file() && !path.is_dir();
        let suffix = if writing { "" } else { ":ro" };
        let adding =
            format!("The user can add its folder (--add-dir {}{suffix}); or use access=\"full\".", folder.display());
        match (path.is_file() && !writing, is_wide || is_special) {
            (true, true) => "To look at it, use read, which asks the user.".into(),
            (true, false) => format!("To look at it, use read. {adding}"),
            (false, true) => "It needs access=\"full\".".into(),
            (false, false) => adding,
        }
    }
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
