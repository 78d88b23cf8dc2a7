use serde_json::{Value, json};

use super::*;

const CWD: &str = "/project";
const ROOM: Size = Size { columns: 60, rows: 12 };

/// A transcript, and all that it has printed.
struct Paper {
    transcript: Transcript,
    printed: Vec<Line>,
    width: usize,
    seq: u64,
}

impl Paper {
    /// A turn has begun.
    fn new() -> Self {
        let mut paper = Self::resumed(json!({}), &[]);
        paper.hear(started());
        paper
    }

    fn resumed(changes: Value, past: &[Value]) -> Self {
        let mut state = json!(SessionState::default());
        state["info"]["cwd"] = CWD.into();
        state["usage"]["cost_usd"] = 0.into();
        for (pointer, value) in changes.as_object().into_iter().flatten() {
            *state.pointer_mut(pointer).expect("a field") = value.clone();
        }
        let state = serde_json::from_value(state).expect("a state");
        let past: Vec<Event> = past.iter().map(|body| event(body.clone(), 0)).collect();
        let mut transcript = Transcript::default();
        let printed = transcript.replay(&state, &past, ROOM.columns);
        Self { transcript, printed, width: ROOM.columns, seq: 0 }
    }

    fn hear(&mut self, body: Value) {
        self.seq += 1;
        self.printed.extend(self.transcript.take(&event(body, self.seq), self.width));
    }

    fn hear_all(&mut self, bodies: impl IntoIterator<Item = Value>) -> String {
        bodies.into_iter().for_each(|body| self.hear(body));
        self.news()
    }

    /// What has been printed since this was last asked.
    fn news(&mut self) -> String {
        text(&std::mem::take(&mut self.printed))
    }

    fn live(&mut self) -> String {
        text(&self.transcript.live(ROOM))
    }

    fn unfold(&mut self) -> String {
        text(&self.transcript.unfold(self.width))
    }

    fn status(&self, width: usize) -> String {
        let model = ModelChoice { model: "vendor/a-model-of-some-length".into(), ..ModelChoice::default() };
        self.transcript.status(Some(&model), &Settings::default(), width).text()
    }
}

fn text(lines: &[Line]) -> String {
    lines.iter().map(Line::text).collect::<Vec<_>>().join("\n").trim_start_matches('\n').into()
}

fn with(mut base: Value, more: Value) -> Value {
    more.as_object().into_iter().flatten().for_each(|(key, value)| base[key] = value.clone());
    base
}

fn event(body: Value, seq: u64) -> Event {
    serde_json::from_value(with(json!({ "session": "s", "seq": seq, "time": 0 }), body)).expect("an event")
}

fn started() -> Value {
    json!({ "type": "turn_started", "profile": "p", "model": "m", "mode": "workspace" })
}

fn ended(more: Value) -> Value {
    with(json!({ "type": "turn_ended", "status": "completed", "usage": {}, "changed_files": [], "refusals": [] }), more)
}

fn message(text: &str) -> Value {
    json!({ "type": "user_message", "id": text.len().to_string(), "text": text, "images": [] })
}

fn delta(text: &str) -> Value {
    json!({ "type": "text_delta", "text": text })
}

fn reply(text: &str, more: Value) -> Value {
    let usage = json!({ "cost_usd": 0 });
    with(
        json!({ "type": "assistant_message", "text": text, "reasoning": "", "calls": [], "cut": false, "usage": usage }),
        more,
    )
}

fn retrying() -> Value {
    json!({ "type": "retrying", "attempt": 2, "max_attempts": 5, "delay_ms": 0, "reason": "It broke." })
}

/// Each call's id is its subject.
fn asking(kind: &str, subjects: &[&str]) -> Value {
    let words = |subject: &str| json!({ "kind": kind, "doing": "Doing", "subject": subject });
    let call = |subject: &&str| json!({ "id": subject, "name": "tool", "arguments": {}, "words": words(subject) });
    reply("", json!({ "calls": subjects.iter().map(call).collect::<Vec<_>>() }))
}

fn running(call: &str) -> Value {
    json!({ "type": "tool_started", "call": call, "name": "tool" })
}

