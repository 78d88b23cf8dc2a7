//! Keeps a conversation as the bytes of a request. Roles alternate, and each call has its result right after it. A
//! message is serialised once: a later request shares its bytes, and a cache mark is spliced in between them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use serde_json::{Value, json};

use super::{Part, Step, chat, messages, responses, text_block};
use crate::{Api, Dialect, Quirk};

/// Large enough for few writes to the socket, small enough to copy at each step.
const SEGMENT_BYTES: usize = 32 << 10;
const GO_ON: &str = "Continue.";
const MARK: &str = r#","cache_control":{"type":"ephemeral"}"#;
/// How a message ends whose last block can take a mark, which goes before this.
const ENDING: &str = "}]}";
/// An endpoint looks back 20 blocks from a mark for what it has cached. A step with this many calls may be longer.
const MANY_CALLS: usize = 7;

pub struct Encoder {
    dialect: Dialect,
    /// All that stands between the parameters and the first message.
    head: Bytes,
    sealed: Vec<Bytes>,
    open: Vec<u8>,
    /// The size of `sealed` and `open` together.
    length: usize,
    last: Role,
    /// The user message that is being gathered.
    parts: Vec<Part>,
    /// Where the request before the latest step ended, if the endpoint would not find that by itself.
    far_end: Option<usize>,
    allows_prefill: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    System,
    User,
    Assistant,
    Tool,
}

impl Encoder {
    /// `tools` are in chat's form.
    pub fn new(dialect: Dialect, system: &str, tools: &[Value]) -> Self {
        let apart = Some(system).filter(|text| !text.trim().is_empty() && !dialect.has(&Quirk::NoSystemRole));
        let mut encoder = Self {
            head: head(&dialect, apart, tools).into(),
            dialect,
            sealed: Vec::new(),
            open: Vec::new(),
            length: 0,
            last: Role::System,
            parts: Vec::new(),
            far_end: None,
            allows_prefill: false,
        };
        match apart {
            None => encoder.text(system),
            Some(text) if encoder.dialect.api == Api::Chat => {
                let content = if encoder.dialect.marks_cache() { system_blocks(text, true) } else { text.into() };
                encoder.push(Role::System, &json!({"role": "system", "content": content}));
            }
            Some(_) => {}
        }
        encoder
    }

    /// Lets a request end with the model's own words, for it to go on from.
    pub fn allow_prefill(&mut self) {
        self.allows_prefill = true;
    }

    pub fn dialect(&self) -> &Dialect {
        &self.dialect
    }

    /// Whether the latest message that is written is the user's, so that more words would have to join it.
    pub fn ends_with_user(&self) -> bool {
        self.last == Role::User
    }

    /// Adds to what the user says next.
    pub fn text(&mut self, text: &str) {
        match self.parts.last_mut() {
            _ if text.trim().is_empty() => {}
            Some(Part::Text(before)) => before.extend(["\n\n", text]),
            _ => self.parts.push(Part::Text(text.to_owned())),
        }
    }

    pub fn image(&mut self, media_type: &str, bytes: &[u8]) {
        self.parts.push(Part::Image { media_type: media_type.into(), base64: BASE64_STANDARD.encode(bytes) });
    }

    /// Adds an image or a file that is given as a part of a chat message. None if the format has no such part.
    pub fn attach(&mut self, part: &Value) -> Option<()> {
        self.parts.push(Part::Block(match self.dialect.api {
            Api::Chat => part.clone(),
            Api::Responses => responses::attachment(part)?,
            Api::Messages => messages::attachment(part)?,
        }));
        Some(())
    }

    pub fn step(&mut self, step: &Step<'_>) {
        if self.lacks_prompt() {
            self.text(GO_ON);
        }
        self.flush();
        self.far_end = (step.calls.len() >= MANY_CALLS).then_some(self.length);
        self.assistant(step);
        for exchange in &step.calls {
            match self.dialect.api {
                Api::Chat => self.push(Role::Tool, &chat::result(exchange, &self.dialect)),
                Api::Responses => self.push(Role::Tool, &responses::result(exchange)),
                Api::Messages => self.parts.push(Part::Block(messages::result(exchange))),
            }
        }
    }

