use super::super::compaction::Plan;
use super::super::estimate::tokens;
use super::*;

const WINDOW: u64 = 32_000;

fn prose(tokens: usize) -> String {
    "abcd".repeat(tokens)
}

/// Summarises with `written`, and checks that the record tells the truth about its effect.
fn summarise(log: &mut Log, reason: Reason, written: &str) {
    let compaction = Plan::new(&log.conversation, WINDOW, reason).with_summary(written).unwrap();
    log.add([Body::Compacted(compaction.clone())]);
    assert_eq!(log.conversation.tokens(), compaction.context.tokens);
    assert!(compaction.context.tokens < compaction.tokens_before);
}

fn fill(log: &mut Log) {
    while !must_compact(&log.conversation, WINDOW) {
        let id = format!("call{}", log.records.len());
        log.add([Body::Assistant(reply(&prose(1000), &[&id])), Body::ToolFinished(result(&id, "short"))]);
    }
}

#[test]
fn old_results_go_first_and_take_their_files_off_the_ledger() {
    let mut log = Log::new("the task");
    for id in ["a", "b", "c", "d", "e", "f", "g"] {
        assert!(!must_compact(&log.conversation, WINDOW));
        log.add(step(id, &prose(4000)));
    }
    assert!(must_compact(&log.conversation, WINDOW));
    let cleared = Plan::new(&log.conversation, WINDOW, Reason::Full).outcome(None).unwrap();
    log.add([Body::Compacted(cleared)]);
    assert_eq!((log.messages(&[]).len(), log.files()), (16, vec!["g.txt".into()]));
    assert!(log.conversation.tokens() < 5000);
}

#[test]
fn the_task_the_plan_and_the_files_outlast_ten_useless_summaries() {
    let task = format!("the task {} ends here", prose(2500));
    let mut log = Log::new(&task);
    let plan = View::Plan { steps: vec![PlanStep { text: "port the parser".into(), status: StepStatus::Active }] };
    let edit = View::Edit { diff: FileDiff { path: "src/parser.rs".into(), ..FileDiff::default() } };
    log.add([plan, edit].map(|view| Body::ToolFinished(ToolResult { view: Some(view), ..ToolResult::default() })));
    for round in 0..10 {
        log.add([user(&format!("rule {round}")), user(&prose(3000))]);
        fill(&mut log);
        summarise(&mut log, Reason::Full, ["", "OK", &prose(50_000)][round % 3]);
        assert!(log.conversation.tokens() < WINDOW * 3 / 5);
    }
    let text = log.text();
    assert!([&task, "[active] port the parser", "src/parser.rs"].iter().all(|kept| text.contains(kept)));
    assert!((0..10).all(|round| text.contains(&format!("rule {round}"))));
    assert_eq!(log.messages(&[]), messages(&mut log.reread(), &[]));
}

#[test]
fn a_thin_summary_does_not_replace_a_good_one() {
    let mut log = Log::new("the task");
    for written in [&format!("the cause is a race {}", prose(100)), "OK"] {
        fill(&mut log);
        summarise(&mut log, Reason::Full, written);
    }
    assert!(log.text().contains("the cause is a race"));
}

#[test]
fn of_too_many_messages_the_first_and_the_latest_stay() {
    let mut log = Log::new("the task");
    for number in 0..2000 {
        log.add([Body::Assistant(reply("ok", &[])), user(&format!("message {number}."))]);
    }
    summarise(&mut log, Reason::Full, "notes");
    let text = log.text();
    assert!(text.contains("the task") && text.contains("message 1500.") && !text.contains("message 1."));
    assert!(log.conversation.tokens() < WINDOW / 2);
}

#[test]
fn a_message_too_large_for_the_window_does_not_block_the_next() {
    let mut log = Log::new(&prose(90_000));
    assert_eq!(Plan::new(&log.conversation, WINDOW, Reason::Overflow).with_summary("notes"), None);
    log.add([user("never mind")]);
    summarise(&mut log, Reason::Overflow, "notes");
    assert!(log.conversation.tokens() < WINDOW / 2 && log.text().contains("never mind"));
}

#[test]
fn reported_usage_brings_the_compaction_forward() {
    let mut log = Log::new("the task");
    let usage = Usage { input_tokens: 30_000, ..Usage::default() };
    log.add([Body::Assistant(Reply { usage, ..reply("ok", &[]) })]);
    assert!(must_compact(&log.conversation, WINDOW));
}

#[test]
fn the_summariser_gets_a_bounded_record_with_its_own_sources() {
    let mut log = Log::new("the task");
    (0..500).for_each(|number| log.add(step(&format!("{number}"), &prose(1000))));
    let (record, sources) = transcript::write("earlier notes", &log.conversation.history.entries, 4000);
    assert!(tokens(&record) < 4100 && record.contains("earlier notes"));
    assert_eq!(sources.files.len(), record.matches("Result:").count());
}
