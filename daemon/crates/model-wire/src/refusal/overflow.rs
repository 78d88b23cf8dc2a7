//! The words in which endpoints say that a request does not fit the model's window, and name that window.

use std::sync::LazyLock;

use regex::Regex;

/// These mean an overflow whatever the status.
pub const CERTAIN: [&str; 25] = [
    "context length",
    "context_length",
    "context size",
    "context_size",
    "context window",
    "context_window",
    "context limit",
    "context overflow",
    "prompt is too long",
    "prompt too long",
    "prompt_too_long",
    "input is too long",
    "maximum prompt length",
    "maximum model length",
    "max_model_len",
    "max_seq_len",
    "max_prompt_tokens",
    "range of input length",
    "exceeds the maximum number of tokens",
    "reduce the length of the messages",
    "request too large",
    "request_too_large",
    "exceeded model token limit",
    "input tokens exceed",
    "`inputs` tokens + `max_new_tokens`",
];

/// These mean one unless the refusal is about a rate or a quota, for which endpoints use some of the same words.
pub const LIKELY: [&str; 24] = [
    "too many tokens",
    "too many input tokens",
    "token limit exceeded",
    "tokens_limit_reached",
    "prompt token count",
    "input token count",
    "prompt exceeds",
    "prompt length",
    "prompt tokens too long",
    "prompt is too large",
    "input length",
    "input too long",
    "input exceeds the max",
    "input token limit",
    "maximum input tokens",
    "maximum sequence length",
    "max message tokens",
    "total message size",
    "conversation is too long",
    "too large for model",
    "`inputs` must have less than",
    "prompt 超长",
    "输入长度",
    "上下文长度",
];

pub const ABOUT_RATE: [&str; 7] = ["wait", "throttl", "rate limit", "rate_limit", "per min", "per day", "quota"];

/// What stands before the window's size.
const BEFORE_WINDOW: [&str; 9] = [
    "context (?:length|size|window|limit)(?: limit)?(?: is| of)?(?: only)?",
    "(?:prompt|model) length(?: is| of)",
    "max(?:imum)? (?:allowed )?(?:input |sequence )?(?:length|tokens allowed)(?: is| of)?",
    "tokens allowed|token limit|limit (?:is|of)|max size",
    "max_model_len|max_seq_len",
    "[0-9] (?:tokens )?>",
    "must be <=|must have less than",
    "prompt cannot exceed",
    r"length should be \[[0-9]+,",
];

pub fn named_window(text: &str) -> Option<u64> {
    static WINDOW: LazyLock<Regex> = LazyLock::new(|| {
        let before = BEFORE_WINDOW.join("|");
        // A number that is added to another, or that counts anything but tokens, is not the window.
        let other = r"( \+| ?bytes| characters| chars)";
        Regex::new(&format!(r"(?:{before})[ :=(\[]*([0-9][0-9,]*){other}?|([0-9]+) maximum context"))
            .expect("a fixed pattern")
    });
    let found = WINDOW.captures_iter(text).filter(|found| found.get(2).is_none());
    found.filter_map(|found| found.get(1).or(found.get(3))?.as_str().replace(',', "").parse().ok()).min()
}
