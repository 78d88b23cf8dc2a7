//! Judges whether a command line runs code that the model can write. Such a line belongs in the sandbox, or editing a
//! script would be a way out of it.

mod scripts;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base::hooks::PROJECT_VARIABLE;
use base::policy::{commands, expand_home, tidied};
use regex::{Captures, Regex};

use crate::io::environment::Environment;
use crate::io::process::programs::{self, is_code};
use crate::io::process::writable;

/// These run a project's scripts, or load its plugins or a config that is code.
const PROJECT_TOOLS: &str = "npm npx pnpm pnpx yarn bun bunx deno corepack eslint prettier stylelint commitlint \
    markdownlint markdownlint-cli2 oxlint jest vitest mocha playwright vite next turbo nx lint-staged make gmake just \
    task cmake ninja bazel cargo rustc rustfmt go golangci-lint zig gradle mvn sbt dotnet swift dart flutter uv poetry \
    pdm hatch pipenv tox nox pytest unittest mypy pyright pylint flake8 bundle rake rails rubocop standardrb rspec mix \
    composer phpunit phpstan php-cs-fixer pre-commit prek lefthook overcommit husky mise direnv nix \
    nix-shell terraform terragrunt tflint tofu ansible-lint ansible-playbook docker-compose devbox webpack rollup gulp \
    grunt lerna xo cspell secretlint textlint hk pixi detect-secrets sqlfluff psalm rector lein clojure cabal meson \
    scons Rscript mage";
/// These also start a script of the person's, and are then kept apart from the project.
const LAUNCHERS: &str = "uv bun";
const SHELLS: &str = "sh bash zsh dash";
/// These run the file that their first operand names, whatever it is called. Each may have a version in its name.
const INTERPRETERS: &str = ". source sh bash zsh dash python node tsx ts-node ruby perl php";
/// These run the command that follows their own options.
const WRAPPERS: &str = "xargs env timeout nice ionice nohup setsid stdbuf flock time exec command sudo parallel asdf";
/// A script that stands in the line starts other programs with these.
const SPAWNERS: [&str; 4] = ["child_process", "subprocess", "system(", "popen("];
const FOR_PROJECT: [&str; 2] = ["$(pwd)", "$(git rev-parse --show-toplevel)"];

/// The line with `.` for the project, `~` for the home, and the value of each variable that is a plain word.
pub fn with_variables(line: &str, env: &Environment) -> String {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$(?:(\w+)|\{(\w+)(?::?-([^{}]*))?\})").expect("the pattern is valid"));
    let is_plain = |value: &&str| value.chars().all(|c| c.is_alphanumeric() || "/._-~@+".contains(c));
    let value = |found: &Captures<'_>| match found.get(1).or(found.get(2)).map_or("", |name| name.as_str()) {
        PROJECT_VARIABLE | "PWD" => ".".to_owned(),
        "HOME" => "~".to_owned(),
        name => match (env.get(name), found.get(3)) {
            (None, Some(default)) => with_variables(default.as_str(), env),
            (value, _) => value.filter(is_plain).unwrap_or(&found[0]).to_owned(),
        },
    };
    let line = FOR_PROJECT.iter().fold(line.to_owned(), |line, spelling| line.replace(spelling, "."));
    VARIABLE.replace_all(&line, value).into_owned()
}

/// Python looks for a module such as `json` in the working folder first, unless it is given a script.
pub fn has_python_without_script(line: &str) -> bool {
    let words: Vec<&str> = line.split_whitespace().collect();
    words.windows(2).any(|pair| pair[0].contains("python") && pair[1].starts_with(['-', '<']))
}

/// None stands for a word that is known only when the line runs.
type Word = Option<String>;

/// Where a line would run.
pub struct Site<'a> {
    pub root: &'a Path,
    pub cwd: &'a Path,
    pub env: &'a Environment,
}

