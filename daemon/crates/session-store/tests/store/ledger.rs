//! The ledger gives back exactly what was sent, and stays linear.

use std::fs;

use proptest::prelude::*;
use session_store::ledger::{Closing, Forwarding, HostTotal, Onward, OnwardTotal, Payload, Request};
use session_store::{Error, SessionId};
use sha2::{Digest, Sha256};

use crate::home::*;

fn request(purpose: &str, files: Vec<String>) -> Request {
    let secrets = files.iter().rev().take(2).cloned().collect();
    Request { purpose: purpose.into(), host: format!("{purpose}.test"), files, secrets, ..Request::default() }
}

fn send(home: &Home, id: &SessionId, body: &str) -> u64 {
    let parts: Vec<_> = body.as_bytes().chunks(1000).collect();
    home.store.ledger(Some(id)).record(request("turn", vec![]), Payload::Parts(&parts)).expect("an entry")
}

/// Text that does not repeat itself, in characters of one to four bytes.
fn noise(seed: u64, chars: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..chars).filter_map(|_| random.choice(['a', 'b', '"', '\n', 'é', 'è', '✓', '✗', '𝄞'])).collect()
}

/// Replaces a part of the body, given as fractions of its length.
fn splice() -> impl Strategy<Value = (f64, f64, Vec<u8>)> {
    let new = prop_oneof![
        5 => (0..4_u64, 0..900_usize).prop_map(|(seed, chars)| noise(seed, chars).into_bytes()),
        1 => Just(noise(9, 36_000).into_bytes()),
        1 => (any::<u8>(), 0..2000_usize).prop_map(|(byte, len)| vec![byte; len]),
        1 => prop::collection::vec(any::<u8>(), 0..40),
    ];
    (prop_oneof![0.0..1.0, Just(0.0), Just(1.0)], prop_oneof![0.0..0.2, Just(0.0), Just(1.0)], new)
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_sequence_of_bodies_comes_back_exactly_across_restarts(steps in prop::collection::vec(
        (0..2_usize, prop::collection::vec(splice(), 0..3), prop::collection::vec("[a-e]", 0..6), 1..3000_usize, 0..4),
        1..14,
    )) {
        let mut home = Home::new();
        let id = home.session(vec![]);
        let (mut bodies, mut sent) = ([Vec::new(), Vec::new()], Vec::new());
        for (purpose, splices, files, part_len, restart) in steps {
            let (previous, body) = (bodies[purpose].clone(), &mut bodies[purpose]);
            for (at, len, new) in splices {
                let start = (at * body.len() as f64) as usize;
                body.splice(start..body.len().min(start + (len * body.len() as f64) as usize), new);
            }
            if restart == 0 {
                home.restart();
            }
            let request = request(["turn", "title"][purpose], files);
            let parts: Vec<_> = body.chunks(part_len).collect();
            let entry = home.store.ledger(Some(&id)).record(request.clone(), Payload::Parts(&parts)).unwrap();
            sent.push((entry, request, previous, body.clone()));
        }
        home.restart();
        let ledger = home.store.ledger(Some(&id));
        for (entry, request, previous, body) in sent {
            let got = ledger.get(entry).unwrap();
            prop_assert!(got.body.as_ref() == Some(&body));
            prop_assert_eq!(got.sha256, hex::encode(Sha256::digest(&body)));
            prop_assert_eq!((&got.entry.files, &got.entry.secrets), (&request.files, &request.secrets));
            prop_assert!(previous.starts_with(&body[..got.new.start as usize]) && previous.ends_with(&body[got.new.end as usize..]));
            prop_assert_eq!(ledger.page(Some(entry + 1), 1).unwrap().entries, [got.entry]);
        }
    }
}

