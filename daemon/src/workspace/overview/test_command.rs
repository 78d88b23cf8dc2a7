//! Tells from a folder's own files how its tests are run.

use std::path::{Path, PathBuf};

use serde_json::Value;

/// A file whose presence says it all, and the command.
const MARKERS: &[(&str, &str)] = &[
    ("Cargo.toml", "cargo test"),
    ("go.mod", "go test ./..."),
    ("gradlew", "./gradlew test"),
    ("mvnw", "./mvnw test"),
    ("mix.exs", "mix test"),
    ("deno.json", "deno test"),
    ("Package.swift", "swift test"),
    ("build.zig", "zig build test"),
    (".rspec", "bundle exec rspec"),
    ("phpunit.xml", "vendor/bin/phpunit"),
    ("phpunit.xml.dist", "vendor/bin/phpunit"),
];
/// These count only where there is nothing else, as a wrapper does the same.
const LESSER_MARKERS: &[(&str, &str)] =
    &[("pom.xml", "mvn test"), ("build.gradle", "gradle test"), ("build.gradle.kts", "gradle test")];
const NODE_LOCKS: &[(&str, &str)] =
    &[("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun run"), ("bun.lockb", "bun run")];
const LONGEST_SCRIPT: usize = 60;
const PYTHON_FILES: &[&str] = &["pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", "setup.py", "requirements.txt"];

pub struct TestCommand {
    pub line: String,
    /// What the line runs, if it is short enough to quote.
    pub script: Option<Script>,
}

pub struct Script {
    pub text: String,
    pub file: PathBuf,
}

impl TestCommand {
    /// As in `npm test (vitest run)`.
    pub fn shown(&self) -> String {
        self.script.as_ref().map_or_else(|| self.line.clone(), |script| format!("{} ({})", self.line, script.text))
    }
}

pub struct Folder<'a> {
    pub path: &'a Path,
    /// A workspace's lock file lies here.
    pub project: &'a Path,
    pub may_read: &'a dyn Fn(&Path) -> bool,
}

/// The likeliest command for a folder's tests, as it is typed there.
pub fn test_command(path: &Path, project: &Path) -> Option<String> {
    let folder = Folder { path, project, may_read: &|_| true };
    folder.test_commands().into_iter().next().map(|test| test.line)
}

impl Folder<'_> {
    /// The likeliest first.
    pub fn test_commands(&self) -> Vec<TestCommand> {
        let marked = |markers: &[(&str, &str)]| -> Vec<String> {
            markers.iter().filter(|(file, _)| self.has(file)).map(|(_, line)| line.to_string()).collect()
        };
        let mut lines = marked(MARKERS);
        lines.extend(self.python());
        if lines.is_empty() {
            lines = marked(LESSER_MARKERS);
        }
        lines.extend(self.recipe("Makefile", "make").or_else(|| self.recipe("justfile", "just")));
        lines.dedup();
        self.node().into_iter().chain(lines.into_iter().map(|line| TestCommand { line, script: None })).collect()
    }

    fn has(&self, name: &str) -> bool {
        self.path.join(name).exists()
    }

    fn text(&self, name: &str) -> Option<String> {
        let path = self.path.join(name);
        (path.is_file() && (self.may_read)(&path)).then(|| base::text::read(&path).ok().flatten()).flatten()
    }

    fn node(&self) -> Option<TestCommand> {
        let package: Value = serde_json::from_str(&self.text("package.json")?).ok()?;
        // `npm init` writes a script that only says so.
        let script = package["scripts"]["test"].as_str().filter(|script| !script.contains("no test specified"))?;
        let locked = NODE_LOCKS.iter().find(|(lock, _)| self.has(lock) || self.project.join(lock).exists());
        let manager = locked.map_or("npm", |(_, manager)| manager);
        // A long script is left out whole, as a secret that is cut in two can no longer be masked.
        let is_short = script.len() <= LONGEST_SCRIPT && !script.contains('\n');
        let script = is_short.then(|| Script { text: script.into(), file: self.path.join("package.json") });
        Some(TestCommand { line: format!("{manager} test"), script })
    }

    fn python(&self) -> Option<String> {
        if !PYTHON_FILES.iter().any(|file| self.has(file)) && !self.has("conftest.py") && !self.has("manage.py") {
            return None;
        }
        let environment = [".venv", "venv"].into_iter().find(|name| self.has(&format!("{name}/bin/python")));
        let python = match environment {
            Some(name) => format!("{name}/bin/python"),
            None if self.has("uv.lock") => "uv run python".into(),
            None if self.has("poetry.lock") => "poetry run python".into(),
            None => "python3".into(),
        };
        let uses_pytest = self.has("conftest.py")
            || self.has("tests/conftest.py")
            || environment.is_some_and(|name| self.has(&format!("{name}/bin/pytest")))
            || PYTHON_FILES.iter().any(|file| self.text(file).is_some_and(|text| text.contains("pytest")));
        match uses_pytest {
            true => Some(format!("{python} -m pytest")),
            false if self.has("manage.py") => Some(format!("{python} manage.py test")),
            false => (self.has("tests") || self.has("test")).then(|| format!("{python} -m unittest")),
        }
    }

    fn recipe(&self, file: &str, program: &str) -> Option<String> {
        let text = self.text(file)?;
        let has = |name: &&str| {
            text.lines().any(|line| line.split_once(':').is_some_and(|(rule, _)| rule.trim_end() == *name))
        };
        ["test", "check"].into_iter().find(has).map(|name| format!("{program} {name}"))
    }
}
