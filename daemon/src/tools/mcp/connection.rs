//! Speaks MCP to one server, in whichever era it understands. Answers are read as plain JSON, so that one odd tool
//! or piece of content does not cost the rest.

use std::collections::HashSet;
use std::sync::Arc;

use rmcp::model::{
    ClientConfig, ClientRequest, CustomRequest, CustomResult, ElicitRequestParams, ElicitResult, ElicitationCapability,
    ErrorCode, Implementation, ListToolsRequest, PaginatedRequestParams, ProtocolVersion,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext, RequestContext, RunningService,
};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::common::client_side_sse::FixedInterval;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use rmcp::{ClientHandler, ErrorData, Peer, RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::calls::Calls;
use super::http::{self, Http};
use super::launch::{Launch, Route};
use super::offer::Offer;
use super::program::Program;
use super::standalone::Standalone;
use crate::io::egress::Egress;

pub const MESSAGE_BYTES: usize = 32 << 20;
const MOST_PAGES: usize = 100;

pub type Service = RunningService<RoleClient, Listener>;

#[derive(Default)]
pub struct Listener {
    pub changes: Arc<Changes>,
    pub calls: Arc<Calls>,
}

/// Each tells that the server has announced a change of those lists.
#[derive(Default)]
pub struct Changes {
    pub tools: Notify,
    pub library: Notify,
}

impl ClientHandler for Listener {
    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changes.tools.notify_one();
    }

    async fn on_prompt_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changes.library.notify_one();
    }

    async fn on_resource_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changes.library.notify_one();
    }

    async fn create_elicitation(
        &self,
        params: ElicitRequestParams,
        context: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let reply = self.calls.ask(json!(params), context).await?;
        serde_json::from_value(reply).map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }

    /// A form comes this way if its schema is not strictly the protocol's.
    async fn on_custom_request(
        &self,
        CustomRequest { method, params, .. }: CustomRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<CustomResult, ErrorData> {
        match method.as_str() {
            "elicitation/create" => self.calls.ask(params.unwrap_or_default(), context).await.map(CustomResult::new),
            _ => Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, method, None)),
        }
    }

    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.client_info = Implementation::new("horon", env!("CARGO_PKG_VERSION"));
        info.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        let elicitation = ElicitationCapability::new().with_form(Default::default()).with_url(Default::default());
        info.capabilities.elicitation = Some(elicitation);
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
            let egress = egress.clone();
            let url = url.clone();
            let headers = headers.clone();
            let env = launch.env.clone();
            // The library logs its address, so it is not told the real one, which may hold a key.
            let mut config = StreamableHttpClientTransportConfig::with_uri("mcp");
            let mut resuming = FixedInterval::default();
            resuming.max_times = Some(2);
            config.retry_config = Arc::new(resuming);
            let listener = Listener::default();
            let transport = StreamableHttpClientTransport::with_client(
                Standalone::new(Http {
                    egress,
                    url,
                    headers,
                    hidden: launch.redactor.clone(),
                    sign_in: launch.sign_in.clone(),
                    env,
                    calls: listener.calls.clone(),
                }),
                config,
            );
            listener.serve_with_lifecycle(transport, either).await.map_err(explain_opening)
        }
    }
}

/// One of a server's lists.
pub struct Listing {
    /// Where a page has its items, and what tells those apart.
    pub key: &'static str,
    pub identity: &'static str,
    pub request: fn(PaginatedRequestParams) -> ClientRequest,
    pub most: usize,
}

pub async fn tools(peer: &Peer<RoleClient>) -> Result<Vec<Offer>, String> {
    let request = |page| ClientRequest::ListToolsRequest(ListToolsRequest::with_param(page));
    let listed = list(peer, Listing { key: "tools", identity: "name", request, most: usize::MAX }).await?;
    Ok(listed.iter().filter_map(Offer::new).collect())
}

/// Some servers ignore the cursor, or go round in a circle. The list then ends where it begins to repeat.
pub async fn list(peer: &Peer<RoleClient>, listing: Listing) -> Result<Vec<Value>, String> {
    let Listing { key, identity, request, most } = listing;
    let mut items: Vec<Value> = Vec::new();
    let mut cursor = None;
    let mut cursors = HashSet::new();
    for _ in 0..MOST_PAGES {
        let page = match peer.send_request(request(PaginatedRequestParams::default().with_cursor(cursor))).await {
            Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => return Ok(items),
            answer => serde_json::to_value(answer.map_err(explain)?).map_err(|error| error.to_string())?,
        };
        let listed = page[key].as_array().into_iter().flatten().filter(|item| item[identity].is_string());
        let mut listed: Vec<Value> = listed.cloned().collect();
        let known: HashSet<Option<&str>> = items.iter().map(|item| item[identity].as_str()).collect();
        let was_empty = listed.is_empty();
        listed.retain(|item| !known.contains(&item[identity].as_str()));
        let repeats = listed.is_empty() && !was_empty;
        items.extend(listed);
        cursor = page["nextCursor"].as_str().filter(|next| !next.is_empty()).map(str::to_owned);
        if repeats || items.len() >= most || cursor.clone().is_none_or(|next| !cursors.insert(next)) {
            break;
        }
    }
    items.truncate(most);
    Ok(items)
}

pub fn explain(error: ServiceError) -> String {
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
