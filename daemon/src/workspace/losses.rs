//! Words what an action would destroy, so that the person can be told all of it first.

use harness_api::Loss;

/// The most items of one kind in a listing, and in an error's message.
const MOST_LISTED: usize = 1000;
const MOST_IN_A_MESSAGE: usize = 10;

/// One kind of loss, with all its items.
pub struct Kind {
    pub summary: String,
    pub items: Vec<String>,
}

impl Kind {
    /// None without items. `one` is the whole summary for a single item, and `many` follows the number.
    pub fn of(items: Vec<String>, one: &str, many: &str) -> Option<Self> {
        let summary = match items.len() {
            0 => return None,
            1 => one.to_owned(),
            count => format!("{count} {many}"),
        };
        Some(Self { summary, items })
    }

    pub fn single(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), items: Vec::new() }
    }

    /// The summary with the first items, as part of a sentence.
    pub fn phrase(&self) -> String {
        let named = base::text::some_of(&self.items, MOST_IN_A_MESSAGE);
        if self.items.is_empty() { self.summary.clone() } else { format!("{} ({named})", self.summary) }
    }
}

impl From<Kind> for Loss {
    fn from(Kind { summary, mut items }: Kind) -> Self {
        items.truncate(MOST_LISTED);
        Self { summary, items }
    }
}
