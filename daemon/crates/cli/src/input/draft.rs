//! A text with its origins: what was typed can name a command or a resource, and what was pasted cannot.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use base::numbers::count;
use harness_api::{ImageData, ResourceMention};

use crate::mentions;

/// A paste with more lines or characters than these is shown as a label.
const SHOWN_LINES: usize = 10;
const SHOWN_CHARACTERS: usize = 1000;
/// Laying out more than this for each key would slow the typing.
const EDITED_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft(pub Vec<Part>);

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Plain(String),
    /// A character without the meaning that it has when it is typed, such as a pasted `@`.
    Quoted(char),
    /// Text that is shown as a label, and is edited as one character.
    Folded {
        label: String,
        text: Arc<str>,
    },
    Image(Arc<Image>),
}

/// An image file that was dropped on the terminal.
#[derive(Debug, PartialEq)]
pub struct Image {
    pub label: String,
    /// Its path as the terminal wrote it, which stays in the text.
    pub written: String,
    /// Its absolute path.
    pub file: String,
    pub data: ImageData,
}

impl Part {
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Plain(text) => text.into(),
            Self::Quoted(character) => character.to_string().into(),
            Self::Folded { text, .. } => Cow::Borrowed(text),
            Self::Image(image) => Cow::Borrowed(&image.written),
        }
    }

    pub fn shown(&self) -> Cow<'_, str> {
        match self {
            Self::Folded { label, .. } => label.into(),
            Self::Image(image) => Cow::Borrowed(&image.label),
            _ => self.text(),
        }
    }

    pub fn is_label(&self) -> bool {
        matches!(self, Self::Folded { .. } | Self::Image(_))
    }

    fn folded(text: &str) -> Self {
        let label = match text.lines().count() {
            1 => format!("[Pasted: {} characters]", count(text.chars().count() as u64)),
            lines => format!("[Pasted: {} lines]", count(lines as u64)),
        };
        Self::Folded { label, text: text.into() }
    }
}

impl Draft {
    /// Of a very long text, only a short first line stays open to editing.
    pub fn typed(text: &str) -> Self {
        if text.len() <= EDITED_BYTES {
            return Self(vec![Part::Plain(text.into())]);
        }
        let open = text.find('\n').filter(|end| *end < SHOWN_CHARACTERS).map_or(0, |end| end + 1);
        Self(vec![Part::Plain(text[..open].into()), Part::folded(&text[open..])])
    }

    pub fn pasted(text: &str) -> Self {
        if text.lines().nth(SHOWN_LINES).is_some() || text.chars().nth(SHOWN_CHARACTERS).is_some() {
            return Self(vec![Part::folded(text)]);
        }
        let mut draft = Self::default();
        for character in text.chars() {
            match character {
                '@' | '\\' => draft.0.push(Part::Quoted(character)),
                _ => draft.push(character),
            }
        }
        draft.without_command()
    }

    /// A text that no longer says where its words came from. Of its mentions, only the typed ones are to count.
    pub fn recalled(text: &str, is_typed: impl Fn(&ResourceMention) -> bool) -> Self {
        let mut draft = Self::default();
        for part in Self::typed(text).0 {
            let Part::Plain(text) = part else {
                draft.0.push(part);
                continue;
            };
            let mut from = 0;
            for (at, _) in mentions::placed(&text).filter(|(_, mention)| !is_typed(mention)) {
                draft.0.extend([Part::Plain(text[from..at].into()), Part::Quoted('@')]);
                from = at + 1;
            }
            draft.0.push(Part::Plain(text[from..].into()));
        }
        draft
    }

    /// This draft as another program has changed it. What is left of its pastes stays pasted.
    pub fn edited(&self, text: &str) -> Self {
        let typed = self.mentions();
        let named = mentions::candidates(&self.text());
        let pasted: HashSet<(&str, &str)> = named.iter().map(|it| (&*it.server, &*it.uri)).collect();
        let is_typed = |it: &ResourceMention| typed.contains(it) || !pasted.contains(&(&*it.server, &*it.uri));
        let mut draft = Self::default();
        let mut rest = text;
        for label in self.0.iter().filter(|part| part.is_label()) {
            let whole = label.text();
            // Editors trim the end of a file.
            let at_end = || Some((rest.strip_suffix(whole.trim_end()).filter(|_| !whole.trim().is_empty())?, ""));
            if let Some((before, after)) = rest.split_once(&*whole).or_else(at_end) {
                draft = draft.then(Self::recalled(before, is_typed));
                draft.0.push(label.clone());
                rest = after;
            }
        }
        let draft = draft.then(Self::recalled(rest, is_typed));
        let has_same_start = self.text().split_whitespace().next() == text.split_whitespace().next();
        if has_same_start && !self.is_command() { draft.without_command() } else { draft }
    }

    /// Makes mere text of a `/` at its start.
    pub fn without_command(mut self) -> Self {
        let first = self.0.iter().position(|part| !part.text().trim().is_empty());
        if let Some(at) = first
            && let Part::Plain(text) = &self.0[at]
            && let Some((space, rest)) = text.split_once('/').filter(|(space, _)| space.trim().is_empty())
        {
            let parts = [Part::Plain(space.into()), Part::Quoted('/'), Part::Plain(rest.into())];
            self.0.splice(at..=at, parts);
        }
        self
    }

    /// Whether its first word begins with a typed `/`.
    pub fn is_command(&self) -> bool {
        let first = self.0.iter().find(|part| !part.text().trim().is_empty());
        matches!(first, Some(Part::Plain(text)) if text.trim_start().starts_with('/'))
    }

    /// Those whose `@` was typed.
    pub fn mentions(&self) -> Vec<ResourceMention> {
        let mut words = String::new();
        let mut quoted = Vec::new();
        for part in &self.0 {
            quoted.extend(matches!(part, Part::Quoted(_)).then_some(words.len()));
            words.push_str(&if part.is_label() { "\n".into() } else { part.text() });
        }
        mentions::placed(&words).filter(|(at, _)| quoted.binary_search(at).is_err()).map(|(_, it)| it).collect()
    }

    pub fn push(&mut self, character: char) {
        match self.0.last_mut() {
            Some(Part::Plain(text)) => text.push(character),
            _ => self.0.push(Part::Plain(character.into())),
        }
    }

    pub fn then(mut self, after: Draft) -> Self {
        self.0.extend(after.0);
        self
    }

    /// With all that was pasted.
    pub fn text(&self) -> String {
        self.0.iter().map(Part::text).collect()
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|part| part.text().len()).sum()
    }
}
