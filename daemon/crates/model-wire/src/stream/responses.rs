//! Reads the events of the Responses format, whose reply is a list of items. An item comes in pieces, then whole, and
//! once more with the response's end. Servers leave out any of these, so each adds only what is still missing.

use serde_json::{Value, json};

use super::{Draft, Format, Keep, Show, StreamError, usage};
use crate::json::{is_set, list, number, string};
use crate::{Call, Piece};

const MESSAGE: &str = "message";
const CALL: &str = "function_call";
const REASONING: &str = "reasoning";

#[derive(Default)]
pub struct Responses(Vec<Item>);

struct Item {
    index: Option<u64>,
    /// The latest whole form of it.
    value: Value,
    /// Its text, reasoning or arguments so far, if they are kept.
    written: String,
    /// How long those are.
    length: usize,
    /// A call's number, if its arguments are shown and not kept.
    shown: Option<usize>,
    /// Where in the reply's text a message begins.
    start: usize,
}

impl Format for Responses {
    fn event(&mut self, payload: &Value, draft: &mut Draft, show: &mut Show<'_>) -> Result<(), StreamError> {
        let index = number(&payload["output_index"]);
        if draft.response_id.is_none() {
            let response = if payload["output"].is_array() { payload } else { &payload["response"] };
            draft.response_id = response["id"].as_str().map(str::to_owned);
        }
        match string(&payload["type"]).strip_prefix("response.") {
            Some("output_item.added") => drop(self.take(None, index, &payload["item"], draft, show)),
            Some("output_item.done") => {
                let item = &payload["item"];
                let known = self.position(string(&item["type"]), index, item);
                self.take(known, index, item, draft, show).into_iter().for_each(|item| item.end(draft, show));
            }
            Some("output_text.delta") => self.extend(MESSAGE, payload, draft, show),
            Some("refusal.delta") => {
                draft.begin_declining(show);
                self.extend(MESSAGE, payload, draft, show);
            }
            Some("function_call_arguments.delta") => self.extend(CALL, payload, draft, show),
            Some("reasoning_summary_text.delta" | "reasoning_text.delta" | "reasoning.delta") => {
                self.extend(REASONING, payload, draft, show);
            }
            Some("reasoning_summary_part.added") => draft.begin_thought(show),
            Some(status @ ("completed" | "done" | "incomplete" | "failed" | "cancelled")) => {
                self.end(&payload["response"], status, draft, show)?;
            }
            Some(_) => {}
            None if payload["output"].is_array() => self.end(payload, "completed", draft, show)?,
            None => {
                draft.pass_over(payload);
                return Ok(());
            }
        }
        draft.has_begun = true;
        Ok(())
    }

    fn finish(mut self: Box<Self>, draft: &mut Draft, show: &mut Show<'_>) {
        self.0.iter_mut().for_each(|item| item.end(draft, show));
        let reply = &mut draft.reply;
        for Item { value, written, length, start, .. } in self.0 {
            let place = || {
                let fields = ["type", "id", "phase"].into_iter().filter(|field| is_set(&value[field]));
                Value::from_iter(fields.map(|field| (field, value[field].clone())))
            };
            match string(&value["type"]) {
                MESSAGE => {
                    let mut place = place();
                    place["span"] = json!([start, start + length]);
                    reply.items.push(place);
                }
                CALL => {
                    let given =
                        [string(&value["arguments"]), &written].into_iter().find(|text| !text.trim().is_empty());
                    reply.calls.push(Call {
                        wire_id: value["call_id"].as_str().map(str::to_owned),
                        name: string(&value["name"]).into(),
                        arguments: given.unwrap_or("{}").into(),
                        ..Call::default()
                    });
                    reply.items.push(place());
                }
                REASONING => reply.items.push(value),
                _ => {}
            }
        }
        // Reasoning is taken back only together with what it led to.
        while reply.items.pop_if(|item| reply.cut && item["type"] == REASONING).is_some() {}
    }
}

impl Responses {
    /// The item that an event is about: by its place, else by either id, else the latest of its kind.
    fn position(&self, kind: &str, index: Option<u64>, named: &Value) -> Option<usize> {
        let find =
            |test: &dyn Fn(&Item) -> bool| self.0.iter().rposition(|item| item.value["type"] == kind && test(item));
        let has = |item: &Item, field: &str| is_set(&named[field]) && item.value[field] == named[field];
        let is_other_call = |item: &Item| is_set(&named["call_id"]) && !has(item, "call_id");
        find(&|item| index.is_some() && item.index == index)
            .or_else(|| find(&|item| has(item, "call_id")))
            .or_else(|| find(&|item| index.is_none() && has(item, "id") && !is_other_call(item)))
            .or_else(|| find(&|item| index.is_none() && !is_other_call(item)))
    }

    fn begin(&mut self, index: Option<u64>, value: Value, draft: &mut Draft, show: &mut Show<'_>) -> usize {
        draft.parts += 1;
        draft.may_pause = value["type"] != MESSAGE;
        match string(&value["type"]) {
            CALL => {
                draft.calls += 1;
                show(Piece::Drafting(string(&value["name"])));
            }
            REASONING => draft.begin_thought(show),
            _ => {}
        }
        self.0.push(Item { index, value, written: String::new(), length: 0, shown: None, start: 0 });
        self.0.len() - 1
    }