impl Site<'_> {
    /// It goes by the line's own words, and says yes where they do not tell. What a script of the person's goes on to
    /// run is their choice.
    pub fn runs_project_code(&self, line: &str) -> bool {
        let plain = with_variables(line, self.env);
        let Some(commands) = commands(&plain) else { return true };
        let spawns = SPAWNERS.iter().any(|name| plain.contains(name));
        commands.iter().any(|words| self.is_the_projects(words))
            || programs::words(&plain).any(|word| self.names_script(word) || spawns && is_among(PROJECT_TOOLS, word))
    }

    /// It does not matter whether a file that the command would run is there: a job could make it at any moment.
    fn is_the_projects(&self, words: &[Word]) -> bool {
        let Some((program, rest)) = words.split_first() else { return false };
        let Some(program) = program else { return true };
        let path = self.env.search_path();
        let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' && program.len() > 1);
        if program.contains('/') && self.is_writable(&self.place(program)) {
            true
        } else if is_among(WRAPPERS, program) {
            self.wraps_the_projects(rest)
        } else if is_among("find", program) {
            after(rest, |word| word.starts_with("-exec")).is_some_and(|command| self.is_the_projects(command))
        } else if program == "eval" {
            rest.iter().cloned().collect::<Option<Vec<_>>>().is_none_or(|all| self.runs_project_code(&all.join(" ")))
        } else if is_among(SHELLS, program)
            && let Some([line, ..]) = after(rest, |word| word.starts_with('-') && word.ends_with('c'))
        {
            line.as_ref().is_none_or(|line| self.runs_project_code(line))
        } else if is_among(INTERPRETERS, unversioned) {
            self.interprets_the_projects(program, rest)
        } else if is_among(LAUNCHERS, program) && self.names_own_script(rest) {
            false
        } else {
            let is_only_there =
                || programs::find(program, path).is_none() && programs::passed_over(program, path).is_some();
            is_among(PROJECT_TOOLS, program) || is_only_there()
        }
    }

    /// Any word may begin the command, up to the first program that cannot be an option's value.
    fn wraps_the_projects(&self, words: &[Word]) -> bool {
        let mut may_be_value = false;
        for (at, word) in words.iter().enumerate() {
            let Some(word) = word else {
                may_be_value = false;
                continue;
            };
            if !word.starts_with('-') && !word.contains('=') {
                if self.is_the_projects(&words[at..]) {
                    return true;
                }
                let is_program = word.starts_with('~') || programs::find(word, self.env.search_path()).is_some();
                if is_program && !may_be_value {
                    return false;
                }
            }
            may_be_value = word.starts_with('-');
        }
        false
    }

    fn interprets_the_projects(&self, program: &str, words: &[Word]) -> bool {
        let is_option = |word: &&Word| word.as_ref().is_some_and(|it| it.starts_with('-'));
        let options: Vec<&String> = words.iter().take_while(is_option).flatten().collect();
        let operands = &words[options.len()..];
        let is_inline = |option: &str| !is_among(SHELLS, program) && option.ends_with(['c', 'e', 'p', 'r']);
        match (options.last().map(|it| it.as_str()), operands.first()) {
            _ if options.iter().any(|it| *it == "--test") => true,
            (Some("-m"), _) => self.is_the_projects(operands),
            (Some(option), _) if is_inline(option) && (option == "--eval" || !option.starts_with("--")) => false,
            (_, Some(script)) => script.as_ref().is_none_or(|it| self.is_writable(&self.place(it))),
            (_, None) => false,
        }
    }

    /// As in `uv run ~/hooks/check.py`.
    fn names_own_script(&self, words: &[Word]) -> bool {
        let is_own = |word: &String| {
            word.starts_with(['~', '/']) && is_code(&self.place(word)) && !self.is_writable(&self.place(word))
        };
        let leads_back = |word: &String| {
            is_among(PROJECT_TOOLS, word) || is_among("x test . --project --directory --with-editable", word)
        };
        let mut known = words.iter().flatten();
        known.find(|word| is_own(word) || leads_back(word)).is_some_and(is_own)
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

    /// Whether the model can write at an absolute path.
    pub fn is_writable(&self, file: &Path) -> bool {
        writable::around(file).is_some() || file.starts_with(self.root) && !writable::is_wide(self.root, self.env)
    }
}

/// The words behind the first that fits.
fn after(words: &[Word], fits: impl Fn(&str) -> bool) -> Option<&[Word]> {
    words.iter().position(|word| word.as_deref().is_some_and(&fits)).map(|at| &words[at + 1..])
}

fn is_among(names: &str, program: &str) -> bool {
    names.split(' ').any(|name| program.rsplit('/').next() == Some(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_runs_the_projects_code_if_it_starts_a_file_there_or_a_tool_that_loads_one() {
        let env = Environment::from_iter([("HOME", "/no-home"), ("PATH", "/usr/bin:/bin"), ("OWN", "/no-home/own")]);
        let site = Site { root: Path::new("/no-project"), cwd: Path::new("/no-project/src"), env: &env };
        for line in [
            r#""$CLAUDE_PROJECT_DIR"/.claude/hooks/check"#,
            "cd sub && sh -e check",
            "source .venv/bin/activate; ruff check",
            "jq -r .tool_input.file_path | xargs -I {} npx prettier --write {}",
            "bash -lc 'timeout 60 npm test' && ~/bin/ring.sh",
            "python3 -m pytest",
            "uv run ${CLAUDE_PROJECT_DIR}/hook.py",
            "xargs -I FILE npx prettier --write FILE",
            "env -u CI timeout -s KILL 60 npm test",
            "find . -name '*.ts' -exec npx prettier -w {} +",
            "eval 'npm test'",
            "npx tsx ~/check.ts",
            "eslint -c ~/eslint.config.js .",
            "uv run pytest ~/check.py",
            r#"node -e "require('child_process').execSync('npx tsc')""#,
            r#""$(jq -r .cwd)"/check"#,
            r#"bash "$(jq -r .tool_input.file_path)""#,
            "bash ${CLAUDE_PROJECT_DIR:-$(pwd)}/check",
            "python3.12 check",
            "python3 -m unittest",
            "node --test",
            "if [ ; then",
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
            "bun run $OWN/check.ts --project a",
            r#""${UNSET:-$HOME/.config}"/check"#,
            r#"timeout 5 echo task "$(jq -r .reason)""#,
            r#"python3 ~/check.py -m "$(date)""#,
        ] {
            assert!(!site.runs_project_code(line), "{line}");
        }
    }
}
