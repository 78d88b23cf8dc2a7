//! The MCP servers with their status, and signing in to them. They are added and removed with `config.edit`.

use base::config::Config;
use harness_api::{Empty, Failure, ListMcpServers, McpAuthorize, McpLogin, McpLoginPage, McpLogout, McpServers};

use super::Caller;
use super::sessions::folder;
use crate::tools::mcp;

pub async fn list(caller: &Caller, params: ListMcpServers) -> Result<McpServers, Failure> {
    let cwd = params.cwd.as_deref().map(folder).transpose()?;
    let config = caller.config()?;
    let servers = mcp::list(&caller.services.mcp, inputs(caller, &config), cwd.as_deref(), params.check).await?;
    Ok(McpServers { servers })
}

pub async fn login(caller: &Caller, McpLogin { name, cwd, redirect_uri }: McpLogin) -> Result<McpLoginPage, Failure> {
    let cwd = cwd.as_deref().map(folder).transpose()?;
    let config = caller.config()?;
    let page = mcp::login(&caller.services.mcp, &inputs(caller, &config), &name, cwd.as_deref(), &redirect_uri).await?;
    Ok(McpLoginPage { url: page.into() })
}

pub async fn authorize(caller: &Caller, params: McpAuthorize) -> Result<Empty, Failure> {
    mcp::authorize(&caller.services.mcp, &inputs(caller, &*caller.config()?), &params.callback).await?;
    Ok(Empty {})
}

pub async fn logout(caller: &Caller, params: McpLogout) -> Result<Empty, Failure> {
    let cwd = params.cwd.as_deref().map(folder).transpose()?;
    mcp::logout(&caller.services.mcp, &inputs(caller, &*caller.config()?), &params.name, cwd.as_deref()).await?;
    Ok(Empty {})
}

pub fn inputs<'a>(caller: &'a Caller, config: &'a Config) -> mcp::Inputs<'a> {
    mcp::Inputs { config, permissions: &caller.services.permissions, env: &caller.env }
}
