//! A menu on the screen: its choices, and a field for their keys or the person's own words. The marker always stands
//! at what Enter would give.

use crossterm::event::KeyCode;

use super::menu::{Action, Choice, Menu, Reply};
use super::reveal;
use crate::draw::style::{self, Style};
use crate::draw::{self, Line, Size, View};
use crate::input::Field;
use crate::input::list::mark;
use crate::screen::Input;

const MOST_HEADING_ROWS: usize = 3;
const MOST_FIELD_ROWS: usize = 6;

pub struct Chooser {
    menu: Menu,
    /// The choice that the arrows have reached. With None the field decides.
    row: Option<usize>,
    ticked: Vec<Action>,
    field: Field,
    /// Why the latest Enter gave no answer.
    pub complaint: Option<&'static str>,
}

/// What the panel adds to a menu.
#[derive(Default)]
pub struct Frame {
    /// Whether Enter counts.
    pub is_open: bool,
    /// Stands below the heading.
    pub gist: Option<String>,
    /// The hints that come before those on the menu's keys, and after them.
    pub news: Vec<String>,
    pub keys: Vec<&'static str>,
}

impl Chooser {
    pub fn new(menu: Menu) -> Self {
        let usual = menu.usual.clone().unwrap_or_default();
        Self { menu, row: None, ticked: Vec::new(), field: Field::default(), complaint: None }.with(usual)
    }

    /// Starts so that Enter gives this.
    pub fn with(mut self, reply: Reply) -> Self {
        self.ticked = if self.menu.multiple { reply.picks().map(Action::Pick).collect() } else { Vec::new() };
        let first = self.menu.choices.iter().position(|choice| reply.actions.contains(&choice.action));
        self.row = first.filter(|_| reply.words.is_empty());
        self.field.set_text(&reply.words);
        self
    }

    /// Leaves a bare Enter without a meaning.
    pub fn unselect(&mut self) {
        self.row = None;
    }

    pub fn is_empty(&self) -> bool {
        self.field.is_empty()
    }

    /// What has been typed, unless it is a choice's key or a secret.
    pub fn words(&self) -> Option<String> {
        Some(self.typed().words).filter(|words| !words.is_empty() && !self.menu.is_secret)
    }

    /// After an Enter that came too early, so that a key which is typed again is not doubled.
    pub fn forget_key(&mut self) {
        if !self.typed().actions.is_empty() {
            self.field.set_text("");
        }
    }

    /// For Enter. It says whether that has only begun a new line, after a backslash.
    pub fn continue_line(&mut self) -> bool {
        self.row.is_none() && !self.menu.is_secret && self.field.continue_line()
    }

    /// Any key but Enter.
    pub fn take(&mut self, input: &Input) {
        self.complaint = None;
        let is_in_text = self.row.is_none() && self.field.text().contains('\n');
        let at_hand = self.row.map(|row| &self.menu.choices[row]);
        if input.is(KeyCode::Tab) || !is_in_text && (input.is(KeyCode::Down) || input.is_control('n')) {
            self.step(1);
        } else if !is_in_text && (input.is(KeyCode::Up) || input.is_control('p')) {
            self.step(-1);
        } else if self.menu.multiple && input.is(KeyCode::Char(' ')) && (at_hand.is_some() || self.field.is_empty()) {
            let Some(action) = at_hand.filter(|choice| choice.is_numbered()).map(|choice| choice.action) else {
                return;
            };
            match self.ticked.iter().position(|ticked| *ticked == action) {
                Some(at) => drop(self.ticked.remove(at)),
                None => self.ticked.push(action),
            }
        } else {
            let before = self.field.text();
            self.field.take(input);
            self.row = self.row.filter(|_| self.field.text() == before);
        }
    }