fn finished(call: &str, more: Value) -> Value {
    let base = json!({ "type": "tool_finished", "call": call, "name": "tool", "status": "ok", "output": "" });
    with(with(base, json!({ "duration_ms": 0, "words": { "verb": "Did" } })), more)
}

fn numbers(count: usize) -> String {
    (1..=count).map(|number| format!("{number}\n")).collect()
}

fn command(output: &str, exit_code: i32) -> Value {
    let view = json!({ "type": "command", "exit_code": exit_code, "sandboxed": true });
    let failed = json!({ "status": "error", "words": { "verb": "Did", "failure": format!("exit {exit_code}") } });
    with(json!({ "output": output, "view": view }), if exit_code == 0 { json!({}) } else { failed })
}

fn diff(name: &str, change: &str, added: usize) -> Value {
    let patch: String = (1..=added).map(|number| format!("+line {number}\n")).collect();
    let patch = format!("@@ -0,0 +1,{added} @@\n{patch}");
    json!({ "path": format!("{CWD}/{name}"), "change": change, "added": added, "removed": 0, "patch": patch })
}

fn edit(name: &str, change: &str, added: usize) -> [Value; 2] {
    [asking("edit", &[name]), finished(name, json!({ "view": { "type": "edit", "diff": diff(name, change, added) } }))]
}

fn question(call: &str, subject: Value) -> Value {
    let approval = json!({ "id": "q", "call": call, "tool": "tool", "subject": subject, "reason": "", "rules": [] });
    json!({ "type": "approval_requested", "approval": approval })
}

fn plan(statuses: &[&str]) -> Value {
    let step = |(at, status): (usize, &&str)| json!({ "text": format!("step {}", at + 1), "status": status });
    json!({ "view": { "type": "plan", "steps": statuses.iter().enumerate().map(step).collect::<Vec<_>>() } })
}

#[test]
fn a_reply_is_printed_once_however_much_of_it_was_streamed() {
    let whole = "One.\n\nTwo é.";
    for (at, _) in whole.char_indices().chain([(whole.len(), ' ')]) {
        assert_eq!(Paper::new().hear_all([delta(&whole[..at]), reply(whole, json!({}))]), whole, "after {at}");
    }
    assert_eq!(Paper::new().hear_all([delta("\n\nOne.\n\nTwo é.\n"), reply(whole, json!({}))]), whole);
}

#[test]
fn a_cut_reply_goes_on_in_its_sentence() {
    let next = json!({ "type": "reply_started", "reply": "2" });
    let events = [delta("It is cu"), reply("It is cu", json!({ "cut": true })), next, retrying(), delta("t.")];
    let mut paper = Paper::new();
    assert_eq!(paper.hear_all(events), "! It broke. Attempt 2 of 5 follows.");
    assert_eq!(paper.hear_all([reply("t.", json!({}))]), "It is cut.");
}

#[test]
fn a_dropped_reply_is_remarked_on_only_if_some_of_it_was_printed() {
    let mut paper = Paper::new();
    assert_eq!(paper.hear_all([delta("Half"), retrying()]), "! It broke. Attempt 2 of 5 follows.");
    assert_eq!(paper.live(), "");
    let printed = paper.hear_all([delta("One.\n\nTwo.\n\nTh"), retrying(), reply("Anew.", json!({}))]);
    let remarks = "• That reply broke off, and was not kept.\n\n! It broke. Attempt 2 of 5 follows.";
    assert_eq!(printed, format!("One.\n\nTwo.\n\nTh\n\n{remarks}\n\nAnew."));
}

#[test]
fn a_stored_reply_that_differs_from_the_stream_wins() {
    assert_eq!(Paper::new().hear_all([delta("Draft"), reply("Kept.", json!({}))]), "Kept.");
    let printed = Paper::new().hear_all([delta("One.\n\nTwo.\n\n"), reply("Kept.", json!({}))]);
    assert_eq!(printed, "One.\n\nTwo.\n\n• The reply, as it was kept:\n\nKept.");
}

