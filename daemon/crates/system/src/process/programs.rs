//! Finds programs to run outside the sandbox. None comes from a place that the model can write, and nor does what it
//! goes on to start or load by the usual variables.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use base::policy::expand_home;

use super::writable;
use crate::environment::Environment;

/// Variables that list where code is looked for, or name a file of it.
const CODE_VARIABLES: &str = "PATH LD_LIBRARY_PATH LD_PRELOAD LD_AUDIT GCONV_PATH DYLD_LIBRARY_PATH \
    DYLD_FALLBACK_LIBRARY_PATH DYLD_FRAMEWORK_PATH DYLD_INSERT_LIBRARIES BASH_ENV ENV ZDOTDIR GIT_EXEC_PATH \
    PYTHONPATH PYTHONHOME PYTHONUSERBASE VIRTUAL_ENV CONDA_PREFIX NODE_PATH PERL5LIB PERLLIB RUBYLIB GEM_HOME GEM_PATH \
    BUNDLE_GEMFILE CLASSPATH JAVA_HOME";
/// Variables with an interpreter's options, which can name a file to load.
const OPTION_VARIABLES: &str = "NODE_OPTIONS RUBYOPT PERL5OPT JAVA_TOOL_OPTIONS";
const SCRIPT_ENDINGS: &[&str] = &["js", "mjs", "cjs", "ts", "py", "rb", "pl", "php", "sh", "bash", "ps1", "jar"];
/// Where the system's programs are when the `PATH` has nothing left. An empty one would mean the current folder.
pub const SYSTEM_PATH: &str = if cfg!(windows) { r"C:\Windows\System32" } else { "/usr/bin:/bin" };

/// Looks a program up in the folders of `path`, passing over what a project or a command could have supplied.
pub fn find(program: &str, path: &str) -> Option<PathBuf> {
    candidates(program, path).find(|file| writable_source(file, path).is_none())
}

/// The programs of this name in the absolute folders of `path`.
pub fn candidates(program: &str, path: &str) -> impl Iterator<Item = PathBuf> {
    let folders = std::env::join_paths(std::env::split_paths(path).filter(|folder| folder.is_absolute()));
    which::which_in_global(program, folders.ok()).into_iter().flatten()
}

/// Why the first program of this name is passed over, if it is.
pub fn passed_over(program: &str, path: &str) -> Option<String> {
    objection(&candidates(program, path).next()?, path)
}

/// Why this file must not be run, if it must not.
pub fn objection(file: &Path, path: &str) -> Option<String> {
    let place = writable_source(file, path)?;
    Some(format!("{} comes from {}, which the agent's commands can write", file.display(), place.display()))
}

/// The same for a program or a script that a word of a command line names by its full path.
pub fn objection_to_word(word: &str, env: &Environment) -> Option<String> {
    let file = expand_home(word, env.user_home());
    objection(Some(&file).filter(|file| file.is_absolute() && is_code(file))?, env.search_path())
}

/// Whether a file is a program, or is named like a script.
pub fn is_code(file: &Path) -> bool {
    let is_script = file.extension().is_some_and(|ending| SCRIPT_ENDINGS.iter().any(|known| ending == *known));
    is_script || cfg!(unix) && is_program(file)
}

/// The same for any word of a line that a shell will run, which looks names up without following their links.
pub fn objection_to_line(line: &str, env: &Environment) -> Option<String> {
    let env = guarded(env);
    let line = line.replace("${HOME}", "~").replace("$HOME", "~");
    let mut words = words(&line);
    words.find_map(|word| objection_to_word(word, &env).or_else(|| passed_over(word, env.get("PATH")?)))
}

/// The names and paths in a piece of shell or any other script, without regard to its grammar.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"'`;&|<>()=,!".contains(c)).filter(|word| !word.is_empty())
}

/// The writable place that a program or its interpreter comes from.
fn writable_source(file: &Path, path: &str) -> Option<PathBuf> {
    writable::around(file).or_else(|| writable::around(&interpreter(file, path)?))
}

/// What the first line of a script would start.
fn interpreter(script: &Path, path: &str) -> Option<PathBuf> {
    let mut line = String::new();
    BufReader::new(File::open(script).ok()?.take(256)).read_line(&mut line).ok()?;
    let mut words = line.strip_prefix("#!")?.split_whitespace();
    let first = Path::new(words.next()?);
    if !first.ends_with("env") {
        return Some(first.to_owned());
    }
    let name = words.find(|word| !word.starts_with('-') && !word.contains('='))?;
    candidates(name, &safe_entries(path)?).next()
}

pub fn is_program(file: &Path) -> bool {
    let Ok(found) = file.metadata() else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&found) & 0o111 == 0 {
        return false;
    }
    found.is_file()
}

/// The environment less each entry that would have a program take code from a writable or a relative place.
pub fn guarded(env: &Environment) -> Environment {
    let is_among = |names: &str, name: &str| names.split(' ').any(|known| known.eq_ignore_ascii_case(name));
    let is_writable = |word: &str| {
        let file = Path::new(word.trim_start_matches("file://"));
        file.is_absolute() && writable::around(file).is_some()
    };
    let guard = |name: &str, value: &str| match name {
        _ if name.eq_ignore_ascii_case("PATH") => Some(safe_entries(value).unwrap_or_else(|| SYSTEM_PATH.into())),
        // `ENV=production` names no file, and a library may be named without a folder.
        "ENV" | "LD_PRELOAD" if !value.contains('/') => Some(value.to_owned()),
        _ if is_among(CODE_VARIABLES, name) => safe_entries(value),
        _ if is_among(OPTION_VARIABLES, name) && words(value).any(is_writable) => None,
        _ => Some(value.to_owned()),
    };
    env.iter().filter_map(|(name, value)| Some((name, guard(name, value)?))).collect()
}

fn safe_entries(list: &str) -> Option<String> {
    let safe = std::env::split_paths(list).filter(|entry| entry.is_absolute() && writable::around(entry).is_none());
    std::env::join_paths(safe).ok()?.into_string().ok().filter(|list| !list.is_empty())
}
