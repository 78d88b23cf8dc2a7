//! Finds the person's global ignore file by a client's environment. The library `ignore` would go by the daemon's.
//! It runs no git, and follows no `includeIf`.

use std::path::{Path, PathBuf};

use base::policy::expand_home;
use ignore::WalkBuilder;
use serde::{Deserialize, Serialize};

use crate::io::environment::Environment;
use crate::io::files;

const LARGEST_CONFIG: u64 = 1 << 20;
/// Config files can include each other in a circle.
const MOST_CONFIGS: usize = 50;

/// The file that `core.excludesFile` names, or else git's usual one. It need not exist.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GlobalIgnore(Option<PathBuf>);

#[derive(Debug, PartialEq)]
enum Setting {
    ExcludesFile(String),
    Include(String),
}

impl GlobalIgnore {
    pub fn of(env: &Environment) -> Self {
        let user = env.user_home();
        let in_folder = |name: &str| env.git_config_folder().map(|folder| folder.join(name));
        let has_system = env.get("GIT_CONFIG_NOSYSTEM").is_none_or(|it| ["0", "false", "no", "off"].contains(&it));
        let system = has_system.then(|| PathBuf::from(env.get("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig")));
        let personal = match env.get("GIT_CONFIG_GLOBAL") {
            Some(file) => [Some(file.into()), None],
            None => [in_folder("config"), user.map(|user| user.join(".gitconfig"))],
        };
        let mut reads_left = MOST_CONFIGS;
        let mut latest_first = [system].into_iter().chain(personal).flatten().rev();
        Self(latest_first.find_map(|config| named_in(&config, user, &mut reads_left)).or_else(|| in_folder("ignore")))
    }

    /// The file, if there is one. A relative path starts from `top`, the root of the repository.
    pub fn file(&self, top: &Path) -> Option<PathBuf> {
        self.0.as_ref().map(|path| top.join(path)).filter(|file| file.is_file())
    }

    /// A walk of `folder` that honours this file beside the project's own ignore files.
    pub fn walk(&self, folder: &Path) -> WalkBuilder {
        let top = repository_root(folder).unwrap_or(folder);
        let mut walk = WalkBuilder::new(folder);
        walk.git_global(false).require_git(false).current_dir(top);
        if let Some(file) = self.file(top) {
            // Git, too, passes over a pattern that it cannot read.
            walk.add_ignore(file);
        }
        walk
    }
}

/// The nearest folder with a `.git`, from this one upwards.
pub fn repository_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// The last `core.excludesFile` in a config file and in those that it includes.
fn named_in(config: &Path, user: Option<&Path>, reads_left: &mut usize) -> Option<PathBuf> {
    *reads_left = reads_left.checked_sub(1)?;
    let bytes = files::load(config, LARGEST_CONFIG).ok()??;
    settings(&String::from_utf8_lossy(&bytes)).into_iter().rev().find_map(|setting| match setting {
        Setting::ExcludesFile(path) => Some(expand_home(&path, user)),
        Setting::Include(path) => named_in(&config.parent()?.join(expand_home(&path, user)), user, reads_left),
    })
}

fn settings(config: &str) -> Vec<Setting> {
    let mut section = String::new();
    let mut found = Vec::new();
    for mut line in config.trim_start_matches('\u{feff}').lines().map(str::trim) {
        if let Some((header, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
            section = header.to_ascii_lowercase();
            line = rest;
        }
        let Some((name, written)) = line.split_once('=') else { continue };
        match (section.as_str(), name.trim().to_ascii_lowercase().as_str()) {
            ("core", "excludesfile") => found.push(Setting::ExcludesFile(unquoted(written))),
            ("include", "path") => found.push(Setting::Include(unquoted(written))),
            _ => {}
        }
    }
    found
}

/// A value without its quotes, its escapes and the comment after it.
fn unquoted(written: &str) -> String {
    let mut value = String::new();
    let mut is_quoted = false;
    let mut characters = written.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '\\' => value.extend(characters.next()),
            '#' | ';' if !is_quoted => break,
            _ => value.push(character),
        }
    }
    value.trim().to_owned()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_the_two_settings_are_read_however_they_are_written() {
        let config = r#"
            [alias]
            excludesfile = no
            [Core] ExcludesFile = "C:\\my #1\\ignore" ; why
            # excludesfile = no
            [includeIf "gitdir:~/work/"]
            path = no
            [include]
            path=~/my lists # why
        "#;
        let expected = [Setting::ExcludesFile(r"C:\my #1\ignore".into()), Setting::Include("~/my lists".into())];
        assert_eq!(settings(config), expected);
    }

    #[test]
    fn the_config_that_git_reads_last_names_the_file() {
        let user = tempfile::tempdir().unwrap();
        let at = |name: &str| user.path().join(name);
        let named = |more: &[(&str, &str)]| {
            let usual = [("HOME", user.path().to_str().unwrap()), ("GIT_CONFIG_NOSYSTEM", "1")];
            GlobalIgnore::of(&usual.iter().chain(more).copied().collect()).0.unwrap()
        };
        assert_eq!(named(&[]), at(".config/git/ignore"));
        fs::create_dir_all(at(".config/git")).unwrap();
        fs::write(at(".config/git/config"), "[core]\nexcludesFile = ~/one").unwrap();
        assert_eq!(named(&[]), at("one"));
        fs::write(at(".gitconfig"), "[core]\nexcludesFile = ~/two\n[include]\npath = more").unwrap();
        assert_eq!(named(&[]), at("two"));
        fs::write(at("more"), "[core]\nexcludesFile = ~/three\n[include]\npath = more\npath = more").unwrap();
        assert_eq!(named(&[]), at("three"));
        assert_eq!(named(&[("GIT_CONFIG_GLOBAL", at("missing").to_str().unwrap())]), at(".config/git/ignore"));
    }
}
