//! Decides whether a hook belongs in the sandbox. One that runs what the model can write does, or editing a script would
//! be a way out of it.

use std::path::{Path, PathBuf};

use base::policy::{expand_home, named_words, tidied};

use super::set::Entry;
use crate::io::environment::Environment;
use crate::io::process::programs::{self, is_code};
use crate::io::process::writable;

/// These run a project's scripts, or load its plugins or a config that is code.
const PROJECT_TOOLS: &str = "npm npx pnpm pnpx yarn bun bunx deno eslint prettier stylelint jest vitest make just task \
    cargo go gradle mvn dotnet swift uv poetry pdm hatch pipenv tox nox pytest mypy pylint flake8 bundle rake rubocop \
    rspec mix composer phpunit pre-commit";
const SHELLS: &str = "sh bash zsh dash";
/// These run the file that their first operand names, whatever it is called.
const INTERPRETERS: &str = ". source sh bash zsh dash python python3 node tsx ruby perl php";
/// These run the command that follows their own options.
const WRAPPERS: &str = "xargs env timeout nice nohup time exec command";
const FOR_PROJECT: [&str; 8] = [
    "${CLAUDE_PROJECT_DIR:-.}",
    "${CLAUDE_PROJECT_DIR:-$PWD}",
    "${CLAUDE_PROJECT_DIR}",
    "$CLAUDE_PROJECT_DIR",
    "${PWD}",
    "$PWD",
    "$(pwd)",
    "$(git rev-parse --show-toplevel)",
];

pub fn wants_sandbox(entry: &Entry, root: &Path, cwd: &Path, env: &Environment) -> bool {
    entry.of_project || entry.sandbox.unwrap_or_else(|| Site { root, cwd, env }.runs_project_code(&entry.command))
}

struct Site<'a> {
    root: &'a Path,
    cwd: &'a Path,
    env: &'a Environment,
}

impl Site<'_> {
    /// It goes by the line's own words. What a script of the person's goes on to run is their choice.
    fn runs_project_code(&self, line: &str) -> bool {
        let plain = FOR_PROJECT.iter().fold(line.to_owned(), |line, spelling| line.replace(spelling, "."));
        let plain = plain.replace("${HOME}", "~").replace("$HOME", "~");
        let mut commands = named_words(&plain);
        // The last are the targets of redirects.
        commands.pop();
        commands.iter().any(|words| self.is_the_projects(words))
            || programs::words(&plain).any(|word| self.names_script(word))
    }

    /// It does not matter whether a file that the command would run is there: a job could make it at any moment.
    fn is_the_projects(&self, words: &[String]) -> bool {
        let Some((program, rest)) = words.split_first() else { return false };
        let path = self.env.search_path();
        let after = |option: &str| rest.iter().position(|word| word == option).map(|at| &rest[at + 1..]);
        if program.contains('/') && self.is_writable(&self.place(program)) {
            true
        } else if is_among(WRAPPERS, program) {
            let is_program = |word: &String| {
                !word.contains('=') && word.starts_with(|c: char| c.is_alphabetic() || "./~".contains(c))
            };
            rest.iter().position(is_program).is_some_and(|at| self.is_the_projects(&rest[at..]))
        } else if is_among(SHELLS, program)
            && let Some(at) = rest.iter().position(|it| it.starts_with('-') && it.ends_with('c'))
        {
            rest.get(at + 1).is_some_and(|line| self.runs_project_code(line))
        } else if is_among(INTERPRETERS, program) {
            let is_inline = !is_among(SHELLS, program)
                && rest.first().is_some_and(|it| it.starts_with('-') && it.ends_with(['c', 'e', 'p', 'r']));
            let script = rest.iter().find(|word| !word.starts_with('-')).filter(|_| !is_inline);
            after("-m").map_or_else(
                || script.is_some_and(|it| self.is_writable(&self.place(it))),
                |module| self.is_the_projects(module),
            )
        } else {
            let is_only_there =
                || programs::find(program, path).is_none() && programs::passed_over(program, path).is_some();
            // `uv run ~/hooks/check.py` is a way to start the person's own script.
            let is_own = |word: &String| {
                word.starts_with(['~', '/']) && is_code(&self.place(word)) && !self.is_writable(&self.place(word))
            };
            (is_among(PROJECT_TOOLS, program) || is_only_there()) && !rest.iter().any(is_own)
        }
    }

    /// Whether a word anywhere in the line is a script of the project. What stands before its first slash may be another
    /// way to say "the project".
    fn names_script(&self, word: &str) -> bool {
        let named = self.place(word);
        let below =
            word.split_once('/').filter(|(start, _)| (start.is_empty() || start.starts_with('$')) && !named.exists());
        let file = below.map_or(named, |(_, rest)| self.root.join(rest));
        word.contains(['/', '.']) && file.is_file() && is_code(&file) && self.is_writable(&file)
    }

    fn place(&self, word: &str) -> PathBuf {
        tidied(&self.cwd.join(expand_home(word, self.env.user_home())))
    }

    fn is_writable(&self, file: &Path) -> bool {
        writable::around(file).is_some() || file.starts_with(self.root) && !writable::is_wide(self.root, self.env)
    }
}

fn is_among(names: &str, program: &str) -> bool {
    names.split(' ').any(|name| program.rsplit('/').next() == Some(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_runs_the_projects_code_if_it_starts_a_file_there_or_a_tool_that_loads_one() {
        let env = Environment::from_iter([("HOME", "/no-home"), ("PATH", "/usr/bin:/bin")]);
        let site = Site { root: Path::new("/no-project"), cwd: Path::new("/no-project/src"), env: &env };
        for line in [
            r#""$CLAUDE_PROJECT_DIR"/.claude/hooks/check"#,
            "cd sub && sh -e check",
            "source .venv/bin/activate; ruff check",
            "jq -r .tool_input.file_path | xargs -I {} npx prettier --write {}",
            "bash -lc 'timeout 60 npm test' && ~/bin/ring.sh",
            "python3 -m pytest",
            "uv run ${CLAUDE_PROJECT_DIR}/hook.py",
        ] {
            assert!(site.runs_project_code(line), "{line}");
        }
        for line in [
            "grep -Eq 'npm install|src/a.py' && exit 2",
            r#"python3 "$HOME/.claude/hooks/check.py""#,
            "uv run ~/.claude/hooks/check.py",
            "python3 -c 'import json'",
            "node -e 'process.exit(0)'",
            r#"jq -c . >> "$CLAUDE_PROJECT_DIR/calls.log""#,
            "jq -r .tool_input.file_path | xargs gofmt -w",
        ] {
            assert!(!site.runs_project_code(line), "{line}");
        }
    }
}
