use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

struct Folder {
    journal: Journal,
    root: PathBuf,
    _keep: tempfile::TempDir,
}

impl Folder {
    fn new(budget: usize) -> Self {
        let keep = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(keep.path()).unwrap();
        Self { journal: Journal { budget, ..Journal::new(root.join("spare")) }, root, _keep: keep }
    }

    fn get(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.root.join(name)).ok()
    }

    fn put(&self, name: &str, content: Option<&str>) {
        match content {
            Some(content) => fs::write(self.root.join(name), content).unwrap(),
            None if self.get(name).is_some() => fs::remove_file(self.root.join(name)).unwrap(),
            None => {}
        }
    }

    fn call<'a>(
        &self,
        call: &str,
        files: impl IntoIterator<Item = (&'a str, Option<&'a str>)>,
    ) -> Result<(), JournalError> {
        let change = |(name, after): (&str, Option<&str>)| Change {
            path: self.root.join(name),
            before: self.get(name).map(Vec::from),
            after: after.map(Vec::from),
        };
        self.journal.apply(call, 1, files.into_iter().map(change).collect())
    }
}

#[test]
fn a_change_to_a_file_that_has_moved_on_is_refused() {
    let folder = Folder::new(BUDGET);
    folder.put("a", Some("theirs"));
    let change = Change { path: folder.root.join("a"), before: Some("seen".into()), after: Some("ours".into()) };
    assert!(matches!(folder.journal.apply("call", 1, vec![change]), Err(JournalError::Conflict(_))));
    assert!(folder.get("a").unwrap() == "theirs" && folder.journal.is_empty());
}

#[test]
fn undoing_a_new_file_takes_its_folders_unless_they_hold_more() {
    let folder = Folder::new(BUDGET);
    folder.call("call", [("a/b/c/file", Some("new"))]).unwrap();
    folder.put("a/mine", Some("mine"));
    folder.journal.undo(false).unwrap();
    assert!(!folder.root.join("a/b").exists() && folder.get("a/mine").is_some());
    folder.journal.redo(false).unwrap();
    assert_eq!(folder.get("a/b/c/file").unwrap(), "new");
}

#[test]
fn a_unit_that_fails_half_way_is_taken_back() {
    let folder = Folder::new(BUDGET);
    folder.call("call", [("locked", Some("old")), ("a", Some("old"))]).unwrap();
    let mut permissions = folder.root.join("locked").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(folder.root.join("locked"), permissions).unwrap();
    let failed = folder.call("next", [("a", Some("new")), ("locked", Some("new"))]);
    assert!(matches!(failed, Err(JournalError::Io { path, .. }) if path.ends_with("locked")));
    assert_eq!(folder.get("a").unwrap(), "old");
}

#[cfg(unix)]
#[test]
fn not_even_force_writes_through_a_link_that_has_appeared() {
    let folder = Folder::new(BUDGET);
    folder.put("a", Some("old"));
    folder.put("other", Some("other"));
    folder.call("call", [("a", Some("new"))]).unwrap();
    folder.put("a", None);
    std::os::unix::fs::symlink("other", folder.root.join("a")).unwrap();
    assert!(matches!(folder.journal.undo(true), Err(JournalError::Io { .. })));
    assert_eq!(folder.get("other").unwrap(), "other");
}

#[test]
fn several_calls_are_undone_together_or_not_at_all() {
    let folder = Folder::new(BUDGET);
    let calls = ["1", "2", "3"].map(String::from);
    for (call, name) in calls.iter().zip(["a", "b", "b"]) {
        folder.call(call, [(name, Some(call.as_str()))]).unwrap();
    }
    assert!(matches!(folder.journal.undo_calls(&["0".into(), "3".into()]), Err(JournalError::Forgotten)));
    folder.put("a", Some("theirs"));
    assert!(matches!(folder.journal.undo_calls(&calls), Err(JournalError::Conflict(_))));
    assert_eq!(folder.get("b").unwrap(), "3");
    folder.put("a", Some("1"));
    folder.journal.undo_calls(&calls).unwrap();
    assert_eq!((folder.get("a"), folder.get("b")), (None, None));
}

