//! What an editor supplies, in the daemon's terms.

use std::collections::BTreeMap;
use std::path::PathBuf;

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema::{self as acp, ContentBlock, EmbeddedResourceResource as Resource};
use harness_api::{ErrorCode, Folder, ImageData, McpServer, Prompt};

use super::cards::fenced;
use super::errors::{complain, error};
use super::folder;
use crate::{computer, folders};

/// A session's added folders, once the editor has named its `roots`. The protocol knows no folder that is only for
/// reading, so one that was stays so.
pub fn folders(before: &[Folder], roots: &[PathBuf], flagged: &[Folder]) -> Result<Vec<Folder>> {
    let named = roots.iter().map(|root| {
        let named = Folder { path: folder(root)?, read_only: false };
        Ok(before.iter().find(|known| root.is_absolute() && folders::is_same(known, &named)).cloned().unwrap_or(named))
    });
    let named: Vec<Folder> = named.collect::<Result<_>>()?;
    Ok(folders::joined(Vec::new(), named.into_iter().chain(flagged.iter().cloned())))
}

/// Editors cut a sentence into blocks at each mention, so the blocks join as they are, and what is embedded follows them.
/// A link becomes its path, which leaves the reading to the tools and their permissions.
pub fn prompt(blocks: Vec<ContentBlock>) -> Result<Prompt> {
    let mut prompt = Prompt::default();
    let mut embedded = String::new();
    let mut after_text = false;
    for block in blocks {
        let is_text = matches!(block, ContentBlock::Text(_));
        let words = match block {
            ContentBlock::Text(block) => {
                prompt.resources.extend(crate::mentions::candidates(&block.text));
                block.text
            }
            ContentBlock::ResourceLink(link) => name(&link.uri),
            ContentBlock::Image(image) => {
                prompt.files.extend(image.uri.as_deref().and_then(path));
                prompt.images.push(ImageData { data: image.data });
                continue;
            }
            ContentBlock::Resource(block) => match block.resource {
                Resource::TextResourceContents(file) => {
                    prompt.files.extend(path(&file.uri));
                    embedded += &format!("\n\n{}:\n{}", name(&file.uri), fenced(&file.text));
                    name(&file.uri)
                }
                Resource::BlobResourceContents(file) => {
                    if file.mime_type.is_some_and(|kind| kind.starts_with("image/")) {
                        prompt.files.extend(path(&file.uri));
                        prompt.images.push(ImageData { data: file.blob });
                    }
                    name(&file.uri)
                }
                _ => return Err(unsupported()),
            },
            _ => return Err(unsupported()),
        };
        let touching = prompt.text.ends_with(|last: char| !last.is_whitespace())
            && words.starts_with(|first: char| !first.is_whitespace());
        if touching {
            prompt.text.push(if is_text && after_text { '\n' } else { ' ' });
        }
        prompt.text += &words;
        after_text = is_text;
    }
    prompt.typed = (!embedded.is_empty()).then(|| prompt.text.clone());
    prompt.text += &embedded;
    Ok(prompt)
}

fn unsupported() -> agent_client_protocol::Error {
    error(ErrorCode::InvalidParams, "A prompt can hold text, images and resources, and nothing else.")
}

/// A file's path, with the fragment that names its lines; any other address as it is.
fn name(uri: &str) -> String {
    let Some(path) = path(uri) else { return uri.to_owned() };
    let lines = url::Url::parse(uri).ok().and_then(|url| Some(format!("#{}", url.fragment()?)));
    path + &lines.unwrap_or_default()
}

fn path(uri: &str) -> Option<String> {
    let url = url::Url::parse(uri).ok().filter(|url| url.scheme() == "file")?;
    folder(&url.to_file_path().ok()?).ok()
}

pub fn mcp_servers(servers: Vec<acp::McpServer>) -> Result<BTreeMap<String, McpServer>> {
    if let Some(host) = computer::host().filter(|_| !servers.is_empty()) {
        let reason = format!("The editor's MCP servers are left out: their programs and keys are not for {host}.");
        complain(&error(ErrorCode::InvalidParams, reason));
        return Ok(BTreeMap::new());
    }
    let convert = |server| match server {
        acp::McpServer::Stdio(server) => {
            let env = server.env.into_iter().map(|variable| (variable.name, variable.value)).collect();
            Ok((
                server.name,
                McpServer::Stdio { command: server.command.to_string_lossy().into_owned(), args: server.args, env },
            ))
        }
        acp::McpServer::Http(server) => {
            let headers = server.headers.into_iter().map(|header| (header.name, header.value)).collect();
            Ok((server.name, McpServer::Http { url: server.url, headers }))
        }
        _ => Err(error(ErrorCode::InvalidParams, "An MCP server must use stdio or streamable HTTP; SSE will not do.")),
    };
    servers.into_iter().map(convert).collect()
}
