use serde_json::json;

use super::*;

fn guard(matcher: &str, mut entry: Value) -> Result<Hook, Unusable> {
    entry["command"] = "check".into();
    Hook::read("PreToolUse", &matcher.into(), &entry)
}

#[test]
fn a_matcher_is_a_list_of_whole_names_or_else_a_pattern() {
    for (matcher, hit, miss) in [
        ("Edit|Write", ["Write", "write"], ["TodoWrite", "plan"]),
        ("Edit, Write", ["Edit", "apply_patch"], ["Read", "read"]),
        ("apply_patch", ["Edit", "apply_patch"], ["Edit", "edit"]),
        ("mcp__memory__.*", ["mcp__memory__add", ""], ["mcp__files__add", ""]),
        ("^(?!Read)", ["Bash", "bash"], ["Read", "read"]),
    ] {
        let hook = guard(matcher, json!({})).unwrap();
        assert_eq!((hook.matcher.matches(&hit), hook.matcher.matches(&miss)), (true, false), "{matcher}");
    }
    for wrong in ["(", "Bash(git push:*)"] {
        assert!(matches!(guard(wrong, json!({})), Err(Unusable::Malformed(_))), "{wrong}");
    }
}

#[test]
#[cfg(unix)]
fn a_condition_holds_where_the_same_deny_rule_would() {
    use std::path::Path;

    use crate::policy::Site;

    let project = Path::new("/no-project");
    let site = Site { cwd: project, project, is_repository: false, user: None, has_sandbox: true };
    let holds = |rule: &str, name: &str, subject| {
        guard("", json!({ "if": rule })).unwrap().condition.unwrap().holds(&[name], subject, &site)
    };
    assert!(holds("Bash(git push *)", "Bash", Subject::Command("cd a && git push origin")));
    assert!(!holds("Bash(git push *)", "Bash", Subject::Command("git pull")));
    assert!(holds("Edit(*.ts)", "Write", Subject::Path(Path::new("/no-project/src/a.ts"))));
    assert!(!holds("Edit(*.ts)", "Edit", Subject::Path(Path::new("/no-project/src/a.rs"))));
    assert!(!holds("Edit(*.ts)", "Read", Subject::Path(Path::new("/no-project/src/a.ts"))));
    assert!(holds("mcp__files", "mcp__files__add", Subject::Other));
}

#[test]
fn entries_are_found_wherever_people_put_them() {
    let text = r#"{"hooks": {"Stop": [{"hooks": [{"command": "a"}]}], "Stop": {"command": "b"}, /* more */},
        "pretooluse": [{"matcher": "Bash", "type": "command", "command": "c"}]}"#;
    let found = Hooks::parse(text).unwrap();
    assert_eq!(Vec::from_iter(found.hooks.iter().map(|hook| &*hook.command)), ["a", "b", "c"]);
    assert_eq!(found.hooks[2].matcher.text(), Some("Bash"));
    assert!(Hooks::parse(r#"{"hook": {"Stop": []}}"#).unwrap().left_out[0].contains("must be"));
    assert!(Hooks::parse(" \n").unwrap().hooks.is_empty());
}

#[test]
fn a_malformed_guard_is_an_error_and_any_other_entry_is_left_out() {
    let file =
        |event: &str, entry: Value| Hooks::parse(&json!({ "hooks": { event: [{ "hooks": [entry] }] } }).to_string());
    assert!(file("PreToolUse", json!({ "comand": "a" })).unwrap_err().contains("missing field `command`"));
    for (event, entry, cause) in [
        ("Stop", json!({ "command": "a", "timeout": 0 }), "above 0"),
        ("PreToolUse", json!({ "type": "prompt", "prompt": "Is it safe?" }), "only hooks of the type"),
        ("PreToolUs", json!({ "command": "a" }), "Write PreToolUse"),
        ("Stop", json!({ "command": "${CLAUDE_PLUGIN_ROOT}/a" }), "plugin"),
    ] {
        let found = file(event, entry).unwrap();
        assert!(found.hooks.is_empty() && found.left_out[0].contains(cause), "{found:?}");
    }
}

#[test]
fn listed_arguments_stay_single_words() {
    let hook = guard("", json!({ "args": ["${CLAUDE_PROJECT_DIR}/a b", "it's $(x)", ""] })).unwrap();
    assert_eq!(hook.command, r#"check "$CLAUDE_PROJECT_DIR"'/a b' 'it'\''s $(x)' ''"#);
}

#[test]
fn of_two_decisions_the_stricter_counts_and_an_unknown_one_is_a_failure() {
    let read = |printed: Value| Answer::read(Event::PreToolUse, 0, &printed.to_string(), "");
    let both = json!({ "decision": "block", "hookSpecificOutput": { "permissionDecision": "allow" } });
    assert_eq!(read(both).unwrap().decision, Some(Decision::Block));
    assert!(read(json!({ "hookSpecificOutput": { "permissionDecision": "no" } })).is_err());
    assert!(Answer::read(Event::SessionStart, 2, "", "no").is_err());
}
