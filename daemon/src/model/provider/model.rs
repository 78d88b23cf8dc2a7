//! One model at one endpoint, and what can be asked of it.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use harness_api::{ErrorCode, Failure};
use model_wire::Piece;
use model_wire::leaked::{self, Preview, Shown};
use provider_core::Choice;
use serde_json::json;
use session_store::SessionId;
use session_store::record::{Reply, Sources};

use super::accounting::Meter;
use super::completion::{RequestError, RequestOptions};
use super::exchange::Answer;
use super::facts::Facts;
use super::{Observer, Progress, Providers, Unusable};
use crate::io::environment::Environment;
use crate::model::context::Conversation;

/// A side request's answer is of no use beyond this.
const SIDE_REQUEST_BYTES: usize = 32 << 10;

pub enum Replied {
    Usable(Box<Reply>),
    Unusable(Unusable),
}

#[derive(Clone)]
pub struct Model {
    pub(super) providers: Providers,
    pub(super) choice: Choice,
    pub(super) effort: Option<String>,
    pub(super) env: Environment,
    pub(super) session: Option<SessionId>,
    /// Names the model at its endpoint.
    pub(super) origin: String,
    /// They are looked up once for each step.
    pub(super) facts: Arc<OnceLock<Arc<Facts>>>,
    pub(super) meter: Option<Arc<dyn Meter>>,
}

impl Providers {
    /// Without a session, the model's requests go into the daemon's own ledger.
    pub fn model(&self, choice: Choice, effort: Option<String>, env: Environment, session: Option<SessionId>) -> Model {
        let origin = format!("{} at {}", choice.model, super::address(&choice.profile.base_url));
        Model { providers: self.clone(), choice, effort, env, session, origin, facts: Arc::default(), meter: None }
    }
}

impl Model {
    pub fn profile(&self) -> &provider_core::Profile {
        &self.choice.profile
    }

    pub fn name(&self) -> &str {
        &self.choice.model
    }

    pub fn metered(self, meter: Arc<dyn Meter>) -> Self {
        Self { meter: Some(meter), ..self }
    }

    /// Another model of the same profile, or this one.
    pub(super) fn renamed(&self, model: Option<&str>) -> Self {
        let Some(model) = model else { return self.clone() };
        let choice = Choice { profile: self.choice.profile.clone(), model: model.to_owned() };
        Self { meter: self.meter.clone(), ..self.providers.model(choice, None, self.env.clone(), self.session.clone()) }
    }

    /// The next reply in the conversation. One that is no answer is paid for and dropped. Dropping the future cancels it.
    pub async fn reply(
        &self,
        conversation: &mut Conversation,
        report: &mut Observer<'_>,
    ) -> Result<Replied, RequestError> {
        let sent = Instant::now();
        let (Answer { reply: mut answer, by }, preview) = self.previewed(conversation, report).await?;
        let filtered = answer
            .filtered
            .take()
            .map(|why| format!("The endpoint's content filter stopped this reply. {why:.600}").trim_end().to_owned());
        let unusable = if filtered.is_some() {
            // What a filter stopped may end in the middle of a call, or of a thought.
            answer.calls.clear();
            answer.items.clear();
            None
        } else {
            Unusable::of_mended(&mut answer, conversation.tools())
        };
        let reported = answer.usage;
        let mut reply = self.stored(Answer { reply: answer, by }, conversation);
        if let Some(unusable) = unusable {
            self.spend("unfinished", reply.usage);
            return Ok(Replied::Unusable(unusable));
        }
        if let Some(rest) = Some(preview.rest(&reply.text)).filter(|rest| !rest.is_empty()) {
            report(Progress::Piece(Piece::Text(rest)));
        }
        match filtered {
            Some(words) if reply.text.trim().is_empty() => {
                self.spend("unfinished", reply.usage);
                let message = format!("{words} Word the request differently, or choose another model.");
                return Err(Failure::new(ErrorCode::Provider, message).into());
            }
            Some(words) => report(Progress::Warning(words)),
            None => {}
        }
        reply.context = Some(self.check_usage(reported, &reply, sent, conversation, report).await);
        Ok(Replied::Usable(Box::new(reply)))
    }

    /// Gets a reply with its reasoning set apart, and shows what can be shown of it on the way.
    async fn previewed(
        &self,
        conversation: &mut Conversation,
        report: &mut Observer<'_>,
    ) -> Result<(Answer, Preview), RequestError> {
        let options = RequestOptions { purpose: "turn", is_turn: true, retries_once: false, most_bytes: usize::MAX };
        let expects_reasoning = self.learned().reasons_in_text;
        let mut preview = Preview::new(expects_reasoning);
        let mut show = |progress: Progress<'_>| match progress {
            Progress::Piece(piece) => preview.push(piece, &mut |shown| match shown {
                Shown::Piece(piece) => report(Progress::Piece(piece)),
                Shown::Restart => report(Progress::Started),
            }),
            Progress::Started => {
                preview = Preview::new(expects_reasoning);
                report(progress);
            }
            _ => report(progress),
        };
        let mut answer = self.complete(options, conversation, &mut show).await?;
        let reply = &mut answer.reply;
        let has_reasoned = leaked::separate_reasoning(reply);
        // The output limit may have come before the closing mark. The text may as well be an answer, so it is kept.
        if has_reasoned != expects_reasoning && (has_reasoned || !reply.cut) {
            self.learn(|learned| learned.reasons_in_text = has_reasoned);
        }
        Ok((answer, preview))
    }

    /// The answer to a request outside the conversation, which has no tools.
    pub async fn side_request(
        &self,
        purpose: &'static str,
        system: &str,
        user: &str,
        sources: Sources,
    ) -> Result<String, RequestError> {
        let mut conversation = Conversation::standalone(system, user.to_owned(), sources, Vec::new());
        let options = RequestOptions { purpose, is_turn: false, retries_once: false, most_bytes: SIDE_REQUEST_BYTES };
        self.ask(options, &mut conversation).await
    }

    /// Sends one small request with a tool, which is the only way to know that key, path, model and tools all work.
    pub async fn test(&self) -> Result<(), Failure> {
        let parameters = json!({"type": "object", "properties": {"word": {"type": "string"}}});
        let tool = json!({"type": "function", "function": {"name": "say", "description": "Says a word.", "parameters": parameters}});
        let mut conversation = Conversation::standalone("", "Say hello.".into(), Sources::default(), vec![tool]);
        let options = RequestOptions { purpose: "test", is_turn: false, retries_once: true, most_bytes: 100 };
        Ok(self.ask(options, &mut conversation).await.map(drop)?)
    }

    /// Gives the text of a reply that is not kept, and has its cost recorded.
    pub(super) async fn ask(
        &self,
        options: RequestOptions,
        conversation: &mut Conversation,
    ) -> Result<String, RequestError> {
        let mut answer = self.complete(options, conversation, &mut |_| {}).await?;
        leaked::separate_reasoning(&mut answer.reply);
        let reply = self.stored(answer, conversation);
        self.spend(options.purpose, reply.usage);
        Ok(reply.text)
    }
}