    /// The rest of a body after its parameters, such that the model speaks next.
    pub fn render(&mut self) -> Vec<Bytes> {
        self.flush();
        let mut tail = self.open.clone();
        let is_prefilled = self.allows_prefill && self.last == Role::Assistant;
        // What the user says later takes the place of this, so it is not kept.
        if self.lacks_prompt() && !is_prefilled {
            append(&mut tail, self.length > 0, &self.user(vec![Part::Text(GO_ON.into())]));
        }
        let end = self.length - self.open.len() + tail.len();
        let mut segments = self.sealed.clone();
        segments.push(tail.into());
        for end in
            [(!is_prefilled).then_some(end), self.far_end].into_iter().flatten().filter(|_| self.dialect.marks_cache())
        {
            splice(&mut segments, end - ENDING.len(), MARK);
        }
        let all = [self.head.clone()].into_iter().chain(segments).chain([Bytes::from("]}")]);
        all.filter(|segment| !segment.is_empty()).collect()
    }

    fn lacks_prompt(&self) -> bool {
        self.parts.is_empty() && matches!(self.last, Role::System | Role::Assistant)
    }

    /// Ends the user message, if one is being gathered.
    fn flush(&mut self) {
        if self.parts.is_empty() {
            return;
        }
        if self.last == Role::Tool && self.dialect.has(&Quirk::AssistantAfterResults) {
            self.assistant(&Step { text: "I have the results.", ..Step::default() });
        }
        let parts = std::mem::take(&mut self.parts);
        self.push(Role::User, &self.user(parts));
    }

    fn user(&self, parts: Vec<Part>) -> Value {
        match self.dialect.api {
            Api::Chat => chat::user(parts, &self.dialect),
            Api::Responses => responses::user(parts),
            Api::Messages => messages::user(parts),
        }
    }

    fn assistant(&mut self, step: &Step<'_>) {
        let written = match self.dialect.api {
            Api::Chat => vec![chat::assistant(step, &self.dialect)],
            Api::Responses => responses::assistant(step),
            Api::Messages => vec![messages::assistant(step)],
        };
        written.iter().for_each(|message| self.push(Role::Assistant, message));
    }

    fn push(&mut self, role: Role, message: &Value) {
        let before = self.open.len();
        append(&mut self.open, self.length > 0, message);
        self.length += self.open.len() - before;
        self.last = role;
        if self.open.len() >= SEGMENT_BYTES {
            self.sealed.push(std::mem::take(&mut self.open).into_boxed_slice().into());
        }
    }
}

fn head(dialect: &Dialect, system: Option<&str>, tools: &[Value]) -> String {
    let tools = dialect.tools(tools);
    let (tools, system, list) = match dialect.api {
        Api::Chat => (tools, None, "messages"),
        Api::Responses => {
            (tools.iter().map(responses::tool).collect(), system.map(|text| ("instructions", text.into())), "input")
        }
        Api::Messages => {
            let system = system.map(|text| ("system", system_blocks(text, dialect.marks_cache())));
            (tools.iter().map(messages::tool).collect(), system, "messages")
        }
    };
    let tools = (!tools.is_empty()).then(|| ("tools", Value::from(tools)));
    let fields: String = tools.into_iter().chain(system).map(|(name, value)| format!(r#""{name}":{value},"#)).collect();
    format!(r#"{fields}"{list}":["#)
}

fn system_blocks(text: &str, is_marked: bool) -> Value {
    let mut block = text_block(text);
    if is_marked {
        block["cache_control"] = json!({"type": "ephemeral"});
    }
    json!([block])
}

fn append(segment: &mut Vec<u8>, follows: bool, message: &Value) {
    if follows {
        segment.push(b',');
    }
    serde_json::to_writer(segment, message).expect("a JSON value can be written to memory");
}

/// Puts `text` at an offset into the segments, and copies none of them.
fn splice(segments: &mut Vec<Bytes>, mut offset: usize, text: &'static str) {
    for at in 0..segments.len() {
        if offset < segments[at].len() {
            let rest = segments[at].split_off(offset);
            segments.splice(at + 1..at + 1, [text.into(), rest]);
            return;
        }
        offset -= segments[at].len();
    }
}
