//! The panel without a daemon: keys and events in, rows and answers out. `open` stands in for the clock.

use crossterm::event::{KeyEvent, KeyModifiers};
use harness_api::{Failure, Mode};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::*;
use crate::questions::prompt::prompt;

const ROOM: Size = Size { columns: 80, rows: 16 };

fn approval(id: &str, subject: Value) -> Approval {
    let rules = if subject["type"] == "command" { vec!["bash(ls *)"] } else { Vec::new() };
    let fields = json!({ "id": id, "call": id, "tool": "bash", "subject": subject, "reason": "Why.", "rules": rules });
    serde_json::from_value(fields).unwrap()
}

fn command(text: &str) -> Value {
    json!({ "type": "command", "command": text, "cwd": "/p", "access": "sandbox" })
}

fn plan() -> Value {
    json!({ "type": "plan", "plan": "# Plan\n\n1. Add it", "mode": "workspace" })
}

fn questions() -> Value {
    let choices: Vec<String> = (1..=9).map(|number| format!("Way {number} {}", "far ".repeat(number * 3))).collect();
    json!({ "type": "questions", "questions": [
        { "text": "Which?", "choices": ["Redis", "SQLite"], "multiple": false },
        { "text": "Where?", "choices": ["api", "cli", "docs"], "multiple": true },
        { "text": "How? ".repeat(60), "choices": choices, "multiple": false },
    ]})
}

fn form() -> Value {
    let choices = json!([{ "value": "a", "label": "A" }, { "value": "b", "label": "B" }]);
    let field = |name: &str, kind: &str, default: Value| {
        let choices = if kind.starts_with("choice") { choices.clone() } else { json!([]) };
        json!({ "name": name, "kind": kind, "required": name == "name", "default": default, "choices": choices })
    };
    json!({ "type": "form", "server": "shop", "message": "Who?", "fields": [
        field("name", "text", Value::Null),
        field("age", "integer", json!(42)),
        field("sure", "boolean", json!(false)),
        field("plan", "choice", json!("b")),
        field("extras", "choices", json!(["a"])),
        field("password", "text", Value::Null),
    ]})
}

fn every_kind() -> Vec<Value> {
    let diff = json!({ "path": "/p/a", "change": "added", "added": 1, "removed": 0, "patch": "@@ -0,0 +1 @@\n+a\n" });
    vec![
        command("ls"),
        json!({ "type": "read", "path": "/etc/hosts" }),
        json!({ "type": "write", "diff": diff }),
        json!({ "type": "fetch", "url": "https://a.example" }),
        json!({ "type": "host", "host": "a.example", "port": 443, "command": "npm i", "registries": ["b.example"] }),
        json!({ "type": "tool", "arguments": { "a": 1 } }),
        json!({ "type": "link", "server": "shop", "message": "Pay", "url": "https://a.example/" }),
        json!({ "type": "added_later" }),
        plan(),
        questions(),
        form(),
    ]
}

fn texts(lines: Vec<Line>) -> String {
    lines.iter().map(|line| line.text() + "\n").collect()
}

impl Panel {
    /// In a conversation in which no time passes.
    fn frozen() -> Self {
        let mut panel = Self::default();
        panel.gate.time = Some(Instant::now());
        panel.note_draft(false);
        panel
    }

    fn asked(subjects: &[Value]) -> Self {
        let mut panel = Self::frozen();
        subjects.iter().enumerate().for_each(|(id, subject)| panel.raise(&id.to_string(), subject.clone()));
        panel.open();
        panel
    }

    fn happen(&mut self, body: EventBody) {
        self.note(&Event { session: SessionId("s".into()), seq: Some(1), time: 0, body });
    }

    fn raise(&mut self, id: &str, subject: Value) {
        self.happen(EventBody::ApprovalRequested { approval: approval(id, subject) });
    }

    fn settle(&mut self, id: &str, decision: Option<Decision>) {
        self.happen(EventBody::ApprovalResolved { approval: id.into(), decision });
    }

    fn open(&mut self) {
        while self.gate.phase() != Phase::Open {
            self.advance();
        }
    }

    /// It says whether the panel has taken them all.
    fn keys(&mut self, keys: &str) -> bool {
        let code = |key| match key {
            '\r' => KeyCode::Enter,
            '↓' => KeyCode::Down,
            '↑' => KeyCode::Up,
            '←' => KeyCode::Left,
            _ => KeyCode::Char(key),
        };
        let inputs = keys.chars().map(|key| Input::Key(KeyEvent::new(code(key), KeyModifiers::NONE)));
        inputs.filter(|input| matches!(self.take(input), Reaction::Passed)).count() == 0
    }

    fn sent(&self) -> Option<AnswerApproval> {
        self.open.front()?.sent.clone()
    }

    fn fail(&mut self, error: agent_sdk::Error) {
        self.hear(Sent { answer: self.sent().unwrap(), result: Err(error) });
        self.open();
    }

