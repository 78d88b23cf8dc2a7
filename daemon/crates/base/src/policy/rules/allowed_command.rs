//! Tells whether allow rules cover a command line, and which rules would. A rule covers another way to write its
//! command only where that gives the model nothing that the rule does not give already.

use super::companions::{is_harmless, obeys_repository, uses_environment};
use super::folders::{Destination, Folders, starts_in_other_repository};
use super::spellings::{self, is_python, leads_down, runs_project_code, same_program, stand_ins, unwrapped};
use super::{RUNNERS, Ruling, Site};
use crate::policy::command::{self, Line, NESTING, Simple, program};
use crate::policy::{Access, Rule};

/// Programs whose name alone says too little of what a call does.
const OPEN_ENDED: &[&str] = &[
    "node", "deno", "ruby", "perl", "php", "awk", "sed", "rm", "mv", "cp", "dd", "curl", "wget", "ssh", "source", ".",
    "cd", "pushd",
];
/// Options that make a program run another.
const RUNNING_OPTIONS: &[(&str, &[&str])] = &[
    ("find", &["-exec", "-execdir", "-ok", "-okdir", "-delete", "-fprint", "-fprint0", "-fprintf", "-fls"]),
    (
        "git",
        &["-c", "--config", "--config-env", "--exec", "--exec-path", "--upload-pack", "--receive-pack", "--output"],
    ),
    ("rg", &["--pre", "--hostname-bin"]),
    ("tar", &["--to-command", "--checkpoint-action", "--use-compress-program", "-I"]),
    ("cargo", &["--config"]),
    ("npm", &["--script-shell", "--node-options"]),
    ("go", &["-exec", "-toolexec"]),
];

/// What a command of the line needs in order to pass.
enum Need {
    /// A rule covers it.
    Nothing,
    /// Another command in the line that a rule covers.
    Company,
    /// Another whose rule lets the project's code run.
    ProjectCode,
    OwnRule,
}

struct Judged {
    need: Need,
    /// The words of the rule to offer for it, if any can cover it.
    offer: Option<Vec<String>>,
    /// Whether its rule, given or offered, lets the project's code run.
    runs_project_code: bool,
}

struct Judge<'a> {
    prefixes: &'a [&'a [String]],
    /// What those rules stand for that let the project's code run.
    for_project_code: Vec<Vec<String>>,
    /// Outside the sandbox no file of the project stands in for a program: the line would not show what runs with all
    /// the person's rights.
    is_confined: bool,
    furthest_cd: Destination,
    folders: Folders<'a>,
}

/// `prefixes` are the words of the allow rules that reach as far as `access`.
pub fn judge(prefixes: &[&[String]], line: Option<Line>, access: Access, site: &Site<'_>) -> Ruling {
    if prefixes.iter().any(|prefix| prefix.is_empty()) {
        return Ruling::Allowed;
    }
    let Some(line) = line.filter(|line| line.plain) else { return Ruling::Open(Vec::new()) };
    let line = with_scripts_opened(line, prefixes, NESTING);
    if access != Access::Sandbox && runs_git(&line) && starts_in_other_repository(site) {
        return Ruling::Open(Vec::new());
    }
    let mut judge = Judge::new(prefixes, &line, access, site);
    let commands = line.commands.iter().enumerate();
    let judged: Vec<Judged> =
        commands.map(|(at, it)| judge.command(it, line.awaited.binary_search(&at).is_ok())).collect();

    let has_company = judged.iter().any(|it| !matches!(it.need, Need::Company));
    let has_project_code = judged.iter().any(|it| it.runs_project_code);
    let may_be_set = |(name, value): &(String, String)| {
        spellings::only_changes_reporting(name, value)
            || has_project_code && spellings::chooses_project_code(name, value)
    };
    if judged.is_empty() || !line.variables.iter().all(may_be_set) {
        return Ruling::Open(Vec::new());
    }
    let is_missing = |it: &Judged| match it.need {
        Need::Nothing => false,
        Need::Company => !has_company,
        Need::ProjectCode => !has_project_code,
        Need::OwnRule => true,
    };
    let offers = judged.into_iter().filter(is_missing).map(|it| Some(Rule::Command(access, it.offer?)));
    match offers.collect::<Option<Vec<_>>>() {
        Some(offers) if offers.is_empty() => Ruling::Allowed,
        offers => {
            let mut offers = offers.unwrap_or_default();
            offers.dedup();
            Ruling::Open(offers)
        }
    }
}

/// A repository's config can name programs, and only the project's own is protected. A job can make a repository
/// between this look and the command's start, so with more access than a job has, no subfolder is safe for git.
fn furthest_cd(line: &Line, access: Access) -> Destination {
    match access {
        _ if !runs_git(line) => Destination::NestedRepository,
        Access::Sandbox => Destination::Subfolder,
        Access::Network | Access::Full => Destination::Start,
    }
}

fn runs_git(line: &Line) -> bool {
    line.commands
        .iter()
        .any(|simple| unwrapped(simple).first().and_then(Option::as_deref).is_some_and(obeys_repository))
}

