//! Knows where each package manager keeps its settings.

use std::path::{Path, PathBuf};

use super::tools::Tool;
use crate::policy::expand_home;

/// In the project's root.
pub const PROJECT_FILES: &[(Tool, &str)] = &[
    (Tool::Npm, ".npmrc"),
    (Tool::Pnpm, "pnpm-workspace.yaml"),
    (Tool::ClassicYarn, ".yarnrc"),
    (Tool::Yarn, ".yarnrc.yml"),
    (Tool::Bun, "bunfig.toml"),
    (Tool::Pip, "pip.conf"),
    (Tool::Pip, ".venv/pip.conf"),
    (Tool::Requirements, "requirements.txt"),
    (Tool::Requirements, "requirements-dev.txt"),
    (Tool::Uv, "uv.toml"),
    (Tool::Poetry, "poetry.toml"),
    (Tool::Pyproject, "pyproject.toml"),
    (Tool::Pipenv, "Pipfile"),
    (Tool::Conda, ".condarc"),
    (Tool::Conda, "environment.yml"),
    (Tool::Cargo, ".cargo/config.toml"),
    (Tool::Cargo, ".cargo/config"),
    (Tool::Maven, "pom.xml"),
    (Tool::Maven, ".mvn/settings.xml"),
];

const NPM_SYSTEM_FILES: [&str; 4] = ["etc/npmrc", "usr/etc/npmrc", "usr/local/etc/npmrc", "opt/homebrew/etc/npmrc"];
const PIP_FILE: &str = if cfg!(windows) { "pip/pip.ini" } else { "pip/pip.conf" };

pub struct Places<'a> {
    pub variables: &'a [(&'a str, &'a str)],
    pub user: Option<&'a Path>,
    /// The folder that holds `etc`.
    pub system: &'a Path,
}

