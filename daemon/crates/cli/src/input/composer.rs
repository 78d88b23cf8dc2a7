//! The editor for a message: it hands each key to the menu, the history or the field, and says when a message is done.

use std::ops::Range;

use agent_sdk::Client;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use harness_api::{SessionId, limits};

use super::completion::{Builtin, Completion};
use super::draft::{Draft, Part};
use super::earlier::Source;
use super::field::{self, Field};
use super::history::History;
use super::keys::{self, Action};
use super::menu::{Choice, Menu};
use super::{Item, Message, Picked, Picker, dropped};
use crate::draw::{Line, Size, View, style};
use crate::screen::Input;

/// How much of an earlier message Ctrl-R searches.
const SEARCHED_CHARACTERS: usize = 2000;

pub enum Composed {
    /// The key was used, and there is nothing more to do.
    Taken,
    /// The key means nothing to the editor as it is: Esc without a menu, Ctrl-C or Ctrl-D without text, Ctrl-O, Shift-Tab.
    Passed,
    /// Enter. The editor is empty again.
    Send(Message),
    /// Ctrl-S or Ctrl-Enter.
    Steer(Message),
    /// Ctrl-G: the caller has this text edited in `$EDITOR`, and gives the result to `set_text`.
    Edit(String),
}

/// What the last key has left open. Any other key ends it.
#[derive(Default)]
enum Pending {
    #[default]
    Nothing,
    /// Ctrl-X, which Ctrl-E may follow.
    ControlX,
    /// An earlier message was recalled, so ↑ and ↓ go on through the history from any row.
    Recalled,
    /// ↑ wants the entry at this place, which is being fetched.
    Entry(usize),
    /// Tab wants the menu's first row, which is being fetched.
    Tab,
    /// The part of a resource's address that typing replaces.
    Blank(Range<usize>),
}

#[derive(Default)]
pub struct Composer {
    field: Field,
    menu: Menu,
    history: History,
    /// Ctrl-R's list, in the field's place.
    search: Option<Picker>,
    source: Option<Source>,
    pending: Pending,
}

impl Composer {
    /// It does no IO, as it is drawn before the daemon is reached.
    pub fn new(builtins: Vec<Builtin>) -> Self {
        Self { menu: Menu::new(builtins), ..Self::default() }
    }

    /// Says where files, commands and earlier messages come from. It is called again for each new session.
    pub fn attach(&mut self, client: Client, cwd: String, session: Option<SessionId>) {
        let is_elsewhere = self.source.as_ref().is_none_or(|source| source.cwd != cwd);
        self.source = Some(Source { client, cwd, session });
        if is_elsewhere {
            let completion = self.menu.completion().cloned();
            self.menu.reset();
            self.menu.follow(completion, self.source.as_ref());
        }
        if self.search.is_some() || matches!(self.pending, Pending::Entry(_)) {
            self.history.fetch(self.source.as_ref());
        }
    }

    pub fn take(&mut self, input: &Input) -> Composed {
        let pending = std::mem::take(&mut self.pending);
        if self.search.is_some() {
            self.take_in_search(input);
            return Composed::Taken;
        }
        let key = match input {
            Input::Key(key) => key,
            Input::Paste(text) => {
                self.clear_blank(pending);
                self.paste(text);
                return Composed::Taken;
            }
        };
        let is_after_x = matches!(pending, Pending::ControlX);
        if input.is(KeyCode::Enter) {
            return self.enter();
        } else if input.is_control('s') || key.code == KeyCode::Enter && key.modifiers == KeyModifiers::CONTROL {
            return self.finish(Composed::Steer);
        } else if input.is_control('g') || is_after_x && input.is_control('e') {
            return Composed::Edit(self.text());
        } else if input.is(KeyCode::Esc) {
            return if self.menu.dismiss() { Composed::Taken } else { Composed::Passed };
        } else if self.is_empty() && (input.is_control('c') || input.is_control('d')) {
            return Composed::Passed;
        } else if input.is_control('c') {
            self.clear();
        } else if input.is_control('x') {
            self.pending = Pending::ControlX;
        } else if input.is_control('r') {
            self.open_search();
        } else if !(self.menu.take(input) || input.is(KeyCode::Tab) && self.tab()) {
            return self.edit(key, pending);
        }
        Composed::Taken
    }

    pub fn text(&self) -> String {
        self.field.text()
    }

    /// What is left of the pastes stays pasted.
    pub fn set_text(&mut self, text: &str) {
        self.show(&self.field.draft().edited(text));
    }

