//! Writes a reply as a chat completion, whole or in chunks.

use std::io::Write;

use jiff::Timestamp;
use model_wire::{CallPiece, Piece, Reply};
use serde_json::{Value, json};

use crate::digest;

pub struct ReplyWriter {
    /// What the completion, and each of its chunks, says of itself.
    id: String,
    created: i64,
    model: String,
    /// How each chunk begins.
    opening: String,
    has_begun: bool,
    is_declining: bool,
    /// The ids of the calls so far, as the client was given them.
    pub call_ids: Vec<String>,
}

impl ReplyWriter {
    pub fn new(model: &str) -> Self {
        let id = format!("chatcmpl-{}", hex::encode(digest::random::<12>()));
        let created = Timestamp::now().as_second();
        let opening = format!(
            r#"data: {{"id":"{id}","object":"chat.completion.chunk","created":{created},"model":{},"choices":["#,
            json!(model)
        );
        Self { id, created, model: model.into(), opening, has_begun: false, is_declining: false, call_ids: Vec::new() }
    }

    pub fn piece(&mut self, piece: Piece<'_>, out: &mut Vec<u8>) {
        let delta = match piece {
            Piece::Text(text) if self.is_declining => json!({"refusal": text}),
            Piece::Text(text) => json!({"content": text}),
            Piece::Reasoning(text) => json!({"reasoning_content": text}),
            Piece::Call(index, CallPiece::Start { id, name }) => {
                let mut call = self.call(id, name, "");
                call["index"] = index.into();
                json!({"tool_calls": [call]})
            }
            Piece::Call(index, CallPiece::Arguments(more)) => {
                json!({"tool_calls": [{"index": index, "function": {"arguments": more}}]})
            }
            Piece::Declining => {
                self.is_declining = true;
                return;
            }
            Piece::Drafting(_) => return,
        };
        self.chunk(delta, None, out);
    }

    /// The chunks of a reply that came whole.
    pub fn pieces(&mut self, reply: &Reply, out: &mut Vec<u8>) {
        if !reply.reasoning.is_empty() {
            self.piece(Piece::Reasoning(&reply.reasoning), out);
        }
        let (text, refusal) = text_and_refusal(reply);
        self.piece(Piece::Text(text), out);
        if let Some(refusal) = refusal {
            self.chunk(json!({"refusal": refusal}), None, out);
        }
        for (index, call) in reply.calls.iter().enumerate() {
            self.piece(Piece::Call(index, CallPiece::Start { id: call.wire_id.as_deref(), name: &call.name }), out);
            self.piece(Piece::Call(index, CallPiece::Arguments(&call.arguments)), out);
        }
    }

    pub fn end(&mut self, reply: &Reply, usage: Option<Value>, out: &mut Vec<u8>) {
        self.chunk(json!({}), Some(self.finish_reason(reply)), out);
        if let Some(usage) = usage {
            write!(out, "{}],\"usage\":{usage}}}\n\n", self.opening).expect("memory can be written to");
        }
        out.extend(b"data: [DONE]\n\n");
    }

    pub fn completion(&mut self, reply: &Reply, usage: Option<Value>) -> Vec<u8> {
        let (text, refusal) = text_and_refusal(reply);
        let content = Some(text).filter(|text| !text.is_empty() || (reply.calls.is_empty() && refusal.is_none()));
        let mut message = json!({"role": "assistant", "content": content, "refusal": refusal});
        if !reply.reasoning.is_empty() {
            message["reasoning_content"] = reply.reasoning.as_str().into();
        }
        if !reply.calls.is_empty() {
            let calls = reply.calls.iter().map(|call| self.call(call.wire_id.as_deref(), &call.name, &call.arguments));
            message["tool_calls"] = calls.collect();
        }
        let choice =
            json!({"index": 0, "message": message, "logprobs": null, "finish_reason": self.finish_reason(reply)});
        let Self { id, created, model, .. } = self;
        let mut completion =
            json!({"id": id, "object": "chat.completion", "created": created, "model": model, "choices": [choice]});
        if let Some(usage) = usage {
            completion["usage"] = usage;
        }
        completion.to_string().into()
    }

    fn call(&mut self, id: Option<&str>, name: &str, arguments: &str) -> Value {
        let usable = id.filter(|id| !id.is_empty() && !self.call_ids.iter().any(|used| used == id));
        let id = usable.map_or_else(|| format!("call_{}", hex::encode(digest::random::<12>())), str::to_owned);
        self.call_ids.push(id.clone());
        json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
    }

    fn chunk(&mut self, mut delta: Value, finish_reason: Option<&str>, out: &mut Vec<u8>) {
        if !std::mem::replace(&mut self.has_begun, true) {
            delta["role"] = "assistant".into();
        }
        let opening = &self.opening;
        let reason = json!(finish_reason);
        let written = write!(out, "{opening}{{\"index\":0,\"delta\":{delta},\"finish_reason\":{reason}}}]}}\n\n");
        written.expect("memory can be written to");
    }

    fn finish_reason(&self, reply: &Reply) -> &'static str {
        match reply {
            Reply { filtered: Some(_), .. } => "content_filter",
            Reply { cut: true, .. } => "length",
            _ if self.call_ids.is_empty() => "stop",
            _ => "tool_calls",
        }
    }
}

fn text_and_refusal(reply: &Reply) -> (&str, Option<&str>) {
    let split = reply.declines_from.and_then(|at| reply.text.split_at_checked(at));
    split.map_or((&reply.text, None), |(text, refusal)| (text, Some(refusal)))
}

/// None if the provider reported nothing.
pub fn usage(usage: model_wire::Usage, cost_usd: Option<f64>) -> Option<Value> {
    let mut written = json!({
        "prompt_tokens": usage.input,
        "completion_tokens": usage.output,
        "total_tokens": usage.input + usage.output,
        "prompt_tokens_details": {"cached_tokens": usage.cached, "cache_write_tokens": usage.cache_write},
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
    });
    if let Some(usd) = cost_usd {
        written["cost"] = usd.into();
    }
    (usage.input + usage.output > 0).then_some(written)
}
