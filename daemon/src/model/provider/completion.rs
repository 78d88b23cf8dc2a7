//! The one loop in which requests to a model are adapted and retried.

use harness_api::Failure;
use model_wire::adaptation::{self, Adaptation, Sent};
use model_wire::refusal::{Cause, Kind, Refusal};
use model_wire::request::{self, Options, Parameters};
use model_wire::{Dialect, Quirk};
use sha2::{Digest, Sha256};

use super::accounting::Unfinished;
use super::clock::Clock;
use super::exchange::{Answer, Attempt, AttemptError, attempt};
use super::retry::{Retries, Retry};
use super::{Model, Observer, Progress, explain, router};
use crate::io::egress::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use crate::io::egress::{Body, Method, Request};
use crate::model::context::{Conversation, Rendered};

/// An endpoint that finds something new to refuse each time is given up on after this many changes.
const MOST_ADAPTATIONS: u32 = 64;

/// How one kind of request is made.
#[derive(Clone, Copy)]
pub(super) struct RequestOptions {
    pub purpose: &'static str,
    /// Only a turn's requests reason as the person chose, and are cached for the next.
    pub is_turn: bool,
    /// Whether to give up after one retry.
    pub retries_once: bool,
    /// The bytes of text after which to stop listening.
    pub most_bytes: usize,
}

/// Why a request got no reply.
pub struct RequestError {
    pub failure: Failure,
    /// Whether the same request may succeed later.
    pub may_pass: bool,
    /// Whether a shorter request may succeed.
    pub is_too_long: bool,
}

impl From<Failure> for RequestError {
    fn from(failure: Failure) -> Self {
        Self { failure, may_pass: true, is_too_long: false }
    }
}

impl From<RequestError> for Failure {
    fn from(error: RequestError) -> Self {
        error.failure
    }
}

/// How one request has been changed after its refusals.
#[derive(Default)]
struct Adaptations {
    count: u32,
    /// Those that made a difference.
    quirks: Vec<Quirk>,
    /// The words of the latest refusal, if it led to the last of those.
    refusal: Option<String>,
}

impl Adaptations {
    fn note(&mut self, change: &Adaptation, refusal: &Refusal) {
        self.count += 1;
        // Leaving a parameter out did nothing if the very same refusal came back.
        if self.refusal.take().is_some_and(|words| words == refusal.text) {
            self.quirks.pop_if(|quirk| matches!(quirk, Quirk::Omit { .. }));
        }
        if let Adaptation::Quirk(quirk) = change {
            self.quirks.push(quirk.clone());
            self.refusal = Some(refusal.text.clone());
        }
    }
}

