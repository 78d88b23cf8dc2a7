//! The MCP servers and their status. They are added and removed with `config.edit`.

use harness_api::{Failure, ListMcpServers, McpServers};

use super::Caller;
use super::sessions::folder;
use crate::tools::mcp;

pub async fn list(caller: &Caller, params: ListMcpServers) -> Result<McpServers, Failure> {
    let cwd = params.cwd.as_deref().map(folder).transpose()?;
    let inputs =
        mcp::Inputs { config: &*caller.config()?, permissions: &caller.services.permissions, env: &caller.env };
    Ok(McpServers { servers: mcp::list(&caller.services.mcp, inputs, cwd.as_deref(), params.check).await? })
}
