//! Earlier messages, for ↑, ↓ and Ctrl-R: those written here, and then the daemon's, which are fetched as they are reached.

use std::collections::{BTreeSet, HashSet};

use super::draft::Draft;
use super::earlier::{Earlier, Page, Source};
use super::lookup::Lookup;

#[derive(Default)]
pub struct History {
    /// What was written here, the oldest first.
    own: Vec<Draft>,
    /// From the first look back until a message is sent or cleared.
    walk: Option<Walk>,
}

/// Each entry keeps what is done to it while the person looks at others.
struct Walk {
    /// The text that was being written, and then the earlier ones, the newest first.
    entries: Vec<Draft>,
    texts: HashSet<String>,
    at: usize,
    changed: BTreeSet<usize>,
    /// Whether the daemon has been asked, and where it is to go on.
    has_asked: bool,
    next: Option<Earlier>,
    page: Lookup<Page>,
}

impl History {
    /// Ends the walk. What was written on its way, and not sent, is remembered too.
    pub fn remember(&mut self, draft: Draft) {
        if let Some(Walk { entries, changed, at, .. }) = self.walk.take() {
            changed.into_iter().rev().filter(|left| *left != at).for_each(|left| self.add(entries[left].clone()));
        }
        self.add(draft);
    }

    /// The message with this text as it was written here.
    pub fn own(&self, text: &str) -> Option<&Draft> {
        self.own.iter().find(|own| own.bytes() == text.len() && own.text() == text)
    }

    /// Makes sure that a walk is under way.
    pub fn begin(&mut self) {
        self.walk.get_or_insert_with(|| Walk {
            entries: std::iter::once(Draft::default()).chain(self.own.iter().rev().cloned()).collect(),
            texts: self.own.iter().map(Draft::text).collect(),
            at: 0,
            changed: BTreeSet::new(),
            has_asked: false,
            next: None,
            page: Lookup::Unasked,
        });
    }

    /// The place of the entry in the editor. The text that was being written is at 0.
    pub fn place(&self) -> usize {
        self.walk.as_ref().map_or(0, |walk| walk.at)
    }

    pub fn entries(&self) -> &[Draft] {
        self.walk.as_ref().map_or(&[], |walk| &walk.entries)
    }

    /// Leaves what the editor has for the entry at that place, if there is one.
    pub fn go_to(&mut self, place: usize, left: Draft) -> Draft {
        let Some(walk) = self.walk.as_mut().filter(|walk| place < walk.entries.len()) else { return left };
        if walk.entries[walk.at].text() != left.text() {
            walk.changed.insert(walk.at);
        }
        walk.entries[walk.at] = left;
        walk.at = place;
        walk.entries[place].clone()
    }

    /// Asks for further entries. It says whether any may come, as they may once there is a source.
    pub fn fetch(&mut self, source: Option<&Source>) -> bool {
        let Some(walk) = &mut self.walk else { return false };
        let Some(source) = source else { return true };
        if !std::mem::replace(&mut walk.has_asked, true) {
            walk.next = Some(Earlier::new(source.clone()));
        }
        if let Some(next) = walk.next.take() {
            walk.page = Lookup::of(next.page());
        }
        walk.page.is_waiting()
    }

    /// Waits for them, and gives the reason if none can come. Dropping the future loses nothing.
    pub async fn arrival(&mut self) -> Result<(), String> {
        let Some(walk) = &mut self.walk else { return std::future::pending().await };
        walk.page.arrival().await;
        match std::mem::take(&mut walk.page) {
            Lookup::Found(Page { messages, next }) => {
                for message in messages {
                    let text = message.text();
                    if !text.trim().is_empty() && walk.texts.insert(text) {
                        walk.entries.push(message);
                    }
                }
                walk.next = next;
                Ok(())
            }
            failed => {
                walk.has_asked = false;
                Err(format!("Earlier messages could not be read. {}", failed.failure().unwrap_or_default()))
            }
        }
    }

    fn add(&mut self, draft: Draft) {
        let text = draft.text();
        if !text.trim().is_empty() {
            self.own.retain(|own| own.bytes() != text.len() || own.text() != text);
            self.own.push(draft);
        }
    }
}
