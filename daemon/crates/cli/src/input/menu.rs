//! The menu under the editor after `@` or `/`. Enter takes only a marked row, and an answer of the daemon moves the
//! mark only after its rows have been in sight for a moment.

use std::time::Duration;

use crossterm::event::KeyCode;
use futures_util::future::OptionFuture;
use harness_api::{Catalog, FindFiles, GetCatalog, ListMcpOffers, McpOffers, Paths};
use tokio::time::Instant;

use super::completion::{self, Builtin, Completion, Kind, Offer};
use super::earlier::Source;
use super::fuzzy;
use super::list::{Item, List};
use super::lookup::Lookup;
use crate::draw::{self, Line, Size, style};
use crate::screen::Input;

const MOMENT: Duration = Duration::from_millis(150);
const MOST_ROWS: usize = 9;
const MOST_FILES: u32 = 50;

#[derive(Default)]
pub struct Menu {
    builtins: Vec<Builtin>,
    /// These are asked for once for each message.
    catalog: Lookup<Catalog>,
    offers: Lookup<McpOffers>,
    open: Option<Open>,
    /// The start of the word at which Esc closed it.
    dismissed: Option<usize>,
}

struct Open {
    completion: Completion,
    /// One search runs at a time, as dropping a call would close its connection.
    files: Lookup<Paths>,
    sought: String,
    /// The last answer, which is narrowed here while the next is on its way, so that the list does not blink.
    paths: Vec<String>,
    rows: Vec<Offer>,
    list: List,
    /// Whether it has had rows for long enough to have been seen, so that typing moves the mark at once.
    is_seen: bool,
    /// Whether the person has put the mark where it is.
    is_pinned: bool,
    /// When the mark goes to the first row.
    settles: Option<Instant>,
    /// It does not shrink while it is open.
    height: usize,
}

pub struct Choice {
    pub completion: Completion,
    pub offer: Offer,
}

impl Menu {
    pub fn new(builtins: Vec<Builtin>) -> Self {
        Self { builtins, ..Self::default() }
    }

    /// Closes it, and forgets what the daemon has said.
    pub fn reset(&mut self) {
        *self = Self::new(std::mem::take(&mut self.builtins));
    }

    pub fn completion(&self) -> Option<&Completion> {
        self.open.as_ref().map(|open| &open.completion)
    }