impl Model {
    pub(super) async fn complete(
        &self,
        options: RequestOptions,
        conversation: &mut Conversation,
        report: &mut Observer<'_>,
    ) -> Result<Answer, RequestError> {
        let profile = &self.choice.profile;
        let mut dialect = self.dialect(options);
        let mut adaptations = Adaptations::default();
        let mut headers = self.providers.headers(profile, &self.env).await?;
        let server = self.providers.local.serve(profile, &self.env).await?;
        let mut may_renew_key = true;
        let mut other_api = None;
        let mut retries = Retries::new(conversation.is_mid_turn(), options.retries_once);
        loop {
            self.require_budget()?;
            let parameters = self.parameters(options, &dialect, conversation);
            let rendered = conversation.render(&self.origin, &dialect);
            let has_reasoning = rendered.has_reasoning;
            let request = self.request(options, &headers, &parameters, rendered);
            let request = Request { socket: server.as_ref().map(|server| server.socket.clone()), ..request };
            let mut clock = Clock::default();
            let mut unfinished = Unfinished::new(self, conversation);
            let how = Attempt {
                api: profile.api,
                most_bytes: options.most_bytes,
                clock: &mut clock,
                received: &mut unfinished.received,
            };
            let sent = async {
                let request = self.providers.addressed(profile, request).ok_or(AttemptError::NoRouter)?;
                attempt(&self.providers.egress, request, how, report).await
            };
            let error = match sent.await {
                Ok(mut answer) => {
                    answer.reply.cut |= parameters.is_used_up_by(answer.reply.usage.output);
                    unfinished.received = None;
                    self.remember(&adaptations.quirks);
                    self.warn_of_losses(options, &dialect, &parameters, conversation, report);
                    return Ok(answer);
                }
                Err(error) => error,
            };
            drop(unfinished);
            if let AttemptError::Refused(refusal, routed) = &error {
                other_api = other_api.or(refusal.other_api(profile.api));
                let is_own_key = refusal.kind() == Kind::Final(Cause::Auth) && routed.sent_to.is_empty();
                if is_own_key && std::mem::take(&mut may_renew_key) {
                    // A key from a command, the keychain or the router may have been replaced since it was read.
                    self.providers.credentials.forget(profile);
                    let renewed = self.providers.headers(profile, &self.env).await?;
                    if std::mem::replace(&mut headers, renewed) != headers || profile.finds_router() {
                        continue;
                    }
                }
                let tools = conversation.tools();
                let has_images = conversation.has_images();
                let sent = Sent { dialect: &dialect, parameters: &parameters, tools, has_images, has_reasoning };
                if let Some(change) = adaptation::learn(refusal, &sent).filter(|_| adaptations.count < MOST_ADAPTATIONS)
                {
                    adaptations.note(&change, refusal);
                    adapt(change, refusal, &mut dialect, conversation, report);
                    continue;
                }
                self.lower_window(refusal, report).await;
            }
            if clock.slept() {
                retries.forgive();
            }
            let Some(Retry { attempt, max_attempts, delay }) = retries.after(&error) else {
                return Err(self.give_up(&error, other_api));
            };
            report(Progress::Retrying { attempt, max_attempts, delay, reason: &explain::cause(&error, profile) });
            tokio::time::sleep(delay).await;
        }
    }

    fn dialect(&self, options: RequestOptions) -> Dialect {
        let mut quirks = self.learned().quirks;
        quirks.extend(adaptation::presumed(self.profile(), self.name(), options.is_turn));
        Dialect { api: self.profile().api, quirks }
    }

    fn parameters(&self, options: RequestOptions, dialect: &Dialect, conversation: &Conversation) -> Parameters {
        let facts = self.known_facts();
        let cache_key = self.session_digest().filter(|_| dialect.has(&Quirk::CacheKey));
        let options = Options {
            model: self.name(),
            abilities: &facts.abilities,
            extra: &self.profile().extra_body,
            effort: self.effort.as_deref().filter(|_| options.is_turn),
            reasons: options.is_turn,
            thinking_paused: conversation.thinking_paused,
            has_tools: !conversation.tools().is_empty(),
            room: self.window_by(&facts).tokens.saturating_sub(conversation.tokens() * 21 / 20),
            cache_key: cache_key.as_deref(),
        };
        request::parameters(&options, dialect)
    }

    /// Tells the endpoint which requests belong together, but not the session's id.
    fn session_digest(&self) -> Option<String> {
        self.session.as_ref().map(|id| hex::encode(&Sha256::digest(id.as_str())[..16]))
    }

