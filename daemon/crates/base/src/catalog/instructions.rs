//! Puts together the instruction files of folders, their rules and what they import, each only once.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::imports::{self, check_chain, folders_of};
use super::places::{Owner, Source};
use super::rules::Scope;
use super::walk::Walk;
use super::{LeftOut, Places, markdown};
use crate::policy::real_path;

/// If it has any text, it takes the place of the folder's `SHARED` files.
const OVERRIDE: &str = "AGENTS.override.md";
const SHARED: [&str; 3] = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];
const LOCAL: &str = "CLAUDE.local.md";
/// Imports and rules get one part in so many of the window: no compaction could make room if they filled it.
const WINDOW_PARTS: u64 = 4;
const BYTES_IN_A_TOKEN: u64 = 4;

pub struct Instructions<'a> {
    places: &'a Places<'a>,
    /// Whether the conversation has dealt with a file already.
    is_settled: &'a dyn Fn(&Path) -> bool,
    /// The bytes that imports and rules may still take.
    room: usize,
    /// The real paths of the files in the text.
    given: HashSet<PathBuf>,
    pub text: String,
    /// The files whose content is in the text.
    pub files: Vec<PathBuf>,
    /// The rules that wait for a file that they are for.
    pub waiting: Vec<PathBuf>,
    /// The files that need not be looked at again, whether or not they are in the text.
    pub considered: Vec<PathBuf>,
    pub left_out: Vec<LeftOut>,
}

/// A file that has been read.
struct File<'a> {
    path: &'a Path,
    real: PathBuf,
    text: String,
    owner: Owner,
}

impl<'a> Instructions<'a> {
    /// `window` is in tokens.
    pub fn new(places: &'a Places<'a>, window: u64, is_settled: &'a dyn Fn(&Path) -> bool) -> Self {
        Self {
            places,
            is_settled,
            room: usize::try_from(window / WINDOW_PARTS * BYTES_IN_A_TOKEN).unwrap_or(usize::MAX),
            given: HashSet::new(),
            text: String::new(),
            files: Vec::new(),
            waiting: Vec::new(),
            considered: Vec::new(),
            left_out: Vec::new(),
        }
    }

    /// Adds what holds from the start: the person's own, then each folder's from the project's root down to the session's.
    pub fn add_standing(&mut self) {
        let places = self.places;
        self.add_files(places.home, Owner::Person);
        places.in_claudes_home("rules").iter().for_each(|rules| self.add_rules(rules, places.root(), &[], true));
        for folder in places.folders().collect::<Vec<_>>().into_iter().rev() {
            self.add_package(folder, &[]);
        }
    }

    /// Adds those rules beside the standing instructions that are for one of the `touched` files.
    pub fn add_standing_rules_for(&mut self, touched: &[PathBuf]) {
        let places = self.places;
        places.in_claudes_home("rules").iter().for_each(|rules| self.add_rules(rules, places.root(), touched, false));
        for folder in places.folders().collect::<Vec<_>>().into_iter().rev() {
            for rules in places.in_project(folder, &[".claude"], "rules") {
                self.add_rules(&rules, folder, touched, false);
            }
        }
    }

    /// Adds the files of one of the project's folders, with its rules that always hold or are for a `touched` file.
    pub fn add_package(&mut self, folder: &Path, touched: &[PathBuf]) {
        self.add_files(folder, Owner::Project);
        for rules in self.places.in_project(folder, &[".claude"], "rules") {
            self.add_rules(&rules, folder, touched, true);
        }
    }

    fn add_files(&mut self, folder: &Path, owner: Owner) {
        // In the user's home, `.claude/CLAUDE.md` is the person's own, which `import` copies.
        let is_personal = |path: &Path| {
            owner == Owner::Project
                && self.places.personal_folders().iter().any(|own| path.parent() == Some(own))
                && path.parent() != Some(folder)
        };
        let present = |name: &str| {
            let is_untracked = [OVERRIDE, LOCAL].contains(&name);
            let path = if is_untracked { self.places.untracked(folder, Path::new(name)) } else { folder.join(name) };
            Some(path).filter(|path| path.symlink_metadata().is_ok() && !is_personal(path))
        };
        let mut paths: Vec<PathBuf> = SHARED.into_iter().filter_map(present).collect();
        let local = present(LOCAL);
        let has_text = |path: &PathBuf| {
            let real = self.places.admit(path, owner);
            real.and_then(|real| imports::read(path, &real)).is_ok_and(|text| !text.trim().is_empty())
        };
        if let Some(replacement) = present(OVERRIDE) {
            if has_text(&replacement) {
                self.left_out.extend(
                    paths.drain(..).map(|path| LeftOut::note(&path, format!("its place is taken by {OVERRIDE}"))),
                );
            }
            paths.insert(0, replacement);
        }
        paths.extend(local);
        let mut earlier = Vec::new();
        for path in paths.iter().filter(|path| !(self.is_settled)(path)).collect::<Vec<_>>() {
            self.considered.push(path.clone());
            if let Err(cause) = self.add_file(path, owner, &mut earlier) {
                self.left_out.push(cause);
            }
        }
    }

