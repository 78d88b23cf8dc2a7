//! Keeps secrets out of the conversation. Each is replaced by a placeholder that is the same whenever its value is,
//! tells nothing of that value, and never spans a line break, so masked text keeps its line numbers.

mod dotenv;
mod judge;
mod known;
mod placeholder;
mod private_key;
mod scan;
mod shapes;
mod stream;
#[cfg(test)]
mod tests;
mod vault;
mod watch;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use secrecy::{ExposeSecret, SecretString};

use crate::environment::Environment;
pub use judge::is_secret_name;
pub use placeholder::names_in;
use scan::Span;
pub use stream::Stream;
pub use vault::Vault;

/// How far from a place the secret that covers it can start or end.
const REACH: usize = 32 << 10;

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
        let mut known = vault.known.lock();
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
        let mut known = self.vault.known.lock();
        keys.iter().for_each(|key| known.learn_secret("provider-key", key.expose_secret()));
    }

    /// Catches up with the project's `.env` files. When none has changed it costs a `stat` for each folder watched.
    pub fn refresh(&self) {
        self.vault.watch.lock().refresh(&self.project, &mut |path, text| self.learn_file(path, text));
    }

    /// Watches the `.env` files beside a path that a tool is about to show, however deep it lies.
    pub fn notice(&self, file: &Path) {
        if let Some(folder) = file.parent().filter(|_| dotenv::is_named(file)) {
            self.notice_folder(folder);
        }
    }

    /// The same for the `.env` files of the project that a command names.
    pub fn notice_command(&self, command: &str) {
        let words = command.split(|c: char| c.is_whitespace() || "\"'=<>;|&()".contains(c));
        for path in words.map(|word| self.cwd.join(word)).filter(|path| dotenv::is_named(path)) {
            if path.starts_with(&self.project) {
                self.notice(&path);
            }
        }
    }

    /// Learns from what a file holds, or is about to hold, if it is a `.env` file.
    pub fn learn_file(&self, path: &Path, text: &str) {
        if dotenv::is_named(path) {
            let template = dotenv::is_template(path);
            let mut known = self.vault.known.lock();
            for (name, value) in dotenv::assignments(text) {
                if !(template && judge::is_plain(&value)) {
                    known.learn_variable(name, &value);
                }
            }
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
        let spans = scan::scan(&text[..end], start, &self.vault.needles(), false).spans;
        Found { vault: &self.vault, text, spans }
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

/// The secrets in one text.
pub struct Found<'a> {
    vault: &'a Vault,
    text: &'a str,
    /// In order, and apart.
    spans: Vec<Span>,
}

/// A placeholder that stands for nothing that this session has seen.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} stands for no secret that is known now. Read the file that holds it again, and copy it exactly.")]
pub struct UnknownPlaceholder(String);

impl Found<'_> {
    /// Appends a part of the text, with a whole placeholder for each secret that it touches.
    pub fn show(&self, part: Range<usize>, masked: &mut Masked) {
        let mut at = part.start;
        for span in self.touching(&part) {
            masked.text.push_str(&self.text[at..span.range.start.max(at)]);
            masked.text.push_str(&self.placeholder(span));
            if !masked.secrets.iter().any(|name| **name == *span.name) {
                masked.secrets.push(span.name.to_string());
            }
            at = span.range.end.min(part.end);
        }
        masked.text.push_str(&self.text[at..part.end]);
    }

    /// Whether `part` starts or ends inside a secret.
    pub fn is_cut_by(&self, part: &Range<usize>) -> bool {
        self.touching(part).any(|span| span.range.start < part.start || part.end < span.range.end)
    }

    /// Turns the placeholders in what the model `wrote` for this text back into their values. `moved` gains the names
    /// of those that the text does not hold yet.
    pub fn unmask(&self, wrote: &str, moved: &mut Vec<String>) -> Result<String, UnknownPlaceholder> {
        let mut marks = placeholder::find(wrote).peekable();
        let mut held = std::collections::HashMap::new();
        if marks.peek().is_some() {
            let values = self.spans.iter().map(|span| &self.text[span.range.clone()]);
            held.extend(values.map(|value| (self.vault.tag(value), value)));
        }
        let (mut unmasked, mut at) = (String::new(), 0);
        for (range, tag) in marks {
            unmasked.push_str(&wrote[at..range.start]);
            let mark = &wrote[range.clone()];
            if let Some(value) = held.get(tag) {
                unmasked.push_str(value);
            } else if self.text.contains(mark) {
                unmasked.push_str(mark);
            } else {
                let (name, value) = self.vault.recall(tag).ok_or_else(|| UnknownPlaceholder(mark.to_owned()))?;
                unmasked.push_str(&value);
                if !moved.contains(&name) {
                    moved.push(name);
                }
            }
            at = range.end;
        }
        Ok(unmasked + &wrote[at..])
    }

    fn touching(&self, part: &Range<usize>) -> impl Iterator<Item = &Span> {
        let first = self.spans.partition_point(|span| span.range.end <= part.start);
        self.spans[first..].iter().take_while(move |span| span.range.start < part.end)
    }

    fn placeholder(&self, span: &Span) -> String {
        self.vault.placeholder(&span.name, &self.text[span.range.clone()])
    }
}
