use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::*;

fn roles(messages: &[Value]) -> String {
    messages.iter().map(|message| message["role"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn results_follow_their_calls_in_order_and_a_missing_one_is_interrupted() {
    let mut log = Log::new("go");
    log.add([Body::Assistant(reply("", &["a", "b", "c"])), Body::ToolFinished(result("c", "third"))]);
    log.add([Body::Note { text: "note".into() }, Body::ToolFinished(result("a", "first")), user("more")]);
    let messages = log.messages(&[]);
    assert_eq!(roles(&messages), "system user assistant tool tool tool user");
    assert_eq!([3, 5, 6].map(|at| &messages[at]["content"]), ["first", "third", "note\n\nmore"]);
    assert!(messages[4]["content"].as_str().unwrap().contains("interrupted"));
}

#[test]
fn the_last_snapshot_wins_and_an_undo_is_told() {
    let mut log = Log::new("go");
    log.messages(&[]);
    log.add([snapshot("newer"), Body::Restored { paths: vec!["a.rs".into()], redo: false }]);
    assert_eq!(log.messages(&[])[0]["content"], "newer");
    assert!(log.text().contains("undid a change to a.rs"));
}

#[test]
fn what_is_private_to_an_endpoint_goes_back_to_it_alone() {
    let mut private =
        Reply { reasoning: "thought".into(), reasoning_field: Some("reasoning".into()), ..reply("", &["own_id"]) };
    private.extra.insert("reasoning_details".into(), json!(["detail"]));
    private.calls[0].extra.insert("extra_content".into(), json!("signed"));
    for (origin, returned) in [(ORIGIN, true), ("elsewhere", false)] {
        let mut log = Log::new("go");
        log.add([Body::Assistant(Reply { origin: origin.into(), ..private.clone() })]);
        assert_eq!(["thought", "detail", "signed", "own_id"].map(|word| log.text().contains(word)), [returned; 4]);
        let strict = log.messages(&[Quirk::NoEcho, Quirk::ShortIds]);
        assert_eq!(strict[2].as_object().unwrap().keys().collect::<Vec<_>>(), ["role", "content", "tool_calls"]);
        assert_eq!(strict[3]["tool_call_id"].as_str().unwrap().len(), 9);
        let demanding = log.messages(&[Quirk::ReasoningRequired, Quirk::SignatureRequired]);
        assert!(
            demanding[2]["reasoning_content"].is_string() && !demanding[2]["tool_calls"][0]["extra_content"].is_null()
        );
    }
}

#[test]
fn images_follow_the_batch_and_give_way_to_a_note() {
    let mut log = Log::new("go");
    let pictured = ToolResult { images: vec![log.image()], ..result("a", "an image") };
    log.add([
        Body::Assistant(reply("", &["a", "b"])),
        Body::ToolFinished(pictured),
        Body::ToolFinished(result("b", "text")),
    ]);
    let messages = log.messages(&[Quirk::AssistantAfterResults]);
    assert_eq!(roles(&messages), "system user assistant tool tool assistant user");
    assert_eq!(messages[6]["content"][1]["image_url"]["url"], "data:image/png;base64,cG5n");
    assert_eq!(log.files(), ["a.txt", "b.txt"]);
    log.conversation.drop_images();
    assert!(log.text().contains("left out") && !log.text().contains("image_url"));
    assert_eq!(log.files(), ["b.txt"]);
}

#[test]
fn cache_marks_stand_on_the_system_prompt_and_the_last_message() {
    let mut log = Log::new("go");
    for id in ["a", "b", "c"] {
        log.add(step(id, "result"));
        let messages = log.messages(&[Quirk::CacheMarks]);
        let marked = (0..messages.len()).filter(|at| messages[*at].to_string().contains("cache_control"));
        assert_eq!(marked.collect::<Vec<_>>(), [0, messages.len() - 1]);
    }
}

#[test]
fn each_request_extends_the_one_before_and_shares_its_bytes() {
    let unclosed = |log: &mut Log| {
        let mut segments = log.conversation.render(ORIGIN, &dialect(&[])).segments;
        segments.pop();
        segments
    };
    let mut log = Log::new("go");
    let mut before = unclosed(&mut log);
    for number in 0..60 {
        log.add(step(&format!("call{number}"), &"line\n".repeat(400)));
        if number % 7 == 0 {
            log.add([Body::Assistant(reply("done", &[])), user("again")]);
        }
        let after = unclosed(&mut log);
        assert!(after.concat().starts_with(&before.concat()));
        assert!(before.iter().zip(&after).take(before.len() - 1).all(|(old, new)| old.as_ptr() == new.as_ptr()));
        before = after;
    }
    assert!(before.len() > 3);
}

pub fn any_body() -> impl Strategy<Value = Body> {
    let text = || select(vec!["", " ", "words", "那里\"\n"]).prop_map(String::from);
    let id = || select(vec!["", "a", "b", "c"]).prop_map(String::from);
    let images = || prop::collection::vec(Just(Image::default()), 0..2);
    let call = (id(), prop::option::of(id()), text(), select(vec!["", "{}", "[1]", "{\"a\": oops", "null"]));
    let call = call.prop_map(|(id, wire_id, name, arguments)| Call {
        id,
        wire_id,
        name,
        arguments: arguments.into(),
        ..Call::default()
    });
    let reply = (text(), prop::collection::vec(call, 0..3), select(vec![ORIGIN, "elsewhere"]));
    let compaction = (prop::option::of(text()), 0..30u64, 0..30u64, 0..9000u64);
    prop_oneof![
        1 => text().prop_map(|system| snapshot(&system)),
        2 => (text(), images()).prop_map(|(text, images)| Body::User(Prompt { text, images, ..Prompt::default() })),
        1 => text().prop_map(|text| Body::Note { text }),
        4 => reply.prop_map(|(text, calls, origin)| Body::Assistant(Reply { text, calls, origin: origin.into(), ..Reply::default() })),
        5 => (id(), text(), images()).prop_map(|(id, text, images)| Body::ToolFinished(ToolResult { images, ..result(&id, &text) })),
        1 => compaction.prop_map(|(summary, keep_from, clear_before, window)| {
            Body::Compacted(Compaction { summary, keep_from, clear_before, tokens_before: 0, context: ContextUse { tokens: 0, window, guessed: false } })
        }),
    ]
}

fn any_quirks() -> impl Strategy<Value = Vec<Quirk>> {
    use Quirk::*;
    subsequence(vec![NoImages, ShortIds, AssistantAfterResults, NoSystemRole, ContentRequired, CacheMarks], 0..=3)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_log_gives_a_well_formed_request_and_the_same_after_a_restart(
        bodies in prop::collection::vec((any_body(), any::<bool>()), 0..30),
        quirks in any_quirks(),
    ) {
        let mut log = Log::empty();
        for (body, is_sent) in bodies {
            log.add([body]);
            if is_sent {
                prop_assert_eq!(log.messages(&quirks), messages(&mut log.reread(), &quirks));
            }
        }
    }
}
