//! What a model answered, in whichever format.

use serde_json::{Map, Value};

/// The fields of a chat message in which endpoints give the reasoning.
pub const REASONING_FIELDS: [&str; 3] = ["reasoning_content", "reasoning", "reasoning_text"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub text: String,
    /// The reasoning that can be shown, which may be only a summary.
    pub reasoning: String,
    /// In chat, the field that the reasoning came in, and goes back in.
    pub reasoning_field: Option<String>,
    pub calls: Vec<Call>,
    /// In chat, the message's fields that only its endpoint understands.
    pub extra: Map<String, Value>,
    /// In the other formats, the parts in the order in which they came. Reasoning is whole. A text has only its `span`
    /// in `text`, and a call only its place, so that neither is kept twice.
    pub items: Vec<Value>,
    pub usage: Usage,
    /// Where in the text the model's refusal to answer begins, in the format that tells the two apart.
    pub declines_from: Option<usize>,
    /// Whether the output limit cut it short.
    pub cut: bool,
    /// Set if a content filter ended it, to the endpoint's explanation, which may be empty.
    pub filtered: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// The endpoint's id for it, which may not be unique.
    pub wire_id: Option<String>,
    pub name: String,
    /// As the model wrote them, JSON or not.
    pub arguments: String,
    /// In chat, the call's fields that only its endpoint understands.
    pub extra: Map<String, Value>,
}

/// What the endpoint reported, with zeros for what it did not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// All of the input, cached or not.
    pub input: u64,
    pub cached: u64,
    /// Whether the report had a count of cached tokens, be it zero.
    pub tells_cached: bool,
    pub cache_write: u64,
    /// The part of `cache_write` that is kept for an hour.
    pub cache_write_1h: u64,
    /// Reasoning included.
    pub output: u64,
    /// The part of the output that is reasoning.
    pub reasoning: u64,
    /// What the endpoint says that it charged.
    pub cost_usd: Option<f64>,
}

/// A part of a reply that can be shown while the rest arrives.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    Text(&'a str),
    Reasoning(&'a str),
    /// The model is writing a call to this tool.
    Drafting(&'a str),
    /// The text that follows is the model's refusal to answer.
    Declining,
    /// A part of a call, from a reader that does not [keep](crate::stream::Keep) them. Calls count from zero.
    Call(usize, CallPiece<'a>),
}

#[derive(Clone, Copy, Debug)]
pub enum CallPiece<'a> {
    Start { id: Option<&'a str>, name: &'a str },
    Arguments(&'a str),
}
