//! The MCP servers with their status, adding and changing them, and signing in to them. `config.edit` removes one.

use base::config::{Config, Edit, McpServer};
use harness_api::{
    Empty, ErrorCode, Failure, GetMcpServer, ListMcpServers, McpAuthorize, McpDefinition, McpLogin, McpLoginPage,
    McpLogout, McpServers, SaveMcpServer, TestMcpServer,
};

use super::Caller;
use super::sessions::folder;
use crate::io::failure::invalid;
use crate::tools::mcp;

pub async fn list(caller: &Caller, params: ListMcpServers) -> Result<McpServers, Failure> {
    let cwd = params.cwd.as_deref().map(folder).transpose()?;
    let config = caller.config()?;
    let starts = |name: &str| params.check && params.only.as_ref().is_none_or(|only| only == name);
    let servers = mcp::list(&caller.services.mcp, inputs(caller, &config), cwd.as_deref(), starts).await?;
    Ok(caller.wording.apply(McpServers { servers }))
}

pub async fn get(caller: &Caller, params: GetMcpServer) -> Result<McpDefinition, Failure> {
    Ok(mcp::editing::shown(configured(&*caller.config()?, &params.name)?))
}

pub async fn test(caller: &Caller, params: TestMcpServer) -> Result<Empty, Failure> {
    let cwd = params.cwd.as_deref().map(folder).transpose()?;
    let name = params.server.name.clone();
    let config = caller.services.config.preview(&edits(&*caller.config()?, params.server)?)?;
    mcp::test(&caller.services.mcp, inputs(caller, &config), &name, configured(&config, &name)?, cwd.as_deref())
        .await?;
    Ok(Empty {})
}

pub async fn save(caller: &Caller, params: SaveMcpServer) -> Result<Empty, Failure> {
    let before = caller.config()?;
    let name = params.name.clone();
    caller.services.config.edit(&edits(&before, params)?)?;
    let address = |config: &Config| config.mcp.get(&name).and_then(|server| server.url.clone());
    // Nothing could reach the sign-in at the old address any more, not even to end it.
    if address(&before).is_some() && address(&before) != address(&*caller.config()?) {
        let ended = mcp::logout(&caller.services.mcp, &inputs(caller, &before), &name, None).await;
        ended.unwrap_or_else(|failure| tracing::warn!(%failure, name, "an MCP server's earlier sign-in stays"));
    }
    Ok(Empty {})
}

fn edits(config: &Config, SaveMcpServer { name, definition, replace }: SaveMcpServer) -> Result<Vec<Edit>, Failure> {
    if name.trim().is_empty() || definition.command.is_none() && definition.url.is_none() {
        return Err(invalid("A server needs a name, and a command or a url."));
    }
    if replace {
        return mcp::editing::edits(&name, configured(config, &name)?, definition);
    }
    if config.mcp.contains_key(&name) {
        return Err(Failure::new(ErrorCode::Conflict, format!("Another server is named {name}. Choose another name.")));
    }
    mcp::editing::edits(&name, &McpServer::default(), definition)
}

fn configured<'a>(config: &'a Config, name: &str) -> Result<&'a McpServer, Failure> {
    let absent = || Failure::new(ErrorCode::NotFound, format!("The config has no MCP server named {name:.100}."));
    config.mcp.get(name).ok_or_else(absent)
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
