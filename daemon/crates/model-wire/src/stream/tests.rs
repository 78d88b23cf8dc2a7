//! The Responses and Messages formats, and usage in all three. Chat's own cases are beside its reader.

use serde_json::json;

use super::*;
use crate::{Call, CallPiece, Usage};

fn stream(events: &[Value]) -> String {
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or("x"))).collect()
}

/// It also checks that what was shown is what is kept, and what a reader shows that keeps less.
fn read(api: Api, body: &[u8]) -> Result<Reply, StreamError> {
    let mut shown = Reply::default();
    let mut show = |piece: Piece<'_>| match piece {
        Piece::Text(more) => shown.text += more,
        Piece::Reasoning(more) => shown.reasoning += more,
        Piece::Drafting(_) | Piece::Declining | Piece::Call(..) => {}
    };
    let mut reader = Reader::new(api);
    body.chunks(7).try_for_each(|bytes| reader.push(bytes, &mut show))?;
    let reply = reader.finish(&mut show)?;
    assert_eq!((&reply.text, &reply.reasoning), (&shown.text, &shown.reasoning));
    if api != Api::Chat {
        check_passing_on(api, body, &reply);
    }
    Ok(reply)
}

/// A reader that keeps less shows the same reply, and holds none of its text or arguments.
fn check_passing_on(api: Api, body: &[u8], whole: &Reply) {
    for keep in [Keep::Reasoning, Keep::Outcome] {
        let mut shown = Reply::default();
        let mut show = |piece: Piece<'_>| match piece {
            Piece::Text(more) => shown.text += more,
            Piece::Reasoning(more) => shown.reasoning += more,
            Piece::Call(_, CallPiece::Start { id, name }) => {
                shown.calls.push(Call { wire_id: id.map(Into::into), name: name.into(), ..Call::default() });
            }
            Piece::Call(call, CallPiece::Arguments(more)) => shown.calls[call].arguments += more,
            Piece::Drafting(_) | Piece::Declining => {}
        };
        let mut reader = Reader::keeping(api, keep);
        body.chunks(7).try_for_each(|bytes| reader.push(bytes, &mut show)).unwrap();
        let kept = reader.finish(&mut show).unwrap();
        assert_eq!((&shown.text, &shown.reasoning, &shown.calls), (&whole.text, &whole.reasoning, &whole.calls));
        assert_eq!((kept.text.as_str(), kept.usage, kept.cut), ("", whole.usage, whole.cut));
        assert!(if keep == Keep::Reasoning { kept.items == whole.items } else { kept.reasoning.is_empty() });
    }
}

fn calls(reply: &Reply) -> Vec<String> {
    reply
        .calls
        .iter()
        .map(|call| format!("{} {} {}", call.wire_id.as_deref().unwrap(), call.name, call.arguments))
        .collect()
}

fn response_items() -> [Value; 4] {
    let call = |id: &str| json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": "read", "arguments": format!("{{\"n\":\"{id}\"}}")});
    [
        json!({"type": "reasoning", "id": "rs", "summary": [{"text": "Hm."}], "encrypted_content": "sealed"}),
        json!({"type": "message", "id": "msg", "phase": "commentary", "content": [{"text": "Looking é"}]}),
        call("a"),
        call("b"),
    ]
}