    fn request(
        &self,
        options: RequestOptions,
        headers: &HeaderMap,
        parameters: &Parameters,
        rendered: Rendered,
    ) -> Request {
        let url = self.profile().url(self.profile().api.route());
        let mut headers = headers.clone();
        headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));
        if options.is_turn && self.profile().is_router() {
            router::add_turn_headers(&mut headers, self.session_digest().as_deref());
        }
        Request {
            session: self.session.clone(),
            headers,
            body: Body::Parts(request::body(parameters, rendered.segments)),
            sources: rendered.sources,
            ..Request::new(options.purpose, Method::POST, url, self.env.clone())
        }
    }

    fn give_up(&self, error: &AttemptError, other_api: Option<model_wire::Api>) -> RequestError {
        self.forget_facts();
        let cause = match error {
            AttemptError::Refused(refusal, _) => Some(refusal.kind()),
            _ => None,
        };
        let failure = match (other_api, cause) {
            (
                Some(api),
                Some(Kind::Final(Cause::Provider | Cause::WrongPath | Cause::NoToolSupport | Cause::UnknownModel)),
            ) => explain::other_format(error, self.profile(), api),
            _ => explain::failure(error, self.profile()),
        };
        let is_too_long = matches!(cause, Some(Kind::Final(Cause::ContextOverflow | Cause::OverRate)));
        RequestError { failure, may_pass: Retries::new(true, false).after(error).is_some(), is_too_long }
    }

    /// Only the quirks that got a request through are kept.
    fn remember(&self, quirks: &[Quirk]) {
        if !quirks.is_empty() {
            self.learn(|learned| {
                learned.quirks.retain(|known| !quirks.contains(known));
                learned.quirks.extend_from_slice(quirks);
            });
        }
    }

    /// Once in each conversation that a quirk affects, whichever conversation taught it.
    fn warn_of_losses(
        &self,
        options: RequestOptions,
        dialect: &Dialect,
        sent: &Parameters,
        conversation: &mut Conversation,
        report: &mut Observer<'_>,
    ) {
        let wanted = self.effort.as_deref().filter(|_| options.is_turn);
        let applies = |quirk: &&Quirk| match quirk {
            Quirk::NoImages => conversation.has_images(),
            // What Horon added of its own accord is no loss to speak of.
            Quirk::Omit { name, .. } => {
                let is_asked = wanted.is_some() || name == "stream" || self.profile().extra_body.contains_key(name);
                is_asked && sent.omitted.contains(quirk)
            }
            _ => true,
        };
        let mut losses: Vec<String> = dialect.quirks.iter().filter(applies).filter_map(adaptation::cost).collect();
        losses.extend(match (wanted, sent.effort.as_deref()) {
            (Some(wanted), None) if wanted != "none" => {
                Some(format!("does not reason, so the effort {wanted} is left out."))
            }
            (Some(wanted), Some(given)) if wanted != given && !dialect.has(&Quirk::ToolsWithoutReasoning) => {
                Some(format!("has no effort {wanted}, so it gets {given}."))
            }
            _ => None,
        });
        for loss in losses {
            let warning = format!("{} {loss}", self.name());
            if conversation.first_warning(&warning) {
                report(Progress::Warning(warning));
            }
        }
    }
}

/// Makes the next request another one.
fn adapt(
    change: Adaptation,
    refusal: &Refusal,
    dialect: &mut Dialect,
    conversation: &mut Conversation,
    report: &mut Observer<'_>,
) {
    let rewrites_history = match change {
        Adaptation::Quirk(quirk) => {
            let rewrites =
                matches!(quirk, Quirk::NoImages | Quirk::PlainSchemas | Quirk::WithoutTool(_) | Quirk::ShortIds);
            dialect.quirks.push(quirk);
            rewrites
        }
        Adaptation::BadImage => {
            conversation.drop_images();
            report(Progress::Warning(format!("An image was refused, so those so far are left out: {}", refusal.words)));
            true
        }
        Adaptation::StaleReasoning => return conversation.drop_reasoning(),
        Adaptation::PauseThinking => {
            conversation.thinking_paused = true;
            let warning = "The endpoint will not have the model think in a turn whose earlier thinking it lacks, so \
                           thinking is off until your next message.";
            if conversation.first_warning(warning) {
                report(Progress::Warning(warning.into()));
            }
            false
        }
    };
    if rewrites_history && dialect.binds_reasoning() {
        conversation.drop_reasoning();
    }
}
