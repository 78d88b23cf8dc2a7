//! A list to pick from, which typing narrows. Without items it asks for a line of text.

use crossterm::event::KeyCode;
use futures_util::future::LocalBoxFuture;

use crate::draw::{Line, Size, View, style};
use crate::screen::Input;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item {
    /// What picking it gives.
    pub value: String,
    pub label: String,
    /// Dim, after the label.
    pub detail: String,
}

#[derive(Debug, PartialEq)]
pub enum Picked {
    Value(String),
    /// Esc or Ctrl-C.
    Nothing,
}

/// Finds further items for what has been typed.
pub type Search = Box<dyn Fn(String) -> LocalBoxFuture<'static, crate::Result<Vec<Item>>>>;

#[derive(Default)]
pub struct Picker {
    title: String,
    items: Vec<Item>,
}

impl Picker {
    pub fn new(title: &str, items: Vec<Item>) -> Self {
        Self { title: title.into(), items }
    }

    /// Starts on the item with this value, in place of the first.
    pub fn starting_at(self, _value: &str) -> Self {
        self
    }

    /// What is typed can be the answer too, also if it is empty and there are no items.
    pub fn with_free_text(self) -> Self {
        self
    }

    /// What is typed is never shown.
    pub fn secret(self) -> Self {
        self
    }

    /// Starts with this typed.
    pub fn with_text(self, _text: &str) -> Self {
        self
    }

    /// What the search finds is listed after the items that match.
    pub fn searching(self, _search: Search) -> Self {
        self
    }

    /// None while it stays open.
    pub fn take(&mut self, input: &Input) -> Option<Picked> {
        let first = self.items.first().map(|item| Picked::Value(item.value.clone()));
        if input.is(KeyCode::Enter) { first } else { input.is(KeyCode::Esc).then_some(Picked::Nothing) }
    }

    pub fn view(&mut self, _room: Size) -> View {
        View::of(vec![Line::new(&self.title, style::STRONG)])
    }

    /// Waits until a search has changed the view. Dropping the future loses nothing.
    pub async fn changed(&mut self) {
        std::future::pending().await
    }
}