/// Puts the commands of a plain script in the place of its `sh -c`, unless a rule covers that as it stands.
fn with_scripts_opened(line: Line, prefixes: &[&[String]], nesting: u32) -> Line {
    let mut opened = Line { variables: line.variables, ..Line::default() };
    for (at, simple) in line.commands.into_iter().enumerate() {
        let script = match known(unwrapped(&simple)).as_deref() {
            Some(["sh" | "bash", "-c", script]) if nesting > 0 && !is_ruled(prefixes, &simple) => {
                command::parse(script)
            }
            _ => None,
        };
        if let Some(script) = script.filter(|script| script.plain && !script.commands.is_empty()) {
            let script = with_scripts_opened(script, prefixes, nesting - 1);
            opened.commands.extend(script.commands);
            opened.variables.extend(script.variables);
        } else {
            opened.awaited.extend(line.awaited.binary_search(&at).is_ok().then_some(opened.commands.len()));
            opened.commands.push(simple);
        }
    }
    opened
}

impl<'a> Judge<'a> {
    fn new(prefixes: &'a [&'a [String]], line: &Line, access: Access, site: &'a Site<'a>) -> Self {
        let is_confined = site.has_sandbox && access != Access::Full;
        let plainest = |prefix: &&[String]| {
            let words: Simple = prefix.iter().cloned().map(Some).collect();
            stand_ins(&words, leads_down).into_iter().map(|words| words.into_iter().flatten().collect::<Vec<_>>())
        };
        let for_project_code = prefixes.iter().flat_map(plainest).filter(|it| is_confined && runs_project_code(it));
        Self {
            prefixes,
            for_project_code: for_project_code.collect(),
            is_confined,
            furthest_cd: furthest_cd(line, access),
            folders: Folders::new(site),
        }
    }

    fn command(&mut self, simple: &Simple, is_awaited: bool) -> Judged {
        let words = unwrapped(simple);
        let mut is_companion = known(words).is_some_and(|words| is_harmless(&words));
        if let [Some(name), arguments @ ..] = words
            && name == "cd"
        {
            is_companion =
                self.folders.change(arguments, is_awaited && words.len() == simple.len()) <= self.furthest_cd;
        }
        let in_project = |path: &str| self.folders.in_project(path);
        let readings = stand_ins(words, in_project);
        let is_for_project_code =
            self.for_project_code.iter().any(|prefix| readings.iter().any(|reading| allows(prefix, reading)));
        if is_for_project_code || is_ruled(self.prefixes, simple) {
            return Judged { need: Need::Nothing, offer: None, runs_project_code: is_for_project_code };
        }
        let need = match known(words) {
            _ if is_companion => Need::Company,
            Some(words) if uses_environment(&words, in_project) => Need::ProjectCode,
            _ => Need::OwnRule,
        };
        let plain = readings.iter().rev().filter_map(|reading| suggest(reading)).find(|it| runs_project_code(it));
        let plain = plain.filter(|_| self.is_confined);
        let runs_project_code = plain.is_some() && matches!(need, Need::OwnRule);
        Judged { need, offer: plain.or_else(|| suggest(words)), runs_project_code }
    }
}

/// The words, if all are known before the line runs.
fn known(words: &[Option<String>]) -> Option<Vec<&str>> {
    words.iter().map(Option::as_deref).collect()
}

fn is_ruled(prefixes: &[&[String]], simple: &Simple) -> bool {
    [simple, unwrapped(simple)].iter().any(|words| prefixes.iter().any(|prefix| allows(prefix, words)))
}

fn allows(prefix: &[String], words: &[Option<String>]) -> bool {
    let (Some((ruled, wanted)), Some((Some(name), arguments))) = (prefix.split_first(), words.split_first()) else {
        return false;
    };
    let Some((start, rest)) = arguments.split_at_checked(wanted.len()) else { return false };
    let options = RUNNING_OPTIONS.iter().find(|(name, _)| program(ruled) == *name);
    let runs_another = |word: &Option<String>| match (options, word) {
        (None, _) => false,
        (Some(_), None) => true,
        (Some((_, options)), Some(word)) => options.contains(&word.split('=').next().unwrap_or(word)),
    };
    same_program(ruled, name)
        && start.iter().zip(wanted).all(|(word, wanted)| word.as_ref() == Some(wanted))
        && !rest.iter().any(runs_another)
}

/// The shortest start of a command that says what it does.
fn suggest(words: &[Option<String>]) -> Option<Vec<String>> {
    let known: Vec<String> = words.iter().map_while(Clone::clone).collect();
    let skipped = match &known[..] {
        [python, option, _, ..] if is_python(program(python)) && option == "-m" => 2,
        _ => 0,
    };
    let name = program(known.get(skipped)?);
    let is_verb = |at: usize| {
        known.get(skipped + at).is_some_and(|word| {
            word.starts_with(char::is_alphabetic)
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
        })
    };
    let length = match known.get(skipped + 1).map(String::as_str) {
        // A rule for `cd` alone would cover every folder.
        None if name == "cd" => return None,
        _ if RUNNERS.contains(&name) || OPEN_ENDED.contains(&name) || is_python(name) => words.len(),
        Some("run" | "exec" | "compose" | "pip") if is_verb(2) => skipped + 3,
        Some(_) if is_verb(1) => skipped + 2,
        _ if RUNNING_OPTIONS.iter().any(|(listed, _)| *listed == name) => words.len(),
        _ => skipped + 1,
    };
    known.get(..length).map(<[String]>::to_vec).filter(|prefix| allows(prefix, words))
}
