//! One call to a server, through all the rounds in which it asks for input or puts the call off. The time that the
//! person takes is not counted.

use std::time::Duration;

use futures_util::FutureExt;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientRequest, ErrorCode, GetExtensions, GetPromptRequest,
    GetPromptRequestParams, InputResponses, ReadResourceRequest, ReadResourceRequestParams,
};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::{Map, Value, json};
use session_store::SessionId;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::calls::{Calls, MOST_QUESTIONS, Recording, too_many_questions};
use super::connection::explain;
use super::person::Person;

/// How often a server may put a call off and have it sent again, unless it waits for the person to finish on a page.
const MOST_DELAYS: usize = 10;
const BETWEEN_POLLS: Duration = Duration::from_secs(1);
const FAREWELL: Duration = Duration::from_secs(1);
/// With this error, revision 2025-11-25 turns a call down until the person has been to some pages.
const LINKS_REQUIRED: ErrorCode = ErrorCode(-32042);

pub enum Request {
    Tool { name: String, arguments: Map<String, Value> },
    Prompt { name: String, arguments: Map<String, Value> },
    Resource { uri: String },
}

/// Who a call is for.
pub struct Requester<'a> {
    pub session: &'a SessionId,
    pub cancel: &'a CancellationToken,
    /// Without one, whatever the server asks is declined.
    pub person: Option<&'a Person<'a>>,
}

pub enum CallError {
    /// It was cancelled or its time is up, and the server has been told.
    GivenUp,
    Closed,
    Failed(String),
}

pub struct Call<'a> {
    pub peer: &'a Peer<RoleClient>,
    pub calls: &'a Calls,
    /// It fires when the server has gone.
    pub ended: &'a CancellationToken,
    pub requester: &'a Requester<'a>,
    pub deadline: Instant,
    pub questions: usize,
}

enum Reply {
    Result(Value),
    Refusal(rmcp::ErrorData),
}

/// What a call carries when it is sent again.
#[derive(Default)]
struct Round {
    responses: Option<InputResponses>,
    state: Option<String>,
}

