//! The markup in which model families write calls. All of it has one shape: tokens that wrap, a head that names the
//! tool, and arguments as JSON or as elements. A family is a row in each table that it needs.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use crate::Call;

/// What a call begins with. These are plain texts, so that a reply without any needs no pattern compiled.
pub const OPENERS: [&str; 32] = [
    "<tool_call>",
    "<tool_calls>",
    "<function_call>",
    "<function_calls>",
    "<function=",
    "<invoke name=",
    concat!("<", "antml:"),
    "<minimax:tool_call>",
    "<seed:tool_call>",
    "<longcat_tool_call>",
    "<TOOLCALL>",
    "[TOOL_CALLS]",
    "[TOOL_REQUEST]",
    "<|python_tag|>",
    "<|python_start|>",
    "<｜DSML｜",
    "<|DSML|",
    "<｜tool▁calls▁begin｜>",
    "<｜tool▁call▁begin｜>",
    "<|tool▁calls▁begin|>",
    "<|tool_calls_begin|>",
    "<|tool_calls_section_begin|>",
    "<|tool_call_begin|>",
    "<|tool_call_start|>",
    "<|tool_call|>",
    "<|tool_call>",
    "<start_function_call>",
    "<|START_ACTION|>",
    "<|start|>assistant",
    "<|channel|>commentary",
    "<|channel|>analysis to=",
    "assistantcommentary to=",
];

/// What no answer ends with on a line of its own.
pub const CLOSERS: [&str; 4] = ["</tool_call>", "</function_calls>", "</invoke>", "</minimax:tool_call>"];

/// Stands for the namespace that some families put before an element's name.
const PREFIX: &str = "(?:[a-z]+:|[|｜]DSML[|｜])?";
/// Stands for a tool's name.
const NAME: &str = r"(?:functions\.)?([A-Za-z_][A-Za-z0-9_.-]*)";

const WRAPPERS: [&str; 6] = [
    "</?PREFIX(?:(?:longcat_)?tool_calls?|function_calls?|TOOLCALL)>",
    r"</PREFIX(?:function|invoke)>|\[(?:TOOL_CALLS|TOOL_REQUEST|END_TOOL_REQUEST)\]",
    "<[|｜]tool[_▁]calls?[_▁](?:section_)?(?:begin|start|end)[|｜]>",
    r"<\|(?:python_tag|python_start|python_end|tool_call|START_ACTION|END_ACTION)\|>",
    r"<\|(?:call|end|eom_id|eot_id|eom|eot|im_end)\|>|<｜end▁of▁sentence｜>|</s>",
    "```(?:json)?|;",
];

/// Each names the tool in its one group.
const HEADS: [&str; 8] = [
    // Qwen, Seed and Llama.
    "<function=NAME>",
    // Claude, MiniMax and DeepSeek's DSML.
    r#"<PREFIXinvoke name=["']NAME["']\s*>"#,
    // Harmony, with its tokens or with them taken out.
    r"(?:<\|start\|>)?(?:assistant)?(?:<\|channel\|>)?[a-z]* to=NAME(?:\s|<\|(?:channel|constrain|message)\|>|[a-z])*",
    // DeepSeek V3 and V3.1.
    r"function<[|｜]tool[_▁]sep[|｜]>NAME\s*```(?:json)?",
    "NAME<[|｜]tool[_▁]sep[|｜]>",
    // Kimi.
    r"NAME(?::[0-9]+)?\s*<\|tool_call_argument_begin\|>",
    // Mistral.
    r"NAME(?:\[CALL_ID\][A-Za-z0-9]*)?\[ARGS\]",
    // GLM, and Mistral with its tokens taken out.
    "NAME",
];

/// Each has the argument's name and its value as its groups. The tool's schema will give the value its type.
const ELEMENTS: [&str; 3] = [
    r"<parameter=([^>\n]+)>\n?(.*?)\n?</parameter>",
    r#"<PREFIXparameter name=["']([^"'>\n]+)["'][^>\n]*>(.*?)</PREFIXparameter>"#,
    r"<(?:longcat_)?arg_key>([^<]+)</(?:longcat_)?arg_key>\s*<(?:longcat_)?arg_value>(.*?)</(?:longcat_)?arg_value>",
];

