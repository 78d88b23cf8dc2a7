//! Makes a paired device a caller, for a channel or for the one prompt in a letter.

use std::sync::Arc;

use harness_api::{Failure, Method, Prompt};
use serde_json::Value;
use tokio::sync::watch;

use super::connection::{self, Closing};
use super::{Caller, devices, routes};
use crate::host::daemon::Daemon;
use crate::host::remote::Visit;

pub async fn receive(daemon: Arc<Daemon>, visit: Visit, closing: watch::Receiver<Option<Closing>>) {
    let env = daemon.remote.environment().await;
    match visit {
        Visit::Channel { visitor, stream } => {
            connection::serve(Caller::device(daemon, visitor, env), stream, closing).await
        }
        Visit::Letter { visitor, prompt, taken } => {
            // Failing means that the link has stopped waiting.
            taken.send(take(Caller::device(daemon, visitor, env), prompt).await).ok();
        }
    }
}

async fn take(caller: Caller, mut prompt: Value) -> Result<(), Failure> {
    let daemon = caller.daemon.clone();
    let work = async move {
        devices::admit(&caller, Prompt::NAME, &mut prompt)?;
        routes::call(&caller, Prompt::NAME, prompt).await.map(drop)
    };
    connection::as_call(&daemon, work).await
}
