//! Finds what git needs from outside the project to behave in the sandbox as it does for the person: the config files
//! with all that they include, and the files, hooks and scripts that those name. Every include is followed whatever its
//! condition, which git then judges for itself.

mod config;
mod draft;
mod scripts;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use base::policy::{Resolved, Zone, expand_home, real_path};

pub use self::config::Reader;
use self::config::{Parsed, Setting};
pub use self::draft::ConfigDraft;
use super::Limits;
use crate::io::environment::Environment;
use crate::io::process::programs::{is_program, words};

/// Git gives up on includes at this depth.
const DEEPEST: usize = 10;
/// A file that a repository includes is shown only if it has one of these sections.
const USUAL_SECTIONS: &[&str] = &["user", "author", "committer", "core", "commit", "alias", "include", "includeif"];
/// Any other file that a repository names is shown only if it has one of these in its name.
const USUAL_NAMES: &[&str] = &["ignore", "exclude", "attributes", "gitmessage", "commit"];

/// Paths are absolute, and spelled as git will ask for them.
#[derive(Default)]
pub struct Needs {
    /// Each config file's text without its credentials.
    pub configs: BTreeMap<PathBuf, String>,
    pub lent: BTreeSet<PathBuf>,
    /// The real paths of credential stores.
    pub hidden: BTreeSet<PathBuf>,
    /// The real paths of the hooks, their folders and the included config files that lie where commands can write.
    pub hooks: BTreeSet<PathBuf>,
    /// The person's `http.proxy`.
    pub proxy: Option<url::Url>,
}

/// Who names a path. A repository may be a stranger's, and must not be able to call up the person's files.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Person,
    Repository,
}

struct Search<'a> {
    reader: &'a Reader,
    limits: &'a Limits,
    env: &'a Environment,
    needs: Needs,
}

pub fn needs(reader: &Reader, limits: &Limits, env: &Environment) -> Needs {
    let mut search = Search { reader, limits, env, needs: Needs::default() };
    search.personal();
    if let Some(git) = &limits.paths.project.git {
        search.config(&git.common.join("config"), Source::Repository, 0);
        search.config(&git.own.join("config.worktree"), Source::Repository, 0);
        search.guard_hooks(&git.common.join("hooks"));
        search.hooks(&git.common.join("hooks"), Source::Repository);
    }
    search.needs
}