    /// Puts back a message that was not sent, before whatever has been typed since.
    pub fn give_back(&mut self, Message { text, draft }: Message) {
        let draft = draft.or_else(|| self.history.own(&text).cloned()).unwrap_or_else(|| Draft::typed(&text));
        match self.is_empty() {
            true => self.show(&draft),
            false => {
                let after_cursor = self.field.buffer().text().len() - self.field.buffer().cursor();
                self.show(&draft.then(Draft::typed("\n\n")).then(self.field.draft()));
                self.field.move_to(self.field.buffer().text().len() - after_cursor);
            }
        }
    }

    /// Whether it has no text, and is not searching its history.
    pub fn is_empty(&self) -> bool {
        self.field.is_empty() && self.search.is_none()
    }

    /// The text after `› `, and below it the menu if one is open.
    pub fn view(&mut self, placeholder: &str, room: Size) -> View {
        if let Some(search) = &mut self.search {
            return search.view(room);
        }
        // A long text leaves half of the room to the menu.
        let rows = if self.menu.completion().is_some() { room.rows.div_ceil(2) } else { room.rows };
        let mut view = self.field.view(Line::new("› ", style::ACCENT), placeholder, Size { rows, ..room });
        let name = self.field.buffer().text().strip_prefix('/').and_then(|rest| rest.strip_suffix(' '));
        if let Some(hint) = name.and_then(|name| self.menu.hint(name))
            && let [line] = &mut view.lines[..]
        {
            *line = std::mem::take(line).with(hint, style::DIM).cut(room.columns);
        }
        let menu = self.menu.view(Size { rows: room.rows.saturating_sub(view.lines.len()), ..room });
        // What follows would read as one of its rows.
        let has_gap = !menu.is_empty() && view.lines.len() + menu.len() < room.rows;
        view.lines.extend(menu.into_iter().chain(has_gap.then(Line::default)));
        view
    }

    /// Waits until an answer of the daemon has changed the view. Dropping the future loses nothing.
    pub async fn changed(&mut self) {
        let listed = self.history.entries().len();
        tokio::select! {
            () = self.menu.changed(self.source.as_ref()) => {
                if matches!(self.pending, Pending::Tab) && !self.menu.is_searching() {
                    self.tab();
                }
            }
            fetched = self.history.arrival() => match fetched {
                Ok(()) if self.search.is_some() => self.list_entries(listed),
                Ok(()) if let Pending::Entry(place) = self.pending => self.recall(place),
                Ok(()) => {}
                Err(cause) => match &mut self.search {
                    Some(search) => search.fail(cause),
                    None => self.field.refuse(cause),
                },
            },
        }
    }

    fn enter(&mut self) -> Composed {
        if self.field.continue_line() {
            self.menu.follow(None, None);
            return Composed::Taken;
        }
        match self.menu.choice(KeyCode::Enter) {
            Some(Choice { offer, .. }) if offer.is_whole => self.field.set_text(&offer.item.value),
            Some(choice) => {
                self.complete(choice);
                return Composed::Taken;
            }
            None => {}
        }
        self.finish(Composed::Send)
    }

    fn finish(&mut self, composed: fn(Message) -> Composed) -> Composed {
        let message = Message::written(self.field.draft());
        if message.text.trim().is_empty() {
            return Composed::Taken;
        }
        if message.text.len() > limits::MESSAGE_BYTES {
            self.field.refuse(format!("It was not sent. {}", field::too_long()));
            return Composed::Taken;
        }
        self.clear();
        composed(message)
    }

    fn clear(&mut self) {
        self.history.remember(self.field.draft());
        self.field.clear();
        self.menu.reset();
    }

    fn edit(&mut self, key: &KeyEvent, pending: Pending) -> Composed {
        let Some(action) = keys::action(key) else { return Composed::Passed };
        let place = if let Pending::Entry(wanted) = pending { wanted } else { self.history.place() };
        let is_walking = matches!(pending, Pending::Recalled | Pending::Entry(_));
        match action {
            Action::Up if is_walking || self.field.is_on_first_row() => self.recall(place + 1),
            Action::Down if place > 0 && (is_walking || self.field.is_on_last_row()) => self.recall(place - 1),
            _ => {
                if matches!(action, Action::Insert(_)) {
                    self.clear_blank(pending);
                }
                self.field.take(&Input::Key(*key));
                self.follow_cursor(matches!(action, Action::Insert(_) | Action::Delete(_) | Action::Kill(_)));
            }
        }
        Composed::Taken
    }

