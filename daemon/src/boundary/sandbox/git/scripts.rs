//! Finds the hooks, and what hooks and aliases go on to run. A hook that misses its scanner or its rules often lets the
//! commit pass in silence. Scripts are only searched for paths, so one that is put together at run time is not found.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base::policy::{expand_home, real_path};
use regex::{Captures, Regex};

use super::{Search, Source, has_in_name};
use crate::boundary::sandbox::native::SYSTEM;
use crate::io::files;
use crate::io::process::programs::{is_program, words};

/// How many scripts deep a hook is followed.
const DEEPEST: usize = 3;
const LARGEST: u64 = 128 << 10;
/// A folder that a repository names is taken for one of hooks only if it has one of these.
const USUAL_HOOKS: &[&str] = &["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-push"];
/// A script may also name a file of tokens. So a file that is no program is lent only if its path has one of these,
/// and its name has none of the next.
const RULE_FILES: &[&str] = &["git", "hook", "pre-commit", "pattern", "rule", "ignore", "scan", "talisman"];
const KEY_FILES: &[&str] = &["token", "credential", "passw", "auth", "key", "env", "cookie", "github", "gitlab"];

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\$(?:(\w+)|\{(\w+)(?::-([^}]*))?\})("/)?"#).expect("a fixed pattern"));

impl Search<'_> {
    /// Notes a folder of hooks and where its links lead. Of a folder that is worked on as a whole, only the hooks count.
    pub(super) fn guard_hooks(&mut self, folder: &Path) {
        let is_worked_on = |place: &Path| self.limits.all_writable().any(|it| it.starts_with(place));
        let folder = real_path(folder);
        let mut places = Vec::from_iter(USUAL_HOOKS.iter().map(|name| folder.join(name)));
        if !is_worked_on(&folder) {
            places = files::list(&folder).into_iter().filter(|hook| hook.is_symlink()).chain([folder]).collect();
        }
        let places = places.iter().map(|place| real_path(place));
        let guarded: Vec<PathBuf> = places.filter(|place| self.is_writable(place) && !is_worked_on(place)).collect();
        self.needs.hooks.extend(guarded);
    }

    pub(super) fn hooks(&mut self, folder: &Path, source: Source) {
        let is_usual = || USUAL_HOOKS.iter().any(|name| folder.join(name).exists());
        if source == Source::Repository && !is_usual() || self.lend(folder, source).is_none() {
            return;
        }
        // A hook often runs all that is in a folder such as `pre-commit.d`.
        let walk = ignore::WalkBuilder::new(folder).standard_filters(false).max_depth(Some(2)).build();
        for hook in walk.flatten().map(ignore::DirEntry::into_path) {
            if hook.extension().is_none_or(|ending| ending != "sample") && is_program(&hook) {
                self.script(&hook, source, 0);
            }
        }
    }

    fn script(&mut self, file: &Path, source: Source, depth: usize) {
        if self.needs.lent.contains(file) {
            return;
        }
        let Some(real) = self.lend(file, source).filter(|real| depth < DEEPEST && !self.is_writable(real)) else {
            return;
        };
        let is_small = real.metadata().is_ok_and(|found| found.len() <= LARGEST);
        if is_small && let Ok(text) = std::fs::read_to_string(&real) {
            self.named_in(&text, Some(file), source, depth + 1);
        }
    }

    /// Lends the programs and rule files that a command line, or the text of `script`, names.
    pub(super) fn named_in(&mut self, text: &str, script: Option<&Path>, source: Source, depth: usize) {
        let env = self.env;
        let Some(user) = env.user_home() else { return };
        let lines: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
        let text = self.expand(&lines.join("\n"));
        let beside = script.into_iter().flat_map(|file| [Some(file.to_owned()), dunce::canonicalize(file).ok()]);
        let beside: BTreeSet<PathBuf> = beside.filter_map(|file| Some(file?.parent()?.to_owned())).collect();
        let on_path = std::env::split_paths(env.search_path());
        let on_path: Vec<PathBuf> = on_path.filter(|folder| folder.starts_with(user)).collect();
        for word in words(&text).collect::<BTreeSet<_>>() {
            let files: Vec<PathBuf> = match word.split_once('/') {
                // The folders on the path are there already, but not where their links lead.
                None => on_path.iter().map(|folder| folder.join(word)).filter(|file| file.is_symlink()).collect(),
                // What follows `$(dirname "$0")` or a variable of the script's own is likely to start at its folder.
                Some((_, rest)) => {
                    beside.iter().map(|at| at.join(rest)).chain([expand_home(word, Some(user))]).collect()
                }
            };
            for file in files.iter().filter(|file| file.is_absolute() && file.is_file()) {
                let is_personal = !SYSTEM.iter().any(|folder| file.starts_with(folder));
                if is_personal && (is_program(file) || source == Source::Person && is_rule_file(file, user)) {
                    self.script(file, source, depth);
                }
            }
        }
    }

    /// Fills in the variables that the command will have.
    fn expand(&self, text: &str) -> String {
        let fill = |found: &Captures<'_>| {
            let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
            let default = || Some(self.expand(found.get(3)?.as_str()));
            let value = self.env.get(name).map(String::from).or_else(default).unwrap_or_else(|| "_".into());
            if found.get(4).is_some() { value + "/" } else { value }
        };
        VARIABLE.replace_all(text, fill).into_owned()
    }
}

fn is_rule_file(file: &Path, user: &Path) -> bool {
    let below = file.strip_prefix(user).unwrap_or(file);
    // Git's own config is shown without its credentials, or not at all.
    let is_config = has_in_name(file, &["gitconfig"]);
    below.ancestors().any(|part| has_in_name(part, RULE_FILES)) && !has_in_name(file, KEY_FILES) && !is_config
}