#[test]
fn reasoning_is_two_rows_and_then_a_fold() {
    let mut paper = Paper::new();
    paper.hear(json!({ "type": "reasoning_delta", "text": "first\n\nsecond\n\nthird" }));
    assert_eq!(paper.live(), "  second\n  third");
    let printed =
        paper.hear_all([with(delta("Yes."), json!({ "time": 3_000 })), reply("Yes.", json!({ "reasoning": "x" }))]);
    assert_eq!(printed, "• Thought for 3s (Ctrl-O)\n\nYes.");
    assert_eq!(paper.unfold(), "• Thought for 3s\nfirst\n\nsecond\n\nthird");
    assert_eq!(paper.unfold(), "• Nothing more is folded.");
}

#[test]
fn a_huge_message_shows_its_ends() {
    let mut paper = Paper::new();
    let printed =
        paper.hear_all([with(message(&numbers(200_000)), json!({ "images": [{ "blob": "", "media_type": "" }] }))]);
    let end = "  8\n  … 200,000 lines in all (Ctrl-O)\n  199997\n  199998\n  199999\n  200000\n  [1 image]";
    assert!(printed.starts_with("› 1\n  2\n") && printed.ends_with(end), "{printed}");
    assert_eq!(paper.unfold().lines().count(), 200_001);
    assert!(paper.hear_all([message(&"é".repeat(500_000))]).contains("… 500,000 characters in all"));
}

#[test]
fn parallel_calls_have_a_row_each_and_are_printed_as_they_end() {
    let mut paper = Paper::new();
    let output = json!({ "type": "tool_output", "call": "a", "offset": 0, "text": numbers(9) });
    paper.hear_all([asking("read", &["a", "b", "c"]), running("a"), running("b"), output]);
    assert_eq!(paper.live(), "• Doing a\n  … 6 earlier lines (Ctrl-O)\n  7\n  8\n  9\n• Doing b");
    assert_eq!(paper.unfold(), format!("• Doing a · the output so far\n{}", numbers(9).trim_end()));
    let timed = json!({ "duration_ms": 65_000, "words": { "verb": "Did", "outcome": "3 matches" } });
    assert_eq!(
        paper.hear_all([finished("b", timed), finished("a", json!({}))]),
        "• Did b · 3 matches · 1m 05s\n• Did a"
    );
}

#[test]
fn output_folds_to_its_end_and_a_failure_shows_more() {
    let mut paper = Paper::new();
    paper.hear(asking("command", &["a", "b", "c"]));
    let printed = paper.hear_all([finished("a", command(&numbers(30), 0))]);
    assert_eq!(printed, "• Did a\n  … 26 earlier lines (Ctrl-O)\n  27\n  28\n  29\n  30");
    let printed = paper.hear_all([finished("b", command(&format!("{}[Exit code 2.]", numbers(30)), 2))]);
    assert!(
        printed.starts_with("✗ Did b · exit 2\n  … 18 earlier lines (Ctrl-O)\n  19\n") && printed.ends_with("  30")
    );
    assert_eq!(paper.hear_all([finished("c", command("(no output)", 0))]), "• Did c");
    assert!(paper.unfold().starts_with("✗ Did b · exit 2\n1\n2\n"));
    assert_eq!(paper.unfold(), format!("• Did a\n{}", numbers(30).trim_end()));
}

#[test]
fn a_diff_is_folded_when_long_and_left_out_when_a_question_has_shown_it() {
    let mut paper = Paper::new();
    let printed = paper.hear_all(edit("a", "added", 50));
    assert!(
        printed.contains("line 40\n  … 10 more lines (Ctrl-O)") && paper.unfold().ends_with("line 50"),
        "{printed}"
    );
    let asked = || question("b", json!({ "type": "write", "diff": diff("b", "added", 2) }));
    let [asking, finished] = edit("b", "added", 2);
    assert_eq!(paper.hear_all([asking.clone(), asked(), finished.clone()]), "• Did b +2");
    assert!(Paper::resumed(json!({}), &[asking, asked(), finished]).news().contains("line 2"));
}