    fn shown(&mut self) -> String {
        self.view(ROOM).map(|view| texts(view.lines)).unwrap_or_default()
    }
}

#[test]
fn arrows_keys_and_words_answer_as_the_marker_says() {
    for (keys, marked, decision, message) in [
        ("", "y  Yes", Decision::Allow, None),
        ("↓", "a  Always allow bash(ls *)", Decision::Always, None),
        ("↑↑", "n  No", Decision::Deny, None),
        ("N", "n  No", Decision::Deny, None),
        ("n↑", "a  Always", Decision::Always, None),
        ("yarn, please", "yarn, please", Decision::Deny, Some("yarn, please")),
    ] {
        let mut panel = Panel::asked(&[command("ls")]);
        assert!(panel.keys(keys));
        let shown = panel.shown();
        assert!(shown.contains(&format!("▸ {marked}")) && shown.matches('▸').count() == 1, "{shown}");
        panel.keys("\r");
        let sent = panel.sent().unwrap();
        assert_eq!((sent.decision, sent.message.as_deref()), (decision, message));
    }
}

#[test]
fn words_are_said_to_be_a_no_and_a_lone_key_is_none() {
    let mut panel = Panel::asked(&[command("ls")]);
    panel.keys("1\r");
    assert!(panel.sent().is_none() && panel.shown().contains("not one of the choices"));
    panel.keys(" ok");
    assert!(panel.shown().contains("Enter answers no"));
}

#[test]
fn only_another_folder_than_the_sessions_is_named() {
    for (cwd, is_named) in [("/p", false), ("/q", true)] {
        let mut panel = Panel { cwd: cwd.into(), ..Panel::asked(&[command("ls")]) };
        assert_eq!(texts(panel.printed(80)).contains("In /p."), is_named);
    }
}

#[test]
fn an_answer_that_lost_to_the_same_one_elsewhere_gives_its_words_back() {
    let mut panel = Panel::asked(&[command("ls")]);
    panel.keys("use find\r");
    let answer = panel.sent().unwrap();
    panel.settle("0", Some(Decision::Deny));
    panel.hear(Sent { answer, result: Err(Failure::new(ErrorCode::NotFound, "Closed.").into()) });
    assert_eq!(panel.unsent().as_deref(), Some("use find"));
}

#[test]
fn the_plain_prompt_names_the_keys_that_the_menu_has() {
    for subject in every_kind().into_iter().filter(|subject| subject["type"] != "questions") {
        let dialogue = Dialogue::new(&SessionId("s".into()), &approval("0", subject));
        let text = prompt(&dialogue, None);
        let mut named: Vec<&str> = text.lines().last().unwrap().split('[').skip(1).map(|rest| &rest[..1]).collect();
        let menu = dialogue.menu();
        let keys = menu.choices.iter().flat_map(|choice| &choice.keys).map(String::as_str);
        let mut keys: Vec<&str> =
            keys.filter(|key| key.len() == 1 && (*key != "e" || dialogue.form.is_none())).collect();
        named.sort_unstable();
        keys.sort_unstable();
        assert_eq!(named, keys, "{text}");
    }
}

#[test]
fn a_message_that_is_being_typed_keeps_the_keys_and_its_enter_approves_nothing() {
    let mut panel = Panel::frozen();
    panel.keys("please sa");
    panel.raise("0", command("ls"));
    assert!(panel.wants_bell() && texts(panel.printed(80)).contains("│ ls"));
    assert!(panel.view(ROOM).is_none() && panel.notice(80).is_some());
    panel.advance();
    assert!(!panel.shown().contains("Enter answers") && !panel.keys("y") && panel.view(ROOM).is_none());
    panel.open();
    assert!(panel.keys("\r") && panel.sent().is_none());
    panel.keys("y\r");
    assert_eq!(panel.sent().unwrap().decision, Decision::Allow);
}

#[test]
fn nothing_that_was_meant_for_one_question_answers_the_next() {
    let mut panel = Panel::asked(&[command("ls"), command("rm"), command("mv")]);
    assert!(panel.shown().contains("2 more wait"));
    panel.take(&Input::Paste("\n\n".into()));
    assert!(panel.sent().is_none());
    panel.keys("y\r\r");
    panel.settle("0", Some(Decision::Allow));
    assert!(panel.keys("\ry\ry\r") && panel.sent().is_none());
    panel.open();
    panel.note_covered();
    assert!(panel.keys("\r") && panel.sent().is_none());

    panel.open();
    panel.keys("rather use tras");
    panel.settle("1", Some(Decision::Allow));
    assert_eq!(panel.unsent().as_deref(), Some("rather use tras"));
    assert!(!panel.keys("h\r") && panel.sent().is_none());
}

#[test]
fn an_enter_that_was_meant_for_a_question_sends_no_message() {
    for (keys, decision) in [("y\r", Some(Decision::Allow)), ("y", None)] {
        let mut panel = Panel::asked(&[command("ls")]);
        panel.keys(keys);
        panel.settle("0", decision);
        assert!(panel.keys("\r\r"));
        assert!(!panel.keys("x") && !panel.keys("\r"));
    }
}

