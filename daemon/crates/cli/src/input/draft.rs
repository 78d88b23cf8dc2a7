//! A text with its origins: what was typed can name a command or a resource, and what was pasted cannot.

use std::borrow::Cow;
use std::sync::Arc;

/// A paste with more lines or characters than these is shown as a label.
const SHOWN_LINES: usize = 10;
const SHOWN_CHARACTERS: usize = 1000;
/// Laying out more than this for each key would slow the typing.
const EDITED_BYTES: usize = 16 << 10;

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
}

impl Part {
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Plain(text) => text.into(),
            Self::Quoted(character) => character.to_string().into(),
            Self::Folded { text, .. } => Cow::Borrowed(text),
        }
    }

    pub fn shown(&self) -> Cow<'_, str> {
        match self {
            Self::Folded { label, .. } => label.into(),
            _ => self.text(),
        }
    }

    fn folded(text: &str) -> Self {
        let label = match text.lines().count() {
            1 => format!("[Pasted: {} characters]", grouped(text.chars().count())),
            lines => format!("[Pasted: {} lines]", grouped(lines)),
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
        for (at, character) in text.char_indices() {
            match character {
                '@' | '\\' => draft.0.push(Part::Quoted(character)),
                '/' if at == 0 => draft.0.push(Part::Quoted(character)),
                _ => draft.push(character),
            }
        }
        draft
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

/// As in 1,204.
pub fn grouped(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}
