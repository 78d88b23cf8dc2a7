use std::path::Path;

use harness_api::{CallKind, CallWords, HookOutcome, ResultWords, ToolStatus, ToolView};
use serde_json::{Value, json};

use super::*;
use crate::tools::Toolbox;

fn worded(tool: &str, arguments: &Value) -> WordedCall {
    call(tool, arguments, Path::new("/shop"))
}

fn joined(parts: &[&str]) -> String {
    parts.iter().filter(|part| !part.is_empty()).copied().collect::<Vec<_>>().join(" ")
}

/// The line of a running call, with code in backticks.
fn running(tool: &str, arguments: &Value) -> String {
    let CallWords { doing, subject, literal, place, .. } = worded(tool, arguments).words;
    joined(&[&doing, &if literal { format!("`{subject}`") } else { subject }, &place])
}

fn assert_lines(cases: &[(&str, Value, &str)]) {
    for (tool, arguments, expected) in cases {
        assert_eq!(running(tool, arguments), *expected, "{tool} {arguments}");
    }
}

#[test]
fn each_tool_has_its_words() {
    let moved = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n+*** Add File: c\n*** End Patch";
    assert_lines(&[
        ("read", json!({ "path": "/shop/src/a.rs" }), "Reading src/a.rs"),
        ("read", json!({ "path": "/shop2/a.rs" }), "Reading /shop2/a.rs"),
        ("read", json!({ "path": "/shop" }), "Reading ."),
        ("edit", json!({ "path": "a.rs" }), "Editing a.rs"),
        ("write", json!({ "path": "a  b.rs" }), "Writing a  b.rs"),
        ("apply_patch", json!({ "input": "*** Update File: /shop/a\r\n*** Update File: /shop/a" }), "Editing a"),
        ("apply_patch", json!({ "input": moved }), "Editing 2 files"),
        ("apply_patch", json!({ "input": "nonsense" }), "Editing by a patch"),
        ("grep", json!({ "pattern": "a  b", "path": "/shop/src" }), "Searching for `a  b` in src"),
        ("grep", json!({ "pattern": "a", "path": ".", "output": "files" }), "Looking for files with `a`"),
        ("grep", json!({ "pattern": "a", "output": "count" }), "Counting `a`"),
        ("glob", json!({ "pattern": "*.rs", "path": "/shop/" }), "Listing `*.rs`"),
        (
            "bash",
            json!({ "command": "\n cd a &&\r\n\n  ls   -l \n", "workdir": "b" }),
            "Running `cd a && ↵ ls -l` in b",
        ),
        ("job", json!({}), "Listing the jobs"),
        ("job", json!({ "id": 2 }), "Checking on job 2"),
        ("job", json!({ "id": 2, "wait": 0 }), "Checking on job 2"),
        ("job", json!({ "id": 2, "wait": 5 }), "Waiting for job 2"),
        ("job", json!({ "id": 2, "until": "ok\n" }), "Waiting for job 2 to print `ok↵`"),
        ("job", json!({ "id": 2, "stop": true }), "Stopping job 2"),
        (
            "job",
            json!({ "id": 2, "input": "q\r\n\u{3}\u{1b}[A\u{1b}\t" }),
            "Typing into job 2: `q↵‹Ctrl-C›↑‹Esc›‹Tab›`",
        ),
        ("plan", json!({ "steps": [] }), "Updating the plan"),
        ("ask_user", json!({ "questions": { "question": "Which?" } }), "Asking a question"),
        ("ask_user", json!({ "questions": ["Which?", "When?"] }), "Asking 2 questions"),
        ("propose_plan", json!({ "plan": "\n## Fix **the** `till`\nFirst…" }), "Plan: Fix the till"),
        ("propose_plan", json!({ "plan": "#1 is first" }), "A plan"),
        ("fetch_url", json!({ "url": "https://a.test/b" }), "Fetching https://a.test/b"),
        ("brave_search", json!({ "query": "café\nprices" }), "Searching the web for café prices"),
        ("generate_image", json!({ "prompt": "A cup", "path": "cup.png" }), "Making cup.png"),
        ("spawn_worker", json!({ "task": "Look\n\n  around" }), "Worker: Look around"),
        ("mcp_search", json!({}), "Searching the tools for their names"),
        ("mcp__docs__find__all", json!({ "limit": 1, "text": "till" }), "Calling find__all (docs) till"),
        ("mcp_call", json!({ "tool": "mcp__docs__find", "arguments": { "text": "till" } }), "Calling find (docs) till"),
        ("mcp_call", json!({}), "Calling mcp_call"),
        ("plugin__notes__recall", json!({ "topic": "tea" }), "recall (notes) tea"),
    ]);
}

