//! A server's tool as one of the model's.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::call::{Request, Requester};
use super::content;
use super::library::{Resource, file_at};
use super::offer::{Offer, Offers};
use super::person::Person;
use super::server::Server;
use crate::boundary::Effect;
use crate::io::files;
use crate::tools::{AnyTool, Context, Output, Prepared, Spec, ToolError};

const LONGEST_NAME: usize = 64;

#[derive(Clone)]
pub struct Remote {
    pub name: String,
    pub server_name: String,
    /// See [`Definition::identity`](super::definitions::Definition::identity).
    pub identity: String,
    pub server: Arc<Server>,
    pub offers: Arc<Offers>,
    pub position: usize,
    pub listed: bool,
}

impl Remote {
    pub fn offer(&self) -> &Offer {
        &self.offers.tools[self.position]
    }

    async fn run(&self, arguments: Map<String, Value>, context: &Context) -> Result<Output, ToolError> {
        let uri = arguments.get("uri").and_then(Value::as_str).filter(|uri| !uri.is_empty());
        let request = match (self.offer().is_reader, uri) {
            (false, _) => Request::Tool { name: self.offer().name.clone(), arguments },
            (true, Some(uri)) => match file_at(uri).and_then(|file| context.boundary.withholds(&file)) {
                Some(reason) => return Err(ToolError::new(format!("{uri} cannot be read. {reason}"))),
                None => Request::Resource { uri: uri.into() },
            },
            (true, None) => return Ok(Output::text(self.resources().await?)),
        };
        let person = Person::new(self, context);
        let requester = Requester { session: &context.network.ledger, cancel: &context.cancel, person: Some(&person) };
        let Some(answer) = self.server.call(&request, &requester).await else { return Ok(Output::interrupted()) };
        let redacted = |text| self.server.launch.redactor.text(&person.annotate(text));
        let result = answer.map_err(|cause| ToolError::new(redacted(self.failure(&cause))))?;
        let output = content::output(&result, &context.workspace.blobs).await;
        Ok(Output { text: redacted(output.text.clone()), ..output })
    }

    async fn resources(&self) -> Result<String, ToolError> {
        let library = self.server.refresh().await.map_err(|cause| ToolError::new(self.failure(&cause)))?;
        let line = |it: &Resource| format!("[{}]({}) {}", it.name, it.uri, it.description);
        let failure = library.failure.map(|cause| format!("This may be incomplete. {}", self.failure(&cause)));
        let lines: Vec<String> = library.resources.iter().map(line).chain(failure).collect();
        Ok(if lines.is_empty() { "It lists no resources.".into() } else { lines.join("\n") })
    }

    fn failure(&self, cause: &str) -> String {
        format!("The MCP server {} failed: {cause}.", self.server_name)
    }
}

impl AnyTool for Remote {
    fn spec(&self) -> Spec<'_> {
        Spec { is_listed: self.listed, ..Spec::new(&self.name, &self.offer().description, &self.offer().schema) }
    }

    fn as_remote(&self) -> Option<&Remote> {
        Some(self)
    }

    fn prepare(&self, arguments: Value, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let tool = self.clone();
        let fields = arguments.as_object().cloned().unwrap_or_default();
        let own = context.clone();
        let run = async move { tool.run(fields, &context).await };
        let effect = Effect::Tool { name: self.name.clone(), arguments };
        Ok(Prepared::new(effect, run).without_denied_lines(own))
    }
}

pub fn fitted(server: &str, tool: &str) -> String {
    format!("mcp__{server}__{tool}").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// How the names of all of a server's tools begin.
pub fn prefix(server: &str) -> String {
    format!("{:.1$}", fitted(server, ""), LONGEST_NAME - 7)
}

/// Gives tools names that fit `[A-Za-z0-9_-]{1,64}` and differ.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    pub fn next(&mut self, server: &str, tool: &str) -> String {
        let mut name = fitted(server, tool);
        let mut seed = format!("{server}\n{tool}");
        while name.len() > LONGEST_NAME || self.0.contains(&name) {
            seed = files::sha256(seed.as_bytes());
            name = format!("{name:.0$}_{seed:.6}", LONGEST_NAME - 7);
        }
        self.0.insert(name.clone());
        name
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
            #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]
            #[test]
            fn any_names_come_to_fit_and_differ(tools in prop::collection::vec(("[a_ ]{0,2}", "[a.é]{0,2}|.{0,90}"), 0..40)) {
                let mut names = Names::default();
    let pattern = regex::Regex::new("^[A-Za-z0-9_-]{1,64}$").unwrap();
                let given: HashSet<String> = tools.iter().map(|(server, tool)| names.next(server, tool)).collect();
                prop_assert_eq!(given.len(), tools.len());
                prop_assert!(given.iter().all(|name| pattern.is_match(name)));
            }
        }
}
