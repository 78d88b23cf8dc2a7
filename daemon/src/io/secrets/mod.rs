//! Keeps secrets out of the conversation. Each is replaced by a placeholder that is the same whenever its value is,
//! tells nothing of that value, and never spans a line break, so masked text keeps its line numbers.

mod char_stats;
mod cursor;
mod dotenv;
mod encoded;
mod found;
mod harmless;
mod judge;
mod keywords;
mod known;
mod kubernetes;
mod literal;
mod login;
mod margin;
mod named;
mod needles;
mod nested;
mod paired;
mod placeholder;
mod private_key;
mod sample;
mod scan;
mod shapes;
mod stream;
#[cfg(test)]
mod tests;
mod vault;
mod watch;

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use secrecy::{ExposeSecret, SecretString};

use crate::io::environment::Environment;
pub use found::{Found, UnknownPlaceholder};
pub use placeholder::{first_in as first_placeholder, names_in};
pub use stream::Stream;
use system::secret_name as name;
pub use system::secret_name::is_secret_name;
pub use vault::Vault;

/// How far from a place the secret that covers it can start or end.
const REACH: usize = 32 << 10;
/// Less than this of a known secret, or of a word that may become one, is more likely a coincidence.
const SHORTEST_BEGUN: usize = 3;
const SHORTEST_BEGUN_WORD: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Masked {
    pub text: String,
    /// The names of the secrets that were masked, each once.
    pub secrets: Vec<String>,
}

/// One turn's view of a session's [`Vault`].
pub struct Masker {
    vault: Arc<Vault>,
    project: PathBuf,
    cwd: PathBuf,
}

impl Masker {
    /// Learns the environment, the provider keys, and the `.env` files from `cwd` up to `project`.
    pub fn new(
        vault: &Arc<Vault>,
        project: &Path,
        cwd: &Path,
        env: &Environment,
        key_variables: &[String],
        known_keys: &[SecretString],
    ) -> Self {
        let masker = Self { vault: vault.clone(), project: project.to_owned(), cwd: cwd.to_owned() };
        let mut known = vault.known.write();
        for (name, value) in env.iter() {
            if key_variables.iter().any(|key| key == name) {
                known.learn_secret(name, value);
            } else {
                known.learn_variable(name, value);
            }
        }
        drop(known);
        masker.learn_keys(known_keys);
        masker.notice_folder(cwd);
        masker
    }

    pub fn learn_keys(&self, keys: &[SecretString]) {
        let mut known = self.vault.known.write();
        keys.iter().for_each(|key| known.learn_secret("provider-key", key.expose_secret()));
    }

    /// Learns a value that the person has given under this name, if the name or the value says that it is a secret.
    pub fn learn_named(&self, name: &str, value: &str) {
        self.vault.known.write().learn_variable(name, value);
    }

    /// Catches up with the project's `.env` files. When none has changed it costs a `stat` for each folder watched.
    pub fn refresh(&self) {
        self.vault.watch.lock().refresh(&self.project, &mut |path, text| self.learn_file(path, text));
    }

    /// Watches the `.env` and sample files beside a path that a tool is about to show, however deep it lies.
    pub fn notice(&self, file: &Path) {
        if let Some(folder) = file.parent().filter(|_| watch::is_watched(file)) {
            self.notice_folder(folder);
        }
    }

    /// The same for the files of the project that a command names, or has in its folder.
    pub fn notice_command(&self, cwd: &Path, command: &str) {
        if cwd != self.cwd && cwd.starts_with(&self.project) {
            self.notice_folder(cwd);
        }
        let words = command.split(|c: char| c.is_whitespace() || "\"'=<>;|&()".contains(c));
        for path in words.map(|word| cwd.join(word)).filter(|path| watch::is_watched(path)) {
            if path.starts_with(&self.project) {
                self.notice(&path);
            }
        }
    }

    /// Learns from what a file holds, or is about to hold, if it is a `.env` file or a sample.
    pub fn learn_file(&self, path: &Path, text: &str) {
        if !watch::is_watched(path) {
            return;
        }
        let variables = if dotenv::is_named(path) { dotenv::assignments(text) } else { Vec::new() };
        let stated: Vec<_> = known::stated_in(text).collect();
        let original = if stated.is_empty() { String::new() } else { sample::original(path).unwrap_or_default() };
        let mut known = self.vault.known.write();
        if sample::is_named(path) {
            let values = variables.iter().map(|(_, value)| &**value).chain(stated.iter().map(|(_, value)| *value));
            let defaults = values.filter(|value| !original.contains(value));
            defaults.for_each(|value| known.learn_sample(sample::family(path), value));
            let pasted = variables.iter().filter(|(_, value)| judge::is_random(value));
            pasted.for_each(|(name, value)| known.learn_variable(name, value));
        } else {
            variables.iter().for_each(|(name, value)| known.learn_variable(name, value));
            stated.iter().for_each(|(name, value)| known.remember(name, value));
        }
    }