#[test]
fn no_built_in_tool_is_taken_for_a_stranger() {
    for tool in Toolbox::built_in().names() {
        assert_ne!(worded(tool, &json!({})).words.kind, CallKind::Other, "{tool}");
    }
}

#[test]
fn arguments_are_read_as_the_tools_read_them() {
    assert_lines(&[
        ("read", json!({ "file_path": "a" }), "Reading a"),
        ("read", json!({ "file": "b", "path": "a" }), "Reading a"),
        ("read", json!({ "file": null, "filename": 7 }), "Reading 7"),
        ("read", json!(r#"{"path":"a"}"#), "Reading a"),
        ("bash", json!({ "cmd": "ls", "cwd": "src" }), "Running `ls` in src"),
        ("grep", json!({ "pattern": "a", "output_mode": "files_with_matches" }), "Looking for files with `a`"),
        ("job", json!({ "id": "2", "stop": "True" }), "Stopping job 2"),
        ("job", json!({ "id": 2, "chars": "y" }), "Typing into job 2: `y`"),
        ("apply_patch", json!({ "patch": "*** Add File: a" }), "Editing a"),
        ("apply_patch", json!("*** Add File: a"), "Editing a"),
        ("ask_user", json!({ "questions": r#"["Which?", "When?"]"# }), "Asking 2 questions"),
        ("spawn_worker", json!({ "prompt": "Look" }), "Worker: Look"),
        ("read", json!(r#"{"path":"a"#), "Reading"),
        ("read", json!({ "path": ["a"] }), "Reading"),
        ("unheard_of", json!("not JSON"), "unheard_of not JSON"),
    ]);
}

#[test]
fn hidden_characters_are_spelled_out() {
    let far = format!("ls{}{}rm -rf a", "\n".repeat(500), "\u{3000}".repeat(500));
    assert_lines(&[
        ("bash", json!({ "command": "rm a\rls\u{1b}[2K" }), "Running `rm a‹U+000D›ls‹U+001B›[2K`"),
        ("bash", json!({ "command": far }), "Running `ls ↵ rm -rf a`"),
        ("read", json!({ "path": "a\u{202e}txt.sh\n" }), "Reading a‹U+202E›txt.sh‹U+000A›"),
        ("grep", json!({ "pattern": "\u{e0041}\u{9b}\u{2028}" }), "Searching for `‹U+E0041›‹U+009B›‹U+2028›`"),
        ("spawn_worker", json!({ "task": "می\u{200c}روم a\u{200c}b" }), "Worker: می\u{200c}روم a‹U+200C›b"),
        ("bash", json!({ "command": "ls \u{3164}a\u{e0100}" }), "Running `ls ‹U+3164›a‹U+E0100›`"),
        ("a\u{7}", json!(null), "a‹U+0007›"),
    ]);
}

#[test]
fn whatever_the_arguments_are_the_words_are_short_and_inert() {
    let tools = "read edit write apply_patch grep glob bash job plan ask_user propose_plan fetch_url brave_search \
        generate_image spawn_worker mcp_search mcp_call mcp__a__b other";
    let fields = "path input pattern command workdir id until questions plan url query task tool arguments";
    for unit in ["a", "é ", "\u{1b}[2J", "\u{202e}", "\r", "\u{2029}", "# \u{7}", "*** Add File: \u{9b}"] {
        let flood = unit.repeat(2_000);
        let everywhere: Value = fields.split(' ').map(|field| (field, flood.as_str())).collect();
        for arguments in [everywhere, json!(flood), json!([flood]), json!(null), json!(1.5)] {
            for tool in tools.split_whitespace().chain([flood.as_str()]) {
                let CallWords { asked, doing, done, subject, place, .. } = worded(tool, &arguments).words;
                for line in [asked, doing, done, subject, place, drafting(tool)] {
                    assert!(line.chars().count() <= text::LINE_CHARACTERS + 4, "{tool:.20}: {line}");
                    assert!(
                        !line.contains(|c: char| c.is_control() || matches!(c, '\u{202e}' | '\u{2029}')),
                        "{line:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_line_that_is_cut_says_so() {
    let subject = |command: String| worded("bash", &json!({ "command": command })).words.subject;
    assert_eq!(subject("é".repeat(300) + " \n"), "é".repeat(300));
    assert_eq!(subject("é".repeat(5 << 20)), "é".repeat(300) + "…");
    assert_eq!(subject("a".repeat(299) + "\u{202e}"), "a".repeat(299) + "…");
}

#[test]
fn a_result_claims_no_more_than_has_happened() {
    use ToolStatus::{Denied, Error, Interrupted, Ok};
    let command = |code: Option<i32>, job: Option<u32>| json!({ "type": "command", "exit_code": code, "sandboxed": true, "job": job });
    let matches = |count: u64| json!({ "type": "matches", "count": count });
    let lines = |last: u64| json!({ "type": "read", "path": "a", "first_line": 1, "last_line": last });
    let diff = |change: &str| json!({ "path": "a", "change": change, "added": 1, "removed": 1, "patch": null });
    let steps =
        json!({ "type": "plan", "steps": [{ "text": "a", "status": "done" }, { "text": "b", "status": "active" }] });
    let approved = |edited: bool| json!({ "type": "approved_plan", "plan": "", "edited": edited, "mode": "ask" });
    let none = Value::Null;
    let cases = [
        ("bash", json!({}), Ok, command(Some(0), None), "Ran"),
        ("bash", json!({}), Error, command(Some(1), None), "Ran !exit 1"),
        ("bash", json!({}), Error, command(None, None), "Run !failed"),
        ("bash", json!({}), Error, command(Some(1), Some(2)), "Ran !exit 1 left job 2 running"),
        ("bash", json!({}), Ok, command(None, Some(2)), "Ran in the background as job 2"),
        ("bash", json!({ "tty": true }), Ok, command(None, Some(2)), "Ran in a terminal as job 2"),
        ("bash", json!({}), Denied, none.clone(), "Run denied"),
        ("bash", json!({}), Interrupted, command(None, None), "Run interrupted"),
        ("job", json!({ "id": 2, "input": "q" }), Ok, command(None, Some(2)), "Typed into job 2:"),
        (
            "job",
            json!({ "id": 2, "input": "q", "stop": 1 }),
            Ok,
            command(None, None),
            "Typed into job 2: then stopped it",
        ),
        ("job", json!({ "id": 2, "input": "q", "stop": 1 }), Error, none.clone(), "Type into job 2: !failed"),
        ("read", json!({}), Ok, lines(20), "Read lines 1–20"),
        ("read", json!({}), Ok, lines(0), "Read"),
        ("grep", json!({}), Ok, matches(1), "Searched for 1 match"),
        ("grep", json!({}), Ok, matches(1_234_567), "Searched for 1,234,567 matches"),
        ("grep", json!({ "output": "files" }), Ok, matches(123), "Looked for files with 123 files"),
        ("glob", json!({}), Ok, matches(1_000), "Listed 1,000 files"),
        ("brave_search", json!({}), Ok, matches(0), "Searched the web for 0 results"),
        ("fetch_url", json!({ "offset": 9000 }), Ok, none.clone(), "Fetched a later part"),
        ("write", json!({}), Ok, json!({ "type": "edit", "diff": diff("added") }), "Created"),
        ("write", json!({}), Ok, json!({ "type": "edit", "diff": diff("modified") }), "Edited"),
        ("write", json!({}), Error, none.clone(), "Write !failed"),
        ("apply_patch", json!({}), Ok, json!({ "type": "patch", "diffs": [diff("deleted")] }), "Deleted"),
        ("apply_patch", json!({}), Ok, json!({ "type": "patch", "diffs": [diff("deleted"), diff("added")] }), "Edited"),
        ("plan", json!({}), Ok, steps, "Updated the plan 1 of 2 done"),
        ("ask_user", json!({}), Ok, json!({ "type": "answers", "answers": [] }), "Asked"),
        ("propose_plan", json!({}), Ok, approved(false), "A plan approved"),
        ("propose_plan", json!({}), Ok, approved(true), "A plan approved as edited"),
    ];
    for (tool, arguments, status, view, expected) in cases {
        let view: Option<ToolView> = serde_json::from_value(view).unwrap();
        let ResultWords { verb, failure, outcome } = result(&worded(tool, &arguments), status, "", view.as_ref());
        let failure = if failure.is_empty() { failure } else { format!("!{failure}") };
        assert_eq!(joined(&[&verb, &failure, &outcome]), expected);
    }
}

#[test]
fn passing_over_a_question_is_told_from_replying_to_it() {
    let cases = [
        ("ask_user", "The user did not answer. Decide.\nA hook says: no", "skipped"),
        ("ask_user", "The user passed over the questions, and says: neither", ""),
        ("propose_plan", "The user did not approve the plan. End your turn.", "declined"),
        ("propose_plan", "The user did not approve the plan. Propose it again with this: less", "sent back"),
    ];
    for (tool, output, expected) in cases {
        assert_eq!(result(&worded(tool, &json!({})), ToolStatus::Ok, output, None).outcome, expected);
    }
}

#[test]
fn a_question_has_a_title() {
    let command = |access: &str| json!({ "type": "command", "command": "ls", "cwd": "/shop", "access": access });
    let diff = json!({ "path": "/shop/a\u{202e}b", "change": "deleted", "added": 0, "removed": 1, "patch": null });
    let host = |host: &str, registries: &[&str]| json!({ "type": "host", "host": host, "port": 443, "command": "", "registries": registries });
    let fetch = |url: &str| json!({ "type": "fetch", "url": url });
    let tool = json!({ "type": "tool", "arguments": {} });
    let cases = [
        ("bash", command("sandbox"), "Run this command?"),
        ("bash", command("full"), "Run this command outside the sandbox?"),
        ("job", command("network"), "Type this into a job that has the whole network?"),
        ("read", json!({ "type": "read", "path": "/shop/.env" }), "Read .env?"),
        ("apply_patch", json!({ "type": "write", "diff": diff }), "Delete a‹U+202E›b?"),
        ("fetch_url", fetch("https://good.test@bad.test:8443/a"), "Fetch from bad.test:8443?"),
        ("fetch_url", fetch("nonsense"), "Fetch from this address?"),
        ("bash", host("[::1]", &[]), "Connect to [::1]:443?"),
        ("bash", host("a.test", &["b.test"]), "Connect to a.test:443 and the other package registries?"),
        ("brave_search", tool.clone(), "Search the web?"),
        ("mcp__docs__find", tool, "Use find (docs)?"),
    ];
    for (tool, subject, expected) in cases {
        assert_eq!(question(tool, &serde_json::from_value(subject).unwrap()), expected);
    }
}

#[test]
fn a_hook_s_objection_says_what_it_did() {
    assert_eq!(verdict("PreToolUse", HookOutcome::Blocked), "blocked the call");
    assert_eq!(verdict("Stop", HookOutcome::Blocked), "sent the model back to work");
    assert_eq!(verdict("Stop", HookOutcome::Failed), "failed");
}