struct Grammar {
    wrapper: Regex,
    heads: [Regex; HEADS.len()],
    elements: [Regex; ELEMENTS.len()],
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let at_start = |pattern: &str| {
        let pattern = pattern.replace("PREFIX", PREFIX).replace("NAME", NAME);
        Regex::new(&format!(r"(?s)^\s*(?:{pattern})")).expect("a fixed pattern")
    };
    Grammar { wrapper: at_start(&WRAPPERS.join("|")), heads: HEADS.map(at_start), elements: ELEMENTS.map(at_start) }
});

/// The whole calls at the start of `markup`, and what follows them.
pub fn parse(mut markup: &str) -> (Vec<Call>, &str) {
    let mut calls = Vec::new();
    let mut rest = markup;
    loop {
        if let Some(wrapper) = GRAMMAR.wrapper.find(markup) {
            markup = &markup[wrapper.end()..];
            // A wrapper that opens belongs to the next call, which may be broken.
            if !calls.is_empty() && !begins(wrapper.as_str()) {
                rest = markup;
            }
        } else if let Some((more, after)) = described(markup).or_else(|| headed(markup)) {
            calls.extend(more);
            markup = after;
            rest = after;
        } else {
            return (calls, rest);
        }
    }
}

/// The calls in a text that is nothing but their JSON, as Llama writes them.
pub fn bare_json(mut text: &str) -> Option<Vec<Call>> {
    let mut calls = Vec::new();
    while !text.is_empty() {
        let (more, rest) = described(text)?;
        calls.extend(more);
        text = rest.trim_start_matches([' ', '\n', '\r', ';']);
    }
    Some(calls).filter(|calls| !calls.is_empty())
}

pub fn begins(text: &str) -> bool {
    OPENERS.iter().any(|opener| text.trim_start().starts_with(opener))
}

/// Whether what follows an opener is the start of a call, rather than a sentence about that opener.
pub fn is_begun(following: &str, opener: &str, is_offered: &dyn Fn(&str) -> bool) -> bool {
    let start = following.trim_start();
    let after_word = start.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || "_-".contains(it));
    let word = &start[..start.len() - after_word.len()];
    let is_in_a_tag = !opener.ends_with(['>', ']']) && !following.starts_with(' ');
    let goes_on = after_word.is_empty() || after_word.starts_with(['{', '[', '<', '(']);
    let has_prefix = ["functions.", "call:", "to="].iter().any(|prefix| start.starts_with(prefix));
    is_in_a_tag || goes_on || has_prefix || is_offered(word) && after_word.starts_with(['\n', '.'])
}

/// Calls as JSON objects that hold the tool's name, alone or in a list.
fn described(markup: &str) -> Option<(Vec<Call>, &str)> {
    let (document, rest) = json(markup)?;
    let one = |object: &Value| {
        let object = object.get("function").filter(|function| function.is_object()).unwrap_or(object);
        let name = object.get("name").or(object.get("tool_name"))?.as_str()?;
        Some(call(name, ["arguments", "parameters"].iter().find_map(|key| object.get(key))?))
    };
    let objects = document.as_array().map_or(std::slice::from_ref(&document), Vec::as_slice);
    Some((objects.iter().map(one).collect::<Option<_>>()?, rest))
}

/// A call whose head names the tool.
fn headed(markup: &str) -> Option<(Vec<Call>, &str)> {
    let head = GRAMMAR.heads.iter().find_map(|head| head.captures(markup))?;
    let mut rest = &markup[head[0].len()..];
    if let Some((arguments, rest)) = json(rest).filter(|(arguments, _)| arguments.is_object()) {
        return Some((vec![call(&head[1], &arguments)], rest));
    }
    let mut arguments = Map::new();
    while let Some(element) = GRAMMAR.elements.iter().find_map(|element| element.captures(rest)) {
        arguments.insert(element[1].trim().into(), element[2].into());
        rest = &rest[element[0].len()..];
    }
    // Only the closing tag shows that no argument is missing.
    let is_closed = GRAMMAR.wrapper.find(rest).is_some_and(|tag| tag.as_str().trim_start().starts_with("</"));
    is_closed.then(|| (vec![call(&head[1], &arguments.into())], rest))
}

fn json(text: &str) -> Option<(Value, &str)> {
    let text = Some(text.trim_start()).filter(|text| text.starts_with(['{', '[']))?;
    let mut documents = serde_json::Deserializer::from_str(text).into_iter();
    let document = documents.next()?.ok()?;
    Some((document, &text[documents.byte_offset()..]))
}

fn call(name: &str, arguments: &Value) -> Call {
    let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
    Call { name: name.trim().to_owned(), arguments, ..Call::default() }
}