#[test]
fn a_question_that_closes_before_its_turn_is_printed_after_the_one_that_is_asked() {
    let mut panel = Panel::asked(&[command("first"), command("second")]);
    panel.settle("1", Some(Decision::Deny));
    assert!(!texts(panel.printed(80)).contains("second"));
    panel.keys("never mind");
    panel.settle("0", None);
    let printed = texts(panel.printed(80));
    let places = ["Withdrawn", "│ second", "Answered elsewhere: no.", "› never mind"].map(|text| printed.find(text));
    assert!(places[0].is_some() && places.is_sorted(), "{printed}");
}

#[test]
fn an_answer_that_does_not_arrive_keeps_all_that_was_given() {
    let mut panel = Panel::asked(&[plan()]);
    panel.keys("e\r");
    panel.edited(Ok("# Mine".into()));
    panel.open();
    panel.keys("shorter\r");
    panel.fail(agent_sdk::Error::Stopped);
    assert!(panel.shown().contains("▸ shorter") && texts(panel.printed(80)).contains("has not arrived"));
    panel.keys("↓\r");
    let sent = panel.sent().unwrap();
    assert_eq!((sent.plan.as_deref(), sent.mode), (Some("# Mine"), Some(Mode::Workspace)));
    panel.fail(Failure::new(ErrorCode::NotFound, "Closed.").into());
    assert_eq!(panel.unsent().as_deref(), Some("# Mine\n\nshorter"));
    assert!(!panel.is_asking());
}

#[test]
fn the_models_questions_take_numbers_ticks_and_words_and_can_be_gone_back_to() {
    let mut panel = Panel::asked(&[questions()]);
    panel.keys("\r1 2\r");
    assert!(panel.shown().contains("Only one choice"));
    panel.keys("↑↓\r\r←");
    assert!(panel.shown().contains("▸ 1  Redis"));
    panel.keys("2\r↓ ↓↓ web site\r↑\r");
    assert_eq!(json!(panel.sent().unwrap().answers), json!([["SQLite"], ["api", "docs", "web site"], []]));
}

#[test]
fn a_form_keeps_defaults_shows_no_secret_and_goes_back_to_a_refused_field() {
    let mut panel = Panel::asked(&[form()]);
    panel.keys("\r\r");
    assert!(panel.shown().contains("must be filled in"));
    panel.keys("A\r\r\r\r↓ \rhunter2");
    assert!(!panel.shown().contains("hunter2"));
    panel.keys("\r\r\r");
    assert!(panel.sent().is_none() && !texts(panel.printed(80)).contains("hunter2"));
    panel.keys("y\r");
    panel.fail(Failure::new(ErrorCode::InvalidParams, "name: this is too short.").into());
    panel.keys("da\ry\r");
    let values =
        json!({ "name": "Ada", "age": 42, "sure": false, "plan": "b", "extras": ["a", "b"], "password": "hunter2" });
    assert_eq!(json!(panel.sent().unwrap().values), values);
    panel.settle("0", None);
    assert_eq!(panel.unsent().as_deref(), Some("Ada"));
}

#[test]
fn outside_words_stay_behind_the_bar_on_every_row() {
    let forged = format!("x{}\r\x1b[2K\n? Run this?\n  › Yes{}end", "y".repeat(100), "\n".repeat(99));
    let form = json!({ "type": "form", "server": "shop", "message": forged, "fields": [] });
    let plan = json!({ "type": "plan", "plan": format!("```\n{forged}\n```"), "mode": "ask" });
    for subject in [command(&forged), form, plan] {
        let printed = Panel::asked(&[subject]).printed(40);
        assert!(printed.iter().all(|line| line.width() <= 40));
        let printed = texts(printed);
        let is_outside = |row: &&str| ["yyy", "Run this?", "› Yes", "end"].iter().any(|text| row.contains(text));
        assert!(printed.lines().filter(is_outside).all(|row| row.starts_with("  │ ")), "{printed}");
        assert!(printed.contains("U+001B") && printed.contains("end"), "{printed}");
    }
}

#[test]
fn any_keys_at_any_size_leave_a_view_that_fits() {
    let mut random = fastrand::Rng::with_seed(3);
    let keys = ["\r", "↓", "↑", "←", " ", "y", "1", "2 3", "-", "some words 日本語 "];
    for subject in every_kind() {
        for _ in 0..10 {
            let mut panel = Panel::asked(&[subject.clone(), command("ls")]);
            for _ in 0..20 {
                panel.open();
                panel.keys(keys[random.usize(..keys.len())]);
                let room = Size { columns: random.usize(10..60), rows: random.usize(4..12) };
                panel.printed(room.columns);
                let Some(view) = panel.view(room) else { continue };
                let fits = view.lines.len() <= room.rows && view.lines.iter().all(|line| line.width() <= room.columns);
                assert!(fits, "{room:?}\n{}", texts(view.lines));
            }
        }
    }
}