#[test]
fn disk_use_is_linear_through_restarts_and_compactions() {
    let mut home = Home::new();
    let id = home.session(vec![]);
    let (mut messages, mut files, mut said, mut body) = (Vec::new(), Vec::new(), 0, String::new());
    for step in 0..150 {
        messages.push(noise(step, 1000));
        files.insert(files.len() / 2, format!("/project/some/deep/folder/file-{step}.rs"));
        said += messages[messages.len() - 1].len();
        if step % 30 == 29 {
            messages.splice(1..3, ["a summary".into()]);
            home.restart();
        }
        body = format!(r#"{{"messages":[{}],"stream":true}}"#, messages.join(","));
        let ledger = home.store.ledger(Some(&id));
        ledger.record(request("turn", files.clone()), Payload::Parts(&[body.as_bytes()])).unwrap();
    }
    let used = size(&home.file(&id, ""));
    assert!(used < said * 3 / 2, "{used} bytes for {said}");
    assert!(!home.file(&id, "blobs").exists(), "text was stored as binary");
    assert!(home.store.ledger(Some(&id)).get(150).unwrap().body == Some(body.into_bytes()));
}

#[test]
fn a_long_chain_starts_anew_so_that_damage_to_its_start_is_left_behind() {
    let home = Home::new();
    let id = home.session(vec![]);
    let body = |step| format!("{} {step}", noise(0, 300));
    (1..=600).for_each(|step| assert_eq!(send(&home, &id, &body(step)), step));
    let path = home.file(&id, "ledger.jsonl");
    fs::write(&path, fs::read_to_string(&path).unwrap().replacen("ab", "ba", 1)).unwrap();
    let ledger = home.store.ledger(Some(&id));
    assert!(matches!(ledger.get(2), Err(Error::Damaged { .. })));
    assert_eq!(ledger.get(600).unwrap().body, Some(body(600).into_bytes()));
    assert_eq!(ledger.page(None, 1000).unwrap().entries.len(), 600);
}

#[test]
fn a_ledger_cut_at_any_byte_goes_on_exactly() {
    let mut home = Home::new();
    let id = home.session(vec![]);
    send(&home, &id, "[one]");
    send(&home, &id, "[one,two]");
    let path = home.file(&id, "ledger.jsonl");
    let bytes = fs::read(&path).unwrap();
    for cut in 0..=bytes.len() {
        fs::write(&path, &bytes[..cut]).unwrap();
        home.restart();
        let entry = send(&home, &id, "[one,two,three]");
        assert_eq!(entry as usize, 1 + bytes.iter().take(cut + 1).filter(|byte| **byte == b'\n').count());
        assert_eq!(home.store.ledger(Some(&id)).get(entry).unwrap().body.unwrap(), b"[one,two,three]");
    }
}

#[test]
fn the_daemons_ledger_pages_totals_by_host_and_keeps_only_the_hash_of_an_upload() {
    let mut home = Home::new();
    assert_eq!(home.store.ledger(None).page(None, 2).unwrap(), Default::default());
    for _ in 0..2 {
        let ledger = home.store.ledger(None);
        ledger.record(request("sync", vec!["a".into()]), Payload::HashOnly(b"private")).unwrap();
        ledger.record(request("models", vec![]), Payload::Parts(&[])).unwrap();
        home.restart();
    }
    let ledger = home.store.ledger(None);
    let page = ledger.page(None, 3).unwrap();
    assert_eq!((page.entries.iter().map(|entry| entry.id).collect(), page.before), (vec![2, 3, 4], Some(2)));
    assert_eq!(ledger.page(page.before, 3).unwrap().before, None);
    let total = |host: &str, bytes| HostTotal { host: host.into(), requests: 2, bytes, ..HostTotal::default() };
    assert_eq!(page.hosts, [total("sync.test", 14), total("models.test", 0)]);
    let upload = ledger.get(3).unwrap();
    assert_eq!((upload.body, upload.sha256), (None, hex::encode(Sha256::digest(b"private"))));
    assert!(files(&home.path("")).iter().all(|file| !fs::read_to_string(file).unwrap().contains("private")));
    assert!(matches!(ledger.get(5), Err(Error::NotFound(_))));
}

#[test]
fn nothing_is_recorded_for_a_session_that_is_gone() {
    let home = Home::new();
    let id = home.session(vec![]);
    home.store.delete(&id).unwrap();
    assert!(home.store.ledger(Some(&id)).record(Request::default(), Payload::Parts(&[])).is_err());
    assert!(files(&home.path("sessions")).is_empty());
}

#[test]
fn connections_get_their_counts_in_whatever_order_they_close() {
    let mut home = Home::new();
    let id = home.session(vec![]);
    let ledger = home.store.ledger(Some(&id));
    let open = |_| ledger.record(request("command", vec![]), Payload::Connection("npm install")).unwrap();
    let opened: Vec<u64> = (0..300).map(open).collect();
    let turn = send(&home, &id, "a body");
    for closed in opened.iter().copied().skip(1).rev() {
        let host = "command.test".into();
        ledger.close(&Closing { closed, host, sent: closed, received: 2 * closed, failure: None }).unwrap();
    }
    assert_eq!(send(&home, &id, "the next"), turn + 1);
    drop(ledger);
    home.restart();
    let ledger = home.store.ledger(Some(&id));
    let page = ledger.page(Some(4), 3).unwrap();
    let counts = page.entries.iter().map(|entry| (entry.bytes, entry.connection.as_ref().unwrap().received));
    assert_eq!(counts.collect::<Vec<_>>(), [(0, None), (2, Some(4)), (3, Some(6))]);
    let total =
        HostTotal { host: "command.test".into(), requests: 300, bytes: (2..=300).sum(), ..HostTotal::default() };
    assert_eq!(page.hosts[0], total);
    assert_eq!(ledger.get(200).unwrap().entry.connection.unwrap().received, Some(400));
    assert_eq!(ledger.get(turn + 1).unwrap().body.unwrap(), b"the next");
}

#[test]
fn a_host_that_has_sent_one_request_on_may_have_sent_any() {
    let mut home = Home::new();
    let id = home.session(vec![]);
    let (unanswered, answered) = (send(&home, &id, "one"), send(&home, &id, "two"));
    let ledger = home.store.ledger(Some(&id));
    ledger.record(request("fetch", vec![]), Payload::Parts(&[])).unwrap();
    let to = Onward { account: "main".into(), host: "llm.test".into() };
    ledger.forward(&Forwarding { forwarded: answered, host: "turn.test".into(), to: vec![to.clone()] }).unwrap();
    drop(ledger);
    home.restart();
    let ledger = home.store.ledger(Some(&id));
    let page = ledger.page(None, 3).unwrap();
    let onward = Vec::from_iter(page.entries.into_iter().map(|entry| (entry.router, entry.sent_to)));
    assert_eq!(onward, [(true, None), (true, Some(vec![to.clone()])), (false, None)]);
    assert_eq!(page.hosts[0].sent_to, [OnwardTotal { to: to.clone(), requests: 1 }]);
    assert_eq!(ledger.get(answered).unwrap().entry.sent_to, Some(vec![to]));
    assert_eq!(ledger.get(unanswered).unwrap().body.unwrap(), b"one");
}