    fn paste(&mut self, text: &str) {
        let buffer = self.field.buffer();
        // After a quote or within a word, a path is only a path.
        let begins_word = buffer.text()[..buffer.cursor()].chars().next_back().is_none_or(char::is_whitespace);
        let image = begins_word.then(|| dropped::image(text)).flatten();
        let start = buffer.cursor();
        self.field.insert(&Draft::pasted(text));
        match image {
            // As a step of its own, so that undo gives the path.
            Some(Ok(image)) => self.field.replace(start..self.field.buffer().cursor(), &image),
            Some(Err(error)) => self.field.refuse(error.message),
            None => {}
        }
        self.follow_cursor(false);
    }

    /// An open menu follows its word. Only typing opens one.
    fn follow_cursor(&mut self, may_open: bool) {
        let start = self.menu.completion().map(|open| open.range.start);
        let completion = Completion::at_cursor(self.field.buffer());
        self.menu.follow(completion.filter(|it| may_open || Some(it.range.start) == start), self.source.as_ref());
    }

    /// It says whether the cursor is at a word to complete.
    fn tab(&mut self) -> bool {
        self.menu.summon(Completion::at_cursor(self.field.buffer()), self.source.as_ref());
        let is_at_word = self.menu.completion().is_some();
        self.pending = Pending::Tab;
        match self.menu.choice(KeyCode::Tab) {
            Some(choice) => self.complete(choice),
            None if is_at_word => {}
            None => self.pending = Pending::Nothing,
        }
        is_at_word
    }

    fn complete(&mut self, Choice { completion: Completion { range, .. }, offer }: Choice) {
        let word = offer.item.value;
        let has_space = self.field.buffer().text()[range.end..].starts_with(' ');
        self.field.replace(range.start..range.end + usize::from(has_space), &Draft::typed(&format!("{word} ")));
        self.menu.follow(None, None);
        self.pending = Pending::Nothing;
        let written = &self.field.buffer().text()[..self.field.buffer().cursor()];
        if offer.is_template
            && let Some(start) = written[range.start..].find('{').map(|at| range.start + at)
            && let Some(length) = written[start..].find('}')
        {
            self.field.move_to(start);
            self.pending = Pending::Blank(start..start + length + 1);
        }
    }

    fn clear_blank(&mut self, pending: Pending) {
        if let Pending::Blank(blank) = pending {
            self.field.replace(blank, &Draft::default());
        }
    }

    /// Puts a text in the field's place, as one step to undo.
    fn show(&mut self, draft: &Draft) {
        self.field.set_draft(draft);
        self.menu.follow(None, None);
        self.pending = Pending::Nothing;
    }

    /// Shows the entry at that place, or the oldest until that one has been fetched.
    fn recall(&mut self, place: usize) {
        self.history.begin();
        let oldest = self.history.entries().len() - 1;
        if place.min(oldest) != self.history.place() {
            let entry = self.history.go_to(place.min(oldest), self.field.draft());
            self.field.clear();
            self.show(&entry);
        }
        self.pending = match self.history.place() {
            _ if place > oldest && self.history.fetch(self.source.as_ref()) => Pending::Entry(place),
            0 => Pending::Nothing,
            _ => Pending::Recalled,
        };
    }

    fn open_search(&mut self) {
        self.menu.follow(None, None);
        self.history.begin();
        self.search = Some(Picker::new("Earlier messages", Vec::new()));
        self.list_entries(1);
    }

    /// Adds the history's entries from that place on to the search, and asks for more.
    fn list_entries(&mut self, from: usize) {
        let item = |(place, entry): (usize, &Draft)| {
            let shown: String = entry.0.iter().map(Part::shown).collect();
            let label = shown.chars().take(SEARCHED_CHARACTERS).collect();
            // A value that can be typed would match as a word does.
            Item { value: format!("\n{place}"), label, detail: String::new() }
        };
        let has_more = self.history.fetch(self.source.as_ref());
        if let Some(search) = &mut self.search {
            search.add(self.history.entries().iter().enumerate().skip(from).map(item), has_more);
        }
    }

    fn take_in_search(&mut self, input: &Input) {
        let next = Input::Key(KeyCode::Down.into());
        let input = if input.is_control('r') { &next } else { input };
        let Some(picked) = self.search.as_mut().and_then(|search| search.take(input)) else { return };
        self.search = None;
        if let Picked::Value(value) = picked
            && let Ok(place) = value.trim().parse()
        {
            self.recall(place);
            self.pending = Pending::Nothing;
        }
    }
}
