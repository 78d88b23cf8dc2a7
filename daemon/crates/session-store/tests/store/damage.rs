//! Logs that were torn, damaged, edited, or written by another version.

use std::fs;

use proptest::prelude::*;
use session_store::Error;
use session_store::record::{Body, Record};

use crate::home::*;

fn conversation() -> Vec<Body> {
    vec![start(), user("naïve \"{\"seq\":\" ✓"), reply("one\ntwo"), result("𝄞"), title("t"), end()]
}

fn sound(records: Vec<Record>) -> Vec<Record> {
    records.into_iter().filter(|record| !matches!(record.body, Body::Warning { .. })).collect()
}

#[test]
fn a_log_cut_at_any_byte_opens_and_can_be_appended_to() {
    let mut home = Home::new();
    let id = home.session(conversation());
    let (path, all) = (home.file(&id, "events.jsonl"), home.records(&id));
    let bytes = fs::read(&path).unwrap();
    for cut in 0..=bytes.len() {
        fs::write(&path, &bytes[..cut]).unwrap();
        home.restart();
        let whole = bytes.iter().take(cut + 1).filter(|byte| **byte == b'\n').count();
        let torn = cut > 0 && cut < bytes.len() && bytes[cut] != b'\n' && bytes[cut - 1] != b'\n';
        let added = home.store.open(&id).unwrap().append(user("after")).unwrap();

        let records = home.records(&id);
        assert_eq!(sound(records.clone()), [&all[..whole], &[added]].concat(), "cut at {cut}");
        assert_eq!(records.len(), whole + usize::from(torn) + 1, "cut at {cut}");
        assert!(records.is_sorted_by(|a, b| a.seq < b.seq), "cut at {cut}");
        assert_eq!(home.pages(&id, 2).concat(), records, "cut at {cut}");
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn damage_costs_only_the_records_that_it_touches(at in 0.0..1.0, len in 1..400_usize, filler in prop::sample::select(&[0, 0xff][..])) {
        let home = Home::new();
        let id = home.session((0..20).flat_map(|_| conversation()).collect());
        let (path, all) = (home.file(&id, "events.jsonl"), home.records(&id));
        let mut bytes = fs::read(&path).unwrap();
        let from = (at * bytes.len() as f64) as usize;
        let hit = from..bytes.len().min(from + len);
        let mut offset = 0;
        let spared = bytes.split(|byte| *byte == b'\n').zip(all).filter_map(|(line, record)| {
            let start = offset;
            offset += line.len() + 1;
            (start + line.len() <= hit.start || start >= hit.end).then_some(record)
        });
        let spared: Vec<_> = spared.collect();
        bytes[hit].fill(filler);
        fs::write(&path, bytes).unwrap();

        let records = home.records(&id);
        prop_assert_eq!(records.len(), spared.len() + 1);
        prop_assert_eq!(sound(records.clone()), spared);
        prop_assert_eq!(&home.pages(&id, 7).concat(), &records);
        prop_assert_eq!(&home.store.after(&id, 0, 1000).unwrap(), &records);
    }
}

#[test]
fn a_log_saved_by_a_windows_editor_reads_the_same() {
    let home = Home::new();
    let id = home.session(conversation());
    let (path, all) = (home.file(&id, "events.jsonl"), home.records(&id));
    let text = fs::read_to_string(&path).unwrap();
    fs::write(&path, format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n\r\n"))).unwrap();
    let added = home.store.open(&id).unwrap().append(user("after")).unwrap();
    assert_eq!(home.records(&id), [all, vec![added]].concat());
}

#[test]
fn an_unknown_kind_is_kept_also_by_a_fork() {
    let home = Home::new();
    let id = home.session(vec![]);
    let (path, line) = (home.file(&id, "events.jsonl"), r#"{"seq":2,"time":5,"kind":"hologram","depth":3}"#);
    fs::write(&path, format!("{}{line}\n", fs::read_to_string(&path).unwrap())).unwrap();
    home.store.open(&id).unwrap().append(user("after")).unwrap();
    assert_eq!(home.bodies(&id), [Body::Unknown, user("after")]);
    let fork = home.store.fork(&id, None).unwrap();
    assert!(fs::read_to_string(home.file(&fork, "events.jsonl")).unwrap().contains(line));
}

#[test]
fn a_newer_format_is_read_but_not_written() {
    let home = Home::new();
    let id = home.session(vec![user("hello")]);
    let path = home.file(&id, "events.jsonl");
    let newer = fs::read_to_string(&path).unwrap().replace("\"format\":1", "\"format\":22");
    for text in [newer.replace("\"cwd\"", "\"folder\""), newer] {
        fs::write(&path, &text).unwrap();
        assert!(home.store.open(&id).unwrap_err().to_string().contains("update Horon"));
        assert!(matches!(home.store.fork(&id, None), Err(Error::NewerFormat { format: 22, .. })));
        assert_eq!(home.bodies(&id), [user("hello")]);
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn a_lost_blob_leaves_the_start_of_its_text_and_says_so() {
    let home = Home::new();
    let id = home.session(vec![result(&"long ".repeat(9000)), reply("next")]);
    fs::write(&files(&home.file(&id, "blobs"))[0], "something else").unwrap();
    let [Body::ToolFinished(lost), next] = &home.bodies(&id)[..] else { panic!("records are missing") };
    assert!(lost.output.starts_with("long long") && lost.output.contains("The rest is lost"));
    assert_eq!(*next, reply("next"));
}

#[test]
fn a_failed_append_changes_nothing_and_the_next_one_works() {
    let home = Home::new();
    let mut log = home.log(vec![user("before")]);
    let obstacle = home.file(log.id(), "blobs");
    fs::write(&obstacle, "").unwrap();
    let error = log.append_all(vec![title("lost"), result(&"x".repeat(20_000))]).unwrap_err();
    assert!(error.to_string().contains("blobs"), "{error}");
    assert_eq!((log.summary().last_seq, log.summary().tags.len()), (2, 0));
    assert_eq!(log.append(reply("after")).unwrap().seq, 3);
    assert_eq!(home.bodies(log.id()), [user("before"), reply("after")]);
}

#[test]
fn a_session_has_one_writer_which_does_not_bring_back_a_removed_folder() {
    let home = Home::new();
    let mut log = home.log(vec![]);
    assert!(matches!(home.store.open(log.id()), Err(Error::Busy(_))));
    fs::remove_dir_all(home.file(log.id(), "")).unwrap();
    assert!(matches!(log.append(user("late")), Err(Error::NotFound(_))));
    assert!(home.store.blobs(log.id()).put(b"late").is_err());
    log.syncer().sync().unwrap();
    assert!(home.listed().is_empty() && files(&home.path("sessions")).is_empty());
}

#[cfg(unix)]
#[test]
fn all_that_the_store_makes_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::new();
    let id = home.session(vec![result(&"x".repeat(20_000))]);
    home.store.fork(&id, None).unwrap();
    for session in [Some(&id), None] {
        let body = session_store::ledger::Payload::Parts(&[b"\xff"]);
        home.store.ledger(session).record(Default::default(), body).unwrap();
    }
    assert_eq!(home.listed().len(), 2);
    let root = home.path("");
    for file in files(&root) {
        for path in file.ancestors().take_while(|path| *path != root) {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
        }
    }
}
