//! Holds the deny rules for paths on the ways around the file tools: prompts, searches, commands and other tools.

use std::path::{Path, PathBuf};

use base::catalog::Places;
use base::config::Config;
use base::policy::{Denial, Denied, Rule, Unusable, Zone, expand_home, named_words, resolve, tidied};
use harness_api::{ErrorCode, Failure};
use serde_json::Value;
use session_store::record::{Access, Mode};

use super::commands::{copies_history, printed_files};
use super::{Boundary, Verdict, ask, denied};
use crate::boundary::Effect;

const LONGEST_PATH: usize = 4096;

/// The paths that deny rules cover.
#[derive(Clone)]
pub struct DeniedPaths {
    pub unreadable: Denied,
    pub unwritable: Denied,
}

impl DeniedPaths {
    pub fn new(denials: &[Denial], user: Option<&Path>) -> Result<Self, Failure> {
        let (reading, writing): (Vec<Denial>, Vec<Denial>) =
            denials.iter().cloned().partition(|denial| matches!(denial.rule, Rule::Read(_)));
        let failed = |error| Failure::new(ErrorCode::Config, format!("The deny rules' globs cannot be used: {error}."));
        let compile = |denials: &[Denial]| Denied::new(denials, user).map_err(failed);
        Ok(Self { unreadable: compile(&reading)?, unwritable: compile(&writing)? })
    }
}

impl Boundary {
    /// Why the file at this absolute path may not go to the provider unasked, if it may not.
    pub fn withholds(&self, path: &Path) -> Option<String> {
        match (self.denies_reading(path), self.unusable_for(&Effect::Read { path: path.into() })) {
            (Some(rule), _) => Some(format!("The rule {rule} denies it.")),
            (None, unusable) => unusable.map(doubt),
        }
    }

    /// Where instructions, skills, commands and agent types come from within this boundary. `home` is Horon's, and
    /// `profile` the session's.
    pub fn places<'a>(&'a self, home: &'a Path, config: &'a Config, profile: Option<&'a str>) -> Places<'a> {
        Places {
            home,
            claude_variable: self.env.get("CLAUDE_CONFIG_DIR"),
            paths: &self.limits.paths,
            cwd: &self.cwd,
            profiles: &config.profiles,
            profile,
            withheld: Box::new(|path| self.withholds(path)),
        }
    }

    /// The places that rules, the config or the mode may let the model write.
    pub(in super::super) fn written_places(&self) -> Vec<PathBuf> {
        let ruled = self.rules.written_folders(&self.limits.paths);
        ruled.iter().chain(self.limits.all_writable()).cloned().collect()
    }

    /// Why no command may start in the folder at this absolute path, if none may.
    pub fn denies_folder(&self, path: &Path) -> Option<String> {
        self.denies_reading(path).filter(|_| !self.is_left_open(path)).map(|rule| format!("The rule {rule} denies it."))
    }

    /// The rule that covers an absolute path, as it is written or where it leads.
    fn denies_reading(&self, path: &Path) -> Option<&Rule> {
        let unreadable = &self.denied.unreadable;
        if unreadable.is_empty() {
            return None;
        }
        unreadable.covers(&tidied(path)).or_else(|| unreadable.covers(&resolve(&self.cwd, path)))
    }

    /// The test for the entries that a listing or a search of this real folder must pass over. To look in a hidden
    /// folder the call had to be approved, which lifts no deny rule.
    pub fn hidden_in(&self, folder: &Path) -> impl Fn(&Self, &Path) -> bool + use<> {
        let paths = &self.limits.paths;
        // Judging each entry is slow, and seldom needed.
        let has_denied = self.denied.unreadable.touches(folder);
        let has_hidden = self.mode != Mode::Full
            && paths.zone(folder) != Zone::Hidden
            && paths.hidden_places().any(|place| place.starts_with(folder));
        move |boundary, entry| {
            has_denied && boundary.denied.unreadable.names(entry).is_some()
                || has_hidden && boundary.limits.paths.zone(entry) == Zone::Hidden
        }
    }

