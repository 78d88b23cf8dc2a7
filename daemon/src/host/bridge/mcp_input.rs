//! MCP prompts and resources in a person's message: what can be named there, and what the model gets for it.

use base::policy::Project;
use futures_util::future::try_join_all;
use harness_api::{ErrorCode, Failure, ListMcpOffers, McpOffers, ResourceMention, TurnOptions};
use serde_json::json;
use session_store::record::Access;

use super::Caller;
use super::mcp::inputs;
use super::sessions::folder;
use crate::engine::session::{Message, Session};
use crate::io::failure::invalid;
use crate::tools::{cap_to, mcp};
use crate::workspace::git::Withheld;

const MOST_RESOURCES: usize = 20;
/// Of one prompt or resource. The model is told of a file that has all of a longer one.
const TEXT_BYTES: usize = 100_000;

pub async fn offers(caller: &Caller, params: ListMcpOffers) -> Result<McpOffers, Failure> {
    let cwd = folder(&params.cwd)?;
    let config = caller.config()?;
    let inputs = inputs(caller, &config);
    Ok(caller.services.mcp.sources(&inputs, &Project::find(&cwd), &cwd, &Default::default())?.offers().await)
}

/// Expands a message that begins with a server's prompt, unless it has been expanded already, and adds `resources`.
pub async fn expand(
    caller: &Caller,
    session: &Session,
    options: &TurnOptions,
    resources: &[ResourceMention],
    message: &mut Message,
) -> Result<(), Failure> {
    let may_be_prompt = message.expanded.is_none() && mcp::may_name_prompt(&message.text);
    if !may_be_prompt && resources.is_empty() {
        return Ok(());
    }
    if resources.len() > MOST_RESOURCES {
        return Err(Failure::new(ErrorCode::TooLarge, format!("A message may name {MOST_RESOURCES} resources.")));
    }
    let config = caller.config()?;
    let inputs = inputs(caller, &config);
    let sources =
        caller.services.mcp.sources(&inputs, &session.project(), &session.created.cwd, &options.mcp_servers)?;
    let masker = session.masker(&caller.env)?;
    let boundary = session.client_boundary(&caller.env)?;
    let typed = if may_be_prompt { masker.mask(&message.text).text } else { String::new() };
    let prompt = sources.prompt(&typed, &session.id).await.map_err(invalid)?;
    let firsts = resources.iter().enumerate().filter(|(at, mention)| !resources[..*at].contains(mention));
    let mentions: Vec<&ResourceMention> = firsts.map(|(_, mention)| mention).collect();
    let reading = mentions.iter().map(|mention| sources.resource(mention, &session.id, &boundary));
    let read = try_join_all(reading).await.map_err(invalid)?;
    if prompt.is_none() && read.is_empty() {
        return Ok(());
    }

    // A server sees as much as a command outside the sandbox.
    let denied_lines = Withheld::prepare("", Access::Full, &boundary, &caller.env, &session.workspace).await?.filter;
    let images = &mut message.images;
    let mut take = |content: mcp::Content| {
        let text = content.text_after(images.len());
        images.extend(content.images.into_iter().map(|image| (image.bytes, image.media_type)));
        match denied_lines.clone().apply(text) {
            // The session masks the rest when it stores the message, and so learns which secrets it held.
            text if text.len() <= TEXT_BYTES => text,
            text => cap_to(masker.mask(&text).text, TEXT_BYTES, &session.workspace.spool),
        }
    };
    let mut parts = match prompt {
        Some((content, rest)) => vec![take(content), rest.into()],
        None => vec![message.expanded.take().unwrap_or_else(|| message.text.clone())],
    };
    for (ResourceMention { server, uri }, content) in mentions.into_iter().zip(read) {
        parts.push(format!("<resource server={} uri={}>\n{}\n</resource>", json!(server), json!(uri), take(content)));
    }
    parts.retain(|part| !part.is_empty());
    message.expanded = Some(parts.join("\n\n"));
    Ok(())
}
