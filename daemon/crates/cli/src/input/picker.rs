//! A list to pick from, which typing narrows. Without items it asks for a line of text.

use std::collections::HashSet;
use std::time::Duration;

use crossterm::event::KeyCode;
use futures_util::future::LocalBoxFuture;

use super::field::Field;
use super::fuzzy;
use super::keys::{self, Action};
use super::list::{Item, List};
use super::lookup::Lookup;
use crate::draw::{self, Line, Size, View, style};
use crate::screen::Input;

/// A search begins once the typing has paused for this long.
const PAUSE: Duration = Duration::from_millis(120);
const MOST_ROWS: usize = 12;

#[derive(Debug, PartialEq)]
pub enum Picked {
    Value(String),
    /// Esc or Ctrl-C.
    Nothing,
}

/// Finds further items for what has been typed.
pub type Search = Box<dyn Fn(String) -> LocalBoxFuture<'static, crate::Result<Vec<Item>>>>;

/// Says why a paste is not taken, if it is not.
pub type Refusal = fn(&str) -> Option<&'static str>;

#[derive(Default)]
pub struct Picker {
    title: String,
    items: Vec<Item>,
    has_free_text: bool,
    is_secret: bool,
    search: Option<Search>,
    refusal: Option<Refusal>,
    /// For a list that is added to while it is open.
    has_more: Option<bool>,
    field: Field,
    /// The rows are the items at these places, then what is typed, then what the search has found.
    matching: Vec<usize>,
    typed: Option<Item>,
    found: Lookup<Vec<Item>>,
    list: List,
}

impl Picker {
    pub fn new(title: &str, items: Vec<Item>) -> Self {
        Self { title: title.into(), items, ..Self::default() }.narrowed()
    }

    /// Starts on the item with this value, in place of the first.
    pub fn starting_at(mut self, value: &str) -> Self {
        self.list = List::at(self.rows().iter().position(|item| item.value == value).unwrap_or(0));
        self
    }

    /// What is typed can be the answer too, also if it is empty and there are no items.
    pub fn with_free_text(self) -> Self {
        Self { has_free_text: true, ..self }.narrowed()
    }

    /// What is typed is never shown.
    pub fn secret(self) -> Self {
        Self { is_secret: true, ..self }.with_free_text()
    }

    /// Starts with this typed.
    pub fn with_text(mut self, text: &str) -> Self {
        self.field.set_text(text);
        self.narrowed()
    }

    /// What the search finds is listed after the items that match.
    pub fn searching(self, search: Search) -> Self {
        Self { search: Some(search), ..self }.narrowed()
    }

    pub fn refusing(self, refusal: Refusal) -> Self {
        Self { refusal: Some(refusal), ..self }
    }

    /// None while it stays open.
    pub fn take(&mut self, input: &Input) -> Option<Picked> {
        if input.is(KeyCode::Esc) || input.is_control('c') || input.is_control('d') && self.field.is_empty() {
            return Some(Picked::Nothing);
        }
        if input.is(KeyCode::Enter) {
            return self.answer().map(Picked::Value);
        }
        let count = self.rows().len();
        if self.list.take(input, count) {
            return None;
        }
        let before = self.query();
        match input {
            Input::Paste(text) if let Some(reason) = self.refusal.and_then(|refusal| refusal(text)) => {
                self.field.refuse(reason.into());
            }
            Input::Paste(text) => self.field.take(&Input::Paste(text.trim_matches('\n').replace('\n', " "))),
            Input::Key(key) if matches!(keys::action(key), Some(Action::Insert('\n' | '\t'))) => {}
            Input::Key(_) => self.field.take(input),
        }
        if self.query() != before {
            self.list = List::default();
            self.narrow();
        }
        None
    }

    pub fn view(&mut self, room: Size) -> View {
        let wanted = if self.may_grow() { MOST_ROWS } else { self.items.len() + usize::from(self.has_free_text) };
        let wanted = if self.has_list() { wanted.clamp(1, MOST_ROWS) } else { 0 };
        let mut title = draw::paragraph(Line::default(), &self.title, style::STRONG, room.columns);
        let fitting = room.rows.saturating_sub(1 + wanted.min(2));
        if title.len() > fitting {
            title.truncate(fitting);
            let last = title.pop().map(|line| line.with("…", style::STRONG).cut(room.columns));
            title.extend(last);
        }
        let mut view = View::of(title);
        let left = room.rows.saturating_sub(view.lines.len() + wanted.min(2));
        view.append(self.field_view(Size { rows: left.clamp(1, 4), ..room }));

        let rows = wanted.min(room.rows.saturating_sub(view.lines.len()));
        let height = view.lines.len() + rows;
        let note = self.note(room.columns);
        let mut list = std::mem::take(&mut self.list);
        view.lines
            .extend(list.view(&self.rows(), Size { rows: rows.saturating_sub(note.len()).max(rows.min(1)), ..room }));
        self.list = list;
        view.lines.extend(note);
        view.lines.resize(height, Line::default());
        view
    }