    /// Takes in an item's whole form, as that of a known item or as a new one.
    fn take(
        &mut self,
        known: Option<usize>,
        index: Option<u64>,
        value: &Value,
        draft: &mut Draft,
        show: &mut Show<'_>,
    ) -> Option<&mut Item> {
        let kind = string(&value["type"]);
        if ![MESSAGE, CALL, REASONING].contains(&kind) {
            return None;
        }
        let position = known.unwrap_or_else(|| self.begin(index, value.clone(), draft, show));
        let item = &mut self.0[position];
        let before = known.map_or(0, |_| item.value.to_string().len() + item.length);
        for (field, given) in value.as_object().into_iter().flatten().filter(|(_, given)| is_set(given)) {
            item.value[field] = given.clone();
        }
        let texts = |field: &str| Vec::from_iter(list(&value[field]).filter_map(text_of));
        let whole = match kind {
            MESSAGE => texts("content").concat(),
            REASONING if item.length == 0 => [texts("summary"), texts("content")].concat().join("\n\n"),
            _ => String::new(),
        };
        let missing = whole.get(item.length..).filter(|_| whole.starts_with(&item.written)).unwrap_or_default();
        if !missing.is_empty() && value["content"][0]["type"] == "refusal" {
            draft.begin_declining(show);
        }
        item.write(missing, draft, show);
        draft.bytes += item.value.to_string().len().saturating_sub(before + missing.len());
        if kind == CALL && item.shown.is_none() && is_set(&item.value["name"]) {
            item.shown = draft.show_call(item.value["call_id"].as_str(), string(&item.value["name"]), show);
            if let Some(call) = item.shown {
                draft.show_arguments(call, &std::mem::take(&mut item.written), show);
            }
        }
        Some(item)
    }

    fn extend(&mut self, kind: &str, event: &Value, draft: &mut Draft, show: &mut Show<'_>) {
        let index = number(&event["output_index"]);
        let named = json!({"type": kind, "id": event["item_id"]});
        let position = self.position(kind, index, &named).unwrap_or_else(|| self.begin(index, named, draft, show));
        self.0[position].write(string(&event["delta"]), draft, show);
    }

    fn end(
        &mut self,
        response: &Value,
        event: &str,
        draft: &mut Draft,
        show: &mut Show<'_>,
    ) -> Result<(), StreamError> {
        usage::note(&mut draft.reply.usage, &response["usage"]);
        if is_set(&response["error"]) {
            return Err(StreamError::Refused(json!({"error": response["error"]})));
        }
        let streamed = self.0.len();
        for value in list(&response["output"]) {
            let kind = string(&value["type"]);
            let field = if kind == CALL { "call_id" } else { "id" };
            let mut same_kind = self.0[..streamed].iter().enumerate().filter(|(_, item)| item.value["type"] == kind);
            let is_new_kind = same_kind.clone().next().is_none();
            let known = same_kind.find(|(_, item)| item.value[field] == value[field]).map(|(position, _)| position);
            // Some gateways give an item another id each time, so an unknown id alone makes nothing new.
            if known.is_some() || is_new_kind {
                self.take(known, None, value, draft, show).into_iter().for_each(|item| item.end(draft, show));
            }
        }
        let reason = match response["status"].as_str().unwrap_or(event) {
            "in_progress" | "queued" => return Ok(()),
            status => response["incomplete_details"]["reason"].as_str().unwrap_or(status),
        };
        draft.stop_reason = Some(reason.to_ascii_lowercase());
        draft.done = true;
        Ok(())
    }
}

impl Item {
    fn write(&mut self, more: &str, draft: &mut Draft, show: &mut Show<'_>) {
        match string(&self.value["type"]) {
            MESSAGE => {
                // Two messages of one reply are two paragraphs.
                if self.length == 0 && !more.is_empty() {
                    if draft.text_bytes > 0 {
                        draft.add(Piece::Text("\n\n"), show);
                    }
                    self.start = draft.text_bytes;
                }
                draft.add(Piece::Text(more), show);
            }
            REASONING => draft.add(Piece::Reasoning(more), show),
            _ => {}
        }
        match self.shown {
            Some(call) => draft.show_arguments(call, more, show),
            None if draft.keep == Keep::All || self.value["type"] == CALL => self.written += more,
            None => {}
        }
        self.length += more.len();
        draft.bytes += more.len();
    }

    /// Shows the rest of a call, and lets go of what is not kept of the item's whole form.
    fn end(&mut self, draft: &mut Draft, show: &mut Show<'_>) {
        if let Some(call) = self.shown {
            draft.end_call(call, string(&self.value["arguments"]), show);
        }
        let is_kept = draft.keep == Keep::All || (draft.keep == Keep::Reasoning && self.value["type"] == REASONING);
        if let Some(fields) = self.value.as_object_mut().filter(|_| !is_kept) {
            fields.retain(|field, _| ["type", "id", "phase", "call_id", "name"].contains(&field.as_str()));
        }
    }
}

fn text_of(part: &Value) -> Option<&str> {
    part["text"].as_str().or(part["refusal"].as_str())
}
