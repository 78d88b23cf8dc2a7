//! One model at one endpoint, and what can be asked of it.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use harness_api::Failure;
use model_wire::leaked;
use provider_core::Choice;
use serde_json::json;
use session_store::SessionId;
use session_store::record::{Reply, Sources};

use super::accounting::Meter;
use super::completion::{RequestError, RequestOptions};
use super::exchange::Answer;
use super::facts::Facts;
use super::{Observer, Progress, Providers};
use crate::io::environment::Environment;
use crate::model::context::Conversation;

/// A side request's answer is of no use beyond this.
const SIDE_REQUEST_BYTES: usize = 32 << 10;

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

    /// The next reply in the conversation. Dropping the future cancels it.
    pub async fn reply(
        &self,
        conversation: &mut Conversation,
        report: &mut Observer<'_>,
    ) -> Result<Reply, RequestError> {
        let options = RequestOptions { purpose: "turn", is_turn: true, retries_once: false, most_bytes: usize::MAX };
        let sent = Instant::now();
        let Answer { reply: mut answer, by } = self.complete(options, conversation, report).await?;
        match answer.filtered.take() {
            Some(why) => {
                let warning = format!("The endpoint's content filter stopped this reply. {why:.600}");
                report(Progress::Warning(warning.trim_end().into()));
                // What a filter stopped may end in the middle of a call, or of a thought.
                answer.calls.clear();
                answer.items.clear();
            }
            None => leaked::recover(&mut answer, conversation.tools()),
        }
        if answer.text.trim().is_empty() && answer.calls.is_empty() && !answer.cut {
            report(Progress::Warning(format!("{} ended its reply without saying anything.", self.choice.model)));
        }
        let reported = answer.usage;
        let mut reply = self.stored(Answer { reply: answer, by }, conversation);
        reply.context = Some(self.check_usage(reported, &reply, sent, conversation, report).await);
        Ok(reply)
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
        let reply = self.stored(self.complete(options, conversation, &mut |_| {}).await?, conversation);
        self.spend(options.purpose, reply.usage);
        Ok(reply.text)
    }
}
