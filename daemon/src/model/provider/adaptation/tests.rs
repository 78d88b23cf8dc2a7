use serde_json::json;
use session_store::record::{Body, Image, Prompt, Record, Sources};

use super::*;
use crate::io::egress::Redactor;
use crate::io::egress::header::HeaderMap;

fn parameters() -> Map<String, Value> {
    let all = json!({"model": "m", "stream": true, "stream_options": {}, "reasoning_effort": "high", "max_tokens": 9, "seed": 1, "provider": {}});
    all.as_object().unwrap().clone()
}

fn omit(name: &str) -> Quirk {
    Quirk::Omit { name: name.into(), value: parameters()[name].clone() }
}

fn lesson(status: u16, error: &Value, known: &[Quirk], with_image: bool) -> Option<Adaptation> {
    let tools = vec![json!({"function": {"name": "odd"}})];
    let mut conversation = Conversation::standalone("", "hi".into(), Sources::default(), tools);
    let images = if with_image { vec![Image::default()] } else { vec![] };
    conversation.apply(&Record { seq: 3, time: 0, body: Body::User(Prompt { images, ..Prompt::default() }) });
    let body = json!({"error": error}).to_string();
    let refusal = Refusal::new(status, &HeaderMap::new(), body.as_bytes(), &Redactor::default());
    learn(&refusal, &Dialect { quirks: known.to_vec(), ..Dialect::default() }, &parameters(), &conversation)
}

#[test]
fn each_refusal_teaches_its_quirk_once() {
    for (error, quirk) in [
        (json!("Unrecognized request argument supplied: stream_options"), omit("stream_options")),
        (
            json!({"detail": [{"type": "extra_forbidden", "loc": ["body", "seed"], "msg": "Extra inputs"}]}),
            omit("seed"),
        ),
        (json!({"message": "You must be verified to stream this model.", "param": "stream"}), omit("stream")),
        (json!("Unsupported parameter: 'reasoning_effort'"), omit("reasoning_effort")),
        (json!("\"m\" does not support thinking"), omit("reasoning_effort")),
        (json!("Function tools with reasoning_effort are not supported here."), Quirk::ToolsWithoutReasoning),
        (json!("'max_tokens' is not supported. Use 'max_completion_tokens'."), Quirk::MaxCompletionTokens),
        (json!("Missing `reasoning_content` field in the assistant message"), Quirk::ReasoningRequired),
        (json!("Function call is missing a thought_signature"), Quirk::SignatureRequired),
        (json!("messages.2.assistant.reasoning_content: property is unsupported"), Quirk::NoEcho),
        (json!("Tool call id was x but must be a-z, A-Z, 0-9, with a length of 9."), Quirk::ShortIds),
        (json!("Unexpected role 'user' after role 'tool'"), Quirk::AssistantAfterResults),
        (json!("System role not supported"), Quirk::NoSystemRole),
        (json!("invalid message content type: <nil>"), Quirk::ContentRequired),
        (json!("Unknown name \"$ref\" at 'tools[0].function_declarations'"), Quirk::PlainSchemas),
    ] {
        assert_eq!(lesson(400, &error, &[], false), Some(Adaptation::Quirk(quirk.clone())), "{error}");
        assert_ne!(lesson(400, &error, std::slice::from_ref(&quirk), false), Some(Adaptation::Quirk(quirk)));
    }
}

#[test]
fn a_tool_goes_only_if_plain_schemas_did_not_help() {
    let error = json!("Invalid schema for function 'odd': array has no items");
    assert_eq!(lesson(400, &error, &[], false), Some(Adaptation::Quirk(Quirk::PlainSchemas)));
    assert_eq!(
        lesson(400, &error, &[Quirk::PlainSchemas], false),
        Some(Adaptation::Quirk(Quirk::WithoutTool("odd".into())))
    );
}

#[test]
fn one_bad_image_does_not_make_a_model_blind() {
    let blind = json!("image input is not supported - hint: you may need to provide the mmproj");
    assert_eq!(lesson(500, &blind, &[], true), Some(Adaptation::Quirk(Quirk::NoImages)));
    assert_eq!(lesson(500, &blind, &[], false), None);
    assert_eq!(lesson(400, &json!("You uploaded an unsupported image."), &[], true), Some(Adaptation::BadImage));
}

#[test]
fn other_errors_teach_nothing() {
    for (status, error) in [
        (400, "Invalid request: the stream ended"),
        (400, "Unknown field 'provider'"),
        (400, "The script has no reply left."),
        (400, "Invalid: max_tokens plus the prompt pass the maximum context length"),
        (429, "Rate limit: 'seed' is not allowed just now"),
    ] {
        assert_eq!(lesson(status, &json!(error), &[], true), None, "{error}");
    }
}