#[test]
fn a_turn_ends_with_what_changed_and_what_it_cost() {
    let mut paper = Paper::new();
    paper.width = 100;
    paper.hear_all([edit("new", "added", 3), edit("old", "modified", 1), edit("old", "modified", 2)].concat());
    paper.hear_all(edit("both", "modified", 1));
    paper.hear(json!({ "type": "files_changed", "call": "c", "point": 1, "paths": ["/project/both"] }));
    paper.hear(reply("", json!({ "answered_by": { "account": "work", "model": "m" } })));
    let files = ["/project/new", "/project/old", "/project/both", "/project-2/beside"];
    let usage = json!({ "input_tokens": 1_200, "output_tokens": 30 });
    let printed = paper.hear_all([ended(json!({ "time": 12_000, "usage": usage, "changed_files": files }))]);
    let changed = "Changed 4 files\n  new (new) +3\n  old +3\n  both\n  /project-2/beside";
    assert_eq!(printed, format!("{changed}\n1,200 tokens in, 30 out, cost unknown, took 12s, answered by work (m)"));
    let printed = paper.hear_all([ended(json!({ "changed_files": vec!["/project/a"; 1_000] }))]);
    assert!(printed.ends_with("  a\n  … 992 more files (Ctrl-O)"), "{printed}");
}

#[test]
fn only_a_conversation_is_told_of_its_commands() {
    let failed = || ended(json!({ "status": "failed", "error": { "code": "unreachable", "message": "No answer." } }));
    let told = |audience: Audience, end: Value| {
        let mut paper = Paper::new();
        paper.transcript.audience = audience;
        paper.hear_all([end])
    };
    assert_eq!(told(Audience::Conversation, ended(json!({ "status": "cancelled" }))), "! Stopped. /continue goes on.");
    assert_eq!(told(Audience::Conversation, failed()), "! No answer.\n  /continue tries again.");
    assert_eq!(told(Audience::Observer, failed()), "! No answer.");
    assert_eq!(told(Audience::Run { shows_replies: true }, failed()), "");
}

#[test]
fn a_refusal_is_told_once() {
    let denied = finished("a", json!({ "status": "denied", "output": "No." }));
    let end = ended(json!({ "refusals": ["No.", "Nor the worker."] }));
    assert_eq!(Paper::new().hear_all([asking("edit", &["a"]), denied, end]), "✗ Did a\n  No.\n\n! Nor the worker.");
}

#[test]
fn the_plan_shrinks_around_its_current_step_and_is_printed_at_the_end() {
    let mut paper = Paper::new();
    let statuses = ["done", "done", "done", "active", "pending", "pending"];
    paper.hear_all([asking("plan", &["p"]), finished("p", plan(&statuses))]);
    let rows = |rows: usize| {
        let mut lines = paper.transcript.progress(Size { rows, ..ROOM });
        lines.pop();
        text(&lines)
    };
    assert_eq!(rows(6), "Plan · 3 of 6 done\n  ✓ step 3\n  → step 4\n  ○ step 5");
    assert_eq!(rows(3), "Plan · 3 of 6 done: step 4");
    assert_eq!(paper.hear_all([ended(json!({}))]).lines().count(), 7);
    assert_eq!(paper.transcript.progress(ROOM), []);
}

#[test]
fn the_status_line_gives_way_in_order_and_an_unknown_cost_is_not_free() {
    let mut paper = Paper::resumed(json!({ "/info/settings/effort": "high" }), &[]);
    assert_eq!(paper.status(80), "  vendor/a-model-of-some-length (high) · workspace");
    let usage = json!({ "input_tokens": 5, "cost_usd": 0.25, "known_cost_usd": 0.25 });
    paper.hear(reply("", json!({ "usage": usage, "context": { "tokens": 120, "window": 1_000 } })));
    assert_eq!(paper.status(80), "  vendor/a-model-of-some-length (high) · workspace · 12% of context · $0.25");
    assert_eq!(paper.status(40), "  a-model-of-… · workspace · 12% · $0.25");
    assert_eq!(paper.status(12), "  workspace");
    paper.hear(json!({ "type": "spent", "purpose": "worker", "usage": { "input_tokens": 5 } }));
    assert!(paper.status(99).ends_with("at least $0.25") && paper.status(40).ends_with("≥$0.25"));
    let unpriced = Paper::resumed(json!({ "/usage": { "input_tokens": 5 } }), &[]);
    assert!(unpriced.status(99).ends_with("cost unknown") && unpriced.status(40).ends_with("$?"));
}

