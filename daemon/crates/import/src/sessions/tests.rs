//! The formats that today's versions no longer write, and the bounds on memory. The tests of the daemon run the real
//! programs.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use session_store::record::Body;

use super::transcript::{MOST_BYTES, Outcome, Transcript};
use super::{Conversation, Source};
use crate::setup::Agent;

const ID: &str = "0199aaaa-0000-7000-8000-000000000001";

fn put(file: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, bytes).unwrap();
}

fn lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

fn read_all(agent: Agent, folder: &Path) -> Vec<Conversation> {
    let listing = Source { agent, folder: folder.into(), database: None }.list();
    assert!(listing.unreadable.is_empty());
    listing.sessions.iter().filter_map(|listed| listed.read().unwrap()).collect()
}

fn outline(conversation: &Conversation) -> Vec<String> {
    let line = |body: &Body| match body {
        Body::User(prompt) => Some(format!("> {}", prompt.text)),
        Body::Assistant(reply) => {
            let calls = reply.calls.iter().map(|call| format!("{} {}", call.name, call.arguments));
            Some(calls.fold(reply.text.clone(), |line, call| line + &call))
        }
        Body::ToolFinished(result) => Some(format!("{:?}: {}", result.status, result.output)),
        _ => None,
    };
    conversation.records.iter().filter_map(|record| line(&record.body)).collect()
}

fn message(role: &str, text: &str) -> Value {
    json!({ "type": "message", "role": role, "content": [{ "type": "input_text", "text": text }] })
}

fn wrapped(kind: &str, payload: Value) -> Value {
    json!({ "timestamp": "2026-03-03T09:00:00.000Z", "type": kind, "payload": payload })
}

#[test]
fn codexs_first_format_has_bare_items_and_its_folder_in_a_message() {
    let home = tempfile::tempdir().unwrap();
    let context = format!("<environment_context>\n<cwd>{}</cwd>\n</environment_context>", home.path().display());
    let arguments = json!({ "command": ["grep", "-r", "it's"] }).to_string();
    let output = json!({ "output": "nothing\n", "metadata": { "exit_code": 1 } }).to_string();
    let text = lines(&[
        json!({ "id": ID, "timestamp": "2025-08-01T10:00:00Z" }),
        json!({ "record_type": "state" }),
        message("user", &context),
        message("user", "# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nSearch."),
        json!({ "type": "function_call", "name": "shell", "call_id": "a", "arguments": arguments }),
        json!({ "type": "function_call_output", "call_id": "a", "output": output }),
    ]);
    put(&home.path().join(format!("sessions/rollout-2025-08-01-{ID}.jsonl")), text);
    let [conversation] = &read_all(Agent::Codex, home.path())[..] else { panic!("one session") };
    assert_eq!(conversation.cwd, home.path());
    let call = r#"bash {"command":"grep -r 'it'\\''s'"}"#;
    assert_eq!(outline(conversation), ["> Search.", call, "Error: nothing\nExit code 1."]);
}

#[test]
fn a_compressed_rollout_is_read_without_its_rolled_back_turns_and_a_sub_agents_not_at_all() {
    let home = tempfile::tempdir().unwrap();
    let said = |role, text| wrapped("response_item", message(role, text));
    let rollout = |source: Value| {
        lines(&[
            wrapped("session_meta", json!({ "cwd": home.path(), "source": source })),
            said("user", "# AGENTS.md instructions for here"),
            said("user", "Kept."),
            said("assistant", "Yes."),
            said("user", "Taken back."),
            said("assistant", "No."),
            wrapped("event_msg", json!({ "type": "thread_rolled_back", "num_turns": 1 })),
            wrapped("compacted", json!({ "message": "", "replacement_history": [{ "type": "compaction" }] })),
        ])
    };
    let day = home.path().join("sessions/2026/03/03");
    let level = ruzstd::encoding::CompressionLevel::Fastest;
    let compressed = ruzstd::encoding::compress_to_vec(rollout("cli".into()).as_bytes(), level);
    put(&day.join(format!("rollout-2026-03-03T09-00-00-{ID}.jsonl.zst")), compressed);
    let other = ID.replace("aaaa", "bbbb");
    put(&day.join(format!("rollout-2026-03-03T09-00-00-{other}.jsonl")), rollout(json!({ "subagent": "review" })));
    let [conversation] = &read_all(Agent::Codex, home.path())[..] else { panic!("one session") };
    assert_eq!(outline(conversation), ["> Kept.", "Yes."]);
    assert!(!conversation.records.iter().any(|record| matches!(record.body, Body::Compacted(_))));
}

#[test]
fn opencodes_json_files_are_read_where_there_is_no_database() {
    let data = tempfile::tempdir().unwrap();
    let store = |name: &str, value: Value| put(&data.path().join("storage").join(name), format!("{value:#}"));
    store("session/p/ses_1.json", json!({ "id": "ses_1", "directory": data.path(), "title": "Old" }));
    store("message/ses_1/msg_f.json", json!({ "role": "user", "time": { "created": 1 } }));
    store("message/ses_1/msg_0.json", json!({ "role": "assistant", "time": { "created": 2 } }));
    store("part/msg_f/prt_1.json", json!({ "type": "text", "text": "List." }));
    let state = json!({ "status": "completed", "input": { "pattern": "*" }, "output": "a" });
    store("part/msg_0/prt_2.json", json!({ "type": "tool", "tool": "glob", "state": state }));
    store("part/msg_0/prt_3.json", json!({ "type": "step-start" }));
    store("part/msg_0/prt_4.json", json!({ "type": "text", "text": "One file." }));
    let [conversation] = &read_all(Agent::Opencode, data.path())[..] else { panic!("one session") };
    assert_eq!(conversation.title.as_deref(), Some("Old"));
    assert_eq!(outline(conversation), ["> List.", r#"glob {"pattern":"*"}"#, "Ok: a", "One file."]);
}

#[test]
fn a_file_that_is_no_database_is_named() {
    let data = tempfile::tempdir().unwrap();
    put(&data.path().join("opencode.db"), "Not a database, though long enough to have the header of one. ".repeat(9));
    let listing = Source { agent: Agent::Opencode, folder: data.path().into(), database: None }.list();
    let [(path, error)] = &listing.unreadable[..] else { panic!("one failure") };
    assert!(path.ends_with("opencode.db") && error.to_string().contains("not a database"), "{error}");
}

#[test]
fn an_endless_conversation_keeps_its_end_and_its_latest_images() {
    let mut transcript = Transcript::default();
    transcript.cwd = std::env::temp_dir().to_string_lossy().into();
    for turn in 0..1000 {
        let images = transcript.keep_images([&*turn.to_string()]);
        transcript.prompt("Again.", "Again.", images);
        transcript.ran("Bash", &json!({ "command": "yes" }), Outcome::exited(0, &"y\n".repeat(200_000)));
        assert!(transcript.entries.iter().map(|entry| entry.bytes).sum::<usize>() <= MOST_BYTES);
    }
    transcript.say("The end.");
    let conversation = transcript.finish(1).unwrap().unwrap();
    assert!(outline(&conversation).iter().map(String::len).sum::<usize>() <= MOST_BYTES);
    assert!(outline(&conversation).iter().rev().take(2).any(|line| line.starts_with("The end.")));
    assert!(matches!(conversation.records[0].body, Body::Note { .. }));
    let kept: Vec<_> = conversation.images.iter().map(|(_, data)| data.parse::<u32>().unwrap()).collect();
    assert_eq!(kept, (980..1000).collect::<Vec<_>>());
    assert_eq!(conversation.losses[0], "Only its last 32 MiB are kept.");
}