const NAMES: [&str; 3] = ["a", "b", "c"];
const SMALL_BUDGET: usize = 12;

type Text = Option<&'static str>;
type ModelUnit = Vec<(&'static str, Text, Text)>;

#[derive(Clone, Debug)]
enum Step {
    Call(BTreeMap<&'static str, Text>),
    Person(&'static str, Text),
    Restore { redo: bool, force: bool },
}

fn step() -> impl Strategy<Value = Step> {
    let name = || prop::sample::select(&NAMES[..]);
    let text =
        || prop::sample::select(&[None, Some(""), Some("x"), Some("yyy"), Some("zzzzzz"), Some("past the budget")][..]);
    prop_oneof![
        3 => prop::collection::btree_map(name(), text(), 1..3).prop_map(Step::Call),
        1 => (name(), text()).prop_map(|(name, text)| Step::Person(name, text)),
        5 => any::<(bool, bool)>().prop_map(|(redo, force)| Step::Restore { redo, force }),
    ]
}

/// Two stacks over a map of files.
#[derive(Default)]
struct Model {
    files: BTreeMap<&'static str, Text>,
    done: Vec<ModelUnit>,
    undone: Vec<ModelUnit>,
}

impl Model {
    fn call(&mut self, files: &BTreeMap<&'static str, Text>) {
        self.done
            .push(files.iter().map(|(name, text)| (*name, self.files.insert(name, *text).flatten(), *text)).collect());
        self.undone.clear();
        let size = |units: &[ModelUnit]| {
            let distinct: BTreeSet<&str> = units.iter().flatten().flat_map(|file| [file.1, file.2]).flatten().collect();
            distinct.into_iter().map(str::len).sum::<usize>()
        };
        while self.done.len() > 1 && size(&self.done) > SMALL_BUDGET {
            self.done.remove(0);
        }
    }

    /// Whether it went ahead, and the files that somebody had changed. None if there is nothing to restore.
    fn restore(&mut self, redo: bool, force: bool) -> Option<(bool, BTreeSet<String>)> {
        let (from, to) = if redo { (&mut self.undone, &mut self.done) } else { (&mut self.done, &mut self.undone) };
        let changed = from.last()?.iter().filter(|(name, _, now)| self.files[name] != *now);
        let changed: BTreeSet<String> = changed.map(|(name, ..)| name.to_string()).collect();
        let goes_ahead = force || changed.is_empty();
        if let Some(unit) = from.pop_if(|_| goes_ahead) {
            self.files.extend(unit.iter().map(|(name, then, _)| (*name, *then)));
            to.push(unit.into_iter().map(|(name, then, now)| (name, now, then)).collect());
        }
        Some((goes_ahead, changed))
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_journal_agrees_with_a_simple_model(steps in prop::collection::vec(step(), 10..40)) {
        let (folder, mut model) = (Folder::new(SMALL_BUDGET), Model::default());
        let names = |paths: Vec<PathBuf>| paths.iter().map(|path| path.file_name().unwrap().display().to_string()).collect();
        for step in steps {
            match step {
                Step::Call(files) => {
                    model.call(&files);
                    folder.call("call", files).unwrap();
                }
                Step::Person(name, text) => {
                    model.files.insert(name, text);
                    folder.put(name, text);
                }
                Step::Restore { redo, force } => {
                    let outcome = match if redo { folder.journal.redo(force) } else { folder.journal.undo(force) } {
                        Ok(restored) => Some((true, names(restored.overwritten))),
                        Err(JournalError::Conflict(paths)) => Some((false, names(paths))),
                        Err(JournalError::Nothing(_)) => None,
                        Err(other) => panic!("{other}"),
                    };
                    prop_assert_eq!(outcome, model.restore(redo, force));
                }
            }
            for name in NAMES {
                prop_assert_eq!(folder.get(name), model.files.get(name).copied().flatten().map(String::from));
            }
            prop_assert_eq!(folder.journal.state.lock().units.len(), model.done.len() + model.undone.len());
            prop_assert_eq!(fs::read_dir(&folder.root).unwrap().count(), model.files.values().flatten().count());
        }
    }
}
