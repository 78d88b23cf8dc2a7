//! The secrets in one text: showing it with placeholders, and turning placeholders back in what is written for it.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use super::scan::{Basis, Span};
use super::{Masked, Vault, judge, placeholder, sample};

pub struct Found<'a> {
    pub(super) vault: &'a Vault,
    pub(super) text: &'a str,
    /// In order, and apart.
    pub(super) spans: Vec<Span>,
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

    /// Turns the placeholders in what the model `wrote` for this text, the content of `file`, back into their values.
    /// `moved` gains the names of those that neither the text nor the file's sample holds.
    pub fn unmask(&self, wrote: &str, file: &Path, moved: &mut Vec<String>) -> Result<String, UnknownPlaceholder> {
        for (mark, name) in placeholder::find_untagged(wrote) {
            if self.spans.iter().any(|span| *span.name == *name) && !self.text.contains(mark) {
                return Err(UnknownPlaceholder(format!("{mark}…")));
            }
        }
        let mut marks = placeholder::find(wrote).peekable();
        let mut held = HashMap::new();
        if marks.peek().is_some() {
            let values = self.spans.iter().map(|span| &self.text[span.range.clone()]);
            held.extend(values.map(|value| (self.vault.tag(value), value)));
        }
        let mut unmasked = String::new();
        let mut at = 0;
        for (range, tag) in marks {
            unmasked.push_str(&wrote[at..range.start]);
            let mark = &wrote[range.clone()];
            if let Some(value) = held.get(tag) {
                unmasked.push_str(value);
            } else if self.text.contains(mark) {
                unmasked.push_str(mark);
            } else if let Some((name, value)) = self.vault.look_up(tag) {
                unmasked.push_str(&value);
                let is_in_sample = self.vault.known.read().is_in_sample(sample::family(file), &value);
                if !is_in_sample && !self.holds(&value) && !moved.contains(&name) {
                    moved.push(name);
                }
            } else {
                unmasked.push_str(self.word_with(tag, mark).ok_or_else(|| UnknownPlaceholder(mark.to_owned()))?);
            }
            at = range.end;
        }
        Ok(unmasked + &wrote[at..])
    }

    /// A plain word may stand in the text by chance.
    fn holds(&self, value: &str) -> bool {
        !judge::is_plain(value) && self.text.contains(value)
    }

    /// Finds a value that was masked here only because another text had given it away, before a restart.
    fn word_with(&self, tag: &str, mark: &str) -> Option<&str> {
        let words = self.text.split(|c: char| c.is_whitespace() || "\"'`".contains(c));
        let parts = words.flat_map(|word| word.split(|c| "=:,;@&()<>[]{}".contains(c)).chain([word]));
        let word = parts.filter(|part| part.len() >= 8).find(|part| self.vault.tag(part) == tag)?;
        self.vault.known.write().remember(placeholder::names_in(mark).first()?, word);
        Some(word)
    }

    fn touching(&self, part: &Range<usize>) -> impl Iterator<Item = &Span> {
        let first = self.spans.partition_point(|span| span.range.end <= part.start);
        self.spans[first..].iter().take_while(move |span| span.range.start < part.end)
    }

    fn placeholder(&self, span: &Span) -> String {
        let value = &self.text[span.range.clone()];
        if span.basis == Basis::Context {
            self.vault.known.write().remember(&span.name, value);
        }
        self.vault.placeholder(&span.name, value)
    }
}
