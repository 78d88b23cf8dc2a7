//! Tools that are functions in this process. An offer is bound to its connection, so it is made again on each new one.

use std::fmt::Display;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use harness_api::{AnswerTool, ErrorCode, OfferTools, SessionId, ToolRequest, ToolSpec, rpc};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::task::JoinSet;

use crate::{Client, Error, Line};

/// A function for the model to call.
#[derive(Clone)]
pub struct Tool {
    pub(crate) spec: ToolSpec,
    run: Arc<dyn Fn(Value) -> BoxFuture<'static, Result<String, String>> + Send + Sync>,
}

impl Tool {
    /// `Arguments` is a struct, whose schema the model gets. The model is told the result (a string, or else as JSON) or
    /// the error.
    pub fn new<Arguments, F, Output, Failure>(
        name: impl Into<String>,
        description: impl Into<String>,
        run: impl Fn(Arguments) -> F + Send + Sync + 'static,
    ) -> Self
    where
        Arguments: DeserializeOwned + JsonSchema,
        F: Future<Output = Result<Output, Failure>> + Send + 'static,
        Output: Serialize,
        Failure: Display,
    {
        let settings = SchemaSettings::default().with(|all| (all.meta_schema, all.inline_subschemas) = (None, true));
        let parameters = settings.into_generator().into_root_schema_for::<Arguments>().to_value();
        let run = move |arguments| {
            let running = serde_json::from_value(arguments).map(&run);
            async move {
                let running = running.map_err(|error| format!("The arguments do not fit: {error}."))?;
                let output = running.await.map_err(|error| error.to_string())?;
                match serde_json::to_value(output).map_err(|error| error.to_string())? {
                    Value::String(text) => Ok(text),
                    other => Ok(other.to_string()),
                }
            }
            .boxed()
        };
        Self { spec: ToolSpec { name: name.into(), description: description.into(), parameters }, run: Arc::new(run) }
    }
}

pub(crate) async fn offer(client: &Client, session: &SessionId, tools: &[Tool]) -> Result<Line, Error> {
    let offer = OfferTools { session: session.clone(), tools: tools.iter().map(|tool| tool.spec.clone()).collect() };
    Ok(client.call_on_line(&offer).await?.1)
}

/// Runs the calls that come, until the daemon is stopped or cannot be started.
pub(crate) async fn serve(client: Client, session: SessionId, tools: Arc<[Tool]>, mut line: Line) {
    let mut running = JoinSet::new();
    loop {
        let Err(error) = serve_line(&mut line, &tools, &mut running).await;
        if !error.is_transient() {
            return;
        }
        // The session's next prompt offers again, and reports why if it cannot.
        let Ok(next) = offer(&client, &session, &tools).await else { return };
        line = next;
    }
}

/// Answers go on the offer's line, as a daemon that waits for one in order to reload takes no new connections.
async fn serve_line(
    line: &mut Line,
    tools: &Arc<[Tool]>,
    running: &mut JoinSet<AnswerTool>,
) -> Result<std::convert::Infallible, Error> {
    loop {
        tokio::select! {
            message = line.message() => {
                let message = message?;
                if let (Some(rpc::TOOL_REQUEST), Some(params)) = (message.method.as_deref(), message.params) {
                    running.spawn(answer(tools.clone(), serde_json::from_str(params.get())?));
                }
            }
            Some(Ok(answer)) = running.join_next() => match line.ask(&answer).await {
                Err(error) if error.code() == Some(ErrorCode::TooLarge) => {
                    line.ask(&AnswerTool { output: error.to_string(), error: true, ..answer }).await?;
                }
                sent => sent?,
            },
        }
    }
}

async fn answer(tools: Arc<[Tool]>, request: ToolRequest) -> AnswerTool {
    let ToolRequest { session, call, name, arguments } = request;
    let running = async {
        let tool = tools.iter().find(|tool| tool.spec.name == name).ok_or("The program has no such tool.")?;
        (tool.run)(arguments).await
    };
    let result = AssertUnwindSafe(running).catch_unwind().await.unwrap_or_else(|_| Err("The tool panicked.".into()));
    AnswerTool { session, call, error: result.is_err(), output: result.unwrap_or_else(|cause| cause) }
}