    pub fn mask(&self, text: &str) -> Masked {
        let mut masked = Masked::default();
        self.find(text, 0..text.len()).show(0..text.len(), &mut masked);
        masked
    }

    /// Finds the secrets that touch `part` of a text. Looking at the surroundings is what catches a secret that the
    /// part cuts, or the middle of a private key.
    pub fn find<'a>(&'a self, text: &'a str, part: Range<usize>) -> Found<'a> {
        let end = text.ceil_char_boundary(part.end.saturating_add(REACH));
        let start = text.floor_char_boundary(part.start.saturating_sub(REACH));
        let spans = scan::whole(&text.as_bytes()[..end], start, &self.vault.known.read());
        Found { vault: &self.vault, text, spans }
    }

    /// The text without the line breaks that fall inside a secret, as they may on a printed page.
    pub fn with_secrets_unwrapped(&self, text: &str) -> String {
        let spans = self.find(text, 0..text.len()).spans;
        let joined = text.replace('\n', "");
        let known = self.vault.known.read();
        let found = known.values().flat_map(|(_, value)| joined.match_indices(value));
        let inside: HashSet<usize> = found.flat_map(|(at, value)| at + 1..at + value.len()).collect();
        // One that is not known goes on if it ends its line, and the next begins with something random.
        let goes_on = |next: usize| {
            let word = text[next..].split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c)).next();
            spans.binary_search_by_key(&next, |span| span.range.end + 1).is_ok()
                && spans.binary_search_by_key(&next, |span| span.range.start).is_err()
                && word.is_some_and(judge::is_random)
        };
        let mut kept = String::new();
        let mut in_joined = 0;
        let mut next = 0;
        for line in text.split_inclusive('\n') {
            let bare = line.trim_end_matches('\n');
            in_joined += bare.len();
            next += line.len();
            kept += if inside.contains(&in_joined) || goes_on(next) { bare } else { line };
        }
        kept
    }

    /// Those of the places in a text that no secret reaches across.
    pub fn outside_secrets(&self, text: &str, places: &[usize]) -> Vec<usize> {
        let spans = if places.is_empty() { Vec::new() } else { self.find(text, 0..text.len()).spans };
        let is_outside = |at: &usize| !spans.iter().any(|span| span.range.start < *at && *at < span.range.end);
        places.iter().copied().filter(is_outside).collect()
    }

    /// The text without its end, if that is a known secret which has been cut short.
    pub fn before_cut_secret<'a>(&self, text: &'a str) -> Option<&'a str> {
        text.get(..self.vault.known.read().cut_short(text.as_bytes())?)
    }

    /// The end of a text, if that looks like the first part of a secret. A [`Stream`] would hold back a prompt too.
    pub fn unfinished<'a>(&self, text: &'a str) -> Option<&'a str> {
        let known = self.vault.known.read();
        let of_known = known.cut_short(text.as_bytes()).or_else(|| known.begun(text.as_bytes()));
        let of_known = of_known.and_then(|start| text.get(start..));
        let word = text.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"_-+/.".contains(c)).next().unwrap_or(text);
        let is_held = || scan::so_far(text.as_bytes(), 0, &known).settled <= text.len() - word.len();
        let of_unknown = || (word.len() >= SHORTEST_BEGUN_WORD && is_held()).then_some(word);
        of_known.filter(|begun| begun.len() >= SHORTEST_BEGUN).or_else(of_unknown)
    }

    pub fn stream(self: &Arc<Self>) -> Stream {
        Stream::new(self.clone())
    }

    fn notice_folder(&self, folder: &Path) {
        let above = folder.ancestors().skip(1).take_while(|above| above.starts_with(&self.project));
        let mut watch = self.vault.watch.lock();
        for folder in std::iter::once(folder).chain(above) {
            watch.add(folder, &mut |path, text| self.learn_file(path, text));
        }
    }
}
