//! What in a request costs other tokens than its bytes suggest: images, and input that the provider fetches or holds.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use super::{Request, history_field};

/// How the types of the tools begin that a provider runs itself, and whose results it adds to the input.
const SERVER_TOOLS: [&str; 7] =
    ["web_search", "web_fetch", "file_search", "code_interpreter", "code_execution", "mcp", "openrouter:"];

/// Most requests have no attachment, and are spared a second parse.
static ATTACHMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)"type"\s*:\s*"(?:(?:input_)?(?:image|file)|image_url|document|item_reference)""#;
    Regex::new(pattern).expect("a fixed pattern")
});

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Attachments {
    pub images: u64,
    /// What those take up in the body.
    pub image_bytes: usize,
    /// Whether any file is only named.
    pub is_elsewhere: bool,
}

impl Request {
    pub fn attachments(&self) -> Attachments {
        *self.attachments.get_or_init(|| self.find_attachments())
    }

    fn find_attachments(&self) -> Attachments {
        let mut found = Attachments::default();
        if let Some(history) = self.document.raw(history_field(self.api)).filter(|json| ATTACHMENT.is_match(json)) {
            found.add(&model_wire::parse_loosely(history).unwrap_or_default());
        }
        found
    }

    /// Whether it goes on from a conversation or a prompt that the provider has stored.
    pub fn continues_stored(&self) -> bool {
        ["previous_response_id", "conversation", "prompt"].iter().any(|name| self.document.raw(name).is_some())
    }

    pub fn has_server_tools(&self) -> bool {
        #[derive(serde::Deserialize)]
        struct Tool<'a> {
            #[serde(rename = "type", default)]
            kind: &'a str,
        }
        let tools: Vec<Tool<'_>> = self.document.get("tools").unwrap_or_default();
        self.document.raw("web_search_options").is_some()
            || tools.iter().any(|tool| SERVER_TOOLS.iter().any(|start| tool.kind.starts_with(start)))
    }
}

impl Attachments {
    /// It goes through messages, parts and results, but not through a call's arguments, which can look like anything.
    fn add(&mut self, part: &Value) {
        let fields = || [part, &part["source"], &part["image_url"], &part["file"]].into_iter();
        match (part, part["type"].as_str()) {
            (Value::Array(parts), _) => parts.iter().for_each(|part| self.add(part)),
            (_, Some("image" | "input_image" | "image_url")) => {
                let data = fields().flat_map(|table| ["data", "url", "image_url"].map(|name| table[name].as_str()));
                self.images += 1;
                self.image_bytes += data.flatten().map(str::len).sum::<usize>();
            }
            (_, Some("file" | "input_file" | "document")) => {
                let names = |table: &Value| ["file_id", "file_url", "url"].iter().any(|name| table[name].is_string());
                self.is_elsewhere |= fields().any(names);
            }
            (_, Some("item_reference")) => self.is_elsewhere = true,
            (Value::Object(_), _) => [&part["content"], &part["output"]].into_iter().for_each(|inner| self.add(inner)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn attachments_are_found_in_each_format_and_not_in_arguments() {
        let found = |history: Value| {
            let mut found = Attachments::default();
            found.add(&history);
            found
        };
        let images = json!([
            {"content": [{"type": "image_url", "image_url": {"url": "12345"}}]},
            {"output": [{"type": "input_image", "image_url": "123"}]},
            {"content": [{"type": "tool_result", "content": [{"type": "image", "source": {"data": "12"}}]}]},
            {"content": [{"type": "tool_use", "input": {"type": "file", "file_id": "1"}}]},
            {"content": [{"type": "document", "source": {"data": "1"}}]},
        ]);
        assert_eq!(found(images), Attachments { images: 3, image_bytes: 10, is_elsewhere: false });
        assert!(found(json!([{"content": [{"type": "file", "file": {"file_id": "1"}}]}])).is_elsewhere);
    }
}