#[test]
fn a_page_may_begin_in_the_middle_of_a_turn_that_still_runs() {
    let paid = reply("", json!({ "usage": { "input_tokens": 5, "cost_usd": 1, "known_cost_usd": 1 } }));
    let past = [&edit("a", "modified", 1)[..], &[paid, asking("command", &["b"]), running("b")]].concat();
    let usage = json!({ "input_tokens": 9, "cost_usd": 2, "known_cost_usd": 2 });
    let mut paper = Paper::resumed(json!({ "/info/activity": "running", "/usage": usage }), &past);
    assert!(paper.news().starts_with("• Did a +1") && paper.live().starts_with("• Doing b"));
    assert!(paper.transcript.is_running() && paper.status(80).ends_with("$2.00"));
    assert_eq!(text(&paper.transcript.break_off(60)), "• Doing b · its end was not seen");
    assert!(!paper.transcript.is_running());
    let end = ended(json!({ "changed_files": ["/project/a"] }));
    assert_eq!(paper.hear_all([finished("b", json!({})), end]), "• Did b\n\nChanged a");
}

#[test]
fn what_another_client_does_is_told() {
    let mut paper = Paper::new();
    paper.hear_all([message("first"), message("the second"), ended(json!({}))]);
    let printed = paper.hear_all([
        json!({ "type": "settings_changed", "settings": { "mode": "read-only", "effort": "low" } }),
        json!({ "type": "files_restored", "paths": ["/project/a"], "redo": false }),
        json!({ "type": "rewound", "from": 3 }),
    ]);
    assert!(printed.starts_with("• Effort: low · Mode: read-only\n• Restored a\n\n! "), "{printed}");
    assert!(printed.contains("before “the second”"), "{printed}");
}

#[test]
fn the_clock_ticks_only_while_something_works() {
    let mut paper = Paper::new();
    assert!(paper.transcript.is_ticking());
    paper.hear(question("a", json!({ "type": "read", "path": "a" })));
    assert!(!paper.transcript.is_ticking());
    assert_eq!(text(&paper.transcript.progress(ROOM)), "? Waiting for your answer");
    paper.transcript.note_question_shown(true);
    assert_eq!(paper.transcript.progress(ROOM), []);
    paper.hear(ended(json!({})));
    assert!(!paper.transcript.is_ticking());
    paper.hear_all([question("", json!({ "type": "read", "path": "a" })), started(), delta("A job asks meanwhile.")]);
    assert!(paper.transcript.is_ticking());
}

#[test]
fn in_any_order_of_events_the_rows_fit_their_room_and_no_block_ends_blank() {
    let long = "日本 word\x1b[2J ".repeat(20);
    let queued = |id: &str| json!({ "type": "prompt_queued", "prompt": { "id": id, "text": long, "images": [], "delivery": "steer" } });
    let pool = [
        &[started(), ended(json!({ "status": "limit" })), message(&long), delta(&long), delta("\n\n"), retrying()][..],
        &[reply(&long, json!({ "cut": true })), json!({ "type": "reasoning_delta", "text": long })],
        &[asking("command", &[&long, "b", "c"]), running(&long), running("b"), running("c"), queued("x"), queued("y")],
        &[json!({ "type": "tool_output", "call": "b", "offset": 0, "text": numbers(9) })],
        &[finished("b", command(&long, 1)), finished("c", plan(&["done", "active", "pending"]))],
        &edit("a", "added", 3),
    ]
    .concat();
    let mut random = fastrand::Rng::with_seed(21);
    let mut paper = Paper::new();
    for _ in 0..1_000 {
        let room = Size { columns: random.usize(1..90), rows: random.usize(2..20) };
        paper.width = room.columns;
        paper.printed.clear();
        paper.hear(pool[random.usize(..pool.len())].clone());
        assert!(paper.printed.last().is_none_or(|last| !last.is_empty()), "{}", text(&paper.printed));
        let rows = paper.transcript.view(room).lines;
        assert!(rows.len() <= room.rows, "{room:?}\n{}", text(&rows));
        assert!(room.columns < 24 || rows.iter().all(|row| row.width() <= room.columns), "{room:?}\n{}", text(&rows));
        assert!(paper.status(room.columns).chars().count() <= room.columns);
    }
}
