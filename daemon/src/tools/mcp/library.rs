//! The prompts and resources that a server lists. They are for the person, and cost the model's requests nothing.

use std::path::PathBuf;
use std::time::Duration;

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
/// Of a prompt's name and those of its arguments together.
const NAMES_BYTES: usize = 2000;
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Library {
    pub prompts: Vec<Prompt>,
    pub resources: Vec<Resource>,
    /// Why a list could not be read the last time.
    #[serde(skip)]
    pub failure: Option<String>,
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
    /// Asks only for what the server says that it has. A list that fails stays as it was `known`, and costs no other.
    pub async fn read(peer: &Peer<RoleClient>, redactor: &Redactor, known: Self) -> Self {
        let capabilities = peer.peer_info().map(|info| info.capabilities.clone()).unwrap_or_default();
        let read = async |is_offered: bool, key, identity, request| {
            if !is_offered {
                return Ok(Vec::new());
            }
            let listing = list(peer, Listing { key, identity, request, most: MOST_LISTED });
            let late = |_| Err(format!("it gave no answer within {} s", PATIENCE.as_secs()));
            tokio::time::timeout(PATIENCE, listing).await.unwrap_or_else(late)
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
        let failure = [&prompts, &resources, &templates].into_iter().find_map(|listed| listed.as_ref().err());
        let failure = failure.map(|cause| format!("{:.300}", redactor.text(cause)));
        let of_kind = |listed: Result<Vec<Value>, String>, template: bool| -> Vec<Resource> {
            match listed {
                Ok(listed) => listed.iter().filter_map(|it| resource(it, redactor)).collect(),
                Err(_) => known.resources.iter().filter(|it| it.template == template).cloned().collect(),
            }
        };
        let resources = [of_kind(resources, false), of_kind(templates, true)].concat();
        let prompts = prompts.map(|listed| listed.iter().filter_map(|it| prompt(it, redactor)).collect());
        Self { prompts: prompts.unwrap_or(known.prompts), resources, failure }
    }
}

/// The file of this computer that a resource's address names, so that deny rules can hold for it.
pub fn file_at(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

fn prompt(listed: &Value, redactor: &Redactor) -> Option<Prompt> {
    let argument = |it: &Value| Some(Argument { name: it["name"].as_str()?.into(), required: it["required"] == true });
    let name = listed["name"].as_str()?;
    let arguments: Vec<Argument> = listed["arguments"].as_array().into_iter().flatten().filter_map(argument).collect();
    let bytes = name.len() + arguments.iter().map(|it| it.name.len() + 1).sum::<usize>();
    let description = line(listed, ["description", "title"], redactor);
    (bytes <= NAMES_BYTES).then(|| Prompt { name: name.into(), description, arguments })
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
    format!("{:.200}", base::text::one_line(&text))
}