impl<'a> Places<'a> {
    pub fn variable(&self, name: &str) -> Option<&'a str> {
        self.variables.iter().find(|(other, value)| *other == name && !value.is_empty()).map(|(_, value)| *value)
    }

    /// The person's files and the system's, whether or not they exist. Of one tool's files, the one that wins is first.
    pub fn personal_files(&self) -> Vec<(Tool, PathBuf)> {
        let yarn = self.variable("YARN_RC_FILENAME").unwrap_or(".yarnrc.yml");
        let poetry = self.named("POETRY_CONFIG_DIR").or_else(|| self.application("pypoetry"));
        let cargo = self.named("CARGO_HOME").or_else(|| self.home(".cargo"));
        let gradle = self.named("GRADLE_USER_HOME").or_else(|| self.home(".gradle"));
        let all = [
            (Tool::Npm, self.npm()),
            (Tool::Pnpm, vec![self.pnpm("config.yaml")]),
            (Tool::ClassicYarn, vec![self.home(".yarnrc")]),
            (Tool::Yarn, vec![self.home(yarn)]),
            (Tool::Bun, vec![self.below("XDG_CONFIG_HOME", ".bunfig.toml"), self.home(".bunfig.toml")]),
            (Tool::Pip, self.pip()),
            (Tool::Uv, self.uv()),
            (Tool::Poetry, vec![poetry.map(|folder| folder.join("config.toml"))]),
            (Tool::Conda, self.conda()),
            (Tool::Cargo, ["config", "config.toml"].map(|name| Some(cargo.as_ref()?.join(name))).into()),
            (Tool::Maven, self.maven()),
            (Tool::Gradle, vec![gradle.map(|folder| folder.join("gradle.properties"))]),
            (Tool::Go, vec![self.named("GOENV").or_else(|| self.go())]),
            (Tool::Gem, vec![self.home(".gemrc"), self.config("gem/gemrc")]),
        ];
        all.into_iter().flat_map(|(tool, files)| files.into_iter().flatten().map(move |file| (tool, file))).collect()
    }

    fn npm(&self) -> Vec<Option<PathBuf>> {
        // To npm, the case of a variable's name does not count.
        let named = |name: &str| self.named(name).or_else(|| self.named(&name.to_uppercase()));
        let mut files = vec![named("npm_config_userconfig").or_else(|| self.home(".npmrc")), self.pnpm("rc")];
        let in_prefix = || Some(named("npm_config_prefix")?.join("etc/npmrc"));
        match named("npm_config_globalconfig").or_else(in_prefix) {
            Some(global) => files.push(Some(global)),
            None => {
                files.extend([self.below("NVM_BIN", "../etc/npmrc"), self.below("APPDATA", "npm/etc/npmrc")]);
                files.extend(NPM_SYSTEM_FILES.map(|file| self.of_system(file)));
            }
        }
        files
    }

    fn pnpm(&self, name: &str) -> Option<PathBuf> {
        let folder = self.below("XDG_CONFIG_HOME", "pnpm").or_else(|| match std::env::consts::OS {
            "macos" => self.home("Library/Preferences/pnpm"),
            "windows" => self.below("LOCALAPPDATA", "pnpm/config"),
            _ => self.home(".config/pnpm"),
        });
        Some(folder?.join(name))
    }

    fn pip(&self) -> Vec<Option<PathBuf>> {
        let named = self.named("PIP_CONFIG_FILE");
        if named.as_ref().is_some_and(|file| file == Path::new("/dev/null")) {
            return Vec::new();
        }
        let replaces_own = named.as_ref().is_some_and(|file| file.exists());
        let mut files = vec![named, self.below("VIRTUAL_ENV", "pip.conf"), self.below("CONDA_PREFIX", "pip.conf")];
        if !replaces_own {
            files.push(self.home("Library/Application Support/pip/pip.conf").filter(|_| cfg!(target_os = "macos")));
            files.extend([self.config(PIP_FILE), self.home(".pip/pip.conf")]);
        }
        files.push(self.of_system("Library/Application Support/pip/pip.conf").filter(|_| cfg!(target_os = "macos")));
        files.push(self.of_system("etc/pip.conf"));
        files.extend(self.shared_config(PIP_FILE));
        files
    }

    fn uv(&self) -> Vec<Option<PathBuf>> {
        match (self.named("UV_CONFIG_FILE"), self.variable("UV_NO_CONFIG")) {
            (Some(named), _) => vec![Some(named)],
            (None, Some("1" | "true")) => Vec::new(),
            (None, _) => {
                let usual = [self.config("uv/uv.toml"), self.of_system("etc/uv/uv.toml")];
                usual.into_iter().chain(self.shared_config("uv/uv.toml")).collect()
            }
        }
    }

    fn conda(&self) -> Vec<Option<PathBuf>> {
        let installed = self.named("CONDA_EXE").and_then(|program| Some(program.parent()?.parent()?.join(".condarc")));
        vec![
            self.named("CONDARC"),
            self.named("MAMBARC"),
            self.below("CONDA_PREFIX", ".condarc"),
            self.home(".condarc"),
            self.home(".mambarc"),
            self.home(".conda/.condarc"),
            self.home(".conda/condarc"),
            self.config("conda/.condarc"),
            self.config("conda/condarc"),
            installed,
            self.below("MAMBA_ROOT_PREFIX", ".condarc"),
            self.of_system("etc/conda/.condarc"),
            self.of_system("etc/conda/condarc"),
        ]
    }

    fn maven(&self) -> Vec<Option<PathBuf>> {
        let arguments: Vec<&str> = self.variable("MAVEN_ARGS").unwrap_or_default().split([' ', '=']).collect();
        let named = |options: [&str; 2]| {
            let pair = arguments.windows(2).find(|pair| options.contains(&pair[0]))?;
            Some(expand_home(pair[1], self.user))
        };
        let installed = self.named("MAVEN_HOME").or_else(|| self.named("M2_HOME"));
        let installed = installed.map(|folder| folder.join("conf/settings.xml"));
        vec![
            named(["-s", "--settings"]).or_else(|| self.home(".m2/settings.xml")),
            named(["-gs", "--global-settings"]).or(installed).or_else(|| self.of_system("etc/maven/settings.xml")),
        ]
    }

    fn go(&self) -> Option<PathBuf> {
        if cfg!(target_os = "macos") { self.home("Library/Application Support/go/env") } else { self.config("go/env") }
    }

    fn named(&self, variable: &str) -> Option<PathBuf> {
        self.variable(variable).map(|path| expand_home(path, self.user))
    }

    fn below(&self, variable: &str, path: &str) -> Option<PathBuf> {
        Some(self.named(variable)?.join(path))
    }

    fn home(&self, path: &str) -> Option<PathBuf> {
        Some(self.user?.join(path))
    }

    fn of_system(&self, path: &str) -> Option<PathBuf> {
        cfg!(unix).then(|| self.system.join(path))
    }

    /// For the tools that use `~/.config` on macOS too.
    fn config(&self, path: &str) -> Option<PathBuf> {
        let folder = self.named(if cfg!(windows) { "APPDATA" } else { "XDG_CONFIG_HOME" });
        Some(folder.or_else(|| self.home(".config"))?.join(path))
    }

    /// For those that follow macOS's custom there.
    fn application(&self, path: &str) -> Option<PathBuf> {
        let on_macos = self.home("Library/Application Support").filter(|_| cfg!(target_os = "macos"));
        on_macos.map(|folder| folder.join(path)).filter(|it| it.exists()).or_else(|| self.config(path))
    }

    fn shared_config(&self, path: &str) -> Vec<Option<PathBuf>> {
        match self.variable(if cfg!(windows) { "PROGRAMDATA" } else { "XDG_CONFIG_DIRS" }) {
            Some(folders) => std::env::split_paths(folders).map(|folder| Some(folder.join(path))).collect(),
            None => vec![self.of_system("etc/xdg").map(|folder| folder.join(path))],
        }
    }
}
