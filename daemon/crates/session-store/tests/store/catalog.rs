//! Lists are right whatever happens to the cache and the sessions folder.

use std::fs;

use session_store::record::{Body, Created};
use session_store::{Error, Query, SessionId};

use crate::home::*;

/// Puts in by hand a session last updated at `time`.
fn put(home: &Home, name: &str, time: u64) -> SessionId {
    let id = name.parse().expect("an id");
    let line = format!(r#"{{"seq":1,"time":{time},"kind":"created","format":1,"cwd":"/old","project":"/old"}}"#);
    fs::create_dir_all(home.file(&id, "")).expect("a folder");
    fs::write(home.file(&id, "events.jsonl"), line + "\n").expect("a log");
    id
}

/// Too many to check at each start. The latest comes first.
fn many(home: &Home) -> Vec<SessionId> {
    (1..=400).rev().map(|time| put(home, &format!("old-{time}"), time)).collect()
}

#[test]
fn pages_give_each_session_once_the_latest_first() {
    let home = Home::new();
    let mut expected = many(&home);
    assert_eq!(home.listed(), expected);
    let revived = expected.remove(250);
    home.store.open(&revived).unwrap().append(user("again")).unwrap();
    expected.insert(0, revived);
    home.store.open(&expected[100]).unwrap().append(title("renaming moves nothing")).unwrap();

    let (mut query, mut listed) = (Query { limit: 100, ..Query::default() }, Vec::new());
    for more in [true, true, true, false] {
        let (page, next) = home.store.list(&query).unwrap();
        listed.extend(page.into_iter().map(|summary| summary.id));
        assert_eq!(next.is_some(), more);
        query.cursor = next;
    }
    assert_eq!(listed, expected);
    assert!(matches!(home.store.list(&Query { cursor: Some("?".into()), ..query }), Err(Error::Invalid(_))));
}

#[test]
fn a_list_filters_by_folder_and_leaves_out_workers_and_the_archived() {
    let home = Home::new();
    let (here, elsewhere) = (home.session(vec![]), put(&home, "elsewhere", 1));
    let archived = home.session(vec![Body::Archived { archived: true }]);
    let worker = home.store.create(Created { parent: Some(here.to_string()), ..Created::default() }).unwrap();
    let only = |query| home.store.list(&Query { limit: 9, ..query }).unwrap().0.into_iter().map(|summary| summary.id);

    assert_eq!(home.listed(), [here.clone(), elsewhere.clone()]);
    assert!(only(Query { cwd: Some("/old/".into()), ..Query::default() }).eq([elsewhere]));
    assert!(only(Query { archived: true, ..Query::default() }).eq([archived]));
    assert_eq!(home.store.children(&here).unwrap(), [worker.id().clone()]);
}

#[test]
fn a_crash_hides_no_append_from_the_next_list() {
    let mut home = Home::new();
    let old = many(&home);
    let mut log = home.store.open(&old[399]).unwrap();
    // A sweep must keep an open session in the journal.
    assert_eq!(home.listed(), old);
    log.append(user("last words")).unwrap();
    std::mem::forget(log);
    home.restart();
    let (page, _) = home.store.list(&Query { limit: 1, ..Query::default() }).unwrap();
    assert_eq!((&page[0].id, &*page[0].preview), (&old[399], "last words"));
}

#[test]
fn a_cache_that_is_gone_torn_stale_or_unwritable_changes_no_answer() {
    let spoilers: [fn(&Home); 4] = [
        |home| fs::remove_dir_all(home.path("cache")).unwrap(),
        |home| {
            for file in files(&home.path("cache")) {
                let bytes = fs::read(&file).unwrap();
                fs::write(file, &bytes[..bytes.len() / 2]).unwrap();
            }
        },
        |home| copy(&home.path("stale"), &home.path("cache")),
        |home| fs::remove_dir_all(home.path("cache")).and_then(|()| fs::write(home.path("cache"), "")).unwrap(),
    ];
    for (spoil, restart) in spoilers.into_iter().flat_map(|spoil| [(spoil, false), (spoil, true)]) {
        let mut home = Home::new();
        let [a, b, c] = [1, 2, 3].map(|time| put(&home, &format!("s{time}"), time));
        home.listed();
        copy(&home.path("cache"), &home.path("stale"));
        home.store.open(&a).unwrap().append(user("new")).unwrap();
        spoil(&home);
        if restart {
            home.restart();
        }
        assert_eq!(home.listed(), [a.clone(), c, b]);
        assert_eq!(home.store.summary(&a).unwrap().preview, "new");
    }
}

#[test]
fn folders_come_and_go_by_hand_under_any_name() {
    let mut home = Home::new();
    let old = many(&home);
    let original = home.session(vec![user("hello"), result(&"x".repeat(20_000))]);
    home.listed();
    for (name, restart) in [("my copy (2) é", false), ("notes.json", true)] {
        let id: SessionId = name.parse().unwrap();
        fs::create_dir(home.file(&id, "")).unwrap();
        assert!(!home.listed().contains(&id));
        copy(&home.file(&original, ""), &home.file(&id, ""));
        if restart {
            home.restart();
        }
        assert!(home.listed().contains(&id));
        assert_eq!(home.store.resolve(&name[..4]).unwrap(), id);
        assert_eq!(home.records(&id), home.records(&original));
        fs::remove_dir_all(home.file(&id, "")).unwrap();
        assert_eq!(home.listed()[1..], old);
    }
}

#[test]
fn an_id_resolves_by_any_prefix_that_only_it_has_and_never_as_a_path() {
    let home = Home::new();
    let [short, long, _] = ["abc", "abcd1", "abd"].map(|name| put(&home, name, 1));
    assert_eq!(home.store.resolve("abc").unwrap(), short);
    assert_eq!(home.store.resolve("abcd").unwrap(), long);
    assert!(matches!(home.store.resolve("ab"), Err(Error::Ambiguous { .. })));
    for name in ["", "x", ".", "..", "../sessions/abc", "abc/", "a\0", &"a".repeat(255), &"é".repeat(9999)] {
        assert!(matches!(home.store.resolve(name), Err(Error::NotFound(_))), "{name}");
    }
}

#[test]
fn a_deleted_session_leaves_none_of_its_words_in_the_home() {
    let home = Home::new();
    let [id, by_hand] = [(); 2].map(|()| home.session(vec![user("private words"), result(&"private".repeat(9000))]));
    fs::remove_dir_all(home.file(&by_hand, "")).unwrap();
    home.listed();
    home.store.delete(&id).unwrap();
    assert!(files(&home.path("")).iter().all(|file| !fs::read_to_string(file).unwrap().contains("private")));
    assert!(home.listed().is_empty() && matches!(home.store.delete(&id), Err(Error::NotFound(_))));
}
