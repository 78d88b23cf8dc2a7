//! What search finds, and what it must not.

use session_store::record::{Body, Snapshot};

use crate::home::*;

fn found(home: &Home, query: &str) -> Vec<(u64, String)> {
    home.store.search(query, None, 10).expect("a search").into_iter().map(|hit| (hit.seq, hit.excerpt)).collect()
}

#[test]
fn text_is_found_as_it_reads_whatever_json_makes_of_it() {
    let texts = ["say \"hi\"", r"C:\new\table", "ÄRGER Ωμέγα 日本語", "a.*b (c|d) [e]", "one\ntwo\tthree"];
    for record in [user, reply, result, title] {
        for text in texts {
            let home = Home::new();
            home.session(vec![start(), record(&format!("<{text}>"))]);
            let excerpt = format!("<{}>", text.replace(['\n', '\t'], " "));
            assert_eq!(found(&home, &text.to_lowercase()), [(3, excerpt)]);
        }
    }
}

#[test]
fn text_is_found_deep_in_a_blob() {
    let home = Home::new();
    home.session(vec![result(&format!("{0} a \"needle\" {0}", "é".repeat(20_000)))]);
    assert_eq!(found(&home, "\"NEEDLE\""), [(2, format!("…{} a \"needle\" {}…", "é".repeat(28), "é".repeat(49)))]);
}

#[test]
fn keys_prompts_old_titles_and_rewound_messages_are_not_found() {
    let snapshot = |system| Body::Snapshot(Snapshot { system, ..Snapshot::default() });
    let home = Home::new();
    let prompts = vec![snapshot("hidden".into()), snapshot("hidden".repeat(9000))];
    let rest = vec![title("former"), title("x"), user("undone"), Body::Rewound { from: 6 }, user("a\nb")];
    home.session([prompts, rest].concat());
    for query in ["seq", "\"kind\"", "user", "spilled", "/project", "hidden", "former", "undone", "\\n", "nb", " "] {
        assert_eq!(found(&home, query), [], "{query}");
    }
    assert_eq!(found(&home, "a\nb").len(), 1);
    assert!(home.store.search(&"x".repeat(5000), None, 1).is_err());
}

#[test]
fn the_latest_sessions_come_first_and_each_once() {
    let home = Home::new();
    (0..12).for_each(|_| drop(home.session(vec![user("needle"), reply("needle")])));
    let hits: Vec<_> = home.store.search("needle", None, 5).unwrap().into_iter().map(|hit| hit.summary.id).collect();
    assert_eq!(hits, home.listed()[..5]);
}