impl Search<'_> {
    fn personal(&mut self) {
        let env = self.env;
        let in_home = |name: &str| env.user_home().map(|user| user.join(name));
        let named = |name: &str| env.get(name).map(PathBuf::from);
        let xdg = env.git_config_folder();
        let in_xdg = |name: &str| xdg.as_ref().map(|folder| folder.join(name));
        let installed = config::program(env).and_then(|git| Some(git.parent()?.parent()?.join("etc/gitconfig")));
        let system = [Some("/etc/gitconfig".into()), installed, named("GIT_CONFIG_SYSTEM")];
        let global = [in_xdg("config"), in_home(".gitconfig"), named("GIT_CONFIG_GLOBAL")];
        for file in system.into_iter().chain(global).flatten() {
            self.config(&file, Source::Person, 0);
        }
        for path in [in_xdg("ignore"), in_xdg("attributes"), named("GIT_TEMPLATE_DIR")].into_iter().flatten() {
            self.lend(&path, Source::Person);
        }
        self.needs.hidden.extend(in_xdg("credentials").map(|file| real_path(&file)));
        let count = env.get("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0_u16);
        for index in 0..count {
            let value = env.get(&format!("GIT_CONFIG_VALUE_{index}"));
            if let Some(setting) = env.get(&format!("GIT_CONFIG_KEY_{index}")).and_then(|key| Setting::new(key, value))
            {
                self.setting(&setting, Path::new(""), Source::Person, 0);
            }
        }
    }

    fn config(&mut self, file: &Path, source: Source, depth: usize) {
        if depth > DEEPEST || self.needs.configs.contains_key(file) {
            return;
        }
        let Some(real) = self.reach(file, source) else { return };
        let Some(parsed) = self.reader.read(&real, self.env) else { return };
        let settings = if let Parsed::Settings(settings) = &*parsed { settings.as_slice() } else { &[] };
        let is_usual = settings.iter().any(|setting| USUAL_SECTIONS.contains(&setting.section.as_str()));
        if source == Source::Repository && !is_usual {
            return;
        }
        self.needs.configs.insert(file.to_owned(), parsed.without_credentials());
        let source = if self.is_writable(&real) { Source::Repository } else { source };
        for setting in settings {
            self.setting(setting, file.parent().unwrap_or(file), source, depth);
        }
    }

    /// `folder` holds the file that the setting is in.
    fn setting(&mut self, setting: &Setting, folder: &Path, source: Source, depth: usize) {
        let Some(value) = &setting.value else { return };
        let user = self.env.user_home();
        let path = expand_home(value, user);
        match (setting.section.as_str(), setting.name.as_str()) {
            ("include" | "includeif", "path") => {
                let file = folder.join(path);
                self.guard_included(&file);
                self.config(&file, source, depth + 1);
            }
            ("extensions", "worktreeconfig") if value != "false" => self.hold_worktree_configs(),
            ("http", "proxy") if source == Source::Person && setting.subsection.is_none() => {
                self.needs.proxy = base::registries::proxy_address(value);
            }
            ("core", "hookspath") => {
                self.guard_hooks(&self.limits.paths.project.root.join(&path));
                self.hooks(&path, source);
            }
            ("core", "excludesfile" | "attributesfile")
            | ("commit", "template")
            | ("init", "templatedir")
            | ("blame", "ignorerevsfile")
            | ("diff", "orderfile")
            | ("mailmap", "file")
            | ("gpg", "allowedsignersfile" | "revocationfile")
            | ("http", "sslcainfo" | "sslcapath") => {
                let is_usual = path.is_file() && has_in_name(&path, USUAL_NAMES);
                if source == Source::Person || is_usual {
                    self.lend(&path, source);
                }
            }
            ("credential", "helper") | ("http", "cookiefile" | "sslkey") if source == Source::Person => {
                let files = words(value).map(|word| expand_home(word, user));
                let stores = files.filter(|file| file.is_absolute() && file.is_file() && !is_program(file));
                self.needs.hidden.extend(stores.map(|file| real_path(&file)));
            }
            ("alias", _)
            | ("filter", "clean" | "smudge" | "process")
            | ("diff", "textconv" | "command" | "external")
            | ("merge", "driver")
            | ("hook" | "trailer", "command" | "cmd")
            | ("secrets", "providers")
                if source == Source::Person =>
            {
                self.named_in(value, None, source, 0);
            }
            _ => {}
        }
    }

    /// Such a file can name programs, as the config that includes it can. It may be a link.
    fn guard_included(&mut self, file: &Path) {
        let Some((folder, name)) = file.parent().zip(file.file_name()).filter(|_| file.is_absolute()) else { return };
        for place in [real_path(folder).join(name), real_path(file)] {
            if self.is_writable(&place) && !place.is_dir() {
                self.needs.hooks.insert(place);
            }
        }
    }

    /// Git reads these files once they exist, and only what exists can be protected. An empty one changes nothing.
    fn hold_worktree_configs(&self) {
        for folder in self.limits.paths.project.git.iter().flat_map(|git| [&git.common, &git.own]) {
            // If it is there already, or the daemon cannot make it, then neither can a command.
            std::fs::File::create_new(folder.join("config.worktree")).ok();
        }
    }

    /// Gives the real path if it is now lent.
    fn lend(&mut self, path: &Path, source: Source) -> Option<PathBuf> {
        let real = self.reach(path, source)?;
        self.needs.lent.insert(path.to_owned());
        Some(real)
    }

    /// The real path of something that exists, unless a command could have laid the way to it.
    fn reach(&self, path: &Path, source: Source) -> Option<PathBuf> {
        if !path.is_absolute() || !path.exists() {
            return None;
        }
        let Resolved { links, end } = Resolved::of(path);
        let is_shut = source == Source::Repository && self.limits.paths.zone(&end) == Zone::Hidden;
        (!is_shut && !links.iter().any(|link| self.is_writable(link))).then_some(end)
    }

    /// Whether this session's commands can change what is at a real path.
    fn is_writable(&self, real: &Path) -> bool {
        let git = self.limits.paths.project.git.as_ref();
        let is_hook = git.is_some_and(|git| real.starts_with(git.common.join("hooks")));
        !is_hook && self.limits.all_writable().any(|folder| real.starts_with(folder))
    }
}

fn has_in_name(path: &Path, parts: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    parts.iter().any(|part| name.contains(part))
}