    /// The refusal of a command or another's tool that names a denied file where nothing would hide it.
    pub(super) fn names_denied(&self, effect: &Effect) -> Option<Verdict> {
        if self.denied.unreadable.is_empty() {
            return None;
        }
        let rule = match effect {
            Effect::Command { command, access, cwd, .. } => {
                let commands = named_words(command);
                let mut named: Vec<PathBuf> = commands.iter().flat_map(|words| self.named_to_git(cwd, words)).collect();
                let printed = commands.iter().flat_map(|words| printed_files(words));
                let printed = printed.filter_map(|word| self.existing(cwd, word));
                named.extend(printed.filter(|path| *access == Access::Full || self.is_left_open(path)));
                if *access == Access::Full {
                    let all = commands.iter().flatten().filter_map(|word| self.existing(cwd, word));
                    named.extend(all.filter(|path| !self.is_left_open(path)));
                }
                named.iter().find_map(|path| self.denies_reading(path))
            }
            Effect::Tool { arguments, .. } => {
                strings(arguments).into_iter().find_map(|text| self.denies_reading(&self.existing(&self.cwd, text)?))
            }
            _ => None,
        };
        rule.map(denied)
    }

    /// Whether a denied path is among the dependencies and generated files that commands can still use.
    fn is_left_open(&self, path: &Path) -> bool {
        let real = resolve(&self.cwd, path);
        let closed = self.limits.closed();
        let is_in_project = real.starts_with(&self.limits.paths.project.root);
        (is_in_project || self.limits.unreadable.covers(&real).is_none())
            && !real.ancestors().any(|place| closed.contains(place))
    }

    /// The paths in words such as `HEAD:path`, by which git prints a stored file.
    fn named_to_git(&self, cwd: &Path, words: &[String]) -> Vec<PathBuf> {
        let after_git = words.iter().skip_while(|word| !Path::new(word).ends_with("git"));
        let after_verb = after_git.skip_while(|word| !matches!(word.as_str(), "show" | "cat-file" | "diff" | "grep"));
        let paths = after_verb.filter(|word| !word.starts_with('-')).filter_map(|word| Some(word.rsplit_once(':')?.1));
        let root = &self.limits.paths.project.root;
        let place = |path: &str| if path.starts_with("./") || path.starts_with("../") { cwd } else { root }.join(path);
        paths.filter(|path| !path.is_empty()).map(place).collect()
    }

    fn existing(&self, cwd: &Path, word: &str) -> Option<PathBuf> {
        if word.is_empty() || word.len() > LONGEST_PATH {
            return None;
        }
        let path = cwd.join(expand_home(word.trim_start_matches("file://"), self.limits.paths.user.as_deref()));
        // Merely looking at a share makes Windows sign in to its host, so the rules are asked first.
        (self.denies_reading(&path).is_some() && path.exists()).then_some(path)
    }

    /// The question before git copies the project's stored files to where no rule covers them.
    pub(super) fn copies_denied(&self, effect: &Effect) -> Option<Verdict> {
        let Effect::Command { command, .. } = effect else { return None };
        let root = &self.limits.paths.project.root;
        if self.mode == Mode::Full || !self.limits.unreadable.touches(root) {
            return None;
        }
        let has_denied = || self.limits.closed().iter().any(|place| place.starts_with(root) && place.exists());
        (named_words(command).iter().any(|words| copies_history(words)) && has_denied())
            .then(|| ask("It may copy files that a deny rule covers to where the model can read them.", Vec::new()))
    }

    /// A deny rule that cannot be used might have been meant for anything of its kind, so all of that asks.
    pub(super) fn doubted(&self, effect: &Effect) -> Option<Verdict> {
        self.unusable_for(effect).map(|unusable| ask(doubt(unusable), Vec::new()))
    }

    fn unusable_for(&self, effect: &Effect) -> Option<&Unusable> {
        self.rules.deny.iter().filter_map(Rule::unusable).find(|unusable| {
            matches!(
                (&*unusable.rule, effect),
                (Rule::Read(_), Effect::Read { .. })
                    | (Rule::Read(_) | Rule::Write(_), Effect::Write { .. } | Effect::Command { .. })
                    | (Rule::Fetch(_), Effect::Fetch { .. })
                    | (Rule::Tool(_), Effect::Tool { .. })
            )
        })
    }
}

pub(super) fn doubt(unusable: &Unusable) -> String {
    format!("There is no telling whether a deny rule covers it: {unusable}.")
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