    pub fn is_searching(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.files.is_waiting())
    }

    /// Until another word is begun. It says whether there was anything to see.
    pub fn dismiss(&mut self) -> bool {
        let has_lines = |open: &Open| open.completion.kind == Kind::File || open.height > 0 || !open.rows.is_empty();
        let is_visible = self.open.as_ref().is_some_and(has_lines);
        self.dismissed = self.open.take().map(|open| open.completion.range.start).or(self.dismissed);
        is_visible
    }

    /// Opens it also at a word where it was dismissed.
    pub fn summon(&mut self, completion: Option<Completion>, source: Option<&Source>) {
        self.dismissed = None;
        self.follow(completion, source);
    }

    /// Opens it for this word, or closes it.
    pub fn follow(&mut self, completion: Option<Completion>, source: Option<&Source>) {
        let start = completion.as_ref().map(|completion| completion.range.start);
        self.dismissed = self.dismissed.filter(|dismissed| Some(*dismissed) == start);
        let Some(completion) = completion.filter(|_| self.dismissed.is_none()) else { return self.open = None };
        if self.completion() == Some(&completion) {
            return;
        }
        let is_same =
            |open: &Open| open.completion.kind == completion.kind && Some(open.completion.range.start) == start;
        let open = self.open.take().filter(is_same).unwrap_or_else(|| Open::new(completion.clone()));
        self.open = Some(Open { completion, is_pinned: false, ..open });
        self.ask(source);
        self.list_rows();
        if let Some(open) = self.open.as_mut().filter(|open| open.is_seen) {
            open.settle();
        }
    }

    /// Asks for what the open menu lacks.
    fn ask(&mut self, source: Option<&Source>) {
        let Some(open) = &mut self.open else { return };
        if let Some(Paths { paths }) = open.files.found() {
            open.paths.clone_from(paths);
        }
        if open.sought != open.completion.query && !open.files.is_waiting() {
            open.files = Lookup::Unasked;
        }
        let Some(source) = source else { return };
        let cwd = || source.cwd.clone();
        if self.offers.is_unasked() {
            self.offers = Lookup::call(&source.client, ListMcpOffers { cwd: cwd() });
        }
        match open.completion.kind {
            Kind::Command if self.catalog.is_unasked() => {
                self.catalog = Lookup::call(&source.client, GetCatalog { cwd: cwd() });
            }
            Kind::File if open.files.is_unasked() => {
                open.sought.clone_from(&open.completion.query);
                let find = FindFiles { cwd: cwd(), query: open.sought.clone(), limit: Some(MOST_FILES) };
                open.files = Lookup::call(&source.client, find);
            }
            _ => {}
        }
    }

    /// Moves the mark. It says whether the key was one that does.
    pub fn take(&mut self, input: &Input) -> bool {
        let Some(open) = &mut self.open else { return false };
        let before = open.list.chosen;
        // ↓ goes to the second row, whether or not the first has its mark yet.
        open.list.chosen = before.or(Some(0));
        if !open.list.take(input, open.rows.len()) {
            open.list.chosen = before;
            return false;
        }
        open.is_seen = true;
        open.is_pinned = true;
        open.settles = None;
        true
    }

    /// What Enter or Tab takes. A command that is typed in full leaves Enter to send it.
    pub fn choice(&self, key: KeyCode) -> Option<Choice> {
        let Open { completion, rows, list, is_pinned, .. } = self.open.as_ref()?;
        let offer = rows.get(list.chosen.or((key == KeyCode::Tab).then_some(0))?)?;
        let is_typed =
            completion.kind == Kind::Command && rows.iter().any(|row| row.item.value[1..] == completion.query);
        let is_sent = key == KeyCode::Enter && is_typed && !is_pinned;
        (!is_sent).then(|| Choice { completion: completion.clone(), offer: offer.clone() })
    }

    /// How the arguments of a command are written.
    pub fn hint(&self, name: &str) -> Option<&str> {
        let own = completion::own_commands(self.catalog.found(), self.offers.found());
        let builtin = || self.builtins.iter().find(|builtin| builtin.name == name).map(|builtin| builtin.arguments);
        own.into_iter().find(|command| command.name == name).map(|command| command.arguments).or_else(builtin)
    }

    pub fn view(&mut self, room: Size) -> Vec<Line> {
        let mut note = self.note(room.columns);
        let Some(open) = &mut self.open else { return Vec::new() };
        let items: Vec<&Item> = open.rows.iter().map(|offer| &offer.item).collect();
        note.truncate(room.rows.saturating_sub(items.len().min(1)));
        let mut lines = open.list.view(&items, Size { rows: MOST_ROWS.min(room.rows - note.len()), ..room });
        lines.extend(note);
        open.height = open.height.max(lines.len()).min(room.rows);
        lines.resize(open.height, Line::default());
        lines
    }

    /// Waits until the rows or the mark have changed. Dropping the future loses nothing.
    pub async fn changed(&mut self, source: Option<&Source>) {
        let settles = self.open.as_ref().and_then(|open| open.settles);
        tokio::select! {
            () = self.catalog.arrival() => {}
            () = self.offers.arrival() => {}
            Some(()) = OptionFuture::from(self.open.as_mut().map(|open| open.files.arrival())) => {}
            Some(()) = OptionFuture::from(settles.map(tokio::time::sleep_until)) => {
                return self.open.iter_mut().for_each(Open::settle);
            }
        }
        let marked = self.open.as_ref().and_then(|open| open.rows.get(open.list.chosen?).cloned());
        self.ask(source);
        self.list_rows();
        self.open.iter_mut().for_each(|open| open.keep_mark(marked.clone()));
    }

    /// Leaves no row marked.
    fn list_rows(&mut self) {
        let Some(open) = &mut self.open else { return };
        let query = &open.completion.query;
        open.rows = match open.completion.kind {
            Kind::Command => {
                let own = completion::own_commands(self.catalog.found(), self.offers.found());
                completion::commands(&self.builtins, &own, query)
            }
            Kind::File => {
                let resources = self.offers.found().map_or(&[][..], |offers| &offers.resources);
                completion::mentions(open.file_rows(), resources, query)
            }
        };
        open.list.chosen = None;
        // What is typed may yet turn out to be the whole name of one of the person's commands.
        let has_catalog = matches!(self.catalog, Lookup::Found(_) | Lookup::Failed(_));
        let is_ready = !open.rows.is_empty() && (open.completion.kind == Kind::File || has_catalog);
        open.settles = is_ready.then(|| open.settles.unwrap_or_else(|| Instant::now() + MOMENT));
    }

    /// Why there are no rows, or not all.
    fn note(&self, columns: usize) -> Vec<Line> {
        let Some(open) = &self.open else { return Vec::new() };
        let failure = match open.completion.kind {
            Kind::Command => self.catalog.failure().map(|why| format!("Your own commands could not be listed. {why}")),
            Kind::File => open.files.failure().map(|why| format!("Files could not be listed. {why}")),
        };
        let offers = || self.offers.failure().map(|why| format!("What MCP servers offer could not be listed. {why}"));
        if let Some(failure) = failure.or_else(offers) {
            return draw::failure(&failure, columns);
        }
        let note = match open.completion.kind {
            _ if !open.rows.is_empty() => return Vec::new(),
            Kind::File if open.files.found().is_some() => "  No file matches.",
            Kind::File => "  Searching…",
            Kind::Command if self.catalog.found().is_some() && open.height > 0 => "  No command matches.",
            Kind::Command => return Vec::new(),
        };
        vec![Line::new(note, style::DIM).cut(columns)]
    }
}

impl Open {
    fn new(completion: Completion) -> Self {
        Self {
            completion,
            files: Lookup::Unasked,
            sought: String::new(),
            paths: Vec::new(),
            rows: Vec::new(),
            list: List::default(),
            is_seen: false,
            is_pinned: false,
            settles: None,
            height: 0,
        }
    }

