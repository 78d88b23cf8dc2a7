//! A throwaway home, and short ways to write records.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};
use session_store::record::*;
use session_store::{Log, Query, SessionId, Store};

pub struct Home {
    folder: tempfile::TempDir,
    pub store: Store,
}

impl Home {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        Self { store: Store::new(folder.path()), folder }
    }

    /// Forgets all that is in memory, as a new process would.
    pub fn restart(&mut self) {
        self.store = Store::new(self.folder.path());
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn file(&self, id: &SessionId, name: &str) -> PathBuf {
        self.path(format!("sessions/{id}/{name}"))
    }

    pub fn log(&self, bodies: Vec<Body>) -> Log {
        let mut log = self.store.create(Created { cwd: "/project".into(), ..Created::default() }).expect("a session");
        log.append_all(bodies).expect("an append");
        log
    }

    pub fn session(&self, bodies: Vec<Body>) -> SessionId {
        self.log(bodies).id().clone()
    }

    pub fn records(&self, id: &SessionId) -> Vec<Record> {
        self.store.records(id).and_then(Iterator::collect).expect("the records")
    }

    /// All but the first record's.
    pub fn bodies(&self, id: &SessionId) -> Vec<Body> {
        self.records(id).into_iter().skip(1).map(|record| record.body).collect()
    }

    pub fn pages(&self, id: &SessionId, limit: usize) -> Vec<Vec<Record>> {
        let (mut pages, mut before) = (Vec::new(), None);
        loop {
            let page = self.store.page(id, before, limit).expect("a page");
            pages.insert(0, page.records);
            before = page.before;
            if before.is_none() {
                return pages;
            }
        }
    }

    pub fn listed(&self) -> Vec<SessionId> {
        let (page, _) = self.store.list(&Query { limit: 1000, ..Query::default() }).expect("a list");
        page.into_iter().map(|summary| summary.id).collect()
    }
}

/// Every file under a folder.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.expect("an entry").path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

pub fn size(folder: &Path) -> usize {
    files(folder).iter().map(|file| fs::read(file).expect("a file").len()).sum()
}

pub fn copy(from: &Path, to: &Path) {
    for file in files(from) {
        let target = to.join(file.strip_prefix(from).expect("a file inside"));
        fs::create_dir_all(target.parent().expect("a folder")).and_then(|()| fs::copy(&file, target)).expect("a copy");
    }
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn start() -> Body {
    Body::TurnStarted { profile: "p".into(), model: "m".into(), mode: Mode::Ask }
}

pub fn end() -> Body {
    Body::TurnEnded(TurnEnd::default())
}

pub fn prompt(text: &str) -> Prompt {
    Prompt { id: text.chars().take(8).collect(), text: text.into(), ..Prompt::default() }
}

pub fn user(text: &str) -> Body {
    Body::User(prompt(text))
}

pub fn reply(text: &str) -> Body {
    Body::Assistant(Reply { text: text.into(), ..Reply::default() })
}

pub fn result(output: &str) -> Body {
    Body::ToolFinished(ToolResult { output: output.into(), ..ToolResult::default() })
}

pub fn title(text: &str) -> Body {
    Body::Tagged { name: "title".into(), value: Some(text.into()) }
}
