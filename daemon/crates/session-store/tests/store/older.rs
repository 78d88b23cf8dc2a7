//! Sessions in the older layout.

use std::fs;
use std::path::Path;

use session_store::SessionId;
use session_store::record::{Body, Reply, Usage};

use crate::home::*;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/older");

fn older() -> (Home, SessionId) {
    let home = Home::new();
    copy(Path::new(FIXTURE), &home.path("sessions"));
    let id = home.store.resolve("session_fox").expect("the session");
    (home, id)
}

#[test]
fn an_older_session_lists_opens_and_is_found_without_a_write() {
    let (home, id) = older();
    assert_eq!(home.listed(), std::slice::from_ref(&id));
    let summary = home.store.summary(&id).unwrap();
    assert_eq!((&*summary.tags["title"], summary.updated_at), ("Reading a file", 1_790_000_004_000));
    assert_eq!((&*summary.created.cwd, summary.open_turn), (Path::new("/PROJECT"), None));
    let bodies = home.bodies(&id);
    let [_, Body::Note { .. }, _, Body::User(asked), Body::Assistant(call), Body::ToolFinished(result), answer, _] =
        &bodies[..]
    else {
        panic!("{bodies:#?}");
    };
    assert!(asked.text.contains("in the snapshot"));
    assert_eq!((&result.call, &*result.name, &*result.output), (&call.calls[0].id, "read", "    1\thello\n"));
    let (text, usage) = ("It says hello. This answer is in the journal.".into(), Usage::default().costing(None));
    assert_eq!(*answer, Body::Assistant(Reply { text, usage, ..Reply::default() }));
    assert_eq!(home.pages(&id, 2).concat(), home.records(&id));
    assert_eq!(home.store.search("IN THE JOURNAL", None, 9).unwrap()[0].summary, summary);
    assert_eq!(files(&home.path("sessions")).len(), 2);
}

#[test]
fn it_continues_beside_its_unchanged_files_and_a_delete_takes_both() {
    let (mut home, id) = older();
    let before = home.records(&id);
    home.store.blobs(&id).put(b"the next prompt's image").unwrap();
    let added = home.store.open(&id).unwrap().append(user("and now?")).unwrap();
    home.restart();
    assert_eq!(home.records(&id), [before, vec![added]].concat());
    assert_eq!(home.listed(), std::slice::from_ref(&id));
    for file in files(Path::new(FIXTURE)) {
        assert_eq!(fs::read(home.path("sessions").join(file.file_name().unwrap())).unwrap(), fs::read(file).unwrap());
    }
    home.store.delete(&id).unwrap();
    home.restart();
    assert!(home.listed().is_empty() && files(&home.path("sessions")).is_empty());
}

#[test]
fn a_torn_journal_repeated_messages_images_and_stray_files_do_no_harm() {
    let (home, id) = older();
    let path = home.path(format!("sessions/{id}.journal.jsonl"));
    let journal = fs::read_to_string(&path).unwrap();
    let image =
        r#"{"append_messages":[{"role":"user","content":[{"type":"image","media_type":"image/png","data":"aGk="}]}]}"#;
    let sound = home.bodies(&id).len();
    fs::write(&path, format!("{journal}{journal}{{\"meta\": {{\"tit\n{image}")).unwrap();
    fs::write(home.path("sessions/stray.json"), "[1, 2]").unwrap();

    assert_eq!(home.listed(), std::slice::from_ref(&id));
    let bodies = home.bodies(&id);
    let [Body::Warning { .. }, _, _, Body::User(shown), _] = &bodies[sound - 1..] else { panic!("{bodies:#?}") };
    let fork = home.store.fork(&id, None).unwrap();
    for id in [&id, &fork] {
        assert_eq!(home.store.blobs(id).get(&shown.images[0].blob).unwrap(), b"hi");
    }
}
