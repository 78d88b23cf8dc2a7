//! Gets the prompts and resources that a person's message names from a folder's servers, and lists what they could name.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use base::policy::Project;
use base::text::some_of;
use futures_util::future::join_all;
use harness_api::{Failure, McpOffers, McpPrompt, McpResource, ResourceMention};
use session_store::SessionId;
use tokio_util::sync::CancellationToken;

use super::call::{Request, Requester};
use super::content::Content;
use super::library::{Library, file_at};
use super::offer::READER;
use super::server::Server;
use super::tool::Names;
use super::{Inputs, Pool, command, defined, definitions};
use crate::boundary::permissions::{Boundary, Verdict};

/// The person is waiting for their message to be taken, and so is a reload.
const PATIENCE: Duration = Duration::from_secs(60);

/// A folder's servers by name, or why each cannot be used. None has been started for this.
pub struct Sources(BTreeMap<String, Result<Arc<Server>, String>>);

impl Pool {
    pub fn sources(
        &self,
        Inputs { config, permissions, env }: &Inputs<'_>,
        project: &Project,
        folder: &Path,
        brought: &BTreeMap<String, harness_api::McpServer>,
    ) -> Result<Sources, Failure> {
        let mut wanted = defined(config, permissions, project)?;
        wanted.extend(definitions::of_client(brought));
        let context = self.launch_context(config, env, Some(folder));
        Ok(Sources(wanted.iter().map(|(name, it)| (name.clone(), self.server(name, it, &context))).collect()))
    }
}

/// Whether the message could begin with a server's prompt.
pub fn may_name_prompt(text: &str) -> bool {
    command::split(text).is_some()
}

impl Sources {
    /// A server is started only if its prompts and resources are not known.
    pub async fn offers(&self) -> McpOffers {
        let servers = self.0.iter().filter_map(|(name, server)| Some((name, server.as_ref().ok()?)));
        let known = join_all(servers.map(async |(name, server)| (name, server.library_soon().await))).await;
        let mut offers = McpOffers::default();
        for (server, library) in known.iter().filter_map(|(name, it)| Some((*name, it.as_ref()?))) {
            offers.prompts.extend(library.prompts.iter().map(|prompt| {
                let [command, _] = command::names(server, &prompt.name);
                let description = prompt.description.clone();
                let argument_hint = command::hint(prompt);
                McpPrompt { server: server.clone(), command, description, argument_hint }
            }));
            offers.resources.extend(library.resources.iter().cloned().map(|it| McpResource {
                server: server.clone(),
                uri: it.uri,
                name: it.name,
                description: it.description,
                template: it.template,
            }));
        }
        offers
    }

    /// What a message stands for that begins with a server's prompt, and what was typed besides its arguments. Gives None
    /// for any other message. `text` must be masked, as its arguments go to the server.
    pub async fn prompt<'a>(&self, text: &'a str, session: &SessionId) -> Result<Option<(Content, &'a str)>, String> {
        let Some((word, typed)) = command::split(text) else { return Ok(None) };
        let is_named = |name: &&String| command::names(name, "").iter().any(|start| word.starts_with(start));
        let Some(name) = self.0.keys().filter(is_named).max_by_key(|name| name.len()) else { return Ok(None) };
        let failed = |cause| format!("/{word} cannot be had from the MCP server {name}: {cause}.");
        let server = self.0[name].clone().map_err(failed)?;
        let find = |library: &Library| {
            library.prompts.iter().find(|it| command::names(name, &it.name).iter().any(|named| named == word)).cloned()
        };
        let mut known = server.library().unwrap_or_default();
        if find(&known).is_none() {
            known = patiently(server.refresh()).await.map_err(failed)?;
        }
        let prompt = find(&known).ok_or_else(|| match (known.failure, &known.prompts[..]) {
            (Some(cause), []) => failed(cause),
            (None, []) => failed("it has no prompts".into()),
            (_, prompts) => failed(format!("its prompts are {}", some_of(prompts.iter().map(|it| &it.name), 20))),
        })?;
        let usage = command::hint(&prompt).unwrap_or_default();
        let given = command::arguments(&prompt, typed)
            .map_err(|complaint| format!("/{word} {complaint}. Write it as: /{word} {usage}"))?;
        let request = Request::Prompt { name: prompt.name, arguments: given.arguments };
        let content = Content::of_prompt(&get(&server, &request, session).await.map_err(failed)?).await;
        Ok(Some((usable(content, &server).map_err(failed)?, given.rest)))
    }

    pub async fn resource(
        &self,
        ResourceMention { server: name, uri }: &ResourceMention,
        session: &SessionId,
        boundary: &Boundary,
    ) -> Result<Content, String> {
        let refused = |reason| format!("@{name:.100}:{uri:.300} cannot be attached. {reason}");
        let failed = |cause| refused(format!("The MCP server {name} failed: {cause}."));
        let absent = || refused(format!("This folder has no MCP server {name:.100}, or its project is not trusted."));
        let server = self.0.get(name).ok_or_else(absent)?.clone().map_err(failed)?;
        if let Some(Verdict::Deny { reason }) = boundary.ban(&Names::default().next(name, READER)) {
            return Err(refused(reason));
        }
        if let Some(reason) = file_at(uri).and_then(|file| boundary.withholds(&file)) {
            return Err(refused(reason));
        }
        let result = get(&server, &Request::Resource { uri: uri.clone() }, session).await.map_err(failed)?;
        usable(Content::of_resource(&result).await, &server).map_err(|cause| refused(format!("From {name}, {cause}.")))
    }
}

async fn get(server: &Arc<Server>, request: &Request, session: &SessionId) -> Result<serde_json::Value, String> {
    let requester = Requester { session, cancel: &CancellationToken::new(), person: None };
    let call = async { server.call(request, &requester).await.unwrap_or_else(|| Err("it was stopped".into())) };
    let answer = patiently(call).await;
    server.renew_library();
    answer
}

async fn patiently<T>(work: impl Future<Output = Result<T, String>>) -> Result<T, String> {
    let late = |_| format!("it gave no answer within {} s", PATIENCE.as_secs());
    tokio::time::timeout(PATIENCE, work).await.map_err(late)?
}

/// A message must not go out as if it had what it names, when all of that has been left out.
fn usable(content: Content, server: &Server) -> Result<Content, String> {
    let text = server.launch.redactor.text(&content.text);
    match (content.is_usable, text.is_empty()) {
        (true, _) => Ok(Content { text, ..content }),
        (false, true) => Err("the answer is empty".into()),
        (false, false) => Err(format!("the answer has nothing that a model can read: {text:.300}")),
    }
}
