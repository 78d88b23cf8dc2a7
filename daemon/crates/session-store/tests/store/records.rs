//! Records that other versions wrote.

use serde_json::{Value, json};
use session_store::record::{Answer, Body, Decision, Mode, Question, Topic, TurnStatus};

fn read(body: Value) -> Body {
    serde_json::from_value(body).expect("it is a record")
}

#[test]
fn an_approval_of_the_first_release_is_a_question() {
    let subject = json!({ "kind": "read", "path": "/a" });
    let asked =
        json!({ "kind": "approval_asked", "id": "q", "call": "c", "tool": "read", "subject": subject, "reason": "" });
    let Body::QuestionAsked(Question { call, topic: Topic::Approval(approval), .. }) = read(asked) else { panic!() };
    assert_eq!((call.as_deref(), &*approval.tool), (Some("c"), "read"));
    for (decision, answer) in
        [(json!("always"), Some(Answer::Approval { decision: Decision::Always, message: None })), (json!(null), None)]
    {
        let answered = read(json!({ "kind": "approval_answered", "id": "q", "decision": decision }));
        assert_eq!(answered, Body::QuestionAnswered { id: "q".into(), answer });
        assert_eq!(read(json!(answered)), answered);
    }
}

#[test]
fn what_a_later_version_adds_reads_as_the_most_cautious_value() {
    let Body::Configured(settings) = read(json!({ "kind": "configured", "model": "m", "mode": "review" })) else {
        panic!()
    };
    assert_eq!((settings.mode, settings.model.as_deref()), (Mode::ReadOnly, Some("m")));
    assert!([Mode::ReadOnly, Mode::Plan, Mode::Ask, Mode::Workspace, Mode::Full].is_sorted());
    let Body::TurnEnded(end) = read(json!({ "kind": "turn_ended", "status": "costly" })) else { panic!() };
    assert_eq!(end.status, TurnStatus::Interrupted);

    let answer = |more: Value| {
        let mut record = json!({ "kind": "question_answered", "id": "q" });
        record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let Body::QuestionAnswered { answer, .. } = read(record) else { panic!() };
        answer.unwrap()
    };
    assert_eq!(answer(json!({ "decision": "today" })), Answer::Approval { decision: Decision::Deny, message: None });
    assert_eq!(answer(json!({ "topic": "vote", "decision": "allow" })), Answer::Unknown { topic: "vote".into() });
    let Body::QuestionAsked(asked) = read(json!({ "kind": "question_asked", "id": "q", "topic": "vote" })) else {
        panic!()
    };
    assert_eq!((asked.call, asked.topic), (None, Topic::Unknown { topic: "vote".into() }));
}
