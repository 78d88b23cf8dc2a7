//! The MCP servers and their status. They are added and removed with `config.edit`.

use harness_api::{Failure, ListMcpServers, McpServers};

use super::Caller;
use super::sessions::folder;

pub async fn list(caller: &Caller, params: ListMcpServers) -> Result<McpServers, Failure> {
    let cwd = params.cwd.as_deref().map(folder).transpose()?;
    Ok(McpServers {
        servers: crate::tools::mcp::list(&caller.daemon, &caller.env, cwd.as_deref(), params.check).await?,
    })
}
