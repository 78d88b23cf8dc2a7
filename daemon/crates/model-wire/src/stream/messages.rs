//! Reads the events of the Messages format, whose reply is a list of blocks.

use std::ops::Range;

use serde_json::{Value, json};

use super::{Draft, Format, Keep, Show, StreamError, usage};
use crate::json::{list, number, string};
use crate::{Call, Piece, Usage};

#[derive(Default)]
pub struct Messages {
    blocks: Vec<Block>,
    /// As reported, where the input leaves out what was read from the cache or written to it.
    reported: Usage,
}

struct Block {
    index: Option<u64>,
    /// As it began, with the thinking and the signature that have come since.
    value: Value,
    /// Where in the reply's text it stands.
    span: Range<usize>,
    /// A call's arguments so far.
    input: String,
    /// A call's number, if its arguments are shown and not kept.
    shown: Option<usize>,
    /// Whether it has no text but spaces.
    is_blank: bool,
    /// False once it has had a change that is not understood, after which it cannot be sent back.
    is_known: bool,
}

impl Format for Messages {
    fn event(&mut self, payload: &Value, draft: &mut Draft, show: &mut Show<'_>) -> Result<(), StreamError> {
        let index = number(&payload["index"]);
        match string(&payload["type"]) {
            "message_start" => self.message(&payload["message"], draft, show),
            "message" => {
                self.message(payload, draft, show);
                draft.stop_reason.get_or_insert_default();
            }
            "content_block_start" => self.begin(index, &payload["content_block"], draft, show),
            "content_block_delta" => self.change(index, &payload["delta"], draft, show),
            "content_block_stop" => {
                if let Some(block) = self.blocks.iter().rfind(|block| index.is_none() || block.index == index) {
                    block.end(draft, show);
                }
                return Ok(());
            }
            "message_delta" => self.note(&payload["delta"], &payload["usage"], draft),
            "message_stop" => {
                draft.stop_reason.get_or_insert_default();
                draft.done = true;
            }
            "ping" => return Ok(()),
            _ => {
                draft.pass_over(payload);
                return Ok(());
            }
        }
        draft.has_begun = true;
        Ok(())
    }

    fn finish(self: Box<Self>, draft: &mut Draft, show: &mut Show<'_>) {
        self.blocks.iter().for_each(|block| block.end(draft, show));
        let reply = &mut draft.reply;
        for Block { mut value, span, input, is_known, is_blank, .. } in self.blocks {
            match string(&value["type"]) {
                "text" if is_blank => {}
                "text" => reply.items.push(json!({"type": "text", "span": [span.start, span.end]})),
                "tool_use" => {
                    reply.calls.push(Call {
                        wire_id: value["id"].as_str().map(str::to_owned),
                        name: string(&value["name"]).into(),
                        arguments: if input.trim().is_empty() {
                            whole_input(&value).unwrap_or("{}".into())
                        } else {
                            input
                        },
                        ..Call::default()
                    });
                    reply.items.push(json!({"type": "tool_use"}));
                }
                _ if !is_known => {}
                _ if input.is_empty() => reply.items.push(value),
                _ => {
                    let Ok(input) = serde_json::from_str(&input) else { continue };
                    value["input"] = input;
                    reply.items.push(value);
                }
            }
        }
        // No message may end with thinking, which is then unfinished too.
        while reply.items.pop_if(|item| string(&item["type"]).ends_with("thinking")).is_some() {}
    }
}

impl Messages {
    fn message(&mut self, message: &Value, draft: &mut Draft, show: &mut Show<'_>) {
        for block in list(&message["content"]) {
            self.begin(None, block, draft, show);
        }
        self.note(message, &message["usage"], draft);
    }

    fn note(&mut self, state: &Value, report: &Value, draft: &mut Draft) {
        if let Some(reason) = state["stop_reason"].as_str() {
            draft.stop_reason = Some(reason.to_ascii_lowercase());
            if reason == "refusal" {
                draft.reply.filtered = Some(string(&state["stop_details"]["explanation"]).into());
            }
        }
        usage::note(&mut self.reported, report);
        let Usage { input, cached, cache_write, .. } = self.reported;
        draft.reply.usage = Usage { input: input + cached + cache_write, ..self.reported };
    }

    fn begin(&mut self, index: Option<u64>, value: &Value, draft: &mut Draft, show: &mut Show<'_>) {
        let start = draft.text_bytes;
        let mut shown = None;
        match string(&value["type"]) {
            "" => return,
            "text" => draft.add(Piece::Text(string(&value["text"])), show),
            "thinking" => {
                draft.begin_thought(show);
                draft.add(Piece::Reasoning(string(&value["thinking"])), show);
            }
            "tool_use" => {
                draft.calls += 1;
                show(Piece::Drafting(string(&value["name"])));
                shown = draft.show_call(value["id"].as_str(), string(&value["name"]), show);
            }
            _ => {}
        }
        draft.parts += 1;
        draft.may_pause = value["type"] != "text";
        draft.bytes += value.to_string().len();
        let span = start..draft.text_bytes;
        let is_blank = string(&value["text"]).trim().is_empty();
        self.blocks.push(Block {
            index,
            value: value.clone(),
            span,
            input: String::new(),
            shown,
            is_blank,
            is_known: true,
        });
    }

    fn change(&mut self, index: Option<u64>, delta: &Value, draft: &mut Draft, show: &mut Show<'_>) {
        let kind = string(&delta["type"]);
        let found = self.blocks.iter_mut().rfind(|block| index.is_none() || block.index == index);
        let Some(block) = found.filter(|block| kind != "text_delta" || block.value["type"] == "text") else {
            if kind == "text_delta" && self.blocks.iter().all(|block| block.index != index) {
                self.begin(index, &json!({"type": "text", "text": delta["text"]}), draft, show);
            }
            return;
        };
        let field = if kind == "input_json_delta" { "partial_json" } else { kind.trim_end_matches("_delta") };
        let more = string(&delta[field]);
        draft.bytes += more.len();
        match field {
            "text" => {
                draft.add(Piece::Text(more), show);
                block.span.end = draft.text_bytes;
                block.is_blank &= more.trim().is_empty();
            }
            "partial_json" => match block.shown {
                Some(call) => {
                    if !more.is_empty() {
                        block.value["input"] = Value::Null;
                    }
                    draft.show_arguments(call, more, show);
                }
                None => block.input += more,
            },
            "thinking" if draft.keep == Keep::Outcome => draft.add(Piece::Reasoning(more), show),
            "thinking" | "signature" => {
                match &mut block.value[field] {
                    Value::String(text) => *text += more,
                    absent => *absent = more.into(),
                }
                if field == "thinking" {
                    draft.add(Piece::Reasoning(more), show);
                }
            }
            _ => block.is_known = false,
        }
    }
}

impl Block {
    fn end(&self, draft: &mut Draft, show: &mut Show<'_>) {
        if let Some(call) = self.shown {
            draft.end_call(call, &whole_input(&self.value).unwrap_or_default(), show);
        }
    }
}

/// Some endpoints give a call's whole input at its start.
fn whole_input(block: &Value) -> Option<String> {
    Some(&block["input"]).filter(|input| input.is_object()).map(Value::to_string)
}
