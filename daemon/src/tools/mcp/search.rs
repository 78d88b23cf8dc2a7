//! Stands in for tools that are too many to send with every request: `mcp_search` finds them, and `mcp_call` calls
//! one, since many endpoints let a model call only what the request lists.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};

use super::tool::Remote;
use crate::boundary::Effect;
use crate::tools::{AnyTool, Context, Output, Prepared, Spec, ToolError, arguments};

pub const FINDERS: [&str; 2] = ["mcp_search", "mcp_call"];
const MOST_FOUND: usize = 5;

static SEARCH: LazyLock<Value> = LazyLock::new(|| {
    let query = json!({ "type": "string", "description": "Keywords, or a tool's name; empty lists all names" });
    json!({ "type": "object", "properties": { "query": query } })
});
static CALL: LazyLock<Value> = LazyLock::new(|| {
    let arguments = json!({ "type": "object", "additionalProperties": true });
    let properties = json!({ "tool": { "type": "string" }, "arguments": arguments });
    json!({ "type": "object", "properties": properties, "required": ["tool"] })
});

/// Both are listed only while some tool is not.
pub fn tools(all: &[Remote]) -> [Arc<dyn AnyTool>; 2] {
    let servers: BTreeSet<&str> = all.iter().filter(|tool| !tool.listed).map(|tool| &*tool.server_name).collect();
    let listed = !servers.is_empty();
    let servers = Vec::from_iter(servers).join(", ");
    let description = format!("Find more tools, with their parameters. They come from: {servers}.");
    let all: Arc<[Remote]> = all.into();
    [Arc::new(Search { all: all.clone(), description, listed }), Arc::new(Call { all, listed })]
}

struct Search {
    all: Arc<[Remote]>,
    description: String,
    listed: bool,
}

struct Call {
    all: Arc<[Remote]>,
    listed: bool,
}

impl AnyTool for Search {
    fn spec(&self) -> Spec<'_> {
        Spec {
            changes_nothing: true,
            is_listed: self.listed,
            is_own: true,
            ..Spec::new(FINDERS[0], &self.description, &SEARCH)
        }
    }

    fn prepare(&self, arguments: Value, _: Arc<Context>) -> Result<Prepared, ToolError> {
        let text = find(&self.all, arguments["query"].as_str().unwrap_or_default());
        Ok(Prepared::new(Effect::None, async { Ok(Output::text(text)) }))
    }
}

impl AnyTool for Call {
    fn spec(&self) -> Spec<'_> {
        Spec {
            is_listed: self.listed,
            is_own: true,
            ..Spec::new(FINDERS[1], "Call a tool that mcp_search found.", &CALL)
        }
    }

    /// Its effect is that of the tool itself, so rules and approvals see no difference.
    fn prepare(&self, given: Value, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let absent = || ToolError::new(format!("There is no tool {}. Find its name with mcp_search.", given["tool"]));
        let tool = self.all.iter().find(|tool| given["tool"] == tool.name).ok_or_else(absent)?;
        let fitted =
            arguments::parse(&given.get("arguments").map(Value::to_string).unwrap_or_default(), &tool.offer().schema);
        let wrong = |complaint| ToolError::new(format!("Wrong arguments for {}: {complaint}.", tool.name));
        tool.prepare(fitted.map_err(wrong)?, context)
    }
}

fn find(all: &[Remote], query: &str) -> String {
    let lower = query.to_lowercase();
    let words: Vec<&str> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let score = |tool: &Remote| {
        let name = tool.name.to_lowercase();
        let description = tool.offer().description.to_lowercase();
        let weigh = |word: &&str| 3 * usize::from(name.contains(word)) + usize::from(description.contains(word));
        (query == tool.name || query == tool.offer().name, words.iter().map(weigh).sum::<usize>())
    };
    let mut found: Vec<_> = all.iter().map(|tool| (score(tool), tool)).filter(|(score, _)| score.1 > 0).collect();
    found.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    if found.is_empty() {
        let names: Vec<&str> = all.iter().map(|tool| &*tool.name).collect();
        let start = if words.is_empty() { "" } else { "Nothing matches. " };
        return format!("{start}Search for one of these to see its parameters:\n{}", names.join("\n"));
    }
    let describe = |(_, tool): &(_, &Remote)| {
        format!("{}: {}\nParameters: {}", tool.name, tool.offer().description, tool.offer().schema)
    };
    let mut parts: Vec<String> = found.iter().take(MOST_FOUND).map(describe).collect();
    if found.len() > MOST_FOUND {
        parts.push(format!("{} more match less well.", found.len() - MOST_FOUND));
    }
    parts.join("\n\n")
}
