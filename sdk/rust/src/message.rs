//! What a session is prompted with, and who answers the turn's questions.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use harness_api::{AnswerApproval, Approval, Decision, ImageData, Mode, Prompt};

pub(crate) type Approver = Arc<dyn Fn(Approval) -> BoxFuture<'static, Answer> + Send + Sync>;

/// A prompt and its options. Plain text converts into one.
#[derive(Clone)]
#[must_use]
pub struct Message {
    pub(crate) prompt: Prompt,
    pub(crate) approver: Option<Approver>,
    pub(crate) asks: bool,
    pub(crate) timeout: Option<Duration>,
}

impl Message {
    pub fn new(text: impl Into<String>) -> Self {
        Self { prompt: Prompt { text: text.into(), ..Prompt::default() }, approver: None, asks: false, timeout: None }
    }

    /// Answers the turn's questions; without it, what would ask is refused. It is asked while the turn is polled, and its
    /// future is dropped if another client answers first.
    pub fn approve<F>(mut self, approve: impl Fn(Approval) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output: Into<Answer>> + Send + 'static,
    {
        self.prompt.options.interactive = true;
        self.approver = Some(Arc::new(move |approval| approve(approval).map(Into::into).boxed()));
        self
    }

    /// Lets the model ask questions of its own. They come to [`Self::approve`] with the subject `Questions`.
    pub fn questions(mut self) -> Self {
        self.asks = true;
        self
    }

    /// Makes the answer JSON that fits this JSON Schema, or fails the turn. It is the outcome's `output`.
    pub fn output_schema(mut self, schema: impl Into<serde_json::Value>) -> Self {
        self.prompt.options.output_schema = Some(schema.into());
        self
    }

    /// Attaches a PNG, JPEG, GIF or WebP file.
    pub fn image(mut self, file: impl AsRef<[u8]>) -> Self {
        self.prompt.images.push(ImageData { data: BASE64_STANDARD.encode(file) });
        self
    }

    /// Adds an allow rule for this turn alone, such as `host(pypi.org)`.
    pub fn allow(mut self, rule: impl Into<String>) -> Self {
        self.prompt.options.allow.push(rule.into());
        self
    }

    /// Stops the turn after this long, unless its [`Turn`](crate::Turn) has been dropped. Its status is then `Limit`.
    pub fn timeout(mut self, span: Duration) -> Self {
        self.timeout = Some(span);
        self
    }

    /// Ends the turn with `Limit` after this many replies.
    pub fn max_steps(mut self, steps: u32) -> Self {
        self.prompt.options.max_steps = Some(steps);
        self
    }

    /// Ends the turn with `Limit` and the error `CostLimit` once it and its workers have cost this many US dollars.
    pub fn max_cost(mut self, usd: f64) -> Self {
        self.prompt.options.max_cost = Some(usd);
        self
    }
}

impl<Text: Into<String>> From<Text> for Message {
    fn from(text: Text) -> Self {
        Self::new(text)
    }
}

/// An answer to a question. A [`Decision`] converts into one.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer(pub(crate) AnswerApproval);

impl Answer {
    /// Refuses, and tells the model what to do instead.
    pub fn deny(message: impl Into<String>) -> Self {
        Self(AnswerApproval { decision: Decision::Deny, message: Some(message.into()), ..Default::default() })
    }

    /// Answers the model's questions: a list for each, of choices or free text.
    pub fn answers(answers: impl IntoIterator<Item: IntoIterator<Item: Into<String>>>) -> Self {
        let answers = Some(answers.into_iter().map(|each| each.into_iter().map(Into::into).collect()).collect());
        Self(AnswerApproval { decision: Decision::Allow, answers, ..Default::default() })
    }

    /// Fills in an MCP server's form, by the names of its fields. One that is left out gets its default.
    pub fn values(values: impl IntoIterator<Item = (impl Into<String>, serde_json::Value)>) -> Self {
        let values = Some(values.into_iter().map(|(name, value)| (name.into(), value)).collect());
        Self(AnswerApproval { decision: Decision::Allow, values, ..Default::default() })
    }

    /// Approves a plan, as it is or with this text, and names the mode to go on in.
    pub fn plan(edited: Option<String>, mode: Mode) -> Self {
        Self(AnswerApproval { decision: Decision::Allow, plan: edited, mode: Some(mode), ..Default::default() })
    }
}

impl From<Decision> for Answer {
    fn from(decision: Decision) -> Self {
        Self(AnswerApproval { decision, ..Default::default() })
    }
}
