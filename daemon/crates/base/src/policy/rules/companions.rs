//! The commands that need no rule of their own beside one that is allowed.

use super::spellings::is_python;
use crate::policy::command::program;
use crate::policy::read_only::prints_lines;

/// Whether it only prints its arguments, waits, makes the shell stricter, or trims what is piped into it.
pub fn is_harmless(words: &[&str]) -> bool {
    match *words {
        ["true" | "false" | "pwd"] | ["echo" | "sleep" | "tr", ..] => true,
        ["set", ref options @ ..] => {
            !options.is_empty() && options.iter().all(|it| matches!(*it, "pipefail" | "+e") || is_flag(it, "euxo"))
        }
        ["head" | "tail", "-n" | "-c", count] => count.parse::<i64>().is_ok(),
        ["head" | "tail" | "wc" | "sort" | "uniq" | "cat", ref flags @ ..] => {
            flags.iter().all(|flag| is_flag(flag, "clnruw"))
        }
        ["cut", "-c", _] => true,
        ["cut", range] => range.starts_with("-c"),
        ["sed", "-n", script] => prints_lines(script),
        ["grep" | "egrep", ref arguments @ ..] => searches_its_input(arguments),
        _ => false,
    }
}

fn is_flag(word: &str, letters: &str) -> bool {
    word.strip_prefix('-').is_some_and(|flags| flags.chars().all(|c| c.is_ascii_digit() || letters.contains(c)))
}

/// Whether `grep` gets one pattern and no file.
fn searches_its_input(mut arguments: &[&str]) -> bool {
    let mut patterns = 0;
    loop {
        arguments = match arguments {
            [] => return patterns == 1,
            ["-A" | "-B" | "-C" | "-m", count, rest @ ..] if count.parse::<u32>().is_ok() => rest,
            ["--line-buffered", rest @ ..] => rest,
            [flag, rest @ ..] if flag.len() > 1 && is_flag(flag, "ABCEFacimnoqvw") => rest,
            [pattern, rest @ ..] if !pattern.starts_with('-') => {
                patterns += 1;
                rest
            }
            _ => return false,
        };
    }
}

/// Whether it makes, enters or leaves a Python environment in the project. That runs files which the model can write.
pub fn uses_environment(words: &[&str], in_project: impl Fn(&str) -> bool) -> bool {
    match *words {
        ["source" | ".", script] => script.ends_with("/bin/activate") && in_project(script),
        [python, "-m", "venv", folder] => is_python(python) && in_project(folder),
        ["uv", "venv", folder] => in_project(folder),
        ["uv", "venv"] | ["deactivate"] => true,
        _ => false,
    }
}

/// Whether it runs what the config of the repository around it names.
pub fn obeys_repository(name: &str) -> bool {
    matches!(program(name), "git" | "gh" | "glab")
}