    /// Repositories keep a copy for each agent, so a section that an `earlier` text of the folder has is not repeated.
    fn add_file(&mut self, path: &Path, owner: Owner, earlier: &mut Vec<String>) -> Result<(), LeftOut> {
        let real = self.places.admit(path, owner)?;
        if self.has(&real) {
            return Ok(());
        }
        let mut text = imports::read(path, &real)?;
        if !earlier.is_empty() && !text.trim().is_empty() {
            let known: HashSet<&str> =
                earlier.iter().flat_map(|text| markdown::sections(text)).map(str::trim).collect();
            text = markdown::sections(&text).into_iter().filter(|section| !known.contains(section.trim())).collect();
            if text.is_empty() {
                self.given.insert(real);
                return Err(LeftOut::note(path, "another file of its folder says all that it says"));
            }
        }
        earlier.push(text.clone());
        self.give(File { path, real, text, owner }, &mut Vec::new());
        Ok(())
    }

    /// `folder` is where the rules' globs start.
    fn add_rules(&mut self, source: &Source, folder: &Path, touched: &[PathBuf], with_unscoped: bool) {
        let touched: Vec<&Path> = touched.iter().filter_map(|file| file.strip_prefix(folder).ok()).collect();
        for path in Walk::new(self.places, source).markdown_files(&mut self.left_out) {
            if !(self.is_settled)(&path)
                && let Err(cause) = self.add_rule(&path, source.owner, &touched, with_unscoped)
            {
                self.considered.push(path);
                self.left_out.push(cause);
            }
        }
    }

    fn add_rule(&mut self, path: &Path, owner: Owner, touched: &[&Path], with_unscoped: bool) -> Result<(), LeftOut> {
        let document = self.places.document(path, owner)?;
        match Scope::of(&document).map_err(|cause| LeftOut::fault(path, cause))? {
            Some(scope) if !touched.iter().any(|file| scope.covers(file)) => self.waiting.push(path.into()),
            None if !with_unscoped => {}
            _ if self.has(&real_path(path)) => {}
            _ => {
                self.reserve(path, &document.body)?;
                self.considered.push(path.into());
                self.give(File { path, real: real_path(path), text: document.body, owner }, &mut Vec::new());
            }
        }
        Ok(())
    }

    fn has(&self, real: &Path) -> bool {
        self.given.contains(real) || (self.is_settled)(real)
    }

    /// The model is told of what does not fit, so that it can read what it needs.
    fn reserve(&mut self, path: &Path, text: &str) -> Result<(), LeftOut> {
        let Some(left) = self.room.checked_sub(text.len()) else {
            self.text += &format!("\n\n[{} is too long to show here. Read it when you need it.]", path.display());
            return Err(LeftOut::fault(path, "imports and rules may take only a quarter of the model's window"));
        };
        self.room = left;
        Ok(())
    }

    /// Appends a file, and then what it imports. `chain` has the real paths of those that led to it.
    fn give(&mut self, File { path, real, text, owner }: File<'_>, chain: &mut Vec<PathBuf>) {
        self.given.insert(real.clone());
        if text.trim().is_empty() {
            return;
        }
        self.text += &format!("\n\n# Instructions from {}\n\n{}", path.display(), text.trim());
        self.files.push(path.into());
        if owner == Owner::Project && real != path {
            self.files.push(real.clone());
        }
        let mut named = HashSet::new();
        let in_reach = |file: &Path| owner == Owner::Person || self.places.is_inside(file, &real);
        let found = imports::imports(&text, &folders_of(path, &real), self.places.user(), in_reach);
        chain.push(real.clone());
        for import in found {
            if named.insert(import.path.clone())
                && let Err(cause) = self.import(&import.path, &real, owner, chain)
            {
                self.left_out.push(cause.imported_by(path));
            }
        }
        chain.pop();
    }

    fn import(&mut self, path: &Path, importer: &Path, owner: Owner, chain: &mut Vec<PathBuf>) -> Result<(), LeftOut> {
        let real = self.places.admit_import(path, importer, owner)?;
        if self.has(&real) && !chain.contains(&real) {
            return Ok(());
        }
        check_chain(path, &real, chain)?;
        let text = imports::read(path, &real)?;
        self.reserve(path, &text)?;
        self.give(File { path, real, text, owner }, chain);
        Ok(())
    }
}
