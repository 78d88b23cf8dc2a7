//! Characters that a model types in place of others that look the same: straight quotes for curly ones, a hyphen for a
//! dash, a space for one that does not break, a composed letter for a decomposed one.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The one spelling that all texts which look like this one share.
pub fn fold(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let mut folded = String::with_capacity(text.len());
    fold_into(text, &mut folded);
    folded.into()
}

fn fold_into(text: &str, folded: &mut String) {
    for c in text.nfd() {
        match c {
            '\u{2018}'..='\u{201b}' | '\u{2bc}' | '\u{2032}' => folded.push('\''),
            '\u{201c}'..='\u{201f}' | '\u{2033}' => folded.push('"'),
            '\u{2010}'..='\u{2015}' | '\u{2212}' => folded.push('-'),
            '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => folded.push(' '),
            '\u{2026}' => folded.push_str("..."),
            c => folded.push(c),
        }
    }
}

/// Whether it belongs to the character before it: an accent, or the vowel or the end of a Korean syllable.
fn is_attached(c: char) -> bool {
    !c.is_ascii() && (is_combining_mark(c) || ('\u{1160}'..='\u{11ff}').contains(&c))
}

/// A folded text, with the way back to the original's offsets.
pub struct Folded {
    pub text: String,
    /// Each character that folding has changed or that has accents: where it is here, and where it ends there.
    changed: Vec<(Range<usize>, usize)>,
}

impl Folded {
    pub fn new(original: &str) -> Self {
        let mut text = String::with_capacity(original.len());
        let mut changed = Vec::new();
        let mut characters = original.char_indices().peekable();
        while let Some((start, first)) = characters.next() {
            while first != '\n' && characters.next_if(|(_, c)| is_attached(*c)).is_some() {}
            let end = characters.peek().map_or(original.len(), |(next, _)| *next);
            if end - start == 1 {
                text.push(first);
                continue;
            }
            let from = text.len();
            fold_into(&original[start..end], &mut text);
            if text[from..] != original[start..end] || end - start > first.len_utf8() {
                changed.push((from..text.len(), end));
            }
        }
        Self { text, changed }
    }

    /// The same part of the original. None if it begins or ends inside a character.
    pub fn original(&self, part: &Range<usize>) -> Option<Range<usize>> {
        let offset = |at: usize| match self.changed[..self.changed.partition_point(|(it, _)| it.start < at)].last() {
            Some((here, there)) => Some(there + at.checked_sub(here.end)?),
            None => Some(at),
        };
        Some(offset(part.start)?..offset(part.end)?)
    }
}

/// Gives `new` the file's own characters in all that it keeps of `old`, given that the model's `old` is the file's `have`.
pub fn keep_own(new: &str, old: &str, have: &str) -> String {
    if old == have || old.is_ascii() && have.is_ascii() {
        return new.to_owned();
    }
    let [mut new, old, have] = [new, old, have].map(words);
    let [folded_old, folded_have] = [&old, &have].map(|words| Vec::from_iter(words.iter().map(|word| fold(word))));
    let mut own = old.clone();
    for (in_old, in_have) in shared(&folded_old, &folded_have) {
        own[in_old] = have[in_have];
    }
    for (in_old, in_new) in shared(&old, &new) {
        new[in_new] = own[in_old];
    }
    new.concat()
}

/// Words, ellipses, and each other character alone.
fn words(mut text: &str) -> Vec<&str> {
    let is_letter = |c: char| c.is_alphanumeric() && c != '\u{2bc}' || is_attached(c);
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let length = match text.find(|c| !is_letter(c)) {
            Some(0) if text.starts_with("...") => 3,
            Some(0) => first.len_utf8(),
            end => end.unwrap_or(text.len()),
        };
        words.push(&text[..length]);
        text = &text[length..];
    }
    words
}

/// The positions at which two lists have the same items.
fn shared<T: Ord + std::hash::Hash>(one: &[T], other: &[T]) -> Vec<(usize, usize)> {
    let steps =
        capture_diff_slices_deadline(Algorithm::Myers, one, other, Some(Instant::now() + Duration::from_secs(1)));
    let equal = steps.iter().map(|step| step.as_tag_tuple()).filter(|(tag, ..)| *tag == DiffTag::Equal);
    equal.flat_map(|(_, from, to)| from.zip(to)).collect()
}

/// Spells an absolute path as the disk does, where a name is missing and exactly one entry looks like it. None if no
/// name is like that.
pub fn respell(path: &Path) -> Option<PathBuf> {
    let exists = |path: &Path| path.symlink_metadata().is_ok();
    let mut spelled = path.ancestors().find(|path| exists(path))?.to_owned();
    for name in path.strip_prefix(&spelled).ok()? {
        let other = if exists(&spelled.join(name)) { None } else { only_entry_like(&spelled, name) };
        spelled.push(other.as_ref().map_or(name, OsStr::new));
    }
    (spelled != path).then_some(spelled)
}

fn only_entry_like(folder: &Path, name: &OsStr) -> Option<String> {
    let wanted = fold(name.to_str()?);
    // Most new files have such a name, and it spares listing their folder.
    if wanted.is_ascii() && !wanted.contains(['\'', '"', '-', ' ']) && !wanted.contains("...") {
        return None;
    }
    let names = folder.read_dir().ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let mut alike = names.filter(|name| fold(name) == wanted);
    alike.next().filter(|_| alike.next().is_none())
}