    /// The field counts as the row after the last.
    fn step(&mut self, by: isize) {
        let rows = self.menu.choices.len();
        let named = self.typed().actions;
        let from = self.row.or_else(|| self.menu.choices.iter().position(|choice| named.contains(&choice.action)));
        if !named.is_empty() {
            self.field.set_text("");
            if self.menu.multiple {
                self.ticked = named.into_iter().filter(|action| matches!(action, Action::Pick(_))).collect();
            }
        }
        let to = (from.unwrap_or(rows) as isize + by).rem_euclid(rows as isize + 1) as usize;
        self.row = Some(to).filter(|to| *to < rows);
    }

    fn typed(&self) -> Reply {
        self.menu.read(&self.field.text())
    }

    /// What Enter gives, if anything.
    pub fn reply(&self) -> Option<Reply> {
        let typed = self.typed();
        let ticked = self.menu.choices.iter().map(|choice| choice.action).filter(|it| self.ticked.contains(it));
        let together = Reply { actions: ticked.collect(), words: typed.words.clone() };
        match self.row.map(|row| &self.menu.choices[row]) {
            Some(choice) if !choice.is_numbered() || self.ticked.is_empty() => Some(Reply::of(choice.action)),
            _ if !typed.actions.is_empty() => Some(typed),
            _ if !self.ticked.is_empty() && self.menu.words.is_none() && !typed.words.is_empty() => Some(typed),
            _ if together != Reply::default() => Some(together),
            _ => self.menu.usual.clone().filter(|usual| usual.actions.is_empty()),
        }
    }

    pub fn view(&mut self, frame: Frame, room: Size) -> View {
        let Size { columns, rows } = room;
        let reply = self.reply().unwrap_or_default();
        let complaint = self.complaint.map(|text| Line::new("! ", style::BAD).with(text, style::PLAIN).cut(columns));
        let aside = frame.gist.as_deref().or(self.menu.detail.as_deref()).map(|text| aside(text).cut(columns));
        let hints = self.hints(&frame, columns);

        // The heading, the choices, the field and the hints have a row each. The rest goes to what needs it most.
        let mut spare = rows.saturating_sub(3 + self.menu.choices.len().min(1));
        let mut grant = |wanted: usize| {
            let granted = wanted.min(spare);
            spare -= granted;
            granted
        };
        let complaint = complaint.filter(|_| grant(1) == 1);
        let mut heading = heading(&self.menu, columns);
        let mut heading_rows = 1 + grant(heading.len().clamp(1, 2) - 1);
        let mut choice_rows = 1 + grant(self.menu.choices.len().clamp(1, 3) - 1);
        let aside = aside.filter(|_| grant(1) == 1);
        let wanted = self.field_view(&frame, &reply, Size { columns, rows: MOST_FIELD_ROWS }).lines.len();
        let field_rows = 1 + grant(wanted.saturating_sub(1));
        choice_rows += grant(self.menu.choices.len().saturating_sub(choice_rows));
        heading_rows += grant(heading.len().min(MOST_HEADING_ROWS).saturating_sub(heading_rows));

        if heading.len() > heading_rows {
            let rest = heading.split_off(heading_rows - 1).swap_remove(0);
            heading.push(rest.with(" …", style::STRONG).cut(columns));
        }
        let mut view = View::of(heading);
        view.lines.extend(aside);
        view.lines.extend(self.choice_rows(&frame, &reply, Size { columns, rows: choice_rows }));
        view.append(self.field_view(&frame, &reply, Size { columns, rows: field_rows }));
        view.lines.extend(complaint);
        view.lines.push(hints);
        view.cursor = view.cursor.filter(|_| frame.is_open);
        view
    }