    fn settle(&mut self) {
        self.list.chosen = (!self.rows.is_empty()).then_some(0);
        self.is_seen = true;
        self.settles = None;
    }

    /// The row that was marked stays so for now, even if the new rows lack it.
    fn keep_mark(&mut self, marked: Option<Offer>) {
        let Some(marked) = marked else { return };
        let at = self.rows.iter().position(|row| *row == marked);
        // Further down, the mark would scroll the best rows out of sight.
        let at = at.filter(|at| self.is_pinned || *at < MOST_ROWS - 1).unwrap_or_else(|| {
            self.rows.retain(|row| *row != marked);
            let at = self.rows.len().min(MOST_ROWS - 2);
            self.rows.insert(at, marked);
            at
        });
        self.list.chosen = Some(at);
        self.settles = self.settles.filter(|_| at > 0 && !self.is_pinned);
    }

    /// The answer for what is typed, or else what still matches of the last one.
    fn file_rows(&self) -> Vec<Offer> {
        if self.files.found().is_some() {
            return self.paths.iter().map(|path| Offer::of_file(path)).collect();
        }
        let items: Vec<Item> = self.paths.iter().map(|path| Item { label: path.clone(), ..Item::default() }).collect();
        let matching = fuzzy::narrow(items.iter(), &self.completion.query);
        matching.into_iter().map(|at| Offer::of_file(&self.paths[at])).collect()
    }
}

#[cfg(test)]
mod tests {
    use harness_api::PromptCommand;

    use super::*;

    const ROOM: Size = Size { columns: 40, rows: 10 };

    fn word(kind: Kind, query: &str) -> Option<Completion> {
        Some(Completion { kind, query: query.into(), range: 0..query.len() + 1 })
    }

    fn entered(menu: &Menu) -> Option<String> {
        menu.choice(KeyCode::Enter).map(|choice| choice.offer.item.value)
    }

    async fn answer(menu: &mut Menu, query: &str, paths: &[&str]) {
        let paths = paths.iter().map(|path| path.to_string()).collect();
        let open = menu.open.as_mut().unwrap();
        open.files = Lookup::of(async { Ok(Paths { paths }) });
        open.sought = query.into();
        menu.changed(None).await;
    }

    #[tokio::test]
    async fn enter_takes_no_row_that_has_only_just_come() {
        let mut menu = Menu::default();
        menu.follow(word(Kind::File, "m"), None);
        answer(&mut menu, "m", &["make.rs", "src/main.rs"]).await;
        assert_eq!(entered(&menu), None);
        assert_eq!(menu.view(ROOM).iter().map(Line::text).collect::<Vec<_>>(), ["  make.rs", "  main.rs  src/"]);
        menu.changed(None).await;
        assert_eq!(entered(&menu).unwrap(), "@make.rs");

        menu.follow(word(Kind::File, "mai"), None);
        assert_eq!(entered(&menu).unwrap(), "@src/main.rs");
        answer(&mut menu, "ma", &["make.rs", "src/main.rs"]).await;
        assert_eq!(menu.open.as_ref().unwrap().rows.len(), 1, "an answer to earlier letters is narrowed");
        answer(&mut menu, "mai", &["mail.rs"]).await;
        assert_eq!(entered(&menu).unwrap(), "@src/main.rs");
        menu.changed(None).await;
        assert_eq!(entered(&menu).unwrap(), "@mail.rs");
    }

    #[tokio::test]
    async fn no_answer_moves_a_mark_that_the_person_has_placed() {
        let mut menu = Menu::default();
        menu.follow(word(Kind::File, ""), None);
        answer(&mut menu, "", &["a", "b"]).await;
        assert!(menu.take(&Input::Key(KeyCode::Down.into())));
        answer(&mut menu, "", &["x", "y", "a", "b"]).await;
        assert_eq!((entered(&menu).unwrap(), menu.open.unwrap().settles), ("@b".into(), None));
    }

    #[tokio::test]
    async fn a_builtin_never_takes_the_enter_of_a_command_that_is_typed_in_full() {
        let mut menu = Menu::new(vec![Builtin { name: "model", arguments: "", about: "" }]);
        menu.follow(word(Kind::Command, "mod"), None);
        assert_eq!((entered(&menu), menu.open.as_ref().unwrap().settles), (None, None));
        let commands = vec![PromptCommand { name: "mod".into(), ..Default::default() }];
        menu.catalog = Lookup::of(async { Ok(Catalog { commands, ..Default::default() }) });
        menu.changed(None).await;
        menu.changed(None).await;
        assert_eq!(entered(&menu), None);
        menu.follow(word(Kind::Command, "mode"), None);
        assert_eq!(entered(&menu).unwrap(), "/model");
    }

    #[tokio::test]
    async fn it_says_why_it_lacks_rows() {
        let mut menu = Menu::default();
        menu.follow(word(Kind::File, ""), None);
        menu.open.as_mut().unwrap().files = Lookup::of(async { Err(crate::output::Error::failed("Gone.")) });
        menu.changed(None).await;
        assert_eq!(menu.view(ROOM)[0].text(), "! Files could not be listed. Gone.");
    }
}
