//! Keeps the interpreter of a hook from taking code out of the project, which is its working folder and which the model
//! can write.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use base::policy::expand_home;

pub use crate::boundary::project_code::has_python_without_script;
use crate::boundary::project_code::with_variables;
use crate::io::environment::Environment;
use crate::io::process::programs::words;

/// uv builds the folder's project. It also starts the Python of the folder's `.venv`, unless it is given another's path.
/// A line may only mention uv, so it goes on if there is no Python to be found.
const UV: &str = "export UV_PROJECT=/ UV_PYTHON=\"$(cd / && uv python find --system ${UV_PYTHON:+\"$UV_PYTHON\"} \
    </dev/null 2>/dev/null || command -v python3 || echo /usr/bin/python3)\"; ";
/// Bun runs what the folder's `bunfig.toml` names, and takes variables from its `.env`.
const BUN: &str = "export BUN_OPTIONS=\"$BUN_OPTIONS --config=/dev/null --no-env-file\"; ";
const LONGEST_FIRST_LINE: u64 = 256;

/// The line of a hook that runs outside the sandbox, with what must come before it.
pub fn apart_from_project(line: &str, env: &Environment) -> String {
    let plain = with_variables(line, env);
    let first_lines: Vec<_> = words(&plain).filter_map(|it| first_line(&expand_home(it, env.user_home()))).collect();
    let uses = |name: &str| {
        let mut all = words(&plain).chain(first_lines.iter().flat_map(|it| words(it)));
        cfg!(unix) && all.any(|word| word.rsplit('/').next() == Some(name))
    };
    let settings = [("uv", UV), ("bun", BUN)].into_iter().filter(|(name, _)| uses(name));
    settings.map(|(_, setting)| setting).collect::<String>() + line
}

/// The line in which a script names its interpreter.
fn first_line(script: &Path) -> Option<String> {
    if !script.is_absolute() || !script.is_file() {
        return None;
    }
    let mut start = Vec::new();
    File::open(script).ok()?.take(LONGEST_FIRST_LINE).read_to_end(&mut start).ok()?;
    String::from_utf8_lossy(&start).strip_prefix("#!")?.lines().next().map(String::from)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_launcher_is_found_in_the_line_or_in_the_first_line_of_its_script() {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join("one"), "#!/usr/bin/env -S uv run --script\n").unwrap();
        std::fs::write(home.path().join("two"), "#!/bin/sh\nbun test\n").unwrap();
        let env = Environment::from_iter([("HOME", home.path().to_str().unwrap())]);
        for (line, before) in [("uv run ~/a.py", UV), (r#""$HOME/one""#, UV), ("bun ~/a.ts", BUN), ("~/two", "")] {
            assert_eq!(apart_from_project(line, &env), format!("{before}{line}"));
        }
    }
}
