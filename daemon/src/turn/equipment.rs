//! Gathers the tools that a step may call. The model learns of them only at a snapshot, so one that has gone since
//! answers with an error.

use base::config::Config;
use harness_api::Failure;

use super::Turn;
use crate::tools::Toolbox;

/// It runs before every request and every batch of calls, so it must not wait for anything slow.
pub async fn toolbox(turn: &Turn<'_>, _config: &Config) -> Result<Toolbox, Failure> {
    let toolbox = turn.session.daemon.toolbox.clone();
    Ok(toolbox)
}