fn response_events() -> Vec<Value> {
    let mut events = vec![json!({"type": "response.created"}), json!({"type": "response.novelty", "delta": "no"})];
    for (index, item) in response_items().into_iter().enumerate() {
        let (kind, text) = match index {
            0 => ("reasoning_summary_text", json!("Hm.")),
            1 => ("output_text", json!("Looking é")),
            _ => ("function_call_arguments", item["arguments"].clone()),
        };
        let opening = json!({"type": item["type"], "id": item["id"], "call_id": item["call_id"], "name": item["name"]});
        events.extend([
            json!({"type": "response.output_item.added", "output_index": index, "item": opening}),
            json!({"type": format!("response.{kind}.delta"), "output_index": index, "item_id": item["id"], "delta": text}),
            json!({"type": "response.output_item.done", "output_index": index, "item": item}),
        ]);
    }
    events.push(json!({"type": "response.output_item.done", "output_index": 4, "item": {"type": "novelty_call"}}));
    let usage = json!({"input_tokens": 100, "input_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30}, "output_tokens": 7});
    events.push(json!({"type": "response.completed", "response": {"status": "completed", "output": response_items(), "usage": usage}}));
    events
}

fn message_events() -> Vec<Value> {
    let start =
        |index: u64, block: Value| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta = |index: u64, kind: &str, field: &str, text: &str| json!({"type": "content_block_delta", "index": index, "delta": {"type": kind, field: text}});
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30, "output_tokens": 1});
    vec![
        json!({"type": "message_start", "message": {"content": [], "usage": usage}}),
        json!({"type": "ping"}),
        start(0, json!({"type": "thinking", "thinking": ""})),
        delta(0, "thinking_delta", "thinking", "Hm."),
        delta(0, "signature_delta", "signature", "signed"),
        start(1, json!({"type": "novelty", "data": 1})),
        start(2, json!({"type": "novelty"})),
        delta(2, "novel_delta", "novel", "?"),
        json!({"type": "novel_event"}),
        start(3, json!({"type": "text", "text": ""})),
        delta(3, "text_delta", "text", "Looking é"),
        delta(3, "citations_delta", "citation", "?"),
        start(4, json!({"type": "tool_use", "id": "a", "name": "read", "input": {}})),
        delta(4, "input_json_delta", "partial_json", r#"{"n":"#),
        delta(4, "input_json_delta", "partial_json", r#""a"}"#),
        start(5, json!({"type": "tool_use", "id": "b", "name": "read", "input": {"n": "b"}})),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 7}}),
    ]
}