impl Call<'_> {
    pub async fn run(mut self, request: &Request) -> Result<Value, CallError> {
        let mut round = Round::default();
        let mut delays = 0;
        let mut is_on_a_page = false;
        loop {
            let result = match self.send(message(request, std::mem::take(&mut round))).await? {
                Reply::Result(result) => result,
                Reply::Refusal(refusal) => {
                    self.open_links(refusal).await?;
                    continue;
                }
            };
            if result["resultType"] != "input_required" {
                return Ok(result);
            }
            let mut responses = InputResponses::new();
            for (key, asked) in result["inputRequests"].as_object().into_iter().flatten() {
                let response = match asked["method"].as_str().unwrap_or_default() {
                    "elicitation/create" => self.ask_between_rounds(&asked["params"]).await?,
                    other => {
                        return Err(CallError::Failed(format!("it asks for {other:.80}, which Horon does not give")));
                    }
                };
                is_on_a_page |= asked["params"]["mode"] == "url" && response["action"] == "accept";
                responses.insert(key.clone(), response);
            }
            if responses.is_empty() && is_on_a_page {
                tokio::select! {
                    () = sleep(BETWEEN_POLLS) => {}
                    error = self.interruption() => return Err(error),
                }
            } else if responses.is_empty() {
                delays += 1;
                if delays == MOST_DELAYS {
                    return Err(CallError::Failed(format!("it put the call off {MOST_DELAYS} times")));
                }
            }
            round.responses = Some(responses).filter(|responses| !responses.is_empty());
            round.state = result["requestState"].as_str().map(str::to_owned);
        }
    }

    /// Gives the server's result or its refusal, and meanwhile answers the requests that it sends for this call.
    async fn send(&mut self, mut message: ClientRequest) -> Result<Reply, CallError> {
        let Requester { session, person, .. } = *self.requester;
        message.extensions_mut().insert(self.recording());
        let mut entry = self.calls.enter(session, person.is_some_and(Person::is_there));
        let sending = self.peer.send_cancellable_request(message, PeerRequestOptions::no_options());
        let mut pending = tokio::select! {
            sent = sending => sent.map_err(failed)?,
            error = self.interruption() => return Err(error),
        };
        entry.set_id(&pending.id);
        let answer = loop {
            let ask = tokio::select! {
                biased;
                answer = &mut pending.rx => break answer,
                error = self.interruption() => {
                    // A server that cannot be told is past caring.
                    timeout(FAREWELL, pending.cancel(None)).await.ok();
                    return Err(error);
                }
                Some(ask) = entry.asks.recv() => ask,
            };
            let mut early = None;
            let over = async { early = ask.withdrawn.run_until_cancelled(&mut pending.rx).await };
            let reply = self.ask(&ask.params, over).await;
            // Failing means that the connection has gone.
            ask.reply.send((reply, self.recording())).ok();
            if let Some(answer) = early {
                break answer;
            }
        };
        entry.is_answered = matches!(answer, Ok(Ok(_) | Err(ServiceError::McpError(_))));
        match answer.map_err(|_| CallError::Closed)? {
            Ok(result) => {
                serde_json::to_value(result).map(Reply::Result).map_err(|error| CallError::Failed(error.to_string()))
            }
            Err(ServiceError::McpError(refusal)) => Ok(Reply::Refusal(refusal)),
            Err(error) => Err(failed(error)),
        }
    }

    /// Succeeds if the refusal asks for pages and the person has opened them all, so that the call can be sent again.
    async fn open_links(&mut self, refusal: rmcp::ErrorData) -> Result<(), CallError> {
        let data = refusal.data.as_ref().filter(|_| refusal.code == LINKS_REQUIRED);
        let links = data.and_then(|data| data["elicitations"].as_array()).cloned().unwrap_or_default();
        let mut are_opened = !links.is_empty();
        for link in links {
            are_opened = are_opened && self.ask_between_rounds(&link).await?["action"] == "accept";
        }
        if are_opened { Ok(()) } else { Err(failed(ServiceError::McpError(refusal))) }
    }

    async fn ask_between_rounds(&mut self, params: &Value) -> Result<Value, CallError> {
        let reply = self.ask(params, std::future::pending()).await.map_err(CallError::Failed)?;
        self.interruption().now_or_never().map_or(Ok(reply), Err)
    }

    /// The question is withdrawn when `over` comes, or the call cannot go on.
    async fn ask(&mut self, params: &Value, over: impl Future<Output = ()> + Send) -> Result<Value, String> {
        self.questions += 1;
        if self.questions > MOST_QUESTIONS {
            return Err(too_many_questions());
        }
        let Some(person) = self.requester.person else { return Ok(json!({ "action": "decline" })) };
        let over = self.requester.cancel.run_until_cancelled(self.ended.run_until_cancelled(over));
        let began = Instant::now();
        let reply = person.ask(params, over.map(drop).boxed()).await;
        self.deadline += began.elapsed();
        reply
    }

    fn recording(&self) -> Recording {
        let Requester { session, person, .. } = *self.requester;
        Recording { session: session.clone(), holds_secret: person.is_some_and(Person::gave_secret) }
    }

    async fn interruption(&self) -> CallError {
        tokio::select! {
            biased;
            () = self.requester.cancel.cancelled() => CallError::GivenUp,
            () = self.ended.cancelled() => CallError::Closed,
            () = sleep_until(self.deadline) => CallError::GivenUp,
        }
    }
}

fn message(request: &Request, Round { responses, state }: Round) -> ClientRequest {
    match request {
        Request::Tool { name, arguments } => {
            let mut params = CallToolRequestParams::new(name.clone()).with_arguments(arguments.clone());
            (params.input_responses, params.request_state) = (responses, state);
            ClientRequest::CallToolRequest(CallToolRequest::new(params))
        }
        Request::Prompt { name, arguments } => {
            let mut params = GetPromptRequestParams::new(name).with_arguments(arguments.clone());
            (params.input_responses, params.request_state) = (responses, state);
            ClientRequest::GetPromptRequest(GetPromptRequest::new(params))
        }
        Request::Resource { uri } => {
            let mut params = ReadResourceRequestParams::new(uri);
            (params.input_responses, params.request_state) = (responses, state);
            ClientRequest::ReadResourceRequest(ReadResourceRequest::new(params))
        }
    }
}

fn failed(error: ServiceError) -> CallError {
    match error {
        ServiceError::TransportClosed => CallError::Closed,
        error => CallError::Failed(explain(error)),
    }
}
