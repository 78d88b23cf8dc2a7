//! Tools that are functions in a client's own process.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use harness_api::{ErrorCode, Failure, SessionId, ToolRequest};
use parking_lot::Mutex;
use serde_json::Value;
use session_store::record::OfferedTool;
use tokio::sync::{mpsc, oneshot, watch};

use super::{AnyTool, Context, Output, Prepared, Spec, ToolError};
use crate::boundary::Effect;

/// How long a daemon that has not seen the client yet waits for it to come back.
const RETURN_LIMIT: Duration = Duration::from_secs(10);

/// The tool's output, or why it failed.
pub type ToolAnswer = Result<String, String>;

/// The client that runs a session's offered tools. It is known only for as long as it is connected.
#[derive(Default)]
pub struct ToolClient {
    /// Closed once the client has gone.
    client: watch::Sender<Option<mpsc::UnboundedSender<ToolRequest>>>,
    /// By call id.
    waiting: Mutex<HashMap<String, oneshot::Sender<ToolAnswer>>>,
}

impl ToolClient {
    async fn run(&self, request: ToolRequest) -> ToolAnswer {
        let name = request.name.clone();
        let (sender, answer) = oneshot::channel();
        let client = self.client().await;
        self.waiting.lock().insert(request.call.clone(), sender);
        let _waiting = scopeguard::guard(request.call.clone(), |call| drop(self.waiting.lock().remove(&call)));
        if client.send(request).is_err() {
            return Err(format!("Not run: the program that offers {name} is not connected. Do without it."));
        }
        tokio::select! {
            biased;
            Ok(answer) = answer => answer,
            () = client.closed() => Err(format!("The program that runs {name} left before it answered. The call may have taken effect.")),
        }
    }

    pub fn answer(&self, call: &str, answer: ToolAnswer) -> Result<(), Failure> {
        let taken = self.waiting.lock().remove(call).is_some_and(|waiting| waiting.send(answer).is_ok());
        let ended = || Failure::new(ErrorCode::NotFound, "That call no longer waits: it was answered, or stopped.");
        taken.then_some(()).ok_or_else(ended)
    }

    /// Sends later requests to this client, or to none.
    pub fn connect(&self, client: Option<mpsc::UnboundedSender<ToolRequest>>) {
        self.client.send_replace(client);
    }

    async fn client(&self) -> mpsc::UnboundedSender<ToolRequest> {
        tokio::time::timeout(RETURN_LIMIT, self.client.subscribe().wait_for(Option::is_some)).await.ok();
        // One that never came counts as gone, so that only the first call waits.
        let gone = || mpsc::unbounded_channel().0;
        self.client.send_modify(|client| *client = client.take().or_else(|| Some(gone())));
        self.client.borrow().clone().unwrap_or_else(gone)
    }
}

pub struct ClientTool {
    pub offered: OfferedTool,
    /// The session that it was offered to. A worker's calls are made in that session's name.
    pub session: SessionId,
    pub client: Arc<ToolClient>,
}

impl AnyTool for ClientTool {
    fn spec(&self) -> Spec<'_> {
        Spec::new(&self.offered.name, &self.offered.description, &self.offered.parameters)
    }

    fn prepare(&self, arguments: Value, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let name = self.offered.name.clone();
        let effect = Effect::Tool { name: name.clone(), arguments: arguments.clone() };
        let request = ToolRequest { session: self.session.clone(), call: context.call.clone(), name, arguments };
        let client = self.client.clone();
        let run = async move { client.run(request).await.map(Output::text).map_err(ToolError) };
        Ok(Prepared::cancellable(effect, context.cancel.clone(), run).without_denied_lines(context))
    }
}