    /// Waits until a search has changed the view. Dropping the future loses nothing.
    pub async fn changed(&mut self) {
        self.found.arrival().await;
        if let Lookup::Found(found) = &mut self.found {
            let mut listed: HashSet<String> = self.matching.iter().map(|at| self.items[*at].value.clone()).collect();
            found.retain(|item| listed.insert(item.value.clone()));
        }
    }

    /// Says why no further items will be added.
    pub(super) fn fail(&mut self, cause: String) {
        self.found = Lookup::Failed(cause);
        self.has_more = Some(false);
    }

    /// Lists further items. The mark stays on its row.
    pub(super) fn add(&mut self, items: impl Iterator<Item = Item>, has_more: bool) {
        self.has_more = Some(has_more);
        let listed = self.items.len();
        self.items.extend(items);
        let matching = fuzzy::narrow(self.items[listed..].iter(), &self.query());
        self.matching.extend(matching.into_iter().map(|at| listed + at));
    }

    fn answer(&self) -> Option<String> {
        if !self.has_list() {
            return Some(self.query()).filter(|typed| self.has_free_text || !typed.is_empty());
        }
        let chosen = self.rows().get(self.list.chosen?).map(|item| item.value.clone());
        chosen.or_else(|| self.has_free_text.then(|| self.query()))
    }

    fn has_list(&self) -> bool {
        !self.is_secret && (!self.items.is_empty() || self.may_grow())
    }

    fn may_grow(&self) -> bool {
        self.search.is_some() || self.has_more.is_some()
    }

    fn query(&self) -> String {
        self.field.text().trim().into()
    }

    fn rows(&self) -> Vec<&Item> {
        let matching = self.matching.iter().map(|at| &self.items[*at]);
        matching.chain(&self.typed).chain(self.found.found().into_iter().flatten()).collect()
    }

    fn narrowed(mut self) -> Self {
        self.narrow();
        self
    }

    fn narrow(&mut self) {
        let query = self.query();
        let chosen = self.list.chosen.and_then(|row| self.matching.get(row).copied());
        self.matching = fuzzy::narrow(self.items.iter(), &query);
        // The order in which a picker is built does not matter to `starting_at`.
        let kept = self.matching.iter().position(|at| query.is_empty() && Some(*at) == chosen);
        self.list = List::at(kept.unwrap_or(0));
        let is_new = self.has_free_text && !query.is_empty() && self.items.iter().all(|item| item.value != query);
        let label = || query.chars().take(fuzzy::QUERY_BYTES).collect();
        self.typed = is_new.then(|| Item { value: query.clone(), label: label(), detail: "as typed".into() });
        self.found = match &self.search {
            Some(search) if (1..=fuzzy::QUERY_BYTES).contains(&query.len()) => {
                let found = search(query);
                Lookup::of(async {
                    tokio::time::sleep(PAUSE).await;
                    found.await
                })
            }
            _ => Lookup::Unasked,
        };
    }

    fn field_view(&mut self, room: Size) -> View {
        let marker = Line::new("› ", style::ACCENT);
        if self.is_secret && !self.field.is_empty() {
            return self.field.secret_view(marker, room.columns);
        }
        let placeholder = match (self.is_secret, self.has_list()) {
            (true, _) => "It is not shown. Esc cancels",
            (false, true) => "Type to search. Esc cancels",
            (false, false) => "Esc cancels",
        };
        self.field.view(marker, placeholder, room)
    }

    /// Why there are no rows, or not all.
    fn note(&self, columns: usize) -> Vec<Line> {
        if let Some(failure) = self.found.failure() {
            return draw::failure(failure, columns);
        }
        let note = match self.found.is_waiting() || self.has_more == Some(true) {
            _ if !self.rows().is_empty() => return Vec::new(),
            true => "  Searching…",
            false if self.field.is_empty() => "  There is nothing to list.",
            false => "  Nothing matches.",
        };
        vec![Line::new(note, style::DIM).cut(columns)]
    }
}
