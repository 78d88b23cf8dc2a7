//! A request's JSON as an outline to read: a block for each message, with its texts unescaped. It knows no provider's
//! format, so it leaves out no field for being unknown.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::cost::counted;
use crate::draw::{self, Line, style};
use crate::transcript::format::SEPARATOR;

const INDENT: &str = "  ";
/// A value of up to this length shares its row with its neighbours.
const SHORT_BYTES: usize = 60;
const ROWS_OF_VALUE: usize = 20;
const MOST_ROWS: usize = 300;

/// The fields and messages that have a byte in `part`. None if the body is no JSON object.
pub fn of(body: &str, part: Range<usize>, width: usize) -> Option<Vec<Line>> {
    let start = |value: &RawValue| value.get().as_ptr().addr() - body.as_ptr().addr();
    let is_wanted = |value: &RawValue| start(value) < part.end && part.start < start(value) + value.get().len();
    let mut fields = Vec::from_iter(serde_json::from_str::<BTreeMap<String, &RawValue>>(body).ok()?);
    fields.retain(|(_, value)| is_wanted(value));
    fields.sort_by_key(|(_, value)| start(value));
    let mut outline = Outline { width, lines: Vec::new(), short: Line::default() };
    let mut messages = Vec::new();
    for (name, value) in &fields {
        match serde_json::from_str::<Vec<&RawValue>>(value.get()) {
            Ok(tools) if name == "tools" => outline.tools(&tools),
            Ok(items) if items.iter().all(|item| item.get().starts_with('{')) => {
                messages.extend(items.into_iter().filter(|item| is_wanted(item)).map(|item| (name, item)));
            }
            _ => outline.add(name, &serde_json::from_str(value.get()).ok()?),
        }
    }
    for (at, (list, message)) in messages.iter().enumerate() {
        outline.end_row();
        if outline.lines.len() >= MOST_ROWS {
            outline.lines.push(Line::new(&format!("… {}", counted(messages.len() - at, "more message")), style::DIM));
            break;
        }
        outline.message(list, serde_json::from_str(message.get()).ok()?);
    }
    outline.end_row();
    Some(outline.lines)
}

struct Outline {
    width: usize,
    lines: Vec<Line>,
    /// The short values since the last row.
    short: Line,
}

impl Outline {
    fn message(&mut self, list: &str, mut fields: serde_json::Map<String, Value>) {
        let heading = ["role", "type"].iter().find(|key| fields.get(**key).is_some_and(Value::is_string));
        let heading = heading.and_then(|key| fields.shift_remove(*key));
        self.lines.push(Line::new(heading.as_ref().and_then(Value::as_str).unwrap_or(list), style::STRONG));
        self.add(list, &fields.into());
    }

    /// Their descriptions are long, and the same in every request.
    fn tools(&mut self, tools: &[&RawValue]) {
        let name = |tool: &&RawValue| {
            let tool: Value = serde_json::from_str(tool.get()).unwrap_or_default();
            let name = ["/name", "/function/name", "/type"].iter().find_map(|path| tool.pointer(path)?.as_str());
            name.unwrap_or("?").to_owned()
        };
        self.text("tools, by name", &tools.iter().map(name).collect::<Vec<_>>().join(", "));
    }

    fn add(&mut self, name: &str, value: &Value) {
        match value {
            Value::Null => {}
            // Some formats carry a call's arguments as JSON within a string.
            Value::String(text)
                if name == "arguments"
                    && let Ok(fields @ Value::Object(_)) = serde_json::from_str(text) =>
            {
                self.add(name, &fields);
            }
            Value::String(text) => self.text(name, text),
            Value::Object(fields) => fields.iter().for_each(|(name, value)| self.add(name, value)),
            Value::Array(items) => items.iter().for_each(|item| {
                self.end_row();
                self.add(name, item);
            }),
            other => self.text(name, &other.to_string()),
        }
    }

    fn text(&mut self, name: &str, text: &str) {
        let label = Line::new(&format!("{name}: "), style::DIM);
        if text.len() <= SHORT_BYTES && !text.contains('\n') {
            let pair = label.with(text, style::PLAIN);
            if self.short.width() + SEPARATOR.chars().count() + pair.width() > self.width {
                self.end_row();
            }
            let gap = if self.short.is_empty() { INDENT } else { SEPARATOR };
            self.short = std::mem::take(&mut self.short).with(gap, style::DIM).then(pair);
            return;
        }
        self.end_row();
        self.lines.push(Line::new(&format!("{INDENT}{name}:"), style::DIM));
        let indent = Line::new(&INDENT.repeat(2), style::PLAIN);
        // An image is megabytes on one line, which need not all be wrapped.
        let start = &text[..text.floor_char_boundary(self.width * ROWS_OF_VALUE * 4)];
        let rows = draw::paragraph(indent.clone(), start, style::PLAIN, self.width);
        let is_cut = rows.len() > ROWS_OF_VALUE || start.len() < text.len();
        self.lines.extend(rows.into_iter().take(ROWS_OF_VALUE));
        self.lines
            .extend(is_cut.then(|| indent.with(&format!("… {} in all", counted(text.len(), "byte")), style::DIM)));
    }

    fn end_row(&mut self) {
        if !self.short.is_empty() {
            self.lines.extend(std::mem::take(&mut self.short).wrap(self.width, &Line::new(INDENT, style::PLAIN)));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(body: &str, part: Range<usize>) -> Vec<String> {
        of(body, part, 80).unwrap().iter().map(Line::text).collect()
    }

    #[test]
    fn the_messages_that_are_new_are_read_whole_in_any_format() {
        let messages = json!([
            { "role": "user", "content": "old" },
            { "role": "assistant", "content": [{ "type": "tool_use", "arguments": r#"{"path":"é"}"# }], "refusal": null },
            { "type": "function_call_output", "output": "one\n\"two\"" },
        ]);
        let body =
            json!({ "model": "m", "input": messages, "tools": [{ "function": { "name": "read" } }] }).to_string();
        let new =
            ["assistant", "  type: tool_use · path: é", "function_call_output", "  output:", "    one", "    \"two\""];
        assert_eq!(read(&body, body.find("tool_use").unwrap()..body.find("two").unwrap()), new);
        let old = ["  model: m · tools, by name: read", "user", "  content: old"];
        assert_eq!(read(&body, 0..body.len()), [&old[..], &new].concat());
        assert!(of("a=b", 0..3, 80).is_none());
    }

    #[test]
    fn what_is_cut_says_so() {
        let body =
            json!({ "messages": vec![json!({ "role": "user", "content": "x".repeat(50_000) }); 30] }).to_string();
        let lines = read(&body, 0..body.len());
        assert_eq!([&lines[22], &lines[322]], ["    … 50,000 bytes in all", "… 16 more messages"]);
    }
}
