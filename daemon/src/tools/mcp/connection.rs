//! Speaks MCP to one server, in whichever era it understands. Answers are read as plain JSON, so that one odd tool
//! or piece of content does not cost the rest.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientConfig, ClientRequest, ErrorCode, GetExtensions, Implementation,
    ListToolsRequest, PaginatedRequestParams, ProtocolVersion,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext, PeerRequestOptions,
    RunningService,
};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::common::client_side_sse::FixedInterval;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use rmcp::{ClientHandler, Peer, RoleClient, ServiceError};
use serde_json::{Map, Value};
use session_store::SessionId;
use tokio::sync::Notify;

use super::http::{self, Http};
use super::launch::{Launch, Route};
use super::offer::Offer;
use super::program::Program;
use crate::io::egress::Egress;

pub const MESSAGE_BYTES: usize = 32 << 20;
const MOST_PAGES: usize = 100;
/// How often a server may put a call off and have it sent again.
const MOST_ROUNDS: usize = 10;
const FAREWELL: Duration = Duration::from_secs(1);

pub type Service = RunningService<RoleClient, Listener>;

#[derive(Default)]
pub struct Listener {
    pub tools_changed: Arc<Notify>,
}

impl ClientHandler for Listener {
    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.notify_one();
    }

    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.client_info = Implementation::new("horon", env!("CARGO_PKG_VERSION"));
        info.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        info
    }
}

/// Leaves the process in `program`, for the caller to end whatever becomes of this.
pub async fn open(launch: &Launch, egress: &Egress, program: &mut Option<Program>) -> Result<Service, String> {
    let either = ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None };
    match &launch.route {
        Route::Stdio(invocation) => {
            let mut failure = String::new();
            // Some older servers exit at a first message that is not `initialize`.
            for era in [either, ClientLifecycleMode::Initialize] {
                if let Some(first) = program.take() {
                    first.end().await;
                }
                let (started, output, input) = Program::start(invocation.clone(), launch.env.clone()).await?;
                *program = Some(started);
                let transport = AsyncRwTransport::new_client(output, input).with_max_line_length(MESSAGE_BYTES);
                match Listener::default().serve_with_lifecycle(transport, era).await {
                    Ok(service) => return Ok(service),
                    Err(error) => failure = explain_opening(error),
                }
            }
            Err(failure)
        }
        Route::Http { url, headers } => {
            let (egress, url, headers, env) = (egress.clone(), url.clone(), headers.clone(), launch.env.clone());
            // The library logs its address, so it is not told the real one, which may hold a key.
            let mut config = StreamableHttpClientTransportConfig::with_uri("mcp");
            let mut resuming = FixedInterval::default();
            resuming.max_times = Some(2);
            config.retry_config = Arc::new(resuming);
            let transport = StreamableHttpClientTransport::with_client(
                Http { egress, url, headers, hidden: launch.redactor.clone(), env },
                config,
            );
            Listener::default().serve_with_lifecycle(transport, either).await.map_err(explain_opening)
        }
    }
}

/// Some servers ignore the cursor, or go round in a circle. The list then ends where it begins to repeat.
pub async fn list(peer: &Peer<RoleClient>) -> Result<Vec<Offer>, String> {
    let mut offers: Vec<Offer> = Vec::new();
    let mut cursor = None;
    let mut cursors = HashSet::new();
    for _ in 0..MOST_PAGES {
        let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
        let page = match peer.send_request(ClientRequest::ListToolsRequest(request)).await {
            Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => return Ok(offers),
            answer => serde_json::to_value(answer.map_err(explain)?).map_err(|error| error.to_string())?,
        };
        let mut listed: Vec<Offer> = page["tools"].as_array().into_iter().flatten().filter_map(Offer::new).collect();
        let known: HashSet<&str> = offers.iter().map(|offer| &*offer.name).collect();
        let was_empty = listed.is_empty();
        listed.retain(|offer| !known.contains(&*offer.name));
        let repeats = listed.is_empty() && !was_empty;
        offers.extend(listed);
        cursor = page["nextCursor"].as_str().filter(|next| !next.is_empty()).map(str::to_owned);
        if repeats || cursor.clone().is_none_or(|next| !cursors.insert(next)) {
            break;
        }
    }
    Ok(offers)
}

pub enum CallError {
    /// `give_up` came first, and the server has been told.
    GivenUp,
    Closed,
    Failed(String),
}

pub async fn call(
    peer: &Peer<RoleClient>,
    session: &SessionId,
    tool: &str,
    arguments: Map<String, Value>,
    give_up: impl Future<Output = ()>,
) -> Result<Value, CallError> {
    let failed = |error| match error {
        ServiceError::TransportClosed => CallError::Closed,
        error => CallError::Failed(explain(error)),
    };
    let mut give_up = std::pin::pin!(give_up);
    let mut params = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
    for _ in 0..MOST_ROUNDS {
        let mut request = ClientRequest::CallToolRequest(CallToolRequest::new(params.clone()));
        request.extensions_mut().insert(session.clone());
        let mut pending = tokio::select! {
            sent = peer.send_cancellable_request(request, PeerRequestOptions::no_options()) => sent.map_err(failed)?,
            () = &mut give_up => return Err(CallError::GivenUp),
        };
        let answer = tokio::select! {
            answer = &mut pending.rx => answer.map_err(|_| CallError::Closed)?.map_err(failed)?,
            () = &mut give_up => {
                // A server that cannot be told is past caring.
                tokio::time::timeout(FAREWELL, pending.cancel(None)).await.ok();
                return Err(CallError::GivenUp);
            }
        };
        let result = serde_json::to_value(answer).map_err(|error| CallError::Failed(error.to_string()))?;
        if result["resultType"] != "input_required" {
            return Ok(result);
        }
        if result["inputRequests"].as_object().is_some_and(|requests| !requests.is_empty()) {
            return Err(CallError::Failed("it asks for input, which Horon does not give to servers".into()));
        }
        params.request_state = result["requestState"].as_str().map(str::to_owned);
    }
    Err(CallError::Failed(format!("it put the call off {MOST_ROUNDS} times")))
}

fn explain(error: ServiceError) -> String {
    match error {
        ServiceError::McpError(error) => format!("it answered: {}", error.message),
        ServiceError::TransportSend(error) => explain_transport(&error),
        ServiceError::TransportClosed => "it closed the connection".into(),
        ServiceError::ResponseTooLarge { .. } => format!("its answer is larger than {} MiB", MESSAGE_BYTES >> 20),
        error => error.to_string(),
    }
}

fn explain_opening(error: ClientInitializeError) -> String {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => explain_opening(*fallback),
        ClientInitializeError::TransportError { error, .. } => explain_transport(&error),
        ClientInitializeError::JsonRpcError(error) => format!("it answered: {}", error.message),
        ClientInitializeError::ConnectionClosed(_) => "it closed the connection".into(),
        error => format!("{:.300}", error.to_string()),
    }
}

fn explain_transport(error: &DynamicTransportError) -> String {
    match error.error.downcast_ref::<http::Error>() {
        Some(http::Error::Client(cause)) => cause.to_string(),
        _ => format!("the connection broke ({})", error.error),
    }
}