fn assert_is_the_usual_reply(reply: &Reply) {
    assert_eq!((&*reply.text, &*reply.reasoning, reply.cut), ("Looking é", "Hm.", false));
    assert_eq!(calls(reply), [r#"a read {"n":"a"}"#, r#"b read {"n":"b"}"#]);
    assert_eq!(
        reply.usage,
        Usage { input: 100, cached: 60, cache_write: 30, output: 7, tells_cached: true, ..Usage::default() }
    );
}

#[test]
fn a_response_is_the_same_whichever_of_its_repeats_a_server_leaves_out() {
    for left_out in
        [&[][..], &[".delta"], &[".added"], &[".done"], &[".added", ".delta"], &[".added", ".delta", ".done"]]
    {
        for has_index in [true, false] {
            let mut events = response_events();
            events.retain(|event| !left_out.iter().any(|end| event["type"].as_str().unwrap().ends_with(end)));
            if !has_index && left_out != [".added"] {
                events.iter_mut().for_each(|event| event["output_index"] = Value::Null);
            }
            let reply = read(Api::Responses, stream(&events).as_bytes()).unwrap();
            assert_is_the_usual_reply(&reply);
            assert_eq!(
                (&reply.items[0]["encrypted_content"], &reply.items[1]["phase"]),
                (&json!("sealed"), &json!("commentary"))
            );
        }
    }
    let whole = response_events().pop().unwrap()["response"].to_string();
    assert_is_the_usual_reply(&read(Api::Responses, whole.as_bytes()).unwrap());
}

#[test]
fn a_message_keeps_its_blocks_in_order_and_passes_over_what_it_cannot_send_back() {
    let reply = read(Api::Messages, stream(&message_events()).as_bytes()).unwrap();
    assert_is_the_usual_reply(&reply);
    let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": "signed"});
    let (text, call) = (json!({"type": "text", "span": [0, 10]}), json!({"type": "tool_use"}));
    assert_eq!(reply.items, [thinking, json!({"type": "novelty", "data": 1}), text, call.clone(), call]);
}

#[test]
fn a_stream_that_is_cut_anywhere_is_broken() {
    for (api, events) in [(Api::Responses, response_events()), (Api::Messages, message_events())] {
        let body = stream(&events);
        for end in 0..body.trim_end().len() {
            let outcome = read(api, &body.as_bytes()[..end]);
            assert!(matches!(outcome, Err(StreamError::Broken(_))), "{api:?} at {end}: {outcome:?}");
        }
        let early = stream(&events[..events.len() - 1]) + "data: [DONE]\n\n";
        assert!(matches!(read(api, early.as_bytes()), Err(StreamError::Broken(_))));
    }
}

#[test]
fn an_error_inside_a_stream_is_an_error() {
    for (api, mut events, error) in [
        (Api::Messages, message_events(), json!({"type": "error", "error": {"message": "it broke"}})),
        (Api::Responses, response_events(), json!({"type": "error", "message": "it broke"})),
        (
            Api::Responses,
            response_events(),
            json!({"type": "response.failed", "response": {"error": {"message": "it broke"}}}),
        ),
    ] {
        *events.last_mut().unwrap() = error;
        let Err(StreamError::Refused(envelope)) = read(api, stream(&events).as_bytes()) else { panic!("{api:?}") };
        assert!(envelope.to_string().contains("it broke"));
    }
}

#[test]
fn the_output_limit_and_a_filter_are_told_from_an_end() {
    let response = |reason: &str| {
        let response =
            json!({"status": "incomplete", "incomplete_details": {"reason": reason}, "output": [response_items()[0]]});
        read(Api::Responses, stream(&[json!({"type": "response.incomplete", "response": response})]).as_bytes())
            .unwrap()
    };
    let message = |reason: &str| {
        let content = json!([{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "\n\n"}]);
        let whole = json!({"type": "message", "content": content, "stop_reason": reason, "stop_details": {"explanation": "No."}});
        read(Api::Messages, whole.to_string().as_bytes()).unwrap()
    };
    for cut in [response("max_output_tokens"), message("max_tokens"), message("model_context_window_exceeded")] {
        assert_eq!((cut.cut, cut.filtered, cut.items), (true, None, vec![]));
    }
    assert_eq!(
        [response("content_filter").filtered, message("refusal").filtered],
        [Some("".into()), Some("No.".into())]
    );
}

#[test]
fn a_silence_is_expected_in_reasoning_and_calls_but_not_in_text() {
    for (api, events, ends) in
        [(Api::Responses, response_events(), [3, 6, 9]), (Api::Messages, message_events(), [3, 10, 13])]
    {
        let pauses = ends.map(|end| {
            let mut reader = Reader::new(api);
            reader.push(stream(&events[..end]).as_bytes(), &mut |_| {}).unwrap();
            reader.may_pause()
        });
        assert_eq!(pauses, [true, false, true], "{api:?}");
    }
}

#[test]
fn a_flood_of_empty_parts_is_too_large() {
    let block = json!({"type": "content_block_start", "content_block": {"type": "text"}});
    let item = json!({"type": "response.output_item.added", "item": {"type": "reasoning"}});
    for (api, event) in [(Api::Messages, block), (Api::Responses, item)] {
        assert_eq!(read(api, stream(&vec![event; 9000]).as_bytes()), Err(StreamError::TooLarge));
    }
}

#[test]
fn what_an_endpoint_charged_and_its_hidden_reasoning_are_counted() {
    let noted = |report: Value| {
        let mut usage = Usage::default();
        usage::note(&mut usage, &report);
        usage
    };
    let upstream = json!({"upstream_inference_cost": 2.0});
    assert_eq!(noted(json!({"cost": 2.0, "cost_details": upstream})).cost_usd, Some(2.0));
    assert_eq!(noted(json!({"cost": 0.5, "is_byok": true, "cost_details": upstream})).cost_usd, Some(2.5));
    assert_eq!(noted(json!({"cost_in_usd_ticks": 5_000_000_000_u64})).cost_usd, Some(0.5));
    assert_eq!(noted(json!({"cost": -1})).cost_usd, None);
    assert_eq!(noted(json!({"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 50})).output, 40);
}
