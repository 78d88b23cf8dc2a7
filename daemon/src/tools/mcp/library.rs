//! The prompts and resources that a server lists. They are for the person, and cost the model's requests nothing.

use std::path::PathBuf;

use rmcp::model::{ClientRequest, ListPromptsRequest, ListResourceTemplatesRequest, ListResourcesRequest};
use rmcp::{Peer, RoleClient};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::connection::{Listing, list};
use crate::io::egress::Redactor;

/// Of each kind. A resource past this can still be named.
const MOST_LISTED: usize = 1000;
const URI_BYTES: usize = 2000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Library {
    pub prompts: Vec<Prompt>,
    pub resources: Vec<Resource>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub name: String,
    pub description: String,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    pub required: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    pub uri: String,
    pub name: String,
    pub description: String,
    pub template: bool,
}

impl Library {
    /// Asks only for what the server says that it has. A list that fails counts as empty, and costs no other.
    pub async fn read(peer: &Peer<RoleClient>, redactor: &Redactor) -> Self {
        let capabilities = peer.peer_info().map(|info| info.capabilities.clone()).unwrap_or_default();
        let read = async |is_offered: bool, key, identity, request| {
            let listing = Listing { key, identity, request, most: MOST_LISTED };
            let listed = if is_offered { list(peer, listing).await } else { Ok(Vec::new()) };
            listed.inspect_err(|_| tracing::debug!(key, "an MCP server's list could not be read")).unwrap_or_default()
        };
        let has_resources = capabilities.resources.is_some();
        let (prompts, resources, templates) = tokio::join!(
            read(capabilities.prompts.is_some(), "prompts", "name", |page| {
                ClientRequest::ListPromptsRequest(ListPromptsRequest::with_param(page))
            }),
            read(has_resources, "resources", "uri", |page| {
                ClientRequest::ListResourcesRequest(ListResourcesRequest::with_param(page))
            }),
            read(has_resources, "resourceTemplates", "uriTemplate", |page| {
                ClientRequest::ListResourceTemplatesRequest(ListResourceTemplatesRequest::with_param(page))
            }),
        );
        Self {
            prompts: prompts.iter().filter_map(|listed| prompt(listed, redactor)).collect(),
            resources: resources.iter().chain(&templates).filter_map(|listed| resource(listed, redactor)).collect(),
        }
    }
}

/// The file of this computer that a resource's address names, so that deny rules can hold for it.
pub fn file_at(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

fn prompt(listed: &Value, redactor: &Redactor) -> Option<Prompt> {
    let argument = |it: &Value| Some(Argument { name: it["name"].as_str()?.into(), required: it["required"] == true });
    Some(Prompt {
        name: listed["name"].as_str()?.into(),
        description: line(listed, ["description", "title"], redactor),
        arguments: listed["arguments"].as_array().into_iter().flatten().filter_map(argument).collect(),
    })
}

/// One whose address holds the server's key is left out, as the list is cached and shown.
fn resource(listed: &Value, redactor: &Redactor) -> Option<Resource> {
    let uri = listed["uri"].as_str().or(listed["uriTemplate"].as_str())?;
    (uri.len() <= URI_BYTES && redactor.text(uri) == uri).then(|| Resource {
        uri: uri.into(),
        name: line(listed, ["title", "name"], redactor),
        description: line(listed, ["description"], redactor),
        template: !listed["uri"].is_string(),
    })
}

/// The first of these texts that is there, as one short line.
fn line<const N: usize>(listed: &Value, keys: [&str; N], redactor: &Redactor) -> String {
    let text = redactor.text(keys.iter().find_map(|key| listed[*key].as_str()).unwrap_or_default());
    format!("{:.200}", text.split_whitespace().collect::<Vec<_>>().join(" "))
}
