//! The tools that a client runs for a session. What they are is in the log, so the model's tool list holds across a
//! reload. Who runs them is known only here, for as long as that client is connected.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use harness_api::{ErrorCode, Failure, ToolRequest};
use parking_lot::Mutex;
use session_store::record::{Body, OfferedTool};
use tokio::sync::{mpsc, oneshot, watch};

use super::Session;

/// How long a daemon that has not seen the client yet waits for it to come back.
const RETURN_PATIENCE: Duration = Duration::from_secs(10);

/// The tool's output, or why it failed.
pub type ToolAnswer = Result<String, String>;

#[derive(Default)]
pub struct Runner {
    /// Closed once the client has gone.
    client: watch::Sender<Option<mpsc::UnboundedSender<ToolRequest>>>,
    /// By call id.
    waiting: Mutex<HashMap<String, oneshot::Sender<ToolAnswer>>>,
}

struct Waiting<'a>(&'a Runner, String);

impl Session {
    /// Gives the requests for these tools. They end when a later offer has taken over and their calls have ended.
    pub async fn offer(
        self: &Arc<Self>,
        tools: Vec<OfferedTool>,
    ) -> Result<mpsc::UnboundedReceiver<ToolRequest>, Failure> {
        let _command = self.commands.lock().await;
        self.load().await?;
        let (client, requests) = mpsc::unbounded_channel();
        let client = (!tools.is_empty()).then_some(client);
        if self.recall(|memory| memory.offered != tools)? {
            self.record(Body::Offered { tools })?;
        }
        self.runner.client.send_replace(client);
        Ok(requests)
    }
}

impl Runner {
    pub async fn run(&self, request: ToolRequest) -> ToolAnswer {
        let name = request.name.clone();
        let (sender, answer) = oneshot::channel();
        let client = self.client().await;
        self.waiting.lock().insert(request.call.clone(), sender);
        let _waiting = Waiting(self, request.call.clone());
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

    /// Lets the client's connection drop its hold on the session.
    pub(super) fn close(&self) {
        self.client.send_replace(None);
    }

    async fn client(&self) -> mpsc::UnboundedSender<ToolRequest> {
        tokio::time::timeout(RETURN_PATIENCE, self.client.subscribe().wait_for(Option::is_some)).await.ok();
        // One that never came counts as gone, so that only the first call waits.
        let gone = || mpsc::unbounded_channel().0;
        self.client.send_modify(|client| *client = client.take().or_else(|| Some(gone())));
        self.client.borrow().clone().unwrap_or_else(gone)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.waiting.lock().remove(&self.1);
    }
}
