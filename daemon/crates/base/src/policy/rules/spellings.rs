//! The ways to write one command. Some change nothing about what runs. Others run a file of the project in the
//! program's place, and those are alike only to a rule that lets the project's code run anyway.

use std::path::Path;

use crate::policy::command::{Simple, is_listed, program};

/// These change only how a program reports, and whether it waits for a person.
const REPORTING_VARIABLES: &str = "CI NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE TERM COLUMNS LANG LC_ALL TZ \
    DEBIAN_FRONTEND GIT_TERMINAL_PROMPT PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PIP_DISABLE_PIP_VERSION_CHECK \
    PIP_NO_INPUT PIP_PROGRESS_BAR RUST_BACKTRACE RUST_LOG CARGO_TERM_COLOR";
/// These choose among the project's own code.
const PROJECT_VARIABLES: &str = "PYTHONPATH NODE_ENV DJANGO_SETTINGS_MODULE FLASK_APP DEBUG";
/// Programs, and those of their verbs, that run code from the project: a test, a build script, a plugin or a
/// `setup.py`. Without verbs, the program always can.
const PROJECT_CODE: &[(&str, &str)] = &[
    ("pytest tox nox mypy pylint flake8 uvicorn gunicorn make vitest jest mocha eslint vite", ""),
    ("pip", "install download wheel"),
    ("uv", "run sync add build"),
    ("poetry pipenv pdm", "run install add"),
    ("coverage flask pre-commit", "run"),
    ("npm pnpm yarn", "install i ci add test run"),
    ("cargo", "build check clippy test run"),
    ("playwright", "test"),
];
/// A rule with one of these is meant to run none of that code.
const INERT_OPTIONS: &str = "-h --help -V --version --dry-run --ignore-scripts --only-binary --no-build";

pub fn is_python(name: &str) -> bool {
    has_family(name, "python")
}

/// Whether it is the name alone, or with a version 3 after it.
fn has_family(name: &str, family: &str) -> bool {
    let is_minor = |minor: &str| minor.parse::<u8>().is_ok();
    name.strip_prefix(family)
        .is_some_and(|rest| matches!(rest, "" | "3") || rest.strip_prefix("3.").is_some_and(is_minor))
}

/// Whether a rule's first word stands for this program. One with a minor version stands for that version alone.
pub fn same_program(ruled: &str, name: &str) -> bool {
    match ruled {
        "pip" | "pip3" | "python" | "python3" => has_family(name, ruled.trim_end_matches('3')),
        "source" | "." => matches!(name, "source" | "."),
        _ => ruled == name,
    }
}

pub fn only_changes_reporting(name: &str, value: &str) -> bool {
    let is_word = value.chars().all(|c| c.is_ascii_alphanumeric() || "_-.,:=".contains(c));
    is_listed(REPORTING_VARIABLES, name) && is_word || is_listed("PAGER GIT_PAGER", name) && value == "cat"
}

pub fn chooses_project_code(name: &str, value: &str) -> bool {
    is_listed(PROJECT_VARIABLES, name) && value.split(':').all(leads_down)
}

/// Whether a path, by its text, stays below the folder where it starts.
pub fn leads_down(path: &str) -> bool {
    !path.starts_with(['/', '~', '-']) && !path.contains("..")
}

/// The command behind `timeout`, `nice` and their like, which run it as it is.
pub fn unwrapped(mut words: &[Option<String>]) -> &[Option<String>] {
    while let Some(length) = wrapper_length(words) {
        words = &words[length..];
    }
    words
}

fn wrapper_length(words: &[Option<String>]) -> Option<usize> {
    // No wrapper needs more, and a line of nothing but wrappers must not take quadratic time.
    let known: Vec<&str> = words.iter().take(16).map_while(Option::as_deref).collect();
    let is_number = |word: &str| word.trim_end_matches(['s', 'm', 'h']).parse::<f32>().is_ok_and(|it| it >= 0.0);
    let is_reporting =
        |word: &str| word.split_once('=').is_some_and(|(name, value)| only_changes_reporting(name, value));
    let (wrapper, mut rest) = known.split_first()?;
    loop {
        rest = match (*wrapper, rest) {
            ("timeout", ["-k" | "-s", _, rest @ ..] | ["--foreground" | "--preserve-status", rest @ ..]) => rest,
            ("timeout", [long, rest @ ..]) if long.starts_with("--signal=") || long.starts_with("--kill-after=") => {
                rest
            }
            ("nice", ["-n", level, rest @ ..]) if is_number(level) => rest,
            ("time", ["-p", rest @ ..]) | ("stdbuf", ["-oL" | "-eL" | "-o0" | "-e0", rest @ ..]) => rest,
            ("env", [variable, rest @ ..]) if is_reporting(variable) => rest,
            _ => break,
        };
    }
    let command = match (*wrapper, rest) {
        ("timeout", [limit, command @ ..]) if is_number(limit) => command,
        ("nice" | "time" | "stdbuf" | "env" | "nohup" | "command" | "exec", command) => command,
        _ => return None,
    };
    let name = command.first()?;
    let is_name = name.starts_with(|c: char| c.is_alphanumeric() || "./_".contains(c)) && !name.contains('=');
    is_name.then_some(known.len() - command.len())
}

/// The command, and then what it stands for if a file of the project may run in a program's place: `.venv/bin/pip` and
/// `python -m pip`, which takes a `pip.py` of the project, both stand for `pip`. The plainest is last.
pub fn stand_ins(words: &[Option<String>], in_project: impl Fn(&str) -> bool) -> Vec<Simple> {
    let mut found = vec![words.to_vec()];
    let Some((Some(first), arguments)) = words.split_first() else { return found };
    let is_installed =
        Path::new(first).parent().is_some_and(|folder| folder.ends_with("bin") || folder.ends_with(".bin"));
    let name = if is_installed && in_project(first) { program(first) } else { first };
    let plain = if same_program("pip", name) { "pip" } else { name };
    if plain != first {
        found.push([&[Some(plain.to_owned())], arguments].concat());
    }
    let mut arguments = arguments.iter().skip_while(|word| matches!(word.as_deref(), Some("-u" | "-B")));
    if is_python(name) && arguments.next().is_some_and(|option| option.as_deref() == Some("-m")) {
        found.push(arguments.cloned().collect());
    }
    found
}

/// Whether a rule with these words lets whoever can write in the project run any code.
pub fn runs_project_code(prefix: &[String]) -> bool {
    let words: Vec<&str> = prefix.iter().map(String::as_str).collect();
    let is_inert = words.iter().any(|word| is_listed(INERT_OPTIONS, word.split('=').next().unwrap_or(word)));
    let is_known = match words[..] {
        [] => false,
        [python] | [python, "-m", ..] if is_python(python) => true,
        [python, script, ..] if is_python(python) => script.ends_with(".py") && leads_down(script),
        ["uv", "pip"] | ["uv", "pip", "install", ..] => true,
        [name, ref rest @ ..] => PROJECT_CODE.iter().any(|(names, verbs)| {
            is_listed(names, name) && (verbs.is_empty() || rest.first().is_none_or(|verb| is_listed(verbs, verb)))
        }),
    };
    is_known && !is_inert
}