    fn choice_rows(&self, frame: &Frame, reply: &Reply, room: Size) -> Vec<Line> {
        let choices = &self.menu.choices;
        let marked = self.row.or_else(|| choices.iter().position(|choice| reply.actions.contains(&choice.action)));
        let first =
            marked.map_or(0, |at| at.saturating_sub(room.rows / 2)).min(choices.len().saturating_sub(room.rows));
        let end = choices.len().min(first + room.rows);
        let named = self.typed().actions;
        let row = |at: usize| {
            let choice = &choices[at];
            let is_marked = frame.is_open && (self.row == Some(at) || named.contains(&choice.action));
            let is_ticked = if named.is_empty() { &self.ticked } else { &named }.contains(&choice.action);
            let style = if is_marked {
                style::ACCENT
            } else if frame.is_open {
                style::PLAIN
            } else {
                style::DIM
            };
            let above = (at == first && first > 0).then(|| format!(" ↑ {first} more"));
            let below = (at + 1 == end && end < choices.len()).then(|| format!(" ↓ {} more", choices.len() - end));
            let more = Line::new(&above.into_iter().chain(below).collect::<String>(), style::DIM);
            let line = mark(is_marked).then(choice_line(choice, &self.menu, is_ticked, style));
            line.cut(room.columns.saturating_sub(more.width())).then(more)
        };
        (first..end).map(row).collect()
    }

    fn field_view(&mut self, frame: &Frame, reply: &Reply, room: Size) -> View {
        let is_answer = reply.actions.is_empty() || !reply.words.is_empty();
        let marker = mark(frame.is_open && self.row.is_none() && is_answer);
        if self.menu.is_secret && !self.field.is_empty() {
            return self.field.secret_view(marker, room.columns);
        }
        self.field.view(marker, self.menu.words.as_deref().unwrap_or(""), room)
    }

    /// As many as fit.
    fn hints(&self, frame: &Frame, width: usize) -> Line {
        let mut hints: Vec<&str> = frame.news.iter().map(String::as_str).collect();
        if frame.is_open {
            let is_no = self.menu.choices.iter().any(|choice| choice.action == Action::Deny)
                && self.menu.words.is_some()
                && self.row.is_none()
                && self.typed().words.len() > 1;
            hints.push(if is_no { "Enter answers no, with these words" } else { "Enter answers" });
            hints.extend(self.menu.multiple.then_some("Space ticks"));
            hints.extend((!self.menu.choices.is_empty()).then_some("↑↓ choose"));
            hints.extend(&frame.keys);
        }
        let line = |count: usize| Line::new(&format!("  {}", hints[..count].join(" · ")), style::DIM);
        (1..=hints.len()).rev().map(line).find(|line| line.width() <= width).unwrap_or_default()
    }
}

/// Whether a choice's row has room for all of it.
pub fn fits(choice: &Choice, menu: &Menu, width: usize) -> bool {
    mark(false).then(choice_line(choice, menu, false, style::PLAIN)).width() <= width
}

/// Whether the heading and the server's words on a field have a row each.
pub fn fits_heading(menu: &Menu, width: usize) -> bool {
    heading(menu, width).len() == 1 && menu.detail.as_deref().is_none_or(|text| aside(text).width() <= width)
}

fn heading(menu: &Menu, width: usize) -> Vec<Line> {
    draw::paragraph(Line::new("? ", style::NEEDS_YOU), &one_row(&menu.heading), style::STRONG, width)
}

fn aside(text: &str) -> Line {
    Line::new("  │ ", style::DIM).with(&one_row(text), style::PLAIN)
}

fn choice_line(choice: &Choice, menu: &Menu, is_ticked: bool, style: Style) -> Line {
    let key_width = menu.choices.iter().map(|choice| choice.key().len()).max().unwrap_or(0);
    let tick = match (menu.multiple && choice.is_numbered(), is_ticked) {
        (false, _) => "",
        (true, false) => "[ ] ",
        (true, true) => "[x] ",
    };
    let key = if key_width == 0 { String::new() } else { format!("{:>key_width$}  ", choice.key()) };
    Line::new(&key, style::DIM).with(tick, style).with(&one_row(&choice.label), style)
}

fn one_row(text: &str) -> String {
    reveal::all(text.trim()).replace('\n', " ↵ ")
}
